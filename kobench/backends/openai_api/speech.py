"""The speech route."""

import re

import numpy as np

from kobench.audio.clip import Clip
from kobench.audio.files import UnreadableAudio, read_audio
from kobench.backends.base import ModelSettings, Voice
from kobench.backends.openai_api.endpoint import ServedThroughClient
from kobench.backends.openai_api.failures import translating_failures
from kobench.core.concurrency import compute
from kobench.core.errors import TryAgain

LONGEST_INPUT = 4096
# OpenAI states no genders: these are how the voices are usually heard.
_VOICES = (Voice("nova", "female"), Voice("onyx", "male"), Voice("shimmer", "female"), Voice("echo", "male"))


class OpenAISpeech(ServedThroughClient):
    def __init__(self, name: str, settings: ModelSettings) -> None:
        super().__init__(name, settings, "openai-tts")
        self.identity = {"backend": "openai-tts", **self.endpoint.identity}

    def voices(self, language: str) -> tuple[Voice, ...]:
        return _VOICES

    async def speak(self, text: str, language: str, voice: str, speed: float = 1.0) -> Clip:
        clips = [await self._speak_piece(piece, voice, speed) for piece in split_text(text, LONGEST_INPUT)]
        rate = clips[0].rate
        return Clip(np.concatenate([clip.resampled(rate).samples for clip in clips]), rate)

    async def _speak_piece(self, text: str, voice: str, speed: float) -> Clip:
        body = {
            "model": self.endpoint.model,
            "input": text,
            "voice": voice,
            "speed": speed,
            "response_format": "wav",
        }
        url, client = self.clients.next()
        with translating_failures(self.endpoint, url):
            audio = await client.post("/audio/speech", body=body, cast_to=bytes)
        try:
            return await compute(lambda: read_audio(audio))
        except UnreadableAudio:
            raise TryAgain(f"{self.lane.name} sent a reply that is not audio.") from None


def split_text(text: str, longest: int) -> list[str]:
    """Pieces within the limit, cut after a sentence where there is one, else at a space."""
    pieces = []
    while len(text) > longest:
        head = text[:longest]
        ends = list(re.finditer(r"[.!?]\s|[。\n]", head)) or list(re.finditer(r"\s", head))
        cut = ends[-1].end() if ends else longest
        pieces.append(text[:cut])
        text = text[cut:]
    return [*pieces, text]
