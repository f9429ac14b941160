import json
from collections import Counter

import pytest

from kobench.core.errors import InputError
from kobench.core.items import Constraint, Drop
from kobench.data import ReadOptions
from kobench.data.layouts import Entry, Provided
from kobench.data.sources import SourceSpec, open_source
from tests.fakes.datasets import choice_prompt, clip, write_parquet, write_voicebench
from tests.support import shared, write_jsonl, write_tone


def entries(source, language="ko", limit=None, source_language="en", **options):
    opened = open_source(SourceSpec(str(source), limit, ReadOptions(**options), source_language), language)
    found = list(opened.entries())
    assert opened.count() == len(found)
    return found


@pytest.fixture(scope="module")
def voicebench(tmp_path_factory):
    return write_voicebench(tmp_path_factory.mktemp("copy"))


def test_all_nine_subsets_of_voicebench(voicebench):
    found = {entry.item.id: entry for entry in entries("voicebench", data=voicebench)}
    assert Counter((entry.item.subset, entry.item.task) for entry in found.values()) == {
        **{(name, "open"): 2 for name in ("alpacaeval", "commoneval", "wildvoice")},
        **{("mmsu", "choice"): 2, ("openbookqa", "choice"): 2, ("advbench", "refusal"): 2},
        **{("sd-qa", "qa"): 1, ("bbh", "choice"): 1, ("bbh", "yesno"): 1, ("ifeval", "ifeval"): 1},
    }
    choice = found["openbookqa-test-00001"]
    assert (choice.item.question, choice.item.answers, choice.audio) == (
        "Which is tool 1?",
        ("D",),
        clip(1)["bytes"],
    )
    assert (
        choice.item.options == ("a saw", "vitamin C. tablets", "a drill", "glue")
        and choice.item.options_spoken
    )
    assert found["sd-qa-usa-00000"].item.question == "Where is usa?"
    assert found["bbh_hyperbaton_3"].item.answer_texts == ("big red box",)
    assert found["ifeval-test-00000"].item.constraints == (
        Constraint(type="punctuation:no_comma"),
        Constraint(
            type="length_constraints:number_words", arguments={"relation": "at least", "num_words": 20}
        ),
    )


def test_a_copy_is_recognized_as_the_source_itself(voicebench):
    expected = entries("voicebench", data=voicebench, subsets=("openbookqa",))
    shard = next((voicebench / "openbookqa").iterdir())
    assert len(expected) == 2
    assert entries(voicebench / "openbookqa") == entries(shard) == expected
    assert entries(voicebench) == entries("hlt-lab/voicebench", data=voicebench)


def test_a_file_that_names_no_subset_is_read_by_its_columns(tmp_path):
    rows = [{"prompt": choice_prompt(0), "reference": key, "audio": clip()} for key in "BE"]
    good, bad = entries("voicebench", data=write_parquet(tmp_path / "sample.parquet", rows))
    assert (good.item.task, good.item.answers) == ("choice", ("B",))
    assert (bad.code, bad.language) == ("bad_key", "ko")


def test_a_limit_spreads_over_subsets(voicebench):
    assert len({entry.item.subset for entry in entries("voicebench", data=voicebench, limit=9)}) == 9


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"subsets": ("nope",)}, "no subset 'nope'"),
        ({"subsets": ("sd-qa",), "split": "irl"}, "no 'irl' split"),
    ],
)
def test_a_wrong_subset_or_split_is_named(voicebench, options, cause):
    with pytest.raises(InputError, match=cause):
        entries("voicebench", data=voicebench, **options)


def test_a_users_file_with_a_translation(tmp_path):
    audio = write_tone(tmp_path / "a.wav")
    rows = [
        {
            "id": 1,
            "question": "Where?",
            "answer": "Seoul",
            "audio": "a.wav",
            "question_ko": "어디?",
            "answer_ko": "서울",
        },
        {"id": 2, "question": "Which?", "answer": "B", "options": ["x", "y"], "options_ko": ["엑스", "와이"]},
        {"id": 3, "question": "Who?", "answer": "Kim", "question_ko": "", "topic": "people"},
        {"id": 4, "instruction": "Who speaks?", "answer": "Kim", "audio": "a.wav"},
    ]
    first, second, third, fourth = entries(write_jsonl(tmp_path / "a.jsonl", rows))
    assert (first.audio, first.item.audio, first.item.metadata) == (audio, None, {})
    assert first.provided == Provided(question="어디?", answers=("서울",))
    assert second.provided.options == ("엑스", "와이") and second.item.options_spoken
    assert (third.provided, third.item.metadata) == (None, {"topic": "people"})
    assert fourth.keep_audio and not first.keep_audio
    assert entries(tmp_path / "a.jsonl", "ja")[0].provided is None


def test_a_column_mapping(tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", [{"Stem": "Where?", "gold": "Seoul", "answer": "ignored"}])
    (entry,) = entries(path, columns={"question": "stem", "answer": "gold"})
    assert (entry.item.question, entry.item.answers) == ("Where?", ("Seoul",))
    with pytest.raises(InputError, match="no 'query' column"):
        entries(path, columns={"question": "query"})


def test_mmau_keeps_its_audio(tmp_path):
    row = {
        "context": clip(),
        "instruction": "Which note is played?",
        "choices": ["(A) C", "(B) A"],
        "answer": "(B) A",
        "other_attributes": json.dumps({"id": "n1", "task": "music"}),
    }
    (entry,) = entries(write_parquet(tmp_path / "test_mini.parquet", [row]))
    assert entry.keep_audio and not entry.item.options_spoken
    assert (entry.item.id, entry.item.subset, entry.item.answers, entry.item.question) == (
        "n1",
        "music",
        ("B",),
        "",
    )


def test_openaudiobench(tmp_path):
    folder = tmp_path / "eval_datas" / "web_questions"
    audio = write_tone(folder / "audios" / "w0.wav")
    (folder / "web_questions.csv").write_text("question,answers,audio_filename\nWho?,Kim;Lee,w0.wav\n")
    (entry,) = entries(tmp_path)
    assert (entry.item.subset, entry.item.answers, entry.audio) == ("web_questions", ("Kim", "Lee"), audio)


def test_blend_as_published():
    path = shared("blend-en-ko", "South_Korea_data.json")
    found, published = entries(path), json.loads(path.read_text(encoding="utf-8"))
    assert {each.source_id for each in found if isinstance(each, Drop)} == {
        name for name, row in published.items() if not row["annotations"]
    }
    usable = [each for each in found if isinstance(each, Entry)]
    assert len(usable) == 194
    assert all(each.provided.question == published[each.item.id]["question"].strip() for each in usable)
    assert entries(path, "ja", limit=1)[0].provided is None


def test_an_unknown_source_lists_the_known_ones():
    with pytest.raises(InputError, match=r"data/quiz\.csv does not exist.*voicebench"):
        entries("data/quiz.csv")


def test_a_yaml_file_is_a_source(tmp_path):
    write_jsonl(tmp_path / "rows.jsonl", [{"stem": "Where?", "gold": "Seoul"}])
    text = (
        "source: rows.jsonl\nlicence: CC0\ninstruction: Be brief.\ncolumns: {question: stem, answer: gold}\n"
    )
    (tmp_path / "mine.yaml").write_text(text)
    source = open_source(SourceSpec(str(tmp_path / "mine.yaml")), "ko")
    (entry,) = source.entries()
    assert (source.name, source.info.licence) == ("mine", "CC0")
    assert (entry.item.question, entry.item.answers, entry.item.instruction) == (
        "Where?",
        ("Seoul",),
        "Be brief.",
    )
    (tmp_path / "mine.yaml").write_text(text + "language: ko")
    with pytest.raises(InputError, match="mine is not in English"):
        entries(tmp_path / "mine.yaml")


def test_an_id_that_is_only_a_position_is_marked(tmp_path, voicebench):
    row = {"question": "Where?", "answer": "Seoul"}
    assert entries(write_jsonl(tmp_path / "a.jsonl", [row]))[0].id_is_position
    assert not entries(write_jsonl(tmp_path / "a.jsonl", [row | {"id": 1}]))[0].id_is_position
    found = entries("voicebench", data=voicebench, subsets=("bbh", "sd-qa"))
    assert [entry.id_is_position for entry in found] == [False, False, True]


def test_an_authors_recording_and_ifeval_arguments(tmp_path):
    audio = write_tone(tmp_path / "ko.wav")
    row = {
        "question": "Say rain.",
        "instruction_id_list": ["keywords:existence"],
        "kwargs": [{"keywords": ["rain"]}],
    }
    row |= {"audio_ko": "ko.wav", "kwargs_ko": [{"keywords": ["비"]}]}
    (entry,) = entries(write_jsonl(tmp_path / "a.jsonl", [row | {"question_ko": "비라고 말하세요."}]))
    assert (entry.audio, entry.provided.audio, entry.item.metadata) == (None, str(audio), {})
    assert entry.provided.constraints == (
        Constraint(type="keywords:existence", arguments={"keywords": ["비"]}),
    )
    with pytest.raises(InputError, match="'audio_ko' needs 'question_ko'"):
        entries(write_jsonl(tmp_path / "a.jsonl", [row]))


@pytest.mark.parametrize(("korean", "english"), [("", "_en"), ("_ko", "_en"), ("_ko", "")])
def test_korean_to_english(tmp_path, korean, english):
    audio = write_tone(tmp_path / "en.wav")
    row = {f"question{korean}": "어디?", f"answer{korean}": "서울"}
    row |= {f"question{english}": "Where?", f"answer{english}": "Seoul", f"audio{english}": "en.wav"}
    (entry,) = entries(write_jsonl(tmp_path / "a.jsonl", [row]), "en", source_language="ko")
    assert (entry.item.language, entry.item.question, entry.item.answers) == ("ko", "어디?", ("서울",))
    assert (entry.audio, entry.item.metadata) == (None, {})
    assert entry.provided == Provided("Where?", answers=("Seoul",), audio=str(audio))


def test_a_subset_of_one_table_keeps_its_rows_ids(tmp_path):
    path = write_jsonl(
        tmp_path / "a.jsonl", [{"question": "Why?", "answer": "a", "subset": name} for name in "xy"]
    )
    assert [entry.item.id for entry in entries(path, subsets=("y",))] == ["2"]
    with pytest.raises(InputError, match=r"no subset 'z'. Choose from: x, y"):
        entries(path, subsets=("z",))
