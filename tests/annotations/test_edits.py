import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kobench.annotations.edits import UnusableEdit, apply_edit, changes_in, editable, tidy
from kobench.core.items import Constraint
from tests.annotations.support import CHOICE, korean

ITEM = korean(1, audio="old.flac", metadata={"duration": 2.0}, origins={"duration": "measured"}, **CHOICE)


def edited(item=ITEM, **changes):
    return apply_edit(item, changes, translated=True)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(), st.lists(st.text(), max_size=4), st.booleans())
def test_a_form_sent_back_untouched_changes_nothing(question, texts, with_options):
    fields = {"options": tuple(texts), "answers": ("A",)} if with_options else {"answers": tuple(texts)}
    item = korean(1, question=question, **fields)
    shown = editable(item, True)
    returned = {
        name: unicodedata.normalize("NFD", text).replace("\n", "\r\n") for name, text in shown.items()
    }
    assert changes_in(returned, item, True) == {}
    assert tidy(tidy(question)) == tidy(question)


@pytest.mark.parametrize("answer", ["B", "b", "(B)", "B.", "부산", "B. 부산"])
def test_a_key_can_be_written_in_several_ways(answer):
    item = edited(answer=answer)
    assert (item.answers, item.audio) == (("B",), "old.flac")


@pytest.mark.parametrize(
    "options", ["A. 서울시\nB. 부산\nC. 대구", "서울시\n부산\n대구", "A)서울시\nB)부산\nC)대구"]
)
def test_spoken_options_that_change_lose_their_audio_and_its_measurements(options):
    item = edited(options=options)
    assert item.options == ("서울시", "부산", "대구")
    assert (item.audio, item.spoken, item.metadata, item.flags) == (None, None, {}, ())
    assert not item.meaning_changed


def test_options_that_are_not_spoken_keep_the_audio():
    assert edited(ITEM.replace(options_spoken=False), options="A. 한양\nB. 부산\nC. 대구").audio == "old.flac"


def test_a_typed_spoken_form_is_said_as_typed():
    item = edited(spoken="일 번 도시는?")
    assert (item.spoken, item.question, item.audio) == ("일 번 도시는?", ITEM.question, None)


def test_reordering_options_under_an_unchanged_key_is_flagged():
    assert [flag.code for flag in edited(options="A. 부산\nB. 서울\nC. 대구").flags] == ["key_moved"]
    assert not edited(options="A. 부산\nB. 서울\nC. 대구", answer="B").flags


def test_removing_a_keyword_that_is_still_checked_is_flagged():
    constraint = Constraint(type="keywords:existence", arguments={"keywords": ["도시"]})
    item = korean(1, constraints=(constraint,))
    assert [flag.code for flag in edited(item, question="어느 마을입니까?").flags] == ["constraint_lost"]
    assert not edited(item, question="어느 도시입니까?").flags


@pytest.mark.parametrize(
    "changes", [{"answer": ""}, {"answer": "A\nB"}, {"answer": "AB"}, {"options": ""}, {"options": "A. 서울"}]
)
def test_an_edit_cannot_leave_an_item_without_a_key(changes):
    with pytest.raises(UnusableEdit):
        edited(**changes)


ALTERED = korean(
    1,
    instruction="수도는 어디인가요?",
    options=("대구", "서울", "부산"),
    answers=("A",),
    metadata={"original_answers": ["B"]},
)


@pytest.mark.parametrize(
    ("changes", "original"),
    [
        ({"options": "서울\n부산\n대구", "answer": "C"}, "A"),
        ({"options": "대구\n서울시\n부산"}, "B"),
        ({"options": "대구\n광주\n부산\n서울"}, "D"),
    ],
)
def test_the_true_answer_of_an_altered_fact_follows_its_option(changes, original):
    assert apply_edit(ALTERED, changes, False).metadata["original_answers"] == [original]


@pytest.mark.parametrize(
    ("item", "changes"),
    [
        (ALTERED, {"answer": "B"}),
        (ALTERED, {"options": "대구\n부산"}),
        (ALTERED, {"options": "부산\n대구\n서울시", "answer": "B"}),
        (korean(1, answers=("Lyon",), metadata={"original_answers": ["Paris"]}), {"answer": "paris"}),
    ],
)
def test_an_altered_fact_cannot_be_corrected_to_the_truth_or_lose_it(item, changes):
    with pytest.raises(UnusableEdit, match="true fact"):
        apply_edit(item, changes, False)
