"""Writes items as Parquet that `datasets` opens, a few rows at a time."""

import json
import re
from functools import cache
from pathlib import Path
from typing import Any, Self

import pyarrow
import pyarrow.parquet

from kobench.core.builds import needs_review
from kobench.core.hashing import fingerprint
from kobench.core.items import Item
from kobench.core.verdicts import key_was_edited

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
    """A subset's name as the Hub takes it. `default` holds every subset."""
    name = re.sub(r"[<>:/\\|?*\s]+", "_", subset)
    return name if name == subset != "default" else f"{name}_{fingerprint(subset)[:4]}"


def stem_of(split: str, subset: str) -> str:
    """How a subset's files begin. The hash keeps apart names that a file system would not."""
    plain = re.sub("[^a-z0-9]+", "_", subset.lower())[:40]
    return (
        f"{split}-{plain if plain == subset else f'{plain}_{fingerprint(subset)[:6]}'}" if subset else split
    )


class ShardWriter:
    """The files of one split of one subset."""

    def __init__(self, folder: Path, stem: str) -> None:
        self._folder, self._stem, self._schema = folder, stem, _schema()
        self.paths: list[Path] = []
        self._writer: Any = None
        self._rows: list[dict[str, Any]] = []
        self._waiting = self._written = 0

    def add(self, item: Item, clips: dict[str, bytes]) -> None:
        """`clips` holds the bytes of each audio name in the item."""
        audio = {name: {"bytes": content, "path": name} for name, content in clips.items()}
        seconds = item.metadata.get("seconds")
        arguments = [constraint.arguments for constraint in item.constraints]
        self._rows.append(
            {
                **item.model_dump(include={"id", "source_id", "language", "task", "subset", "question"}),
                **item.model_dump(
                    include={"instruction", "options", "options_spoken", "voice", "meaning_changed"}
                ),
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
            self.paths.append(self._folder / f"{self._stem}-{len(self.paths):05d}.parquet")
            self._writer = pyarrow.parquet.ParquetWriter(self.paths[-1], self._schema)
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
