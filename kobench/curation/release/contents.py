"""What a release holds: the items that are fit, without names or folders, as Parquet for `datasets`."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Self

import pyarrow
import pyarrow.parquet

from kobench.core.builds import FLAGGED, Build, hold_reason, needs_review
from kobench.core.errors import KobenchError
from kobench.core.hashing import fingerprint
from kobench.core.items import Item
from kobench.core.secrets import redact
from kobench.core.verdicts import key_was_edited


@dataclass(frozen=True)
class ReleasedItems:
    """The items of a build that go into a release."""

    build: Build
    # The reason for each `source_id` that stays out. Both languages go together, so that pairs stay whole.
    held_back: dict[str, str]

    @classmethod
    def of(cls, build: Build, include_flagged: bool) -> "ReleasedItems":
        """Choose a build's items for a release, and raise if none is fit."""
        held_back, sources = {}, set()
        for item in build.items():
            sources.add(item.source_id)
            if reason := _reason(item, include_flagged):
                held_back[item.source_id] = reason
        if not sources:
            raise KobenchError(f"{build.folder} has no items to release. Its dropped.jsonl says why.")
        selection = cls(build, held_back)
        if len(held_back) == len(sources):
            advice = "Use `kobench review push`"
            if FLAGGED in held_back.values():
                advice += ", or release the flagged ones with --include-flagged"
            raise KobenchError(f"Every item is held back: {selection.summary()}. {advice}.")
        return selection

    def items(self) -> Iterator[Item]:
        return (item for item in self.build.items() if item.source_id not in self.held_back)

    def reasons(self) -> Counter[str]:
        """Count the target language's held-back items by reason. One question may have several."""
        language = self.build.manifest().language
        items = (item for item in self.build.items() if item.source_id in self.held_back)
        counts = Counter(item.source_id for item in items if item.language == language)
        reasons: Counter[str] = Counter()
        for source_id, reason in self.held_back.items():
            reasons[reason] += max(counts[source_id], 1)
        return reasons

    def summary(self) -> str:
        return ", ".join(f"{count:,} {reason}" for reason, count in self.reasons().most_common())


def _reason(item: Item, include_flagged: bool) -> str | None:
    """Say why an item stays out: for a reason that `eval` shares, or one that only a release has."""
    if reason := hold_reason(item, include_flagged=True):
        return reason
    if not item.audio or not all(turn.audio for turn in item.turns):
        return "without audio"
    if needs_review(item) and item.has_estimated_key:
        return "with an estimated key that nobody reviewed"
    return hold_reason(item, include_flagged)


_EMAIL = re.compile(
    r"(?<![\w.+-])[\w.+-]+@(?!https?:)[^\W\d][\w-]*(?:\.[\w-]+)+|(?<![\w.+-])[\w.+-]+@localhost\b"
)
# The folders of a path within a text: from a root, a drive, a share or a file: URL, up to the last separator.
_ROOT = r"file://[\w.-]*/|(?<![\w/.<)])(?:~|\.\.?)?/|\b[A-Za-z]:[\\/]|\\\\(?=\w)"
_FOLDERS = re.compile(rf"(?:{_ROOT})(?:[^\s/\\'\"]+(?: [^\s/\\'\"]+){{0,3}}[\\/])+")
# The folders of a text that is a path and nothing else, or a model's spec with one. These may have any name.
_FOLDERS_OF_WHOLE = re.compile(
    r"\A((?:[\w-]{2,}:)?)(?:/(?=[^\s/])|[A-Za-z]:[\\/])(?:[^/\\\n]+[\\/])*(?=[^\s/\\])"
)
_SERVER = re.compile(r"@?https?://\S+")


@dataclass
class Anonymizer:
    """Takes names, addresses and folders out of records. Each reviewer gets one number for the release."""

    _numbers: dict[str, int] = field(default_factory=dict)

    def item(self, item: Item) -> Item:
        """Clean the records about an item. What it asks and answers is never changed."""
        for name in _reviewers_of(item):
            self._alias(name)
        records = item.model_dump(mode="json", include={"history", "flags", "review"})
        cleaned = self.value(records) | {"metadata": self.value(item.metadata, keep_links=True)}
        cleaned |= {
            name: _name_without_folders(getattr(item, name)) for name in ("id", "source_id", "subset")
        }
        if item.voice:
            cleaned["voice"] = self.text(item.voice)
        if item.check:
            cleaned["check"] = item.check.replace(asr=self.text(item.check.asr))
        cleaned["turns"] = [
            turn.replace(check=turn.check.replace(asr=self.text(turn.check.asr))) if turn.check else turn
            for turn in item.turns
        ]
        return Item.model_validate(dict(item) | cleaned)

    def value(self, value: Any, keep_links: bool = False) -> Any:
        """Clean every text in a JSON value. `keep_links` leaves web addresses in."""
        if isinstance(value, dict):
            return {
                self.value(key, keep_links): self.value(member, keep_links) for key, member in value.items()
            }
        if isinstance(value, list | tuple):
            return [self.value(member, keep_links) for member in value]
        return self.text(value, keep_links) if isinstance(value, str) else value

    def text(self, text: str, keep_links: bool = False) -> str:
        """Replace people in a text with numbers, and remove folders, keys and servers' addresses."""
        if text in self._numbers:
            return self._alias(text)
        if not keep_links:
            text = _SERVER.sub("", redact(text))
        text = _EMAIL.sub(lambda address: self._alias(address[0]), text)
        return _FOLDERS.sub("", _FOLDERS_OF_WHOLE.sub(r"\1", text))

    def _alias(self, name: str) -> str:
        return f"person-{self._numbers.setdefault(name, len(self._numbers) + 1)}"


def _reviewers_of(item: Item) -> list[str]:
    """List everyone who reviewed an item, also in the earlier rounds that only its history shows."""
    names = list(item.review.reviewers) if item.review else []
    for event in item.history:
        if event.stage == "review":
            names += event.detail.get("reviewers", ())
    return names


def _name_without_folders(name: str) -> str:
    """Shorten an id that is a file's whole path. A hash of the folders keeps two such ids apart."""
    folders = _FOLDERS_OF_WHOLE.match(name)
    return f"{fingerprint(folders[0])[:6]}-{name[folders.end() :]}" if folders else name


# With more subsets than this, a release is one configuration: each holds a file open and rows in memory.
MOST_CONFIGS = 100
_SHARD_BYTES = 400 << 20
_GROUP_BYTES = 16 << 20
_GROUP_ROWS = 100
_LABELS = ("speaker", "gender", "age", "dialect", "noise", "honorific")


@cache
def _schema() -> Any:
    from datasets import Audio, Features, List, Value

    text = Value("string")
    # Left encoded, since decoding in `datasets` needs torch.
    audio = Audio(decode=False)
    columns = {
        **dict.fromkeys(("id", "source_id", "language", "task", "subset", "question", "instruction"), text),
        "options": List(text),
        "options_spoken": Value("bool"),
        "answer": List(text),
        "instruction_id_list": List(text),
        "kwargs": text,
        "audio": audio,
        "extra_audio": List(audio),
        "seconds": Value("float32"),
        **dict.fromkeys(("voice", *_LABELS), text),
        **dict.fromkeys(("flagged", "key_corrected", "meaning_changed"), Value("bool")),
        "item": text,
    }
    return Features(columns).arrow_schema


def has_corrected_key(item: Item) -> bool:
    """Say whether the agents' audit or a reviewer replaced the answer that the item was built with."""
    audited = any(
        event.stage == "audit" and event.detail.get("decision") == "accepted" for event in item.history
    )
    return audited or key_was_edited(item)


def config_name(subset: str) -> str:
    """Spell a subset's name as the Hub takes it. `default` is kept for all subsets together."""
    name = re.sub(r"[<>:/\\|?*\s]+", "_", subset)
    is_usable = name == subset and name != "default"
    return name if is_usable else f"{name}_{fingerprint(subset)[:4]}"


def stem_of(split: str, subset: str) -> str:
    """Return how a subset's file names begin. A hash keeps apart names that a file system would not."""
    if not subset:
        return split
    plain = re.sub("[^a-z0-9]+", "_", subset.lower())[:40]
    if plain != subset:
        plain += f"_{fingerprint(subset)[:6]}"
    return f"{split}-{plain}"


class ShardWriter:
    """Writes one split of one subset as Parquet files, a few rows at a time."""

    def __init__(self, folder: Path, stem: str) -> None:
        self._folder, self._stem, self._schema = folder, stem, _schema()
        self._shards = 0
        self._writer: Any = None
        self._rows: list[dict[str, Any]] = []
        self._waiting = self._written = 0

    def add(self, item: Item, clips: dict[str, bytes]) -> None:
        """Add an item's row. `clips` holds the bytes of each audio name in the item."""
        audio = {name: {"bytes": content, "path": name} for name, content in clips.items()}
        seconds = item.metadata.get("seconds")
        arguments = [constraint.arguments for constraint in item.constraints]
        self._rows.append(
            {
                # The schema drops the fields that are not columns.
                **dict(item),
                "answer": item.answers,
                "instruction_id_list": [constraint.type for constraint in item.constraints],
                "kwargs": json.dumps(arguments, ensure_ascii=False) if arguments else None,
                "key_corrected": has_corrected_key(item),
                "audio": audio.get(item.audio or ""),
                "extra_audio": [clip for name, clip in audio.items() if name != item.audio],
                "seconds": seconds if isinstance(seconds, int | float) else None,
                **{name: str(value) for name in _LABELS if (value := item.metadata.get(name)) is not None},
                "flagged": needs_review(item),
                "item": item.model_dump_json(exclude_defaults=True),
            }
        )
        self._waiting += sum(map(len, clips.values()))
        if self._waiting >= _GROUP_BYTES or len(self._rows) >= _GROUP_ROWS:
            self._flush()

    def _flush(self) -> None:
        if self._writer is None:
            path = self._folder / f"{self._stem}-{self._shards:05d}.parquet"
            self._writer = pyarrow.parquet.ParquetWriter(path, self._schema)
            self._shards += 1
        self._writer.write_table(pyarrow.Table.from_pylist(self._rows, self._schema))
        self._written += self._waiting
        self._rows, self._waiting = [], 0
        if self._written >= _SHARD_BYTES:
            self._writer.close()
            self._writer, self._written = None, 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        try:
            if self._rows and error is None:
                self._flush()
        finally:
            if self._writer is not None:
                self._writer.close()
