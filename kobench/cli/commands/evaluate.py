"""`kobench eval`, `kobench score` and `kobench export`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kobench.cli import options, output
from kobench.cli.groups import grouped
from kobench.core.errors import InputError, KobenchError
from kobench.evaluation.settings import EvalSettings, ExportSettings, ScoreSettings

if TYPE_CHECKING:
    from kobench.evaluation.file_scores import FileScore


def evaluate(settings: EvalSettings, json: options.Json = False) -> None:
    """Run a model on benchmarks, score it, and print the gap between languages."""
    from kobench.cli.evaluating import evaluate_and_print, print_estimate
    from kobench.core.concurrency import run_sync
    from kobench.evaluation.runner import Evaluation

    evaluation = Evaluation.open(settings)
    if settings.dry_run:
        from kobench.evaluation.estimates import estimate_run

        print_estimate(run_sync(estimate_run(evaluation)), as_json=json)
    else:
        evaluate_and_print(evaluation, as_json=json)


def score(
    path: Annotated[Path, typer.Argument(metavar="FILE|RUN", help="A predictions file, or a run's folder.")],
    settings: ScoreSettings,
    json: options.Json = False,
) -> None:
    """Score a predictions file, or rescore a run without calling its model."""
    from kobench.evaluation.file_scores import estimate_judging, score_with_metrics

    if not path.exists():
        raise InputError(f"{path} does not exist. Give a predictions file or a run's folder.")
    if path.is_dir():
        _rescore(path, settings, json)
    elif settings.dry_run:
        from kobench.cli.evaluating import print_estimate

        print_estimate(estimate_judging(path, settings), as_json=json)
    else:
        _print_file_scores(score_with_metrics(path, settings), json)


def export_prompts(settings: ExportSettings, json: options.Json = False) -> None:
    """Write the exact messages and clips that `eval` would send. Answer them for `--model replies:FILE`."""
    from kobench.core.concurrency import run_sync
    from kobench.core.configs import CONFIG
    from kobench.evaluation import exporting

    with output.progress("Writing") as on_progress:
        exported = run_sync(exporting.export_prompts(settings, on_progress, output.note))
    path, rows = exported.path, exported.rows
    if json:
        output.print_json({"prompts": str(path), "rows": rows, "errors": exported.failures.total()})
    else:
        output.say(f"{rows:,} prompts are in {path}. Add a `prediction` to each row, then run:")
        output.say(f"  kobench eval --config {path.with_name(CONFIG)} --model replies:FILE")
    output.fail_with_reasons(exported.failures, "Prompts that could not be written")


def export_replies(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.")],
    out: Annotated[Path, typer.Option(help="The folder to write to.")],
    json: options.Json = False,
) -> None:
    """Write a run's replies, a file for each subset, as VoiceBench's or KVoiceBench's scorer reads them."""
    from kobench.core.runs import Run
    from kobench.evaluation import exporting

    files, failed = exporting.export_replies(Run.open(run), out)
    if failed:
        output.warn([f"{failed} failed requests are left out."])
    if json:
        output.print_json({"files": {str(path): rows for path, rows in files.items()}, "errors": failed})
    else:
        output.print_table("", [{"File": str(path), "Replies": rows} for path, rows in files.items()])


def _rescore(folder: Path, settings: ScoreSettings, as_json: bool) -> None:
    from kobench.cli.evaluating import print_estimate, rescore_and_print
    from kobench.core.concurrency import run_sync
    from kobench.core.runs import Run
    from kobench.evaluation.estimates import estimate_rescoring

    run = Run.open(folder)
    if settings.dry_run:
        print_estimate(run_sync(estimate_rescoring(run, settings)), as_json=as_json)
    else:
        rescore_and_print(run, settings, as_json=as_json)


def _print_file_scores(results: "list[FileScore]", as_json: bool) -> None:
    for remark in dict.fromkeys(note for result in results for note in result.notes):
        output.note(remark)
    if as_json:
        rows = [result.to_json() for result in results]
        output.print_json(rows[0] if len(rows) == 1 else {"results": rows})
    for result in results:
        if not as_json and result.score is not None:
            _print_file_score(result)
        if result.blank:
            output.note(f"Blank: {result.describe('blank')}.")
        if result.unparsed:
            output.note(f"Unparsed, and scored as wrong: {result.describe('unparsed')}.")
        if result.unscored:
            output.note(f"Unscored, and not in the score: {result.describe('unscored')}.")
    for result in results:
        if result.errors:
            raise KobenchError(f"Failed, and not in the score: {result.describe('error')}.")
        if result.score is None:
            raise KobenchError("No item could be scored.")


def _print_file_score(result: "FileScore") -> None:
    from kobench.evaluation.metrics.registry import display_name

    rows: dict[str, Any] = {display_name(result.metric, result.signature): vars(result), **result.languages}
    for name, figures in rows.items():
        if figures["score"] is not None:
            low, high = figures["ci95"]
            interval = f"95% interval {low:.2f} to {high:.2f}"
            output.say(f"{name} {figures['score']:.2f}  ({interval}, n = {figures['n']:,})")
    if result.bounds:
        low, high = result.bounds
        output.say(f"  {low:.2f} to {high:.2f} with the replies in doubt counted wrong and right")
    if result.official_score not in (None, result.score):
        output.say(f"  {result.official_score:.2f} on the paper's scale")
    for name, value in result.parts.items():
        output.say(f"  {name} {value:.2f}")
    output.say(result.signature)


def register(app: typer.Typer) -> None:
    app.command("eval")(grouped(evaluate))
    app.command()(grouped(score))
    export = typer.Typer(
        no_args_is_help=True, help="Write prompts to answer, or replies to score, elsewhere."
    )
    export.command("prompts")(grouped(export_prompts))
    export.command("replies")(export_replies)
    app.add_typer(export, name="export")
