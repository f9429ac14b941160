"""Cantonese. Its writing is Chinese's, and its words are its own."""

from kobench.languages.language import Language
from kobench.languages.zh.numbers import numerals, respell
from kobench.languages.zh.script import characters, simplified

LANGUAGE = Language(
    "yue",
    spacing="none",
    split_words=characters,
    accents_matter=False,
    one_script=simplified,
    percent="百分之{number}",
    numerals=numerals,
    normalizer="zh-2",
    respell=respell,
    bleu_tokenizer="zh",
)
