"""The release gate: whether the last checkpoint may replace the first."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from kobench.analysis.pairing import RESCORE
from kobench.core.errors import InputError
from kobench.stats import FEWEST_TO_DETECT, Difference

if TYPE_CHECKING:
    from kobench.analysis.changes import Change


@dataclass(frozen=True)
class Gate:
    """The verdict on whether any score, or any subset's, is worse by more than `points`."""

    points: float
    # Why the last checkpoint should not replace the first. Empty if it may.
    reasons: tuple[str, ...]

    @property
    def passed(self) -> bool:
        return not self.reasons

    def to_json(self) -> dict[str, Any]:
        return {"points": self.points, "passed": self.passed, "reasons": list(self.reasons)}


def check_gate(changes: "Sequence[Change]", points: float, *, allow_unlike: bool, is_one_run: bool) -> Gate:
    """Give the verdict on a comparison's changes, or refuse if they could not show a fall."""
    if not 0 <= points < math.inf:
        raise InputError("--fail-if-worse takes a number of points, 0 or more.")
    rows = [row for row in changes if row.gated]
    if not rows:
        raise InputError("These runs hold no score under speech, text or transcript for a gate to check.")
    if is_one_run:
        return Gate(points, ())
    reasons = []
    for row in rows:
        if row.unlike and not allow_unlike:
            raise InputError(
                f"{row.label} was not measured alike in the runs: they differ in {'; '.join(row.unlike)}. "
                f"Evaluate both in the same way, or pass --allow-unlike. {RESCORE}"
            )
        reasons += _describe_falls(row, points) or _describe_hidden_fall(row, points)
    for row in rows:
        if not reasons and _is_too_small(row, points):
            raise InputError(
                f"{row.label} cannot be a gate: on its {row.pairs} questions, even getting every one wrong "
                "would not be a clear change. Evaluate both runs on more questions."
            )
    return Gate(points, tuple(reasons))


def _falls(row: "Change", points: float) -> Iterator[tuple[str, Difference, str]]:
    """Yield each fall of more than `points` that is not chance, with its subset and any further evidence.

    A score's interval must exclude 0. Subsets are many, so theirs must survive Holm's correction too.
    """
    if row.change and _is_clear_fall(row, row.change, points):
        yield "", row.change, ""
    elif row.change and row.lopsided and row.loss(row.change.value) > points:
        yield "", row.change, f", with {len(row.worse)} questions worse and {len(row.better)} better"
    for part in row.subsets:
        if row.loss(part.change.value) <= points:
            continue
        if part.change.significant:
            yield part.subset, part.change, ""
        elif part.lopsided:
            yield part.subset, part.change, f", with {part.worse} questions worse and {part.better} better"


def _describe_falls(row: "Change", points: float) -> list[str]:
    reasons = []
    for subset, change, evidence in _falls(row, points):
        subject = f"{row.label}: the subset {subset}" if subset else row.label
        low, high = change.ci95
        reasons.append(
            f"{subject} changed by {change.value:+.1f} points [{low:+.1f}, {high:+.1f}]{evidence}."
        )
    return reasons


def _describe_hidden_fall(row: "Change", points: float) -> list[str]:
    """Describe the missing replies, if they alone could cost more than `points`, or could fail the gate."""
    if not row.missing:
        return [] if row.change else [f"{row.label}: no question has a score in both runs."]
    lacking = f"{row.label}: {row.missing} questions lack a score in one of the runs"
    if not row.at_worst or not row.worst:
        return [f"{lacking}, and cannot be checked."]
    known_loss = max(0, row.loss(row.change.value)) if row.change else 0
    could_cost = round(row.loss(row.worst.value) - known_loss, 9)
    if not row.change or could_cost > points:
        return [f"{lacking}, and could hide a change of {row.worst.value:+.1f} points."]
    for subset, change, _ in _falls(row.at_worst, points):
        where = f" in the subset {subset}" if subset else ""
        return [f"{lacking}, and could hide a change of {change.value:+.1f} points{where}."]
    return []


def _is_too_small(row: "Change", points: float) -> bool:
    """Whether the gate would pass these questions whatever the last checkpoint answered."""
    if row.pairs < FEWEST_TO_DETECT:
        return True
    if not row.change or not row.collapse:
        return False
    has_points_to_lose = row.loss(row.collapse.value) > points
    rules_out_a_fall = max(map(row.loss, row.change.ci95)) <= points
    return has_points_to_lose and not rules_out_a_fall and not _is_clear_fall(row, row.collapse, points)


def _is_clear_fall(row: "Change", change: Difference, points: float) -> bool:
    low, high = change.ci95
    return row.loss(change.value) > points and not low <= 0 <= high
