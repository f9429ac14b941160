"""`kobench retrieve` and `kobench probe`, which measure a speech encoder by itself."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kobench.cli import options, output
from kobench.cli.groups import grouped
from kobench.evaluation.settings import EncoderSettings, ProbeSettings

if TYPE_CHECKING:
    from kobench.evaluation.probing import ProbeSummary


def retrieve(
    benchmark: Annotated[
        str, typer.Argument(metavar="BUILD", help="A build, or any benchmark with parallel audio.")
    ],
    out: Annotated[Path, typer.Option(help="The run's folder. It keeps the embeddings.")],
    settings: EncoderSettings,
    json: options.Json = False,
) -> None:
    """Measure whether an encoder finds a clip's translation among the clips of another language."""
    from kobench.core.concurrency import run_sync
    from kobench.core.runs import Run
    from kobench.evaluation.encoders import open_encoder, run_retrieval
    from kobench.reports.leaderboard_tables import retrieval_table
    from kobench.reports.terminal import print_tables

    encoder, benchmarks = open_encoder(settings.encoder, settings.model_settings()), settings.load(benchmark)
    with output.progress("Encoding") as on_progress:
        retrieval = run_sync(run_retrieval(settings.encoder, encoder, benchmarks, out, on_progress))
    for remark in Run(out).manifest().notes:
        output.note(remark)
    if json:
        output.print_json(
            {"run": str(out), **retrieval.model_dump(mode="json", exclude={"format", "version"})}
        )
    else:
        print_tables([retrieval_table([retrieval])])


def probe(
    benchmark: Annotated[
        str,
        typer.Argument(metavar="DATA", help="Transcribed speech: a table, a build or a benchmark's name."),
    ],
    out: Annotated[Path, typer.Option(help="The run's folder. The same command resumes it.")],
    settings: ProbeSettings,
    json: options.Json = False,
) -> None:
    """Train a small connector between a frozen encoder and a frozen LLM, and score its transcripts."""
    from kobench.core.concurrency import run_sync
    from kobench.evaluation.probing import run_probe

    summary = run_sync(run_probe(settings, settings.load(benchmark), out, output.progress))
    for remark in summary.notes:
        output.note(remark)
    if json:
        output.print_json({"run": str(out), **summary.model_dump(mode="json", exclude={"format", "version"})})
    else:
        _print(summary)


def _print(summary: "ProbeSummary") -> None:
    from kobench.reports.tables import Cell, Number

    rows: list[dict[str, Cell]] = []
    for name, state in (("untrained", summary.untrained), ("trained", summary.trained)):
        losses = {
            "Training loss": state.train_loss,
            "Held-out loss": state.held_out_loss,
            "With other audio": state.mismatched_loss,
        }
        row: dict[str, Cell] = {"Connector": name}
        row |= {label: Number(loss, digits=3) for label, loss in losses.items() if loss is not None}
        for result in state.results:
            if result.score is not None:
                row[f"Held-out {result.metric.upper()}, {result.language}"] = Number(
                    result.score, result.ci95
                )
        rows.append(row)
    notes = (
        f"{len(summary.step_losses)} steps on {summary.train_clips} clips; {summary.held_out_clips} held "
        "out. A loss is in nats a token.",
        "The connector carries the words only as far as the held-out loss is under that with other audio.",
    )
    output.print_table(summary.model, rows, notes, keys=1)


def register(app: typer.Typer) -> None:
    app.command()(grouped(retrieve))
    app.command()(grouped(probe))
