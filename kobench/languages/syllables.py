"""How many syllables a text takes to say."""

import re
import unicodedata

from kobench.languages.language import get_language
from kobench.languages.verbalize import verbalize

_ONE_EACH = re.compile(r"[가-힣ぁ-ゖァ-ヺー]")
_SMALL_KANA = re.compile("[ぁぃぅぇぉゃゅょァィゥェォャュョ]")
_HAN = re.compile("[\u3400-\u9fff々〇]")
_WORD = re.compile("[a-zßæøœłđıа-яё]+")
_VOWELS = re.compile("[aeiouyæøœı]+|[аеиоуыэюя]")
_DIGIT_SYLLABLES = 2


def count_syllables(text: str, language: str) -> float | None:
    """Count the syllables that a text takes to say: moras in Japanese, and vowel groups in an alphabet.

    None where most of the text is in a script that these rules cannot read.
    """
    text = unicodedata.normalize("NFKC", verbalize(text, language).text).lower()
    bare = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text)))
    words, blocks, han = _WORD.findall(bare), _ONE_EACH.findall(bare), _HAN.findall(bare)
    if 2 * (sum(map(len, words)) + len(blocks) + len(han)) < sum(map(str.isalpha, bare)):
        return None
    return (
        len(blocks)
        - len(_SMALL_KANA.findall(bare))
        + len(han) * get_language(language).han_syllables
        + sum(_in_word(word, language) for word in words if _VOWELS.search(word))
        + sum(map(str.isdecimal, bare)) * _DIGIT_SYLLABLES
    )


def _in_word(word: str, language: str) -> int:
    silent = bool(re.search(get_language(language).silent_ending, word[-4:]))
    return max(1, len(_VOWELS.findall(word)) - silent)
