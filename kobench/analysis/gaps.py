"""The gap between English and every other language in a set of runs."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

from kobench.analysis.decomposition import Contrast, Gap, decompose
from kobench.analysis.diagnosis import REMARKS, caveats, diagnose
from kobench.analysis.language_pairs import MODES, find_language_pairs
from kobench.analysis.rankings import Ranking, rank_models
from kobench.analysis.robustness import Curve, RobustnessMean, find_curves, robustness_means
from kobench.analysis.study import Study
from kobench.analysis.trials import TableReader
from kobench.core.items import SOURCE_LANGUAGE
from kobench.core.runs import Run
from kobench.stats import apply_holm, difference_json

if TYPE_CHECKING:
    import pandas

_TABLES_LISTED = 6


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
    """Saves reading every trial of a run in one language."""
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
