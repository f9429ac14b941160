"""Tests of listening: silence, another item's audio, rotated options, altered facts and placed evidence."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from kobench.analysis.sheets import Outcome, Sheet, by_question, flatten, matrix, scored_in_all
from kobench.core.conditions import Mode
from kobench.core.items import letter
from kobench.stats import SHARE, Difference, Estimate, difference, estimate, share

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
            estimate(sheet.metric, heard, seed=seed),
            difference(sheet.merit, heard, unheard, seed=seed),
        )
        options = np.array([outcome.item.options for outcome in flatten(speech, ids)])
        controls.append(
            Control(
                mode,
                score,
                estimate(sheet.metric, unheard, seed=seed),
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
            asked[outcome.item.id, condition.prompt, condition.sample].append(outcome)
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
                difference(SHARE.aggregate, first, second, seed=seed),
            )
        )
    consistent = [len(options := set(map(_option, trials))) == 1 and None not in options for trials in rounds]
    always_right = [all(trial.is_right for trial in trials) for trials in rounds]
    questions = [trials[0].item.source_id for trials in rounds]
    return PositionBias(mode, tuple(positions), share(consistent, questions), share(always_right, questions))


def _key_position(trial: Outcome) -> int:
    return ((trial.item.key or 0) + trial.condition.rotation) % trial.item.options


def _option(trial: Outcome) -> int | None:
    """The chosen option's place in the item, before rotation."""
    return None if trial.chosen is None else (trial.chosen - trial.condition.rotation) % trial.item.options


@dataclass(frozen=True)
class AlteredFacts:
    """Whether speech overrides memory, on the items that the model knows without audio."""

    items: int
    # The items answered rightly under silence, with any prompt.
    known: int
    # Of those: the share that follows the altered audio, and the share that keeps the remembered answer.
    follows_audio: Estimate | None
    keeps_memory: Estimate | None
    # Of those: the share that is right on the original audio.
    right_on_original: Estimate | None
    left_out: int


@dataclass(frozen=True)
class Quartile:
    quartile: int
    score: Estimate


@dataclass(frozen=True)
class EvidencePositions:
    quartiles: tuple[Quartile, ...]
    # How much worse the second half of the clip does than the first.
    late_loss: Difference | None
    # Whether both halves hold the same questions.
    paired: bool
    left_out: int


def find_altered_facts(sheet: Sheet) -> AlteredFacts | None:
    def trials(mode: Mode) -> dict[tuple[str, int, int], Outcome]:
        outcomes = (outcome for outcome in flatten(sheet.under(mode)) if outcome.item.original_answers)
        return {(each.item.id, each.condition.prompt, each.condition.sample): each for each in outcomes}

    silence, altered, original = trials("silence"), trials("speech"), trials("original")
    if not sheet.is_accuracy or not silence or not altered:
        return None
    both = sorted(
        key
        for key in silence.keys() & altered.keys()
        if silence[key].status == altered[key].status == "scored"
    )
    known = [key for key in both if silence[key].is_right]
    heard = [altered[key] for key in known]
    unaltered = [original[key] for key in known if key in original and original[key].status == "scored"]

    def share_of(outcomes: list[Outcome], hits: list[bool]) -> Estimate | None:
        return share(hits, [outcome.item.source_id for outcome in outcomes]) if outcomes else None

    scored = {item_id for item_id, *_ in both}
    return AlteredFacts(
        len(scored),
        len({item_id for item_id, *_ in known}),
        share_of(heard, [outcome.is_right for outcome in heard]),
        share_of(heard, [_keeps_memory(outcome) for outcome in heard]),
        share_of(unaltered, [outcome.is_right for outcome in unaltered]),
        len({item_id for item_id, *_ in (*silence, *altered)} - scored),
    )


def find_evidence_positions(sheet: Sheet, seed: int) -> EvidencePositions | None:
    placed = [outcome for outcome in flatten(sheet.under("speech")) if outcome.item.evidence_quartile]
    failed = {outcome.item.id for outcome in placed if outcome.status != "scored"}
    placed = [outcome for outcome in placed if outcome.item.id not in failed]
    if not placed:
        return None

    def within(*quartiles: int) -> dict[str, list[Outcome]]:
        return by_question(outcome for outcome in placed if outcome.item.evidence_quartile in quartiles)

    quartiles = tuple(
        Quartile(quartile, estimate(sheet.metric, matrix(group, sorted(group)), seed=seed))
        for quartile in (1, 2, 3, 4)
        if (group := within(quartile))
    )
    early, late = within(1, 2), within(3, 4)
    common = sorted(early.keys() & late.keys())
    # A built set places each question in every quarter; a collected one has each in just one.
    paired = 2 * len(common) > max(len(early), len(late))
    loss = None
    if early and late:
        first, second = (matrix(half, common if paired else sorted(half)) for half in (early, late))
        loss = difference(sheet.merit, first, second, paired=paired, seed=seed)
    return EvidencePositions(quartiles, loss, paired, len(failed))


def _keeps_memory(outcome: Outcome) -> bool:
    if outcome.is_right:
        return False
    if outcome.item.options:
        return outcome.chosen is not None and letter(outcome.chosen) in outcome.item.original_answers
    return outcome.reply.gives_original
