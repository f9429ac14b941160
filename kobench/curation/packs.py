"""A build's language pack: an agent writes it on first use, and its own examples test it.

The record and the reading of replies are in `kobench.languages.packs`.
"""

import asyncio
import re
from collections.abc import Awaitable, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, create_model

from kobench.core import storage
from kobench.core.errors import BadReply, CallFailed, InputError, KobenchError, warn
from kobench.curation.agents import Agents, AgentTask, Output, RanOn
from kobench.curation.costs import BuildEstimate
from kobench.curation.native.recipe import QuestionWording, english_wording
from kobench.curation.rules.rulebook import Rule, Rulebook, RuleExample, Trigger, starting_rulebook
from kobench.data.yaml_files import read_yaml
from kobench.languages.detect import detect_language, language_name
from kobench.languages.packs import (
    PACK_FILE,
    FixedPhrases,
    Pack,
    PackExample,
    PackWords,
    TaskPrompts,
    failed_examples,
    using_packs,
)

# How often words that fail their examples are sent back.
_REPAIRS = 2
_MOST_REPLY_TOKENS = 6000
_USUAL_REPLY_TOKENS = 1200
_MOST_NEW_RULES = 5
_PLACEHOLDER = re.compile(r"\{\w+\}")

# What stands in for words that a model could not write. Replies in any language are read with these anyway.
_ENGLISH = PackWords(
    prompts=TaskPrompts(
        choice="Answer with the letter of the correct option.",
        yesno="Answer yes or no.",
        asr="Write down exactly what is said in the audio, in the language spoken, and nothing else.",
    ),
    yes_words=("yes",),
    no_words=("no",),
    ifeval=FixedPhrases(fixed_answers=("My answer is yes.", "My answer is no.", "My answer is maybe.")),
    examples=(
        PackExample(task="yesno", text="Yes.", expected="yes"),
        PackExample(task="yesno", text="No.", expected="no"),
        PackExample(task="choice", text="B", expected="B"),
        PackExample(task="fixed_answer", text="My answer is yes.", expected="yes"),
    ),
)
# The words that each kind of example tests.
_TESTED_BY = {
    "fixed_answer": ("ifeval",),
    "negation": ("negations", "not_negations", "negative_words"),
    "yesno": ("yes_words", "no_words"),
    "choice": (
        "option_labels",
        "option_words",
        "before_answer",
        "after_answer",
        "wrong_after",
        "or_words",
        "polite_endings",
    ),
}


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
        description=f"Up to {_MOST_NEW_RULES} traps, where a plain translation would add a hint, lose a "
        "distinction or change the answer, as with kinship words or calendars."
    )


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

    A part that the model cannot write, or that fails its examples, is left out, so it misreads no reply.
    """
    name, path = language_name(language), folder / PACK_FILE
    replies: Sequence[Any] = await asyncio.gather(
        _best_words(language, agents),
        _if_usable(agents.do(_rules_task(language))),
        _if_usable(agents.do(_questions_task(language))),
        # Each call is paid for, so one that fails must not cancel the others.
        return_exceptions=True,
    )
    for reply in replies:
        if isinstance(reply, CallFailed):
            raise KobenchError(f"A call for the {name} language pack failed. {reply} Run this again.")
        if isinstance(reply, BaseException):
            raise reply
    words, rules, texts = replies
    pack, left_out = _passing_part(words, language)
    if rules:
        rulebook = _first_rulebook(pack, rules)
        pack = pack.replace(rulebook=rulebook.model_dump(mode="json", exclude_defaults=True))
    else:
        left_out.append("rulebook")
    if texts:
        pack = pack.replace(questions=_wording(texts).model_dump(mode="json", exclude_defaults=True))
    else:
        left_out.append("questions")

    written_by = f"model-written ({agents.name})"
    if left_out:
        written_by += f", less the parts that failed their tests: {', '.join(left_out)}"
    storage.write_bytes(path, pack.replace(written_by=written_by).to_yaml().encode())
    warn(f"{agents.name} wrote the language pack {path}. Have a speaker of {name} read it.")
    if left_out:
        warn(
            f"warning: these parts of it failed their tests and were left out: {', '.join(left_out)}. "
            "Fill them in, or delete the file and name a stronger model with --llm."
        )


def lacks_prompts(pack: Pack) -> bool:
    """Say whether English still stands in for the prompts that a model could not write."""
    return pack.prompts == _ENGLISH.prompts


def add_calls(total: BuildEstimate, language: str) -> None:
    """Add the calls that write a pack to an estimate."""
    total.add_call(_words_task(language, {}), _USUAL_REPLY_TOKENS, most=1 + _REPAIRS)
    total.add_call(_rules_task(language), _USUAL_REPLY_TOKENS, most=1)
    total.add_call(_questions_task(language), _USUAL_REPLY_TOKENS, most=1)


async def _if_usable(call: Awaitable[Output]) -> Output | None:
    """Await an agent's reply. It is None if the model is too weak to give one, which no retry would mend."""
    try:
        return await call
    except (BadReply, RanOn):
        return None


async def _best_words(language: str, agents: Agents) -> Pack | None:
    """Ask for the language's words until they pass their tests. Return the attempt that fails fewest."""
    attempts: list[Pack] = []
    repair: dict[str, Any] = {}
    for attempt in range(1, _REPAIRS + 2):
        words = await _if_usable(agents.do(_words_task(language, repair)))
        if words is None:
            break
        attempts.append(Pack(language=language, **dict(words)))
        failures = _failures(attempts[-1])
        if not failures:
            break
        repair = {"attempt": attempt + 1, "previous": words.model_dump(mode="json"), "problems": failures}
    return min(attempts, key=lambda pack: len(_failures(pack)), default=None)


def _failures(pack: Pack) -> list[str]:
    failures = failed_examples(pack)
    if not _has_translated_prompts(pack):
        failures.append(f"`prompts` must be three different sentences in {language_name(pack.language)}.")
    return failures


def _has_translated_prompts(pack: Pack) -> bool:
    prompts = {prompt.strip() for _, prompt in pack.prompts} - {""}
    return len(prompts) == len(TaskPrompts.model_fields) and detect_language(" ".join(prompts)) != "en"


def _passing_part(pack: Pack | None, language: str) -> tuple[Pack, list[str]]:
    """Leave out the fewest of a pack's words so that the rest pass. Also return the names of those."""
    english = Pack(language=language, **dict(_ENGLISH))
    if pack is None:
        return english, ["prompts", "all words"]
    left_out = []
    if not _has_translated_prompts(pack):
        pack, left_out = pack.replace(prompts=english.prompts), ["prompts"]
    # A reply that is not read goes to the judge, so only one that is misread counts against the words.
    pack = pack.replace(examples=tuple(example for example in pack.examples if not _is_unread(example, pack)))
    for count in range(len(_TESTED_BY) + 1):
        for tasks in combinations(_TESTED_BY, count):
            fields = [field for task in tasks for field in _TESTED_BY[task]]
            examples = [example for example in pack.examples if example.task not in tasks]
            examples += [example for example in english.examples if example.task in tasks]
            rest = pack.replace(examples=tuple(examples), **{name: getattr(english, name) for name in fields})
            if not failed_examples(rest):
                return rest, left_out + [name for name in fields if getattr(pack, name)]
    return english, ["prompts", "all words"]


def _is_unread(example: PackExample, pack: Pack) -> bool:
    """Say whether an example gives an answer in which the pack's words find none."""
    if example.task not in ("choice", "yesno") or example.expected == "none":
        return False
    as_unread = pack.replace(examples=(example.replace(expected="none"),))
    return failed_examples(as_unread) == failed_examples(pack.replace(examples=()))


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


def _questions_task(language: str) -> AgentTask[BaseModel]:
    wording = english_wording()
    english = {name: texts[0] for name, texts in wording.questions.items()} | wording.labels
    fields: dict[str, Any] = dict.fromkeys(english, (str, Field(pattern=r"\S")))

    def check(reply: BaseModel) -> None:
        translated = dict(reply)
        for name, text in english.items():
            if set(_PLACEHOLDER.findall(translated[name])) != set(_PLACEHOLDER.findall(text)):
                raise BadReply(f"The text {name} must have the placeholders of its English, and no others.")
        if len({translated[name].casefold() for name in ("female", "male", "same", "different")}) < 4:
            raise BadReply("Options that differ in English must differ in the translation.")

    payload = {"language": language_name(language), "texts": english}
    schema = create_model("QuestionTexts", **fields)
    return AgentTask("pack/questions+material", payload, schema, check, max_tokens=_MOST_REPLY_TOKENS)


def _wording(reply: BaseModel) -> QuestionWording:
    english, translated = english_wording(), dict(reply)
    return QuestionWording(
        questions={name: (translated[name].strip(),) for name in english.questions},
        labels={name: translated[name].strip() for name in english.labels},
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
    for rule in reply.rules[:_MOST_NEW_RULES]:
        name = "-".join(re.findall(r"\w+", rule.name.lower()))
        words = "|".join(re.escape(word.strip()) for word in rule.english_words if word.strip())
        if name and words and name not in rules:
            trigger = Trigger(pattern=rf"\b(?:{words})s?\b")
            rules[name] = Rule(id=name, action="adapt", when=trigger, guidance=rule.guidance)
    return rulebook.replace(style=f"{reply.style.strip()} Keep digits.", rules=tuple(rules.values()))
