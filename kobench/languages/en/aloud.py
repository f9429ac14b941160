"""English text as it is read aloud. Acronyms and letters stay as written: every English voice reads them."""

import re
import unicodedata
from collections.abc import Callable

from kobench.languages.cldr import MOST_DIGITS, spell
from kobench.languages.language import any_of, readings, word_list
from kobench.languages.numerals import ROMAN_OR_GREEK, UNIT_LIKE

Match = re.Match[str]

_NUMBER = r"(?>\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?+"
_MONTHS = word_list("en", "months")
_MONTH = "|".join(_MONTHS)
_CURRENCIES = {
    "$": ("dollar", "dollars", "cent", "cents"),
    "€": ("euro", "euros", "cent", "cents"),
    "£": ("pound", "pounds", "penny", "pence"),
    "¥": ("yen", "yen", "", ""),
    "₩": ("won", "won", "", ""),
}
_SCALES = {"k": "thousand", "m": "million", "b": "billion", "bn": "billion"}
# The plural is the singular with an s in place of the asterisk.
_UNITS = readings("en", "units")
_UNIT = any_of(_UNITS)
_SYMBOLS = readings("en", "symbols")
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻ⁿ", "0123456789-n")
_UNREAD = re.compile(
    r"[∑∫∂∈∩∪⊂→⇌^=×÷≤≥]|(?<!\+)(?<!\bC)\+|\\[a-z]{2,}|(?<=[a-z]{2})/[A-Za-z]{1,2}(?<!or)\b(?![./])"
    rf"|/\(|\)/|{ROMAN_OR_GREEK}"
)
_UNKNOWN_UNIT = re.compile(
    rf"(?<![A-Za-z\d])\d[\d.,/]*+(?:\) ?| (?!{_UNIT}\b|(?i:[ap]m|[ab][cd]e?|ce|i|tvs?)\b)){UNIT_LIKE}"
)
_SPEAKS_OF_BRACKETS = re.compile(r"placeholder|bracket|format|title", re.IGNORECASE)
_SPEAKS_OF_FORMAT = re.compile(r"markdown|asterisk|bold|highlight|format|like this", re.IGNORECASE)
# A variable, with any coefficient or power.
_TERM = r"(?<![A-Za-z'’])[a-z][²³]?"
_YEAR_CUE = re.compile(
    rf"\b(?:in|since|until|by|from|to|of|year|the|and|before|after|{_MONTH}),? $|, $|\($", re.I
)


def read_aloud(text: str) -> tuple[str, list[str]]:
    """Give the text as it is said, and the symbols and units in it that a voice would skip or spell."""
    unknown_units = _UNKNOWN_UNIT.findall(text)
    while True:
        written = text
        for pattern, read in _RULES:
            text = pattern.sub(_spaced(read), text)
        if text == written:
            return text, unknown_units + _UNREAD.findall(text)


def _spaced(read: Callable[[Match], str]) -> Callable[[Match], str]:
    def replace(match: Match) -> str:
        left = match.string[max(0, match.start() - 1) : match.start()]
        right = match.string[match.end() : match.end() + 1]
        words = read(match)
        if left.isalnum():
            words = f" {words}"
        if right.isalnum():
            words = f"{words} "
        return words

    return replace


def _digits(digits: str) -> str:
    return " ".join(_words(int(digit)) for digit in digits if digit.isdecimal())


def _words(number: int, form: str = "cardinal") -> str:
    return spell(number, "en", f"%spellout-{form}")


def _number(written: str) -> str:
    whole, _, decimals = written.replace(",", "").partition(".")
    is_code = len(whole) > MOST_DIGITS or (len(whole) > 1 and whole[0] == "0")
    words = _digits(whole) if is_code else _words(int(whole or "0"))
    return f"{words} point {_digits(decimals)}" if decimals else words


def _money(match: Match) -> str:
    one, many, cent, cents = _CURRENCIES[match["sign"]]
    amount, scale = match["amount"], (match["scale"] or "").strip().lower()
    if scale:
        return f"{_number(amount)} {_SCALES.get(scale, scale)} {many}"
    whole, _, change = amount.partition(".")
    if len(change) != 2 or not cent:
        return f"{_number(amount)} {one if amount == '1' else many}"
    parts = []
    if whole != "0" or change == "00":
        parts.append(f"{_number(whole)} {one if whole == '1' else many}")
    if change != "00":
        parts.append(f"{_words(int(change))} {cent if change == '01' else cents}")
    return " and ".join(parts)


def _clock(match: Match) -> str:
    hour, minute = _words(int(match["hour"])), int(match["minute"])
    if minute:
        return f"{hour} {'oh ' if minute < 10 else ''}{_words(minute)}"
    if re.match(r" ?(?:[ap]\.?m\b|o'clock)", match.string[match.end() :], re.I):
        return hour
    return f"{hour} o'clock"


def _fraction(match: Match) -> str:
    top, bottom = int(match["top"]), int(match["bottom"])
    if not 0 < top < bottom <= 100:
        return f"{_words(top)} over {_words(bottom)}"
    name = {2: "half", 4: "quarter", 100: "hundredth"}.get(bottom) or _words(bottom, "ordinal")
    whole = f"{match['whole']} and " if match["whole"] else ""
    return f"{whole}{_words(top)} {name}{'s' if top > 1 else ''}"


def _year(match: Match) -> str:
    left, right = match.string[max(0, match.start() - 12) : match.start()], match.string[match.end() :][:12]
    counts = re.match(r" [a-z]+s\b| people", right) and not re.match(r" (?:wa|i|ha|a)s\b", right)
    is_year = int(match[0]) >= 1900 or _YEAR_CUE.search(left) or not left
    form = "numbering-year" if is_year and not counts else "cardinal"
    return _words(int(match[0]), form).replace("oh-", "oh ")


def _decade(match: Match) -> str:
    words = _words(int(match[1]), "numbering-year" if len(match[1]) == 4 else "cardinal")
    return f"{words[:-1]}ies" if words.endswith("y") else f"{words}s"


def _iso_date(match: Match) -> str:
    return f"{_MONTHS[int(match[2]) - 1]} {int(match[3])}, {match[1]}"


def _measure(match: Match) -> str:
    name = _UNITS[match["unit"]].replace("*", "" if match["amount"] == "1" else "s")
    return f"{_number(match['amount'])} {'foot' if match[0] in ('1 ft', '1ft') else name}"


def _power(match: Match) -> str:
    exponent = match[0].removeprefix("^").translate(_RAISED).replace("-", "minus ")
    return {"2": "squared", "3": "cubed"}.get(exponent) or f"to the power of {exponent}"


def _asterisks(match: Match) -> str:
    """Say the asterisks of a format example, as in `*highlighted words*`, but not those of bold text."""
    if match["bold"] and not _SPEAKS_OF_FORMAT.search(match.string):
        return match["bold"]
    if match["bold"]:
        return f"two asterisks {match['bold']} two asterisks"
    return "asterisk" if match[0] == "*" else f"{len(match[0])} asterisks"


def _brackets(match: Match) -> str:
    """Say the brackets of a format example, as in `a placeholder such as [name]`."""
    if not _SPEAKS_OF_BRACKETS.search(match.string):
        return match[0]
    if match["square"]:
        return f"{match['square']} in square brackets"
    return f"{match['angle']} in double angle brackets"


_ALONE = r"(?<![\d.,/:])"
_READINGS: tuple[tuple[str, Callable[[Match], str]], ...] = (
    ("[₀-₉]+|[¼-¾⅐-⅞]", lambda m: unicodedata.normalize("NFKC", m[0]).replace("⁄", "/")),
    (r"(?<!\w)(?:\[(?P<square>[^\W\d][^\[\]\n]{1,60})\]|<<(?P<angle>[^<>\n]{1,80})>>)", _brackets),
    (r"(?<=\d)\^-?\d+(?:\.\d+)?", _power),  # before the 4 V of 10^4 V is taken for a measure
    (r"(?<=\d)\+(?= [a-z]{2}|[.,]|$)", lambda _: "plus"),
    (r"\b([12]\d{3})-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])\b", _iso_date),
    (
        r"(?:\(\d{3}\) ?|\b\d{3}[-.])\d{3,4}[-.]\d{4}\b",
        lambda m: ", ".join(map(_digits, re.findall(r"\d+", m[0]))),
    ),
    (rf"\b({_MONTH}) ([12]?\d|3[01])\b(?![.,:]\d)", lambda m: f"{m[1]} {_words(int(m[2]), 'ordinal')}"),
    (
        rf"(?P<sign>[$€£¥₩]) ?(?P<amount>{_NUMBER})(?P<scale>(?:[kKMB]|bn| (?:thousand|[mb]illion"
        rf"|trillion))\b)?",
        _money,
    ),
    (rf"{_ALONE}(?P<hour>[01]?\d|2[0-4]):(?P<minute>[0-5]\d)(?!\d|:\d)", _clock),
    (rf"(?<=[Ww]hat is ){_NUMBER}-{_NUMBER}(?=\?)", lambda m: m[0].replace("-", " minus ")),
    (
        rf"({_TERM}) ?([<>]|(?<=[ xyn²³])-)(?= ?(?:[\d√π(]|[a-z](?![A-Za-z'’])))",
        lambda m: f"{m[1]} {_SYMBOLS[m[2]]}",
    ),
    (r"(?<=\d)(?:[–~:]|-(?![\d.]+ ?[-+*×÷=]))(?=\d)", lambda _: "to"),
    (r"(?<![\w)^-])[-−](?=\d)|(?<=\d)[-−](?=\d)", lambda _: "minus"),
    (r"(?<![^\s(])[-−–](?=[A-Za-z](?![A-Za-z'’-]))(?![aAI] [a-z])", lambda _: "minus"),
    (r"(?<![\w.)])\.(?=\d)", lambda _: "point"),
    (
        r"(?<=[\w)] )[+×÷=&≤≥](?= )|(?<=[\w)])[+×÷=&≤≥](?=[\w(])|(?<=\d )[-−*<>/x](?= \d)"
        r"|(?<=\d)[*<>](?=\d)|[±≠≈√π∞]|(?<=\d)!(?= ?[=+×/?]| [a-z])",
        lambda m: _SYMBOLS[m[0]],
    ),
    (
        r"(?<=\b[a-z])\*(?=[a-z\d]\b)|(?<=\b[a-z] )\*(?= [a-z\d]\b)|(?<=[\d)])\*(?=[a-z]\b|\()",
        lambda _: "times",
    ),
    (r"(?<![\w*])\*\*(?P<bold>[^\s*][^*\n]{0,200})\*\*|(?<![\d*])\*++(?!\d)", _asterisks),
    (r"(?<=World War )II?\b", lambda m: _words(len(m[0]))),
    (r"(?<![\w&])#(?=\d)|\bNo\.(?= ?\d)", lambda _: "number"),
    (
        rf"{_ALONE}(?:(?P<whole>\d{{1,2}}) (?=\d/))?(?P<top>\d{{1,6}})/(?P<bottom>\d{{1,6}})(?![\d/]|\.\d)",
        _fraction,
    ),
    (rf"{_ALONE}(\d{{1,15}})(?:st|nd|rd|th)\b", lambda m: _words(int(m[1]), "ordinal")),
    (rf"{_ALONE}['’]?((?:1\d|20)\d0|[1-9]0)['’]?s\b", _decade),
    (rf"{_ALONE}(?P<amount>{_NUMBER}) ?(?P<unit>{_UNIT})(?![A-Za-z])", _measure),
    (r"(?<=[\w)])(?:\^-?(?:\d+(?:\.\d+)?|[a-z]\b)|[⁰¹²³⁴-⁹⁻ⁿ]+)", _power),
    (rf"{_ALONE}(?:1[1-9]|20)\d\d(?!\d|[.,]\d)", _year),
    (_NUMBER, lambda m: _number(m[0])),
)
_RULES = [(re.compile(pattern), read) for pattern, read in _READINGS]
