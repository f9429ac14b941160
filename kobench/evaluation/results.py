"""From single replies' grades to a score with its interval, bounds and cost, and to a suite's score."""

import hashlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kobench.core.runs import BenchmarkInfo, Prediction, Result, Run, RunManifest, SubsetResult
from kobench.core.usage import AUDIO_NOT_PRICED, TOKEN_COUNTS, Prices, Usage
from kobench.data.layouts.definitions import shipped, shipped_names
from kobench.evaluation.metrics.registry import OF_DELIVERY
from kobench.stats import Aggregate, Floats, Range, as_matrix, interval, interval_of_mean, total_score

Statistics = tuple[float, ...]


class Grade(NamedTuple):
    """What scoring made of one reply. The fields are those of a stored `Score`."""

    status: Literal["scored", "error", "unscored"]
    statistics: Statistics = ()
    unparsed: bool = False
    blank: bool = False
    if_wrong: Statistics = ()
    if_right: Statistics = ()
    detail: Mapping[str, Any] = {}

    @property
    def why_unscored(self) -> str:
        return str(self.detail.get("unscored", "there is no verdict"))


class _ReplyInDoubt(NamedTuple):
    """A reply that could have been wrong or right, with the statistics that it has in the score, if any."""

    counted: Statistics
    if_wrong: Statistics
    if_right: Statistics


class _Numbering(dict[Any, int]):
    """Gives each new key the next number."""

    def __missing__(self, key: Any) -> int:
        self[key] = len(self)
        return self[key]


class Tally:
    """Collects the replies behind one score, as a few integers each so that large runs stay small."""

    _COLUMNS = ("statistics", "question", "speaker", "item", "prompt", "subset")

    def __init__(self, metric: Aggregate) -> None:
        self.metric = metric
        # A row of `_COLUMNS` for each scored reply. Equal statistics share a number.
        self._rows = array("q")
        self._distinct_statistics = _Numbering()
        self._subsets = _Numbering()
        self._prompts = 1
        self._counts = dict.fromkeys(("errors", "unparsed", "blank", "judged"), 0)
        self._unscored: Counter[str] = Counter()
        self._doubts_by_subset: dict[int, Counter[_ReplyInDoubt]] = defaultdict(Counter)

    def add_grade(
        self,
        grade: Grade,
        item_id: str,
        source_id: str,
        *,
        subset: str = "",
        prompt: int = 0,
        speaker: int = 0,
    ) -> None:
        """Count one reply. `speaker` is from `stats.speaker_of`."""
        subset_number = self._subsets[subset]
        self._prompts = max(self._prompts, prompt + 1)
        self._counts["unparsed"] += grade.unparsed
        self._counts["blank"] += grade.blank
        self._counts["judged"] += bool(grade.detail.get("judged"))
        if grade.status == "scored":
            statistics = self._distinct_statistics[grade.statistics]
            item = hash((subset, item_id))
            self._rows.extend((statistics, _stable_hash(source_id), speaker, item, prompt, subset_number))
        elif grade.status == "unscored":
            self._unscored[grade.why_unscored] += 1
        else:
            self._counts["errors"] += 1
        if grade.if_wrong or grade.status == "error":
            doubt = _ReplyInDoubt(grade.statistics, grade.if_wrong, grade.if_right)
            self._doubts_by_subset[subset_number][doubt] += 1

    def statistics(self) -> Floats:
        """Give the statistics of each scored reply, in the order added."""
        if not self._rows:
            return np.empty((0, 0))
        rows: Floats = as_matrix(list(self._distinct_statistics))[self._column("statistics")]
        return rows

    def score(self, over_prompts: Literal["mean", "best"]) -> float | None:
        """Work out the score alone, which is quicker than `figures`."""
        statistics = self.statistics()
        by_prompt = self._scores_by_prompt(statistics, np.ones(len(statistics), dtype=bool))
        return self._best(by_prompt) if over_prompts == "best" else _mean(by_prompt)

    def figures(self, seed: int) -> dict[str, Any]:
        """Work out the score, its interval, bounds, subsets and counts, as fields of a `Result`."""
        statistics = self.statistics()
        everything = np.ones(len(statistics), dtype=bool)
        whole = self._summary(statistics, everything, sum(self._doubts_by_subset.values(), Counter()), seed)
        figures: dict[str, Any] = {
            **dict(whole),
            **self._counts,
            "unscored": self._unscored.total(),
            "unscored_reasons": dict(self._unscored),
            "parts": {},
            "subsets": {},
        }
        if whole.n and hasattr(self.metric, "parts"):
            figures["parts"] = self.metric.parts(statistics.sum(axis=0))
        if len(self._subsets) > 1:
            for name, number in self._subsets.items():
                chosen, doubts = self._column("subset") == number, self._doubts_by_subset[number]
                figures["subsets"][name] = self._summary(statistics, chosen, doubts, seed)
        if whole.n and self._prompts > 1:
            by_prompt = self._scores_by_prompt(statistics, everything)
            scores = [score for score in by_prompt if score is not None]
            spread = max(scores) - min(scores)
            figures |= {"prompt_scores": by_prompt, "best": self._best(by_prompt), "spread": spread}
        return figures

    def _best(self, scores: list[float | None]) -> float | None:
        known = [score for score in scores if score is not None]
        return max(known, default=None) if self.metric.higher_is_better else min(known, default=None)

    def _column(self, name: str) -> NDArray[np.int64]:
        table = np.frombuffer(self._rows, dtype=np.int64).reshape(-1, len(self._COLUMNS))
        return table[:, self._COLUMNS.index(name)]

    def _scores_by_prompt(self, statistics: Floats, chosen: NDArray[Any]) -> list[float | None]:
        masks = [chosen & (self._column("prompt") == prompt) for prompt in range(self._prompts)]
        return [total_score(self.metric, statistics[mask]) if mask.any() else None for mask in masks]

    def _summary(
        self, statistics: Floats, chosen: NDArray[Any], doubts: Counter[_ReplyInDoubt], seed: int
    ) -> SubsetResult:
        score = _mean(self._scores_by_prompt(statistics, chosen))
        bounds = self._bounds(statistics[chosen], score, doubts)
        if score is None:
            return SubsetResult(score=None, ci95=None, n=0, bounds=bounds)
        questions, question_numbers = np.unique(self._column("question")[chosen], return_inverse=True)
        clusters = question_numbers if len(questions) < len(question_numbers) else None
        ci95 = interval(
            self.metric, statistics[chosen], clusters, seed, speakers=self._column("speaker")[chosen]
        )
        return SubsetResult(
            score=score, ci95=ci95, n=len(np.unique(self._column("item")[chosen])), bounds=bounds
        )

    def _bounds(
        self, statistics: Floats, score: float | None, doubts: Counter[_ReplyInDoubt]
    ) -> Range | None:
        """Work out the score with every reply in doubt counted wrong, and counted right."""
        if not doubts or not all(doubt.if_wrong and doubt.if_right for doubt in doubts):
            return None
        certain = [statistics.sum(axis=0).tolist()]
        certain += [_times(-count, doubt.counted) for doubt, count in doubts.items()]
        all_wrong = [_times(count, doubt.if_wrong) for doubt, count in doubts.items()]
        all_right = [_times(count, doubt.if_right) for doubt, count in doubts.items()]
        ends = [total_score(self.metric, certain + all_wrong), total_score(self.metric, certain + all_right)]
        if score is not None:
            ends.append(score)
        return min(ends), max(ends)


@dataclass
class Spending:
    """Adds up the tokens and the time that replies took."""

    usage: Usage = field(default_factory=Usage)
    truncated: int = 0
    # The token counts that the server reported. The others are unknown, which is not 0.
    _reported: set[str] = field(default_factory=set)
    _seconds: float = 0.0
    _timed: int = 0

    def add(self, prediction: Prediction) -> None:
        """Count one reply's tokens and time."""
        self.usage.add(prediction)
        self.truncated += prediction.truncated
        self._reported.update(name for name in TOKEN_COUNTS if getattr(prediction, name) is not None)
        if prediction.latency is not None:
            self._seconds += prediction.latency
            self._timed += 1

    def figures(self, prices: Prices | None) -> dict[str, Any]:
        """Give the tokens, mean latency and cost, as fields of a `Result`."""
        figures: dict[str, Any] = dict.fromkeys((*TOKEN_COUNTS, "latency", "cost"))
        figures |= {name: getattr(self.usage, name) for name in self._reported}
        if self._timed:
            figures["latency"] = self._seconds / self._timed
        if prices and self._reported:
            figures["cost"] = prices.cost(self.usage)
        return figures | {"truncated": self.truncated}


def prices_of(manifest: RunManifest) -> Prices | None:
    """Read the prices that a run was given, if it was given any."""
    stored = manifest.settings.get("prices")
    return Prices.model_validate(stored) if stored else None


def spending(run: Run) -> dict[str, dict[str, Any]]:
    """Give a run's tokens, latency and cost for each language, and for `all`."""
    by_language: dict[str, Spending] = defaultdict(Spending)
    whole, prices = Spending(), prices_of(run.manifest())
    for prediction in run.predictions():
        by_language[prediction.language].add(prediction)
        whole.add(prediction)
    return {language: spent.figures(prices) for language, spent in {**by_language, "all": whole}.items()}


def remarks_on_run(run: Run, results: Iterable[Result], spent: Mapping[str, Any]) -> Iterator[str]:
    """Say what a user should know of a finished run's results. `spent` is the run's whole spending."""
    results = list(results)
    yield from remarks_on(results, spent["truncated"])
    has_audio_tokens = spent["input_audio_tokens"] or spent["output_audio_tokens"]
    if has_audio_tokens and spent["cost"] is None and prices_of(run.manifest()):
        yield AUDIO_NOT_PRICED
    yield from _on_official_scores(results)


def _on_official_scores(results: Iterable[Result]) -> Iterator[str]:
    """Say why official scores are missing or depart from the authors', once for each reason."""
    benchmarks: dict[tuple[str, bool], list[str]] = defaultdict(list)
    for result in results:
        if result.official_reason:
            is_missing = result.official_score is None
            benchmarks[result.official_reason.rstrip("."), is_missing].append(result.benchmark)
    for (reason, is_missing), names in benchmarks.items():
        listed = ", ".join(dict.fromkeys(names))
        if is_missing:
            yield f"There is no official score for {listed}: {reason}."
        else:
            yield f"In the official score of {listed}, {reason}."


def remarks_on(results: Iterable[Result], truncated: int) -> Iterator[str]:
    """Count the replies that were cut off, blank or left unscored, in sentences for the user."""
    if truncated:
        yield f"{truncated} replies ended at the token limit and are scored as they are. See --max-tokens."
    blank: Counter[tuple[str, str]] = Counter()
    unscored: Counter[tuple[str, str, str]] = Counter()
    for result in results:
        blank[result.language, result.metric] += result.blank
        for reason, count in result.unscored_reasons.items():
            unscored[result.language, result.metric, reason] += count
    for (language, metric), count in blank.items():
        if count:
            yield f"{count} {language} replies are blank. Under {metric} they widen the bounds of the score."
    for (language, metric, reason), count in unscored.items():
        yield f"{count} {language} replies are unscored under {metric}: {reason.rstrip('.')}."


def _mean(scores: list[float | None]) -> float | None:
    known = [score for score in scores if score is not None]
    return float(np.mean(known)) if known else None


def _times(factor: int, statistics: Statistics) -> list[float]:
    return [factor * value for value in statistics]


def _stable_hash(name: str) -> int:
    """Hash a name alike in every process. Python's own hash would reorder the resampled clusters."""
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=8).digest(), signed=True)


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
