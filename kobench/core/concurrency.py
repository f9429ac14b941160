"""Working on many items at once, in order and in bounded memory."""

import asyncio
import contextvars
import heapq
import itertools
import math
import os
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

In = TypeVar("In")
Out = TypeVar("Out")

# Items under way at once: enough that one slow item does not idle the servers.
WINDOW = 1024
_MOST_COMPUTING_THREADS = 16
_BACK_OFF = 0.7
# A stray refusal delays only its own call. This many with no answer in between pause the new ones too.
_REFUSALS_OF_A_PAUSE = 3

# Earlier items get free slots first, so they reach later stages while the rest still wait: stages overlap.
_position: ContextVar[int] = ContextVar("position", default=0)


class Limiter:
    """A number of slots that shrinks under rate limits and grows back as calls succeed."""

    def __init__(self, ceiling: int) -> None:
        self.ceiling = ceiling
        self.limit = float(ceiling)
        self._busy = 0
        self._waiting: list[tuple[float, int, asyncio.Future[None]]] = []
        self._arrivals = itertools.count()
        self._round = 0
        self._refusals = 0
        self._paused_until = 0.0

    @asynccontextmanager
    async def slot(self, last: bool = False) -> AsyncIterator[int]:
        """Hold a slot, after every other call if `last`. The value is what `back_off` wants."""
        turn: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, (math.inf if last else _position.get(), next(self._arrivals), turn))
        self._admit()
        try:
            await turn
            yield self._round
        finally:
            if turn.done() and not turn.cancelled():
                self._busy -= 1
                self._admit()

    async def wait_out_pause(self) -> None:
        """Sleep until the server's pause is over, if it has throttled several calls in a row."""
        if self._refusals >= _REFUSALS_OF_A_PAUSE:
            await asyncio.sleep(self._paused_until - time.monotonic())

    def back_off(self, started_in_round: int, pause: float) -> None:
        """Record a throttled call, and take away some slots unless that was done since the call began."""
        self._refusals += 1
        self._paused_until = time.monotonic() + pause
        # Calls that were already in flight report the same overload: shrink once for all of them.
        if started_in_round == self._round:
            self._round += 1
            self.limit = max(1.0, self.limit * _BACK_OFF)

    def recover(self) -> None:
        """Record an answered call, and give back a part of a slot."""
        self._refusals = 0
        self.limit = min(float(self.ceiling), self.limit + 1 / self.limit)

    def _admit(self) -> None:
        while self._waiting and self._busy < int(self.limit):
            turn = heapq.heappop(self._waiting)[2]
            if not turn.cancelled():
                self._busy += 1
                turn.set_result(None)


async def for_each(
    inputs: Iterable[In],
    work: Callable[[In], Awaitable[Out]],
    consume: Callable[[Out], None],
    window: int = WINDOW,
) -> None:
    """Run `work` on many inputs at once and `consume` the results in input order. An error ends it all."""
    failure: asyncio.Future[BaseException] = asyncio.get_running_loop().create_future()
    running: deque[asyncio.Task[Out]] = deque()

    async def start(position: int, value: In) -> Out:
        _position.set(position)
        try:
            return await work(value)
        except Exception as error:
            if not failure.done():
                failure.set_result(error)
                # At once, or the next in line would make calls that are paid for and then thrown away.
                for task in running:
                    if task is not asyncio.current_task():
                        task.cancel()
            raise

    async def consume_oldest() -> None:
        if not running[0].done():
            waited: list[asyncio.Future[Any]] = [running[0], failure]
            await asyncio.wait(waited, return_when=asyncio.FIRST_COMPLETED)
        if failure.done():
            raise failure.result()
        consume(running.popleft().result())

    try:
        for position, value in enumerate(inputs):
            running.append(asyncio.create_task(start(position, value)))
            if len(running) < window:
                # The first requests leave while the window still fills.
                await asyncio.sleep(0)
            if len(running) >= window or failure.done():
                await consume_oldest()
        while running:
            await consume_oldest()
    finally:
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)


def usable_cores() -> int:
    """Count the processor cores that this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


async def compute(work: Callable[[], Out]) -> Out:
    """Do short, processor-bound work off the event loop."""
    return await asyncio.get_running_loop().run_in_executor(_computing_threads(), work)


@cache
def _computing_threads() -> ThreadPoolExecutor:
    # asyncio's own pool has more threads than cores, which lose a quarter of their time over the GIL.
    return ThreadPoolExecutor(min(max(2, usable_cores()), _MOST_COMPUTING_THREADS))


# A forked process has the pool but not its threads.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_computing_threads.cache_clear)


def run_sync(work: Coroutine[Any, Any, Out]) -> Out:
    """Run a coroutine to its end, also inside a notebook, where an event loop is already running."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(contextvars.copy_context().run, asyncio.run, work).result()
    return asyncio.run(work)
