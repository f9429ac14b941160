"""Finds one subset's and split's files in a downloaded dataset."""

import re
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import yaml

from kobench.core.errors import InputError
from kobench.core.hashing import file_digest, fingerprint
from kobench.core.tables import TABLE_SUFFIXES

_NOT_DATA = ("dataset_info.json", "dataset_infos.json", "dataset_dict.json", "state.json")
_USUAL_SPLITS = ("train", "validation", "valid", "dev", "test")
_SHARD = re.compile(r"[-_]\d+(-of-\d+.*)?$")


class NotInCopy(InputError):
    """A downloaded copy lacks the subset or split that was asked for."""


def copy_files(copy: Path, config: str | None, split: str | None) -> list[Path]:
    """Reads the layout of a Hub repository, of `save_to_disk`, or of files named after their subsets."""
    if copy.is_file():
        return [copy]
    files = table_files(copy)
    if declared := _declared(copy, files, config, split or "test"):
        return declared
    if config:
        files = [path for path in files if config.lower() in _names(path, copy)]
        if not files:
            raise NotInCopy(f"{copy} has no folder or file named {config!r}. Download that subset into it.")
    if chosen := [path for path in files if (split or "test").lower() in _names(path, copy)]:
        return _one_table(chosen, copy)
    # Files that name no split are the split, unless several splits are told apart by name.
    named = [path for path in files if _names(path, copy) & set(_USUAL_SPLITS)]
    unsplit = all(
        _SHARD.sub("", path.stem).lower() in ("data", "metadata", (config or "").lower()) for path in files
    )
    if split and (named or not (unsplit or split in _USUAL_SPLITS)):
        raise NotInCopy(f"{copy} has no {split!r} split{f' of {config}' if config else ''}. Download it.")
    return _one_table(files, copy)


def table_files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise InputError(f"{folder} does not exist. Check the path of the downloaded copy.")
    files = sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in TABLE_SUFFIXES
        and path.name not in _NOT_DATA
        and not any(part.startswith((".", "~$", "cache-")) for part in path.relative_to(folder).parts)
    )
    if not files:
        raise InputError(f"{folder} holds no Parquet, JSONL or CSV file. Check the path.")
    return files


def copy_revision(files: list[Path]) -> str:
    return "files:" + fingerprint(*map(file_digest, files))[:12]


def _names(path: Path, copy: Path) -> set[str]:
    """What a file's place says of its subset and split: `bbh/test-00000-of-00001`, or `bbh-test`."""
    stem = _SHARD.sub("", path.stem).lower()
    folders = (copy.resolve().name, *path.relative_to(copy).parts[:-1])
    halves = re.fullmatch(rf"(.+)[-_.]({'|'.join(_USUAL_SPLITS)})", stem)
    return {stem, path.stem.lower(), *(halves.groups() if halves else ()), *map(str.lower, folders)}


def _one_table(files: list[Path], copy: Path) -> list[Path]:
    """Shards of one table. Reading two tables as one would count items twice, or mix subsets."""
    files = [path for path in files if path.suffix == ".parquet"] or files
    tables = sorted(
        {str(path.relative_to(copy).with_name(_SHARD.sub("", path.stem) or "_")) for path in files}
    )
    if len(tables) > 1 and not all(Path(table).name.isdigit() for table in tables):
        raise InputError(
            f"{copy} holds several tables ({', '.join(tables)[:300]}). Name one subset, split or file."
        )
    return files


def _declared(copy: Path, files: list[Path], config: str | None, split: str) -> list[Path]:
    """The files that the dataset card's `configs` assign to a subset and split."""
    try:
        card: Any = yaml.safe_load((copy / "README.md").read_text(encoding="utf-8").split("---")[1])
        patterns = [
            pattern
            for entry in card["configs"]
            if entry["config_name"] == (config or "default")
            for group in entry["data_files"]
            if group["split"] == split
            for pattern in ([group["path"]] if isinstance(group["path"], str) else group["path"])
        ]
        return [
            path for path in files if any(fnmatch(path.relative_to(copy).as_posix(), p) for p in patterns)
        ]
    except (OSError, LookupError, TypeError, ValueError, RecursionError, yaml.YAMLError):
        return []
