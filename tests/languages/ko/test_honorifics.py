import pytest

from kobench.languages.ko.morphemes import honorific_level

# Model-written and model-labelled.
SENTENCES = {
    "합쇼체": """회의는 세 시에 시작합니다.|어디에 가십니까?|이쪽으로 앉으십시오.|도와주셔서 감사합니다|
        저는 학생입니다.|식사는 하셨습니까|내일 다시 오겠습니다.|그건 사실이 아닙니다.|함께 갑시다.|
        정답은 B입니다.|반갑습니다, 여러분.|그는 "빨리 와. 늦었어."라고 말했습니다.|
        옛날에 호랑이가 살았답니다.|잘 부탁드립니다!|무엇을 도와 드립니까?""",
    "해요체": """오늘 날씨가 좋아요.|어디 가세요?|이거 얼마예요|정말 맛있네요!|그렇죠?|같이 갈까요?|
        제가 할게요.|비가 오는데요.|잠깐만 기다려 주세요|수도는 어디인가요?|바빴거든요.|
        어디 가세요, 선생님?|저도요.|늦었으니까요.|아니요.""",
    "반말": """밥 먹었어?|나 지금 집에 가.|이거 뭐야|같이 가자.|빨리 와라.|서울은 한국의 수도이다.|
        어디 가니?|정말 예쁘네.|내가 할게.|그렇지?|고마워|그는 "안녕하세요."라고 말했다.|그게 아니다.|
        내가 맞다니까!|이것은 무엇인가?""",
    None: """서울|대한민국의 수도|3개|Hello there.|알맞은 것을 고르시오.|다음 중 옳은 것은?|수요와 공급|
        민요|비가 오면|""",
}
LABELLED = [(text.strip(), level) for level, texts in SENTENCES.items() for text in texts.split("|")]


def test_level_of_single_sentences():
    wrong = [(text, found) for text, level in LABELLED if (found := honorific_level(text)) != level]
    assert wrong == []


@pytest.mark.parametrize(
    ("text", "level"),
    [("안녕하세요. 저는 학생입니다. 반갑습니다.", "합쇼체"), ("알겠습니다. 내일 봐요.", "해요체")],
)
def test_most_sentences_decide_and_then_the_last(text, level):
    assert honorific_level(text) == level
