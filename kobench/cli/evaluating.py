"""Running an evaluation and saying how it went, for `eval` and `demo`."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from kobench.backends.specs import model_name
from kobench.cli import output
from kobench.core.concurrency import run_sync
from kobench.core.runs import Result, Run
from kobench.core.scheduler import Limits
from kobench.evaluation.overall import overall_scores
from kobench.evaluation.reply_files import ReplyFile
from kobench.evaluation.results import remarks_on, spending
from kobench.evaluation.runner import Evaluation, failure_reasons, rescore_run, run_evaluation
from kobench.evaluation.settings import Scoring
from kobench.reports.tables import Cell, Number

_LARGE = 1000


def default_folder(model: str, *about: str | None) -> Path:
    parts = ("-".join(Path(part).parts[-2:]) for part in about if part)
    name = "--".join([model_name(model), *parts])[:200]
    return Path("runs") / re.sub(r"[^\w.-]+", "-", name)


def evaluate_and_print(evaluation: Evaluation, *, as_json: bool, mlflow: str | None = None) -> Run:
    if mlflow:
        from kobench.analysis.tracking import Tracker

        tracker = Tracker(mlflow)
    items = sum(map(len, evaluation.benchmarks))
    if items >= _LARGE and not Run.is_at(evaluation.out) and not isinstance(evaluation.model, ReplyFile):
        output.note(f"This asks {items:,} items. --dry-run estimates its tokens and cost first.")
    with output.progress("Asking") as on_progress:
        outcome = run_sync(run_evaluation(evaluation, on_progress, output.note))
    run = outcome.run
    results = run.manifest().results
    if not outcome.stopped or any(result.n for result in results):
        _print_run(run, results, as_json)
    if outcome.stopped:
        raise outcome.stopped
    if mlflow:
        output.note(f"Logged to MLflow as run {tracker.log(run)}.")
    _fail_on_errors(run, results)
    return run


def rescore_and_print(folder: Path, scoring: Scoring, limits: Limits, *, as_json: bool) -> None:
    run = Run.open(folder)
    results = run_sync(rescore_run(run, scoring, limits, output.note))
    _print_run(run, results, as_json)
    _fail_on_errors(run, results)


def print_estimate(evaluation: Evaluation, *, as_json: bool) -> None:
    from kobench.evaluation.estimates import estimate_run

    estimate = estimate_run(evaluation)
    if as_json:
        output.print_json(vars(estimate))
    else:
        output.print_table("Still to ask", list(map(_cells, estimate.languages)), estimate.notes, keys=1)


def _print_run(run: Run, results: Sequence[Result], as_json: bool) -> None:
    overall, spent = overall_scores(run.manifest().benchmarks, results), spending(run)
    for remark in remarks_on(results, spent["all"]["truncated"]):
        output.note(remark)
    if as_json:
        rows = [result.model_dump(mode="json") for result in results]
        output.print_json({"run": str(run.folder), "results": rows, "overall": overall, "usage": spent})
        return

    from kobench.analysis.gaps import find_gaps
    from kobench.reports.result_tables import result_tables
    from kobench.reports.terminal import print_gaps, print_tables

    print_tables(result_tables(results))
    output.print_table("Overall", list(map(_overall_row, overall)))
    if spent["all"]["cost"] is not None:
        output.say("\nCost: " + ", ".join(f"{name} {own['cost'] or 0:.4f}" for name, own in spent.items()))
    output.note(f"The run is in {run.folder}.")
    if len({(result.language, result.degradation) for result in results}) > 1:
        print_gaps(find_gaps([run]))


def _cells(row: dict[str, Any]) -> dict[str, Cell]:
    return {
        name.replace("_", " ").capitalize(): Number(value, digits=4 if name == "cost" else 2)
        if isinstance(value, float)
        else value
        for name, value in row.items()
        if value is not None
    }


def _overall_row(row: dict[str, Any]) -> dict[str, Cell]:
    score = Number(row["score"], row["ci95"] and tuple(row["ci95"]), digits=2)
    about = {name.capitalize(): row[name] for name in ("name", "language", "condition", "benchmarks")}
    return {
        **about,
        "Score": score,
        "Bounds": row["bounds"] and tuple(row["bounds"]),
        "n": row["n"],
        "Errors": row["errors"],
    }


def _fail_on_errors(run: Run, results: Sequence[Result]) -> None:
    if any(result.errors for result in results):
        output.fail_with_reasons(failure_reasons(run), "Requests that failed and are not in the scores")
