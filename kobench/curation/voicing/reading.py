"""The words to synthesize: rules first, and an agent, whose reading is checked, where they cannot decide."""

import re
import unicodedata
from dataclasses import dataclass
from difflib import SequenceMatcher

from pydantic import BaseModel

from kobench.core.errors import BadReply, CallFailed
from kobench.core.items import CALL_FAILED, Flag
from kobench.curation.agents import Agents
from kobench.languages.detect import language_name
from kobench.languages.quantities import numbers_in
from kobench.languages.verbalize import speak_options, verbalize

STAGE = "verbalize"
# The most letters that a reading may add for each character of the pieces that are in doubt.
# One asterisk can become "an asterisk at the start of the line".
_LETTERS_A_CHARACTER = 40
# The letters beside each such piece that may change to agree with it, such as a particle or an ending.
_AGREEING_LETTERS = 4


class Reading(BaseModel):
    """The reply of the agent that settles how a text is said."""

    spoken: str


class ReadBack(BaseModel):
    """The reply of the agent that writes a reading's numbers in digits again."""

    written: str


@dataclass(frozen=True)
class Script:
    """The words that a synthesizer is given, with the pieces that an agent read and any doubts."""

    text: str
    settled_by_agent: tuple[str, ...] = ()
    flags: tuple[Flag, ...] = ()


async def write_script(
    text: str, options: tuple[str, ...], language: str, lexicon: dict[str, str], agents: Agents | None = None
) -> Script:
    """Spell out a question and its options for speech. What stays in doubt is flagged."""
    draft = speak_options(text, options, language, lexicon)
    if not draft.ambiguous:
        return Script(draft.text)
    doubt = f"{', '.join(draft.ambiguous)} can be read in more than one way."
    if agents is None:
        return Script(draft.text, flags=(Flag(stage=STAGE, code="ambiguous_reading", message=doubt),))
    written = "\n".join((text, *options))
    symbols = {symbol for piece in draft.ambiguous for symbol in _symbols_in(piece) if symbol in draft.text}
    prompt = "read-aloud"
    if symbols or any(character.isdigit() for character in draft.text):
        prompt = "read-aloud+read-aloud-unread+material"

    def check(reading: Reading) -> None:
        if any(character.isdigit() for character in reading.spoken):
            raise BadReply("It still has digits.")
        if unread := [symbol for symbol in symbols if symbol in reading.spoken]:
            raise BadReply(f"It still has {' '.join(sorted(unread))}. Say that in words.")
        if _is_rewritten(written, draft.text, draft.ambiguous, reading.spoken, language):
            raise BadReply("It changed more than the ambiguous readings.")

    payload = {
        "language": language_name(language),
        "written": text,
        "options": options,
        "draft": draft.text,
        "ambiguous": draft.ambiguous,
    }
    try:
        spoken = (await agents.ask(prompt, payload, Reading, check)).spoken
        flags = await _check_numbers(written, draft.text, spoken, language, agents)
    except CallFailed as error:
        # A model that could not read it in four tries would not on the next run either.
        code = "ambiguous_reading" if isinstance(error, BadReply) else CALL_FAILED
        return Script(draft.text, flags=(Flag(stage=STAGE, code=code, message=f"{doubt} {error}"),))
    return Script(spoken, draft.ambiguous, flags)


def _is_rewritten(written: str, draft: str, pieces: tuple[str, ...], spoken: str, language: str) -> bool:
    """Whether a reading loses or adds more letters than settling the doubtful pieces of the draft could."""
    may_lose = may_add = 0
    for piece in pieces:
        count = max(1, written.count(piece))
        may_lose += count * (len(_letters(verbalize(piece, language).text)) + _AGREEING_LETTERS)
        may_add += count * len(piece) * _LETTERS_A_CHARACTER
    before, after = _letters(draft), _letters(spoken)
    kept = sum(block.size for block in SequenceMatcher(None, before, after, False).get_matching_blocks())
    return len(before) - kept > may_lose or len(after) - kept > may_add


async def _check_numbers(
    written: str, draft: str, spoken: str, language: str, agents: Agents
) -> tuple[Flag, ...]:
    """Flag a reading that does not say the text's numbers.

    Rules read most numbers back. For the rest, such as ordinals, an agent that has not seen the text writes
    the reading in digits.
    """
    expected = numbers_in(written, language, certain=True).keys() & numbers_in(draft, language).keys()
    missing = expected - numbers_in(spoken, language).keys()
    if not missing:
        return ()
    payload = {"language": language_name(language), "spoken": spoken}
    read_back = (await agents.ask("read-back+material", payload, ReadBack)).written
    if missing <= numbers_in(read_back, language).keys() or _figures(written) <= _figures(read_back):
        return ()
    message = f"The spoken form does not say the text's numbers. It was read back as {read_back!r}."
    return (Flag(stage=STAGE, code="reading_differs", message=message),)


def _symbols_in(piece: str) -> list[str]:
    """List what stands for a word in a piece of text, unlike the punctuation that a voice can read."""
    symbols = [char for char in piece if unicodedata.category(char).startswith("S") or char in "*%#/&@_[]{}"]
    # A dash is punctuation elsewhere in the text, so a minus is known by what follows it.
    return symbols + re.findall(r"^[-–]\w", piece)


def _letters(text: str) -> str:
    return "".join(char for char in text.casefold() if unicodedata.category(char)[0] in "LM")


def _figures(text: str) -> set[int]:
    return {int(digits) for digits in re.findall(r"\d{1,18}", text)}
