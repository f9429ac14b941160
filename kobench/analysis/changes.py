"""What changed from one checkpoint to another, on which items, and whether that should stop a release."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from kobench.analysis.pairing import MODES, OF_THE_MODEL, signature_differences
from kobench.analysis.sheets import (
    RIGHT,
    WRONG,
    Outcome,
    Questions,
    Sheet,
    SheetReader,
    matrix,
    scored_in_all,
)
from kobench.analysis.study import Study, pad_statistics, told_apart
from kobench.core.conditions import Mode
from kobench.core.errors import InputError
from kobench.core.runs import Run
from kobench.stats import Difference, Estimate, apply_holm, difference, difference_json, estimate, total_score

# Benchmark, language, metric, mode and degradation.
_Cell = tuple[str, str, str, Mode, str]


@dataclass(frozen=True, slots=True)
class Flip:
    """A question whose score changed. `id` is its first item's."""

    source_id: str
    id: str
    subset: str
    before: float
    after: float


@dataclass(frozen=True)
class SubsetChange:
    subset: str
    before: float
    after: float
    change: Difference


@dataclass(frozen=True)
class Step:
    """One checkpoint's score and its change from the first, on the questions that both have a score for."""

    checkpoint: str
    score: Estimate | None
    change: Difference | None


@dataclass(frozen=True)
class Change:
    """The last checkpoint minus the first, on the questions that both have a score for."""

    benchmark: str
    language: str
    metric: str
    condition: str
    degradation: str
    higher_is_better: bool
    # A lower score under silence, or a slower speaking rate, is no worse.
    gated: bool
    # The parts of the signatures that differ.
    unlike: tuple[str, ...]
    # The first checkpoint's questions that lack a score in either, and the change with those counted against
    # the last. That is None if none is missing, or if the metric cannot say.
    missing: int
    worst: Difference | None
    curve: tuple[Step, ...]
    before: Estimate | None = None
    after: Estimate | None = None
    change: Difference | None = None
    subsets: tuple[SubsetChange, ...] = ()
    worse: tuple[Flip, ...] = field(default=(), repr=False)
    better: tuple[Flip, ...] = field(default=(), repr=False)

    @property
    def pairs(self) -> int:
        return self.change.n if self.change else 0

    @property
    def label(self) -> str:
        condition = "+".join(filter(None, (self.condition, self.degradation)))
        return f"{self.benchmark} ({self.language}, {condition}, {self.metric})"

    def why_it_fails(self, points: float) -> str | None:
        if not self.gated:
            return None
        if self.change and self._is_worse(self.change, points):
            low, high = self.change.ci95
            return f"{self.label} changed by {self.change.value:+.1f} points [{low:+.1f}, {high:+.1f}]."
        if self.missing and not (self.worst and self.change and not self._is_worse(self.worst, points)):
            reach = (
                f"could hide a change of {self.worst.value:+.1f} points"
                if self.worst
                else "cannot be checked"
            )
            return f"{self.label}: {self.missing} questions lack a score in one of the runs, and {reach}."
        return None if self.change else f"{self.label}: no question has a score in both runs."

    def _is_worse(self, change: Difference, points: float) -> bool:
        loss = round(-change.value if self.higher_is_better else change.value, 9)
        return loss > points and not change.ci95[0] <= 0 <= change.ci95[1]


@dataclass(frozen=True)
class Comparison:
    checkpoints: tuple[str, ...]
    changes: tuple[Change, ...]
    warnings: tuple[str, ...]

    def gate(self, points: float, *, allow_unlike: bool = False) -> list[str]:
        """Why the last checkpoint should not replace the first. Empty if it may."""
        if not 0 <= points < math.inf:
            raise InputError("--fail-if-worse takes a number of points, 0 or more.")
        gated = [row for row in self.changes if row.gated]
        if not gated:
            raise InputError("These runs hold no score under speech, text or transcript for a gate to check.")
        if not allow_unlike and (row := next((row for row in gated if row.unlike), None)):
            raise InputError(
                f"{row.label} was not measured alike in the runs: they differ in {'; '.join(row.unlike)}. "
                "Evaluate both in the same way, or pass --allow-unlike."
            )
        return [reason for row in gated if (reason := row.why_it_fails(points))]

    def to_json(self) -> dict[str, Any]:
        return {
            "checkpoints": list(self.checkpoints),
            "changes": list(map(_change_json, self.changes)),
            "warnings": list(self.warnings),
        }


def compare_runs(runs: Sequence[Run], *, seed: int = 0) -> Comparison:
    """Each run is a checkpoint, in order. Of more than two, those that only add to one model are one."""
    if len(runs) < 2:
        raise InputError("Name at least two runs: the earlier checkpoint, then the later one.")
    groups = _by_checkpoint(runs) if len(runs) > 2 else [[run] for run in runs]
    if len(groups) < 2:
        raise InputError("These runs are parts of one checkpoint. Add the runs of another.")
    if not _overlap(groups[0], groups[-1]):
        held = (sorted({" ".join(cell[:4]) for cell in _stored_cells(groups[end])}) for end in (0, -1))
        first, last = (", ".join(each[:6]) or "none" for each in held)
        raise InputError(f"The runs share no score to compare: the first holds {first}, and the last {last}.")
    names = [group[0].manifest().model for group in groups]
    names = told_apart(names, [min(run.folder.resolve() for run in group) for group in groups])
    reader = SheetReader(replies=False)
    studies = [Study.of(group, reader) for group in groups]
    del reader
    pad_statistics([sheet for study in studies for sheet in study.sheets])
    warnings = [warning for study in studies for warning in study.warnings]
    return _compare(names, [study.sheets for study in studies], warnings, seed)


def compare_models(study: Study, models: Sequence[str], *, seed: int = 0) -> Comparison:
    sheets = [[sheet for sheet in study.sheets if sheet.model == model] for model in models]
    return _compare(models, sheets, [], seed)


def _stored_cells(runs: Sequence[Run]) -> set[tuple[str, ...]]:
    results = (result for run in runs for result in run.manifest().results)
    return {
        (each.benchmark, each.language, each.metric, each.condition, each.degradation) for each in results
    }


def _overlap(first: Sequence[Run], second: Sequence[Run]) -> bool:
    return bool(_stored_cells(first) & _stored_cells(second))


def _by_checkpoint(runs: Sequence[Run]) -> list[list[Run]]:
    groups: list[list[Run]] = []
    for run in runs:
        model = run.manifest().model
        own = next(
            (each for each in groups if each[0].manifest().model == model and not _overlap(each, [run])), None
        )
        if own is None:
            groups.append([run])
        else:
            own.append(run)
    return groups


def _compare(
    names: Sequence[str], sheets: Sequence[Sequence[Sheet]], warnings: list[str], seed: int
) -> Comparison:
    cells, rows = list(map(_cells, sheets)), []
    shared = cells[0].keys() & cells[-1].keys()
    # A metric that only the first was also scored by hides no reply.
    answered = {(*cell[:2], *cell[3:]) for cell in shared}
    compared = {cell for cell in cells[0] if cell in shared or (*cell[:2], *cell[3:]) not in answered}
    for cell in sorted(compared):
        row = _change(cell, names, [own.get(cell) for own in cells], seed)
        rows.append(row)
        if row.unlike:
            warnings.append(f"{row.label}: the signatures differ in {'; '.join(row.unlike)}.")
        if row.missing:
            reach = (
                f" Counted against {names[-1]}, they make the change {row.worst.value:+.1f}."
                if row.worst
                else ""
            )
            warnings.append(f"{row.label}: {row.missing} questions lack a score in one of the runs.{reach}")
    for benchmark, language, metric, mode, _ in sorted({*cells[0], *cells[-1]} - compared):
        warnings.append(
            f"{benchmark} ({language}, {mode}, {metric}) is in one run only, and is not compared."
        )
    apply_holm(row.change for row in rows)
    apply_holm(each.change for row in rows for each in row.subsets)
    return Comparison(tuple(names), tuple(rows), tuple(dict.fromkeys(warnings)))


def _cells(sheets: Sequence[Sheet]) -> dict[_Cell, Sheet]:
    return {
        (*sheet.key[1:], condition.mode, condition.degradation): sheet
        for sheet in sheets
        if not sheet.rescored
        for condition in {outcome.condition for outcome in sheet.outcomes}
    }


def _change(cell: _Cell, names: Sequence[str], sheets: Sequence[Sheet | None], seed: int) -> Change:
    mode, degradation, sheet = cell[3], cell[4], sheets[0]
    assert sheet is not None
    metric = sheet.metric
    sides = [each.under(mode, degradation) if each else {} for each in sheets]
    first, last = sides[0], sides[-1]

    def between(side: Questions, ids: Sequence[str]) -> Difference:
        return difference(metric.aggregate, matrix(side, ids), matrix(first, ids), seed=seed)

    def score(side: Questions, ids: Sequence[str]) -> float:
        return total_score(metric, matrix(side, ids))

    def step(index: int) -> Step:
        ids = scored_in_all(first, sides[index])
        found = estimate(metric, matrix(sides[index], ids), seed=seed) if ids else None
        return Step(names[index], found, between(sides[index], ids) if ids and index else None)

    ids, curve = scored_in_all(first, last), tuple(map(step, range(len(sides))))
    signatures = (signature for each in sheets if each for signature in each.signatures[mode])
    row = Change(
        *cell,
        higher_is_better=metric.higher_is_better,
        gated=mode in MODES and sheet.has_direction,
        unlike=tuple(signature_differences(signatures, OF_THE_MODEL)),
        **_missing(sheet, first, last, ids, seed),
        curve=curve,
    )
    if not ids:
        return row
    subsets = defaultdict(list)
    for source_id in ids:
        subsets[first[source_id][0].item.subset].append(source_id)
    worse, better = _flips(sheet, first, last, ids)
    return replace(
        row,
        before=estimate(metric, matrix(first, ids), seed=seed),
        after=curve[-1].score,
        change=curve[-1].change,
        subsets=tuple(
            SubsetChange(name, score(first, own), score(last, own), between(last, own))
            for name, own in sorted(subsets.items())
            if len(subsets) > 1
        ),
        worse=worse,
        better=better,
    )


def _missing(sheet: Sheet, first: Questions, last: Questions, ids: list[str], seed: int) -> dict[str, Any]:
    """A question that the first checkpoint left unscored is no evidence against the last."""
    asked = [name for name, own in first.items() if all(each.status != "unscored" for each in own)]
    if len(asked) == len(ids):
        return {"missing": 0, "worst": None}

    def as_failed(outcome: Outcome) -> Outcome:
        return replace(outcome, status="error", extremes=outcome.extremes or sheet.extremes)

    later = {
        name: [each if each.status == "scored" else as_failed(each) for each in last[name]]
        if name in last
        else list(map(as_failed, first[name]))
        for name in asked
    }
    worst = None
    if len(known := scored_in_all(later, first, or_failed=True)) == len(asked):
        rows = matrix(later, known, WRONG), matrix(first, known, RIGHT)
        worst = difference(sheet.metric.aggregate, *rows, seed=seed)
    return {"missing": len(asked) - len(ids), "worst": worst}


def _flips(sheet: Sheet, first: Questions, last: Questions, ids: list[str]) -> Iterator[tuple[Flip, ...]]:
    """The questions that got worse, then those that got better. The largest moves come first."""
    with np.errstate(all="ignore"):
        before, after = (sheet.metric.aggregate(matrix(side, ids)) for side in (first, last))
    gains = np.round(np.nan_to_num(after - before, posinf=0, neginf=0), 6) * (
        1 if sheet.metric.higher_is_better else -1
    )
    for moved in (-gains, gains):
        order = sorted(np.flatnonzero(moved > 0), key=lambda at: (-moved[at], len(ids[at]), ids[at]))
        items = ((at, last[ids[at]][0].item) for at in order)
        yield tuple(
            Flip(item.source_id, item.id, item.subset, float(before[at]), float(after[at]))
            for at, item in items
        )


def _change_json(row: Change) -> dict[str, Any]:
    def changed(found: Difference | None) -> dict[str, Any]:
        return {"pairs": found.n if found else 0, **difference_json("change", "", found)}

    return {
        **{
            name: getattr(row, name)
            for name in ("benchmark", "language", "condition", "degradation", "metric")
        },
        **changed(row.change),
        "before": row.before and row.before.value,
        "after": row.after and row.after.value,
        "higher_is_better": row.higher_is_better,
        "unlike": list(row.unlike),
        "missing": row.missing,
        "worst_change": row.worst and row.worst.value,
        "subsets": [
            {"subset": each.subset, "before": each.before, "after": each.after, **changed(each.change)}
            for each in row.subsets
        ],
        "worse": list(map(asdict, row.worse)),
        "better": list(map(asdict, row.better)),
        "curve": [
            {
                "checkpoint": each.checkpoint,
                "score": each.score and each.score.value,
                "score_ci95": each.score and list(each.score.ci95),
                **changed(each.change),
            }
            for each in row.curve
        ],
    }
