"""Tables as Markdown, CSV, LaTeX and JSON files, and figures as SVG and PDF. What users wrote stays text."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from string import Template
from typing import Any

from kobench.core import storage
from kobench.core.errors import InputError
from kobench.core.escaping import markdown, markdown_table
from kobench.reports.plots import COLUMN, SIGNATURE, Figure
from kobench.reports.tables import Bounds, Cell, Number, PValue, Table, shown, wrapped

_SUFFIXES = (".md", ".csv", ".json", ".tex", ".svg", ".pdf")
# File systems take 255 bytes, which must also hold a prefix and a suffix.
_LONGEST_NAME_BYTES = 180
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # After the `\\` that ends a row, these two would be read as its arguments.
    "[": "{[}",
    "*": "{*}",
    "]": "{]}",
    "τ": r"$\tau$",
    "→": r"$\rightarrow$",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "–": "--",
    "−": "$-$",
    "∅": r"$\emptyset$",
    "␣": r"\textvisiblespace{}",
    "…": r"\ldots{}",
    "α": r"$\alpha$",
}
# The characters that fit a column and a page of a two-column paper, and the lines that fit under a caption.
_COLUMN, _PAGE, _PAGE_LINES = 50, 108, 40
# LaTeX fails when too many floats wait for a page.
_WAITING_FLOATS = 15
# Characters only estimate a width, so whatever is still too wide is scaled down.
_FLOAT = Template(r"""\begin{$kind}[tp]\centering\footnotesize\setlength{\tabcolsep}{4pt}
\caption{$caption}
\providecommand{\resizebox}[3]{#3}%
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{\begin{tabular}{@{}$sides@{}}
\toprule
$header
\midrule
$rows
\bottomrule
\end{tabular}}
\end{$kind}
""")


def check_paths(paths: Sequence[Path]) -> None:
    """Refuse an `--out` that names no format that tables or figures are written in."""
    for path in paths:
        if path.suffix.lower() not in _SUFFIXES or path.is_dir():
            raise InputError(f"--out {path}: name a file that ends in {', '.join(_SUFFIXES)}.")
        if path.name in ("run.json", "build.json"):
            raise InputError(f"--out {path}: that name is for a manifest. Choose another.")


def write_tables(
    path: Path,
    tables: Sequence[Table],
    as_json: dict[str, Any],
    figures: Sequence[Figure] = (),
    warn: Callable[[list[str]], None] = lambda _: None,
) -> list[Path]:
    """Write tables or figures in the format that the path's suffix names, and return the files.

    Where a file holds only one table or figure, the others go beside it.
    """
    check_paths([path])
    suffix, warnings = path.suffix.lower(), as_json.get("warnings", ())
    tables = [table for table in tables if table.rows]
    if suffix in (".svg", ".pdf"):
        if not figures:
            raise InputError(f"--out {path}: this command has no figure. `kobench report` writes them all.")
        paths = [path, *(path.with_stem(f"{path.stem}-{name}") for name in figure_names(figures[1:]))]
        warn(write_figures(dict(zip(paths, figures, strict=True))))
        return paths
    if suffix == ".csv":
        paths = [path, *(path.with_stem(f"{path.stem}-{table.name}") for table in tables[1:])]
        # The byte order mark is how Excel knows that the Hangul is UTF-8.
        texts = {file: "\ufeff" + to_csv(table) for file, table in zip(paths, tables, strict=False)}
    elif suffix == ".json":
        texts = {path: json.dumps(as_json, ensure_ascii=False, indent=2) + "\n"}
    elif suffix == ".md":
        parts = [to_markdown(table.condensed()) for table in tables]
        texts = {path: "\n".join([*parts, *(f"> Warning: {markdown(warning)}\n" for warning in warnings)])}
    else:
        parts = [to_latex([table.condensed(without="Link") for table in tables])]
        texts = {path: "\n".join([*parts, *(f"% Warning: {_latex(warning)}\n" for warning in warnings)])}
    # An empty file, as `mktemp` makes, holds nothing to lose.
    blank = not any(file.exists() and file.stat().st_size for file in texts)
    storage.claim(path.parent, [file.name for file in texts], ours=blank)
    for file, text in texts.items():
        storage.write_bytes(file, text.encode())
    return list(texts)


def figure_names(figures: Sequence[Figure]) -> list[str]:
    """Name figures' files by their titles, such as `slices-alpha-quiz-korean`. Those alike get numbers."""
    stems = [_file_stem(figure.title) for figure in figures]
    return [stem if stems.count(stem) == 1 else f"{stem}_{n}" for n, stem in enumerate(stems, start=1)]


def _file_stem(title: str) -> str:
    stem = "-".join(re.findall(r"[^\W_]+", title.lower())).encode()
    if len(stem) > _LONGEST_NAME_BYTES:
        # The end holds the checkpoint, the benchmark and the language.
        stem = stem[: _LONGEST_NAME_BYTES // 3] + b"--" + stem[-2 * _LONGEST_NAME_BYTES // 3 :]
    return stem.decode(errors="ignore")


def write_figures(files: Mapping[Path, Figure]) -> list[str]:
    """Write figures as wide as one column of a two-column paper. Returns any warning."""
    for path in files:
        if path.exists() and not (path.is_file() and SIGNATURE.encode() in path.read_bytes()):
            raise InputError(f"{path} was not written by kobench, which would replace it. Change --out.")
    missing: set[str] = set()
    for path, figure in files.items():
        drawing, is_pdf = figure.draw(COLUMN), path.suffix.lower() == ".pdf"
        storage.write_bytes(path, drawing.pdf() if is_pdf else drawing.svg().encode(), sync=False)
        missing |= drawing.missing_from_pdf() if is_pdf else set()
    lacking = " ".join(sorted(missing)[:10])
    return [f"The font of the PDF figures lacks {lacking}. The SVG files show these."] if missing else []


def to_markdown(table: Table) -> str:
    """Write a table as Markdown, with its title and notes."""
    numeric = [index for index in range(len(table.columns)) if table.is_numeric(index)]
    grid = markdown_table(table.columns, ([*map(shown, row)] for row in table.rows), numeric)
    return "\n\n".join([f"### {markdown(table.title)}", grid, *map(markdown, table.notes)]) + "\n"


def to_latex(tables: Sequence[Table]) -> str:
    """Write tables as floats for a two-column paper. One that is too wide or long goes on in another."""
    lines = [r"% Needs \usepackage{booktabs,graphicx}, and \usepackage{kotex} for Hangul."]
    floats = chain.from_iterable(map(_latex_floats, tables))
    for count, text in enumerate(floats, start=1):
        lines.append(text)
        if count % _WAITING_FLOATS == 0:
            lines.append(r"\clearpage")
    return "\n".join(lines) + "\n"


def _latex_floats(table: Table) -> Iterator[str]:
    def stacked(cell: Cell, width: int, index: int, place: str) -> tuple[str, int]:
        if isinstance(cell, Number):
            value = f"${cell.text.replace('*', '^{*}')}$"
            return rf"{value} {{\scriptsize${cell.interval}$}}" if cell.ci95 else value, 1
        lines = [_latex(line) for line in wrapped(shown(cell), width)]
        if len(lines) < 2:
            return "".join(lines), 1
        inner = r"\\".join(lines)
        return rf"\begin{{tabular}}[{place}]{{@{{}}{sides[index]}@{{}}}}{inner}\end{{tabular}}", len(lines)

    def line(row: Sequence[Cell], place: str) -> tuple[str, int]:
        texts, heights = zip(*(stacked(row[i], width, i, place) for i, width in block.items()), strict=True)
        return " & ".join(texts) + r" \\", max(heights)

    sides = ["r" if table.is_numeric(index) else "l" for index in range(len(table.columns))]
    narrow = table.blocks(_COLUMN)
    fits = len(narrow) == 1 and sum(narrow[0].values()) <= _COLUMN
    kind, blocks = ("table", narrow) if fits else ("table*", table.blocks(_PAGE))
    caption = " ".join([f"{table.title}.", *table.notes])
    for block in blocks:
        pages: dict[int, list[str]] = {}
        used = 0
        for text, height in (line(row, "t") for row in table.rows):
            pages.setdefault(used // _PAGE_LINES, []).append(text)
            used += height
        for rows in pages.values():
            yield _FLOAT.substitute(
                kind=kind,
                caption=_latex(caption),
                sides="".join(sides[index] for index in block),
                header=line(table.columns, "b")[0],
                rows="\n".join(rows),
            )
            caption = f"{table.title}, continued."


def to_csv(table: Table) -> str:
    """Write a table as CSV, unrounded, with columns of their own for the ends of intervals and bounds."""
    rows = [list(map(_csv_values, row)) for row in table.rows]
    fields = [
        (index, part)
        for index in range(len(table.columns))
        for part in [part for part in ("", " low", " high") if any(part in row[index] for row in rows)]
        or [""]
    ]
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    writer.writerow(_csv_text(table.columns[i].removesuffix(" [95% interval]")) + part for i, part in fields)
    writer.writerows([row[index].get(part) for index, part in fields] for row in rows)
    return buffer.getvalue()


def _csv_values(cell: Cell) -> dict[str, str | float]:
    if isinstance(cell, Bounds):
        return {" low": cell.low, " high": cell.high}
    if isinstance(cell, Number) and cell.ci95:
        return {"": cell.value, " low": cell.ci95[0], " high": cell.ci95[1]}
    if isinstance(cell, Number | PValue):
        return {"": cell.value}
    return {} if cell is None else {"": _csv_text(cell) if isinstance(cell, str) else cell}


def _csv_text(text: str) -> str:
    """Put an apostrophe before a text that a spreadsheet would run as a formula."""
    is_number = re.fullmatch(r"-\d+(\.\d+)?", text)
    return f"'{text}" if _FORMULA.match(text) and not is_number else text


def _latex(text: str) -> str:
    return "".join(_LATEX.get(letter, letter) for letter in " ".join(text.split()) if letter.isprintable())
