import unicodedata
from pathlib import Path

import pytest

from kobench.audio.files import read_audio
from kobench.core.errors import InputError
from kobench.data.benchmarks import BenchmarkSpec, load_benchmarks
from tests.fakes.datasets import clip, write_parquet
from tests.support import write_jsonl, write_tone

CITIES = ["Seoul", "Busan", "Daegu"]


def read_items(path, language=None):
    return load_benchmarks(BenchmarkSpec((str(path),), language=language))[0].items()


def items(folder, *rows):
    rows = [{"id": number, "question": "Where?", **row} for number, row in enumerate(rows)]
    return list(read_items(write_jsonl(folder / "a.jsonl", rows)))


def test_the_contracts_columns(tmp_path):
    write_tone(tmp_path / "clips" / "a.wav")
    row = {
        "answer": ["서울", "Seoul"],
        "audio": "clips\\a.wav",
        "Source ID": 7.0,
        "language": "KO",
        "age": 30,
    }
    (item,) = items(tmp_path, row | {"instruction": "Be brief."})
    assert (item.id, item.source_id, item.language, item.task) == ("0", "7", "ko", "qa")
    assert (item.answers, item.instruction, item.metadata) == (("서울", "Seoul"), "Be brief.", {"age": 30})
    assert item.audio == str(tmp_path / "clips" / "a.wav")


@pytest.mark.parametrize(
    "columns",
    [
        {"options": CITIES},
        {"choices": {"text": CITIES, "label": list("ABC")}},
        {"options": {"B": "Busan", "A": "Seoul", "C": "Daegu"}},
        {"options": ["A. Seoul", "B. Busan", "C. Daegu"]},
        *({"options": separator.join(CITIES)} for separator in ("|", "; ", "\n", ", ")),
        {"options": "(A) Seoul (B) Busan (C) Daegu"},
        dict(zip("ABCD", [*CITIES, None], strict=True)),
        {f"Option {number}": city for number, city in enumerate(CITIES, start=1)},
    ],
)
def test_options_in_any_shape(tmp_path, columns):
    (item,) = items(tmp_path, {"answer": "Busan", **columns})
    assert (item.task, item.options, item.answers, item.metadata) == ("choice", tuple(CITIES), ("B",), {})


@pytest.mark.parametrize(("other", "key"), [("C", "A"), ("Daegu", "B")])
def test_other_rows_settle_an_answer_that_is_a_letter_and_a_text(tmp_path, other, key):
    found = items(tmp_path, {"options": ["C", "A"], "answer": "A"}, {"options": CITIES, "answer": other})
    assert [item.answers for item in found] == [(key,), ("C",)]


@pytest.mark.parametrize(("answers", "keys"), [((0, 1), "AB"), ((3, 1), "CA")])
def test_positions_count_as_the_file_shows(tmp_path, answers, keys):
    found = items(tmp_path, *({"options": CITIES, "answer": answer} for answer in answers))
    assert "".join(item.answers[0] for item in found) == keys


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([{"answer": "a", "id": 1}, {"answer": "b", "id": "1"}], "row 2: duplicate id '1'"),
        ([{"answer": "a"}, {"answer": "b", "id": ""}], "row 2: the id is blank"),
        ([{"answer": "a", "audio": "gone.wav"}], "row 1: the audio file 'gone.wav' does not exist"),
        ([{"answer": "Jeju", "options": CITIES}], "'Jeju' is none of the options"),
        ([{"answer": "3", "options": ["1", "2", "4"]}], "'3' is none of the options"),
        ([{"answer": "A", "options": ["C", "A"]}], "both one option's letter and the text"),
        ([{"answer": 1, "options": CITIES}], "from 0 or from 1"),
        ([{"answer": ["A", "B"], "options": CITIES}], "name the options A and B"),
        ([{"answer": "B", "options": ["x", "", "z"]}], "option 2 is blank"),
        ([{"answer": "A", "options": '["x", "y"'}], "should be a list"),
        ([{"answer": "A", "task": "choice"}], "needs 'options'"),
        ([{"answer": "a", "task": "poem"}], "'poem' is not a task"),
        ([{"answer": " "}], "the answer is blank"),
        ([{"solution": "a"}], "no 'answer' column among: id, question, solution"),
        ([{"answer": {"text": "a"}}], "'answer' should be text"),
        ([{"answer": "a", "question": ""}], "neither a question nor audio"),
        ([{"answer": "a", "turns": [7]}], "'turns' should be a list"),
        ([{"instruction_id_list": ["a", "b"], "kwargs": [{}]}], "list of 2 objects"),
    ],
)
def test_a_bad_row_is_named(tmp_path, rows, cause):
    with pytest.raises(InputError, match=cause):
        items(tmp_path, *rows)


def test_a_bar_separates_aliases_except_in_formulas(tmp_path):
    found = items(tmp_path, *({"answer": text} for text in ("서울 | Seoul", "P(A|B)", "|x|")))
    assert [item.answers for item in found] == [("서울", "Seoul"), ("P(A|B)",), ("|x|",)]


def test_zero_and_false_are_answers(tmp_path):
    assert [item.answers for item in items(tmp_path, {"answer": 0}, {"answer": False})] == [
        ("0",),
        ("false",),
    ]


def test_one_id_may_serve_two_languages(tmp_path):
    found = items(tmp_path, *({"id": "x", "answer": "a", "language": code} for code in ("en", "ko")))
    assert [(item.source_id, item.language) for item in found] == [("x", "en"), ("x", "ko")]


def test_transcripts_without_answers_are_asr(tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", [{"id": 1, "sentence": "[noise] a | b", "speaker": "s"}])
    (item,) = read_items(path, "en")
    assert (item.task, item.answers, item.metadata) == ("asr", ("[noise] a | b",), {"speaker": "s"})


def test_decomposed_hangul_file_names_are_found(tmp_path):
    on_disk = write_tone(tmp_path / unicodedata.normalize("NFD", "녹음") / "질문.wav")
    (item,) = items(tmp_path, {"answer": "a", "audio": unicodedata.normalize("NFD", "녹음/질문.wav")})
    assert Path(item.audio).samefile(on_disk)


def test_embedded_audio_is_named_by_its_content(tmp_path):
    row = {"id": "../../x", "answer": "a", "audio": clip(3) | {"path": "../../y.wav"}}
    (item,) = read_items(write_parquet(tmp_path / "in" / "a.parquet", [row]))
    assert Path(item.audio).is_relative_to(tmp_path / "kobench-cache" / "audio")
    assert Path(item.audio).read_bytes() == clip(3)["bytes"]


def test_dialogues(tmp_path):
    audio = str(write_tone(tmp_path / "1.wav"))
    first = {"question": "I am Mina.", "audio": "1.wav", "reply": "Hello."}
    chat = [
        {"role": "user", "content": "I am Mina.", "audio": "1.wav"},
        {"role": "assistant", "content": "Hello."},
    ]
    for item in items(
        tmp_path,
        {"question": "Who am I?", "answer": "Mina", "turns": [first]},
        {"question": "Who am I?", "answer": "Mina", "turns": chat},
        {"question": None, "turns": [first, {"question": "Who am I?", "answer": "Mina"}]},
    ):
        assert (item.question, item.answers) == ("Who am I?", ("Mina",))
        assert [(turn.question, turn.audio, turn.reply) for turn in item.turns] == [
            ("I am Mina.", audio, "Hello.")
        ]


def test_altered_facts(tmp_path):
    audio = str(write_tone(tmp_path / "o.wav"))
    extra = {"original_audio": "o.wav", "original_answers": "Daegu", "evidence_quartile": "2"}
    (item,) = items(tmp_path, {"options": CITIES, "answer": "A", **extra})
    assert item.metadata == {"original_audio": audio, "original_answers": ["C"], "evidence_quartile": 2}


def test_a_segment_is_cut_from_the_whole_of_a_streamed_recording(tmp_path):
    content = write_tone(tmp_path / "talk.wav", seconds=3).read_bytes()
    rate = read_audio(content).rate
    (tmp_path / "talk.wav").write_bytes(content[:40] + (2 * rate).to_bytes(4, "little") + content[44:])
    row = {"question": "Why?", "answer": "a", "audio": "talk.wav", "offset": 0.5, "duration": 2}
    (benchmark,) = load_benchmarks(BenchmarkSpec((str(write_jsonl(tmp_path / "a.jsonl", [row])),)))
    assert read_audio(Path(next(benchmark.items()).audio)).seconds == 2
