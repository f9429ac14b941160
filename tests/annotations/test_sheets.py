import csv
import os

import openpyxl
import pytest

from kobench.annotations import builds
from kobench.annotations.ledger import SampleRequest
from kobench.audio.files import read_audio
from kobench.core.errors import InputError
from tests.annotations.support import counts, files_of, items_of, korean, make_build, pull
from tests.support import kobench, kobench_json

AWKWARD = [
    "=1+1",
    "+82",
    "-5",
    "@이름",
    "007",
    "1/2",
    "3월 1일",
    "1e5",
    "MARCH1",
    "$5",
    "TRUE",
    "'인용'",
    "'하나",
    "a\x07b",
    "N/A",
]


def export(build, path, **selection):
    builds.export(build, path, SampleRequest("all", **selection))
    return path


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def fill(path, cells, encoding="utf-8-sig", delimiter=","):
    """Type into a sheet: `cells` maps an item's id to its columns' new values."""
    if path.suffix == ".xlsx":
        book = openpyxl.load_workbook(path)
        header, *rows = book.active.rows
        for row in rows:
            for name, value in cells.get(row[0].value, {}).items():
                row[[cell.value for cell in header].index(name)].value = value
        book.save(path)
        return path
    rows = read_csv(path)
    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(row | cells.get(row["id"], {}) for row in rows)
    return path


@pytest.mark.parametrize(
    ("name", "saved_as"), [("r.xlsx", {}), ("r.csv", {}), ("r.csv", {"encoding": "cp949", "delimiter": ";"})]
)
def test_a_round_trip(build, tmp_path, name, saved_as):
    cells = {
        "q0-ko": {"decision": " Accept", "reviewer": "검수자"},
        "q1-ko": {"decision": "수정", "question": "수도는?", "answer": "서울\n한양"},
        "q2-ko": {"decision": "ｒｅｊｅｃｔ", "reason": "오역"},
        "q3-ko": {"question": "고치는 중"},
    }
    sheet = fill(export(build, tmp_path / name), cells, **saved_as)
    pulled = pull(build, file=sheet)
    assert (counts(pulled), pulled.status.reviewers) == ((1, 1, 1, 1), {"검수자": 3})
    assert "no decision" in pulled.notes[0]
    item = items_of(build)["q1-ko"]
    assert (item.question, item.answers, item.spoken) == ("수도는?", ("서울", "한양"), "읽기: 수도는?")
    before = files_of(build)
    sheet.touch()
    pull(build, file=sheet)
    assert files_of(build) == before
    assert builds.export(build, tmp_path / "rest.csv", SampleRequest()) == 1


@pytest.mark.parametrize("name", ["r.xlsx", "r.csv"])
def test_cells_stay_text_both_ways(tmp_path, name):
    items = [korean(n, question=text, answers=(text,)) for n, text in enumerate(AWKWARD)]
    build = make_build(tmp_path / "b", items)
    sheet = export(build, tmp_path / name)
    if name.endswith(".xlsx"):
        cells = [cell for row in openpyxl.load_workbook(sheet).active.rows for cell in row if cell.value]
        assert {cell.data_type for cell in cells} == {"s"}
        assert "=1+1" in [cell.value for cell in cells]
    else:
        rows = read_csv(sheet)
        assert {row["answer"] for row in rows if not row["answer"].startswith("'")} == {"ab", "N/A"}
        assert read_audio(tmp_path / rows[0]["audio"]).seconds > 0
    cells = {item.id: {"decision": "accept"} for item in items}
    cells["q0-ko"] = {"decision": "edit", "answer": "'=2+2", "question": "'1984'의 저자는?"}
    assert counts(pull(build, file=fill(sheet, cells))) == (len(items) - 1, 1, 0, 0)
    item = items_of(build)["q0-ko"]
    assert (item.question, item.answers) == ("'1984'의 저자는?", ("=2+2",))


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"decision": "maybe"}, "not accept, edit or reject"),
        ({"decision": "accept", "answer": "7"}, "`answer` changed"),
        ({"decision": "accept", "id": "q2-ko"}, "sorted"),
        ({"decision": "accept", "task": ""}, "`task` cell is empty"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_applied(build, tmp_path, cells, message):
    sheet = fill(export(build, tmp_path / "r.csv"), {"q0-ko": {"decision": "reject"}, "q1-ko": cells})
    before = files_of(build)
    with pytest.raises(InputError, match=rf"r\.csv, row \d+: .*{message}"):
        pull(build, file=sheet)
    assert files_of(build) == before


def test_two_peoples_sheets_and_an_adjudicators(build, tmp_path):
    accept, reject = {"decision": "accept"}, {"decision": "reject"}
    one = fill(export(build, tmp_path / "one.csv", overlap=2), {"q0-ko": accept, "q1-ko": accept})
    two = fill(export(build, tmp_path / "two.csv"), {"q0-ko": accept, "q1-ko": reject})
    with pytest.raises(InputError, match="--reviewer"):
        pull(build, file=one)
    pull(build, file=one, reviewer="one")
    assert counts(pull(build, file=two, reviewer="two")) == (1, 0, 0, 3)
    third = fill(export(build, tmp_path / "third.csv"), {"q1-ko": reject})
    with pytest.raises(InputError, match="--reviewer"):
        pull(build, file=third)
    assert counts(pull(build, file=third, reviewer="Two")) == (1, 0, 0, 3)
    assert counts(pull(build, file=third, reviewer="three")) == (1, 0, 1, 2)


def test_an_older_sheet_does_not_undo_a_newer_one(build, tmp_path):
    old = fill(export(build, tmp_path / "old.csv"), {"q0-ko": {"decision": "reject"}})
    new = fill(export(build, tmp_path / "new.csv"), {"q0-ko": {"decision": "accept"}})
    os.utime(old, (1e9, 1e9))
    pull(build, file=new, reviewer="one")
    assert counts(pull(build, file=old, reviewer="one")) == (1, 0, 0, 3)


def test_a_sheet_from_before_a_rebuild_is_stale(build, tmp_path):
    sheet = fill(export(build, tmp_path / "r.csv"), {"q0-ko": {"decision": "accept"}})
    make_build(build.folder, [korean(0, question="새 질문")])
    assert pull(build, file=sheet).status.stale == 1


def test_the_commands(build, tmp_path):
    sheet = tmp_path / "검수.xlsx"
    assert kobench_json("review", "export", build.folder, "--out", sheet)["tasks"] == 4
    fill(sheet, {"q0-ko": {"decision": "accept"}, "q1-ko": {"decision": "edit", "question": "수도는?"}})
    assert (
        "may hold someone's review"
        in kobench("review", "export", build.folder, "--out", sheet, code=2).stderr
    )
    # This build names no synthesizer, so the edit is kept without audio.
    done = kobench("review", "import", build.folder, sheet, "--json", code=1)
    assert done.stdout == '{"accepted": 1, "edited": 1, "rejected": 0, "pending": 2}\n'
    assert "saved but have no audio" in done.stderr
    assert "50.0%" in kobench("review", "status", build.folder).stdout
