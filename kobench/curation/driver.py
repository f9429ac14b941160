"""The driver of every kind of build: a plan's rows are drafted, pass its stages, and are written in order."""

import asyncio
import hashlib
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

import kobench
from kobench.audio.files import read_audio
from kobench.audio.sound import Sound
from kobench.backends.base import Model, ModelSettings
from kobench.backends.calls import preflight
from kobench.backends.specs import open_model
from kobench.core import storage
from kobench.core.builds import Build, BuildManifest, Counts, Draft, audio_paths
from kobench.core.cache import FILE_NAME, Cache
from kobench.core.concurrency import compute, for_each
from kobench.core.content import content_path
from kobench.core.errors import InputError, KobenchError
from kobench.core.hashing import fingerprint
from kobench.core.items import CALL_FAILED, Drop, Item
from kobench.core.scheduler import Scheduler, watch_calls
from kobench.core.secrets import redact
from kobench.core.usage import Usage
from kobench.curation.agents import Agents
from kobench.curation.costs import Spent
from kobench.curation.enrichment import enrich, label_voice
from kobench.curation.packs import lacks_prompts, read_pack, write_pack
from kobench.curation.row_ids import Positions
from kobench.curation.settings import BuildSettings
from kobench.curation.voicing.takes import open_checker
from kobench.curation.voicing.voicer import Voicer
from kobench.languages import get_language
from kobench.languages.detect import language_name
from kobench.languages.packs import PACK_FILE, Pack, needs_pack, using_packs

Row = TypeVar("Row")
Closable = TypeVar("Closable", Agents, Model, Voicer)
Outcome = Item | Drop
Stage = Callable[[Item], Awaitable[Outcome]]
Progress = Callable[[int, int | None], None]


@dataclass(frozen=True)
class Plan(Generic[Row]):
    """What one kind of build hands to the driver: its rows, and how each becomes items."""

    manifest: BuildManifest
    # A drop stands for a row that could not be read.
    rows: Iterable[Row | Drop]
    count: int
    # Makes a row's items, which then pass the stages.
    draft: Callable[[Row], Awaitable[Sequence[Outcome]]]
    stages: tuple[Stage, ...]
    # Rows under way at once. Each may hold its audio in memory.
    window: int
    # All that a row's items depend on, so that rebuilding an unchanged row costs one look-up.
    identity: Callable[[Row], object] | None = None
    # Stores what a rebuild needs of the rows, once they are all built.
    keep: Callable[[], None] = lambda: None


@dataclass
class Summary:
    """What one run of a build did."""

    counts: Counts = field(default_factory=Counts)
    rows: int = 0
    # Rows that needed any model call this time.
    redone: int = 0
    # Rows that lost a call, counted by the reason.
    failures: Counter[str] = field(default_factory=Counter)
    # The name of another source, whose items the folder held before.
    replaced: str | None = None
    # For the author. The scheduler has said its own already.
    notes: tuple[str, ...] = ()
    spent: Spent = field(default_factory=Spent)


class Builder:
    """A build under way: its folder, a model for each role, and the stages that all kinds share.

    A role is opened when first used. Nothing is written before `claim`, so a mistyped flag leaves no trace.
    """

    def __init__(self, settings: BuildSettings, on_progress: Progress = lambda *_: None) -> None:
        self.settings = settings
        self.on_progress = on_progress
        self.build = Build(settings.out)
        self.resources = AsyncExitStack()
        self.pack: Pack | None = None
        self._use_pack()
        self.scheduler = Scheduler(self.resources.enter_context(Cache()), settings.limits())
        self.positions = Positions(self.build, self.scheduler)
        self._labeller_usage = Usage()
        self._roles: list[Agents | Model | Voicer] = []
        self._claimed = False
        self._cache_is_open = False

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.resources.aclose()

    @cached_property
    def agents(self) -> Agents | None:
        """The model that audits, translates and writes. None without `--llm`."""
        if self.settings.llm is None:
            return None
        return self._opened(Agents(self.settings.llm, self._settings_of("llm"), self.scheduler))

    @cached_property
    def critic(self) -> Agents | None:
        """The model that gives second opinions. Another one is less likely to share the first's mistakes."""
        settings = self.settings
        if settings.critic_llm is not None:
            return self._opened(Agents(settings.critic_llm, self._settings_of("critic_llm"), self.scheduler))
        if settings.llm is None or not settings.critic_llm_arg:
            return self.agents
        derived = self._settings_of("llm").for_role("critic-llm", dict(settings.critic_llm_arg))
        return self._opened(Agents(settings.llm, derived, self.scheduler))

    @cached_property
    def labeller(self) -> Model | None:
        """The audio model that describes speakers. None without `--labeller`."""
        spec = self.settings.labeller
        if not spec:
            return None
        model = self._opened(open_model(spec, self._settings_of("labeller")))
        if model.kind != "chat":
            raise InputError(f"{redact(spec)} cannot describe a voice. Name an audio chat model.")
        preflight(self.scheduler, model, hears=True)
        return model

    @cached_property
    def recognizer(self) -> Model:
        """The model that writes the transcripts that a corpus lacks."""
        return self._opened(open_checker(self.settings.asr, self._settings_of("asr")))

    @cached_property
    def voicer(self) -> Voicer:
        """The synthesizers, with the recognizer that checks their clips."""
        voicer = Voicer(self.build, self.scheduler, self.settings, self.agents, self._shared_settings.cluster)
        preflight(self.scheduler, *voicer.backends)
        return self._opened(voicer)

    @cached_property
    def _shared_settings(self) -> ModelSettings:
        return self.settings.model_settings()

    def _settings_of(self, role: str) -> ModelSettings:
        arguments = dict(getattr(self.settings, f"{role}_arg"))
        return self._shared_settings.for_role(role.replace("_", "-"), arguments)

    def _opened(self, role: Closable) -> Closable:
        self.resources.push_async_callback(role.close)
        self._roles.append(role)
        return role

    def open_roles(self) -> list[Agents | Model | Voicer | None]:
        """Open the models of a translated build, so that a mistyped one stops it before any call."""
        return [self.agents, self.critic, self.labeller, self.voicer]

    def expect_agents(self) -> None:
        """Try the agents ahead of the first call, so that a wrong key shows before any clip is made."""
        preflight(self.scheduler, *(role.model for role in (self.agents, self.critic) if role))

    def open_cache(self) -> None:
        """Keep calls in the build's folder, and find earlier ones there."""
        if not self._cache_is_open:
            self.scheduler.cache = self.resources.enter_context(Cache(self.build.folder / FILE_NAME))
            self._cache_is_open = True

    def claim(self, manifest: BuildManifest | None = None) -> None:
        """Lock the folder for this build, and open its cache."""
        if self._claimed:
            return
        if manifest:
            self.build.claim(manifest)
        self.resources.enter_context(storage.locked(self.build.folder))
        if manifest:
            self.build.begin(manifest)
        self.open_cache()
        self._claimed = True

    def pack_due(self, language: str | None = None) -> str | None:
        """Name the language whose pack the agents have yet to write, if there is one.

        `language` is the build's, where its input decides that and the settings do not.
        """
        return self._lacks_pack(language) if self.settings.llm is not None else None

    def _lacks_pack(self, language: str | None) -> str | None:
        for code in (language or self.settings.target, self.settings.source_language):
            if code and needs_pack(code) and not (self.pack and self.pack.language == code):
                return code
        return None

    async def write_pack(self, language: str | None = None) -> bool:
        """Have the agents write the language pack if it is due, and say whether it was. Claim first."""
        code = self.pack_due(language)
        if code is None or self.agents is None:
            return False
        if self.pack:
            raise InputError(
                f"{self.build.folder / PACK_FILE} is a pack for {self.pack.language}, not for {code}. "
                "Move it away, or choose another --out."
            )
        await write_pack(code, self.agents, self.build.folder)
        self._use_pack()
        return True

    def _note_on_pack(self, language: str) -> str | None:
        """Tell the author if the build has no words in which to instruct a model."""
        harm = "so models are instructed in English and few replies can be read without a judge"
        if code := self._lacks_pack(language):
            return f"{language_name(code)} has no language pack, {harm}. Pass --llm to have one written."
        if self.pack and lacks_prompts(self.pack):
            return f"{PACK_FILE} has no {language_name(self.pack.language)} prompts, {harm}. Fill it in."
        return None

    def _use_pack(self) -> None:
        self.pack = read_pack(self.build.folder)
        if self.pack:
            self.resources.enter_context(using_packs([self.pack]))

    def manifest(self, **fields: Any) -> BuildManifest:
        """Make a manifest that holds this build's settings."""
        return BuildManifest(settings=self.settings.stored(), **fields)

    async def voice(self, item: Item) -> Item:
        """Read an item aloud, or check the recording that it came with."""
        if item.is_untranslated or (item.audio and not item.question):
            return item
        if item.audio:
            return await self.voicer.verify_kept(item)
        return await self.voicer.voice(item, self.position(item))

    def position(self, item: Item) -> int:
        """Look up the lasting position of the item's row, which decides its voice."""
        return self.positions.of(item.source_id)

    async def enrich(self, item: Item) -> Item:
        """Measure an item's clip, and add the values to its metadata."""
        if not item.audio:
            return item
        path = self.build.path_of(item.audio)
        return await compute(lambda: enrich(item, read_audio(path)))

    async def label(self, item: Item) -> Item:
        """Have the labeller, if there is one, describe an item's speaker."""
        if self.labeller is None or item.audio is None:
            return item
        sound = Sound(self.build.path_of(item.audio))
        return await label_voice(item, sound, self.labeller, self.scheduler, self._labeller_usage)

    async def run(self, plan: Plan[Row]) -> Summary:
        """Build every row of the plan. An earlier build in the folder stays whole until this one is."""
        self.claim(plan.manifest)
        await self.write_pack(plan.manifest.language)
        earlier = self.build.manifest()
        summary = Summary(replaced=earlier.name if earlier.name != plan.manifest.name else None)
        sound_rows = unlabelled = 0

        async def work(row: Row | Drop) -> Sequence[Outcome]:
            calls = watch_calls()
            outcomes = await self._outcomes(plan, row)
            summary.rows += 1
            if calls:
                summary.redone += 1
            self.on_progress(summary.rows, plan.count)
            return outcomes

        def save(outcomes: Sequence[Outcome]) -> None:
            nonlocal sound_rows, unlabelled
            for outcome in outcomes:
                drafts.add(outcome)
            lost = [reason for outcome in outcomes for reason in lost_calls(outcome)]
            if lost:
                summary.failures[lost[0]] += 1
            elif isinstance(outcomes[0], Item):
                sound_rows += 1
            unlabelled += sum(map(_is_unlabelled, outcomes))

        with self.build.drafting(plan.manifest) as drafts:
            await for_each(plan.rows, work, save, plan.window)
            if earlier.counts.items and summary.failures and not sound_rows:
                cause = summary.failures.most_common(1)[0][0]
                raise KobenchError(
                    f"Every row lost a call, so {self.build.folder} is left as it was. {cause}"
                )
            if unlabelled:
                drafts.notes.append(f"The labeller failed on {unlabelled:,} items. Run this again to retry.")
            if note := self._note_on_pack(plan.manifest.language):
                drafts.notes.append(note)
            plan.keep()
            self.settings.keep_inputs()
            summary.notes = tuple(drafts.notes)
            drafts.notes.extend(self.scheduler.notes)
            drafts.usage.update({lane: vars(usage) for lane, usage in self.scheduler.usage.items()})
        summary.counts = self.build.manifest().counts
        summary.spent = self._spent()
        return summary

    def _spent(self) -> Spent:
        usages = [role.spent for role in self._roles if isinstance(role, Agents)]
        characters = sum(role.clips.characters_spoken for role in self._roles if isinstance(role, Voicer))
        return Spent.of(Usage.total([*usages, self._labeller_usage]), characters, self.settings.prices())

    async def _outcomes(self, plan: Plan[Row], row: Row | Drop) -> Sequence[Outcome]:
        if isinstance(row, Drop):
            return [row]
        key = self.memo_key(plan.identity(row)) if plan.identity else None
        if key and (finished := self._remembered(key)):
            return finished
        drafted = await plan.draft(row)
        outcomes = await asyncio.gather(*(_through(plan.stages, outcome) for outcome in drafted))
        if key and not any(lost_calls(outcome) or _is_unlabelled(outcome) for outcome in outcomes):
            stored = [Draft.of(outcome).model_dump_json(exclude_defaults=True) for outcome in outcomes]
            self.scheduler.cache.put(key, stored)
        return outcomes

    def memo_key(self, identity: object) -> str:
        """Make the cache key of a finished row, which also depends on the code and on the language pack."""
        pack_digest = get_language(self.pack.language).pack_digest if self.pack else ""
        return fingerprint("row", _code_digest(), pack_digest, identity)

    def _remembered(self, key: str) -> list[Outcome]:
        """A finished row's outcomes, unless one of its clips is gone."""
        outcomes = [Draft.model_validate_json(line).record for line in self.scheduler.cache.get(key) or ()]
        items = [outcome for outcome in outcomes if isinstance(outcome, Item)]
        if all((self.build.folder / clip).is_file() for item in items for clip in audio_paths(item)):
            return outcomes
        return []


async def _through(stages: Iterable[Stage], outcome: Outcome) -> Outcome:
    for stage in stages:
        if isinstance(outcome, Item):
            outcome = await stage(outcome)
    return outcome


def lost_calls(outcome: Outcome) -> list[str]:
    """List the reason of each model call that failed for this item."""
    if isinstance(outcome, Drop):
        return [outcome.reason] if outcome.code == CALL_FAILED else []
    return [flag.message for flag in outcome.flags if flag.code == CALL_FAILED]


def _is_unlabelled(outcome: Outcome) -> bool:
    if isinstance(outcome, Drop):
        return False
    return any(event.stage == "label" and "error" in event.detail for event in outcome.history)


@cache
def _code_digest() -> str:
    """A hash of the code and prompts. A change voids finished rows, which is free: their calls are cached."""
    package = Path(kobench.__file__).parent
    folders = [package / name for name in ("core", "audio", "languages", "curation")]
    folders.append(content_path("curation", "prompts"))
    paths = [path for folder in folders for path in folder.rglob("*")]
    sources = sorted(path for path in paths if path.suffix in (".py", ".md", ".yaml", ".txt"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()
