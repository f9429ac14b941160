import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kobench.languages.choices import parse_choice, parse_yes_no
from kobench.languages.replies import strip_reasoning

CITIES = ("부산", "서울", "인천", "대구")
ANIMALS = ("A cat", "A dog", "A horse", "An owl")


def lines(text):
    return [line.strip().replace("⏎", "\n") for line in text.strip().splitlines()]


KOREAN_SECOND = lines("""
    B
    b
    Ｂ
    (B)
    정답은 B입니다
    답: 나
    정답은 (나)입니다.
    정답은 ㉯
    나. 서울
    나) 서울
    정답은 B다.
    정답은 B 입니다.
    정답: B
    답 B
    정답은 b입니다
    정답은 (B)예요.
    정답은 **B. 서울**입니다.
    정답은 'B'입니다.
    B입니다. A는 틀렸습니다.
    B요
    B번입니다
    B가 정답입니다
    B가 맞습니다.
    B 같아요
    B인 것 같습니다.
    B라고 생각합니다.
    저는 B를 선택하겠습니다. A는 항구 도시입니다.
    2번
    2
    2 번이요
    ②
    ②번입니다
    정답은 ②입니다.
    정답은 ② 서울입니다.
    정답은 2입니다
    정답은 이 번입니다
    2) 서울
    2. 서울
    보기 2
    두 번째 보기
    두번째요
    둘째 보기입니다
    정답은 두 번째입니다.
    정답은 비입니다
    비
    비 번이요
    비가 정답입니다
    정답은 비, 서울입니다.
    서울
    서울입니다.
    서울이요
    서울특별시입니다
    대한민국의 수도는 서울입니다.
    정답은서울입니다
    부산이 아니라 서울입니다.
    부산 말고 서울
    부산보다 서울이 더 큽니다.
    A가 아니라 B입니다
    정답은 A가 아니라 B입니다.
    정답은 A가 아닙니다. B입니다.
    A와 C는 틀렸고, D도 아닙니다. 따라서 B입니다.
    A, C, D는 오답입니다. B가 맞습니다.
    정답은 A입니다. 아니, 다시 생각해 보니 B입니다.
    정답은 A입니다. 잠깐, 정답은 B입니다.
    A... 아니 B입니다.
    1번은 항구 도시이고 3번은 공항이 있습니다. 정답은 2번입니다.
    다시 한 번 생각해 보면 B입니다
    이번 문제의 정답은 B입니다.
    1번 문제의 답은 B입니다.
    정답은 B입니다. 부산은 항구 도시이고, 인천은 공항 도시입니다.
    B. 서울⏎⏎부산은 제2의 도시입니다.
    A. 부산⏎B. 서울⏎C. 인천⏎D. 대구⏎⏎정답: B
    ① 부산 ② 서울 ③ 인천 ④ 대구 중에서 ②
    부산, 서울, 인천, 대구 중 수도는 서울입니다.
    A. 부산: 수도가 아닙니다.⏎B. 서울: 정답입니다.⏎C. 인천: 항구입니다.
    <think>A일까? 정답은 A.</think>B
    정답은 A 같은데</think>⏎정답은 B입니다.
    비타민 C와는 관계없고 B입니다.
    옳지 않은 것은 B입니다.
    틀린 것은 B입니다. A는 옳습니다.
    정답은 A로 보입니다. 하지만 수도가 아닙니다.⏎최종 정답: B
    A가 맞습니다.⏎정답: B⏎감사합니다.
    B입니다. A는 옳은 설명입니다.
    A는 틀리고 B는 맞습니다.
    처음에는 정답이 A라고 생각했지만, B입니다.
    정답은 B입니다. A가 정답이 되려면 항구여야 합니다.
    A가 정답처럼 보이지만 B가 정답입니다.
    정답은 다음과 같습니다.⏎B. 서울⏎부산은 항구입니다.
    The answer is B.
    答案是B
    答案：B。A不正确。
    正解はBです。
    2番です
""")
KOREAN_UNCLEAR = lines("""
    가 또는 나
    가. 부산 나. 서울
    다. 서울
    다 맞습니다
    (가) 시기의 일입니다
    A. 맞음 C. 맞음
    1. 화자가 웃습니다.⏎2. 차 소리가 납니다.
    잘 모르겠습니다.
    A 또는 B입니다.
    정답은 A와 B입니다.
    정답은 A나 B입니다.
    정답은 A 아니면 B입니다.
    1번 또는 2번
    A일 수도 있고 B일 수도 있습니다.
    B는 아닙니다.
    B는 정답이 아닙니다.
    정답은 B가 아닙니다.
    A, C, D는 틀렸습니다.
    정답은 A입니다. 정답은 B입니다.
    서울인지 잘 모르겠습니다.
    서울대학교
    정답은 E입니다.
    5번
    12번
    비가 오는 날입니다.
    한 번 더 들려주세요.
    두 번 들었습니다.
    이번에는 어렵네요.
    B형 간염
    정답은 B, A는 틀렸습니다.
    B가 맞습니다.⏎정답: 없음
    정답은 A일 수도, C일 수도 있어요
    A. 부산 B. 서울 C. 인천 D. 대구
    ①②③④
    A. 서울
    <think>정답은 B입니다
    부산과 서울
""")
ENGLISH_SECOND = lines(r"""
    B. I considered A. It is too quiet.
    1. Something barks.⏎2. It growls too.⏎So it is a dog.
    B.
    b)
    [B]
    **B**
    ### B
    Option B
    option b
    the answer is b
    The answer is definitely B
    The answer is most likely (B).
    Answer: B
    Answer:⏎⏎B
    **Answer:** B) A dog
    {"answer": "B", "reason": "A is quiet"}
    <answer>B</answer>
    The final answer is $\boxed{\text{B}}$
    A and C look likely at first. \boxed{B}
    A dog
    a dog.
    Dog
    It sounds like a dog barking.
    A dog (B)
    B. A dog
    B - dog
    B: A dog, because a cat does not bark.
    A good guess would be B.
    A loud bark is heard, so the answer is B.
    A bark is heard. B
    I think it's B
    I'd go with B, although A is tempting.
    B is correct. A is wrong.
    B is the best answer, as C is too large.
    A is incorrect, and B is correct.
    It is not A but B.
    It's B, not A.
    The answer is B, not A.
    Not a cat. A dog.
    It is a dog rather than a cat.
    Neither A nor C fits; B does.
    We can rule out A, C and D, which leaves B.
    The answer is A. Wait, no, the answer is B.
    A. Actually, B.
    Answer: A⏎On second thought, B is correct.
    At first the answer is A. But barking is heard. Final answer: B
    The answer is B. If it had hooted, the answer would be D.
    The answer is B. A is actually a quiet animal.
    B⏎⏎Explanation:⏎A. Cats meow.⏎B. Dogs bark.⏎C. Horses neigh.
    A. A cat: meows.⏎B. A dog: barks.⏎C. A horse: neighs.⏎D. An owl: hoots.⏎So, B.
    A) cat - incorrect⏎B) dog - correct⏎C) horse - incorrect
    A. A cat⏎B. A dog⏎C. A horse⏎D. An owl⏎⏎B
    Options: (A) A cat (B) A dog (C) A horse (D) An owl. The answer is (B).
    Answer: B⏎⏎Question: What hoots?⏎Answer: D
    The second option
    B (not A)
    The answer is B. Many people think the answer is A.
    The answer might be B.
    The second one.
    Second.
    It's the second.
    The answer is the second, because it barks.
    The first option is wrong; the second is right.
    I choose the second statement.
    The answer is A, it seems.⏎⏎**Final Answer:** B⏎⏎I hope this helps.
    In the U.S.A. and in Washington D.C., people say B.
    Dogs make vitamin C. B
    The answer is B because a cat meows.
""")
ENGLISH_UNCLEAR = lines("""
    A. Yes C. Yes
    Answer: A. Yes C. Yes
    A. Yes B. No C. Yes D. No
    A: yes; C: yes
    A. the one that purrs C. the one that neighs
    1. Yes 3. Yes
    I don't know.
    A sound is heard.
    The answer is a mystery.
    A or B
    Either B or C.
    A/B
    The answer is A or maybe B.
    The answers are A and B.
    It could be a cat, but it could also be a dog.
    Not B.
    The answer is not B.
    B is incorrect.
    It isn't a dog.
    I can't tell whether it is a dog.
    Is it a dog?
    Select one of the following: A, B, C, or D.
    A. A cat B. A dog C. A horse D. An owl
    A. A cat⏎B. A dog
    A. Cats meow.⏎B. Dogs bark.⏎C. Horses neigh.
    The answer is A. The answer is B.
    The answer is B. Wait, B is wrong.
    (A) A dog
    ABCD
    Dogma
    The answer might be A, or it might be C.
    The answer is B, A and C are wrong.
    It barks, so it is a dog.⏎Final answer: a wolf
    B is correct.⏎Final answer: E
    B is correct.⏎Final answer: A or C
    He finished second.
    First, I hear a sound. Second, it stops.
    It is the second-to-last option.
    √2
    -2
    There is a dog, but none of the options is the source.
    <think>The answer is B.
    Wait a second.
""")


@pytest.mark.parametrize("reply", KOREAN_SECOND)
def test_korean_replies(reply):
    assert parse_choice(reply, CITIES, "ko") == 1
    assert parse_choice(unicodedata.normalize("NFD", reply), CITIES, "ko") == 1


@pytest.mark.parametrize("reply", ENGLISH_SECOND)
def test_english_replies(reply):
    assert parse_choice(reply, ANIMALS, "en") == 1


@pytest.mark.parametrize("reply", ["", "...", *KOREAN_UNCLEAR])
def test_unclear_korean_replies_are_not_guessed(reply):
    assert parse_choice(reply, CITIES, "ko") is None


@pytest.mark.parametrize("reply", ENGLISH_UNCLEAR)
def test_unclear_english_replies_are_not_guessed(reply):
    assert parse_choice(reply, ANIMALS, "en") is None


@pytest.mark.parametrize(
    ("options", "reply", "chosen"),
    [
        ("cat|dog", "A", 0),
        ("cat|dog", "a", 0),
        ("cat|dog", "A cat", 0),
        ("cat|dog", "A dog", 1),
        ("cat|dog", "A is correct", 0),
        ("cat|dog", "The answer is A because it meows.", 0),
        ("cat|dog", "The answer is A given the meow", 0),
        ("cat|dog", "I would pick A here.", 0),
        ("cat|dog", "정답은 에이입니다", 0),
        ("cat|dog", "첫 번째 보기", 0),
        ("cat|dog|owl", "the last option", 2),
        ("cat|dog|owl", "정답은 삼 번입니다", 2),
        ("cat|dog|owl", "씨입니다", 2),
        ("York|New York|New York City", "New York", 1),
        ("York|New York|New York City", "It is New York City.", 2),
        ("Man|Woman", "A woman is speaking.", 1),
        ("인도|인도네시아", "인도네시아입니다", 1),
        ("인도|인도네시아", "인도입니다", 0),
        ("5|15|1.5|2", "15", 1),
        ("5|15|1.5|2", "The answer is 1.5", 2),
        ("5|15|1.5|2", "2", 3),
        ("5|15|1.5|2", "two", 3),
        ("5|15|1.5|2", "2번", 1),
        ("5|15|1.5|2", "3", None),
        ("5|15|1.5|2", "B. 15", 1),
        ("5|-5", "-5", 1),
        ("3|1|2", "② 1", 1),
        ("3|1|2", "정답은 2입니다", 2),
        ("2명|3명|1명", "세 명입니다", 1),
        ("두 명|세 명|한 명", "1명", 2),
        ("3번|1번|2번", "2번", 2),
        ("3번|1번|2번", "두 번 나옵니다", 2),
        ("세 번째|첫 번째|두 번째", "두 번째입니다", 2),
        ("비|눈|바람", "비입니다", 0),
        ("O|A|B", "C. B", 2),
        ("A|B|C", "A sound is heard, like in B", 1),
        ("Vitamin C|Vitamin A|Vitamin D", "Vitamin A", 1),
        ("Vitamin C|Vitamin A|Vitamin D", "It is vitamin C.", 0),
        ("C++|C#|Java", "C#", 1),
        ("x > 2|x < 2", "So x < 2.", 1),
        ("red|blue|Both A and B", "The answer is both A and B.", 2),
        ("red|blue|None of the above", "None of the above.", 2),
        ("아니요|예", "예를 들어 보겠습니다.", None),
        ("아니요|예", "네, 맞습니다.", 1),
        ("아니요|예", "(A) 아니요", 0),
        ("Yes|No", "No, there is no dog.", 1),
        ("Yes|No", "B. No", 1),
        ("He is very late.|He is too careless.", "She thinks the man is too careless.", 1),
        ("a|b|c|d|e|f|g|h|i|j".replace("|", "x|"), "I think it is J.", 9),
        ("a|b|c|d|e|f|g|h|i|j".replace("|", "x|"), "The answer is I.", 8),
        ("same|same|other", "same", 0),
        ("dog|cat|dog", "It is a dog.", 0),
        ("dog|cat|dog", "C. It is a dog.", 2),
        ("dog|cat|dog", "dog or cat", None),
        ("서울|부산|서울", "서울입니다", 0),
        ("an|the|a", "a", 2),
        ("an|the|a", 'The answer is "a".', 2),
        ("an|the|a", "정답은 a입니다.", 2),
        ("an|the|a", "A", 0),
        ("an|the|a", "a)", 0),
        ("an|the|a", "The answer is the.", 1),
        ("an|the|a", "It is a hard question.", None),
        ("an|the|a", "The noun is unclear to me.", None),
        ("cat|dog|owl", "the last", 2),
        ("cat|dog|owl", "세 번째가 정답입니다", 2),
        ("cat|dog|owl", "두 번째를 고르겠습니다", 1),
        ("cat|dog|owl", "마지막 것입니다", 2),
        ("cat|dog|owl", "첫째, 소리가 납니다. 둘째, 그칩니다.", None),
        ("cat|dog|owl", "答案是第二个选项", 1),
        ("cat|dog|owl", "2つ目です", 1),
        ("third|first|second", "It is the second.", 2),
        ("third|first|second", "the second option", 1),
        ("fifth|sixth|ninth", "It is the second.", None),
        ("5번째|6번째|7번째", "세 번째입니다", None),
        ("2|3|2/3", "3분의 2입니다", 2),
        ("2|3|5", "3분의 2입니다", None),
        ("北京|上海", "我认为是上海。", 1),
    ],
)
def test_options_that_invite_confusion(options, reply, chosen):
    assert parse_choice(reply, options.split("|"), "en") == chosen


@pytest.mark.parametrize(
    ("reply", "meaning"),
    [
        ("Yes", True),
        ("**No.**", False),
        ("No, the sentence is not plausible.", False),
        ("Yes, no one disputes it.", True),
        ("Yes it is plausible", True),
        ("Ann lies, so her claim is false. The answer is yes.", True),
        ("No. What Ann says is true.", False),
        ("The sentence is implausible.", False),
        ("Turn left, then right. So the answer is: No", False),
        ("You do not return to the start.\nNo", False),
        ("예", True),
        ("네, 돌아옵니다.", True),
        ("네 맞습니다", True),
        ("정답은 '아니오'입니다.", False),
        ("아니요, 거짓말을 합니다.", False),
        ("아닙니다.", False),
        ("정답은 예입니다", True),
        ("네 걸음을 가면 원점이 아닙니다. 따라서 답은 아니요입니다.", False),
        ("네 걸음 걷습니다.", None),
        ("예를 들어 봅시다.", None),
        ("Yes or no?", None),
        ("예 또는 아니요", None),
        ("I have no idea.", None),
        ("Nobody knows.", None),
        ("<think>yes.", None),
        ("", None),
    ],
)
def test_yes_and_no(reply, meaning):
    assert parse_yes_no(reply) is meaning


def test_hangul_labels_that_the_options_use_are_not_positions():
    assert parse_choice("정답은 (나)입니다", ("(나)", "(가)", "(가)와 (나)"), "ko") == 0
    assert parse_choice("정답은 다입니다", ("가와 나", "나와 다", "가와 다"), "ko") is None


def test_only_thinking_is_stripped():
    assert strip_reasoning("<think>a</think> b <think>c</think>d<|im_end|>") == "b d"
    assert strip_reasoning("x < y and [1] <b>z</b>") == "x < y and [1] <b>z</b>"


PIECES = [
    *"ABCDab12②.,:()\n *-?'",
    "정답은 ",
    "입니다",
    "번",
    "not ",
    " or ",
    "answer is ",
    "서울",
    "세 ",
    "\\boxed{",
    "}",
]


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join),
    st.lists(st.text("ab1 .서울", max_size=4), min_size=2, max_size=5),
)
def test_any_reply_gives_an_option_or_none(reply, options):
    assert parse_choice(reply, options, "ko") in (None, *range(len(options)))
    assert parse_yes_no(reply) in (None, True, False)


@settings(derandomize=True, max_examples=30, deadline=None, database=None)
@given(st.permutations(CITIES), st.integers(0, 3), st.integers(1, 3))
def test_no_position_is_favoured(options, right, step):
    wrong = (right + step) % 4
    for names in ("ABCD", "①②③④", options):
        for template in (
            "{1} 말고 {0}입니다.",
            "{0} is correct. {1} is wrong.",
            "Not {1}. The answer is {0}.",
        ):
            assert parse_choice(template.format(names[right], names[wrong]), options, "ko") == right
        assert parse_choice(f"{names[right]} or {names[wrong]}", options, "ko") is None


@pytest.mark.parametrize(
    ("reply", "chosen"),
    [
        ("남자는 버스를 놓쳤어요.", 0),
        ("버스를 놓쳤기 때문입니다.", 0),
        ("학교에 갑니다.", 1),
        ("슬픕니다.", 2),
        ("학교에 가지 않습니다.", None),
        ("안 슬퍼요.", None),
    ],
)
def test_a_korean_sentence_is_its_option_at_any_speech_level(reply, chosen):
    assert parse_choice(reply, ("버스를 놓쳤다.", "학교에 간다.", "슬프다"), "ko") == chosen
