"""A build's language pack: an agent writes it on first use, and its own examples test it.

The record and the reading of replies are in `kobench.languages.packs`.
"""

import asyncio
import re
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from kobench.core import storage
from kobench.core.errors import BadReply, CallFailed, InputError, KobenchError, warn
from kobench.curation.agents import Agents, AgentTask
from kobench.curation.costs import BuildEstimate
from kobench.curation.native.recipe import QuestionWording, english_wording
from kobench.curation.rules.rulebook import Rule, Rulebook, RuleExample, Trigger, starting_rulebook
from kobench.data.yaml_files import read_yaml
from kobench.languages.detect import language_name
from kobench.languages.packs import PACK_FILE, Pack, PackWords, failed_examples, using_packs

# How often words that fail their examples are sent back.
_REPAIRS = 2
_MOST_REPLY_TOKENS = 6000
_USUAL_REPLY_TOKENS = 1200
_MOST_OWN_RULES = 5
_PLACEHOLDER = re.compile(r"\{\w+\}")


class GrammarPoint(BaseModel):
    """A point of grammar that a redesigned item can test."""

    point: str = Field(description="Its name, in English.")
    right: str = Field(description="A short, correct sentence with a noun and adjectives.")
    wrong: str = Field(description="The same sentence with one plain error on that point, which is audible.")


class LanguageRule(BaseModel):
    """A rule that the template lacks."""

    name: str = Field(description="Two or three English words.")
    english_words: list[str] = Field(description="The rule is shown with an item that has one of these.")
    guidance: str = Field(description="One or two sentences for the translator.")


class FirstRules(BaseModel):
    """What an agent adds to the template, to make a language's first rulebook."""

    style: str = Field(
        description="At most 40 words, sent with every item: the politeness and form of address of a person "
        "who asks an assistant aloud, and how foreign names and loanwords are written."
    )
    word_for_english: str = Field(
        description='The part that every form of the word for the language "English" shares.'
    )
    grammar_points: list[GrammarPoint] = Field(description="Eight different points.")
    rules: list[LanguageRule] = Field(
        description=f"Up to {_MOST_OWN_RULES} traps, where a plain translation would add a hint, lose a "
        "distinction or change the answer, as with kinship words or calendars."
    )


class NamedText(BaseModel):
    """One question or option of a native build."""

    name: str
    text: str


class QuestionTexts(BaseModel):
    """The wording of native questions, as the agent returns it."""

    texts: list[NamedText]


def read_pack(folder: Path) -> Pack | None:
    """Read the language pack in a folder, if there is one. A pack that fails its examples is refused."""
    path = folder / PACK_FILE
    if not path.is_file():
        return None
    pack = read_yaml(path, Pack)
    if failures := failed_examples(pack):
        advice = f"Correct {path}, or delete it to have another model write it."
        raise InputError("\n".join([f"{path} fails its own examples.", *failures, advice]))
    return pack


async def write_pack(language: str, agents: Agents, folder: Path) -> None:
    """Have an agent write a language's pack, and save it in the folder.

    A pack that still fails its examples after the repairs is saved for a person to correct, and stops the
    build before any row is paid for.
    """
    name, path = language_name(language), folder / PACK_FILE
    replies = await asyncio.gather(
        _tested_words(language, agents),
        agents.do(_rules_task(language)),
        agents.do(_questions_task(language)),
        # Each call is paid for, so one that fails must not cancel the others.
        return_exceptions=True,
    )
    for reply in replies:
        if isinstance(reply, CallFailed):
            raise KobenchError(
                f"{agents.name} could not write the language pack for {name}: {reply} "
                f"Name a stronger model with --llm, or put a pack of your own at {path}."
            ) from None
        if isinstance(reply, BaseException):
            raise reply
    pack, rules, texts = replies
    assert isinstance(pack, Pack) and isinstance(rules, FirstRules) and isinstance(texts, QuestionTexts)
    pack = pack.replace(
        written_by=f"model-written ({agents.name})",
        questions=_wording(texts).model_dump(mode="json", exclude_defaults=True),
        rulebook=_first_rulebook(pack, rules).model_dump(mode="json", exclude_defaults=True),
    )
    storage.write_bytes(path, pack.to_yaml().encode())
    warn(f"{agents.name} wrote the language pack {path}. Have a speaker of {name} read it.")


def add_calls(total: BuildEstimate, language: str) -> None:
    """Add the calls that write a pack to an estimate."""
    total.add_call(_words_task(language, {}), _USUAL_REPLY_TOKENS, most=1 + _REPAIRS)
    total.add_call(_rules_task(language), _USUAL_REPLY_TOKENS, most=1)
    total.add_call(_questions_task(language), _USUAL_REPLY_TOKENS, most=1)


async def _tested_words(language: str, agents: Agents) -> Pack:
    """Ask for the language's words until they pass their examples. Return the attempt that fails fewest."""
    attempts = []
    repair: dict[str, Any] = {}
    for attempt in range(1, _REPAIRS + 2):
        words = await agents.do(_words_task(language, repair))
        pack = Pack(language=language, **dict(words))
        failures = failed_examples(pack)
        if not failures:
            return pack
        attempts.append((pack, failures))
        repair = {"attempt": attempt + 1, "previous": words.model_dump(mode="json"), "problems": failures}
    return min(attempts, key=lambda attempt: len(attempt[1]))[0]


def _words_task(language: str, repair: dict[str, Any]) -> AgentTask[PackWords]:
    prompt = "pack/words+material+pack/repair" if repair else "pack/words+material"
    payload = {"language": language_name(language), **repair}
    return AgentTask(prompt, payload, PackWords, max_tokens=_MOST_REPLY_TOKENS)


def _rules_task(language: str) -> AgentTask[FirstRules]:
    def check(rules: FirstRules) -> None:
        if not rules.style.strip() or not rules.word_for_english.strip():
            raise BadReply("`style` and `word_for_english` must not be empty.")

    payload = {"language": language_name(language)}
    return AgentTask("pack/rules+material", payload, FirstRules, check, max_tokens=_MOST_REPLY_TOKENS)


def _questions_task(language: str) -> AgentTask[QuestionTexts]:
    wording = english_wording()
    english = {name: texts[0] for name, texts in wording.questions.items()} | wording.labels

    def check(reply: QuestionTexts) -> None:
        translated = {entry.name: entry.text for entry in reply.texts}
        for name, text in english.items():
            if not translated.get(name, "").strip():
                raise BadReply(f"It has no text named {name}.")
            if set(_PLACEHOLDER.findall(translated[name])) != set(_PLACEHOLDER.findall(text)):
                raise BadReply(f"The text {name} must have the placeholders of its English, and no others.")
        if len({translated[name].casefold() for name in ("female", "male", "same", "different")}) < 4:
            raise BadReply("Options that differ in English must differ in the translation.")

    payload = {"language": language_name(language), "texts": english}
    return AgentTask("pack/questions+material", payload, QuestionTexts, check, max_tokens=_MOST_REPLY_TOKENS)


def _wording(reply: QuestionTexts) -> QuestionWording:
    english = english_wording()
    translated = {entry.name: entry.text.strip() for entry in reply.texts}
    return QuestionWording(
        questions={name: (translated[name],) for name in english.questions},
        labels={name: translated[name] for name in english.labels},
    )


def _first_rulebook(pack: Pack, reply: FirstRules) -> Rulebook:
    """Fit the template to the language's writing, and add what the agent knows of the language."""
    with using_packs([pack]):
        rulebook = starting_rulebook(pack.language)
    rules = {rule.id: rule for rule in rulebook.rules}
    # This one is made from the pack's fixed answers whenever the pack is read, so that an edit reaches it.
    del rules["constrained-response"]
    points = [
        RuleExample(source=point.point, target=point.right, wrong=point.wrong)
        for point in reply.grammar_points
    ]
    rules["adjective-order"] = rules["adjective-order"].replace(examples=tuple(points))
    english = f"(?i){re.escape(reply.word_for_english.strip())}"
    rules["english-as-subject"] = rules["english-as-subject"].replace(must_keep=english)
    for rule in reply.rules[:_MOST_OWN_RULES]:
        name = "-".join(re.findall(r"\w+", rule.name.lower()))
        words = "|".join(re.escape(word.strip()) for word in rule.english_words if word.strip())
        if name and words and name not in rules:
            trigger = Trigger(pattern=rf"\b(?:{words})s?\b")
            rules[name] = Rule(id=name, action="adapt", when=trigger, guidance=rule.guidance)
    return rulebook.replace(style=f"{reply.style.strip()} Keep digits.", rules=tuple(rules.values()))
