import csv
import datetime
import io
import json
import unicodedata
import zipfile

import openpyxl
import pandas
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kobench.core.errors import InputError
from kobench.data import ReadOptions
from kobench.data.tables import limits, read_table
from tests.fakes.datasets import write_parquet

CSV = 'id,question,answer\n1,"수도는, 어디?",서울\n2,둘째,3\n'
ROWS = [
    {"id": "1", "question": "수도는, 어디?", "answer": "서울"},
    {"id": "2", "question": "둘째", "answer": "3"},
]
LINES = [json.dumps(row, ensure_ascii=False) for row in ROWS]
FRAME = pandas.DataFrame(ROWS)


def saved(folder, name, content):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def texts(path, *names):
    return [{name: row.text(name) for name in names or ROWS[0]} for row in read_table(path)]


SAME_TABLE = {
    "bom.csv": CSV.encode("utf-8-sig"),
    "cp949.csv": CSV.encode("cp949"),
    "utf16.csv": CSV.encode("utf-16"),
    "utf16-no-mark.csv": CSV.encode("utf-16-le"),
    "nfd.csv": unicodedata.normalize("NFD", CSV),
    "old-mac.csv": CSV.replace("\n", "\r"),
    "semicolons.csv": "id;question;answer\r\n1;수도는, 어디?;서울\r\n2;둘째;3\r\n",
    "hint.csv": "sep=;\nid;question;answer\n1;수도는, 어디?;서울\n2;둘째;3",
    "tabs.csv": "id\tquestion\tanswer\n1\t수도는, 어디?\t서울\n2\t둘째\t3\n",
    "commas.tsv": CSV,
    "titled.csv": "Quiz, second draft,\nby the team,,\n,,\n" + CSV + ",,\n\n",
    "spaced.csv": ' ID , Question ,ANSWER\n1, "수도는, 어디?", 서울\u00a0\n\n2,둘째,3\n',
    "joined.csv": CSV.replace("2,둘", "\ufeffid,question,answer\n2,둘"),
    "fenced.csv": f"```csv\n{CSV}```\n",
    "padded.csv": CSV.replace("서울", "서울\0").replace(", 어", ",\u00a0어"),
    "fenced.jsonl": "```json\n// my quiz\n" + "\n".join(LINES) + "\n```",
    "pandas.csv": FRAME.to_csv(),
    "lines.jsonl": "\ufeff" + "\r\n\r\n".join(LINES),
    "lines.json": "\n".join(LINES),
    "list.jsonl": json.dumps(ROWS, indent=2),
    "list.txt": json.dumps(ROWS).encode("utf-16"),
    "trailing-comma.json": f"[{LINES[0]},\n{LINES[1]},\n]",
    "numbers.jsonl": LINES[0] + '\n{"ID": 2.0, "Question": "둘째", "answer": 3, "note": NaN}',
    "wrapped.json": json.dumps({"version": 2, "data": ROWS}),
    "by-id.json": json.dumps(
        {row["id"]: {"question": row["question"], "answer": row["answer"]} for row in ROWS}
    ),
    "columns.json": FRAME.to_json(),
    "split.json": FRAME.to_json(orient="split"),
    "lists.json": json.dumps(FRAME.to_dict("list")),
}


@pytest.mark.parametrize("name", SAME_TABLE)
def test_every_way_of_saving_a_table_reads_the_same(tmp_path, name):
    assert texts(saved(tmp_path, name, SAME_TABLE[name])) == ROWS


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *(
            (word, "cp949")
            for word in ("한국의 수도는 어디인가요?", "케잌을 먹고 캐치볼을 했다", "溫故知新의 독음은?")
        ),
        *(
            (words, "cp1252")
            for words in (
                "Pokémon São Paulo",
                "Größe",
                "It’s 25°C today and that’s warm for the time of year",
                "¿Dónde está?",
            )
        ),
        ("日本の首都はどこですか", "cp932"),
        ("中国的首都是哪座城市", "gbk"),
        ("Hlavní město České republiky je Praha.", "cp1250"),
        ("Która rzeka jest najdłuższa?", "cp1250"),
        ("Москва это столица", "cp1251"),
    ],
)
def test_a_code_page_is_guessed_and_named_once(tmp_path, capsys, text, encoding):
    path = saved(tmp_path, "a.csv", f"id,answer\n1,{text}\n".encode(encoding))
    assert texts(path, "answer") == texts(path, "answer") == [{"answer": text}]
    assert capsys.readouterr().err.count("is not UTF-8 and was read as") == 1


def test_a_code_page_that_shows_late_in_a_long_file(tmp_path):
    content = "id,answer\n" + "1,plain words that fill the file\n" * 20_000 + "2,한국의 수도는 서울\n"
    *_, last = read_table(saved(tmp_path, "a.csv", content.encode("cp949")))
    assert last.text("answer") == "한국의 수도는 서울"


@pytest.mark.parametrize(
    "content",
    [b"id,answer\n1,The capital is Seoul\0\n", "id,answer\n1,The capital is Seoul\n".encode("utf-16-le")],
)
def test_zero_bytes_in_plain_english_may_be_padding_or_utf_16(tmp_path, content):
    assert texts(saved(tmp_path, "a.csv", content), "answer") == [{"answer": "The capital is Seoul"}]


def test_a_named_encoding_is_obeyed(tmp_path, capsys):
    path = saved(tmp_path, "a.csv", "id,answer\n1,北京\n".encode("gbk"))
    assert [
        next(read_table(path, ReadOptions(encoding=name))).text("answer") for name in ("gbk", "cp949")
    ] == ["北京", "굇쑴"]
    assert not capsys.readouterr().err
    for name, cause in (
        ("utf-8", "is not all in utf-8"),
        ("klingon", "not an encoding"),
        ("hex", "not an encoding"),
    ):
        with pytest.raises(InputError, match=cause):
            next(read_table(path, ReadOptions(encoding=name)))


REFUSED = {
    "empty.csv": ("", "is empty"),
    "header.csv": ("id,question\n\n", "is empty"),
    "empty.json": ("[]", "is empty"),
    "wide.csv": ("id,question,answer\n1,a, b,c\n", "row 2 has more cells"),
    "tall.csv": ('id,question\n1,"a\nb\nc"\n2,a,b\n', "row 3 has more cells"),
    "widest.csv": ("id,question\n" + "," * 20_000, "limit of 16,384 cells"),
    "open-quote.csv": ('id,question\n1,"a\n2,b\n', "row 2: a double quote"),
    "twice.csv": ("id,answer,Answer\n1,a,b\n", "two columns are named 'answer'"),
    "damaged.csv": (CSV.encode() + b"3,\xff,x\n", "is damaged, mixes encodings"),
    "binary.csv": (b"\0" * 64, "not a text file"),
    "broken.jsonl": (LINES[0] + '\n{"id": 2,\n' + LINES[1], "line 2: this is not valid JSON"),
    "cut.json": (f"[{LINES[0]},", "never closed"),
    "scalars.jsonl": ("1\n2\n", "row 1 is not a JSON object"),
    "same-key.json": ('{"a": {"x": 1}, "a": {"x": 2}}', "'a' appears twice"),
    "deep.jsonl": ('{"id": ' + "[" * 100_000, "nested deeper"),
    "nested.jsonl": ('{"id": ' + "[" * 40 + "]" * 40 + "}", "nested deeper"),
    "long.csv": ("id,question\n1," + "a" * (limits.FIELD_CHARACTERS + 1), "longer than the limit"),
    "cut.parquet": (b"PAR1 and no more", "damaged or cut off"),
    "pointer.parquet": ("version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
    "cut.xlsx": (b"PK\x03\x04 and no more", "not a readable XLSX"),
    "old.xls": (b"\xd0\xcf\x11\xe0....", "Save it as .xlsx"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, name):
    content, cause = REFUSED[name]
    with pytest.raises(InputError, match=cause) as raised:
        texts(saved(tmp_path, name, content), "id")
    assert name in str(raised.value)


@pytest.mark.parametrize("questions", [['"Hi" he said', "b", "c"], ['"never closed', "b", 'five inches: 5"']])
def test_a_stray_quote_in_tsv_swallows_no_row(tmp_path, questions):
    content = "id\tquestion\tanswer\n" + "".join(f"{n}\t{text}\tx\n" for n, text in enumerate(questions))
    assert [row.text("question") for row in read_table(saved(tmp_path, "a.tsv", content))] == questions


@pytest.mark.parametrize(
    ("cell", "members"),
    [
        ('["a", "b, c"]', ("a", "b, c")),
        ("['a', \"b's\"]", ("a", "b's")),
        ("['a' 'b'\n 'c']", ("a", "b", "c")),
        ("[“a”, “b”]", ("a", "b")),
        ("[1.0, 2.5]", ("1", "2.5")),
        ("[laughs] yes [sighs]", ("[laughs] yes [sighs]",)),
        ("Paris, France", ("Paris, France",)),
    ],
)
def test_lists_in_cells(tmp_path, cell, members):
    path = saved(tmp_path, "a.csv", pandas.DataFrame({"id": [1], "answer": [cell]}).to_csv(index=False))
    assert next(read_table(path)).texts("answer") == members


def test_a_workbook_reads_as_it_was_typed(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    for title, ids in (("one", [7]), ("two", [8.0])):
        sheet = book.create_sheet(title)
        for line in (
            ["My quiz"],
            [],
            ["ID", "Question", "Answer"],
            [*ids, datetime.datetime(2020, 3, 1), 0.07],
        ):
            sheet.append(line)
        sheet["A4"].number_format, sheet["C4"].number_format = "000", "0%"
    book.save(tmp_path / "a.xlsx")
    assert texts(tmp_path / "a.xlsx") == [
        {"id": n, "question": "2020-03-01", "answer": "7%"} for n in ("007", "008")
    ]
    book["two"]["C4"] = "#N/A"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="cell C4 holds the error #N/A"):
        texts(tmp_path / "a.xlsx")


def test_parquet_numbers_read_as_written(tmp_path):
    pq.write_table(pa.table({"ID": [1.0], "answer": pa.array([0.1], pa.float32())}), tmp_path / "a.parquet")
    assert texts(tmp_path / "a.parquet", "id", "answer") == [{"id": "1", "answer": "0.1"}]


def test_archives_that_expand_too_far_are_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "EXPANSION_FREE_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", " " * 1_000_000)
    pq.write_table(pa.table({"id": ["a" * 1_000_000]}), tmp_path / "a.parquet", compression="zstd")
    for name in ("a.xlsx", "a.parquet"):
        with pytest.raises(InputError, match="expands to"):
            texts(tmp_path / name)


def test_sizes_over_the_limits_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ROW_CHARACTERS", 1000)
    for name, content in (("a.csv", "id\n" + "a," * 1000), ("a.json", '[{"id": "' + "a" * 500_000)):
        with pytest.raises(InputError, match="limit of 1,000 characters"):
            texts(saved(tmp_path, name, content))
    monkeypatch.setattr(limits, "TEXT_FILE_BYTES", 10)
    with pytest.raises(InputError, match="over the limit"):
        texts(saved(tmp_path, "b.csv", CSV))


def test_a_long_json_list_streams_across_reads(tmp_path):
    rows = [{"id": str(number), "question": "가" * (number % 97), "answer": "1e5"} for number in range(4000)]
    assert texts(saved(tmp_path, "a.json", json.dumps(rows))) == rows


CELL = st.text("ab가 ,;|\t\n\"'\\[]{}1", min_size=1, max_size=8).filter(lambda text: text == text.strip())


@settings(derandomize=True, max_examples=120, deadline=None)
@given(st.lists(st.tuples(CELL, CELL), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_what_a_csv_writer_writes_is_read_back(tmp_path_factory, cells, delimiter):
    rows = [
        {"id": str(n), "question": question, "answer": answer} for n, (question, answer) in enumerate(cells)
    ]
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter).writerows([list(rows[0]), *(row.values() for row in rows)])
    folder = tmp_path_factory.mktemp("table")
    assert texts(saved(folder, "a.csv", buffer.getvalue())) == rows
    assert texts(write_parquet(folder / "a.parquet", rows)) == rows


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.binary(max_size=40) | st.text('{}[]",:;\t\n\\a1 id').map(str.encode),
    st.sampled_from(["a.csv", "a.json"]),
)
def test_any_bytes_give_rows_or_an_input_error(tmp_path_factory, content, name):
    try:
        assert list(read_table(saved(tmp_path_factory.mktemp("bytes"), name, content)))
    except InputError as error:
        assert name in str(error)


@pytest.mark.parametrize("ending", ["Which one’s the capital?,Seoul", "Which one is the capital?,②"])
def test_english_that_korean_excel_saved_is_never_read_as_western_letters(tmp_path, ending):
    text = "id,question,answer\n" + "".join(f"{n},Of these large cities: {ending}\n" for n in range(20))
    path = saved(tmp_path, "a.csv", text.encode("cp949"))
    with pytest.raises(InputError, match=r"could be cp949.*--encoding"):
        next(read_table(path))
    assert next(read_table(path, ReadOptions(encoding="cp949"))).text("answer") == ending.split(",")[1]
