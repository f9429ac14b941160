"""All the gaps in a set of runs, how the models rank in each language, and what degraded audio costs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import combinations
from statistics import fmean
from typing import TYPE_CHECKING, Any

from kobench.analysis.decomposition import Contrast, Gap, decompose
from kobench.analysis.diagnosis import REMARKS, caveats, diagnose
from kobench.analysis.pairing import (
    MODES,
    OF_THE_MODEL,
    OF_THE_SELECTION,
    Pairing,
    Side,
    find_language_pairs,
    how_measured,
    scored_in_all,
    signature_differences,
    why_ranked_apart,
)
from kobench.analysis.study import Study
from kobench.analysis.trials import MISSING, ScoreTable, TableReader, flatten
from kobench.audio.degrade import harsher_when_higher, parse_degradations
from kobench.core.items import SOURCE_LANGUAGE
from kobench.core.runs import Run
from kobench.stats import (
    ALPHA,
    Difference,
    Estimate,
    apply_holm,
    difference_json,
    holm,
    rank_correlation,
    ranks,
)

if TYPE_CHECKING:
    import pandas

# A ranking uses only the questions that every model was asked, so their samples may differ.
_IGNORED = OF_THE_MODEL | OF_THE_SELECTION
CLEAN = "clean"
_TABLES_LISTED = 6


# Ranks in each language


@dataclass(frozen=True)
class ModelRanks:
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
    places: tuple[ModelRanks, ...]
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
            alike[tuple(how_measured(table.signatures[gap.mode], _IGNORED) for table in tables)].append(gap)
        groups = (group for measured_alike in alike.values() for group in _sharing_questions(measured_alike))
        rankings += filter(None, (_rank(group, seed) for group in groups if len(group) > 1))
        if len(alike) > 1:
            warnings += _how_they_differ(rivals)
    return rankings


def _sharing_questions(gaps: list[Gap]) -> list[list[Gap]]:
    """Split the gaps into groups that each have some questions in common."""
    groups: list[tuple[set[str], list[Gap]]] = []
    for gap in gaps:
        for shared, group in groups:
            if not shared.isdisjoint(gap.questions[1]):
                shared.intersection_update(gap.questions[1])
                group.append(gap)
                break
        else:
            groups.append((set(gap.questions[1]), [gap]))
    return [group for _, group in groups]


def _how_they_differ(rivals: list[Gap]) -> list[str]:
    """Write a warning for each language in which the models were not asked or scored alike."""
    warnings = []
    for tables in zip(*((gap.sides.source, gap.sides.target) for gap in rivals), strict=True):
        signatures = (signature for table in tables for signature in table.signatures[rivals[0].mode])
        if differences := signature_differences(signatures, _IGNORED):
            label = f"{tables[0].benchmark.name} ({tables[0].language}, {tables[0].metric.name})"
            warnings.append(why_ranked_apart(label, differences))
    return warnings


def _rank(gaps: list[Gap], seed: int) -> Ranking | None:
    """Rank the models in each language on the questions that all were asked, and test the reversals."""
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
        ModelRanks(
            gap.model, source[n].score, target[n].score, source_ranks[n], target_ranks[n], gap.main.missing
        )
        for n, gap in enumerate(gaps)
    ]
    swaps = [
        sorted((one, other), key=source_ranks.__getitem__)
        for one, other in combinations(range(len(gaps)), 2)
        if (source_ranks[one] - source_ranks[other]) * (target_ranks[one] - target_ranks[other]) < 0
    ]
    p_values = [
        max(
            Pairing(source[one], source[other]).p_of_sure_lead(seed),
            Pairing(target[other], target[one]).p_of_sure_lead(seed),
        )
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


# Degraded audio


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
    """Work out the gap under a degradation minus the gap on clean audio."""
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


# Every gap


@dataclass(frozen=True)
class Gaps:
    """All that `kobench gap` finds: the gaps, how models rank, and what degraded audio costs."""

    rows: tuple[Gap, ...] = ()
    rankings: tuple[Ranking, ...] = ()
    curves: tuple[Curve, ...] = ()
    robustness: tuple[RobustnessMean, ...] = ()
    warnings: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.rows or self.curves)

    def to_json(self) -> dict[str, Any]:
        """Give the object that `kobench gap --json` prints."""
        return {
            "gaps": [_gap_json(row) for row in self.rows],
            "rankings": [asdict(ranking) for ranking in self.rankings],
            "curves": [asdict(curve) for curve in self.curves],
            "robustness": [{**asdict(mean), "televal": mean.is_televal} for mean in self.robustness],
            "warnings": list(self.warnings),
        }

    def to_pandas(self) -> "pandas.DataFrame":
        """Give a row for each gap, with the keys of `kobench gap --json` as its columns."""
        import pandas

        return pandas.DataFrame([_gap_json(row) for row in self.rows])


def find_gaps(runs: Sequence[Run] | Study, *, include_changed: bool = False, seed: int = 0) -> Gaps:
    """Compare each model with itself across languages. The result is empty if there is nothing to compare."""
    if not isinstance(runs, Study) and not _may_compare(runs):
        return Gaps()
    study = Study.of(runs, TableReader(latencies=False))
    tables, warnings, rows = study.tables, list(study.warnings), []
    for pair in find_language_pairs(tables, warnings):
        labels = study.labellings[pair.target.model]
        row = decompose(
            pair, warnings, include_changed=include_changed, seed=seed, labellings=labels, all_tables=tables
        )
        if row:
            rows.append(row)
            if unlike := pair.unlike():
                warnings.append(f"{pair.label}: the scores' signatures differ in {'; '.join(unlike)}.")
    _apply_holm(rows)
    rows = [replace(row, diagnosis=diagnose(row), caveats=tuple(caveats(row))) for row in rows]
    for row in rows:
        warnings += [f"{row.sides.label}: {one.message}" for one in row.caveats if one.code not in REMARKS]
    # An error rate that was made only to match another language's needs no curve without that language.
    compared = {table for row in rows for table in (row.sides.source, row.sides.target)}
    curves = find_curves([table for table in tables if table in compared or not table.rescored], rows, seed)
    if curves and not rows and len({table.language for table in tables}) > 1:
        warnings.append(_why_no_gap(study))
    rankings = rank_models(rows, seed, warnings)
    return Gaps(
        tuple(rows),
        tuple(rankings),
        tuple(curves),
        tuple(robustness_means(curves)),
        tuple(dict.fromkeys(warnings)),
    )


def gaps_as_named(runs: Sequence[Run], *, include_changed: bool = False, seed: int = 0) -> Gaps:
    """Find the gaps for `kobench gap`, in the order of the runs. With none, the last warning says why."""
    study = Study.of(runs, TableReader(latencies=False))
    gaps = find_gaps(study, include_changed=include_changed, seed=seed)
    if not gaps:
        return Gaps(warnings=(*gaps.warnings, _why_no_gap(study)))
    models = study.models_of(runs)
    return replace(gaps, rows=tuple(sorted(gaps.rows, key=lambda row: models.index(row.model))))


def _why_no_gap(study: Study) -> str:
    held = [
        f"{table.model} on {table.benchmark.name} in {table.language} by {table.metric.name}"
        for table in study.tables
    ]
    if len(held) > _TABLES_LISTED:
        held[_TABLES_LISTED:] = ["..."]
    return (
        f"There is no gap to report: the runs hold {'; '.join(held) or 'no scores'}. A gap needs one model "
        f"scored alike on one benchmark, under one condition, in {SOURCE_LANGUAGE} and in another language."
    )


def _may_compare(runs: Sequence[Run]) -> bool:
    """Whether the runs hold two languages or degraded audio, going by their manifests alone."""
    results = [result for run in runs for result in run.manifest().results]
    return len({result.language for result in results}) > 1 or any(result.degradation for result in results)


def _apply_holm(rows: list[Gap]) -> None:
    for mode in MODES:
        contrasts = [row.contrasts[mode] for row in rows if mode in row.contrasts]
        apply_holm(contrast.gap for contrast in contrasts)
        apply_holm(contrast.corrected.gap for contrast in contrasts if contrast.corrected)
    for parts in zip(*((row.speech_part, row.audio_part, row.hearing_part) for row in rows), strict=True):
        apply_holm(parts)
    apply_holm(group.gap for row in rows for group in row.slices)


def _gap_json(row: Gap) -> dict[str, Any]:
    speech, text = row.speech, row.text
    return {
        "model": row.model,
        "benchmark": row.benchmark,
        "source_benchmark": row.sides.source.benchmark.name,
        "metric": row.metric,
        "language": row.language,
        "degradation": row.sides.degradation,
        "paired": row.sides.paired,
        "pairs": row.pairs,
        "source_n": row.main.source.n,
        "target_n": row.main.target.n,
        "source_score": speech and speech.source.value,
        "target_score": speech and speech.target.value,
        **difference_json("gap", "", speech.gap if speech else None),
        "detectable_gap": row.main.gap.detectable,
        "source_text_score": text and text.source.value,
        "target_text_score": text and text.target.value,
        **difference_json("language_gap", "language_", text.gap if text else None),
        **difference_json("speech_gap", "speech_", row.speech_part),
        "source_transcript_score": row.transcript and row.transcript.source.value,
        "target_transcript_score": row.transcript and row.transcript.target.value,
        **difference_json("audio_gap", "audio_", row.audio_part),
        **difference_json("hearing_gap", "hearing_", row.hearing_part),
        "recognizer": row.recognizer,
        "source_voices": list(row.voices[0]),
        "target_voices": list(row.voices[1]),
        "bounds": _bounds_json(speech),
        "language_bounds": _bounds_json(text),
        **_correction_json("corrected_", speech),
        **_correction_json("corrected_language_", text),
        "diagnosis": asdict(row.diagnosis),
        "caveats": list(map(asdict, row.caveats)),
        "left_out": row.left_out,
        "replies": [asdict(replies) for replies in row.replies],
        "slices": [
            {
                "dimension": group.dimension,
                "value": group.value,
                "n": group.gap.n,
                "source_score": group.source_score,
                "target_score": group.target_score,
                **difference_json("gap", "", group.gap),
            }
            for group in row.slices
        ],
    }


def _bounds_json(contrast: Contrast | None) -> list[float] | None:
    if contrast is None or (contrast.missing and not contrast.bounds):
        return None
    return list(contrast.bounds or (contrast.gap.value, contrast.gap.value))


def _correction_json(prefix: str, contrast: Contrast | None) -> dict[str, Any]:
    correction = contrast.corrected if contrast else None
    return {
        **difference_json(f"{prefix}gap", prefix, correction.gap if correction else None),
        f"{prefix}by": correction and correction.by,
        f"{prefix}labelled": correction and correction.labelled,
    }
