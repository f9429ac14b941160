"""From a name or a path to rows, and from rows to items, utterances or predictions."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from kobench.core.errors import InputError


@dataclass(frozen=True)
class ReadOptions:
    """What the user says about how to read an input. Every reader takes it."""

    # From kobench's column names to the file's. A blank hides a column.
    columns: Mapping[str, str] = field(default_factory=dict)
    encoding: str | None = None
    sheets: tuple[str, ...] = ()
    # The rest is for a dataset. `data` is a downloaded copy, or a folder with one for each benchmark.
    data: Path | None = None
    revision: str | None = None
    subsets: tuple[str, ...] = ()
    split: str | None = None


AS_FOUND = ReadOptions()


class MissingData(InputError):
    """The Hub, or a downloaded copy, lacks the dataset, subset or split that was asked for."""
