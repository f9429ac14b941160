"""The numbers, bounds and negations in a text, to check that its translation keeps them."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from kobench.languages.detect import language_code
from kobench.languages.language import Amount, get_language

DIGITS = r"(?>\d{1,3}(?:,\d{3}){1,9}(?!\d)|\d{1,40})(?:\.\d+)?+"
_DIGITS_WITH_COMMA = r"[1-9]\d{0,2}(?:[. ]\d{3})+(?!\d)(?:,\d+)?|\d+(?:[.,]\d+)?"
# Among more numbers than this, some would fit a conversion by chance.
_MOST_CONVERTED = 12
_FORMULA = re.compile(r"(?<![A-Za-z])(?:[A-Z][a-z]?\d{0,2}){2,12}(?![A-Za-z\d])")
_UNITS = ("km", "m", "cm", "mm", "kg", "g", "mg", "L", "mL", "mi", "ft", "lb", "oz")
_OPERATORS = ("+", "-", "×", "÷", "<", ">")
_BELOW_ZERO = "below|minus|negative|영하|마이너스"
# An hour with the words that put it before or after noon. 밤 and "at night" are either, so the hour decides.
_HALVES = {
    "am": r"(?:오전|새벽|아침) ?{hour} ?[시:]|\b{hour}(?::\d\d)? ?(?:o'clock )?(?:a\.?m\b|in the morning)",
    "pm": r"(?:오후|저녁|밤(?! ?(?:[1-5]|한|두|세|네|다섯) ?[시:])) ?{hour} ?[시:]"
    r"|\b{hour}(?::\d\d)? ?(?:o'clock )?(?:p\.?m\b|in the (?:afternoon|evening))",
}
_SQUARED = re.compile(r"(?<!\d) [²³] |(?<=[A-Za-z])\^[23](?![\w.,])")
_ROUND = frozenset((*range(20, 100, 10), *range(100, 1000, 100)))
# 15:00 and 15시 are 3 p.m., and :00 is no number.
_CLOCK = re.compile(r"(?<![\d:.,])([01]?\d|2[0-4])(?::([0-5]\d)(?!\d)| ?(?=시(?![간즌리대장])|時(?!間)))")


def numbers_in(text: str, language: str, *, certain: bool = False) -> Counter[Decimal]:
    """The magnitude of each number in the text, however it is written: 1.5 million, 150만, June, 6월.

    With `certain`, only those that a translation must keep: not the "one" of "one of", nor an 이 that may
    be "this". So `numbers_in(a, certain=True)` should lie within `numbers_in(b)`, and the other way round.
    Where the language's record has no `numbers`, only digits are found.
    """
    return Counter(_numbers(text, language_code(language), certain))


# The checks ask about one text several times.
@lru_cache(maxsize=256)
def _numbers(text: str, code: str, certain: bool) -> tuple[Decimal, ...]:
    # The 2 of CO₂ is no amount, and that of m² may be a word: "square".
    text = re.sub("[¼-¾⅐-⅞]|[⁰¹²³⁴-⁹⁻]+", r" \g<0> ", re.sub("[₀-₉]", " ", text))
    text = unicodedata.normalize("NFKC", _SQUARED.sub(" ", text) if certain else text)
    # A formula may be named instead: CO2 is 이산화탄소.
    text = _CLOCK.sub(_twelve_hour, _FORMULA.sub(" ", text) if certain else text)
    found = (get_language(code).numbers or NumberWords(code, spelled=False))(text)
    return tuple(_plain(value) for value, sure in found if sure or not certain)


def _plain(value: Decimal) -> Decimal:
    """1500000, not 1500000.0: the values end up in messages."""
    return value.to_integral_value() if value == value.to_integral_value() else value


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


def bounds_in(text: str, language: str) -> list[Bound]:
    """Both readings of a bound that a negation may have turned round. Empty without the language's cues."""
    steps = {">": 1, "<": -1}
    found = (
        Bound(number, ">" in each, number + steps.get(each, 0))
        for number, relations in _cues(text, language)
        for each in relations.rstrip("?").split()
    )
    return list(dict.fromkeys(found))


@lru_cache(maxsize=256)
def _cues(text: str, language: str) -> tuple[tuple[Decimal, str], ...]:
    """Each number that has a bound's words, and its relations.

    A `?` follows those of words with other senses, as in "over 3 days". Words that hint at a bound have none.
    """
    text, found = unicodedata.normalize("NFKC", text).lower().replace("’", "'"), []
    taken: set[int] = set()
    for pattern, relations in get_language(language).bounds or ():
        for cue in re.finditer(pattern, text):
            numbers = [*(numbers_in(cue[1], language, certain=True) or numbers_in(cue[1], language))]
            if not relations:
                found += [(number, "") for number in numbers_in(cue[1], language)]
            elif numbers and taken.isdisjoint(range(*cue.span(1))):
                taken.update(range(*cue.span(1)))
                # The number nearest to the cue's own words.
                found.append((numbers[0 if cue.start(1) > cue.start() else -1], relations))
    return tuple(found)


def missing_bound(text: str, language: str, other: str, other_language: str) -> Bound | None:
    """A bound whose number the other text gives bare: "at least 200 words" and 200단어로."""
    sure = {number for number, relations in _cues(text, language) if relations[-1:] not in "?"}
    for bound in bounds_in(text, language) if get_language(other_language).bounds else ():
        # "Use it" says as much as "use it at least once".
        bare = bound.edge > 1 and bound.number in sure & numbers_in(other, other_language).keys()
        if bare and all(abs(number - bound.number) > 1 for number, _ in _cues(other, other_language)):
            return bound
    return None


def changed_numbers(
    before: str, source_language: str, after: str, language: str
) -> tuple[set[Decimal], set[Decimal]]:
    """The numbers that a translation lost, and those that it gained."""
    ours, theirs = set(numbers_in(before, source_language)), set(numbers_in(after, language))
    restated = _converted(before, source_language, theirs) | _converted(after, language, ours)
    # The sixties are 1960년대, which holds both numbers.
    restated |= {n + step for n in ours & theirs for step in (-1900, 1900) if n < 2000 and n % 10 == 0}
    for text, numbers, others in ((before, ours, theirs), (after, theirs, ours)):
        restated |= _other_calendar(text, numbers, others)
    bounds = bounds_in(after, language)
    for one in bounds_in(before, source_language):
        restated |= {n for other in bounds if other[1:] == one[1:] for n in (one[0], other[0])}
    lost = numbers_in(before, source_language, certain=True).keys() - theirs - restated
    # Languages spell out a one where English has "a" or nothing: "a day" is 1일.
    new = theirs - ours - restated - {Decimal(1)}
    gained = new & numbers_in(after, language, certain=True).keys()
    if not ours & (theirs | restated) and ours - {Decimal(1)}:
        # Neither "second" nor 5학년 need be kept, but one does not stand for the other.
        gained |= new & set(map(Decimal, re.findall("[0-9]+", after)))
    if not ((get_language(source_language).numbers and get_language(language).numbers) or (lost and gained)):
        # The other side may have the number in words that kobench cannot read.
        return set(), set()
    return lost, gained


def _other_calendar(text: str, numbers: set[Decimal], others: set[Decimal]) -> set[Decimal]:
    """Numbers that `others` count from another start, and those: the 1500s are the 16th century."""
    ways = [
        (n, n / 100 + 1) for n in numbers if re.search(rf"(?<!\d){n}(?:'?s\b|년대)", text) and not n % 100
    ]
    # Middle and high school count their years from 1 again.
    ways += [(n, (n - 1) % 3 + 1) for n in numbers if 7 <= n <= 12 and re.search(r"th[ -]grade", text)]
    return {number for way in ways if way[1] in others - numbers for number in way}


def _converted(text: str, language: str, others: set[Decimal]) -> set[Decimal]:
    """Numbers of the text that `others` state in a smaller unit, and those: half an hour is 30 minutes."""
    numbers, explained = {n for n in numbers_in(text, language) if n < 10**9}, set[Decimal]()
    if len(numbers) > _MOST_CONVERTED:
        return explained
    half = Decimal("0.5")
    amounts = [(n, n) for n in numbers or [Decimal(1)]]
    amounts += [(n, n + half) for n in (*numbers, Decimal(1)) if half in numbers]
    for unit, size in get_language(language).unit_sizes:
        for number, amount in amounts if re.search(unit, text.lower()) else ():
            # 1.5 hours are 90 minutes, or 1 hour and 30, and 1 hour and 30 are 90.
            ways = [({number}, {amount * size})]
            ways += [({number}, {amount // 1, amount % 1 * size})] if amount % 1 else []
            ways += [({number, rest}, {number * size + rest}) for rest in numbers - {number} if rest < size]
            for given, stated in ways:
                if number and stated <= others and not stated <= numbers:
                    explained |= given | stated
    return explained


def changed_notation(before: str, source_language: str, after: str, language: str) -> str | None:
    """A number whose sign, unit, operator or half of the day changes in the translation: 5 kg, 5그램."""
    ours, theirs = (_notation(*each) for each in ((before, source_language), (after, language)))
    for key in sorted(ours.keys() & theirs.keys()):
        if ours[key].keys().isdisjoint(theirs[key]):
            was, now = (next(iter(each[key].values())) for each in (ours, theirs))
            return f"has {now!r} where its source has {was!r}"
    return None


def _notation(text: str, language: str) -> dict[str, dict[str, str]]:
    """What each number or pair of operands is written with, and the words that say so."""
    text, names = text.replace("−", "-"), _names(language_code(language))
    found: dict[str, dict[str, str]] = defaultdict(dict)
    named = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    pattern = rf"(?<![A-Za-z\d.,])({DIGITS}|[a-z](?![a-z])) ?({named})(?= ?(\d+|[a-z](?![a-z]))?)"
    for each in re.finditer(pattern, text):
        symbol, rest = names[each[2]], text[each.end() :]
        if symbol in _OPERATORS and each[3]:
            found[f"{each[1]} {each[3]}"][symbol] = f"{each[0]} {each[3]}"
        elif symbol in _UNITS and each[1][0].isdigit() and not re.match(r"(?!s\b)[A-Za-z]", rest):
            found[each[1]][symbol] = each[0]
    # Words for a sign are too many to list, so only a measure such as a temperature is compared.
    if not re.search(_BELOW_ZERO, text):
        for each in re.finditer(rf"(?<![^\s(])(-?)({DIGITS}) ?(?:°|℃|℉|degrees|도)", text):
            found[f"sign {each[2]}"][each[1]] = each[0]
    for half, hours in _HALVES.items():
        for each in re.finditer(hours.format(hour=r"(\d\d?|[a-z]+|[가-힣]{1,2}?)"), text.lower()):
            for hour in numbers_in(f"{each[1]} 시" if each[1] else each[2], language):
                # People disagree on which half 12 is in.
                found[f"hour {hour}"] |= {half: each[0].rstrip(":")} if hour < 12 else {}
    for each in _CLOCK.finditer(text):
        if int(each[1]) > 12:
            found[f"hour {int(each[1]) - 12}"]["pm"] = each[0]
    return {key: ways for key, ways in found.items() if ways}


@cache
def _names(code: str) -> dict[str, str]:
    """Each unit and operator under its symbol, and under the words that the language reads it with."""
    names = {symbol: symbol for symbol in (*_UNITS, *_OPERATORS)} | {"*": "×"}
    if read_aloud := get_language(code).read_aloud:
        one = read_aloud("1")[0]
        for symbol, written in [(unit, f"1 {unit}") for unit in _UNITS] + [
            (sign, f"1 {sign} 1") for sign in "+-×÷"
        ]:
            if name := read_aloud(written)[0].removeprefix(one).removesuffix(one).strip():
                names[name] = symbol
    return names


def is_negated(text: str, language: str) -> bool | None:
    """Whether the text has a negation. Only True against False shows that a translation lost or gained one.

    None: it could go either way ("incorrect", "without", 불가능), or the language has no rules.
    """
    negation = get_language(language_code(language)).negation
    if negation is None:
        return None
    text = unicodedata.normalize("NFKC", text).lower().replace("’", "'")
    rest, phrases = re.subn(negation.set_phrases, " ", text)
    for pattern, _ in get_language(language_code(language)).bounds or ():
        for cue in re.finditer(pattern, rest):
            # The negation may be a bound, as "not over 5" is "at most 5".
            if re.search(negation.plain, cue[0]) and numbers_in(cue[1], language):
                rest, phrases = rest.replace(cue[0], " "), phrases + 1
    if re.search(negation.plain, rest):
        return True
    return None if phrases or re.search(negation.negative_words, rest) else False


def values(entries: str) -> dict[str, int]:
    """A table from `once single 1, twice 2`."""
    pairs = (entry.split() for entry in entries.split(","))
    return {word: int(float(value)) for *words, value in pairs for word in words}


def implied(entries: str) -> dict[str, list[Decimal]]:
    """Like `values`, for words that may hold several numbers: `half 2, half 0.5`."""
    table: dict[str, list[Decimal]] = {}
    for *words, value in (entry.split() for entry in entries.split(",")):
        for word in words:
            table.setdefault(word, []).append(Decimal(value))
    return table


@dataclass(frozen=True)
class NumberWords:
    """Finds numbers in a language that spaces its words. num2words supplies the plain ones."""

    code: str
    spelled: bool = True
    scales: dict[str, int] = field(default_factory=dict)
    cardinals: dict[str, int] = field(default_factory=dict)
    # Words that hold a number which another language may or may not spell out.
    implied: dict[str, list[Decimal]] = field(default_factory=dict)
    # The letter that ends an ordinal's feminine form.
    feminine: str = ""
    # The word between the parts of one number, and the one that does so only after a scale.
    joins: str = ""
    joins_scale: str = ""
    # These four are words with spaces between them. A translation need not keep a vague scale or month.
    months: str = ""
    before_month: str = ""
    vague: str = ""
    # Months only when they have a capital.
    verbs: str = ""
    rewrites: tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...] = ()

    @cached_property
    def _vocabulary(self) -> tuple[dict[str, int], dict[str, int]]:
        """The cardinals and the ordinals that are one word each."""
        if not self.spelled:
            return {}, {}
        from num2words import num2words

        cardinals = {num2words(n, lang=self.code): n for n in (*range(100), *range(100, 1000, 100))}
        ordinals = {num2words(n, lang=self.code, to="ordinal"): n for n in range(1, 100)}
        if self.feminine:
            ordinals |= {word[:-1] + self.feminine: number for word, number in ordinals.items()}
        plurals = {f"{word}s": number for word, number in ordinals.items() if number > 2}
        return cardinals | self.cardinals, ordinals | plurals

    def __call__(self, text: str) -> Iterator[Amount]:
        cardinals, ordinals = self._vocabulary
        months, vague, comma = self.months.split(), self.vague.split(), get_language(self.code).decimal_comma
        for pattern, replacement in self.rewrites:
            text = re.sub(pattern, replacement, text)
        tokens = re.findall(rf"{_DIGITS_WITH_COMMA if comma else DIGITS}|[^\W\d_]+|[^\w\s-]", text)
        parts: list[tuple[Decimal, bool]] = []
        sure = False
        for previous, token, following in zip(
            [".", *tokens], [*tokens, "."], [*tokens[1:], ".", "."], strict=False
        ):
            word = token.lower()
            small = cardinals.get(word, ordinals.get(word))
            if word in self.scales:
                parts.append((Decimal(self.scales[word]), True))
                sure = sure or word not in vague
                continue
            joins = parts and (word == self.joins or (word == self.joins_scale and parts[-1][1]))
            if joins and _continues(parts[-1], cardinals.get(following.lower())):
                continue
            if parts and (previous[0].isdigit() or not _continues(parts[-1], small)):
                yield _total(parts), sure
                parts, sure = [], False
            if token[0].isdecimal():
                parts, sure = [(_decimal(token, comma), False)], not (token == "1" and following == "st")
            elif small is not None:
                sure = bool(parts) or small > (4 if word in ordinals else 1)
                parts.append((Decimal(small), False))
            elif word in months and (token[0].isupper() or word not in self.verbs.split()):
                beside_a_day = following[0].isdigit() or previous[0].isdigit()
                dated = beside_a_day or previous.lower() in self.before_month.split()
                yield Decimal(months.index(word) + 1), dated or word not in vague
            elif word in self.implied:
                yield from ((value, False) for value in self.implied[word])


def _continues(last: tuple[Decimal, bool], value: int | None) -> bool:
    """Whether a number word adds to the one before: "twenty-one", but not "two three"."""
    size, is_scale = last
    if not value:
        return False
    if is_scale:
        return value < size and size > 12
    return size in _ROUND and value < (100 if size >= 100 else 10)


def _decimal(digits: str, decimal_comma: bool) -> Decimal:
    if decimal_comma and re.fullmatch(r"[1-9]\d{0,2}(?:[. ]\d{3})+(?:,\d+)?|\d+,\d+", digits):
        return Decimal(re.sub("[. ]", "", digits).replace(",", "."))
    return Decimal(digits.replace(",", ""))


def _total(parts: Iterable[tuple[Decimal, bool]]) -> Decimal:
    """Add up numbers and scales (marked True): 2, hundred, 5, thousand is 205,000."""
    terms: list[tuple[Decimal, Decimal]] = []  # each with the scale that it was last multiplied by
    for value, is_scale in parts:
        factors = []
        while is_scale and terms and terms[-1][1] < value:
            factors.append(terms.pop()[0])
        terms.append((value * sum(factors) if factors else value, value if is_scale else Decimal(0)))
    return sum((value for value, _ in terms), Decimal(0))


def myriad_value(written: str, numerals: dict[str, int], units: dict[str, int]) -> Decimal:
    """A number in Korean, Japanese or Chinese, which count in ten thousands."""
    return _total(
        (Decimal(units[token]), True)
        if token in units
        else (Decimal(numerals.get(token) or token.replace(",", "")), False)
        for token in re.findall(f"{DIGITS}|[^\\s.,]", written)
    )
