"""Tells that a Korean loanword is an English word, 파이썬 and Python, for questions that were only heard."""

import re
import unicodedata
from functools import lru_cache

from kobench.languages.ko import word_edges
from kobench.languages.language import get_language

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


def find_by_sound(text: str, word: str, language: str) -> list[int]:
    """List the places where the text has the word in the other script, Hangul or Latin letters.

    It goes by spelling, so it misses irregular loans such as 파리 for Paris. Other languages give no places.
    """
    if language != "ko" or len(word) > _MOST_LETTERS:
        return []
    if re.fullmatch("[A-Za-z][A-Za-z -]+", word):
        return _in_hangul(text, word)
    if re.fullmatch("[가-힣][가-힣 ]+", word):
        return _in_latin_letters(text, word)
    return []


def _in_hangul(text: str, english: str) -> list[int]:
    starts = []
    for start in (match.start() for match in _HANGUL_WORD_START.finditer(text)):
        for end in range(start + _FEWEST_SYLLABLES, min(len(text), start + 2 * len(english) + 1) + 1):
            korean = text[start:end]
            if korean[-1] != " " and _sounds_like(korean, english) and word_edges.word_end(text, start, end):
                starts.append(start)
                break
    return starts


def _in_latin_letters(text: str, korean: str) -> list[int]:
    words = list(_LATIN_WORD.finditer(text))
    starts = []
    for index, first in enumerate(words):
        # 뉴욕 is two words in English.
        phrases = (text[first.start() : last.end()] for last in words[index : index + korean.count(" ") + 2])
        if any(re.fullmatch("[A-Za-z -]+", phrase) and _sounds_like(korean, phrase) for phrase in phrases):
            starts.append(first.start())
    return starts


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
    aliases = get_language("ko").aliases
    return frozenset(aliases(acronym) if aliases else ())


@lru_cache(maxsize=4096)
def _as_jamo(english: str) -> re.Pattern[str]:
    """A pattern for the ways in which Korean could write the English words."""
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
                sound = (
                    f"{_CONSONANTS[spelling]}[ᅳᅵᅲ]?" if spelling in ("sh", "ch", "tch", "g", "dg", "k") else ""
                )
                sound = sound or f"{_CONSONANTS[spelling]}ᅳ?"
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
