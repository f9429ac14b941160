"""Metrics by name, kobench's and the user's own. A metric's module is imported only when it is asked for."""

import importlib
import inspect
import re
from collections.abc import Callable
from contextlib import suppress
from difflib import get_close_matches
from importlib.metadata import entry_points
from numbers import Real
from typing import Any

import numpy as np

from kobench.core.errors import InputError
from kobench.core.hashing import fingerprint
from kobench.core.items import Item
from kobench.core.runs import Answer
from kobench.core.secrets import redact
from kobench.evaluation.metrics.base import Measurement, Metric, MetricSettings, ModelMetric
from kobench.languages import get_language
from kobench.stats import Aggregate, MeanOfItems

METRICS = {
    "bleu": "translation:Bleu",
    "cer": "error_rates:Cer",
    "choice": "answers:Choice",
    "choice_logprob": "answers:ChoiceLogprob",
    "chrf": "translation:Chrf",
    "consistency": "spoken:Consistency",
    "contains": "answers:Contains",
    "dialect": "spoken:Dialect",
    "dnsmos": "spoken:Dnsmos",
    "emotion": "spoken:Emotion",
    "exact": "answers:Exact",
    "f1": "answers:F1",
    "honorific": "spoken:Honorific",
    "ifeval": "ifeval:IfEval",
    "judge": "judges:Judge",
    "language_id": "answers:LanguageId",
    "macro_f1": "answers:MacroF1",
    "mer": "error_rates:Mer",
    "pace": "spoken:Pace",
    "pier": "error_rates:Pier",
    "refusal": "answers:Refusal",
    "speaking_rate": "spoken:SpeakingRate",
    "wer": "error_rates:Wer",
    "yesno": "answers:YesNo",
}
# These score how a reply is said, and never stand for the benchmark's own score.
OF_DELIVERY = ("consistency", "dialect", "dnsmos", "emotion", "honorific", "pace", "speaking_rate")

_BY_TASK = {
    "qa": "contains",
    "choice": "choice",
    "yesno": "yesno",
    "translation": "bleu",
    "ifeval": "ifeval",
    "refusal": "refusal",
    "open": "judge",
    "speaker": "macro_f1",
    "language_id": "language_id",
}

ENTRY_POINTS = "kobench.metrics"
_REFERENCE = re.compile(r"(ref|reference|answer|target|gold|label|expected|(ground_)?truth)(?P<many>s?)")


class _NamedMean(MeanOfItems):
    def __init__(self, name: str) -> None:
        self.name = name


def _class_of(name: str) -> Any:
    family, colon, _ = name.partition(":")
    if family not in METRICS or (colon and family != "judge"):
        near = get_close_matches(name.lower(), METRICS, n=1)
        hint = f"Did you mean {near[0]}? " if near else ""
        raise InputError(
            f"There is no metric {name!r}. {hint}Choose from {', '.join(METRICS)}, judge:RUBRIC, "
            "python:FILE.py:FUNCTION."
        )
    module, _, attribute = METRICS[family].partition(":")
    return getattr(importlib.import_module(f"{__package__}.{module}"), attribute)


def is_judge(name: str) -> bool:
    """Tell whether a metric's name is `judge` or `judge:RUBRIC`."""
    return name.partition(":")[0] == "judge"


def display_name(name: str, signature: str) -> str:
    """Name a metric for people, saying whether a judge stood behind its rules."""
    if is_judge(name) or name in OF_DELIVERY:
        return name
    if "|judge:" in signature:
        return f"{name} + judge"
    if name == "contains":
        return "contains (string match)"
    return name


def get_metric(name: str, settings: MetricSettings | None = None) -> Metric | ModelMetric:
    """Make the metric of this name, which may also be a judge's rubric or a user's function.

    Use one instance for all the items of a score: `macro_f1` numbers the classes as it meets them.
    """
    settings = settings or MetricSettings()
    if name.partition(":")[0] not in METRICS:
        user_metric = load_user_metric(name)
        if user_metric:
            return user_metric
    make: Callable[..., Metric | ModelMetric] = _class_of(name)
    if is_judge(name):
        return make(settings, rubric=name.partition(":")[2])
    return make(settings)


def get_aggregate(name: str) -> Aggregate:
    """Return what adds up a metric's stored statistics. It needs no model and runs no user's code."""
    return get_metric(name) if name in METRICS and not is_judge(name) else _NamedMean(name)


def default_metric(item: Item) -> str:
    """Name the metric that scores an item of this task when none is asked for."""
    if item.task == "asr":
        # Where spacing is absent or varies between writers, words are not a fair unit.
        return "wer" if get_language(item.reply_language).spacing == "fixed" else "cer"
    if item.task not in _BY_TASK:
        tasks = ", ".join(sorted([*_BY_TASK, "asr"]))
        raise InputError(f"Item {item.id} has the task {item.task!r}. Use one of {tasks}, or name a metric.")
    return _BY_TASK[item.task]


class UserMetric(MeanOfItems):
    """Scores replies with a user's function, which returns a number from 0 to 1, a truth value or None.

    The function gets the reply, and then the item or the reference, as its parameters' names ask.
    """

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


def load_user_metric(name: str) -> UserMetric | None:
    """Load `python:FILE.py:FUNCTION`, or a metric that an installed package registers, if it is one."""
    from kobench.backends.plugins import load_function

    if name.startswith("python:"):
        function, source = load_function(name.removeprefix("python:"))
        return UserMetric(name, function, fingerprint(source)[:8])
    for plugin in entry_points(group=ENTRY_POINTS, name=name):
        function, source = load_function(f"{plugin.module}:{plugin.attr}", is_installed=True)
        return UserMetric(name, function, fingerprint(source)[:8])
    return None
