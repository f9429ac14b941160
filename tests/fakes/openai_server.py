"""A loopback server that speaks the OpenAI protocol, faults included.

    with FakeOpenAI(chat=lambda call: "Paris") as server:
        kobench("eval", "--model", "openai:m", "--base-url", server.url, ...)

A handler gets a `Call` and returns text, a dict (sent as JSON text, for structured output), audio bytes
(speech route), or one of `Completion`, `Raw`, `Stream`, `Reset` and `Hang`. It may be async.
"""

import asyncio
import base64
import inspect
import io
import json
import time
from dataclasses import dataclass, field

import soundfile
from aiohttp import web

from tests.fakes.loopback import Loopback


@dataclass
class Call:
    route: str
    body: dict
    headers: dict
    query: dict
    at: float = field(default_factory=time.monotonic)

    @property
    def messages(self):
        return self.body.get("messages", [])

    @property
    def text(self):
        """The text of the last message, or the input of a speech request."""
        return text_of(self.messages[-1]) if self.messages else self.body.get("input", "")

    @property
    def audio(self):
        """The bytes of the last message's audio, or of a transcription's file, or None."""
        return audio_of(self.messages[-1]) if self.messages else self.body.get("file")

    @property
    def samples(self):
        """The audio decoded, as `(samples, rate)`."""
        return soundfile.read(io.BytesIO(self.audio), dtype="float32")

    @property
    def schema(self):
        """The class name of the structured output that an agent asks for."""
        return self.body.get("response_format", {}).get("json_schema", {}).get("name")

    @property
    def payload(self):
        """The JSON that an agent sent as its data."""
        return json.loads(text_of(next(each for each in self.messages if each["role"] == "user")))


def text_of(message):
    content = message["content"]
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content if part["type"] == "text")


def audio_of(message):
    for part in [] if isinstance(message["content"], str) else message["content"]:
        if part["type"] == "input_audio":
            return base64.b64decode(part["input_audio"]["data"].rpartition(",")[2])
        if part["type"] == "audio_url":
            return base64.b64decode(part["audio_url"]["url"].partition(",")[2])
    return None


@dataclass
class Completion:
    content: str | None
    finish_reason: str = "stop"
    refusal: str | None = None
    audio: bytes | None = None
    top_logprobs: dict | None = None

    def body(self):
        message = {"role": "assistant", "content": self.content, "refusal": self.refusal}
        if self.audio is not None:
            data = base64.b64encode(self.audio).decode()
            message |= {"content": None, "audio": {"id": "a", "data": data, "transcript": self.content}}
        choice = {"index": 0, "message": message, "finish_reason": self.finish_reason}
        if self.top_logprobs:
            top = [{"token": token, "logprob": value} for token, value in self.top_logprobs.items()]
            choice["logprobs"] = {"content": [{**top[0], "top_logprobs": top}]}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        return {"id": "c", "object": "chat.completion", "created": 0, "model": "m", "usage": usage} | {
            "choices": [choice]
        }


@dataclass
class Raw:
    body: str
    status: int = 200
    headers: dict | None = None
    content_type: str = "application/json"


def http_error(status, message="failed", code=None, headers=None):
    return Raw(json.dumps({"error": {"message": message, "code": code}}), status, headers)


@dataclass
class Stream:
    """Server-sent deltas, `pause` seconds apart. Without a finish reason, the stream is cut off."""

    deltas: list
    finish_reason: str | None = "stop"
    pause: float = 0


class Reset:
    """Drop the connection."""


class Hang:
    """Never answer."""


class FakeOpenAI:
    def __init__(self, chat=None, speech=None, transcription=None, latency=0, keep_calls=True, tls=None):
        self.chat, self.speech, self.transcription = chat, speech, transcription
        self.latency = latency
        self.calls = []
        # What Ollama's own route says of the model.
        self.capabilities = ["completion", "audio"]
        # What the free routes say, by path, such as "/v1/models". A value may be a function.
        self.descriptions = {}
        self.in_flight = self.most_in_flight = 0
        self._keep_calls, self._tls = keep_calls, tls

    def __enter__(self):
        app = web.Application(client_max_size=2**30)
        app.router.add_post("/v1/{route:.+}", self._serve)
        app.router.add_post("/api/show", self._show)
        app.router.add_get("/{route:.+}", self._describe)
        self._server = Loopback(app, self._tls)
        self.url = f"{'https' if self._tls else 'http'}://127.0.0.1:{self._server.port}/v1"
        return self

    def __exit__(self, *_):
        self._server.stop()

    async def _show(self, _):
        return web.json_response({"capabilities": self.capabilities})

    async def _describe(self, request):
        if request.path not in self.descriptions:
            raise web.HTTPNotFound
        description = self.descriptions[request.path]
        return web.json_response(description() if callable(description) else description)

    async def _serve(self, request):
        route = request.match_info["route"]
        if request.content_type.startswith("multipart"):
            form = await request.post()
            body = {
                name: value if isinstance(value, str) else value.file.read() for name, value in form.items()
            }
        else:
            body = json.loads(await request.read())
        handler = {"chat/completions": self.chat, "audio/speech": self.speech}.get(route, self.transcription)
        call = Call(route, body, dict(request.headers), dict(request.query))
        if self._keep_calls:
            self.calls.append(call)
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            await asyncio.sleep(self.latency)
            reply = handler(call) if handler else http_error(404, "no such route")
            return await self._respond(request, route, await reply if inspect.isawaitable(reply) else reply)
        finally:
            self.in_flight -= 1

    async def _respond(self, request, route, reply):
        match reply:
            case Hang():
                await asyncio.Event().wait()
            case Reset():
                request.transport.abort()
                return web.Response()
            case Raw(body, status, headers, content_type):
                return web.Response(text=body, status=status, headers=headers, content_type=content_type)
            case Stream():
                return await self._stream(request, reply)
            case bytes():
                return web.Response(body=reply, content_type="audio/wav")
            case str() if route != "chat/completions":
                reply = {"text": reply}
        if route != "chat/completions":
            return web.json_response(reply)
        if not isinstance(reply, Completion):
            reply = Completion(reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False))
        return web.json_response(reply.body())

    async def _stream(self, request, stream):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        choices = [{"index": 0, "delta": delta} for delta in stream.deltas]
        if stream.finish_reason:
            choices.append({"index": 0, "delta": {}, "finish_reason": stream.finish_reason})
        for choice in choices:
            await asyncio.sleep(stream.pause)
            await response.write(f"data: {json.dumps({'choices': [choice]})}\n\n".encode())
        if stream.finish_reason and json.loads(await request.read()).get("stream_options", {}).get(
            "include_usage"
        ):
            await response.write(f"data: {json.dumps(Completion('').body() | {'choices': []})}\n\n".encode())
        if stream.finish_reason:
            await response.write(b"data: [DONE]\n\n")
        return response
