"""The demo's stand-in for a language model. It knows the demo's answers, and nothing else."""

from functools import cache

from rapidfuzz import fuzz

from kobench.backends.base import Request
from kobench.core.content import content_path
from kobench.core.items import SOURCE_LANGUAGE
from kobench.data.sources import Entry, SourceSpec, open_source
from kobench.languages.transcripts import normalize_transcript

LANGUAGE = "ko"
QUESTIONS = str(content_path("curation", "demo", "demo.jsonl"))
# A question is recognized where about this percentage of its letters is there.
_ALIKE = 70


def answer(request: Request) -> str:
    """Reply with the answer of the demo question that is most like the last message, or else with `?`."""
    language, asked = request.language or SOURCE_LANGUAGE, request.messages[-1].text
    likeness, reply = max(
        (_likeness(_letters(question, language), _letters(asked, language)), reply)
        for question, reply in _known()
    )
    return reply if likeness >= _ALIKE else "?"


def _likeness(question: str, asked: str) -> float:
    """Score from 0 to 100 how much of a question is in a message, which may hold an instruction too."""
    return (fuzz.partial_ratio if len(asked) > len(question) else fuzz.ratio)(question, asked)


def _letters(text: str, language: str) -> str:
    return normalize_transcript(text, language).replace(" ", "")


@cache
def _known() -> list[tuple[str, str]]:
    known = []
    for entry in open_source(SourceSpec(QUESTIONS), LANGUAGE).entries():
        assert isinstance(entry, Entry) and entry.provided
        english, translated = entry.item, entry.provided
        known.append((english.question, english.answers[0]))
        known.append((translated.question, (translated.answers or english.answers)[0]))
    return known
