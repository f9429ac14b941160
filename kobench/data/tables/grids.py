"""CSV, TSV and XLSX, which are all lines of cells with a header somewhere near the top."""

import csv
import datetime
import re
import warnings
import zipfile
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from kobench.core.errors import InputError
from kobench.data.tables import limits
from kobench.data.tables.rows import (
    AUDIO,
    ID,
    LANGUAGE,
    QUESTION,
    TRANSCRIPT,
    Row,
    column_name,
    is_blank,
    loose_name,
    meanings,
)
from kobench.data.tables.text import notice, text_lines
from kobench.languages.detect import language_code

Line = tuple[int, Sequence[Any]]

_HEADER_SEARCH_LINES = 30
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)

_SHEET_ROWS = 1_048_576
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, ValueError, TypeError, SyntaxError, OSError)
_ESCAPED_CHARACTER = re.compile(r"_x(00[01][0-9A-Fa-f])_")
_MERGED = re.compile(rb"<(?:\w+:)?mergeCell ref=[\"']([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})")
_EXAMPLE = re.compile(
    r"예시|예제|샘플|견본|양식|안내|작성 ?(?:예|방?법|요령)|記入例|サンプル|[示样范]例"
    r"|(?<![a-z])(?:example|ejemplo|sample|template|read ?me|guide)s?(?![a-z])",
    re.IGNORECASE,
)
_EXAMPLE_CELL = re.compile(
    r"\s*[(\[<]?(?:예시?|ex|e\.g\.|example|例)\s?\d*(?:[)\]>:]|(?<=\d)$)", re.IGNORECASE
)
_MOST_EXAMPLES = 5
_CONTENT = {"question", "text", "answer", "prediction", "decision"}
# Rounding these for display would move a clip's ends, or give two rows one id.
_UNROUNDED = {loose_name(name) for name in (*ID, "source_id", "start", "end", "offset", "duration")}
# Excel shows these in the order of the computer that opens the file, or a library wrote them unasked.
_ANY_DATE = re.compile(r"mm-dd-yy|m/d/yy h:mm|yyyy\\?-mm\\?-dd\\? hh?:mm:ss|\[\$-(F800|x-sysdate)\].*", re.I)
# Korean Excel's own date formats, which a file names only by number.
_KOREAN_DATES = dict.fromkeys((*range(27, 37), *range(50, 59)), "yyyy-mm-dd") | {
    31: 'yyyy"년" mm"월" dd"일"',
    32: 'h"시" mm"분"',
    33: 'h"시" mm"분" ss"초"',
}


def _split_header(lines: Iterable[Line]) -> tuple[tuple[str, ...], Iterator[Line]]:
    """Find the columns' names, and give them with the lines below that are not blank."""
    filled = (line for line in lines if not all(map(is_blank, line[1])))
    head = list(islice(filled, _HEADER_SEARCH_LINES))
    if not head:
        return (), filled
    index = _header_index([cells for _, cells in head])
    return _names(head[index][1]), chain(head[index + 1 :], filled)


def _grid_rows(lines: Iterable[Line], source: str, folder: Path, overflow_fix: str) -> Iterator[Row]:
    """Turn lines of cells into rows. `overflow_fix` is the advice for a line wider than the header."""
    header, body = _split_header(lines)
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
    return _grid_rows(_delimited_lines(path, encoding, delimiter, quoted), str(path), path.parent, fix)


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


def _delimited_lines(path: Path, encoding: str, delimiter: str, quoted: bool) -> Iterator[Line]:
    """Split a CSV or TSV file into numbered lines of cells."""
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
        lines = _delimited_lines(path, encoding, "\t", quoted=True)
        if not sum("\n" in cell and "\t" in cell for _, cells in lines for cell in cells):
            return True
    except InputError:
        return False
    # A quoted cell with both tabs and line ends may be rows that stray quotes joined. Such rows are
    # all equally wide when quotes are taken as text.
    unquoted = _delimited_lines(path, encoding, "\t", quoted=False)
    return len({len(cells) for _, cells in unquoted if len(cells) > 1}) != 1


def read_spreadsheet(path: Path, wanted: tuple[str, ...]) -> Iterator[Row]:
    """Read the wanted sheets of a workbook or, if none is named, those that hold its data."""
    import openpyxl

    try:
        _check_expansion(path)
        with path.open("rb") as file:
            with warnings.catch_warnings(action="ignore"):
                book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            headers = {}
            for sheet in _named_sheets(book, wanted, path) or visible:
                header, _ = _split_header(_sheet_lines(sheet))
                if header:
                    headers[sheet.title] = header

            def rows(title: str) -> Iterator[Row]:
                source = f"{path}, sheet {title}" if len(book.worksheets) > 1 else str(path)
                exact = {index for index, name in enumerate(headers[title]) if loose_name(name) in _UNROUNDED}
                lines = _sheet_lines(book[title], source, exact)
                return _grid_rows(lines, source, path.parent, "Give that column a name.")

            titles = [*headers] if wanted or len(headers) < 2 else _data_sheets(book, headers, path)
            if len(titles) > 1 and _restart_ids(map(rows, titles)):
                yield from _with_sheet_names({title: rows(title) for title in titles}, path)
            else:
                yield from chain.from_iterable(map(rows, titles))
    except _DAMAGE as error:
        raise InputError(f"{path} is not a readable XLSX workbook ({error}). Save it again.") from None


def _named_sheets(book: Any, wanted: tuple[str, ...], path: Path) -> list[Any]:
    """Find the sheets that the user named, by their exact titles or else regardless of case and spacing."""
    by_name = {loose_name(sheet.title): sheet for sheet in book.worksheets}
    by_name |= {sheet.title: sheet for sheet in book.worksheets}
    sheets = [by_name.get(name, by_name.get(loose_name(name))) for name in wanted]
    if None in sheets:
        choices = ", ".join(book.sheetnames)
        raise InputError(f"{path} has no sheet {wanted[sheets.index(None)]!r}. Choose from: {choices}.")
    return sheets


def _restart_ids(sheets: Iterable[Iterator[Row]]) -> bool:
    """Say whether sheets use the same ids for different questions, which a copy of a sheet does not."""
    asked: dict[tuple[str, str], str] = {}
    differs: Counter[bool] = Counter()
    for rows in sheets:
        questions = {
            (row.text(*LANGUAGE), row.text(*ID)): str(row.get(*QUESTION, *TRANSCRIPT, *AUDIO))
            for row in rows
            if row.filled(*ID) and not row.filled("source_id")
        }
        differs.update(asked[key] != questions[key] for key in questions.keys() & asked.keys())
        asked |= questions
    return differs[True] > differs[False]


def _with_sheet_names(sheets: dict[str, Iterator[Row]], path: Path) -> Iterator[Row]:
    """Make each sheet's name its rows' language, if all are named after languages, or else their subset."""
    try:
        languages = {title: language_code(title) for title in sheets}
    except InputError:
        languages = {}
    named = "language" if languages else "subset, and starts its ids"
    notice(f"{path}: its sheets repeat their ids, so each sheet's name is its rows' {named}.")
    for title, rows in sheets.items():
        for row in rows:
            if languages:
                yield row if row.filled(*LANGUAGE) else row.with_values(language=languages[title])
            else:
                column = row.filled(*ID)
                ids = {column: f"{title}-{row.text(column)}"} if column else {}
                yield row.with_values(**ids, subset=row.text("subset") or title)


def _is_example(sheet: Any) -> bool:
    """Say whether a sheet is an example, by its name or by a mark such as `(예시)` in each of a few rows."""
    lines = [cells for _, cells in islice(_split_header(_sheet_lines(sheet))[1], _MOST_EXAMPLES + 1)]
    marked = (any(_EXAMPLE_CELL.match(str(cell)) for cell in cells[:2]) for cells in lines)
    return bool(_EXAMPLE.search(sheet.title)) or (len(lines) <= _MOST_EXAMPLES and all(marked))


def _data_sheets(book: Any, headers: dict[str, tuple[str, ...]], path: Path) -> list[str]:
    """Choose the first sheet of data that is no example, and every other that has the same columns."""
    usual = [title for title, header in headers.items() if len(meanings(header)) >= 2] or [*headers]
    titles = [title for title in usual if not _is_example(book[title])] or usual
    first = set(headers[titles[0]]) - {""}
    content = _CONTENT.intersection(meanings(first))
    chosen = [
        title
        for title in titles
        if content <= set(meanings(headers[title]))
        and (len(content) > 1 or len(first.intersection(headers[title])) * 2 > len(first))
    ]
    others = ", ".join(title for title in headers if title not in chosen)
    left_out = f", and left out {others}" if others else ""
    notice(f"{path}: of its sheets, kobench read {', '.join(chosen)}{left_out}. Choose with --sheet NAME.")
    return chosen


def _check_expansion(path: Path) -> None:
    """Refuse a workbook that would be too large once unzipped."""
    with zipfile.ZipFile(path) as archive:
        parts = archive.infolist()
    total = sum(part.file_size for part in parts)
    held = max((part.file_size for part in parts if "worksheets/" not in part.filename), default=0)
    too_large = total > limits.XLSX_EXPANDED_BYTES or held > limits.XLSX_PART_BYTES
    if too_large or limits.expands_too_far(total, path.stat().st_size):
        raise InputError(
            f"{path} expands to {limits.size_text(total)}, over the limit for a workbook "
            f"({limits.size_text(limits.XLSX_EXPANDED_BYTES)}, {limits.size_text(limits.XLSX_PART_BYTES)} "
            f"of text, or {limits.EXPANSION_RATIO} times its size). Save it as CSV."
        )


def _sheet_lines(sheet: Any, source: str = "", exact: Collection[int] = ()) -> Iterator[Line]:
    """Yield a sheet's lines of cells. Given a `source` to name in the message, an error cell is refused."""
    # Some writers state a wrong size, which would hide rows.
    sheet.reset_dimensions()
    merged = _merged_rows(sheet)
    spanning: dict[int, tuple[int, Any]] = {}
    for number, cells in enumerate(islice(sheet.iter_rows(), _SHEET_ROWS), start=1):
        bad = next((cell for cell in cells if cell.data_type == "e"), None)
        if source and bad:
            raise InputError(
                f"{source}, row {number}: cell {bad.coordinate} holds the error {bad.value}. "
                "Correct it, or format it as text."
            )
        values = [_shown(cell, index in exact) for index, cell in enumerate(cells)]
        if any(value is not None for value in values):
            spanning = {index: span for index, span in spanning.items() if span[0] >= number}
            for index, (_, value) in spanning.items():
                values += [None] * (index + 1 - len(values))
                values[index] = value
            spanning |= {i: (end, values[i]) for i, end in merged.get(number, {}).items() if i < len(values)}
            yield number, values


def _merged_rows(sheet: Any) -> dict[int, dict[int, int]]:
    """Find each merged cell's last row, by its first row and column. openpyxl's streaming skips these."""
    from openpyxl.utils import column_index_from_string

    merged: dict[int, dict[int, int]] = {}
    with sheet._get_source() as xml:
        text = b""
        while chunk := xml.read(limits.MIB):
            text = text[-80:] + chunk
            for column, first, last in _MERGED.findall(text):
                index = column_index_from_string(column.decode()) - 1
                merged.setdefault(int(first), {})[index] = int(last)
    return merged


def _shown(cell: Any, exact: bool) -> Any:
    """Give a cell's value as Excel shows it. With `exact`, a number or a time is not rounded."""
    value = cell.value
    if isinstance(value, str):
        return _ESCAPED_CHARACTER.sub(lambda code: chr(int(code[1], 16)), value).replace("\r\n", "\n")
    if value is None:
        return None
    if isinstance(value, bool):
        return str(value).upper()
    style = _KOREAN_DATES.get(cell.style_array.numFmtId) or cell.number_format or "General"
    if isinstance(value, int | float):
        if style in ("General", "@") or (exact and not re.fullmatch("00+", style)):
            return value
    elif _ANY_DATE.fullmatch(style) or (exact and isinstance(value, datetime.time) and value.second):
        return value
    return _formatted(value, style)


def _formatted(value: Any, style: str) -> str:
    """Write a number, date or time in one of Excel's number formats."""
    from openpyxl.utils.datetime import from_excel
    from xlfmt import format_value

    if isinstance(value, datetime.timedelta):
        value = value / datetime.timedelta(days=1)
    if isinstance(value, datetime.date):
        # The formatter drops the dots of yyyy.mm.dd, as if they were decimal points.
        style = re.sub(r"(?<=[ymd])\.", r"\\.", style, flags=re.IGNORECASE)
    if "aaa" in style:
        day = "월화수목금토일"[(value if isinstance(value, datetime.date) else from_excel(value)).weekday()]
        style = style.replace("aaaa", f'"{day}요일"').replace("aaa", f'"{day}"')
    shown = " ".join(format_value(value, style).split())
    return shown.replace("AM", "오전").replace("PM", "오후") if "$-412" in style else shown
