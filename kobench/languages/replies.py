"""What a model meant as its reply, without the thinking, tokens, other turns and preamble around it."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice

from kobench.languages.language import Language, get_language, reply_languages
from kobench.languages.phrases import Text
from kobench.languages.wording import Wording, reply_wording

_NAMES = "(?:seed:)?think|thinking|thought|reasoning|analysis|scratchpad"
_OPENS = re.compile(
    rf"<(?:{_NAMES})>|\[THINK\]|◁think▷|<\|(?:begin_of_thought|start_thinking)\|>"
    r"|<\|channel(?:>|\|>analysis)|<unused94>",
    re.IGNORECASE,
)
_CLOSES = re.compile(
    rf"</(?:{_NAMES})>|\[/THINK\]|◁/think▷|<\|(?:end_of_thought|end_thinking)\|>|<channel\|>|<unused95>",
    re.IGNORECASE,
)
_FINAL_CHANNEL = "<|channel|>final<|message|>"
# Any control token but those that mark an answer, which `plain_text` reads.
_TOKEN = re.compile(
    r"<[|｜](?!(?:begin|end)_of_box)[^|｜<>\s]{1,40}[|｜]>|\[\|\w{1,20}\|\]|\A\s*<s>"
    r"|<(?:/s|bos|eos|pad|end_of_turn|turn\|)>"
)
_LANGUAGE_PREFIX = re.compile(r"\A(?:language [\w ,]{1,40})?<asr_text>|</asr_text>\Z")

# What opens a turn in a chat template. A reply that was decoded whole has the prompt's, or invents more.
_TOKEN_ROLE = re.compile(
    r"(?:<\|im_start\|>|<\|start_header_id\|>|<start_of_turn>|<\|turn>|[<\[][|｜])"
    r"(system|user|assistant|model)\b(?:[|｜][>\]])?|\[(/?INST)\]",
    re.IGNORECASE,
)
# The same with the control tokens skipped, which leaves the role alone on its line or after a sentence.
_BARE_ROLE = re.compile(
    r"(?:^|(?<=[.!?。])|(?<=[.!?。] )|(?<=[가-힣]))(system|user|assistant|model)\r?\n", re.MULTILINE
)
# A turn as a dialogue is typed, or as Alpaca's template has it. Some models run it on from their last word.
_LABELLED_ROLE = re.compile(
    r"(?:^(?:#{1,3} |\*\*|\[)?|(?<=[^\sA-Za-z*])(?=Human:)|(?<= )(?=(?-i:ASSISTANT|USER):)"
    r"|(?<=[.!?] )(?=(?-i:Human|User|Assistant):))"
    r"(system|user|human|assistant|(?-i:AI)|사용자|어시스턴트|用户|助手)(?:\]|\*\*)? ?[:：](?:\*\*(?=\s))?"
    r"|^### (instruction|response):|^(Q):(?=[^\n]*\?\s*\nA:)",
    re.IGNORECASE | re.MULTILINE,
)
_MODEL_ROLES = ("assistant", "model", "ai", "response", "/inst", "어시스턴트", "助手")
_STOPS = tuple(".!?。")

_TIME = r"\d{1,4}(?:[:.,]\d{1,3}){0,3} ?s?"
_CLOCK = r"\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d{1,3})?"
# A recognizer's segment times, in brackets or on the lines of a subtitle file.
_TIMESTAMP = re.compile(
    rf"[\[(]{_TIME} ?(?:-{{1,2}}>|→) ?{_TIME}[\])] *|\AWEBVTT\n"
    rf"|^(?:\d{{1,5}}\r?\n)?{_CLOCK} ?--> ?{_CLOCK} *",
    re.MULTILINE,
)
# What a transcript's lines may open with that nobody said: a time, a span of time, or a speaker.
_LINE_LABEL = re.compile(
    rf"^[ *-]*(?:{_TIME} ?[-–~] ?{_TIME}|\d+\.\d+[ \t]+\d+\.\d+|{_CLOCK}|[^\W\d][\w ]{{0,15}}\**[:：])",
    re.MULTILINE,
)

_MARKED = (
    r"\\boxed\s*\{((?:[^{}]|\{[^{}]*\})*)\}|<answer>([^<]*)</answer>"
    r"|<\|begin_of_box\|>([^<]*)<\|end_of_box\|>"
)
_MARKED_ANSWER = re.compile(_MARKED, re.IGNORECASE)
_WHOLE_ANSWER = re.compile(rf"\$*(?:{_MARKED}|<response>(.*)</response>)\$*", re.DOTALL)
_LATEX_TEXT = re.compile(r"\\(?:text|math)[a-z]*\s*\{([^{}]*)\}")
_LATEX_FRACTION = re.compile(r"\\d?frac\{(\w+)\}\{(\w+)\}")
_LATEX_ROOT = re.compile(r"\\sqrt\s*\{([\w.]+)\}")
_MARKUP = re.compile(
    r"[*`$]|(?<!\w)_+|_(?!\w)|\\[()\[\] ]|</?(?:b|i|u|p|em|strong|br)>|[\u200b-\u200d\ufeff]|[ㅋㅎㅠ]{2,}"
)

_QUOTED = re.compile(
    r"[\"'“‘「](.*)[\"'”’」][^\W\x00-\x7f]{0,4}(?:(?<=라고) 말?(?:합|했습|하고 있습)니다)?[.。]?", re.DOTALL
)
_MAY_FOLLOW_A_PREAMBLE = re.compile("[:：\"'“‘「]")
# A colon, or a quotation that follows.
_PREAMBLE_END = r"\** ?[:：]\**|[,.]?(?=\s{0,3}[\"'“‘「])"
# Every wrapper has one of these marks, and most transcripts have none. An apostrophe in a word is no quote.
_MAY_BE_WRAPPED = re.compile(r"[<\[◁\n:：>→\\\"“‘「`'](?<![a-zA-Z]')")
_LONGEST_PREAMBLE = 150
_LONGEST_LEAD_IN = 400
_LEAD_IN = re.compile(rf"[^\n]{{1,{_LONGEST_LEAD_IN}}}[:：]\**[^\S\n]*\n\s*(?=\S)")
# A colon that is not inside a time, or the end of a line.
_LEAD_IN_END = re.compile(r"(?P<colon>(?<!\d)[:：]|[:：](?!\d))\s*|\n\s*")
_MOST_LEAD_INS = 3
_OPENING_QUOTE = re.compile(r"(?<!\w)[\"'“‘「`]")
_REST_OF_QUOTATION = re.compile(r"(.+)[\"'”’」`](?![A-Za-z])", re.DOTALL)


def strip_reasoning(text: str) -> str:
    """Drop thinking blocks and control tokens. A block that never closes was cut off, and holds no answer."""
    if "<" not in text and "[" not in text and "◁" not in text:
        return text.strip()
    *blocks, last = _CLOSES.split(_model_turn(text, _TOKEN_ROLE).rpartition(_FINAL_CHANNEL)[2])
    kept = []
    for block in blocks:
        before, *thinking = _OPENS.split(block, maxsplit=1)
        # A chat template may open the block in the prompt, so that the reply only closes it.
        if thinking:
            kept.append(before)
    kept.append(_OPENS.split(last, maxsplit=1)[0])
    return _LANGUAGE_PREFIX.sub("", _TOKEN.sub(" ", "".join(kept)).strip()).strip()


def _model_turn(text: str, role: re.Pattern[str]) -> str:
    """Cut a chat down to the model's turn: what precedes any role, or else its last turn with words.

    A chat that opens with the model's turn has no echo of the prompt, so its later turns are invented.
    """
    marks = list(role.finditer(text))
    if not marks:
        return text
    if _TOKEN.sub("", text[: marks[0].start()]).strip():
        return text[: marks[0].start()]
    ends = [mark.start() for mark in marks[1:]] + [len(text)]
    turns = [
        (_role(mark) in _MODEL_ROLES, text[mark.end() : end]) for mark, end in zip(marks, ends, strict=True)
    ]
    if not turns[0][0]:
        turns.reverse()
    return next((words for is_models, words in turns if is_models and words.strip()), "")


def _role(mark: re.Match[str]) -> str:
    return mark[mark.lastindex or 0].lower()


def _without_bare_turns(text: str, is_writing: bool) -> str:
    """Drop the other turns of a chat whose roles are bare words."""
    marks = list(_BARE_ROLE.finditer(text))
    if not marks:
        return text
    opening, roles = text[: marks[0].start()], [_role(mark) for mark in marks]
    if not any(role in _MODEL_ROLES for role in roles):
        # With no turn of the model's, a word on a line of its own may be an entry of a list.
        is_invented = roles[0] == "user" and opening.rstrip().endswith(_STOPS) and not is_writing
        return opening.strip() if is_invented else text
    if not opening or roles[0] == "user":
        return _model_turn(text, _BARE_ROLE).strip()
    if roles[0] != "assistant":
        return text
    if opening.endswith((".", "!")):  # a model that ran on past the end of its turn
        return opening
    # What precedes the role is an echo of the prompt that has lost its own.
    return _model_turn(text[marks[0].start() :], _BARE_ROLE).strip()


def _without_labelled_turns(text: str, is_writing: bool) -> str:
    """Drop the other turns of a chat that is typed as a dialogue."""
    marks = list(_LABELLED_ROLE.finditer(text))
    if not marks:
        return text
    opening, roles = text[: marks[0].start()].strip(), [_role(mark) for mark in marks]
    if is_writing:
        # Only a turn that follows finished prose is taken for an invented one, and not for a dialogue.
        is_invented = roles[0] == "human" and opening.endswith(_STOPS) and not _LINE_LABEL.search(opening)
    elif not opening:
        has_reply = any(role in _MODEL_ROLES for role in roles)
        return _model_turn(text, _LABELLED_ROLE).strip() if has_reply else text
    else:
        is_invented = roles[0] not in ("system", *_MODEL_ROLES) and not opening.endswith((":", "："))
    return opening if is_invented else text


def strip_wrappers(
    text: str, language: str = "en", is_writing: bool = False, references: Sequence[str] = ()
) -> str:
    """Return the reply as every metric sees it: without thinking, other turns, timestamps or a preamble.

    A preamble is a language's known wording, such as `The content of this audio is: '…'`. It stays if one of
    the `references` opens with the same words, since those were dictated. Where the task `is_writing`, a
    dialogue or subtitles may be what was asked for, and they stay.
    """
    if not _MAY_BE_WRAPPED.search(text):
        return text.strip()
    text = _without_labelled_turns(_without_bare_turns(strip_reasoning(text), is_writing), is_writing)
    if not is_writing:
        text = _TIMESTAMP.sub("", text).strip() or text
    whole = _WHOLE_ANSWER.fullmatch(text)
    if whole:
        text = without_latex(whole[whole.lastindex or 0]).strip()
    if _MAY_FOLLOW_A_PREAMBLE.search(text, 1, _LONGEST_PREAMBLE):
        preamble = _preambles(reply_languages(text, language), _PREAMBLE_END).match(text)
        if preamble and not any(Text(said).core.startswith(Text(preamble[0]).core) for said in references):
            return _unquoted(text[preamble.end() :].strip()) or text
    return text


@cache
def _preambles(languages: tuple[Language, ...], ending: str) -> re.Pattern[str]:
    """Compile the languages' known preambles, followed by the pattern `ending`."""
    openings = [language.preamble for language in languages if language.preamble]
    # English is how a model introduces a transcript in a language that it has no such habit in.
    openings = openings or [language.preamble or "" for language in reply_languages("", "en")]
    return re.compile(rf"\**(?:{'|'.join(openings)})(?:{ending})", re.IGNORECASE)


def _unquoted(text: str) -> str:
    quoted = _QUOTED.fullmatch(text)
    return quoted[1].strip() if quoted else text


def split_at_next_question(reply: str, wording: Wording) -> tuple[str, str]:
    """Split a reply before a line such as `Question: …`, which the model may have invented or repeated."""
    question = wording.cue("next_question").search(reply)
    if question is None or not question[0].startswith("\n"):
        return reply, ""
    return reply[: question.start()], reply[question.end() :]


def has_lead_in(text: str) -> bool:
    """Tell whether the text opens with a line that ends in a colon, and goes on below it."""
    return bool(_LEAD_IN.match(text))


def without_lead_in(text: str) -> str:
    """Drop a first line that ends in a colon, and the quotes around what it introduces."""
    lead_in = _LEAD_IN.match(text)
    return _unquoted(text[lead_in.end() :]) if lead_in else text


def transcripts_within(reply: str, language: str = "en") -> Iterator[str]:
    """Yield the parts of a reply that may be its transcript, the rest being the model's own remarks.

    A remark ends in a colon, surrounds a quotation, or speaks of the audio or to the user. Any of that may
    have been dictated too, so the caller keeps the part that fits the reference. Any other extra line stays.
    """
    unmarked_preamble = _preambles((get_language(language),), "[,.]? ").match(reply)
    if unmarked_preamble:
        yield reply[unmarked_preamble.end() :]
    if not _MAY_BE_WRAPPED.search(reply) and not reply[:1].isdigit():
        return
    remark = _remarks(reply_languages(reply, language))
    parts = [reply, split_at_next_question(reply, reply_wording(reply, language))[0]]
    for mark in islice(_LEAD_IN_END.finditer(reply, 0, _LONGEST_LEAD_IN), _MOST_LEAD_INS):
        if mark["colon"] or remark.search(reply[: mark.end()]):
            parts.append(reply[mark.end() :].lstrip("* \t\r\n"))
    parts += [transcript for part in parts for transcript in _before_a_remark(part, remark)]
    parts += [quotation for part in parts if (quotation := _quotation(part))]
    parts += [_LINE_LABEL.sub("", part) for part in parts]
    yield from (part for part in dict.fromkeys(parts) if part != reply and any(map(str.isalnum, part)))


@cache
def _remarks(languages: tuple[Language, ...]) -> re.Pattern[str]:
    """Compile the words that mark a model's own remark. In any language, a model may remark in English."""
    patterns = {language.remarks for language in (*languages, get_language("en")) if language.remarks}
    return re.compile("|".join(sorted(patterns)), re.IGNORECASE)


def _before_a_remark(text: str, remark: re.Pattern[str]) -> Iterator[str]:
    """Yield the text without a closing remark: its last line, or all that follows its first paragraph."""
    for transcript, _, rest in (text.partition("\n\n"), text.rpartition("\n\n"), text.rpartition("\n")):
        # A long rest is a model that loops.
        if len(rest) < _LONGEST_LEAD_IN and remark.search(rest):
            yield transcript


def _quotation(text: str) -> str | None:
    """Return what the text quotes, if no more than a short remark stands on either side of it."""
    quote = _OPENING_QUOTE.search(text, 0, _LONGEST_LEAD_IN)
    quotation = quote and _REST_OF_QUOTATION.match(text, quote.end())
    if quotation and len(text) - quotation.end() < _LONGEST_LEAD_IN:
        return quotation[1]
    return None


def without_latex(text: str) -> str:
    """Write LaTeX's text commands, fractions and roots as plain text."""
    if "\\" not in text:
        return text
    return _LATEX_FRACTION.sub(r"\1/\2", _LATEX_ROOT.sub(r"√\1", _LATEX_TEXT.sub(r"\1", text)))


def with_marked_answers(text: str) -> str:
    """Announce a boxed or tagged answer in words, on a line of its own."""
    return _MARKED_ANSWER.sub(
        lambda marked: f"\nFinal answer: {marked[marked.lastindex or 0].strip()}\n", without_latex(text)
    )


def plain_text(reply: str) -> str:
    """Return the reply without thinking, Markdown or LaTeX. A boxed answer is announced in words."""
    text = _MARKUP.sub("", with_marked_answers(strip_reasoning(reply)))
    return re.sub(r"\s*\n\s*", "\n", re.sub(r"[^\S\n]+", " ", text)).strip()


def both_ends(text: str, length: int = 4000) -> str:
    """Keep `length` characters from each end, where a reply that loops has its answer if it has one."""
    return text if len(text) <= 2 * length else f"{text[:length]}\n{text[-length:]}"
