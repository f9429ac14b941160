"""Whether a later checkpoint may replace an earlier one: `kobench compare --fail-if-worse`."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from kobench.core.errors import InputError
from kobench.stats import ALPHA, FEWEST_TO_DETECT, Difference

if TYPE_CHECKING:
    from kobench.analysis.changes import Change, SubsetChange

# One or two questions that all get worse are never taken for a collapse.
_FEWEST_TO_COLLAPSE = 3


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
    for row in rows:
        if row.unlike and not allow_unlike:
            raise InputError(
                f"{row.label} was not measured alike in the runs: they differ in {'; '.join(row.unlike)}. "
                "Evaluate both in the same way, or pass --allow-unlike."
            )
    subsets = sum(len(row.subsets) for row in rows)
    reasons = []
    for row in rows:
        reasons += [*_falls(row, points, subsets)] or [*_hidden_falls(row, points)]
    for row in rows:
        if not reasons and _is_too_small(row, points):
            raise InputError(
                f"{row.label} cannot be a gate: on its {row.pairs} questions, even getting every one wrong "
                "would not be a clear change. Evaluate both runs on more questions."
            )
    return Gate(points, tuple(reasons))


def _falls(row: "Change", points: float, subsets: int) -> Iterator[str]:
    """A score's interval must exclude 0. Subsets are many, so theirs must survive Holm's correction too."""
    if row.change and _is_clear_fall(row, row.change, points):
        yield f"{row.label} changed by {_with_interval(row.change)}."
    for part in row.subsets:
        if row.loss(part.change.value) <= points:
            continue
        subset = f"{row.label}: the subset {part.subset} changed by {_with_interval(part.change)}"
        if part.change.significant:
            yield f"{subset}."
        elif _has_collapsed(row, part, subsets):
            yield f"{subset}, with every one of its {part.worse} questions worse."


def _has_collapsed(row: "Change", part: "SubsetChange", subsets: int) -> bool:
    """Whether a subset lost every question, at odds that the other subsets' flips would not give.

    This catches a subset that is too small for a test of its own to find anything.
    """
    if part.worse < max(part.change.n, _FEWEST_TO_COLLAPSE):
        return False
    chance_of_falling = (len(row.worse) - part.worse + 1) / (row.pairs - part.worse + 2)
    return chance_of_falling**part.worse * subsets < ALPHA / 2


def _hidden_falls(row: "Change", points: float) -> Iterator[str]:
    """Missing replies fail the gate if they alone could cost more than `points`, or make a fall clear."""
    if not row.missing:
        if not row.change:
            yield f"{row.label}: no question has a score in both runs."
        return
    lacking = f"{row.label}: {row.missing} questions lack a score in one of the runs"
    if not row.worst:
        yield f"{lacking}, and cannot be checked."
        return
    known_loss = max(0, row.loss(row.change.value)) if row.change else 0
    could_cost = round(row.loss(row.worst.value) - known_loss, 9)
    if not row.change or could_cost > points or _is_clear_fall(row, row.worst, points):
        yield f"{lacking}, and could hide a change of {row.worst.value:+.1f} points."
        return
    for subset, worst in row.worst_by_subset.items():
        if worst.significant and row.loss(worst.value) > points:
            yield f"{lacking}, and could hide a change of {worst.value:+.1f} points in the subset {subset}."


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


def _with_interval(change: Difference) -> str:
    low, high = change.ci95
    return f"{change.value:+.1f} points [{low:+.1f}, {high:+.1f}]"
