"""Score sheets: one model on one benchmark, language and metric, read from a run without its text."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

from kobench.core.conditions import Condition, Mode
from kobench.core.errors import InputError
from kobench.core.hashing import fingerprint
from kobench.core.items import AudioCheck, Item
from kobench.core.runs import BenchmarkInfo, Prediction, Run, Score, Trial, voice_of
from kobench.evaluation.metrics.registry import OF_DELIVERY, get_aggregate
from kobench.languages.detect import detect_language
from kobench.languages.replies import strip_wrappers
from kobench.stats import Aggregate, Floats, MeanOfItems, as_matrix

# The revision of a plain file starts with this.
PLAIN_FILES = "file:"
# What results can be sliced by, and the metadata key of each.
_SLICED_METADATA = ("gender", "voice_gender", "age", "dialect", "noise", "honorific")
# Neither more nor less of it is better.
_UNDIRECTED = "speaking_rate"
# A graded score, such as a judge's, counts as right only when it is full.
_FULL_MARKS = 100 - 1e-6
_LANGUAGE_SAMPLE = 400
# Short replies repeat.
_language_of = lru_cache(maxsize=4096)(detect_language)
Extremes = tuple[tuple[float, ...], tuple[float, ...]]
# What a failed request counts as, by its place in `Extremes`.
WRONG, RIGHT = 0, 1
Value = TypeVar("Value", bound=Hashable)


@dataclass(frozen=True, slots=True)
class ItemSummary:
    """What comparisons need of an item."""

    id: str
    source_id: str
    # The names and values that it can be sliced by.
    traits: tuple[tuple[str, Any], ...]
    meaning_changed: bool
    # None where no fault was found but no recognizer listened.
    audio_passed: bool | None
    options: int
    key: int | None
    # Not empty for an item whose audio has an altered fact.
    original_answers: tuple[str, ...]
    evidence_quartile: int | None
    subset: str
    # What made its clip: a synthesizer's spec, or `RECORDED`.
    voice: str | None

    @classmethod
    def of(cls, item: Item, shared: Callable[[Any], Any] = lambda value: value) -> "ItemSummary":
        traits = {"subset": item.subset, "voice": item.voice}
        traits |= {name: item.metadata.get(name) for name in _SLICED_METADATA}
        checks = [check for check in (item.check, *(turn.check for turn in item.turns)) if check]
        known = item.facts
        return cls(
            id=item.id,
            source_id=item.source_id,
            traits=shared(
                tuple((name, _label(value)) for name, value in traits.items() if value not in (None, ""))
            ),
            meaning_changed=item.meaning_changed,
            audio_passed=_passed(checks),
            options=len(item.options),
            key=item.key,
            original_answers=known.original_answers,
            evidence_quartile=known.evidence_quartile if known.evidence_quartile in (1, 2, 3, 4) else None,
            subset=shared(item.subset),
            voice=shared(known.voice_engine or voice_of(item)),
        )


@dataclass(frozen=True, slots=True)
class ReplySummary:
    """What comparisons need of a prediction."""

    wrong_language: bool = False
    truncated: bool = False
    # A reply in words that gives the answer from before the fact was altered.
    gives_original: bool = False
    latency: float | None = None
    first_audio_latency: float | None = None
    # Its `reply_key`, if its question was sampled for labelling.
    key: str = ""


@dataclass(frozen=True, slots=True)
class Outcome:
    """One item under one condition, scored."""

    item: ItemSummary
    condition: Condition
    status: str
    statistics: tuple[float, ...]
    score: float | None
    unparsed: bool
    reply: ReplySummary
    # The option that was chosen, as it was shown.
    chosen: int | None = None
    # The spoken and the named language, for language identification.
    identified: tuple[str, str] | None = None
    # For a failed request, the statistics of a wrong reply and of a right one, where they are known.
    extremes: Extremes | None = None

    @property
    def is_right(self) -> bool:
        """Only for a metric that is an accuracy."""
        return self.score is not None and self.score > _FULL_MARKS


# A question's outcomes over its voices and prompts, by `source_id`.
Questions = dict[str, list[Outcome]]


@dataclass(eq=False)
class Sheet:
    model: str
    benchmark: BenchmarkInfo
    language: str
    metric: Aggregate
    outcomes: list[Outcome] = field(default_factory=list)
    # By the mode that was scored.
    signatures: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    # Scored again here, to match another language's metric.
    rescored: bool = False
    # Those that the `transcript` condition rests on.
    recognizers: set[str] = field(default_factory=set)

    @property
    def key(self) -> tuple[str, str, str, str]:
        return self.model, self.benchmark.name, self.language, self.metric.name

    @property
    def extremes(self) -> Extremes | None:
        """Those of any item, for a metric that is a plain mean."""
        return ((0.0, 1.0), (1.0, 1.0)) if isinstance(self.metric, MeanOfItems) else None

    @property
    def lineage(self) -> str:
        """Only sheets of one lineage can be compared. Plain files declare none, so they share one."""
        return PLAIN_FILES if self.benchmark.revision.startswith(PLAIN_FILES) else self.benchmark.family

    @property
    def is_measure(self) -> bool:
        """Whether it describes how a reply is delivered, and not whether it is right."""
        return self.metric.name in OF_DELIVERY

    @property
    def has_direction(self) -> bool:
        return self.metric.name != _UNDIRECTED

    @property
    def is_accuracy(self) -> bool:
        return self.metric.higher_is_better and not self.is_measure

    def merit(self, totals: Floats) -> Floats:
        """The score, negated for error rates, so that more is always better."""
        score = self.metric.aggregate(totals)
        return score if self.metric.higher_is_better else -score

    def under(self, mode: Mode, degradation: str = "") -> Questions:
        return by_question(
            outcome
            for outcome in self.outcomes
            if (condition := outcome.condition).mode == mode
            and condition.degradation == degradation
            and not condition.rotation
        )


def _passed(checks: Sequence[AudioCheck]) -> bool | None:
    if not all(check.passed for check in checks):
        return False
    # A sound waveform can still say the wrong words.
    return True if checks and all(check.error_rate is not None for check in checks) else None


def _label(value: Any) -> float | str:
    is_number = isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)
    return float(value) if is_number else str(value)


def by_question(outcomes: Iterable[Outcome]) -> Questions:
    questions: Questions = {}
    for outcome in outcomes:
        questions.setdefault(outcome.item.source_id, []).append(outcome)
    return questions


def flatten(questions: Questions, ids: Iterable[str] | None = None) -> list[Outcome]:
    return [outcome for source_id in (questions if ids is None else ids) for outcome in questions[source_id]]


def scored_in_all(*sides: Questions, or_failed: bool = False) -> list[str]:
    """The questions with every trial scored on every side, in an order that no file's order changes."""

    def counts(outcome: Outcome) -> bool:
        return outcome.status == "scored" or (or_failed and outcome.extremes is not None)

    return sorted(
        source_id
        for source_id in sides[0]
        if all(source_id in side and all(map(counts, side[source_id])) for side in sides)
    )


def matrix(questions: Questions, ids: Sequence[str], failed: int = WRONG) -> Floats:
    """A row of statistics for each question. Voices, prompts and samples are averaged: it counts once."""
    sizes = np.array([len(questions[source_id]) for source_id in ids])
    rows = as_matrix(
        [each.extremes[failed] if each.extremes else each.statistics for each in flatten(questions, ids)]
    )
    means: Floats = np.add.reduceat(rows, np.cumsum(sizes) - sizes) / sizes[:, None]
    return means


def count_failed(questions: Questions, ids: Iterable[str] | None = None) -> int:
    return sum(outcome.status == "error" for outcome in flatten(questions, ids))


@dataclass(frozen=True)
class Selection(Run):
    """Some of a run's items, by benchmark, language and id."""

    wanted: frozenset[tuple[str, str, str]]

    def answered(self) -> Iterator[tuple[Item, Prediction]]:
        return (pair for pair in super().answered() if _trial(pair[1])[:3] in self.wanted)


def with_scores(run: Run, scores: Iterable[Score]) -> Iterator[tuple[Item, Prediction, list[Score]]]:
    """Each prediction with its item and its scores, which are stored in the same order."""
    scores = iter(scores)
    score = next(scores, None)
    for item, prediction in run.answered():
        own, trial = [], _trial(prediction)
        while score is not None and _trial(score) == trial:
            own.append(score)
            score = next(scores, None)
        if not own:
            raise _damaged(run, prediction.id)
        yield item, prediction, own
    if score is not None:
        raise _damaged(run, score.id)


@dataclass
class SheetReader:
    """Leaving out what a command does not need saves memory on every reply."""

    replies: bool = True
    latencies: bool = True
    # The questions whose replies may have labels.
    sampled: set[str] = field(default_factory=set)
    _seen: dict[Any, Any] = field(default_factory=dict)

    def _shared(self, value: Value) -> Value:
        """Runs repeat their items, and a few conditions and statistics many times."""
        known: Value = self._seen.setdefault(value, value)
        return known

    def read(self, run: Run, scores: Iterable[Score], infos: dict[str, BenchmarkInfo]) -> list[Sheet]:
        sheets: dict[tuple[str, str, str], Sheet] = {}
        shared, reply = self._shared, ReplySummary()
        last, model = None, run.manifest().model
        for item, prediction, own in with_scores(run, scores):
            if prediction.benchmark not in infos:
                raise _damaged(run, item.id)
            if item is not last:
                last, summary = item, shared(ItemSummary.of(item, shared))
            if self.replies:
                key = reply_key(item, prediction) if item.source_id in self.sampled else ""
                reply = shared(_summary(item, summary, prediction, key))
                if self.latencies and prediction.latency is not None:
                    reply = replace(
                        reply, latency=prediction.latency, first_audio_latency=prediction.first_audio_latency
                    )
            for score in own:
                name = (score.benchmark, score.language, score.metric)
                if name not in sheets:
                    sheets[name] = Sheet(
                        model, infos[score.benchmark], score.language, get_aggregate(score.metric)
                    )
                sheet, extremes = sheets[name], None
                if score.status == "error":
                    stored = score.if_wrong and score.if_right
                    extremes = shared((score.if_wrong, score.if_right)) if stored else sheet.extremes
                sheet.outcomes.append(
                    Outcome(
                        summary,
                        shared(prediction.condition),
                        shared(score.status),
                        shared(score.statistics),
                        shared(score.score),
                        score.unparsed,
                        reply,
                        score.detail.get("chosen"),
                        _identified(score),
                        extremes,
                    )
                )
        return list(sheets.values())


def reply_key(item: Item, prediction: Prediction) -> str:
    """All that a label rests on. Equal replies to one question share a label, whatever their condition."""
    asked = [item.language, item.source_id, item.question, item.instruction, item.options]
    return fingerprint(asked, item.answers, item.all_of, prediction.text)


def _trial(trial: Trial) -> tuple[Any, ...]:
    return trial.benchmark, trial.language, trial.id, trial.condition


def _damaged(run: Run, item_id: str) -> InputError:
    return InputError(
        f"The files in {run.folder} disagree about the item {item_id}. "
        "Run the same `kobench eval` command again: finished calls are kept."
    )


def _identified(score: Score) -> tuple[str, str] | None:
    if score.metric != "language_id" or score.status != "scored":
        return None
    return score.detail.get("expected") or score.language, score.detail.get("detected") or "?"


def _summary(item: Item, summary: ItemSummary, prediction: Prediction, key: str) -> ReplySummary:
    text, language = strip_wrappers(prediction.text or ""), item.reply_language
    # Naming a language, or an instruction to use another one, makes any language the right one.
    free = item.task == "language_id" or any("response_language" in rule.type for rule in item.constraints)
    detected = None if free else _language_of(text[:_LANGUAGE_SAMPLE])
    return ReplySummary(
        wrong_language=detected not in (None, language),
        truncated=prediction.truncated,
        gives_original=bool(summary.original_answers and not item.options)
        and _gives_any(text, summary, language),
        key=key,
    )


def _gives_any(text: str, summary: ItemSummary, language: str) -> bool:
    # Only altered-fact items need the morphological analyser.
    from kobench.languages.matching import contains

    return any(contains(text, answer, language) for answer in summary.original_answers)
