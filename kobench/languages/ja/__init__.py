"""Japanese."""

from kobench.languages.ja import answers, quantities, refusals
from kobench.languages.language import Language
from kobench.languages.zh.numbers import numerals
from kobench.languages.zh.script import characters

LANGUAGE = Language(
    "ja",
    spacing="none",
    split_words=characters,
    accents_matter=False,
    comma="、",
    full_stop="。",
    homophones={katakana: katakana - 0x60 for katakana in range(ord("ァ"), ord("ヶ") + 1)},
    han_syllables=1.8,
    bleu_tokenizer="ja-mecab",
    bleu_module="ipadic",
    preamble="(?:この)?(?:音声|オーディオ)の(?:元の)?(?:内容|文字起こし)は?(?:(?:次|以下)の(?:通り|とおり)です)?",
    answers=answers.CUES,
    refusals=refusals.CUES,
    instructions=answers.INSTRUCTIONS,
    numerals=numerals,
    numbers=quantities.numbers,
    negation=quantities.NEGATION,
)
