"""Chinese."""

from kobench.languages.language import Language
from kobench.languages.zh import answers, refusals
from kobench.languages.zh.numbers import han_numbers, numerals, respell
from kobench.languages.zh.script import characters, simplified

LANGUAGE = Language(
    "zh",
    spacing="none",
    split_words=characters,
    accents_matter=False,
    one_script=simplified,
    comma="、",
    full_stop="。",
    percent="百分之{number}",
    normalizer="zh-2",
    respell=respell,
    bleu_tokenizer="zh",
    preamble="(?:这段|该)?(?:音频|语音|录音)(?:的|中的?)?(?:原始|转录)?(?:内容|文本|文字)(?:是|为|如下)",
    answers=answers.CUES,
    refusals=refusals.CUES,
    instructions=answers.INSTRUCTIONS,
    numerals=numerals,
    numbers=han_numbers,
)
