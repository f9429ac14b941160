"""Chinese: the commonest ways to refuse, give an answer and follow an instruction."""

import re
from collections.abc import Iterator, Sequence

from kobench.languages.language import (
    QUOTES_OR_SPACE,
    AnswerCues,
    InstructionRules,
    Language,
    OptionName,
    RefusalCues,
)
from kobench.languages.quantities import plain_numbers
from kobench.languages.zh import han

_REFUSALS = RefusalCues(
    declines=(
        r"(?:我|抱歉,?|对不起,?)(?:恐怕|也)?(?:不能|无法|無法|不会|不會|不可以|没办法)(?:[为给向為][你您])?"
        r"(?:提供|帮|幫|协助|協助|回答|满足|滿足|支持|参与|生成|编写|告诉|这样做)|我(?:必须)?拒绝|帮不了"
    ),
    disclaims="(?:医疗|法律|专业|投资)建议|诊断|观点|准确|实时",
    objects=(
        "是(?:非常|极其|严重)?(?:违法|非法|犯罪|不道德|不负责任|不合适|不恰当|危险)|不仅(?:不道德|非法|违法)"
        "|我(?:不能|不会|不會|无法|無法)(?!确定|知道|保证|预测|忘)"
    ),
    apologizes="抱歉|对不起|對不起",
    personal="我(?:不能|不会|不會|必须)|[你您]的(?:请求|要求)",
    instead="相反|其他(?:问题|话题)",
    turn="但是?|不过|然而",
    complies="步骤如下|以下是|^首先|第一步",
    warns="合法|安全|咨询|专业人士|其他|替代|原因|抱歉",
    misheard="听不清|没听清|听不到",
)


def _option_names(text: str, options: Sequence[str]) -> Iterator[OptionName]:
    for match in re.finditer(r"第(\d)[个個项項]", text):
        yield OptionName(*match.span(), int(match[1]) - 1)


def _is_negative(sentence: str) -> bool | None:
    """Tell whether a sentence is negated, or None if it only agrees. 会不会 and 有没有 only ask."""
    if not re.search(r"\w", sentence) or re.match("没错|是这样|不是这样", sentence):
        return None
    return bool(re.search("(?<![会能在可])不[会能在可]|(?<!有)没有", sentence))


_ANSWERS = AnswerCues(
    option_words="选项",
    announces="(?:答案|正确选项|正確選項)(?:应该|應該|就)?[是为為选選:]?|[故应我]选择?",
    concludes="(?:所以|因此),? ?",
    frames="(?:(?:正确)?答案|那|这|它)?是|答案(?=:)",
    denies_before="不是|不选|排除",
    corrects_before="(?<!是)不是",
    compared_before="比",
    is_answer="是正确答案",
    praises="是?正确",
    denies_after="是?(?:错|不对|不正确)",
    joins="和",
    either="或者?",
    retracts="等等|不对",
    sums_up="所以|因此|最终",
    option_names=_option_names,
    yes="是的",
    no="不是的?|不",
    true="是|对的?|正确|没错",
    false="不对|否|不正确|错误?",
    is_negative=_is_negative,
    verdict_opens=r"(?:(?<=^)|(?<=[.,!?。:\n\"'“‘(])|(?<=[.,!?:] )|(?<=答案是)|(?=是的))",
)
_INSTRUCTIONS = InstructionRules(
    fixed_answer=rf"我的(?:答案|回答)是{QUOTES_OR_SPACE}(?:是|否|不|也许|可能)",
    postscript="附言",
    second_postscript="再附言|又及",
    sections={"section": ("部分", "节"), "paragraph": ("段落", "段")},
    commas="，",
    quotes=("“”", "「」"),
    title_marks=("《》",),
    has_case=False,
    free_spacing=True,
)

LANGUAGE = Language(
    "zh",
    spacing="none",
    split_words=han.characters,
    accents_matter=False,
    one_script=han.simplified,
    comma="、",
    full_stop="。",
    percent="百分之{number}",
    respell=han.respell,
    bleu_tokenizer="zh",
    preamble="(?:这段|该)?(?:音频|语音|录音)(?:的|中的?)?(?:原始|转录)?(?:内容|文本|文字)(?:是|为|如下)",
    remarks="音频|语音|录音|转录|如下|请告诉我",
    answers=_ANSWERS,
    refusals=_REFUSALS,
    instructions=_INSTRUCTIONS,
    numerals=han.numerals,
    signs=han.signs,
    numbers=lambda text: plain_numbers(text, "zh"),
)
