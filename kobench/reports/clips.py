"""The audio beside a report: copies of what the models heard, so that its folder can be moved or sent."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from kobench.audio.files import UnreadableAudio, flac_bytes
from kobench.audio.sound import Sound
from kobench.core import storage
from kobench.core.errors import InputError
from kobench.core.hashing import file_digest, fingerprint
from kobench.core.items import Record

# What browsers play as it is. A file's first bytes decide, so a path that leads to no audio is never copied.
_PLAYABLE = {
    ".wav": re.compile(rb"RIFF....WAVE", re.DOTALL),
    ".flac": re.compile(rb"fLaC"),
    ".ogg": re.compile(rb"OggS"),
    ".mp3": re.compile(rb"ID3[\x02-\x04]\x00|\xff[\xe2\xe3\xf2\xf3\xfa\xfb]"),
}
_COPY_NAME = re.compile(r"clip-[0-9a-f]{32}\.\w+")
_INDEX = ".kobench-clips.json"
# Some file systems keep times only to the nearest two seconds.
_TIME_SLACK = 2


class _Index(Record):
    """Each copy's name, by a hash of where it came from, for when that file is gone or has changed."""

    format: str = "kobench-clips"
    version: int = 1
    names: dict[str, str] = {}


@dataclass(frozen=True)
class AsHeard:
    """What a run knows of a clip's file at the time when the model heard it."""

    digest: str = ""
    # For a run that stored no digest: when its replies were written.
    before: float | None = None

    def has_changed(self, path: Path) -> bool:
        """Say whether the file is no longer the one that the model heard."""
        if self.digest:
            return file_digest(path) != self.digest
        if self.before is None or path.stat().st_mtime <= self.before + _TIME_SLACK:
            return False
        # A build names each clip by its content, so a later time there is only a copy's.
        return not (len(path.stem) >= 16 and file_digest(path).startswith(path.stem))


class Clips:
    """Copies clips into a report's folder, and gives their addresses."""

    def __init__(self, folder: Path, *, wanted: bool, most_degraded: int) -> None:
        """Read the folder's index of earlier copies. At most `most_degraded` degraded clips are made."""
        self._folder, self._wanted, self.most_degraded = folder, wanted, most_degraded
        # How many there are in all. Whoever chooses among them sets it.
        self.degraded = 0
        index = folder / _INDEX
        self._earlier = storage.read_manifest(index, _Index).names if index.is_file() else {}
        self._names: dict[str, str] = {}
        self._missing = self._changed = 0

    def caveats(self) -> list[str]:
        """Say which clips do not play, and why."""
        caveats = []
        if self._missing:
            caveats.append(f"{self._missing:,} clips were moved or cannot be read, so they do not play.")
        if self._changed:
            caveats.append(
                f"{self._changed:,} clips have changed since the model heard them, so they do not play. "
                "Run `kobench eval` again to score the new ones."
            )
        if self._wanted and self.degraded > self.most_degraded:
            caveats.append(
                f"Only {self.most_degraded:,} of the {self.degraded:,} degraded clips can be played, in "
                "equal shares for each language and level. Raise --degraded-clips for more."
            )
        return caveats

    def link(self, sound: Sound, heard: AsHeard) -> str | None:
        """Copy a clip as it was heard, and give its address from the page. None if it cannot be played."""
        if not self._wanted:
            return None
        described = (str(sound.source), sound.degradation, sound.seed, sound.cut_at)
        origin = fingerprint(*described, heard.digest) if heard.digest else fingerprint(*described)
        if origin not in self._names:
            self._names[origin] = self._copy_or_earlier(sound, heard, origin)
        name = self._names[origin]
        return f"{quote(self._folder.name)}/{name}" if name else None

    def finish(self) -> None:
        """Remove what an earlier report left, unless it may be the last copy of a clip that does not play."""
        used = set(self._names.values())
        if not self._missing and not self._changed:
            for path in self._folder.glob("clip-*"):
                if _COPY_NAME.fullmatch(path.name) and path.name not in used:
                    path.unlink()
        if any(used):
            storage.write_json(self._folder / _INDEX, _Index(names=self._names).model_dump())

    def _copy_or_earlier(self, sound: Sound, heard: AsHeard, origin: str) -> str:
        """Copy a clip and give its name. If it is gone or changed, name an earlier copy, or give ""."""
        source, has_changed = sound.source, False
        try:
            if isinstance(source, Path) and source.is_file():
                has_changed = heard.has_changed(source)
                if not has_changed:
                    return self._copy(sound, source)
        except (UnreadableAudio, InputError, PermissionError):
            pass
        earlier = self._earlier.get(origin, "")
        if _COPY_NAME.fullmatch(earlier) and _is_a_copy(self._folder / earlier):
            return earlier
        self._changed += has_changed
        self._missing += not has_changed
        return ""

    def _copy(self, sound: Sound, source: Path) -> str:
        head = b""
        if sound == Sound(source) and source.suffix.lower() != ".pcm":
            with source.open("rb") as file:
                head = file.read(12)
        suffix = next((suffix for suffix, magic in _PLAYABLE.items() if magic.match(head)), None)
        copy = self._folder / f"clip-{sound.key()}{suffix or '.flac'}"
        if _is_a_copy(copy):
            return copy.name
        if suffix is None:
            storage.write_bytes(copy, flac_bytes(sound.load()), sync=False)
        else:
            self._folder.mkdir(parents=True, exist_ok=True)
            with source.open("rb") as original, storage.replacing(copy, sync=False) as file:
                shutil.copyfileobj(original, file)
        return copy.name


def _is_a_copy(path: Path) -> bool:
    """Say whether a file exists and is not a hard link, as the first release's clips were."""
    return path.is_file() and path.stat().st_nlink == 1
