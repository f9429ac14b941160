"""`kobench curate --source`: how a row becomes a pair of items, and the calls that this still needs."""

import asyncio
import os
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial

from kobench.audio.files import UnreadableAudio
from kobench.backends.specs import is_paid
from kobench.core.builds import Build, with_audio
from kobench.core.cache import FILE_NAME
from kobench.core.errors import InputError, warn
from kobench.core.hashing import fingerprint
from kobench.core.items import CALL_FAILED, Drop, Item
from kobench.curation import packs
from kobench.curation.costs import LARGE_BUILD, BuildEstimate, confirm, tokens_in
from kobench.curation.driver import Builder, Outcome, Plan
from kobench.curation.rules.rulebook import Rulebook, accepted_rules, is_shipped, rulebook_of
from kobench.curation.settings import DEFAULT_LLM, NO_RECOGNIZER, BuildSettings
from kobench.curation.translated import audit, checks, critic, translate
from kobench.curation.translated.rows import SourceRows, digest, has_question, store_clip, unreadable
from kobench.curation.translated.wording import words_of
from kobench.data.layouts import Entry
from kobench.languages import get_language

_WINDOW = 256
# No row takes more calls than this, so fewer rows are spared the estimate's pass over the source.
_MANY_ROWS = LARGE_BUILD // 10
# Rules of thumb: a translation runs to twice its source's tokens.
_TRANSLATION_GROWTH = 2
_REASONING_TOKENS = 80
_JSON_TOKENS = 30
_TRANSLATION_STAGES = ("rules", translate.STAGE, checks.STAGE, critic.STAGE)
# A change to one of these asks for other translations.
_AGENT_SETTINGS = ("llm", "critic_llm", "llm_arg", "skip", "base_urls", "temperature")


async def plan(builder: Builder) -> Plan[Entry]:
    """Check the source and the models, get the user's consent to a large bill, and claim the folder."""
    rows, pairs = _prepare(builder)
    settings, language = builder.settings, builder.settings.target
    if rows.untranslated and settings.llm is None:
        raise InputError(
            f"{len(rows.untranslated)} of {rows.count} rows of {rows.origin.name} have no translation, such "
            f"as {rows.untranslated[0]!r}. Set OPENAI_API_KEY to have {DEFAULT_LLM} make them, name another "
            f"model with --llm, or give each a question_{language}."
        )
    manifest = builder.manifest(
        name=rows.origin.name,
        kind="translated",
        language=language,
        source_language=settings.translated_from,
        sources=(rows.origin.info,),
    )
    if rows.count >= _MANY_ROWS:
        total = pairs.estimate(rows)
        confirm(total, _paid_calls(builder, total), settings)
    if rows.untranslated or settings.check_provided:
        builder.expect_agents()
    builder.claim(manifest)
    if await builder.write_pack():
        pairs = _pair_maker(builder, rows)
    notes = (*rows.origin.notes, *checks.not_run(settings.translated_from, language).values())
    rows.register(builder.positions)
    return Plan(
        manifest.replace(notes=notes),
        rows,
        rows.count,
        pairs.draft,
        stages=(builder.voice, builder.enrich, builder.label),
        window=max(_WINDOW, 8 * settings.concurrency),
        identity=pairs.identity,
        keep=lambda: rows.keep(builder.scheduler.cache),
    )


def estimate(builder: Builder) -> BuildEstimate:
    """Count the calls that the build still needs, without making any."""
    rows, pairs = _prepare(builder)
    return pairs.estimate(rows)


def _prepare(builder: Builder) -> tuple[SourceRows, "PairMaker"]:
    """Read the source and open every model, so that a mistake in either shows before any call."""
    settings = builder.settings
    if settings.target == settings.translated_from:
        raise InputError("The source is in that language already. Name another with --language.")
    rows = SourceRows.read(builder.build, settings)
    if settings.llm is None and (rows.untranslated or settings.check_provided):
        builder.settings = settings = _with_default_llm(builder.build, settings)
    if settings.llm is None and (settings.check_provided or settings.critic_llm):
        raise InputError("--check-provided and --critic-llm need --llm.")
    pairs = _pair_maker(builder, rows)
    if (builder.build.folder / FILE_NAME).is_file():
        builder.open_cache()
    return rows, pairs


def _pair_maker(builder: Builder, rows: SourceRows) -> "PairMaker":
    """Read the rulebook, and refuse a voice that cannot read the language as far as its script is known."""
    settings = builder.settings
    pairs = PairMaker(builder, rulebook_of(settings, required=bool(rows.untranslated)))
    builder.open_roles()
    if rows.any_voiced:
        samples = rows.first_translations
        if rows.untranslated:
            samples = list(get_language(settings.target).prompts.values())
        builder.voicer.require(settings.target, samples)
        builder.voicer.require(settings.translated_from)
    return pairs


def _with_default_llm(build: Build, settings: BuildSettings) -> BuildSettings:
    """Name the default agents' model, where there is a key for it."""
    if not os.environ.get("OPENAI_API_KEY", "").strip():
        return settings
    earlier = build.manifest().settings.get("llm") if build.has_drafts() else None
    if earlier not in (None, DEFAULT_LLM):
        raise InputError(
            f"{build.folder} was translated by {earlier}. Name that or another model with --llm, "
            f"or repeat the build with `kobench curate --out {build.folder}`."
        )
    warn(f"The agents' model is {DEFAULT_LLM}. Name another with --llm.")
    return replace(settings, llm=DEFAULT_LLM)


def _paid_calls(builder: Builder, total: BuildEstimate) -> int:
    """How many of the estimated calls go to a service that bills for them."""
    clips = builder.voicer.clips
    agents = [role.model for role in (builder.agents, builder.critic) if role]
    paid = 0
    if builder.settings.price or any(map(is_paid, agents)):
        paid += total.llm_calls
    if is_paid(clips.synthesizer) or is_paid(clips.english_synthesizer):
        paid += total.tts_calls
    if clips.recognizer and is_paid(clips.recognizer):
        paid += total.asr_calls
    if builder.labeller and is_paid(builder.labeller):
        paid += 2 * (total.rows - total.finished - total.dropped)
    return paid


@dataclass(frozen=True)
class PairMaker:
    """Makes a row's source item and its translation, ready to be voiced."""

    builder: Builder
    rulebook: Rulebook

    async def draft(self, entry: Entry) -> list[Outcome]:
        """Audit and translate a row. The result is both items, or one drop for the pair."""
        if drop := self._early_drop(entry):
            return [drop]
        source = entry.item.evolve("source", id=f"{entry.item.source_id}-{entry.item.language}")
        try:
            source, target_audio = await asyncio.to_thread(self._with_recordings, source, entry)
        except UnreadableAudio as error:
            return [unreadable(source, self.rulebook.language, error)]
        source, target = self._earlier_pair(source, entry) or await self._new_pair(source, entry)
        if isinstance(target, Drop):
            return [target]
        if entry.keep_audio or not target.is_untranslated:
            target = target.replace(audio=target_audio)
        return [source, translate.unpaired_if_unlike(source, target, self.rulebook.firing(entry.item))]

    async def _new_pair(self, source: Item, entry: Entry) -> tuple[Item, Outcome]:
        agents, critic = self.builder.agents, self.builder.critic
        if agents and critic and self._audits(entry):
            source = await audit.audit(source, agents, critic)
        if not self._runs("critic", entry):
            critic = None
        if entry.provided:
            language, rules = self.rulebook.language, self.rulebook.firing(entry.item)
            return source, await translate.use_provided(source, entry.provided, language, rules, critic)
        assert agents is not None
        return source, await translate.Translator(self.rulebook, agents, critic).translate(source)

    def _earlier_pair(self, source: Item, entry: Entry) -> tuple[Item, Outcome] | None:
        return None if entry.provided else self._earlier.find(source)

    @cached_property
    def _earlier(self) -> "EarlierTranslations":
        return EarlierTranslations(self.builder.build, self.builder.settings, self.rulebook)

    def _early_drop(self, entry: Entry) -> Drop | None:
        """The drop of a row that leaves before anything is paid for."""
        draft = translate.in_language(entry.item, self.rulebook.language)
        if not has_question(entry):
            reason = "The question has no words, only punctuation or symbols."
            return Drop.of(draft, "source", "no_words", reason)
        if entry.provided:
            return None
        return translate.deleted_by(draft, self.rulebook.firing(entry.item))

    def _runs(self, stage: str, entry: Entry) -> bool:
        """Whether a row passes an agent's stage. One that came translated does so only on request."""
        settings = self.builder.settings
        return stage not in settings.skip and (settings.check_provided or entry.provided is None)

    def _audits(self, entry: Entry) -> bool:
        # The agents read text, so they cannot check an answer that is in a recording.
        return self._runs("audit", entry) and audit.is_auditable(entry.item) and not entry.keep_audio

    def _with_recordings(self, source: Item, entry: Entry) -> tuple[Item, str | None]:
        """Store the row's recordings. Return the source item, and its translation's clip if it has one."""
        store = partial(store_clip, self.builder.build)
        source = with_audio(source, store).replace(audio=entry.audio and store(entry.audio))
        if entry.provided and entry.provided.audio:
            return source, store(entry.provided.audio)
        return source, source.audio if entry.keep_audio else None

    def identity(self, entry: Entry) -> object:
        """Everything that a row's finished items depend on."""
        provided = entry.provided
        clips = [entry.audio, *(turn.audio for turn in entry.item.turns)]
        if provided:
            clips.append(provided.audio)
        return [
            self._shared_identity,
            entry.item.model_dump_json(),
            entry.keep_audio,
            provided and repr(asdict(provided)),
            [rule.model_dump_json() for rule in self.rulebook.firing(entry.item)],
            list(map(digest, clips)),
        ]

    @cached_property
    def _shared_identity(self) -> str:
        settings, roles = self.builder.settings, self.builder.open_roles()
        choices = [settings.target, sorted(settings.skip), settings.check_provided]
        return fingerprint([role and role.identity for role in roles], choices, self.rulebook.style)

    def estimate(self, rows: SourceRows) -> BuildEstimate:
        """Count the calls of the rows that are not finished."""
        total = BuildEstimate(rows=rows.count)
        if language := self.builder.pack_due():
            packs.add_calls(total, language)
        for entry in rows:
            if isinstance(entry, Drop) or self._early_drop(entry):
                total.dropped += 1
            elif self.builder.scheduler.cache.get(self.builder.memo_key(self.identity(entry))):
                total.finished += 1
            else:
                self._add_agent_calls(total, entry)
                self._add_audio_calls(total, entry)
        return total.priced(self.builder.settings.prices())

    def _add_agent_calls(self, total: BuildEstimate, entry: Entry) -> None:
        item = entry.item
        if self._earlier_pair(item, entry):
            return
        words = tokens_in(words_of(item))
        rounds = 1 if entry.provided else 1 + translate.REPAIRS
        if self._audits(entry):
            total.add_call(audit.audit_task(item), _REASONING_TOKENS, most=2)
        if entry.provided is None:
            task = translate.translator_task(item, self.rulebook, repair={})
            total.add_call(task, _TRANSLATION_GROWTH * words + _JSON_TOKENS, rounds)
        if self._runs("critic", entry):
            target = translate.in_language(item, self.rulebook.language)
            review = critic.critic_task(item, target, self.rulebook.firing(item))
            total.add_call(review, words + _JSON_TOKENS, rounds)
            total.input_tokens += (_TRANSLATION_GROWTH - 1) * words

    def _add_audio_calls(self, total: BuildEstimate, entry: Entry) -> None:
        if entry.keep_audio:
            return
        item, settings = entry.item, self.builder.settings
        question = " ".join([item.question, *item.options]) if item.options_spoken else item.question
        turns = [turn.question for turn in item.turns]
        lines = list(turns)
        if not (entry.provided and entry.provided.audio):
            lines.append(question)
        if entry.audio is None:
            lines += [*turns, question]
        total.tts_calls += len(lines)
        total.most_tts_calls += len(lines) * settings.takes
        total.tts_characters += sum(map(len, lines))
        if settings.asr != NO_RECOGNIZER:
            total.asr_calls += 2 * (1 + len(turns))


class EarlierTranslations:
    """Finds a row's translation in the drafts, if the row, its rules and the agents are what they were.

    This is for builds of version 0.1. Its agents had other prompts, so the cache cannot answer for them, and
    translating again would be paid for twice and would make the reviews stale.
    """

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
            history=(*source.history, *(step for step in words.history if step.stage in _TRANSLATION_STAGES)),
            flags=(*source.flags, *(flag for flag in words.flags if flag.stage in _TRANSLATION_STAGES)),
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
