"""From a run's files to sheets, in one pass that keeps no text."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeVar

from kobench.core.errors import InputError
from kobench.core.items import Item
from kobench.core.runs import BenchmarkInfo, Prediction, Run, Score, Trial
from kobench.evaluation.comparisons.sheets import Facts, Outcome, ReplyFacts, Sheet
from kobench.evaluation.metrics.registry import get_aggregate
from kobench.languages.detect import detect_language
from kobench.languages.replies import strip_reasoning

_LANGUAGE_SAMPLE = 400
# Short replies repeat.
_language_of = lru_cache(maxsize=4096)(detect_language)
Value = TypeVar("Value", bound=Hashable)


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


def read_sheets(run: Run, scores: Iterable[Score], infos: dict[str, BenchmarkInfo]) -> list[Sheet]:
    sheets: dict[tuple[str, str, str], Sheet] = {}
    seen: dict[Any, Any] = {}

    def shared(value: Value) -> Value:
        # Large runs repeat a few conditions and statistics many times.
        known: Value = seen.setdefault(value, value)
        return known

    last, model = None, run.manifest().model
    for item, prediction, own in with_scores(run, scores):
        if prediction.benchmark not in infos:
            raise _damaged(run, item.id)
        if item is not last:
            last, facts = item, Facts.of(item, shared)
        condition, reply = shared(prediction.condition), _reply_facts(item, facts, prediction)
        for score in own:
            key = (score.benchmark, score.language, score.metric)
            if key not in sheets:
                sheets[key] = Sheet(
                    model, infos[score.benchmark], score.language, get_aggregate(score.metric)
                )
            sheets[key].outcomes.append(
                Outcome(
                    facts,
                    condition,
                    score.status,
                    shared(score.statistics),
                    score.score,
                    score.unparsed,
                    reply,
                    score.detail.get("chosen"),
                    _identified(score),
                )
            )
    return list(sheets.values())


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


def _reply_facts(item: Item, facts: Facts, prediction: Prediction) -> ReplyFacts:
    text, language = strip_reasoning(prediction.text or ""), item.reply_language
    # Naming a language, or an instruction to use another one, makes any language the right one.
    free = item.task == "language_id" or any("response_language" in rule.type for rule in item.constraints)
    detected = None if free else _language_of(text[:_LANGUAGE_SAMPLE])
    return ReplyFacts(
        wrong_language=detected not in (None, language),
        truncated=prediction.truncated,
        gives_original=bool(facts.original_answers and not item.options)
        and _gives_any(text, facts, language),
        latency=prediction.latency,
        first_audio_latency=prediction.first_audio_latency,
    )


def _gives_any(text: str, facts: Facts, language: str) -> bool:
    # Only altered-fact items need the morphological analyser.
    from kobench.languages.matching import contains

    return any(contains(text, answer, language) for answer in facts.original_answers)
