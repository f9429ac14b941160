"""Every interval and test, worked out from per-item statistics.

scipy loads slowly, so each function that needs it imports it.
"""

import hashlib
import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from statistics import NormalDist
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from kobench.core.items import Item

ALPHA = 0.05
RESAMPLES = 2000
_NORMAL = NormalDist()
_Z = _NORMAL.inv_cdf(1 - ALPHA / 2)
_Z_POWER = _NORMAL.inv_cdf(0.8)
_PERMUTATIONS = 9999
# Up to this many questions that differ, every way to swap them is tried.
_EXACT = 13
# With fewer questions, a bootstrap has seen too little to be trusted alone.
_FEW = 10
# A sign test cannot reach p < 0.05 with fewer questions that differ.
FEWEST_TO_DETECT = 6
# Expecting this many questions to differ gives those six 80% of the time.
_EXPECTED_TO_DETECT = 7.9
_DRAWS_IN_MEMORY = 500_000
# Drawing one distinct row's count costs about as much as drawing this many rows one by one.
_COST_OF_A_COUNT = 8
_TIE = 1e-9
# A sample may miss a scorer's rare errors, so a variance always allows for this many: the rule of three.
_UNSEEN_ERRORS = 2
# Speakers widen an interval once their scores differ at this p-value. It is lenient, since a difference
# that is missed leaves the interval too narrow.
_SPEAKERS_DIFFER = 0.15
# The metadata that says whose voice a clip holds, or where it was cut from. The first one present counts.
_SOURCES_OF_AUDIO = ("speaker", "speakers", "recording", "recordings")

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Range = tuple[float, float]
Statistics = Floats | Sequence[Sequence[float]]
Clusters = Sequence[Hashable] | NDArray[Any] | None
# Scores on 0-100 from summed statistics: shape (..., k) to (...).
Scorer = Callable[[Floats], Floats]


class Aggregate(Protocol):
    """All that intervals and comparisons need of a metric."""

    @property
    def name(self) -> str: ...

    @property
    def higher_is_better(self) -> bool: ...

    def aggregate(self, totals: Floats) -> Floats:
        """Work out scores on 0-100 from statistics summed over items: shape (..., k) to (...)."""


class MeanOfItems:
    """The aggregate of a metric that is a plain mean, whose statistics are `(score on 0-1, 1)`."""

    higher_is_better = True

    def aggregate(self, totals: Floats) -> Floats:
        return 100 * totals[..., 0] / totals[..., 1]


class _Share(MeanOfItems):
    name = "share"


# For rows of `(hits, trials)`.
SHARE = _Share()


@dataclass
class Estimate:
    """A score with its 95% interval."""

    value: float
    ci95: Range
    # How many questions it rests on.
    n: int

    @property
    def margin(self) -> float:
        """Half the width of the interval."""
        return (self.ci95[1] - self.ci95[0]) / 2


@dataclass
class Difference(Estimate):
    """One score minus another, with its 95% interval and its test against zero."""

    # Under 0.05 only if the interval excludes 0.
    p_value: float
    # Equal to `p_value` until `apply_holm` has seen the whole table.
    p_holm: float
    # The smallest true difference that a test of this size finds 80% of the time.
    detectable: float | None

    @property
    def significant(self) -> bool:
        return self.p_holm < ALPHA


# One score


def as_matrix(statistics: Statistics) -> Floats:
    """Stack the items' statistics into an array of shape (items, k).

    Short rows end in zeros, because `macro_f1` grows wider as it meets more classes.
    """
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
    """Work out the score of one or more items from their statistics."""
    return float(metric.aggregate(as_matrix(statistics).sum(axis=0)))


def estimate(
    metric: Aggregate,
    statistics: Statistics,
    clusters: Clusters = None,
    seed: int = 0,
    *,
    speakers: Integers | None = None,
) -> Estimate:
    """Work out the score of one or more items, with its interval.

    Rows of one cluster, such as a question's prompts, count as one observation. `speakers` holds each row's
    `speaker_of`, and widens the interval as far as the speakers' scores differ by more than chance.
    """
    matrix = as_matrix(statistics)
    totals = _cluster_totals(matrix, clusters)
    score, size = total_score(metric, totals), len(totals)
    effect = _speaker_effect(metric.aggregate, matrix, [] if speakers is None else [speakers], clusters)
    if metric.higher_is_better and _is_share(totals, score):
        low, high = _wilson(score, _effective_size(matrix, totals) / effect.stretch**2)
    elif ends := bootstrap_interval(metric.aggregate, totals, None, seed):
        low, high = effect.stretched(score, ends)
        low = max(low, min(ends[0], 0.0))
        if metric.higher_is_better:
            high = min(high, max(ends[1], 100.0))
    else:
        # Equal items leave nothing to resample, yet the next item could differ.
        low, high = _wilson(min(max(score, 0), 100), size)
    return Estimate(score, (min(low, score), max(high, score)), size)


def interval(
    metric: Aggregate,
    statistics: Statistics,
    clusters: Clusters = None,
    seed: int = 0,
    *,
    speakers: Integers | None = None,
) -> Range:
    """Give only the interval of `estimate`."""
    return estimate(metric, statistics, clusters, seed, speakers=speakers).ci95


def share(hits: Iterable[float], clusters: Clusters = None) -> Estimate:
    """Estimate the percentage of hits, each of which is on 0-1."""
    return estimate(SHARE, [(hit, 1) for hit in hits], clusters)


def exact_interval(percentage: float, size: float) -> Range:
    """Give Clopper and Pearson's interval for a percentage, which never covers less than 95%."""
    from scipy.special import betaincinv

    hits, misses = percentage * size / 100, (100 - percentage) * size / 100
    low = betaincinv(hits, misses + 1, ALPHA / 2) if hits > 0 else 0
    high = betaincinv(hits + 1, misses, 1 - ALPHA / 2) if misses > 0 else 1
    return 100 * float(low), 100 * float(high)


def mean_interval(values: Sequence[float], scale: Range) -> Range | None:
    """Give Student's interval for a mean rating, or None where the ratings do not vary."""
    if len(set(values)) < 2:
        return None
    margin = student_quantile(len(values) - 1) * float(np.std(values, ddof=1)) / math.sqrt(len(values))
    return _around(float(np.mean(values)), margin, scale)


def interval_of_mean(score: float, parts: Sequence[Range]) -> Range:
    """Give the interval of a mean of independent scores, whose margins add in quadrature."""
    margin = math.hypot(*((high - low) / 2 for low, high in parts)) / len(parts)
    return _around(score, margin, (0, max(100, score)))


def luck(right: float, size: int, chance: float) -> float:
    """Give the probability that guessing gets at least this many right. The count may be fractional."""
    from scipy.special import betainc

    return float(betainc(right, size - right + 1, chance)) if right else 1.0


def _cluster_totals(matrix: Floats, clusters: Clusters) -> Floats:
    if clusters is None:
        return matrix
    members = _cluster_numbers(clusters)
    totals = np.zeros((members.max() + 1, matrix.shape[1]))
    np.add.at(totals, members, matrix)
    return totals


def _cluster_numbers(clusters: Iterable[Hashable]) -> Integers:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(cluster, len(numbers)) for cluster in clusters])


def _is_share(rows: Floats, score: float) -> bool:
    if rows.shape[1] != 2 or not ((rows[:, 0] >= 0) & (rows[:, 0] <= rows[:, 1])).all():
        return False
    return math.isclose(score, total_score(SHARE, rows))


def _around(value: float, margin: float, scale: Range) -> Range:
    return max(scale[0], value - margin), min(scale[1], value + margin)


def _wilson(score: float, size: float) -> Range:
    part, weight = score / 100, _Z**2 / size
    margin = math.sqrt(weight * part * (1 - part) + weight**2 / 4)
    return _around(100 * (part + weight / 2) / (1 + weight), 100 * margin / (1 + weight), (0.0, 100.0))


def _effective_size(items: Floats, clusters: Floats) -> float:
    """Count the independent 0-or-1 items that would give this mean its variance (Korn and Graubard)."""
    size = len(clusters)
    earned, possible = clusters[:, 0], clusters[:, 1]
    if (possible == possible[0]).all() and ((earned == 0) | (earned == possible)).all():
        return size
    part = earned.sum() / possible.sum()
    squares = float(((earned - part * possible) ** 2).sum())
    if size == 1 or squares < 1e-12:
        return size
    variance = size / (size - 1) * squares / possible.sum() ** 2
    effective = float(part * (1 - part) / variance * (_Z / student_quantile(size - 1)) ** 2)
    if np.isin(items[:, 0], (0, 1)).all():
        effective = min(effective, float(possible.sum()))
    # A mean of values on 0-1 varies at most as much as one of zeros and ones.
    return max(effective, float(possible.sum() ** 2 / (possible**2).sum()))


def student_quantile(freedom: float) -> float:
    """Give the number of standard errors that a 95% interval spans on each side, by Student's t."""
    if freedom >= 30:
        # Fisher's series is within 2e-6 here, and not loading scipy saves `score` a quarter of its time.
        terms = (
            _Z,
            (_Z**3 + _Z) / 4,
            (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96,
            (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384,
        )
        return float(sum(term / freedom**power for power, term in enumerate(terms)))
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 1 - ALPHA / 2))


# Speakers


def speaker_of(item: Item) -> int:
    """Give the number that items share if they have one speaker, or else one recording or clip.

    Such items tend to be right or wrong together, so intervals cluster by it. It is 0 where none is known.
    """
    source = item.audio
    for name in _SOURCES_OF_AUDIO:
        if item.metadata.get(name) not in (None, "", []):
            source = item.metadata[name]
            break
    if source is None:
        return 0
    if isinstance(source, list | tuple):
        source = "\n".join(sorted(map(str, source)))
    return int.from_bytes(hashlib.blake2b(str(source).encode(), digest_size=7).digest())


@dataclass(frozen=True)
class _SpeakerEffect:
    """How much a figure's variance grows because its questions share speakers."""

    # The variance if the questions were independent, and what speakers add to it.
    independent: float = 0.0
    added: float = 0.0
    # The degrees of freedom of the added part: about one less than the number of speakers.
    speaker_freedom: float = math.inf

    def __bool__(self) -> bool:
        return self.added > _TIE and self.independent > _TIE

    def __add__(self, other: "_SpeakerEffect") -> "_SpeakerEffect":
        freedom = min(self.speaker_freedom, other.speaker_freedom)
        return _SpeakerEffect(self.independent + other.independent, self.added + other.added, freedom)

    @property
    def freedom(self) -> float:
        """Satterthwaite's degrees of freedom for the whole variance."""
        return self.speaker_freedom * (1 + self.independent / self.added)

    @property
    def stretch(self) -> float:
        """The factor by which an interval that ignores speakers is too narrow."""
        if not self:
            return 1.0
        return math.sqrt(1 + self.added / self.independent) * student_quantile(self.freedom) / _Z

    def stretched(self, value: float, ends: Range) -> Range:
        """Widen an interval around its value by the speakers' effect."""
        if not self:
            return ends
        return value - self.stretch * (value - ends[0]), value + self.stretch * (ends[1] - value)

    def p_value(self, value: float) -> float:
        """Test a value against 0 by Student's t, with the speakers' variance included."""
        from scipy.special import stdtr

        return 2 * float(stdtr(self.freedom, -abs(value) / math.sqrt(self.independent + self.added)))


def _speaker_effect(
    score: Scorer, rows: Floats, speakers: Sequence[Integers], questions: Clusters = None
) -> _SpeakerEffect:
    """Estimate the cluster-robust variance of a score, by each row's jackknife influence on it.

    A pair has a speaker on each side, and these may cross, so the groupings are combined by inclusion and
    exclusion, as in two-way clustering. Nothing is added where the speakers differ no more than chance
    often makes them.
    """
    groupings = [_numbered(side) for side in speakers if side.any()]
    # One speaker for all the rows, or one for each, says nothing about how speakers differ.
    groupings = [groups for groups in groupings if 0 < groups.max() < len(rows) - 1]
    by_question = np.arange(len(rows)) if questions is None or not groupings else _cluster_numbers(questions)
    if not groupings or not by_question.any():
        return _SpeakerEffect()
    with np.errstate(all="ignore"):
        influence = np.nan_to_num(score(rows.sum(axis=0) - rows), posinf=0, neginf=0)
    influence = (influence.mean() - influence) * (len(rows) - 1) / len(rows)

    def variance(*crossed: Integers) -> float:
        cells = np.unique(np.ravel_multi_index(crossed, [len(rows)] * len(crossed)), return_inverse=True)[1]
        # Dividing by the share of rows outside each cell takes out the bias of few clusters.
        return float(np.sum(np.bincount(cells, influence) ** 2 / (1 - np.bincount(cells) / len(rows))))

    clustered = sum(
        (-1) ** (count + 1) * variance(*crossed)
        for count in (1, 2, 3)
        for crossed in combinations([by_question, *groupings], count)
    )
    independent, freedom = variance(by_question), min(map(_freedom, groupings))
    from scipy.special import chdtri

    if clustered * freedom <= independent * chdtri(freedom, _SPEAKERS_DIFFER):
        return _SpeakerEffect(independent)
    return _SpeakerEffect(independent, clustered - independent, freedom)


def _numbered(speakers: Integers) -> Integers:
    """Number the speakers from 0. A row without one is a group of its own."""
    labels = np.where(speakers == 0, -1 - np.arange(len(speakers)), speakers)
    return np.unique(labels, return_inverse=True)[1]


def _freedom(groups: Integers) -> float:
    """Give one less than the effective number of speakers, which is smaller if a few have most rows."""
    sizes = np.bincount(groups).astype(float)
    sizes = sizes[sizes > 1]
    return max(1.0, float(sizes.sum() ** 2 / (sizes**2).sum()) - 1)


# The bootstrap


def bootstrap_interval(
    score: Scorer, statistics: Statistics, clusters: Clusters = None, seed: int = 0
) -> Range | None:
    """Give a score's percentile bootstrap interval.

    It is None where resampling finds no spread, which would claim a certainty that the items do not give.
    """
    rows = _cluster_totals(as_matrix(statistics), clusters)
    with np.errstate(all="ignore"):
        return _percentiles(score(bootstrap_totals(rows, seed)), len(rows))


def bootstrap_totals(rows: Floats, seed: int = 0, resamples: int = RESAMPLES) -> Floats:
    """Sum the rows of each resample, giving shape (resamples, k). The rows' order changes nothing."""
    kinds, counts = _distinct(rows)
    size, random = len(rows), _random(seed)
    if len(kinds) * _COST_OF_A_COUNT > size:
        rows = np.repeat(kinds, counts, axis=0)
        draws = (np.bincount(random.integers(size, size=size), minlength=size) for _ in range(resamples))
        return np.array([drawn @ rows for drawn in draws])
    batches = _batches(resamples, len(kinds))
    return np.vstack([random.multinomial(size, counts / size, batch) @ kinds for batch in batches])


def _percentiles(draws: Floats, size: int) -> Range | None:
    draws = draws[np.isfinite(draws)]
    if size < 2 or not len(draws):
        return None
    # Plain percentiles are too narrow for small samples; this is Hesterberg's expanded interval.
    tail = _NORMAL.cdf(-math.sqrt(size / (size - 1)) * student_quantile(size - 1))
    low, high = np.quantile(draws, [tail, 1 - tail])
    return (float(low), float(high)) if high - low > _TIE else None


def _distinct(rows: Floats) -> tuple[Floats, Integers]:
    rows = rows[np.lexsort(rows.T)]
    starts = np.flatnonzero(np.r_[True, (rows[1:] != rows[:-1]).any(axis=1)])
    return rows[starts], np.diff(np.r_[starts, len(rows)])


def _batches(draws: int, width: int) -> Iterator[int]:
    step = max(1, _DRAWS_IN_MEMORY // width)
    return (min(step, draws - done) for done in range(0, draws, step))


def _random(seed: int) -> np.random.Generator:
    return np.random.default_rng(seed % 2**64)


# Two scores


def difference(
    score: Scorer,
    first: Floats,
    second: Floats,
    *,
    paired: bool = True,
    speakers: Sequence[Integers] = (),
    seed: int = 0,
) -> Difference:
    """Work out the first score minus the second, with a bootstrap interval and a permutation test.

    A row is a question; if they are paired, row i of both sides is the same one. `speakers` holds the
    `speaker_of` of each side's rows.
    """
    n, width = min(len(first), len(second)), first.shape[1]
    value = float(score(first.sum(axis=0)) - score(second.sum(axis=0)))
    with np.errstate(all="ignore"):
        if paired:
            totals = bootstrap_totals(np.hstack([first, second]), seed)
            draws = score(totals[:, :width]) - score(totals[:, width:])
            coarse = _is_coarse(score(first) - score(second))
            dealt = _swapped(first, second, seed)
        else:
            draws = score(bootstrap_totals(first, seed)) - score(bootstrap_totals(second, seed + 1))
            coarse = _is_coarse(score(first)) and _is_coarse(score(second))
            dealt = _shuffled(first, second, seed)
        by_chance = score(dealt) - score(first.sum(axis=0) + second.sum(axis=0) - dealt)
    # The observed arrangement is among them, so this is never zero.
    p_value = float(np.mean(~(np.abs(by_chance) < abs(value) - _TIE)))
    low, high = _percentiles(draws, n) or (value, value)
    low, high = min(low, value), max(high, value)
    if effect := _speaker_effect_on_difference(score, first, second, paired, speakers):
        limit = max(100.0, -low, high)
        low, high = np.clip(effect.stretched(value, (low, high)), -limit, limit).tolist()
        p_value = max(p_value, effect.p_value(value))
    smallest_detectable = 0.0
    if coarse:
        # A bootstrap cannot draw an outcome that it never saw, yet Wilson's bound lets this share be one.
        unseen, limit = _Z**2 / (n + _Z**2), max(100, abs(value))
        low, high = min(low, value - unseen * (limit + value)), max(high, value + unseen * (limit - value))
        smallest_detectable = 100 * _EXPECTED_TO_DETECT / n
    detectable = max((high - low) / (2 * _Z) * (_Z + _Z_POWER), smallest_detectable)
    ends, p_value = _reconciled(value, low, high, p_value)
    return Difference(value, ends, n, p_value, p_value, None if n < _EXPECTED_TO_DETECT else detectable)


def _speaker_effect_on_difference(
    score: Scorer, first: Floats, second: Floats, paired: bool, speakers: Sequence[Integers]
) -> _SpeakerEffect:
    if not paired:
        return _speaker_effect(score, first, speakers[:1]) + _speaker_effect(score, second, speakers[1:])
    width = first.shape[1]

    def between(totals: Floats) -> Floats:
        return score(totals[..., :width]) - score(totals[..., width:])

    return _speaker_effect(between, np.hstack([first, second]), speakers)


def difference_json(name: str, prefix: str, value: Difference | None) -> dict[str, Any]:
    """Give a difference's keys in `--json` output, all null where there is none."""
    return {
        name: value and value.value,
        f"{prefix}ci95": value and list(value.ci95),
        f"{prefix}p_value": value and value.p_value,
        f"{prefix}p_holm": value and value.p_holm,
    }


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values by Holm's method, so that the chance of any false finding stays under alpha."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return [min(1.0, float(p_value)) for p_value in adjusted]


def apply_holm(column: Iterable[Difference | None]) -> None:
    """Set `p_holm` across one column of a table."""
    cells = [cell for cell in column if cell]
    for cell, adjusted in zip(cells, holm([cell.p_value for cell in cells]), strict=True):
        cell.p_holm = adjusted


def ranks(scores: Sequence[float]) -> list[int]:
    """Rank the scores, with 1 for the highest. Ties share the better rank."""
    rounded = np.round(scores, 9)
    return [int(np.sum(rounded > score)) + 1 for score in rounded]


def rank_correlation(first: Sequence[int], second: Sequence[int]) -> float | None:
    """Give Kendall's tau between two rankings, or None where one of them is all ties."""
    from scipy.stats import kendalltau

    if len(set(first)) < 2 or len(set(second)) < 2:
        return None
    return float(kendalltau(first, second).statistic)


def _reconciled(value: float, low: float, high: float, p_value: float) -> tuple[Range, float]:
    """Make an interval and a p-value agree about 0, by following the more cautious of them."""
    if p_value < ALPHA and (low > _TIE or high < -_TIE):
        return (low, high), p_value
    if p_value < ALPHA:
        margin = value - low if value > 0 else high - value
        p_value = max(ALPHA, 2 * _NORMAL.cdf(-_Z * abs(value) / max(margin, _TIE)))
    return (min(low, 0.0), max(high, 0.0)), p_value


def _is_coarse(values: Floats) -> bool:
    """Whether the questions are few, all alike, or each simply right or wrong."""
    values = np.round(values[np.isfinite(values)], 6)
    return len(values) < _FEW or bool(np.ptp(values) == 0 or np.all(values % 100 == 0))


def _swapped(first: Floats, second: Floats, seed: int) -> Floats:
    """Sum the first side's rows, as they are and with each question's sides swapped at random."""
    change, total = (second - first)[np.any(first != second, axis=1)], first.sum(axis=0)
    size, random = len(change), _random(seed)
    if size <= _EXACT:
        moved = [((np.arange(1, 2**size)[:, None] >> np.arange(size)) & 1) @ change]
    else:
        kinds, counts = _distinct(change)
        if len(kinds) * _COST_OF_A_COUNT > size:
            change, batches = np.repeat(kinds, counts, axis=0), _batches(_PERMUTATIONS, size)
            moved = [random.integers(2, size=(batch, size), dtype=np.bool_) @ change for batch in batches]
        else:
            batches = _batches(_PERMUTATIONS, len(kinds))
            moved = [random.binomial(counts, 0.5, (batch, len(kinds))) @ kinds for batch in batches]
    return np.vstack([total, total + np.vstack(moved)])


def _shuffled(first: Floats, second: Floats, seed: int) -> Floats:
    """Sum the first side's rows, as they are and with the questions dealt to the sides at random."""
    (kinds, counts), random = _distinct(np.vstack([first, second])), _random(seed)
    few_kinds = len(kinds) * _COST_OF_A_COUNT < counts.sum()
    method: Literal["marginals", "count"] = "marginals" if few_kinds else "count"
    deals = (
        random.multivariate_hypergeometric(counts, len(first), size=batch, method=method)
        for batch in _batches(_PERMUTATIONS, len(kinds))
    )
    return np.vstack([first.sum(axis=0), *(deal @ kinds for deal in deals)])


# A difference with the scorer's error taken out


def corrected_difference(
    first: Floats, second: Floats, *, paired: bool = True, speakers: Sequence[Integers] = ()
) -> Difference:
    """Estimate the first mean minus the second by prediction-powered inference (Angelopoulos et al., 2023).

    A row is a question's score and its true label, on 0-100. The label is NaN outside a random sample.
    """
    sides = [first - second] if paired else [first, -second]
    means, variances, skews, sizes = zip(*(_prediction_powered(*side.T) for side in sides), strict=True)
    value, error = min(100, max(-100, sum(means))), math.sqrt(sum(variances))
    scores = [np.column_stack([side[:, 0] / 100, np.ones(len(side))]) for side in (first, second)]
    effect = _speaker_effect_on_difference(SHARE.aggregate, scores[0], scores[1], paired, speakers)
    error *= replace(effect, independent=error**2).stretch
    # Errors that lean one way skew the estimate; this is the Cornish-Fisher shift of its interval.
    centre = value + (2 * _Z**2 + 1) / 6 * sum(skews) / error**2
    low, high = _around(centre, _Z * error, (-100.0, 100.0))
    ends, p_value = _reconciled(
        value, min(low, value), max(high, value), 2 * _NORMAL.cdf(-abs(centre) / error)
    )
    return Difference(value, ends, min(sizes), p_value, p_value, error * (_Z + _Z_POWER))


def _prediction_powered(scores: Floats, labels: Floats) -> tuple[float, float, float, int]:
    """Estimate the mean label. Returns it, its variance and third moment, and the number of labels."""
    known = ~np.isnan(labels)
    size, sampled, labels = int(known.sum()), scores[known], labels[known]
    [[spread, together], _] = np.cov(sampled, labels)
    # PPI++: the scores count only as far as they follow the labels, so a poor scorer does little harm.
    trust = min(1, max(0, together / spread)) if spread > _TIE else 1
    errors = labels - trust * sampled
    of_scores = trust**2 * scores.var(ddof=1) + 2 * trust * max(0, together - trust * spread)
    of_errors = max(errors.var(ddof=1), _UNSEEN_ERRORS * 100**2 / size)
    variance, skew = (
        of_scores / len(scores) + of_errors / size,
        np.mean((errors - errors.mean()) ** 3) / size**2,
    )
    return float(trust * scores.mean() + errors.mean()), float(variance), float(skew), size
