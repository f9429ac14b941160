"""A reviewer's edit goes through the same checks, speech and audio check as any other text."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from kobench.core.builds import Build
from kobench.core.errors import InputError
from kobench.core.items import Item
from kobench.core.verdicts import edits_of
from kobench.curation.driver import Builder
from kobench.curation.rules.rulebook import Rulebook, rulebook_of
from kobench.curation.settings import BuildSettings
from kobench.curation.translated import checks
from kobench.curation.voicing import reading, voicer


class Rechecker:
    """Checks and voices edited items with the settings of the build that they belong to."""

    def __init__(self, builder: Builder) -> None:
        self._builder, self._manifest = builder, builder.build.manifest()

    async def __call__(
        self,
        item: Item,
        source: Item | None = None,
        *,
        retake: Literal["take", "voice"] | None = None,
        recording: Path | bytes | None = None,
    ) -> Item:
        """Return the item with the flags that its text now earns, and with checked audio if it had none.

        `source` is the edited source item, where review changed that too. `retake` asks for another take or
        another voice, and `recording` takes the place of the clip.
        """
        builder = self._builder
        item = self._checked(item, source or self._sources.get(item.source_id))
        if problems := checks.check_reading(item):
            item = item.evolve(checks.STAGE, checks.detail(problems), flags=(*item.flags, *problems))
        if recording is not None:
            return await builder.enrich(await builder.voicer.adopt(item, recording))
        if item.audio is not None and retake is None:
            return item
        if "tts" not in self._manifest.settings:
            raise InputError(f"{builder.build.folder} holds recordings, so its text cannot be voiced again.")
        return await builder.enrich(await self._voiced(item, retake))

    async def _voiced(self, item: Item, retake: Literal["take", "voice"] | None) -> Item:
        builder, position = self._builder, self._builder.position(item)
        if item.audio is None:
            heard_voice, heard_clip = item.voice, _clip_before_edit(item)
            flags = tuple(flag for flag in item.flags if flag.stage not in (voicer.STAGE, reading.STAGE))
            item = await builder.voice(item.replace(voice=None, check=None, flags=flags))
            is_other_voice = item.voice != heard_voice
            if is_other_voice and heard_voice and retake != "voice" and _was_recast(item):
                # A reviewer turned the row's first voice down before, so the new text gets the later one.
                return await builder.voicer.retake(item.replace(voice=heard_voice), position)
            if item.audio is None or retake is None or (retake == "take" and item.audio != heard_clip):
                return item
        return await builder.voicer.retake(item, position, other_voice=retake == "voice")

    def _checked(self, item: Item, source: Item | None) -> Item:
        if source is None or source.language == item.language:
            return item
        rules = self._rulebook.firing(source)
        # Another count unpairs an item too. Only a rule lets its words say something else.
        redesigned = item.meaning_changed and (
            source.meaning_changed or any(rule.changes_meaning for rule in rules)
        )
        problems = checks.check_translation(source, item, "", rules, redesigned=redesigned)
        flags = (*(flag for flag in item.flags if flag.stage != checks.STAGE), *problems)
        return checks.recorded(source, item, problems).replace(flags=flags)

    @cached_property
    def _rulebook(self) -> Rulebook:
        return rulebook_of(self._builder.settings, self._manifest.source_language, required=False)

    @cached_property
    def _sources(self) -> dict[str, Item]:
        items = (draft.item for draft in self._builder.build.drafts() if draft.item)
        return {item.source_id: item for item in items if self._manifest.is_source(item)}


def _clip_before_edit(item: Item) -> str | None:
    edits = edits_of(item)
    return edits[-1].get("clip") if edits else None


def _was_recast(item: Item) -> bool:
    return any(edit["after"].get("retake") == "voice" for edit in edits_of(item))


@asynccontextmanager
async def rechecking(build: Build, flags: Mapping[str, Any] | None = None) -> AsyncIterator[Rechecker]:
    """Open a build's voices and checks for its edits. Hold the build's lock around this.

    `flags` take the place of the build's own settings. No LLM is asked, and a voice is opened only for an
    item that needs a clip.
    """
    without_agents = {"llm": None, "critic_llm": None, "check_provided": False}
    settings = BuildSettings.of_build(build, **without_agents, **(flags or {}))
    async with Builder(settings) as builder:
        builder.open_cache()
        yield Rechecker(builder)
