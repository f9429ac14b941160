"""A loopback server that speaks Edge TTS's protocol, and answers with MP3 of espeak's speech."""

import asyncio
import io
import re
from dataclasses import dataclass
from xml.etree import ElementTree

import av
from aiohttp import web

from kobench.backends.espeak import Espeak, synthesize
from tests.fakes.loopback import Loopback

_FEMALE = re.compile("SunHi|Aria|Jenny|Nanami|Elvira")


@dataclass(frozen=True)
class EdgeCall:
    text: str
    # Such as ko-KR-SunHiNeural.
    voice: str
    speed: float

    @property
    def language(self):
        return self.voice.split("-")[0]


def espeak_speech(call, text=None):
    gender = "female" if _FEMALE.search(call.voice) else "male"
    voice = next(voice for voice in Espeak().voices(call.language) if voice.gender == gender)
    return synthesize(text or call.text, voice.name, call.speed)


def mp3_bytes(clip):
    """As the service sends it: 24 kHz, 48 kbit/s, bare frames."""
    buffer = io.BytesIO()
    with av.open(buffer, "w", format="mp3", options={"write_xing": "0", "id3v2_version": "0"}) as container:
        options = {"compression_level": "9"}
        stream = container.add_stream("libmp3lame", 24_000, options, layout="mono", bit_rate=48_000)
        frame = av.AudioFrame.from_ndarray(clip.resampled(24_000).samples[None], format="fltp", layout="mono")
        frame.sample_rate = 24_000
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return buffer.getvalue()


class FakeEdge:
    """Use as a context manager, with `.env` (KOBENCH_EDGE_URL) in the environment. `.calls` lists requests.

    `speech(call)` returns the Clip to send. `fault(call)` returns None, "truncate" (a clean close halfway),
    "drop" (a reset halfway), "stall", "no_audio", "garbage" (bytes that are not MP3) or "bad_frame".
    `refuse(number)` returns an HTTP status for that handshake, counted from 1, or None to accept it.
    """

    def __init__(
        self, speech=espeak_speech, fault=lambda call: None, refuse=lambda number: None, latency=0.0
    ):
        self.speech, self.fault, self.refuse, self.latency = speech, fault, refuse, latency
        self.calls = []
        self.handshakes = 0

    def __enter__(self):
        app = web.Application()
        app.router.add_get("/", self._serve)
        self._server = Loopback(app)
        self.url = f"ws://127.0.0.1:{self._server.port}/"
        self.env = {"KOBENCH_EDGE_URL": self.url}
        return self

    def __exit__(self, *_):
        self._server.stop()

    async def _serve(self, request):
        self.handshakes += 1
        if status := self.refuse(self.handshakes):
            return web.Response(status=status, headers={"Retry-After": "0"} if status == 429 else {})
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        try:
            await self._answer(request, socket)
        except (ConnectionError, TypeError):
            return socket  # The client went away.
        await socket.close()
        return socket

    async def _answer(self, request, socket):
        await socket.receive_str()
        voice = ElementTree.fromstring((await socket.receive_str()).partition("\r\n\r\n")[2])[0]
        name = "-".join(re.search(r"\((.+), (.+)\)", voice.get("name")).groups())
        call = EdgeCall(voice[0].text, name, 1 + int(voice[0].get("rate").rstrip("%")) / 100)
        self.calls.append(call)
        fault = self.fault(call)
        await asyncio.sleep(self.latency)
        await socket.send_str("Path:turn.start\r\n\r\n{}")
        if fault == "bad_frame":
            await socket.send_str("no headers here\r\n\r\n")
        audio = {"no_audio": b"", "garbage": b"\0not audio" * 100}.get(fault)
        if audio is None:
            audio = await asyncio.to_thread(lambda: mp3_bytes(self.speech(call)))
        broken = fault in ("truncate", "drop", "stall")
        audio = audio[: len(audio) // 2] if broken else audio
        header = b"X-RequestId:0\r\nContent-Type:audio/mpeg\r\nPath:audio\r\n"
        for start in range(0, len(audio), 4096):
            await socket.send_bytes(len(header).to_bytes(2, "big") + header + audio[start : start + 4096])
        if fault == "drop":
            request.transport.abort()
        elif fault == "stall":
            await socket.receive()
        elif not broken:
            await socket.send_str("Path:turn.end\r\n\r\n{}")
