"""`kobench calibrate`: a judge against people's labels."""

from pathlib import Path
from typing import Annotated, Any

import typer

from kobench.cli import options, output


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel=options.EVALUATING)(calibrate)


def calibrate(
    file: Annotated[
        Path,
        typer.Argument(help="A table with id, language, question, prediction, label and maybe reference."),
    ],
    judge: Annotated[str, typer.Option(help="The model that grades, such as openai:gpt-4o-mini.")],
    rubric: Annotated[
        str | None, typer.Option(help="A rubric's name or YAML file. Default: the one that fits the labels.")
    ] = None,
    language: Annotated[str | None, typer.Option(help="For rows that do not name their language.")] = None,
    base_urls: options.BaseUrls = None,
    concurrency: options.Concurrency = 8,
    as_json: options.Json = False,
) -> None:
    """Measure how well a judge agrees with people's labels, in each language."""
    from kobench.backends.base import ModelSettings
    from kobench.backends.specs import open_model
    from kobench.core.cache import FILE_NAME, Cache
    from kobench.core.concurrency import run_sync
    from kobench.core.content import cache_home
    from kobench.core.scheduler import Limits, Scheduler
    from kobench.evaluation import calibration

    async def work() -> dict[str, Any]:
        model = open_model(judge, ModelSettings(base_urls=tuple(base_urls or ())))
        try:
            with Cache(cache_home("judges", FILE_NAME)) as cache, output.progress("Judging") as progress:
                scheduler = Scheduler(cache, Limits(concurrency=concurrency))
                return await calibration.calibrate(file, model, scheduler, rubric, language, progress)
        finally:
            await model.close()

    report = run_sync(work())
    if as_json:
        output.print_json(report)
    else:
        _print_table(report)
    if report["unlabelled"]:
        output.note(f"Rows left out for having no label: {report['unlabelled']}.")
    for reason, count in report["left_out"].items():
        output.note(f"{count} left out: {reason}")
    if any(row["errors"] for row in report["languages"]):
        output.note("Run the same command again to retry the calls that failed.")
        raise typer.Exit(1)
    if not any(row["n"] for row in report["languages"]):
        raise typer.Exit(1)


def _print_table(report: dict[str, Any]) -> None:
    from kobench.reports.tables import Cell, Number, Table
    from kobench.reports.terminal import print_tables

    def figure(row: dict[str, Any], name: str) -> Cell:
        if row[name] is None:
            return None
        ends, digits = row[f"{name}_ci95"], 2 if name in ("kappa", "spearman") else 1
        return Number(row[name], ends and tuple(ends), signed=name == "bias", digits=digits)

    counts = {"Compared": "n", "Unscored": "unscored", "Errors": "errors"}
    figures = {"Same verdict, %": "agreement", "Kappa": "kappa", "Spearman": "spearman", "Bias": "bias"}
    languages = report["languages"]
    rows: list[dict[str, Cell]] = [
        {"": title, **{row["language"]: row[name] for row in languages}} for title, name in counts.items()
    ]
    rows += [
        {"": title, **{row["language"]: figure(row, name) for row in languages}}
        for title, name in figures.items()
    ]
    notes = [
        "Brackets: 95% intervals. Bias: the judge's score minus people's, on 0-100.",
        report["signature"],
    ]
    print_tables([Table.of("calibration", "The judge against people's labels", rows, notes)])
