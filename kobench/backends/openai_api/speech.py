"""The routes that write speech down and that speak."""

import io
import re
from typing import Any, Literal

import numpy as np

from kobench.audio.clip import Clip
from kobench.audio.files import UnreadableAudio, read_audio
from kobench.backends.base import Message, ModelSettings, Reply, Request, Voice
from kobench.backends.calls import probe_tone
from kobench.backends.openai_api.chat import with_usage
from kobench.backends.openai_api.providers import Changes, Meaning
from kobench.backends.openai_api.server import ServedModel, expecting, read_json
from kobench.core.concurrency import compute
from kobench.core.errors import CallFailed, InputError, TryAgain

LONGEST_INPUT = 4096
# OpenAI states no genders: these are how the voices are usually heard.
_VOICES = (Voice("nova", "female"), Voice("onyx", "male"), Voice("shimmer", "female"), Voice("echo", "male"))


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


def split_text(text: str, longest: int) -> list[str]:
    """Split a text into pieces within the limit, after a sentence where there is one, else at a space."""
    pieces = []
    while len(text) > longest:
        head = text[:longest]
        ends = list(re.finditer(r"[.!?]\s|[。\n]", head)) or list(re.finditer(r"\s", head))
        cut = ends[-1].end() if ends else longest
        pieces.append(text[:cut])
        text = text[cut:]
    return [*pieces, text]
