"""Speaking, scoring and checking share one reading of numbers."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kobench.languages.ko.numbers import NATIVE_COUNTERS, SINO_COUNTERS, UNITS
from kobench.languages.matching import contains
from kobench.languages.quantities import changed_numbers, numbers_in
from kobench.languages.verbalize import verbalize

quick = settings(derandomize=True, max_examples=200, deadline=None, database=None)
# 조 is also a trillion.
COUNTERS = sorted((NATIVE_COUNTERS | SINO_COUNTERS) - {"조"})
NUMBERS = st.integers(0, 120) | st.integers(0, 10**9)


def is_scored(answer, frame, language):
    return contains(verbalize(frame.format(answer), language).text, answer, language)


@pytest.mark.parametrize("number", [1, 2, 3, 4, 10, 20, 21, 100])
def test_every_korean_counter_is_scored_as_it_is_spoken(number):
    assert [counter for counter in COUNTERS if not is_scored(f"{number}{counter}", "{}입니다.", "ko")] == []


def test_every_korean_unit_is_scored_as_it_is_spoken():
    symbols = {name: symbol for symbol, name in reversed(UNITS.items()) if len(name) > 1 and name != "시간"}
    # A letter such as T is a unit only in a sentence that is about one.
    spoken = [symbol for name, symbol in symbols.items() if name in verbalize(f"7{symbol}", "ko").text]
    assert len(spoken) > 100
    assert [symbol for symbol in spoken if not is_scored(f"7{symbol}", "{}입니다.", "ko")] == []


@quick
@given(NUMBERS, st.sampled_from(COUNTERS), st.sampled_from(["{}", "정답은 {}입니다.", "모두 {}예요"]))
def test_a_spoken_korean_count_is_scored_and_checked(number, counter, frame):
    spoken = verbalize(frame.format(f"{number}{counter}"), "ko").text
    assert contains(spoken, f"{number}{counter}", "ko")
    assert not contains(spoken, f"{number + 1}{counter}", "ko")
    assert number in numbers_in(spoken, "ko")


@quick
@given(
    NUMBERS,
    st.sampled_from(["{}", "-{}", "{}%", "{}.25", "{} km", "√{}", "{}^2"]),
    st.sampled_from([("ko", "정답은 {}입니다."), ("en", "It is {}.")]),
)
def test_a_spoken_number_is_scored(number, shape, sentence):
    language, frame = sentence
    assert is_scored(shape.format(number), frame, language)


@quick
@given(st.integers(1, 12), st.integers(1, 8))
def test_a_spoken_fraction_is_scored_and_its_parts_are_not(top, more):
    for language in ("ko", "en"):
        spoken = verbalize(f"{top}/{top + more}", language).text
        assert contains(spoken, f"{top}/{top + more}", language)
        assert not any(contains(spoken, str(part), language) for part in (top, top + more))


@pytest.mark.parametrize(
    ("reply", "parts", "whole"),
    [
        ("3분의 2입니다", "2 3 3분", "2/3"),
        ("삼분의이", "2 3", "2/3"),
        ("2와 2분의 1입니다", "2 1/2", "2와 1/2"),
        ("루트 3입니다", "3", "√3"),
        ("2루트3", "2 3 √3", "2√3"),
        ("–5입니다", "5", "-5"),
        ("2의 3제곱", "2 3", "2^3"),
        ("두 개 반입니다", "2 2개", "2.5개"),
        ("3만여 명", "3", "30000"),
        ("2 1/2", "2 1/2", "2½"),
        ("three and a half", "3", "3.5"),
        ("two thirds", "2", "2/3"),
        ("one third", "1 3", "1/3"),
        (r"It is $2\sqrt{3}$.", "2 3 √3", "2√3"),
        (r"It is $\frac{\sqrt{3}}{2}$.", "2 3 √3", "√3/2"),
        ("the square root of 3", "3", "sqrt(3)"),
        ("10²", "10 2 102", "10^2"),
        ("3 × 10^8", "3 10 8", "3×10⁸"),
        ("—5", "5", "-5"),
        ("3 over 4", "3 4", "3/4"),
        ("3 / 4", "3 4", "3/4"),
        ("$2/3$", "2 3", "2/3"),
        ("the cube root of 3", "3 √3", "∛3"),
        ("3의 제곱근입니다", "3", "√3"),
        ("두 시간 반입니다", "2 2시간", "2시간 30분"),
        ("3시 30분입니다", "3시", "세 시 반"),
        ("the nineteen twenties", "19 20", "1920s"),
        ("2π", "2", r"2\pi"),
        ("two dozen", "2", "24"),
        ("三分之二", "2 3", "2/3"),
        ("150万人", "150", "1500000"),
    ],
)
def test_part_of_a_number_is_not_the_number(reply, parts, whole):
    assert [part for part in parts.split() if contains(reply, part, "ko")] == []
    assert contains(reply, whole, "ko")


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("1914–1918", "1918"),
        ("The answer – 5", "5"),
        ("four quarters", "4"),
        ("5^^", "5"),
        ("He scored 30 over 4 games.", "30"),
        ("The answer—5", "5"),
        ("3시 반드시 오세요", "3시"),
        ("3 제곱미터입니다", "3"),
        ("2 반 학생입니다", "2"),
        ("헌법 제37조 2항", "37조"),
    ],
)
def test_a_number_beside_other_marks_is_whole(reply, answer):
    assert contains(reply, answer, "ko")


@pytest.mark.parametrize(
    ("reply", "answer"), [("세모입니다", "3"), ("네모", "4"), ("이 시대의 왕", "2"), ("두부", "2")]
)
def test_a_word_that_is_spelled_like_a_count_is_none(reply, answer):
    assert not contains(reply, answer, "ko")


@pytest.mark.parametrize(("language", "translation"), [("ko", "1920년대에"), ("de", "in den 1920er Jahren")])
def test_a_decade_in_words_is_one_number_in_a_translation(language, translation):
    assert changed_numbers("in the nineteen twenties", "en", translation, language) == (set(), set())
