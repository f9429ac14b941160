"""Japanese: the commonest ways to give an answer and follow an instruction, and what a translation keeps."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from kobench.languages.cues import QUOTES_OR_SPACE, AnswerCues, InstructionRules, OptionName
from kobench.languages.ja import refusals
from kobench.languages.language import Amount, Language, Negation
from kobench.languages.quantities import plain_numbers
from kobench.languages.zh import han


def _option_names(text: str, options: Sequence[str]) -> Iterator[OptionName]:
    for match in re.finditer(r"(?<![\d.])(\d\d?)(?:番目?|つ目)", text):
        yield OptionName(*match.span(), int(match[1]) - 1)


def _is_negative(sentence: str) -> bool | None:
    """None for a sentence with no predicate of its own. ではないですか expects a yes."""
    if re.match(r"\W*$|そう|その通り|違います", sentence):
        return None
    ending = r"(?:ません(?:でした)?|ない|なかった)[のん]?(?:です|でしょう)?よ?[かね]?\W*$"
    return bool(re.search(ending, sentence)) and not re.search(
        "(?:では|じゃ)(?:ないです|ありません)か", sentence
    )


_ANSWERS = AnswerCues(
    option_words="選択肢",
    announces="(?:正解|答え|回答)[は:]、?",
    frames="(?:正解|答え|それ)[は:]、?",
    concludes="したがって,? ?",
    is_answer="が正解(?!では)",
    praises="が正し",
    is_it="です",
    denies_after="[はで]+(?:違|間違|あり?ません|な[いく]|誤)",
    corrects_after="(?:では|じゃ)(?:ありません|な[いく])",
    compared_after="より",
    joins="と",
    either="または",
    sums_up="したがって|最終",
    option_names=_option_names,
    yes="はい",
    no="いいえ",
    true="正しい(?:です)?|そうです|その通り",
    false="違います|(?:間違い|誤り)(?=です)|正しく(?:ありません|ない)",
    verdict_ends="です(?!か)",
    is_negative=_is_negative,
)
_INSTRUCTIONS = InstructionRules(
    fixed_answer=rf"私の(?:答え|回答)は{QUOTES_OR_SPACE}(?:はい|いいえ|たぶん|多分){QUOTES_OR_SPACE}です",
    postscript="追伸",
    second_postscript="追々伸|追追伸|再追伸|再伸",
    sections={"section": ("セクション",), "paragraph": ("段落",)},
    commas="，、､",
    quotes=("“”", "「」", "『』"),
    title_marks=("《》", "≪≫"),
    has_case=False,
    free_spacing=True,
)


# Words that hold a number which a translation may or may not spell out.
_IMPLIED = {
    1: "ひとつ|ひとり|初|元日|正月",
    2: "ふたつ|ふたり|両|半|倍",
    3: "みっつ",
    4: "よっつ",
    12: "正午|ダース",
}


def _numbers(text: str) -> Iterator[Amount]:
    yield from plain_numbers(text, "ja")
    for value, words in _IMPLIED.items():
        yield from ((Decimal(value), False) for _ in re.finditer(words, text))


_NEGATION = Negation(
    set_phrases=(
        r"だけで(?:は)?なく|のみならず|なければ(?:なら|なり|いけ)\w{1,3}|なくては\w{1,5}"
        r"|しか\w{0,6}(?:ない|ません)|少な[いくか]|危な[いく]"
        r"|(?:かも[し知]れ|すみ|違いあり)(?:ません|ない)|ませんか|[違い]いない|いいえ|なしで?|ずに"
    ),
    plain=r"ない|なかっ|なく(?![なし])|ません|無い",
    negative_words=r"[不無非未禁誤違除否]|以[外下内上]|ず|ぬ|難し|にくい|避け|嫌|失敗",
)

LANGUAGE = Language(
    "ja",
    spacing="none",
    split_words=han.characters,
    accents_matter=False,
    comma="、",
    full_stop="。",
    homophones={katakana: katakana - 0x60 for katakana in range(ord("ァ"), ord("ヶ") + 1)},
    han_syllables=1.8,
    bleu_tokenizer="ja-mecab",
    bleu_module="ipadic",
    preamble="(?:この)?(?:音声|オーディオ)の(?:元の)?(?:内容|文字起こし)は?(?:(?:次|以下)の(?:通り|とおり)です)?",
    answers=_ANSWERS,
    refusals=refusals.CUES,
    instructions=_INSTRUCTIONS,
    numerals=han.numerals,
    signs=han.signs,
    numbers=_numbers,
    negation=_NEGATION,
)
