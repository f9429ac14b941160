"""Tests of listening: silence, another item's audio, rotated options, altered facts and placed evidence."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kobench.analysis.pairing import Pairing, Side, scored_in_all
from kobench.analysis.trials import Questions, ScoredTrial, ScoreTable, by_question, flatten
from kobench.core.conditions import Mode
from kobench.core.items import letter
from kobench.stats import SHARE, Difference, Estimate, difference, estimate, total_score

CONTROLS: tuple[Mode, ...] = ("silence", "mismatched")


# Without the right audio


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


def find_controls(table: ScoreTable, seed: int) -> list[Control]:
    """Compare the score under speech with that under each control that was run."""
    controls, speech = [], table.under("speech")
    for mode in CONTROLS:
        without = by_question(filter(_has_same_key, flatten(table.under(mode))))
        ids = scored_in_all(without, speech)
        if not ids:
            continue
        pairing = Pairing.of(table, speech, without, ids)
        score, loss = pairing.first.estimate(seed), pairing.lead(seed)
        options = np.array([trial.item.options for trial in flatten(speech, ids)])
        controls.append(
            Control(
                mode,
                speech=score,
                without=pairing.second.estimate(seed),
                loss=loss,
                needs_audio=100 * loss.value / score.value if table.is_accuracy and score.value > 0 else None,
                chance=float(np.mean(100 / options)) if table.is_accuracy and options.all() else None,
                left_out=len(without) - len(ids),
            )
        )
    return controls


def find_blind_items(table: ScoreTable) -> list[BlindItem]:
    """List the items that the model answered rightly under every control."""
    if not table.is_accuracy:
        return []
    by_item = defaultdict(list)
    for trial in table.trials:
        if trial.condition.mode in CONTROLS and trial.status == "scored" and _has_same_key(trial):
            by_item[trial.item.id].append(trial)
    blind = []
    for trials in by_item.values():
        item = trials[0].item
        if all(trial.is_right for trial in trials):
            chance = 100 / item.options if item.options else None
            blind.append(BlindItem(item.id, item.source_id, len(trials), chance))
    return blind


def _has_same_key(trial: ScoredTrial) -> bool:
    """Under silence an altered fact has another right answer, so it is no control for speech."""
    return not (trial.item.original_answers and trial.condition.mode == "silence")


# Rotated options


@dataclass(frozen=True)
class Position:
    """How often one place in the list of options was chosen. The first place is 1."""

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
    """Whether the model's choice follows an option, or the place where it stands."""

    condition: str
    positions: tuple[Position, ...]
    # The share of questions that got the same option, and the right one, in every rotation.
    consistent: Estimate
    always_right: Estimate


def find_position_bias(table: ScoreTable, seed: int) -> list[PositionBias]:
    """Test for a favourite position under speech and under text, where every rotation was asked."""
    return list(filter(None, (_position_bias(table, "speech", seed), _position_bias(table, "text", seed))))


def _position_bias(table: ScoreTable, mode: Mode, seed: int) -> PositionBias | None:
    rounds = _full_rotations(table, mode)
    readable = [trial for trials in rounds for trial in trials if trial.chosen is not None]
    if not readable:
        return None
    width = max(trials[0].item.options for trials in rounds)
    rows = {source_id: row for row, source_id in enumerate(by_question(readable))}
    chosen, keyed = np.zeros((2, len(rows), width))
    for trial in readable:
        chosen[rows[trial.item.source_id], trial.chosen] += 1
        keyed[rows[trial.item.source_id], _key_position(trial)] += 1
    right, shown = np.zeros((2, width))
    for trial in (trial for trials in rounds for trial in trials):
        shown[_key_position(trial)] += 1
        right[_key_position(trial)] += trial.is_right
    positions = []
    for index in range(width):
        choices, keys = (
            np.column_stack([counts[:, index], counts.sum(axis=1)]) for counts in (chosen, keyed)
        )
        accuracy = float(100 * right[index] / shown[index]) if shown[index] else None
        excess = difference(SHARE.aggregate, choices, keys, seed=seed)
        shares = total_score(SHARE, choices), total_score(SHARE, keys)
        positions.append(Position(index + 1, *shares, accuracy, excess))
    firsts = [trials[0] for trials in rounds]
    consistent = _share(firsts, [_is_consistent(trials) for trials in rounds])
    always_right = _share(firsts, [all(trial.is_right for trial in trials) for trials in rounds])
    return PositionBias(mode, tuple(positions), consistent, always_right)


def _full_rotations(table: ScoreTable, mode: Mode) -> list[list[ScoredTrial]]:
    """Group the trials that differ only in rotation, and keep the groups in which every one is scored."""
    asked = defaultdict(list)
    for trial in table.trials:
        condition = trial.condition
        if condition.mode == mode and not condition.degradation and trial.item.key is not None:
            asked[trial.item.id, condition.prompt, condition.sample].append(trial)
    return [
        trials
        for _, trials in sorted(asked.items())
        if len(trials) > 1
        and len(trials) == trials[0].item.options
        and all(trial.status == "scored" for trial in trials)
    ]


def _key_position(trial: ScoredTrial) -> int:
    return ((trial.item.key or 0) + trial.condition.rotation) % trial.item.options


def _is_consistent(trials: Sequence[ScoredTrial]) -> bool:
    """Whether every rotation got the same option, wherever it stood."""
    options = set()
    for trial in trials:
        if trial.chosen is None:
            return False
        options.add((trial.chosen - trial.condition.rotation) % trial.item.options)
    return len(options) == 1


def _share(trials: Sequence[ScoredTrial], hits: Sequence[bool]) -> Estimate:
    questions = [trial.item.source_id for trial in trials]
    speakers = np.array([trial.item.speaker for trial in trials])
    return estimate(SHARE, [(hit, 1) for hit in hits], questions, speakers=speakers)


# Altered facts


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


def find_altered_facts(table: ScoreTable) -> AlteredFacts | None:
    """Test whether the model follows audio that contradicts what it knows. It needs speech and silence."""

    def trials_under(mode: Mode) -> dict[tuple[str, int, int], ScoredTrial]:
        trials = (trial for trial in flatten(table.under(mode)) if trial.item.original_answers)
        return {(trial.item.id, trial.condition.prompt, trial.condition.sample): trial for trial in trials}

    silence, altered, original = trials_under("silence"), trials_under("speech"), trials_under("original")
    if not table.is_accuracy or not silence or not altered:
        return None
    both = sorted(silence.keys() & altered.keys())
    scored = [key for key in both if silence[key].status == altered[key].status == "scored"]
    known = [key for key in scored if silence[key].is_right]
    heard = [altered[key] for key in known]
    unaltered = [original[key] for key in known if key in original and original[key].status == "scored"]
    scored_items = {item_id for item_id, *_ in scored}
    return AlteredFacts(
        items=len(scored_items),
        known=len({item_id for item_id, *_ in known}),
        follows_audio=_share(heard, [trial.is_right for trial in heard]) if heard else None,
        keeps_memory=_share(heard, [_keeps_memory(trial) for trial in heard]) if heard else None,
        right_on_original=_share(unaltered, [trial.is_right for trial in unaltered]) if unaltered else None,
        left_out=len({item_id for item_id, *_ in (*silence, *altered)} - scored_items),
    )


def _keeps_memory(trial: ScoredTrial) -> bool:
    if trial.is_right:
        return False
    if trial.item.options:
        return trial.chosen is not None and letter(trial.chosen) in trial.item.original_answers
    return trial.reply.gives_original


# Placed evidence


@dataclass(frozen=True)
class Quartile:
    """The score where the answer lies in one quarter of the clip, from 1 to 4."""

    quartile: int
    score: Estimate


@dataclass(frozen=True)
class EvidencePositions:
    """Whether the model hears an answer equally well wherever it lies in a long clip."""

    quartiles: tuple[Quartile, ...]
    # How much worse the second half of the clip does than the first.
    late_loss: Difference | None
    # Whether both halves hold the same questions.
    paired: bool
    left_out: int


def find_evidence_positions(table: ScoreTable, seed: int) -> EvidencePositions | None:
    """Score each quarter of the clip, and compare its halves. It needs items with an `evidence_quartile`."""
    placed = [trial for trial in flatten(table.under("speech")) if trial.item.evidence_quartile]
    failed = {trial.item.id for trial in placed if trial.status != "scored"}
    placed = [trial for trial in placed if trial.item.id not in failed]
    if not placed:
        return None

    def within(*quartiles: int) -> Questions:
        return by_question(trial for trial in placed if trial.item.evidence_quartile in quartiles)

    groups = {quartile: within(quartile) for quartile in (1, 2, 3, 4)}
    quartiles = tuple(
        Quartile(quartile, Side(table, group, sorted(group)).estimate(seed))
        for quartile, group in groups.items()
        if group
    )
    early, late = within(1, 2), within(3, 4)
    common = sorted(early.keys() & late.keys())
    # A built set places each question in every quarter; a collected one has each in just one.
    paired = 2 * len(common) > max(len(early), len(late))
    if paired:
        halves = Pairing.of(table, early, late, common)
    else:
        halves = Pairing(Side(table, early, sorted(early)), Side(table, late, sorted(late)), paired=False)
    return EvidencePositions(quartiles, halves.lead(seed) if early and late else None, paired, len(failed))
