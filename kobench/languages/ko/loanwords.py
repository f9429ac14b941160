"""The ways to write a foreign word in Korean: 디엔에이 for DNA, 케익 for 케이크, and 파이썬 for Python."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import islice, product

from kobench.languages.ko.morphemes import word_end
from kobench.languages.language import any_of, word_table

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


# How Korean writes each English spelling, as the jamo that can open or close a syllable.
_CONSONANTS = {
    "tch": "ᄎ",
    "sh": "ᄉ",
    "ch": "[ᄎᄏᄉᄒᆨ]",
    "th": "[ᄉᄊᄃᄐ]",
    "ph": "[ᄑᆸ]",
    "gh": "[ᄑᄀ]?",
    "ck": "[ᄏᆨ]{1,2}",
    "ng": "(?:ᆼ[ᄀ]?|ᆫᄌ)",
    "dg": "ᆺ?ᄌ",
    "ts": "(?:ᄎ|ᆺᄉ|트ᄉ)",
    "ds": "(?:ᄌ|드ᄉ)",
    "b": "[ᄇᄈᆸ]",
    "c": "[ᄏᄁᆨᄉᄊ]",
    "d": "[ᄃᄄ]",
    "f": "[ᄑᄒ]",
    "g": "[ᄀᄁᆨᄌ]",
    "h": "ᄒ?",
    "j": "ᄌ",
    "k": "[ᄏᄁᆨ]",
    "l": "(?:ᆯᄅ?|ᄅ)",
    "m": "(?:ᆷᄆ?|ᄆ)",
    "n": "(?:ᆫᄂ?|ᄂ|ᆼ)",
    "p": "[ᄑᄈᆸ]",
    "q": "ᄏ",
    "r": "ᄅ",
    "s": "[ᄉᄊᄌ]",
    "t": "[ᄐᄄᆺᄎ]",
    "v": "ᄇ",
    "x": "(?:ᆨ[ᄉᄊ]|크ᄉ|ᄌ)",
    "z": "[ᄌᄎ]",
}
_VOWELS = {"a": "ᅡᅢᅥᅦᅩᅣᅧᅪᅫᅯᅰ", "e": "ᅦᅢᅵᅥᅨᅧᅰᅯᅱ", "i": "ᅵᅥᅧᅱ", "o": "ᅩᅥᅡᅮᅭᅧᅯ", "u": "ᅮᅲᅥᅧᅱ", "y": "ᅵ", "w": "ᅮᅲ"}
_SPELLING = re.compile(rf"[aeiouyw]+|{'|'.join(_CONSONANTS)}")
_LATIN_WORD = re.compile("[A-Za-z]+")
_HANGUL_WORD_START = re.compile("(?<![가-힣])[가-힣]")
# One syllable is too often another word as well.
_FEWEST_SYLLABLES = 2
_MOST_LETTERS = 40


def find_loanword(text: str, word: str) -> list[tuple[int, int]]:
    """List the start and end of each place where the text has the word in the other script.

    It goes by spelling, so it finds 파이썬 for Python and the reverse, but misses 파리 for Paris.
    """
    if len(word) > _MOST_LETTERS:
        return []
    if re.fullmatch("[A-Za-z][A-Za-z -]+", word):
        return list(_in_hangul(text, word))
    if re.fullmatch("[가-힣][가-힣 ]+", word):
        return list(_in_latin_letters(text, word))
    return []


def _in_hangul(text: str, english: str) -> Iterator[tuple[int, int]]:
    for start in (match.start() for match in _HANGUL_WORD_START.finditer(text)):
        for end in range(start + _FEWEST_SYLLABLES, min(len(text), start + 2 * len(english) + 1) + 1):
            korean = text[start:end]
            if korean[-1] != " " and _sounds_like(korean, english) and word_end(text, start, end):
                yield start, end
                break


def _in_latin_letters(text: str, korean: str) -> Iterator[tuple[int, int]]:
    words = list(_LATIN_WORD.finditer(text))
    for index, first in enumerate(words):
        # 뉴욕 is two words in English.
        for last in words[index : index + korean.count(" ") + 2]:
            phrase = text[first.start() : last.end()]
            if re.fullmatch("[A-Za-z -]+", phrase) and _sounds_like(korean, phrase):
                yield first.start(), last.end()
                break


def _sounds_like(korean: str, english: str) -> bool:
    syllables = korean.replace(" ", "")
    if english.isupper() and syllables in _letter_names(english):
        return True
    jamo = unicodedata.normalize("NFD", syllables).replace("ᄋ", "")
    # A pattern is slow to compile, so the first sound is compared first.
    opening = _SPELLING.match(english.lower())
    if opening and opening[0] in _CONSONANTS and not re.match(_CONSONANTS[opening[0]], jamo):
        return False
    return bool(_as_jamo(english.lower()).fullmatch(jamo))


@lru_cache(maxsize=1024)
def _letter_names(acronym: str) -> frozenset[str]:
    return frozenset(_in_the_other_script(acronym))


@lru_cache(maxsize=4096)
def _as_jamo(english: str) -> re.Pattern[str]:
    """Compile a pattern for the ways in which Korean could write the English words."""
    parts = []
    for word in _LATIN_WORD.findall(english):
        word = re.sub(r"([^aeiouc])\1", r"\1", re.sub("[ts]i(?=on)", "sh", word.replace("wh", "w")))
        word = re.sub("a(?=[cgt]e$)", "ai", word)  # message and chocolate end in the sound of i
        spellings = _SPELLING.findall(word.replace("cc", "kc" if re.search("cc[ei]", word) else "k"))
        for index, spelling in enumerate(spellings):
            following = spellings[index + 1] if index + 1 < len(spellings) else ""
            if spelling not in _CONSONANTS:
                parts.append(_vowel(spelling, may_be_silent=spelling in ("e", "ue") and index > 1))
            elif following in ("", "e", "ue") or following in _CONSONANTS:
                # With no vowel after it, a consonant gets one in Korean, and an r is not written.
                added = "[ᅳᅵᅲ]" if spelling in ("sh", "ch", "tch", "g", "dg", "k") else "ᅳ"
                sound = f"{_CONSONANTS[spelling]}{added}?"
                parts.append(f"(?:{sound})?" if spelling == "r" and index else sound)
            else:
                parts.append(_CONSONANTS[spelling])
    return re.compile("".join(parts))


def _vowel(spelling: str, may_be_silent: bool) -> str:
    vowels = "".join(_VOWELS[letter] for letter in spelling)
    if len(spelling) > 1:
        pattern = f"[{vowels}ᅡᅪᅯᅣᅭᅲᅧ]{{1,3}}"
    elif spelling in "iy":
        pattern = f"ᅡᅵ|[{vowels}]"
    else:
        pattern = f"[{vowels}]" + ("ᅵ?" if spelling == "a" else "")
    return f"(?:{pattern}){'?' if may_be_silent else ''}"
