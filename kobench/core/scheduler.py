"""Every model call goes through here: caching, concurrency, retries and the call budget."""

import asyncio
import random
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from kobench.core.cache import Cache
from kobench.core.concurrency import Limiter, for_each
from kobench.core.errors import (
    BadReply,
    CallFailed,
    RateLimited,
    Refused,
    Stopped,
    TimedOut,
    TryAgain,
    Unreachable,
    warn,
)
from kobench.core.outages import Outage, Refusals, RefusalStreak
from kobench.core.secrets import redact
from kobench.core.usage import Usage

Result = TypeVar("Result")

DEFAULT_CONCURRENCY = 8
DEFAULT_TIMEOUT = 120.0
_LONGEST_RETRY_AFTER = 300.0
_PROBE_SECONDS = 20.0
_MOST_BYTES_IN_FLIGHT = 320 * 2**20


@dataclass(frozen=True)
class Lane:
    """The calls to one backend, which share its slots."""

    name: str
    # A model on this machine says how many calls it can work on. Its calls are free and have no timeout.
    local_slots: int | None = None
    # A model and its judge can have one name and two servers.
    role: str = "model"

    @property
    def label(self) -> str:
        return self.name if self.role == "model" else f"{self.name} ({self.role})"


@dataclass(frozen=True)
class Limits:
    """How many calls may be in flight, how long each may take, and how often it is tried."""

    concurrency: int = DEFAULT_CONCURRENCY
    timeout: float = DEFAULT_TIMEOUT
    # The most requests to servers, retries included.
    max_calls: int | None = None
    attempts: int = 8
    # For failures that cost money or minutes: unusable replies and timeouts.
    costly_attempts: int = 4
    rate_limit_attempts: int = 20
    first_wait: float = 0.25
    longest_wait: float = 4.0


_watched: ContextVar[Counter[str] | None] = ContextVar("watched", default=None)


def watch_calls() -> Counter[str]:
    """Count, by lane name, the attempts that the current task and the tasks it starts make from now on."""
    calls: Counter[str] = Counter()
    _watched.set(calls)
    return calls


@dataclass
class _Attempt:
    """The attempt that is running in this task, which its backend can add requests and remarks to."""

    scheduler: "Scheduler"
    lane: Lane
    deadline: asyncio.Timeout
    requests: int = 1
    remarks: list[str] = field(default_factory=list)


_attempt: ContextVar[_Attempt | None] = ContextVar("attempt", default=None)


class _OverBudget(Exception):
    """The attempt needs a request that the budget has no room for."""


def remark(text: str) -> None:
    """Tell the user something about the result of the attempt that is running.

    The text is cached with the result, and is said again whenever that is reused.
    """
    attempt = _attempt.get()
    if attempt:
        attempt.remarks.append(text)
        attempt.scheduler.note(text)


def count_another_request() -> None:
    """Charge one more request to the attempt that is running, and restart its time limit.

    A backend calls this before it sends a request again with a change.
    """
    attempt = _attempt.get()
    if attempt:
        if not attempt.scheduler._spend(attempt.lane):
            raise _OverBudget
        attempt.requests += 1
        if attempt.deadline.when() is not None:
            attempt.deadline.reschedule(asyncio.get_running_loop().time() + attempt.scheduler.limits.timeout)


class BudgetSpent(Stopped):
    """`--max-calls` was reached."""


@dataclass
class _Traffic:
    """What the scheduler knows about one lane's server."""

    limiter: Limiter
    outage: Outage = field(default_factory=Outage)
    refusals: Refusals = field(default_factory=Refusals)
    # A request without audio that has had an answer. Sent again, it shows whether the server still works.
    known_good: Callable[[], Awaitable[Any]] | None = None
    probing: asyncio.Lock = field(default_factory=asyncio.Lock)


@dataclass
class _Call:
    lane: Lane
    # None for a probe, which is not cached.
    key: str | None
    attempt: Callable[[], Awaitable[Any]]
    audio: Callable[[], int] | None = None
    # In this run or an earlier one.
    failed_before: bool = False
    # The cache holds a value that no longer serves.
    replaces: bool = False


@dataclass
class Scheduler:
    """Makes the calls of one command: from the cache where it can, and otherwise within `limits`."""

    cache: Cache
    limits: Limits = field(default_factory=Limits)
    on_note: Callable[[str], None] = warn
    # For a dry run: what is not cached raises `Stopped`, and no model or server is asked anything.
    cache_only: bool = False
    # What `on_note` was told, for the record of the run or build.
    notes: list[str] = field(default_factory=list, init=False)
    usage: dict[str, Usage] = field(default_factory=dict, init=False)
    probes: dict[Lane, Callable[[], Awaitable[object]]] = field(default_factory=dict, init=False)
    # To servers, retries included.
    requests: int = field(default=0, init=False)
    _results: dict[object, "asyncio.Future[Any]"] = field(default_factory=dict, init=False)
    _probed: set[Lane] = field(default_factory=set, init=False)
    _probing: asyncio.Lock = field(default_factory=asyncio.Lock, init=False)
    _bytes: int = field(default=0, init=False)
    _in_flight: set["asyncio.Future[None]"] = field(default_factory=set, init=False)
    _traffic: dict[Lane, _Traffic] = field(default_factory=dict, init=False)
    _stopped: Stopped | None = field(default=None, init=False)
    _keys: WeakValueDictionary[str, asyncio.Lock] = field(default_factory=WeakValueDictionary, init=False)

    async def call(
        self,
        lane: Lane,
        key: str,
        attempt: Callable[[], Awaitable[Any]],
        usable: Callable[[Any], bool] = lambda _: True,
        audio: Callable[[], int] | None = None,
    ) -> Any:
        """Return the JSON value of `attempt`, from the cache if `key` is there and still `usable`.

        `key` must cover everything that the value depends on. Raises `CallFailed` when this call is
        lost, which is never cached, and `Stopped` when every call would be. `audio` gives the bytes
        of audio that an attempt holds.
        """
        call = _Call(lane, key, attempt, audio)
        lock = self._keys.setdefault(key, asyncio.Lock())
        async with lock:
            cached = self.cache.get(key)
            if cached is not None and usable(cached):
                self._streak(call).has_answer = True
                self.note(*self.cache.get(f"remarks:{key}") or ())
                value = cached
            elif self.cache_only:
                raise Stopped("A dry run makes no call.")
            else:
                call.failed_before, call.replaces = bool(self.cache.get(f"failed:{key}")), cached is not None
                await self._preflight(lane)
                value = await self._retry(call)
        if audio is None:
            self._traffic_of(lane).known_good = attempt
        return value

    async def once(self, name: object, work: Callable[[], Awaitable[Result]]) -> Result:
        """Do `work` the first time that `name` is asked for. Every caller gets its result or its error."""
        if name not in self._results:
            self._results[name] = asyncio.ensure_future(work())
        result: Result = await asyncio.shield(self._results[name])
        return result

    async def probe(self, lane: Lane, attempt: Callable[[], Awaitable[Result]]) -> Result | None:
        """Make a call that is never cached. It gives None if it fails, or if the budget is spent."""
        if self.cache_only or not (lane.local_slots or self.may_request):
            return None
        with suppress(TimeoutError, CallFailed):
            async with asyncio.timeout(None if lane.local_slots else _PROBE_SECONDS):
                result: Result = await self._retry(_Call(lane, None, attempt))
                return result
        return None

    def note(self, *texts: str) -> None:
        """Pass texts to `on_note` and keep them in `notes`, leaving out those that were said before."""
        for text in texts:
            if text not in self.notes:
                self.notes.append(text)
                self.on_note(text)

    def count(
        self,
        lane: Lane,
        model: str | None,
        input_tokens: int | None,
        output_tokens: int | None,
        input_audio_tokens: int | None = None,
        output_audio_tokens: int | None = None,
    ) -> None:
        """Add a reply's tokens to its lane's usage, and say if another model has begun to answer there."""
        if not (model or input_tokens or output_tokens):
            return
        usage = self.usage.setdefault(lane.label, Usage())
        counts = (input_tokens, output_tokens, input_audio_tokens, output_audio_tokens)
        usage.add(Usage([], *(count or 0 for count in counts)))
        if model and model not in usage.served_models:
            usage.served_models.append(model)
            if len(usage.served_models) == 2:
                self.note(
                    f"The model behind {lane.label} changed within this run: some replies are from "
                    f"{usage.served_models[0]} and some from {model}."
                )

    async def _preflight(self, lane: Lane) -> None:
        """Run the probes ahead of a call on `lane`. Other calls wait here."""
        if lane in self._probed and self._probed.issuperset(self.probes) and not self._probing.locked():
            return
        async with self._probing:
            waiting = [other for other in self.probes if other not in self._probed]
            self._probed |= {lane, *waiting}
            local = [other for other in waiting if other.local_slots and other != lane]
            # The call is its own lane's probe, unless it would first wait for a model to be downloaded.
            hosted = [other for other in waiting if not other.local_slots and (other != lane or local)]
            for lanes in (hosted, local):
                await for_each(lanes, self._probe, lambda _: None)

    async def _probe(self, lane: Lane) -> None:
        async def attempt() -> None:
            try:
                await self.probes[lane]()
            except (Unreachable, RateLimited):
                raise
            except CallFailed:
                # It may be about the probe alone. The real calls will tell.
                pass

        await self.probe(lane, attempt)

    async def _retry(self, call: _Call) -> Any:
        """Attempt a call until it is answered, its attempts are spent, or the server is given up."""
        lane = call.lane
        traffic, key = self._traffic_of(lane), call.key or "probe"
        failures: Counter[type[TryAgain]] = Counter()
        if call.failed_before and not self._streak(call).has_answer:
            # New calls go first, to show that the server works.
            await asyncio.sleep(self.limits.first_wait)
        while True:
            try:
                async with traffic.limiter.slot(last=call.failed_before) as round_started:
                    if not failures and not self._stopped:
                        await traffic.limiter.wait_out_pause()
                    if failures or not traffic.outage.holds_new_calls or self._stopped:
                        return await self._attempt(call)
                await traffic.outage.over.wait()
            except _OverBudget:
                continue
            except TryAgain as error:
                is_news = not failures and self._note_failure(call)
                failures[type(error)] += 1
                spent = failures[type(error)] >= self._attempts_for(error)
                traffic.outage.note(key, error, is_news=is_news, attempts_spent=spent)
                if traffic.outage.is_fatal(key, spent, patience=2.5 * self.limits.longest_wait):
                    advice = "Check the server, its address and --timeout, then run the same command again."
                    raise self._stop(
                        Stopped(redact(f"{lane.label} keeps failing. {error} {advice}"))
                    ) from None
                if spent:
                    failure = BadReply if isinstance(error, BadReply) else CallFailed
                    raise failure(redact(str(error))) from None
                wait = self._wait_after(error, failures.total())
                if isinstance(error, RateLimited):
                    traffic.limiter.back_off(round_started, wait)
                await asyncio.sleep(wait)
            except CallFailed:
                traffic.outage.end()
                raise

    def _traffic_of(self, lane: Lane) -> _Traffic:
        if lane not in self._traffic:
            self._traffic[lane] = _Traffic(Limiter(lane.local_slots or self.limits.concurrency))
        return self._traffic[lane]

    def _streak(self, call: _Call) -> RefusalStreak:
        return self._traffic_of(call.lane).refusals.streaks[call.audio is not None]

    def _note_failure(self, call: _Call) -> bool:
        """Remember that a call failed, and say whether that is news."""
        if call.key:
            self.cache.put(f"failed:{call.key}", True)
        return not call.failed_before

    async def _attempt(self, call: _Call) -> Any:
        """Make one attempt as soon as it may be sent, and cache its value."""
        lane, traffic, streak = call.lane, self._traffic_of(call.lane), self._streak(call)
        size = call.audio() if call.audio else 0
        await self._wait_for_room(call, size)
        # A probe has no key, and goes through: it may be the one that shows the server to work.
        while call.key and traffic.refusals.stop(streak):
            await self._stop_unless_it_works(call)
            await self._wait_for_room(call, size)
        while not self._spend(lane):
            # Calls in flight are paid for: let them reach the cache before everything is cancelled.
            if not self._in_flight:
                advice = "Run the same command again to go on."
                raise self._stop(BudgetSpent(f"Stopped at --max-calls {self.limits.max_calls}. {advice}"))
            await asyncio.wait(set(self._in_flight))
        finished: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._in_flight.add(finished)
        self._bytes += size
        streak.in_flight += 1
        attempt = _Attempt(self, lane, asyncio.timeout(None if lane.local_slots else self.limits.timeout))
        token = _attempt.set(attempt)
        try:
            async with attempt.deadline:
                value = await call.attempt()
            if call.key:
                if attempt.remarks or call.replaces:
                    self.cache.put(f"remarks:{call.key}", attempt.remarks)
                self.cache.put(call.key, value)
                traffic.refusals.end(streak)
        except TimeoutError:
            raise TimedOut(
                f"{lane.label} gave no reply within {self.limits.timeout:g} s (--timeout)."
            ) from None
        except Refused as error:
            traffic.refusals.note(streak, error, attempt.requests, is_news=self._note_failure(call))
            raise
        except Stopped as error:
            raise self._stop(error) from None
        finally:
            _attempt.reset(token)
            self._in_flight.discard(finished)
            self._bytes -= size
            streak.in_flight -= 1
            finished.set_result(None)
        traffic.limiter.recover()
        traffic.outage.end()
        return value

    async def _stop_unless_it_works(self, call: _Call) -> None:
        """Stop the work for its many refusals, unless the server still answers a request that it once did."""
        traffic, streak = self._traffic_of(call.lane), self._streak(call)
        refusals = traffic.refusals
        async with traffic.probing:
            if traffic.known_good and refusals.may_be_bad_items(streak):
                # Not through `_retry`: the calls waiting here may hold every slot.
                with suppress(CallFailed, _OverBudget):
                    await self._attempt(_Call(call.lane, None, traffic.known_good))
                    refusals.known_to_work = True
            if refusals.stop(streak):
                advice = "If only some items are at fault, the same command goes on to the others."
                raise self._stop(
                    Stopped(f"{refusals.total} requests in a row were refused. {refusals.last} {advice}")
                )

    async def _wait_for_room(self, call: _Call, size: int) -> None:
        """Wait while the server may be refusing everything, or too much audio is in flight."""
        refusals, streak = self._traffic_of(call.lane).refusals, self._streak(call)
        while not self._stopped:
            pause = None if call.lane.local_slots else refusals.first_wave_pause(streak)
            is_too_much_audio = self._bytes > 0 and self._bytes + size > _MOST_BYTES_IN_FLIGHT
            if not (pause or refusals.hold(streak) or is_too_much_audio):
                return
            await asyncio.wait(set(self._in_flight), timeout=pause, return_when=asyncio.FIRST_COMPLETED)

    @property
    def may_request(self) -> bool:
        """Whether another request may be sent to a server: this is no dry run, and the budget has room."""
        return not self.cache_only and (
            self.limits.max_calls is None or self.requests < self.limits.max_calls
        )

    def _spend(self, lane: Lane) -> bool:
        """Count one attempt, if the budget has room for it."""
        if self._stopped:
            raise self._stopped.with_traceback(None)
        if not lane.local_slots:
            if not self.may_request:
                return False
            self.requests += 1
        watched = _watched.get()
        if watched is not None:
            watched[lane.name] += 1
        return True

    def _attempts_for(self, error: TryAgain) -> int:
        if isinstance(error, BadReply | TimedOut):
            return self.limits.costly_attempts
        return self.limits.rate_limit_attempts if isinstance(error, RateLimited) else self.limits.attempts

    def _wait_after(self, error: TryAgain, failures: int) -> float:
        if isinstance(error, RateLimited) and error.retry_after is not None:
            if error.retry_after > _LONGEST_RETRY_AFTER:
                advice = f"It asks for a pause of {error.retry_after:g} s: run the same command after that."
                raise self._stop(Stopped(redact(f"{error} {advice}")))
            return error.retry_after
        wait = min(self.limits.longest_wait, self.limits.first_wait * 2.0 ** (failures - 1))
        return wait * random.uniform(0.5, 1)

    def _stop(self, reason: Stopped) -> Stopped:
        self._stopped = self._stopped or reason
        for traffic in self._traffic.values():
            traffic.outage.end()
        return self._stopped
