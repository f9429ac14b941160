"""Speaks and reads the numbers of any language that CLDR spells out, through ICU."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from functools import cache, cached_property, lru_cache
from itertools import product
from typing import Any

import icu

from kobench.languages.language import any_of, fraction_words
from kobench.languages.numerals import (
    DIGITS,
    GROUPED_DIGITS,
    ROMAN_OR_GREEK,
    UNIT_LIKE,
    Numeral,
    as_digits,
    figure_value,
)

# ICU takes numbers as doubles, which hold this many digits exactly.
MOST_DIGITS = 15
_LOCALES = {"tl": "fil"}
_COUNTING, _YEAR = "%spellout-numbering", "%spellout-numbering-year"
_YEARS = range(1100, 2100)
# CLDR marks where a long word may break, and writes the Chinese zero in two ways.
_PLAIN_SPELLING = str.maketrans("〇", "零", "\u00ad\u200b")
_UNITS = {
    "%": "percent",
    "°C": "celsius",
    "°F": "fahrenheit",
    "km/h": "kilometer-per-hour",
    "m/s": "meter-per-second",
    "km²": "square-kilometer",
    "m²": "square-meter",
    "km": "kilometer",
    "cm": "centimeter",
    "mm": "millimeter",
    "m": "meter",
    "kg": "kilogram",
    "mg": "milligram",
    "g": "gram",
    "ml": "milliliter",
    "mL": "milliliter",
    "L": "liter",
}
# Everything that hangs together with a digit, so that 3:30 and 2024-01-30 are not taken apart.
_FIGURE = re.compile(
    rf"(?P<minus>(?<![\w)])[-−–])?(?P<figure>(?:{GROUPED_DIGITS}|\d)(?:[.,:/~–-]?\d)*+)"
    rf"(?:\s?(?P<unit>{'|'.join(_UNITS)})(?![A-Za-zÀ-ɏḀ-ỿ²³/']))?"
)
# A figure beside these is money, an ordinal or part of a name: $5, 1er, 3. Mai, H2O.
_NO_AMOUNT_AFTER = re.compile(r"(?:[A-Za-z^#]|[$€£¥₩₫฿₹] ?)\Z")
_NO_AMOUNT_BEFORE = re.compile(r"[A-Za-zºª²³^]|[-'’][^\W\d]| ?[$€£¥₩₫฿₹]|(?<!\d{3})\. [^\W\d]")
_SYMBOL_AFTER = re.compile(rf"\)?\s{UNIT_LIKE}")
_UNREAD = re.compile(
    r"[^\s\d]{0,2}\d\S{0,20}(?<![.,?!])|\[[^\[\]\n]{1,40}\]|<<[^<>\n]{1,80}>>|[+×÷=<>≤≥≠±√∑∫^*%°]"
    rf"|(?<=\w )-(?= \w)|(?<![^\s(])[-−–][A-Za-z]\b|/\(|\)/|{ROMAN_OR_GREEK}"
)
# CLDR has only "einhundert" and "etthundra", whose one German and Swedish speakers mostly leave out.
_OPTIONAL_ONE = re.compile("^(?:ein|ett)(?=hund|tausend)")
_MOST_DECIMALS = 6
_MOST_PIECES = 10
_LONGEST_PIECE = 80
# Between two pieces may stand "and", "point" or Vietnamese "không trăm lẻ".
_LONGEST_GAP = 16
# In the Romance languages, the word for minus after one of these says "at least": al menos, au moins.
_NOT_AT_LEAST = "".join(rf"(?<!\b{word} )" for word in ("al", "ao", "au", "du", "lo", "pelo"))
_CLAUSE_ENDS = re.compile(r"\s*(?:[^\w\s'’-]|$)")


def _locale(code: str) -> Any:
    return icu.Locale(_LOCALES.get(code, code))


@cache
def spells_numbers(code: str) -> bool:
    """Tell whether CLDR spells the language's numbers. If not, ICU would use the computer's language."""
    bundle = icu.ResourceBundle("ICUDATA-rbnf", _locale(code))
    return bool(bundle.getLocale(icu.ULocDataLocaleType.ACTUAL_LOCALE) == _locale(code))


@cache
def has_decimal_comma(code: str) -> bool:
    """Tell whether the language writes 2,5 for two and a half."""
    if _locale(code).getName() not in icu.Locale.getAvailableLocales():
        return False
    symbols = icu.DecimalFormatSymbols(_locale(code))
    return bool(symbols.getSymbol(icu.DecimalFormatSymbols.kDecimalSeparatorSymbol) == ",")


@cache
def _speller(code: str) -> Any:
    return icu.RuleBasedNumberFormat(icu.URBNFRuleSetTag.SPELLOUT, _locale(code))


@lru_cache(maxsize=4096)
def spell(number: float, code: str, rule_set: str = _COUNTING) -> str:
    """Write a number in words, by one of CLDR's rule sets. The default is the form used for counting."""
    words = _speller(code).format(float(number), rule_set)
    return " ".join(words.translate(_PLAIN_SPELLING).split())


def _comparable(text: str) -> str:
    """Write the text in lower case with spaces for hyphens, so that every place in it stays the same."""
    return text.replace("İ", "i").lower().replace("-", " ").replace("’", "'")


def _possible_values(pieces: list[int]) -> Iterator[str]:
    """Yield what the first few pieces could add up to, with some later ones as decimals."""
    for count in range(len(pieces) + 1):
        whole = sum(pieces[:count])
        yield str(whole)
        # Kazakh names the denominator before the decimals, so one piece may have to be passed over.
        for first, last in product((count, count + 1), range(count + 1, len(pieces) + 1)):
            decimals = "".join(map(str, pieces[first:last]))
            if 0 < len(decimals) <= _MOST_DECIMALS and not decimals.endswith("0"):
                # Russian says 0.05 as "five hundredths", with no word for the zero.
                yield from (f"{whole}.{zeros}{decimals}" for zeros in ("", "0", "00"))
        # The pieces of a whole number fall in size.
        if 0 < count < len(pieces) and pieces[count] >= pieces[count - 1] > 0:
            break


class CldrNumbers:
    """Speaks and reads one language's numbers. `percent` is how it says a percentage: `百分之{number}`."""

    def __init__(self, code: str, percent: str = "") -> None:
        self._code = code
        self._percent = percent
        self._decimal_comma = has_decimal_comma(code)
        self._plain_figure = (
            rf"(?:{GROUPED_DIGITS}|\d+)(?:,(?!\d{{3}}$)\d+)?" if self._decimal_comma else DIGITS
        )

    def read_aloud(self, text: str) -> tuple[str, list[str]]:
        """Give the text with its plain amounts in words, and the pieces that are guessed or left unread.

        An amount is a guess where its form depends on gender or case, or on whether it is a year.
        """
        guesses = []

        def read(match: re.Match[str]) -> str:
            if not self._is_amount(match):
                return match[0]
            value = figure_value(match["figure"], self._decimal_comma)
            number = float(-value if match["minus"] else value)
            symbol = _SYMBOL_AFTER.match(text, match.end())
            if symbol and not match["unit"]:
                guesses.append(match[0] + symbol[0])
            elif match[0] != text.strip() and len(self._forms(number)) > 1:
                guesses.append(match[0])
            return self._with_unit(number, match["unit"])

        spoken = _FIGURE.sub(read, text)
        return spoken, guesses + _UNREAD.findall(spoken)

    def _is_amount(self, match: re.Match[str]) -> bool:
        figure, text = match["figure"], match.string
        if not re.fullmatch(self._plain_figure, figure) or re.match(r"0\d", figure):
            return False
        if sum(map(str.isdecimal, figure)) > MOST_DIGITS:
            return False
        before = text[max(0, match.start() - 2) : match.start()]
        if _NO_AMOUNT_AFTER.search(before):
            return False
        return bool(match["unit"]) or not _NO_AMOUNT_BEFORE.match(text, match.end())

    def _with_unit(self, number: float, unit: str | None) -> str:
        words = spell(number, self._code)
        if unit is None:
            return words
        if unit == "%" and self._percent:
            return self._percent.replace("{number}", words)
        formatter = self._formatter.unit(icu.MeasureUnit.forIdentifier(_UNITS[unit]))
        phrase = formatter.unitWidth(icu.UNumberUnitWidth.FULL_NAME).formatDouble(abs(number))
        return re.sub(r"\d(?:[\d.,]*\d)?", words, " ".join(phrase.split()))

    @cached_property
    def _formatter(self) -> Any:
        latin_digits = icu.DecimalFormatSymbols(icu.Locale("en"))
        return icu.NumberFormatter.withLocale(_locale(self._code)).symbols(latin_digits)

    @cached_property
    def _rule_sets(self) -> list[str]:
        """List CLDR's rule sets for the genders and cases of a cardinal."""
        speller = _speller(self._code)
        names = map(speller.getRuleSetName, range(speller.getNumberOfRuleSetNames()))
        return [name for name in names if "-cardinal" in name and not re.search("financial|verbose", name)]

    def _form(self, number: float, rule_set: str = _COUNTING) -> str:
        """Spell a number in the form that replies are brought into."""
        return _comparable(unicodedata.normalize("NFKC", spell(number, self._code, rule_set)))

    def _forms(self, number: float) -> set[str]:
        rule_sets = [_COUNTING, *self._rule_sets]
        if number % 1 == 0 and int(number) in _YEARS:
            rule_sets.append(_YEAR)
        return {self._form(number, rule_set) for rule_set in rule_sets}

    def _written_forms(self, number: float) -> set[str]:
        """List CLDR's forms of a number, and the shorter ones that a reply may have."""
        forms = self._forms(number)
        return forms | {_OPTIONAL_ONE.sub("", form) for form in forms}

    def spoken_forms(self, answer: str) -> Iterator[str]:
        """Yield an answer such as `1 km` as it is said, which `numerals` alone would not turn back."""
        if re.search(r"\d", answer) and not answer.isdecimal():
            yield self.read_aloud(answer)[0]

    def numerals(self, text: str) -> Iterator[Numeral]:
        """Find the numbers that are written in words, or in digits with a word such as "million"."""
        comparable = _comparable(text)
        edges = self._word_edges(text)
        done = 0
        for start in edges:
            if start < done:
                continue
            numeral = self._scaled_figure(comparable, start, edges) or self._spelled(comparable, start, edges)
            if numeral is None:
                continue
            # Zero and one are also "not" and "a", and beside another number Vietnamese "five" is "year".
            is_small_word = numeral.value in (0, 1) and not _CLAUSE_ENDS.match(text, numeral.end)
            follows_number = (done > 0 and text[done:start] == " ") or re.search(r"\d $", text[:start][-2:])
            leads_number = re.match(r" \d", text[numeral.end : numeral.end + 2])
            yield numeral._replace(sure=not (is_small_word or follows_number or leads_number))
            done = numeral.end

    def signs(self, text: str) -> str:
        """Write the words for minus and for fractions as signs, in a text whose numbers are in digits."""
        for words, sign in self._fractions:
            text = words.sub(sign, text)
        return self._negative.sub(r"-\1", text)

    @cached_property
    def _fractions(self) -> list[tuple[re.Pattern[str], str]]:
        """Compile the words that make a fraction of the figure before them, each with its sign: `/3`."""
        patterns = []
        for sign, phrases in fraction_words(self._code).items():
            words = any_of(unicodedata.normalize("NFKC", phrase).replace("_", " ") for phrase in phrases)
            ending = r" ?(?=\d)" if sign == "/" else r"(?![A-Za-zÀ-ɏḀ-ỿа-я])"
            patterns.append((re.compile(rf"(?<=\d) ?{words}{ending}", re.IGNORECASE), sign))
        return patterns

    @cached_property
    def _negative(self) -> re.Pattern[str]:
        """Compile a pattern for a figure with the words that CLDR puts around a negative number."""
        before, three, after = map(str.strip, self._form(-3).partition(self._form(3)))
        if not three or not (before or after):
            return re.compile("(?!)()")
        opening = rf"{_NOT_AT_LEAST}(?<![A-Za-zÀ-ɏḀ-ỿ]){re.escape(before)} ?" if before else ""
        closing = f" ?{re.escape(after)}" if after else ""
        return re.compile(rf"{opening}(?<![\d.])(\d+(?:\.\d+)?){closing}", re.IGNORECASE)

    def _word_edges(self, text: str) -> dict[int, None]:
        """List the places where words start or end. In Thai or Khmer, ICU's dictionary finds them."""
        breaker = icu.BreakIterator.createWordInstance(_locale(self._code))
        # ICU counts a character such as an emoji as two.
        breaker.setText(re.sub("[\U00010000-\U0010ffff]", "*", text))
        return dict.fromkeys([0, *breaker])

    def _spelled(self, text: str, start: int, edges: dict[int, None]) -> Numeral | None:
        """Guess values from the pieces that follow, and keep the one whose spelling covers the most text.

        ICU has a parser, but it misreads French 99 and takes minutes over a Lithuanian number.
        """
        matches = [
            (start + len(form), digits)
            for digits in _possible_values(self._pieces(text, start))
            for form in self._written_forms(float(digits))
            if form[0].isalpha() and text.startswith(form, start) and start + len(form) in edges
        ]
        return Numeral(start, *max(matches)) if matches else None

    def _pieces(self, text: str, start: int) -> list[int]:
        """List the values of the number words that follow one another from `start`, with short gaps."""
        values: list[int] = []
        place, last_start = start, start
        while place <= last_start and len(values) < _MOST_PIECES:
            spellings = self._spellings.get(text[place : place + 1], {})
            length = min(_LONGEST_PIECE, len(text) - place) if spellings else 0
            while length and text[place : place + length] not in spellings:
                length -= 1
            if length:
                values.append(spellings[text[place : place + length]])
                last_start = place + length + _LONGEST_GAP
            place += length or 1
        return values

    @cached_property
    def _spellings(self) -> dict[str, dict[str, int]]:
        """Index by first letter the spellings of 0 to 999, and of as many thousands, lakhs and so on."""
        spellings: dict[str, dict[str, int]] = {}
        three = self._form(3)
        for scale in self._named_scales():
            for count in range(1000):
                number = count * scale
                # Some languages have thirty forms of each number, which for all of these would take seconds.
                if scale == 1 or count <= 10:
                    forms = self._written_forms(number)
                else:
                    forms = {self._form(number)}
                if scale > 1:  # in Georgian, a thousand has another form where more follows
                    stem, _, rest = self._form(number + 3).rpartition(three)
                    if stem and not rest:
                        forms.add(stem.rstrip())
                for form in forms:
                    spellings.setdefault(form[0], {}).setdefault(form, number)
        for year in _YEARS:
            form = self._form(year, _YEAR)
            if form != self._form(year):
                spellings.setdefault(form[0], {}).setdefault(form, year)
        return spellings

    def _named_scales(self) -> Iterator[int]:
        """Yield 1, the powers of a thousand, and other powers of ten that have a word, such as a lakh."""
        for zeros in (0, *range(3, 13)):
            multiplier = spell(3 * 10 ** (zeros % 3), self._code)
            if zeros % 3 == 0 or multiplier not in spell(3 * 10**zeros, self._code):
                yield 10**zeros

    def _scaled_figure(self, text: str, start: int, edges: dict[int, None]) -> Numeral | None:
        for pattern, scale in self._scales:
            match = pattern.match(text, start)
            if match and match.end() in edges:
                return Numeral(start, match.end(), as_digits(Decimal(match[1].replace(",", ".")) * scale))
        return None

    @cached_property
    def _scales(self) -> list[tuple[re.Pattern[str], int]]:
        """Compile patterns for `2 Millionen` and `milioni 2`, each with its scale, longest first."""
        formatter = self._formatter.notation(icu.Notation.compactLong())
        scales = {}
        for zeros in range(3, 13):
            for count in (1, 2, 5):  # which take different plurals
                phrase = _comparable(formatter.formatDouble(float(count * 10**zeros)))
                if parts := re.fullmatch(rf"(\D*?)\s?{count}\s?(\D*)", phrase):
                    scales[parts[1], parts[2]] = 10**zeros
        patterns = []
        for before, after in sorted(scales, key=lambda words: -len("".join(words))):
            opening = f"{re.escape(before)} ?" if before else r"(?<![\d.,])"
            closing = f" ?{re.escape(after)}" if after else ""
            figure = r"(\d{1,6}(?:[.,]\d{1,2}|\.\d{3})?)(?![.,]?\d)"
            patterns.append((re.compile(opening + figure + closing), scales[before, after]))
        return patterns
