"""Runs a local model's slow, blocking work off the event loop."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

from kobench.core.errors import KobenchError

Loaded = TypeVar("Loaded")
Out = TypeVar("Out")


class Offloaded(Generic[Loaded]):
    """A model that is loaded on first use, once, and the threads that work with it."""

    def __init__(self, load: Callable[[], Loaded]) -> None:
        self._load = load
        self._loaded: Loaded | None = None
        self._failure: KobenchError | None = None
        self._loading = threading.Lock()

    def get(self) -> Loaded:
        with self._loading:
            if self._failure:
                raise self._failure
            if self._loaded is None:
                try:
                    self._loaded = self._load()
                except KobenchError as error:
                    self._failure = error
                    raise
            return self._loaded

    async def run(self, work: Callable[[Loaded, threading.Event], Out]) -> Out:
        """`work` should end soon after its event is set, which happens when the caller is cancelled."""
        abandoned = threading.Event()
        # A thread of its own: in the loop's shared pool, slow calls would hold up file reads.
        thread = ThreadPoolExecutor(1)
        try:
            return await asyncio.wrap_future(thread.submit(lambda: work(self.get(), abandoned)))
        finally:
            abandoned.set()
            thread.shutdown(wait=False)

    def release(self) -> None:
        self._loaded = self._failure = None
