"""Finds the editable content folders and kobench's own cache folder."""

import os
from pathlib import Path
from typing import Literal

_PACKAGE = Path(__file__).resolve().parent.parent


def content_path(folder: Literal["curation", "annotations", "evaluate"], *parts: str) -> Path:
    """Locate a shipped content file, which is inside the package in a wheel and beside it in a checkout."""
    packaged = _PACKAGE / "content"
    return (packaged if packaged.is_dir() else _PACKAGE.parent).joinpath(folder, *parts)


def cache_home(*parts: str) -> Path:
    """Give a path in kobench's cache, which holds converted models, unpacked datasets and Label Studio."""
    chosen = os.environ.get("KOBENCH_CACHE")
    if chosen:
        return Path(chosen).expanduser().joinpath(*parts)
    base = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return base.joinpath("kobench", *parts)
