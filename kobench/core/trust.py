"""What the user typed, as against what a file says.

A config, benchmark, run or build may come from someone else, so it cannot by itself run code or send a key.
Each entry point declares what was typed with `typed`. The loader of `python:` code and the backends that
attach a key ask here, and outside such a declaration nothing is trusted.
"""

import ast
import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kobench.core.errors import InputError
from kobench.core.hashing import file_digest, fingerprint

_CODE_SPEC = re.compile(r"python:(.+?):\w+")


@dataclass(frozen=True)
class _Typed:
    # Each value with the name of its flag or keyword, such as ("judge_arg", "api_key_env=JUDGE_KEY").
    values: tuple[tuple[str, str], ...] = ()
    trust_code: bool = False
    everything: bool = False


_NOTHING = _Typed()
_typed: ContextVar[_Typed] = ContextVar("typed", default=_NOTHING)


@contextmanager
def typed(keywords: Mapping[str, Any]) -> Iterator[None]:
    """Declare the flags or Python keywords that the user gave, for the work inside the block.

    `trust_code=True` among them also allows the code that files name.
    """
    values = tuple((name, text) for name, value in keywords.items() for text in _texts(value))
    with _declared(_Typed(values, trust_code=keywords.get("trust_code") is True)):
        yield


@contextmanager
def command_line(arguments: Sequence[str]) -> Iterator[None]:
    """Declare a command's arguments as typed, for the work inside the block."""
    keywords: dict[str, Any] = {}
    flag = ""
    for argument in arguments:
        value = argument
        if argument.startswith("--"):
            flag, has_value, value = argument.removeprefix("--").partition("=")
            if not has_value:
                continue
        keywords.setdefault(flag.replace("-", "_"), []).append(value)
        flag = ""
    with typed(keywords | {"trust_code": "--trust-code" in arguments}):
        yield


@contextmanager
def everything() -> Iterator[None]:
    """Trust all settings inside the block. It is for a program that wrote every one of them itself."""
    with _declared(_Typed(trust_code=True, everything=True)):
        yield


def is_typed_server(url: str) -> bool:
    """Say whether the user gave this address as `--base-url`."""
    declared = _typed.get()
    urls = [part for name, text in declared.values if name == "base_url" for part in (text, *text.split(","))]
    return declared.everything or url.rstrip("/") in [given.strip().rstrip("/") for given in urls]


def is_typed_value(name: str, value: str) -> bool:
    """Say whether the user gave this very value for a flag or keyword, such as `ray`."""
    declared = _typed.get()
    return declared.everything or (name, value) in declared.values


def is_typed_argument(role: str, name: str, value: str) -> bool:
    """Say whether the user gave `--ROLE-arg NAME=VALUE`, for the role or for one part of its cascade."""
    declared, flag = _typed.get(), f"{role}_arg".replace("-", "_")
    pair = re.compile(rf"(\w+\.)?{re.escape(f'{name}={value}')}")
    given = (text for keyword, text in declared.values if keyword.removesuffix("s") == flag)
    return declared.everything or any(pair.fullmatch(text) for text in given)


def allow_code(where: str, function: str) -> None:
    """Refuse `python:WHERE:FUNCTION` unless the user typed it, trusts it, or has run that very code before.

    `where` is a file or a module. Code that is allowed is recorded, so that a later config may name it.
    """
    record = _record_of(where, function)
    if record.exists():
        return
    declared = _typed.get()
    named = {_place(spec[1]) for _, text in declared.values for spec in _CODE_SPEC.finditer(text)}
    if not declared.trust_code and _place(where) not in named:
        raise InputError(
            f"python:{where}:{function} is named by a file and not by you, and you have not run this version "
            f"of {where} before. It could do anything that you can. Read it, then pass --trust-code."
        )
    # With a read-only home folder the code still runs, and is asked about again.
    with suppress(OSError):
        record.parent.mkdir(parents=True, exist_ok=True)
        record.touch()


def code_files(where: str) -> list[Path]:
    """List a Python file or module and the user's own files that it imports, without running any of them.

    Imports are followed at any depth, also those inside functions. Installed packages are left out.
    """
    roots = [Path(entry or ".").resolve() for entry in sys.path if not _is_installed(Path(entry))]
    if where.endswith(".py"):
        waiting = [Path(where).resolve()]
        roots.insert(0, waiting[0].parent)
    else:
        waiting = list(_module_files(where, roots))
    files: list[Path] = []
    while waiting:
        path = waiting.pop(0)
        if path not in files and path.is_file():
            files.append(path)
            waiting += _imported_files(path, roots)
    return files


@contextmanager
def _declared(declared: _Typed) -> Iterator[None]:
    token = _typed.set(declared)
    try:
        yield
    finally:
        _typed.reset(token)


def _texts(value: Any) -> list[str]:
    """Write a keyword's value as it would be typed. A mapping stands for a repeated NAME=VALUE flag."""
    if isinstance(value, Mapping):
        return [f"{name}={inner}" for name, inner in value.items()]
    if isinstance(value, list | tuple):
        return [inner for inner in value if isinstance(inner, str)]
    return [value] if isinstance(value, str) else []


def _place(where: str) -> str:
    return str(Path(where).resolve()) if where.endswith(".py") else where


def _record_of(where: str, function: str) -> Path:
    """Name the empty file whose presence says that this user has run this code, from this place."""
    # A module is trusted a function at a time, since `os:getcwd` says nothing about `os:system`.
    place = _place(where) if where.endswith(".py") else f"{where}:{function}"
    contents = [(str(path), file_digest(path)) for path in code_files(where)]
    state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
    return state / "kobench" / "trusted-code" / fingerprint(place, contents)


def _is_installed(folder: Path) -> bool:
    standard_library = Path(os.__file__).parent
    return bool({"site-packages", "dist-packages"} & set(folder.parts)) or folder.is_relative_to(
        standard_library
    )


def _imported_files(path: Path, roots: list[Path]) -> Iterator[Path]:
    try:
        tree = ast.parse(path.read_bytes())
    except (SyntaxError, ValueError):
        # Loading the file reports this, with its line.
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _module_files(alias.name, roots)
        elif isinstance(node, ast.ImportFrom):
            folders = list(path.parents)[node.level - 1 : node.level] if node.level else roots
            for alias in node.names:
                yield from _module_files(f"{node.module or ''}.{alias.name}".lstrip("."), folders)
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith("import_module"):
            for name in node.args[:1]:
                yield from _module_files(str(getattr(name, "value", "")), roots)


def _module_files(module: str, roots: list[Path]) -> Iterator[Path]:
    """Yield the files that importing a dotted name would run."""
    parts = module.split(".")
    if parts[0] == "kobench":
        return
    for root in roots:
        stems = [root.joinpath(*parts[:depth]) for depth in range(1, len(parts) + 1)]
        files = [
            file for stem in stems for file in (Path(f"{stem}.py"), stem / "__init__.py") if file.is_file()
        ]
        if files:
            yield from files
            return
