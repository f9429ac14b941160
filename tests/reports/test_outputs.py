import csv
import json
import os
import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.cells import cell_len
from typer.testing import CliRunner

from kobench.cli.app import app
from kobench.core.errors import InputError
from kobench.core.runs import Result, SubsetResult
from kobench.reports.files import to_csv, to_latex, to_markdown
from kobench.reports.leaderboard_tables import result_tables
from kobench.reports.tables import Number, Table
from kobench.reports.terminal import print_tables
from tests.reports.planted import Planted, right, write_retrieval
from tests.support import kobench

AWKWARD = '=HYPERLINK("x") [bold]<b>|a_b|</b> 50% \\input{x} $&#~^'
TEXTS = st.text("ab한 =+-@|<>[]()*_`\\{}%$&#~^!\"',\t\n", min_size=1, max_size=12)


def invoke(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def two_languages(folder, model="model", korean=12):
    return Planted(model=model).add("en", right(19, 20)).add("ko", right(korean, 20)).write(folder).folder


def test_columns_line_up_with_hangul_and_text_is_not_markup(capsys):
    names = ["plain", "한국어 모델", unicodedata.normalize("NFD", "한글"), "[red]x[/red]", "a\x1b[2Jb"]
    print_tables([Table.of("t", "T", [{"Model": name, "Score": Number(12.34)} for name in names])])
    printed = capsys.readouterr().out
    assert len({cell_len(line.rstrip()) for line in printed.splitlines() if "12.3" in line}) == 1
    assert "[red]x[/red]" in printed and "\x1b" not in printed


def test_a_narrow_terminal_keeps_every_figure_whole(capsys, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setattr("shutil.get_terminal_size", lambda: os.terminal_size((50, 24)))
    row = {"Model": "cascade:whisper:small+openai:a-long-name"} | {
        f"Score {n}": Number(100 + n, (-10.5, 20.5)) for n in range(8)
    }
    print_tables([Table.of("t", "T", [row])])
    printed = re.sub(r"\x1b\[\d+m", "", capsys.readouterr().out)
    assert all(f"{100 + n}.0" in printed for n in range(8))
    assert printed.count("[-10.5, 20.5]") == 8
    assert max(map(cell_len, printed.splitlines())) <= 50


def test_the_results_table_shows_degradations_prompts_and_subsets(capsys):
    subsets = {
        "역사": SubsetResult(score=1, ci95=(0, 2), n=4),
        "law": SubsetResult(score=None, ci95=None, n=0),
    }
    about = {"benchmark": "b", "language": "ko", "condition": "speech", "metric": "cer", "n": 4, "errors": 3}
    tables = result_tables(
        [
            Result(
                **about,
                score=3.39,
                ci95=(3, 4),
                degradation="white:10",
                best=3.33,
                spread=0.11,
                subsets=subsets,
            )
        ]
    )
    print_tables(tables)
    printed = capsys.readouterr().out
    assert re.search(
        r"b, ko, speech\+white:10, cer\n.*\n.*\n *3\.39 \[3\.00, 4\.00\] +4 +3 +0 +0 +3\.33 +0\.11", printed
    )
    assert re.search(r"역사 +4 +1\.00 \[0\.00, 2\.00\]", printed)


def test_every_format_holds_the_gap_and_keeps_names_as_text(tmp_path):
    runs = two_languages(tmp_path / "a", AWKWARD), two_languages(tmp_path / "b", korean=20)
    files = {suffix: tmp_path / f"gap.{suffix}" for suffix in ("md", "csv", "json", "tex")}
    printed = invoke("gap", *runs, "--json", *(part for file in files.values() for part in ("--out", file)))
    assert json.loads(printed) == json.loads(files["json"].read_text(encoding="utf-8"))
    with files["csv"].open(encoding="utf-8-sig", newline="") as file:
        first, second = csv.DictReader(file)
    assert (first["Model"], float(first["Gap"]), float(second["Gap"])) == (f"'{AWKWARD}", 35, -5)
    assert float(first["Gap low"]) < 35 < float(first["Gap high"])
    assert (tmp_path / "gap-ranks.csv").is_file()
    assert "+35.0\\*" in files["md"].read_text(encoding="utf-8")
    latex = files["tex"].read_text(encoding="utf-8")
    assert "$+35.0^{*}$" in latex and "\\input" not in latex and "50\\%" in latex


@settings(derandomize=True, max_examples=150, deadline=None)
@given(TEXTS)
def test_any_text_stays_one_plain_cell(text):
    table = Table.of("t", "T", [{"A": text, "B": 1}])
    tokens = MarkdownIt("commonmark").enable("table").parse(to_markdown(table))
    cell, last = [token.children for token in tokens if token.type == "inline"][-2:]
    assert {child.type for child in cell} <= {"text"}
    assert ("".join(child.content for child in cell), last[0].content) == (" ".join(text.split()), "1")

    stored, _ = list(csv.reader(to_csv(table).splitlines(keepends=True)))[1]
    assert stored in (text, f"'{text}") and not stored.lstrip().startswith(tuple("=+-@"))

    line = to_latex([table]).split("\\midrule\n")[1].split(" & 1 \\\\\n")[0]
    assert not re.search(r"[\\{}%$&#~^_]", re.sub(r"\\[%$&#_{}]|\\text[a-z]+\{\}|\{[][*]\}", "", line))


def test_the_leaderboard_ranks_by_direction_and_warns_of_other_signatures(tmp_path):
    for name, edits, signature in (
        ("a", 3, "norm:x|decode:1"),
        ("b", 1, "norm:x|decode:2"),
        ("c", 1, "norm:y"),
    ):
        trial = {"score": {"signature": signature}, "reply": {"latency": edits, "first_audio_latency": 0.25}}
        Planted(model=name, metric="cer").add("ko", [(edits, 10)] * 20, **trial).write(tmp_path / name)
    board = json.loads(invoke("leaderboard", tmp_path / "a", tmp_path / "b", "--json"))
    assert [(row["model"], row["rank"], row["score"]) for row in board["leaderboard"]] == [
        ("b", 1, 10),
        ("a", 2, 30),
    ]
    assert board["leaderboard"][1]["behind"]["value"] == pytest.approx(20)
    assert [(row["median"], row["first_audio_median"]) for row in board["latency"]] == [(3, 0.25), (1, 0.25)]
    assert board["warnings"] == []
    board = json.loads(invoke("leaderboard", tmp_path / "b", tmp_path / "c", "--json"))
    assert [(row["rank"], row["behind"]) for row in board["leaderboard"]] == [(None, None)] * 2
    assert "norm (x, y)" in board["warnings"][0]


def test_the_leaderboard_shows_confused_languages_and_retrieval(tmp_path):
    def named(number):
        return {"detail": {"expected": "ko", "detected": ["ko", "ko", "ja", None][number]}}

    Planted(metric="language_id").add("ko", [1, 1, 0, 0], score=named).write(tmp_path / "a")
    folders = tmp_path / "a", write_retrieval(tmp_path / "b").folder
    board = json.loads(invoke("leaderboard", *folders, "--json"))
    assert {row["detected"]: row["n"] for row in board["confusion"]} == {"ko": 2, "ja": 1, "?": 1}
    assert re.search(r"en, ko\n.*\n.*\n *62\.5 \[43\.0, 79\.0\] +4\.2", invoke("leaderboard", *folders))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gap", "one"], "model on quiz in ko"),
        (["gap", "nowhere"], "is not a run"),
        (["gap", "both", "--out", "table.xlsx"], "ends in .md"),
        (["faithfulness", "both"], "--conditions speech,silence"),
        (["report", "both", "--out", "mine.html"], "not a kobench report"),
        (["gap", "torn"], "scores.jsonl, line 1 is damaged"),
    ],
)
def test_bad_input_names_the_cause(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    Planted().add("ko", [1]).write(tmp_path / "one")
    two_languages(tmp_path / "both")
    (two_languages(tmp_path / "torn") / "scores.jsonl").write_text('{"id"')
    (tmp_path / "mine.html").write_text("<p>mine")
    with pytest.raises(InputError, match=re.escape(message)):
        invoke(*arguments)
    assert (tmp_path / "mine.html").read_text() == "<p>mine"


def test_nothing_to_compare_exits_2_with_nothing_on_stdout(tmp_path):
    assert kobench("gap", Planted().add("ko", [1]).write(tmp_path).folder, "--json", code=2).stdout == ""


@pytest.mark.parametrize(
    ("command", "out", "mine"),
    [("gap", "t.md", "t.md"), ("gap", "t.csv", "t-ranks.csv"), ("report", ".", "index.html")],
)
def test_only_a_file_that_kobench_wrote_is_replaced(tmp_path, command, out, mine):
    runs = two_languages(tmp_path / "a"), two_languages(tmp_path / "b", "other")
    (tmp_path / mine).write_text("mine")
    assert mine in kobench(command, *runs, "--out", out, cwd=tmp_path, code=2).stderr
    assert (tmp_path / mine).read_text() == "mine"
    (tmp_path / mine).unlink()
    for _ in range(2):
        kobench(command, *runs, "--out", out, cwd=tmp_path)


@pytest.mark.parametrize("command", [["gap"], ["gap", "--json"], ["leaderboard"], ["report"]])
def test_escape_codes_reach_the_terminal_as_text(tmp_path, command):
    name = "a\x1b]0;title\x07\x9b2J\u202e"
    runs = [two_languages(tmp_path / f"{name}{korean}", name, korean) for korean in (12, 13)]
    done = kobench(*command, *runs, *(["--out", tmp_path / name] if command == ["report"] else []))
    assert "\\u001b]0;title" in done.stdout
    assert not set(done.stdout + done.stderr) & set("\x1b\x07\x9b\u202e")
    if "--json" in command:
        assert json.loads(done.stdout)["gaps"][0]["model"].startswith(name)
