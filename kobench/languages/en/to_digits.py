"""English number words as digits, so that `twenty-one` and `21` compare equal."""

import re
from collections.abc import Iterator
from decimal import Decimal

from kobench.languages.numerals import Numeral

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen""".split()  # noqa: SIM905
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_VALUES = {word: value for value, word in enumerate(_SMALL)} | dict(
    zip(_TENS, range(20, 100, 10), strict=True)
)
_IRREGULAR = {"one": "first", "two": "second", "three": "third", "five": "fifth", "eight": "eighth"}
_IRREGULAR |= {"nine": "ninth", "twelve": "twelfth"}
_ORDINALS = {_IRREGULAR.get(word, re.sub("y$", "ie", word) + "th"): value for word, value in _VALUES.items()}

_TEN, _ONE, _SCALE = "|".join(_TENS), "|".join(_SMALL[1:10]), "|".join(_SCALES)
_BELOW_100 = rf"(?:(?:{_TEN})(?:[- ](?:{_ONE})\b)?|(?:{'|'.join(_SMALL)}))\b"
_BELOW_1000 = rf"(?:(?:{_BELOW_100} |a )?hundred\b(?:(?: and)? {_BELOW_100})?|{_BELOW_100})"
_TEEN = "|".join(_SMALL[10:])
_NUMBER = re.compile(
    rf"(?<![a-z\d])(?:(?P<ordinal>(?:(?:{_TEN})[- ])?(?:{'|'.join(_ORDINALS)}))\b"
    rf"|(?P<century>{_TEEN}|twenty) (?=(?:{_TEN}|{_TEEN})\b)(?P<year>{_BELOW_100})"
    rf"|(?<!\.)(?P<digits>\d{{1,15}}(?:\.\d{{1,9}})?) (?P<scale>{_SCALE})\b"
    rf"|(?P<whole>(?:(?:{_BELOW_1000}|a) (?:{_SCALE})\b(?:(?: and)? (?={_BELOW_1000}))?){{1,4}}{_BELOW_1000}?"
    rf"|{_BELOW_1000})(?: point(?P<decimals>(?: (?:zero|{_ONE})\b)+))?)",
    re.IGNORECASE | re.ASCII,
)
_HINT = frozenset([*_VALUES, *_ORDINALS, *_SCALES, "hundred"])
_WORD = re.compile("[a-z]+")
_BEFORE_THE_PRONOUN = re.compile(
    r"\b(?:the|no|this|that|which|each|any|last|first|second|third|fourth|right|correct|best|other) $",
    re.IGNORECASE,
)
_BEFORE_THE_TIME_UNIT = re.compile(r"\b(?:per|a|one|on|\d+) $", re.IGNORECASE)


def numerals(text: str) -> Iterator[Numeral]:
    """The start, end and digits of each number that is written with words."""
    if _HINT.isdisjoint(_WORD.findall(text.lower())):
        return
    for found in _NUMBER.finditer(text):
        word, before = found[0].lower(), text[max(0, found.start() - 10) : found.start()]
        if word == "one" and (
            _BEFORE_THE_PRONOUN.search(before)
            or text.startswith((" of ", " more time", " moment"), found.end())
        ):
            continue
        if word != "second" or not _BEFORE_THE_TIME_UNIT.search(before):
            yield Numeral(*found.span(), _digits(found))


def _digits(found: re.Match[str]) -> str:
    if found["ordinal"]:
        value = _value(found["ordinal"])
        return f"{value}{'th' if 10 < value < 20 else {1: 'st', 2: 'nd', 3: 'rd'}.get(value % 10, 'th')}"
    if found["year"]:
        return str(100 * _value(found["century"]) + _value(found["year"]))
    if found["digits"]:
        return f"{(Decimal(found['digits']) * _SCALES[found['scale'].lower()]).normalize():f}"
    decimals = "".join(str(_value(word)) for word in (found["decimals"] or "").split())
    return f"{_value(found['whole'])}.{decimals}".rstrip(".")


def _value(words: str) -> int:
    total = group = 0
    for word in _WORD.findall(words.lower()):
        if word in _SCALES:
            total, group = total + (group or 1) * _SCALES[word], 0
        elif word == "hundred":
            group = (group or 1) * 100
        else:
            group += _VALUES.get(word) or _ORDINALS.get(word, 0)
    return total + group
