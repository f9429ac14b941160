"""Figures and tables for a paper."""

import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pypdf import PdfReader

from kobench.reports.files import to_latex
from kobench.reports.plots import COLUMN, WIDE, ForestPlot, ForestRow, Label, Lines
from kobench.reports.tables import Number, Table
from tests.reports.planted import Planted, right
from tests.support import kobench

MODEL = "cascade:whisper:large-v3+openai:모델_50%-Instruct"


def plant(folder, model=MODEL, korean=20, subset="역사와 똠얌꿍"):
    planted = Planted(model=model, benchmark="한국어 퀴즈", family="한국어 퀴즈")
    item = {"item": lambda number: {"subset": [subset, "<b>law & order"][number % 2]}}
    for mode, gain in (("speech", 0), ("text", 8), ("transcript", 4)):
        planted.add("en", right(38, 40), mode, **item)
        planted.add("ko", [*right(korean + gain, 39), "error"], mode, **item)
    return planted.add("ko", right(5, 40), degradation="white:0").write(folder).folder


def test_figures_keep_hangul_as_text_in_an_embedded_font(tmp_path):
    kobench("report", plant(tmp_path / "run"), "--out", tmp_path)
    [path] = (tmp_path / "figures").glob("slices-*.pdf")
    [page] = PdfReader(path).pages
    for text in (
        page.extract_text(),
        "".join(ElementTree.parse(path.with_suffix(".svg")).getroot().itertext()),
    ):
        assert "역사와 똠얌꿍" in text and "<b>law & order" in text
    assert all("/FontFile2" in font["/FontDescriptor"] for font in page["/Resources"]["/Font"].values())
    assert page.mediabox.width == pytest.approx(3.3 * 72)


def test_a_script_that_the_pdf_font_lacks_is_named(tmp_path):
    assert "PDF figures lacks" not in kobench("report", plant(tmp_path / "a"), "--out", tmp_path).stderr
    assert "lacks ก" in kobench("report", plant(tmp_path / "b", subset="ก"), "--out", tmp_path).stderr


def test_a_users_figure_of_the_same_name_is_kept(tmp_path):
    mine = tmp_path / "figures" / "the-gap.pdf"
    mine.parent.mkdir()
    mine.write_text("mine")
    assert "the-gap.pdf" in kobench("report", plant(tmp_path / "run"), "--out", tmp_path, code=2).stderr
    assert mine.read_text() == "mine" and not (tmp_path / "index.html").exists()


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.lists(st.text(max_size=60), min_size=1, max_size=30, unique=True),
    st.floats(-1e4, 1e4),
    st.floats(0, 500),
)
def test_any_names_and_numbers_make_a_well_formed_figure(names, value, margin):
    point = Number(value, (value - margin, value + margin))
    rows = ForestPlot("T", "C", [ForestRow(name, {"ink": point}, group=names[0]) for name in names])
    lines = Lines("T", "Y", "X", names, {"Korean": dict.fromkeys(names, point)})
    for drawing in (rows.draw(COLUMN), rows.draw(WIDE), lines.draw(COLUMN)):
        ElementTree.fromstring(drawing.svg())
        labels = [shape for shape in drawing.shapes if isinstance(shape, Label)]
        assert all(0 <= label.x <= drawing.width and 0 < label.y <= drawing.height for label in labels)


@pytest.mark.server
@pytest.mark.parametrize(
    "preamble",
    [
        r"\documentclass[twocolumn]{article}",
        # The page of an ACL paper.
        r"\documentclass[11pt,a4paper,twocolumn]{article}\usepackage[margin=2.5cm,columnsep=0.6cm]{geometry}",
    ],
)
def test_tables_and_figures_fit_a_two_column_page(tmp_path, preamble):
    if (
        not shutil.which("pdflatex")
        or subprocess.run(["kpsewhich", "kotex.sty"], capture_output=True).returncode
    ):
        pytest.skip("needs pdflatex with booktabs and kotex")
    runs = [plant(tmp_path / f"run{korean}", f"{MODEL}-{korean}", korean) for korean in (10, 20, 30)]
    commands = ("gap", "leaderboard", "compare")
    for command in commands:
        kobench(command, *runs, "--out", tmp_path / f"{command}.tex")
    kobench("report", *runs, "--out", tmp_path)
    long = Table.of("t", "Long", [{"Item": f"row{number}", "Score": 1.0} for number in range(3000)])
    (tmp_path / "long.tex").write_text(to_latex([long]), encoding="utf-8")
    inputs = "".join(rf"\input{{{name}}}\clearpage" for name in (*commands, "long"))
    # Says how far each table would have to shrink, in place of shrinking it.
    measure = r"\renewcommand{\resizebox}[3]{\sbox0{#3}\typeout{FIT \the\wd0\space\the\linewidth}#3}"
    for name, more in (("paper", ""), ("measured", measure)):
        (tmp_path / f"{name}.tex").write_text(
            rf"{preamble}\usepackage{{booktabs,graphicx,kotex}}{more}\begin{{document}}{inputs}"
            r"\noindent\includegraphics[width=\linewidth]{figures/the-gap.pdf}\end{document}"
        )
        done = subprocess.run(
            ["pdflatex", "-halt-on-error", name], cwd=tmp_path, capture_output=True, input=b""
        )
        assert done.returncode == 0, done.stdout[-2000:]
    assert not re.findall(
        "Overfull.*|Float too large.*", (tmp_path / "paper.log").read_text(errors="replace")
    )
    widths = re.findall(r"FIT (\S+)pt ?(\S+)pt", (tmp_path / "measured.log").read_text(errors="replace"))
    assert min(float(room) / float(width) for width, room in widths) > 0.85
    text = "".join(page.extract_text() for page in PdfReader(tmp_path / "paper.pdf").pages)
    assert "row2999" in text and "한국어" in text.replace(" ", "")


def test_compare_writes_its_curve_and_gap_its_figure(tmp_path):
    runs = [plant(tmp_path / f"{step}", f"단계-{step}", step) for step in (10, 20, 30)]
    kobench("compare", *runs, "--out", tmp_path / "curve.svg")
    kobench("gap", runs[0], "--out", tmp_path / "gap.pdf")
    curve = ElementTree.parse(tmp_path / "curve.svg").getroot()
    assert [text for text in curve.itertext() if "단계" in text] == ["단계-10", "단계-20", "단계-30"]
    assert "from 단계-10 to 단계-30" in (tmp_path / "curve-changes.svg").read_text(encoding="utf-8")
    assert "97.4" in PdfReader(tmp_path / "gap.pdf").pages[0].extract_text()
    assert "no figure" in kobench("leaderboard", *runs, "--out", tmp_path / "x.svg", code=2).stderr
