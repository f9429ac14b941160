"""Kaldi's data folders. The commands in a `wav.scp` are understood where they only decode, and never run."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from kobench.core.errors import InputError
from kobench.data.corpora.folders import AUDIO_SUFFIXES, Folder, beside, find_upwards, first_and_rest
from kobench.data.corpora.utterance import (
    Utterance,
    described,
    known,
    marking_overlaps,
    seconds,
    stated_seconds,
)

# A word of a command, which may be quoted. Backslashes stay, since they may be a Windows path's.
_WORD = re.compile(r"""\||(?:"[^"]*"|'[^']*'|[^\s|])+""")
_SOX_FORMAT = (
    r"(?:-[tbcrev] ?\S+|--(?:type|bits|channels|rate|encoding|endian)[ =]\S+"
    r"|-[qRDGLsu12]|-V\d?|--ignore-length)"
)
_FFMPEG_FORMAT = (
    r"(?:-(?:f|ar|ac|ab|b:a|acodec|c:a|codec:a|sample_fmt|loglevel|v|threads) \S+"
    r"|-(?:y|vn|nostdin|nostats|hide_banner|bitexact)|-(?:af|filter:a) aresample=[\w=:]+)"
)
# For each program, the arguments with which it changes nothing but the format, the rate or the channels.
# FILE stands for the input. Anything else, such as `trim` or `speed`, makes another sound than the file's.
_PLAIN_DECODING = {
    "cat": r"FILE ",
    "flac": r"(?:-[cdsf]+ |--(?:decode|stdout|silent|totally-silent|force) |-o - |FILE )+",
    "sph2pipe": r"(?:-f \w+ |-p |-c (?P<from_one>[12]) |FILE )+",
    "mpg123": r"(?:-q |-m |-r \d+ |-w - |FILE )+",
    "opusdec": r"(?:--quiet |--force-wav |--rate \d+ |- |FILE )+",
    "sox": (
        rf"(?:{_SOX_FORMAT} )*(?:FILE|-) (?:{_SOX_FORMAT} )*- "
        r"(?:rate (?:-\w )*[\d.]+k? |channels 1 |dither |remix (?:-|(?P<from_one>\d)) )*"
    ),
    "ffmpeg": (
        rf"(?:{_FFMPEG_FORMAT} )*-i (?:FILE|-|pipe:0?) "
        rf"(?:{_FFMPEG_FORMAT} |-map_channel 0\.0\.(?P<from_zero>\d) |(?:-|pipe:1?|/dev/stdout) )+"
    ),
}
# An input rate that is not the 16 kHz at which kobench reads headerless samples.
_OTHER_RAW_RATE = re.compile(r"(?:-r ?|-ar |--rate[ =])(?!16000 |16k )\d.*FILE")


@dataclass(frozen=True)
class _Recording:
    audio: Path | None = None
    channel: int | None = None


def read_kaldi(folder: Folder, place: Path) -> Iterator[Utterance]:
    """Read `wav.scp`, and any of text, segments, utt2spk, utt2dur, spk2gender, spk2age and spk2dialect."""

    def lines(name: str, ids: Collection[str] = ()) -> dict[str, tuple[str, str]]:
        # Notepad adds .txt to a name, and Windows hides it.
        path = beside(place, name, f"{name}.txt")
        return _by_id(folder, path, ids) if path else {}

    def values(name: str, ids: Collection[str] = ()) -> dict[str, str]:
        return {key: value for key, (value, _) in lines(name, ids).items()}

    sources, segments = values("wav.scp"), lines("segments")
    texts, speakers = values("text", segments or sources), values("utt2spk", segments or sources)
    durations = values("reco2dur") or ({} if segments else values("utt2dur"))
    traits = {name: values(f"spk2{name}", speakers.values()) for name in ("gender", "age", "dialect")}

    def utterance(name: str, recording_id: str) -> Utterance:
        speaker, recording = speakers.get(name, ""), _recording(sources.get(recording_id, ""), place)
        fields = described(lambda label: traits.get(label, {}).get(speaker, ""))
        # Kaldi's way of saying that speakers are unknown is to name each after its utterance or file.
        fields["speaker"] = "" if speaker in (name, recording_id) else known(speaker)
        if recording.audio is None:
            fields["problem"] = (
                "unreadable_audio",
                f"wav.scp gives no file that exists for {recording_id}. Commands in it are never run, "
                "and are understood only where they do no more than decode or resample one file.",
            )
        fields["labelled_seconds"] = stated_seconds(durations.get(recording_id))
        return Utterance(name, recording.audio, texts.get(name, ""), channel=recording.channel, **fields)

    def segment(name: str, line: str, where: str) -> Utterance:
        cells = re.fullmatch(r"(\S+)\s+(\S+)\s+(\S+)(?:\s+(\d))?", line)
        if not cells:
            raise InputError(f"{where} should read `UTTERANCE RECORDING START END`. Correct or delete it.")
        whole, start, end = utterance(name, cells[1]), seconds(cells[2], where), seconds(cells[3], where)
        channel = int(cells[4]) if cells[4] else whole.channel
        return replace(whole, start=start, end=None if end < 0 else end, session=cells[1], channel=channel)

    if segments:
        return marking_overlaps(segment(name, *line) for name, line in segments.items())
    return (utterance(name, name) for name in sources)


def _by_id(folder: Folder, path: Path, ids: Collection[str]) -> dict[str, tuple[str, str]]:
    """Read each id's value and place. A list that has none of `ids` was written in another form."""
    mapping: dict[str, tuple[str, str]] = {}
    for place, line in folder.lines(path):
        name, value = first_and_rest(line)
        if mapping.setdefault(name, (value, place))[0].split() != value.split():
            raise InputError(f"{place}: {name} is listed twice. Keep one line.")
    if ids and mapping.keys().isdisjoint(ids):
        raise InputError(
            f"{path} starts with {next(iter(mapping))[:80]!r}, and has none of the folder's ids, such as "
            f"{next(iter(ids))[:80]!r}. Start each line with an id and a space."
        )
    return mapping


def _recording(entry: str, folder: Path) -> _Recording:
    """Find the file and channel that a line of `wav.scp` stands for: a path, or commands that decode one."""
    if not entry.endswith("|"):
        return _Recording(find_upwards(entry, folder))
    words = [word.strip("'\"") for word in _WORD.findall(entry)]
    files = [word for word in words if word.lower().endswith(AUDIO_SUFFIXES)]
    if len(files) != 1 or len(words) > 60:
        return _Recording()
    commands = " ".join("FILE" if word == files[0] else word for word in words)
    if files[0].lower().endswith(".pcm") and _OTHER_RAW_RATE.search(commands):
        return _Recording()
    channel = None
    for command in commands.split("|")[:-1]:
        program, _, arguments = command.lstrip().partition(" ")
        pattern = _PLAIN_DECODING.get(Path(program).name)
        match = pattern and re.fullmatch(pattern, arguments.replace("2>/dev/null ", ""))
        if not match:
            return _Recording()
        if match.groupdict().get("from_one"):
            channel = int(match["from_one"]) - 1
        elif match.groupdict().get("from_zero"):
            channel = int(match["from_zero"])
    return _Recording(find_upwards(files[0], folder), channel)
