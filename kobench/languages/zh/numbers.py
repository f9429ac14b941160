"""Numbers in Han characters: finding them in a text, and writing digits as they are said."""

import re
import unicodedata
from collections.abc import Iterator

from kobench.languages.language import Amount
from kobench.languages.numerals import Numeral
from kobench.languages.quantities import DIGITS, myriad_value, values

_DIGITS = "零一二三四五六七八九"
_PLACES = ((10**8, "亿"), (10**4, "万"), (1000, "千"), (100, "百"), (10, "十"))
_NUMBER = re.compile(r"([0-9]+(?:,[0-9]{3})*)(?:\.([0-9]+))?\s?(%|年)?")
_LONGEST_QUANTITY = 10  # more digits are a phone number or a code
_AS_DIGITS = str.maketrans(f"{_DIGITS}〇", "01234567890")
_UNITS = values("十 10, 百 100, 千 1e3, 万 1e4, 億 亿 1e8, 兆 1e12")
_AMOUNT = re.compile(f"(?:{DIGITS}|[〇{_DIGITS}十百千万億亿兆])+")
_COUNTER = re.compile("[つ人個本枚年月日時分秒歳回円匹冊台倍番階度件]")
# Elsewhere these characters are parts of words, and 一 before a noun's counter is only "a".
_NUMERAL = re.compile(
    f"(?<![\\d〇{_DIGITS}两十百千万億亿])(?:(?<![^\\W是为有は])一(?=[个個つ]?(?:です|\\W|$))"
    f"|(?!一[个個つ次种条位]|[一万][一番]|十分)[〇{_DIGITS}两十百千][〇{_DIGITS}两十百千万億亿]{{0,15}}+"
    f"(?={_COUNTER.pattern}|[个只岁天次条种位元米]|(?<!一)(?:です|\\W|$)))"
)


def numerals(text: str) -> Iterator[Numeral]:
    for found in _NUMERAL.finditer(text):
        value = myriad_value(found[0].replace("两", "二").translate(_AS_DIGITS), {}, _UNITS)
        yield Numeral(*found.span(), str(int(value)))


def han_numbers(text: str) -> Iterator[Amount]:
    for found in _AMOUNT.finditer(text):
        value = myriad_value(found[0].translate(_AS_DIGITS), {}, _UNITS)  # 二〇二四 is positional
        following = text[found.end() : found.end() + 1]
        counted = bool(_COUNTER.match(following)) and found[0] + following != "十分"
        # 1 often stands for "a" or "per".
        yield value, value != 1 and (found[0][0].isdecimal() or counted)


def respell(first: str, second: str) -> Iterator[tuple[str, str]]:
    """Both texts with their numbers as they are said."""
    first, second = (_NUMBER.sub(_spell, unicodedata.normalize("NFKC", text)) for text in (first, second))
    yield first, second


def _spell(found: re.Match[str]) -> str:
    whole, decimals, unit = found[1].replace(",", ""), found[2], found[3] or ""
    if (unit == "年" and len(whole) == 4) or whole[0] == "0" or len(whole) > _LONGEST_QUANTITY:
        words = _digit_by_digit(whole)
    else:
        words = re.sub("^一十", "十", _quantity(int(whole)))
    if decimals:
        words += f"点{_digit_by_digit(decimals)}"
    return f"百分之{words}" if unit == "%" else words + unit


def _digit_by_digit(digits: str) -> str:
    return "".join(_DIGITS[int(digit)] for digit in digits)


def _quantity(number: int) -> str:
    for size, place in _PLACES:
        count, rest = divmod(number, size)
        if count:
            zero = "零" if rest < size // 10 else ""
            return _quantity(count) + place + (zero + _quantity(rest) if rest else "")
    return _DIGITS[number]
