import csv
from collections import Counter
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kobench.languages.quantities import changed_numbers, is_negated, numbers_in
from tests.support import shared


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        ("1500000", {"en": "1.5 million", "ko": "150만 명", "ja": "150万人", "es": "1,5 millones"}),
        (
            "120000000",
            {"en": "120,000,000", "ko": "1억 2,000만 원", "ja": "一億二千万円", "es": "120.000.000"},
        ),
        ("2000000000", {"en": "$2B", "ko": "이십억 달러", "ja": "20億", "es": "dos mil millones"}),
        ("6 5", {"en": "June 5th", "ko": "6월 5일", "ja": "六月五日", "es": "cinco de junio"}),
        ("32", {"en": "thirty-two", "ko": "서른두 살", "ja": "３２歳", "es": "treinta y dos"}),
        ("205", {"en": "two hundred and five", "ko": "이백오 명", "es": "doscientos cinco"}),
        ("2 5", {"en": "between two and five", "ko": "2~5개", "es": "entre dos y cinco"}),
        ("3", {"en": "3:00 pm", "ko": "15시", "ja": "15時", "es": "15:00"}),
        ("37 2", {"en": "Article 37(2)", "ko": "제37조 2항"}),
        (
            "",
            {
                "en": "One of the first may march.",
                "ko": "이 사이에 이사 한 사람",
                "ja": "一般に十分",
                "es": "una vez",
            },
        ),
    ],
)
def test_finds_the_same_numbers_in_each_language(values, texts):
    for language, text in texts.items():
        assert numbers_in(text, language, certain=True) == Counter(map(Decimal, values.split())), text


def test_an_uncertain_number_can_still_answer_for_a_certain_one():
    assert numbers_in("이틀 동안", "ko") == {2: 1}
    assert numbers_in("the second war", "en") == {2: 1}


@pytest.mark.parametrize(
    ("language", "negated", "plain", "unclear"),
    [
        ("en", "Which isn’t a fish?", "What is a note under it?", "Name an incorrect one."),
        ("en", "He never came.", "Is it a knot?", "not only fish"),
        ("ko", "물고기가 아닌 것은?", "미국의 불교는 무엇인가요?", "잘못된 것은?"),
        ("ko", "밥을 안 먹었다", "방 안에 연못 사진", "물고기뿐만 아니라"),
        ("ja", "魚ではないものは？", "魚はどれですか？", "魚だけでなく"),
        ("es", "¿Cuál no es un pez?", "¿Cuál es la nota?", "¿Cuál es falso?"),
    ],
)
def test_negation(language, negated, plain, unclear):
    assert [is_negated(text, language) for text in (negated, plain, unclear)] == [True, False, None]


def test_negation_is_unknown_without_rules():
    assert is_negated("Ce n'est pas vrai", "fr") is None


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text("0159.,: 만억천이십일조제万千二〇½٣", max_size=14) | st.text(max_size=14))
def test_certain_numbers_are_among_all_numbers(text):
    for language in ("ko", "ja", "en", "es", "fr"):
        assert numbers_in(text, language, certain=True) <= numbers_in(text, language)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(["9" * 40, "1.5", "0", "half", "hour", "년", "이상", "not", "over", "3"])))
def test_a_text_keeps_its_own_numbers(words):
    text = " ".join(words)
    for language in ("ko", "en"):
        assert changed_numbers(text, language, text, language) == (set(), set())


def test_human_translations_raise_few_alarms():
    with shared("blend-en-ko", "South_Korea_questions.csv").open(encoding="utf-8") as file:
        pairs = [(row["Translation"], row["Question"]) for row in csv.DictReader(file)]
    alarms = sum(
        bool(numbers_in(english, "en", certain=True).keys() - numbers_in(korean, "ko").keys())
        or bool(numbers_in(korean, "ko", certain=True).keys() - numbers_in(english, "en").keys())
        or {is_negated(english, "en"), is_negated(korean, "ko")} == {True, False}
        for english, korean in pairs
    )
    assert alarms / len(pairs) <= 0.01


@pytest.mark.parametrize(
    ("translation", "language", "lost"),
    [
        ("Cái gì nhân 3?", "vi", {150}),
        ("Một trăm năm mươi km nhân ba là bao nhiêu?", "vi", set()),
        ("Was ist das Dreifache von hundertfünfzig km?", "de", set()),
        ("Yini ikhulu namashumi amahlanu kathathu?", "zu", set()),
    ],
)
def test_a_dropped_number_is_found_in_any_language_that_cldr_spells(translation, language, lost):
    assert changed_numbers("What is 150 km times 3?", "en", translation, language) == (lost, set())
