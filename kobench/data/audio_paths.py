"""Where a table's audio is: finding the file that a row names, and unpacking embedded clips."""

import hashlib
import os
import shutil
import tarfile
import tempfile
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from kobench.core import storage
from kobench.core.content import cache_home
from kobench.core.errors import InputError
from kobench.core.hashing import fingerprint

# Tables often give a bare file name and keep the clips in one of these.
_CLIP_FOLDERS = ("audio", "audios", "clips", "wav", "wavs", "test")
# The file that marks the store in which a Hub cache keeps one copy of each file for all its repositories.
_SHARED_STORE_MARKER = ".huggingface-shared-blobs"
_SIGNATURES = {b"RIFF": ".wav", b"fLaC": ".flac", b"OggS": ".ogg", b"ID3": ".mp3", b"\xff": ".mp3"}


class MissingAudio(InputError):
    """A row names a clip that is not there."""


def find_audio(name: str, folder: Path, root: Path | None, place: str, further: Sequence[Path] = ()) -> Path:
    """Find the clip that a row names, in `folder` or `further`. Nothing outside `root` is looked at."""
    if "://" in name:
        raise InputError(f"{place}: the audio {name[:200]!r} is a URL. Download it and give its path.")
    # Windows writes backslashes, and its "Copy as path" adds quotes.
    for spelling in dict.fromkeys((name, name.strip('"').replace("\\", "/"))):
        inner = [] if "/" in spelling else [folder / usual for usual in _CLIP_FOLDERS]
        for base in (folder, *further, *inner, *([root] if root else [])):
            try:
                path = base / spelling
                if root is not None:
                    _check_inside(path, root, place)
                clip = as_on_disk(path)
                if clip is not None and clip.is_file():
                    return _checked(clip, root, place)
            except (OSError, ValueError):
                continue
    raise MissingAudio(
        f"{place}: the audio file {name[:200]!r} does not exist. "
        f"Put it there or correct the path, which is relative to {folder.absolute()}."
    )


def _checked(clip: Path, root: Path | None, place: str) -> Path:
    """Refuse a link that leads where it should not, and make the path absolute."""
    if root is not None:
        _check_inside(clip, root, place)
    if poses_as_pcm(clip):
        raise InputError(f"{place}: {clip} links to a file that is not .pcm. Put the clip in its place.")
    if ".." in clip.parts:
        return clip.parent.resolve() / clip.name
    return clip.absolute()


def as_on_disk(path: Path) -> Path | None:
    """Find a path as the disk spells it, or return None. macOS and its archives decompose Hangul names."""
    if path.exists():
        return path
    if str(path).isascii():
        return None
    parent = as_on_disk(path.parent)
    if parent is None:
        return None
    spellings = (parent / unicodedata.normalize(form, path.name) for form in ("NFC", "NFD"))
    return next((spelling for spelling in spellings if spelling.exists()), None)


def poses_as_pcm(path: Path) -> bool:
    """Say whether a link named `.pcm` leads to another kind of file.

    Raw samples have no header, so under such a name any file would be sent to a model as audio.
    """
    if path.suffix.lower() != ".pcm" or not path.is_symlink():
        return False
    target = Path(os.path.realpath(path))
    is_blob = any(map(target.is_relative_to, _blob_folders(path.parent.resolve())))
    return target.suffix.lower() != ".pcm" and not is_blob


def _blob_folders(folder: Path) -> list[Path]:
    """List the folders that a Hub snapshot's files link into: its repository's blobs, and the cache's."""
    repositories = [parent.parent for parent in folder.parents if parent.name == "snapshots"]
    stores = [repository.parent / "blobs" for repository in repositories]
    shared = [store for store in stores if (store / _SHARED_STORE_MARKER).is_file()]
    return [repository / "blobs" for repository in repositories] + shared


def _check_inside(path: Path, root: Path, place: str) -> None:
    target, inside = Path(os.path.realpath(path)), root.resolve()
    if not any(target.is_relative_to(allowed) for allowed in (inside, *_blob_folders(inside))):
        raise InputError(
            f"{place}: the audio path leads outside the dataset's folder, {root}. "
            "Move the clip into it and give a relative path."
        )


def unpacked(audio: Path | bytes | None) -> str | None:
    """Give a clip's path. An embedded clip is written to the cache, named by its content, never by an id."""
    if not isinstance(audio, bytes):
        return None if audio is None else str(audio)
    name = hashlib.sha256(audio).hexdigest()[:32]
    suffix = next((suffix for start, suffix in _SIGNATURES.items() if audio.startswith(start)), ".audio")
    path = cache_home("audio", name[:2], name + suffix).absolute()
    if not path.is_file() or path.stat().st_size != len(audio):
        storage.write_bytes(path, audio, sync=False)
    return str(path)


def extracted(archive: Path) -> Path:
    """Unpack a dataset's tar archive of clips into the cache, once, and return the folder."""
    stored = archive.stat()
    folder = cache_home("archives", fingerprint(os.path.realpath(archive), stored.st_size, stored.st_mtime))
    if folder.is_dir():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    # The folder gets its name only when it is whole, so an interrupted run starts again.
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        unfinished = Path(scratch, "clips")
        unfinished.mkdir()
        try:
            with tarfile.open(archive, "r|*") as members:
                for member in members:
                    target = Path(os.path.normpath(unfinished / member.name))
                    content = members.extractfile(member) if member.isfile() else None
                    if content and target.is_relative_to(unfinished):
                        target.parent.mkdir(parents=True, exist_ok=True)
                        with target.open("wb") as file:
                            shutil.copyfileobj(content, file)
        except (tarfile.TarError, EOFError) as error:
            raise InputError(f"{archive} is damaged or cut off ({error}). Download it again.") from None
        if not folder.is_dir():
            unfinished.rename(folder)
    return folder


def wav_of_samples(samples: list[float], rate: int, place: str) -> bytes:
    """Make a WAV file of the decoded samples that some datasets store instead of a file."""
    import numpy as np

    from kobench.audio.wav import wav_of_pcm

    try:
        pcm = np.clip(np.rint(np.asarray(samples, dtype=np.float32) * 32768), -32768, 32767)
        if pcm.ndim != 1 or not np.isfinite(pcm).all() or not 0 < rate < 1_000_000:
            raise ValueError
    except (ValueError, TypeError):
        raise InputError(f"{place}: the audio should be one channel of samples, with its rate.") from None
    return wav_of_pcm(pcm.astype("<i2").tobytes(), rate)
