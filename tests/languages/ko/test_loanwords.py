import pytest

from kobench.languages.ko.loanwords import find_loanword

LOANWORDS = """
    Python 파이썬, Java 자바, Google 구글, YouTube 유튜브, computer 컴퓨터, coffee 커피, pizza 피자,
    Microsoft 마이크로소프트, iPhone 아이폰, data 데이터, internet 인터넷, New York 뉴욕, London 런던,
    machine learning 머신 러닝, Facebook 페이스북, Linux 리눅스, chocolate 초콜릿, energy 에너지,
    station 스테이션, DNA 디엔에이
"""


def spellings(text, word):
    return [text[start:end] for start, end in find_loanword(text, word)]


@pytest.mark.parametrize("pair", LOANWORDS.split(","))
def test_a_loanword_is_found_in_either_script(pair):
    english = "".join(character for character in pair if character.isascii()).strip()
    korean = pair.strip().removeprefix(english).strip()
    assert spellings(f"저는 {korean}에서 {korean}입니다", english) == [korean, korean]
    assert spellings(f"저는 {english}에서", korean) == [english]


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("비싼 파이프", "Python"),
        ("Python", "Python"),
        ("파이썬", "파이썬"),
        ("자바스크립트", "Java"),
        ("고", "go"),
    ],
)
def test_other_words_and_the_same_script_are_not_found(text, word):
    assert find_loanword(text, word) == []
