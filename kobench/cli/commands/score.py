"""`kobench score`: score a predictions file, or a saved run again."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kobench.cli import options
from kobench.cli.output import note, print_json

if TYPE_CHECKING:
    from kobench.evaluation.file_scores import FileScore, ScoreOptions

_EXAMPLES_SHOWN = 5


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel=options.EVALUATING)(score)


def score(
    path: Annotated[Path, typer.Argument(metavar="FILE|RUN", help="A predictions file, or a run's folder.")],
    metric: Annotated[
        list[str] | None,
        typer.Option(help="cer, wer, exact, f1, contains, choice, refusal, ifeval, bleu, chrf, judge, ..."),
    ] = None,
    language: Annotated[str | None, typer.Option(help="The language of a file's references.")] = None,
    profile: Annotated[
        str, typer.Option(help="official follows a benchmark's own scorer; official:mmau says which.")
    ] = "default",
    normalize: Annotated[bool, typer.Option(help="Normalize transcripts for cer and wer.")] = True,
    column: Annotated[
        list[str] | None, typer.Option(metavar="OURS=THEIRS", help="Map a column, such as prediction=output.")
    ] = None,
    judge: Annotated[str | None, typer.Option(metavar="SPEC", help="The model that judges.")] = None,
    asr: Annotated[str | None, typer.Option(metavar="SPEC", help="Hears a run's spoken replies.")] = None,
    classifier: options.Classifiers = None,
    base_url: options.BaseUrls = None,
    concurrency: options.Concurrency = 8,
    timeout: options.Timeout = 120.0,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Score a predictions file, or rescore a run without calling its model."""
    from kobench.core.errors import InputError
    from kobench.core.scheduler import Limits
    from kobench.evaluation.file_scores import ScoreOptions, score_file
    from kobench.evaluation.settings import Scoring

    profile, _, benchmark = profile.partition(":")
    arguments = ({"benchmark": benchmark} if benchmark else {}) | ({} if normalize else {"normalize": "off"})
    metrics = options.listed(metric)
    classifiers = options.named_values("--classifier", classifier)
    scoring = Scoring(metrics, profile, judge, asr, tuple(base_url or ()), arguments, classifiers)
    chosen = ScoreOptions(
        scoring, Limits(concurrency, timeout), options.named_values("--column", column), seed
    )
    if not path.exists():
        raise InputError(f"{path} does not exist. Give a predictions file or a run's folder.")
    if path.is_dir():
        _rescore(path, chosen, as_json)
    elif len(metrics) != 1 or language is None:
        raise InputError("A file needs one --metric and a --language, such as --metric cer --language ko.")
    else:
        _print(score_file(path, metrics[0], language, chosen), as_json)


def _rescore(folder: Path, chosen: "ScoreOptions", as_json: bool) -> None:
    from kobench.cli.evaluating import fail_on_errors, print_run
    from kobench.core.concurrency import run_sync
    from kobench.core.runs import Run
    from kobench.evaluation.scoring import rescore_run

    run = run_sync(rescore_run(Run.open(folder), chosen.scoring, chosen.limits))
    print_run(run, as_json=as_json)
    fail_on_errors(run)


def _print(result: "FileScore", as_json: bool) -> None:
    from kobench.core.errors import KobenchError

    for remark in result.notes:
        note(remark)
    if as_json:
        print_json({name: value for name, value in vars(result).items() if name != "notes"})
    elif result.score is not None and result.ci95 is not None:
        low, high = result.ci95
        print(f"{result.metric} {result.score:.2f}  (95% interval {low:.2f} to {high:.2f}, n = {result.n:,})")
        for name, value in result.parts.items():
            print(f"  {name} {value:.2f}")
        print(result.signature)
    if result.unparsed:
        note(f"Unparsed, and scored as wrong: {_examples(result, 'unparsed')}.")
    if result.unscored:
        note(f"Unscored, and not in the score: {_examples(result, 'unscored')}.")
    if result.errors:
        raise KobenchError(f"Failed, and not in the score: {_examples(result, 'error')}.")
    if result.score is None:
        raise KobenchError("No item could be scored.")


def _examples(result: "FileScore", kind: str) -> str:
    entries = [entry for entry in result.items if kind in entry]
    ids = ", ".join(repr(entry["id"]) for entry in entries[:_EXAMPLES_SHOWN])
    more = ", ..." if len(entries) > _EXAMPLES_SHOWN else ""
    reason = f"; {entries[0][kind]}" if isinstance(entries[0][kind], str) else ""
    return f"{len(entries):,} of {len(result.items):,} (id {ids}{more}{reason})"
