"""From the scores of single trials to a run's results."""

import hashlib
from array import array
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kobench.core.items import Item
from kobench.core.runs import Result, Score, SubsetResult
from kobench.evaluation.metrics.base import Aggregate, Floats
from kobench.evaluation.statistics import as_matrix, interval, total_score


class _Numbering(dict[Any, int]):
    def __missing__(self, key: Any) -> int:
        self[key] = len(self)
        return self[key]


@dataclass
class Tally:
    """The trials behind one result, kept as a few integers each so that large runs stay small."""

    first: Score
    metric: Aggregate
    tasks: set[str] = field(default_factory=set)
    reply_language: str = ""
    errors: int = 0
    unparsed: int = 0
    unscored: int = 0
    _prompts: int = 1
    _distinct: _Numbering = field(default_factory=_Numbering)
    _subsets: _Numbering = field(default_factory=_Numbering)
    # For each scored trial: its statistics' number, its cluster, its item, its prompt and its subset.
    _rows: "array[int]" = field(default_factory=lambda: array("q"))

    def add(self, item: Item, score: Score) -> None:
        self.tasks.add(item.task)
        self.reply_language = item.reply_language
        self._prompts = max(self._prompts, score.condition.prompt + 1)
        self.errors += score.status == "error"
        self.unscored += score.status == "unscored"
        self.unparsed += score.unparsed
        if score.status == "scored":
            cluster, own = _number(item.source_id), _number(item.id)
            statistics, subset = self._distinct[score.statistics], self._subsets[item.subset]
            self._rows.extend((statistics, cluster, own, score.condition.prompt, subset))

    def result(self, signature: str, seed: int) -> Result:
        rows = np.frombuffer(self._rows, dtype=np.int64).reshape(-1, 5)
        numbers, clusters, items, prompts, subsets = rows.T
        statistics = as_matrix(list(self._distinct))[numbers] if len(rows) else np.empty((0, 0))

        def summary(chosen: NDArray[Any]) -> SubsetResult:
            if not chosen.any():
                return SubsetResult(score=None, ci95=None, n=0)
            scores = [score for score in by_prompt(chosen) if score is not None]
            groups = np.unique(clusters[chosen], return_inverse=True)[1]
            return SubsetResult(
                score=float(np.mean(scores)),
                ci95=interval(self.metric, statistics[chosen], _if_grouped(groups), seed),
                n=len(np.unique(items[chosen])),
            )

        def by_prompt(chosen: NDArray[Any]) -> list[float | None]:
            masks = [chosen & (prompts == prompt) for prompt in range(self._prompts)]
            return [total_score(self.metric, statistics[mask]) if mask.any() else None for mask in masks]

        everything = np.ones(len(rows), dtype=bool)
        whole = summary(everything)
        result = Result(
            benchmark=self.first.benchmark,
            language=self.first.language,
            condition=self.first.condition.mode,
            degradation=self.first.condition.degradation,
            rotation=self.first.condition.rotation,
            metric=self.first.metric,
            signature=signature,
            errors=self.errors,
            unparsed=self.unparsed,
            unscored=self.unscored,
            parts=self._parts(statistics),
            **dict(whole),
        )
        if len(self._subsets) > 1:
            named = {str(name): summary(subsets == number) for name, number in self._subsets.items()}
            result = result.replace(subsets=named)
        return self._with_prompts(result, by_prompt(everything)) if self._prompts > 1 else result

    def _parts(self, statistics: Floats) -> dict[str, float]:
        parts = getattr(self.metric, "parts", None)
        return parts(statistics.sum(axis=0)) if parts and len(statistics) else {}

    def _with_prompts(self, result: Result, by_prompt: list[float | None]) -> Result:
        scores = [score for score in by_prompt if score is not None]
        if not scores:
            return result
        best = max(scores) if self.metric.higher_is_better else min(scores)
        return result.replace(prompt_scores=tuple(by_prompt), best=best, spread=max(scores) - min(scores))


def _if_grouped(clusters: NDArray[Any]) -> NDArray[Any] | None:
    return clusters if clusters.max() + 1 < len(clusters) else None


def _number(name: str) -> int:
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=8).digest(), signed=True)
