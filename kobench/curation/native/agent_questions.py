"""Questions that an agent writes, kept only if a second one needs the transcript to answer them."""

import re
from functools import partial

from pydantic import BaseModel

from kobench.core.concurrency import for_each
from kobench.core.errors import BadReply, CallFailed
from kobench.core.hashing import seeded
from kobench.core.items import CALL_FAILED, Drop, letter
from kobench.curation.agents import Agents, AgentTask
from kobench.curation.costs import BuildEstimate
from kobench.curation.native.questions import MOST_OPTIONS, Material, Question, Quota, Unsupported, item_id
from kobench.curation.native.recipe import OF_CONVERSATIONS
from kobench.curation.native.recordings import Recording
from kobench.curation.native.voice_questions import conversations, transcript_by_speaker
from kobench.curation.native.word_questions import passages
from kobench.curation.quality.findings import squeezed
from kobench.languages.detect import language_name

# Passages tried for each question that is wanted, which bounds the cost of a corpus that yields few.
_MOST_TRIES = 3
_MOST_JOINED = 8
_SHORTEST_EVIDENCE = 2
# A question is guessable if its key is found blind in this many orders of the options. Luck does it 1 in 64.
_GUESSES = 3


class Written(BaseModel, extra="forbid"):
    """The writer's reply."""

    suitable: bool
    question: str
    answer: str
    distractors: list[str]
    evidence: str


class Solved(BaseModel, extra="forbid"):
    """The reply of an agent that answers a question."""

    choice: str


async def by_agent(capability: str, material: Material, agents: Agents) -> list[Question | Drop]:
    """Have an agent write a capability's questions. Where one is dropped, another passage is tried."""
    quota = Quota(material.recipe.per_speaker, by_text=True)
    waiting, wanted = _passages(capability, material), material.most
    outcomes: list[Question | Drop] = []
    while batch := _chosen(waiting, quota, min(wanted, _MOST_TRIES * material.most - len(outcomes))):
        done = len(outcomes)
        await for_each(batch, partial(_question, capability, material, agents), outcomes.append)
        for parts, outcome in zip(batch, outcomes[done:], strict=True):
            # A lost call keeps its place for the next run.
            if isinstance(outcome, Question) or outcome.code == CALL_FAILED:
                wanted -= 1
            else:
                quota.give_back(parts)
    return outcomes


def add_calls(total: BuildEstimate) -> None:
    """Add the calls of one question, with a transcript of about 30 seconds, to an estimate."""
    passage = {"transcript": "word " * 160}
    total.add_call(AgentTask("native-write", passage, Written), reply_tokens=150, most=_MOST_TRIES)
    total.add_call(AgentTask("native-solve", passage, Solved), reply_tokens=10, most=_MOST_TRIES)
    total.add_call(AgentTask("native-guess", {}, Solved), reply_tokens=10, most=_MOST_TRIES * _GUESSES)


def _passages(capability: str, material: Material) -> list[tuple[Recording, ...]]:
    if capability in OF_CONVERSATIONS:
        candidates = [
            talk.parts for talk in conversations(material) if all(recording.text for recording in talk.parts)
        ]
    else:
        candidates = material.shuffled(passages(material, _MOST_JOINED))
        if material.recipe.long_clips:
            candidates.sort(key=len, reverse=True)
    least = material.recipe.passage_characters
    if long_enough := [
        parts for parts in candidates if sum(len(squeezed(recording.text)) for recording in parts) >= least
    ]:
        return long_enough
    raise Unsupported(f"no passage has {least} characters to ask about")


def _chosen(waiting: list[tuple[Recording, ...]], quota: Quota, count: int) -> list[tuple[Recording, ...]]:
    chosen: list[tuple[Recording, ...]] = []
    for parts in waiting:
        if len(chosen) < count and quota.allows(parts):
            quota.take(parts)
            chosen.append(parts)
    return chosen


async def _question(
    capability: str, material: Material, agents: Agents, parts: tuple[Recording, ...]
) -> Question | Drop:
    name, language = item_id(capability, parts), material.language

    def dropped(code: str, reason: str) -> Drop:
        return Drop(id=name, source_id=name, language=language, stage="question", code=code, reason=reason)

    words, by_speaker = " ".join(recording.text for recording in parts), capability in OF_CONVERSATIONS
    transcript = transcript_by_speaker(parts) if by_speaker else words
    prompt = "native-write+native-speakers" if by_speaker else "native-write"
    task: dict[str, object] = {"capability": capability, "language": language_name(language)}
    if len(parts) > 1 and not material.as_in_0_1:
        prompt += "+native-spliced"
        task["spliced"] = True
        if not by_speaker:
            transcript = "\n".join(part.text for part in parts)
    task["transcript"] = transcript
    try:
        written = await agents.ask(prompt, task, Written, partial(_check_written, transcript))
        if not written.suitable:
            return dropped("unsuitable", "The writer found nothing of this kind to ask about.")
        options = [written.answer, *written.distractors]
        seeded(name, options).shuffle(options)
        key = letter(options.index(written.answer))
        quiz = _quiz(written.question, options)
        solved = await agents.ask("native-solve", {**quiz, "transcript": transcript}, Solved, _choice)
        if _choice(solved) != key:
            return dropped(
                "not_confirmed", f"A second agent did not find {written.answer!r}: {written.question}"
            )
        if await _is_guessable(written, options, material, agents):
            return dropped("guessable", f"An agent found the answer with no transcript: {written.question}")
        if by_speaker:
            solved = await agents.ask("native-solve", {**quiz, "transcript": words}, Solved, _choice)
    except CallFailed as error:
        return dropped("bad_reply" if isinstance(error, BadReply) else CALL_FAILED, str(error))
    return Question(
        capability,
        parts,
        written.question.strip(),
        written.answer.strip(),
        tuple(text.strip() for text in written.distractors),
        origin="model-labelled",
        evidence={
            "evidence": _span(written.evidence, transcript),
            "llm": agents.name,
            "solved_from_transcript": _choice(solved) == key,
        },
    )


def _quiz(question: str, options: list[str]) -> dict[str, object]:
    return {"question": question, "options": {letter(index): text for index, text in enumerate(options)}}


async def _is_guessable(written: Written, options: list[str], material: Material, agents: Agents) -> bool:
    """Whether an agent that has no transcript keeps finding the answer as the options are rotated."""
    prompt, guesses = "native-guess+native-no-hunch", _GUESSES
    if material.as_in_0_1:
        prompt, guesses = "native-guess", 1
    for shift in range(guesses):
        rotated = options[shift:] + options[:shift]
        guessed = await agents.ask(prompt, _quiz(written.question, rotated), Solved, _guess)
        if _guess(guessed) != letter(rotated.index(written.answer)):
            return False
    return True


def _span(evidence: str, transcript: str) -> str | None:
    """The evidence as the transcript spells it. Only its spacing may differ."""
    letters = "".join(evidence.split())
    match = re.search(r"\s*".join(map(re.escape, letters)), transcript)
    return match[0] if match and len(squeezed(letters)) >= _SHORTEST_EVIDENCE else None


def _check_written(transcript: str, written: Written) -> None:
    if not written.suitable:
        return
    options = [squeezed(text) for text in (written.answer, *written.distractors)]
    if not written.question.strip():
        raise BadReply("The question is empty.")
    if len(options) != MOST_OPTIONS or len(set(options) - {""}) != MOST_OPTIONS:
        raise BadReply("It needs an answer and three distractors, all different.")
    if len(options[0]) > 1 and options[0] in squeezed(written.question):
        raise BadReply("The question contains its answer.")
    if _span(written.evidence, transcript) is None:
        raise BadReply("The evidence is not in the transcript. Copy it exactly.")


def _choice(solved: Solved) -> str | None:
    choice = solved.choice.strip(" .()").upper()
    if choice != "NONE" and choice not in map(letter, range(MOST_OPTIONS)):
        raise BadReply("The choice must be one option's letter.")
    return None if choice == "NONE" else choice


def _guess(solved: Solved) -> str:
    # An agent that may decline would pass every question.
    if choice := _choice(solved):
        return choice
    raise BadReply("Choose a letter, even if it is only a guess.")
