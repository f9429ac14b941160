"""Han characters, for Chinese, Cantonese and Japanese: their words, scripts and numbers."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import Any

from kobench.languages.numerals import DIGITS, Numeral, as_digits, myriad_value

_NAMES = "零一二三四五六七八九"
_AS_DIGITS = str.maketrans(f"{_NAMES}〇两", "012345678902")
_SCALES = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "億": 10**8, "亿": 10**8, "兆": 10**12}
_AMOUNT = re.compile(
    f"(?:{DIGITS}|[{_NAMES}〇两{''.join(_SCALES)}]){{1,20}}(?:[点・][{_NAMES}〇]+(?![分刻十]))?"
)
_ENDS_AN_AMOUNT = re.compile(
    r"[つ人個本枚年月日時分秒歳回円匹冊台倍番階度件个只岁天次条种位元米ァ-ヺ]|です|\W|$"
)
# Words that only begin with a numeral, and 一 before a noun's counter, where it is "a".
_OTHER_WORDS = re.compile("一[个個つ次种条位番]|万[一番]|十分(?![之の钟間])")
_STATES_ONE = re.compile(r"(?<![^\W是为有は第])一(?=[个個つ项項]?(?:です|\W|$))")
_FRACTION = re.compile(r"(\d+)分[之の](\d+(?:\.\d+)?)")
_FIGURE = re.compile(r"([0-9]+(?:,[0-9]{3})*)(?:\.([0-9]+))?\s?(%|年)?")
_LONGEST_QUANTITY = 10  # more digits are a phone number or a code


def numerals(text: str) -> Iterator[Numeral]:
    """Find the numbers that are written with Han characters: 三十五, 二〇二四 and 150万."""
    for match in _AMOUNT.finditer(text):
        if match[0].isascii():
            continue
        whole, *decimals = re.split("[点・]", match[0].translate(_AS_DIGITS))
        digits = ".".join([as_digits(myriad_value(whole, {}, _SCALES)), *decimals])
        is_counted = _ENDS_AN_AMOUNT.match(text, match.end()) and not _OTHER_WORDS.match(text, match.start())
        if match[0] == "一" and not text[match.end() : match.end() + 1].isalpha():
            is_counted = False  # the end of a word such as 统一
        sure = match[0][0].isdecimal() or is_counted or _STATES_ONE.match(text, match.start())
        yield Numeral(*match.span(), digits, bool(sure))


def signs(text: str) -> str:
    """Write the words for fractions, roots, per cent and minus as signs, after `numerals`."""
    text = re.sub(r"100分之(\d+(?:\.\d+)?)", r"\1%", text)
    text = re.sub(r"(?<=\d) ?パーセント", "%", _FRACTION.sub(r"\2/\1", text))
    text = re.sub(r"(?:ルート|根[号號])(?=\d)", "√", text)
    return re.sub(r"(?:マイナス|负|零下)(?=\d)", " -", text)


def respell(first: str, second: str) -> Iterator[tuple[str, str]]:
    """Yield two Chinese transcripts with their numbers as they are said."""
    first, second = (_FIGURE.sub(_spell, unicodedata.normalize("NFKC", text)) for text in (first, second))
    yield first, second


def _spell(match: re.Match[str]) -> str:
    from kobench.languages.cldr import spell

    whole, decimals, unit = match[1].replace(",", ""), match[2], match[3] or ""
    if (unit == "年" and len(whole) == 4) or whole[0] == "0" or len(whole) > _LONGEST_QUANTITY:
        words = _digit_by_digit(whole)
    else:
        words = spell(int(whole), "zh")
    if decimals:
        words += f"点{_digit_by_digit(decimals)}"
    return f"百分之{words}" if unit == "%" else words + unit


def _digit_by_digit(digits: str) -> str:
    return "".join(_NAMES[int(digit)] for digit in digits)


_HAN_OR_KANA = "\u3040-\u30ff\u3400-\u9fff\U00020000-\U000323af"
_WORD = re.compile(rf"[{_HAN_OR_KANA}]|[^\s{_HAN_OR_KANA}]+")


@cache
def _converter() -> Any:
    from opencc import OpenCC

    return OpenCC("t2s")


def simplified(text: str) -> str:
    """Write the text in Simplified characters, since recognizers switch between the two scripts at will."""
    return str(_converter().convert(text.replace("\0", " ")))


def characters(text: str) -> list[str]:
    """Split the text into characters, the words of Chinese WER. A run of other letters is one word."""
    return _WORD.findall(text)
