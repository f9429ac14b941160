"""How several models rank in English and in the target language."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from kobench.analysis.decomposition import Gap
from kobench.analysis.pairing import OF_THE_MODEL, signature_differences
from kobench.analysis.sheets import matrix, scored_in_all
from kobench.stats import ALPHA, difference, holm, rank_correlation, ranks


@dataclass(frozen=True)
class Place:
    model: str
    source_score: float
    target_score: float
    source_rank: int
    target_rank: int
    # Requests that failed. They count as wrong, so that failing never gains a place.
    failed: int


@dataclass(frozen=True)
class Reversal:
    """Two models that change places. It is significant only if each lead is."""

    ahead_in_source: str
    ahead_in_target: str
    p_value: float
    p_holm: float
    significant: bool


@dataclass(frozen=True)
class Ranking:
    benchmark: str
    language: str
    metric: str
    condition: str
    # The target-language questions that every model was asked.
    n: int
    places: tuple[Place, ...]
    # None where every model ties in one of the languages.
    kendall_tau: float | None
    reversals: tuple[Reversal, ...]


def rank_models(gaps: Sequence[Gap], seed: int, warnings: list[str]) -> list[Ranking]:
    groups: dict[tuple[str, ...], list[Gap]] = defaultdict(list)
    for gap in gaps:
        groups[
            gap.sides.source.benchmark.name, gap.benchmark, gap.language, gap.metric, gap.condition
        ].append(gap)
    rankings = []
    for rivals in groups.values():
        if len(rivals) > 1 and (ranking := _rank(rivals, seed)):
            rankings.append(ranking)
            warnings += _signature_warnings(rivals)
    return rankings


def _signature_warnings(rivals: list[Gap]) -> Iterator[str]:
    """Equal ids do not show that the models got the same questions: a build changes in review."""
    mode = rivals[0].mode
    for sheets in zip(*((gap.sides.source, gap.sides.target) for gap in rivals), strict=True):
        signatures = (each for sheet in sheets for each in sheet.signatures.get(mode, ()))
        if differences := signature_differences(signatures, OF_THE_MODEL):
            label = f"{sheets[0].benchmark.name} ({sheets[0].language}, {sheets[0].metric.name})"
            yield f"{label}: the models' signatures differ in {'; '.join(differences)}."


def _rank(gaps: list[Gap], seed: int) -> Ranking | None:
    first, sheet = gaps[0], gaps[0].sides.target
    sides = list(zip(*(gap.sides.under(gap.mode) for gap in gaps), strict=True))
    ids = [scored_in_all(*side, or_failed=True) for side in sides]
    if any(gap.sides.paired for gap in gaps):
        ids = [sorted(set(ids[0]).intersection(ids[1]).difference(*(gap.changed for gap in gaps)))] * 2
    if not all(ids):
        return None
    source, target = ([matrix(each, own) for each in side] for side, own in zip(sides, ids, strict=True))
    scores = [[float(sheet.metric.aggregate(rows.sum(axis=0))) for rows in side] for side in (source, target)]
    before, after = (
        ranks([float(sheet.merit(rows.sum(axis=0))) for rows in side]) for side in (source, target)
    )
    swaps = [
        (one, other) if before[one] < before[other] else (other, one)
        for one, other in combinations(range(len(gaps)), 2)
        if (before[one] - before[other]) * (after[one] - after[other]) < 0
    ]
    p_values = [
        max(difference(sheet.merit, side[one], side[other], seed=seed).p_value for side in (source, target))
        for one, other in swaps
    ]
    places = [
        Place(gap.model, scores[0][index], scores[1][index], before[index], after[index], gap.main.failed)
        for index, gap in enumerate(gaps)
    ]
    return Ranking(
        first.benchmark,
        first.language,
        first.metric,
        first.condition,
        len(target[0]),
        tuple(sorted(places, key=lambda place: (place.target_rank, place.source_rank))),
        rank_correlation(before, after),
        tuple(
            Reversal(gaps[one].model, gaps[other].model, p_value, adjusted, adjusted < ALPHA)
            for (one, other), p_value, adjusted in zip(swaps, p_values, holm(p_values), strict=True)
        ),
    )
