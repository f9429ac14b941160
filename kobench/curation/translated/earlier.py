"""The translations in a build that version 0.1 made.

Its agents had other prompts, so the cache cannot answer for them. Making them again would be paid for twice,
and would make their reviews stale, so they are taken from the build's drafts.
"""

from dataclasses import replace

from kobench.core.builds import Build
from kobench.core.items import CALL_FAILED, Drop, Item
from kobench.curation.rules.rulebook import Rulebook, accepted_rules, is_shipped, rulebook_of
from kobench.curation.settings import BuildSettings
from kobench.curation.translated import audit, checks, critic, translate

_STAGES = ("rules", translate.STAGE, checks.STAGE, critic.STAGE)
# A change to one of these asks for other translations.
_AGENT_SETTINGS = ("llm", "critic_llm", "llm_arg", "skip", "base_urls", "temperature")


class EarlierTranslations:
    """Finds a row's translation in the drafts, if the row, its rules and the agents are what they were."""

    def __init__(self, build: Build, settings: BuildSettings, rulebook: Rulebook) -> None:
        self._pairs: dict[str, tuple[Item, Item | Drop]] = {}
        self._rulebook = self._rulebook_then = rulebook
        self._accepted = {rule.id for rule in accepted_rules(build.folder)}
        if not build.has_drafts() or settings.llm is None:
            return
        then, now = build.manifest().settings, settings.stored()
        if any((then.get(name) or None) != (now.get(name) or None) for name in _AGENT_SETTINGS):
            return
        self._read_drafts(build, settings.target)
        if self._pairs:
            self._rulebook_then = _rulebook_then(BuildSettings.of_build(build), settings)

    def _read_drafts(self, build: Build, language: str) -> None:
        source = None
        for draft in build.drafts():
            if draft.drop and draft.drop.item and _is_from_0_1(draft.drop.item):
                # An untranslatable item still has the source's words.
                self._pairs[draft.drop.source_id] = draft.drop.item, draft.drop
            elif draft.item and draft.item.language != language:
                source = draft.item
            elif draft.item and source and _is_from_0_1(draft.item):
                self._pairs[source.source_id] = source, draft.item

    def find(self, source: Item) -> tuple[Item, Item | Drop] | None:
        """Return the source item as it was audited, and its translation before it was voiced."""
        if source.source_id not in self._pairs:
            return None
        old_source, old_target = self._pairs[source.source_id]
        translated = old_target if isinstance(old_target, Item) else old_source
        if _as_asked(old_source) != _as_asked(source) or self._rules_changed(source, translated):
            return None
        source = source.replace(
            answers=old_source.answers,
            all_of=old_source.all_of,
            history=(*source.history, *(step for step in old_source.history if step.stage == audit.STAGE)),
            flags=(*source.flags, *(flag for flag in old_source.flags if flag.stage == audit.STAGE)),
        )
        if isinstance(old_target, Drop):
            return source, old_target
        words = translate.in_language(old_target, old_target.language)
        rules = {"rules": list(words.facts.rules)} if words.facts.rules else {}
        target = translate.in_language(source, words.language).replace(
            question=words.question,
            instruction=words.instruction,
            options=words.options,
            answers=words.answers,
            all_of=words.all_of,
            constraints=words.constraints,
            turns=words.turns,
            meaning_changed=words.meaning_changed,
            metadata=source.metadata | rules,
            history=(*source.history, *(step for step in words.history if step.stage in _STAGES)),
            flags=(*source.flags, *(flag for flag in words.flags if flag.stage in _STAGES)),
        )
        return source, target

    def _rules_changed(self, source: Item, translated: Item) -> bool:
        now, then = self._rulebook, self._rulebook_then
        firing = now.firing(source)
        newly_accepted = self._accepted.intersection(rule.id for rule in firing) - set(translated.facts.rules)
        return bool(newly_accepted) or (now.style, firing) != (then.style, then.firing(source))


def _is_from_0_1(item: Item) -> bool:
    """Whether an agent translated the item under the old prompts, and no call was lost."""
    attempts = [step.detail for step in item.history if step.stage == translate.STAGE]
    if any(flag.code == CALL_FAILED for flag in item.flags):
        return False
    return any("model" in attempt and "prompts" not in attempt for attempt in attempts)


def _as_asked(item: Item) -> list[object]:
    """A source item's words, with the answers that it had before any audit."""
    audits = [step.detail for step in item.history if step.stage == audit.STAGE and "was" in step.detail]
    answers = audits[-1]["was"] if audits else item.answer_texts
    turns = [(turn.question, turn.reply) for turn in item.turns]
    return [item.task, item.question, item.instruction, item.options, item.constraints, turns, list(answers)]


def _rulebook_then(then: BuildSettings, now: BuildSettings) -> Rulebook:
    """The rules of the last run, from the build's copies. A change to a shipped rulebook does not count."""
    rules, glossary = then.kept_copy("rules"), then.kept_copy("glossary")
    if (rules and not rules.is_file()) or (now.rules and is_shipped(now.rules, now.target)):
        rules = now.rules
    if glossary and not glossary.is_file():
        glossary = now.glossary
    return rulebook_of(replace(now, rules=rules, glossary=glossary))
