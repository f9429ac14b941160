"""The words to synthesize: rules first, and an agent only where they cannot decide."""

from dataclasses import dataclass

from pydantic import BaseModel

from kobench.core.errors import BadReply, CallFailed
from kobench.core.items import CALL_FAILED, Flag
from kobench.curation.agents import Agents
from kobench.languages.detect import language_name
from kobench.languages.transcripts import clip_error_rate
from kobench.languages.verbalize import speak_options, verbalize

STAGE = "verbalize"
# Settling a reading changes a few syllables. More than this, in percent, is a rewrite.
_MOST_CHANGE = 35.0


class Reading(BaseModel):
    spoken: str


@dataclass(frozen=True)
class Script:
    text: str
    settled_by_agent: tuple[str, ...] = ()
    flags: tuple[Flag, ...] = ()


async def write_script(
    text: str, options: tuple[str, ...], language: str, lexicon: dict[str, str], agents: Agents | None = None
) -> Script:
    draft = speak_options(text, options, language, lexicon) if options else verbalize(text, language, lexicon)
    if not draft.ambiguous:
        return Script(draft.text)
    doubt = f"{', '.join(draft.ambiguous)} can be read in more than one way."
    if agents is None:
        return Script(draft.text, flags=(Flag(stage=STAGE, code="ambiguous_reading", message=doubt),))

    def check(reading: Reading) -> None:
        if any(character.isdigit() for character in reading.spoken):
            raise BadReply("It still has digits.")
        if clip_error_rate(text, draft.text, reading.spoken, language) > _MOST_CHANGE:
            raise BadReply("It changed more than the ambiguous readings.")

    payload = {
        "language": language_name(language),
        "written": text,
        "options": options,
        "draft": draft.text,
        "ambiguous": draft.ambiguous,
    }
    try:
        return Script((await agents.ask("read-aloud", payload, Reading, check)).spoken, draft.ambiguous)
    except CallFailed as error:
        return Script(draft.text, flags=(Flag(stage=STAGE, code=CALL_FAILED, message=f"{doubt} {error}"),))
