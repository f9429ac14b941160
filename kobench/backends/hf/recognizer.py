"""Speech recognizers and audio encoders from transformers."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from kobench.audio.clip import Clip, Samples
from kobench.audio.pauses import split_at_pauses
from kobench.backends.base import Reply, Request
from kobench.backends.hf.loading import Loader, on_device
from kobench.core.errors import CallFailed, InputError

_LONGEST_PIECE = 30
# Convolutional front ends fail on less than one frame.
_SHORTEST_PIECE = 0.1
# Whisper's 448 positions, less its prompt.
_MOST_TOKENS = 440


class Recognizer:
    """Transcribes clips with a loaded CTC or sequence-to-sequence model, by greedy decoding."""

    def __init__(self, loader: Loader) -> None:
        config = loader.source.config
        self._name = f"hf:{loader.source.name}"
        if config.get("adapter_attn_dim"):
            raise InputError(f"{self._name} needs an adapter for each language. Use a python: model for it.")
        self._is_whisper = config["model_type"] == "whisper"
        self._is_ctc = loader.source.is_ctc or "conv_dim" in config
        self._model = loader.model("AutoModelForCTC" if self._is_ctc else "AutoModelForSpeechSeq2Seq")
        self._extractor = loader.part("AutoFeatureExtractor")
        self._tokenizer = loader.part("AutoTokenizer")
        self._multilingual = self._is_whisper and getattr(
            self._model.generation_config, "is_multilingual", False
        )

    def respond(self, requests: list[Request]) -> list[Reply]:
        """Transcribe each request's last clip, or translate it or name its language if that is the task."""
        return list(map(self._hear, requests))

    def _hear(self, request: Request) -> Reply:
        sound = request.messages[-1].audio if request.messages else None
        if sound is None:
            raise CallFailed(f"{self._name} only listens, and this request has no audio.")
        if request.task != "transcribe" and not self._multilingual:
            raise InputError(f"{self._name} can only transcribe. Use a multilingual Whisper for this task.")
        texts, truncated = [], False
        for _, inputs in _pieces(sound.load(), self._extractor, self._model):
            if request.task == "identify_language":
                token = self._model.detect_language(inputs["input_features"])[0]
                return Reply(self._tokenizer.convert_ids_to_tokens(int(token)).strip("<|>"))
            if self._is_ctc:
                # The blanks must still be there when repeats are merged, or "ll" would become "l".
                text = self._tokenizer.decode(self._model(**inputs).logits[0].argmax(dim=-1))
            else:
                tokens = self._model.generate(**inputs, **self._decoding(request))[0]
                truncated |= len(tokens) >= self._most_tokens()
                text = self._tokenizer.decode(tokens, skip_special_tokens=True)
            texts.append(text.strip())
        return Reply(" ".join(filter(None, texts)), truncated=truncated)

    def _most_tokens(self) -> int:
        config = self._model.config
        positions = getattr(config, "max_target_positions", None) or getattr(
            config, "max_position_embeddings", 448
        )
        return min(_MOST_TOKENS, int(positions) - 8)

    def _decoding(self, request: Request) -> dict[str, Any]:
        options: dict[str, Any] = {"do_sample": False, "num_beams": 1, "max_new_tokens": self._most_tokens()}
        if not self._multilingual:
            return options
        if request.language and f"<|{request.language}|>" not in self._model.generation_config.lang_to_id:
            raise InputError(
                f"{self._name} does not know the language '{request.language}'. Use another model."
            )
        return options | {"language": request.language, "task": request.task}


class FrameEncoder:
    """Gives the last hidden states of a speech model's encoder."""

    def __init__(self, loader: Loader) -> None:
        model = loader.model("AutoModel")
        self._model = model.get_encoder() if loader.source.config.get("is_encoder_decoder") else model
        self._extractor = loader.part("AutoFeatureExtractor")

    def frames(self, clip: Clip) -> Samples:
        """Encode a clip into frames of shape (time, width), leaving out those that hold only padding."""
        frames = []
        # Whisper's extractor pads every piece to this many samples.
        padded = getattr(self._extractor, "n_samples", None)
        with torch.inference_mode():
            for piece, inputs in _pieces(clip, self._extractor, self._model):
                states = self._model(**inputs).last_hidden_state[0]
                heard = -(-len(states) * len(piece.samples) // padded) if padded else len(states)
                frames.append(states[:heard].float().cpu().numpy())
        return np.concatenate(frames)


def _pieces(clip: Clip, extractor: Any, model: Any) -> Iterator[tuple[Clip, dict[str, Any]]]:
    rate = extractor.sampling_rate
    longest = min(getattr(extractor, "chunk_length", None) or _LONGEST_PIECE, _LONGEST_PIECE)
    for piece in split_at_pauses(clip.resampled(rate), longest):
        samples = np.pad(piece.samples, (0, max(0, round(_SHORTEST_PIECE * rate) - len(piece.samples))))
        inputs = extractor(samples, sampling_rate=rate, return_tensors="pt")
        yield Clip(samples, rate), on_device(inputs, model)
