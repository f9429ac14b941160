"""The `Language` record: all that kobench knows of one language."""

import pkgutil
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cache
from importlib import import_module
from typing import Literal

from kobench.languages.cues import AnswerCues, InstructionRules, RefusalCues
from kobench.languages.numerals import Numeral

# A number's value, and whether a translation must keep it.
Amount = tuple[Decimal, bool]


@dataclass(frozen=True)
class Negation:
    """The patterns that find a negation in a text that is in lower case."""

    plain: str
    # Set phrases that only look negative: "not only".
    set_phrases: str = "(?!)"
    # Words with a negative meaning, which another language may well express by negation: "incorrect".
    negative_words: str = "(?!)"


@dataclass(frozen=True, eq=False)
class Language:
    """All that kobench knows of one language. A field that is None is never filled from another language."""

    code: str
    # In English. Needed only where `detect.language_name` does not know the code.
    name: str = ""
    # From a language pack: a hash of its words, and what a model is told, by task.
    pack_digest: str = ""
    prompts: Mapping[str, str] = field(default_factory=dict)

    # Writing. Spaces are "free" where they part words, but differ from one careful writer to the next.
    spacing: Literal["fixed", "free", "none"] = "fixed"
    # None where nothing says where a word ends.
    split_words: Callable[[str], list[str]] | None = str.split
    # Whether the accents on Latin letters tell words apart, as Vietnamese tone marks do.
    accents_matter: bool = True
    # Where a language has two scripts, a text in one of them.
    one_script: Callable[[str], str] = str
    decimal_comma: bool = False
    comma: str = ", "
    full_stop: str = "."

    # Speech. `read_aloud` gives the words that are said, and the pieces whose reading is a guess.
    read_aloud: Callable[[str], tuple[str, list[str]]] | None = None
    # How a percentage is said, where CLDR has no word for it: "{number} phần trăm".
    percent: str = ""
    # How the options' letters are said, where `read_aloud` leaves Latin letters as they are.
    option_labels: tuple[str, ...] = ()
    # A table for `str.translate`, of spellings among which a recognizer cannot choose by ear.
    homophones: Mapping[int, int] = field(default_factory=dict)
    # How many syllables a Han character takes, and a pattern for an ending whose vowel is silent.
    han_syllables: float = 1
    silent_ending: str = "(?!)"
    dialects: tuple[str, ...] = ()

    # Transcripts. `normalize` takes the place of the usual steps.
    # `respell` gives two texts as they would be if they were said the same way.
    normalize: Callable[[str], str] | None = None
    without_fillers: Callable[[str], str] = str
    respell: Callable[[str, str], Iterable[tuple[str, str]]] | None = None
    # sacrebleu's name for it, and the module that it needs, if that is installed on first use.
    bleu_tokenizer: str = "13a"
    bleu_module: str | None = None

    # Grammar. `speech_level` is None for a text in which no sentence shows one.
    speech_level: Callable[[str], str | None] | None = None
    speech_levels: tuple[str, ...] = ()
    # Each noun that stands as a word of its own, in order, with the number of its dictionary sense.
    nouns: Callable[[str], list[tuple[str, int]]] | None = None
    without_particles: Callable[[str], str] | None = None
    # Joins the text before a name, the name and the text after it, so that they agree: a or an, 은 or 는.
    splice: Callable[[str, str, str], str] | None = None

    # Replies. `preamble` is a pattern for the words with which a model introduces a transcript.
    preamble: str | None = None
    answers: AnswerCues | None = None
    refusals: RefusalCues | None = None
    instructions: InstructionRules | None = None

    # Short answers. `numerals` gives the start, end and digits of each number that is written in words.
    # `signs` writes the words for per cent and minus as signs, and `units` gives each unit one name.
    numerals: Callable[[str], Iterator[Numeral]] | None = None
    signs: Callable[[str], str] | None = None
    units: Callable[[str], str] | None = None
    # Other ways to write an answer: its plural, or an acronym in the language's own letters.
    aliases: Callable[[str], Iterable[str]] | None = None
    # One letter for each that sounds the same, so that a loanword's spellings compare equal.
    by_sound: Callable[[str], str] | None = None
    # Given a text and a word, the start and end of each place where the text has it in another script.
    find_loanword: Callable[[str, str], list[tuple[int, int]]] | None = None

    # What a translation must keep.
    numbers: Callable[[str], Iterator[Amount]] | None = None
    negation: Negation | None = None
    # Patterns that hold a number in their group, each with ">=", ">", "<=", "<", or two that it could be.
    bounds: tuple[tuple[str, str], ...] | None = None
    # A pattern for a unit, and how many of a smaller unit it holds: a week has 7 days.
    unit_sizes: tuple[tuple[str, int], ...] = ()


# These are written without spaces. A folder for one of them takes its place.
_NO_SPACES = ("bo", "km", "lo", "my", "th")
# Models switch to these unasked. The table is fixed, so that a new language changes no other's scores.
_SCRIPTS = {"ko": re.compile("[가-힣]"), "ja": re.compile("[ぁ-ヺ]"), "zh": re.compile("[一-鿿]")}
# The records of the language packs in use, by code. `packs.using_packs` fills it.
PACKED: dict[str, Language] = {}


@cache
def folders() -> list[str]:
    """List the codes of the languages that have a folder here."""
    path = import_module("kobench.languages").__path__
    return sorted(module.name for module in pkgutil.iter_modules(path) if module.ispkg)


def get_language(code: str) -> Language:
    """Get the record for an ISO 639 code, as `detect.language_code` gives it. Every code has one."""
    return PACKED.get(code) or _without_pack(code)


@cache
def _without_pack(code: str) -> Language:
    return with_cldr(built_in(code))


def built_in(code: str) -> Language:
    """Get the record in the language's folder or, with no folder, one that knows only its writing."""
    if code in folders():
        record: Language = import_module(f"kobench.languages.{code}").LANGUAGE
        return record
    from kobench.languages.cldr import has_decimal_comma

    if code in _NO_SPACES:
        return Language(code, spacing="none", split_words=None, bleu_tokenizer="char")
    return Language(code, decimal_comma=has_decimal_comma(code))


def with_cldr(record: Language) -> Language:
    """Let CLDR speak and read the numbers of a language that has no rules of its own for them."""
    if record.read_aloud and record.numerals:
        return record
    from kobench.languages.cldr import CldrNumbers, spells_numbers  # ICU is large, and Korean needs none

    if not spells_numbers(record.code):
        return record
    numbers = CldrNumbers(record.code, record.percent)
    return replace(
        record,
        read_aloud=record.read_aloud or numbers.read_aloud,
        numerals=record.numerals or numbers.numerals,
        signs=record.signs or numbers.signs,
        aliases=record.aliases or numbers.spoken_forms,
    )


def reply_languages(reply: str, language: str) -> tuple[Language, ...]:
    """Choose the languages whose rules read a reply: the one asked for, that of its script, and English.

    A language with no answer cues stands alone, because English cues would misread its words.
    """
    asked = get_language(language)
    if asked.answers is None:
        return (asked,)
    codes = {language, "en"}
    if not reply.isascii():
        codes.update(code for code, script in _SCRIPTS.items() if script.search(reply))
    return tuple(get_language(code) for code in sorted(codes))
