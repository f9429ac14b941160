"""Tables in a terminal. Columns line up with Hangul, and no text is read as markup."""

import sys
import unicodedata
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from kobench.core.runs import Result
from kobench.evaluate.comparisons.gaps import Gaps
from kobench.reports.gap_tables import gap_tables
from kobench.reports.result_tables import result_tables
from kobench.reports.tables import Cell, Number, Table, shown

# Output that goes to a file or a pipe is never wrapped.
_UNLIMITED = 10_000


def print_results(results: Sequence[Result]) -> None:
    print_tables(result_tables(results))


def print_gaps(gaps: Gaps, *, slices: bool = False) -> None:
    """The tables go to stdout and the warnings to stderr."""
    print_tables(gap_tables(gaps, slices=slices))
    print_warnings(gaps.warnings)


def print_warnings(warnings: Iterable[str]) -> None:
    for warning in warnings:
        print(f"warning: {_printable(warning)}", file=sys.stderr)


def print_tables(tables: Iterable[Table]) -> None:
    console = Console(highlight=False, width=None if sys.stdout.isatty() else _UNLIMITED)
    for table in map(Table.condensed, tables):
        console.print()
        console.print(Text(_printable(table.title), style="bold"))
        console.print(_grid(table))
        for note in table.notes:
            console.print(Text(_printable(note), style="dim"))


def _grid(table: Table) -> RichTable:
    grid = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, column in enumerate(table.columns):
        # Folding keeps every digit in a narrow terminal, where the default would end a cell with a dot.
        justify = "right" if table.is_numeric(index) else "left"
        grid.add_column(Text(_printable(column)), justify=justify, overflow="fold")  # type: ignore[arg-type]
    for row in table.rows:
        grid.add_row(*map(_text, row))
    return grid


def _text(cell: Cell) -> Text:
    if isinstance(cell, Number):
        return Text.assemble((cell.text, "bold" * cell.marked), (f" {cell.interval}".rstrip(), "dim"))
    return Text(_printable(shown(cell)))


def _printable(text: str) -> str:
    """Composed, so that a syllable is two cells wide, and with no control character to move the cursor."""
    text = unicodedata.normalize("NFC", text)
    return "".join(" " if unicodedata.category(character) == "Cc" else character for character in text)
