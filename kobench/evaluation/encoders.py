"""What a speech encoder makes of clips, cached. Retrieval and probing both start here."""

import asyncio
import base64
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Protocol

import numpy as np

from kobench.audio.clip import Clip, Samples
from kobench.audio.files import UnreadableAudio, read_audio
from kobench.backends.base import Backend, ModelSettings
from kobench.core.concurrency import for_each
from kobench.core.errors import InputError, redact
from kobench.core.hashing import file_digest, fingerprint
from kobench.core.runs import Run
from kobench.core.scheduler import Scheduler


class Encoder(Backend, Protocol):
    """A model that turns a clip into a sequence of vectors."""

    def frames(self, clip: Clip) -> Samples:
        """Encode a clip into an array of shape (time, width). This blocks."""


def open_encoder(spec: str, settings: ModelSettings) -> Encoder:
    """Open the encoder of a Whisper or Hub recognizer."""
    kind, _, name = spec.partition(":")
    if kind == "whisper" and name:
        from kobench.backends.whisper import Whisper

        return Whisper(name, settings)
    if kind == "hf" and name:
        from kobench.backends.hf import HuggingFaceModel

        model = HuggingFaceModel(name, settings)
        if model.kind == "recognizer":
            return model
    raise InputError(
        f"{redact(spec)!r} is not a speech encoder. Write whisper:SIZE, or hf:ORG/NAME for a model such as "
        "Whisper or wav2vec 2.0."
    )


def check_destination(folder: Path, command: str, *names: str) -> None:
    """Refuse a folder whose content this command would replace with something else."""
    Run(folder).claim(*names)
    if Run.is_at(folder):
        manifest = Run(folder).manifest()
        if command not in (manifest.settings.get("command"), manifest.identity.get("backend")):
            raise InputError(f"{folder} holds a run of another command. Choose another --out.")


@dataclass(frozen=True)
class Encodings:
    """Encodes clips once, and keeps the encodings in the scheduler's cache."""

    encoder: Encoder
    scheduler: Scheduler
    # Keep only each clip's mean over time.
    pooled: bool

    async def prepare(self, paths: Sequence[Path], on_progress: Callable[[int, int | None], None]) -> None:
        """Encode the clips that are not cached yet."""
        done = count(1)

        async def encode(path: Path) -> None:
            await self.scheduler.call(
                self.encoder.lane, self._key(path), lambda: asyncio.to_thread(self._encode, path)
            )

        await for_each(paths, encode, lambda _: on_progress(next(done), len(paths)))

    def of(self, path: Path) -> Samples:
        """Read the encoding of a clip that was prepared."""
        stored = self.scheduler.cache.get(self._key(path))
        if stored is None:
            raise InputError(f"{path} changed while it was in use. Run the same command again.")
        values: Samples = np.load(io.BytesIO(base64.b64decode(stored)))
        return values

    def _key(self, path: Path) -> str:
        return fingerprint("encoding", self.encoder.identity, self.pooled, file_digest(path))

    def _encode(self, path: Path) -> str:
        try:
            clip = read_audio(path)
        except UnreadableAudio as error:
            raise InputError(f"{error} Replace the clip, or remove its row.") from None
        if not len(clip.samples):
            raise InputError(f"{path} is empty. Replace the clip, or remove its row.")
        frames = self.encoder.frames(clip)
        if not np.isfinite(frames).all():
            raise InputError(f"{self.encoder.lane.name} overflowed on {path}. Run it in float32.")
        buffer = io.BytesIO()
        np.save(buffer, frames.mean(axis=0) if self.pooled else frames)
        return base64.b64encode(buffer.getvalue()).decode()
