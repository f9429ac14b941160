"""The Python API. Each function does what its command does, in a notebook too."""

import json
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kobench.analysis.gaps import Gaps, gaps_as_named
from kobench.analysis.tracking import Tracker
from kobench.backends.base import ModelSettings
from kobench.backends.plugins import callable_model
from kobench.core.concurrency import run_sync
from kobench.core.errors import InputError
from kobench.core.items import Item
from kobench.core.runs import Result, Run
from kobench.core.scheduler import DEFAULT_CONCURRENCY, Limits
from kobench.data import ReadOptions
from kobench.data.benchmarks import Benchmark, BenchmarkSpec, load_benchmarks
from kobench.evaluation.file_scores import FileScore, ScoreOptions, score_file
from kobench.evaluation.results import remarks_on, spending
from kobench.evaluation.runner import Evaluation, failure_reasons, run_evaluation
from kobench.evaluation.settings import Presentation, Prices, Scoring

if TYPE_CHECKING:
    from pandas import DataFrame

Names = str | Sequence[str]
Arguments = Mapping[str, Any] | None


@dataclass(frozen=True)
class LoadedBenchmark:
    """A benchmark, or all the parts of one such as `voicebench`."""

    _parts: tuple[Benchmark, ...]
    _flags: dict[str, Any]

    def __len__(self) -> int:
        return sum(map(len, self._parts))

    def items(self) -> Iterable[Item]:
        return (item for part in self._parts for item in part.items())

    def to_pandas(self) -> "DataFrame":
        """A row for each item."""
        return _frame(
            {"benchmark": part.info.name, **item.model_dump(exclude={"history"})}
            for part in self._parts
            for item in part.items()
        )


@dataclass(frozen=True)
class EvaluationResult:
    run: Path
    results: tuple[Result, ...]

    def to_pandas(self, *, items: bool = False) -> "DataFrame":
        """A row for each result, or with `items`, for each reply and its score."""
        if not items:
            return _frame(result.model_dump() for result in self.results)
        run = Run.open(self.run)
        replies = {
            (each.benchmark, each.language, each.id, each.condition): each.text for each in run.predictions()
        }
        return _frame(
            {
                **each.model_dump(exclude={"statistics", "if_wrong", "if_right"}),
                "condition": str(each.condition),
                "prompt": each.condition.prompt,
                "sample": each.condition.sample,
                "prediction": replies[each.benchmark, each.language, each.id, each.condition],
            }
            for each in run.scores()
        )


@dataclass(frozen=True)
class CurationResult:
    build: Path
    items: int
    dropped: int
    flagged: int


def curate(out: str | Path, **flags: Any) -> CurationResult:
    """As `kobench curate`, whose flags are the keywords. With `out` alone it repeats that build."""
    from kobench.curation.building import run_build
    from kobench.curation.settings import BuildSettings

    summary = run_sync(run_build(BuildSettings.given({"out": out, **flags})))
    _warn([*summary.notes, *(f"{count} x {reason}" for reason, count in summary.failures.items())])
    return CurationResult(Path(out), **summary.counts.model_dump())


def load_benchmark(
    name: str | Path,
    *,
    language: str | None = None,
    limit: int | None = None,
    data: str | Path | None = None,
    revision: str | None = None,
    needs_audio: bool = True,
) -> LoadedBenchmark:
    """A name from `kobench list`, a build, a release, a benchmark file or a YAML."""
    _check_counts(limit=limit)
    reading = ReadOptions(data=None if data is None else Path(data), revision=revision)
    spec = BenchmarkSpec(
        (str(name),), language=language, limit=limit, needs_audio=needs_audio, reading=reading
    )
    flags = {"benchmark": name, "language": language, "limit": limit, "data": data, "revision": revision}
    return LoadedBenchmark(tuple(load_benchmarks(spec)), flags)


def evaluate(
    model: str | Callable[..., Any],
    benchmark: str | Path | LoadedBenchmark,
    *,
    out: str | Path,
    name: str | None = None,
    language: str | None = None,
    limit: int | None = None,
    conditions: Names | None = None,
    degrade: Names = (),
    samples: int | None = None,
    shots: int = 0,
    examples: str | Path | None = None,
    metric: Names = (),
    judge: str | None = None,
    asr: str | None = None,
    profile: str = "default",
    base_url: Names = (),
    temperature: float | None = None,
    max_tokens: int | None = None,
    model_args: Arguments = None,
    judge_args: Arguments = None,
    asr_args: Arguments = None,
    price: Sequence[float] = (),
    concurrency: int = DEFAULT_CONCURRENCY,
    seed: int = 0,
    mlflow: str | None = None,
) -> EvaluationResult:
    """As `kobench eval`. Failed requests are counted in each result's `errors`, with a warning."""
    config = {flag.replace("_args", "_arg"): value for flag, value in locals().items()}
    config |= {flag: _texts(config[flag]) for flag in ("model_arg", "judge_arg", "asr_arg")}
    _check_counts(
        concurrency=concurrency, max_tokens=max_tokens, limit=limit, samples=samples, shots=shots or None
    )
    wanted: BenchmarkSpec | tuple[Benchmark, ...]
    if not isinstance(benchmark, LoadedBenchmark):
        wanted = BenchmarkSpec((str(benchmark),), language=language, limit=limit)
    elif language is None and limit is None:
        wanted, config = benchmark._parts, config | benchmark._flags
    else:
        raise TypeError("This benchmark is loaded already: pass language and limit to load_benchmark.")
    shared = ModelSettings(_many(base_url))
    settings = shared.sampling(temperature, max_tokens).for_role("model", config["model_arg"])
    judge_settings, asr_settings = (shared.for_role(role, config[f"{role}_arg"]) for role in ("judge", "asr"))
    asked = None if conditions is None else _split(conditions)
    evaluation = Evaluation.open(
        model if isinstance(model, str) else callable_model(model, settings),
        settings,
        wanted,
        Presentation.parse(asked, _many(degrade), samples=samples, shots=shots, seed=seed),
        name=name,
        examples=None if examples is None else str(examples),
        out=Path(out),
        scoring=Scoring(_split(metric), profile, judge, asr, judge_settings, asr_settings),
        limits=Limits(concurrency),
        prices=Prices.parse(price),
        # A function in memory has no spec that a command could name.
        config=config if isinstance(model, str) else config | {"model": None},
    )
    tracker = Tracker(mlflow) if mlflow else None
    notes: list[str] = []
    outcome = run_sync(run_evaluation(evaluation, on_note=notes.append))
    if outcome.stopped:
        raise outcome.stopped
    run, results = outcome.run, outcome.run.manifest().results
    if tracker:
        tracker.log(run)
    notes += remarks_on(results, spending(run)["all"]["truncated"])
    if any(result.errors for result in results):
        failed = failure_reasons(run).total()
        notes.append(
            f"{failed} requests failed and are not in the scores. Call evaluate again to retry them."
        )
    _warn(notes)
    return EvaluationResult(run.folder, results)


def score(
    predictions: "str | Path | Iterable[Mapping[str, Any]] | DataFrame",
    metric: str,
    language: str | None = None,
    *,
    judge: str | None = None,
    judge_args: Arguments = None,
    base_url: Names = (),
    profile: str = "default",
    seed: int = 0,
) -> FileScore:
    """As `kobench score`, on a predictions file, or on rows or a data frame with its columns."""
    settings = ModelSettings(_many(base_url)).for_role("judge", _texts(judge_args))
    scoring = Scoring((metric,), profile, judge, judge_settings=settings)
    source = Path(predictions) if isinstance(predictions, str | Path) else _rows(predictions)
    scored = score_file(source, metric, language, ScoreOptions(scoring, seed=seed))
    states = {
        "could not be read and count as wrong": scored.unparsed,
        f"are unscored and not in the score: {scored.naming('unscored')}": scored.unscored,
        "are null or failed, and not in the score": scored.errors,
    }
    counted = (f"{count} of {len(scored.items)} replies {state}." for state, count in states.items() if count)
    _warn([*scored.notes, *counted])
    return scored


def gap(*runs: str | Path | EvaluationResult, include_changed: bool = False, seed: int = 0) -> Gaps:
    """As `kobench gap`. The result has `.to_json()` and `.to_pandas()`."""
    folders = (run.run if isinstance(run, EvaluationResult) else Path(run) for run in runs)
    gaps = gaps_as_named([Run.open(folder) for folder in folders], include_changed=include_changed, seed=seed)
    _warn(gaps.warnings)
    return gaps


def _texts(arguments: Arguments) -> dict[str, str]:
    return {
        name: each if isinstance(each, str) else json.dumps(each) for name, each in (arguments or {}).items()
    }


def _check_counts(**counts: int | None) -> None:
    for name, count in counts.items():
        if count is not None and count < 1:
            raise InputError(f"{name} must be 1 or more, not {count}.")


def _rows(table: Any) -> list[Mapping[str, Any]]:
    import pandas

    rows = list(table.to_dict("records") if isinstance(table, pandas.DataFrame) else table)
    if not all(isinstance(row, Mapping) for row in rows):
        raise InputError(
            'Give a data frame, or a list of rows such as {"prediction": ..., "reference": ...}.'
        )
    return rows


def _many(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _split(names: Names) -> tuple[str, ...]:
    return tuple(part.strip() for name in _many(names) for part in name.split(","))


def _warn(messages: Iterable[str]) -> None:
    for message in messages:
        warnings.warn(message, stacklevel=3)


def _frame(rows: Iterable[Mapping[str, Any]]) -> "DataFrame":
    import pandas

    return pandas.DataFrame(list(rows))
