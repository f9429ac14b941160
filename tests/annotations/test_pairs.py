"""A review corrects both sides of a pair, or holds the pair until someone has."""

import shutil
from pathlib import Path

import pytest

from kobench.core.builds import Build, held_back
from kobench.core.items import Constraint, Flag, Item
from kobench.curation.quality.checking import check_path
from tests.annotations.support import CHOICE, counts, english, items_of, korean, make_build, pull, push
from tests.annotations.test_corrections import filled
from tests.support import kobench

KEYS = Path(__file__).with_name("keys.jsonl")


@pytest.fixture(scope="module")
def curated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys") / "build"
    kobench("curate", "--source", KEYS, "--out", folder, "--tts", "espeak", "--asr", "none")
    return folder


@pytest.fixture
def keys(curated, tmp_path):
    return Build.open(shutil.copytree(curated, tmp_path / "keys"))


def held(build):
    return set(held_back(build.items(), include_flagged=True))


def answers(build, name):
    items = items_of(build)
    return items[f"{name}-en"].answers, items[f"{name}-ko"].answers


def reviewed(tmp_path, studio, item, source=None, kind="translated", **values):
    build = make_build(tmp_path / "build", [item], kind, sources=[source] if source else ())
    push(build, studio)
    studio.annotate(item.id, "accept", **values)
    pull(build, studio)
    return build


def test_in_a_sheet_a_key_changes_in_both_languages_and_a_free_answer_waits_for_the_other(keys, tmp_path):
    first = {"mc": {"decision": "edit", "answer": "B"}, "lake": {"decision": "edit", "answer": "캔버라"}}
    kobench("review", "import", keys.folder, filled(keys, tmp_path / "1.csv", **first))
    assert (answers(keys, "mc"), held(keys)) == ((("B",), ("B",)), {"lake"})
    assert not any(item.meaning_changed for item in keys.items())
    assert [(fault.code, fault.items) for fault in check_path(keys.folder).faults] == [
        ("keys_disagree", ("lake-ko",))
    ]
    assert "1 corrected on one side only (lake-ko)" in kobench("review", "status", keys.folder).stdout

    kobench("review", "import", keys.folder, filled(keys, tmp_path / "2.csv", lake={"decision": "accept"}))
    assert held(keys) == {"lake"}
    follow = {"decision": "edit", "source_answer": "Canberra"}
    kobench("review", "import", keys.folder, filled(keys, tmp_path / "3.csv", lake=follow))
    for _ in range(2):
        assert answers(keys, "lake") == (("Canberra",), ("캔버라",))
        assert not held_back(keys.items()) and not check_path(keys.folder).faults
        kobench("curate", "--out", keys.folder)


def test_a_corrected_english_question_is_voiced_and_its_translation_checked_against_it(keys, tmp_path):
    before = items_of(keys)
    edit = {"decision": "edit", "source_question": "What was the capital of Australia in 1901?"}
    kobench("review", "import", keys.folder, filled(keys, tmp_path / "1.csv", lake=edit))
    after = items_of(keys)
    assert after["lake-en"].question == edit["source_question"] and "nineteen" in after["lake-en"].spoken
    assert after["lake-en"].audio not in (None, before["lake-en"].audio)
    assert after["lake-ko"].audio == before["lake-ko"].audio
    assert [flag.code for flag in after["lake-ko"].flags] == ["numbers"]


@pytest.mark.parametrize(
    ("values", "expected", "is_held"),
    [
        ({"key": "B"}, ("B", "B"), False),
        ({"source_answer": "C"}, ("C", "C"), False),
        ({"key": "B", "source_key": "C"}, ("C", "B"), True),
        ({"options": "부산\n서울\n대구", "answer": "B"}, ("A", "B"), True),
        ({"options": "서울\n부산\n대구\n광주"}, ("A", "A"), True),
        (
            {"options": "서울\n부산\n대구\n광주", "source_options": "a\nb\nc\nd", "key": "D"},
            ("D", "D"),
            False,
        ),
    ],
)
def test_a_letter_is_carried_over_only_where_it_means_the_same_option(
    tmp_path, studio, values, expected, is_held
):
    build = reviewed(tmp_path, studio, korean(1, **CHOICE), **values)
    assert answers(build, "q1") == tuple((key,) for key in expected)
    assert bool(held(build)) == is_held


@pytest.mark.parametrize(
    ("values", "expected", "is_held"),
    [
        ({"answer": "시드니\n씨드니\nSydney"}, ("시드니", "씨드니", "Sydney"), False),
        ({"answer": "시 드 니."}, ("시 드 니.",), False),
        ({"answer": "캔버라\nSydney"}, ("캔버라", "Sydney"), True),
        ({"source_answer": "Canberra"}, ("시드니", "Canberra"), True),
        ({"answer": "캔버라\nSydney", "source_answer": "Canberra"}, ("캔버라", "Canberra"), False),
    ],
)
def test_a_free_answer_holds_the_pair_when_one_side_alone_changes_meaning(
    tmp_path, studio, values, expected, is_held
):
    item = korean(1, answers=("시드니", "Sydney"))
    build = reviewed(tmp_path, studio, item, english(item, answers=("Sydney",)), **values)
    assert (answers(build, "q1")[1], bool(held(build))) == (expected, is_held)


@pytest.mark.parametrize(
    ("second", "is_held"),
    [
        ({"decision": "same_answer"}, False),
        ({"decision": "edit", "source_answer": "Busan"}, False),
        ({"decision": "edit", "answer": "대구"}, True),
        ({"decision": "edit", "question": "어느 도시입니까?"}, True),
    ],
)
def test_only_the_other_side_or_a_person_who_says_so_frees_a_held_pair(tmp_path, studio, second, is_held):
    build = reviewed(tmp_path, studio, korean(1), answer="부산")
    push(build, studio)
    assert "accept" not in [choice["value"] for choice in studio.task("q1-ko")["data"]["decisions"]]
    studio.annotate("q1-ko", **second)
    pull(build, studio)
    assert bool(held_back(build.items())) == is_held


def test_yes_and_no_are_one_key(tmp_path, studio):
    item = korean(1, task="yesno", answers=("yes",))
    build = reviewed(tmp_path, studio, item, english(item, task="yesno", answers=("yes",)), answer="no")
    assert (answers(build, "q1"), held(build)) == ((("no",), ("no",)), set())


@pytest.mark.parametrize("key", ["yes", "예"])
@pytest.mark.parametrize("edit", [{"answer": "아니요"}, {"source_answer": "No."}])
def test_a_yes_or_no_is_corrected_in_either_languages_words(tmp_path, studio, key, edit):
    item = korean(1, task="yesno", answers=(key,))
    build = reviewed(tmp_path, studio, item, english(item, task="yesno", answers=("yes",)), **edit)
    assert (answers(build, "q1"), held(build)) == ((("no",), ("no",)), set())


@pytest.mark.parametrize(
    ("second", "is_held"),
    [
        ({"decision": "accept"}, True),
        ({"decision": "same_answer"}, False),
        ({"decision": "edit", "source_options": "A. City 1\nB. City 0\nC. City 2"}, False),
    ],
)
def test_moving_another_option_under_the_keys_letter_holds_the_pair(tmp_path, studio, second, is_held):
    build = reviewed(tmp_path, studio, korean(1, **CHOICE), options="A. 부산\nB. 서울\nC. 대구")
    assert held(build) == {"q1"}
    push(build, studio)
    studio.annotate("q1-ko", **second)
    pull(build, studio)
    assert bool(held(build)) == is_held


def instructed(keywords, count=3):
    words = Constraint(type="keywords:existence", arguments={"keywords": keywords})
    bullets = Constraint(type="detectable_format:number_bullet_lists", arguments={"num_bullets": count})
    return {"task": "ifeval", "answers": (), "constraints": (words, bullets)}


ARGUMENTS = "keywords:existence keywords = {}\ndetectable_format:number_bullet_lists num_bullets = {}"


@pytest.mark.parametrize(
    ("values", "in_korean", "in_english"),
    [
        ({"arguments": ARGUMENTS.format("도시 | 마을", 3)}, (["도시", "마을"], 3), (["city"], 3)),
        ({"arguments": ARGUMENTS.format("도시", 4)}, (["도시"], 4), (["city"], 4)),
        ({"arguments": ARGUMENTS.format("도시", 4), "question": "도시 4곳은?"}, (["도시"], 4), (["city"], 3)),
        ({"source_arguments": ARGUMENTS.format("Which", 3)}, (["도시"], 3), (["Which"], 3)),
        ({"arguments": ARGUMENTS.format("도시", "넷")}, (["도시"], 3), (["city"], 3)),
        ({"arguments": "keywords:existence keywords = 마을"}, (["도시"], 3), (["city"], 3)),
    ],
)
def test_ifeval_arguments_are_corrected_and_a_shared_count_follows(
    tmp_path, studio, values, in_korean, in_english
):
    item = korean(1, **instructed(["도시"]))
    items = items_of(reviewed(tmp_path, studio, item, english(item, **instructed(["city"])), **values))
    assert studio.task("q1-ko")["data"]["arguments"] == ARGUMENTS.format("도시", 3)
    assert items["q1-ko"].constraints == instructed(*in_korean)["constraints"]
    assert items["q1-en"].constraints == instructed(*in_english)["constraints"]


def test_check_finds_a_pair_whose_keys_disagree(tmp_path):
    items = [korean(1, **CHOICE), korean(2, **CHOICE, meaning_changed=True), korean(3, answers=("7개",))]
    sources = [*(english(item, answers=("B",)) for item in items[:2]), english(items[2], answers=("8",))]
    faults = check_path(make_build(tmp_path, items, sources=sources).folder).faults
    assert [fault.items for fault in faults if fault.code == "keys_disagree"] == [
        ("q1-en", "q1-ko"),
        ("q3-en", "q3-ko"),
    ]


def about_gender(**fields):
    defaults = {"instruction": "성별은?", "options": ("여성", "남성"), "answers": ("A",), "task": "choice"}
    defaults |= {"metadata": {"gender": "female"}, "origins": {"answers": "corpus"}, "subset": "gender"}
    return Item(id="a", source_id="a", language="ko", **defaults | fields)


@pytest.mark.parametrize(
    ("values", "contradicts"),
    [({"gender": "male"}, True), ({"key": "B"}, True), ({"key": "B", "gender": "male"}, False)],
)
def test_a_native_key_that_contradicts_its_label_is_found_even_once_accepted(
    tmp_path, studio, values, contradicts
):
    build = reviewed(tmp_path, studio, about_gender(), kind="native", **values)
    assert bool(held_back(build.items())) == contradicts
    push(build, studio)
    studio.annotate("a", "accept", **({} if contradicts else values))
    pull(build, studio)
    assert (
        "key_contradicts_label" in [fault.code for fault in check_path(build.folder).faults]
    ) == contradicts


@pytest.mark.parametrize(
    ("values", "confirmed"),
    [
        ({"own": "A"}, True),
        ({"own": "B"}, False),
        ({"own": "cannot_tell"}, False),
        ({"own": "B", "question": "말하는 사람의 성별은?"}, False),
        ({"own": "B", "key": "B"}, True),
    ],
)
def test_only_a_reviewer_who_gave_the_same_answer_confirms_an_estimated_key(
    tmp_path, studio, values, confirmed
):
    flag = Flag(stage="question", code="estimated_key", message="An estimate.")
    item = about_gender(subset="", flags=(flag,), origins={"answers": "measured"})
    build = reviewed(tmp_path, studio, item, kind="native", **values)
    assert (not held_back(build.items())) == confirmed
    if not confirmed:
        push(build, studio)
        studio.annotate("a", "accept", own="A")
        assert counts(pull(build, studio)) == (0, 0, 0, 1)
        studio.annotate("a", "accept", own="A", by="two")
        assert counts(pull(build, studio)) == (1, 0, 0, 0)
