"""The voices of Microsoft Edge's read-aloud service, through edge-tts."""

import asyncio
import os
import re
from typing import Any
from urllib.parse import urlsplit
from xml.sax.saxutils import escape

import aiohttp
import edge_tts
from edge_tts.constants import WSS_URL
from edge_tts.exceptions import EdgeTTSException, NoAudioReceived, SkewAdjustmentError

from kobench.audio.clip import Clip
from kobench.audio.files import UnreadableAudio, read_audio
from kobench.backends.base import Voice
from kobench.backends.voices import split_text
from kobench.core.errors import CallFailed, InputError, RateLimited, TryAgain, Unreachable
from kobench.core.scheduler import Lane

# The service lists its voices only over the network. Each entry: a locale, its female names, its male names.
_VOICES = {
    "ar": ("ar-SA", "Zariyah", "Hamed"),
    "de": ("de-DE", "Katja Amala", "Conrad Killian"),
    "en": ("en-US", "Aria Jenny", "Guy Christopher"),
    "es": ("es-ES", "Elvira", "Alvaro"),
    "fa": ("fa-IR", "Dilara", "Farid"),
    "fr": ("fr-FR", "Denise", "Henri"),
    "hi": ("hi-IN", "Swara", "Madhur"),
    "id": ("id-ID", "Gadis", "Ardi"),
    "it": ("it-IT", "Elsa", "Diego"),
    "ja": ("ja-JP", "Nanami", "Keita"),
    "ko": ("ko-KR", "SunHi", "InJoon HyunsuMultilingual"),
    "nl": ("nl-NL", "Colette", "Maarten"),
    "pl": ("pl-PL", "Zofia", "Marek"),
    "pt": ("pt-BR", "Francisca", "Antonio"),
    "ru": ("ru-RU", "Svetlana", "Dmitry"),
    "sv": ("sv-SE", "Sofie", "Mattias"),
    "sw": ("sw-KE", "Zuri", "Rafiki"),
    "th": ("th-TH", "Premwadee", "Niwat"),
    "tr": ("tr-TR", "Emel", "Ahmet"),
    "uk": ("uk-UA", "Polina", "Ostap"),
    "vi": ("vi-VN", "HoaiMy", "NamMinh"),
    "zh": ("zh-CN", "Xiaoxiao Xiaoyi", "Yunxi Yunjian"),
}
# edge-tts splits escaped text at 4,096 bytes, and can then tell only whether the last piece ended cleanly.
_PIECE_BYTES = 4_000
_OFFLINE = "To work offline, use --tts espeak."


class EdgeTts:
    """Speaks through the service, with a connection for each piece of text."""

    lane = Lane("Edge TTS")

    def __init__(self) -> None:
        self._url = os.environ.get("KOBENCH_EDGE_URL") or WSS_URL
        if not re.match(r"wss?://[^/?]", self._url):
            raise InputError("KOBENCH_EDGE_URL must be a WebSocket address, such as ws://127.0.0.1:8000/.")

    @property
    def identity(self) -> dict[str, Any]:
        # Another server's audio must not pass for the service's own.
        if self._url == WSS_URL:
            return {"backend": "edge"}
        return {"backend": "edge", "server": urlsplit(self._url).hostname}

    def voices(self, language: str) -> tuple[Voice, ...]:
        if language not in _VOICES:
            raise InputError(
                f"kobench knows Edge voices for {', '.join(_VOICES)}, and not for '{language}'. "
                "Use --tts espeak or --tts openai:NAME."
            )
        locale, female, male = _VOICES[language]
        return (
            *(Voice(f"{locale}-{name}Neural", "female") for name in female.split()),
            *(Voice(f"{locale}-{name}Neural", "male") for name in male.split()),
        )

    async def speak(self, text: str, language: str, voice: str, speed: float = 1.0) -> Clip:
        """Speak a text. A stalled stream is ended by the scheduler, as edge-tts's timeout does not fire."""
        pieces = split_text(text.encode(errors="ignore").decode(), _PIECE_BYTES, _escaped_size)
        pieces = [piece for piece in pieces if any(character.isalnum() for character in piece)]
        if not pieces:
            raise CallFailed("The text has no words to speak.")
        mp3 = b"".join([await self._fetch(piece, voice, speed) for piece in pieces])
        try:
            return await asyncio.to_thread(read_audio, mp3)
        except UnreadableAudio:
            raise TryAgain("Edge TTS sent audio that cannot be decoded.") from None

    async def close(self) -> None:
        """Do nothing, since each call closes its own connection."""

    async def _fetch(self, text: str, voice: str, speed: float) -> bytes:
        try:
            call = edge_tts.Communicate(text, voice, rate=f"{round((speed - 1) * 100):+d}%")
        except ValueError:
            raise InputError(
                f"'{voice}' is not an Edge voice. A name looks like ko-KR-SunHiNeural."
            ) from None
        # edge-tts has no argument for the address, and appends its own parameters after an ampersand.
        vars(edge_tts.communicate)["WSS_URL"] = (
            self._url if "?" in self._url else f"{self._url}?client=kobench"
        )
        try:
            audio = b"".join([chunk["data"] async for chunk in call.stream() if chunk["type"] == "audio"])
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError):
            raise Unreachable(
                f"Edge TTS cannot be reached at {urlsplit(self._url).hostname}. {_OFFLINE}"
            ) from None
        except aiohttp.ClientResponseError as error:
            raise _refusal(
                error.status, error.headers.get("Retry-After", "") if error.headers else ""
            ) from None
        except SkewAdjustmentError:
            raise _refusal(403, "") from None
        except NoAudioReceived:
            # This is how the service throttles.
            raise RateLimited(f"Edge TTS sent no audio in the voice {voice}.") from None
        except (EdgeTTSException, aiohttp.ClientError, OSError, ValueError, LookupError) as error:
            raise TryAgain(f"The Edge TTS stream broke ({type(error).__name__}).") from None
        # The only sign that the connection closed before the end of the speech: a clean end resets this.
        if call.state["chunk_audio_bytes"]:
            raise TryAgain("The Edge TTS stream ended before the speech did.")
        return audio


def _refusal(status: int, retry_after: str) -> TryAgain:
    message = f"Edge TTS refused the connection (HTTP {status})."
    if status in (429, 503):
        return RateLimited(message, float(retry_after) if retry_after.isdecimal() else None)
    if status >= 500 or status == 408:
        return TryAgain(message)
    # The service turns away outdated clients. If that lasts, the scheduler stops as for a dead server.
    return Unreachable(f"{message} Upgrading the edge-tts package may help. {_OFFLINE}")


def _escaped_size(text: str) -> int:
    return len(escape(text).encode())
