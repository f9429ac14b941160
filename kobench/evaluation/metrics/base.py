"""What a metric is: its settings, statistics for each item, and a score from their sums."""

import inspect
import json
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from kobench.core.errors import InputError
from kobench.core.items import Item
from kobench.core.runs import Answer
from kobench.core.scheduler import Scheduler
from kobench.languages.detect import language_name
from kobench.languages.language import rules_digest
from kobench.languages.replies import strip_wrappers
from kobench.stats import Aggregate, MeanOfItems

if TYPE_CHECKING:
    from kobench.backends.base import Model, ModelSettings
    from kobench.backends.classifiers import Classifier


@dataclass(frozen=True)
class MetricSettings:
    """The models and options that metrics may use."""

    judge: "Model | None" = None
    # How the judge was opened, so that a rubric can open it again with its own temperature.
    judge_spec: str | None = None
    judge_settings: "ModelSettings | None" = None
    asr: "Model | None" = None
    # Options that only some metrics know. `normalize=off` compares transcripts as they are, and
    # `answer_format` is how the prompt asks for an option.
    arguments: dict[str, str] = field(default_factory=dict)
    # By the name of the metric that uses each.
    classifiers: "dict[str, Classifier]" = field(default_factory=dict)
    # The judges that rubrics have opened, by temperature and top_p.
    rubric_judges: "dict[tuple[float, float | None], Model]" = field(default_factory=dict)

    @property
    def normalize(self) -> bool:
        """Whether transcripts are normalized before they are compared."""
        return self.arguments.get("normalize", "on") != "off"

    def sampling_judge(
        self, temperature: float | None, top_p: float | None
    ) -> "tuple[Model | None, float, float | None]":
        """Return the judge for a rubric, with the temperature and top_p at which it samples.

        A value that the user set for the judge outranks the rubric's.
        """
        from kobench.backends.specs import open_model

        given = self.judge_settings
        if given is None:
            return self.judge, 0.0, None
        if self.judge_spec is None:  # a judge that was given as an object cannot be opened again
            return self.judge, given.temperature, None
        body = given.extra_body()
        if temperature is None or given.temperature_given:
            temperature = given.temperature
        top_p = body.get("top_p", top_p)
        sampling = (temperature, top_p)
        if sampling == (given.temperature, body.get("top_p")):
            return self.judge, *sampling
        if sampling not in self.rubric_judges:
            arguments = dict(given.arguments)
            if top_p is not None:
                arguments["extra_body"] = json.dumps({**body, "top_p": top_p})
            settings = replace(given, temperature=temperature, arguments=arguments)
            self.rubric_judges[sampling] = open_model(self.judge_spec, settings)
        return self.rubric_judges[sampling], *sampling

    async def close(self) -> None:
        """Close the judges that rubrics have opened. Whoever opened the other models closes those."""
        for judge in self.rubric_judges.values():
            await judge.close()


@dataclass(frozen=True)
class Measurement:
    """What a metric makes of one reply."""

    # None leaves the item unscored, which is counted and reported.
    statistics: tuple[float, ...] | None
    # The reply could not be read as an answer. It is scored as wrong, and the bounds allow for either.
    unparsed: bool = False
    detail: dict[str, Any] = field(default_factory=dict)
    # False where the rules' verdict is only their best guess, which a judge replaces if there is one.
    sure: bool = True


@runtime_checkable
class Metric(Aggregate, Protocol):
    """A metric that scores a reply by rules, with no model."""

    def signature(self, language: str) -> str:
        """Return whatever must be equal for two scores to be comparable, as `name:value|name:value`."""

    def measure(self, item: Item, answer: Answer) -> Measurement:
        """Score one reply."""


@runtime_checkable
class ModelMetric(Aggregate, Protocol):
    """A metric that calls a model, such as a judge, or listens to a spoken reply.

    Any metric may also have `check(item)`, which refuses or remarks on an item before it is asked, and
    `observe(item, answer)`, which sees all of a benchmark's replies before one is scored.
    """

    def signature(self, language: str) -> str:
        """Return whatever must be equal for two scores to be comparable, as `name:value|name:value`."""

    async def ask(self, item: Item, answer: Answer, scheduler: Scheduler) -> Measurement:
        """Score one reply, making any calls through the scheduler."""


class RuleMetric(MeanOfItems):
    """The base of metrics that need no settings, and whose score is the mean over replies."""

    name: str

    def __init__(self, settings: MetricSettings) -> None:
        pass

    def signature(self, language: str) -> str:
        return f"metric:{self.name}|{rules_part(self, language)}"


def rules_part(metric: object, language: str) -> str:
    """Return the part of a signature that changes with the metric's code and the language's rules."""
    return f"rules:{rules_digest(language, __file__, inspect.getfile(type(metric)))}"


def reply_to(item: Item, text: str) -> str:
    """Return what the model said to the item, without thinking, other turns, timestamps or a preamble."""
    # A writing task may itself ask for a dialogue or for subtitles.
    is_writing = item.task in ("ifeval", "open") or bool(item.constraints)
    return strip_wrappers(text, item.reply_language, is_writing, item.answer_texts)


def verdict(right: bool, unparsed: bool = False, sure: bool = True, **detail: Any) -> Measurement:
    """Make the measurement of a reply that is either right or wrong."""
    return Measurement((float(right), 1.0), unparsed, detail, sure)


def unscored(reason: str) -> Measurement:
    """Make the measurement of a reply that is left out of the score."""
    return Measurement(None, detail={"unscored": reason})


def no_rules(metric: str, item: Item, advice: str) -> Measurement:
    """Leave a reply unscored because its language lacks the metric's rules.

    Another language's rules would score their own weakness as the model's.
    """
    return unscored(f"{metric} has no rules for {language_name(item.reply_language)}: {advice}")


def references(item: Item, metric: str) -> tuple[str, ...]:
    """Return the item's answers in words. Having none is an error, since every reply would be wrong."""
    if not item.answers:
        raise InputError(f"Item {item.id} has no answer, which the metric {metric} needs.")
    return item.answer_texts
