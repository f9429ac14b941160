"""The three kinds of figure (rows of intervals, lines and a heat map), and drawing them as SVG and PDF."""

import html
import io
import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Any, Literal

from rich.cells import cell_len

from kobench.core.escaping import printable
from kobench.reports.tables import Number, wrapped

# After Okabe and Ito's palette for colour-blind readers. The page's style sheet has a dark set too.
COLOURS = {
    "ink": "#1b1f24",
    "soft": "#59616b",
    "line": "#e1dfda",
    "source": "#0068a8",
    "target": "#bd4f00",
    "green": "#00815d",
    "pink": "#b0568a",
    "gold": "#a67c00",
}
# In every figure file, which is how one is told from a user's file of the same name.
SIGNATURE = "kobench figure"
_FONT = Path(__file__).with_name("font") / "figure-sans.ttf"
_FAMILIES = "Helvetica, Arial, 'Apple SD Gothic Neo', 'Malgun Gothic', 'Noto Sans CJK KR', sans-serif"
# A hundred units make an inch.
_POINTS = 0.72
_MARGIN = 3

Point = tuple[float, float]
Anchor = Literal["start", "middle", "end"]


@dataclass(frozen=True)
class Outline:
    """A line through the points, or without a `width` the area within them."""

    points: tuple[Point, ...]
    colour: str
    width: float = 0
    opacity: float = 1
    dashed: bool = False


@dataclass(frozen=True)
class Circle:
    """A filled circle."""

    x: float
    y: float
    radius: float
    colour: str


@dataclass(frozen=True)
class Label:
    """A line of text, with its baseline at `y`."""

    x: float
    y: float
    text: str
    colour: str = "ink"
    size: float = 12
    anchor: Anchor = "start"
    bold: bool = False

    @property
    def shown(self) -> str:
        text = printable(unicodedata.normalize("NFC", " ".join(self.text.split())))
        # XML has no way to hold these.
        return "".join(letter for letter in text if unicodedata.category(letter) not in ("Cs", "Cn"))


Shape = Outline | Circle | Label


@dataclass
class Drawing:
    """A figure's shapes, which can be written as SVG or PDF."""

    title: str
    width: float
    height: float = 0
    shapes: list[Shape] = field(default_factory=list)

    def add(self, *shapes: Shape) -> None:
        self.shapes += shapes

    def svg(self, *, themed: bool = False) -> str:
        """Write the drawing as SVG. A `themed` one takes its colours and its font from the page around it."""
        width, height = self.width + 2 * _MARGIN, self.height + _MARGIN
        standalone = ""
        if not themed:
            standalone = (
                f' xmlns="http://www.w3.org/2000/svg" class="{SIGNATURE}" font-family="{_FAMILIES}"'
                f' width="{width * _POINTS:g}pt" height="{height * _POINTS:g}pt"'
            )
        title = html.escape(Label(0, 0, self.title).shown)
        shapes = "\n".join(_svg(shape, themed) for shape in self.shapes)
        box = f"{-_MARGIN} {-_MARGIN} {width:g} {height:g}"
        return f'<svg{standalone} viewBox="{box}"><title>{title}</title>\n{shapes}</svg>\n'

    def pdf(self) -> bytes:
        """Write the drawing as a PDF file with its font inside."""
        from reportlab.pdfgen.canvas import Canvas

        file, size = io.BytesIO(), ((self.width + 2 * _MARGIN) * _POINTS, (self.height + _MARGIN) * _POINTS)
        canvas = Canvas(file, size, invariant=True, initialFontName=_font().fontName)
        canvas.setTitle(Label(0, 0, self.title).shown)
        canvas.setCreator(SIGNATURE)
        canvas.transform(_POINTS, 0, 0, _POINTS, _MARGIN * _POINTS, self.height * _POINTS)
        for shape in self.shapes:
            canvas.saveState()
            _paint(canvas, shape)
            canvas.restoreState()
        canvas.save()
        return file.getvalue()

    def missing_from_pdf(self) -> set[str]:
        """List the drawing's characters that the PDF's font has no glyph for."""
        used = {letter for shape in self.shapes if isinstance(shape, Label) for letter in shape.shown}
        return {letter for letter in used if ord(letter) not in _font().face.charToGlyph}


def _svg(shape: Shape, themed: bool) -> str:
    def paint(part: str) -> str:
        return f'style="{part}:var(--{shape.colour})"' if themed else f'{part}="{COLOURS[shape.colour]}"'

    if isinstance(shape, Circle):
        return f'<circle cx="{shape.x:.1f}" cy="{shape.y:.1f}" r="{shape.radius:g}" {paint("fill")}/>'
    if isinstance(shape, Label):
        style = f'font-size="{shape.size:g}" text-anchor="{shape.anchor}"'
        if shape.bold:
            style += ' font-weight="600"'
        place = f'x="{shape.x:.1f}" y="{shape.y:.1f}"'
        return f"<text {place} {style} {paint('fill')}>{html.escape(shape.shown)}</text>"
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in shape.points)
    if not shape.width:
        return f'<polygon points="{points}" opacity="{shape.opacity:.2f}" {paint("fill")}/>'
    stroke = f'stroke-width="{shape.width:g}"'
    if shape.dashed:
        stroke += ' stroke-dasharray="5 3"'
    return f'<polyline points="{points}" fill="none" {stroke} {paint("stroke")}/>'


def _paint(canvas: Any, shape: Shape) -> None:
    """Draw a shape on a PDF canvas, whose y axis points up."""
    canvas.setFillColor(COLOURS[shape.colour])
    canvas.setStrokeColor(COLOURS[shape.colour])
    if isinstance(shape, Circle):
        canvas.circle(shape.x, -shape.y, shape.radius, stroke=0, fill=1)
    elif isinstance(shape, Label):
        canvas.setFontSize(shape.size)
        canvas.setLineWidth(0.25)
        back = canvas.stringWidth(shape.shown) * ("start", "middle", "end").index(shape.anchor) / 2
        # The font has one weight, so bold text is outlined as well as filled.
        canvas.drawString(shape.x - back, -shape.y, shape.shown, mode=2 if shape.bold else 0)
    else:
        path = canvas.beginPath()
        for index, (x, y) in enumerate(shape.points):
            (path.lineTo if index else path.moveTo)(x, -y)
        canvas.setLineWidth(shape.width)
        canvas.setFillAlpha(shape.opacity)
        canvas.setDash([5, 3] if shape.dashed else [])
        canvas.drawPath(path, stroke=bool(shape.width), fill=not shape.width)


@cache
def _font() -> Any:
    from reportlab.pdfbase import pdfmetrics, ttfonts

    font = ttfonts.TTFont("FigureSans", str(_FONT))
    pdfmetrics.registerFont(font)
    return font


# One column of a two-column paper, which is also a phone's width.
COLUMN = 324
WIDE = 940
SERIES = ("source", "target", "green", "pink", "gold")
_MOST_STEPS = 5
_LONGEST_TICK = 70
# A generous guess at a Latin letter's width, as a share of the font's size. Hangul takes two.
_LETTER = 0.58
_LEADING = 15
# By whether the row has a pair of points, and whether its label is beside it.
_ROW_HEIGHTS = {(True, True): 56, (True, False): 44, (False, True): 22, (False, False): 14}


@dataclass(frozen=True)
class Axis:
    """A scale with round ticks."""

    low: float
    high: float
    step: float

    @classmethod
    def over(cls, numbers: Iterable[Number], *, zero: bool = True) -> "Axis":
        """Choose round ends that hold every value and interval."""
        ends = [end for number in numbers for end in (number.value, *(number.ci95 or ()))]
        if zero or not ends:
            ends.append(0.0)
        span = max(max(ends) - min(ends), 1)
        power = 10 ** math.floor(math.log10(span / _MOST_STEPS))
        step = next(power * size for size in (1, 2, 5, 10) if span / (power * size) <= _MOST_STEPS + 1e-9)
        low, high = math.floor(min(ends) / step + 1e-9) * step, math.ceil(max(ends) / step - 1e-9) * step
        return cls(low, max(high, low + step), step)

    @property
    def ticks(self) -> list[float]:
        steps = round((self.high - self.low) / self.step)
        return [round(self.low + index * self.step, 6) for index in range(steps + 1)]

    def at(self, value: float, start: float, end: float) -> float:
        """Place a value on a line that runs from `start` to `end`."""
        return start + (end - start) * (value - self.low) / (self.high - self.low)


@dataclass(frozen=True)
class ForestRow:
    """One row of a figure: a label, and one estimate or a pair."""

    label: str
    # By colour.
    points: dict[str, Number]
    # Beside the label, such as `n = 40`.
    detail: str = ""
    # What is printed at the row's end, if not its one point.
    result: Number | str | None = None
    # Rows in a run of one group stand under its name.
    group: str = ""


@dataclass(frozen=True)
class ForestPlot:
    """A figure of estimates with their intervals, one to a row."""

    title: str
    caption: str
    rows: Sequence[ForestRow]
    legend: dict[str, str] = field(default_factory=dict)
    bars: bool = False

    def draw(self, width: float) -> Drawing:
        """Lay the figure out. Where there is no room for a label beside its row, it goes above."""
        drawing, beside = Drawing(self.title, width), width > COLUMN
        axis = Axis.over(point for row in self.rows for point in row.points.values())
        start, end = (290, width - 160) if beside else (14, width - 14)
        y, group = _legend(drawing, self.legend), ""
        for row in self.rows:
            if row.group != group:
                group = row.group
                y = _lines(drawing, 0, y + 8 if y else 0, group, width, bold=True) + 2
            result = row.result or next(iter(row.points.values()))
            room = start - 24 if beside else width - _width(str(result), 11) - 6
            top, is_pair = y, len(row.points) > 1
            height = _ROW_HEIGHTS[is_pair, beside]
            if is_pair:
                y = _lines(drawing, 0, y + (12 if beside else 3), row.label, room, bold=True)
                y = _lines(drawing, 0, y, row.detail, room if beside else width, "soft")
            else:
                y = _lines(drawing, 0, y + 3, " · ".join(filter(None, (row.label, row.detail))), room)
            track = (top, max(y + 3, top + height)) if beside else (y + 2, y + 2 + height)
            middle = sum(track) / 2
            bold = isinstance(result, Number) and result.marked
            drawing.add(Label(width, middle + 4 if beside else top + 14, str(result), "ink", 11, "end", bold))
            for tick in axis.ticks:
                x = axis.at(tick, start, end)
                drawing.add(Outline(((x, track[0]), (x, track[1])), "line" if tick else "soft", 1))
            self._mark(drawing, row, axis, (start, end), middle)
            y = track[1] if beside else track[1] + 2
        drawing.add(*(_small(axis.at(tick, start, end), y + 13, f"{tick:g}") for tick in axis.ticks))
        drawing.height = 4 + _lines(
            drawing, (start + end) / 2, y + 18, self.caption, end - start, "soft", anchor="middle"
        )
        return drawing

    def _mark(
        self, drawing: Drawing, row: ForestRow, axis: Axis, ends: tuple[float, float], middle: float
    ) -> None:
        if len(row.points) > 1:
            left, right = (axis.at(point.value, *ends) for point in row.points.values())
            drawing.add(_box(left, middle - 5, right, middle + 5, "soft", 0.15))
        for index, (colour, point) in enumerate(row.points.items()):
            side = 0 if len(row.points) == 1 else 2 * index - 1
            x, y = axis.at(point.value, *ends), middle + 5 * side
            if self.bars:
                drawing.add(_box(axis.at(0, *ends), y - 6, x, y + 6, colour, 0.35))
            if point.ci95:
                drawing.add(Outline(tuple((axis.at(end, *ends), y) for end in point.ci95), colour, 1.5))
            drawing.add(_marker(x, y, colour))
            if side:
                drawing.add(Label(x, y + (16 if side > 0 else -8), point.text, colour, 10, "middle", True))


@dataclass(frozen=True)
class Lines:
    """A figure of scores over steps, such as checkpoints or levels of noise."""

    title: str
    # What the score is, and what the steps are.
    y_caption: str
    x_caption: str
    steps: Sequence[str]
    # For each line's name, a point for each step that it has.
    series: dict[str, dict[str, Number]]

    def draw(self, width: float) -> Drawing:
        """Lay the figure out for a width."""
        drawing = Drawing(self.title, width)
        colours = {name: SERIES[index % len(SERIES)] for index, name in enumerate(self.series)}
        top = _legend(drawing, {colour: name for name, colour in colours.items()})
        top = _lines(drawing, 0, top, self.y_caption, width, "soft") + 10
        bottom, left = top + 150, 34
        axis = Axis.over((point for line in self.series.values() for point in line.values()), zero=False)
        for tick in axis.ticks:
            y = axis.at(tick, bottom, top)
            drawing.add(
                Outline(((left, y), (width, y)), "line", 1), _small(left - 6, y + 4, f"{tick:g}", "end")
            )
        pitch = (width - left) / len(self.steps)
        for index, (name, line) in enumerate(self.series.items()):
            # Lines are set a little apart, so that their intervals can be told apart.
            nudge = min(5, pitch / 8) * (index - (len(self.series) - 1) / 2)
            path = []
            for place, step in enumerate(self.steps):
                point = line.get(step)
                if point:
                    x = left + pitch * (place + 0.5) + nudge
                    path.append((x, axis.at(point.value, bottom, top)))
                    ends = tuple((x, axis.at(end, bottom, top)) for end in point.ci95 or (point.value,))
                    drawing.add(Outline(ends, colours[name], 1), _marker(*path[-1], colours[name]))
            drawing.add(Outline(tuple(path), colours[name], 1.8, dashed=index % 2 == 1))
        y = self._name_steps(drawing, left, bottom, pitch)
        drawing.height = y + 4
        return drawing

    def _name_steps(self, drawing: Drawing, left: float, top: float, pitch: float) -> float:
        """Label the steps, and the axis below them. Returns where the text ends."""
        names, shared = _without_shared_parts(self.steps)
        longest = max(_width(name, 11) for name in names) + 4
        y, middle = top, (left + drawing.width) / 2
        caption = f"{self.x_caption}: {shared}" if shared else self.x_caption
        if longest > _LONGEST_TICK and longest > pitch:
            # Names that would not fit under their points are numbered, and listed below.
            caption = f"{caption}. " + ", ".join(f"{n} = {name}" for n, name in enumerate(names, start=1))
            names = [str(n) for n in range(1, len(names) + 1)]
            longest = _width(names[-1], 11) + 4
        # Where steps crowd, only some are named.
        every = math.ceil(longest / pitch)
        for place in range(every // 2, len(names), every):
            y = top + 4 + _LEADING
            drawing.add(Label(left + pitch * (place + 0.5), y - 4, names[place], "soft", 11, "middle"))
        return _lines(drawing, middle, y + 2, caption, drawing.width - left, "soft", anchor="middle")


@dataclass(frozen=True)
class HeatMap:
    """A figure of shaded cells, such as a confusion matrix."""

    title: str
    caption: str
    columns: Sequence[str]
    # For each row's name, a cell's strength on 0-100 and its text.
    rows: dict[str, list[tuple[float, str] | None]]

    def draw(self, width: float) -> Drawing:
        """Lay the figure out for a width, or wider if its columns need it."""
        left, pitch = 36, max(30, (width - 36) / len(self.columns))
        drawing, y = Drawing(self.title, left + pitch * len(self.columns)), 18
        drawing.add(
            *(_small(left + pitch * (index + 0.5), 12, name) for index, name in enumerate(self.columns))
        )
        for name, cells in self.rows.items():
            drawing.add(_small(left - 6, y + 18, name, "end"))
            for index, cell in enumerate(cells):
                x, (strength, text) = left + pitch * index, cell or (0, "–")
                drawing.add(_box(x + 1, y + 1, x + pitch - 1, y + 27, "source", 0.04 + strength / 200))
                drawing.add(Label(x + pitch / 2, y + 18, text, size=11, anchor="middle"))
            y += 28
        drawing.height = 4 + _lines(drawing, 0, y + 4, self.caption, width, "soft")
        return drawing


Figure = ForestPlot | Lines | HeatMap


def _without_shared_parts(names: Sequence[str]) -> tuple[list[str], str]:
    """Cut long names down to where they differ. Returns them, and a pattern such as `org/m-…-lora`."""
    if len(names) < 2 or max(_width(name, 11) for name in names) <= _LONGEST_TICK:
        return list(names), ""
    words = [re.split(r"(?<=[ :+/_-])|(?=[ :+/_-])", name) for name in names]
    start = _shared_start([name[:-1] for name in words])
    end = _shared_start([name[len(start) + 1 :][::-1] for name in words])[::-1]
    cut = ["".join(name[len(start) : len(name) - len(end)]) for name in words]
    return cut, f"{''.join(start)}…{''.join(end)}" if start or end else ""


def _shared_start(names: list[list[str]]) -> list[str]:
    return [words[0] for words in takewhile(lambda words: len(set(words)) == 1, zip(*names, strict=False))]


def _width(text: str, size: float) -> float:
    return cell_len(text) * size * _LETTER


def _small(x: float, y: float, text: str, anchor: Anchor = "middle") -> Label:
    return Label(x, y, text, "soft", 10, anchor)


def _lines(
    drawing: Drawing,
    x: float,
    y: float,
    text: str,
    room: float,
    colour: str = "ink",
    *,
    anchor: Anchor = "start",
    bold: bool = False,
) -> float:
    """Write wrapped text below `y`, and return where it ends."""
    size = 11 if colour == "soft" else 12
    for line in wrapped(text, max(4, int(room / (size * _LETTER)))):
        y += _LEADING
        drawing.add(Label(x, y - 4, line, colour, size, anchor, bold))
    return y


def _legend(drawing: Drawing, names: dict[str, str]) -> float:
    x, y = 0.0, 0.0
    for colour, name in names.items():
        if x and x + _width(name, 11) + 14 > drawing.width:
            x, y = 0, y + _LEADING
        drawing.add(_marker(x + 6, y + 7, colour), Label(x + 15, y + 11, name, "soft", 11))
        x += _width(name, 11) + 26
    return y + 20 if names else y


def _box(left: float, top: float, right: float, bottom: float, colour: str, opacity: float) -> Outline:
    return Outline(((left, top), (right, top), (right, bottom), (left, bottom)), colour, opacity=opacity)


def _marker(x: float, y: float, colour: str) -> Shape:
    """Make a point's marker. Each colour has a shape of its own, for print without colour."""
    corners = {
        "target": ((0, -5), (5, 0), (0, 5), (-5, 0)),
        "green": ((-4, -4), (4, -4), (4, 4), (-4, 4)),
        "pink": ((0, -5), (5, 4), (-5, 4)),
        "gold": ((0, 5), (5, -4), (-5, -4)),
    }.get(colour)
    if corners is None:
        return Circle(x, y, 4, colour)
    return Outline(tuple((x + dx, y + dy) for dx, dy in corners), colour)
