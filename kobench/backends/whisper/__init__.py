"""Whisper on CTranslate2: `whisper:small`, a Hub id or a folder."""

import threading
from typing import TYPE_CHECKING, Any, Literal

from kobench.audio.clip import Clip, Samples
from kobench.backends.base import ModelSettings, Reply, Request
from kobench.backends.offload import Offloaded
from kobench.backends.whisper import allocator
from kobench.backends.whisper.checkpoint import Checkpoint
from kobench.backends.whisper.options import WhisperOptions
from kobench.core.errors import CallFailed
from kobench.core.scheduler import Lane

if TYPE_CHECKING:
    from kobench.backends.whisper.engine import Engine

# Raise this with any change to the engine that can change a transcript.
_ENGINE_VERSION = 3


class Whisper:
    kind: Literal["recognizer"] = "recognizer"

    def __init__(self, name: str, settings: ModelSettings | None = None) -> None:
        self._checkpoint = Checkpoint.named(name)
        self._options = WhisperOptions.parse(settings.arguments if settings else {})
        self._engine = Offloaded(self._load)
        self.lane = Lane(f"whisper:{name}", local_slots=self._options.workers)
        allocator.share_one_heap()

    @property
    def identity(self) -> dict[str, Any]:
        return {
            "backend": "whisper",
            "model": str(self._checkpoint.source),
            "checkpoint": self._checkpoint.key,
            "decode": self._options.signature,
            "engine": _ENGINE_VERSION,
        }

    async def respond(self, request: Request) -> Reply:
        sound = request.messages[-1].audio if request.messages else None
        if sound is None:
            raise CallFailed(f"{self.lane.name} only listens, and this request has no audio.")

        def work(engine: "Engine", abandoned: threading.Event) -> str:
            if request.task == "identify_language":
                return engine.identify_language(sound.load())
            return engine.write_down(sound.load(), request.language, request.task, abandoned)

        return Reply(await self._engine.run(work))

    def embed(self, clip: Clip) -> Samples:
        """The mean of the encoder frames that hold audio. This blocks."""
        vector: Samples = self.frames(clip).mean(axis=0)
        return vector

    def frames(self, clip: Clip) -> Samples:
        """The encoder frames that hold audio: shape (time, width). This blocks."""
        return self._engine.get().frames(clip)

    async def close(self) -> None:
        self._engine.release()
        allocator.return_freed_memory()

    def _load(self) -> "Engine":
        from kobench.backends.whisper.engine import Engine

        quantization = "int8" if self._options.compute_type == "int8" else None
        engine = Engine(self._checkpoint.prepared(quantization), self._options)
        allocator.keep_freed_memory()
        return engine
