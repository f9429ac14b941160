"""The three kinds of figure, laid out for a given width: rows of intervals, lines, and a heat map."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from rich.cells import cell_len

from kobench.reports.drawing import Anchor, Circle, Drawing, Label, Outline, Shape
from kobench.reports.tables import Number, wrapped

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
class Row:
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
class Rows:
    """A figure of estimates with their intervals, one to a row."""

    title: str
    caption: str
    rows: Sequence[Row]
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

    def _mark(self, drawing: Drawing, row: Row, axis: Axis, ends: tuple[float, float], middle: float) -> None:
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


Figure = Rows | Lines | HeatMap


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
