"""Whatever a model, a dataset or a user wrote stays text, in a terminal and in Markdown."""

import re
from collections.abc import Collection, Iterable, Sequence

# What moves a terminal's cursor, changes its state or reverses a line. A tab or a line's end does not.
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)")
# An underscore within a word is not markup.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$!#]|(?<![^\W_])_|_(?![^\W_])")


def printable(text: str) -> str:
    """Replace control characters with escapes that a terminal only prints. They are JSON's escapes."""
    return _CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def markdown(text: str) -> str:
    """Put a text on one line, and escape whatever Markdown would take for markup."""
    return _MARKUP.sub(r"\\\g<0>", printable(" ".join(text.split())))


def markdown_table(
    columns: Sequence[str], rows: Iterable[Sequence[object]], right_aligned: Collection[int] = ()
) -> str:
    """Write rows as a Markdown table, with every cell escaped. It is "" where there are no rows."""

    def line(cells: Sequence[object]) -> str:
        return f"| {' | '.join('' if cell is None else markdown(str(cell)) for cell in cells)} |"

    rule = line(["--:" if index in right_aligned else "---" for index in range(len(columns))])
    lines = [*map(line, rows)]
    return "\n".join([line(columns), rule, *lines]) if lines else ""
