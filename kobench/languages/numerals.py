"""What the numeral readers of all languages share. One reader a language serves scoring and checking."""

import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import NamedTuple

DIGITS = r"(?>\d{1,3}(?:,\d{3}){1,9}(?!\d)|\d{1,40})(?:\.\d+)?+"
# Where the comma is the decimal mark, a dot or a space parts the thousands.
GROUPED_DIGITS = r"[1-9]\d{0,2}(?:[. \u00a0\u202f]\d{3})+(?!\d)"
_DIGITS_WITH_COMMA = rf"{GROUPED_DIGITS}(?:,\d+)?|\d+(?:[.,]\d+)?"

# Letters that look like a unit's symbol, which a voice would only spell: nC, AU, Wb.
UNIT_LIKE = r"(?:[a-zμµ]{1,2}[A-ZΩ][a-z]?|[A-ZΩ]{1,3}|(?i:[b-df-hj-np-tv-xz]{2,4}))(?![A-Za-zÀ-ɏḀ-ỿ'’)])"

# A Roman numeral after a name, and a Greek letter that is a symbol. A voice may misread either.
ROMAN_OR_GREEK = r"(?<=[a-zà-ÿ] )(?:[IVX]{2,5}\b|[IVX](?=\. [a-z]))|(?<![Ͱ-Ͽ])[αβγδεθλμρστφωΔΩ](?![Ͱ-Ͽ'’])"


class Numeral(NamedTuple):
    """A number in a text."""

    start: int
    end: int
    # What a scorer puts in its place: "21", "2.5" or "3rd".
    digits: str
    # False where the same letters are often another word: the "one" of "no one", or 사원, a temple.
    sure: bool = True

    @property
    def value(self) -> Decimal:
        return Decimal(re.sub(r"[^\d.]", "", self.digits))


def as_digits(value: Decimal) -> str:
    """Write a value with no exponent and no idle zeros."""
    digits = f"{value:f}"
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


def figure_value(figure: str, decimal_comma: bool) -> Decimal:
    """Read a number in digits, with its language's decimal mark and thousands separators."""
    if decimal_comma and re.fullmatch(rf"{GROUPED_DIGITS}(?:,\d+)?|\d+,\d+", figure):
        return Decimal(re.sub(r"[.\s]", "", figure).replace(",", "."))
    return Decimal(figure.replace(",", ""))


def with_figures(text: str, numerals: Iterable[Numeral], decimal_comma: bool = False) -> list[Numeral]:
    """Add the numbers that the text has in digits alone to those that it has in words."""
    numbers = list(numerals)
    taken = {place for numeral in numbers if numeral.sure for place in range(numeral.start, numeral.end)}
    for figure in re.finditer(_DIGITS_WITH_COMMA if decimal_comma else DIGITS, text):
        if figure.start() not in taken:
            numbers.append(Numeral(*figure.span(), as_digits(figure_value(figure[0], decimal_comma))))
    return sorted(numbers)


def total(words: Iterable[str], values: Mapping[str, int], scales: Mapping[str, int]) -> Decimal:
    """Add up number words, figures and scales: two, hundred, 5, thousand is 205,000."""
    terms: list[tuple[Decimal, int]] = []  # a value, and the scale that it was last multiplied by
    for word in words:
        if word in scales:
            factors = []
            while terms and terms[-1][1] < scales[word]:
                factors.append(terms.pop()[0])
            terms.append((sum(factors or [Decimal(1)], Decimal(0)) * scales[word], scales[word]))
        elif word in values:
            terms.append((Decimal(values[word]), 0))
        else:
            terms.append((Decimal(word.replace(",", "")), 0))
    return sum((value for value, _ in terms), Decimal(0))


def myriad_value(written: str, values: Mapping[str, int], scales: Mapping[str, int]) -> Decimal:
    """Read a number in Korean, Japanese or Chinese, where each character is a number word."""
    return total(re.findall(rf"{DIGITS}|[^\s.,]", written), values, scales)
