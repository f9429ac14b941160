"""The folders that hold a benchmark: a build with its drafts and verdicts, and a release."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from kobench.core import cache, storage
from kobench.core.errors import InputError
from kobench.core.hashing import file_digest
from kobench.core.items import SOURCE_LANGUAGE, Drop, Item, Record
from kobench.core.verdicts import (
    PAIR_DISAGREES,
    Doubt,
    DraftedQuestion,
    QuestionIndex,
    ReviewOutcome,
    Rewordings,
    Verdict,
    with_marks,
)

MANIFEST = "build.json"
# The settings of a review, in a build's folder or a run's.
REVIEW = "review.json"
# Where a corpus's clips wait while a build is made.
SPOOL = ".spool"
# Copies of the files that a build was made from, and the ids given to rows that had none.
INPUTS, ROW_IDS = "kept-inputs", "row-ids.json"
# Written once a review has begun: the questions that rebuilds reworded or renumbered.
_REWORDINGS = "rewordings.json"
# There from the moment that a pull starts to save decisions until the benchmark shows them.
_UNAPPLIED = ".decisions-unapplied"
_RECORDS = ("drafts", "items", "dropped", "verdicts", "doubts")
_FILES = (
    MANIFEST,
    cache.FILE_NAME,
    SPOOL,
    INPUTS,
    ROW_IDS,
    _REWORDINGS,
    *(f"{name}.jsonl" for name in _RECORDS),
)
_REBUILD = "Run the same `kobench curate` or `compose` command again: finished calls are kept."
_PULL = "Delete it and run `kobench review pull` again."
# The one reason for holding an item back that `--include-flagged` lifts.
FLAGGED = "flagged and not reviewed"


class SourceInfo(Record):
    """A dataset or corpus that a build was made from."""

    name: str
    revision: str | None = None
    licence: str | None = None
    citation: str | None = None


class Counts(Record):
    """How many items of the target language a build has, dropped, and holds for review."""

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
        """Describe who speaks an item."""
        facts = item.facts
        if item.voice is None:
            return cls(language=item.language, kind="recording")
        said = {"kind": facts.voice_kind, "engine": facts.voice_engine, "licence": facts.voice_licence}
        return cls(language=item.language, name=item.voice, **said)


class BuildManifest(Record):
    """The contents of build.json."""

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

    def is_source(self, item: Item) -> bool:
        """Say whether an item is the original in a translated pair, and so is reviewed with that pair."""
        return self.kind == "translated" and item.language != self.language

    def voices_by_language(self) -> list[str]:
        """Describe the voices in one sentence for each language, synthesizer and licence."""
        named: dict[tuple[str, str, str], list[str]] = {}
        for voice in self.voices:
            named.setdefault((voice.language, voice.engine, voice.licence), []).append(voice.name)
        lines = []
        for (language, engine, licence), names in named.items():
            voices = "recordings"
            if any(names):
                voices = f"{', '.join(names)} ({engine}). Licence: {licence or 'unknown'}"
            lines.append(f"Voices in {language}: {voices}.")
        return lines


class Draft(Record):
    """One line of curation's output, before review."""

    item: Item | None = None
    drop: Drop | None = None

    @classmethod
    def of(cls, outcome: Item | Drop) -> "Draft":
        """Wrap an item or a drop."""
        return cls(item=outcome) if isinstance(outcome, Item) else cls(drop=outcome)

    @property
    def record(self) -> Item | Drop:
        record = self.item or self.drop
        assert record is not None
        return record


@dataclass(frozen=True)
class Build:
    """Reads and writes one build folder."""

    folder: Path

    @staticmethod
    def is_at(folder: Path) -> bool:
        return (folder / MANIFEST).is_file()

    @classmethod
    def open(cls, folder: Path, *, unfinished: bool = False) -> "Build":
        """Open a build to read it. Without `unfinished`, one whose last command was cut off is refused."""
        if not cls.is_at(folder):
            raise InputError(
                f"{folder} is not a build: it has no {MANIFEST}. Name a folder made by `curate` or `compose`."
            )
        build = cls(folder)
        if unfinished:
            build.manifest()
            return build
        build.require_finished()
        if build.has_unapplied_decisions():
            raise InputError(
                f"{folder} has saved review decisions that its items do not show yet. "
                f"Run `kobench review status {folder}` to apply them."
            )
        return build

    def require_finished(self) -> None:
        if not self.manifest().complete:
            raise InputError(f"{self.folder} is not finished. {_REBUILD}")

    def manifest(self) -> BuildManifest:
        return storage.read_manifest(self.folder / MANIFEST, BuildManifest)

    def items(self) -> Iterator[Item]:
        """Read the benchmark: every language's items, with reviews applied."""
        return storage.read_records(self.folder / "items.jsonl", Item, _REBUILD)

    def dropped(self) -> Iterator[Drop]:
        return storage.read_records(self.folder / "dropped.jsonl", Drop, _REBUILD)

    def has_drafts(self) -> bool:
        ours = storage.has_format(self.folder / MANIFEST, BuildManifest.model_fields["format"].default)
        return ours and (self.folder / "drafts.jsonl").is_file()

    def drafts(self) -> Iterator[Draft]:
        return storage.read_records(self.folder / "drafts.jsonl", Draft, _REBUILD)

    def earlier_drafts(self) -> Iterator[Draft]:
        """Stream the drafts that a rebuild will replace, up to any damage, which the rebuild mends."""
        if self.has_drafts():
            with suppress(InputError):
                yield from self.drafts()

    def verdicts(self) -> list[Verdict]:
        """Read every stored verdict, oldest first, also those whose question has left the build."""
        path = self.folder / "verdicts.jsonl"
        return list(storage.read_records(path, Verdict, _PULL)) if path.exists() else []

    def doubts(self) -> list[Doubt]:
        path = self.folder / "doubts.jsonl"
        return list(storage.read_records(path, Doubt, _PULL)) if path.exists() else []

    def questions(self, drafts: Iterable[Draft] | None = None) -> QuestionIndex:
        """Index the drafted items that people review. A translated pair is one question."""
        questions = _QuestionList(self.manifest())
        for draft in self.drafts() if drafts is None else drafts:
            if draft.item:
                questions.add(draft.item)
        return QuestionIndex(questions.paired(), self.rewordings().became)

    def review_outcome(self, drafts: Iterable[Draft] | None = None) -> ReviewOutcome:
        """Place the stored verdicts and doubts on the present drafts, or on those given."""
        verdicts, doubts = self.verdicts(), self.doubts()
        index = self.questions(drafts) if verdicts or doubts else QuestionIndex([], {})
        return ReviewOutcome(index, with_marks(verdicts, index), with_marks(doubts, index))

    def rewordings(self) -> Rewordings:
        path = self.folder / _REWORDINGS
        return storage.read_manifest(path, Rewordings) if path.exists() else Rewordings()

    def path_of(self, audio: str) -> Path:
        """Resolve a clip's stored path, refusing one that leads outside the build."""
        path = (self.folder / audio).resolve()
        if not path.is_relative_to(self.folder.resolve()):
            raise InputError(f"{self.folder}: the audio path {audio!r} leads outside the build. {_REBUILD}")
        return path

    def store_audio(self, content: bytes, suffix: str) -> str:
        """Save a clip under a name made from its bytes, and return its path in the build."""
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
        earlier = self._reviewed_questions()
        questions = _QuestionList(manifest)
        with storage.replacing(self.folder / "drafts.jsonl") as file:

            def write(outcome: Item | Drop) -> None:
                file.write(storage.json_line(Draft.of(outcome)))
                if earlier and isinstance(outcome, Item):
                    questions.add(outcome)

            writer = DraftWriter(write, list(manifest.notes), {})
            yield writer
            rewordings = self.rewordings().after_rebuild(earlier, questions.paired())
            if rewordings != self.rewordings():
                storage.write_json(self.folder / _REWORDINGS, rewordings.model_dump())
            self._save(manifest.replace(notes=tuple(writer.notes), usage=writer.usage, complete=False))
        self.publish()

    def _reviewed_questions(self) -> list[DraftedQuestion]:
        """List the questions that a rebuild is about to replace, if a review of them has begun.

        Verdicts of kobench 0.1 get their marks here, while the drafts that they were made for still exist.
        """
        has_review = any((self.folder / name).exists() for name in (REVIEW, "verdicts.jsonl"))
        if not (has_review and self.has_drafts()):
            return []
        index, verdicts, doubts = self.questions(self.earlier_drafts()), self.verdicts(), self.doubts()
        if not all(verdict.mark for verdict in verdicts) or not all(doubt.mark for doubt in doubts):
            self._write_verdicts(with_marks(verdicts, index), with_marks(doubts, index))
        return list(index.by_id.values())

    def has_unapplied_decisions(self) -> bool:
        return (self.folder / _UNAPPLIED).exists()

    def expect_verdicts(self) -> None:
        """Mark that decisions are being saved, so that nothing opens the build before they apply."""
        storage.write_bytes(self.folder / _UNAPPLIED, b"")

    def save_verdicts(self, verdicts: Iterable[Verdict], doubts: Iterable[Doubt] = ()) -> Counts:
        """Replace the verdicts and doubts, then publish. Hold the folder's lock around it."""
        self._write_verdicts(verdicts, doubts)
        counts = self.publish()
        (self.folder / _UNAPPLIED).unlink(missing_ok=True)
        return counts

    def _write_verdicts(self, verdicts: Iterable[Verdict], doubts: Iterable[Doubt]) -> None:
        storage.write_records(self.folder / "doubts.jsonl", doubts)
        storage.write_records(self.folder / "verdicts.jsonl", verdicts)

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
        outcome = self.review_outcome()
        for draft in self.drafts():
            if draft.item is None:
                yield draft.record
            elif manifest.is_source(draft.item):
                yield outcome.applied_to_source(draft.item)
            else:
                yield outcome.applied_to(draft.item)

    def _save(self, manifest: BuildManifest) -> None:
        storage.write_json(self.folder / MANIFEST, manifest.model_dump(mode="json"))


@dataclass(frozen=True)
class DraftWriter:
    """Takes a rebuild's items and drops in order, and what it has to say about itself."""

    add: Callable[[Item | Drop], None]
    # Things that the build's author should know, such as a capability that was skipped.
    notes: list[str]
    usage: dict[str, dict[str, Any]]


class _QuestionList:
    """Collects drafted items one at a time, keeping only their hashes, and then pairs them up."""

    def __init__(self, manifest: BuildManifest) -> None:
        self._manifest = manifest
        self._questions: list[DraftedQuestion] = []
        self._sources: dict[str, DraftedQuestion] = {}

    def add(self, item: Item) -> None:
        if self._manifest.is_source(item):
            self._sources[item.source_id] = DraftedQuestion.of(item)
        else:
            self._questions.append(DraftedQuestion.of(item))

    def paired(self) -> list[DraftedQuestion]:
        return [question.paired_with(self._sources.get(question.source_id)) for question in self._questions]


def needs_review(item: Item) -> bool:
    """Say whether an item carries a doubt that no current review has settled."""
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
    if any(flag.code == PAIR_DISAGREES for flag in item.flags):
        return "corrected on one side only"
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


RELEASE_MANIFEST = "kobench-release.json"
_REFETCH = "Download the release again, or run `kobench release` again."
_ROWS_AT_ONCE = 16


class ReleaseManifest(Record):
    """The contents of kobench-release.json."""

    format: str = "kobench-release"
    version: int = 1
    name: str
    # The dataset's own version, such as 1.0.0. `version` is this file's.
    release: str
    kind: Literal["translated", "native"]
    language: str
    sources: tuple[SourceInfo, ...] = ()
    # Rows by language.
    rows: dict[str, int] = {}
    # Covers every item, so equal content has an equal value whichever library wrote the Parquet.
    content: str
    # The SHA-256 of each file, by its path in the folder.
    files: dict[str, str]
    # The card as kobench wrote it, which shows what its author has changed since.
    card: str = ""


@dataclass(frozen=True)
class Release:
    """Reads one release folder."""

    folder: Path

    @staticmethod
    def is_at(folder: Path) -> bool:
        return (folder / RELEASE_MANIFEST).is_file()

    def manifest(self) -> ReleaseManifest:
        return storage.read_manifest(self.folder / RELEASE_MANIFEST, ReleaseManifest)

    def shards(self) -> list[Path]:
        """List the data files, checking each against its checksum. The card is not, as authors edit it."""
        paths = []
        for name, digest in self.manifest().files.items():
            if not name.endswith(".parquet"):
                continue
            if not re.fullmatch(r"data/[\w.-]+", name):
                raise InputError(
                    f"{self.folder / RELEASE_MANIFEST} lists {name!r}, outside data/. {_REFETCH}"
                )
            path = self.folder / name
            if not path.is_file():
                raise InputError(f"{path} is missing. {_REFETCH}")
            if file_digest(path) != digest:
                raise InputError(f"{path} does not match its checksum. {_REFETCH}")
            paths.append(path)
        return paths

    def items(self, audio_folder: Path | None = None) -> Iterator[Item]:
        """Read every item. With `audio_folder`, clips are unpacked there and audio paths are absolute."""
        import pyarrow.parquet

        columns = ["item"] if audio_folder is None else ["item", "audio", "extra_audio"]
        for path in self.shards():
            try:
                with pyarrow.parquet.ParquetFile(path) as shard:
                    for batch in shard.iter_batches(_ROWS_AT_ONCE, columns=columns):
                        for row in batch.to_pylist():
                            item = Item.model_validate_json(row["item"])
                            yield item if audio_folder is None else _unpacked(item, row, audio_folder)
            except (ValueError, KeyError) as error:
                reason = " ".join(str(error).split())[:200]
                raise InputError(f"{path} is damaged ({reason}). {_REFETCH}") from None


def with_audio(item: Item, place: Callable[[str], str]) -> Item:
    """Return the item with `place` applied to each of its audio paths."""
    metadata = dict(item.metadata)
    if metadata.get("original_audio"):
        metadata["original_audio"] = place(metadata["original_audio"])
    turns = tuple(turn.replace(audio=place(turn.audio)) if turn.audio else turn for turn in item.turns)
    return item.replace(audio=place(item.audio) if item.audio else None, turns=turns, metadata=metadata)


def audio_paths(item: Item) -> list[str]:
    """List an item's clips: its own, its earlier turns', and the original of an altered one."""
    paths = [item.audio, *(turn.audio for turn in item.turns), item.facts.original_audio]
    return [path for path in paths if path]


def _unpacked(item: Item, row: dict[str, Any], folder: Path) -> Item:
    clips = {clip["path"]: clip["bytes"] for clip in (row["audio"], *(row["extra_audio"] or ())) if clip}

    def unpack(name: str) -> str:
        content = clips[name]
        # Named by its bytes: a path in a downloaded file never decides where anything is written.
        suffix = re.search(r"\.\w{1,5}\Z", name)
        path = folder / (hashlib.sha256(content).hexdigest()[:24] + (suffix[0] if suffix else ""))
        if not path.is_file() or path.stat().st_size != len(content):
            storage.write_bytes(path, content, sync=False)
        return str(path.absolute())

    return with_audio(item, unpack)
