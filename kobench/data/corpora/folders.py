"""What every corpus reader uses: the files of its folder, and the utterances that it makes of them."""

import math
import os
import re
import unicodedata
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, filterfalse, islice
from pathlib import Path, PurePosixPath
from typing import Any
from unicodedata import normalize

from kobench.core.builds import Build, Release
from kobench.core.errors import InputError
from kobench.data import ReadOptions
from kobench.data.audio_paths import find_audio, poses_as_pcm
from kobench.data.tables import limits
from kobench.data.tables.rows import as_text
from kobench.data.tables.text import encoding_of, text_lines, whole_text

AUDIO_SUFFIXES = (".wav", ".flac", ".mp3", ".m4a", ".ogg", ".opus", ".pcm", ".sph", ".aac", ".webm")

_LICENCE = re.compile(r"(licen[cs]e|copying)(\.\w+)?", re.IGNORECASE)
_CC_TERMS = {"NC": r"\bNC\b|Non-?Commercial", "SA": r"\bSA\b|Share-?Alike", "ND": r"\bND\b|No-?Deriv"}
_OTHER_LICENCES = {
    "CC0 1.0": r"\bCC0\b",
    "Apache-2.0": r"Apache License\W+Version 2",
    "MIT": r"\bMIT License",
}

_UNKNOWN = re.compile(
    r"|-|\?|n/a|na|nan|none|null|unknown|unk|others?|notprovided|미상|불명|없음|해당없음|모름|알수없음|기타"
)
# Labelling tools let neighbouring segments touch.
_OVERLAP_SECONDS = 0.1
# A stated length beyond this is in another unit, such as milliseconds or bytes.
_LONGEST_SECONDS = 1000
_SHORT_TEXT_BYTES = 256


@dataclass(frozen=True)
class Folder:
    """A corpus's folder, with ways to find and read the files in it."""

    root: Path
    reading: ReadOptions

    @cached_property
    def files(self) -> list[Path]:
        """All files but hidden ones and kobench's own output, in an order that is the same everywhere."""
        paths = []
        for parent, folders, names in os.walk(self.root):
            folders[:] = [name for name in folders if not _is_left_out(Path(parent, name))]
            paths += [Path(parent, name) for name in names if not name.startswith((".", "~$"))]
        return sorted(filterfalse(poses_as_pcm, paths), key=lambda path: nfc(path.as_posix()))

    def ending(self, *suffixes: str) -> list[Path]:
        """List the files whose names end in one of these suffixes, in any letter case."""
        return [path for path in self.files if path.name.lower().endswith(suffixes)]

    def chosen(self, paths: list[Path]) -> list[Path]:
        """Keep the paths whose folders or names bear the split and one of the subsets asked for."""
        for flag, wanted in (("split", [self.reading.split or ""]), ("subset", self.reading.subsets)):
            kept: list[Path] = []
            for name in wanted:
                matches = [path for path in paths if name in self.name_of(path)]
                # The folder's own name counts only where no name within it does.
                if paths and not matches and name not in self.root.resolve().name:
                    raise InputError(f"{self.root} has no {name!r} {flag}. Check --{flag}.")
                kept += matches or paths
            paths = list(dict.fromkeys(kept)) or paths
        return paths

    def encoding(self, path: Path) -> str:
        """Name a transcript's encoding. One of a word or two is guessed together with the others."""
        context = self._short_code_page_texts if _short_code_page_text(path) else b""
        return encoding_of(path, self.reading.encoding, f"Text in {self.root}", context)

    @cached_property
    def _short_code_page_texts(self) -> bytes:
        texts = filter(None, map(_short_code_page_text, self.ending(".txt", ".lab", ".srt", ".vtt", ".json")))
        return b"".join(b"\n" + text for text in islice(texts, 30))

    def text(self, path: Path) -> str:
        """Read the whole of a transcript."""
        return nfc(whole_text(path, limits.JSON_OBJECT_CHARACTERS, self.encoding))

    def lines(self, path: Path) -> Iterator[tuple[str, str]]:
        """Yield the place and text of each line that is not blank. A list with none is an error."""
        empty = True
        for number, line in enumerate(text_lines(path, encoding_of(path, self.reading.encoding)), start=1):
            if line.strip():
                empty = False
                yield f"{path}, line {number}", nfc(as_text(line))
        if empty:
            raise InputError(f"{path} is empty. Write it again, or delete it.")

    def name_of(self, path: Path) -> str:
        """Give a file's id: its place in the corpus, without its suffix."""
        return nfc(path.relative_to(self.root).with_suffix("").as_posix())

    def audio_for(self, label: Path, name: str = "") -> Path | None:
        """Find the nearest audio with this name, or with the label file's. It may be in a twin tree."""
        given = PurePosixPath(nfc(name.replace("\\", "/") or label.name))
        # Some of AI Hub's labels misspell the suffix, as in `.wavp`.
        has_suffix = not name or given.suffix.lower().startswith(AUDIO_SUFFIXES)
        stem = given.stem if has_suffix else given.name
        places = set(nfc(label.parent.as_posix()).split("/"))
        by_nearness: dict[tuple[bool, int], list[Path]] = defaultdict(list)
        for path in self._audio_by_stem.get(stem, ()):
            shared = len(places.intersection(nfc(path.parent.as_posix()).split("/")))
            by_nearness[path.parent == label.parent, shared].append(path)
        nearest = by_nearness[max(by_nearness)] if by_nearness else []
        # Equally near in two folders: either could be the wrong recording.
        return nearest[0] if len({path.parent for path in nearest}) == 1 else None

    @cached_property
    def _audio_by_stem(self) -> dict[str, list[Path]]:
        index = defaultdict(list)
        for path in self.ending(*AUDIO_SUFFIXES):
            index[nfc(path.stem)].append(path)
        return index


def _short_code_page_text(path: Path) -> bytes:
    """Read a file's bytes if it is short and is not in Unicode. Returns no bytes for any other file."""
    if not path.is_file() or path.stat().st_size > _SHORT_TEXT_BYTES:
        return b""
    content = path.read_bytes()
    is_utf_8 = content.decode(errors="ignore").encode() == content
    is_utf_16 = b"\0" in content or content.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    return b"" if is_utf_8 or is_utf_16 else content


def _is_left_out(folder: Path) -> bool:
    ours = Build.is_at(folder) or Release.is_at(folder) or (folder / ".lock").exists()
    return ours or folder.name.startswith((".", "__MACOSX"))


def nfc(text: str) -> str:
    """Compose a file name's Hangul, and make it safe to store."""
    # A name in a legacy encoding reaches Python with surrogates, which no JSON file can hold.
    return unicodedata.normalize("NFC", text).encode(errors="backslashreplace").decode()


def beside(folder: Path, *names: str) -> Path | None:
    """Find the file with the first of these names, in any letter case."""
    files = {path.name.lower(): path for path in sorted(folder.iterdir())}
    matches = (files[name.lower()] for name in names if name.lower() in files)
    return next((path for path in matches if path.is_file()), None)


def find_upwards(name: str, folder: Path) -> Path | None:
    """Find a clip from a folder or the three above it, since toolkits write paths from a recipe's top."""
    with suppress(InputError):
        return find_audio(name, folder, None, "", folder.resolve().parents[:3]) if name else None
    return None


def first_and_rest(line: str) -> tuple[str, str]:
    """Split a line into its first word and the rest."""
    first, *rest = line.split(maxsplit=1)
    return first, "".join(rest)


def stated_licence(folder: Path) -> str | None:
    """Name a folder's licence: a well-known one by its short name, another by its file's first line."""
    path = min(
        (path for path in folder.iterdir() if _LICENCE.fullmatch(path.name) and path.is_file()), default=None
    )
    if path is None:
        return None
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        head = file.read(1500).strip()
    if re.search(r"Creative Commons|\bCC[ -]BY", head) and re.search(r"\bBY\b|Attribution", head):
        terms = [term for term, pattern in _CC_TERMS.items() if re.search(pattern, head, re.IGNORECASE)]
        version = re.search(r"\b[1-4]\.[05]\b", head)
        return "-".join(["CC BY", *terms]) + (f" {version[0]}" if version else "")
    names = (name for name, pattern in _OTHER_LICENCES.items() if re.search(pattern, head))
    return next(names, head.partition("\n")[0][:120] or None)


@dataclass(frozen=True, slots=True)
class Utterance:
    """A clip or a segment of a corpus, with what its labels say about it."""

    id: str
    audio: Path | bytes | None
    text: str = ""
    # Seconds into the audio. With no end, it runs to the end of the file.
    start: float = 0.0
    end: float | None = None
    speaker: str = ""
    # Set where a speaker's name, such as `A`, holds only within one file.
    scope: str = ""
    # The occasion of recording: a talk, a chapter or a call.
    session: str = ""
    # How many people speak, where the corpus says.
    speakers: int | None = None
    gender: str = ""
    age: str = ""
    dialect: str = ""
    honorific: str = ""
    # Every other column that holds a text or a number, by its name in lower case.
    labels: Mapping[str, str] = field(default_factory=dict)
    # The channel that a manifest names, from 0. None: all of them, mixed.
    channel: int | None = None
    # How long the corpus says that the whole audio file is, which a damaged copy may contradict.
    labelled_seconds: float | None = None
    # The code and reason of a drop that the reader already knows of.
    problem: tuple[str, str] | None = None


def known(label: str) -> str:
    """Give a label, or "" where it only says that nobody knows."""
    if _UNKNOWN.fullmatch("".join(label.casefold().split())):
        return ""
    # pandas writes the 2 of a column with gaps as 2.0.
    return label.removesuffix(".0") if label.removesuffix(".0").isdecimal() else label


def described(label: Callable[[str], str]) -> dict[str, Any]:
    """Read an utterance's fields that say who speaks and how."""
    return {name: known(label(name)) for name in ("speaker", "gender", "age", "dialect", "honorific")}


def labels_of(values: Mapping[str, object]) -> dict[str, str]:
    """Keep those values that are a known text or number, as an utterance's `labels`."""
    texts = {
        name: known(as_text(value)) for name, value in values.items() if isinstance(value, str | int | float)
    }
    return {name.lower(): text for name, text in texts.items() if text}


def unreadable(name: str, audio: Path | None, error: InputError) -> Utterance:
    """Stand in for an utterance whose transcript cannot be read, so that it is dropped with that reason."""
    return Utterance(name, audio, problem=("unreadable_transcript", str(error)))


def seconds(text: object, place: str) -> float:
    """Read a time that is written as `12.5`, `12,5` or `0:00:12.5`."""
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", str(text)):
        point, whole = (str(text).replace(",", mark) for mark in (".", ""))
        raise InputError(
            f"{place}: the time {text!r} could be {point} or {whole} seconds. Write the one meant."
        )
    try:
        parts = [float(part) for part in normalize("NFKC", str(text)).replace(",", ".").split(":")]
    except ValueError:
        parts = [math.nan]
    total = sum(part * 60.0**power for power, part in enumerate(reversed(parts[-3:])))
    if not math.isfinite(total) or len(parts) > 3:
        raise InputError(f"{place}: {str(text)[:40]!r} is not a time. Give seconds, such as 12.5.")
    return total


def stated_seconds(value: object) -> float | None:
    """Read the length that a label gives its audio. Returns None unless it is plausibly in seconds."""
    try:
        length = float(str(value))
    except ValueError:
        return None
    return length if 0 < length < _LONGEST_SECONDS else None


def marking_overlaps(segments: Iterable[Utterance]) -> Iterator[Utterance]:
    """Put each file's segments in time order, and give a problem to those in which two people speak."""
    tracks: dict[object, list[Utterance]] = {}
    for segment in segments:
        tracks.setdefault((segment.session, segment.channel), []).append(segment)
    return chain.from_iterable(map(_of_one_track, tracks.values()))


def _of_one_track(segments: list[Utterance]) -> Iterator[Utterance]:
    """Sort one channel's segments by time, and mark those that another speaker overlaps."""
    ordered = sorted(segments, key=lambda segment: segment.start)
    spoken_over: set[int] = set()
    for index, segment in enumerate(ordered):
        for later in range(index + 1, len(ordered)):
            if segment.end is not None and ordered[later].start >= segment.end - _OVERLAP_SECONDS:
                break
            if ordered[later].speaker != segment.speaker:
                spoken_over |= {index, later}
    for index, segment in enumerate(ordered):
        overlap = ("overlapping_speech", "Another speaker talks at the same time.")
        yield replace(segment, problem=overlap) if index in spoken_over else segment
