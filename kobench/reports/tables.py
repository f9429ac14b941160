"""A table, apart from how it is shown: in a terminal, a file or the HTML report."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from rich.cells import cell_len, chop_cells

from kobench.core.escaping import printable
from kobench.stats import Difference, Estimate

MISSING = "–"
STAR = (
    "Brackets hold 95% intervals. * p < 0.05 after Holm's correction for the number of comparisons; the "
    "intervals are not corrected, so one may exclude 0 and have no star."
)
BOUNDS = (
    "Bounds: with every reply in doubt (failed, ungraded, unparsed or blank) counted wrong, and counted "
    "right."
)
_GUTTER = 2
_NARROWEST = 12


@dataclass(frozen=True)
class Number:
    """A figure in a table, with its interval if it has one."""

    value: float
    ci95: tuple[float, float] | None = None
    signed: bool = False
    # A difference that is significant after Holm's correction.
    marked: bool = False
    digits: int = 1

    @property
    def text(self) -> str:
        text = rounded(self.value, self.digits, signed=self.signed)
        return f"{text}*" if self.marked else text

    @property
    def interval(self) -> str:
        return "[{}, {}]".format(*(rounded(end, self.digits) for end in self.ci95)) if self.ci95 else ""

    def __str__(self) -> str:
        return f"{self.text} {self.interval}".rstrip()


@dataclass(frozen=True)
class PValue:
    """A p-value, shown to three decimals."""

    value: float

    def __str__(self) -> str:
        return "<0.001" if self.value < 0.001 else f"{self.value:.3f}"


@dataclass(frozen=True)
class Bounds:
    """What a figure could be, with the replies in doubt counted wrong and counted right."""

    low: float
    high: float

    def __str__(self) -> str:
        return f"{rounded(self.low)} to {rounded(self.high)}"


Cell = str | int | Number | PValue | Bounds | None
# A float gets one decimal, an estimate its interval, and a difference its sign and star. A pair is bounds.
Row = Mapping[str, object]


@dataclass(frozen=True)
class Table:
    """Rows of cells under a title, with notes."""

    # Names the table's CSV file.
    name: str
    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[Cell, ...], ...]
    notes: tuple[str, ...] = ()
    # This many first columns say what a row is about.
    keys: int = 0

    @classmethod
    def of(
        cls, name: str, title: str, rows: Sequence[Row], notes: Sequence[str] = (), keys: int = 0
    ) -> "Table":
        """Make a table from rows that map each column's name to its value."""
        columns = tuple(dict.fromkeys(column for row in rows for column in row))
        cells = tuple(tuple(_cell(row.get(column)) for column in columns) for row in rows)
        return cls(name, title, columns, cells, tuple(notes), keys)

    def is_numeric(self, column: int) -> bool:
        """Say whether a column holds no text, and so is set flush right."""
        return not any(isinstance(row[column], str) for row in self.rows)

    def condensed(self, without: str | None = None) -> "Table":
        """Copy the table for reading: empty columns go, and a key that all rows share joins the title."""
        shared = [index for index in range(self.keys) if len({row[index] for row in self.rows}) == 1]
        kept = [
            index
            for index in range(len(self.columns))
            if index not in shared
            and self.columns[index] != without
            and any(row[index] not in (None, "") for row in self.rows)
        ]
        about = ", ".join(str(self.rows[0][index]) for index in shared if self.rows[0][index])
        return replace(
            self,
            title=f"{self.title}: {about}" if about else self.title,
            columns=tuple(self.columns[index] for index in kept),
            rows=tuple(tuple(row[index] for index in kept) for row in self.rows),
            keys=sum(index < self.keys for index in kept),
        )

    def blocks(self, width: int) -> list[dict[int, int]]:
        """Split the columns into blocks that fit a width. A block gives each column's width by its number."""
        widths = [
            max(
                *(cell_len(one_line(shown(row[index]))) for row in self.rows),
                *map(cell_len, column.split()),
                1,
            )
            for index, column in enumerate(self.columns)
        ]
        roomy = [max(least, cell_len(column)) for least, column in zip(widths, self.columns, strict=True)]
        if sum(roomy) + _GUTTER * (len(roomy) - 1) <= width:
            return [dict(enumerate(roomy))]
        keys = range(self.keys or int(not self.is_numeric(0)))
        for index in range(len(widths)):
            if not self.is_numeric(index):
                # Words wrap; figures never do.
                share = width // (2 + len(keys) if index in keys else 2)
                widths[index] = min(widths[index], max(_NARROWEST, share))
        blocks = [{index: widths[index] for index in keys}]
        for index in range(len(keys), len(widths)):
            used = sum(blocks[-1].values()) + _GUTTER * len(blocks[-1])
            if len(blocks[-1]) > len(keys) and used + widths[index] > width:
                blocks.append({key: widths[key] for key in keys})
            blocks[-1][index] = widths[index]
        return blocks


def one_line(text: str) -> str:
    """Put a text on one printable line, composed so that a Hangul syllable is two cells wide."""
    return printable(re.sub(r"[\t\r\n]", " ", unicodedata.normalize("NFC", text)))


def wrapped(text: str, width: int) -> list[str]:
    """Wrap a text to a width. A name such as `cascade:whisper:small+openai:x` breaks between its parts."""
    lines = [""]
    for part in re.split(r"(?<=[ :+/_-])", one_line(text)):
        if lines[-1] and cell_len((lines[-1] + part).rstrip()) > width:
            lines.append("")
        lines[-1] += part
    return [piece for line in lines for piece in chop_cells(line.rstrip(), width) if piece]


def rounded(value: float, digits: int = 1, *, signed: bool = False) -> str:
    """Write a number to so many decimals, and never as `-0.0` or `+0.0`."""
    value = round(value, digits) or 0.0
    return f"{value:{'+' if signed and value else ''}.{digits}f}"


def shown(cell: Cell) -> str:
    """Write a cell as text, with a dash for an empty one."""
    return MISSING if cell is None else str(cell)


def number(value: Estimate | float) -> Number:
    """Make a cell of an estimate with its interval, or of a difference with its sign and star too."""
    if isinstance(value, Difference):
        return Number(value.value, value.ci95, signed=True, marked=value.significant)
    if isinstance(value, Estimate):
        return Number(value.value, value.ci95)
    return Number(value)


def _cell(value: object) -> Cell:
    if isinstance(value, float | Estimate):
        return number(value)
    if isinstance(value, tuple):
        return Bounds(*value)
    return value if isinstance(value, Cell) else str(value)


def about(record: object, *names: str) -> Row:
    """Make the columns that say what a row is about, from the record's fields of those names."""
    names = names or ("model", "benchmark", "metric", "language")
    return {name.capitalize(): getattr(record, name) for name in names}


def decimals(value: float | None, digits: int, ci95: tuple[float, float] | None = None) -> Number | None:
    """Make a cell of a number with so many decimals."""
    return None if value is None else Number(value, ci95, digits=digits)


def p_value(difference: Difference | None) -> PValue | None:
    """Make a cell of a difference's p-value, after Holm's correction."""
    return PValue(difference.p_holm) if difference else None
