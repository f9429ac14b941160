"""Transcripts in plain text: LibriSpeech and Zeroth, KsponSpeech, KSS, or a file each."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from kobench.core.errors import InputError
from kobench.data.corpora.folders import AUDIO_SUFFIXES, Folder, first_and_rest
from kobench.data.corpora.utterance import Utterance, known, unreadable


def read_librispeech(folder: Folder, paths: list[Path]) -> Iterator[Utterance]:
    """Read the `.trans.txt` files of LibriSpeech or Zeroth, with genders from the table of speakers."""
    genders: dict[str, str] = {}
    for table, column in (("SPEAKERS.TXT", 1), ("AUDIO_INFO", 2)):
        # The speaker table lies above the folder of a single split.
        for path in filter(
            Path.is_file, (folder.root.resolve().parent / table, *folder.ending(table.lower()))
        ):
            rows = (re.split(r"\s*\|\s*", line) for _, line in folder.lines(path) if not line.startswith(";"))
            genders |= {cells[0]: known(cells[column]) for cells in rows if len(cells) > column}
    for path in paths:
        for _, line in folder.lines(path):
            name, text = first_and_rest(line)
            speaker, *later = re.split(r"[-_]", name)
            # An id that is not SPEAKER-CHAPTER-NUMBER names no speaker.
            speaker = speaker if len(later) >= 2 else ""
            yield Utterance(
                name,
                folder.audio_for(path, name),
                text,
                speaker=speaker,
                session=folder.name_of(path),
                gender=genders.get(speaker, ""),
            )


def read_scripts(folder: Folder, scripts: list[Path]) -> Iterator[Utterance]:
    """Read KsponSpeech's `.trn` files."""
    for script in scripts:
        for place, line in folder.lines(script):
            name, separator, text = line.partition("::")
            if not separator or not name.strip():
                raise InputError(f"{place} should read `PATH.pcm :: TRANSCRIPT`. Correct or delete it.")
            name = name.strip().replace("\\", "/")
            yield Utterance(Path(name).stem, folder.audio_for(script.parent / name, name), text.strip())


def separator_of(folder: Folder, path: Path) -> str:
    """Find what follows the clip's name in a list with no header. Returns "" for any other file."""
    with path.open("rb") as file:
        head = file.read(1024)
    # Other text, such as a licence, is not decoded: that could fail, or need a guess.
    word = re.match(r"[^|:\s]*", head.decode(errors="ignore").replace("\0", "").lstrip("\ufeff \r\n"))
    if b"|" not in head and not (word and word[0] and folder.audio_for(path, word[0])):
        return ""
    line = next(folder.lines(path))[1]
    for separator in "|\t: ":
        name, _, text = line.partition(separator)
        is_clip = name and (folder.audio_for(path, name) or name.lower().endswith(AUDIO_SUFFIXES))
        if is_clip and (separator in line if separator == "|" else any(map(str.isalpha, text))):
            return separator
    return ""


def read_list(folder: Folder, path: Path) -> Iterator[Utterance]:
    """Read the `CLIP|TEXT|...` lines of KSS and LJSpeech, or of similar lists that put a speaker second."""
    separator = separator_of(folder, path)
    most = -1 if separator in "|\t" else 1
    head = [line.split(separator, most)[1:] for _, line in islice(folder.lines(path), 100)]
    lengths = [sum(len(cells[n]) for cells in head if n < len(cells)) for n in range(len(head[0]))]
    # The transcript is the first column that is not much shorter than the longest.
    column = next(n for n, length in enumerate(lengths) if length * 4 >= max(lengths))
    # However short beside its translation, a sentence is no speaker's name.
    if any(cells[0].endswith((".", "?", "!", "。")) for cells in head if cells):
        column = 0
    for place, line in folder.lines(path):
        name, *cells = (cell.strip() for cell in line.replace("\\", "/").split(separator, most))
        if len(cells) <= column or not name:
            raise InputError(
                f"{place} should read `CLIP{separator}TRANSCRIPT`, as the first does. Correct it."
            )
        audio, speaker = folder.audio_for(path.parent / name, name), known(cells[0]) if column else ""
        yield Utterance(folder.name_of(audio) if audio else name, audio, cells[column], speaker=speaker)


def read_sidecars(folder: Folder, clips: list[Path]) -> Iterator[Utterance]:
    """Read clips that each have their transcript in a text file of the same name, or have none."""
    texts = {folder.name_of(path): path for path in folder.ending(".txt", ".lab")}
    for audio in clips:
        name = folder.name_of(audio)
        try:
            yield Utterance(name, audio, folder.text(texts[name]) if name in texts else "")
        except InputError as error:
            yield unreadable(name, audio, error)
