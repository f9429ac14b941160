"""A run's table of scored trials, which every analysis selects from.

It keeps no question's or reply's text, so that a large run fits in memory.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Literal, TypeVar

from kobench.core.builds import needs_review
from kobench.core.errors import InputError
from kobench.core.hashing import fingerprint
from kobench.core.items import AudioCheck, Condition, Facts, Item, Mode
from kobench.core.runs import BenchmarkInfo, Prediction, Run, RunManifest, Score, Trial, voice_of
from kobench.evaluation.metrics.base import reply_to
from kobench.evaluation.metrics.registry import METRICS, OF_DELIVERY, display_name, get_aggregate
from kobench.languages.detect import detect_language
from kobench.stats import Aggregate, Floats, MeanOfItems, speaker_of

# The revision of a plain file starts with this.
PLAIN_FILES = "file:"
# The metadata that results can be sliced by.
SLICED_METADATA = ("gender", "voice_gender", "age", "dialect", "noise", "honorific")
# Neither more nor less of it is better.
_UNDIRECTED = "speaking_rate"
# A graded score, such as a judge's, counts as right only when it is full.
_FULL_MARKS = 100 - 1e-6
_LANGUAGE_SAMPLE = 400
_NO_FACTS = Facts()
# Short replies repeat.
_language_of = lru_cache(maxsize=4096)(detect_language)
_Value = TypeVar("_Value", bound=Hashable)

# Why it is not known whether a reply was right. Failed and ungraded replies are missing from a score, and
# blank and unparsed ones are in it as wrong. Bounds count all four both ways.
Doubt = Literal["failed", "ungraded", "blank", "unparsed"]
MISSING: tuple[Doubt, ...] = ("failed", "ungraded")
DOUBTS: tuple[Doubt, ...] = (*MISSING, "blank", "unparsed")
# The statistics of a wholly wrong reply, and of a right one.
WrongAndRight = tuple[tuple[float, ...], tuple[float, ...]]


@dataclass(frozen=True, slots=True)
class ItemSummary:
    """What analyses need to know of an item."""

    id: str
    source_id: str
    subset: str
    # The names and values that it can be sliced by.
    traits: tuple[tuple[str, Any], ...]
    # Its `speaker_of`, which intervals cluster by.
    speaker: int
    # What made its clip: a synthesizer's spec, or `RECORDED`.
    voice: str | None
    meaning_changed: bool
    # It carries a flag that no reviewer has settled.
    flagged: bool
    # None where no fault was found but no recognizer listened.
    audio_passed: bool | None
    # How many options it has, and the index of the right one.
    options: int
    key: int | None
    # Not empty for an item whose audio has an altered fact.
    original_answers: tuple[str, ...]
    evidence_quartile: int | None

    @classmethod
    def of(cls, item: Item, shared: Callable[[Any], Any] = lambda value: value) -> "ItemSummary":
        """Summarize an item. `shared` swaps a value for an equal one that is already in memory."""
        named = [("subset", item.subset), ("voice", item.voice)]
        named += [(name, item.metadata[name]) for name in SLICED_METADATA if name in item.metadata]
        traits = tuple([(name, _trait(value)) for name, value in named if value not in (None, "")])
        checks = [check for check in (item.check, *(turn.check for turn in item.turns)) if check]
        facts = item.facts if item.metadata else _NO_FACTS
        return cls(
            id=item.id,
            source_id=item.source_id,
            subset=shared(item.subset),
            traits=shared(traits),
            speaker=speaker_of(item),
            voice=shared(facts.voice_engine or voice_of(item)),
            meaning_changed=item.meaning_changed,
            flagged=needs_review(item),
            audio_passed=_audio_passed(checks),
            options=len(item.options),
            key=item.key,
            original_answers=facts.original_answers,
            evidence_quartile=facts.evidence_quartile if facts.evidence_quartile in (1, 2, 3, 4) else None,
        )


@dataclass(frozen=True, slots=True)
class ReplySummary:
    """What analyses need to know of a reply."""

    wrong_language: bool = False
    truncated: bool = False
    # A reply in words that gives the answer from before the fact was altered.
    gives_original: bool = False
    latency: float | None = None
    first_audio_latency: float | None = None
    # Its `reply_key`, if its question was sampled for labelling.
    key: str = ""


@dataclass(frozen=True, slots=True)
class ScoredTrial:
    """One item under one condition, as one metric scored it."""

    item: ItemSummary
    condition: Condition
    status: Literal["scored", "error", "unscored"]
    statistics: tuple[float, ...]
    score: float | None
    reply: ReplySummary
    doubt: Doubt | None = None
    # For a reply that is in doubt, where its metric can say what it might have scored.
    wrong_and_right: WrongAndRight | None = None
    # The option that was chosen, as it was shown.
    chosen: int | None = None
    # The spoken and the named language, for language identification.
    identified: tuple[str, str] | None = None

    @property
    def is_right(self) -> bool:
        """Whether it has full marks. This means something only for a metric that is an accuracy."""
        return self.score is not None and self.score > _FULL_MARKS

    @property
    def unparsed(self) -> bool:
        """Whether no answer could be read from the reply, as from a blank one."""
        return self.doubt in ("blank", "unparsed")


# Each question's trials over its voices, prompts and samples, by `source_id`.
Questions = dict[str, list[ScoredTrial]]


@dataclass(eq=False)
class ScoreTable:
    """One model's trials on one benchmark, in one language, as one metric scored them."""

    model: str
    benchmark: BenchmarkInfo
    language: str
    metric: Aggregate
    trials: list[ScoredTrial] = field(default_factory=list)
    # The signatures of the stored results, by the mode that was scored.
    signatures: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    # The run has these replies' word error rates, and this table has them by character instead.
    rescored: bool = False
    # The recognizers that the `transcript` condition rests on, and whether the model itself hears with one.
    recognizers: set[str] = field(default_factory=set)
    shares_recognizer: bool = False
    # The manifest of every run that added trials.
    manifests: list[RunManifest] = field(default_factory=list)

    @property
    def key(self) -> tuple[str, str, str, str]:
        return self.model, self.benchmark.name, self.language, self.metric.name

    @property
    def metric_label(self) -> str:
        """The metric's name for people, which says whether a judge stood behind its rules."""
        return display_name(self.metric.name, " ".join(set().union(*self.signatures.values())))

    @property
    def wrong_and_right(self) -> WrongAndRight | None:
        """What any reply could score, which is the same for every item only if the metric is a plain mean."""
        return ((0.0, 1.0), (1.0, 1.0)) if isinstance(self.metric, MeanOfItems) else None

    @property
    def lineage(self) -> str:
        """The family within which languages are compared. Plain files declare none, so they share one."""
        return PLAIN_FILES if self.benchmark.revision.startswith(PLAIN_FILES) else self.benchmark.family

    @property
    def is_measure(self) -> bool:
        """Whether the metric describes how a reply is delivered, and not whether it is right."""
        return self.metric.name in OF_DELIVERY

    @property
    def has_direction(self) -> bool:
        return self.metric.name != _UNDIRECTED

    @property
    def is_accuracy(self) -> bool:
        return self.metric.higher_is_better and not self.is_measure

    def oriented_score(self, totals: Floats) -> Floats:
        """Give the score of summed statistics, negated for error rates so that more is always better."""
        score = self.metric.aggregate(totals)
        return score if self.metric.higher_is_better else -score

    def under(self, mode: Mode, degradation: str = "") -> Questions:
        """Select the trials of one condition, with their options in the benchmark's own order."""
        return by_question(
            trial
            for trial in self.trials
            if trial.condition.mode == mode
            and trial.condition.degradation == degradation
            and not trial.condition.rotation
        )


def by_question(trials: Iterable[ScoredTrial]) -> Questions:
    """Group trials by their items' `source_id`."""
    questions: Questions = {}
    for trial in trials:
        questions.setdefault(trial.item.source_id, []).append(trial)
    return questions


def flatten(questions: Questions, ids: Iterable[str] | None = None) -> list[ScoredTrial]:
    """List the trials of the named questions, or of all of them."""
    return [trial for source_id in (questions if ids is None else ids) for trial in questions[source_id]]


# Reading a run


@dataclass
class TableReader:
    """Reads runs into score tables. Leaving out what a command does not need saves memory on every reply."""

    replies: bool = True
    latencies: bool = True
    # The questions whose replies may have labels.
    sampled: set[str] = field(default_factory=set)
    _seen: dict[Any, Any] = field(default_factory=dict)
    _conditions: dict[tuple[Any, ...], Condition] = field(default_factory=dict)

    def read(self, run: Run, scores: Iterable[Score], infos: dict[str, BenchmarkInfo]) -> list[ScoreTable]:
        """Make a table for each benchmark, language and metric among the scores of a run's replies."""
        tables: dict[tuple[str, str, str], ScoreTable] = {}
        model, last_item, reply = run.manifest().model, None, ReplySummary()
        for item, prediction, trial_scores in with_scores(run, scores):
            if prediction.benchmark not in infos:
                raise _damaged(run, item.id)
            if item is not last_item:
                last_item, summary = item, self._shared(ItemSummary.of(item, self._shared))
            if self.replies:
                reply = self._reply(item, summary, prediction)
            for score in trial_scores:
                key = (score.benchmark, score.language, score.metric)
                if key not in tables:
                    metric = get_aggregate(score.metric)
                    tables[key] = ScoreTable(model, infos[score.benchmark], score.language, metric)
                tables[key].trials.append(self._trial(tables[key], summary, reply, prediction, score))
        return list(tables.values())

    def _trial(
        self, table: ScoreTable, item: ItemSummary, reply: ReplySummary, prediction: Prediction, score: Score
    ) -> ScoredTrial:
        doubt, wrong_and_right = _doubt(table, prediction, score), None
        if score.if_wrong and score.if_right:
            wrong_and_right = self._shared((score.if_wrong, score.if_right))
        elif doubt:
            # Earlier releases did not store them for every reply that is in doubt.
            wrong_and_right = table.wrong_and_right
        return ScoredTrial(
            item,
            # Its values are quicker to hash and compare than the record is.
            self._conditions.setdefault(tuple(vars(prediction.condition).values()), prediction.condition),
            self._shared(score.status),
            self._shared(score.statistics),
            self._shared(score.score),
            reply,
            doubt,
            wrong_and_right,
            score.detail.get("chosen"),
            _identified(score),
        )

    def _reply(self, item: Item, summary: ItemSummary, prediction: Prediction) -> ReplySummary:
        text, language = reply_to(item, prediction.text or ""), item.reply_language
        reply = ReplySummary(
            wrong_language=_is_in_wrong_language(item, text),
            truncated=prediction.truncated,
            gives_original=not item.options and _gives_any(text, summary.original_answers, language),
            key=reply_key(item, prediction) if item.source_id in self.sampled else "",
        )
        if self.latencies and prediction.latency is not None:
            first_audio = prediction.first_audio_latency
            return replace(reply, latency=prediction.latency, first_audio_latency=first_audio)
        return self._shared(reply)

    def _shared(self, value: _Value) -> _Value:
        """Keep one copy of equal values: runs repeat their items, conditions and statistics many times."""
        known: _Value = self._seen.setdefault(value, value)
        return known


def with_scores(run: Run, scores: Iterable[Score]) -> Iterator[tuple[Item, Prediction, list[Score]]]:
    """Yield each prediction with its item and its scores, which are stored in the same order."""
    scores = iter(scores)
    score = next(scores, None)
    for item, prediction in run.answered():
        trial_scores, trial = [], _trial_key(prediction)
        while score is not None and _trial_key(score) == trial:
            trial_scores.append(score)
            score = next(scores, None)
        if not trial_scores:
            raise _damaged(run, prediction.id)
        yield item, prediction, trial_scores
    if score is not None:
        raise _damaged(run, score.id)


def reply_key(item: Item, prediction: Prediction) -> str:
    """Hash all that a label rests on. Equal replies to a question share a label, whatever their condition."""
    asked = [item.language, item.source_id, item.question, item.instruction, item.options]
    return fingerprint(asked, item.answers, item.all_of, prediction.text)


def _doubt(table: ScoreTable, prediction: Prediction, score: Score) -> Doubt | None:
    """Say why it is not known whether a reply was right, or return None if it is known."""
    if score.status == "error":
        return "failed"
    if score.status == "unscored":
        # A measure of delivery, or a user's own metric, may simply not apply to a reply.
        verdict_was_due = score.metric.partition(":")[0] in METRICS and not table.is_measure
        return "ungraded" if verdict_was_due else None
    # Earlier releases did not mark blank replies.
    is_empty = not (prediction.text or "").strip() and not prediction.audio and not prediction.option_logprobs
    if score.blank or is_empty:
        return "blank"
    return "unparsed" if score.unparsed else None


def _audio_passed(checks: Sequence[AudioCheck]) -> bool | None:
    if not all(check.passed for check in checks):
        return False
    # A sound waveform can still say the wrong words.
    return True if checks and all(check.error_rate is not None for check in checks) else None


def _trait(value: Any) -> float | str:
    is_number = isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)
    return float(value) if is_number else str(value)


def _trial_key(trial: Trial) -> tuple[Any, ...]:
    return trial.benchmark, trial.language, trial.id, vars(trial.condition)


def _damaged(run: Run, item_id: str) -> InputError:
    return InputError(
        f"The files in {run.folder} disagree about the item {item_id}. "
        "Run the same `kobench eval` command again: finished calls are kept."
    )


def _identified(score: Score) -> tuple[str, str] | None:
    if score.metric != "language_id" or score.status != "scored":
        return None
    return score.detail.get("expected") or score.language, score.detail.get("detected") or "?"


def _is_in_wrong_language(item: Item, text: str) -> bool:
    # Naming a language, or an instruction to use another one, makes any language the right one.
    if item.task == "language_id" or any("response_language" in rule.type for rule in item.constraints):
        return False
    return _language_of(text[:_LANGUAGE_SAMPLE]) not in (None, item.reply_language)


def _gives_any(text: str, answers: Sequence[str], language: str) -> bool:
    if not answers:
        return False
    # Only altered-fact items need the morphological analyser.
    from kobench.languages.matching import contains

    return any(contains(text, answer, language) for answer in answers)
