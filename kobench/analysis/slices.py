"""Groups of questions: by subset, voice, speaker, noise, honorific level and audio check."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from kobench.analysis.pairing import LanguagePair
from kobench.analysis.sheets import (
    Outcome,
    Questions,
    Sheet,
    by_question,
    flatten,
    matrix,
    scored_in_all,
)
from kobench.stats import Difference, Estimate, difference, estimate

AUDIO_CHECK = "audio_check"
_DIMENSIONS = ("subset", "voice", "gender", "voice_gender", "age", "dialect", "noise", "honorific")
# A measured age or noise level is put in bands of ten once it has more values than this.
_MOST_NUMBERS = 8
_MOST_VALUES = 60


@dataclass(frozen=True)
class GapSlice:
    dimension: str
    value: str
    source_score: float
    target_score: float
    gap: Difference


@dataclass(frozen=True)
class ScoreSlice:
    dimension: str
    value: str
    score: Estimate


def gap_slices(pair: LanguagePair, source: Questions, target: Questions, seed: int) -> list[GapSlice]:
    """The gap within each group of the given questions, all of which are scored."""
    sides: list[tuple[str, str, Questions, Questions]] = []
    if pair.paired and any(outcome.condition.mode == "speech" for outcome in flatten(target)):
        sides += [(AUDIO_CHECK, value, source, group) for value, group in _by_audio_check(source, target)]
    for dimension in _DIMENSIONS:
        sources, targets = _groups(source, dimension), _groups(target, dimension)
        if not pair.paired:
            sides += [(dimension, name, sources[name], targets[name]) for name in targets if name in sources]
        elif targets:
            sides += [(dimension, value, source, group) for value, group in targets.items()]
        elif dimension == "subset":
            sides += [(dimension, value, group, target) for value, group in sources.items()]
    slices = []
    for dimension, value, first, second in sides:
        ids = sorted(first.keys() & second.keys())
        rows = [matrix(side, ids if pair.paired else sorted(side)) for side in (first, second)]
        scores = [float(pair.target.metric.aggregate(side.sum(axis=0))) for side in rows]
        gap = difference(pair.target.merit, rows[0], rows[1], paired=pair.paired, seed=seed)
        slices.append(GapSlice(dimension, value, scores[0], scores[1], gap))
    return slices


def score_slices(sheet: Sheet, seed: int = 0) -> list[ScoreSlice]:
    """The score under speech within each group, for a benchmark that has no English side."""
    speech = sheet.under("speech")
    scored = {source_id: speech[source_id] for source_id in scored_in_all(speech)}
    return [
        ScoreSlice(dimension, value, estimate(sheet.metric, matrix(group, sorted(group)), seed=seed))
        for dimension in _DIMENSIONS
        for value, group in _groups(scored, dimension).items()
    ]


def _by_audio_check(source: Questions, target: Questions) -> Iterator[tuple[str, Questions]]:
    def passed(outcome: Outcome) -> bool | None:
        english_failed = any(own.item.audio_passed is False for own in source[outcome.item.source_id])
        return False if english_failed else outcome.item.audio_passed

    outcomes = flatten(target)
    if all(passed(outcome) is None for outcome in outcomes):
        return
    for value, wanted in (("passed", True), ("did not pass", False), ("not transcribed", None)):
        if group := by_question(outcome for outcome in outcomes if passed(outcome) is wanted):
            yield value, group


def _groups(questions: Questions, dimension: str) -> dict[str, Questions]:
    """Empty unless the dimension tells some questions from others."""
    traits = (dict(outcome.item.traits) for outcome in flatten(questions))
    # A synthetic voice's gender is the item's too, and a repeated test would weaken Holm's correction.
    if dimension == "voice_gender" and all(own.get("gender") == own.get(dimension) for own in traits):
        return {}
    valued = [
        (value, outcome)
        for outcome in flatten(questions)
        for name, value in outcome.item.traits
        if name == dimension
    ]
    numbers = {value for value, _ in valued if not isinstance(value, str)}
    banded = dimension in ("age", "noise") and len(numbers) > _MOST_NUMBERS
    groups: dict[tuple[float, str], list[Outcome]] = defaultdict(list)
    for value, outcome in valued:
        if isinstance(value, str):
            groups[math.inf, value].append(outcome)
        elif banded:
            start = math.floor(value / 10) * 10
            groups[start, f"{start} to <{start + 10}"].append(outcome)
        else:
            groups[value, f"{value:g}"].append(outcome)
    largest = sorted(groups, key=lambda name: (-len(groups[name]), name))[:_MOST_VALUES]
    return {name[1]: by_question(groups[name]) for name in sorted(largest)} if len(groups) > 1 else {}
