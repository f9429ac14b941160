"""Datasets on the Hugging Face Hub: streamed row by row, or fetched as files."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from kobench.core.content import cache_home
from kobench.core.errors import KobenchError
from kobench.data import MissingData
from kobench.data.tables import Row, limits

HUB_ID = re.compile(r"[A-Za-z0-9][\w.-]*/[\w.-]+")
# The `block` of the rows that come after `_SURVEY_BYTES`. A sample reads on into them only to fill its limit.
PAST_SURVEY = "past the survey"
_SURVEY_BYTES = 32 * limits.MIB
_ROWS_AT_ONCE = 16
_USE_A_COPY = "To work offline, download the dataset and give its folder with --data."

# A row's cells, and the name of the Parquet row group that holds its audio, if one does.
_Cells = tuple[dict[str, Any], str]


@cache
def commit(name: str, revision: str | None) -> str:
    """Find the commit that a revision names now, so that every pass reads the same data."""
    if revision and re.fullmatch(r"[0-9a-f]{40}", revision):
        return revision
    from huggingface_hub import HfApi

    with _explained(name):
        return HfApi().dataset_info(name, revision=revision, timeout=20).sha or ""


def split_names(name: str, config: str | None, revision: str) -> list[str]:
    """List the splits of one configuration of a dataset."""
    return sorted(map(str, _builder(name, config, revision).config.data_files))


def stream(
    name: str, config: str | None, revision: str, split: str | None, wants_audio: Callable[[int], bool]
) -> Iterator[Row]:
    """Read a split's rows, only as far as the caller does. Without a split, read `test` or the only one.

    `wants_audio` says, by a row's index, whether to download its audio. Other rows may lack theirs.
    """
    builder = _builder(name, config, revision)
    splits = split_names(name, config, revision)
    label = " ".join(filter(None, (name, config, split)))
    if split is None:
        split = splits[0] if len(splits) == 1 else "test"
    if split not in splits:
        raise MissingData(f"{name} has no split {split!r}. Choose one of: {', '.join(splits)}.")
    files = builder.config.data_files[split]
    if builder.name == "parquet" and all(file.startswith("hf://") for file in files):
        rows = _parquet_cells(files, wants_audio)
    else:
        rows = _streamed_cells(builder, split)
    # A row from the Hub can name no local file: this folder holds nothing.
    nowhere = cache_home("no-files")
    surveyed = 0
    with _explained(label):
        for index, (cells, row_group) in enumerate(rows):
            block = row_group if surveyed < _SURVEY_BYTES else PAST_SURVEY
            surveyed += _size(cells, with_audio=not row_group)
            if wants_audio(index):
                cells = {column: _with_linked_clip(value, name) for column, value in cells.items()}
            row = Row.of(f"{label}, row {index + 1}", cells.items(), nowhere)
            yield replace(row, root=nowhere, block=block)


@cache
def download(name: str, revision: str | None, pattern: str) -> Path:
    """Fetch some of a dataset's files, and return its folder in the Hub's cache."""
    from huggingface_hub import snapshot_download

    with _explained(name):
        return Path(snapshot_download(name, repo_type="dataset", revision=revision, allow_patterns=pattern))


def file_if_present(name: str, commit: str, path: str) -> Path | None:
    """Fetch one file of a dataset into the Hub's cache. Returns None if the dataset has no such file."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import RemoteEntryNotFoundError

    # The cache also remembers that a file is absent, so a pinned dataset opens again offline.
    cached = try_to_load_from_cache(name, path, revision=commit, repo_type="dataset")
    if cached is not None:
        return Path(cached) if isinstance(cached, str) else None
    with _explained(name), suppress(RemoteEntryNotFoundError):
        return Path(hf_hub_download(name, path, repo_type="dataset", revision=commit))
    return None


@cache
def _builder(name: str, config: str | None, revision: str) -> Any:
    """Ask `datasets` which files hold each split, and in what format."""
    import datasets

    with _explained(" ".join(filter(None, (name, config)))):
        return datasets.load_dataset_builder(name, config, revision=revision)


def _streamed_cells(builder: Any, split: str) -> Iterator[_Cells]:
    # With decoding threads or with features, `datasets` would encode and decode the audio, which needs torch.
    builder.config.decode_num_threads = None
    rows = builder.as_streaming_dataset(split)
    rows.info.features = None
    for cells in rows:
        yield cells, ""


def _parquet_cells(files: list[str], wants_audio: Callable[[int], bool]) -> Iterator[_Cells]:
    """Read Parquet files by row group, and only the text columns of groups whose audio is not wanted.

    The Parquet reader of `datasets` is not used, because it reads ahead in threads: it downloads rows that
    nobody asked for, and it aborts a process that exits meanwhile.
    """
    start = 0
    for url in files:
        file = _remote_parquet(url)
        for group in range(file.metadata.num_row_groups):
            end = start + file.metadata.row_group(group).num_rows
            if any(map(wants_audio, range(start, end))):
                table, unread = file.read(group), {}
            else:
                table, unread = file.read_text(group), dict.fromkeys(file.audio_columns, b"unread")
            row_group = f"{url}#{group}" if file.audio_columns else ""
            for batch in table.to_batches(_ROWS_AT_ONCE):
                for cells in batch.to_pylist():
                    yield cells | unread, row_group
            start = end


class _RemoteParquet:
    """A Parquet file on the Hub, read with range requests on the calling thread alone."""

    def __init__(self, url: str) -> None:
        import pyarrow.parquet
        from huggingface_hub import HfFileSystem

        self._url = url
        with HfFileSystem().open(url, cache_type="none") as file:
            self.metadata = pyarrow.parquet.read_metadata(file)
        schema = self.metadata.schema.to_arrow_schema()
        self.audio_columns = [field.name for field in schema if re.search("binary|array:", str(field.type))]
        self._text_columns = [name for name in schema.names if name not in self.audio_columns]
        self._texts: dict[int, Any] = {}

    def read_text(self, group: int) -> Any:
        """Read a row group without its audio. A sample passes over these twice, so they are kept."""
        if group not in self._texts:
            self._texts[group] = self.read(group, self._text_columns)
        return self._texts[group]

    def read(self, group: int, columns: list[str] | None = None) -> Any:
        """Download one row group, or some of its columns."""
        import pyarrow.parquet
        from huggingface_hub import HfFileSystem

        chunks = map(self.metadata.row_group(group).column, range(self.metadata.num_columns))
        texts = (chunk for chunk in chunks if chunk.path_in_schema.split(".")[0] in self._text_columns)
        # Reading ahead by this much fetches neighbouring text columns in one request.
        text_bytes = max(1, sum(chunk.total_compressed_size for chunk in texts))
        with HfFileSystem().open(self._url, block_size=text_bytes, cache_type="readahead") as file:
            parquet = pyarrow.parquet.ParquetFile(file, metadata=self.metadata, pre_buffer=False)
            return parquet.read_row_group(group, columns, use_threads=False)


_remote_parquet = lru_cache(maxsize=64)(_RemoteParquet)


def _size(value: Any, *, with_audio: bool) -> int:
    """Estimate how many bytes a row or a cell took to download."""
    if isinstance(value, dict):
        if not with_audio and ("bytes" in value or "array" in value):
            return 0
        value = list(value.values())
    if isinstance(value, list):
        return sum(_size(member, with_audio=with_audio) for member in value)
    if isinstance(value, str) or (isinstance(value, bytes) and with_audio):
        return len(value)
    return 0


def _with_linked_clip(value: Any, name: str) -> Any:
    """Fetch a clip that is a file of the same dataset instead of being embedded."""
    path = value.get("path") if isinstance(value, dict) and not value.get("bytes") else value
    if not isinstance(path, str):
        return value
    if not path.startswith(f"hf://datasets/{name}@") or ".." in path.split("/") or "::" in path:
        return value
    from huggingface_hub import HfFileSystem

    return {"bytes": HfFileSystem().read_bytes(path), "path": path.rpartition("/")[2]}


@contextmanager
def _explained(name: str) -> Iterator[None]:
    """Turn the errors of `datasets` and its HTTP and file libraries into ones that name the fix."""
    try:
        yield
    except KobenchError:
        raise
    except Exception as error:
        reason = " ".join(str(error).split())[:300].rstrip(".")
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status in (401, 403, 404) or isinstance(error, ValueError | FileNotFoundError):
            raise MissingData(
                f"The dataset {name} cannot be opened: {reason}. Check its name and revision, "
                f"and set HF_TOKEN if it is gated. {_USE_A_COPY}"
            ) from None
        raise KobenchError(
            f"The dataset {name} cannot be fetched from the Hub: {reason}. {_USE_A_COPY}"
        ) from None
