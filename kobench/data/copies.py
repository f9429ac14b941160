"""Finds one subset's and split's files in a downloaded dataset."""

import re
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

from kobench.core.errors import InputError
from kobench.data import MissingData
from kobench.data.tables import TABLE_SUFFIXES, limits
from kobench.data.tables.text import whole_text
from kobench.data.yaml_files import parse_yaml

_NOT_DATA = ("dataset_info.json", "dataset_infos.json", "dataset_dict.json", "state.json")
_USUAL_SPLITS = ("train", "validation", "valid", "dev", "test")
_SHARD = re.compile(r"(?:[-_]|^)\d+(-of-\d+.*)?$")
_NAMELESS = ("", "data", "metadata", "part")


def copy_files(copy: Path, config: str | None, split: str | None) -> list[Path]:
    """Find the files of one subset and split.

    The copy may be laid out as a Hub repository, as by `save_to_disk`, or as files named after their subsets.
    """
    if copy.is_file():
        return [copy]
    wanted = split or "test"
    files = table_files(copy)
    declared = _declared(copy, files, config, wanted)
    if declared:
        return declared
    files = _of_config(files, copy, config)
    chosen = [path for path in files if wanted.lower() in _names(path, copy)]
    if chosen:
        return _one_table(chosen, copy)
    # One table that names no split, or only `test`, stands for any; one that names another split does not.
    others = {_split_of(path, copy, config) for path in files} - {"", "test"}
    if split and others and (split not in _USUAL_SPLITS or others & set(_USUAL_SPLITS)):
        raise MissingData(
            f"{copy} has no {split!r} split, only {', '.join(sorted(others))[:200]}. Download it."
        )
    return _one_table(files, copy)


def copy_splits(copy: Path, config: str | None) -> list[str]:
    """List the splits that a copy holds of one subset."""
    if copy.is_file():
        return ["test"]
    return sorted(
        {_split_of(path, copy, config) or "test" for path in _of_config(table_files(copy), copy, config)}
    )


def named_files(copy: Path, patterns: tuple[str, ...]) -> list[Path]:
    """Find the files of the first pattern that matches any.

    A pattern is a path in the published tree. The copy may be that tree or a folder inside it.
    """
    if copy.is_file():
        return [copy]
    for pattern in patterns:
        parts = PurePosixPath(pattern).parts
        if pattern.startswith("/") or ".." in parts:
            raise InputError(
                f"The file pattern {pattern!r} leads outside the dataset. Give a path inside it."
            )
        for start in range(len(parts)):
            if start == 0 or parts[start - 1] == copy.resolve().name or "*" not in pattern:
                files = sorted(path for path in copy.glob("/".join(parts[start:])) if path.is_file())
                if files:
                    return files
    raise MissingData(f"{copy} has no {patterns[0]}. Download it into that folder.")


def table_files(folder: Path) -> list[Path]:
    """List every table in a folder and below it, without hidden files and those that describe the data."""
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
        raise MissingData(f"{folder} holds no table (Parquet, JSONL, CSV, ...). Check the path.")
    return files


def _of_config(files: list[Path], copy: Path, config: str | None) -> list[Path]:
    chosen = [path for path in files if not config or config.lower() in _names(path, copy)]
    if not chosen:
        raise MissingData(f"{copy} has no folder or file named {config!r}. Download that subset into it.")
    return chosen


def _names(path: Path, copy: Path) -> set[str]:
    """List the names that a file's path gives its subset and split, as in `bbh/test-00000` or `bbh-test`."""
    stem = _SHARD.sub("", path.stem).lower()
    folders = (copy.resolve().name, *path.relative_to(copy).parts[:-1])
    halves = re.fullmatch(rf"(.+)[-_.]({'|'.join(_USUAL_SPLITS)})", stem)
    return {stem, path.stem.lower(), *(halves.groups() if halves else ()), *map(str.lower, folders)}


def _split_of(path: Path, copy: Path, config: str | None) -> str:
    names = (_SHARD.sub("", path.stem), *reversed(path.relative_to(copy).parts[:-1]))
    plain = (name.lower().removeprefix(f"{config}-".lower()) for name in names)
    return next((name for name in plain if name not in (*_NAMELESS, (config or "").lower())), "")


def _one_table(files: list[Path], copy: Path) -> list[Path]:
    """Check that the files are shards of one table, since two tables would repeat items or mix subsets."""
    files = [path for path in files if path.suffix == ".parquet"] or files
    tables = sorted(
        {f"{path.relative_to(copy).parent / _SHARD.sub('', path.stem)}{path.suffix}" for path in files}
    )
    if len(tables) > 1:
        raise InputError(
            f"{copy} holds several tables ({', '.join(tables)[:300]}). Name one subset, split or file."
        )
    return files


def _declared(copy: Path, files: list[Path], config: str | None, split: str) -> list[Path]:
    """Find the files that the dataset card's `configs` assign to a subset and split."""
    readme = copy / "README.md"
    try:
        card = parse_yaml(whole_text(readme, limits.YAML_CHARACTERS).split("---")[1], readme).value
        patterns = [
            pattern
            for entry in card["configs"]
            if str(entry["config_name"]) == (config or "default")
            for group in entry["data_files"]
            if group["split"] == split
            for pattern in ([group["path"]] if isinstance(group["path"], str) else group["path"])
        ]
        return [
            path for path in files if any(fnmatch(path.relative_to(copy).as_posix(), p) for p in patterns)
        ]
    except (OSError, LookupError, TypeError, InputError):
        return []
