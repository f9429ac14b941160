"""Piper's neural voices, which need no key and no torch: `piper:NAME[,NAME]` or `piper:FILE.onnx`."""

import json
import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

import numpy as np

from kobench.audio.clip import Clip
from kobench.backends import espeak
from kobench.backends.base import Voice
from kobench.backends.local import Offloaded, hub_errors, hub_file
from kobench.core.concurrency import usable_cores
from kobench.core.errors import CallFailed, InputError, KobenchError, MissingExtra
from kobench.core.hashing import file_digest
from kobench.core.scheduler import Lane

_REPOSITORY = "rhasspy/piper-voices"
_NAME = re.compile(r"([a-z]{2,3})(_[A-Z]{2})-(\w+)-(x_low|low|medium|high)")
DEFAULT_VOICES = ("en_US-ljspeech-medium", "ko_KR-kss-medium")
# A voice's files hold neither its gender nor the licence of the recordings that it was trained on.
_KNOWN: dict[str, tuple[Literal["female", "male"], str]] = {
    "en_US-ljspeech": ("female", "public domain"),
    "en_US-john": ("male", "public domain"),
    "en_GB-cori": ("female", "public domain"),
    "ko_KR-kss": ("female", "CC BY-NC-SA 4.0"),
}
_PAUSE_SECONDS = 0.2


class Piper:
    """Speaks with Piper's voices, each of which knows one language."""

    def __init__(self, names: str = "") -> None:
        if not find_spec("piper"):
            raise MissingExtra("A Piper voice", "piper")
        models = [PiperModel(name.strip()) for name in (names.split(",") if names else DEFAULT_VOICES)]
        self._models = {model.name: model for model in models}
        self.lane = Lane("Piper", local_slots=usable_cores())
        # Without piper's version: no two takes are alike, so new clips would make every review stale.
        digests = {model.name: file_digest(model.file("")) for model in models if model.is_local}
        self.identity: dict[str, Any] = {"backend": "piper", **digests}

    def voices(self, language: str) -> tuple[Voice, ...]:
        models = [model for model in self._models.values() if model.language == language]
        if not models:
            raise InputError(
                f"No Piper voice among {', '.join(self._models)} speaks '{language}'. Name one that does, "
                "as in --tts piper:ko_KR-kss-medium; --english-tts names the voice for English."
            )
        return tuple(model.voice for model in models)

    def model(self, voice: str) -> "PiperModel":
        """Get a voice's model by its name, which may be one that the spec did not list."""
        if voice not in self._models:
            self._models[voice] = PiperModel(voice)
        return self._models[voice]

    def unreadable_letters(self, letters: set[str], voice: str) -> set[str]:
        """Pick the letters that a voice has no sound for. Most voices get their sounds from espeak."""
        config = self.model(voice).config()
        if config.get("phoneme_type", "espeak") != "espeak":
            return set()
        return espeak.unreadable_letters(letters, config["espeak"]["voice"])

    async def speak(self, text: str, language: str, voice: str, speed: float = 1.0) -> Clip:
        model = self.model(voice)
        if model.language != language:
            raise InputError(f"The Piper voice {voice} does not speak '{language}'.")
        return await model.loaded.run(lambda loaded, _: _synthesize(loaded, text, speed))

    async def close(self) -> None:
        for model in self._models.values():
            model.loaded.release()


@dataclass
class PiperModel:
    """One Piper voice's files, what they say about it, and its network once that is loaded."""

    # A name in Piper's collection, or the path of an .onnx file that has its .onnx.json beside it.
    source: str

    def __post_init__(self) -> None:
        self.is_local = self.source.endswith(".onnx")
        self.name = Path(self.source).name.removesuffix(".onnx")
        if not (self.is_local or _NAME.fullmatch(self.source)):
            raise InputError(
                f"'{self.source}' is not a Piper voice. Write a name such as {DEFAULT_VOICES[0]}, "
                "or the path of an .onnx file."
            )
        self._gender: Literal["female", "male"] | None
        self._gender, self._licence = _KNOWN.get(self.name.rpartition("-")[0], (None, ""))
        self.loaded = Offloaded(self._load)

    @cached_property
    def voice(self) -> Voice:
        """The voice's name and gender. This downloads it, so that a wrong name shows before any paid call."""
        self.config()
        self.file("")
        return Voice(self.name, self._gender)

    @cached_property
    def language(self) -> str:
        if not self.is_local:
            return self.name.partition("_")[0]
        config = self.config()
        return str(config.get("language", {}).get("family") or config["espeak"]["voice"].partition("-")[0])

    @cached_property
    def licence(self) -> str:
        if self._licence:
            return self._licence
        card = f"https://huggingface.co/{_REPOSITORY}/blob/main/{self._folder()}/MODEL_CARD"
        with suppress(KobenchError):
            text = self._beside("MODEL_CARD").read_text("utf-8", "replace")
            stated = re.search(r"^\* Licen[sc]e: *(\S.*)", text, re.MULTILINE)
            if stated:
                return stated[1].strip()
        return "not stated" if self.is_local else f"see {card}"

    def file(self, suffix: str) -> Path:
        """Get the path of NAME.onnx with a suffix added, and download that file if need be."""
        return self._beside(f"{self.name}.onnx{suffix}")

    def _folder(self) -> str:
        return _NAME.sub(r"\1/\1\2/\3/\4", self.name)

    def _beside(self, name: str) -> Path:
        if not self.is_local:
            with hub_errors(f"The Piper voice {self.name}"):
                return hub_file(_REPOSITORY, f"{self._folder()}/{name}")
        path = Path(self.source).expanduser().with_name(name)
        if not path.is_file():
            raise InputError(f"{path} does not exist. A Piper voice is NAME.onnx beside NAME.onnx.json.")
        return path

    def config(self) -> dict[str, Any]:
        """Read the voice's configuration from NAME.onnx.json."""
        path = self.file(".json")
        with suppress(ValueError, TypeError, KeyError):
            config: dict[str, Any] = json.loads(path.read_bytes())
            if config["espeak"]["voice"]:
                return config
        raise InputError(f"{path} is not a Piper voice's configuration. Download it again.")

    def _load(self) -> Any:
        import onnxruntime
        from piper.config import PiperConfig
        from piper.voice import PiperVoice

        config, weights = self.config(), self.file("")
        # Clips run side by side, each on one thread: ONNX Runtime's own would spin against Whisper's.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        try:
            session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
            return PiperVoice(session, PiperConfig.from_dict(config))
        except Exception as error:  # ONNX Runtime's errors share no base class.
            raise InputError(f"{weights} is not a Piper voice ({error}). Download it again.") from None


def _synthesize(voice: Any, text: str, speed: float) -> Clip:
    from piper.config import SynthesisConfig

    # Control characters start espeak's own commands, and [[ starts Piper's phoneme notation.
    text = re.sub(r"[\x00-\x1f\x7f\ud800-\udfff]|\[(?=\[)", " ", unicodedata.normalize("NFC", text))
    if not any(character.isalnum() for character in text):
        raise CallFailed("The text has no words to speak.")
    rate = voice.config.sample_rate
    settings = SynthesisConfig(length_scale=voice.config.length_scale / speed, volume=0.9)
    pause = Clip.silence(_PAUSE_SECONDS, rate).samples
    try:
        sentences = [chunk.audio_float_array for chunk in voice.synthesize(text, settings)]
    except ImportError as error:
        raise InputError(f"This Piper voice needs another package: {error}.") from None
    parts = [pause]
    for sentence in sentences:
        parts += [sentence, pause]
    return Clip(np.concatenate(parts), rate)
