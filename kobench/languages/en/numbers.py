"""English numbers, signs and units: their one form for scoring, and what a translation must keep."""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal

from kobench.languages.language import Amount, Negation, any_of, readings, word_list
from kobench.languages.numerals import DIGITS, Numeral, as_digits, total, with_figures
from kobench.languages.quantities import numbers_in_words

CARDINALS = {word: int(value) for word, value in readings("en", "cardinals").items()}
_ORDINALS = {word: int(value) for word, value in readings("en", "ordinals").items()}
_SCALES = {word: int(value) for word, value in readings("en", "scales").items()}
_VALUES = CARDINALS | _ORDINALS | {"a": 1, "and": 0, "oh": 0}


def _between(lowest: int, highest: int) -> str:
    words = (word for word, value in CARDINALS.items() if lowest <= value <= highest)
    return rf"(?:{'|'.join(words)})\b"


_ONE, _TEN = _between(1, 9), _between(20, 90)
_LARGE = r"(?:thousand|million|billion|trillion)\b"
_ORDINAL = rf"(?:{_TEN}[- ])?(?:{'|'.join(_ORDINALS)})\b"
_DECADES = {f"{word[:-1]}ies": value for word, value in CARDINALS.items() if value >= 20} | {"hundreds": 0}
_BELOW_100 = rf"(?:{_TEN}(?:[- ]{_ONE})?|{_between(0, 19)})"
_BELOW_1000 = rf"(?:(?:{_BELOW_100} |a )?hundred\b(?:(?: and)? {_BELOW_100})?|{_BELOW_100})"
_NUMBER = re.compile(
    rf"(?<![a-z\d])(?:(?P<ordinal>(?:(?:{_ONE}|a) hundred(?: and)? (?!second))?{_ORDINAL})"
    rf"|(?P<century>{_between(10, 20)})(?:[- ](?P<decade>{'|'.join(_DECADES)})\b"
    rf"| (?P<year>(?={_between(10, 90)}){_BELOW_100}|oh[- ]{_ONE}))"
    rf"|(?<!\.)(?P<scaled>{DIGITS}(?:[- ](?:{'|'.join(_SCALES)})\b){{1,2}}"
    rf"|(?:{_BELOW_100}|(?<!half )a) dozen\b)"
    rf"|(?P<whole>(?:(?:{_BELOW_1000}|a) {_LARGE}(?:(?: and)? (?={_BELOW_1000}))?){{1,5}}{_BELOW_1000}?"
    rf"|{_BELOW_1000})(?: point(?P<decimals>(?: {_between(0, 9)})+)(?: (?P<scale>{_LARGE}))?)?)",
    re.IGNORECASE | re.ASCII,
)
_NUMBER_WORDS = frozenset([*CARDINALS, *_ORDINALS, *_SCALES])
_WORD = re.compile("[a-z]+")
_BEFORE_THE_PRONOUN = re.compile(
    r"\b(?:the|no|this|that|which|each|any|last|first|second|third|fourth|fifth|right|correct|best|other) $",
    re.IGNORECASE,
)
_BEFORE_THE_TIME_UNIT = re.compile(r"\b(?:per|a|one|on|\d+) $", re.IGNORECASE)


def numerals(text: str) -> Iterator[Numeral]:
    """Find the numbers that are written in words, or in digits with a word such as "million"."""
    if _NUMBER_WORDS.isdisjoint(_WORD.findall(text.lower())):
        return
    for match in _NUMBER.finditer(text):
        word, before = match[0].lower(), text[max(0, match.start() - 10) : match.start()]
        is_the_pronoun = word == "one" and (
            _BEFORE_THE_PRONOUN.search(before)
            or text.startswith((" of ", " more time", " moment"), match.end())
        )
        is_the_time_unit = word == "second" and _BEFORE_THE_TIME_UNIT.search(before)
        yield Numeral(*match.span(), _digits(match), sure=not (is_the_pronoun or is_the_time_unit))


def _digits(match: re.Match[str]) -> str:
    if match["ordinal"]:
        digits = _sum(match["ordinal"])
        if digits.endswith(("11", "12", "13")):
            return f"{digits}th"
        return digits + {"1": "st", "2": "nd", "3": "rd"}.get(digits[-1], "th")
    if match["decade"]:
        return _sum(f"{match['century']} hundred {_DECADES[match['decade'].lower()]}") + "s"
    if match["year"]:
        return _sum(f"{match['century']} hundred {match['year']}")
    if match["decimals"]:
        decimals = "".join(map(_sum, match["decimals"].split()))
        return _sum(f"{_sum(match['whole'])}.{decimals} {match['scale'] or ''}")
    return _sum(match[0])


def _sum(words: str) -> str:
    return as_digits(total(re.findall(rf"[a-z]+|{DIGITS}", words.lower()), _VALUES, _SCALES))


_PERCENT = re.compile(r"(?<=\d) ?per ?cent\b", re.IGNORECASE)
_MINUS = re.compile(r"\b(?:minus|negative) (?=\d)", re.IGNORECASE)
_BELOW_ZERO = re.compile(r"(?<![\d.])(\d{1,4}(?:\.\d+)?(?: degrees?)?) below (?:0|zero)\b", re.IGNORECASE)
_CUBE_ROOT = re.compile(r"\b(?:the )?cube root of (?=\d)", re.IGNORECASE)
# "3 over 4 games" is no fraction.
_OVER = re.compile(r"(?<=\d) over (?=\d++(?! [a-z]{2,}s\b))", re.IGNORECASE)
_ROOT = re.compile(r"\b(?:(?:the )?square root of|root) (?=\d)", re.IGNORECASE)
_POWER = re.compile(r"(?<=\d) (?:(?P<word>squared|cubed)\b|to the power of (?=-?\d))", re.IGNORECASE)
_PARTS = {f"{word}s": value for word, value in _ORDINALS.items() if value > 2}
_PARTS |= {"half": 2, "halves": 2, "quarter": 4, "quarters": 4}
# The "third" of "one third" is "3rd" by now.
_FRACTION = re.compile(
    rf"(?<![\d.])(?:(?P<whole>\d+) and )?(?P<top>\d\d?|(?<=\d and )a)[ -]"
    rf"(?:(?P<part>{any_of(_PARTS)})|(?<=[a1][ -])(?P<ordinal>\d\d?)(?:rd|th))\b",
    re.IGNORECASE,
)


def signs(text: str) -> str:
    """Write the words for minus, per cent, roots, powers and fractions as signs, after `numerals`."""
    if not re.search(r"\d", text):
        return text
    text = _MINUS.sub("-", _PERCENT.sub("%", _BELOW_ZERO.sub(r"-\1", text)))
    text = _ROOT.sub("√", _CUBE_ROOT.sub("∛", _OVER.sub("/", text)))
    return _FRACTION.sub(_fraction, _POWER.sub(_power, text))


def _power(match: re.Match[str]) -> str:
    return {"squared": "^2", "cubed": "^3", "": "^"}[(match["word"] or "").casefold()]


def _fraction(match: re.Match[str]) -> str:
    top = int(match["top"]) if match["top"].isdigit() else 1
    bottom = _PARTS[match["part"].casefold()] if match["part"] else int(match["ordinal"])
    if top >= bottom:  # a game has four quarters
        return match[0]
    if not match["whole"]:
        return f"{top}/{bottom}"
    return f"{match['whole']}.5" if bottom == 2 else f"{match['whole']} {top}/{bottom}"


# The one name of each unit, by its other names. Korean's names lead to the same ones.
_UNITS = {name.replace("_", " "): unit for name, unit in readings("en", "unit_names").items()}
_UNIT = re.compile(rf"(?<=\d)[ -]?({any_of(_UNITS)})s?(?![a-z])", re.IGNORECASE)
_SPEED = re.compile(r"(?<=\d)(km|mi|m) (?:per|an?) (?:(h)our|(s)econd)\b")
_DOLLARS = re.compile(r"\$(\d++(?:\.\d+)?+)(?![√∛π^]|/\d| ?×)")  # not the $ that opens a formula
_MONTH = f"({any_of(word_list('en', 'months'))})"
_DAY = r"(\d\d?)(?:st|nd|rd|th)?\b"
_DATE = re.compile(rf"\b{_MONTH} (?:the )?{_DAY}|\b{_DAY} (?:of )?{_MONTH}\b", re.IGNORECASE)


def units(text: str) -> str:
    """Give each unit one name and each date one order, in a text whose numbers are in digits."""
    if not re.search(r"\d", text):
        return text
    text = _UNIT.sub(lambda unit: _UNITS[unit[1].casefold()], _DATE.sub(r"\1\4 \2\3", text))
    return _DOLLARS.sub(r"\1 dollars", _SPEED.sub(r"\1/\2\3", text))


# Checking a translation: its numbers, negations and bounds.
_ROMAN = {"I": 1, "V": 5, "X": 10, "L": 50}
_HOURS = {word: value for word, value in CARDINALS.items() if 1 <= value <= 12}
_MINUTES = {"five": 5, "ten": 10, "quarter": 15, "twenty": 20}


def _roman(numeral: re.Match[str]) -> str:
    digits = [_ROMAN[letter] for letter in numeral[0]]
    value = 0
    for digit, following in zip(digits, [*digits[1:], 0], strict=True):
        value += -digit if digit < following else digit
    return str(value)


def _before_the_hour(time: re.Match[str]) -> str:
    hour = _HOURS.get(time[2]) or int(time[2])
    return f"{hour - 1 or 12}:{60 - _MINUTES[time[1]]}"


# Other ways to write a number, each with its plain form.
_REWRITES: tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...] = (
    (r"([$€£][\d.,]+)[kK]\b", r"\1 thousand"),
    (r"(?<=\d)k\b|(?<=[\w]) grand\b(?=[.,?!]| (?:a|per|on|for|in)\b)", " thousand"),
    (r"\b[Hh]alf a dozen\b", "6"),
    # After a name: Louis XVIII. The shorter ones are among the implied words, and XL is a size.
    (r"(?<=[a-z] )(?!XL\b|XXX?\b)(?:XVII+|XIX|(?:XL|LX{0,3}|XXX?)(?:IX|IV|V?I{0,3}))(?<=\w\w)\b", _roman),
    # "Five to ten minutes" is a range, so a time is what ends its phrase.
    (
        r"(?:(?<=\bis )|(?<='s )|(?<=\bat )|(?=quarter))"
        rf"({'|'.join(_MINUTES)}) (?:to|till) (1?\d|{'|'.join(_HOURS)})\b"
        r"(?=[.,?!]| (?:now|in|at|and|[ap]\.?m)\b)",
        _before_the_hour,
    ),
    (r"\bthree[ -]quarters of an hour", "45 minutes"),
    (r"\b24/7\b", "weekly"),
    (r"([$€£][\d.,]+)[mM]\b", r"\1 million"),
    (r"([$€£][\d.,]+)(?:B|bn)\b", r"\1 billion"),
)


def amounts(text: str) -> Iterator[Amount]:
    """Find every number in the text, and say of each whether a translation must keep it."""
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    for number in with_figures(text, numerals(text)):
        written = text[number.start : number.end].lower()
        if written[0].isdigit():
            yield number.value, not text.startswith("1st", number.start)
        elif 1000 < number.value < 1260 and not re.search("hundred|thousand", written):
            # "Eleven thirty" is a year or a time.
            yield from ((Decimal(value), False) for value in (number.value, *divmod(number.value, 100)))
        else:
            # "One" and the first few ordinals are often put in other words, and so is "a dozen".
            least = 2 if number.digits[-1].isdigit() else 5
            yield number.value, number.sure and number.value >= least and written != "a dozen"
    yield from numbers_in_words(text, "en")


NEGATION = Negation(
    set_phrases=(
        r"\bnot only\b|\b(?:whether )?or not\b|\byes\W+(?:or\W+)?no\b|\bno\. ?\d|\bno (?:matter|doubt)\b"
        r"|, \w+n't \w+\?|\bwhy (?:not|don't)\b|\b(?:no|not) (?:more|less|fewer|later|longer) than\b"
        r"|\bnot\b[^.?!]{0,80}\buntil\b|\bwithout\b|\bexcept\b|\bunless\b"
        r"|\b(?:nothing|nobody|no one|none) but\b|\bcan't wait\b|^no,"
        r"|(?:^|[.?!] )(?:is|are|was|were|does|did|wo|would)n't\b|\bdon't you\b"
        r"|(?:\bnot|n't|\bnever) (?:forget|un\w+al\b|uncommon|unlike|hesitate)"
    ),
    plain=(
        r"\b(?:not|no|never|none|nobody|nothing|nowhere|neither|nor|cannot)\b|n't\b"
        r"|\bwhich\b[^.?!]{0,80} is (?:incorrect|false|untrue)\?"
    ),
    negative_words=rf"\b(?:{'|'.join(word_list('en', 'negative_words'))})\b",
)
UNIT_SIZES = (
    (r"\b(?:hour|minute)s?\b", 60),
    (r"\bdays?\b", 24),
    (r"\bweeks?\b", 7),
    (r"\bmonths?\b", 30),
    (r"\byears?\b", 12),
    (r"\bdecades?\b", 10),
    (r"\b(?:centur(?:y|ies)|dollars?)\b", 100),
)
_NEXT = r" ([\w$,.-]+(?: (?:hundred|thousand|million|billion|dozen))?)"
_LAST = r"(?<![\w$,.-])([\w$,.-]{1,30}(?: \w{1,30}){0,2}?)"
_MORE = r"(?:(?:more|greater|longer|higher|larger|older) than|over|above|exceed(?:s|ing)?)"
_LESS = r"(?:(?:less|fewer|shorter|lower|smaller|younger) than|under|below)"
# "Do not use it more than twice" turns the bound round. "Use no commas in more than 300 words" does not.
_AFTER_A_NEGATION = r"(?:\b(?:not|no|never|cannot|without|avoid\w*)|n't)\b(?:(?! and | but )[^.,;:?!]){1,80}?"
BOUNDS = (
    (rf"(?:\bnot?|n't|\bnever|\bcannot) (?:be )?{_MORE}{_NEXT}", "<="),
    (rf"(?:\bnot?|n't|\bnever|\bcannot) (?:be )?{_LESS}{_NEXT}", ">="),
    (rf"{_AFTER_A_NEGATION}\b{_MORE}{_NEXT}", "> <="),
    (rf"{_AFTER_A_NEGATION}\b{_LESS}{_NEXT}", "< >="),
    (rf"\b(?:at least|minimum(?: of)?){_NEXT}", ">="),
    (rf"\bover{_NEXT}", ">?"),
    (rf"\b(?:up to|within){_NEXT}", "<=?"),
    (rf"\b(?:at most|maximum(?: of)?|limit\w* (?:\w+ ){{0,3}}to){_NEXT}", "<="),
    (rf"\b{_MORE}{_NEXT}", ">"),
    (rf"\b{_LESS}{_NEXT}", "<"),
    (rf"{_LAST} or (?:more|longer|greater|higher|older|above|over)\b", ">="),
    (rf"{_LAST} or (?:less|fewer|shorter|lower|younger|below|under)\b", "<="),
    (r"(\d[\d,]{0,20})\+(?! ?\d)", ">="),
    # Words that may stand for a bound, and a range.
    (
        r"(?:\b(?:than|between|from|only|just|by|before|after|until|since|beyond|past|some|as"
        r"|inside|top|short of|m(?:ax|in)\w*|limit\w*|cap\w*"
        r"|(?:in|for)(?=(?: \S+){1,3} (?:second|minute|hour|day|week|month|year))"
        r"|least|most|exceed\w*|surpass\w*|upwards|outside)\b|[<>≤≥])( ?[^ ]{1,30}+(?: [^ ]{1,30}+){0,3})",
        "",
    ),
    (
        r"(?<![^ ])((?:[^ ]{1,30} ){0,2}[^ ]{1,30}"
        r"(?: (?:to|or|and|plus|tops|at|max\w*|min\w*|limit|\w+est)\b|[-–~+]) ?[^ ]*)",
        "",
    ),
)
