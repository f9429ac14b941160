"""The audio routes of OpenAI's protocol: transcription, speech, and the Realtime API."""

import base64
import io
import json
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from kobench.audio.clip import Clip
from kobench.audio.files import UnreadableAudio, read_audio, wav_bytes
from kobench.audio.sound import Sound
from kobench.backends.base import CappedRequest, Message, ModelSettings, Reply, Request, Voice
from kobench.backends.calls import probe_chat, probe_tone
from kobench.backends.openai_api.chat import STREAMED_RATE, WITHHELD, joined_speech, with_usage
from kobench.backends.openai_api.providers import Changes, Meaning, Rejection
from kobench.backends.openai_api.server import ServedModel, expecting, read_json
from kobench.backends.voices import split_text
from kobench.core.concurrency import compute
from kobench.core.errors import CallFailed, InputError, TryAgain
from kobench.core.scheduler import remark

LONGEST_INPUT = 4096
# OpenAI states no genders: these are how the voices are usually heard.
_VOICES = (Voice("nova", "female"), Voice("onyx", "male"), Voice("shimmer", "female"), Voice("echo", "male"))

# For the Realtime API.
_FORMAT = {"type": "audio/pcm", "rate": STREAMED_RATE}
_WAV_HEADER = 44
_PIECE = 2**20
# The highest number that `max_output_tokens` takes. Above it there is only "inf".
_HIGHEST_CAP = 4096


class OpenAITranscription(ServedModel):
    """A recognizer on a server's transcription and translation routes."""

    kind: Literal["recognizer"] = "recognizer"

    def __init__(self, name: str, settings: ModelSettings) -> None:
        super().__init__("openai-asr", name, settings)

    async def respond(self, request: Request) -> Reply:
        """Upload the last message's clip, and return its transcript, translation or language."""
        sound = request.messages[-1].audio
        if sound is None:
            raise CallFailed(f"{self.lane.name} needs audio.")
        if request.task == "translate" and self.model.startswith("gpt-"):
            raise InputError(
                f"OpenAI's translation route does not take {self.model}. Use cascade:openai:{self.model}+LLM."
            )
        wav = await self.wav(sound)
        possible = [Meaning.NO_AUDIO]
        if request.task == "transcribe" and request.language:
            possible.append(Meaning.NO_LANGUAGE)

        async def send(changes: Changes) -> Reply:
            hint = request.language if Meaning.NO_LANGUAGE in set(possible) - changes else None
            with expecting("a transcript"):
                body = await self._upload(wav, request.task, hint)
                text = _language_in(body) if request.task == "identify_language" else body["text"]
                return with_usage(Reply(text.strip()), body.get("model"), body.get("usage"))

        return await self.negotiator.send(send, possible)

    async def _upload(self, wav: bytes, task: str, language: str | None) -> Any:
        # gpt-transcribe takes and returns a list of languages, and refuses `verbose_json`.
        lists_languages = self.model.startswith("gpt-transcribe")
        fields: dict[str, Any] = {"model": self.model, "response_format": "json"}
        if task == "identify_language" and not lists_languages:
            fields["response_format"] = "verbose_json"
        if language:
            fields |= {"languages": [language]} if lists_languages else {"language": language}
        async with self.client() as client:
            route = client.audio.translations if task == "translate" else client.audio.transcriptions
            with io.BytesIO(wav) as file:
                response = await route.with_raw_response.create(
                    file=("audio.wav", file, "audio/wav"), **fields
                )
        return read_json(response.content)

    async def probe(self) -> None:
        await self.respond(Request((Message("user", audio=probe_tone()),)))


def _language_in(body: dict[str, Any]) -> Any:
    if "languages" in body:
        return next((language["code"] for language in body["languages"]), "")
    return body["language"]


class OpenAISpeech(ServedModel):
    """A voice on a server's speech route."""

    def __init__(self, name: str, settings: ModelSettings) -> None:
        super().__init__("openai-tts", name, settings)

    def voices(self, language: str) -> tuple[Voice, ...]:
        return _VOICES

    async def speak(self, text: str, language: str, voice: str, speed: float = 1.0) -> Clip:
        """Speak a text, in several requests if it is longer than the route takes."""
        clips = [await self._speak_piece(piece, voice, speed) for piece in split_text(text, LONGEST_INPUT)]
        rate = clips[0].rate
        return Clip(np.concatenate([clip.resampled(rate).samples for clip in clips]), rate)

    async def probe(self) -> None:
        await self._speak_piece("Hello.", _VOICES[0].name, 1.0)

    async def _speak_piece(self, text: str, voice: str, speed: float) -> Clip:
        async def send(_: Changes) -> bytes:
            async with self.client() as client:
                speech = await client.audio.speech.create(
                    model=self.model, input=text, voice=voice, speed=speed, response_format="wav"
                )
                return speech.content

        audio = await self.negotiator.send(send, ())
        try:
            return await compute(lambda: read_audio(audio))
        except UnreadableAudio:
            raise TryAgain(f"{self.lane.name} sent a reply that is not audio.") from None


class OpenAIRealtime(ServedModel):
    """A model on the Realtime API. Each request is one websocket session, whose turns kobench ends."""

    kind: Literal["chat"] = "chat"

    def __init__(self, name: str, settings: ModelSettings) -> None:
        if "temperature" in settings.required:
            raise InputError("The Realtime API takes no temperature. Leave it out.")
        extra, voice = settings.extra_body(), settings.arguments.get("voice")
        super().__init__("openai-realtime", name, settings, {*extra, "voice", "max_output_tokens"})
        self._session: dict[str, Any] = {
            "type": "realtime",
            "output_modalities": ["audio" if voice else "text"],
            "audio": {"input": {"format": _FORMAT, "turn_detection": None}},
            # Or the server would drop the start of a long input without a word.
            "truncation": "disabled",
        }
        if voice:
            self._session["audio"]["output"] = {"format": _FORMAT, "voice": voice}
        if settings.max_tokens and settings.max_tokens > _HIGHEST_CAP:
            raise InputError(f"The Realtime API takes a --max-tokens of at most {_HIGHEST_CAP}, or none.")
        if settings.max_tokens:
            self._session["max_output_tokens"] = settings.max_tokens
        self._session |= extra
        self.identity |= {"session": self._session}

    async def respond(self, request: Request) -> Reply:
        """Open a session, send it the whole conversation, and read one response."""
        if request.score_labels:
            raise InputError("The Realtime API gives no log-probabilities. Use the metric `choice`.")
        clips = [await _samples(message.audio) for message in request.messages]
        reply = await self.negotiator.send(lambda _: self._converse(request, clips), ())
        remark(f"{self.lane.name} takes no temperature or seed, so its replies can vary.")
        return reply

    async def _converse(self, request: Request, clips: list[bytes]) -> Reply:
        from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException

        try:
            async with self.client() as client, client.realtime.connect(model=self.model) as session:
                # A server that hangs up has said why first.
                with suppress(ConnectionClosed):
                    for event in self._events(request, clips):
                        await session.send_raw(json.dumps(event))
                with expecting("a Realtime event"):
                    return await _read_response(session)
        except InvalidStatus as error:
            refusal = error.response
            raise Rejection(refusal.status_code, "It opened no websocket", refusal.headers) from None
        except WebSocketException:
            raise TryAgain("The session ended before the reply did.") from None

    async def probe(self, hears: bool = False) -> Reply | None:
        return await probe_chat(self, hears)

    def _events(self, request: Request, clips: list[bytes]) -> Iterator[dict[str, Any]]:
        # Without instructions, even empty ones, the server gives the model a persona of its own.
        instructions = "\n".join(message.text for message in request.messages if message.role == "system")
        tokens = request.max_tokens if isinstance(request, CappedRequest) else None
        # A benchmark's cap counts written tokens, and would cut speech short.
        if self._session["output_modalities"] == ["text"]:
            tokens = tokens or request.benchmark_max_tokens
        cap = {"max_output_tokens": min(tokens, _HIGHEST_CAP)} if tokens else {}
        yield {"type": "session.update", "session": {"instructions": instructions, **cap, **self._session}}
        for message, clip in zip(request.messages, clips, strict=True):
            for start in range(0, len(clip), _PIECE):
                audio = base64.b64encode(clip[start : start + _PIECE]).decode()
                yield {"type": "input_audio_buffer.append", "audio": audio}
            if clip:
                yield {"type": "input_audio_buffer.commit"}
            if message.text and message.role != "system":
                part = {
                    "type": "input_text" if message.role == "user" else "output_text",
                    "text": message.text,
                }
                item = {"type": "message", "role": message.role, "content": [part]}
                yield {"type": "conversation.item.create", "item": item}
        yield {"type": "response.create"}


async def _samples(sound: Sound | None) -> bytes:
    if sound is None:
        return b""
    return await compute(lambda: wav_bytes(sound.load().resampled(STREAMED_RATE))[_WAV_HEADER:])


async def _read_response(session: Any) -> Reply:
    started = time.perf_counter()
    model = first_audio = None
    sounds: list[bytes] = []
    while True:
        event = json.loads(await session.recv_bytes())
        match event["type"]:
            case "error":
                raise Rejection.inside(event)
            case "session.created" | "session.updated":
                model = event["session"].get("model") or model
            case "response.output_audio.delta":
                first_audio = first_audio or time.perf_counter() - started
                sounds.append(base64.b64decode(event["delta"]))
            case "response.done":
                reply = _read_done(event["response"])
                reply = replace(reply, audio=joined_speech(sounds), first_audio_latency=first_audio)
                return with_usage(reply, model, event["response"].get("usage"))


def _read_done(response: dict[str, Any]) -> Reply:
    details = response.get("status_details") or {}
    if details.get("error"):
        raise Rejection.inside(details)
    if details.get("reason") == "content_filter":
        raise CallFailed(WITHHELD)
    truncated = details.get("reason") == "max_output_tokens"
    if response["status"] != "completed" and not truncated:
        raise TryAgain(f"The server ended the reply as {response['status']}.")
    # In newer models, a preamble such as "Let me think" is an item of its own.
    answers = [item for item in response["output"] if item.get("phase") != "commentary"]
    parts = (part for item in answers for part in item.get("content") or ())
    return Reply("".join(part.get("text") or part.get("transcript") or "" for part in parts), truncated)
