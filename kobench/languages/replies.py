"""What a model meant as its reply, without the thinking before it."""

import re

_NAMES = "think|thinking|thought|reasoning|analysis|scratchpad"
_OPENS = re.compile(rf"<(?:{_NAMES})>|\[THINK\]|◁think▷|<\|begin_of_thought\|>", re.IGNORECASE)
_CLOSES = re.compile(rf"</(?:{_NAMES})>|\[/THINK\]|◁/think▷|<\|end_of_thought\|>", re.IGNORECASE)
_FINAL_CHANNEL = "<|channel|>final<|message|>"
_END_TOKEN = re.compile(r"<\|(?:im_end|endoftext|eot_id|end|return)\|>|</s>|<end_of_turn>")


def strip_reasoning(text: str) -> str:
    """Drop thinking blocks. One that never closes was cut off, so nothing in it is an answer."""
    if "<" not in text and "[" not in text and "◁" not in text:
        return text.strip()
    *blocks, last = _CLOSES.split(text.rpartition(_FINAL_CHANNEL)[2])
    # A chat template may open the block in the prompt, so that the reply only closes it.
    kept = [parts[0] for block in blocks if len(parts := _OPENS.split(block, maxsplit=1)) > 1]
    return _END_TOKEN.sub("", "".join([*kept, _OPENS.split(last, maxsplit=1)[0]])).strip()


_MARKED_ANSWER = re.compile(
    r"\\boxed\s*\{((?:[^{}]|\{[^{}]*\})*)\}|<answer>([^<]*)</answer>|<\|begin_of_box\|>([^<]*)<\|end_of_box\|>",
    re.IGNORECASE,
)
_LATEX_TEXT = re.compile(r"\\(?:text|math)[a-z]*\s*\{([^{}]*)\}")
_LATEX_FRACTION = re.compile(r"\\d?frac\{(\w+)\}\{(\w+)\}")
_MARKUP = re.compile(
    r"[*`$]|(?<!\w)_+|_(?!\w)|\\[()\[\] ]|</?(?:b|i|u|p|em|strong|br)>|[\u200b-\u200d\ufeff]"
)


def plain_text(reply: str) -> str:
    """The reply without thinking, Markdown or LaTeX. A boxed answer is announced in words."""
    text = _LATEX_FRACTION.sub(r"\1/\2", _LATEX_TEXT.sub(r"\1", strip_reasoning(reply)))
    text = _MARKED_ANSWER.sub(lambda found: f"\nFinal answer: {found[found.lastindex or 0].strip()}\n", text)
    return re.sub(r"\s*\n\s*", "\n", re.sub(r"[^\S\n]+", " ", _MARKUP.sub("", text))).strip()
