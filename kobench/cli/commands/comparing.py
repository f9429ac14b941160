"""The commands that compare saved runs: `gap`, `compare`, `leaderboard` and `faithfulness`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kobench.cli import options, output
from kobench.cli.groups import grouped
from kobench.core.errors import InputError, KobenchError
from kobench.settings import CompareSettings, ComparingSettings, GapSettings

if TYPE_CHECKING:
    from kobench.core.runs import Run
    from kobench.reports.headline import Headline
    from kobench.reports.plots import Figure
    from kobench.reports.tables import Table

_FLIPS_PRINTED = 5
_DIFFERENCES_PRINTED = 3

Runs = Annotated[list[Path], typer.Argument(metavar="RUN...", help="Folders that `kobench eval` wrote.")]
TableFiles = Annotated[
    list[Path] | None,
    typer.Option("--out", help="Also write a .md, .csv, .json, .tex, .svg or .pdf file; repeatable."),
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
    as_json: options.Json = False

    def open(self) -> "list[Run]":
        """Open the runs, after checking that the output files can be written."""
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


def register(app: typer.Typer) -> None:
    for command in (gap, compare, leaderboard, faithfulness):
        app.command()(grouped(command))


def gap(
    flags: RunFlags,
    settings: GapSettings,
    slices: Annotated[
        bool, typer.Option("--slices", help="Also print the gap by subset, voice, speaker and noise.")
    ] = False,
) -> None:
    """Show what a model loses outside English, and how much is language, audio or hearing."""
    from kobench.analysis.gaps import gaps_as_named
    from kobench.reports import charts
    from kobench.reports.gap_tables import gap_tables, printed_gap_tables
    from kobench.reports.headline import gap_headline

    gaps = gaps_as_named(flags.open(), include_changed=settings.include_changed, seed=settings.seed)
    if not gaps:
        output.warn(gaps.warnings[:-1])
        raise InputError(gaps.warnings[-1])
    headline = gap_headline(gaps.rows) if gaps.rows else None
    figures = [
        *charts.gap_figures(gaps.rows),
        *charts.parts_figures(gaps.rows),
        *charts.degradation_figures(gaps.curves),
    ]
    printed = printed_gap_tables(gaps, slices=slices)
    flags.present(gaps.to_json(), gap_tables(gaps), printed, headline, figures)


def compare(
    flags: RunFlags,
    settings: CompareSettings,
    flips: Annotated[
        int, typer.Option(min=0, help="How many flipped items to print for each score.")
    ] = _FLIPS_PRINTED,
) -> None:
    """Show what changed from the first run to the last, and on which items."""
    from kobench.analysis.changes import compare_runs
    from kobench.reports.change_tables import change_tables
    from kobench.reports.charts import change_figures
    from kobench.reports.headline import change_headline

    comparison = compare_runs(
        flags.open(),
        seed=settings.seed,
        fail_if_worse=settings.fail_if_worse,
        allow_unlike=settings.allow_unlike,
    )
    flags.present(
        comparison.to_json(),
        change_tables(comparison),
        change_tables(comparison, flips=flips),
        change_headline(comparison),
        list(change_figures(comparison)),
    )
    gate = comparison.gate
    if gate and not gate.passed:
        raise KobenchError("\n  ".join(["The gate failed.", *gate.reasons]))
    if gate:
        output.note(
            f"The gate passed: no score or subset is clearly worse by more than {gate.points:g} points."
        )


def leaderboard(
    flags: RunFlags,
    settings: ComparingSettings,
    signatures: Annotated[
        bool, typer.Option("--signatures", help="Also print each score's signature.")
    ] = False,
) -> None:
    """Rank models on each benchmark, and show which leads are significant."""
    from kobench.analysis.leaderboard import find_leaderboard
    from kobench.reports import leaderboard_tables as shown

    board = find_leaderboard(flags.open(), seed=settings.seed)
    if not board.entries and not board.retrievals:
        raise InputError("These runs hold no scores under speech or text. Run `kobench eval` with either.")
    others = (
        shown.overall_table(board),
        shown.official_table(board),
        shown.published_table(board),
        *shown.subset_tables(board),
        shown.confusion_table(board.confusions),
        shown.retrieval_table(board.retrievals),
        shown.latency_table(board.latencies),
        shown.usage_table(board),
    )
    written = [shown.leaderboard_table(board), *others, shown.differing_table(board, most=None)]
    printed = [
        shown.leaderboard_table(board, signatures=signatures),
        *others,
        shown.differing_table(board, most=_DIFFERENCES_PRINTED),
    ]
    flags.present(board.to_json(), written, printed)


def faithfulness(flags: RunFlags, settings: ComparingSettings) -> None:
    """Show whether a model listens, and which items can be answered without listening."""
    from kobench.analysis.faithfulness import NOTHING_TO_TEST, find_faithfulness
    from kobench.reports.faithfulness_tables import faithfulness_tables

    tests = find_faithfulness(flags.open(), seed=settings.seed)
    if not tests.rows:
        output.warn(tests.warnings)
        raise InputError(NOTHING_TO_TEST)
    printed = faithfulness_tables(tests.rows, every_item=False)
    flags.present(tests.to_json(), faithfulness_tables(tests.rows), printed)
