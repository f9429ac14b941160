"""Files that survive a kill, a full disk and a second process."""

import hashlib
import json
import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeVar

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from kobench.core.errors import InputError, KobenchError

Model = TypeVar("Model", bound=BaseModel)
WRITTEN = ".kobench-files.json"


@contextmanager
def replacing(path: Path, *, sync: bool = True) -> Iterator[IO[bytes]]:
    """Write a file so that readers see either its old content or all of the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            if sync:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes, *, sync: bool = True) -> None:
    """Replace a file's content in one step."""
    with replacing(path, sync=sync) as file:
        file.write(content)


def name_by_content(audio: bytes, suffix: str) -> str:
    """Give the relative path that `store_by_content` keeps a clip under."""
    name = hashlib.sha256(audio).hexdigest()[:24]
    return f"audio/{name[:2]}/{name}{suffix}"


def store_by_content(folder: Path, audio: bytes, suffix: str) -> str:
    """Keep a clip under a name made from its bytes, never from an id, and return its relative path."""
    relative = name_by_content(audio, suffix)
    path = folder / relative
    if not path.is_file() or path.stat().st_size != len(audio):
        write_bytes(path, audio, sync=False)
    return relative


def write_json(path: Path, value: Any) -> None:
    """Replace a file with a value as indented JSON."""
    write_bytes(path, (json.dumps(value, ensure_ascii=False, indent=2) + "\n").encode())


def json_line(record: BaseModel) -> bytes:
    """Write a record as one line of JSONL, without the fields that have their defaults."""
    return record.model_dump_json(exclude_defaults=True).encode() + b"\n"


def write_records(path: Path, records: Iterable[BaseModel]) -> None:
    """Replace a file with records as JSONL."""
    with replacing(path) as file:
        file.writelines(map(json_line, records))


def read_records(path: Path, model: type[Model], fix: str) -> Iterator[Model]:
    """Stream a JSONL file that kobench wrote. `fix` says how to restore it if it is damaged."""
    if not path.is_file():
        raise InputError(f"{path} is missing. {fix}")
    with path.open("rb") as file:
        for number, line in enumerate(file, start=1):
            if not line.strip():
                continue
            try:
                yield model.model_validate_json(line)
            except ValidationError as error:
                raise InputError(f"{path}, line {number} is damaged ({describe(error)}). {fix}") from None


def describe(error: ValidationError) -> str:
    """Say in one line what the first problem of a validation error is."""
    problem = error.errors()[0]
    place = ".".join(map(str, problem["loc"]))
    message = problem["msg"].removeprefix("Value error, ")
    return f"{place}: {message}" if place else message


def read_manifest(path: Path, model: type[Model]) -> Model:
    """Read a JSON file whose `format` and `version` must be ones that `model` knows."""
    kind, newest = model.model_fields["format"].default, model.model_fields["version"].default
    try:
        stored = json.loads(path.read_bytes())
        if not isinstance(stored, dict) or stored.get("format") != kind:
            raise InputError(f"{path} is not a {kind} file. Check the folder's name.")
        if not isinstance(stored.get("version"), int) or stored["version"] > newest:
            raise InputError(
                f"{path} has format version {stored.get('version')}, and this kobench reads up to {newest}. "
                "Upgrade kobench."
            )
        return model.model_validate(stored)
    except ValueError as error:
        reason = describe(error) if isinstance(error, ValidationError) else error
        raise InputError(f"{path} is damaged ({reason}). Delete it and run its command again.") from None


class _FileList(BaseModel):
    format: str = "kobench-files"
    version: int = 1
    names: list[str] = []


def claim(folder: Path, names: Iterable[str], *, ours: bool = False) -> None:
    """Reserve names in a folder before writing them, and refuse any that is there and is not kobench's.

    `ours` vouches for a folder that an earlier release wrote, which has no list of its files.
    """
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder.")
    listed = (folder / WRITTEN).is_file()
    written = set(read_manifest(folder / WRITTEN, _FileList).names) if listed else set()
    new = sorted(set(names) - written)
    theirs = [name for name in new if os.path.lexists(folder / name)]
    if theirs and not ours:
        raise InputError(
            f"{folder / theirs[0]} was not written by kobench, which would replace it. "
            "Choose another --out, or move it away."
        )
    if new:
        write_json(folder / WRITTEN, _FileList(names=sorted({*written, *new})).model_dump())


def has_format(path: Path, kind: str) -> bool:
    """Say whether a file is kobench's manifest of this kind, and not a user's file of the same name."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return f'"format": "{kind}"'.encode() in file.read(200)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other kobench processes out of a folder. The system frees the lock if this one is killed."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise KobenchError(
            f"Another kobench process is using {folder}. Wait for it to end, or choose another folder."
        ) from None
    try:
        for leftover in folder.glob(f".{'[0-9a-f]' * 32}.partial"):
            leftover.unlink()
        yield
    finally:
        lock.release()
