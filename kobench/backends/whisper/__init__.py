"""The Whisper recognizer: `whisper:small`, a Hub id or a folder."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

from kobench.audio.clip import Clip, Samples
from kobench.backends.base import Model, ModelSettings, Reply, Request
from kobench.backends.local import Offloaded
from kobench.backends.whisper.checkpoint import Checkpoint
from kobench.core.concurrency import usable_cores
from kobench.core.content import cache_home
from kobench.core.errors import CallFailed, InputError, KobenchError
from kobench.core.scheduler import Lane

if TYPE_CHECKING:
    from kobench.backends.whisper.engine import Engine

# Raise this with a change that makes stored transcripts wrong. Rounding, which differs by processor, is none.
_ENGINE_VERSION = 3
_MOST_WORKERS = 8
_WIDEST_BEAM = 16
# Larger batches of full windows take more memory, and are no faster on a CPU.
_BATCH_SIZES = {"full": 4, "short": 8}
# A batch size counts windows of up to this many seconds.
_BATCHED_SECONDS = {"full": 30, "short": 10}
# A clip in the decoder takes up to 0.5 GB, with the large models, so only this many batches are in hand.
# Short windows take less, and come in several lengths that each need a batch of their own.
_BATCHES_IN_HAND = {"full": 2, "short": 4}


@dataclass(frozen=True)
class Decoding:
    """How Whisper is run."""

    compute_type: str
    beam_size: int
    window: str
    device: str
    threads: int
    batch_size: int

    @classmethod
    def of(cls, settings: ModelSettings) -> "Decoding":
        """Read the model's arguments. `decoding` chooses the defaults of `compute_type` and `window`."""
        if settings.choice("decoding", "standard", "fast") == "fast":
            compute_type = settings.choice("compute_type", "int8", "float16", "float32")
            window = settings.choice("window", "short", "full")
        else:
            compute_type = settings.choice("compute_type", "float32", "float16", "int8")
            window = settings.choice("window", "full", "short")
        beam_size = settings.number("beam_size", int, 1) or 1
        if beam_size > _WIDEST_BEAM:
            raise InputError(f"{settings.flag} beam_size must be at most {_WIDEST_BEAM}, not {beam_size}.")
        batch_size = settings.number("batch_size", int, 1) or _BATCH_SIZES[window]
        # In half precision a batch's rounding changes words, and a beam depends on the batch's token limit.
        if compute_type == "float16" or beam_size > 1:
            batch_size = 1
        device = settings.choice("device", "auto", "cpu", "cuda")
        threads = min(settings.number("threads", int, 1) or usable_cores(), 1024)
        return cls(compute_type, beam_size, window, device, threads, batch_size)

    @property
    def signature(self) -> str:
        """The settings that change transcripts."""
        search = "greedy" if self.beam_size == 1 else f"beam{self.beam_size}"
        return f"{self.compute_type},{search},{self.window}-window"

    def batch_size_for(self, seconds: float) -> int:
        """Give the batch size for windows of this length. Longer ones take more memory, so fewer fit."""
        fitting = int(self.batch_size * _BATCHED_SECONDS[self.window] / seconds)
        return max(1, min(self.batch_size, fitting))

    @property
    def workers(self) -> int:
        """How many clips are worked on side by side, which is faster than sharing each among threads."""
        return min(self.threads, _MOST_WORKERS)

    @property
    def clips_in_hand(self) -> int:
        """How many clips are taken at once, so that batches can form."""
        if self.batch_size == 1:
            return self.workers
        return max(self.workers, _BATCHES_IN_HAND[self.window] * self.batch_size)


def fast_by_default(spec: str, settings: ModelSettings) -> ModelSettings:
    """Make fast decoding the default, for checking clips: speed counts there, and no figure is published."""
    if not spec.startswith("whisper:"):
        return settings
    return replace(settings, arguments={"decoding": "fast"} | settings.arguments)


def has_quick_pass(recognizer: Model) -> bool:
    """Say whether a recognizer is faster where the text is known, as Whisper is with short windows."""
    identity = recognizer.identity
    return identity.get("backend") == "whisper" and identity["decode"].endswith("short-window")


class Whisper:
    """A Whisper model on this machine, loaded on first use."""

    kind: Literal["recognizer"] = "recognizer"

    def __init__(self, name: str, settings: ModelSettings | None = None) -> None:
        self._checkpoint = Checkpoint.named(name)
        self._decoding = Decoding.of(settings or ModelSettings())
        self._engine = Offloaded(self._load)
        self._workers: ThreadPoolExecutor | None = None
        self.lane = Lane(f"whisper:{name}", local_slots=self._decoding.clips_in_hand)

    @property
    def identity(self) -> dict[str, Any]:
        return {
            "backend": "whisper",
            "model": str(self._checkpoint.source),
            "checkpoint": self._checkpoint.key,
            "decode": self._decoding.signature,
            "engine": _ENGINE_VERSION,
        }

    async def respond(self, request: Request) -> Reply:
        sound = request.messages[-1].audio if request.messages else None
        if sound is None:
            raise CallFailed(f"{self.lane.name} only listens, and this request has no audio.")

        def work(engine: "Engine", abandoned: threading.Event) -> str:
            if request.task == "identify_language":
                return engine.identify_language(sound.load())
            if request.expected_text and request.language:
                return engine.write_down_quickly(
                    sound.load(), request.language, request.expected_text, abandoned
                )
            return engine.write_down(sound.load(), request.language, request.task, abandoned)

        return Reply(await self._engine.run(work))

    def frames(self, clip: Clip) -> Samples:
        """The encoder frames that hold audio: shape (time, width). This blocks."""
        return self._engine.get().frames(clip)

    async def probe(self) -> None:
        await self._engine.run(lambda *_: None)

    async def close(self) -> None:
        if self._workers:
            self._workers.shutdown(wait=False, cancel_futures=True)
        self._engine.release()

    def _load(self) -> "Engine":
        from kobench.backends.whisper.engine import Engine
        from kobench.backends.whisper.network import Network

        self._workers = ThreadPoolExecutor(self._decoding.workers)
        try:
            engine = Engine(Network(self._checkpoint, self._decoding, self._workers), self._decoding)
        except (KobenchError, OSError):
            raise
        except Exception as error:  # tokenizers and ONNX Runtime have no narrower class in common.
            raise InputError(
                f"Whisper cannot be loaded from {self._checkpoint.source} ({error}). Check its arguments. "
                f"If its converted copy in {cache_home('whisper')} is damaged, delete that and run again."
            ) from None
        return engine
