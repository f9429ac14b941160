"""`kobench curate --source`: how a row becomes a pair of items, and the calls that this still needs."""

import asyncio
import os
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from typing import Any

from kobench.audio.files import UnreadableAudio
from kobench.backends.specs import is_paid
from kobench.core.builds import Build, with_audio
from kobench.core.cache import FILE_NAME
from kobench.core.errors import InputError, warn
from kobench.core.hashing import fingerprint
from kobench.core.items import Drop, Item
from kobench.curation import packs
from kobench.curation.agents import AgentTask
from kobench.curation.costs import LARGE_BUILD, BuildEstimate, confirm, tokens_in
from kobench.curation.driver import Builder, Outcome, Plan
from kobench.curation.rules.rulebook import Rulebook, rulebook_of
from kobench.curation.settings import DEFAULT_LLM, NO_RECOGNIZER, BuildSettings
from kobench.curation.translated import audit, checks, critic, translate
from kobench.curation.translated.earlier import EarlierWork, Pair, ReviewedReadings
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
# A change to one of these asks for new calls about a row that is translated already.
_LATER_SETTINGS = (
    "critic_llm",
    "skip",
    "labeller",
    "tts",
    "english_tts",
    "voices",
    "seed",
    "asr",
    "lexicon_file",
)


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
        confirm(total, paid_calls(builder, total), settings)
    if rows.untranslated or settings.check_provided:
        builder.expect_agents()
    builder.claim(manifest)
    if await builder.write_pack():
        pairs = _pair_maker(builder, rows)
    notes = (*rows.origin.notes, *checks.not_run(settings.translated_from, language).values())
    rows.register(builder.positions)
    pairs.earlier.set_aside(rows.texts())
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


def paid_calls(builder: Builder, total: BuildEstimate) -> int:
    """Count the estimated calls that go to a service that bills for them."""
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
        target = self._readings.restore(target, self.builder.voicer.clips.lexicon_for(target.language))
        return [source, translate.unpaired_if_unlike(source, target, self.rulebook.firing(entry.item))]

    async def _new_pair(self, source: Item, entry: Entry) -> Pair:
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

    def _earlier_pair(self, source: Item, entry: Entry) -> Pair | None:
        if entry.provided and not self._runs("critic", entry):
            return None
        return self.earlier.find(source, entry.provided)

    @cached_property
    def earlier(self) -> EarlierWork:
        """What the agents did for this build under version 0.1."""
        builder = self.builder
        return EarlierWork(builder.build, builder.scheduler.cache, builder.settings, self.rulebook)

    @cached_property
    def _readings(self) -> ReviewedReadings:
        return ReviewedReadings(self.builder.build, self.builder.settings)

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
            elif self._is_finished(entry):
                total.finished += 1
            else:
                self._add_agent_calls(total, entry)
                self._add_audio_calls(total, entry)
        return total.priced(self.builder.settings.prices())

    def _is_finished(self, entry: Entry) -> bool:
        """Say whether a row needs no call. After an upgrade it is made again, but from the cache."""
        if self.builder.scheduler.cache.get(self.builder.memo_key(self.identity(entry))):
            return True
        if entry.item.question not in self._voiced_questions:
            return False
        if self._earlier_pair(entry.item, entry):
            return True
        if entry.provided:
            return entry.provided.question in self._voiced_questions and not self._runs("critic", entry)
        return self._has_reply(translate.translator_task(entry.item, self.rulebook, repair={}))

    @cached_property
    def _voiced_questions(self) -> set[str]:
        """The questions that the build has clips of, unless it is now to have other voices or stages."""
        build, now = self.builder.build, self.builder.settings.stored()
        if not build.has_drafts():
            return set()
        then = build.manifest().settings
        if any(
            fingerprint(then.get(name) or None) != fingerprint(now.get(name) or None)
            for name in _LATER_SETTINGS
        ):
            return set()
        return {draft.item.question for draft in build.earlier_drafts() if draft.item and draft.item.audio}

    def _has_reply(self, task: AgentTask[Any]) -> bool:
        return self.builder.agents is not None and self.builder.agents.has_reply(task)

    def _add_agent_calls(self, total: BuildEstimate, entry: Entry) -> None:
        item = entry.item
        if self._earlier_pair(item, entry):
            return
        words = tokens_in(words_of(item))
        rounds = 1 if entry.provided else 1 + translate.REPAIRS
        if self._audits(entry) and not self._has_reply(audit.audit_task(item)):
            total.add_call(audit.audit_task(item), _REASONING_TOKENS, most=2)
        translation = translate.translator_task(item, self.rulebook, repair={})
        if entry.provided is None and not self._has_reply(translation):
            total.add_call(translation, _TRANSLATION_GROWTH * words + _JSON_TOKENS, rounds)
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
