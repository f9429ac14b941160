"""Korean text as it is read aloud: the rules, in the order that they apply."""

import re
import unicodedata

from kobench.languages.ko.aloud import amounts, characters, codes, formulas
from kobench.languages.ko.aloud.draft import (
    END,
    PAUSE,
    START,
    SpeechDraft,
    agree,
    decide,
    set_apart,
    unmarked,
)

# From the most particular shape to the most general: 2024-01-30 is a date before it is a subtraction.
_RULES = (
    characters.plain_character,
    characters.format_example,
    characters.bracketed_example,
    characters.markdown,
    characters.hanja_gloss,
    characters.address,
    formulas.latex_span,
    formulas.latex,
    formulas.subscript,
    formulas.absolute_value,
    characters.known_name,
    characters.query_word,
    characters.code_operator,
    characters.code_without_a_reading,
    characters.in_identifier,
    amounts.bracketed_unit,
    amounts.unknown_unit,
    codes.other_base,
    formulas.scientific,
    formulas.unit_of_power,
    codes.year_first,
    codes.year_last,
    codes.phone,
    codes.named_day,
    characters.enclosed_label,
    characters.label,
    codes.quarter,
    codes.month_and_day,
    codes.weekday,
    codes.weekdays,
    codes.verse,
    codes.half_first,
    codes.clock,
    codes.span,
    codes.dotted,
    characters.bare_decimal,
    characters.numbered,
    amounts.money,
    amounts.rate,
    amounts.compound_unit,
    amounts.per_unit,
    formulas.compound,
    codes.code,
    codes.two_for_one,
    codes.covid,
    codes.english_ordinal,
    codes.score,
    codes.dashed_pair,
    amounts.mixed_number,
    formulas.typed_operator,
    formulas.between_words,
    formulas.inverse,
    formulas.logarithm,
    formulas.function,
    formulas.derivative,
    formulas.factorial,
    formulas.formula,
    formulas.power,
    characters.operator_between_words,
    codes.digit_and_letter,
    codes.model_name,
    amounts.bare_unit,
    codes.indexed_letter,
    amounts.about,
    amounts.range_of_phrases,
    amounts.quantity,
    characters.before_letters,
    characters.acronym,
    characters.abbreviation,
    characters.jamo,
    characters.range_of_words,
    characters.symbol,
    characters.blank,
    characters.joiner,
    set_apart,
    decide,
    agree,
)
_PLAIN = re.compile(r"[가-힣\s.,?!'\"“”‘’…]*")
_NEEDS_SPACE = re.compile(
    f"(?<=[가-힣A-Za-z{END}])(?<!^제)(?<![^가-힣]제)(?={START})|(?<={END})(?=[A-Za-z])"
    f"|(?<={END}[,:])(?={START})"
)
_NEEDS_COMMA = re.compile(f"(?<=[\\w{END}]) ?{PAUSE}")
_MOST_PASSES = 6


def read_aloud(text: str) -> tuple[str, list[str]]:
    """Give the text as it is said, and the pieces whose reading is a guess or that are left unread."""
    composed = unicodedata.normalize("NFC", text)
    draft = SpeechDraft(composed)
    # One reading can uncover another, so read until nothing changes. That also makes this idempotent.
    for _ in range(_MOST_PASSES):
        written = draft.text
        if _PLAIN.fullmatch(written):
            break
        for apply in _RULES:
            apply(draft)
        spaced = _NEEDS_SPACE.sub(" ", _NEEDS_COMMA.sub(", ", draft.text))
        draft.text = unicodedata.normalize("NFC", unmarked(spaced))
        if draft.text == written:
            break
    return (text if draft.text == composed else draft.text), draft.ambiguous + characters.unread(draft.text)
