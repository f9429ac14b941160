"""How far a recognizer's transcript is from the text that was synthesized, spelling conventions aside."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

import jiwer
from num2words import num2words

from kobench.languages.detect import language_code
from kobench.languages.verbalize import has_verbalizer, verbalize

_KATAKANA_TO_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)}
_PERCENT = {"es": " por ciento", "ja": "パーセント", "fr": " pour cent", "de": " Prozent", "pt": " por cento"}
# Spellings of one sound, among which a recognizer cannot choose by ear.
_KOREAN_HOMOPHONES = str.maketrans("애얘왜외", "에예웨웨")
_MOST_LENGTH_DIFFERENCE = 0.1


def heard_error_rate(written: str, spoken: str, transcript: str, language: str) -> float:
    """The character error rate, 0 to 100, after both sides are spelled as they sound.

    A recognizer writes 세 개 as 3개 and 디엔에이 as DNA, so its transcript is read aloud by the same rules.
    Where those rules and `spoken` chose different readings of 3번, the written text settles it.
    """
    code = language_code(language)
    spoken = spoken or written
    transcript = _with_capitals_of(written, transcript)
    rates = []
    for spell in (_as_said, _as_whisper_writes) if code == "en" else (_as_said,):
        said, heard, source = (spell(text, code) for text in (spoken, transcript, written))
        rates.append(_error_rate(said, heard))
        # A written text that lacks part of the speech, such as the options, must not excuse a cut-off clip.
        if not said.startswith(source) and len(source) >= (1 - _MOST_LENGTH_DIFFERENCE) * len(said) - 1:
            rates.append(_error_rate(source, heard))
    return min(rates)


def _error_rate(reference: str, heard: str) -> float:
    if not reference or not heard:
        return 0.0 if reference == heard else 100.0
    return min(100.0, 100 * float(jiwer.cer(reference, heard)))


def _with_capitals_of(written: str, transcript: str) -> str:
    acronyms = set(re.findall(r"(?<![A-Za-z])[A-Z]{2,}(?![A-Za-z])", written))
    return re.sub(
        "[A-Za-z]{2,}", lambda word: word[0].upper() if word[0].upper() in acronyms else word[0], transcript
    )


def _as_said(text: str, code: str) -> str:
    if has_verbalizer(code):
        text = verbalize(text, code).text
    else:
        text = _numbers_in_words(unicodedata.normalize("NFKC", text), code)
    if code == "ko":
        text = text.translate(_KOREAN_HOMOPHONES)
    return _letters(text.translate(_KATAKANA_TO_HIRAGANA))


def _as_whisper_writes(text: str, code: str) -> str:
    """Whisper's own normalizer also equates "Mr." with "mister", and the ways to say 2024."""
    # It would delete whatever is in brackets, and cannot take a very long number.
    return _letters(_english_normalizer()(re.sub(r"[()\[\]<>]|(?<=\d{30})(?=\d)", " ", text)))


@cache
def _english_normalizer() -> Callable[[str], str]:
    from whisper_normalizer.english import EnglishTextNormalizer

    normalizer: Callable[[str], str] = EnglishTextNormalizer()
    return normalizer


def _numbers_in_words(text: str, code: str) -> str:
    def read(number: re.Match[str]) -> str:
        try:
            return str(num2words(int(re.sub(r"\D", "", number[0])), lang=code))
        except (NotImplementedError, OverflowError):
            return number[0]

    text = text.replace("%", _PERCENT.get(code, "%"))
    return re.sub(r"\d{1,3}(?:[.,]\d{3}){1,4}(?!\d)|\d{1,15}", read, text)


def _letters(text: str) -> str:
    """No case, spaces, punctuation or Latin accents. The vowel signs of other scripts stay."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    return "".join(c for c in unicodedata.normalize("NFC", bare) if unicodedata.category(c)[0] in "LMN")
