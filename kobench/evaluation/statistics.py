"""Scores and 95% intervals from per-item statistics, once, for every metric."""

import math
from collections.abc import Hashable, Sequence
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kobench.evaluation.metrics.base import Aggregate, Floats, MeanOfItems

RESAMPLES = 2000
_Z = NormalDist().inv_cdf(0.975)
# Student's t at 97.5% for 1 to 4 degrees of freedom, where the series in `_student` is too rough.
_SMALL_T = (12.7062, 4.3027, 3.1824, 2.7764)
# From this many clusters on, half as many resamples move an end by far less than a printed digit.
_MANY_CLUSTERS = 10_000
_COUNTS_IN_MEMORY = 2_000_000
# Drawing one distinct row's count costs about as much as drawing this many rows one by one.
_COST_OF_A_COUNT = 8

Statistics = Floats | Sequence[Sequence[float]]
Clusters = Sequence[Hashable] | NDArray[Any] | None


def as_matrix(statistics: Statistics) -> Floats:
    """Shape (items, k). Short rows end in zeros: `macro_f1` grows wider as it meets more classes."""
    if isinstance(statistics, np.ndarray):
        return statistics.astype(np.float64, copy=False)
    widths = set(map(len, statistics))
    if len(widths) == 1:
        return np.array(statistics, dtype=np.float64)
    matrix = np.zeros((len(statistics), max(widths, default=0)))
    for index, row in enumerate(statistics):
        matrix[index, : len(row)] = row
    return matrix


def total_score(metric: Aggregate, statistics: Statistics) -> float:
    """The score of at least one item."""
    return float(metric.aggregate(as_matrix(statistics).sum(axis=0)))


def cluster_totals(statistics: Statistics, clusters: Clusters) -> Floats:
    """One row for each cluster: the sum over its items."""
    matrix = as_matrix(statistics)
    if clusters is None:
        return matrix
    numbers: dict[Hashable, int] = {}
    members = [numbers.setdefault(cluster, len(numbers)) for cluster in clusters]
    totals = np.zeros((len(numbers), matrix.shape[1]))
    np.add.at(totals, members, matrix)
    return totals


def bootstrap_totals(
    statistics: Statistics, clusters: Clusters = None, seed: int = 0, resamples: int = RESAMPLES
) -> Floats:
    """Totals of whole clusters drawn with replacement: shape (resamples, k). Item order does not matter.

    For a paired comparison, put both sides' statistics in one row.
    """
    rows = cluster_totals(statistics, clusters)
    rows = rows[np.lexsort(rows.T)]
    size = len(rows)
    starts = np.flatnonzero(np.r_[True, (rows[1:] != rows[:-1]).any(axis=1)])
    random = np.random.default_rng(seed % 2**64)
    if len(starts) * _COST_OF_A_COUNT > size:
        draws = (np.bincount(random.integers(size, size=size), minlength=size) for _ in range(resamples))
        return np.array([counts @ rows for counts in draws])
    shares = np.diff(np.r_[starts, size]) / size
    step = max(1, _COUNTS_IN_MEMORY // len(starts))
    batches = (min(step, resamples - done) for done in range(0, resamples, step))
    return np.concatenate([random.multinomial(size, shares, batch) @ rows[starts] for batch in batches])


def interval(
    metric: Aggregate, statistics: Statistics, clusters: Clusters = None, seed: int = 0
) -> tuple[float, float]:
    """The 95% interval of at least one item's score. Items of one cluster count as one observation."""
    matrix = as_matrix(statistics)
    totals = cluster_totals(matrix, clusters)
    score = total_score(metric, totals)
    is_mean = isinstance(metric, MeanOfItems) and matrix.shape[1] == 2
    if is_mean and 0 <= score <= 100 and math.isclose(score, 100 * totals[:, 0].sum() / totals[:, 1].sum()):
        low, high = _wilson(score, _effective_size(matrix, totals))
    else:
        low, high = _percentiles(metric, totals, seed)
        if math.isclose(low, high, abs_tol=1e-9):
            # Equal items leave nothing to resample, yet the next item could differ.
            low, high = _wilson(min(score, 100), len(totals))
    return min(low, score), max(high, score)


def _wilson(score: float, size: float) -> tuple[float, float]:
    share, weight = score / 100, _Z**2 / size
    centre = (share + weight / 2) / (1 + weight)
    half = math.sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
    return max(0.0, 100 * (centre - half)), min(100.0, 100 * (centre + half))


def _effective_size(items: Floats, clusters: Floats) -> float:
    """How many independent right-or-wrong items would give this mean its variance (Korn and Graubard)."""
    size = len(clusters)
    earned, possible = clusters[:, 0], clusters[:, 1]
    if (possible == possible[0]).all() and ((earned == 0) | (earned == possible)).all():
        return size
    share = earned.sum() / possible.sum()
    squares = float(((earned - share * possible) ** 2).sum())
    if size == 1 or squares < 1e-12:
        return size
    variance = size / (size - 1) * squares / possible.sum() ** 2
    effective = float(share * (1 - share) / variance * (_Z / _student(size - 1)) ** 2)
    if np.isin(items[:, 0], (0, 1)).all():
        effective = min(effective, float(possible.sum()))
    # A mean of values on 0-1 varies at most as much as one of zeros and ones.
    return max(effective, float(possible.sum() ** 2 / (possible**2).sum()))


def _percentiles(metric: Aggregate, totals: Floats, seed: int) -> tuple[float, float]:
    size = len(totals)
    resamples = RESAMPLES if size < _MANY_CLUSTERS else RESAMPLES // 2
    with np.errstate(divide="ignore", invalid="ignore"):
        scores = metric.aggregate(bootstrap_totals(totals, None, seed, resamples))
    # Plain percentiles are too narrow for few clusters; this is Hesterberg's expanded interval.
    tail = NormalDist().cdf(-math.sqrt(size / (size - 1)) * _student(size - 1)) if size > 1 else 0.0
    low, high = np.quantile(scores[np.isfinite(scores)], [tail, 1 - tail])
    return float(low), float(high)


def _student(freedom: int) -> float:
    """Student's t at 97.5%, by the Cornish-Fisher series: importing scipy takes longer than scoring."""
    if freedom <= len(_SMALL_T):
        return _SMALL_T[freedom - 1]
    return _Z + 2.372272 / freedom + 2.822499 / freedom**2 + 2.555850 / freedom**3 + 1.589534 / freedom**4
