"""Parquet, and the Arrow files that `datasets` saves."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from kobench.core.errors import InputError
from kobench.data.tables import limits
from kobench.data.tables.rows import Row

_BATCH_BYTES = 8 * limits.MIB
_BATCH_ROWS = 64


def read_arrow(path: Path) -> Iterator[Row]:
    """Read the rows of a Parquet or Arrow file, a few at a time."""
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
    if pa.types.is_float32(column.type):
        # Widening would turn 0.1 into 0.10000000149.
        column = column.cast(pa.string()).cast(pa.float64())
    return column.to_pylist()


def _parquet_batches(path: Path) -> Iterator[Any]:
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
    with pa.memory_map(str(path)) as source:
        for batch in pa.ipc.open_stream(source):
            for start in range(0, batch.num_rows, 8):
                yield batch.slice(start, 8)
