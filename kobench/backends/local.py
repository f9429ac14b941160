"""What models on this machine share: finding their files, loading once, and working off the event loop."""

import asyncio
import json
import threading
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

from kobench.core.errors import CallFailed, InputError, KobenchError, Stopped, TryAgain, warn
from kobench.core.hashing import file_digest, fingerprint
from kobench.core.secrets import redact

Loaded = TypeVar("Loaded")
In = TypeVar("In")
Out = TypeVar("Out")

BATCH_SIZE = 8
_MODEL_FILES = (".safetensors", ".bin", ".json", ".jinja", ".model", ".txt")
# How long a batch that is not full waits for more.
_GATHERING_SECONDS = 0.05


def local_folder(name: str) -> Path | None:
    """Find the folder that a model's name points to. It is None for a Hub id."""
    path = Path(name).expanduser()
    if name and path.is_dir():
        return path.resolve()
    if not name or name.startswith((".", "/", "~")) or path.is_file():
        raise InputError(f"'{name}' is not a model's folder. Name a folder or a Hugging Face id.")
    return None


def folder_digest(folder: Path) -> str:
    """Hash a model folder's weights and settings, so that a checkpoint trained further in place is new."""
    files = sorted(path for path in folder.iterdir() if path.suffix in _MODEL_FILES and path.is_file())
    return fingerprint([(path.name, file_digest(path)) for path in files])


@contextmanager
def hub_errors(name: str) -> Iterator[None]:
    """Turn a failed download of `name` inside the block into an error that says what to check."""
    from huggingface_hub.errors import HFValidationError

    try:
        yield
    except Exception as error:  # The Hub client lets its HTTP library's errors through.
        status = getattr(getattr(error, "response", None), "status_code", None)
        if isinstance(error, HFValidationError) or status in (401, 403, 404):
            raise InputError(
                f"{name} is neither a folder nor a model on Hugging Face. "
                "Check the name, and set HF_TOKEN if the model is private or gated."
            ) from None
        reason = redact(str(error.__cause__ or error).strip().partition("\n")[0])
        raise Stopped(
            f"{name} could not be downloaded ({reason}). Check the network, or name a folder that holds it."
        ) from None


def hub_file(repository: str, name: str, revision: str | None = None) -> Path:
    """Get the path of a file of a Hub repository, and download it only if it is not cached.

    The cached copy comes first, so that a run resumes offline and on the same weights.
    """
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    path = try_to_load_from_cache(repository, name, revision=revision)
    return Path(path if isinstance(path, str) else str(hf_hub_download(repository, name, revision=revision)))


def no_gpu(name: str, reason: object, *, asked_for: bool) -> None:
    """Say that a model goes on with the CPU, or refuse where the user asked for the GPU."""
    problem = f"{name} cannot use the GPU ({str(reason).strip().partition(chr(10))[0]})"
    if asked_for:
        raise InputError(f"{problem}. Install CUDA's libraries, or leave out device=cuda.")
    warn(f"{problem}, so it runs on the CPU. To use the GPU, install CUDA's libraries.")


class Offloaded(Generic[Loaded]):
    """A model that is loaded on first use, once, and the threads that work with it."""

    def __init__(self, load: Callable[[], Loaded]) -> None:
        self._load = load
        self._loaded: Loaded | None = None
        self._failure: KobenchError | None = None
        self._loading = threading.Lock()

    def get(self) -> Loaded:
        """Get the model, loading it the first time. If loading failed, that error is raised again."""
        with self._loading:
            if self._failure:
                raise self._failure
            if self._loaded is None:
                try:
                    self._loaded = self._load()
                except KobenchError as error:
                    self._failure = error
                    raise
            return self._loaded

    async def run(self, work: Callable[[Loaded, threading.Event], Out]) -> Out:
        """Call `work` with the model in another thread, and return its result.

        `work` should end soon after its event is set, which happens when the caller is cancelled.
        """
        abandoned = threading.Event()
        # A thread of its own: in the loop's shared pool, slow calls would hold up file reads.
        thread = ThreadPoolExecutor(1)
        try:
            return await asyncio.wrap_future(thread.submit(lambda: work(self.get(), abandoned)))
        finally:
            abandoned.set()
            thread.shutdown(wait=False)

    def release(self) -> None:
        """Let the model's memory go. It is loaded again if it is used again."""
        self._loaded = self._failure = None


class Batches(Generic[In, Out]):
    """Joins calls that come at the same time. A batch that fails is halved, so an item fails alone."""

    def __init__(self, work: Callable[[list[In]], Awaitable[Sequence[Out]]], size: int) -> None:
        self._work, self._size = work, size
        self._waiting: list[tuple[In, asyncio.Future[Out]]] = []
        self._running: asyncio.Task[None] | None = None

    async def submit(self, given: In) -> Out:
        """Add one input to the next batch, and return its own result."""
        outcome: asyncio.Future[Out] = asyncio.get_running_loop().create_future()
        self._waiting.append((given, outcome))
        if self._running is None or self._running.done():
            self._running = asyncio.create_task(self._drain())
        return await outcome

    async def _drain(self) -> None:
        while self._waiting:
            if len(self._waiting) < self._size:
                await asyncio.sleep(_GATHERING_SECONDS)
            batch, self._waiting = self._waiting[: self._size], self._waiting[self._size :]
            await self._settle(batch)

    async def _settle(self, batch: list[tuple[In, "asyncio.Future[Out]"]]) -> None:
        batch = [(given, outcome) for given, outcome in batch if not outcome.done()]
        if not batch:
            return
        try:
            results = await self._work([given for given, _ in batch])
            for (_, outcome), result in zip(batch, results, strict=True):
                if not outcome.done():
                    outcome.set_result(result)
        except Exception as error:
            if len(batch) > 1 and isinstance(error, CallFailed) and not isinstance(error, TryAgain):
                await self._settle(batch[: len(batch) // 2])
                await self._settle(batch[len(batch) // 2 :])
            for _, outcome in batch:
                if not outcome.done():
                    outcome.set_exception(error)


Kind = Literal["chat", "text", "recognizer"]

_CARD = "README.md"
_AUDIO_TOWER_KEYS = ("audio_config", "audio_token_id", "audio_token_index", "thinker_config")
_ENCODER_KEYS = ("num_mel_bins", "conv_dim", "input_feat_per_channel", "feature_projection_input_dim")
_RECOGNIZER_TYPES = ("moonshine", "speech-encoder-decoder")


@dataclass(frozen=True)
class HfCheckpoint:
    """A checkpoint in a folder or on the Hub, with its version and its configuration."""

    name: str
    # The Hub commit, or None for a folder.
    revision: str | None
    version: str
    config: dict[str, Any]

    @classmethod
    def find(cls, name: str) -> "HfCheckpoint":
        """Find a folder, or `ORG/NAME[@REVISION]` on the Hub. Only its configuration is downloaded."""
        folder = local_folder(name)
        if folder:
            return cls(str(folder), None, folder_digest(folder), _read_config(folder / "config.json", name))
        repository, _, revision = name.partition("@")
        with hub_errors(name):
            path = hub_file(repository, "config.json", revision or None)
        return cls(repository, path.parent.name, path.parent.name, _read_config(path, name))

    @property
    def licence(self) -> str:
        """The licence that the model's card states."""
        from huggingface_hub import metadata_load

        with suppress(KobenchError), hub_errors(self.name):
            card = hub_file(self.name, _CARD, self.revision) if self.revision else Path(self.name, _CARD)
            stated = (metadata_load(card) or {}).get("license")
            if stated:
                return str(stated)
        return f"see https://huggingface.co/{self.name}" if self.revision else "not stated"

    @property
    def is_ctc(self) -> bool:
        return any(name.endswith("ForCTC") for name in self.config.get("architectures") or ())

    @property
    def kind(self) -> Kind:
        if any(self.config.get(key) is not None for key in _AUDIO_TOWER_KEYS):
            return "chat"
        listens = any(key in self.config for key in _ENCODER_KEYS)
        if listens or self.is_ctc or self.config["model_type"] in _RECOGNIZER_TYPES:
            return "recognizer"
        return "text"


def _read_config(path: Path, name: str) -> dict[str, Any]:
    try:
        config = json.loads(path.read_bytes())
    except (OSError, ValueError):
        config = None
    if not isinstance(config, dict) or "model_type" not in config:
        raise InputError(f"{name} has no config.json with a model_type, so it is not a transformers model.")
    if config["model_type"] == "phi4mm":
        raise InputError(
            f"{name} is in Phi-4-multimodal's own format, which transformers cannot load. Name the converted "
            "revision: hf:microsoft/Phi-4-multimodal-instruct@refs/pr/70."
        )
    return config
