"""Spanish."""

from kobench.languages.es import answers, quantities, refusals
from kobench.languages.language import Language

LANGUAGE = Language(
    "es",
    accents_matter=False,
    decimal_comma=True,
    percent="{number} por ciento",
    answers=answers.CUES,
    refusals=refusals.CUES,
    instructions=answers.INSTRUCTIONS,
    numbers=quantities.NUMBERS,
    negation=quantities.NEGATION,
)
