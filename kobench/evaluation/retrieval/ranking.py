"""How often a query's counterpart is among its nearest candidates. Order never breaks a tie."""

from collections.abc import Sequence
from math import comb

import numpy as np
from numpy.typing import ArrayLike

from kobench.evaluation.metrics.base import Floats

# Cosines this close differ only by rounding.
_TIE = 1e-9
_QUERIES_AT_ONCE = 256


def chance_of_hit(places: int, candidates: int, right: int) -> float:
    """That a right one is in the first `places`, when the candidates come in random order."""
    places = min(max(places, 0), candidates)
    return 1 - comb(candidates - right, places) / comb(candidates, places)


def hits(
    queries: ArrayLike, targets: ArrayLike, right: Sequence[Sequence[int]], tops: Sequence[int]
) -> Floats:
    """Each query's credit at each of `tops`, on 0-1. A tie earns its mean over every order."""
    asked, candidates = _unit(queries), _unit(targets)
    credit = np.zeros((len(asked), len(tops)))
    for start in range(0, len(asked), _QUERIES_AT_ONCE):
        for index, cosines in enumerate(asked[start : start + _QUERIES_AT_ONCE] @ candidates.T, start):
            own = list(right[index])
            best = cosines[own].max()
            ahead, tied = int((cosines > best + _TIE).sum()), np.abs(cosines - best) <= _TIE
            credit[index] = [
                chance_of_hit(top - ahead, int(tied.sum()), int(tied[own].sum())) for top in tops
            ]
    return credit


def _unit(vectors: ArrayLike) -> Floats:
    rows = np.asarray(vectors, dtype=np.float64)
    unit: Floats = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), np.finfo(np.float64).tiny)
    return unit
