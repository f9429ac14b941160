"""Finds a phrase in a reply as whole words and whole numbers, whatever its case, spacing or punctuation."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache, cached_property

from kobench.languages.ko.morphemes import is_a_noun, starts_word, time_goes_on, word_end

Span = tuple[int, int]

HANGUL = re.compile("[가-힣]")
_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_OTHER_DIGIT = re.compile(r"[^\D0-9]")  # such as Thai ๗ or Arabic ٧
_THOUSANDS = re.compile(r"(?<![\d.,])\d{1,3}(?:,\d{3})+(?!\d)")
_IDLE_ZEROS = re.compile(
    r"(?<![\d.])(\d+)(?:\.0+|(\.\d*?[1-9])0+)(?!\.?\d)|(?<![\d.:])0(?=\d(?::\d\d|[월일시]))"
)
_BARE_DECIMAL = re.compile(r"(?<![^\s($=-])\.(?=\d)")
# Tone marks and vowel signs, which are no letters to `re`.
MARKS = "\u0300-\u036f\u0900-\u0963\u0966-\u0eff\u0f71-\u0fbc\u102b-\u103e\u17b4-\u17d3"
# Punctuation is dropped, except where it is part of a number or a name: -5, 2.5, 1/2, 50%, C#.
_SIGNIFICANT = re.compile(
    r"[^\W_]+|(?<=\d)[./:](?=\d)|(?<![\w%)])-(?=[\d√])|(?<=[a-z])#|[%+=^√∛π±×÷≤≥≠♭♯]|(?<=[\w ])[<>](?=[ =\d])"
    f"|[{MARKS}]"
)
# A number is only part of one beside these: the 2 of 2.5, of 2 1/2, of 2√3, of 10^2 or of -2.
_NUMBER_GOES_ON = re.compile(r"\d|[./:]\d|(?<!/\d) \d\d?/\d\d?(?![\d/])|\^[-\w(]|[ /]?[√∛π]| ?[×x] ?10\^")
_NUMBER_BEGAN = re.compile(r"(?:\d[./:]?|(?<![\w%)])-|[a-z√∛]|[\w)]\^|π/)\Z")
_MIXED_NUMBER = re.compile(r"(?<=\d )\d\d?/\d\d?(?![\d/])")
# Other ways to type a sign, each with its plain form. NFKC would make 2½ into 21/2, and 2³ into 23.
_SIGNS = (
    (re.compile(r"(?<=\d)(?=[¼-¾⅐-⅞])"), " "),
    (re.compile(r"(?<=\d)(?=[⁰¹²³⁴-⁹⁻])"), "^"),
    (re.compile(r"(?<![\w%)])(?<!\d )[–—‒‐‑](?=[\d√])|[−⁻]"), "-"),
    (re.compile(r"(?:\\?sqrt|√) ?(?:\{(\w+)\}|\((\w+)\)|(?=\d))"), r"√\1\2"),
    (re.compile(r"\\d?frac\{(√?\w+)\}\{(√?\w+)\}"), r" \1/\2"),
    (re.compile(r"\^\{(-?\w+)\}"), r"^\1"),
    (re.compile(r"(?<=\d)(?<!\d{4}) / (?=\d)"), "/"),
    (re.compile(r"\\pi\b"), "π"),
    (re.compile(r"\\times\b"), "×"),
)
_MAY_HAVE_A_SIGN = re.compile(r"[¼-¾⅐-⅞⁰¹²³⁴-⁹⁻–—‒‐‑−√^\\]|sqrt| / ")
_SHORT_IN_HANGUL, _SHORT_IN_LETTERS = 2, 5


@cache
def _fold(character: str) -> str:
    """Lower case without Latin accents, and always one character, so that places in a text hold."""
    base = unicodedata.normalize("NFD", character)[0]
    return (base if base.isascii() and character not in "ñÑ" else character).lower()[0]


def fold(text: str, keep_accents: bool = False) -> str:
    """Put the text in lower case, by default without Latin accents. Places in the text hold."""
    if text.isascii():
        return text.lower()
    if keep_accents:
        return "".join(character.lower()[0] for character in text)
    return "".join(map(_fold, text))


def tidy(text: str) -> str:
    """Give each character, figure and sign one spelling: `１,000.50` becomes `1000.5`."""
    if _MAY_HAVE_A_SIGN.search(text):
        for sign, plain in _SIGNS:
            text = sign.sub(plain, text)
    text = _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), unicodedata.normalize("NFKC", text))
    text = _THOUSANDS.sub(lambda number: number[0].replace(",", ""), text)
    text = _BARE_DECIMAL.sub("0.", text)
    return _IDLE_ZEROS.sub(r"\1\2", text.replace("⁄", "/").replace("’", "'"))


class Text:
    """A text that phrases can be looked for in. `core` is its letters, digits and signs run together."""

    def __init__(self, text: str, keep_accents: bool = False, respell: Callable[[str], str] = str) -> None:
        """Index a text. `respell` must put one character for one, so that places in the text hold."""
        self.text = text
        self.folded = respell(fold(text, keep_accents))
        self._pieces: list[tuple[int, str]] = []
        for match in _SIGNIFICANT.finditer(self.folded):
            if match[0][0].isdigit() and self._pieces and self._pieces[-1][1][-1].isdigit():
                self._pieces.append((match.start() - 1, " "))  # 1 5 is not 15
            self._pieces.append((match.start(), match[0]))
        self.core = "".join(piece for _, piece in self._pieces)

    @cached_property
    def _places(self) -> list[int]:
        return [place for start, piece in self._pieces for place in range(start, start + len(piece))]

    def find(self, phrase: "Text") -> Iterator[Span]:
        """Yield the start and end of each place where the text has the phrase."""
        if not phrase.core:  # nothing but punctuation, such as @
            literal = re.escape(phrase.text.strip())
            yield from (match.span() for match in re.finditer(literal, self.text) if literal)
            return
        at = self.core.find(phrase.core)
        while at >= 0:
            start, end = self._places[at], self._places[at + len(phrase.core) - 1] + 1
            if (
                self._starts(start)
                and not self._joins_words(start, end, phrase)
                and self.word_end(start, end)
            ):
                yield start, end
            at = self.core.find(phrase.core, at + 1)

    def word_end(self, start: int, end: int) -> int | None:
        """Find where the written word ends, particles included, or None if the span stops inside a word."""
        text = self.folded
        last, following = text[end - 1], text[end : end + 1]
        if time_goes_on(text, end):
            return None
        if last.isdigit():
            return None if _NUMBER_GOES_ON.match(text, end) else end
        if end - start == 1 and HANGUL.match(last) and not is_a_noun(self.text, start):
            return None
        if HANGUL.match(following):
            return word_end(self.text, start, end)
        if _is_spaced_letter(last) and re.match(r"#|\+\+|\d|'t\b", text[end : end + 3]):
            return None
        return None if _is_spaced_letter(last) and _is_spaced_letter(following) else end

    def _starts(self, start: int) -> bool:
        text = self.folded
        first, before = text[start], text[max(0, start - 3) : start]
        if first.isdigit():
            began = _NUMBER_BEGAN.search(text, max(0, start - 2), start)
            return not began and not _MIXED_NUMBER.match(text, start)
        if first == "√":
            return not re.search(r"[\d/-]$", before)
        if HANGUL.match(first) and HANGUL.match(before[-1:]):
            return starts_word(self.text, start)
        return not (
            _is_spaced_letter(first)
            and (_is_spaced_letter(before[-1:]) or (re.search("[a-z]'$", before) and first in "st"))
        )

    def _joins_words(self, start: int, end: int, phrase: "Text") -> bool:
        """Tell whether a short word only appears across two others by chance: "apart" in "a part"."""
        if len(phrase._pieces) > 1 or not phrase.core.isalpha() or _UNSPACED.search(phrase.core):
            return False
        short = _SHORT_IN_HANGUL if HANGUL.search(phrase.core) else _SHORT_IN_LETTERS
        is_spelled_out = not HANGUL.search(phrase.core) and re.fullmatch(
            r"(?:\w\W+)+\w", self.text[start:end]
        )
        return len(phrase.core) <= short and " " in self.text[start:end] and not is_spelled_out


def _is_spaced_letter(character: str) -> bool:
    is_letter = character.isalpha() or (bool(character) and unicodedata.category(character)[0] == "M")
    return is_letter and not HANGUL.match(character) and not _UNSPACED.match(character)
