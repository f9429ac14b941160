"""Tells a server that is down from one that only fails some calls."""

import asyncio
import time
from collections import Counter

from kobench.core.errors import BadReply, RateLimited, TimedOut, TryAgain, Unreachable

# With no answer in between, this many different calls failing is an outage.
_CALLS_OF_AN_OUTAGE = 32
# A timeout takes minutes to show, so fewer of them are enough.
_WEIGHT_OF_A_TIMEOUT = 4
_REFUSALS_OF_A_DEAD_SERVER = 5


class Outage:
    """The failures on one lane since it last answered."""

    def __init__(self) -> None:
        self.over = asyncio.Event()
        self._weights: dict[str, int] = {}
        self._refusals: Counter[str] = Counter()
        self._since = 0.0

    @property
    def holds_new_calls(self) -> bool:
        """While this is so only retries are sent, and other calls wait for `over`."""
        return sum(self._weights.values()) >= _CALLS_OF_AN_OUTAGE

    def note(self, key: str, error: TryAgain, *, is_news: bool, attempts_spent: bool) -> None:
        """Record a failed attempt. It `is_news` if that call never failed before, in any run.

        Calls that always fail end up being retried back to back, which says nothing about the server.
        """
        if isinstance(error, BadReply):
            self.end()
            return
        self._refusals[key] += isinstance(error, Unreachable)
        # Being told to wait is normal, unless waiting never helps.
        if attempts_spent if isinstance(error, RateLimited) else is_news:
            if not self._weights:
                self._since = time.monotonic()
            self._weights[key] = _WEIGHT_OF_A_TIMEOUT if isinstance(error, TimedOut | RateLimited) else 1

    def is_fatal(self, key: str, attempts_spent: bool, patience: float) -> bool:
        """Whether to give the server up, after `key` has failed."""
        waited_out = (attempts_spent and key in self._weights) or time.monotonic() - self._since >= patience
        return self._refusals[key] >= _REFUSALS_OF_A_DEAD_SERVER or (self.holds_new_calls and waited_out)

    def end(self) -> None:
        self._refusals.clear()
        if self._weights:
            self._weights.clear()
            self.over.set()
            self.over = asyncio.Event()
