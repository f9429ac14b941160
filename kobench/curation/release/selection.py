"""Which of a build's items a release holds."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from kobench.core.builds import FLAGGED, Build, hold_reason, needs_review
from kobench.core.errors import KobenchError
from kobench.core.items import Item


@dataclass(frozen=True)
class Selection:
    build: Build
    # The reason for each `source_id` that stays out. Both languages go together, so that pairs stay whole.
    held_back: dict[str, str]

    @classmethod
    def of(cls, build: Build, include_flagged: bool) -> "Selection":
        held_back, sources = {}, set()
        for item in build.items():
            sources.add(item.source_id)
            if reason := _reason(item, include_flagged):
                held_back[item.source_id] = reason
        if not sources:
            raise KobenchError(f"{build.folder} has no items to release. Its dropped.jsonl says why.")
        selection = cls(build, held_back)
        if len(held_back) == len(sources):
            flag = (
                ", or release the flagged ones with --include-flagged"
                if FLAGGED in held_back.values()
                else ""
            )
            raise KobenchError(
                f"Every item is held back: {selection.summary()}. Use `kobench review push`{flag}."
            )
        return selection

    def items(self) -> Iterator[Item]:
        return (item for item in self.build.items() if item.source_id not in self.held_back)

    def reasons(self) -> Counter[str]:
        """Held-back items of the target language, of which one question may have several."""
        language = self.build.manifest().language
        items = (item for item in self.build.items() if item.source_id in self.held_back)
        counts = Counter(item.source_id for item in items if item.language == language)
        return Counter(
            reason for source_id, reason in self.held_back.items() for _ in range(counts[source_id] or 1)
        )

    def summary(self) -> str:
        return ", ".join(f"{count:,} {reason}" for reason, count in self.reasons().most_common())


def _reason(item: Item, include_flagged: bool) -> str | None:
    """Say why an item stays out: for a reason that `eval` shares, or one that only a release has."""
    if reason := hold_reason(item, include_flagged=True):
        return reason
    if not item.audio or not all(turn.audio for turn in item.turns):
        return "without audio"
    if needs_review(item) and any(flag.code == "estimated_key" for flag in item.flags):
        return "with an estimated key that nobody reviewed"
    return hold_reason(item, include_flagged)
