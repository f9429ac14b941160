"""A Kaldi data folder: wav.scp, and optionally text, segments, utt2spk, spk2gender, spk2age, spk2dialect."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from kobench.core.audio_paths import as_on_disk
from kobench.core.errors import InputError
from kobench.curation.corpora.folders import AUDIO_SUFFIXES, first_and_rest, read_lines
from kobench.curation.corpora.utterance import Utterance, known, marking_overlaps, seconds

# These only decode a file, so reading that file gives the same sound.
_DECODERS = ("flac", "cat", "sph2pipe", "sox")


def read_kaldi(folder: Path) -> Iterator[Utterance]:
    sources, texts, speakers = (_mapping(folder / name) for name in ("wav.scp", "text", "utt2spk"))
    genders, ages, dialects = (_mapping(folder / f"spk2{name}") for name in ("gender", "age", "dialect"))

    def utterance(name: str, recording: str) -> Utterance:
        speaker = speakers.get(name, "")
        audio = _audio(sources.get(recording, ""), folder)
        reason = f"wav.scp gives no file that exists for {recording}. Commands in it are never run."
        return Utterance(
            id=name,
            audio=audio,
            text=texts.get(name, ""),
            # Kaldi's way of saying that speakers are unknown is to name each after its utterance or file.
            speaker="" if speaker in (name, recording) else known(speaker),
            gender=known(genders.get(speaker, "")),
            age=known(ages.get(speaker, "")),
            dialect=known(dialects.get(speaker, "")),
            problem=None if audio else ("unreadable_audio", reason),
        )

    if not (folder / "segments").is_file():
        yield from (utterance(name, name) for name in sources)
        return
    segments = defaultdict(list)
    for place, line in read_lines(folder / "segments"):
        if len(cells := line.split()) != 4:
            raise InputError(f"{place} should read `UTTERANCE RECORDING START END`. Correct or delete it.")
        start, end = seconds(cells[2], place), seconds(cells[3], place)
        one = replace(
            utterance(cells[0], cells[1]), start=start, end=None if end < 0 else end, session=cells[1]
        )
        segments[cells[1]].append(one)
    for of_one_file in segments.values():
        yield from marking_overlaps(of_one_file)


def _mapping(path: Path) -> dict[str, str]:
    mapping: dict[str, str] = {}
    for place, line in read_lines(path) if path.is_file() else ():
        name, value = first_and_rest(line)
        if mapping.setdefault(name, value) != value:
            raise InputError(f"{place}: {name} is listed twice. Keep one line.")
    return mapping


def _audio(entry: str, folder: Path) -> Path | None:
    if entry.endswith("|"):
        words = entry.removesuffix("|").split()
        files = [word.strip("'\"") for word in words if word.strip("'\"").lower().endswith(AUDIO_SUFFIXES)]
        program = Path(words[0]).name if words else ""
        # sox's effects follow its output, and options such as these cut or pick a channel.
        alters = (program == "sox" and words[-1] != "-") or (
            program == "sph2pipe" and {"-c", "-t", "-s"} & {*words}
        )
        if program not in _DECODERS or len(files) != 1 or alters or "|" in words or "--skip" in entry:
            return None
        entry = files[0]
    return find_upwards(entry, folder)


def find_upwards(name: str, folder: Path) -> Path | None:
    """Toolkits write paths from a recipe's top folder, a few levels above the manifest."""
    bases = (folder, *folder.resolve().parents[:3])
    paths = (as_on_disk(base / name) for base in bases if name and "\0" not in name and len(name) < 1024)
    return next((path for path in paths if path and path.is_file()), None)
