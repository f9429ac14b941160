"""A release folder: a Hugging Face dataset that also keeps each item whole."""

import hashlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from kobench.core import storage
from kobench.core.builds import SourceInfo
from kobench.core.errors import InputError
from kobench.core.hashing import file_digest
from kobench.core.items import Item, Record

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
