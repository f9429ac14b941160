from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kobench.cli import options, output
from kobench.cli.groups import grouped
from kobench.settings import DatasetSettings

if TYPE_CHECKING:
    from kobench.curation.quality.findings import Finding, Report

_IDS_SHOWN = 8
_WARNINGS_SHOWN = 20


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel=options.BUILDING)(grouped(check))


def check(
    build: Annotated[Path, typer.Argument(help="A build, a release, a benchmark file or its YAML.")],
    reading: DatasetSettings,
    as_json: options.Json = False,
) -> None:
    """Find bad keys, duplicates, leaks, silent audio and guessable answers. Exits 1 on a fault."""
    from kobench.curation.quality.checking import check_path

    with output.progress("Checking") as on_progress:
        report = check_path(build, reading.reading(), on_progress)
    if as_json:
        output.print_json(report.to_json())
    else:
        _print(report)
    if report.faults:
        raise typer.Exit(1)


def _print(report: "Report") -> None:
    output.print_table("What is scored without listening", [row.cells() for row in report.guessing])
    for finding in report.warnings[:_WARNINGS_SHOWN]:
        output.say(_line("warning", finding))
    if len(report.warnings) > _WARNINGS_SHOWN:
        output.say(f"{len(report.warnings) - _WARNINGS_SHOWN:,} more warnings: --json lists them all.")
    for finding in _merged(report.faults):
        output.say(_line("fault", finding))
    output.say(
        f"Items: {report.items:,}. Faults: {len(report.faults):,}. Warnings: {len(report.warnings):,}."
    )


def _merged(faults: "Iterable[Finding]") -> "Iterator[Finding]":
    """A file with no audio at all must not bury its other faults."""
    alike: dict[object, list[Finding]] = {}
    for fault in faults:
        alike.setdefault(fault.message if fault.code == "missing_audio" else id(fault), []).append(fault)
    for same in alike.values():
        yield replace(same[0], items=tuple(name for fault in same for name in fault.items))


def _line(kind: str, finding: "Finding") -> str:
    more = len(finding.items) - _IDS_SHOWN
    names = ", ".join(finding.items[:_IDS_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
    return f"{kind} {finding.code}: {names}: {finding.message}"
