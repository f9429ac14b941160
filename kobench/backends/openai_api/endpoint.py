"""Where a model is served, and with which key."""

import itertools
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, Protocol, Self, TypeVar
from urllib.parse import urlsplit

from kobench.backends.base import ModelSettings
from kobench.core.errors import InputError, Stopped, redact
from kobench.core.scheduler import Lane

if TYPE_CHECKING:
    from openai import AsyncOpenAI

OPENAI_URL = "https://api.openai.com/v1"
Client = TypeVar("Client")


class _Closable(Protocol):
    async def close(self) -> None: ...


Connected = TypeVar("Connected", bound=_Closable)


@dataclass(frozen=True)
class Endpoint:
    model: str
    urls: tuple[str, ...]
    key_variable: str = "OPENAI_API_KEY"

    @classmethod
    def parse(cls, name: str, settings: ModelSettings) -> Self:
        """`NAME@URL` gives one model a server of its own, ahead of `--base-url` and the environment."""
        model, at, rest = name.partition("@http")
        urls = ("http" + rest,) if at else settings.base_urls
        urls = urls or (os.environ.get("OPENAI_BASE_URL") or OPENAI_URL,)
        for url in urls:
            if not _is_web_address(url):
                raise InputError(
                    f"{redact(url)!r} is not a server's address. Write it as http://HOST:PORT/v1."
                )
        key_variable = settings.arguments.get("api_key_env", cls.key_variable)
        return cls(model, tuple(url.rstrip("/") for url in urls), key_variable)

    @property
    def identity(self) -> dict[str, Any]:
        # One name can mean different weights on different servers. Further URLs are replicas of the first.
        return {"model": self.model, "server": redact(self.urls[0])}

    def lane(self, role: str) -> Lane:
        return Lane(f"{role}:{self.model}")

    def key(self) -> str:
        key = os.environ.get(self.key_variable, "").strip()
        if not key and OPENAI_URL in self.urls:
            raise Stopped(f"{self.key_variable} is not set. Set it, or name another server with --base-url.")
        if not (key.isascii() and key.isprintable()):
            raise Stopped(f"{self.key_variable} holds characters that no key has. Set it again.")
        # Local servers want no key, but the client insists on one.
        return key or "none"


class Rotation(Generic[Client]):
    """A client for each server, made on first use. Taking turns spreads the load and the retries."""

    def __init__(self, urls: tuple[str, ...], connect: Callable[[str], Client]) -> None:
        self._turns = itertools.cycle(urls)
        self._connect = connect
        self.opened: dict[str, Client] = {}

    def next(self) -> tuple[str, Client]:
        url = next(self._turns)
        if url not in self.opened:
            self.opened[url] = self._connect(url)
        return url, self.opened[url]


class Served(Generic[Connected]):
    """What the chat, transcription and speech backends share."""

    def __init__(
        self, name: str, settings: ModelSettings, role: str, connect: Callable[[Endpoint, str], Connected]
    ) -> None:
        self.endpoint = Endpoint.parse(name, settings)
        self.lane = self.endpoint.lane(role)
        self.clients = Rotation(self.endpoint.urls, partial(connect, self.endpoint))

    async def close(self) -> None:
        while self.clients.opened:
            await self.clients.opened.popitem()[1].close()


class ServedThroughClient(Served["AsyncOpenAI"]):
    def __init__(self, name: str, settings: ModelSettings, role: str) -> None:
        super().__init__(name, settings, role, _openai_client)


def _openai_client(endpoint: Endpoint, url: str) -> "AsyncOpenAI":
    from openai import AsyncOpenAI

    # The scheduler owns retries and the deadline.
    return AsyncOpenAI(base_url=url, api_key=endpoint.key(), max_retries=0, timeout=None)


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
