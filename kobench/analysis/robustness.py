"""Score against the severity of each degradation, and whether it widens the gap."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from kobench.analysis.decomposition import Gap, difference_of_differences
from kobench.analysis.sheets import RIGHT, Sheet, count_failed, matrix, scored_in_all
from kobench.audio.degrade import harsher_when_higher, parse_degradations
from kobench.stats import Difference, Estimate, apply_holm, difference, estimate

CLEAN = "clean"


@dataclass(frozen=True)
class Point:
    level: str
    score: Estimate
    # How much worse than on clean audio; None for clean audio, or without it.
    loss: Difference | None = None
    # The gap at this level minus the gap on clean audio; None for English.
    widening: Difference | None = None
    # Requests that failed. They count as wrong, so that failing never looks robust.
    failed: int = 0


@dataclass(frozen=True)
class Curve:
    """One kind of degradation, from clean to harshest, on the questions asked at every level."""

    model: str
    benchmark: str
    family: str
    language: str
    metric: str
    kind: str
    points: tuple[Point, ...]


@dataclass(frozen=True)
class RobustnessMean:
    """The mean score over the kinds, each at the harshest level that was run."""

    model: str
    benchmark: str
    language: str
    metric: str
    degradations: tuple[str, ...]
    score: float
    failed: int

    @property
    def is_televal(self) -> bool:
        return set(self.degradations) == set(parse_degradations(["televal"])) - {""}


def find_curves(sheets: Sequence[Sheet], gaps: Sequence[Gap], seed: int) -> list[Curve]:
    curves = []
    for sheet in (sheet for sheet in sheets if sheet.has_direction):
        gap = next((gap for gap in gaps if gap.sides.target is sheet and gap.speech), None)
        kinds = defaultdict(set)
        for condition in {outcome.condition for outcome in sheet.outcomes}:
            if condition.degradation and condition.mode == "speech":
                kinds[_split(condition.degradation)[0]].add(condition.degradation)
        for kind in sorted(kinds):
            if points := _points(sheet, sorted(kinds[kind], key=_severity), gap, seed):
                info = sheet.benchmark
                curves.append(
                    Curve(
                        sheet.model, info.name, info.family, sheet.language, sheet.metric.name, kind, points
                    )
                )
    apply_holm(point.loss for curve in curves for point in curve.points)
    apply_holm(point.widening for curve in curves for point in curve.points)
    return curves


def robustness_means(curves: Sequence[Curve]) -> list[RobustnessMean]:
    groups = defaultdict(list)
    for curve in curves:
        groups[curve.model, curve.benchmark, curve.language, curve.metric].append(curve)
    return [
        RobustnessMean(
            *key,
            tuple(f"{curve.kind}:{curve.points[-1].level}".rstrip(":") for curve in group),
            fmean(curve.points[-1].score.value for curve in group),
            sum(curve.points[-1].failed for curve in group),
        )
        for key, group in groups.items()
    ]


def _points(sheet: Sheet, degradations: list[str], gap: Gap | None, seed: int) -> tuple[Point, ...]:
    asked = {name: sheet.under("speech", name) for name in ("", *degradations)}
    sides = {name: side for name, side in asked.items() if scored_in_all(side, or_failed=True)}
    if not sides.keys() - {""} or not (ids := scored_in_all(*sides.values(), or_failed=True)):
        return ()
    rows = {name: matrix(side, ids) for name, side in sides.items()}
    # Counted wrong, a failure on clean audio would shrink the loss.
    clean = matrix(sides[""], ids, RIGHT) if "" in sides else None
    return tuple(
        Point(
            _split(name)[1] if name else CLEAN,
            estimate(sheet.metric, rows[name], seed=seed),
            difference(sheet.merit, clean, rows[name], seed=seed) if name and clean is not None else None,
            _widening(gap, name, seed) if name and gap else None,
            count_failed(sides[name], ids),
        )
        for name in rows
    )


def _widening(gap: Gap, degradation: str, seed: int) -> Difference | None:
    pair = gap.sides
    source, target = (
        [sheet.under("speech", degradation), sheet.under("speech")] for sheet in (pair.source, pair.target)
    )
    ids = [scored_in_all(*source), scored_in_all(*target)]
    if pair.paired:
        ids = [sorted(set(gap.ids).intersection(*ids))] * 2
    if not all(ids):
        return None
    first, second = (
        np.hstack([matrix(side, own) for side in sides])
        for sides, own in zip((source, target), ids, strict=True)
    )
    return difference_of_differences(pair, first, second, seed)


def _split(degradation: str) -> tuple[str, str]:
    kind, colon, level = degradation.rpartition(":")
    return (kind, level) if colon else (degradation, "")


def _severity(degradation: str) -> tuple[float, str]:
    kind, level = _split(degradation)
    try:
        return float(level) * (1 if harsher_when_higher(kind) else -1), level
    except ValueError:
        return 0.0, level
