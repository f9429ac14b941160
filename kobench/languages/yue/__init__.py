"""Cantonese. Its writing is Chinese's, and its words are its own."""

from kobench.languages.language import Language
from kobench.languages.zh import han

LANGUAGE = Language(
    "yue",
    spacing="none",
    split_words=han.characters,
    accents_matter=False,
    one_script=han.simplified,
    percent="百分之{number}",
    numerals=han.numerals,
    signs=han.signs,
    respell=han.respell,
    bleu_tokenizer="zh",
)
