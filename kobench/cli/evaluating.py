"""Running an evaluation and saying how it went, for `eval`, `score` and `demo`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from kobench.cli import output
from kobench.core.concurrency import run_sync
from kobench.core.runs import Result, Run
from kobench.evaluation.results import overall_scores, remarks_on_run, spending
from kobench.evaluation.run_folders import failure_reasons
from kobench.evaluation.runner import Evaluation, rescore_run, run_evaluation
from kobench.evaluation.settings import ScoringSettings
from kobench.reports.tables import Cell, Number

if TYPE_CHECKING:
    from kobench.evaluation.estimates import RunEstimate

# From this many items on, a new run points to --dry-run.
_LARGE = 1000


def evaluate_and_print(evaluation: Evaluation, *, as_json: bool) -> Run:
    """Run an evaluation and print its results. Raises after printing them, if any request failed."""
    tracker = None
    if evaluation.settings.mlflow:
        from kobench.analysis.tracking import Tracker

        tracker = Tracker(evaluation.settings.mlflow)
    items = sum(map(len, evaluation.benchmarks))
    if items >= _LARGE and evaluation.source.calls_model and not Run.is_at(evaluation.out):
        output.note(f"This asks {items:,} items. --dry-run estimates its tokens and cost first.")
    with output.progress("Asking") as on_progress:
        finished = run_sync(run_evaluation(evaluation, on_progress, output.note))
    run = finished.run
    results = run.manifest().results
    if not finished.stopped or any(result.n for result in results):
        _print_run(run, results, as_json)
    if finished.stopped:
        raise finished.stopped
    if tracker:
        output.note(f"Logged to MLflow as run {tracker.log(run)}.")
    _fail_on_errors(run, results)
    return run


def rescore_and_print(run: Run, settings: ScoringSettings, *, as_json: bool) -> None:
    """Score a stored run again and print the new results."""
    results = run_sync(rescore_run(run, settings, output.note))
    _print_run(run, results, as_json)
    _fail_on_errors(run, results)


def print_estimate(estimate: "RunEstimate", *, as_json: bool) -> None:
    """Print what a dry run found."""
    if as_json:
        output.print_json(vars(estimate))
    else:
        output.print_table(
            "Still to ask", list(map(_estimate_row, estimate.languages)), estimate.notes, keys=1
        )


def _print_run(run: Run, results: Sequence[Result], as_json: bool) -> None:
    overall, spent = overall_scores(run.manifest().benchmarks, results), spending(run)
    for remark in remarks_on_run(run, results, spent["all"]):
        output.note(remark)
    if as_json:
        rows = [result.model_dump(mode="json") for result in results]
        output.print_json({"run": str(run.folder), "results": rows, "overall": overall, "usage": spent})
        return

    from kobench.analysis.gaps import find_gaps
    from kobench.reports.leaderboard_tables import result_tables
    from kobench.reports.terminal import print_gaps, print_tables

    print_tables(result_tables(results))
    output.print_table("Overall", list(map(_overall_row, overall)))
    if spent["all"]["cost"] is not None:
        costs = (f"{language} {figures['cost'] or 0:.4f}" for language, figures in spent.items())
        output.say(f"\nCost: {', '.join(costs)}")
    output.note(f"The run is in {run.folder}.")
    if len({(result.language, result.degradation) for result in results}) > 1:
        print_gaps(find_gaps([run]))


def _estimate_row(figures: dict[str, Any]) -> dict[str, Cell]:
    row: dict[str, Cell] = {}
    for name, value in figures.items():
        heading = name.replace("_", " ").capitalize()
        if isinstance(value, float):
            row[heading] = Number(value, digits=4 if name == "cost" else 2)
        elif value or name in ("requests", "judged"):
            row[heading] = value
    return row


def _overall_row(figures: dict[str, Any]) -> dict[str, Cell]:
    ci95 = tuple(figures["ci95"]) if figures["ci95"] else None
    return {
        **{name.capitalize(): figures[name] for name in ("name", "language", "condition", "benchmarks")},
        "Score": Number(figures["score"], ci95, digits=2),
        "Bounds": tuple(figures["bounds"]) if figures["bounds"] else None,
        "n": figures["n"],
        "Errors": figures["errors"],
    }


def _fail_on_errors(run: Run, results: Sequence[Result]) -> None:
    if any(result.errors for result in results):
        output.fail_with_reasons(failure_reasons(run), "Requests that failed and are not in the scores")
