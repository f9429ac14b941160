"""Score against the severity of each degradation, and whether it widens the gap."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from kobench.analysis.decomposition import Gap
from kobench.analysis.pairing import Pairing, Side, scored_in_all
from kobench.analysis.trials import MISSING, ScoreTable, flatten
from kobench.audio.degrade import harsher_when_higher, parse_degradations
from kobench.stats import Difference, Estimate, apply_holm

CLEAN = "clean"


@dataclass(frozen=True)
class Point:
    """The score at one level of a degradation."""

    level: str
    score: Estimate
    # How much worse than on clean audio; None for clean audio, or without it.
    loss: Difference | None = None
    # The gap at this level minus the gap on clean audio; None for English.
    widening: Difference | None = None
    # Replies that failed or got no verdict. They count as wrong, so that failing never looks robust.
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


def find_curves(tables: Sequence[ScoreTable], gaps: Sequence[Gap], seed: int) -> list[Curve]:
    """Make a curve for each kind of degradation that each table's speech was heard under."""
    curves = []
    for table in tables:
        # A table that still waits for its judge would give a curve of zeros.
        if not table.has_direction or all(trial.status == "unscored" for trial in table.trials):
            continue
        gap = next((gap for gap in gaps if gap.sides.target is table and gap.speech), None)
        kinds = defaultdict(set)
        for condition in {trial.condition for trial in table.trials}:
            if condition.degradation and condition.mode == "speech":
                kinds[_split(condition.degradation)[0]].add(condition.degradation)
        about = table.model, table.benchmark.name, table.benchmark.family, table.language, table.metric.name
        for kind in sorted(kinds):
            if points := _points(table, sorted(kinds[kind], key=_severity), gap, seed):
                curves.append(Curve(*about, kind, points))
    apply_holm(point.loss for curve in curves for point in curve.points)
    apply_holm(point.widening for curve in curves for point in curve.points)
    return curves


def robustness_means(curves: Sequence[Curve]) -> list[RobustnessMean]:
    """Average each model's curves on one benchmark, each at its harshest level."""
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


def _points(table: ScoreTable, degradations: list[str], gap: Gap | None, seed: int) -> tuple[Point, ...]:
    asked = {name: table.under("speech", name) for name in ("", *degradations)}
    levels = {
        name: questions for name, questions in asked.items() if scored_in_all(questions, or_missing=True)
    }
    if not levels.keys() - {""}:
        return ()
    ids = scored_in_all(*levels.values(), or_missing=True)
    if not ids:
        return ()
    points = []
    for name, questions in levels.items():
        side, loss = Side(table, questions, ids), None
        if name and "" in levels:
            # Counted wrong, a failure on clean audio would shrink the loss.
            loss = Pairing(Side(table, levels[""], ids, right=("failed",)), side).lead(seed)
        widening = _widening(gap, name, seed) if name and gap else None
        missing = sum(trial.doubt in MISSING for trial in flatten(questions, ids))
        points.append(Point(_split(name)[1] if name else CLEAN, side.estimate(seed), loss, widening, missing))
    return tuple(points)


def _widening(gap: Gap, degradation: str, seed: int) -> Difference | None:
    pair = gap.sides
    degraded = pair.source.under("speech", degradation), pair.target.under("speech", degradation)
    clean = pair.source.under("speech"), pair.target.under("speech")
    ids = scored_in_all(degraded[0], clean[0]), scored_in_all(degraded[1], clean[1])
    if pair.paired:
        shared = sorted(set(gap.ids).intersection(*ids))
        ids = shared, shared
    if not all(ids):
        return None
    return pair.pairing(degraded, ids).lead_beyond(pair.pairing(clean, ids), seed)


def _split(degradation: str) -> tuple[str, str]:
    kind, colon, level = degradation.rpartition(":")
    return (kind, level) if colon else (degradation, "")


def _severity(degradation: str) -> tuple[float, str]:
    kind, level = _split(degradation)
    try:
        return float(level) * (1 if harsher_when_higher(kind) else -1), level
    except ValueError:
        return 0.0, level
