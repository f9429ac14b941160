"""Telling a server that is down, or refuses everything, from one that only fails some calls.

A failure that is not news, since that call failed in an earlier run too, says nothing about a server that
works. Otherwise a few bad items would keep every rerun from reaching the rest.
"""

import asyncio
import time
from collections import Counter
from dataclasses import dataclass

from kobench.core.errors import BadReply, RateLimited, Refused, TimedOut, TryAgain, Unreachable

# With no answer in between, this many refusals or failed calls stop the work.
_TOO_MANY = 32
# After this many refusals, new calls wait for those in flight, whose slower answers may yet end the streak.
_SUSPICIOUS = 3
# Refusals come quickly, so a server that has been silent for this long is working.
_FIRST_WAVE_SECONDS = 0.5
# A timeout takes minutes to show, so fewer of them are enough.
_WEIGHT_OF_A_TIMEOUT = 4
_ATTEMPTS_TO_CONNECT = 5


@dataclass
class RefusalStreak:
    """The requests of one kind, with or without audio, that were refused since the last was answered."""

    count: int = 0
    in_flight: int = 0
    # Some call of this kind has an answer, if only in the cache.
    has_answer: bool = False


class Refusals:
    """Counts the requests in a row that a server would not take, and says when to hold or stop new ones.

    Requests with and without audio have a streak each, since a server may take only one kind. The two add up,
    unless the server is `known_to_work`: a block of bad items is refused in both kinds too.
    """

    def __init__(self) -> None:
        self.streaks = {has_audio: RefusalStreak() for has_audio in (False, True)}
        self.last: Refused | None = None
        self.known_to_work = False
        self._first_wave_ends: float | None = None

    @property
    def total(self) -> int:
        return sum(streak.count for streak in self.streaks.values())

    def note(self, streak: RefusalStreak, error: Refused, requests: int, *, is_news: bool) -> None:
        """Count a call that was refused after so many requests."""
        if is_news or not streak.has_answer:
            streak.count += requests
            self.last = error

    def end(self, streak: RefusalStreak) -> None:
        """Record that the server answered a request of this kind."""
        streak.count, streak.has_answer = 0, True
        self.known_to_work = False

    def stop(self, streak: RefusalStreak) -> bool:
        """Say whether so many requests were refused that no more of this kind should be sent."""
        counted = streak.count if self.known_to_work else self.total
        return streak.count >= _SUSPICIOUS and counted >= _TOO_MANY

    def may_be_bad_items(self, streak: RefusalStreak) -> bool:
        """Say whether the work would stop only because the two streaks are added up."""
        return streak.has_answer and self.stop(streak) and streak.count < _TOO_MANY

    def hold(self, streak: RefusalStreak) -> bool:
        """Say whether a new request of this kind should wait for one that is in flight."""
        return streak.count >= _SUSPICIOUS and streak.in_flight > 0

    def first_wave_pause(self, streak: RefusalStreak) -> float | None:
        """Give the seconds that a request waits while a server's first ones are out, or None.

        Otherwise a high concurrency would send many requests to a server that refuses them all.
        """
        self._first_wave_ends = self._first_wave_ends or time.monotonic() + _FIRST_WAVE_SECONDS
        unanswered = sum(kind.in_flight + kind.count for kind in self.streaks.values() if not kind.has_answer)
        if streak.has_answer or unanswered < _TOO_MANY or not streak.in_flight:
            return None
        return max(0.0, self._first_wave_ends - time.monotonic()) or None


class Outage:
    """Counts the calls that have failed in a way that may pass, since the server last answered."""

    def __init__(self) -> None:
        self.over = asyncio.Event()
        self._weights: dict[str, int] = {}
        self._failures_to_connect: Counter[str] = Counter()
        self._since = 0.0

    @property
    def holds_new_calls(self) -> bool:
        """Whether so many calls have failed that only retries are sent. Other calls wait for `over`."""
        return sum(self._weights.values()) >= _TOO_MANY

    def note(self, key: str, error: TryAgain, *, is_news: bool, attempts_spent: bool) -> None:
        """Record a failed attempt of the call `key`."""
        if isinstance(error, BadReply):
            # The server did answer.
            self.end()
            return
        if isinstance(error, Unreachable):
            self._failures_to_connect[key] += 1
        # Being told to wait is normal, unless waiting never helps.
        counts = attempts_spent if isinstance(error, RateLimited) else is_news
        if counts:
            if not self._weights:
                self._since = time.monotonic()
            self._weights[key] = _WEIGHT_OF_A_TIMEOUT if isinstance(error, TimedOut | RateLimited) else 1

    def is_fatal(self, key: str, attempts_spent: bool, patience: float) -> bool:
        """Say whether to give the server up, now that the call `key` has failed."""
        if self._failures_to_connect[key] >= _ATTEMPTS_TO_CONNECT:
            return True
        waited_out = (attempts_spent and key in self._weights) or time.monotonic() - self._since >= patience
        return self.holds_new_calls and waited_out

    def end(self) -> None:
        """Forget the failures, and release the calls that were held."""
        self._failures_to_connect.clear()
        if self._weights:
            self._weights.clear()
            self.over.set()
            self.over = asyncio.Event()
