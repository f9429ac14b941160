"""Chinese in one script, and its numbers as they are said."""

import re
import unicodedata
from functools import cache
from typing import Any

_DIGITS = "零一二三四五六七八九"
_PLACES = ((10**8, "亿"), (10**4, "万"), (1000, "千"), (100, "百"), (10, "十"))
_NUMBER = re.compile(r"([0-9]+(?:,[0-9]{3})*)(?:\.([0-9]+))?\s?(%|年)?")
_LONGEST_QUANTITY = 10  # more digits are a phone number or a code


@cache
def _converter() -> Any:
    from opencc import OpenCC

    return OpenCC("t2s")


def simplified(text: str) -> str:
    """Recognizers switch between the two scripts at will."""
    return str(_converter().convert(text.replace("\0", " ")))


def spell_numbers(text: str) -> str:
    return _NUMBER.sub(_spell, unicodedata.normalize("NFKC", text))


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
