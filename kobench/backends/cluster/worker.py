"""What runs inside each Ray actor."""

import asyncio
from collections.abc import Awaitable
from dataclasses import dataclass, replace
from typing import Any

from kobench import __version__
from kobench.audio.sound import Sound
from kobench.backends.base import ModelSettings, Request
from kobench.backends.specs import open_model, open_synthesizer
from kobench.core.errors import CallFailed, InputError, KobenchError, Stopped, TryAgain
from kobench.core.hashing import fingerprint


@dataclass(frozen=True)
class Recipe:
    """How a worker opens a backend, and the identity that the driver expects of it."""

    spec: str
    settings: ModelSettings
    identity: dict[str, Any]


class Worker:
    """Each backend is opened once and kept. Errors are returned, as Ray would wrap raised ones."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._backends: dict[str, tuple[Any, asyncio.Semaphore]] = {}

    async def version(self) -> str:
        return __version__

    async def respond(self, recipe: Recipe, request: Request) -> Any:
        return await _returning_errors(self._call(recipe, "respond", request))

    async def speak(self, recipe: Recipe, *arguments: Any) -> Any:
        return await _returning_errors(self._call(recipe, "speak", *arguments))

    async def render(self, sound: Sound) -> Any:
        return await _returning_errors(sound.wav())

    async def _call(self, recipe: Recipe, method: str, *arguments: Any) -> Any:
        key = fingerprint(recipe.identity)
        if key not in self._backends:
            settings = replace(
                recipe.settings, arguments={"threads": str(self._threads), **recipe.settings.arguments}
            )
            backend = (open_synthesizer if method == "speak" else open_model)(recipe.spec, settings)
            if backend.identity != recipe.identity:
                raise Stopped(
                    f"A Ray worker has another version of {recipe.spec}. Install the same everywhere."
                )
            self._backends[key] = backend, asyncio.Semaphore(backend.lane.local_slots or 1)
        opened, slots = self._backends[key]
        async with slots:
            return await getattr(opened, method)(*arguments)


async def _returning_errors(work: Awaitable[Any]) -> Any:
    try:
        return await work
    except KobenchError as error:
        kind = next(
            kind for kind in (TryAgain, CallFailed, InputError, KobenchError) if isinstance(error, kind)
        )
        return (Stopped if kind is KobenchError else kind)(str(error))
