"""Chat completions, with audio in and optionally audio out."""

import base64
import math
import re
import time
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from kobench.audio.clip import Clip
from kobench.audio.files import UnreadableAudio, read_audio, wav_bytes
from kobench.backends.base import (
    ABORTED_REASONS,
    BLOCKED_REASONS,
    CUT_OFF_REASONS,
    CappedRequest,
    Message,
    ModelSettings,
    Reply,
    Request,
)
from kobench.backends.calls import probe_chat
from kobench.backends.openai_api.providers import DROPPED_FIELDS, OPENAI, Changes, Meaning, Rejection
from kobench.backends.openai_api.server import CLIP, ServedModel, expecting
from kobench.core.errors import CallFailed, InputError, TryAgain
from kobench.core.scheduler import count_another_request, remark
from kobench.core.usage import TOKEN_COUNTS, Usage

STREAMED_RATE = 24_000
WITHHELD = "The server's content filter withheld the reply."
_ROUTE = "chat/completions"
_CAP_FIELDS = ("max_tokens", "max_completion_tokens")
_ARGUMENTS = {"base_url", "api_key_env", "temperature", "max_tokens", "max_tokens_field"}
_ARGUMENTS |= {"audio_part", "extra_body", "voice", "stream", "version"}
_MOST_LOGPROBS = 20
_LEAST_SHARE_OF_LABELS = 0.1
# Qwen3-ASR's, which some servers pass on.
_LANGUAGE_PREFIX = re.compile(r"^\s*language \w+\s*<asr_text>")

# A spoken reply can run on as billed noise. It gets the first of these caps, about 80 seconds, and the next
# only if it was still saying words when it was cut off. The last is the most that OpenAI's models give.
_SPEECH_CAPS = (2048, 8192, 16_384)
# Speech takes about 24 tokens a second with its transcript, which grows by some 15 bytes in that time.
_LEAST_BYTES_A_SPOKEN_TOKEN = 0.125
# How many tokens a word takes when it is spoken, for each that it takes when written.
_SPOKEN_TOKENS_A_TEXT_TOKEN = 8
_LOOP_CHARACTERS = 48


@dataclass(frozen=True)
class _Completion:
    """A reply, and the fields that came beside its choices, such as `usage`."""

    reply: Reply
    fields: dict[str, Any]
    # The speech came apart from the text, as only vLLM-Omni sends it.
    is_from_omni: bool


class OpenAIChat(ServedModel):
    """A chat model on an OpenAI-compatible server."""

    kind: Literal["chat"] = "chat"

    def __init__(self, name: str, settings: ModelSettings) -> None:
        self._settings, self._extra = settings, settings.extra_body()
        self.required = settings.required | ({"voice", "stream"} & settings.arguments.keys())
        super().__init__("openai", name, settings, self.required)
        self._audio_part = settings.choice("audio_part", "input_audio", "audio_url")
        self._hears: bool | None = None
        self._is_omni = not self.provider and "omni" in self.model.lower()
        # The first release's fields, as they are in its cache keys.
        changes = frozenset([Meaning.OTHER_CAP_FIELD] if self.provider is OPENAI else [])
        self.identity |= {"audio_part": self._audio_part} | self._fields(Request(()), changes)

    async def respond(self, request: Request) -> Reply:
        """Send one chat request, changed as the server's refusals require, and read its reply."""
        for name in sorted(self._settings.arguments.keys() - _ARGUMENTS):
            remark(f"{self.lane.label} is not sent the argument {name}. Request fields go in extra_body.")
        clips = [await self.wav(message.audio) for message in request.messages if message.audio]
        possible = self._possible_changes(request, has_audio=bool(clips))

        async def send(changes: Changes) -> Reply:
            changes &= possible
            fields = self._fields(request, changes)
            body = {"model": self.model, "messages": self._messages(request, changes), **fields}
            if "audio" in fields and not fields.keys() & set(_CAP_FIELDS):
                reply = await self._complete_aloud(body, clips, request.score_labels, changes)
            else:
                reply = await self._complete(body, clips, request.score_labels, changes)
            if "audio" not in fields or Meaning.NEEDS_AUDIO in changes:
                # Speech that the user did not ask for is not scored as a spoken reply.
                reply = replace(reply, audio=None, first_audio_latency=None)
            dropped = tuple(name for change, name in DROPPED_FIELDS.items() if change in changes)
            return replace(reply, dropped=dropped or None)

        return await self.negotiator.send(send, possible)

    async def probe(self, hears: bool = False) -> Reply | None:
        return await probe_chat(self, hears)

    def _possible_changes(self, request: Request, has_audio: bool) -> Changes:
        arguments, capped = self._settings.arguments, isinstance(request, CappedRequest)
        applies = {
            Meaning.NO_TEMPERATURE: "temperature" not in self.required,
            Meaning.NO_SEED: request.seed is not None,
            Meaning.NEEDS_AUDIO: not has_audio and (capped or not arguments.get("voice")),
            Meaning.NEEDS_STREAM: "stream" not in self.required,
            Meaning.NEEDS_WAV_STREAM: True,
            Meaning.NO_STREAM_OPTIONS: True,
            Meaning.NEEDS_AUDIO_URL: has_audio and "audio_part" not in arguments,
            Meaning.NEEDS_DATA_URL: has_audio,
            Meaning.NO_AUDIO: has_audio,
            Meaning.NO_SCHEMA: isinstance(request, CappedRequest) and request.schema,
            Meaning.OTHER_CAP_FIELD: "max_tokens_field" not in arguments,
            Meaning.LOWER_CAP: capped and not self._settings.max_tokens,
        }
        return frozenset(change for change, can in applies.items() if can)

    def _fields(self, request: Request, changes: Changes) -> dict[str, Any]:
        """Build the request's fields, other than its model and its messages."""
        settings = self._settings
        fields: dict[str, Any] = {}
        if Meaning.NO_TEMPERATURE not in changes:
            fields["temperature"] = settings.temperature
        if request.seed is not None and Meaning.NO_SEED not in changes:
            fields["seed"] = request.seed
        voice = settings.arguments.get("voice")
        if isinstance(request, CappedRequest):
            voice = None
            if request.schema and Meaning.NO_SCHEMA not in changes:
                schema = {"name": request.schema["title"], "schema": request.schema, "strict": True}
                fields["response_format"] = {"type": "json_schema", "json_schema": schema}
        streams = settings.choice("stream", "false", "true") == "true" or Meaning.NEEDS_STREAM in changes
        if streams:
            fields["stream"] = True
        if voice or Meaning.NEEDS_AUDIO in changes:
            is_bare = streams and Meaning.NEEDS_WAV_STREAM not in changes
            audio = {"voice": voice or "alloy", "format": "pcm16" if is_bare else "wav"}
            fields |= {"modalities": ["text", "audio"], "audio": audio}
        cap = self._cap(request, changes, speaks="audio" in fields)
        if cap is not None:
            fields[self._cap_field(changes)] = cap
        if request.score_labels:
            if streams:
                raise InputError("Log-probabilities are not read from a stream. Use the metric `choice`.")
            fields |= {"logprobs": True, "top_logprobs": _MOST_LOGPROBS}
        return fields | self._extra

    def _cap(self, request: Request, changes: Changes, speaks: bool) -> int | None:
        if self._settings.max_tokens:
            return self._settings.max_tokens
        if isinstance(request, CappedRequest):
            return request.max_tokens // 4 if Meaning.LOWER_CAP in changes else request.max_tokens
        if request.benchmark_max_tokens and speaks and not self._is_omni:
            # The benchmark counts written tokens. Here the speech is counted too.
            return min(request.benchmark_max_tokens * _SPOKEN_TOKENS_A_TEXT_TOKEN, _SPEECH_CAPS[-1])
        return request.benchmark_max_tokens

    def _cap_field(self, changes: Changes) -> str:
        names = _CAP_FIELDS[::-1] if Meaning.OTHER_CAP_FIELD in changes else _CAP_FIELDS
        return self._settings.choice("max_tokens_field", *names)

    def _messages(self, request: Request, changes: Changes) -> list[dict[str, Any]]:
        url = f"data:audio/wav;base64,{CLIP}"
        if self._audio_part == "audio_url" or Meaning.NEEDS_AUDIO_URL in changes:
            part = {"type": "audio_url", "audio_url": {"url": url}}
        else:
            data = url if Meaning.NEEDS_DATA_URL in changes else CLIP
            part = {"type": "input_audio", "input_audio": {"data": data, "format": "wav"}}

        def content(message: Message) -> Any:
            text = [{"type": "text", "text": message.text}] if message.text else []
            return [part, *text] if message.audio else message.text

        if isinstance(request, CappedRequest) and request.schema and Meaning.NO_SCHEMA in changes:
            request = request.with_schema_in_prompt()
        return [{"role": message.role, "content": content(message)} for message in request.messages]

    async def _complete_aloud(
        self, body: dict[str, Any], clips: list[bytes], labels: tuple[str, ...], changes: Changes
    ) -> Reply:
        """Get a spoken reply under the lowest of `_SPEECH_CAPS` that holds all of its words."""
        replies: list[Reply] = []
        for cap in _SPEECH_CAPS:
            if replies:
                count_another_request()
            try:
                reply = await self._complete(body | {self._cap_field(changes): cap}, clips, labels, changes)
            except Rejection as rejection:
                if replies and rejection.status in (400, 422):
                    # The model has no more room to give.
                    break
                raise
            ran_on = reply.truncated and 0 < len(reply.text.encode()) < cap * _LEAST_BYTES_A_SPOKEN_TOKEN
            if ran_on and Meaning.NEEDS_AUDIO in changes:
                remark(f"Some of {self.lane.label}'s speech ran on after its words had ended, and was cut.")
                reply = replace(reply, truncated=False)
            replies.append(reply)
            if not reply.truncated or ran_on or _is_looping(reply.text):
                break
        if len(replies) == 1:
            return replies[0]
        paid = Usage.total(replies)
        counts: dict[str, Any] = {name: getattr(paid, name) or None for name in TOKEN_COUNTS}
        return replace(replies[-1], **counts)

    async def _complete(
        self, body: dict[str, Any], clips: list[bytes], labels: tuple[str, ...], changes: Changes
    ) -> Reply:
        was_omni = self._is_omni
        try:
            with expecting("a chat completion"):
                completion = await self._send(self._omni_fields(body) | body, clips, labels, changes)
        except Rejection as rejection:
            if Meaning.CUT_OFF not in rejection.meanings:
                raise
            return Reply("", truncated=True)
        self._is_omni |= completion.is_from_omni
        if completion.is_from_omni and not was_omni and self._settings.arguments.get("voice"):
            # That reply is in the server's default voice.
            count_another_request()
            return await self._complete(body, clips, labels, changes)
        if clips and completion.fields.get("system_fingerprint") == "fp_ollama":
            await self._check_ollama_hears()
        return with_usage(completion.reply, completion.fields.get("model"), completion.fields.get("usage"))

    def _omni_fields(self, body: dict[str, Any]) -> dict[str, Any]:
        """Build the fields that vLLM-Omni needs: text alone as the output, or else the voice's name."""
        if not self._is_omni:
            return {}
        voice = self._settings.arguments.get("voice")
        return {"voice": voice} if voice and "audio" in body else {"modalities": ["text"]}

    async def _send(
        self, body: dict[str, Any], clips: list[bytes], labels: tuple[str, ...], changes: Changes
    ) -> _Completion:
        if not body.get("stream"):
            return _read_choices(await self.post(_ROUTE, body, clips), labels)
        if Meaning.NO_STREAM_OPTIONS not in changes:
            body = {"stream_options": {"include_usage": True}} | body
        async with aclosing(self.stream(_ROUTE, body, clips)) as chunks:
            return await _read_stream(chunks)

    async def _check_ollama_hears(self) -> None:
        """Stop if Ollama says that the model takes no audio. It answers as if none had been sent."""
        if self._hears is None:
            hears = True
            with suppress(Rejection, LookupError, ValueError):
                hears = "audio" in (await self.post("../api/show", {"model": self.model}))["capabilities"]
            self._hears = hears
        if not self._hears:
            raise self.negotiator.takes_no_audio(
                f"Ollama says that {self.model} takes no audio, and drops it."
            )


def with_usage(reply: Reply, model: object, usage: Any) -> Reply:
    """Copy a reply with the model and the tokens that the server reported, in any of the usual namings."""
    usage = usage if isinstance(usage, dict) else {}
    counts: dict[str, Any] = {}
    for side, chat_name in (("input", "prompt"), ("output", "completion")):
        counts[f"{side}_tokens"] = _count(usage, f"{chat_name}_tokens", f"{side}_tokens")
        for details in (f"{chat_name}_tokens_details", f"{side}_token_details", f"{side}_tokens_details"):
            if isinstance(usage.get(details), dict):
                counts[f"{side}_audio_tokens"] = _count(usage[details], "audio_tokens", "audio") or None
    return replace(
        reply,
        # Half of a surrogate pair can come through JSON, and could not be saved.
        text=_LANGUAGE_PREFIX.sub("", reply.text).encode(errors="replace").decode(),
        served_model=model if model and isinstance(model, str) else None,
        **counts,
    )


def _count(usage: dict[str, Any], *names: str) -> int | None:
    return next((usage[name] for name in names if isinstance(usage.get(name), int)), None)


def _is_looping(text: str) -> bool:
    return text.count(text[-_LOOP_CHARACTERS:]) > 3


def _read_choices(completion: dict[str, Any], labels: tuple[str, ...]) -> _Completion:
    choices = completion["choices"]
    messages = [choice.get("message") or {} for choice in choices]
    # vLLM-Omni gives the text and the speech a choice each.
    audio: dict[str, Any] = next((message["audio"] for message in messages if message.get("audio")), {})
    first = next((index for index, message in enumerate(messages) if message.get("content")), 0)
    content = messages[first].get("content")
    if isinstance(content, list):
        content = "".join(part.get("text", "") for part in content if part.get("type") == "text")
    text = content or audio.get("transcript") or messages[first].get("refusal") or content
    reply = replace(
        finished_reply(text, choices[first].get("finish_reason")),
        label_logprobs=_label_logprobs(choices[first].get("logprobs"), labels),
        audio=base64.b64decode(audio["data"]) if audio.get("data") else None,
    )
    return _Completion(reply, completion, is_from_omni=bool(audio) and len(choices) > 1)


def finished_reply(text: object, finish_reason: str | None) -> Reply:
    """Make a reply from its text and the server's word for why it ended. One that did not end well raises."""
    # Gemini goes on after the word, as in `content_filter: PROHIBITED_CONTENT`.
    reason = (finish_reason or "").lower().partition(":")[0]
    if reason in BLOCKED_REASONS:
        raise CallFailed(WITHHELD)
    if reason in ABORTED_REASONS:
        raise TryAgain(f"The server ended the reply early, with the reason `{reason}`.")
    if reason in CUT_OFF_REASONS:
        text = text or ""
    if not isinstance(text, str):
        raise TryAgain("The server sent a reply with no content.")
    return Reply(text, truncated=reason in CUT_OFF_REASONS)


def _label_logprobs(logprobs: dict[str, Any] | None, labels: tuple[str, ...]) -> dict[str, float] | None:
    """Read the labels' chances from the first token that is more than spacing or markup."""
    for token in (logprobs or {}).get("content") or ():
        if not _bare(token["token"]):
            continue
        by_label: dict[str, float] = {}
        for candidate in token.get("top_logprobs") or (token,):
            label = _bare(candidate["token"])
            if label in labels and math.isfinite(candidate["logprob"]):
                by_label[label] = float(np.logaddexp(by_label.get(label, -np.inf), candidate["logprob"]))
        # A reply that opens with other words has labels only as stray runners-up, which say nothing.
        return by_label if sum(map(math.exp, by_label.values())) >= _LEAST_SHARE_OF_LABELS else None
    return None


def _bare(token: str) -> str:
    return token.strip(" \n\t*().:▁Ġ")


async def _read_stream(chunks: AsyncIterator[Any]) -> _Completion:
    started = time.perf_counter()
    first_audio = finish_reason = None
    text: list[str] = []
    transcript: list[str] = []
    sounds: list[bytes] = []
    fields: dict[str, Any] = {}
    async for chunk in chunks:
        fields |= {name: value for name, value in chunk.items() if value}
        for choice in chunk.get("choices") or ():
            delta = choice.get("delta") or {}
            audio = delta.get("audio") or {}
            if chunk.get("modality") == "audio":
                audio = audio or {"data": delta.pop("content", None)}
            text += [delta[name] for name in ("content", "refusal") if delta.get(name) is not None]
            transcript.append(audio.get("transcript") or "")
            if audio.get("data"):
                first_audio = first_audio or time.perf_counter() - started
                sounds.append(base64.b64decode(audio["data"]))
            # An audio stream can end with the audio's expiry time and no finish reason.
            ending = choice.get("finish_reason") or ("stop" if audio.get("expires_at") else None)
            if ending and finish_reason in (None, "stop"):
                finish_reason = ending
    if finish_reason is None:
        raise TryAgain("The reply's stream ended before the reply did.")
    said = "".join(text) or "".join(transcript)
    reply = finished_reply(said if said or text or sounds else None, finish_reason)
    reply = replace(reply, audio=joined_speech(sounds), first_audio_latency=first_audio)
    return _Completion(reply, fields, is_from_omni="modality" in fields)


def joined_speech(pieces: list[bytes]) -> bytes | None:
    """Make a WAV file from a stream's pieces, which are bare samples or, from vLLM-Omni, a file each."""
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
