"""The one route from what a user typed to rows: a shipped name, a YAML file, a path or a Hub id.

It also finds the files of one subset and split in a downloaded copy.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from difflib import get_close_matches
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path, PurePosixPath

from kobench.core.builds import Build, Release
from kobench.core.errors import InputError
from kobench.core.hashing import file_digest, fingerprint
from kobench.data import MissingData, ReadOptions, hub
from kobench.data.audio_paths import as_on_disk, extracted
from kobench.data.layouts.definitions import (
    ALL_SPLITS,
    PLAIN,
    Definition,
    read_definition,
    shipped,
    shipped_names,
)
from kobench.data.tables import TABLE_SUFFIXES, Row, check_size, limits, read_table, with_columns
from kobench.data.tables.rows import Position
from kobench.data.tables.text import encoding_of, text_lines, whole_text
from kobench.data.yaml_files import parse_yaml
from kobench.languages.detect import language_code

_CLIP_SUFFIXES = (".wav", ".flac")

_NOT_DATA = ("dataset_info.json", "dataset_infos.json", "dataset_dict.json", "state.json")
_USUAL_SPLITS = ("train", "validation", "valid", "dev", "test")
_SHARD = re.compile(r"(?:[-_]|^)\d+(-of-\d+.*)?$")
_NAMELESS = ("", "data", "metadata", "part")


@dataclass(frozen=True)
class Dataset:
    """One subset's rows, wherever they are: on the Hub, or in a file or folder."""

    definition: Definition
    # The file or folder that holds the rows. None for a dataset that is read from the Hub.
    copy: Path | None = None
    needs_audio: bool = True
    # A user's own table may name clips anywhere. A downloaded one may not.
    trusted: bool = False
    # The values of a table's `subset` column to keep.
    only: tuple[str, ...] = ()
    # If given, all other rows are skimmed: their audio is neither downloaded nor looked for.
    rows_in_full: frozenset[Position] | None = None

    @property
    def language(self) -> str:
        return self.definition.language or ""

    @property
    def is_streamed(self) -> bool:
        return self.copy is None and not self.definition.files

    def skimmed(self) -> "Dataset":
        """Give the same dataset for a pass that needs only its text."""
        return replace(self, rows_in_full=frozenset())

    def splits(self) -> list[str | None]:
        """List the splits that the definition reads. None stands for the dataset's default split."""
        source, config = self.definition.source, self.definition.config
        if self.definition.split != ALL_SPLITS:
            return [self.definition.split]
        if self.copy is not None:
            return [*_copy_splits(self.copy, config)]
        return [*hub.split_names(source, config, self.revision)]

    def rows(self, split: str | None = None) -> Iterator[Row]:
        """Read every split's rows, or one split's, with the columns named as the definition maps them."""
        splits = [split] if split else self.splits()
        rows = (row for name in splits for row in self._rows(name))
        return with_columns(rows, self.definition.columns)

    def files(self) -> list[Path]:
        """List the local files that hold the rows. Raises `MissingData` if the copy lacks them."""
        return [path for split in self.splits() for path in self._files(split)]

    @cached_property
    def revision(self) -> str:
        """The Hub dataset's commit, or a digest of the local files. Raises `MissingData` if there is none."""
        definition = self.definition
        if self.copy is not None:
            names = [
                path.name if path.suffix in _CLIP_SUFFIXES else file_digest(path) for path in self.files()
            ]
            return "files:" + fingerprint([*names, *definition.sheets])[:12]
        if not hub.HUB_ID.fullmatch(definition.source):
            raise MissingData(
                f"{definition.group} is not fetched from the Hub. Get it from {definition.source} "
                "and give its folder with --data."
            )
        return self._commit

    @cached_property
    def _folder(self) -> Path:
        """The copy, or the download of the files that the definition names and of the clips beside them."""
        if self.copy is not None:
            return self.copy
        definition = self.definition
        pattern = definition.files[0]
        if not definition.archive:
            pattern = f"{Path(pattern).parent}/*".removeprefix("./")
        return hub.download(definition.source, self._commit, pattern)

    @property
    def _commit(self) -> str:
        return hub.commit(self.definition.source, self.definition.revision)

    def _extracted_clips(self) -> Path | None:
        """Unpack the archive in which the dataset keeps its clips, unless the user has, or none is needed."""
        name = self.definition.archive
        if not name or not self.needs_audio or self.rows_in_full == frozenset():
            return None
        if self.copy is None:
            hub.download(self.definition.source, self._commit, name)
        archive = self._files(None)[0].parent / name
        if not archive.is_file() or (archive.parent / "audio").is_dir():
            return None
        return extracted(archive)

    def _files(self, split: str | None) -> list[Path]:
        """Find the local files of one split, refusing any that is over the size limit."""
        definition = self.definition
        try:
            if definition.files:
                files = _named_files(self._folder, definition.files)
            else:
                files = copy_files(self._folder, definition.config, split)
        except MissingData as error:
            raise MissingData(f"{error} {definition.if_missing}".strip()) from None
        # They are hashed before they are read, which would take long only to end in a refusal.
        for path in files:
            check_size(path)
        return files

    def _rows(self, split: str | None) -> Iterator[Row]:
        """Read one split's rows, and tell each where its clips are and whether to read them."""

        def is_read_in_full(index: int) -> bool:
            return self.rows_in_full is None or (split, index) in self.rows_in_full

        definition = self.definition
        clips = root = None
        if self.is_streamed:
            rows = hub.stream(definition.source, definition.config, self._commit, split, is_read_in_full)
        else:
            rows = (row for path in self._files(split) for row in self.rows_of(path, definition.header))
            clips = self._extracted_clips()
            if not self.trusted:
                root = self._folder if self._folder.is_dir() else self._folder.parent
        for index, row in enumerate(rows):
            yield replace(
                row,
                folder=clips or row.folder,
                root=clips or root or row.root,
                needs_audio=self.needs_audio,
                position=(split, index),
                is_skimmed=not is_read_in_full(index),
            )

    def rows_of(self, path: Path, header: tuple[str, ...]) -> Iterator[Row]:
        """Read one file. In a list with no header line, such as Kaldi's, the last column takes the rest."""
        definition = self.definition
        if path.suffix in _CLIP_SUFFIXES and definition.files:
            yield Row.of(str(path), [("audio", path.name), ("answer", path.parent.name)], path.parent)
        elif header and path.suffix not in TABLE_SUFFIXES:
            for number, line in enumerate(text_lines(path, encoding_of(path, definition.encoding)), start=1):
                if line.strip():
                    cells = line.rstrip("\n").split(definition.separator, len(header) - 1)
                    yield Row.of(f"{path}, row {number}", zip(header, cells, strict=False), path.parent)
        else:
            yield from read_table(path, ReadOptions(encoding=definition.encoding, sheets=definition.sheets))


def revision_of(datasets: Iterable[Dataset]) -> str:
    """Give the revision that the datasets share, or a digest of their different ones."""
    revisions = list(dict.fromkeys(dataset.revision for dataset in datasets))
    return revisions[0] if len(revisions) == 1 else f"files:{fingerprint(revisions)[:12]}"


@dataclass(frozen=True)
class NamedData:
    """What a name that the user typed stands for: a definition, and the user's options for reading it."""

    definition: Definition
    reading: ReadOptions
    # The file or folder that was named, unless it is a YAML file.
    path: Path | None = None
    # The folder of a user's YAML file, which its `source` is relative to.
    folder: Path | None = None
    # Named by a path or a Hub id alone, with no YAML file to describe it.
    is_bare: bool = False

    @property
    def parts(self) -> list[Definition]:
        """The definitions of the subsets that were asked for, or of all, with the user's options applied."""
        whole, reading, subsets = self.definition, self.reading, dict.fromkeys(self.reading.subsets)
        if whole.subsets or whole.layout != PLAIN:
            by_default = [part for part in whole.parts() if not part.only_if_named]
            parts = [whole.part(subset) for subset in subsets] or by_default
        elif self.is_bare and not (self.path and self.path.is_file()):
            parts = [whole.replace(name=f"{whole.name}/{name}", config=name) for name in subsets] or [whole]
        else:
            parts = [whole]
        options = {name: getattr(reading, name) for name in ("revision", "split", "encoding", "sheets")}
        return [
            part.replace(
                **{name: value for name, value in options.items() if value},
                columns={**part.columns, **reading.columns},
                language=part.language and language_code(part.language),
            )
            for part in parts
        ]

    def dataset(self, part: Definition, *, needs_audio: bool = True, alone: bool = True) -> Dataset:
        """Locate one subset's rows. With `alone`, `--data` serves no other dataset and may be its copy."""
        named_path, data = self.path, self.reading.data
        if self.folder is not None:
            named_path = as_on_disk(self.folder / Path(part.source).expanduser())
            if named_path is None and data is None and not _is_hub_id(part.source):
                raise InputError(
                    f"The source of {part.name}, {self.folder / part.source}, does not exist. Correct it."
                )
        copy = named_path or (data and _copy_of(part, data, alone))
        only = () if part.subset else self.reading.subsets
        return Dataset(part, copy, needs_audio, trusted=bool(named_path and named_path.is_file()), only=only)


def find(name: str, reading: ReadOptions, *, any_folder: bool = True) -> NamedData:
    """Work out what a name stands for.

    A file, a build or a release wins over a shipped benchmark of the same name. With `any_folder`, so does
    any other folder.
    """
    if reading.data is not None and not reading.data.exists():
        raise InputError(f"{reading.data} does not exist. Check the path given with --data.")
    path = as_on_disk(Path(name).expanduser()) if name else None
    group, _, subset = name.partition("/")
    path_wins = path and (any_folder or path.is_file() or Build.is_at(path) or Release.is_at(path))
    if group.lower() in shipped_names() and (reading.data or not path_wins):
        return NamedData(shipped(group.lower()), replace(reading, subsets=(subset,)) if subset else reading)
    if path is not None and path.suffix.lower() in (".yaml", ".yml"):
        return NamedData(read_definition(path), reading, folder=path.parent)
    if path is not None:
        stem = path.resolve().name if path.is_dir() else path.stem
        return NamedData(Definition(name=stem, source=str(path)), reading, path, is_bare=True)
    similar = get_close_matches(group.lower(), shipped_names(), n=1, cutoff=0.85 if subset else 0.6)
    if _is_hub_id(name) and (reading.data or not (similar or Path(group).is_dir())):
        return NamedData(Definition(name=subset, source=name), reading, is_bare=True)
    hint = f"Did you mean {similar[0]}? " if similar and "." not in name else ""
    raise InputError(
        f"{name} does not exist. {hint}Give a file, a folder, a Hub id such as org/name, "
        "or a name from `kobench list`, such as voicebench."
    )


def _is_hub_id(name: str) -> bool:
    return bool(hub.HUB_ID.fullmatch(name)) and Path(name).suffix.lower() not in (*TABLE_SUFFIXES, ".yaml")


def _copy_of(part: Definition, data: Path, alone: bool) -> Path:
    """Find a dataset's copy: a folder in `data` that is named after it, or else `data` itself."""
    names = {part.group.lower(), part.source.rstrip("/").rpartition("/")[2].lower()}
    if data.is_file() or data.resolve().name.lower() in names:
        return data
    inside = sorted(data.iterdir())
    if hub.HUB_ID.fullmatch(part.source):
        inside.append(data / part.source)
    for path in inside:
        if path.name.lower() in names and path.is_dir():
            return path
    if alone or part.files:
        return data
    raise MissingData(f"{data} has no folder named {part.group}. Download {part.source} into one.")


def copy_files(copy: Path, config: str | None, split: str | None) -> list[Path]:
    """Find the files of one subset and split.

    The copy may be laid out as a Hub repository, as by `save_to_disk`, or as files named after their subsets.
    """
    if copy.is_file():
        return [copy]
    wanted = split or "test"
    files = table_files(copy)
    declared = _files_in_card(copy, files, config, wanted)
    if declared:
        return declared
    files = _of_config(files, copy, config)
    chosen = [path for path in files if wanted.lower() in _names_in_path(path, copy)]
    if chosen:
        return _one_table(chosen, copy)
    # One table that names no split, or only `test`, stands for any; one that names another split does not.
    others = {_split_of(path, copy, config) for path in files} - {"", "test"}
    if split and others and (split not in _USUAL_SPLITS or others & set(_USUAL_SPLITS)):
        raise MissingData(
            f"{copy} has no {split!r} split, only {', '.join(sorted(others))[:200]}. Download it."
        )
    return _one_table(files, copy)


def _copy_splits(copy: Path, config: str | None) -> list[str]:
    """List the splits that a copy holds of one subset."""
    if copy.is_file():
        return ["test"]
    return sorted(
        {_split_of(path, copy, config) or "test" for path in _of_config(table_files(copy), copy, config)}
    )


def _named_files(copy: Path, patterns: tuple[str, ...]) -> list[Path]:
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
    chosen = [path for path in files if not config or config.lower() in _names_in_path(path, copy)]
    if not chosen:
        raise MissingData(f"{copy} has no folder or file named {config!r}. Download that subset into it.")
    return chosen


def _names_in_path(path: Path, copy: Path) -> set[str]:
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


def _files_in_card(copy: Path, files: list[Path], config: str | None, split: str) -> list[Path]:
    """Find the files that the dataset card's `configs` assign to a subset and split."""
    readme = copy / "README.md"
    try:
        card = parse_yaml(whole_text(readme, limits.YAML_CHARACTERS).split("---")[1], readme).value
        entries = [entry for entry in card["configs"] if str(entry["config_name"]) == (config or "default")]
        patterns: list[str] = []
        for entry in entries:
            for group in entry["data_files"]:
                if group["split"] == split:
                    patterns += [group["path"]] if isinstance(group["path"], str) else group["path"]
        return [
            path for path in files if any(fnmatch(path.relative_to(copy).as_posix(), p) for p in patterns)
        ]
    except (OSError, LookupError, TypeError, InputError):
        return []
