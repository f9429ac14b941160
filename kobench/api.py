"""The Python API. Each function does what its command does, and takes that command's flags as keywords."""

import inspect
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from kobench.analysis.changes import Comparison, compare_runs
from kobench.analysis.gaps import Gaps, gaps_as_named
from kobench.analysis.leaderboard import Leaderboard, find_leaderboard
from kobench.analysis.tracking import Tracker
from kobench.core import trust
from kobench.core.concurrency import run_sync
from kobench.core.errors import InputError, KobenchError, warn
from kobench.core.items import Item
from kobench.core.runs import Result, Run
from kobench.core.settings import Settings
from kobench.curation.settings import BuildSettings
from kobench.data.benchmarks import Benchmark
from kobench.evaluation.estimates import estimate_rescoring, estimate_run
from kobench.evaluation.file_scores import (
    FileScore,
    PredictionSource,
    estimate_judging,
    score_with_metrics,
    texts_of,
)
from kobench.evaluation.prompts import as_answered
from kobench.evaluation.results import remarks_on_run, spending
from kobench.evaluation.run_folders import failure_reasons
from kobench.evaluation.runner import Evaluation, rescore_run, run_evaluation
from kobench.evaluation.settings import BenchmarkSettings, EvalSettings, ScoreSettings
from kobench.evaluation.trials import Presentation
from kobench.settings import CompareSettings, ComparingSettings, GapSettings

if TYPE_CHECKING:
    from pandas import DataFrame

Function = TypeVar("Function", bound=Callable[..., Any])
Record = TypeVar("Record", bound=Settings)


@dataclass(frozen=True)
class LoadedBenchmark:
    """A benchmark that has been read and checked, or all the parts of one such as `voicebench`."""

    _parts: tuple[Benchmark, ...]
    _settings: BenchmarkSettings

    def __len__(self) -> int:
        return sum(map(len, self._parts))

    def items(self) -> Iterable[Item]:
        """List the items of every part."""
        return (item for part in self._parts for item in part.items())

    def to_pandas(self) -> "DataFrame":
        """Give a table with a row for each item."""
        return _table(
            {"benchmark": part.info.name, **item.model_dump(exclude={"history"})}
            for part in self._parts
            for item in part.items()
        )


@dataclass(frozen=True)
class EvaluationResult:
    """A run's folder and its results."""

    run: Path
    results: tuple[Result, ...]

    def to_pandas(self, *, items: bool = False) -> "DataFrame":
        """Give a table with a row for each result, or with `items`, for each reply under each metric."""
        if items:
            return _table(_scored_replies(Run.open(self.run)))
        return _table(result.model_dump() for result in self.results)


RunOrFolder = str | Path | EvaluationResult


class FileScores(dict[str, FileScore]):
    """A file's scores under several metrics, by the metric's name."""

    @property
    def results(self) -> tuple[FileScore, ...]:
        return tuple(self.values())

    def to_pandas(self, *, items: bool = False) -> "DataFrame":
        """Give a table with a row for each metric, or with `items`, for each item under each metric."""
        if not items:
            return _table(score.to_json() for score in self.values()).drop(columns="items")
        return _table(
            {"metric": name, **scored, **texts}
            for name, score in self.items()
            for scored, texts in zip(score.items, score.texts, strict=True)
        )


@dataclass(frozen=True)
class CurationResult:
    """A build's folder, and its counts of items in the target language."""

    build: Path
    items: int
    dropped: int
    flagged: int
    # Of this build's calls, where it was given prices.
    cost: float | None = None


def _with_keywords_of(record: type[Settings]) -> Callable[[Function], Function]:
    """Show a record's settings as a function's keywords, in `help()` and in a notebook's completion."""

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        # The last parameter is `**keywords`, whose place these take.
        *named, _ = signature.parameters.values()
        keywords = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=declaration.default)
            for name, declaration in record.declarations().items()
            if name not in signature.parameters
        ]
        signature = signature.replace(parameters=[*named, *keywords])
        function.__signature__ = signature  # type: ignore[attr-defined]
        return function

    return decorate


@_with_keywords_of(BuildSettings)
def curate(out: str | Path | None = None, **keywords: Any) -> Any:
    """Build a benchmark, as `kobench curate` does. With `out` alone, it repeats the build in that folder.

    Returns a `CurationResult`, or with `dry_run=True` the estimate.
    """
    from kobench.curation.building import estimate, run_build

    with _called_with(BuildSettings, {"out": out, **keywords}) as (settings, notes):
        if settings.dry_run:
            return run_sync(estimate(settings))
        summary = run_sync(run_build(settings))
        notes += [*summary.notes, *(f"{count} x {reason}" for reason, count in summary.failures.items())]
        if summary.spent.is_anything:
            warn(str(summary.spent))
        return CurationResult(settings.out, **summary.counts.model_dump(), cost=summary.spent.cost)


@_with_keywords_of(BenchmarkSettings)
def load_benchmark(
    name: str | Path | None = None, *, needs_audio: bool = True, **keywords: Any
) -> LoadedBenchmark:
    """Read and check a benchmark: a name from `kobench list`, a build, a release, a file or a YAML.

    With `needs_audio=False`, its clips are neither fetched nor looked for.
    """
    with _called_with(BenchmarkSettings, {"benchmark": name, **keywords}) as (settings, _):
        settings = settings.with_default_benchmark()
        return LoadedBenchmark(tuple(settings.load_benchmarks(needs_audio=needs_audio)), settings)


@_with_keywords_of(EvalSettings)
def evaluate(
    model: Any = None,
    benchmark: str | Path | Sequence[str | Path] | LoadedBenchmark | None = None,
    **keywords: Any,
) -> Any:
    """Run a model on benchmarks and score it, as `kobench eval` does.

    `model` is a spec, a function that takes a request, or a LangChain chat model. Failed requests are counted
    in each result's `errors`, with a warning. Returns an `EvaluationResult`, or with `dry_run=True` the
    estimate.
    """
    parts = None
    if isinstance(benchmark, LoadedBenchmark):
        parts, keywords = benchmark._parts, _with_settings_of(benchmark, keywords)
    else:
        keywords["benchmark"] = benchmark
    with _called_with(EvalSettings, {"model": model, **keywords}) as (settings, notes):
        evaluation = Evaluation.open(settings, benchmarks=parts)
        if settings.dry_run:
            return run_sync(estimate_run(evaluation))
        tracker = Tracker(settings.mlflow) if settings.mlflow else None
        finished = run_sync(run_evaluation(evaluation, on_note=notes.append))
        if finished.stopped:
            raise finished.stopped
        if tracker:
            tracker.log(finished.run)
        return _evaluation_result(finished.run, finished.run.manifest().results, notes)


@_with_keywords_of(ScoreSettings)
def score(
    predictions: "str | Path | EvaluationResult | Iterable[Mapping[str, Any]] | DataFrame",
    metric: str | Sequence[str] | None = None,
    language: str | None = None,
    **keywords: Any,
) -> Any:
    """Score replies, as `kobench score` does, without calling the model that made them.

    A predictions file, or rows or a data frame with its columns, gives a `FileScore` under one metric and
    `FileScores` under a list. A run gives an `EvaluationResult`. `dry_run=True` gives the estimate.
    """
    keywords |= {"metric": metric, "language": language}
    with _called_with(ScoreSettings, keywords) as (settings, notes):
        source = _source_of(predictions)
        if isinstance(source, Path) and source.is_dir():
            run = Run.open(source)
            if settings.dry_run:
                return run_sync(estimate_rescoring(run, settings))
            return _evaluation_result(run, run_sync(rescore_run(run, settings, notes.append)), notes)
        if settings.dry_run:
            return estimate_judging(source, settings)
        scores = score_with_metrics(source, settings, keep_texts=True)
        notes += dict.fromkeys(note for scored in scores for note in _notes_on(scored))
        if isinstance(metric, str) and len(scores) == 1:
            return scores[0]
        return FileScores(zip(dict.fromkeys(settings.metric), scores, strict=True))


@_with_keywords_of(GapSettings)
def gap(*runs: RunOrFolder, **keywords: Any) -> Gaps:
    """Measure what each model loses outside English, as `kobench gap` does.

    The result has `.to_json()` and `.to_pandas()`, as those of `compare` and `leaderboard` do.
    """
    with _called_with(GapSettings, keywords) as (settings, notes):
        gaps = gaps_as_named(_opened(runs), include_changed=settings.include_changed, seed=settings.seed)
        notes += gaps.warnings
        return gaps


@_with_keywords_of(CompareSettings)
def compare(run_a: RunOrFolder, run_b: RunOrFolder, *later_runs: RunOrFolder, **keywords: Any) -> Comparison:
    """Find what changed from the first run to the last, as `kobench compare` does.

    With `fail_if_worse`, the result's `.gate.passed` says whether the gate passed. A failure raises nothing.
    """
    with _called_with(CompareSettings, keywords) as (settings, notes):
        comparison = compare_runs(
            _opened([run_a, run_b, *later_runs]),
            seed=settings.seed,
            fail_if_worse=settings.fail_if_worse,
            allow_unlike=settings.allow_unlike,
        )
        notes += comparison.warnings
        return comparison


@_with_keywords_of(ComparingSettings)
def leaderboard(*runs: RunOrFolder, **keywords: Any) -> Leaderboard:
    """Rank the runs' models on each benchmark, as `kobench leaderboard` does."""
    with _called_with(ComparingSettings, keywords) as (settings, notes):
        board = find_leaderboard(_opened(runs), seed=settings.seed)
        notes += board.warnings
        return board


@contextmanager
def _called_with(record: type[Record], keywords: Mapping[str, Any]) -> Iterator[tuple[Record, list[str]]]:
    """Give a call's settings, and a list whose notes become warnings when the call ends.

    Inside the block, the keywords count as typed by the user. Errors and warnings name keywords, not flags.
    """
    # A mapping of arguments reads better in the plural, so `judge_args` is `judge_arg`.
    keywords = {
        name.removesuffix("s") if name.endswith("_args") else name: keywords[name] for name in keywords
    }
    notes: list[str] = []
    try:
        with trust.typed(keywords):
            yield record.given(keywords), notes
    except KobenchError as error:
        error.args = (record.in_keywords(str(error)),)
        raise
    for note in notes:
        # The frames between this and the user's call are `__exit__` and the API's function.
        warnings.warn(record.in_keywords(note), stacklevel=4)


def _with_settings_of(benchmark: LoadedBenchmark, keywords: dict[str, Any]) -> dict[str, Any]:
    """Add the settings that a benchmark was loaded with, so that the run's config repeats it."""
    loaded = benchmark._settings
    late = {name for name in BenchmarkSettings.declarations() if keywords.get(name) is not None}
    if loaded.limit is None or keywords.get("seed", loaded.seed) == loaded.seed:
        # The seed chose no items, so it is free for sampling replies.
        late -= {"seed"}
    if late:
        raise TypeError(
            f"This benchmark is loaded already: pass {' and '.join(sorted(late))} to load_benchmark."
        )
    return loaded.as_config() | {name: value for name, value in keywords.items() if value is not None}


def _evaluation_result(run: Run, results: Sequence[Result], notes: list[str]) -> EvaluationResult:
    notes += remarks_on_run(run, results, spending(run)["all"])
    if any(result.errors for result in results):
        failed = failure_reasons(run).total()
        notes.append(f"{failed} requests failed and are not in the scores. Make the same call to retry them.")
    return EvaluationResult(run.folder, tuple(results))


def _scored_replies(run: Run) -> Iterator[dict[str, Any]]:
    presentation = Presentation.of(run.manifest())
    replies = {}
    for item, prediction in run.answered():
        shown = as_answered(item, prediction, presentation)
        texts = texts_of(shown, prediction.text)
        replies[prediction.key] = {"subset": shown.subset, "instruction": shown.instruction, **texts}
    for scored in run.scores():
        yield {
            **scored.model_dump(exclude={"statistics", "official_statistics", "if_wrong", "if_right"}),
            "condition": str(scored.condition),
            "prompt": scored.condition.prompt,
            "sample": scored.condition.sample,
            **replies[scored.key],
        }


def _notes_on(scored: FileScore) -> Iterator[str]:
    yield from scored.notes
    for count, state in (
        (scored.unparsed, "could not be read and count as wrong"),
        (scored.blank, "are blank"),
        (scored.unscored, f"are unscored and not in the score: {scored.describe('unscored')}"),
        (scored.errors, "are null or failed, and not in the score"),
    ):
        if count:
            yield f"{count} of {len(scored.items)} replies {state}."


def _source_of(predictions: Any) -> PredictionSource:
    if isinstance(predictions, EvaluationResult):
        return predictions.run
    if isinstance(predictions, str | Path):
        return Path(predictions)
    import pandas

    rows = list(predictions.to_dict("records") if isinstance(predictions, pandas.DataFrame) else predictions)
    if not all(isinstance(row, Mapping) for row in rows):
        raise InputError(
            'Give a data frame, or a list of rows such as {"prediction": ..., "reference": ...}.'
        )
    return rows


def _opened(runs: Sequence[RunOrFolder]) -> list[Run]:
    if not runs:
        raise InputError("Name one run or more: a folder, or what `evaluate` returned.")
    return [Run.open(run.run if isinstance(run, EvaluationResult) else Path(run)) for run in runs]


def _table(rows: Iterable[Mapping[str, Any]]) -> "DataFrame":
    import pandas

    return pandas.DataFrame(list(rows))
