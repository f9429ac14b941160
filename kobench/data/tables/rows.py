"""One row of a table, which knows where it came from."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from kobench.core.errors import InputError
from kobench.data.audio_paths import MissingAudio, find_audio, wav_of_samples
from kobench.data.tables.cells import (
    BadCell,
    as_text,
    as_texts,
    clean,
    column_name,
    is_blank,
    loose_name,
    structured,
    trimmed,
)

Value = TypeVar("Value")
# A row's split, and its index in that split.
Position = tuple[str | None, int]
# What a skimmed row gives for its audio, which was neither downloaded nor looked for.
UNREAD_AUDIO = Path("unread")


@dataclass(frozen=True, slots=True)
class Row:
    """One row of a table. A method that takes several names reads the first such column that is not blank."""

    # The file and row, as an error message names them.
    place: str
    values: dict[str, Any]
    # What audio paths are relative to.
    folder: Path = Path()
    # For a downloaded dataset, the folder that its paths may not leave.
    root: Path | None = None
    # Where only text will be used, a clip that is not there is no error.
    needs_audio: bool = True
    # The rest is set for the rows of a dataset. A skimmed row is read only to decide on a sample.
    position: Position = (None, 0)
    is_skimmed: bool = False
    # For a streamed row, the name of the part of the file that must be downloaded to get its audio.
    block: str = ""

    @classmethod
    def of(cls, place: str, fields: Iterable[tuple[str, Any]], folder: Path) -> "Row":
        """Make a row from a file's headers and cells, with both cleaned."""
        values: dict[str, Any] = {}
        for header, value in fields:
            name = column_name(header)
            if name in values:
                raise InputError(f"{place}: two columns are named {name!r}. Rename or delete one.")
            try:
                values[name] = clean(value)
            except BadCell as problem:
                raise InputError(f"{place}: {name!r} {problem}. Shorten or simplify it.") from None
        return cls(place, values, folder)

    def column(self, *names: str) -> str | None:
        """Name the first of these columns that the row has, even if it is blank."""
        return next(iter(_present(tuple(self.values), names)), None)

    def filled(self, *names: str) -> str | None:
        """Name the first of these columns that is not blank."""
        for name in _present(tuple(self.values), names):
            if not is_blank(self.values[name]):
                return name
        return None

    def get(self, *names: str) -> Any:
        """Read a cell as the file has it, or return None if it is blank."""
        name = self.filled(*names)
        return None if name is None else self.values[name]

    def text(self, *names: str) -> str:
        """Read a cell as trimmed text, which is empty if the cell is blank or missing."""
        return self._read(names, as_text)

    def texts(self, *names: str) -> tuple[str, ...]:
        """Read a cell as several texts: it may be a list, a list spelled out as text, or one value."""
        return self._read(names, as_texts)

    def structured(self, *names: str) -> Any:
        """Read a cell like `get`, but parse a list or an object that is spelled out as text."""
        return self._read(names, structured)

    def audio(self, *names: str) -> Path | bytes | None:
        """Read a clip: embedded audio, or the absolute path of a file that exists."""
        value = self.get(*names)
        if self.is_skimmed and value is not None:
            return UNREAD_AUDIO
        if isinstance(value, list) and len(value) == 1:
            value = value[0]
        if isinstance(value, dict):
            if value.get("array") and isinstance(value.get("sampling_rate"), int):
                return wav_of_samples(value["array"], value["sampling_rate"], self.place)
            value = value.get("bytes") or value.get("path")
        if not value or isinstance(value, bytes):
            return value or None
        if not isinstance(value, str):
            raise self.error(f"{self.filled(*names)!r} should be the path of an audio file.")
        try:
            return find_audio(trimmed(value), self.folder, self.root, self.place)
        except MissingAudio:
            if self.needs_audio:
                raise
            return None

    def require(self, *names: str) -> None:
        """Refuse a row that has none of these columns."""
        if self.column(*names) is None:
            raise self.error(
                f"there is no {names[0]!r} column. The columns are: {', '.join(self.values)[:300]}. "
                "Add or rename one."
            )

    def require_each(self, *names: str) -> None:
        """Refuse a row that lacks any of these columns."""
        for name in names:
            self.require(name)

    def with_values(self, **values: Any) -> "Row":
        """Give a copy of the row with these cells added or replaced."""
        return replace(self, values=self.values | values)

    def renamed(self, columns: Mapping[str, str]) -> "Row":
        """Rename columns: `{"question": "query"}` turns `query` into `question`. A blank hides a column."""
        if not columns:
            return self
        moved = {name: self.column(old) if old else None for name, old in columns.items()}
        gone = {*moved.values(), *(self.column(name) for name in columns)}
        kept = {name: value for name, value in self.values.items() if name not in gone}
        return replace(self, values=kept | {name: self.values[old] for name, old in moved.items() if old})

    def nested(self, label: str, fields: Mapping[str, Any]) -> "Row":
        """Treat an object inside this row, such as a dialogue's turn, as a row of its own."""
        inner = Row.of(f"{self.place}, {label}", fields.items(), self.folder)
        return replace(self, place=inner.place, values=inner.values)

    def error(self, message: str) -> InputError:
        """Make an error that names this row."""
        return InputError(f"{self.place}: {message}")

    def _read(self, names: tuple[str, ...], convert: Callable[[Any], Value]) -> Value:
        try:
            return convert(self.get(*names))
        except BadCell as problem:
            raise self.error(f"{self.filled(*names)!r} {problem}.") from None


@lru_cache(maxsize=4096)
def _present(columns: tuple[str, ...], names: tuple[str, ...]) -> tuple[str, ...]:
    """Find the columns that bear these names, in the order of the names."""
    loose = {loose_name(column): column for column in reversed(columns)}
    matches = (name if name in columns else loose.get(loose_name(name)) for name in names)
    return tuple(column for column in matches if column is not None)
