"""A build folder: what curation drafted, what people decided, and the benchmark that results."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from kobench.core import cache, storage
from kobench.core.errors import InputError
from kobench.core.items import SOURCE_LANGUAGE, Drop, Flag, Item, Record, Review

MANIFEST = "build.json"
# Where a corpus's clips wait while a build is made.
SPOOL = ".spool"
# Copies of the files that a build was made from, and the ids given to rows that had none.
INPUTS, ROW_IDS = "kept-inputs", "row-ids.json"
_RECORDS = ("drafts", "items", "dropped", "verdicts", "doubts")
_FILES = (MANIFEST, cache.FILE_NAME, SPOOL, INPUTS, ROW_IDS, *(f"{name}.jsonl" for name in _RECORDS))
_REBUILD = "Run the same `kobench curate` or `compose` command again: finished calls are kept."
_PULL = "Delete it and run `kobench review pull` again."
# The one reason for holding an item back that `--include-flagged` lifts.
FLAGGED = "flagged and not reviewed"


class SourceInfo(Record):
    name: str
    revision: str | None = None
    licence: str | None = None
    citation: str | None = None


class Counts(Record):
    """Of items in the target language."""

    items: int = 0
    dropped: int = 0
    flagged: int = 0


class VoiceInfo(Record):
    """Who speaks some of a language's items. A recording has no engine or name."""

    language: str
    kind: str = ""
    engine: str = ""
    name: str = ""
    licence: str = ""

    @classmethod
    def of(cls, item: Item) -> "VoiceInfo":
        facts = item.facts
        if item.voice is None:
            return cls(language=item.language, kind="recording")
        said = {"kind": facts.voice_kind, "engine": facts.voice_engine, "licence": facts.voice_licence}
        return cls(language=item.language, name=item.voice, **said)


class BuildManifest(Record):
    format: str = "kobench-build"
    version: int = 1
    name: str
    kind: Literal["translated", "native"]
    language: str
    # What a translated build was translated from.
    source_language: str = SOURCE_LANGUAGE
    sources: tuple[SourceInfo, ...] = ()
    # What made the build, such as `llm`, `tts`, `asr` and `seed`. Never a key.
    settings: dict[str, Any] = {}
    notes: tuple[str, ...] = ()
    # By model: the names that its server gave, and the tokens of the calls that the last run needed.
    usage: dict[str, dict[str, Any]] = {}
    counts: Counts = Counts()
    voices: tuple[VoiceInfo, ...] = ()
    # False until the first `curate` ends, so that half a build is never scored.
    complete: bool = False

    def voices_by_language(self) -> list[str]:
        named: dict[tuple[str, str, str], list[str]] = {}
        for voice in self.voices:
            named.setdefault((voice.language, voice.engine, voice.licence), []).append(voice.name)
        return [
            f"Voices in {language}: {', '.join(names)} ({engine}). Licence: {licence or 'unknown'}."
            if any(names)
            else f"Voices in {language}: recordings."
            for (language, engine, licence), names in named.items()
        ]


class Draft(Record):
    """One line of curation's output, before review."""

    item: Item | None = None
    drop: Drop | None = None

    @classmethod
    def of(cls, outcome: Item | Drop) -> "Draft":
        return cls(item=outcome) if isinstance(outcome, Item) else cls(drop=outcome)

    @property
    def record(self) -> Item | Drop:
        record = self.item or self.drop
        assert record is not None
        return record

    @property
    def basis(self) -> str:
        """What a review is tied to: when this changes, the review is stale."""
        return self.item.content_hash() if self.item else "dropped"


class Verdict(Record):
    """What review settled for one item. It lives apart from the drafts, so no rebuild can overwrite it."""

    id: str
    # The `basis` of the draft that was reviewed.
    basis: str
    review: Review
    # The item as people left it, where they edited it.
    item: Item | None = None

    def holds(self, basis: str | None) -> bool:
        """For the draft that was reviewed, or one that has become the edit, as when a lexicon takes it up."""
        return basis == self.basis or (self.item is not None and basis == self.item.content_hash())


class Doubt(Record):
    """What review raised and has not settled, such as a disagreement. The item carries it as a flag."""

    id: str
    basis: str
    flag: Flag


@dataclass(frozen=True)
class Build:
    folder: Path

    @staticmethod
    def is_at(folder: Path) -> bool:
        return (folder / MANIFEST).is_file()

    @classmethod
    def open(cls, folder: Path, *, unfinished: bool = False) -> "Build":
        if not cls.is_at(folder):
            raise InputError(
                f"{folder} is not a build: it has no {MANIFEST}. Name a folder made by `curate` or `compose`."
            )
        build = cls(folder)
        if not build.manifest().complete and not unfinished:
            raise InputError(f"{folder} is not finished. {_REBUILD}")
        return build

    def manifest(self) -> BuildManifest:
        return storage.read_manifest(self.folder / MANIFEST, BuildManifest)

    def items(self) -> Iterator[Item]:
        """The benchmark: every language's items, with reviews applied."""
        return storage.read_records(self.folder / "items.jsonl", Item, _REBUILD)

    def dropped(self) -> Iterator[Drop]:
        return storage.read_records(self.folder / "dropped.jsonl", Drop, _REBUILD)

    def has_drafts(self) -> bool:
        ours = storage.has_format(self.folder / MANIFEST, BuildManifest.model_fields["format"].default)
        return ours and (self.folder / "drafts.jsonl").is_file()

    def drafts(self) -> Iterator[Draft]:
        return storage.read_records(self.folder / "drafts.jsonl", Draft, _REBUILD)

    def verdicts(self) -> dict[str, Verdict]:
        path = self.folder / "verdicts.jsonl"
        if not path.exists():
            return {}
        return {verdict.id: verdict for verdict in storage.read_records(path, Verdict, _PULL)}

    def doubts(self) -> dict[str, Doubt]:
        path = self.folder / "doubts.jsonl"
        if not path.exists():
            return {}
        return {doubt.id: doubt for doubt in storage.read_records(path, Doubt, _PULL)}

    def path_of(self, audio: str) -> Path:
        path = (self.folder / audio).resolve()
        if not path.is_relative_to(self.folder.resolve()):
            raise InputError(f"{self.folder}: the audio path {audio!r} leads outside the build. {_REBUILD}")
        return path

    def store_audio(self, content: bytes, suffix: str) -> str:
        return storage.store_by_content(self.folder, content, suffix)

    def claim(self, manifest: BuildManifest) -> None:
        """Refuse a folder in which this build would replace anything but an earlier form of itself."""
        if (self.folder / "run.json").exists():
            raise InputError(f"{self.folder} holds a run. Choose another --out.")
        ours = storage.has_format(self.folder / MANIFEST, manifest.format)
        storage.claim(self.folder, _FILES, ours=ours)
        old = self.manifest() if ours else manifest
        if old.settings.get("compose") != manifest.settings.get("compose"):
            raise InputError(f"{self.folder} holds another kind of build. Choose another --out.")
        if (old.kind, old.language) != (manifest.kind, manifest.language):
            raise InputError(
                f"{self.folder} holds a {old.kind} build in {old.language}. Choose another --out."
            )

    def begin(self, manifest: BuildManifest) -> None:
        """Mark the folder as this build's. A finished build there stays as it is."""
        self.claim(manifest)
        if not (self.is_at(self.folder) and self.manifest().complete):
            self._save(manifest)

    @contextmanager
    def drafting(self, manifest: BuildManifest) -> Iterator["DraftWriter"]:
        """Replace the drafts with what the block adds, then publish. Hold the folder's lock around it."""
        self.begin(manifest)
        with storage.replacing(self.folder / "drafts.jsonl") as file:
            writer = DraftWriter(file.write, list(manifest.notes), {})
            yield writer
            self._save(manifest.replace(notes=tuple(writer.notes), usage=writer.usage, complete=False))
        self.publish()

    def save_verdicts(self, verdicts: dict[str, Verdict], doubts: Iterable[Doubt] = ()) -> Counts:
        """Replace the verdicts and doubts, then publish. Hold the folder's lock around it."""
        storage.write_records(self.folder / "doubts.jsonl", doubts)
        storage.write_records(self.folder / "verdicts.jsonl", verdicts.values())
        return self.publish()

    def publish(self) -> Counts:
        """Write the benchmark from the drafts and the verdicts."""
        manifest = self.manifest()
        kept = dropped = flagged = 0
        voices: dict[VoiceInfo, None] = {}
        with (
            storage.replacing(self.folder / "items.jsonl") as items,
            storage.replacing(self.folder / "dropped.jsonl") as drops,
        ):
            for outcome in self._reviewed(manifest):
                (items if isinstance(outcome, Item) else drops).write(storage.json_line(outcome))
                if isinstance(outcome, Item) and outcome.audio:
                    voices[VoiceInfo.of(outcome)] = None
                if outcome.language != manifest.language:
                    continue
                if isinstance(outcome, Drop):
                    dropped += 1
                else:
                    kept += 1
                    flagged += needs_review(outcome)
        counts = Counts(items=kept, dropped=dropped, flagged=flagged)
        self._save(manifest.replace(counts=counts, voices=tuple(voices), complete=True))
        return counts

    def _reviewed(self, manifest: BuildManifest) -> Iterator[Item | Drop]:
        verdicts, doubts = self.verdicts(), self.doubts()
        # A source item is in a build only to be compared, so it leaves with its rejected translation.
        rejected = self._rejected(verdicts) if manifest.kind == "translated" else []
        unpaired = {item.source_id for item in rejected}
        # A copy of a row has its own id and may have another voice, but says what was rejected.
        originals = {_wording(item): item.id for item in rejected}
        for draft in self.drafts():
            outcome = _apply(draft, verdicts.get(draft.record.id))
            original = originals.get(_wording(draft.item)) if originals and draft.item else None
            if original and isinstance(outcome, Item) and outcome.review is None:
                outcome = outcome.flagged("review", "rejected_copy", f"It repeats the rejected {original}.")
            doubt = doubts.get(outcome.id)
            if doubt and doubt.basis == draft.basis and isinstance(outcome, Item):
                outcome = outcome.replace(flags=(*outcome.flags, doubt.flag))
            orphaned = outcome.language == manifest.source_language and outcome.source_id in unpaired
            if orphaned and isinstance(outcome, Item):
                outcome = Drop.of(outcome, "review", "pair_rejected", "Its translation was rejected.")
            yield outcome

    def _rejected(self, verdicts: dict[str, Verdict]) -> list[Item]:
        rejected = {id: verdict for id, verdict in verdicts.items() if verdict.review.status == "rejected"}
        if not rejected:
            return []
        drafts = (draft for draft in self.drafts() if draft.record.id in rejected)
        return [draft.item for draft in drafts if draft.item and rejected[draft.item.id].holds(draft.basis)]

    def _save(self, manifest: BuildManifest) -> None:
        storage.write_json(self.folder / MANIFEST, manifest.model_dump(mode="json"))


@dataclass(frozen=True)
class DraftWriter:
    _write: Callable[[bytes], object]
    # Things that the build's author should know, such as a capability that was skipped.
    notes: list[str]
    usage: dict[str, dict[str, Any]]

    def add(self, outcome: Item | Drop) -> None:
        self._write(storage.json_line(Draft.of(outcome)))


def needs_review(item: Item) -> bool:
    """Whether an item carries a doubt that no current review has settled."""
    if item.review is None:
        return bool(item.flags)
    # An edit is checked afresh, so flags on an edited item are new ones, as are those that review raised.
    edited = item.review.status == "edited"
    return item.review.stale or any(edited or flag.stage == "review" for flag in item.flags)


def hold_reason(item: Item, include_flagged: bool = False) -> str | None:
    """Say why an item is unfit to score or release, or return None if it is fit."""
    # A rejection stands here even when it is stale: nobody has said that the changed item is sound.
    if item.review and item.review.status == "rejected":
        return "rejected, then changed and not reviewed again"
    if item.is_untranslated:
        return "not translated"
    if needs_review(item) and not include_flagged:
        return FLAGGED
    return None


def held_back(items: Iterable[Item], include_flagged: bool = False) -> dict[str, str]:
    """Find the questions that `eval` and `release` leave out, as a reason for each `source_id`.

    Pass the items of every language. An item takes its pair with it, so that both languages are scored
    on the same questions.
    """
    reasons: dict[str, str] = {}
    for item in items:
        reason = hold_reason(item, include_flagged)
        if reason and reasons.get(item.source_id) in (None, FLAGGED):
            reasons[item.source_id] = reason
    return reasons


def _wording(item: Item) -> tuple[object, ...]:
    """An item less its synthetic clip. A recording may be what the question is about."""
    texts = (item.question, item.instruction, *(turn.question for turn in item.turns))
    return item.language, texts, item.options, item.answers, None if item.voice else item.audio


def _apply(draft: Draft, verdict: Verdict | None) -> Item | Drop:
    if verdict is None:
        return draft.record
    stale = not verdict.holds(draft.basis)
    review = verdict.review.replace(stale=stale)
    item = verdict.item or draft.record
    if isinstance(item, Drop):
        return item
    item = item.evolve("review", review.model_dump(mode="json", exclude_defaults=True), review=review)
    if stale and verdict.item:
        # The edit translates the source as it was then, which may not be the English item beside it now.
        item = item.replace(meaning_changed=True)
    if review.status == "rejected" and not stale:
        return Drop.of(item, "review", "rejected", review.reason or "Rejected in review.")
    return item
