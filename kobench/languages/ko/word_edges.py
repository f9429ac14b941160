"""Where a Korean word ends and its particles begin: 서울 in 서울입니다, but not 인도 in 인도네시아."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from kobench.languages.ko.morphemes import tokenize

PARTICLES = (
    "에서|에게|한테|께서|으로|부터|까지|처럼|보다|밖에|마다|이나|이랑|이라는|라는|이란"
    "|[은는이가을를의에로와과도만랑나뿐요]"
)
COPULA = (
    "입니[다까]|이십니[다까]|이세요|이셨|이?었[다어습던고으지죠]|였[다어습던고으지죠]|이에요|이?예요|에요|이?라고|이?므로|이?지만|인데|이?네요|이?군요|이?겠|임[에이을]"
    "|(?:이?[다죠며고요]|이?지요|이야|이?라서|임|인|일)(?![가-힣])"
)
# No noun goes on like this, so the analyzer, which takes seconds to load, is not needed.
_SURE_ENDING = re.compile(
    "들?(?:입니[다까]|이었[다어습던고으]|였[다어습던고으]|이에요|예요|이라고|(?:에서|에게|으로|부터|까지)[는도의]?(?![가-힣])|[는를](?![가-힣]))"
)
_ANY_ENDING = re.compile(f"들?(?:(?:{PARTICLES}){{1,3}}(?![가-힣])|(?:{PARTICLES})?(?:{COPULA}))")
# These add a rank or a kind to a name, which still names the same thing.
_TITLE = re.compile(
    "특별자치[시도]|특별시|광역시|대통령|대왕|장군|선생님?|박사|교수|선수|작가|감독"
    "|산맥|사막|호수|반도|대륙|해협|폭포|운하|고원|화산|시대|왕조|왕국|제국|여왕|황제|문명"
    "|[시도님씨분적색강산섬호해왕궁탑족]"
)
_VERB_SUFFIX = re.compile("하(?:[다고는며여면지]|기(?![가-힣]))|합니다|해요|했|한다")
_WORD_SUFFIXES = ("들", "님", "쯤", "씩", "째", "간", "여", "짜리", "경", "끼리")
_HANGUL = re.compile("[가-힣]*")
_MINUTES = re.compile(
    rf"(?:(?<=[\d ]시)|(?<=[\d ]시간)|(?<=\d) ?시간?) ?(?:(?:[1-9]\d?|[일이삼사오육칠팔구십]{{1,3}}) ?분|반)"
    rf"(?:[경쯤간]|(?:{PARTICLES}){{0,2}}(?![가-힣])|{COPULA})"
)
_CONTEXT = 60


@lru_cache(maxsize=4096)
def _tokens(text: str) -> tuple[Any, ...]:
    return tuple(tokenize(text))


def _around(text: str, at: int) -> tuple[tuple[Any, ...], int]:
    start = max(0, at - _CONTEXT)
    return _tokens(text[start : at + _CONTEXT]), at - start


def _is_grammar(token: Any) -> bool:
    return bool(
        token.tag.startswith(("J", "E", "VCP")) or (token.tag == "XSN" and token.form in _WORD_SUFFIXES)
    )


def word_end(text: str, start: int, end: int) -> int | None:
    """Find where the written word ends, or None if `text[start:end]` is not its whole stem."""
    rest = _HANGUL.match(text, end)
    assert rest is not None
    if not rest[0] or _SURE_ENDING.match(text, end):
        return rest.end()
    title = _TITLE.match(text, end) if end - start > 1 else None
    if title and (title.end() == rest.end() or _ANY_ENDING.match(text, title.end())):
        return rest.end()
    if end - start > 1 and _VERB_SUFFIX.match(text, end):
        return rest.end()
    could_end = _ANY_ENDING.match(text, end)
    # A long name that has a noun's shape by chance (고양이 from 고양) is rare; a misread one is not.
    if could_end and (end - start > 2 or not "가" <= text[end - 1] <= "힣"):
        return rest.end()
    tokens, at = _around(text, end)
    for token in tokens:
        if token.start < at < token.end:
            return rest.end() if could_end and (token.oov or token.start > at - (end - start)) else None
        if token.start >= at:
            # One syllable that makes a verb is seldom the noun: 말해 주세요.
            makes_a_verb = token.tag in ("XSV", "XSA") and end - start > 1
            return rest.end() if _is_grammar(token) or makes_a_verb else None
    return None


def time_goes_on(text: str, end: int) -> bool:
    """Tell whether minutes follow the hours that end here, so that they are only part of a time: 3시 반."""
    return bool(_MINUTES.match(text, end))


def is_a_noun(text: str, at: int) -> bool:
    """Tell whether one syllable is a noun: not the verb of 해 드릴, nor the counter of 두 배."""
    if not re.search(r"[가-힣\d] $", text[max(0, at - 2) : at]) and not re.match(
        r"\S* [가-힣]", text[at : at + 9]
    ):
        return True
    tokens, place = _around(text, at)
    before = [token.tag for token in tokens if token.end <= place]
    tag = next((token.tag for token in tokens if token.start <= place < token.end), "N")
    is_named = bool(_SURE_ENDING.match(text, at + 1)) or (tag.startswith("N") and tag != "NNB")
    return is_named and before[-1:] not in (["MM"], ["NR"], ["SN"])


def starts_word(text: str, start: int) -> bool:
    """Tell whether a word begins inside a run of Hangul because a space was left out: 정답은서울."""
    if text[start - 1] not in "은는이가을를의에서로와과도한인된던고":
        return False
    tokens, at = _around(text, start)
    before = [token for token in tokens if token.start < at]
    return bool(before) and before[-1].end == at and before[-1].tag.startswith(("J", "E"))


def content_words(text: str) -> list[str]:
    """List the morphemes that carry meaning, without particles, endings or the copula."""
    return [
        token.form
        for token in _tokens(text)
        if not _is_grammar(token) and token.tag not in ("XSV", "XSA") and any(map(str.isalnum, token.form))
    ]


def conjugated(text: str, sentence: str) -> Iterator[tuple[int, int]]:
    """Find where the text states the sentence with another ending: 놓쳤습니다 for 놓쳤다."""
    opening = sentence.rpartition(" ")[0].replace(" ", "")
    if opening not in text.replace(" ", "") or not is_predicate(sentence):
        return
    morphemes = _tokens(sentence.rstrip(".! ") + ".")
    last_ending = max(at for at, token in enumerate(morphemes) if token.tag == "EF")
    stem = [token.form for token in morphemes[:last_ending]]
    tokens = _tokens(text)
    forms = [token.form for token in tokens]
    for first, ending in enumerate(tokens[len(stem) :]):
        end = first + len(stem)
        is_stated = ending.tag == "EF" or forms[end : end + 2] == ["기", "때문"]
        if forms[first:end] == stem and is_stated and forms[first - 1 : first] not in (["안"], ["못"]):
            yield tokens[first].start, ending.end


def is_predicate(text: str) -> bool:
    """Tell whether the text ends in a verb or a copula, whose ending a reply may change: 달린다."""
    if not text.rstrip(".! ").endswith(("다", "요")) or len(text) < 2:
        return False
    tags = [token.tag for token in _tokens(text.rstrip(".! ") + ".")]
    return "EF" in tags[-3:] and (
        "VCP" not in tags[-3:] or bool(re.search("(?:입니다|이다|이에요|예요)\\W*$", text))
    )
