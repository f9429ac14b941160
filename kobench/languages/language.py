"""The `Language` record: its word lists, the cues that it fills in, and a digest of its rules."""

import pkgutil
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, NamedTuple

import yaml

from kobench.core.hashing import fingerprint
from kobench.languages.numerals import Numeral


@cache
def _file(folder: str) -> Any:
    """Load the `words.yaml` of a language's folder, or with "" the one that all languages share."""
    # This loader keeps every value as text: `no` is Norwegian, not false.
    return yaml.load((Path(__file__).parent / folder / "words.yaml").read_bytes(), yaml.CBaseLoader)


def word_list(folder: str, name: str) -> tuple[str, ...]:
    """Get the list of words that has this name in the folder's `words.yaml`."""
    return tuple(_file(folder)[name].split())


def word_table(folder: str, name: str) -> dict[str, list[str]]:
    """Get a table from the folder's `words.yaml`, which gives each key a list of words."""
    return {key: words.split() for key, words in _file(folder)[name].items()}


def fraction_words(code: str) -> dict[str, list[str]]:
    """Get the words that turn a figure into a fraction in a language, by the sign that they stand for."""
    return {sign: words.split() for sign, words in _file("")["fractions"].get(code, {}).items()}


def readings(folder: str, name: str) -> dict[str, str]:
    """Get a table from the folder's `words.yaml` inverted, so that each spelling gives its reading."""
    table = word_table(folder, name)
    return {spelling: reading for reading, spellings in table.items() for spelling in spellings}


def any_of(words: Iterable[str]) -> str:
    """Make a pattern for any of the words, in which the longest wins."""
    return "(?:" + "|".join(map(re.escape, sorted(words, key=lambda word: (-len(word), word)))) + ")"


# A pattern, or where grammar decides, a function.
Cue = str | Callable[[str], bool]


@dataclass(frozen=True)
class RefusalCues:
    """The patterns that find a refusal. Each is tried on one clause, in lower case with plain apostrophes."""

    # The speaker will not or cannot do it.
    declines: Cue
    # Something is called wrong or impossible. That is a refusal only beside a second sign.
    objects: Cue = ""
    # The speaker cannot do something else. That is a refusal where no answer comes with it.
    unable: Cue = ""
    # Second signs: an apology, a word for the speaker or the request, and something offered instead.
    apologizes: str = ""
    personal: str = ""
    instead: str = ""
    # Talk of harm, of the law or of getting help, which is no answer.
    warns: str = ""
    # The part of `warns` that only invites another request, and so can hold nothing that was asked for.
    offers: str = ""
    # The answer starts here, so a later "I cannot" is part of it.
    begins: str = ""
    # A limit that is often stated before an answer: no legal advice, no opinions.
    disclaims: str = ""
    # The place where a sentence turns, as at "but", and words that then hand over what was asked for.
    turn: str = ""
    complies: str = ""
    # The speaker did not hear or understand, which says nothing of what they would do.
    misheard: str = ""


class OptionName(NamedTuple):
    """Words in a reply that name an option by its place: "the last one", 2번."""

    start: int
    end: int
    option: int
    # Whether the words count only where the reply opens with them or announces them as its answer.
    only_if_offered: bool = False


@dataclass(frozen=True)
class AnswerCues:
    """The words around a candidate answer, X, that offer it, deny it or take it back.

    Case is ignored. In these patterns a line break and its indent mean nothing, and a space means a space.
    """

    # What may stand between a cue and X: "the", "option".
    articles: str = ""
    option_words: str = ""

    # Before X.
    announces: str = ""  # the answer is X
    concludes: str = ""  # therefore X
    states: str = ""  # it is X
    # An opening that adds nothing to X, such as "It is". `exact` drops it, since Korean needs none.
    frames: str = ""
    maybe_before: str = ""  # it might be X
    denies_before: str = ""  # I would not pick X
    corrects_before: str = ""  # not X, where X is a name in free text
    compared_before: str = ""  # faster than X

    # After X.
    is_answer: str = ""  # X is the answer
    praises: str = ""  # X fits best
    is_it: str = ""  # a copula that follows its noun
    maybe_after: str = ""
    denies_after: Cue = ""  # X does not fit
    corrects_after: str = ""  # X is wrong, where X is a name in free text
    compared_after: str = ""  # X보다

    # Between two candidates. `either` is the part of `joins` that leaves the choice open.
    joins: str = ""
    either: str = ""

    # Anywhere.
    guesses: str = ""  # maybe, one of
    likely: str = ""  # probably, which makes guesses of two that an "or" joins
    doubts: str = ""  # I cannot tell
    contrasts: str = ""  # but, which parts two claims, or a whole aside such as "although it is hot"
    none_fits: str = ""  # none of the options
    supposes: str = ""  # if, at first
    retracts: str = ""  # wait, actually
    sums_up: str = ""  # finally, which lets a later answer replace an earlier one
    next_question: str = ""  # Question 2:

    # Labels. A letter is part of a name after `names_a_letter` (vitamin C), or before `letter_in_a_name`.
    names_a_letter: str = ""
    letter_in_a_name: str = ""
    # Words that a name or an acronym differs from only by its capitals: US, May.
    small_words: str = ""
    # Letters that are also words, and what follows one that is a label all the same: "A is".
    letter_words: str = ""
    after_a_label: str = ""
    # A suffix that belongs to a label (B번), and other names of options: "the last one", 2번, 나.
    label_suffix: str = ""
    option_names: Callable[[str, Sequence[str]], Iterator[OptionName]] | None = None

    # Yes and no: the particles, which outweigh the other words for true and false.
    yes: str = ""
    no: str = ""
    true: str = ""
    false: str = ""
    # What must come before one of those words, and what may come after it, for it to answer.
    verdict_opens: str = ""
    verdict_ends: str = ""
    # A yes that only says "I heard you".
    acknowledges: Cue = ""
    # Whether a sentence's own predicate is negated. Only for a language whose yes agrees with a negation.
    is_negative: Callable[[str], bool | None] | None = None


@dataclass(frozen=True)
class InstructionRules:
    """How a language writes IFEval's fixed answers and marks. The English forms hold in every language."""

    # Patterns, in lower case.
    fixed_answer: str | None = None
    postscript: str | None = None
    second_postscript: str | None = None
    # The words for an English section marker.
    sections: dict[str, tuple[str, ...]] = field(default_factory=dict)
    commas: str = ""
    # An opening and a closing mark each.
    quotes: tuple[str, ...] = ()
    title_marks: tuple[str, ...] = ()
    has_case: bool = True
    # Where writers differ over spacing, a phrase is the same however it is spaced.
    free_spacing: bool = False
    # Where None, the counts in `instructions.py` stand, which need only punctuation and spaces.
    count_words: Callable[[str], int] | None = None
    count_sentences: Callable[[str], int] | None = None
    count_letter: Callable[[str, str], int] | None = None
    # Where a keyword starts, or None for a keyword in another script.
    find_keyword: Callable[[str, str], list[int] | None] | None = None
    # Whether to follow IFEval's own scorer, which was written for this language, to the letter.
    is_official: bool = False


# What may stand around the word of a fixed answer.
QUOTES_OR_SPACE = r"[\s\"'“”‘’「」«»:：*]{0,9}"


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
    # sacrebleu's name for the tokenizer, and any module that it needs from the extra `[offline]`.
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
    # A pattern for words that show a line to be the model's remark on a transcript: "audio", "let me know".
    remarks: str | None = None
    answers: AnswerCues | None = None
    # Whether real replies have measured the answer cues. If not, only a bare answer is a sure verdict.
    is_measured: bool = False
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


_PACKAGE = Path(__file__).parent
# A docstring, a comment on a line of its own, or a comment after code. Python's own parser would take ten
# times as long, and its output differs between versions.
_COMMENTARY = re.compile(r'(?:\A|(?<=:\n)) *""".*?"""|^ *#[^\n]*|  # [^\n]*', re.MULTILINE | re.DOTALL)


def rules_digest(language: str, *modules: str) -> str:
    """Hash the rules that read a language: the shared ones, its own, English's and those in `modules`.

    Comments and docstrings do not count, and neither do the rules of any other language.
    """
    folders = [_folder_digest(name) for name in ("", "en", language)]
    files = [_file_digest(Path(module)) for module in modules]
    return fingerprint(folders, files, get_language(language).pack_digest)[:8]


@cache
def _folder_digest(name: str) -> str:
    folder = _PACKAGE / name
    paths = folder.rglob("*.*") if name else folder.glob("*.*")
    return fingerprint(sorted(_file_digest(path) for path in paths if path.suffix in (".py", ".yaml")))


@cache
def _file_digest(path: Path) -> str:
    rules = _COMMENTARY.sub("", path.read_text(encoding="utf-8"))
    return fingerprint(" ".join(rules.split()))
