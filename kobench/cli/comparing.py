"""What the commands that compare saved runs share."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kobench.cli import output

if TYPE_CHECKING:
    from kobench.core.runs import Run
    from kobench.reports.tables import Table

Runs = Annotated[list[Path], typer.Argument(metavar="RUN...", help="Folders that `kobench eval` wrote.")]
TableFiles = Annotated[
    list[Path] | None,
    typer.Option("--out", help="Also write a .md, .csv, .json or .tex file; repeat it for several."),
]
IncludeChanged = Annotated[
    bool, typer.Option("--include-changed", help="Keep the pairs whose meaning changed in translation.")
]


def open_runs(folders: Sequence[Path], files: Sequence[Path] | None = None) -> "list[Run]":
    from kobench.core.runs import Run
    from kobench.reports.files import check_paths

    check_paths(files or ())
    return [Run.open(folder) for folder in folders]


def present(
    result: dict[str, Any],
    tables: "Sequence[Table]",
    files: Sequence[Path] | None,
    as_json: bool,
    printed: "Sequence[Table] | None" = None,
) -> None:
    """Print the JSON or the tables, and write the files. `printed` is for a terminal that shows fewer."""
    from kobench.reports.files import write_tables
    from kobench.reports.terminal import print_tables, print_warnings

    if as_json:
        output.print_json(result)
    else:
        print_tables(tables if printed is None else printed)
    print_warnings(result["warnings"])
    for file in files or ():
        for path in write_tables(file, tables, result):
            output.note(f"Wrote {path}")
