"""Language codes and names, and which language a text is in."""

import math
import re
import unicodedata
from collections import Counter

from kobench.core.errors import InputError
from kobench.languages.language import built_in, folders, readings, word_table

_NAMES = {code: " ".join(name) for code, name in word_table("", "names").items()}
_CODES = {code: code for code in _NAMES} | {name.lower(): code for code, name in _NAMES.items()}
_CODES |= readings("", "other_names")
_COUNTRY_CODES = {"kr": "ko", "jp": "ja", "cn": "zh", "vn": "vi"}


def language_code(language: str) -> str:
    """Get the ISO 639 code of a language given by name, code or locale: Korean, ko, kor, ko-KR, ko_kr."""
    name = unicodedata.normalize("NFC", language).strip().lower()
    first = re.split(r"\s*[-_(]", name)[0]
    code = _CODES.get(name) or _CODES.get(first)
    if code:
        return code
    for record in map(built_in, folders()):
        if first == record.code or (name and name == record.name.lower()):
            return record.code
    hint = f"use {_COUNTRY_CODES[first]}" if first in _COUNTRY_CODES else "use a code such as ko, en or ja"
    raise InputError(f"{language!r} is not a language that kobench knows: {hint}.")


def language_name(code: str) -> str:
    """Get the language's English name. A code that has none stands for itself."""
    try:
        code = language_code(code)
    except InputError:
        return code
    return _NAMES.get(code) or built_in(code).name or code


_SCRIPTS = {
    "ko": "가-힣",
    "kana": "ぁ-ゖァ-ヺ",
    "han": "一-鿿",
    "ru": "Ѐ-ӿ",
    "ar": "ؠ-ۓ",
    "he": "א-ת",
    "hi": "ऀ-ॣ",
    "bn": "ঀ-ৣ",
    "pa": "\u0a01-\u0a63",
    "gu": "\u0a81-\u0ae3",
    "te": "\u0c01-\u0c63",
    "kn": "\u0c81-\u0ce3",
    "ml": "\u0d01-\u0d63",
    "ta": "ஂ-்",
    "th": "ก-๎",
    "el": "ά-ώΑ-Ω",
}
_SCRIPT_RUN = re.compile("|".join(f"(?P<{name}>[{letters}]+)" for name, letters in _SCRIPTS.items()))
_LATIN_WORD = re.compile(r"[a-zà-öø-ɏḀ-ỿ]+")
_NOT_PROSE = re.compile(r"```.*?```|`[^`\n]*`|https?://[!-~]+|\\[a-z]+|</?[a-z_]+>", re.DOTALL)
# Letters and words that set a language apart from the most common one of its script.
_NEIGHBOURS = {
    "ru": (
        ("kk", "[әғқңұ]"),
        ("be", "ў"),
        ("uk", "[іїєґ]"),
        ("sr", "[ђћџљњј]"),
        ("bg", r"ъ[^еёюя]|\b(?:това|са|се|е)\b"),
    ),
    "ar": (("ur", "[ٹڈڑںے]"), ("fa", "[پچژگکی]")),
    "hi": (("mr", "ळ|आहे|आणि"), ("ne", "छ।|छन्|हुन्छ|गर्न")),
}
_VOCABULARY = {code: frozenset(words) for code, words in word_table("", "common_words").items()}
# For the scripts that are written without spaces.
_LETTERS_IN_A_WORD = {"kana": 2, "han": 2, "th": 4}
# Korean, Japanese and Chinese prose quotes English names freely; the reverse is rarer.
_NATIVE_WORD_WEIGHT = 2


def detect_language(text: str) -> str | None:
    """Tell which language most of the text is in, or None where nothing shows it: "B", "42", "Paris"."""
    prose = _NOT_PROSE.sub(" ", unicodedata.normalize("NFKC", text))
    words: Counter[str] = Counter()
    for run in _SCRIPT_RUN.finditer(prose):
        script, length = run.lastgroup or "", len(run[0])
        if script in _LETTERS_IN_A_WORD:
            words[script] += math.ceil(length / _LETTERS_IN_A_WORD[script])
        elif length > 1 or script == "ko":  # a lone Greek letter is a symbol
            words[script] += 1
    han, kana = words.pop("han", 0), words.pop("kana", 0)
    if kana:
        words["ja"] = han + kana
    elif han > max(2, 2 * words["ko"]):  # a few Han characters could be any of three languages
        words["zh"] = han

    latin = _LATIN_WORD.findall(prose.lower())
    latin_language = _latin_language(
        [word.lower() for word in re.findall(r"[^\W\d_]+", prose) if word != "A"]
    )
    script, count = max(words.items(), key=lambda entry: entry[1], default=("", 0))
    if not count or (latin_language and len(latin) > _NATIVE_WORD_WEIGHT * count + _names_in(prose)):
        return latin_language
    if len(latin) > 10 * count:
        return None
    for code, marks in _NEIGHBOURS.get(script, ()):
        if re.search(marks, prose.lower()):
            return code
    return script


def _names_in(prose: str) -> int:
    """Estimate how many English names the text has, since names stay English in any language."""
    return max(0, len(re.findall(r"\b[A-Z][A-Za-z]+", prose)) - 1) // 2


def _latin_language(words: list[str]) -> str | None:
    hits = Counter({code: sum(word in known for word in words) for code, known in _VOCABULARY.items()})
    if any(word.endswith(("ción", "ciones")) for word in words):
        hits["es"] += 1
    (best, most), (_, second) = hits.most_common(2)
    distinct = len(_VOCABULARY[best].intersection(words))
    # Too few common words means a name, a list, or a language that is not in the table.
    if most == second or distinct < 2 or most < 0.15 * len(words):
        return None
    return best
