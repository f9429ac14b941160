"""IFEval's 25 instruction types: their arguments, and the counts that need only spaces and punctuation."""

import re
import unicodedata
from collections.abc import Callable
from typing import Any

from kobench.core.errors import InputError
from kobench.core.items import Constraint
from kobench.languages.detect import language_code

LESS_THAN = "less than"
AT_LEAST = "at least"

_KANA_AND_HAN = "々ぁ-ゖァ-ヺー㐀-鿿"
_SPACED_UNIT = re.compile(r"[\w\u0300-\u036f\u0900-\u0963\u0966-\u0dff]+")
_UNSPACED_UNIT = re.compile(rf"[{_KANA_AND_HAN}]|[^\W{_KANA_AND_HAN}]+")
# A letter or digit of a script in which words have edges.
_SPACED_LETTER = rf"[^\W_가-힣{_KANA_AND_HAN}]"
LIST_MARKER = re.compile(r"^[ \t>#*]{0,20}(?:\d{1,3}|[가나다라마바사])[.)](?=[\s*])", re.MULTILINE)
_NOT_AN_ENDING = re.compile(
    r"(?<![A-Za-z])(?:[A-Za-z]\.){2,}|\b(?:Mrs?|Ms|Dra?|Sra?|Srta|Uds?|vs|[A-Z])\."
    r"|\b\d{4}\. ?\d{1,2}\.(?: ?\d{1,2}\.)?"
)
_CLOSERS = r"[\"'”’」』»)\]*]*+"
_SENTENCE_END = rf"[。！？]++{_CLOSERS}(?![とっ])|(?<![.?!])[.?!।؟]++{_CLOSERS}(?=\s|\Z)"


def _count(value: Any) -> int:
    # A column padded with nulls comes back from pandas as floats.
    if isinstance(value, str) and value.strip().isdecimal():
        return int(value)
    if isinstance(value, bool) or not isinstance(value, int | float) or value < 0 or value % 1 != 0:
        raise ValueError("a whole number")
    return int(value)


def _position(value: Any) -> int:
    if _count(value) < 1:
        raise ValueError("1 or more")
    return _count(value)


def _relation(value: Any) -> str:
    if value not in (LESS_THAN, AT_LEAST):
        raise ValueError(f'"{LESS_THAN}" or "{AT_LEAST}"')
    return str(value)


def _text(value: Any) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError("some text")
    return unicodedata.normalize("NFC", value.strip())


def _texts(value: Any) -> tuple[str, ...]:
    values = [value] if isinstance(value, str) else value
    if not isinstance(values, list | tuple) or not values:
        raise ValueError("a list of texts")
    return tuple(_text(text) for text in values)


def _letter(value: Any) -> str:
    if len(_text(value)) != 1:
        raise ValueError("one character")
    return _text(value)


def _language(value: Any) -> str:
    try:
        return language_code(_text(value))
    except InputError:
        raise ValueError("a language code, such as ko") from None


# Each type's arguments, with the function that checks and converts each one's value.
ARGUMENTS: dict[str, dict[str, Callable[[Any], Any]]] = {
    "change_case:capital_word_frequency": {"capital_frequency": _count, "capital_relation": _relation},
    "change_case:english_capital": {},
    "change_case:english_lowercase": {},
    "combination:repeat_prompt": {"prompt_to_repeat": _text},
    "combination:two_responses": {},
    "detectable_content:number_placeholders": {"num_placeholders": _count},
    "detectable_content:postscript": {"postscript_marker": _text},
    "detectable_format:constrained_response": {"responses": _texts},
    "detectable_format:json_format": {},
    "detectable_format:multiple_sections": {"section_spliter": _text, "num_sections": _count},
    "detectable_format:number_bullet_lists": {"num_bullets": _count},
    "detectable_format:number_highlighted_sections": {"num_highlights": _count},
    "detectable_format:title": {},
    "keywords:existence": {"keywords": _texts},
    "keywords:forbidden_words": {"forbidden_words": _texts},
    "keywords:frequency": {"keyword": _text, "frequency": _count, "relation": _relation},
    "keywords:letter_frequency": {"letter": _letter, "let_frequency": _count, "let_relation": _relation},
    "language:response_language": {"language": _language},
    "length_constraints:nth_paragraph_first_word": {
        "num_paragraphs": _count,
        "nth_paragraph": _position,
        "first_word": _text,
    },
    "length_constraints:number_paragraphs": {"num_paragraphs": _count},
    "length_constraints:number_sentences": {"num_sentences": _count, "relation": _relation},
    "length_constraints:number_words": {"num_words": _count, "relation": _relation},
    "punctuation:no_comma": {},
    "startend:end_checker": {"end_phrase": _text},
    "startend:quotation": {},
}
_OPTIONAL = {"responses"}


def read_arguments(constraint: Constraint) -> dict[str, Any]:
    """Check and return the arguments that the instruction's type uses, or raise `InputError`."""
    if constraint.type not in ARGUMENTS:
        raise InputError(f"{constraint.type!r} is not one of IFEval's 25 instruction types.")
    arguments = {}
    for name, read in ARGUMENTS[constraint.type].items():
        value = constraint.arguments.get(name)
        if value is None:
            if name in _OPTIONAL:
                continue
            raise InputError(f"{constraint.type} needs the argument {name}.")
        try:
            arguments[name] = read(value)
        except ValueError as wanted:
            raise InputError(f"{name} of {constraint.type} must be {wanted}, not {value!r}.") from None
    if "nth_paragraph" in arguments and arguments["nth_paragraph"] > arguments["num_paragraphs"]:
        raise InputError(f"nth_paragraph of {constraint.type} must not be above num_paragraphs.")
    return arguments


def constraint_problem(constraint: Constraint) -> str | None:
    """Say why no reply could be checked against this constraint, or return None if one could."""
    try:
        read_arguments(constraint)
    except InputError as error:
        return str(error)
    return None


def count_words(text: str, spaced: bool) -> int:
    """Count words. Where no spaces are written, each Han character or kana is one."""
    return len(_SPACED_UNIT.findall(text) if spaced else _UNSPACED_UNIT.findall(text))


def count_sentences(text: str, also_ends: str = "(?!)", goes_on: str = "(?!)") -> int:
    """Count sentences, which end at a stop or at the pattern `also_ends`, unless `goes_on` follows."""
    prose = _NOT_AN_ENDING.sub("x", LIST_MARKER.sub("", text))
    sentences = re.sub(f"(?:{_SENTENCE_END}|{also_ends})(?!{goes_on})", "x\0", prose).split("\0")
    return sum(any(map(str.isalnum, sentence)) for sentence in sentences)


def find_keyword(text: str, keyword: str, whole: bool, any_letter_joins: bool) -> list[int]:
    """List the places where a keyword starts. Unless `whole`, `cat` is in `cats`."""
    pattern = re.escape(keyword)
    if whole:
        # A particle may follow a Latin word directly: AI는, AIは.
        letter = r"\w" if any_letter_joins else _SPACED_LETTER
        if re.match(letter, keyword[0]):
            pattern = f"(?<!{letter}){pattern}"
        if re.match(letter, keyword[-1]):
            pattern = f"{pattern}(?!{letter})"
    return [match.start() for match in re.finditer(pattern, text, re.IGNORECASE)]
