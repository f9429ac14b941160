"""Models from transformers that write a reply: text models, and audio-language models."""

from typing import Any

import numpy as np
import torch
from jinja2 import TemplateError

from kobench.audio.clip import Samples
from kobench.backends.base import Message, Reply, Request
from kobench.backends.hf.loading import Loader, on_device
from kobench.core.errors import CallFailed, InputError
from kobench.core.hashing import seeded

# Tokenizers with no limit state an enormous one.
_NO_LIMIT = 10**9
_TAIL_SECONDS = 0.1


class Writer:
    def __init__(self, loader: Loader, temperature: float, max_tokens: int) -> None:
        self._name = f"hf:{loader.source.name}"
        self._temperature, self._max_tokens = temperature, max_tokens
        if loader.source.kind == "chat":
            self._processor = loader.part("AutoProcessor")
            if not all(hasattr(self._processor, part) for part in ("tokenizer", "feature_extractor")):
                raise InputError(f"{self._name} has no audio processor. Use a python: model for it.")
            self._tokenizer = self._processor.tokenizer
            model = loader.model("AutoModelForMultimodalLM")
            # Qwen's Omni models wrap the part that writes together with one that speaks.
            self._model = getattr(model, "thinker", model)
        else:
            self._processor = None
            self._tokenizer = loader.part("AutoTokenizer")
            seq2seq = loader.part("AutoConfig").is_encoder_decoder
            self._model = loader.model("AutoModelForSeq2SeqLM" if seq2seq else "AutoModelForCausalLM")
        self._is_seq2seq = self._model.config.is_encoder_decoder
        positions = getattr(self._model.config.get_text_config(), "max_position_embeddings", None)
        self._positions = int(positions or min(self._tokenizer.model_max_length, _NO_LIMIT))

    def respond(self, request: Request) -> Reply:
        try:
            encoded = self._with_audio(request.messages) if self._processor else self._text(request.messages)
        except (TemplateError, ValueError) as error:
            raise CallFailed(f"{self._name} does not take these messages: {error}") from None
        inputs = on_device(encoded, self._model)
        length = inputs["input_ids"].shape[1]
        if not length:
            raise CallFailed(f"The prompt for {self._name} is empty.")
        room = self._positions if self._is_seq2seq else self._positions - length
        if length > self._positions or room < 1:
            raise CallFailed(f"The prompt has {length:,} tokens, and {self._name} takes {self._positions:,}.")
        budget = min(self._max_tokens, room)
        output = self._model.generate(**inputs, **self._sampling(inputs), num_beams=1, max_new_tokens=budget)
        tokens = output[0, 1 if self._is_seq2seq else length :].tolist()
        ends = np.atleast_1d(self._model.generation_config.eos_token_id).tolist()
        return Reply(
            self._tokenizer.decode(tokens, skip_special_tokens=True).strip(),
            truncated=len(tokens) >= budget and tokens[-1] not in ends,
            label_logprobs=self._label_logprobs(inputs, request.score_labels)
            if request.score_labels
            else None,
        )

    def _text(self, messages: tuple[Message, ...]) -> Any:
        if any(message.audio for message in messages):
            raise InputError(f"{self._name} takes no audio. Use cascade:whisper:small+{self._name}.")
        if not self._tokenizer.chat_template:
            prompt = "\n\n".join(message.text for message in messages if message.text)
            return self._tokenizer(prompt, return_tensors="pt", return_token_type_ids=False, verbose=False)
        return _templated(self._tokenizer, [{"role": turn.role, "content": turn.text} for turn in messages])

    def _with_audio(self, messages: tuple[Message, ...]) -> Any:
        rate = self._processor.feature_extractor.sampling_rate
        heard = {
            at: turn.audio.load().resampled(rate).samples for at, turn in enumerate(messages) if turn.audio
        }
        inputs = self._process(messages, heard)
        # Processors cut long audio silently, each at its own limit. If the end is heard, changing it shows.
        for at, samples in heard.items():
            tail = min(len(samples), round(_TAIL_SECONDS * rate))
            changed = samples.copy()
            changed[len(samples) - tail :] = np.random.default_rng(0).uniform(-0.5, 0.5, tail)
            other = self._process(messages, heard | {at: changed})
            if all(
                torch.equal(value, other[name]) for name, value in inputs.items() if torch.is_tensor(value)
            ):
                raise CallFailed(f"{self._name} would not hear all of this {len(samples) / rate:.1f} s clip.")
        return inputs

    def _process(self, messages: tuple[Message, ...], heard: dict[int, Samples]) -> Any:
        conversation = []
        for at, turn in enumerate(messages):
            parts: list[dict[str, Any]] = [{"type": "audio", "audio": heard[at]}] if at in heard else []
            if turn.text or not parts:
                parts.append({"type": "text", "text": turn.text})
            conversation.append({"role": turn.role, "content": parts})
        return _templated(self._processor, conversation)

    def _sampling(self, inputs: dict[str, Any]) -> dict[str, Any]:
        if not self._temperature:
            return {"do_sample": False}
        torch.manual_seed(seeded(inputs["input_ids"].tolist()).getrandbits(32))
        return {"do_sample": True, "temperature": self._temperature}

    def _label_logprobs(self, inputs: dict[str, Any], labels: tuple[str, ...]) -> dict[str, float]:
        """The chance that the reply starts with each label, with or without a space before it."""
        first = self._model.generate(
            **inputs,
            do_sample=False,
            num_beams=1,
            max_new_tokens=1,
            output_logits=True,
            return_dict_in_generate=True,
        )
        logprobs = first.logits[0][0].float().log_softmax(dim=-1)
        found = {}
        for label in labels:
            spellings = [
                self._tokenizer.encode(form, add_special_tokens=False) for form in (label, f" {label}")
            ]
            tokens = {ids[0] for ids in spellings if len(ids) == 1} - {self._tokenizer.unk_token_id}
            if not tokens:
                raise CallFailed(
                    f"The label {label!r} is not one token to {self._name}, so it cannot be scored."
                )
            found[label] = float(logprobs[sorted(tokens)].logsumexp(dim=0))
        return found


def _templated(formatter: Any, conversation: list[dict[str, Any]]) -> Any:
    return formatter.apply_chat_template(
        conversation, add_generation_prompt=True, tokenize=True, return_dict=True, return_tensors="pt"
    )
