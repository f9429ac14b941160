"""Shapes and text on a canvas, written as SVG for the page and as SVG and PDF files for a paper."""

import html
import io
import unicodedata
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Literal

from kobench.core.escaping import printable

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
