"""How several models rank in English and in the target language."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from kobench.analysis.decomposition import Gap
from kobench.analysis.pairing import (
    OF_THE_MODEL,
    OF_THE_SELECTION,
    Pairing,
    Side,
    how_measured,
    scored_in_all,
    signature_differences,
)
from kobench.analysis.trials import MISSING
from kobench.stats import ALPHA, holm, rank_correlation, ranks

# A ranking uses only the questions that every model was asked, so their samples may differ.
_IGNORED = OF_THE_MODEL | OF_THE_SELECTION


@dataclass(frozen=True)
class Place:
    """One model's score and rank in each language."""

    model: str
    source_score: float
    target_score: float
    source_rank: int
    target_rank: int
    # Replies that failed or got no verdict. They count as wrong, so that failing never gains a place.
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
    """Models that took the same test, ranked in both of its languages."""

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
    """Rank the models that have a gap on the same benchmark, each only against those measured like it."""
    contests: dict[tuple[str, ...], list[Gap]] = defaultdict(list)
    for gap in gaps:
        key = gap.sides.source.benchmark.name, gap.benchmark, gap.language, gap.metric, gap.condition
        contests[key].append(gap)
    rankings: list[Ranking] = []
    for rivals in contests.values():
        alike = defaultdict(list)
        for gap in rivals:
            tables = gap.sides.source, gap.sides.target
            alike[tuple(how_measured(table, gap.mode, _IGNORED) for table in tables)].append(gap)
        rankings += filter(None, (_rank(group, seed) for group in alike.values() if len(group) > 1))
        if len(alike) > 1:
            warnings += _how_they_differ(rivals)
    return rankings


def _how_they_differ(rivals: list[Gap]) -> list[str]:
    """Equal ids do not show that the models got the same questions: a build changes in review."""
    warnings = []
    for tables in zip(*((gap.sides.source, gap.sides.target) for gap in rivals), strict=True):
        signatures = (signature for table in tables for signature in table.signatures[rivals[0].mode])
        if differences := signature_differences(signatures, _IGNORED):
            label = f"{tables[0].benchmark.name} ({tables[0].language}, {tables[0].metric.name})"
            warnings.append(
                f"{label}: the models' signatures differ in {'; '.join(differences)}. "
                "Only those that were measured alike are ranked against each other."
            )
    return warnings


def _rank(gaps: list[Gap], seed: int) -> Ranking | None:
    english, translated = zip(*(gap.sides.under(gap.mode) for gap in gaps), strict=True)
    source_ids = scored_in_all(*english, or_missing=True)
    target_ids = scored_in_all(*translated, or_missing=True)
    if any(gap.sides.paired for gap in gaps):
        shared = set(source_ids).intersection(target_ids).difference(*(gap.changed for gap in gaps))
        source_ids = target_ids = sorted(shared)
    if not source_ids or not target_ids:
        return None
    first = gaps[0]
    source = [Side(first.sides.source, questions, source_ids) for questions in english]
    target = [Side(first.sides.target, questions, target_ids) for questions in translated]
    source_ranks = ranks([side.oriented_score for side in source])
    target_ranks = ranks([side.oriented_score for side in target])
    places = [
        Place(gap.model, source[n].score, target[n].score, source_ranks[n], target_ranks[n], gap.main.missing)
        for n, gap in enumerate(gaps)
    ]
    swaps = [
        sorted((one, other), key=source_ranks.__getitem__)
        for one, other in combinations(range(len(gaps)), 2)
        if (source_ranks[one] - source_ranks[other]) * (target_ranks[one] - target_ranks[other]) < 0
    ]
    p_values = [
        max(_p_of_lead(source[one], source[other], seed), _p_of_lead(target[other], target[one], seed))
        for one, other in swaps
    ]
    return Ranking(
        first.benchmark,
        first.language,
        first.metric,
        first.condition,
        len(target_ids),
        tuple(sorted(places, key=lambda place: (place.target_rank, place.source_rank))),
        rank_correlation(source_ranks, target_ranks),
        tuple(
            Reversal(gaps[one].model, gaps[other].model, p_value, adjusted, adjusted < ALPHA)
            for (one, other), p_value, adjusted in zip(swaps, p_values, holm(p_values), strict=True)
        ),
    )


def _p_of_lead(ahead: Side, behind: Side, seed: int) -> float:
    """Test a lead as if every reply that the model behind lacks had been right."""
    lead = Pairing(ahead, behind.counting_right(MISSING)).lead(seed)
    return lead.p_value if lead.value > 0 else 1.0
