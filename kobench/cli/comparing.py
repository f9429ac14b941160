"""What the commands that compare saved runs share."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kobench.cli import options, output

if TYPE_CHECKING:
    from kobench.core.runs import Run
    from kobench.reports.headline import Headline
    from kobench.reports.plots import Figure
    from kobench.reports.tables import Table

Runs = Annotated[list[Path], typer.Argument(metavar="RUN...", help="Folders that `kobench eval` wrote.")]
TableFiles = Annotated[
    list[Path] | None,
    typer.Option("--out", help="Also write a .md, .csv, .json, .tex, .svg or .pdf file; repeatable."),
]
IncludeChanged = Annotated[
    bool, typer.Option("--include-changed", help="Keep the pairs whose meaning changed in translation.")
]


def open_runs(folders: Sequence[Path], files: Sequence[Path] | None = None) -> "list[Run]":
    """Open finished runs, once it is clear that the files named by --out can be written."""
    from kobench.core.runs import Run
    from kobench.reports.files import check_paths

    check_paths(files or ())
    return [Run.open(folder) for folder in folders]


@dataclass(frozen=True)
class RunFlags:
    """The runs that a command reads, and where its findings go."""

    runs: Runs
    out: TableFiles = None
    seed: options.Seed = 0
    as_json: options.Json = False

    def open(self) -> "list[Run]":
        return open_runs(self.runs, self.out)

    def present(
        self,
        result: dict[str, Any],
        tables: "Sequence[Table]",
        printed: "Sequence[Table]",
        headline: "Headline | None" = None,
        figures: "Sequence[Figure]" = (),
    ) -> None:
        """Print the JSON, or the tables that a terminal has room for, and write all tables to the files."""
        from kobench.reports.files import write_tables
        from kobench.reports.terminal import print_tables

        if self.as_json:
            output.print_json(result)
        else:
            print_tables(printed, headline)
        output.warn(result["warnings"])
        for file in self.out or ():
            for path in write_tables(file, tables, result, figures, output.warn):
                output.note(f"Wrote {path}")
