"""The file that repeats a command: its flags by name, for `--config`."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from kobench.core import storage
from kobench.core.secrets import masked, without_known_keys

CONFIG = "config.yaml"
VERSION = 2


def write_config(path: Path, flags: Mapping[str, Any]) -> None:
    """Write the flags that repeat a command as YAML, with their secrets masked.

    Values stay as they were typed, and `directory` says where their relative paths start.
    """
    given = {flag: _stored(flag, value) for flag, value in flags.items() if value not in (None, (), [], {})}
    stored = {"version": VERSION, "directory": str(Path.cwd()), **given}
    storage.write_bytes(path, yaml.safe_dump(stored, allow_unicode=True, sort_keys=False).encode())


def _stored(flag: str, value: Any) -> Any:
    if flag == "system_prompt":
        return without_known_keys(value)
    if isinstance(value, Mapping):
        value = [f"{name}={_as_typed(inner)}" for name, inner in value.items()]
    if isinstance(value, list | tuple):
        return masked([str(inner) for inner in value])
    return value if isinstance(value, int | float) else masked(str(value))


def _as_typed(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)
