"""Noise from a user's own recordings."""

import re
import unicodedata
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.random import Generator

from kobench.audio.clip import Samples
from kobench.audio.degrade.mixing import Signal
from kobench.audio.files import UnreadableAudio, audio_seconds, read_audio
from kobench.core.errors import InputError
from kobench.core.hashing import file_digest, fingerprint

_SUFFIXES = (
    ".wav",
    ".flac",
    ".mp3",
    ".m4a",
    ".aac",
    ".ogg",
    ".opus",
    ".webm",
    ".aiff",
    ".aif",
    ".sph",
    ".pcm",
)
_MOST_DRAWS = 30


def folder_kind(folder: Path) -> str:
    """Such as `noise-cafe-1f3a9c20`. It changes with the recordings, and not with where the folder is."""
    name = re.sub(r"\W+", "_", unicodedata.normalize("NFC", folder.name))
    files = _list(folder)
    try:
        versions = tuple((path, path.stat().st_size, path.stat().st_ctime_ns) for path in files)
        return f"noise-{name}-{_content(versions)}"
    except UnreadableAudio as error:
        raise InputError(f"{error} Or move it out of the noise folder.") from None
    except OSError as error:
        raise InputError(f"{error.filename} cannot be read: {error.strerror}.") from None


def recorded_noise(folder: Path, kind: str, size: int, rate: int, random: Generator) -> Signal:
    """A stretch of one recording, which repeats if it is too short."""
    files = _listed_once(folder, kind)
    for _ in range(_MOST_DRAWS):
        samples = _decoded(files[random.integers(len(files))], kind, rate)
        start = random.integers(len(samples) - size + 1 if len(samples) > size else max(1, len(samples)))
        stretch = np.resize(
            samples[start : start + size] if len(samples) > size else np.roll(samples, -start), size
        )
        # A constant offset is no sound, and would use up the noise's power.
        noise = stretch.astype(np.float64)
        if size == 1 or np.ptp(noise):
            return np.asarray(noise - noise.mean())
    raise UnreadableAudio(f"{folder} gave only silence in {_MOST_DRAWS} draws. Remove its silent recordings.")


def _list(folder: Path) -> tuple[Path, ...]:
    found = (path for path in folder.rglob("*") if path.suffix.lower() in _SUFFIXES and not path.is_dir())
    shown = (path for path in found if not any(part[0] == "." for part in path.relative_to(folder).parts))
    if files := tuple(sorted(shown)):
        return files
    raise InputError(f"{folder} holds no audio file. Put WAV, FLAC, MP3, M4A or OGG noise in it.")


@lru_cache(maxsize=16)
def _content(versions: tuple[tuple[Path, int, int], ...]) -> str:
    for path, *_ in versions:
        audio_seconds(path)
    if not any(len(samples := read_audio(path).samples) and np.ptp(samples) for path, *_ in versions):
        raise InputError(f"{versions[0][0]} and the rest of the noise folder are silent. Add real noise.")
    return fingerprint([file_digest(path) for path, *_ in versions])[:8]


# `kind` is in these two keys because it changes when the recordings do.
@lru_cache(maxsize=16)
def _listed_once(folder: Path, kind: str) -> tuple[Path, ...]:
    return _list(folder)


@lru_cache(maxsize=4)
def _decoded(path: Path, kind: str, rate: int) -> Samples:
    return read_audio(path).resampled(rate).samples
