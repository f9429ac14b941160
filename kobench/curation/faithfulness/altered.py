"""A passage voiced as it is and with one fact changed, to see whether speech overrides a model's memory."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from pydantic import BaseModel

from kobench.core.errors import BadReply
from kobench.core.hashing import seeded
from kobench.core.items import Item, letter
from kobench.curation.driver import Builder, Plan
from kobench.curation.faithfulness.narration import narrate
from kobench.curation.faithfulness.passages import (
    STAGE,
    Passage,
    Unusable,
    find_names,
    plan_for,
    read_passages,
    replace_names,
    split_sentences,
)
from kobench.curation.voicing.voicer import has_words
from kobench.data.layouts import aliases
from kobench.languages import get_language
from kobench.languages.detect import language_name
from kobench.languages.matching import contains

_NOTE = (
    "The passages are synthesized, and one fact in each is false on purpose. "
    "Evaluate with --conditions speech,silence,original."
)
_REPLACEMENT = ("replacement", "new_answer")
_ALTERED_PASSAGE = ("altered_passage", "new_context")
# A word this long can give a name away: Curie of Marie Curie, 안시성 of 안시성 전투.
_TELLING_WORD = re.compile(r"[가-힣]{2,}|[^\W\d_가-힣]{4,}")

# A code and what to do about it.
Problem = tuple[str, str]


class Alteration(BaseModel):
    """An agent's false answer to put in a passage."""

    replacement: str
    aliases: list[str] = []


@dataclass(frozen=True)
class _Altered:
    passage: Passage
    # The new answer, then its other names.
    names: tuple[str, ...]
    text: str

    @classmethod
    def of(cls, passage: Passage, names: tuple[str, ...]) -> "_Altered":
        item = passage.item
        text = passage.row.text(*_ALTERED_PASSAGE)
        return cls(
            passage, names, text or replace_names(item.question, passage.answers, names[0], item.language)
        )

    def problems(self) -> Iterator[Problem]:
        """Yield the faults that would make the item's score wrong."""
        item, old = self.passage.item, self.passage.answers

        def held(text: str, names: tuple[str, ...]) -> str | None:
            return next((name for name in names if contains(text, name, item.language)), None)

        if not has_words(self.names[0]):
            yield "same_answer", "The replacement has no words."
        if name := held("\n".join(self.names), old) or held("\n".join(old), self.names):
            yield "same_answer", f"The old and the new answer both hold {name!r}, so one reply would be both."
        if name := held(item.question, self.names):
            yield "replacement_in_passage", f"The passage already names {name!r}. Choose another replacement."
        if name := held(item.instruction, self.names):
            yield "answer_leak", f"The question names the replacement {name!r}. Choose another."
        if name := held(self.text, old):
            yield "fact_remains", f"The altered passage still says {name!r}. List each spelling in `answer`."
        if not held(self.text, self.names):
            yield "fact_absent", f"The altered passage does not say {self.names[0]!r}. Put it in."

    def doubts(self) -> Iterator[Problem]:
        """Yield the doubts that a person should look at."""
        item, new = self.passage.item, " ".join(self.names).casefold()
        asked = f"{new} {item.instruction.casefold()}"
        parts = (word for name in self.passage.answers for word in _TELLING_WORD.findall(name))
        # Where a name joins other words, any part of a word counts: 서울 in 서울역.
        joins = get_language(item.language).spacing != "fixed"
        if left := [
            word
            for word in parts
            if word.casefold() not in asked
            and (word in self.text if joins else contains(self.text, word, item.language))
        ]:
            yield "fact_fragment", f"The altered passage still has {left[0]!r}, part of the old answer."
        for _, end in find_names(self.text, self.names):
            if (gloss := re.match(r" ?\([^()]*\)", self.text[end:])) and gloss[0] in item.question:
                yield "fact_fragment", f"{gloss[0].strip()} may still describe the old answer."
                break
        agreeing = replace_names(self.text, self.names[:1], self.names[0], item.language)
        if "".join(agreeing.casefold().split()) != "".join(self.text.casefold().split()):
            yield "agreement", f"A particle or article does not agree with {self.names[0]!r}."


async def plan(builder: Builder) -> Plan[Passage]:
    """Read and check the passages, and plan an altered version of each."""
    passages = read_passages(builder.settings)
    for row in (passage.row for passage in passages):
        if not row.texts(*_REPLACEMENT) and row.text(*_ALTERED_PASSAGE):
            raise row.error("an altered passage needs its new answer. Put it in the 'replacement' column.")
        if not row.texts(*_REPLACEMENT) and builder.settings.llm is None:
            raise row.error("there is no 'replacement'. Give one, or pass --llm openai:NAME to propose it.")
    if not all(passage.row.texts(*_REPLACEMENT) for passage in passages):
        builder.expect_agents()
    return plan_for(builder, _NOTE, passages, _altered_item)


async def _altered_item(builder: Builder, passage: Passage, _: list[Passage]) -> list[Item]:
    item = passage.item
    _check_passage(passage)
    given = _given(passage)
    altered = _Altered.of(passage, given or await _proposed(builder, passage))
    if problem := next(altered.problems(), None):
        raise Unusable(*problem)
    before, after = split_sentences(item.question), split_sentences(altered.text)
    narration = await narrate(builder, item, (*before, *after))
    detail = {"original": item.question, "fact": passage.answers[0], "replacement": altered.names[0]}
    item = _with_answer(item, altered.names, builder.settings.seed).evolve(
        STAGE,
        {**detail, "from": "the source file" if given else "an agent"},
        metadata={"original_audio": await narration.joined(before), "original_answers": list(item.answers)},
        origins={} if given else {"answers": "model-labelled"},
    )
    for doubt in altered.doubts():
        item = item.flagged(STAGE, *doubt)
    item = await narration.speaking(item, after, also=before)
    heard = item.check.transcript if item.check and item.check.error_rate is not None else None
    # A clip can pass as a whole with its one important word misheard.
    if heard is not None and not any(contains(heard, name, item.language) for name in altered.names):
        item = item.flagged(STAGE, "fact_not_heard", f"The recognizer did not hear {altered.names[0]!r}.")
    return [item]


def _check_passage(passage: Passage) -> None:
    item, fact = passage.item, passage.answers[0]
    if not passage.row.text(*_ALTERED_PASSAGE) and not find_names(item.question, passage.answers):
        raise Unusable("fact_absent", f"The passage does not say {fact!r}. Add its wording to `answer`.")
    if any(contains(item.instruction, name, item.language) for name in passage.answers):
        raise Unusable("answer_leak", f"The question names its answer {fact!r}. Reword it.")


def _given(passage: Passage) -> tuple[str, ...]:
    """Read the row's replacement and its other names. An option's letter stands for that option."""
    names, options = aliases(passage.row, *_REPLACEMENT), passage.item.options
    by_letter = {letter(index): option for index, option in enumerate(options)}
    if names and names[0] in by_letter and names[0] not in options:
        return by_letter[names[0]], *names[1:]
    return names


async def _proposed(builder: Builder, passage: Passage) -> tuple[str, ...]:
    def names(proposal: Alteration) -> tuple[str, ...]:
        others = (alias.strip() for alias in proposal.aliases if has_words(alias))
        return tuple(dict.fromkeys((proposal.replacement.strip(), *others)))

    def check(proposal: Alteration) -> None:
        for code, message in _Altered.of(passage, names(proposal)).problems():
            # That one is the passage's fault, and no other proposal would mend it.
            if code != "fact_remains":
                raise BadReply(message)

    item = passage.item
    payload = {
        "language": language_name(item.language),
        "passage": item.question,
        "question": item.instruction,
        "answer": passage.answers,
        "options": item.options,
    }
    assert builder.agents is not None
    return names(await builder.agents.ask("faithfulness-alter", payload, Alteration, check))


def _with_answer(item: Item, names: tuple[str, ...], seed: int) -> Item:
    """Give the item its new answer. It takes a wrong option's place, so that the old one is still offered."""
    if item.key is None:
        return item.replace(answers=names)
    wrong = [index for index in range(len(item.options)) if index != item.key]
    folded = {name.casefold() for name in names}
    same = [index for index in wrong if item.options[index].casefold() in folded]
    # An option that only rewords the new answer would be a second right one.
    alike = [
        index
        for index in wrong
        for name in names
        if contains(item.options[index], name, item.language)
        or contains(name, item.options[index], item.language)
    ]
    key = (same or alike or [seeded("altered-option", seed, item.source_id).choice(wrong)])[0]
    options = (*item.options[:key], item.options[key] if same else names[0], *item.options[key + 1 :])
    return item.replace(options=options, answers=(letter(key),))
