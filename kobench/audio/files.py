"""Reading and writing audio files, with no system ffmpeg."""

import io
from pathlib import Path

import numpy as np
import soundfile

from kobench.audio.clip import Clip
from kobench.core.errors import CallFailed


class UnreadableAudio(CallFailed):
    """A file is missing, is not audio, or is over the limits."""


def read_audio(source: Path | bytes) -> Clip:
    """Decode to mono at the file's own rate."""
    try:
        samples, rate = soundfile.read(
            io.BytesIO(source) if isinstance(source, bytes) else source, dtype="float32", always_2d=True
        )
    except soundfile.SoundFileError as error:
        raise UnreadableAudio(str(error)) from None
    return Clip(samples.mean(axis=1), rate)


def audio_seconds(source: Path | bytes) -> float:
    return read_audio(source).seconds


def wav_bytes(clip: Clip) -> bytes:
    return _encode(clip, "WAV")


def flac_bytes(clip: Clip) -> bytes:
    return _encode(clip, "FLAC")


def _encode(clip: Clip, container: str) -> bytes:
    buffer = io.BytesIO()
    pcm = np.clip(np.rint(clip.samples * 32768), -32768, 32767).astype(np.int16)
    soundfile.write(buffer, pcm, clip.rate, format=container, subtype="PCM_16")
    return buffer.getvalue()
