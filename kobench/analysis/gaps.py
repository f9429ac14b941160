"""The gap between English and every other language in a set of runs."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

from kobench.analysis.decomposition import Contrast, Gap, decompose
from kobench.analysis.diagnosis import REMARKS, caveats, diagnose
from kobench.analysis.pairing import MODES, find_language_pairs, signature_warnings
from kobench.analysis.rankings import Ranking, rank_models
from kobench.analysis.robustness import Curve, RobustnessMean, find_curves, robustness_means
from kobench.analysis.sheets import SheetReader
from kobench.analysis.study import Study
from kobench.core.items import SOURCE_LANGUAGE
from kobench.core.runs import Run
from kobench.stats import apply_holm, difference_json

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True)
class Gaps:
    rows: tuple[Gap, ...] = ()
    rankings: tuple[Ranking, ...] = ()
    curves: tuple[Curve, ...] = ()
    robustness: tuple[RobustnessMean, ...] = ()
    warnings: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.rows or self.curves)

    def to_json(self) -> dict[str, Any]:
        return {
            "gaps": [_gap_json(row) for row in self.rows],
            "rankings": [asdict(ranking) for ranking in self.rankings],
            "curves": [asdict(curve) for curve in self.curves],
            "robustness": [{**asdict(mean), "televal": mean.is_televal} for mean in self.robustness],
            "warnings": list(self.warnings),
        }

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each gap, with the keys of `kobench gap --json` as its columns."""
        import pandas

        return pandas.DataFrame([_gap_json(row) for row in self.rows])


def find_gaps(runs: Sequence[Run] | Study, *, include_changed: bool = False, seed: int = 0) -> Gaps:
    """Compare each model with itself across languages. Empty when there is nothing to compare."""
    if not isinstance(runs, Study) and not _may_compare(runs):
        return Gaps()
    study = Study.of(runs, SheetReader(latencies=False))
    warnings = list(study.warnings)
    rows = []
    for pair in find_language_pairs(study.sheets, warnings):
        labels = study.labellings[pair.target.model]
        if row := decompose(pair, warnings, include_changed=include_changed, seed=seed, labellings=labels):
            rows.append(row)
            warnings += signature_warnings(pair)
    _apply_holm(rows)
    rows = [replace(row, diagnosis=diagnose(row), caveats=tuple(caveats(row))) for row in rows]
    for row in rows:
        warnings += [f"{row.sides.label}: {each.message}" for each in row.caveats if each.code not in REMARKS]
    # An error rate that was made only to match another language's needs no curve without that language.
    compared = {sheet for row in rows for sheet in (row.sides.source, row.sides.target)}
    curves = find_curves(
        [sheet for sheet in study.sheets if sheet in compared or not sheet.rescored], rows, seed
    )
    if curves and not rows and len({sheet.language for sheet in study.sheets}) > 1:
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
    """`find_gaps` for someone who asked: models come as their runs were named, and a lack is explained."""
    study = Study.of(runs, SheetReader(latencies=False))
    gaps = find_gaps(study, include_changed=include_changed, seed=seed)
    if not gaps:
        return Gaps(warnings=(*gaps.warnings, _why_no_gap(study)))
    models = {member.run.folder.resolve(): member.model for member in study.members}
    named = [models[run.folder.resolve()] for run in runs]
    return replace(gaps, rows=tuple(sorted(gaps.rows, key=lambda row: named.index(row.model))))


def _why_no_gap(study: Study) -> str:
    """What the runs hold, and what a gap needs."""
    held = dict.fromkeys(
        f"{sheet.model} on {sheet.benchmark.name} in {sheet.language} by {sheet.metric.name}"
        for sheet in study.sheets
    )
    shown = [*list(held)[:6], *(["..."] if len(held) > 6 else [])]
    return (
        f"There is no gap to report: the runs hold {'; '.join(shown) or 'no scores'}. A gap needs one model "
        f"scored on one benchmark, under one condition, in {SOURCE_LANGUAGE} and in another language."
    )


def _may_compare(runs: Sequence[Run]) -> bool:
    """Saves reading every trial of a run in one language."""
    results = [result for run in runs for result in run.manifest().results]
    return len({result.language for result in results}) > 1 or any(result.degradation for result in results)


def _apply_holm(rows: list[Gap]) -> None:
    for mode in MODES:
        contrasts = [row.contrasts[mode] for row in rows if mode in row.contrasts]
        apply_holm(each.gap for each in contrasts)
        apply_holm(each.corrected.gap for each in contrasts if each.corrected)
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
    if contrast is None or (contrast.failed and not contrast.bounds):
        return None
    return list(contrast.bounds or [contrast.gap.value] * 2)


def _correction_json(prefix: str, contrast: Contrast | None) -> dict[str, Any]:
    found = contrast.corrected if contrast else None
    return {
        **difference_json(f"{prefix}gap", prefix, found.gap if found else None),
        f"{prefix}by": found and found.by,
        f"{prefix}labelled": found and found.labelled,
    }
