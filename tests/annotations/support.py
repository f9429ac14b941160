"""Small builds and runs to review, and a voice that needs no model."""

from contextlib import asynccontextmanager

import numpy as np

from kobench.annotations import builds
from kobench.annotations.ledger import SampleRequest
from kobench.audio.clip import Clip
from kobench.audio.files import flac_bytes
from kobench.core import runs, storage
from kobench.core.builds import Build, BuildManifest
from kobench.core.hashing import seeded
from kobench.core.items import AudioCheck, Condition, Flag, Item

FLAG = Flag(stage="verify", code="misheard", message="The clip failed the check.")
CHOICE = {"options": ("서울", "부산", "대구"), "answers": ("A",), "options_spoken": True}


def tone(text):
    """A clip that differs with the text."""
    hertz = 200 + 800 * seeded(text).random()
    return flac_bytes(Clip(np.sin(np.arange(800, dtype=np.float32) * hertz / 2546) / 3, 16_000))


def korean(number, **fields):
    question = fields.pop("question", f"{number}번 도시는 어디입니까?")
    defaults = {"question": question, "spoken": question, "answers": ("서울",)}
    return Item(id=f"q{number}-ko", source_id=f"q{number}", language="ko", **defaults | fields)


def english(item, **fields):
    question = f"Which city is {item.source_id}?"
    options = tuple(f"City {number}" for number in range(len(item.options)))
    answers = item.answers if options else ("Seoul",)
    values = {"question": question, "spoken": question, "options": options, "answers": answers} | fields
    return Item(id=f"{item.source_id}-en", source_id=item.source_id, language="en", **values)


def make_build(folder, items, kind="translated", sources=(), settings=None):
    """Curate these items, or curate them again. Those of a translated build get an English pair."""
    build, given = Build(folder), {source.source_id: source for source in sources}
    manifest = BuildManifest(name="cities", kind=kind, language="ko", settings=settings or {})
    with storage.locked(folder), build.drafting(manifest) as drafts:
        for item in items:
            paired = kind == "translated" and isinstance(item, Item)
            for each in [*([given.get(item.source_id) or english(item)] if paired else []), item]:
                if isinstance(each, Item) and not each.audio and not each.is_untranslated:
                    each = each.replace(audio=build.store_audio(tone(each.question), ".flac"))
                drafts.add(each)
    return build


def make_run(folder, model, replies, audio=None):
    """`replies` maps an item's number to the model's text, or to None for a failed call."""
    items = [korean(number, audio=audio) for number in replies]
    run = runs.Run(folder)
    storage.write_records(
        folder / runs.ITEMS, (runs.RunItem(benchmark="cities", item=item) for item in items)
    )
    predictions = (
        runs.Prediction(
            benchmark="cities",
            id=item.id,
            source_id=item.source_id,
            language="ko",
            condition=Condition(mode=mode),
            status="error" if text is None else "ok",
            text=text if mode == "speech" else "모름",
        )
        for item, text in zip(items, replies.values(), strict=True)
        for mode in ("speech", "silence")
    )
    storage.write_records(folder / runs.PREDICTIONS, predictions)
    run.save(runs.RunManifest(model=model, complete=True))
    return run


class Voice:
    """Stands where curation's voicing does, and counts its use."""

    def __init__(self, build, flags=(), error=None):
        self.build, self.flags, self.error = build, flags, error
        self.opened, self.said = 0, []

    @asynccontextmanager
    async def __call__(self):
        self.opened += 1
        yield self._revoice

    async def _revoice(self, item, source=None, retake=None, recording=None):
        if item.audio and not retake:
            return item
        if self.error:
            raise self.error
        spoken = item.spoken or f"읽기: {item.question}"
        self.said.append(spoken)
        return item.replace(
            spoken=spoken,
            audio=self.build.store_audio(tone(spoken), ".flac"),
            check=AudioCheck(asr="none", transcript=spoken, error_rate=0),
            flags=(*item.flags, *self.flags),
        )


def push(build, studio, sample="all", **selection):
    return builds.push(build, studio.url, SampleRequest(sample, **selection), lambda *_: None)


def pull(build, studio=None, voice=None, **source):
    return builds.pull(build, voice or Voice(build), url=studio and studio.url, **source)


def counts(pulled):
    status = pulled.status
    return status.accepted, status.edited, status.rejected, status.pending


def items_of(build):
    return {item.id: item for item in build.items()}


def files_of(build):
    return {path.name: path.read_bytes() for path in build.folder.glob("*.json*")}
