"""A source's rows as a build knows them: under ids that last, and kept so that the folder alone rebuilds."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

from kobench.audio.files import UnreadableAudio, flac_bytes, read_audio
from kobench.core import storage
from kobench.core.builds import INPUTS, Build, SourceInfo, with_audio
from kobench.core.cache import Cache
from kobench.core.errors import InputError
from kobench.core.hashing import file_digest, fingerprint
from kobench.core.items import Drop, Item, Record
from kobench.curation.row_ids import Marks, Positions, RowIds
from kobench.curation.settings import BuildSettings
from kobench.curation.translated.translate import in_language
from kobench.curation.voicing.voicer import has_words
from kobench.data.layouts import Entry, Provided
from kobench.data.sources import open_source

Audio = Path | bytes | str
_COPY = f"{INPUTS}/source.jsonl"
_MOST_HELD = 20_000
_SAMPLE = 200


class _KeptRow(Record):
    """A row in the build's copy of its source. Its clips are stored in the build."""

    item: Item | None = None
    provided: Provided | None = None
    keep_audio: bool = False
    drop: Drop | None = None


@dataclass(frozen=True)
class RowSource:
    """Where a build's rows are read from: its source, or else its own copy of them."""

    name: str
    info: SourceInfo
    notes: tuple[str, ...]
    read: Callable[[], Iterator[Entry | Drop]]
    # A published source can be fetched again, so the build keeps no copy of it.
    kind: Literal["file", "published", "copy"]


def _origin(build: Build, settings: BuildSettings) -> RowSource:
    spec = settings.source_spec()
    is_local = Path(spec.source).expanduser().exists()
    earlier = BuildSettings.of_build(build).source_spec() if build.has_drafts() else None
    if not is_local and spec == earlier and (build.folder / _COPY).is_file():
        manifest = build.manifest()
        note = "The source is gone, so the build's own copy of its rows was read."
        return RowSource(manifest.name, manifest.sources[0], (note,), partial(_read_copy, build), "copy")
    # The first release did not store its source.
    if spec.limit and earlier and earlier.source in ("", settings.stored()["source"]):
        spec = replace(spec, kept=_questions_in_drafts(build))
    source = open_source(spec, settings.target)
    kind: Literal["file", "published"] = "file" if is_local else "published"
    return RowSource(source.name, source.info, source.notes, source.entries, kind)


def _voiced_alike(row: Entry | Drop, settings: BuildSettings) -> Entry | Drop:
    """Take the source's recording from a row whose translation will be synthesized.

    Otherwise the gap would compare people with a synthesizer.
    """
    if isinstance(row, Drop) or row.keep_audio or not row.item.question:
        return row
    item = row.item
    # A dialogue that is recorded only in part is synthesized whole, to keep one voice.
    is_recorded = row.audio is not None and all(turn.audio for turn in item.turns)
    is_wanted = settings.keep_recordings or bool(row.provided and row.provided.audio)
    is_revoiced = bool(settings.english_tts) and item.language == "en"
    if is_recorded and is_wanted and not is_revoiced:
        return row
    turns = tuple(turn.replace(audio=None) for turn in item.turns)
    return replace(row, audio=None, item=item.replace(spoken=None, turns=turns))


class SourceRows:
    """The rows of a translated build, each under an id that lasts. Iterating gives them in order."""

    def __init__(self, build: Build, settings: BuildSettings, origin: RowSource) -> None:
        self.origin = origin
        self.count = 0
        # The ids of the rows that came without a translation.
        self.untranslated: list[str] = []
        # A sample of the questions that came translated.
        self.first_translations: list[str] = []
        # Whether any row has a question to read aloud.
        self.any_voiced = False
        self._build = build
        self._settings = settings
        self._language = settings.target
        self._held: list[Entry | Drop] | None = []
        self._texts: list[tuple[str, str]] = []
        self._row_ids = RowIds()
        self._ids: dict[int, str] = {}

    @classmethod
    def read(cls, build: Build, settings: BuildSettings) -> "SourceRows":
        """Read the whole source once, so that bad input stops the build before any call."""
        rows = cls(build, settings, _origin(build, settings))
        unnamed: dict[int, tuple[str, Marks]] = {}
        drops: dict[int, Drop] = {}
        for index, row in enumerate(rows._read()):
            rows._add(row)
            if isinstance(row, Drop):
                drops[index] = row
            elif row.id_is_position:
                unnamed[index] = row.item.source_id, _entry_marks(row)
        if len(drops) == rows.count:
            reason = drops[0].reason if drops else "It is empty."
            raise InputError(f"{rows.origin.name} has no usable row. {reason}")
        if unnamed:
            unnamed |= {index: (drop.source_id, _drop_marks(drop)) for index, drop in drops.items()}
            indexes = sorted(unnamed)
            rows._row_ids = RowIds.of(build, _marks_in_drafts)
            names = rows._row_ids.assign([unnamed[index] for index in indexes])
            rows._ids = dict(zip(indexes, names, strict=True))
        return rows

    def _read(self) -> Iterator[Entry | Drop]:
        return (_voiced_alike(row, self._settings) for row in self.origin.read())

    def _add(self, row: Entry | Drop) -> None:
        # A build passes over its rows several times, so they are held unless they would fill the memory.
        if self.count >= _MOST_HELD or (isinstance(row, Entry) and isinstance(row.audio, bytes)):
            self._held = None
        elif self._held is not None:
            self._held.append(row)
        self.count += 1
        if isinstance(row, Drop):
            self._texts.append((row.source_id, ""))
            return
        self._texts.append((row.item.source_id, Positions.text_of(row.item)))
        if has_question(row):
            self.any_voiced |= not row.keep_audio
            if row.provided is None:
                self.untranslated.append(row.item.source_id)
            elif len(self.first_translations) < _SAMPLE:
                self.first_translations.append(row.provided.question)

    def __iter__(self) -> Iterator[Entry | Drop]:
        for index, row in enumerate(self._held or self._read()):
            name = self._ids.get(index)
            if name is None:
                yield row
            elif isinstance(row, Drop):
                yield row.replace(id=f"{name}-{self._language}", source_id=name)
            else:
                yield replace(row, item=row.item.replace(id=name, source_id=name))

    def texts(self) -> set[str]:
        """Collect the `Positions.text_of` of every row."""
        return {text for _, text in self._texts}

    def register(self, positions: Positions) -> None:
        """Store the rows' ids and the positions that decide their voices. Hold the build's lock."""
        if self._ids:
            self._row_ids.save(self._build)
        numbered = enumerate(self._texts)
        positions.assign([(self._ids.get(index, name), text) for index, (name, text) in numbered])

    def keep(self, cache: Cache) -> None:
        """Copy the rows of a local source into the build, so that the folder alone can rebuild."""
        copy = self._build.folder / _COPY
        if self.origin.kind == "file":
            storage.write_records(copy, (self._to_keep(row, cache) for row in self))
        elif self.origin.kind == "published":
            copy.unlink(missing_ok=True)

    def _to_keep(self, row: Entry | Drop, cache: Cache) -> _KeptRow:
        def place(audio: Audio) -> str:
            key = fingerprint("kept clip", digest(audio))
            path = cache.get(key)
            if not path or not self._build.path_of(path).is_file():
                path = store_clip(self._build, audio)
                cache.put(key, path)
            return str(path)

        if isinstance(row, Drop):
            return _KeptRow(drop=row)
        try:
            item = with_audio(row.item, place).replace(audio=row.audio and place(row.audio))
            return _KeptRow(item=item, provided=_placed(row.provided, place), keep_audio=row.keep_audio)
        except UnreadableAudio as error:
            return _KeptRow(drop=unreadable(row.item, self._language, error))


def _read_copy(build: Build) -> Iterator[Entry | Drop]:
    def place(audio: str) -> str:
        return str(build.path_of(audio))

    for row in storage.read_records(build.folder / _COPY, _KeptRow, "Name the source again with --source."):
        if row.item:
            item = with_audio(row.item, place)
            audio = Path(item.audio) if item.audio else None
            yield Entry(item.replace(audio=None), audio, _placed(row.provided, place), row.keep_audio)
        elif row.drop:
            yield row.drop


def _questions_in_drafts(build: Build) -> dict[str, str]:
    """The source question of each row that the build holds, by its id."""
    questions: dict[str, str] = {}
    for draft in build.earlier_drafts():
        # A row's first draft is in the source's language, and a dropped item still has the source's words.
        item = draft.drop.item if draft.drop else draft.item
        questions.setdefault(draft.record.source_id, (item.question or item.instruction) if item else "")
    return questions


def store_clip(build: Build, audio: Audio) -> str:
    """Put a clip in the build. It is decoded rather than copied, so that nothing but sound can enter."""
    return build.store_audio(_flac(audio), ".flac")


def has_question(entry: Entry) -> bool:
    """Whether the row has words to translate."""
    return has_words(entry.item.instruction if entry.keep_audio else entry.item.question)


def unreadable(item: Item, language: str, error: UnreadableAudio) -> Drop:
    """Make the drop of a row whose recording cannot be decoded."""
    return Drop.of(in_language(item, language), "source", "unreadable_audio", str(error))


def digest(audio: Audio | None) -> str | None:
    """Hash a clip's bytes. The result is None where there is no clip."""
    if isinstance(audio, bytes):
        return hashlib.sha256(audio).hexdigest()
    return file_digest(Path(audio)) if audio and Path(audio).is_file() else None


def _flac(audio: Audio) -> bytes:
    return flac_bytes(read_audio(Path(audio) if isinstance(audio, str) else audio))


def _placed(provided: Provided | None, place: Callable[[str], str]) -> Provided | None:
    return replace(provided, audio=place(provided.audio)) if provided and provided.audio else provided


def _marks(item: Item, sound: str | None, translation: str) -> Marks:
    turns = [turn.question for turn in item.turns]
    asked = fingerprint(item.subset, item.question, item.instruction, item.options, turns, sound)
    # A row whose English was corrected is still known by its translation.
    return (
        fingerprint(asked, item.answers, translation),
        asked,
        fingerprint(translation) if translation else None,
    )


def _entry_marks(entry: Entry) -> Marks:
    sound = None
    if entry.keep_audio and entry.audio:
        with suppress(UnreadableAudio):
            sound = hashlib.sha256(_flac(entry.audio)).hexdigest()[:24]
    return _marks(entry.item, sound, entry.provided.question if entry.provided else "")


def _drop_marks(drop: Drop) -> Marks:
    return (fingerprint(drop.source_id, drop.code),)


def _marks_in_drafts(build: Build) -> dict[str, Marks]:
    language = build.manifest().language
    sources: dict[str, Item] = {}
    marks: dict[str, Marks] = {}
    for draft in build.earlier_drafts():
        # A dropped row's item still has the source's words.
        name, item = draft.record.source_id, draft.drop.item if draft.drop else draft.item
        if item is None:
            marks[name] = _drop_marks(draft.drop) if draft.drop else ()
            continue
        source = sources.setdefault(name, item)
        provided = item.language == language and any("from" in event.detail for event in item.history)
        sound = Path(source.audio).stem if source.audio and not source.question else None
        marks[name] = _marks(source, sound, item.question if provided else "")
    return marks
