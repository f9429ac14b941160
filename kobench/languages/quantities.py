"""The numbers, bounds and negations in a text, to check that its translation keeps them."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from decimal import Decimal
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple

from kobench.languages.detect import language_code
from kobench.languages.language import Amount, any_of, get_language, word_list, word_table
from kobench.languages.numerals import DIGITS, with_figures

# Among more numbers than this, some would fit a conversion by chance.
_MOST_CONVERTED = 12
# Up to this number, a language may well have a word of its own, such as "noon" or "a dozen".
_LARGEST_IDIOMATIC = 12
_PLAIN_CARDINAL = re.compile(r"(?<![\w.,:/])[0-9]+(?![\w%]|[.,:/][0-9])")
_FORMULA = re.compile(r"(?<![A-Za-z])(?:[A-Z][a-z]?\d{0,2}){2,12}(?![A-Za-z\d])")
_UNITS = ("km", "m", "cm", "mm", "kg", "g", "mg", "L", "mL", "mi", "ft", "lb", "oz")
_OPERATORS = ("+", "-", "×", "÷", "<", ">")
_WORD_GOES_ON = re.compile(r"(?!s\b)[A-Za-z]")
_BELOW_ZERO = "below|minus|negative|영하|마이너스"
# An hour with the words that put it before or after noon. 밤 and "at night" are either, so the hour decides.
_HALVES = {
    "am": r"(?:오전|새벽|아침) ?{hour} ?[시:]|\b{hour}(?::\d\d)? ?(?:o'clock )?(?:a\.?m\b|in the morning)",
    "pm": r"(?:오후|저녁|밤(?! ?(?:[1-5]|한|두|세|네|다섯) ?[시:])) ?{hour} ?[시:]"
    r"|\b{hour}(?::\d\d)? ?(?:o'clock )?(?:p\.?m\b|in the (?:afternoon|evening))",
}
_SQUARED = re.compile(r"(?<!\d) [²³] |(?<=[A-Za-z])\^[23](?![\w.,])")
# 15:00 and 15시 are 3 p.m., and :00 is no number.
_CLOCK = re.compile(r"(?<![\d:.,])([01]?\d|2[0-4])(?::([0-5]\d)(?!\d)| ?(?=시(?![간즌리대장])|時(?!間)))")


def numbers_in(text: str, language: str, *, certain: bool = False) -> Counter[Decimal]:
    """Count each number in the text by its magnitude, however it is written: 1.5 million, 150만, June, 6월.

    With `certain`, only those that a translation must keep: not the "one" of "one of", nor an 이 that may
    be "this". So `numbers_in(a, certain=True)` should lie within `numbers_in(b)`, and the other way round.
    """
    return Counter(_numbers(text, language_code(language), certain))


# The checks ask about one text several times.
@lru_cache(maxsize=256)
def _numbers(text: str, code: str, certain: bool) -> tuple[Decimal, ...]:
    # The 2 of CO₂ is no amount, and that of m² may be a word: "square".
    text = re.sub("[¼-¾⅐-⅞]|[⁰¹²³⁴-⁹⁻]+", r" \g<0> ", re.sub("[₀-₉]", " ", text))
    if certain:
        # A formula may be named instead: CO2 is 이산화탄소.
        text = _FORMULA.sub(" ", unicodedata.normalize("NFKC", _SQUARED.sub(" ", text)))
    text = _CLOCK.sub(_twelve_hour, unicodedata.normalize("NFKC", text))
    find_numbers = get_language(code).numbers
    amounts = find_numbers(text) if find_numbers else plain_numbers(text, code)
    return tuple(value for value, must_be_kept in amounts if must_be_kept or not certain)


def _twelve_hour(clock: re.Match[str]) -> str:
    hour = int(clock[1])
    minute = f":{clock[2]}" if clock[2] and clock[2] != "00" else ""
    return f"{hour - 12 if hour > 12 else hour}{minute}"


class Bound(NamedTuple):
    """`more than 2` has the number 2, and is a floor whose edge is 3."""

    number: Decimal
    is_floor: bool
    edge: Decimal

    def __str__(self) -> str:
        return f"at {'least' if self.is_floor else 'most'} {self.edge}"


class _BoundedNumber(NamedTuple):
    number: Decimal
    # ">=", ">", "<=" or "<". Two where a negation may have turned the bound round, and none for a mere hint.
    relations: list[str]
    # False for words that have other senses, as in "over 3 days".
    sure: bool


def bounds_in(text: str, language: str) -> list[Bound]:
    """List the text's bounds, with both readings of one that a negation may have turned round."""
    steps = {">": 1, "<": -1}
    bounds = (
        Bound(bounded.number, ">" in relation, bounded.number + steps.get(relation, 0))
        for bounded in _bounded_numbers(text, language)
        for relation in bounded.relations
    )
    return list(dict.fromkeys(bounds))


@lru_cache(maxsize=256)
def _bounded_numbers(text: str, language: str) -> tuple[_BoundedNumber, ...]:
    text = _lower_case(text)
    bounded = []
    taken: set[int] = set()
    for pattern, relations in get_language(language).bounds or ():
        for cue in re.finditer(pattern, text):
            if not relations:
                bounded += [_BoundedNumber(number, [], False) for number in numbers_in(cue[1], language)]
                continue
            numbers = list(numbers_in(cue[1], language, certain=True) or numbers_in(cue[1], language))
            if numbers and taken.isdisjoint(range(*cue.span(1))):
                taken.update(range(*cue.span(1)))
                nearest = numbers[0] if cue.start(1) > cue.start() else numbers[-1]
                bounded.append(_BoundedNumber(nearest, relations.rstrip("?").split(), "?" not in relations))
    return tuple(bounded)


def _lower_case(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower().replace("’", "'")


def missing_bound(text: str, language: str, other: str, other_language: str) -> Bound | None:
    """Find a bound whose number the other text gives bare: "at least 200 words" and 200단어로."""
    if not get_language(other_language).bounds:
        return None
    sure = {bounded.number for bounded in _bounded_numbers(text, language) if bounded.sure}
    for bound in bounds_in(text, language):
        # "Use it" says as much as "use it at least once".
        if bound.edge > 1 and bound.number in sure and bound.number in numbers_in(other, other_language):
            others = _bounded_numbers(other, other_language)
            if all(abs(bounded.number - bound.number) > 1 for bounded in others):
                return bound
    return None


def changed_numbers(
    before: str, source_language: str, after: str, language: str
) -> tuple[set[Decimal], set[Decimal]]:
    """Find the numbers that a translation lost, and those that it gained."""
    ours, theirs = set(numbers_in(before, source_language)), set(numbers_in(after, language))
    restated = _converted(before, source_language, theirs) | _converted(after, language, ours)
    restated |= _other_calendar(before, ours, theirs) | _other_calendar(after, theirs, ours)
    # The sixties are 1960년대, which holds both numbers.
    decades = [number for number in ours & theirs if number < 2000 and number % 10 == 0]
    restated |= {decade + step for decade in decades for step in (-1900, 1900)}
    for source_bound, bound in product(bounds_in(before, source_language), bounds_in(after, language)):
        if (source_bound.is_floor, source_bound.edge) == (bound.is_floor, bound.edge):
            restated |= {source_bound.number, bound.number}
    lost = numbers_in(before, source_language, certain=True).keys() - theirs - restated
    # Languages spell out a one where English has "a" or nothing: "a day" is 1일.
    new = theirs - ours - restated - {Decimal(1)}
    gained = new & numbers_in(after, language, certain=True).keys()
    if not ours & (theirs | restated) and ours - {Decimal(1)}:
        # Neither "second" nor 5학년 need be kept, but one does not stand for the other.
        gained |= new & set(map(Decimal, re.findall("[0-9]+", after)))
    has_word_lists = get_language(source_language).numbers and get_language(language).numbers
    if not has_word_lists and not (lost and gained):
        # The translation may have a small number or an ordinal in words that CLDR does not list.
        if get_language(language).numerals is None:
            return set(), set()
        cardinals = set(map(Decimal, _PLAIN_CARDINAL.findall(before)))
        return {number for number in lost & cardinals if number > _LARGEST_IDIOMATIC}, set()
    return lost, gained


def _other_calendar(text: str, numbers: set[Decimal], others: set[Decimal]) -> set[Decimal]:
    """Find the numbers that the other side counts from another start: the 1500s are the 16th century."""
    restatements = []
    for number in numbers:
        if re.search(rf"(?<!\d){number}(?:'?s\b|년대)", text) and number % 100 == 0:
            restatements.append((number, number / 100 + 1))
        # Middle and high school count their years from 1 again.
        if 7 <= number <= 12 and re.search(r"th[ -]grade", text):
            restatements.append((number, (number - 1) % 3 + 1))
    return {number for pair in restatements if pair[1] in others - numbers for number in pair}


def _converted(text: str, language: str, others: set[Decimal]) -> set[Decimal]:
    """Find the numbers that `others` give in a smaller unit, and theirs: half an hour is 30 minutes."""
    numbers = {number for number in numbers_in(text, language) if number < 10**9}
    if len(numbers) > _MOST_CONVERTED:
        return set()
    half = Decimal("0.5")
    amounts = [(number, number) for number in numbers or [Decimal(1)]]
    if half in numbers:
        amounts += [(number, number + half) for number in (*numbers, Decimal(1))]
    sizes = [size for unit, size in get_language(language).unit_sizes if re.search(unit, text.lower())]
    explained: set[Decimal] = set()
    for size, (number, amount) in product(sizes, amounts):
        # 1.5 hours are 90 minutes, or 1 hour and 30, and 1 hour and 30 are 90.
        ways = [({number}, {amount * size})]
        if amount % 1:
            ways.append(({number}, {amount // 1, amount % 1 * size}))
        ways += [({number, rest}, {number * size + rest}) for rest in numbers - {number} if rest < size]
        for given, stated in ways:
            if number and stated <= others and not stated <= numbers:
                explained |= given | stated
    return explained


def changed_notation(before: str, source_language: str, after: str, language: str) -> str | None:
    """Describe a number whose sign, unit, operator or half of the day a translation changed: 5 kg, 5그램."""
    ours, theirs = _notation(before, source_language), _notation(after, language)
    for key in sorted(ours.keys() & theirs.keys()):
        if ours[key].keys().isdisjoint(theirs[key]):
            was, now = next(iter(ours[key].values())), next(iter(theirs[key].values()))
            return f"has {now!r} where its source has {was!r}"
    return None


def _notation(text: str, language: str) -> dict[str, dict[str, str]]:
    """Map each number or pair of operands to its signs, units and operators, with the words for them."""
    text, symbols = text.replace("−", "-"), _symbols(language_code(language))
    notation: dict[str, dict[str, str]] = defaultdict(dict)
    pattern = rf"(?<![A-Za-z\d.,])({DIGITS}|[a-z](?![a-z])) ?({any_of(symbols)})(?= ?(\d+|[a-z](?![a-z]))?)"
    for match in re.finditer(pattern, text):
        number, symbol, operand = match[1], symbols[match[2]], match[3]
        if symbol in _OPERATORS and operand:
            notation[f"{number} {operand}"][symbol] = f"{match[0]} {operand}"
        elif symbol in _UNITS and number[0].isdigit() and not _WORD_GOES_ON.match(text, match.end()):
            notation[number][symbol] = match[0]
    # Words for a sign are too many to list, so only a measure such as a temperature is compared.
    if not re.search(_BELOW_ZERO, text):
        for match in re.finditer(rf"(?<![^\s(])(-?)({DIGITS}) ?(?:°|℃|℉|degrees|도)", text):
            notation[f"sign {match[2]}"][match[1]] = match[0]
    for half, hours in _HALVES.items():
        for match in re.finditer(hours.format(hour=r"(\d\d?|[a-z]+|[가-힣]{1,2}?)"), text.lower()):
            for hour in numbers_in(f"{match[1]} 시" if match[1] else match[2], language):
                if hour < 12:  # people disagree on which half 12 is in
                    notation[f"hour {hour}"][half] = match[0].rstrip(":")
    for match in _CLOCK.finditer(text):
        if int(match[1]) > 12:
            notation[f"hour {int(match[1]) - 12}"]["pm"] = match[0]
    return notation


@cache
def _symbols(code: str) -> dict[str, str]:
    """Map the symbol of each unit and operator, and the words that it is read with, to that symbol."""
    symbols = {symbol: symbol for symbol in (*_UNITS, *_OPERATORS)} | {"*": "×"}
    read_aloud = get_language(code).read_aloud
    if read_aloud is None:
        return symbols
    one = read_aloud("1")[0]
    examples = {unit: f"1 {unit}" for unit in _UNITS} | {sign: f"1 {sign} 1" for sign in "+-×÷"}
    for symbol, example in examples.items():
        name = read_aloud(example)[0].removeprefix(one).removesuffix(one).strip()
        symbols[name or symbol] = symbol
    return symbols


def is_negated(text: str, language: str) -> bool | None:
    """Tell whether the text has a negation, to check that a translation neither lost nor gained one.

    None: it could go either way ("incorrect", "without", 불가능), or the language has no rules.
    """
    negation = get_language(language_code(language)).negation
    if negation is None:
        return None
    rest, phrases = re.subn(negation.set_phrases, " ", _lower_case(text))
    for pattern, _ in get_language(language_code(language)).bounds or ():
        for cue in re.finditer(pattern, rest):
            # The negation may be a bound, as "not over 5" is "at most 5".
            if re.search(negation.plain, cue[0]) and numbers_in(cue[1], language):
                rest, phrases = rest.replace(cue[0], " "), phrases + 1
    if re.search(negation.plain, rest):
        return True
    if phrases or re.search(negation.negative_words, rest):
        return None
    return False


def implied_numbers(code: str) -> dict[str, list[Decimal]]:
    """Get a language's words that hold a number, such as "twice", each with the numbers that it may be."""
    numbers = defaultdict(list)
    for value, words in word_table(code, "implied_numbers").items():
        for word in words:
            numbers[word].append(Decimal(value))
    return dict(numbers)


def plain_numbers(text: str, code: str) -> Iterator[Amount]:
    """Find the numbers in digits and in number words. A one is often "a" or "per", so it need not be kept."""
    language = get_language(code)
    numerals = language.numerals(text) if language.numerals else ()
    for number in with_figures(text, numerals, language.decimal_comma):
        is_figure = text[number.start].isdecimal()
        yield number.value, number.sure and number.value != 1 and (is_figure or number.value > 1)


def numbers_in_words(text: str, code: str) -> Iterator[Amount]:
    """Find the months and the words that imply a number, in a language that spaces its words."""
    months, vague, prepositions, implied = _number_words(code)
    tokens = ["", *re.findall(r"\d+|[^\W\d_]+|[^\w\s-]", text), ""]
    for previous, token, following in zip(tokens, tokens[1:], tokens[2:], strict=False):
        word = token.lower()
        if word not in months:
            yield from ((value, False) for value in implied.get(word, ()))
        elif word not in vague:
            yield Decimal(months.index(word) + 1), True
        elif token[0].isupper() or token in word_list(code, "months"):  # "may" is no month, and "julio" is
            is_dated = previous.isdigit() or following.isdigit() or previous.lower() in prepositions
            yield Decimal(months.index(word) + 1), is_dated


@cache
def _number_words(code: str) -> tuple[list[str], list[str], list[str], dict[str, list[Decimal]]]:
    months, vague, prepositions = (
        [word.lower() for word in word_list(code, name)]
        for name in ("months", "vague_months", "before_month")
    )
    return months, vague, prepositions, implied_numbers(code)
