import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kobench.core.errors import InputError
from kobench.core.items import Constraint, Item
from kobench.core.runs import Answer
from kobench.evaluation.graders import Grader
from kobench.evaluation.metrics.base import MetricSettings
from kobench.evaluation.metrics.ifeval import Checks, IfEval
from kobench.languages.instructions import ARGUMENTS, constraint_problem
from kobench.languages.ko import counting as korean

TYPES = {kind.partition(":")[2]: kind for kind in ARGUMENTS}


def measure(reply, language, *constraints):
    given = tuple(Constraint(type=TYPES.get(kind, kind), arguments=values) for kind, values in constraints)
    item = Item(id="7", source_id="7", language=language, constraints=given)
    return Grader("ifeval", MetricSettings()).by_rules(item, Answer(reply))


def at_least(**arguments):
    return {"relation": "at least", "let_relation": "at least", "capital_relation": "at least", **arguments}


FIRST_WORD = {"num_paragraphs": 2, "nth_paragraph": 2}
# Language, type, arguments, a reply that follows it, and one that does not.
CASES = [
    ("en", "capital_word_frequency", at_least(capital_frequency=2), "WOW, so BIG.", "WELL-KNOWN thing"),
    ("en", "english_capital", {}, "THE SKY IS BLUE.", "EL CIELO ES AZUL Y LA CASA ES ROJA."),
    ("en", "english_lowercase", {}, "the sky is blue.", "The sky is blue."),
    ("en", "repeat_prompt", {"prompt_to_repeat": "Name a fish."}, "name a fish. Cod.", "Cod. Name a fish."),
    ("en", "two_responses", {}, "a\n******\nb", "a\n******\na"),
    ("en", "number_placeholders", {"num_placeholders": 2}, "[name] at [place]", "[name] at [\n]"),
    ("en", "postscript", {"postscript_marker": "P.P.S"}, "Hi.\nP.P.S bye", "Hi.\nP.S. bye"),
    ("en", "constrained_response", {}, "My answer is maybe.", "Maybe."),
    ("en", "json_format", {}, '```json\n{"a": 1}\n```', "{a: 1}"),
    ("en", "multiple_sections", {"section_spliter": "Day", "num_sections": 2}, "Day 1 a Day 2 b", "Day 1 a"),
    ("en", "number_bullet_lists", {"num_bullets": 2}, "**List**\n* a\n- b", "* a\n* b\n* c"),
    ("en", "number_highlighted_sections", {"num_highlights": 2}, "*a* and **b**", "*a* and * *"),
    ("en", "title", {}, "<<Rain>>\nIt falls.", "<< >>\nIt falls."),
    ("en", "existence", {"keywords": ["cat", "C++"]}, "Cats like C++.", "Cats like C."),
    ("en", "forbidden_words", {"forbidden_words": ["cat"]}, "A category.", "A Cat."),
    ("en", "frequency", {"keyword": "go", "frequency": 2, "relation": "less than"}, "Go.", "Go, go."),
    ("en", "letter_frequency", at_least(letter="!", let_frequency=2), "Hi! Ho!", "Hi!"),
    ("en", "response_language", {"language": "de"}, "Das Wetter ist heute sehr schön.", "It is sunny today."),
    ("en", "nth_paragraph_first_word", FIRST_WORD | {"first_word": "Elm"}, 'a\n\n"Elm," b', "a\n\nElms b"),
    ("en", "number_paragraphs", {"num_paragraphs": 2}, "a\n***\nb\n***", "a\n***\n***\nb"),
    ("en", "number_sentences", at_least(num_sentences=2), "Hi. Bye!", "Dr. Kim paid 3.5 dollars."),
    ("en", "number_words", at_least(num_words=3.0), "It's fine.", "Quite fine."),
    ("en", "no_comma", {"num_words": None}, "No pause.", "A, b."),
    ("en", "end_checker", {"end_phrase": "Any questions?"}, '"Done. any questions?"', "Any questions? No."),
    ("en", "quotation", {}, '"Hi"', '"Hi" he said'),
    ("ko", "english_capital", {}, "THE SKY IS BLUE.", "AI는 사람이 만든 기술입니다."),
    ("ko", "forbidden_words", {"forbidden_words": ["사과"]}, "의사과 회사 과장", "사과를 먹어요."),
    ("ko", "forbidden_words", {"forbidden_words": ["AI"]}, "MAIL을 보내요.", "AI는 빨라요."),
    ("ko", "existence", {"keywords": ["인도"]}, "인도에서는 차를 마셔요.", "인도네시아에 가요."),
    ("ko", "frequency", at_least(keyword="꿈", frequency=2), "꿈을 꾸는 꿈이었다.", "팔꿈치를 다친 꿈"),
    ("ko", "letter_frequency", at_least(letter="ㅇ", let_frequency=2), "안녕", "아기"),
    (
        "ko",
        "response_language",
        {"language": "ko"},
        "Google Cloud는 서비스입니다.",
        "Kimchi is what we call 김치.",
    ),
    ("ko", "constrained_response", {}, "제 대답은 '아니요'입니다.", "제 대답은 예측입니다."),
    ("ko", "constrained_response", {"responses": ["그렇습니다."]}, "그렇습니다.", "제 대답은 예입니다."),
    ("ko", "postscript", {"postscript_marker": "P.S."}, "안녕.\n추신: 또 봐.", "추신수는 야구 선수다."),
    ("ko", "postscript", {"postscript_marker": "추추신"}, "안녕.\nP.P.S 또 봐.", "안녕.\n추신: 또 봐."),
    (
        "ko",
        "multiple_sections",
        {"section_spliter": "장", "num_sections": 2},
        "제1장 봄\n제2장 밤",
        "공장 1 공장 2",
    ),
    (
        "ko",
        "multiple_sections",
        {"section_spliter": "Section", "num_sections": 2},
        "섹션 1\n섹션 2",
        "섹션 1",
    ),
    (
        "ko",
        "nth_paragraph_first_word",
        FIRST_WORD | {"first_word": "바다"},
        "가\n\n바다는 넓다",
        "가\n\n큰 바다",
    ),
    ("ko", "end_checker", {"end_phrase": "도와 드릴까요?"}, "더 도와드릴까요?", "도와 드릴까요? 네."),
    ("ko", "quotation", {}, "“안녕”", "“안녕"),
    ("ja", "no_comma", {}, "晴れです。", "今日は、晴れです。"),
    ("ja", "forbidden_words", {"forbidden_words": ["猫"]}, "犬が好きです。", "私は猫が好きです。"),
    ("ja", "constrained_response", {}, "私の答えは「はい」です。", "はい。"),
    ("es", "english_lowercase", {}, "el cielo es azul y la casa es roja.", "El cielo es azul."),
    ("es", "postscript", {"postscript_marker": "P.D."}, "Hola.\nP. D. Adiós", "Hola."),
]


@pytest.mark.parametrize(("language", "kind", "arguments", "follows", "breaks"), CASES)
def test_each_type_tells_replies_apart(language, kind, arguments, follows, breaks):
    assert measure(follows, language, (kind, arguments)).detail["strict"] == [True]
    assert measure(breaks, language, (kind, arguments)).detail["strict"] == [False]


@pytest.mark.parametrize("language", ["en", "ko"])
def test_an_empty_reply_follows_none_of_the_25(language):
    constraints = {kind: arguments for case, kind, arguments, *_ in CASES if case == "en"}
    result = measure(" \n", language, *constraints.items())
    assert (result.statistics, result.unparsed) == ((0, 0, 0, 0, 1, 25), True)


def test_the_score_is_the_mean_of_four_accuracies():
    rows = [
        measure('Sure:\n"Hi"', "en", ("quotation", {}), ("no_comma", {})).statistics,
        measure("a, b", "en", ("no_comma", {})).statistics,
    ]
    totals, metric = np.sum(rows, axis=0), IfEval(MetricSettings())
    assert metric.parts(totals) == pytest.approx(
        {"prompt_strict": 0, "instruction_strict": 100 / 3, "prompt_loose": 50, "instruction_loose": 200 / 3}
    )
    assert metric.aggregate(np.array([totals, 2 * totals])) == pytest.approx([37.5, 37.5])


def test_a_forbidden_word_is_found_before_its_particle():
    rule, reply = ("forbidden_words", {"forbidden_words": ["사과"]}), "사과를 먹어요"
    assert measure(unicodedata.normalize("NFD", reply), "ko", rule).detail["strict"] == [False]


@pytest.mark.parametrize(
    ("kind", "arguments", "named"),
    [
        ("keywords:rhyme", {}, "keywords:rhyme"),
        ("number_words", {"num_words": None, "relation": "at least"}, "num_words"),
        ("number_words", {"num_words": float("nan"), "relation": "at least"}, "num_words"),
        ("number_words", {"num_words": 3, "relation": "이상"}, "relation"),
        ("existence", {"keywords": []}, "keywords"),
        ("letter_frequency", at_least(letter="가나", let_frequency=1), "one character"),
        ("response_language", {"language": "kr"}, "language code"),
    ],
)
def test_what_cannot_be_checked_is_an_error_even_for_an_empty_reply(kind, arguments, named):
    assert named in constraint_problem(Constraint(type=TYPES.get(kind, kind), arguments=arguments))
    with pytest.raises(InputError, match=f"Item 7: .*{named}"):
        measure("", "en", (kind, arguments))


def test_an_item_with_no_instructions_is_an_error():
    with pytest.raises(InputError, match="judge:ifeval"):
        measure("네", "ko")


@pytest.mark.parametrize(
    ("keyword", "text", "count"),
    [
        ("사과", "사과가 있고 사과도 있고 사과입니다. **사과**는 사과예요.", 5),
        ("사과", "회사과 의사과", 0),
        ("바다", "바다다. 바다에서는 바다의 노래", 3),
        ("말", "말을 타지 말고 정말 걸어요", 1),
        ("은", "사람은 금과 은을 좋아한다", 1),
        ("고양", "고양이가 운다", 0),
        ("학교", "대학교에 갔다", 0),
        ("행복", "행복한 하루가 행복을 줍니다", 2),
        ("사랑", "사랑스러운 아이를 사랑해요", 2),
        ("젤다", "젤다는 링크와 젤다를 만났다", 2),
        ("먹다", "밥을 먹었고 또 먹습니다", 2),
        ("아름답다", "아름다운 밤", 1),
        ("공부하다", "어제 공부했어요", 1),
        ("인공지능", "인공 지능은 인공지능이다", 2),
        ("기후 변화", "기후변화와 기후 변화를 본다", 2),
    ],
)
def test_korean_keywords(keyword, text, count):
    check = Checks("ko").frequency
    assert check(text, keyword, count, "at least") and check(text, keyword, count + 1, "less than")


@pytest.mark.parametrize(
    ("language", "text", "words", "sentences"),
    [
        ("ko", "3.5%가 올랐다. 정말요?! 네.", 4, 3),
        ("ko", "1. 물을 끓인다.\n2. 면을 넣는다.\n***", 4, 2),
        ("ko", '그는 "좋아요!" 라고 말했다.', 4, 1),
        ("ko", "2024. 3. 1. 개교했습니다.감사합니다", 4, 2),
        ("ko", "안녕하세요 오늘은 맑습니다 내일은 비가 와요", 6, 3),
        ("ja", "晴れです。「行こう！」と言った。", 11, 2),
        ("es", "¿Vino el Sr. Ruiz? Sí, ayer.", 6, 2),
    ],
)
def test_words_and_sentences(language, text, words, sentences):
    for count, check in (
        (words, Checks(language).number_words),
        (sentences, Checks(language).number_sentences),
    ):
        assert check(text, count, "at least") and check(text, count + 1, "less than")


@pytest.mark.parametrize(
    ("letter", "count"), [("가", 1), ("ㄱ", 4), ("ㅏ", 4), ("ㄲ", 1), ("ㅋ", 2), ("ㄺ", 1)]
)
def test_korean_letters(letter, count):
    assert korean.count_letter("가 각 닭 까 ㅋㅋ", letter) == count


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.text('사과를다 aA1.,!*\n"<>[]-😀\0ㅋ', max_size=40), st.sampled_from(["en", "ko", "ja", "es"]))
def test_whatever_is_followed_strictly_is_followed_loosely(reply, language):
    detail = measure(reply, language, *((kind, arguments) for _, kind, arguments, *_ in CASES)).detail
    assert all(loose >= strict for strict, loose in zip(detail["strict"], detail["loose"], strict=True))


@pytest.mark.parametrize(
    ("language", "prompt", "reply"),
    [
        ("en", "Plan a 500 km trip.", "Plan a 500 kilometers trip."),
        ("ko", "500km 여행을 짜 줘.", "오백 킬로미터 여행을 짜 줘."),
    ],
)
def test_a_prompt_that_was_heard_may_be_repeated_with_its_units_as_said(language, prompt, reply):
    checks = Checks(language, has_audio=True)
    assert checks.repeat_prompt(f"{reply} ...", prompt)
    assert not checks.repeat_prompt(reply.replace("500", "400").replace("오백", "사백"), prompt)
