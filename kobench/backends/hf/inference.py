"""Loading a transformers checkpoint, and running it as a recognizer, an encoder or a writer of replies.

This module imports torch.
"""

import base64
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch
import transformers
from jinja2 import TemplateError
from transformers.utils import find_adapter_config_file

from kobench.audio.clip import Clip, Samples
from kobench.audio.files import wav_bytes
from kobench.audio.measure import split_at_pauses
from kobench.backends.base import Reply, Request
from kobench.backends.local import HfCheckpoint, no_gpu
from kobench.core.errors import CallFailed, InputError, MissingExtra
from kobench.core.hashing import seeded
from kobench.core.secrets import redact

# Used only in training, and left out of many checkpoints.
_UNUSED_WEIGHTS = ("masked_spec_embed",)

# Its bars would write over kobench's own.
transformers.logging.disable_progress_bar()


@dataclass(frozen=True)
class CheckpointLoader:
    """Loads a checkpoint's model and processors, and never runs code from the checkpoint."""

    source: HfCheckpoint
    device: str
    dtype: str

    def part(self, auto_class: str, **options: Any) -> Any:
        """Load one part, such as `AutoTokenizer`."""
        try:
            return getattr(transformers, auto_class).from_pretrained(
                self.source.name, revision=self.source.revision, trust_remote_code=False, **options
            )
        except Exception as error:  # Each file format's reader has errors of its own.
            reason = redact(str(error).strip().partition("\n")[0])
            if isinstance(error, ImportError):
                raise MissingExtra(f"{reason} hf:{self.source.name}", "local") from None
            raise InputError(f"hf:{self.source.name} cannot be loaded: {reason}") from None

    def model(self, auto_class: str) -> Any:
        """Load the weights, and refuse a checkpoint that lacks some."""
        on_gpu = self._gpu_works()
        self._has_adapter("")
        dtype = "float32" if self.dtype == "auto" and not on_gpu else self.dtype
        # Weights go straight to the GPUs, and are spread over all of them.
        placement = {"device_map": "auto"} if on_gpu else {}
        model, report = self.part(auto_class, dtype=dtype, output_loading_info=True, **placement)
        # transformers fills these with random numbers, and the model would then be scored on noise.
        missing = sorted(name for name in report["missing_keys"] if not name.endswith(_UNUSED_WEIGHTS))
        if missing:
            raise InputError(
                f"hf:{self.source.name} has no weights for {missing[0]}. Name a model trained for this task."
            )
        return model.eval()

    def add_adapter(self, model: Any, folder: str) -> bool:
        """Load the LoRA adapter in that folder of the checkpoint, if there is one."""
        has_adapter = self._has_adapter(folder)
        if has_adapter:
            where = {"subfolder": folder, "revision": self.source.revision}
            model.load_adapter(self.source.name, adapter_name="added", adapter_kwargs=where)
            model.set_adapter("added")
            model.eval()
        return has_adapter

    def _has_adapter(self, folder: str) -> bool:
        config_file = find_adapter_config_file(
            self.source.name, subfolder=folder, revision=self.source.revision
        )
        # transformers would go on without the adapter, and the model would be scored without its hearing.
        if config_file and not find_spec("peft"):
            raise MissingExtra(f"The adapter of hf:{self.source.name}", "local")
        return bool(config_file)

    def _gpu_works(self) -> bool:
        if self.device == "cpu" or (self.device == "auto" and not torch.cuda.is_available()):
            return False
        try:
            # cuBLAS and cuDNN are looked for only on first use.
            ones = torch.ones(1, 2, 2, device="cuda")
            torch.nn.functional.conv1d(ones @ ones, ones).item()
        except (RuntimeError, AssertionError, OSError) as error:
            no_gpu(f"hf:{self.source.name}", error, asked_for=self.device == "cuda")
            return False
        return True


def on_device(inputs: Any, model: Any) -> dict[str, Any]:
    """Move a processor's tensors to the model's first device, with real numbers in the model's precision."""
    moved = dict(inputs)
    for name, value in moved.items():
        if torch.is_tensor(value):
            moved[name] = value.to(model.device, model.dtype if value.is_floating_point() else value.dtype)
    return moved


_LONGEST_PIECE = 30
# Convolutional front ends fail on less than one frame.
_SHORTEST_PIECE = 0.1
# Whisper's 448 positions, less its prompt.
_MOST_TOKENS = 440


class Recognizer:
    """Transcribes clips with a loaded CTC or sequence-to-sequence model, by greedy decoding."""

    def __init__(self, loader: CheckpointLoader) -> None:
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

    def __init__(self, loader: CheckpointLoader) -> None:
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


# Tokenizers with no limit state an enormous one.
_NO_LIMIT = 10**9
_TAIL_SECONDS = 0.1
_TENSORS = {"return_tensors": "pt", "return_dict": True, "tokenize": True, "add_generation_prompt": True}
# The part of an Omni model that writes. Only the whole model knows its end token.
_THINKERS = {
    "qwen2_5_omni": "Qwen2_5OmniThinkerForConditionalGeneration",
    "qwen3_omni_moe": "Qwen3OmniMoeThinkerForConditionalGeneration",
}
_THINKERS_END = "<|im_end|>"
# Batched with audio. In Granite and Phi-4, the padding beside a longer clip changes the reply.
_BATCH_AUDIO = ("qwen2_audio", "voxtral", "gemma4", *_THINKERS)

# A turn's role, its text and its audio.
Conversation = list[tuple[str, str, Clip | None]]


class Writer:
    """Generates replies with a loaded model, in batches."""

    def __init__(self, loader: CheckpointLoader, temperature: float, max_tokens: int) -> None:
        self._name, self._family = f"hf:{loader.source.name}", loader.source.config["model_type"]
        self._temperature, self._max_tokens = temperature, max_tokens
        self._processor = loader.part("AutoProcessor") if loader.source.kind == "chat" else None
        self._has_speech_adapter = False
        if self._processor is None:
            self._tokenizer = loader.part("AutoTokenizer")
            seq2seq = loader.part("AutoConfig").is_encoder_decoder
            self._model = loader.model("AutoModelForSeq2SeqLM" if seq2seq else "AutoModelForCausalLM")
        else:
            parts = (
                getattr(self._processor, name, None) for name in ("feature_extractor", "audio_processor")
            )
            extractor = next(filter(None, parts), None)
            if extractor is None:
                raise InputError(f"{self._name} has no audio processor. Use a python: model for it.")
            self._rate, self._tokenizer = extractor.sampling_rate, self._processor.tokenizer
            # Phi-4-multimodal's processor drops the template that it is loaded with.
            self._processor.chat_template = self._processor.chat_template or getattr(
                self._tokenizer, "chat_template", None
            )
            self._takes_only_text = (
                self._family.startswith(("granite", "phi4")) and not self._template_places_audio()
            )
            self._model = loader.model(_THINKERS.get(self._family, "AutoModelForMultimodalLM"))
            # Phi-4-multimodal hears only through this.
            self._has_speech_adapter = loader.add_adapter(self._model, "speech-lora")
        self._is_seq2seq = self._model.config.is_encoder_decoder
        self._tokenizer.padding_side = "right" if self._is_seq2seq else "left"
        if self._tokenizer.pad_token is None:
            self._tokenizer.pad_token = self._tokenizer.eos_token or self._tokenizer.convert_ids_to_tokens(0)
        ends = [*np.atleast_1d(self._model.generation_config.eos_token_id), self._tokenizer.eos_token_id]
        if self._family in _THINKERS:
            ends.append(self._tokenizer.get_vocab().get(_THINKERS_END))
        self._ends = sorted({int(token) for token in ends if token is not None})
        positions = getattr(self._model.config.get_text_config(), "max_position_embeddings", None)
        self._positions = int(positions or min(self._tokenizer.model_max_length, _NO_LIMIT))

    def respond(self, requests: list[Request]) -> list[Reply]:
        """Answer requests. Those with audio are batched apart, as an adapter may apply only to them."""
        conversations = [self._conversation(request) for request in requests]
        batches: dict[tuple[object, ...], list[int]] = {}
        for at, conversation in enumerate(conversations):
            alone = _has_audio(conversation) and self._family not in _BATCH_AUDIO
            kind = (_has_audio(conversation), requests[at].benchmark_max_tokens, at if alone else None)
            batches.setdefault(kind, []).append(at)
        replies: dict[int, Reply] = {}
        for batch in batches.values():
            written = self._write([requests[at] for at in batch], [conversations[at] for at in batch])
            replies.update(zip(batch, written, strict=True))
        return [replies[at] for at in range(len(requests))]

    def _write(self, requests: list[Request], conversations: list[Conversation]) -> list[Reply]:
        inputs = on_device(self._encode(conversations), self._model)
        prompts, real = inputs["input_ids"], inputs["attention_mask"].bool()
        length, cap = prompts.shape[1], requests[0].benchmark_max_tokens or self._max_tokens
        if not real.any(dim=1).all():
            raise CallFailed(f"The prompt for {self._name} is empty.")
        room = self._positions if self._is_seq2seq else self._positions - length
        # A batch that is refused is halved, so that a long prompt does not shorten the others' replies.
        if length > self._positions or room < 1 or (room < cap and len(requests) > 1):
            raise CallFailed(f"The prompt has {length:,} tokens, and {self._name} takes {self._positions:,}.")
        # Padding is masked, but a repetition penalty would still count it.
        inputs["input_ids"] = torch.where(real, prompts, prompts[:, -1:])
        if self._has_speech_adapter:
            if _has_audio(conversations[0]):
                self._model.enable_adapters()
            else:
                self._model.disable_adapters()
        inputs |= {
            "num_beams": 1,
            "eos_token_id": self._ends or None,
            "pad_token_id": self._tokenizer.pad_token_id,
        }
        sampling = self._sampling(prompts, requests[0].seed)
        output = self._model.generate(**inputs, **sampling, max_new_tokens=min(cap, room))
        logprobs = self._first_logprobs(inputs) if any(request.score_labels for request in requests) else None
        replies = []
        for at, request in enumerate(requests):
            tokens = output[at, 1 if self._is_seq2seq else length :].tolist()
            end = next((position + 1 for position, token in enumerate(tokens) if token in self._ends), None)
            labels = {label: self._label_logprob(logprobs, at, label) for label in request.score_labels}
            replies.append(
                Reply(
                    self._tokenizer.decode(tokens[:end], skip_special_tokens=True).strip(),
                    truncated=end is None,
                    label_logprobs=labels or None,
                    input_tokens=int(real[at].sum()),
                    output_tokens=end or len(tokens),
                )
            )
        return replies

    def _conversation(self, request: Request) -> Conversation:
        if self._processor is None and any(message.audio for message in request.messages):
            raise InputError(f"{self._name} takes no audio. Use cascade:whisper:small+{self._name}.")
        conversation: Conversation = [
            (turn.role, turn.text, turn.audio.load().resampled(self._rate) if turn.audio else None)
            for turn in request.messages
        ]
        for _, _, clip in conversation:
            if clip is not None and not self._hears_the_end(clip):
                raise CallFailed(f"{self._name} would not hear all of this {clip.seconds:.1f} s clip.")
        return conversation

    def _hears_the_end(self, clip: Clip) -> bool:
        """Say whether a change to the clip's end reaches the model. Processors cut long audio silently."""
        tail = min(len(clip.samples), round(_TAIL_SECONDS * clip.rate))
        samples = clip.samples.copy()
        samples[len(samples) - tail :] = np.random.default_rng(0).uniform(-0.5, 0.5, tail)
        original = self._encode([[("user", "", clip)]])
        changed = self._encode([[("user", "", Clip(samples, clip.rate))]])
        tensors = [name for name, value in original.items() if torch.is_tensor(value)]
        return not all(torch.equal(original[name], changed[name]) for name in tensors)

    def _encode(self, conversations: list[Conversation]) -> Any:
        try:
            return self._encode_audio(conversations) if self._processor else self._encode_text(conversations)
        except Exception as error:  # Templates and tokenizers have errors of their own.
            if isinstance(error, ImportError):
                raise InputError(f"{self._name} needs another package: {str(error).strip()}") from None
            raise CallFailed(f"{self._name} does not take these messages: {error}") from None

    def _encode_text(self, conversations: list[Conversation]) -> Any:
        # Mistral's tokenizers have their template in code.
        if getattr(self._tokenizer, "chat_template", None) or hasattr(self._tokenizer, "mode"):
            turns = [
                [{"role": role, "content": text} for role, text, _ in conversation]
                for conversation in conversations
            ]
            return self._tokenizer.apply_chat_template(turns, padding=True, **_TENSORS)
        prompts = ["\n\n".join(text for _, text, _ in conversation if text) for conversation in conversations]
        return self._tokenizer(
            prompts, padding=True, return_tensors="pt", return_token_type_ids=False, verbose=False
        )

    def _encode_audio(self, conversations: list[Conversation]) -> Any:
        processor: Any = self._processor
        if self._takes_only_text:
            turns = [
                [
                    {"role": role, "content": processor.audio_token + text if clip else text}
                    for role, text, clip in conversation
                ]
                for conversation in conversations
            ]
            prompts = processor.apply_chat_template(turns, add_generation_prompt=True)
            audio = [clip.samples for conversation in conversations for _, _, clip in conversation if clip]
            return processor(text=prompts, audio=audio or None, padding=True, return_tensors="pt")
        messages = [[self._message(*turn) for turn in conversation] for conversation in conversations]
        padding = {"text_kwargs": {"padding": True}}
        return processor.apply_chat_template(messages, processor_kwargs=padding, **_TENSORS)

    def _template_places_audio(self) -> bool:
        """Say whether the chat template turns an audio part into the audio's token. Some take only text."""
        processor: Any = self._processor
        turn = {"role": "user", "content": [{"type": "audio"}]}
        try:
            return processor.audio_token in processor.apply_chat_template([turn])
        except (TemplateError, TypeError, ValueError):
            return False

    def _message(self, role: str, text: str, clip: Clip | None) -> dict[str, Any]:
        parts: list[dict[str, Any]] = [{"type": "text", "text": text}] if text or not clip else []
        if self._family != "voxtral":
            return {
                "role": role,
                "content": [{"type": "audio", "audio": clip.samples}, *parts] if clip else parts,
            }
        # Its template is code that takes audio only as a file, and a reply only as a string.
        if clip is None:
            return {"role": role, "content": text}
        file = base64.b64encode(wav_bytes(clip)).decode()
        return {"role": role, "content": [{"type": "audio", "base64": file}, *parts]}

    def _sampling(self, prompts: Any, seed: int | None) -> dict[str, Any]:
        """Choose greedy decoding or sampling, and seed the generator from the prompt and the request's seed.

        A model that samples is given one request at a time, so that a batch cannot change its reply.
        """
        if not self._temperature:
            return {"do_sample": False}
        torch.manual_seed(seeded(prompts.tolist(), *([] if seed is None else [seed])).getrandbits(32))
        return {"do_sample": True, "temperature": self._temperature}

    def _first_logprobs(self, inputs: dict[str, Any]) -> Any:
        first = self._model.generate(
            **inputs, do_sample=False, max_new_tokens=1, output_logits=True, return_dict_in_generate=True
        )
        return first.logits[0].float().log_softmax(dim=-1)

    def _label_logprob(self, logprobs: Any, row: int, label: str) -> float:
        """Work out the log-probability that the reply starts with the label, after a space or not."""
        spellings = [self._tokenizer.encode(form, add_special_tokens=False) for form in (label, f" {label}")]
        tokens = {ids[0] for ids in spellings if len(ids) == 1} - {self._tokenizer.unk_token_id}
        if not tokens:
            raise CallFailed(f"The label {label!r} is not one token to {self._name}, so it cannot be scored.")
        return float(logprobs[row, sorted(tokens)].logsumexp(dim=0))


def _has_audio(conversation: Conversation) -> bool:
    return any(clip for _, _, clip in conversation)
