"""The connection to an OpenAI-compatible server, through the `openai` SDK, and the key that it may be sent.

The SDK is imported at the first request, since that takes half a second. Its retries are off: the scheduler
owns retries, deadlines and concurrency.
"""

import asyncio
import base64
import itertools
import json
import os
import ssl
import time
import uuid
from collections.abc import AsyncGenerator, AsyncIterator, Collection, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, nullcontext, suppress
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

from pydantic_core import to_json

from kobench import __version__
from kobench.audio.sound import Sound
from kobench.backends.base import ModelSettings
from kobench.backends.calls import wav_size
from kobench.backends.openai_api.providers import (
    HEARS_30_SECONDS,
    MEGABYTE,
    OPENAI,
    VLLM,
    Negotiator,
    Rejection,
    provider_at,
)
from kobench.core import trust
from kobench.core.errors import InputError, Stopped, TryAgain, Unreachable, read_key
from kobench.core.scheduler import Lane, remark
from kobench.core.secrets import redact

if TYPE_CHECKING:
    from openai import AsyncOpenAI

OPENAI_URL = "https://api.openai.com/v1"
# Stands in a JSON body where the base64 of a clip goes.
CLIP = uuid.uuid4().hex
_KEY_VARIABLE = "OPENAI_API_KEY"
_PIECE = 3 * 2**16
_WAV_HEADER = 44
_WEIGHTS = (".safetensors", ".bin", ".gguf", ".pt")


class ServedModel:
    """A model on a server, or on replicas that take turns. Each route is a subclass."""

    def __init__(self, kind: str, name: str, settings: ModelSettings, given: Collection[str] = ()) -> None:
        """Choose the model's servers and their keys. No connection is made yet.

        An address in `NAME@URL` comes ahead of the settings and the environment. `given` names the request
        fields that the user set.
        """
        self.model, spec_url = split_address(name)
        urls = (spec_url,) if spec_url else settings.base_urls
        urls = urls or (os.environ.get("OPENAI_BASE_URL") or OPENAI_URL,)
        self.provider = provider_at(web_address(urls[0]).hostname or "")
        named = settings.named_key(has_own_server=bool(spec_url))
        self._replicas = [_Replica(url, _key_variable(url, named, settings), settings.flag) for url in urls]
        self._turns = itertools.cycle(self._replicas)
        # One name can mean different weights on different servers. Further URLs are replicas of the first.
        self.address = {"model": self.model, "server": redact(urls[0].rstrip("/")), **settings.version}
        self.identity: dict[str, Any] = {"backend": kind, **self.address}
        self.lane = Lane(f"{kind}:{self.model}", role=settings.role)
        changes = self.provider.from_the_start if self.provider else frozenset()
        advice = settings.key_advice(self._replicas[-1].key_variable, self.address["server"])
        self.negotiator = Negotiator(self.lane.label, advice, given, changes)
        # Long clips take turns, since decoding and degrading one takes ten times the memory of its result.
        self._decoding = asyncio.Lock()

    async def wav(self, sound: Sound) -> bytes:
        """Make the WAV file to send, and warn if it is more than the server is known to take."""
        async with self._decoding if wav_size(sound) > 8 * MEGABYTE else nullcontext():
            wav = await sound.wav()
        name, limiting = self.lane.label, self.provider or VLLM
        if limiting.most_bytes and len(wav) > limiting.most_bytes:
            limit = f"{limiting.most_bytes // MEGABYTE} MB, the most that {limiting.name} is known to take"
            remark(f"Some clips for {name} are larger than {limit}. See --max-audio-seconds.")
        bytes_a_second = int.from_bytes(wav[28:32], "little")
        if len(wav) - _WAV_HEADER > 30 * bytes_a_second:
            longer = f"Some clips for {name} are longer than 30 seconds"
            if HEARS_30_SECONDS.search(self.model):
                remark(f"{longer}, and this model hears only the first 30. See --max-audio-seconds.")
            elif not self.provider and self.identity["backend"] == "openai":
                remark(f"{longer}. Some served models cut audio there with no error: check that it does not.")
        return wav

    @asynccontextmanager
    async def client(self) -> AsyncIterator["AsyncOpenAI"]:
        """Lend the SDK's client for the next replica, and turn the SDK's errors into kobench's."""
        replica = next(self._turns)
        with replica.errors():
            yield replica.client()

    async def post(self, route: str, body: dict[str, Any], clips: Sequence[bytes] = ()) -> Any:
        """Send a JSON body, with `clips` in the places of `CLIP`, and return the reply's JSON."""
        async with self.client() as client:
            with _JsonWithClips(body, clips) as content:
                reply = await client.post(route, cast_to=bytes, content=content, options=content.options)
        return read_json(reply)

    async def stream(
        self, route: str, body: dict[str, Any], clips: Sequence[bytes]
    ) -> AsyncGenerator[Any, None]:
        """Send a JSON body as `post` does, and yield the JSON of each event in the reply."""
        from openai import AsyncStream

        async with self.client() as client:
            with _JsonWithClips(body, clips) as content:
                events = await client.post(
                    route,
                    cast_to=object,
                    content=content,
                    options=content.options,
                    stream=True,
                    stream_cls=AsyncStream[object],
                )
            async with events:
                async for event in events:
                    yield event

    async def served_version(self) -> Any:
        """Get what the server says is behind the name, from its free routes. None where it says nothing."""
        if self.provider:
            # A hosted service's list does not change with the weights. Its replies name the snapshot.
            return None
        with suppress(LookupError, TypeError, AttributeError):
            return await self._evidence()
        return None

    async def _evidence(self) -> Any:
        """Pick what changes with the weights, and not with a restart, from what the server lists."""
        listing, server_time = await self._describe("models")
        listed, names = listing.get("data") or [], (self.model, f"{self.model}:latest")
        entry: dict[str, Any] = next((entry for entry in listed if entry["id"] in names), {})
        if not entry and len(listed) == 1:
            # A server with one model, such as llama.cpp, answers to any name.
            entry = listed[0]
        # vLLM and SGLang give the path or Hub id that they loaded. llama.cpp gives it on a route of its own.
        path = entry.get("root")
        if "meta" in entry:
            properties, _ = await self._describe("../props")
            path = properties.get("model_path") or entry["id"]
        if path and (path != self.model or path.startswith("/")):
            return [path, entry.get("meta"), _file_states(path) if self._is_on_this_machine else []]
        ollama, _ = await self._describe("../api/tags")
        for tag in ollama.get("models") or ():
            if tag["name"] in names:
                return tag["digest"]
        stated = {name: entry[name] for name in ("digest", "revision", "version") if entry.get(name)}
        if entry and entry["id"] not in names:
            stated["id"] = entry["id"]
        # Some servers give the time of the request, or of their own start, as a model's time of creation.
        created = entry.get("created")
        is_fixed = created and created < server_time - 1 and entry.get("owned_by") not in ("vllm", "sglang")
        return stated or (created if is_fixed else None)

    async def _describe(self, route: str) -> tuple[Any, float]:
        """Get a free route's JSON, which is `{}` where there is none, and the time by the server's clock."""
        from httpx2 import Response

        replica = self._replicas[0]
        try:
            with replica.errors():
                response = await replica.client().get(route, cast_to=Response)
            date = response.headers.get("date")
            return response.json(), parsedate_to_datetime(date).timestamp() if date else time.time()
        except Rejection as rejection:
            if rejection.status >= 500 or rejection.status == 429:
                raise TryAgain(f"{self.lane.label} answered HTTP {rejection.status}.") from None
        except ValueError:
            pass
        return {}, time.time()

    @property
    def is_paid(self) -> bool:
        """Whether its requests carry a key."""
        return any(read_key(replica.key_variable) for replica in self._replicas)

    @property
    def _is_on_this_machine(self) -> bool:
        return self._replicas[0].url.hostname in ("localhost", "127.0.0.1", "::1")

    async def close(self) -> None:
        for replica in self._replicas:
            await replica.close()


def _file_states(path: str) -> list[tuple[str, int, int]]:
    """List the name, size and time of a file, or of a folder's weights, where this machine has them."""
    place = Path(path)
    with suppress(OSError, ValueError):
        if place.is_absolute():
            files = [place]
            if place.is_dir():
                files = sorted(file for file in place.iterdir() if file.suffix in _WEIGHTS)
            return [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return []


def _key_variable(url: str, named: str | None, settings: ModelSettings) -> str:
    """Choose the variable whose key this address may be sent, or "" for none."""
    if named is not None and settings.key_is_typed:
        return named
    default_servers = (OPENAI_URL, os.environ.get("OPENAI_BASE_URL", "").rstrip("/"))
    is_default_server = url.rstrip("/") in default_servers or trust.is_typed_server(url)
    return _KEY_VARIABLE if is_default_server and named in (None, _KEY_VARIABLE) else ""


class _Replica:
    """One address, the variable of its key, and the SDK's client for it."""

    def __init__(self, url: str, key_variable: str, flag: str) -> None:
        self.url, self.key_variable, self._flag = web_address(url), key_variable, flag
        self._client: AsyncOpenAI | None = None

    def client(self) -> "AsyncOpenAI":
        if self._client is None:
            self._client = self._connect()
        return self._client

    def _connect(self) -> "AsyncOpenAI":
        key = read_key(self.key_variable)
        at_openai = provider_at(self.url.hostname or "") is OPENAI
        if at_openai and not self.key_variable:
            raise Stopped(f"OpenAI needs a key. Name its variable with {self._flag} api_key_env=NAME.")
        if at_openai and not key:
            raise Stopped(f"{self.key_variable} is not set. Set it, or name another server with --base-url.")
        proxy = getproxies().get(self.url.scheme) or getproxies().get("all", "")
        if proxy.startswith("socks") and not proxy_bypass(self.url.hostname or ""):
            raise Stopped("A SOCKS proxy cannot be used. Name an HTTP one in HTTPS_PROXY, or set NO_PROXY.")
        import httpx2
        import openai

        headers: dict[str, Any] = {"User-Agent": f"kobench/{__version__}"}
        if self.key_variable != _KEY_VARIABLE and not at_openai:
            # The SDK takes these from the environment. They belong with OPENAI_API_KEY.
            custom = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
            names = [line.partition(":")[0].strip() for line in custom]
            headers |= dict.fromkeys(["OpenAI-Organization", "OpenAI-Project", *names], openai.omit)
            headers["Authorization"] = f"Bearer {key or 'none'}"
        login, _, host = self.url.netloc.rpartition("@")
        if login:
            # A name and password in the address take the key's place.
            headers["Authorization"] = f"Basic {base64.b64encode(unquote(login).encode()).decode()}"
        return openai.AsyncOpenAI(
            api_key=key or "none",
            admin_api_key="",
            base_url=self.url._replace(netloc=host, query="").geturl(),
            default_query=dict(parse_qsl(self.url.query)),
            default_headers=headers,
            max_retries=0,
            timeout=None,
            # The SDK's default transport takes twice the processor time for a request.
            http_client=openai.DefaultAioHttpClient(limits=httpx2.Limits(max_connections=0), timeout=None),
        )

    @contextmanager
    def errors(self) -> Iterator[None]:
        """Raise a server's error as a `Rejection`, and a failed connection as the scheduler knows it."""
        import openai

        try:
            yield
        except openai.APIStatusError as error:
            raise Rejection(error.status_code, error.body, error.response.headers) from None
        except (openai.APIConnectionError, OSError) as error:
            raise self._connection_failure(error) from None
        except openai.APIError as error:
            raise Rejection.inside({"error": error.body}) from None

    def _connection_failure(self, error: Exception) -> Exception:
        from aiohttp import ClientConnectorError

        address, chain = redact(self.url.geturl()), list(causes(error))
        if any(isinstance(cause, ssl.SSLCertVerificationError) for cause in chain):
            advice = "Name its authority's file in SSL_CERT_FILE."
            return Stopped(f"The certificate of {address} is not trusted. {advice}")
        if any(isinstance(cause, ClientConnectorError | ConnectionRefusedError) for cause in chain):
            return Unreachable(f"Nothing answers at {address}.")
        return TryAgain(f"The connection to {address} broke.")

    async def close(self) -> None:
        if self._client is not None:
            await self._client.close()
            self._client = None


class _JsonWithClips:
    """A JSON body that encodes each clip as it is sent, so that it holds the clip once and not four times."""

    def __init__(self, body: dict[str, Any], clips: Sequence[bytes]) -> None:
        self._texts, self._clips = to_json(body).split(CLIP.encode()), clips
        size = sum(map(len, self._texts)) + sum((len(clip) + 2) // 3 * 4 for clip in clips)
        self.options: Any = {"headers": {"Content-Length": str(size)}}

    async def __aiter__(self) -> AsyncIterator[bytes]:
        pending = b""
        for text, clip in zip(self._texts, [*self._clips, b""], strict=True):
            pending += text
            for start in range(0, len(clip), _PIECE):
                if start:
                    yield pending
                    pending = b""
                pending += base64.b64encode(memoryview(clip)[start : start + _PIECE])
        yield pending

    def __enter__(self) -> "_JsonWithClips":
        return self

    def __exit__(self, *_: object) -> None:
        # The SDK's request objects refer to each other, and would keep the clips until a garbage collection.
        self._clips = ()


def read_json(body: bytes) -> Any:
    """Parse a reply, and raise the error that some servers send with HTTP 200."""
    reply = json.loads(body)
    if isinstance(reply, dict) and reply.get("error") and not reply.get("choices"):
        raise Rejection.inside(reply)
    return reply


@contextmanager
def expecting(what: str) -> Iterator[None]:
    """Treat a reply of the wrong shape, met inside the block, as a fault that may pass."""
    try:
        yield
    except (LookupError, TypeError, AttributeError, ValueError):
        raise TryAgain(f"The server sent a reply that is not {what}.") from None


def split_address(name: str) -> tuple[str, str | None]:
    """Split `NAME@URL` into the two. The URL is None where there is only a name."""
    model, at, rest = name.partition("@http")
    return model, f"http{rest}" if at else None


def web_address(text: str) -> SplitResult:
    """Parse a server's address, or say how one is written."""
    with suppress(ValueError):
        url = urlsplit(text.rstrip("/"))
        if url.scheme in ("http", "https") and url.hostname and url.port != 0 and text.isprintable():
            return url
    raise InputError(f"{redact(text)!r} is not a server's address. Write it as http://HOST:PORT/v1.")


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """Yield an error and each error that led to it."""
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__
