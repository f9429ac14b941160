"""The ways to write one Korean answer: signs, units, acronyms and loanwords."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import islice, product

from kobench.languages.ko.numbers import NATIVE_COUNTERS
from kobench.languages.ko.word_edges import COPULA, PARTICLES
from kobench.languages.word_lists import any_of, word_table

_WORD_ENDS = rf"(?=(?:간|째|쯤)?(?:(?:{PARTICLES}){{0,2}}(?![가-힣])|{COPULA}))"
_PERCENT = re.compile(r"(?<=\d) ?(?:퍼센트|프로(?![그젝세필]))")
_PEOPLE = re.compile(r"(?<=\d) ?사람")
_MINUS = re.compile(r"\b(?:마이너스|영하) ?(?=[\d√])")
_ROOT = re.compile(r"(?<![가-힣])루트 ?(?=\d)")
_POWER = re.compile(
    r"(?<=\d)(?:의 ?(?P<exponent>-?\d+) ?(?:제곱|승)|의? ?(?P<cubed>세)?제곱)(?![미킬센근수])"
)
_FRACTION = re.compile(r"(?<![\d.])(√?\d{1,9}) ?분의 ?(√?\d+)")
_MIXED_NUMBER = re.compile(r"(?<=\d) ?[와과] (?=\d\d?/\d)")
# With 시 and 시간, the half is 30 minutes instead.
_AND_A_HALF = re.compile(r"(?<![\d.])(\d+) ?(?!시)([가-힣]{1,3}) 반(?=[^가-힣]|$|[이입은을의만])")
_HALVED = NATIVE_COUNTERS | {"년", "개월", "주", "초", "분"}
# A unit of two syllables or more becomes its symbol, which English's rules give too. A shorter one is too
# often another word, and 시간 and 퍼센트 have rules of their own.
_UNITS = {name: symbols[0] for name, symbols in word_table("ko", "units").items() if len(name) > 1}
_UNITS = {name: symbol for name, symbol in _UNITS.items() if not name.startswith(("시간", "퍼센트"))}
_UNITS |= {"센티": "cm", "도": "deg", "파운드": "pound", "달러": " dollars", "톤": "t", "몰": "mol"}
_UNITS |= {"달": "개월", "살": "세", "해": "년", "회": "번", "주일": "주", "째": "번째"}
_UNIT = re.compile(rf"(?<=\d) ?({any_of(_UNITS)}){_WORD_ENDS}")
_HALF_HOUR = re.compile(rf"(?<=\d) ?(시간?) ?반{_WORD_ENDS}")
_SPEED = re.compile(r"([시초])속 ?(\d+(?:\.\d+)?) ?(km|mi|m)")
_FAHRENHEIT = re.compile(r"화씨 ?(-?\d+(?:\.\d+)?) ?deg")
_DAY_WORDS = ("하루", "이틀", "사흘", "나흘", "닷새", "엿새", "이레", "여드레", "아흐레", "열흘")
_DAYS = {word: count for count, word in enumerate(_DAY_WORDS, start=1)} | {"보름": 15}
_DAY = re.compile(rf"(?<![가-힣])({any_of(_DAYS)}){_WORD_ENDS}")
_LETTER_NAMES = word_table("ko", "latin_letters")
_DIGIT_NAMES = {"1": "원", "2": "투", "3": "쓰리", "4": "포"}
_LETTER_NAME = any_of({name for names in _LETTER_NAMES.values() for name in names})
# Two syllables with none of these are more often a Korean word: 이유, 오이.
_FOREIGN = re.compile("[티피디큐엔엠엘]|...")
_MOST_ALIASES = 16
# As jamo: tense consonants, vowels that have merged, and a glide after a sibilant.
_PLAIN = str.maketrans("ᄁᄄᄈᄊ째ᅨᅤ", "ᄀᄃᄇᄉ제ᅦᅦ")
_NO_GLIDE = str.maketrans("ᅣᅧᅭᅲᅱ", "ᅡᅥᅩᅮᅵ")
# An unstressed English vowel is written either way: 메시지, 메세지.
_UNSTRESSED = str.maketrans("세베렛켓컨컴럼런턴", "시비릿킷콘콤롬론톤")
# French, Russian and Japanese stops are often written tense: 빠리 for 파리.
_TENSE = str.maketrans("ᄏᄐᄑᄎ", "ᄁᄄᄈᄍ")
_AS_FINAL = {"크": "ᆨ", "트": "ᆺ", "프": "ᆸ"}


def signs(text: str) -> str:
    """Write the words for minus, per cent, roots, powers and fractions as signs, after `numerals`."""
    if not re.search(r"\d", text):
        return text
    text = _AND_A_HALF.sub(_and_a_half, _PERCENT.sub("%", _PEOPLE.sub("명", text)))
    text = _MIXED_NUMBER.sub(" ", _FRACTION.sub(r"\2/\1", _ROOT.sub("√", text)))
    return _POWER.sub(_power, _MINUS.sub("-", text))


def _and_a_half(match: re.Match[str]) -> str:
    return f"{match[1]}.5{match[2]}" if match[2] in _HALVED else match[0]


def _power(match: re.Match[str]) -> str:
    if match["exponent"]:
        return f"^{match['exponent']}"
    return "^3" if match["cubed"] else "^2"


def units(text: str) -> str:
    """Give each unit one name, in a text whose numbers are in digits."""
    text = _DAY.sub(lambda day: f"{_DAYS[day[1]]}일", text)
    text = _UNIT.sub(lambda unit: _UNITS[unit[1]], text)
    text = _SPEED.sub(lambda speed: f"{speed[2]}{speed[3]}/{'h' if speed[1] == '시' else 's'}", text)
    return _FAHRENHEIT.sub(r"\1degf", _HALF_HOUR.sub(r"\1 30분", text)).replace("섭씨 ", "")


def aliases(answer: str) -> Iterator[str]:
    """Yield the other spellings of an acronym or a loanword: DNA is 디엔에이, and 케이크 is 케익."""
    yield from _in_the_other_script(answer)
    if len(answer) == 2:  # too short to compare by sound, but 쥬 and 져 spell nothing else
        yield answer.translate(str.maketrans("주쥬저져초쵸", "쥬주져저쵸초"))
    if re.fullmatch("[가-힣]{1,7}(?!다)[가-힣]", answer):
        for place, syllable in enumerate(answer):
            tense = unicodedata.normalize("NFC", unicodedata.normalize("NFD", syllable).translate(_TENSE))
            yield answer[:place] + tense + answer[place + 1 :]
    if re.fullmatch("[가-힣]{2,}[크트프]", answer):
        closed = unicodedata.normalize("NFC", answer[:-1] + _AS_FINAL[answer[-1]])
        if len(closed) < len(answer):
            yield closed
    elif re.fullmatch("[가-힣]{2,}", answer):
        jamo = unicodedata.normalize("NFD", answer)
        for syllable, final in _AS_FINAL.items():
            if final == jamo[-1]:
                yield unicodedata.normalize("NFC", jamo[:-1] + syllable)


def _in_the_other_script(acronym: str) -> Iterator[str]:
    if re.fullmatch("(?=.*[A-Z])(?:[A-Z][1-4]?|[가-힣 ]){2,8}", acronym) and len(acronym) > 1:
        names = (_LETTER_NAMES.get(letter) or [_DIGIT_NAMES.get(letter, letter)] for letter in acronym)
        for spelled in map("".join, islice(product(*names), _MOST_ALIASES)):
            if _FOREIGN.search(spelled) or not acronym.isascii():
                yield spelled
    elif re.fullmatch(f"(?>{_LETTER_NAME}){{2,8}}", acronym) and _FOREIGN.search(acronym):
        letters = (
            [letter for letter, known in _LETTER_NAMES.items() if name in known]
            for name in re.findall(_LETTER_NAME, acronym)
        )
        yield from map("".join, islice(product(*letters), _MOST_ALIASES))


def by_sound(text: str) -> str:
    """Spell alike the syllables that sound alike: 짜장면 becomes 자장면, and 셰익스피어 세익스피어."""
    return "".join(map(_syllable_by_sound, text))


@cache
def _syllable_by_sound(syllable: str) -> str:
    if not "가" <= syllable <= "힣":
        return syllable
    jamo = unicodedata.normalize("NFD", syllable).translate(_PLAIN)
    plain = unicodedata.normalize("NFC", jamo.translate(_NO_GLIDE) if jamo[0] in "ᄉᄌᄎ" else jamo)
    return plain.translate(_UNSTRESSED)
