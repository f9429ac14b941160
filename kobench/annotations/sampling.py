"""Which items people should see, and in what order."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from kobench.annotations.ledger import SampleSize
from kobench.core.builds import Build, BuildManifest
from kobench.core.hashing import fingerprint, seeded
from kobench.core.items import Item

Group = Literal["flagged", "low confidence", "other"]
GROUPS: tuple[Group, ...] = ("flagged", "low confidence", "other")

# Of the clips that passed their check, this share with the highest error rates is doubtful...
_DOUBTFUL_SHARE = 0.05
# ...unless the recognizer got fewer than this many characters in a hundred wrong.
_CLEAR_ERROR_RATE = 10


def has_own_task(item: Item, manifest: BuildManifest) -> bool:
    """Only a translation's form shows the English item too. Elsewhere each language is reviewed by itself."""
    return manifest.kind != "translated" or item.language == manifest.language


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

    # Of every draft, in either language.
    bases: dict[str, str]
    groups: dict[str, Group]
    order: list[str]

    @classmethod
    def of(cls, build: Build, seed: int) -> "Population":
        manifest = build.manifest()
        bases, subsets, sources, error_rates = {}, {}, {}, {}
        flagged: set[object] = set()
        changed = set()
        for draft in build.drafts():
            bases[draft.record.id] = draft.basis
            if (item := draft.item) is None:
                continue
            if item.flags:
                flagged.add(item.id if has_own_task(item, manifest) else ("source of", item.source_id))
            if has_own_task(item, manifest):
                subsets[item.id], sources[item.id] = item.subset, item.source_id
                if item.meaning_changed:
                    changed.add(item.id)
                error_rate = (item.check and item.check.error_rate) or 0
                if not item.flags and error_rate > _CLEAR_ERROR_RATE:
                    error_rates[item.id] = error_rate
        worst = sorted(error_rates, key=lambda id: -error_rates[id])[: int(_DOUBTFUL_SHARE * len(subsets))]
        groups: dict[str, Group] = dict.fromkeys(subsets, "other")
        groups.update(dict.fromkeys([*changed, *worst], "low confidence"))
        groups.update(
            {id: "flagged" for id, source in sources.items() if flagged & {id, ("source of", source)}}
        )
        return cls(bases, groups, random_order(subsets.items(), seed))
