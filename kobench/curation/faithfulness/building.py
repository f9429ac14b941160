"""What every composed set shares: one resumable pass that voices its rows into a build."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from kobench.backends.base import ModelSettings
from kobench.core import storage
from kobench.core.builds import Build, BuildManifest, Counts
from kobench.core.cache import FILE_NAME, Cache
from kobench.core.concurrency import for_each
from kobench.core.errors import InputError, redact
from kobench.core.items import Drop, Item
from kobench.core.scheduler import Limits, Scheduler
from kobench.curation.agents import Agents
from kobench.curation.voicing import Voicer, VoiceSettings

Job = TypeVar("Job")
Progress = Callable[[int, int | None], None]

STAGE = "compose"
# Rows under way at once. Each may hold minutes of audio in memory.
_WINDOW = 32


@dataclass(frozen=True)
class ComposeOptions:
    out: Path
    # The passages, or a recipe in place of the shipped one.
    source: Path | None = None
    language: str | None = None
    columns: dict[str, str] = field(default_factory=dict)
    limit: int | None = None
    llm: str | None = None
    # Lengthen each passage to this many seconds with the other rows' sentences.
    pad_to: float | None = None
    voicing: VoiceSettings = field(default_factory=VoiceSettings)
    limits: Limits = field(default_factory=Limits)


@dataclass(frozen=True)
class Workshop:
    build: Build
    voicer: Voicer
    agents: Agents | None


async def compose(
    options: ComposeOptions,
    manifest: BuildManifest,
    languages: set[str],
    jobs: Sequence[Job],
    make: Callable[[Workshop, Job, int], Awaitable[Sequence[Item | Drop]]],
    on_progress: Progress,
) -> Counts:
    """`make` gets each job with its place in the source. `manifest.settings["compose"]` names the kind."""
    build = Build(options.out)
    if Build.is_at(build.folder) and build.manifest().settings.get(STAGE) != manifest.settings[STAGE]:
        raise InputError(f"{build.folder} holds another kind of build. Choose another --out.")
    llm = {"llm": redact(options.llm)} if options.llm else {}
    manifest = manifest.replace(settings=manifest.settings | llm | options.voicing.stored())
    async with AsyncExitStack() as resources:
        # A mistyped model or voice must not leave a folder behind, nor mark a good build as unfinished.
        rehearsal = _open(options, Scheduler(resources.enter_context(Cache())), resources)
        for language in sorted(languages):
            rehearsal.voicer.voices(language)
        resources.enter_context(storage.locked(build.folder))
        cache = resources.enter_context(Cache(build.folder / FILE_NAME))
        workshop = _open(options, Scheduler(cache, options.limits), resources)
        done = 0
        with build.drafting(manifest) as drafts:

            def save(outcomes: Sequence[Item | Drop]) -> None:
                nonlocal done
                for outcome in outcomes:
                    drafts.add(outcome)
                on_progress(done := done + 1, len(jobs))

            window = max(_WINDOW, options.limits.concurrency)
            await for_each(enumerate(jobs), lambda job: make(workshop, job[1], job[0]), save, window)
    return build.manifest().counts


def _open(options: ComposeOptions, scheduler: Scheduler, resources: AsyncExitStack) -> Workshop:
    build = Build(options.out)
    agents = Agents(options.llm, ModelSettings(options.voicing.base_urls), scheduler) if options.llm else None
    if agents:
        resources.push_async_callback(agents.close)
    voicer = Voicer(build, scheduler, options.voicing, agents)
    resources.push_async_callback(voicer.close)
    return Workshop(build, voicer, agents)
