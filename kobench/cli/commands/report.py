"""The command `report`."""

from pathlib import Path
from typing import Annotated

import typer

from kobench.cli import options, output
from kobench.cli.commands.comparing import Runs, open_runs
from kobench.cli.groups import grouped
from kobench.reports import ReportSettings


def register(app: typer.Typer) -> None:
    app.command()(grouped(report))


def report(
    runs: Runs,
    *,
    out: Annotated[Path, typer.Option(help="A folder, or a file that ends in .html.")] = Path("report"),
    settings: ReportSettings,
    as_json: options.Json = False,
) -> None:
    """Write an HTML report that works offline: the findings, figures, and every item with its audio."""
    from kobench.reports.html import write_report

    page = write_report(open_runs(runs), out, settings, output.warn)
    if as_json:
        output.print_json({"report": str(page)})
    else:
        output.say(f"Wrote {page}. Open it in a browser: {page.resolve().as_uri()}")
