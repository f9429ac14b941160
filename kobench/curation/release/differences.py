"""What changed between two releases or builds."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from kobench.core.builds import Build, Release, with_audio
from kobench.core.errors import InputError

# How an item was made and checked is not what it is.
_NOT_COMPARED = {"history", "origins", "check", "review", "flags", "metadata"}


@dataclass
class Differences:
    """The items that were added, removed or changed between two versions of a set."""

    added: list[dict[str, str]] = field(default_factory=list)
    removed: list[dict[str, str]] = field(default_factory=list)
    # Each has `fields`: the values before and after, by name.
    changed: list[dict[str, Any]] = field(default_factory=list)
    unchanged: int = 0


def compare(before: Path, after: Path) -> Differences:
    """Compare the items of two releases or builds, by language and id."""
    earlier = dict(_items(before))
    differences = Differences()
    for (language, name), new in _items(after):
        old = earlier.pop((language, name), None)
        if old is None:
            differences.added.append({"id": name, "language": language})
        elif fields := {
            key: {"before": old.get(key), "after": new.get(key)}
            for key in old | new
            if old.get(key) != new.get(key)
        }:
            differences.changed.append({"id": name, "language": language, "fields": fields})
        else:
            differences.unchanged += 1
    differences.removed = [{"id": name, "language": language} for language, name in earlier]
    return differences


def _items(folder: Path) -> Iterator[tuple[tuple[str, str], dict[str, Any]]]:
    """Yield each item's language and id, with the values that are compared."""
    if Release.is_at(folder):
        items = Release(folder).items()
    elif Build.is_at(folder):
        items = Build.open(folder).items()
    else:
        raise InputError(f"{folder} is neither a release nor a build. Name a folder that kobench wrote.")
    for stored in items:
        # Clips are named by their bytes in both, so equal names mean equal sound.
        item = with_audio(stored, lambda audio: PurePosixPath(audio).name)
        values = item.model_dump(mode="json", exclude=_NOT_COMPARED, exclude_defaults=True)
        for turn in values.get("turns", ()):
            turn.pop("check", None)
        values |= {f"metadata.{name}": value for name, value in item.metadata.items()}
        values["review"] = item.review.status if item.review else None
        values["flags"] = [flag.code for flag in item.flags]
        yield (item.language, item.id), values
