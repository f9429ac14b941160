"""Text, speech recognition and audio-language models from transformers: `hf:ORG/NAME` or a folder."""

from dataclasses import replace
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kobench.audio.clip import Clip, Samples
from kobench.backends.base import ModelSettings, Reply, Request, Voice
from kobench.backends.local import BATCH_SIZE, Batches, HfCheckpoint, Kind, Offloaded, folder_digest
from kobench.backends.plugins import user_errors
from kobench.core.errors import InputError, MissingExtra
from kobench.core.scheduler import Lane

if TYPE_CHECKING:
    from kobench.backends.hf.inference import FrameEncoder, Recognizer, Writer

_DEFAULT_MAX_TOKENS = 512


def require_torch(spec: str) -> None:
    """Name the extra to install if this spec needs torch and it is missing."""
    if not (find_spec("torch") and find_spec("transformers")):
        raise MissingExtra(spec, "local")


class HuggingFaceModel:
    """A transformers model, loaded on first use. Requests that come together run as one batch."""

    def __init__(self, name: str, settings: ModelSettings | None = None) -> None:
        require_torch(f"hf:{name}")
        settings = settings or ModelSettings()
        self._name = name
        self._temperature = settings.temperature
        self._max_tokens = settings.max_tokens or _DEFAULT_MAX_TOKENS
        self._cap_is_given = settings.max_tokens is not None
        self._dtype = settings.choice("dtype", "auto", "float32", "float16", "bfloat16")
        self._device = settings.choice("device", "auto", "cpu", "cuda")
        self._model = Offloaded(self._load_model)
        self._encoder = Offloaded(self._load_encoder)
        size = 1 if self._temperature else settings.number("batch_size", int, 1) or BATCH_SIZE
        self._batches = Batches(self._respond_to, size)
        self.lane = Lane(f"hf:{name}", local_slots=size)

    @cached_property
    def _source(self) -> HfCheckpoint:
        return HfCheckpoint.find(self._name)

    @property
    def kind(self) -> Kind:
        return self._source.kind

    @property
    def identity(self) -> dict[str, Any]:
        identity = {
            "backend": "hf",
            "model": self._name,
            "revision": self._source.version,
            "dtype": self._dtype,
        }
        if self.kind == "recognizer":
            return identity | {"decode": "greedy"}
        return {**identity, "temperature": self._temperature, "max_tokens": self._max_tokens}

    async def respond(self, request: Request) -> Reply:
        if self._cap_is_given:
            request = replace(request, benchmark_max_tokens=None)
        return await self._batches.submit(request)

    async def served_version(self) -> list[Any]:
        """List the weights in a folder's subfolders, such as an adapter. The identity covers the rest."""
        if self._source.revision:
            return []
        folders = sorted(path.parent for path in Path(self._source.name).glob("*/adapter_config.json"))
        return [folder_digest(folder) for folder in folders if not folder.name.startswith("checkpoint")]

    async def probe(self) -> None:
        """Load the weights, so that a checkpoint that cannot be loaded shows before any paid call."""
        await self._model.run(lambda *_: None)

    async def _respond_to(self, requests: list[Request]) -> list[Reply]:
        def work(model: "Recognizer | Writer", _abandoned: object) -> list[Reply]:
            import torch

            # A batch that runs out of GPU memory is halved, as for any failure.
            with user_errors(self.lane.name), torch.inference_mode():
                return model.respond(requests)

        return await self._model.run(work)

    def frames(self, clip: Clip) -> Samples:
        """Encode a clip into the frames that hold audio, of shape (time, width). This blocks."""
        if self.kind != "recognizer":
            raise InputError(f"{self.lane.name} is not an audio encoder, such as Whisper or wav2vec 2.0.")
        return self._encoder.get().frames(clip)

    async def close(self) -> None:
        self._model.release()
        self._encoder.release()

    def _load_model(self) -> "Recognizer | Writer":
        from kobench.backends.hf.inference import CheckpointLoader, Recognizer, Writer

        loader = CheckpointLoader(self._source, self._device, self._dtype)
        if self.kind == "recognizer":
            return Recognizer(loader)
        return Writer(loader, self._temperature, self._max_tokens)

    def _load_encoder(self) -> "FrameEncoder":
        from kobench.backends.hf.inference import CheckpointLoader, FrameEncoder

        return FrameEncoder(CheckpointLoader(self._source, self._device, self._dtype))


class HuggingFaceVoice:
    """A text-to-speech model, such as MMS-TTS. It speaks the language that it was trained on."""

    def __init__(self, name: str, settings: ModelSettings) -> None:
        require_torch(f"hf:{name}")
        self._source = HfCheckpoint.find(name)
        self._device = settings.choice("device", "auto", "cpu", "cuda")
        self._pipeline = Offloaded(self._load)
        self.identity = {"backend": "hf", "model": name, "revision": self._source.version}
        self.lane = Lane(f"hf:{name}", local_slots=1)

    def voices(self, language: str) -> tuple[Voice, ...]:
        return (Voice("default"),)

    def unreadable_letters(self, letters: set[str], voice: str) -> set[str]:
        """Pick the letters that the model's tokenizer drops, or does not know."""
        tokenizer = self._load_tokenizer()
        with user_errors(self.lane.name):
            nothing = tokenizer.tokenize("")
            tokens = {letter: tokenizer.tokenize(letter) for letter in letters}
        return {
            letter for letter in letters if tokens[letter] == nothing or tokenizer.unk_token in tokens[letter]
        }

    async def speak(self, text: str, language: str, voice: str, speed: float = 1.0) -> Clip:
        def work(pipeline: Any, _abandoned: object) -> Clip:
            if hasattr(pipeline.model, "speaking_rate"):
                pipeline.model.speaking_rate = pipeline.model.config.speaking_rate * speed
            with user_errors(self.lane.name):
                made = pipeline(text)
            return Clip(made["audio"].reshape(-1).astype("float32"), made["sampling_rate"])

        return await self._pipeline.run(work)

    async def close(self) -> None:
        self._pipeline.release()

    def _load(self) -> Any:
        import transformers

        from kobench.backends.hf.inference import CheckpointLoader

        tokenizer = self._load_tokenizer()
        model = CheckpointLoader(self._source, self._device, "float32").model("AutoModelForTextToWaveform")
        # A model that was spread over GPUs is placed already, and must not be told where to go.
        device = {} if getattr(model, "hf_device_map", None) else {"device": model.device}
        return transformers.pipeline("text-to-audio", model, tokenizer=tokenizer, **device)

    def _load_tokenizer(self) -> Any:
        from kobench.backends.hf.inference import CheckpointLoader

        tokenizer = CheckpointLoader(self._source, self._device, "float32").part("AutoTokenizer")
        # Without it the tokenizer only warns, and drops every letter that is not Latin.
        if getattr(tokenizer, "is_uroman", False) and not find_spec("uroman"):
            raise MissingExtra(f"{self.lane.name}, which reads romanized text,", "local")
        return tokenizer
