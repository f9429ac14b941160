"""Scores over several benchmarks, such as VoiceBench's mean of nine."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean
from typing import Any

from kobench.core.runs import BenchmarkInfo, Result
from kobench.data.layouts.definitions import shipped, shipped_names
from kobench.evaluation.metrics.registry import OF_DELIVERY
from kobench.stats import interval_of_mean

_ERROR_RATES = ("cer", "wer", "mer", "pier")


def overall_scores(infos: Iterable[BenchmarkInfo], results: Iterable[Result]) -> list[dict[str, Any]]:
    """Average the parts' scores, for each language and condition in which every part has one."""
    by_name = {info.name: info for info in infos if info.overall}
    groups: dict[tuple[str, str, str], dict[str, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for result in results:
        if result.benchmark in by_name and not result.degradation and not result.rotation:
            for name in by_name[result.benchmark].overall:
                groups[name, result.language, result.condition][result.benchmark].append(result)
    scores = []
    for (name, language, condition), parts in sorted(groups.items()):
        candidates = [_main_result(by_name[part], of_part) for part, of_part in parts.items()]
        main = [result for result in candidates if result]
        is_whole = len(main) == len(parts) and _shipped_parts(name, language) <= parts.keys()
        # An error rate and an accuracy run in opposite directions.
        is_one_kind = len({result.metric in _ERROR_RATES for result in main}) == 1
        if is_whole and is_one_kind:
            scores.append(
                {"name": name, "language": language, "condition": condition, **_mean_of_parts(main)}
            )
    return scores


def _main_result(info: BenchmarkInfo, results: list[Result]) -> Result | None:
    """Find the result of the benchmark's own metric, among any others that were asked for."""
    for result in results:
        is_main = result.metric == info.metric if info.metric else result.metric not in OF_DELIVERY
        if is_main and result.score is not None:
            return result
    return None


def _mean_of_parts(parts: list[Result]) -> dict[str, Any]:
    scores = [result.score or 0.0 for result in parts]
    intervals = [result.ci95 for result in parts if result.ci95]
    ci95, bounds = None, None
    if len(intervals) == len(parts):
        ci95 = list(interval_of_mean(fmean(scores), intervals))
    if any(result.bounds for result in parts):
        ranges = [result.bounds or (score, score) for result, score in zip(parts, scores, strict=True)]
        bounds = [fmean(low for low, _ in ranges), fmean(high for _, high in ranges)]
    return {
        "score": fmean(scores),
        "ci95": ci95,
        "bounds": bounds,
        "benchmarks": len(parts),
        "n": sum(result.n for result in parts),
        "errors": sum(result.errors for result in parts),
    }


def _shipped_parts(overall: str, language: str) -> set[str]:
    parts = (part for name in shipped_names() for part in shipped(name).parts())
    return {part.name for part in parts if overall in part.overall and part.language == language}
