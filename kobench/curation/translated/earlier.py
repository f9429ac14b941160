"""Reuses the audits, translations and reviewed spoken forms in a build of version 0.1.

That version had other prompts and read no numbers in most languages, so the cache cannot answer for it. Doing
the work again would be paid for twice, and would make the reviews stale.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace

from kobench.core.builds import Build, Draft
from kobench.core.cache import Cache
from kobench.core.hashing import fingerprint
from kobench.core.items import CALL_FAILED, Drop, Item
from kobench.curation.row_ids import Positions
from kobench.curation.rules.rulebook import Rulebook, accepted_rules, is_shipped, rulebook_of
from kobench.curation.settings import BuildSettings
from kobench.curation.translated import audit, checks, critic, translate
from kobench.curation.translated.wording import words_of
from kobench.curation.voicing import reading
from kobench.data.layouts import Provided

_TRANSLATION_STAGES = ("rules", translate.STAGE, checks.STAGE, critic.STAGE)
_KEPT_READING = {"from": "version 0.1"}

# A source item, and its translation or the drop of an untranslatable one.
Pair = tuple[Item, Item | Drop]


class EarlierWork:
    """Finds a row's audit and translation in a build, if the row, its rules and the agents are unchanged."""

    def __init__(self, build: Build, cache: Cache, settings: BuildSettings, rulebook: Rulebook) -> None:
        self._cache = cache
        self._rulebook = self._rulebook_then = rulebook
        self._accepted = {rule.id for rule in accepted_rules(build.folder)}
        # By what the source asks, since a row may have been renumbered, and then by its old id.
        # A row that has nothing to reuse is there with no pairs.
        self._pairs: dict[str, dict[str, Pair]] = {}
        now = settings.stored()
        # Not their server or key, which an upgrade may have to name in another way.
        self._models = now.get("llm"), now.get("critic_llm")
        if not build.has_drafts() or settings.llm is None:
            return
        then = build.manifest().settings
        has_new_stage = not set(then.get("skip", ())) <= set(settings.skip)
        if self._models != (then.get("llm"), then.get("critic_llm")) or has_new_stage:
            return
        reviewed = build.review_outcome(build.earlier_drafts()).standings
        for source, target in _drafted_pairs(build, settings.target):
            if isinstance(target, Item) and target.id in reviewed:
                # A person has done what the lost call was for.
                source, target = _without_lost_calls(source), _without_lost_calls(target)
            pairs = self._pairs.setdefault(_as_asked(source), {})
            if _is_from_0_1(target) or (then.get("check_provided") and _was_provided(target)):
                pairs[source.source_id] = source, target
        if any(self._pairs.values()):
            self._rulebook_then = _rulebook_then(build, settings)

    def find(self, source: Item, provided: Provided | None) -> Pair | None:
        """Return the source item as it was audited, and its translation before it was voiced."""
        name, asked = source.source_id, _as_asked(source)
        pairs = self._pairs[asked] if asked in self._pairs else self._set_aside_pairs(asked)
        if not pairs:
            return None
        old_source, old_target = pairs.get(name) or next(iter(pairs.values()))
        if self._rules_changed(source, old_target if isinstance(old_target, Item) else old_source):
            return None
        source = _with_stages(source, old_source, (audit.STAGE,))
        source = source.replace(answers=old_source.answers, all_of=old_source.all_of)
        if _was_provided(old_target) != bool(provided):
            return None
        if isinstance(old_target, Drop):
            return source, old_target.replace(id=f"{name}-{old_target.language}", source_id=name)
        if provided:
            return self._provided_again(source, provided, old_target)
        return source, _translated_again(source, old_target)

    def set_aside(self, texts: Collection[str]) -> None:
        """Keep the work on rows whose `Positions.text_of` is not in `texts`, since they may come back."""
        for asked, pairs in self._pairs.items():
            for source, target in pairs.values():
                if Positions.text_of(source) not in texts:
                    lines = [source.model_dump_json(), Draft.of(target).model_dump_json()]
                    self._cache.put(self._key(asked), lines)

    def _set_aside_pairs(self, asked: str) -> dict[str, Pair]:
        lines = self._cache.get(self._key(asked))
        if not lines:
            return {}
        source = Item.model_validate_json(lines[0])
        return {source.source_id: (source, Draft.model_validate_json(lines[1]).record)}

    def _key(self, asked: str) -> str:
        return fingerprint("earlier pair", self._models, asked)

    def _rules_changed(self, source: Item, translated: Item) -> bool:
        now, then = self._rulebook, self._rulebook_then
        firing = now.firing(source)
        newly_accepted = self._accepted.intersection(rule.id for rule in firing) - set(translated.facts.rules)
        return bool(newly_accepted) or (now.style, firing) != (then.style, then.firing(source))

    def _provided_again(self, source: Item, provided: Provided, old: Item) -> Pair | None:
        """Check an author's translation by today's rules, and add what the critic said of the same words."""
        target, problems = translate.apply_provided(
            source, provided, old.language, self._rulebook.firing(source)
        )
        if words_of(target) != words_of(old) or not checks.is_usable(problems):
            return None
        if not problems and not any(step.stage == critic.STAGE for step in old.history):
            return None
        target = checks.recorded(source, target, problems).replace(flags=(*target.flags, *problems))
        return source, _with_stages(target, old, (critic.STAGE,))


class ReviewedReadings:
    """The spoken forms that a reviewer passed, in which version 0.1 left the digits to the voice."""

    def __init__(self, build: Build, settings: BuildSettings) -> None:
        self._items: dict[str, Item] = {}
        # That version had rules for these two, so a form that differs today was a mistake.
        if not build.has_drafts() or settings.target in ("ko", "en"):
            return
        is_from_0_1 = "keep_recordings" not in build.manifest().settings
        passed = {verdict.basis for verdict in build.verdicts() if verdict.review.status != "rejected"}
        for item in filter(None, (draft.item for draft in build.earlier_drafts())):
            was_kept = any(step.detail == _KEPT_READING for step in item.history)
            if item.voice and (is_from_0_1 or was_kept) and item.content_hash() in passed:
                self._items[fingerprint(words_of(item))] = item

    def restore(self, item: Item, lexicon: Collection[str]) -> Item:
        """Give an item its reviewed spoken form, unless its words changed or the lexicon has one."""
        old = self._items.get(fingerprint(words_of(item)))
        if old is None or item.audio:
            return item
        if any(written in item.transcript for written in lexicon):
            return item
        turns = (turn.replace(spoken=was.spoken) for turn, was in zip(item.turns, old.turns, strict=True))
        return item.evolve(reading.STAGE, _KEPT_READING, spoken=old.spoken, turns=tuple(turns))


def _drafted_pairs(build: Build, language: str) -> Iterator[Pair]:
    source = None
    for draft in build.earlier_drafts():
        if draft.drop and draft.drop.item:
            # An untranslatable item still has the source's words.
            yield draft.drop.item, draft.drop
        elif draft.item and draft.item.language != language:
            source = draft.item
        elif draft.item and source:
            yield source, draft.item


def _translated_again(source: Item, old: Item) -> Item:
    """Put an earlier translation's words and history on today's source item."""
    words = translate.in_language(old, old.language)
    rules = {"rules": list(old.facts.rules)} if old.facts.rules else {}
    target = translate.in_language(source, old.language).replace(
        question=words.question,
        instruction=words.instruction,
        options=words.options,
        answers=words.answers,
        all_of=words.all_of,
        constraints=words.constraints,
        turns=words.turns,
        meaning_changed=words.meaning_changed,
        metadata=source.metadata | rules,
    )
    return _with_stages(target, old, _TRANSLATION_STAGES)


def _with_stages(item: Item, old: Item, stages: tuple[str, ...]) -> Item:
    """Add the history and the flags that these stages gave to an earlier item."""
    return item.replace(
        history=(*item.history, *(step for step in old.history if step.stage in stages)),
        flags=(*item.flags, *(flag for flag in old.flags if flag.stage in stages)),
    )


def _without_lost_calls(item: Item) -> Item:
    return item.replace(flags=tuple(flag for flag in item.flags if flag.code != CALL_FAILED))


def _attempts(target: Item | Drop) -> list[dict[str, object]]:
    """List the history's attempts at a translation. The list is empty if an agent's call was lost."""
    item = target.item if isinstance(target, Drop) else target
    agents_stages = (audit.STAGE, *_TRANSLATION_STAGES)
    if item is None or any(flag.code == CALL_FAILED and flag.stage in agents_stages for flag in item.flags):
        return []
    return [step.detail for step in item.history if step.stage == translate.STAGE]


def _is_from_0_1(target: Item | Drop) -> bool:
    return any("model" in attempt and "prompts" not in attempt for attempt in _attempts(target))


def _was_provided(target: Item | Drop) -> bool:
    return any("from" in attempt for attempt in _attempts(target))


def _as_asked(item: Item) -> str:
    """Hash a source item's words, with the answers that it had before any audit."""
    audits = [step.detail for step in item.history if step.stage == audit.STAGE and "was" in step.detail]
    answers = audits[-1]["was"] if audits else item.answer_texts
    turns = [(turn.question, turn.reply) for turn in item.turns]
    constraints = [(constraint.type, constraint.arguments) for constraint in item.constraints]
    return fingerprint(item.task, item.question, item.instruction, item.options, constraints, turns, answers)


def _rulebook_then(build: Build, now: BuildSettings) -> Rulebook:
    """Read the last run's rules from the build's copies. A change to a shipped rulebook does not count."""
    then = BuildSettings.of_build(build)
    rules, glossary = then.kept_copy("rules"), then.kept_copy("glossary")
    if (rules and not rules.is_file()) or (now.rules and is_shipped(now.rules, now.target)):
        rules = now.rules
    if glossary and not glossary.is_file():
        glossary = now.glossary
    return rulebook_of(replace(now, rules=rules, glossary=glossary))
