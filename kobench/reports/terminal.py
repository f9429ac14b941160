"""Tables in a terminal. Columns line up with Hangul, and no text is read as markup."""

import shutil
import sys
from collections.abc import Iterable

from rich import box
from rich.console import Console, JustifyMethod
from rich.table import Table as RichTable
from rich.text import Text

from kobench.analysis.gaps import Gaps
from kobench.reports.gap_tables import printed_gap_tables
from kobench.reports.headline import Headline, gap_headline
from kobench.reports.tables import Cell, Number, Table, one_line, shown, wrapped

# Output that goes to a file or a pipe is never wrapped.
_UNLIMITED = 10_000


def print_gaps(gaps: Gaps) -> None:
    """Print the gaps' tables and headline to stdout, and their warnings to stderr."""
    print_tables(printed_gap_tables(gaps), gap_headline(gaps.rows) if gaps.rows else None)
    for warning in gaps.warnings:
        _console(stderr=True).print(Text(one_line(f"warning: {warning}")))


def print_tables(tables: Iterable[Table], headline: Headline | None = None) -> None:
    """Print the tables that have rows, and then the headline, where the eye rests."""
    console, said = _console(), set()
    for table in (table.condensed() for table in tables if table.rows):
        console.print()
        if table.title:
            console.print(Text(one_line(table.title), style="bold"))
        for index, columns in enumerate(table.blocks(console.width)):
            if index:
                console.print()
            console.print(_grid(table, columns))
        for note in (note for note in table.notes if note not in said):
            said.add(note)
            console.print(Text(one_line(note), style="dim"))
    if headline:
        console.print()
        console.print(Text(one_line(headline.finding), style="bold"))
        console.print(Text(one_line(headline.explanation)))
        console.print(Text(one_line(headline.scope), style="dim"))


def _console(*, stderr: bool = False) -> Console:
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else _UNLIMITED
    return Console(highlight=False, width=width, stderr=stderr)


def _grid(table: Table, columns: dict[int, int]) -> RichTable:
    grid = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for index, width in columns.items():
        justify: JustifyMethod = "right" if table.is_numeric(index) else "left"
        grid.add_column(
            Text(one_line(table.columns[index])), justify=justify, overflow="fold", max_width=width
        )
    for row in table.rows:
        grid.add_row(*(_text(row[index], width) for index, width in columns.items()))
    return grid


def _text(cell: Cell, width: int) -> Text:
    if isinstance(cell, Number):
        return Text.assemble(
            (cell.text, "bold" if cell.marked else ""), (f" {cell.interval}".rstrip(), "dim")
        )
    return Text("\n".join(wrapped(shown(cell), width)))
