"""Tables as people save them: JSONL, JSON, CSV, TSV, Parquet and XLSX, streamed row by row."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from kobench.core.errors import InputError
from kobench.data import AS_FOUND, ReadOptions
from kobench.data.audio_paths import as_on_disk
from kobench.data.tables import limits
from kobench.data.tables.grids import read_delimited, read_spreadsheet
from kobench.data.tables.rows import Row, is_blank
from kobench.data.tables.text import encoding_of, open_text, read_json

__all__ = ["TABLE_SUFFIXES", "Row", "read_table"]

_PACKED_SUFFIXES = (".parquet", ".arrow", ".xlsx")
TABLE_SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", *_PACKED_SUFFIXES)

_FORMATS = "JSONL, JSON, CSV, TSV, Parquet or XLSX"
_OTHER_FILES: dict[bytes | tuple[bytes, ...], str] = {
    b"\xd0\xcf\x11\xe0": "is an old or password-protected Excel file. Save it as .xlsx with no password.",
    b"\x1f\x8b": "is compressed. Unpack it first.",
    b"version https://git-lfs": "is a Git LFS pointer, not the data. Run `git lfs pull`.",
    b"%PDF": f"is a PDF. Give a table in {_FORMATS}.",
    (b"RIFF", b"fLaC"): f"is audio. Give a table that lists the clips, in {_FORMATS}.",
}

_BATCH_BYTES = 8 * limits.MIB
_BATCH_ROWS = 64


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
    size = path.stat().st_size
    if size > limits.TEXT_FILE_BYTES and path.suffix.lower() not in _PACKED_SUFFIXES:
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
        return read_spreadsheet(path, reading.sheets)
    if start.startswith(b"PAR1") or (start and suffix in (".parquet", ".arrow")):
        return _read_arrow(path)
    check_size(path)
    encoding = encoding_of(path, reading.encoding)
    with open_text(path, encoding) as text:
        opening = "".join(text.read(4096).lstrip("\ufeff").split())
    if suffix in (".json", ".jsonl", ".ndjson") or opening.startswith(('{"', "[{")):
        return read_json(path, encoding)
    if opening.lower().startswith(("<!doctype", "<html", "<?xml")):
        raise InputError(f"{path} is a web page or XML. Save the table itself, in {_FORMATS}.")
    return read_delimited(path, encoding)


def _read_arrow(path: Path) -> Iterator[Row]:
    """Read the rows of a Parquet or Arrow file, a few at a time."""
    import pyarrow as pa

    number = 0
    try:
        batches = _arrow_batches(path) if path.suffix.lower() == ".arrow" else _parquet_batches(path)
        for batch in batches:
            names = batch.schema.names
            for cells in zip(*map(_values, batch.columns), strict=True):
                number += 1
                fields = zip(names, cells, strict=True)
                kept = ((name, cell) for name, cell in fields if not name.startswith("__index_level_"))
                yield Row.of(f"{path}, row {number}", kept, path.parent)
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        reason = " ".join(str(error).split())[:200]
        raise InputError(f"{path} is damaged or cut off ({reason}). Download or save it again.") from None


def _values(column: Any) -> Any:
    import pyarrow as pa

    if pa.types.is_float32(column.type):
        # Widening would turn 0.1 into 0.10000000149.
        column = column.cast(pa.string()).cast(pa.float64())
    return column.to_pylist()


def _parquet_batches(path: Path) -> Iterator[Any]:
    """Read a Parquet file in batches that are small enough for the memory."""
    import pyarrow.parquet as pq

    with pq.ParquetFile(path, buffer_size=limits.MIB, pre_buffer=False) as file:
        stored = path.stat().st_size
        for index in range(file.num_row_groups):
            group = file.metadata.row_group(index)
            size = group.total_byte_size
            if size > limits.PARQUET_GROUP_BYTES or limits.expands_too_far(size, stored):
                raise InputError(
                    f"{path}: a row group expands to {limits.size_text(size)}, over the limit of "
                    f"{limits.size_text(limits.PARQUET_GROUP_BYTES)} or {limits.EXPANSION_RATIO} times "
                    "the file's size. Save it with smaller row groups."
                )
            # A dictionary can repeat one huge value in every row, so the batch is sized for the worst case.
            rows = max(1, min(_BATCH_ROWS, _BATCH_ROWS * _BATCH_BYTES // max(size, 1)))
            yield from file.iter_batches(rows, row_groups=[index], use_threads=False)


def _arrow_batches(path: Path) -> Iterator[Any]:
    import pyarrow as pa

    with pa.memory_map(str(path)) as source:
        for batch in pa.ipc.open_stream(source):
            for start in range(0, batch.num_rows, 8):
                yield batch.slice(start, 8)
