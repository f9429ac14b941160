"""CSV, TSV and sheets as lines of cells: finds the header below any title, and skips what is not data."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from kobench.core.errors import InputError
from kobench.data.tables import limits
from kobench.data.tables.cells import column_name, is_blank
from kobench.data.tables.columns import meanings
from kobench.data.tables.rows import Row
from kobench.data.tables.text import text_lines

Line = tuple[int, Sequence[Any]]

_HEADER_SEARCH_LINES = 30
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)


def split_header(lines: Iterable[Line]) -> tuple[tuple[str, ...], Iterator[Line]]:
    """Find the columns' names, and give them with the lines below that are not blank."""
    filled = (line for line in lines if not all(map(is_blank, line[1])))
    head = list(islice(filled, _HEADER_SEARCH_LINES))
    if not head:
        return (), filled
    index = _header_index([cells for _, cells in head])
    return _names(head[index][1]), chain(head[index + 1 :], filled)


def grid_rows(lines: Iterable[Line], source: str, folder: Path, overflow_fix: str) -> Iterator[Row]:
    """Turn lines of cells into rows. `overflow_fix` is the advice for a line wider than the header."""
    header, body = split_header(lines)
    named = [(index, name) for index, name in enumerate(header) if name]
    last = named[-1][0] if named else 0
    for number, cells in body:
        place, padded = f"{source}, row {number}", [*cells, *[None] * (len(header) - len(cells))]
        # Files that were joined end to end repeat their header.
        if last and str(padded[last]).strip().lower() == header[last] and _names(cells) == header:
            continue
        if not all(map(is_blank, cells[last + 1 :])):
            raise InputError(f"{place} has more cells than the header has names. {overflow_fix}")
        yield Row.of(place, ((name, padded[index]) for index, name in named), folder)


def _header_index(head: Sequence[Sequence[Any]]) -> int:
    """Find the header: the first line that names known columns, else the first as wide as the table."""
    widths = [sum(not is_blank(cell) for cell in cells) for cells in head]
    usual = [index for index, cells in enumerate(head) if len(meanings(cells)) >= 2]
    if not usual:
        return next((index for index, width in enumerate(widths) if width * 2 > max(widths)), 0)
    # In a header of two lines, merged cells repeat the upper one's names in the lower.
    upper, lower = usual[0], usual[0] + 1
    return lower if lower in usual and widths[lower] > widths[upper] else upper


def _names(cells: Sequence[Any]) -> tuple[str, ...]:
    return tuple("" if cell is None else column_name(str(cell)) for cell in cells)


def read_delimited(path: Path, encoding: str) -> Iterator[Row]:
    """Read a CSV or TSV file, whichever separator it uses."""
    # The limit is global, and other libraries raise it.
    csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_CHARACTERS))
    delimiter = _delimiter(path, encoding)
    quoted = delimiter != "\t" or _has_quoted_cells(path, encoding)
    fix = f"Put double quotes around a cell that contains {delimiter!r}, or name the column."
    return grid_rows(_lines(path, encoding, delimiter, quoted), str(path), path.parent, fix)


def _delimiter(path: Path, encoding: str) -> str:
    """Find the separator, from the header if it is known, since a row's sentences have commas too."""
    filled = (line[:2000] for line in text_lines(path, encoding) if line.strip())
    head = list(islice(filled, _HEADER_SEARCH_LINES)) or [""]
    hint = _EXCEL_HINT.fullmatch(head[0])
    if hint:
        return hint[1]
    headers = (line for line in head if len(meanings(re.split('[,\t;|"]', line))) >= 2)
    sniffer = csv.Sniffer()
    sniffer.preferred = list("\t;|,")
    try:
        return sniffer.sniff(next(headers, "".join(head)), "\t;|,").delimiter
    except csv.Error:
        return "\t" if path.suffix.lower() == ".tsv" else ","


def _lines(path: Path, encoding: str, delimiter: str, quoted: bool) -> Iterator[Line]:
    reader = csv.reader(
        text_lines(path, encoding),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        strict=True,
        skipinitialspace=delimiter != "\t",
    )
    # Rows are counted as a spreadsheet shows them, also where a cell has several lines.
    number = 0
    try:
        for number, cells in enumerate(reader, start=1):
            if len(cells) > limits.COLUMNS:
                raise InputError(
                    f"{path}, row {number} has more than the limit of {limits.COLUMNS:,} cells. "
                    "Check its line ends."
                )
            # Excel's `sep=;` line and the fence of pasted Markdown are no rows.
            short = delimiter.join(cells) if len(cells) <= 2 else ""
            is_hint = number == 1 and _EXCEL_HINT.fullmatch(short)
            if not short or not (is_hint or re.fullmatch(r"```\w*", short)):
                yield number, cells
    except csv.Error:
        raise InputError(
            f"{path}, row {number + 1}: a double quote is misplaced or never closed. "
            'Put the whole cell in quotes, and write each quote inside it twice ("").'
        ) from None


def _has_quoted_cells(path: Path, encoding: str) -> bool:
    """Say whether a TSV file quotes its cells, as spreadsheets do. In a script's file a quote is text."""
    try:
        lines = _lines(path, encoding, "\t", quoted=True)
        if not sum("\n" in cell and "\t" in cell for _, cells in lines for cell in cells):
            return True
    except InputError:
        return False
    return len({len(cells) for _, cells in _lines(path, encoding, "\t", quoted=False) if len(cells) > 1}) != 1
