"""A user's own metric: `function(reply, item)` gives a number from 0 to 1, a truth value, or None."""

import inspect
import re
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import entry_points
from numbers import Real
from typing import Any

import numpy as np

from kobench.backends.plugins import load_function
from kobench.core.errors import InputError, redact
from kobench.core.hashing import fingerprint
from kobench.core.items import Item
from kobench.core.runs import Answer
from kobench.evaluation.metrics.base import Measurement
from kobench.stats import MeanOfItems

ENTRY_POINTS = "kobench.metrics"
_REFERENCE = re.compile(r"(ref|reference|answer|target|gold|label|expected|(ground_)?truth)(?P<many>s?)")


class OwnMetric(MeanOfItems):
    """Scores replies with a user's function, giving it the item or the reference as its parameters ask."""

    def __init__(self, name: str, function: Callable[[Any, Any], Any], version: str) -> None:
        self.name, self._function, self._version = name, function, version
        # Given the item, `prediction == reference` would score 0 without a word.
        self._reference, self._reference_first = None, False
        with suppress(TypeError, ValueError):
            first, second, *_ = inspect.signature(function).parameters
            self._reference_first = first in ("ref", "reference", "refs", "references")
            self._reference = _REFERENCE.fullmatch(first if self._reference_first else second)

    def signature(self, language: str) -> str:
        return f"metric:{self.name.rpartition(':')[2]}|code:{self._version}"

    def measure(self, item: Item, answer: Answer) -> Measurement:
        # A function that takes one reference is tried on each alias, and the best counts.
        arguments: list[Any]
        if self._reference is None:
            arguments = [item]
        elif self._reference["many"]:
            arguments = [list(item.answers)]
        else:
            arguments = list(item.answers or [""])
        returned = [self._value(item, answer, argument) for argument in arguments]
        values = [value for value in returned if value is not None]
        if not values:
            return Measurement(None, detail={"unscored": f"{self.name} returned None"})
        return Measurement((max(values), 1.0))

    def _value(self, item: Item, answer: Answer, given: Any) -> float | None:
        try:
            if self._reference_first:
                value = self._function(given, answer.text)
            else:
                value = self._function(answer.text, given)
        except Exception as error:
            # Leaving out the replies that it chokes on would flatter the score.
            raise self._fault(item, answer, f"raised {type(error).__name__}: {error}") from None
        if value is None:
            return None
        if not isinstance(value, Real | np.bool_) or not 0 <= float(value) <= 1:
            raise self._fault(item, answer, f"returned {value!r:.80}")
        return float(value)

    def _fault(self, item: Item, answer: Answer, what: str) -> InputError:
        return InputError(
            redact(f"{self.name} {what} for item {item.id} and the reply {answer.text[:80]!r}. ")
            + "It takes (reply, item) and returns a number from 0 to 1, True, False or None."
        )


def own_metric(name: str) -> OwnMetric | None:
    """Load `python:FILE.py:FUNCTION`, or a metric that an installed package registers, if it is one."""
    if name.startswith("python:"):
        function, source = load_function(name.removeprefix("python:"))
        return OwnMetric(name, function, fingerprint(source)[:8])
    for plugin in entry_points(group=ENTRY_POINTS, name=name):
        function, source = load_function(f"{plugin.module}:{plugin.attr}", is_installed=True)
        return OwnMetric(name, function, fingerprint(source)[:8])
    return None
