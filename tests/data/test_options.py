import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kobench.core.items import letter
from kobench.data.answer_keys import resolve_key, split_question
from tests.fakes.datasets import CLOSING

CITIES = ("Seoul", "Busan", "3.50")


@pytest.mark.parametrize(
    ("reference", "key"),
    [
        *[
            (text, 1)
            for text in (
                "B",
                "b",
                "(B)",
                "B.",
                "Ｂ",
                "Busan",
                " busan. ",
                "B. Busan",
                "(2) Busan",
                "②",
                "2번",
            )
        ],
        ("3.5", 2),
        *[(text, None) for text in ("D", "A. Busan", "Daegu", "2", "")],
    ],
)
def test_keys(reference, key):
    assert resolve_key(reference, CITIES) == key


def test_a_letter_that_is_also_another_options_text_is_not_guessed():
    assert resolve_key("A", ("C", "A", "B")) is None
    assert resolve_key("A", ("A", "C", "B")) == 0


@pytest.mark.parametrize(
    ("text", "question", "options"),
    [
        (f"Pick\nA. x\nB. y\n\n{CLOSING}", "Pick", ("x", "y")),
        (f"Pick one A. x B. y C. z D. w {CLOSING}", "Pick one", ("x", "y", "z", "w")),
        (
            "Who has vitamin A. It helps.\nA. Plan B. Now\nB. y",
            "Who has vitamin A. It helps.",
            ("Plan B. Now", "y"),
        ),
        ("Made in the U.S.A. by? A. John B. B. Mary", "Made in the U.S.A. by?", ("John B.", "Mary")),
        ("Which note? A. B. B. C. C. A.", "Which note?", ("B.", "C.", "A.")),
        ("Pick:\nOptions:\n(A) x\n(B) y\nReply with (A) or (B).", "Pick:", ("x", "y")),
        ("Pick\nA. x B. y\nC. z D. w", "Pick", ("x", "y", "z", "w")),
        ("Pick\nA. x\nB. y C. z", "Pick", ("x", "y C. z")),
        ("몇 살? (1)십 대 (2) 이십 대", "몇 살?", ("십 대", "이십 대")),
        ("어디? ① 서울 ② 부산", "어디?", ("서울", "부산")),
        ("어디인가요? 에이, 서울 비, 부산 위 객관식 문제의 정답은?", "어디인가요?", ("서울", "부산")),
        ("Sum?\nA. 1.5\nB. 2. 5\nC. -3", "Sum?", ("1.5", "2. 5", "-3")),
    ],
)
def test_inline_options(text, question, options):
    assert split_question(text) == (question, options)


@pytest.mark.parametrize(
    "text", ["Is vitamin A. good?", "Who was J. B. Priestley?", f"No options. {CLOSING}"]
)
def test_text_without_options_is_left_whole(text):
    assert split_question(text) is None


WORDS = st.lists(st.sampled_from(["cat", "A.", "B.", "(C)", "1.", "U.S.A.", "서울", "2)"]), max_size=3)
PHRASE = WORDS.map(lambda words: " ".join(["the", *words]))


@settings(derandomize=True, max_examples=300, deadline=None)
@given(PHRASE, st.lists(PHRASE, min_size=4, max_size=10), st.sampled_from(["{}. ", "({}) ", "{}) "]))
def test_options_on_their_own_lines_survive_any_labels_inside_them(question, options, form):
    lines = [form.format(letter(index)) + option for index, option in enumerate(options)]
    assert split_question("\n".join([question, *lines, CLOSING])) == (question, tuple(options))
