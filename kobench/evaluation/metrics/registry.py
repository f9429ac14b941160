"""Metrics by name. A metric's module is imported only when it is asked for."""

import importlib
from collections.abc import Callable
from difflib import get_close_matches
from typing import Any

from kobench.core.errors import InputError
from kobench.core.items import Item
from kobench.evaluation.metrics.base import Metric, ModelMetric
from kobench.evaluation.metrics.settings import MetricSettings
from kobench.languages import get_language
from kobench.stats import Aggregate, MeanOfItems

METRICS = {
    "bleu": "translation:Bleu",
    "cer": "error_rates:Cer",
    "choice": "choice:Choice",
    "choice_logprob": "choice:ChoiceLogprob",
    "chrf": "translation:Chrf",
    "consistency": "spoken:Consistency",
    "contains": "free_form:Contains",
    "dialect": "spoken:Dialect",
    "dnsmos": "spoken:Dnsmos",
    "emotion": "spoken:Emotion",
    "exact": "free_form:Exact",
    "f1": "free_form:F1",
    "honorific": "spoken:Honorific",
    "ifeval": "ifeval:IfEval",
    "judge": "judges:Judge",
    "language_id": "choice:LanguageId",
    "macro_f1": "choice:MacroF1",
    "mer": "error_rates:Mer",
    "pace": "spoken:Pace",
    "pier": "error_rates:Pier",
    "refusal": "free_form:Refusal",
    "speaking_rate": "spoken:SpeakingRate",
    "wer": "error_rates:Wer",
    "yesno": "choice:YesNo",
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
        from kobench.evaluation.metrics.own_metrics import own_metric

        users_metric = own_metric(name)
        if users_metric:
            return users_metric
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
