"""Whether a model listens: each test that a set of runs allows, and what it shows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from kobench.analysis.decomposition import Conclusion
from kobench.analysis.pairing import Pairing, Side, scored_in_all
from kobench.analysis.study import Study
from kobench.analysis.trials import Questions, ScoredTrial, ScoreTable, by_question, flatten
from kobench.core.items import Mode, letter
from kobench.core.runs import Run
from kobench.stats import SHARE, Difference, Estimate, apply_holm, difference, estimate, total_score

CONTROLS: tuple[Mode, ...] = ("silence", "mismatched")
# A model is said to ignore the audio only if the interval rules out a gain of this many points from it.
_NEGLIGIBLE = 10
NOTHING_TO_TEST = (
    "These runs hold no test of listening. Run `kobench eval` with --conditions speech,silence,mismatched "
    "or --rotate, or on a benchmark with altered facts or placed evidence."
)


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
    """Whether a trial has the same right answer as under speech. An altered fact under silence does not."""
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


# All the tests, and their findings


@dataclass(frozen=True)
class Listening:
    """Every test of listening for one model, benchmark, language and metric."""

    model: str
    benchmark: str
    language: str
    metric: str
    controls: tuple[Control, ...]
    answerable_without_audio: tuple[BlindItem, ...]
    position_bias: tuple[PositionBias, ...]
    altered_facts: AlteredFacts | None
    evidence: EvidencePositions | None

    @property
    def findings(self) -> list[Conclusion]:
        """What the tests show, in words. If none could be made, it says so."""
        has_both_halves = self.evidence and self.evidence.late_loss
        if not (self.controls or self.position_bias or self.altered_facts or has_both_halves):
            advice = "Run it on clean audio with --conditions speech,mismatched."
            return [Conclusion("untested", f"Whether it listens was not tested. {advice}")]
        return [*_on_controls(self), *_on_positions(self), *_on_altered_facts(self), *_on_evidence(self)]

    @property
    def has_tests(self) -> bool:
        tests = (
            self.controls,
            self.answerable_without_audio,
            self.position_bias,
            self.altered_facts,
            self.evidence,
        )
        return any(tests)


@dataclass(frozen=True)
class Faithfulness:
    """All that `kobench faithfulness` finds."""

    rows: tuple[Listening, ...]
    warnings: tuple[str, ...]

    def to_json(self) -> dict[str, Any]:
        """Give the object that `kobench faithfulness --json` prints."""
        rows = [{**asdict(row), "findings": list(map(asdict, row.findings))} for row in self.rows]
        return {"faithfulness": rows, "warnings": list(self.warnings)}


def find_faithfulness(runs: Sequence[Run] | Study, *, seed: int = 0) -> Faithfulness:
    """Make every test of listening that the runs' conditions and items allow."""
    study = Study.of(runs)
    rows, warnings = [], list(study.warnings)
    for table in study.tables:
        if table.rescored or table.is_measure:
            continue
        row = _listening(table, seed)
        if row.has_tests:
            rows.append(row)
        has_altered_facts = table.is_accuracy and any(trial.item.original_answers for trial in table.trials)
        if has_altered_facts and not row.altered_facts:
            warnings.append(
                f"{row.benchmark} ({row.model}) has altered facts, but testing them needs "
                "--conditions speech,silence,original."
            )
    apply_holm(control.loss for row in rows for control in row.controls)
    apply_holm(position.excess for row in rows for bias in row.position_bias for position in bias.positions)
    apply_holm(row.evidence.late_loss for row in rows if row.evidence)
    return Faithfulness(tuple(rows), tuple(dict.fromkeys(warnings)))


def _listening(table: ScoreTable, seed: int) -> Listening:
    return Listening(
        *table.key,
        controls=tuple(find_controls(table, seed)),
        answerable_without_audio=tuple(find_blind_items(table)),
        position_bias=tuple(find_position_bias(table, seed)),
        altered_facts=find_altered_facts(table),
        evidence=find_evidence_positions(table, seed),
    )


def _on_controls(row: Listening) -> Iterator[Conclusion]:
    if not row.controls:
        return
    # A model may only be refusing empty audio, so silence can show that it ignores audio, and no more.
    control = max(row.controls, key=lambda one: one.control == "mismatched")
    loss = control.loss
    without = "with silence" if control.control == "silence" else "with another item's audio"
    scores = f"{control.speech.value:.1f} with the audio, {control.without.value:.1f} {without}"
    if loss.significant and loss.value > 0 and control.control == "silence":
        yield Conclusion(
            "needs_sound",
            f"It does worse without sound ({scores}), but it may only be refusing empty audio. "
            "Add the mismatched condition to test whether it follows the words.",
        )
    elif loss.significant and loss.value > 0:
        message = f"It listens: {scores}."
        if control.needs_audio is not None:
            message += f" {control.needs_audio:.0f}% of its score needs the audio."
        yield Conclusion("listens", message)
    elif loss.ci95[1] < _NEGLIGIBLE:
        yield Conclusion("ignores_audio", f"The audio does not help it: {scores}.")
    else:
        yield Conclusion(
            "inconclusive", f"These {loss.n} questions cannot show whether it listens: {scores}."
        )


def _on_positions(row: Listening) -> Iterator[Conclusion]:
    for bias in row.position_bias:
        favourite = max(bias.positions, key=lambda position: position.excess.value)
        if favourite.excess.significant:
            yield Conclusion(
                "position_bias",
                f"Under {bias.condition} it favours option {letter(favourite.position - 1)}: "
                f"{favourite.chosen:.0f}% of its choices, against {favourite.keyed:.0f}% of the keys.",
            )


def _on_altered_facts(row: Listening) -> Iterator[Conclusion]:
    facts = row.altered_facts
    if not facts:
        return
    follows, keeps = facts.follows_audio, facts.keeps_memory
    if not follows or not keeps:
        yield Conclusion(
            "knows_no_facts", "It knew none of the facts without audio, so no memory was tested."
        )
        return
    shares = (
        f"on facts that it knew ({facts.known}), it follows altered audio {follows.value:.0f}% of the time "
        f"and keeps its own answer {keeps.value:.0f}%"
    )
    if follows.ci95[0] > 50:
        yield Conclusion("follows_audio", f"Speech overrides its memory: {shares}.")
    elif keeps.ci95[0] > 50:
        yield Conclusion("trusts_memory", f"Its memory overrides speech: {shares}.")
    else:
        yield Conclusion("mixed", f"Neither speech nor memory clearly wins: {shares}.")


def _on_evidence(row: Listening) -> Iterator[Conclusion]:
    loss = row.evidence.late_loss if row.evidence else None
    if not loss:
        return
    worse = f"It does {abs(loss.value):.1f} points worse when the evidence is in the"
    if not loss.significant:
        low, high = (f"{abs(end):.0f} points {'better' if end < 0 else 'worse'}" for end in loss.ci95)
        bounds = f"the second half does between {low} and {high}"
        yield Conclusion("no_position_effect", f"No clear effect of where the evidence is: {bounds} (95%).")
    elif loss.value > 0:
        yield Conclusion("misses_late_evidence", f"{worse} second half.")
    else:
        yield Conclusion("misses_early_evidence", f"{worse} first half.")
