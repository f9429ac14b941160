"""Intervals and tests for the difference between two scores, from per-question statistics."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from kobench.evaluation.metrics.base import Aggregate, Floats
from kobench.evaluation.statistics import RESAMPLES, bootstrap_totals, interval, total_score

ALPHA = 0.05
_Z = 1.959964
_Z_POWER = 0.841621
_PERMUTATIONS = 9999
# Up to this many questions that differ, every way to swap them is tried.
_EXACT = 13
# With fewer questions, a bootstrap has seen too little to be trusted alone.
_FEW = 10
# A sign test needs six questions that differ, which 7.9 expected ones give 80% of the time.
_EXPECTED_TO_DETECT = 7.9
_BLOCK = 2_000_000
_TIE = 1e-9

# Scores on 0-100 from summed statistics: shape (..., k) to (...).
Scorer = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Estimate:
    value: float
    ci95: tuple[float, float]
    # How many questions it rests on.
    n: int


@dataclass(frozen=True)
class Difference(Estimate):
    p_value: float
    # Equal to `p_value` until `corrected` has seen the whole table.
    p_holm: float
    # The smallest true difference that a test of this size finds 80% of the time.
    detectable: float | None

    @property
    def significant(self) -> bool:
        return self.p_holm < ALPHA


def estimate(metric: Aggregate, statistics: Floats, seed: int = 0) -> Estimate:
    """One score with its interval. Each row of `statistics` is a question."""
    return Estimate(
        total_score(metric, statistics), interval(metric, statistics, None, seed), len(statistics)
    )


def paired_difference(score: Scorer, first: Floats, second: Floats, seed: int = 0) -> Difference:
    """The first score minus the second, where row i of both is the same question."""
    n, k = first.shape
    value = float(score(first.sum(axis=0)) - score(second.sum(axis=0)))
    with np.errstate(all="ignore"):
        totals = bootstrap_totals(np.hstack([first, second]), None, seed, RESAMPLES)
        low, high = _percentiles(score(totals[:, :k]) - score(totals[:, k:]), value, n)
        coarse = _is_coarse(score(first) - score(second))
        p_value = _swap_test(score, first, second, value, seed)
    return _difference(value, low, high, n, p_value, coarse)


def unpaired_difference(score: Scorer, first: Floats, second: Floats, seed: int = 0) -> Difference:
    """The first score minus the second, on two independent sets of questions."""
    n = min(len(first), len(second))
    value = float(score(first.sum(axis=0)) - score(second.sum(axis=0)))
    with np.errstate(all="ignore"):
        draws = score(bootstrap_totals(first, None, seed, RESAMPLES))
        draws = draws - score(bootstrap_totals(second, None, seed + 1, RESAMPLES))
        low, high = _percentiles(draws, value, n)
        coarse = _is_coarse(score(first)) and _is_coarse(score(second))
        p_value = _shuffle_test(score, first, second, value, seed)
    return _difference(value, low, high, n, p_value, coarse)


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values that keep the chance of any false finding among them under alpha."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return [min(1.0, float(p_value)) for p_value in adjusted]


def corrected(column: Sequence[Difference | None]) -> list[Difference | None]:
    """One column of a table, with Holm's correction across its rows."""
    adjusted = iter(holm([cell.p_value for cell in column if cell]))
    return [cell and replace(cell, p_holm=next(adjusted)) for cell in column]


def _difference(value: float, low: float, high: float, n: int, p_value: float, coarse: bool) -> Difference:
    if coarse:
        # A bootstrap cannot draw an outcome that it never saw, yet Wilson's bound lets this share be one.
        unseen, limit = _Z**2 / (n + _Z**2), max(100, abs(value))
        low, high = min(low, value - unseen * (limit + value)), max(high, value + unseen * (limit - value))
    detectable = max((high - low) / (2 * _Z) * (_Z + _Z_POWER), coarse * 100 * _EXPECTED_TO_DETECT / n)
    too_few = n < _EXPECTED_TO_DETECT
    return Difference(value, (low, high), n, p_value, p_value, None if too_few else detectable)


def _percentiles(draws: Floats, value: float, n: int) -> tuple[float, float]:
    from scipy import special

    draws = draws[np.isfinite(draws)]
    if n < 2 or not len(draws):
        return value, value
    # Plain percentiles are too narrow for small samples; this widens them as Student's t would.
    tail = special.ndtr(np.sqrt(n / (n - 1)) * special.stdtrit(n - 1, ALPHA / 2))
    low, high = np.quantile(draws, [tail, 1 - tail])
    return min(float(low), value), max(float(high), value)


def _is_coarse(values: Floats) -> bool:
    """Whether the questions are few, all alike, or each simply right or wrong."""
    values = np.round(values[np.isfinite(values)], 6)
    return len(values) < _FEW or bool(np.ptp(values) == 0 or np.all(values % 100 == 0))


def _swap_test(score: Scorer, first: Floats, second: Floats, value: float, seed: int) -> float:
    """Two-sided: how often swapping the sides of questions at random gives a difference as large."""
    change = (second - first)[np.any(first != second, axis=1)]
    count = len(change)
    if count <= _EXACT:
        moved = ((np.arange(2**count)[:, None] >> np.arange(count)) & 1) @ change
    else:
        random = np.random.default_rng(seed)
        swaps = (random.integers(2, size=(rows, count), dtype=np.bool_) for rows in _blocks(count))
        moved = np.vstack([np.zeros(first.shape[1]), *(swap.astype(float) @ change for swap in swaps)])
    return _share_as_large(score(first.sum(axis=0) + moved) - score(second.sum(axis=0) - moved), value)


def _shuffle_test(score: Scorer, first: Floats, second: Floats, value: float, seed: int) -> float:
    """Two-sided: how often dealing the questions to the sides at random gives a difference as large."""
    pooled = np.vstack([first, second])
    patterns, counts = np.unique(pooled, axis=0, return_counts=True)
    random = np.random.default_rng(seed)
    method: Literal["marginals", "count"] = "marginals" if len(patterns) * 10 < len(pooled) else "count"
    deals = (
        random.multivariate_hypergeometric(counts, len(first), size=rows, method=method)
        for rows in _blocks(len(patterns))
    )
    dealt = np.vstack([first.sum(axis=0), *(deal @ patterns for deal in deals)])
    return _share_as_large(score(dealt) - score(pooled.sum(axis=0) - dealt), value)


def _blocks(width: int) -> Iterator[int]:
    rows = max(1, _BLOCK // width)
    return (min(rows, _PERMUTATIONS - start) for start in range(0, _PERMUTATIONS, rows))


def _share_as_large(differences: Floats, value: float) -> float:
    # The observed arrangement is among them, so this is never zero.
    return float(np.mean(~(np.abs(differences) < abs(value) - _TIE)))
