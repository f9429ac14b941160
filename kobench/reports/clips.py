"""The audio beside a report, so that its folder can be moved or sent as a whole."""

import os
import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from kobench.audio.files import UnreadableAudio, flac_bytes, read_audio
from kobench.core import storage
from kobench.core.hashing import fingerprint

# What browsers play as it is. A file's first bytes decide, so a path that leads to no audio is never copied.
_PLAYABLE = {
    ".wav": re.compile(rb"RIFF....WAVE", re.DOTALL),
    ".flac": re.compile(rb"fLaC"),
    ".ogg": re.compile(rb"OggS"),
    ".mp3": re.compile(rb"ID3[\x02-\x04]\x00|\xff[\xe2\xe3\xf2\xf3\xfa\xfb]"),
}
_OWN_NAME = re.compile(r"clip-[0-9a-f]{32}\.\w+")


@dataclass
class Clips:
    # None for a report without audio.
    folder: Path | None
    missing: int = 0
    _names: dict[Path, str | None] = field(default_factory=dict)

    def link(self, source: str | Path | None) -> str | None:
        """The clip's address from the page, or None if it cannot be played."""
        if source is None or self.folder is None:
            return None
        path = Path(source)
        if path not in self._names:
            self._names[path] = _keep(path, self.folder)
            self.missing += self._names[path] is None
        name = self._names[path]
        return name and f"{quote(self.folder.name)}/{name}"

    def remove_unused(self, folder: Path) -> None:
        """An earlier report in the same place may have left clips."""
        used = set(self._names.values())
        for path in folder.glob("clip-*"):
            if _OWN_NAME.fullmatch(path.name) and path.name not in used:
                path.unlink()


def _keep(source: Path, folder: Path) -> str | None:
    try:
        if not source.is_file():
            return None
        status = source.stat()
        with source.open("rb") as file:
            head = file.read(12)
    except OSError:
        return None
    matches = (suffix for suffix, magic in _PLAYABLE.items() if magic.match(head))
    suffix = None if source.suffix.lower() == ".pcm" else next(matches, None)
    copy = folder / f"clip-{fingerprint(str(source), status.st_size, status.st_mtime_ns)}{suffix or '.flac'}"
    if copy.is_file():
        return copy.name
    if suffix is None:
        try:
            storage.write_bytes(copy, flac_bytes(read_audio(source)), sync=False)
        except UnreadableAudio:
            return None
        return copy.name
    folder.mkdir(parents=True, exist_ok=True)
    try:
        os.link(source.resolve(), copy)
    except OSError:
        with source.open("rb") as original, storage.replacing(copy, sync=False) as file:
            shutil.copyfileobj(original, file)
    return copy.name
