"""Which items people should see, and in what order."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from kobench.annotations.ledger import SampleSize
from kobench.core.builds import Build
from kobench.core.hashing import fingerprint, seeded

Group = Literal["flagged", "low confidence", "other"]
GROUPS: tuple[Group, ...] = ("flagged", "low confidence", "other")

# Of the clips that passed their check, this share with the highest error rates is doubtful...
_DOUBTFUL_SHARE = 0.05
# ...unless the recognizer got fewer than this many characters in a hundred wrong.
_CLEAR_ERROR_RATE = 10


def random_order(subsets: Iterable[tuple[str, str]], seed: int) -> list[str]:
    """Shuffle (id, subset) pairs so that the first N, for any N, are a proportional stratified sample."""
    members = defaultdict(list)
    for id, subset in subsets:
        members[subset].append(id)
    places = []
    for subset, ids in members.items():
        offset = seeded(seed, "offset", subset).random()
        ids.sort(key=lambda id: fingerprint(seed, id))
        places += [((rank + offset) / len(ids), id) for rank, id in enumerate(ids)]
    return [id for _, id in sorted(places)]


def first(order: list[str], size: SampleSize) -> list[str]:
    return order if size == "all" else order[:size]


@dataclass(frozen=True)
class Population:
    """The items that get tasks, as curation drafted them, whatever review has done since."""

    groups: dict[str, Group]
    order: list[str]

    @classmethod
    def of(cls, build: Build, seed: int) -> "Population":
        manifest = build.manifest()
        subsets, source_ids, error_rates = {}, {}, {}
        flagged, flagged_sources, meaning_changed = set(), set(), set()
        for draft in build.drafts():
            item = draft.item
            if item is None:
                continue
            if manifest.is_source(item):
                if item.flags:
                    flagged_sources.add(item.source_id)
                continue
            subsets[item.id], source_ids[item.id] = item.subset, item.source_id
            error_rate = (item.check and item.check.error_rate) or 0
            if item.flags:
                flagged.add(item.id)
            elif error_rate > _CLEAR_ERROR_RATE:
                error_rates[item.id] = error_rate
            if item.meaning_changed:
                meaning_changed.add(item.id)
        flagged.update(id for id, source_id in source_ids.items() if source_id in flagged_sources)
        worst = sorted(error_rates, key=lambda id: -error_rates[id])[: int(_DOUBTFUL_SHARE * len(subsets))]
        groups: dict[str, Group] = dict.fromkeys(subsets, "other")
        groups.update(dict.fromkeys([*meaning_changed, *worst], "low confidence"))
        groups.update(dict.fromkeys(flagged, "flagged"))
        return cls(groups, random_order(subsets.items(), seed))
