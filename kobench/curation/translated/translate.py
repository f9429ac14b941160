"""Translating one item: by an agent under the rulebook, or from the translation that its row provides."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from kobench.core.errors import BadReply, CallFailed
from kobench.core.items import CALL_FAILED, UNTRANSLATED, Drop, Flag, Item, letter
from kobench.curation.agents import Agents, AgentTask
from kobench.curation.rules.rulebook import Rule, Rulebook
from kobench.curation.translated import checks, critic
from kobench.curation.translated.wording import (
    Translation,
    addressed,
    arguments_of,
    bound_of,
    guidance_on,
    reworded,
    unused_fields,
    verbatim_words,
    words_of,
)
from kobench.data.answer_keys import resolve_key
from kobench.data.layouts import Provided
from kobench.languages.quantities import numbers_in

STAGE = "translate"
# How often a translation that fails its checks is sent back.
REPAIRS = 2
# Recorded with each translation. Those without it were made by version 0.1.
PROMPTS_VERSION = 2
# The translator has guidance on each of these, sent only with an item that has it.
_OPTIONAL_PARTS = ("options", "required_parts", "dialogue", "arguments", "verbatim")
_WORD_LIMIT = "length_constraints:number_words"
# From 10 up, since "3 words that rhyme" is no length.
_WORD_COUNT = re.compile(r"\d[\d,]*\d\+?[ -]words?\b")


def in_language(source: Item, language: str) -> Item:
    """Start a translated item: it has the source's words and history, and none of its sound."""
    turns = tuple(turn.replace(audio=None, spoken=None, check=None) for turn in source.turns)
    return source.replace(
        id=f"{source.source_id}-{language}", language=language, turns=turns, audio=None, spoken=None
    )


def under_rules(draft: Item, rules: tuple[Rule, ...]) -> Item:
    """Record which rules fired for the item."""
    if not rules:
        return draft
    fired = [rule.id for rule in rules]
    return draft.evolve("rules", {"fired": fired}, metadata=draft.metadata | {"rules": fired})


def deleted_by(draft: Item, rules: tuple[Rule, ...]) -> Drop | None:
    """Make the item's drop, if one of the rules deletes it."""
    for rule in rules:
        if rule.action == "delete":
            item = draft.evolve("rules", {"fired": [rule.id]})
            return Drop.of(item, "rules", rule.id, rule.guidance.strip())
    return None


def unpaired_if_unlike(source: Item, target: Item, rules: tuple[Rule, ...]) -> Item:
    """Keep a translation out of the paired gap where it is faithful, yet not the same task as its source."""
    text = "\n".join([target.question, target.instruction, *target.options])
    lost = [rule.id for rule in rules if rule.must_keep and not re.search(rule.must_keep, text)]
    if _limits_words(source, target):
        reason = "A number of words is a different length in each language."
    elif lost:
        reason = f"It lacks what the rule {lost[0]} must keep."
    else:
        return target
    return target.evolve("unpair", {"reason": reason}, meaning_changed=True)


def _limits_words(source: Item, target: Item) -> bool:
    """Whether a reply's length is set in words: by an instruction that is scored, or in an open question."""
    if target.constraints:
        return any(constraint.type == _WORD_LIMIT for constraint in target.constraints)
    return source.task == "open" and _WORD_COUNT.search(source.question) is not None


@dataclass(frozen=True)
class Translator:
    """Has an agent translate items, and sends each back until it passes the checks and the critic."""

    rulebook: Rulebook
    agents: Agents
    # Without a critic, only the deterministic checks run.
    critic: Agents | None

    async def translate(self, source: Item) -> Item | Drop:
        """Return the best usable attempt, flagged with any problems that it still has."""
        rules = self.rulebook.firing(source)
        draft = under_rules(in_language(source, self.rulebook.language), rules)
        best: tuple[Item, list[Flag]] | None = None
        problems: list[Flag] = []
        repair: dict[str, Any] = {}
        for attempt in range(1, REPAIRS + 2):
            task = translator_task(source, self.rulebook, repair)
            offered = task.payload["item"].get("arguments", [])
            try:
                translation = await self.agents.do(task)
            except CallFailed as error:
                message = f"The translator gave no usable reply: {error}"
                draft = draft.evolve(STAGE, {"attempt": attempt, "error": str(error)})
                return _settled(draft, best, problems, Flag(stage=STAGE, code=CALL_FAILED, message=message))
            words = translation.model_dump(mode="json", exclude_defaults=True)
            about = {"attempt": attempt, "model": self.agents.name, "prompts": PROMPTS_VERSION}
            draft = draft.evolve(STAGE, about | words)
            if translation.outcome == "untranslatable":
                return Drop.of(draft, STAGE, "untranslatable", translation.note)
            target = reworded(source, draft, translation, offered)
            target, problems = await self._checked(source, target, translation, rules)
            draft = draft.replace(history=target.history)
            if checks.is_usable(problems) and (best is None or len(problems) <= len(best[1])):
                best = target, problems
            if all(flag.code == CALL_FAILED for flag in problems):
                break
            messages = [flag.message for flag in problems]
            repair = {"attempt": attempt + 1, "previous": words, "problems": messages}
        return _settled(draft, best, problems)

    async def _checked(
        self, source: Item, target: Item, translation: Translation, rules: tuple[Rule, ...]
    ) -> tuple[Item, list[Flag]]:
        # A `redesign` always asks something new. A `substitute` may turn out not to be needed.
        changed = translation.outcome == "meaning_changed" or any(rule.action == "redesign" for rule in rules)
        redesigned = changed and any(rule.changes_meaning for rule in rules)
        target = target.replace(meaning_changed=changed)
        problems = checks.check_translation(source, target, translation.answer, rules, redesigned=redesigned)
        return await _criticized(source, target, problems, rules, self.critic)


def translator_task(source: Item, rulebook: Rulebook, repair: dict[str, Any]) -> AgentTask[Translation]:
    """Make the translator's task for one item. `repair` describes its last attempt, if there was one.

    What is the same for every item of a build comes first, where a provider can cache it. After it come only
    the guidance and rules that this item needs.
    """
    rules = rulebook.firing(source)
    may_redesign = any(rule.changes_meaning for rule in rules)
    offered = arguments_of(source, with_counts=may_redesign)
    item = words_of(source) | {"arguments": offered, "verbatim": verbatim_words(source)}
    item = {name: value for name, value in item.items() if value}

    topics = [name for name in _OPTIONAL_PARTS if name in item]
    if may_redesign:
        topics.append("redesign")
    if repair:
        topics.append("repair")
    prompt, payload = addressed("translate", source.language, rulebook.language)
    payload["style"] = rulebook.style
    if topics:
        payload["guidance"] = [guidance_on(topic) for topic in topics]
    payload |= {"rules": [rule.for_agent() for rule in rules], "item": item, **repair}

    def check(translation: Translation) -> None:
        if translation.outcome == "untranslatable":
            if not translation.note.strip():
                raise BadReply("It calls the item untranslatable and gives no reason in `note`.")
        elif not (translation.question or translation.instruction):
            raise BadReply("It holds no translation.")
        else:
            reworded(source, source, translation, offered)

    return AgentTask(prompt, payload, Translation, check, unused_fields(item))


async def _criticized(
    source: Item, target: Item, problems: list[Flag], rules: tuple[Rule, ...], agents: Agents | None
) -> tuple[Item, list[Flag]]:
    """Record the deterministic checks, and pay for the critic only where they found nothing."""
    target = checks.recorded(source, target, problems)
    if problems or agents is None:
        return target, problems
    try:
        back, problems = await critic.criticize(source, target, rules, agents)
    except CallFailed as error:
        back, problems = "", [Flag(stage=critic.STAGE, code=CALL_FAILED, message=f"Not criticized: {error}")]
    return target.evolve(critic.STAGE, {"back_translation": back, **checks.detail(problems)}), problems


def _awaiting_translation(draft: Item, problems: list[Flag]) -> Item:
    """Flag a draft that still has the source's words, so that it is not evaluated."""
    message = (
        "No usable translation was made, so this is the source's text. It is not evaluated until edited."
    )
    return draft.replace(flags=(*draft.flags, *problems)).flagged(STAGE, UNTRANSLATED, message)


def _settled(draft: Item, best: tuple[Item, list[Flag]] | None, last: list[Flag], *lost: Flag) -> Item:
    """Return the best attempt with the history of all, or the untranslated draft if none was usable."""
    if best is None:
        return _awaiting_translation(draft, [*last, *lost])
    target, problems = best
    return target.replace(history=draft.history, flags=(*target.flags, *problems, *lost))


async def use_provided(
    source: Item, provided: Provided, language: str, rules: tuple[Rule, ...], agents: Agents | None
) -> Item:
    """Make the item from its author's translation, which is checked and flagged but never rewritten."""
    target, problems = apply_provided(source, provided, language, rules)
    target, problems = await _criticized(source, target, problems, rules, agents)
    if not checks.is_usable(problems):
        return _awaiting_translation(in_language(source, language).replace(history=target.history), problems)
    return target.replace(flags=(*target.flags, *problems))


def apply_provided(
    source: Item, provided: Provided, language: str, rules: tuple[Rule, ...] = ()
) -> tuple[Item, list[Flag]]:
    """Return the item in its provided words, and what the rulebook and the checks found in it."""
    target = under_rules(in_language(source, language), rules).evolve(STAGE, {"from": "the source file"})
    target = target.replace(
        question=provided.question or source.question,
        instruction=provided.instruction or source.instruction,
        options=provided.options or source.options,
        turns=provided.turns or target.turns,
        constraints=provided.constraints or source.constraints,
    )
    problems = list(_against_rules(source, target, rules))
    if _counts(source) != _counts(target) or any(rule.action == "redesign" for rule in rules):
        target = target.replace(meaning_changed=True)
    redesigned = target.meaning_changed
    if not source.options:
        target = target.replace(answers=provided.answers or source.answers)
        problems += checks.check_translation(source, target, "", rules, redesigned=redesigned)
        return _with_bare_numbers(source, target), problems

    stated = next(iter(provided.answers), "")
    key = _stated_key(stated, source, target)
    problems += checks.check_translation(source, target, _option(target, key), rules, redesigned=redesigned)
    if key is not None:
        # Where the options were reordered, the file's own answer is the one that fits them.
        return target.replace(answers=(letter(key),)), problems
    if stated:
        message = f"The translated answer {stated!r} is none of the options, so the source's key is kept."
        problems.append(Flag(stage=checks.STAGE, code="answer_key", message=message))
    return target, problems


def _against_rules(source: Item, target: Item, rules: tuple[Rule, ...]) -> Iterator[Flag]:
    """Flag an author's work where an agent's would be dropped or redone, unless it is a new task."""
    if source.meaning_changed:
        return
    for rule in rules:
        no_longer_applies = not rule.when.holds_for(target.replace(question=source.question))
        if rule.when.constraints and no_longer_applies:
            continue
        if rule.action == "delete" or (
            rule.action == "redesign" and target.constraints == source.constraints
        ):
            yield Flag(stage="rules", code=rule.id, message=rule.guidance.strip())


def _counts(item: Item) -> list[object]:
    """What the item's IFEval instructions ask for, apart from words."""
    counts: list[object] = []
    for constraint in item.constraints:
        numbers = {name: value for name, value in constraint.arguments.items() if isinstance(value, int)}
        counts.append((constraint.type, bound_of(constraint), numbers))
    return counts


def _with_bare_numbers(source: Item, target: Item) -> Item:
    """Keep the source's bare numbers as answers: where "8" is right in English, so it is beside 8개."""
    if source.task != "qa":
        return target
    stated = [numbers_in(answer, target.language) for answer in target.answers]
    kept = [
        answer
        for answer in source.answers
        if answer.isdecimal() and numbers_in(answer, source.language) in stated
    ]
    return target.replace(answers=tuple(dict.fromkeys((*target.answers, *kept))))


def _stated_key(stated: str, source: Item, target: Item) -> int | None:
    """The option that the provided answer names, or the source's key where none is provided."""
    if not stated:
        return source.key
    # An option can be a letter itself. The reading that agrees with the source is then the one meant.
    if source.key is not None and stated in (letter(source.key), _option(target, source.key)):
        return source.key
    return resolve_key(stated, target.options)


def _option(item: Item, index: int | None) -> str:
    return "" if index is None or index >= len(item.options) else item.options[index]
