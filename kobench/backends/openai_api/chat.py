"""Chat completions, with audio in and optionally audio out."""

import base64
import math
import re
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from kobench.audio.clip import Clip
from kobench.audio.files import UnreadableAudio, read_audio, wav_bytes
from kobench.backends.base import CappedRequest, Message, ModelSettings, Reply, Request
from kobench.backends.calls import probe_chat
from kobench.backends.openai_api.providers import OPENAI, Meaning
from kobench.backends.openai_api.refusals import DROPPED_FIELDS, Changes, Rejection
from kobench.backends.openai_api.server import CLIP, Served, events, expecting
from kobench.core.errors import CallFailed, InputError, TryAgain
from kobench.core.scheduler import remark

STREAMED_RATE = 24_000
WITHHELD = "The server's content filter withheld the reply."
_ROUTE = "chat/completions"
_CAP_FIELDS = ("max_tokens", "max_completion_tokens")
_ARGUMENTS = {"base_url", "api_key_env", "temperature", "max_tokens", "max_tokens_field"}
_ARGUMENTS |= {"audio_part", "extra_body", "voice", "stream"}
_MOST_LOGPROBS = 20
_LEAST_SHARE_OF_LABELS = 0.1
# Qwen3-ASR's, which some servers pass on.
_LANGUAGE_PREFIX = re.compile(r"^\s*language \w+\s*<asr_text>")


class OpenAIChat(Served):
    kind: Literal["chat"] = "chat"

    def __init__(self, name: str, settings: ModelSettings) -> None:
        self._settings, self._extra = settings, settings.extra_body()
        self.required = settings.required | ({"voice", "stream"} & settings.arguments.keys())
        super().__init__("openai", name, settings, self.required)
        self._audio_part = settings.choice("audio_part", "input_audio", "audio_url")
        self._hears: bool | None = None
        # The first release's fields, as they are in its cache keys.
        named = frozenset([Meaning.OTHER_CAP_FIELD] if self.provider is OPENAI else [])
        self.identity |= {"audio_part": self._audio_part} | self._fields(Request(()), named)

    async def respond(self, request: Request) -> Reply:
        for name in sorted(self._settings.arguments.keys() - _ARGUMENTS):
            remark(f"{self.lane.label} is not sent the argument {name}. Request fields go in extra_body.")
        clips = [await self.wav(each.audio) for each in request.messages if each.audio]
        possible = self._possible_changes(request, has_audio=bool(clips))

        async def send(changes: Changes) -> Reply:
            changes &= possible
            fields = self._fields(request, changes)
            body = {"model": self.model, "messages": self._messages(request, changes), **fields}
            try:
                with expecting("a chat completion"):
                    reply = await self._complete(body, clips, request.score_labels, changes)
            except Rejection as rejection:
                if Meaning.CUT_OFF not in rejection.meanings:
                    raise
                reply = Reply("", truncated=True)
            dropped = tuple(name for change, name in DROPPED_FIELDS.items() if change in changes)
            if Meaning.NEEDS_AUDIO in changes:
                # Speech that was asked for only to get a reply is not scored as a spoken reply.
                reply = replace(reply, audio=None, first_audio_latency=None)
            return replace(reply, dropped=dropped) if dropped else reply

        return await self.negotiator.send(send, possible)

    async def probe(self, hears: bool = False) -> None:
        await probe_chat(self, hears)

    def _possible_changes(self, request: Request, has_audio: bool) -> Changes:
        arguments, capped = self._settings.arguments, isinstance(request, CappedRequest)
        applies = {
            Meaning.NO_TEMPERATURE: "temperature" not in self.required,
            Meaning.NO_SEED: request.seed is not None,
            Meaning.NEEDS_AUDIO: not has_audio and (capped or not arguments.get("voice")),
            Meaning.NEEDS_STREAM: "stream" not in self.required,
            Meaning.NO_STREAM_OPTIONS: True,
            Meaning.NEEDS_DATA_URL: has_audio,
            Meaning.NO_AUDIO: has_audio,
            Meaning.NO_SCHEMA: isinstance(request, CappedRequest) and request.schema,
            Meaning.OTHER_CAP_FIELD: "max_tokens_field" not in arguments,
            Meaning.LOWER_CAP: capped and not self._settings.max_tokens,
        }
        return frozenset(change for change, can in applies.items() if can)

    def _fields(self, request: Request, changes: Changes) -> dict[str, Any]:
        settings = self._settings
        fields: dict[str, Any] = {}
        if Meaning.NO_TEMPERATURE not in changes:
            fields["temperature"] = settings.temperature
        if request.seed is not None and Meaning.NO_SEED not in changes:
            fields["seed"] = request.seed
        cap, voice = settings.max_tokens or request.benchmark_max_tokens, settings.arguments.get("voice")
        if isinstance(request, CappedRequest):
            cap, voice = cap or request.max_tokens // (4 if Meaning.LOWER_CAP in changes else 1), None
            if request.schema and Meaning.NO_SCHEMA not in changes:
                schema = {"name": request.schema["title"], "schema": request.schema, "strict": True}
                fields["response_format"] = {"type": "json_schema", "json_schema": schema}
        if cap is not None:
            names = _CAP_FIELDS[::-1] if Meaning.OTHER_CAP_FIELD in changes else _CAP_FIELDS
            fields[settings.choice("max_tokens_field", *names)] = cap
        if stream := settings.choice("stream", "false", "true") == "true" or Meaning.NEEDS_STREAM in changes:
            fields["stream"] = True
        if voice or Meaning.NEEDS_AUDIO in changes:
            audio = {"voice": voice or "alloy", "format": "pcm16" if stream else "wav"}
            fields |= {"modalities": ["text", "audio"], "audio": audio}
        if request.score_labels:
            if stream:
                raise InputError("Log-probabilities are not read from a stream. Use the metric `choice`.")
            fields |= {"logprobs": True, "top_logprobs": _MOST_LOGPROBS}
        return fields | self._extra

    def _messages(self, request: Request, changes: Changes) -> list[dict[str, Any]]:
        url = f"data:audio/wav;base64,{CLIP}"
        audio = {"data": url if Meaning.NEEDS_DATA_URL in changes else CLIP, "format": "wav"}
        part = {
            "type": self._audio_part,
            self._audio_part: {"url": url} if self._audio_part == "audio_url" else audio,
        }

        def content(message: Message) -> Any:
            text = [{"type": "text", "text": message.text}] if message.text else []
            return [part, *text] if message.audio else message.text

        if isinstance(request, CappedRequest) and Meaning.NO_SCHEMA in changes:
            request = request.with_schema_in_prompt()
        return [{"role": message.role, "content": content(message)} for message in request.messages]

    async def _complete(
        self, body: dict[str, Any], clips: list[bytes], labels: tuple[str, ...], changes: Changes
    ) -> Reply:
        if body.get("stream"):
            if Meaning.NO_STREAM_OPTIONS not in changes:
                body = {"stream_options": {"include_usage": True}} | body
            started = time.perf_counter()
            async with self.response(_ROUTE, body, clips) as response:
                reply, about = await _read_stream(events(response), started)
        else:
            about = await self.post(_ROUTE, body, clips)
            reply = _read_choices(about["choices"], labels)
        if clips and about.get("system_fingerprint") == "fp_ollama":
            await self._check_ollama_hears()
        return served(reply, about.get("model"), about.get("usage"))

    async def _check_ollama_hears(self) -> None:
        """Ollama answers for a text model as if the audio had not been sent."""
        if self._hears is None:
            hears = True
            with suppress(Rejection, LookupError, ValueError):
                hears = "audio" in (await self.post("../api/show", {"model": self.model}))["capabilities"]
            self._hears = hears
        if not self._hears:
            raise self.negotiator.takes_no_audio(
                f"Ollama says that {self.model} takes no audio, and drops it."
            )


def served(reply: Reply, model: object, usage: Any) -> Reply:
    """With the model and the tokens that the server reported, in either of OpenAI's namings."""

    def tokens(*names: str) -> int | None:
        counts = (usage.get(name) for name in names) if isinstance(usage, dict) else ()
        return next((count for count in counts if isinstance(count, int)), None)

    return replace(
        reply,
        # Half of a surrogate pair can come through JSON, and could not be saved.
        text=_LANGUAGE_PREFIX.sub("", reply.text).encode(errors="replace").decode(),
        served_model=model if model and isinstance(model, str) else None,
        input_tokens=tokens("prompt_tokens", "input_tokens"),
        output_tokens=tokens("completion_tokens", "output_tokens"),
    )


def _read_choices(choices: list[dict[str, Any]], labels: tuple[str, ...]) -> Reply:
    messages = [choice.get("message") or {} for choice in choices]
    # vLLM-Omni gives the text and the speech a choice each.
    audio: dict[str, Any] = next((each["audio"] for each in messages if each.get("audio")), {})
    first = next((index for index, each in enumerate(messages) if each.get("content")), 0)
    content = messages[first].get("content")
    if isinstance(content, list):
        content = "".join(part.get("text", "") for part in content if part.get("type") == "text")
    text = content or audio.get("transcript") or messages[first].get("refusal") or content
    return replace(
        _ended(text, choices[first].get("finish_reason")),
        label_logprobs=_label_logprobs(choices[first].get("logprobs"), labels),
        audio=base64.b64decode(audio["data"]) if audio.get("data") else None,
    )


def _ended(text: object, finish_reason: str | None) -> Reply:
    if (finish_reason or "").startswith("content_filter"):
        raise CallFailed(WITHHELD)
    if finish_reason == "length":
        text = text or ""
    if not isinstance(text, str) or finish_reason in ("error", "abort"):
        raise TryAgain("The server sent a reply with no content.")
    return Reply(text, truncated=finish_reason == "length")


def _label_logprobs(logprobs: dict[str, Any] | None, labels: tuple[str, ...]) -> dict[str, float] | None:
    """From the first token that is more than spacing or markup. Spellings of one label are added up."""
    for token in (logprobs or {}).get("content") or ():
        if not _bare(token["token"]):
            continue
        found: dict[str, float] = {}
        for candidate in token.get("top_logprobs") or (token,):
            if (label := _bare(candidate["token"])) in labels and math.isfinite(candidate["logprob"]):
                found[label] = float(np.logaddexp(found.get(label, -np.inf), candidate["logprob"]))
        # A reply that opens with other words has labels only as stray runners-up, which say nothing.
        return found if sum(map(math.exp, found.values())) >= _LEAST_SHARE_OF_LABELS else None
    return None


def _bare(token: str) -> str:
    return token.strip(" \n\t*().:▁Ġ")


async def _read_stream(chunks: AsyncIterator[Any], started: float) -> tuple[Reply, dict[str, Any]]:
    """The reply, and the last value of each of the chunks' own fields."""
    first_audio = finish_reason = None
    text: list[str] = []
    transcript: list[str] = []
    sounds: list[bytes] = []
    about: dict[str, Any] = {}
    async for chunk in chunks:
        about |= {name: value for name, value in chunk.items() if value}
        for choice in chunk.get("choices") or ():
            delta = choice.get("delta") or {}
            audio = delta.get("audio") or {}
            if chunk.get("modality") == "audio":
                audio = audio or {"data": delta.pop("content", None)}
            text += [part for name in ("content", "refusal") if (part := delta.get(name)) is not None]
            transcript.append(audio.get("transcript") or "")
            if audio.get("data"):
                first_audio = first_audio or time.perf_counter() - started
                sounds.append(base64.b64decode(audio["data"]))
            # An audio stream can end with the audio's expiry time and no finish reason.
            ending = choice.get("finish_reason") or ("stop" if audio.get("expires_at") else None)
            finish_reason = (ending or finish_reason) if finish_reason in (None, "stop") else finish_reason
    if finish_reason is None:
        raise TryAgain("The reply's stream ended before the reply did.")
    said = "".join(text) or "".join(transcript)
    reply = _ended(said if said or text or sounds else None, finish_reason)
    return replace(reply, audio=joined_speech(sounds), first_audio_latency=first_audio), about


def joined_speech(pieces: list[bytes]) -> bytes | None:
    """A WAV file from a stream's pieces, which are bare samples or, from vLLM-Omni, a file each."""
    if not pieces:
        return None
    if all(piece.startswith(b"RIFF") for piece in pieces):
        try:
            clips = [read_audio(piece) for piece in pieces]
        except UnreadableAudio:
            raise TryAgain("The server sent speech that is not audio.") from None
        return wav_bytes(Clip(np.concatenate([clip.samples for clip in clips]), clips[0].rate))
    pcm = b"".join(pieces)
    samples = np.frombuffer(pcm, "<i2", count=len(pcm) // 2).astype(np.float32) / np.float32(32768)
    return wav_bytes(Clip(samples, STREAMED_RATE))
