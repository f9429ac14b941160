"""Controls that any benchmark can have: silence, another item's audio, and rotated options."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from kobench.core.conditions import Mode
from kobench.evaluation.comparisons.inference import Difference, Estimate, estimate, paired_difference
from kobench.evaluation.comparisons.sheets import (
    SHARE,
    Outcome,
    Sheet,
    by_question,
    flatten,
    matrix,
    scored_in_all,
)

CONTROLS: tuple[Mode, ...] = ("silence", "mismatched")


@dataclass(frozen=True)
class Control:
    """The score with the right audio against the score without it."""

    control: str
    speech: Estimate
    without: Estimate
    # How much worse the model does without the right audio.
    loss: Difference
    # The loss as a share of the score. None for an error rate, or a score of zero.
    needs_audio: float | None
    # What guessing scores, where every item has options.
    chance: float | None
    # Questions left out for an error or a missing score.
    left_out: int


@dataclass(frozen=True)
class BlindItem:
    """An item that was answered rightly in every trial without its audio."""

    id: str
    source_id: str
    trials: int
    # How likely one lucky guess is, where the item has options.
    chance: float | None


@dataclass(frozen=True)
class Position:
    position: int
    # The share of readable replies that chose this position, and of keys that stood there.
    chosen: float
    keyed: float
    # The accuracy when the key stood there.
    accuracy: float | None
    # `chosen` minus `keyed`. With every rotation asked, only a taste for the position moves it from zero.
    excess: Difference


@dataclass(frozen=True)
class PositionBias:
    condition: str
    positions: tuple[Position, ...]
    # The share of questions that got the same option, and the right one, in every rotation.
    consistent: Estimate
    always_right: Estimate


def find_controls(sheet: Sheet, seed: int) -> list[Control]:
    controls = []
    for mode in CONTROLS:
        speech = sheet.under("speech")
        without = by_question(filter(_same_key, flatten(sheet.under(mode))))
        if not (ids := scored_in_all(without, speech)):
            continue
        heard, unheard = matrix(speech, ids), matrix(without, ids)
        score, loss = (
            estimate(sheet.metric, heard, seed),
            paired_difference(sheet.merit, heard, unheard, seed),
        )
        options = np.array([outcome.item.options for outcome in flatten(speech, ids)])
        controls.append(
            Control(
                mode,
                score,
                estimate(sheet.metric, unheard, seed),
                loss,
                100 * loss.value / score.value if sheet.is_accuracy and score.value > 0 else None,
                float(np.mean(100 / options)) if sheet.is_accuracy and options.all() else None,
                len(without) - len(ids),
            )
        )
    return controls


def find_blind_items(sheet: Sheet) -> list[BlindItem]:
    trials = defaultdict(list)
    for outcome in sheet.outcomes if sheet.is_accuracy else ():
        if outcome.condition.mode in CONTROLS and outcome.status == "scored" and _same_key(outcome):
            trials[outcome.item.id].append(outcome)
    return [
        BlindItem(item.id, item.source_id, len(own), 100 / item.options if item.options else None)
        for own in trials.values()
        if (item := own[0].item) and all(outcome.is_right for outcome in own)
    ]


def find_position_bias(sheet: Sheet, seed: int) -> list[PositionBias]:
    modes: tuple[Mode, ...] = ("speech", "text")
    return [bias for mode in modes if (bias := _position_bias(sheet, mode, seed))]


def _same_key(outcome: Outcome) -> bool:
    """Under silence an altered fact has another right answer, so it is no control for speech."""
    return not (outcome.item.original_answers and outcome.condition.mode == "silence")


def _position_bias(sheet: Sheet, mode: Mode, seed: int) -> PositionBias | None:
    asked = defaultdict(list)
    for outcome in sheet.outcomes:
        condition = outcome.condition
        if condition.mode == mode and not condition.degradation and outcome.item.key is not None:
            asked[outcome.item.id, condition.prompt].append(outcome)
    rounds = [
        trials
        for _, trials in sorted(asked.items())
        if len(trials) == trials[0].item.options > 1 and all(trial.status == "scored" for trial in trials)
    ]
    readable = [trial for trials in rounds for trial in trials if trial.chosen is not None]
    if not readable:
        return None
    width = max(trials[0].item.options for trials in rounds)
    sources = {source_id: row for row, source_id in enumerate(by_question(readable))}
    chosen, keyed = np.zeros((2, len(sources), width))
    right = np.zeros(width)
    shown = np.zeros(width)
    for trial in readable:
        chosen[sources[trial.item.source_id], trial.chosen] += 1
        keyed[sources[trial.item.source_id], _key_position(trial)] += 1
    for trial in (trial for trials in rounds for trial in trials):
        shown[_key_position(trial)] += 1
        right[_key_position(trial)] += trial.is_right
    positions = []
    for index in range(width):
        first, second = (np.column_stack([side[:, index], side.sum(axis=1)]) for side in (chosen, keyed))
        positions.append(
            Position(
                index + 1,
                float(SHARE.aggregate(first.sum(axis=0))),
                float(SHARE.aggregate(second.sum(axis=0))),
                float(100 * right[index] / shown[index]) if shown[index] else None,
                paired_difference(SHARE.aggregate, first, second, seed),
            )
        )
    consistent = [len(options := set(map(_option, trials))) == 1 and None not in options for trials in rounds]
    always_right = [all(trial.is_right for trial in trials) for trials in rounds]
    questions = [trials[0].item.source_id for trials in rounds]
    return PositionBias(
        mode, tuple(positions), share(consistent, questions, seed), share(always_right, questions, seed)
    )


def share(hits: list[bool], questions: list[str], seed: int) -> Estimate:
    """The share of trials that are hits. The trials of one question are one observation."""
    rows: dict[str, list[float]] = defaultdict(lambda: [0, 0])
    for hit, source_id in zip(hits, questions, strict=True):
        rows[source_id][0] += hit
        rows[source_id][1] += 1
    return estimate(SHARE, np.array(list(rows.values()), dtype=np.float64), seed)


def _key_position(trial: Outcome) -> int:
    return ((trial.item.key or 0) + trial.condition.rotation) % trial.item.options


def _option(trial: Outcome) -> int | None:
    """The chosen option's place in the item, before rotation."""
    return None if trial.chosen is None else (trial.chosen - trial.condition.rotation) % trial.item.options
