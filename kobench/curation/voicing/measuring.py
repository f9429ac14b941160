"""Enrichment of a voiced item: what can be measured in its clip."""

from kobench.audio.files import read_audio
from kobench.core.builds import Build
from kobench.core.concurrency import compute
from kobench.core.items import Item
from kobench.curation.enrichment import enrich


async def enriched(item: Item, build: Build) -> Item:
    if item.audio is None:
        return item
    path = build.path_of(item.audio)
    return await compute(lambda: enrich(item, read_audio(path)))
