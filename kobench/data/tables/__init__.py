"""Tables as people save them: JSONL, JSON, CSV, TSV, Parquet and XLSX, streamed row by row."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from kobench.core.errors import InputError
from kobench.data import AS_FOUND, ReadOptions
from kobench.data.audio_paths import as_on_disk
from kobench.data.tables import limits
from kobench.data.tables.cells import is_blank
from kobench.data.tables.grid import read_delimited
from kobench.data.tables.json_rows import read_json
from kobench.data.tables.rows import Row
from kobench.data.tables.text import encoding_of, open_text

__all__ = ["TABLE_SUFFIXES", "Row", "read_table"]

_TEXT_SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv")
TABLE_SUFFIXES = (*_TEXT_SUFFIXES, ".parquet", ".arrow", ".xlsx")

_FORMATS = "JSONL, JSON, CSV, TSV, Parquet or XLSX"
_OTHER_FILES: dict[bytes | tuple[bytes, ...], str] = {
    b"\xd0\xcf\x11\xe0": "is an old or password-protected Excel file. Save it as .xlsx with no password.",
    b"\x1f\x8b": "is compressed. Unpack it first.",
    b"version https://git-lfs": "is a Git LFS pointer, not the data. Run `git lfs pull`.",
    b"%PDF": f"is a PDF. Give a table in {_FORMATS}.",
    (b"RIFF", b"fLaC"): f"is audio. Give a table that lists the clips, in {_FORMATS}.",
}


def read_table(path: Path, reading: ReadOptions = AS_FOUND) -> Iterator[Row]:
    """Stream a table's rows, without the blank ones. A table with no rows is an error."""
    row = None
    filled = (row for row in _rows(path, reading) if not all(map(is_blank, row.values.values())))
    for row in with_columns(filled, reading.columns):
        yield row
    if row is None:
        raise InputError(f"{path} is empty: it has no rows. Add a row for each item.")


def with_columns(rows: Iterable[Row], columns: Mapping[str, str]) -> Iterator[Row]:
    """Rename the rows' columns as the user maps them. A mapped column that is not there is an error."""
    for number, row in enumerate(rows):
        if number == 0:
            row.require_each(*filter(None, columns.values()))
        yield row.renamed(columns)


def check_size(path: Path) -> None:
    """Refuse a text table that is over the size limit."""
    size, is_packed = path.stat().st_size, path.suffix.lower() in TABLE_SUFFIXES[len(_TEXT_SUFFIXES) :]
    if size > limits.TEXT_FILE_BYTES and not is_packed:
        raise InputError(
            f"{path} is {limits.size_text(size)}, over the limit of "
            f"{limits.size_text(limits.TEXT_FILE_BYTES)} for a text table. Split it, or save it as Parquet."
        )


def _rows(named: Path, reading: ReadOptions) -> Iterator[Row]:
    """Read a file with the reader that suits its content, since extensions are often wrong."""
    path = as_on_disk(named)
    if path is None:
        raise InputError(f"{named} does not exist. Check the path.")
    if not path.is_file():
        raise InputError(f"{named} is not a regular file. Name a file in {_FORMATS}.")
    with path.open("rb") as file:
        start, suffix = file.read(32), path.suffix.lower()
    for signature, problem in _OTHER_FILES.items():
        if start.startswith(signature):
            raise InputError(f"{path} {problem}")
    if start.startswith(b"PK\x03\x04"):
        from kobench.data.tables.spreadsheet import read_spreadsheet

        return read_spreadsheet(path, reading.sheets)
    if start.startswith(b"PAR1") or (start and suffix in (".parquet", ".arrow")):
        from kobench.data.tables.arrow import read_arrow

        return read_arrow(path)
    check_size(path)
    encoding = encoding_of(path, reading.encoding)
    with open_text(path, encoding) as text:
        opening = "".join(text.read(4096).lstrip("\ufeff").split())
    if suffix in (".json", ".jsonl", ".ndjson") or opening.startswith(('{"', "[{")):
        return read_json(path, encoding)
    if opening.lower().startswith(("<!doctype", "<html", "<?xml")):
        raise InputError(f"{path} is a web page or XML. Save the table itself, in {_FORMATS}.")
    return read_delimited(path, encoding)
