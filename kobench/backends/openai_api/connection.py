"""JSON requests to one server over aiohttp, which takes a sixth of the OpenAI client's time for each."""

import io
import json
import os
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any
from urllib.request import getproxies, proxy_bypass

import aiohttp
from pydantic_core import to_json
from yarl import URL

from kobench import __version__
from kobench.backends.openai_api import failures
from kobench.backends.openai_api.endpoint import Endpoint
from kobench.core.errors import Stopped, redact

_HEADER_VARIABLES = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}


class Connection:
    def __init__(self, endpoint: Endpoint, url: str) -> None:
        self._endpoint = endpoint
        self._url = URL(url)
        self._server = redact(url)
        self._proxy = _proxy_for(self._url)
        self._headers = _headers(endpoint, self._url)
        # The scheduler owns concurrency, retries and the deadline.
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=_trust(self._url)), timeout=aiohttp.ClientTimeout()
        )

    async def post(self, route: str, body: dict[str, Any]) -> Any:
        async with self._response(route, body) as response:
            return json.loads(await response.read())

    @asynccontextmanager
    async def stream(self, route: str, body: dict[str, Any]) -> AsyncIterator[AsyncIterator[Any]]:
        async with self._response(route, body) as response:
            yield self._events(response)

    async def close(self) -> None:
        await self._session.close()

    @asynccontextmanager
    async def _response(self, route: str, body: dict[str, Any]) -> AsyncIterator[aiohttp.ClientResponse]:
        url = (self._url / route).with_query(self._url.query)
        data = to_json(body)
        # aiohttp sends a file in pieces, and warns of a megabyte sent whole.
        sent = data if len(data) < 2**20 else io.BytesIO(data)
        try:
            async with self._session.post(url, data=sent, headers=self._headers, proxy=self._proxy) as reply:
                if reply.status >= 300:
                    said = _json_or_text(await reply.read())
                    raise failures.from_status(
                        self._endpoint, self._server, reply.status, said, reply.headers
                    )
                yield reply
        except aiohttp.ClientConnectorCertificateError:
            raise failures.untrusted(self._server) from None
        except aiohttp.ClientConnectorError:
            raise failures.unreachable(self._server) from None
        except (aiohttp.ClientError, OSError):
            raise failures.broken(self._server) from None

    async def _events(self, response: aiohttp.ClientResponse) -> AsyncIterator[Any]:
        """The JSON of each server-sent event."""
        data: list[bytes] = []
        async for line in _lines(response):
            if line.startswith(b"data:"):
                data.append(line.removeprefix(b"data:").strip())
            elif not line and (text := b"\n".join(data)):
                if text.startswith(b"[DONE]"):
                    return
                data.clear()
                event = json.loads(text)
                if isinstance(event, dict) and event.get("error"):
                    raise failures.reported(self._server, event)
                yield event


async def _lines(response: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
    """aiohttp's own line reader refuses a line as long as a few seconds of audio."""
    rest = b""
    async for piece in response.content.iter_any():
        *lines, rest = (rest + piece).split(b"\n")
        for line in lines:
            yield line.removesuffix(b"\r")


def _headers(endpoint: Endpoint, url: URL) -> dict[str, str]:
    headers = {
        "Accept": "application/json",
        "Content-Type": "application/json",
        "User-Agent": f"kobench/{__version__}",
    }
    # A name and password in the address take the key's place.
    if not (url.user or url.password):
        headers["Authorization"] = f"Bearer {endpoint.key()}"
    given = {name: os.environ.get(variable, "").strip() for name, variable in _HEADER_VARIABLES.items()}
    return headers | {name: value for name, value in given.items() if value}


def _proxy_for(url: URL) -> str | None:
    """Looked up once: aiohttp's `trust_env` would do it for every request, in a thread."""
    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(f"{url.host}:{url.port}"):
        return None
    if proxy.startswith("socks"):
        raise Stopped("A SOCKS proxy cannot be used. Name an HTTP one in HTTPS_PROXY, or set NO_PROXY.")
    return proxy if "://" in proxy else f"http://{proxy}"


def _trust(url: URL) -> ssl.SSLContext | bool:
    if url.scheme != "https":
        return True
    import httpx2

    # The certificates that the OpenAI client trusts, so that every route reaches the same servers.
    return httpx2.create_ssl_context()


def _json_or_text(body: bytes) -> Any:
    with suppress(ValueError):
        return json.loads(body)
    return body.decode(errors="replace")
