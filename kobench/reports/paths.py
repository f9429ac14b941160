"""Keeping the folders of the author's machine out of a report, which is made to be sent to others."""

import re
from collections.abc import Iterable
from dataclasses import fields, is_dataclass, replace
from typing import Any

# It stops at a colon, as in `python:/home/me/model.py:reply`, and does not start inside a web address.
_ABSOLUTE_PATH = re.compile(
    r"""(?:(?<![^\s"'`(\[=:+,@|])|(?<=file://))(?:/|[A-Za-z]:[\\/]+)"""
    r"""(?:[^\s"'`:|,()\[\]\\/]+[\\/]+)+[^\s"'`:|,()\[\]\\/]*"""
)
# What a benchmark or a model wrote stays as it is, even where it holds a path.
_VERBATIM = {"question", "instruction", "spoken", "options", "answers", "reply", "sent", "heard", "text"}
_VERBATIM |= {"earlier", "transcript", "spans"}


class PathShortener:
    """Turns `/home/me/runs/model.py` into `…/model.py`, wherever it stands."""

    def __init__(self, names: Iterable[str]) -> None:
        """The paths in `names`, such as those of two checkpoints, keep enough folders to be told apart."""
        self._named = {path: _parts(path) for name in names for path in _ABSOLUTE_PATH.findall(name)}

    @staticmethod
    def finds_any(text: str) -> bool:
        return bool(_ABSOLUTE_PATH.search(text))

    def __call__(self, value: Any) -> Any:
        """Copy a text, or a table, figure or JSON value that holds texts, with every path shortened."""
        if type(value) is str:
            return _ABSOLUTE_PATH.sub(self._shortened, value)
        if isinstance(value, dict):
            return {self(name): inner if name in _VERBATIM else self(inner) for name, inner in value.items()}
        if type(value) in (list, tuple):
            return type(value)(map(self, value))
        if is_dataclass(value) and not isinstance(value, type):
            return replace(value, **{field.name: self(getattr(value, field.name)) for field in fields(value)})
        return value

    def _shortened(self, path: re.Match[str]) -> str:
        parts, kept = _parts(path[0]), 1
        others = [other for other in self._named.values() if other != parts]
        while kept < len(parts) and any(other[-kept:] == parts[-kept:] for other in others):
            kept += 1
        return "/".join(["…", *parts[-kept:]])


def _parts(path: str) -> list[str]:
    return re.findall(r"[^\\/]+", path)
