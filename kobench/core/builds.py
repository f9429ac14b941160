"""A build folder: what curation drafted, what people decided, and the benchmark that results."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from kobench.core import storage
from kobench.core.errors import InputError
from kobench.core.items import SOURCE_LANGUAGE, Drop, Item, Record, Review

MANIFEST = "build.json"
_REBUILD = "Run the same `kobench curate` command again: finished calls are kept."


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


class BuildManifest(Record):
    format: str = "kobench-build"
    version: int = 1
    name: str
    kind: Literal["translated", "native"]
    language: str
    sources: tuple[SourceInfo, ...] = ()
    # What made the build, such as `llm`, `tts`, `asr` and `seed`. Never a key.
    settings: dict[str, Any] = {}
    notes: tuple[str, ...] = ()
    counts: Counts = Counts()
    # False from the start of a `curate` to its end, so that half a build is never scored.
    complete: bool = False


class Draft(Record):
    """One line of curation's output, before review."""

    item: Item | None = None
    drop: Drop | None = None


class Verdict(Record):
    """What review settled for one item. It lives apart from the drafts, so no rebuild can overwrite it."""

    id: str
    # The `content_hash` of the draft that was reviewed.
    basis: str
    review: Review
    # The item as people left it, where they edited it.
    item: Item | None = None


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
                f"{folder} is not a build: it has no {MANIFEST}. Make one with `kobench curate`."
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

    def drafts(self) -> Iterator[Draft]:
        return storage.read_records(self.folder / "drafts.jsonl", Draft, _REBUILD)

    def verdicts(self) -> dict[str, Verdict]:
        path = self.folder / "verdicts.jsonl"
        if not path.exists():
            return {}
        fix = "Delete it and run `kobench review pull` again."
        return {verdict.id: verdict for verdict in storage.read_records(path, Verdict, fix)}

    def path_of(self, audio: str) -> Path:
        path = (self.folder / audio).resolve()
        if not path.is_relative_to(self.folder.resolve()):
            raise InputError(f"{self.folder}: the audio path {audio!r} leads outside the build. {_REBUILD}")
        return path

    def store_audio(self, content: bytes, suffix: str) -> str:
        """Keep a clip under a name made from its bytes, never from an id, and return its relative path."""
        name = hashlib.sha256(content).hexdigest()[:24]
        relative = f"audio/{name[:2]}/{name}{suffix}"
        path = self.folder / relative
        if not path.is_file() or path.stat().st_size != len(content):
            storage.write_bytes(path, content, sync=False)
        return relative

    @contextmanager
    def drafting(self, manifest: BuildManifest) -> Iterator["DraftWriter"]:
        """Replace the drafts with what the block adds, then publish. Hold the folder's lock around it."""
        if (self.folder / "run.json").exists():
            raise InputError(f"{self.folder} holds a run. Choose another --out.")
        if self.is_at(self.folder):
            self._check_same_target(manifest)
        self._save(manifest.replace(complete=False))
        with storage.replacing(self.folder / "drafts.jsonl") as file:
            writer = DraftWriter(file.write, list(manifest.notes))
            yield writer
        self._save(manifest.replace(notes=tuple(writer.notes), complete=False))
        self.publish()

    def save_verdicts(self, verdicts: dict[str, Verdict]) -> Counts:
        """Replace the verdicts, then publish. Hold the folder's lock around it."""
        storage.write_records(self.folder / "verdicts.jsonl", verdicts.values())
        return self.publish()

    def publish(self) -> Counts:
        """Write the benchmark from the drafts and the verdicts."""
        manifest = self.manifest()
        kept = dropped = flagged = 0
        with (
            storage.replacing(self.folder / "items.jsonl") as items,
            storage.replacing(self.folder / "dropped.jsonl") as drops,
        ):
            for outcome in self._reviewed(manifest):
                (items if isinstance(outcome, Item) else drops).write(storage.json_line(outcome))
                if outcome.language != manifest.language:
                    continue
                if isinstance(outcome, Drop):
                    dropped += 1
                else:
                    kept += 1
                    flagged += needs_review(outcome)
        counts = Counts(items=kept, dropped=dropped, flagged=flagged)
        self._save(manifest.replace(counts=counts, complete=True))
        return counts

    def _reviewed(self, manifest: BuildManifest) -> Iterator[Item | Drop]:
        verdicts = self.verdicts()
        # An English item is in a build only to be compared, so it leaves with its rejected translation.
        unpaired = self._rejected_sources(verdicts) if manifest.kind == "translated" else set()
        for draft in self.drafts():
            record = draft.item or draft.drop
            assert record is not None
            outcome = _apply(record, verdicts.get(record.id))
            orphaned = outcome.language == SOURCE_LANGUAGE and outcome.source_id in unpaired
            if orphaned and isinstance(outcome, Item):
                outcome = Drop.of(outcome, "review", "pair_rejected", "Its translation was rejected.")
            yield outcome

    def _rejected_sources(self, verdicts: dict[str, Verdict]) -> set[str]:
        if not any(verdict.review.status == "rejected" for verdict in verdicts.values()):
            return set()
        items = (draft.item for draft in self.drafts() if draft.item and draft.item.id in verdicts)
        return {item.source_id for item in items if isinstance(_apply(item, verdicts[item.id]), Drop)}

    def _check_same_target(self, manifest: BuildManifest) -> None:
        old = self.manifest()
        if (old.kind, old.language) != (manifest.kind, manifest.language):
            raise InputError(
                f"{self.folder} holds a {old.kind} build in {old.language}. Choose another --out."
            )

    def _save(self, manifest: BuildManifest) -> None:
        storage.write_json(self.folder / MANIFEST, manifest.model_dump(mode="json"))


@dataclass(frozen=True)
class DraftWriter:
    _write: Callable[[bytes], object]
    # Things that the build's author should know, such as a capability that was skipped.
    notes: list[str]

    def add(self, outcome: Item | Drop) -> None:
        draft = Draft(item=outcome) if isinstance(outcome, Item) else Draft(drop=outcome)
        self._write(storage.json_line(draft))


def needs_review(item: Item) -> bool:
    """Whether an item carries a doubt that no current review has settled."""
    if item.review is None:
        return bool(item.flags)
    # An edit is checked afresh, so flags on an edited item are new ones.
    return item.review.stale or (item.review.status == "edited" and bool(item.flags))


def _apply(record: Item | Drop, verdict: Verdict | None) -> Item | Drop:
    if verdict is None:
        return record
    stale = isinstance(record, Drop) or record.content_hash() != verdict.basis
    review = verdict.review.replace(stale=stale)
    item = verdict.item or record
    if isinstance(item, Drop):
        return item
    item = item.evolve("review", review.model_dump(mode="json", exclude_defaults=True), review=review)
    if review.status == "rejected" and not stale:
        return Drop.of(item, "review", "rejected", review.reason or "Rejected in review.")
    return item
