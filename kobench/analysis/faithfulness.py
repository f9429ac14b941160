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
from kobench.analysis.sheets import Sheet
from kobench.analysis.study import Study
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
    """One model on one benchmark, language and metric."""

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
        return [*_on_controls(self), *_on_positions(self), *_on_altered_facts(self), *_on_evidence(self)]


@dataclass(frozen=True)
class Faithfulness:
    rows: tuple[Listening, ...]
    warnings: tuple[str, ...]

    def to_json(self) -> dict[str, Any]:
        rows = [{**asdict(row), "findings": list(map(asdict, row.findings))} for row in self.rows]
        return {"faithfulness": rows, "warnings": list(self.warnings)}


def find_faithfulness(runs: Sequence[Run] | Study, *, seed: int = 0) -> Faithfulness:
    study = Study.of(runs)
    rows, warnings = [], list(study.warnings)
    for sheet in study.sheets:
        if sheet.rescored or sheet.is_measure:
            continue
        row = _listening(sheet, seed)
        if (
            row.controls
            or row.answerable_without_audio
            or row.position_bias
            or row.altered_facts
            or row.evidence
        ):
            rows.append(row)
        if (
            sheet.is_accuracy
            and not row.altered_facts
            and any(o.item.original_answers for o in sheet.outcomes)
        ):
            warnings.append(
                f"{row.benchmark} ({row.model}) has altered facts, but testing them needs "
                "--conditions speech,silence,original."
            )
    apply_holm(control.loss for row in rows for control in row.controls)
    apply_holm(each.excess for row in rows for bias in row.position_bias for each in bias.positions)
    apply_holm(row.evidence.late_loss for row in rows if row.evidence)
    return Faithfulness(tuple(rows), tuple(dict.fromkeys(warnings)))


def _listening(sheet: Sheet, seed: int) -> Listening:
    return Listening(
        sheet.model,
        sheet.benchmark.name,
        sheet.language,
        sheet.metric.name,
        tuple(find_controls(sheet, seed)),
        tuple(find_blind_items(sheet)),
        tuple(find_position_bias(sheet, seed)),
        find_altered_facts(sheet),
        find_evidence_positions(sheet, seed),
    )


def _on_controls(row: Listening) -> Iterator[Finding]:
    if not row.controls:
        return
    # A model may only be refusing empty audio, so silence can show that it ignores audio, and no more.
    control = max(row.controls, key=lambda each: each.control == "mismatched")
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
        needed = (
            ""
            if control.needs_audio is None
            else f" {control.needs_audio:.0f}% of its score needs the audio."
        )
        yield Finding("listens", f"It listens: {scores}.{needed}")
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
    if not (facts := row.altered_facts):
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
    if not row.evidence or not (loss := row.evidence.late_loss):
        return
    if not loss.significant:
        low, high = (f"{abs(end):.0f} points {'better' if end < 0 else 'worse'}" for end in loss.ci95)
        bounds = f"the second half does between {low} and {high}"
        yield Finding("no_position_effect", f"No clear effect of where the evidence is: {bounds} (95%).")
    else:
        code, half = (
            ("misses_late_evidence", "second") if loss.value > 0 else ("misses_early_evidence", "first")
        )
        yield Finding(
            code, f"It does {abs(loss.value):.1f} points worse when the evidence is in the {half} half."
        )
