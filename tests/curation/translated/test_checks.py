import asyncio

import pytest

from kobench.core.items import Item
from kobench.curation.measurement import measure
from kobench.curation.settings import BuildSettings
from kobench.curation.translated.checks import check_translation
from tests.support import shared


def codes(english, translated, stated="", language="ko"):
    def item(fields, language):
        fields = {"question": fields} if isinstance(fields, str) else fields
        return Item(
            id="q", source_id="q", language=language, task="choice" if "options" in fields else "qa", **fields
        )

    return {flag.code for flag in check_translation(item(english, "en"), item(translated, language), stated)}


def choice(question, *options):
    return {"question": question, "options": options, "answers": ("A",)}


@pytest.mark.parametrize(
    ("english", "korean"),
    [
        ("What happened in June 1950?", "1950년 6월에 무슨 일이 있었나요?"),
        ("Is 1.5 million more than two thousand?", "150만은 2천보다 큰가요?"),
        ("What does DNA stand for?", "DNA는 무엇의 약자인가요?"),
        ('What does "break the ice" mean?', '"break the ice"는 무슨 뜻인가요?'),
        ("Which of these is not a fruit?", "다음 중 과일이 아닌 것은 무엇인가요?"),
        ("Who makes the iPhone?", "iPhone은 어느 회사가 만드나요?"),
        (choice("Which is water?", "H2O", "CO2"), choice("물은 어느 것인가요?", "H2O", "CO2")),
        (
            {"question": "Is Seoul or Busan bigger?", "answers": ("Seoul",)},
            {"question": "서울과 부산 중 어디가 더 큰가요?", "answers": ("서울",)},
        ),
    ],
)
def test_a_sound_translation_raises_no_alarm(english, korean):
    assert codes(english, korean) == set()


@pytest.mark.parametrize(
    ("english", "korean", "code"),
    [
        ("What happened in 1950?", "1960년에 무슨 일이 있었나요?", "numbers"),
        ("Which of these is not a fruit?", "다음 중 과일인 것은 무엇인가요?", "negation"),
        ("What is the longest river in Peru?", "가장 긴 강은 in Peru 어디인가요?", "leftover_english"),
        ("What is the longest river?", "What is the longest river?", "leftover_english"),
        ("What is the longest river?", " ", "empty"),
        (choice("How far?", "3 km", "5 km"), choice("얼마나 먼가요?", "5km", "3km"), "option_order"),
        (choice("Which?", "turtle", "tortoise"), choice("어느 것인가요?", "거북", "거북"), "options_repeat"),
        (choice("Which?", "cat", "dog"), choice("어느 것인가요?", "고양이"), "option_count"),
        (
            {"question": "What is Korea's capital?", "answers": ("Seoul",)},
            {"question": "한국의 수도 서울은 어디인가요?", "answers": ("서울",)},
            "answer_leak",
        ),
        (
            {"question": "What is Korea's capital?", "answers": ("Seoul",)},
            {"question": "한국의 수도는 어디인가요?", "answers": ("Seoul",)},
            "leftover_english",
        ),
        (
            {"question": "How many legs?", "answers": ("8",)},
            {"question": "다리는 몇 개인가요?", "answers": ("6개",)},
            "answer_key",
        ),
    ],
)
def test_each_kind_of_fault_is_named(english, korean, code):
    assert code in codes(english, korean)


def test_the_translators_own_answer_shows_a_changed_order():
    assert codes(choice("Which?", "cat", "dog"), choice("어느 것인가요?", "개", "고양이"), "고양이") == {
        "answer_key"
    }


def test_english_is_told_from_another_language_in_the_same_alphabet():
    english = "What is the longest river in South America?"
    assert codes(english, "¿Cuál es el río más largo de Sudamérica?", language="es") == set()
    assert codes(english, "¿Cuál es the longest river in Sudamérica?", language="es") == {"leftover_english"}


def test_planted_faults_in_the_public_parallel_questions(tmp_path):
    options = BuildSettings(source=shared("blend-en-ko", "South_Korea_data.json"), out=tmp_path)
    counts = asyncio.run(measure(options, 0, lambda *_: None)).counts
    caught = {kind: count.by_checks / count.cases for kind, count in counts.items()}
    assert caught["nothing planted: translation"] <= 0.03
    assert caught["untranslated question"] == caught["wrong key"] == caught["right option moved"] == 1
    assert min(caught["changed number"], caught["half-translated question"]) >= 0.9
