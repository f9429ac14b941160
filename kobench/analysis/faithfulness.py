"""Whether a model listens: every test that a set of runs allows, and what each one shows."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from kobench.analysis.controls import (
    AlteredFacts,
    BlindItem,
    Control,
    EvidencePositions,
    PositionBias,
    find_altered_facts,
    find_blind_items,
    find_controls,
    find_evidence_positions,
    find_position_bias,
)
from kobench.analysis.decomposition import Finding
from kobench.analysis.study import Study
from kobench.analysis.trials import ScoreTable
from kobench.core.items import letter
from kobench.core.runs import Run
from kobench.stats import apply_holm

# A model is said to ignore the audio only if the interval rules out a gain of this many points from it.
_NEGLIGIBLE = 10
NOTHING_TO_TEST = (
    "These runs hold no test of listening. Run `kobench eval` with --conditions speech,silence,mismatched "
    "or --rotate, or on a benchmark with altered facts or placed evidence."
)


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
    def findings(self) -> list[Finding]:
        """What the tests show, in words. If none could be made, it says so."""
        if not (self.controls or self.position_bias or self.altered_facts or self.evidence):
            advice = "Run it on clean audio with --conditions speech,mismatched."
            return [Finding("untested", f"Whether it listens was not tested. {advice}")]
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


def _on_controls(row: Listening) -> Iterator[Finding]:
    if not row.controls:
        return
    # A model may only be refusing empty audio, so silence can show that it ignores audio, and no more.
    control = max(row.controls, key=lambda one: one.control == "mismatched")
    loss = control.loss
    without = "with silence" if control.control == "silence" else "with another item's audio"
    scores = f"{control.speech.value:.1f} with the audio, {control.without.value:.1f} {without}"
    if loss.significant and loss.value > 0 and control.control == "silence":
        yield Finding(
            "needs_sound",
            f"It does worse without sound ({scores}), but it may only be refusing empty audio. "
            "Add the mismatched condition to test whether it follows the words.",
        )
    elif loss.significant and loss.value > 0:
        message = f"It listens: {scores}."
        if control.needs_audio is not None:
            message += f" {control.needs_audio:.0f}% of its score needs the audio."
        yield Finding("listens", message)
    elif loss.ci95[1] < _NEGLIGIBLE:
        yield Finding("ignores_audio", f"The audio does not help it: {scores}.")
    else:
        yield Finding("inconclusive", f"These {loss.n} questions cannot show whether it listens: {scores}.")


def _on_positions(row: Listening) -> Iterator[Finding]:
    for bias in row.position_bias:
        favourite = max(bias.positions, key=lambda position: position.excess.value)
        if favourite.excess.significant:
            yield Finding(
                "position_bias",
                f"Under {bias.condition} it favours option {letter(favourite.position - 1)}: "
                f"{favourite.chosen:.0f}% of its choices, against {favourite.keyed:.0f}% of the keys.",
            )


def _on_altered_facts(row: Listening) -> Iterator[Finding]:
    facts = row.altered_facts
    if not facts:
        return
    follows, keeps = facts.follows_audio, facts.keeps_memory
    if not follows or not keeps:
        yield Finding("knows_no_facts", "It knew none of the facts without audio, so no memory was tested.")
        return
    shares = (
        f"on facts that it knew ({facts.known}), it follows altered audio {follows.value:.0f}% of the time "
        f"and keeps its own answer {keeps.value:.0f}%"
    )
    if follows.ci95[0] > 50:
        yield Finding("follows_audio", f"Speech overrides its memory: {shares}.")
    elif keeps.ci95[0] > 50:
        yield Finding("trusts_memory", f"Its memory overrides speech: {shares}.")
    else:
        yield Finding("mixed", f"Neither speech nor memory clearly wins: {shares}.")


def _on_evidence(row: Listening) -> Iterator[Finding]:
    loss = row.evidence.late_loss if row.evidence else None
    if not loss:
        return
    worse = f"It does {abs(loss.value):.1f} points worse when the evidence is in the"
    if not loss.significant:
        low, high = (f"{abs(end):.0f} points {'better' if end < 0 else 'worse'}" for end in loss.ci95)
        bounds = f"the second half does between {low} and {high}"
        yield Finding("no_position_effect", f"No clear effect of where the evidence is: {bounds} (95%).")
    elif loss.value > 0:
        yield Finding("misses_late_evidence", f"{worse} second half.")
    else:
        yield Finding("misses_early_evidence", f"{worse} first half.")
