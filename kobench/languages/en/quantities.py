"""Numbers, bounds and negations in English, to check a translation."""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal

from kobench.languages.en.numbers import CARDINALS, numerals
from kobench.languages.language import Amount, Negation
from kobench.languages.numerals import with_figures
from kobench.languages.quantities import numbers_in_words
from kobench.languages.word_lists import word_list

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


def numbers(text: str) -> Iterator[Amount]:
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
