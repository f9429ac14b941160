"""The files of a corpus folder, and the licence that it states."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse
from pathlib import Path, PurePosixPath

from kobench.core.builds import Build
from kobench.core.errors import InputError
from kobench.core.releases import Release
from kobench.data import ReadOptions
from kobench.data.audio_paths import find_audio, poses_as_pcm
from kobench.data.tables import limits
from kobench.data.tables.cells import as_text
from kobench.data.tables.text import encoding_of, text_lines, whole_text

AUDIO_SUFFIXES = (".wav", ".flac", ".mp3", ".m4a", ".ogg", ".opus", ".pcm", ".sph", ".aac", ".webm")

# One short transcript says little of its encoding, so a guess rests on this many.
_PEERS = 100
_LICENCE = re.compile(r"(licen[cs]e|copying)(\.\w+)?", re.IGNORECASE)
_TERMS = {"NC": r"\bNC\b|Non-?Commercial", "SA": r"\bSA\b|Share-?Alike", "ND": r"\bND\b|No-?Deriv"}
_OTHERS = {"CC0 1.0": r"\bCC0\b", "Apache-2.0": r"Apache License\W+Version 2", "MIT": r"\bMIT License"}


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
        return encoding_of(path, self.reading.encoding, self._peers[path.suffix])

    def text(self, path: Path) -> str:
        return nfc(
            whole_text(path, limits.JSON_OBJECT_CHARACTERS, self.reading.encoding, self._peers[path.suffix])
        )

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
    def _peers(self) -> dict[str, tuple[Path, ...]]:
        peers: dict[str, tuple[Path, ...]] = defaultdict(tuple)
        for path in self.files:
            peers[path.suffix] = (*peers[path.suffix], path)[:_PEERS]
        return peers

    @cached_property
    def _audio_by_stem(self) -> dict[str, list[Path]]:
        index = defaultdict(list)
        for path in self.ending(*AUDIO_SUFFIXES):
            index[nfc(path.stem)].append(path)
        return index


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
        terms = [term for term, pattern in _TERMS.items() if re.search(pattern, head, re.IGNORECASE)]
        version = re.search(r"\b[1-4]\.[05]\b", head)
        return "-".join(["CC BY", *terms]) + (f" {version[0]}" if version else "")
    known = (name for name, pattern in _OTHERS.items() if re.search(pattern, head))
    return next(known, head.partition("\n")[0][:120] or None)
