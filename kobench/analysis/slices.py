"""Gaps and scores within groups of questions: by subset, voice, speaker, noise, honorific and audio check."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from kobench.analysis.pairing import Pairing, Side, scored_in_all
from kobench.analysis.trials import Questions, ScoredTrial, ScoreTable, by_question, flatten
from kobench.stats import Difference, Estimate

AUDIO_CHECK = "audio_check"
_DIMENSIONS = ("subset", "voice", "gender", "voice_gender", "age", "dialect", "noise", "honorific")
# A measured age or noise level is put in bands of ten once it has more values than this.
_MOST_NUMBERS = 8
_MOST_VALUES = 60


@dataclass(frozen=True)
class GapSlice:
    """The gap on the questions that have one value, such as `female`, of one dimension, such as `gender`."""

    dimension: str
    value: str
    source_score: float
    target_score: float
    gap: Difference


@dataclass(frozen=True)
class ScoreSlice:
    """The score on the questions that have one value of one dimension."""

    dimension: str
    value: str
    score: Estimate


def gap_slices(whole: Pairing, seed: int) -> Iterator[GapSlice]:
    """Measure the gap within each group of the questions that the whole gap compares."""
    source, target = (
        {source_id: side.questions[source_id] for source_id in side.ids}
        for side in (whole.first, whole.second)
    )
    table = whole.second.table
    for dimension, value, first, second in _slices_of_both(source, target, whole.paired):
        if whole.paired:
            pairing = Pairing.of(table, first, second, sorted(first.keys() & second.keys()))
        else:
            pairing = Pairing(Side(table, first, sorted(first)), Side(table, second, sorted(second)), False)
        yield GapSlice(dimension, value, pairing.first.score, pairing.second.score, pairing.lead(seed))


def score_slices(table: ScoreTable, seed: int = 0) -> list[ScoreSlice]:
    """Give the score under speech within each group, for a benchmark that has no English side."""
    speech = table.under("speech")
    scored = {source_id: speech[source_id] for source_id in scored_in_all(speech)}
    return [
        ScoreSlice(dimension, value, Side(table, group, sorted(group)).estimate(seed))
        for dimension in _DIMENSIONS
        for value, group in _groups(scored, dimension).items()
    ]


def _slices_of_both(
    source: Questions, target: Questions, paired: bool
) -> Iterator[tuple[str, str, Questions, Questions]]:
    """A pair goes where its target-language item belongs. Unpaired sides are each sliced by themselves."""
    if paired and any(trial.condition.mode == "speech" for trial in flatten(target)):
        yield from ((AUDIO_CHECK, value, source, group) for value, group in _by_audio_check(source, target))
    for dimension in _DIMENSIONS:
        sources, targets = _groups(source, dimension), _groups(target, dimension)
        if not paired:
            yield from (
                (dimension, name, sources[name], targets[name]) for name in targets if name in sources
            )
        elif targets:
            yield from ((dimension, value, source, group) for value, group in targets.items())
        elif dimension == "subset":
            yield from ((dimension, value, group, target) for value, group in sources.items())


def _by_audio_check(source: Questions, target: Questions) -> Iterator[tuple[str, Questions]]:
    def passed(trial: ScoredTrial) -> bool | None:
        if any(english.item.audio_passed is False for english in source[trial.item.source_id]):
            return False
        return trial.item.audio_passed

    trials = flatten(target)
    if all(passed(trial) is None for trial in trials):
        return
    for value, wanted in (("passed", True), ("did not pass", False), ("not transcribed", None)):
        if group := by_question(trial for trial in trials if passed(trial) is wanted):
            yield value, group


def _groups(questions: Questions, dimension: str) -> dict[str, Questions]:
    """Group the questions by a dimension. There are no groups unless it tells some from others."""
    trials = flatten(questions)
    traits = (dict(trial.item.traits) for trial in trials)
    # A synthetic voice's gender is the item's too, and a repeated test would weaken Holm's correction.
    if dimension == "voice_gender" and all(named.get("gender") == named.get(dimension) for named in traits):
        return {}
    valued = [(value, trial) for trial in trials for name, value in trial.item.traits if name == dimension]
    numbers = {value for value, _ in valued if not isinstance(value, str)}
    banded = dimension in ("age", "noise") and len(numbers) > _MOST_NUMBERS
    groups: dict[tuple[float, str], list[ScoredTrial]] = defaultdict(list)
    for value, trial in valued:
        if isinstance(value, str):
            groups[math.inf, value].append(trial)
        elif banded:
            start = math.floor(value / 10) * 10
            groups[start, f"{start} to <{start + 10}"].append(trial)
        else:
            groups[value, f"{value:g}"].append(trial)
    if len(groups) < 2:
        return {}
    largest = sorted(groups, key=lambda key: (-len(groups[key]), key))[:_MOST_VALUES]
    return {name: by_question(groups[place, name]) for place, name in sorted(largest)}
