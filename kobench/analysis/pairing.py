"""The one way to score some of a table's questions, and to set two such selections against each other.

Gaps, changes, controls, robustness curves and leaderboards all get their intervals and bounds from here.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kobench.analysis.trials import DOUBTS, Doubt, Questions, ScoredTrial, ScoreTable, flatten
from kobench.stats import Difference, Estimate, Floats, Integers, Range, as_matrix, difference, estimate

# How a model decodes is part of the model, not of the test.
OF_THE_MODEL = frozenset({"decode"})
# These say which of a benchmark's questions were asked.
OF_THE_SELECTION = frozenset({"sample", "flagged"})


@dataclass(frozen=True)
class Side:
    """Some questions of a table, in a fixed order. A failed or ungraded trial among them counts as wrong."""

    table: ScoreTable
    questions: Questions
    ids: Sequence[str]
    # Trials that are in doubt for one of these reasons count as right instead.
    right: tuple[Doubt, ...] = ()

    @cached_property
    def rows(self) -> Floats:
        """A row of statistics for each question. Its voices, prompts and samples are averaged."""
        sizes = np.array([len(self.questions[source_id]) for source_id in self.ids])
        rows = as_matrix([self._statistics(trial) for trial in flatten(self.questions, self.ids)])
        means: Floats = np.add.reduceat(rows, np.cumsum(sizes) - sizes) / sizes[:, None]
        return means

    @cached_property
    def speakers(self) -> Integers:
        """A number for each question, which is equal where the same speakers ask them."""
        speakers = ({trial.item.speaker for trial in self.questions[source_id]} for source_id in self.ids)
        return np.array([sum(numbers) % 2**63 for numbers in speakers])

    @property
    def score(self) -> float:
        return float(self.table.metric.aggregate(self.rows.sum(axis=0)))

    @property
    def oriented_score(self) -> float:
        return float(self.table.oriented_score(self.rows.sum(axis=0)))

    def estimate(self, seed: int) -> Estimate:
        return estimate(self.table.metric, self.rows, seed=seed, speakers=self.speakers)

    def counting_right(self, doubts: tuple[Doubt, ...]) -> "Side":
        return replace(self, right=doubts)

    def _statistics(self, trial: ScoredTrial) -> tuple[float, ...]:
        if trial.wrong_and_right is None:
            return trial.statistics
        wrong, right = trial.wrong_and_right
        if trial.doubt in self.right:
            return right
        return trial.statistics if trial.status == "scored" else wrong


@dataclass(frozen=True)
class Pairing:
    """Two selections under one metric. Unless it is not `paired`, they hold the same questions in order."""

    first: Side
    second: Side
    paired: bool = True

    @classmethod
    def of(cls, table: ScoreTable, first: Questions, second: Questions, ids: Sequence[str]) -> "Pairing":
        """Pair the same questions of two selections that `table`'s metric scored."""
        return cls(Side(table, first, ids), Side(table, second, ids))

    @property
    def speakers(self) -> tuple[Integers, Integers]:
        return self.first.speakers, self.second.speakers

    def difference(self, seed: int) -> Difference:
        """Work out the first score minus the second."""
        score, rows = self.first.table.metric.aggregate, (self.first.rows, self.second.rows)
        return difference(score, *rows, paired=self.paired, speakers=self.speakers, seed=seed)

    def lead(self, seed: int) -> Difference:
        """Work out how much better the first side does. For an error rate, lower is better."""
        score, rows = self.first.table.oriented_score, (self.first.rows, self.second.rows)
        return difference(score, *rows, paired=self.paired, speakers=self.speakers, seed=seed)

    def lead_beyond(self, other: "Pairing", seed: int) -> Difference:
        """Work out how much larger this lead is than `other`'s, which has the same questions."""
        first = np.hstack([self.first.rows, other.first.rows])
        second = np.hstack([self.second.rows, other.second.rows])
        score, width = self.first.table.oriented_score, self.first.rows.shape[1]

        def change(totals: Floats) -> Floats:
            return score(totals[..., :width]) - score(totals[..., width:])

        return difference(change, first, second, paired=self.paired, speakers=self.speakers, seed=seed)

    def lead_bounds(self) -> Range:
        """Give the least and the most that the lead could be, whatever the replies in doubt were."""
        first, second = (
            (side.oriented_score, side.counting_right(DOUBTS).oriented_score)
            for side in (self.first, self.second)
        )
        return min(first) - max(second), max(first) - min(second)


def scored_in_all(*selections: Questions, or_missing: bool = False) -> list[str]:
    """List the questions that have every trial scored in every selection, sorted by `source_id`.

    With `or_missing`, a failed or ungraded trial will do, if it is known what it could have scored.
    """

    def counts(trial: ScoredTrial) -> bool:
        return trial.status == "scored" or (or_missing and trial.wrong_and_right is not None)

    return sorted(
        source_id
        for source_id in selections[0]
        if all(source_id in questions and all(map(counts, questions[source_id])) for questions in selections)
    )


def count_doubts(trials: Iterable[ScoredTrial]) -> Counter[Doubt]:
    """Count the trials that are in doubt, by the reason."""
    return Counter(trial.doubt for trial in trials if trial.doubt)


# Signatures


def signature_parts(signature: str) -> dict[str, str]:
    """Split a signature such as `metric:cer|norm:none` into its names and values."""
    parts = (part.partition(":") for part in signature.split("|"))
    return {name: value for name, _, value in parts}


def signature_differences(signatures: Iterable[str], ignored: frozenset[str] = frozenset()) -> list[str]:
    """Describe each part that differs among the signatures, as `name (one value, another)`."""
    parsed = [signature_parts(signature) for signature in sorted(set(signatures))]
    names = dict.fromkeys(name for parts in parsed for name in parts if name not in ignored)
    values = {name: sorted({parts.get(name, "none") for parts in parsed}) for name in names}
    return [f"{name} ({', '.join(seen)})" for name, seen in values.items() if len(seen) > 1]


def how_measured(table: ScoreTable, mode: str, ignored: frozenset[str]) -> frozenset[tuple[str, str]]:
    """Give a value that is equal for two tables exactly when they were asked and scored alike."""
    parts = (part for signature in table.signatures[mode] for part in signature_parts(signature).items())
    return frozenset((name, value) for name, value in parts if name not in ignored)
