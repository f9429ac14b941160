"""Chat completions, with audio in and optionally audio out."""

import base64
import json
import math
import time
from typing import Any, Literal

import numpy as np

from kobench.audio.clip import Clip
from kobench.audio.files import wav_bytes
from kobench.backends.base import Message, ModelSettings, Reply, Request
from kobench.backends.openai_api.connection import Connection
from kobench.backends.openai_api.endpoint import OPENAI_URL, Served
from kobench.core.errors import CallFailed, InputError, TryAgain

_ROUTE = "chat/completions"
_STREAMED_RATE = 24_000
_MOST_LOGPROBS = 20
_LEAST_SHARE_OF_LABELS = 0.1


class OpenAIChat(Served[Connection]):
    kind: Literal["chat"] = "chat"

    def __init__(self, name: str, settings: ModelSettings) -> None:
        super().__init__(name, settings, "openai", Connection)
        self._audio_part = settings.choice("audio_part", "input_audio", "audio_url")
        self._stream = settings.choice("stream", "false", "true") == "true"
        self._fields: dict[str, Any] = {"temperature": settings.temperature}
        if settings.max_tokens is not None:
            # OpenAI refuses the old name for some models, and Ollama lacks the new one.
            names = ("max_completion_tokens", "max_tokens")
            names = names if OPENAI_URL in self.endpoint.urls else names[::-1]
            self._fields[settings.choice("max_tokens_field", *names)] = settings.max_tokens
        if voice := settings.arguments.get("voice"):
            audio = {"voice": voice, "format": "pcm16" if self._stream else "wav"}
            self._fields |= {"modalities": ["text", "audio"], "audio": audio}
        if self._stream:
            self._fields["stream"] = True
        self._fields |= _extra_body(settings)
        self.identity = {"backend": "openai", **self.endpoint.identity, "audio_part": self._audio_part}
        self.identity |= self._fields

    async def respond(self, request: Request) -> Reply:
        messages = [await self._message(message) for message in request.messages]
        body = {"model": self.endpoint.model, "messages": messages, **self._fields}
        if request.score_labels:
            if self._stream:
                raise InputError("Log-probabilities are not read from a stream. Leave out stream=true.")
            body |= {"logprobs": True, "top_logprobs": _MOST_LOGPROBS}
        _, connection = self.clients.next()
        try:
            if self._stream:
                return await _read_stream(connection, body)
            completion = await connection.post(_ROUTE, body)
            return _read_choice(completion["choices"][0], request.score_labels)
        except (LookupError, TypeError, AttributeError, ValueError):
            raise TryAgain(f"{self.lane.name} sent a reply that is not a chat completion.") from None

    async def _message(self, message: Message) -> dict[str, Any]:
        if message.audio is None:
            return {"role": message.role, "content": message.text}
        data = base64.b64encode(await message.audio.wav()).decode()
        audio = (
            {"data": data, "format": "wav"}
            if self._audio_part == "input_audio"
            else {"url": f"data:audio/wav;base64,{data}"}
        )
        content = [{"type": self._audio_part, self._audio_part: audio}]
        if message.text:
            content.append({"type": "text", "text": message.text})
        return {"role": message.role, "content": content}


def _extra_body(settings: ModelSettings) -> dict[str, Any]:
    try:
        return dict(json.loads(settings.arguments.get("extra_body", "{}")))
    except (ValueError, TypeError):
        raise InputError('--model-arg extra_body must be a JSON object, such as {"seed": 1}.') from None


def _read_choice(choice: dict[str, Any], labels: tuple[str, ...]) -> Reply:
    message = choice["message"]
    audio = message.get("audio") or {}
    content = message.get("content")
    if isinstance(content, list):
        content = "".join(part.get("text", "") for part in content if part.get("type") == "text")
    text = content or audio.get("transcript") or message.get("refusal") or content
    return Reply(
        text=_usable_text(text, choice.get("finish_reason")),
        truncated=choice.get("finish_reason") == "length",
        label_logprobs=_label_logprobs(choice.get("logprobs"), labels),
        audio=base64.b64decode(audio["data"]) if audio.get("data") else None,
    )


def _usable_text(text: object, finish_reason: str | None) -> str:
    if not text and finish_reason == "length":
        raise CallFailed("The model reached its token limit before it answered. Raise --max-tokens.")
    if not text and finish_reason == "content_filter":
        raise CallFailed("The server's content filter withheld the reply.")
    if not isinstance(text, str) or finish_reason in ("error", "abort"):
        raise TryAgain("The server sent a reply with no content.")
    # Half of a surrogate pair can come through JSON, and could not be saved.
    return text.encode(errors="replace").decode()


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


async def _read_stream(connection: Connection, body: dict[str, Any]) -> Reply:
    started = time.perf_counter()
    first_audio = finish_reason = None
    text: list[str] = []
    transcript: list[str] = []
    pcm = bytearray()
    async with connection.stream(_ROUTE, body) as stream:
        async for chunk in stream:
            for choice in chunk.get("choices") or ():
                delta = choice.get("delta") or {}
                audio = delta.get("audio") or {}
                text += [part for name in ("content", "refusal") if (part := delta.get(name)) is not None]
                transcript.append(audio.get("transcript") or "")
                if audio.get("data"):
                    first_audio = first_audio or time.perf_counter() - started
                    pcm += base64.b64decode(audio["data"])
                # An audio stream can end with the audio's expiry time and no finish reason.
                ending = choice.get("finish_reason") or ("stop" if audio.get("expires_at") else None)
                finish_reason = ending or finish_reason
    if finish_reason is None:
        raise TryAgain("The reply's stream ended before the reply did.")
    said = "".join(text) or "".join(transcript)
    samples = np.frombuffer(pcm, "<i2", count=len(pcm) // 2).astype(np.float32) / np.float32(32768)
    return Reply(
        text=_usable_text(said if said or text or pcm else None, finish_reason),
        truncated=finish_reason == "length",
        audio=wav_bytes(Clip(samples, _STREAMED_RATE)) if pcm else None,
        first_audio_latency=first_audio,
    )
