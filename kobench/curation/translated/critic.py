"""The critic: an agent that translates an item back, and compares it with its source."""

from typing import Literal

from pydantic import BaseModel

from kobench.core.items import Flag, Item
from kobench.curation.agents import Agents, AgentTask
from kobench.curation.rules.rulebook import GLOSSARY, Rule
from kobench.curation.translated.wording import addressed, guidance_on, words_of

STAGE = "critic"


class Critique(BaseModel):
    """The critic's reply."""

    back_translation: str = ""
    verdict: Literal["faithful", "flawed"]
    problem: str = ""


def critic_task(source: Item, target: Item, rules: tuple[Rule, ...]) -> AgentTask[Critique]:
    """Make the critic's task for one translation. The glossary is left out, since the checks cover it."""
    prompt, payload = addressed("critic", source.language, target.language)
    guidance = [rule.guidance for rule in rules if rule.id != GLOSSARY]
    if any(rule.changes_meaning for rule in rules):
        guidance.append(guidance_on("critic-redesign"))
    if guidance:
        payload["rules"] = guidance
    payload |= {"translation": words_of(_without_source_answers(target, source)), "source": words_of(source)}
    return AgentTask(prompt, payload, Critique)


async def criticize(
    source: Item, target: Item, rules: tuple[Rule, ...], agents: Agents
) -> tuple[str, list[Flag]]:
    """Return the critic's back-translation, and its objection if it has one."""
    critique = await agents.do(critic_task(source, target, rules))
    if critique.verdict == "faithful":
        return critique.back_translation, []
    message = critique.problem or "The critic found the translation flawed."
    return critique.back_translation, [Flag(stage=STAGE, code="unfaithful", message=message)]


def _without_source_answers(target: Item, source: Item) -> Item:
    """Hide the source's answers. They are kept as aliases on purpose, and would look untranslated."""
    if target.options:
        return target
    aliases = [alias for alias in target.answers[1:] if alias not in source.answers]
    return target.replace(
        answers=(*target.answers[:1], *aliases),
        all_of=tuple(group for group in target.all_of if group not in source.all_of),
        turns=tuple(turn.replace(answers=turn.answers[:1]) for turn in target.turns),
    )
