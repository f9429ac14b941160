"""The commonest ways in which Japanese replies give an answer and follow an instruction."""

import re
from collections.abc import Iterator, Sequence

from kobench.languages.cues import QUOTES_OR_SPACE, AnswerCues, InstructionRules, OptionName


def _option_names(text: str, options: Sequence[str]) -> Iterator[OptionName]:
    for found in re.finditer(r"(?<![\d.])(\d\d?)番目?", text):
        yield OptionName(*found.span(), int(found[1]) - 1)


def _is_negative(sentence: str) -> bool | None:
    """None for a sentence with no predicate of its own. ではないですか expects a yes."""
    if re.match(r"\W*$|そう|その通り|違います", sentence):
        return None
    ending = r"(?:ません(?:でした)?|ない|なかった)[のん]?(?:です|でしょう)?よ?[かね]?\W*$"
    return bool(re.search(ending, sentence)) and not re.search(
        "(?:では|じゃ)(?:ないです|ありません)か", sentence
    )


CUES = AnswerCues(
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
INSTRUCTIONS = InstructionRules(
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
