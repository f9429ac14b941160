"""Which of a build's items people should see, and in what order."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from kobench.annotations.edits import ReviewedPair
from kobench.annotations.forms import Phrasebook
from kobench.annotations.ledger import Ledger, SampleSize
from kobench.annotations.rounds import ItemTask, deciding_round
from kobench.annotations.verdicts import is_unfinished, present_ids
from kobench.core.builds import Build, needs_review
from kobench.core.hashing import fingerprint, seeded
from kobench.core.items import Item
from kobench.core.verdicts import QuestionIndex, earlier_edit_of

Group = Literal["flagged", "low confidence", "other"]
GROUPS: tuple[Group, ...] = ("flagged", "low confidence", "other")

# Of the clips that passed their check, this share with the highest error rates is doubtful...
_DOUBTFUL_SHARE = 0.05
# ...unless the recognizer got fewer than this many characters in a hundred wrong.
_CLEAR_ERROR_RATE = 10


def random_order(
    subsets: Iterable[tuple[str, str]], seed: int, first_id_of: Callable[[str], str] = str
) -> list[str]:
    """Shuffle (id, subset) pairs so that the first N, for any N, are a proportional stratified sample.

    A row is placed by its first id, so that renumbering the rows does not draw a new sample to review.
    """
    members = defaultdict(list)
    for id, subset in subsets:
        members[subset].append(id)
    places = []
    for subset, ids in members.items():
        offset = seeded(seed, "offset", subset).random()
        ids.sort(key=lambda id: fingerprint(seed, first_id_of(id)))
        places += [((rank + offset) / len(ids), id) for rank, id in enumerate(ids)]
    return [id for _, id in sorted(places)]


def sample_of(order: list[str], size: SampleSize) -> list[str]:
    """Take the sample of this size from a random order."""
    return order if size == "all" else order[:size]


@dataclass(frozen=True)
class Population:
    """The items that get tasks, as curation drafted them, whatever review has done since."""

    groups: dict[str, Group]
    order: list[str]

    @classmethod
    def of(cls, build: Build, index: QuestionIndex, seed: int) -> "Population":
        """Sort a build's drafted items into groups by doubt, and put them in a seeded random order."""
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
            error_rate = _error_rate(item)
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
        rewordings = build.rewordings()
        order = random_order(subsets.items(), seed, lambda id: rewordings.first_id_of(index.by_id[id]))
        return cls(groups, order)


def current_tasks(build: Build, ledger: Ledger[ItemTask], index: QuestionIndex) -> Iterator[ItemTask]:
    """Yield a first-round task for every item or translated pair, as the build has it now.

    Where the same content went out under another id, the task has the key that it had then, so that its
    votes add up across a renumbering.
    """
    manifest, ids = build.manifest(), present_ids(ledger, index)
    first_rounds = [task for task in ledger.tasks.values() if task.round == 0 and task.key in ids]
    earlier_keys = {(ids[task.key], task.content): task.key for task in first_rounds}
    sources = {item.source_id: item for item in build.items() if manifest.is_source(item)}
    for item in build.items():
        if not manifest.is_source(item):
            pair = ReviewedPair(item, sources.get(item.source_id), manifest.kind == "translated")
            task = ItemTask.first(pair, index.by_id[item.id])
            yield task.replace(key=earlier_keys.get((item.id, task.content), task.key))


@dataclass(frozen=True)
class Assignment:
    """The tasks that are open, the most urgent first, and the keys of all that still fit the build."""

    open: list[ItemTask]
    current: set[str]


def assign(build: Build, ledger: Ledger[ItemTask]) -> Assignment:
    """Work out which tasks are open under the ledger's settings, and add the new ones to the ledger."""
    settings, votes, index = ledger.settings, ledger.votes(), build.questions()
    population = Population.of(build, index, settings.seed)
    sample = set(sample_of(population.order, settings.sample))
    sent = set(present_ids(ledger, index).values())
    places = {id: place for place, id in enumerate(population.order)}
    due, current = [], set()
    for fresh in current_tasks(build, ledger, index):
        item = fresh.item
        doubted = needs_review(item) or (fresh.source is not None and needs_review(fresh.source))
        group = "flagged" if doubted else population.groups[item.id]
        wanted = item.review is None and (group != "other" or item.id in sample or item.id in sent)
        if not (doubted or wanted) or is_unfinished(item) or is_unfinished(fresh.source):
            continue
        task = ledger.tasks.get(fresh.key) or fresh.replace(why=_why(fresh, group))
        latest = deciding_round(task, ledger.tasks, votes)
        if latest.state == "disputed":
            task = latest.adjudication()
        elif latest.state == "settled":
            # A rebuild has brought back a version whose verdict a later one, on another clip, replaced.
            task = latest.task.next_round(_why(fresh, group), {})
        else:
            task = task.replace(overlap=settings.overlap)
        task = task.replace(later_ids=ledger.tasks.get(task.key, task).later_ids)
        if task.ids[-1] != item.id:
            task = task.replace(later_ids=(*task.later_ids, item.id))
        ledger.tasks[task.key] = task
        current.add(task.key)
        # The spot check keeps its random order, so that any first part of it is a fair sample.
        certainty = (0, 0.0) if group == "other" else _certainty(task)
        due.append((GROUPS.index(group), certainty, places[item.id], task))
    for key, id in present_ids(ledger, index).items():
        task, draft = ledger.tasks[key], index.by_id[id]
        if task.mark and task.basis == draft.basis and task.mark.has_the_text_of(draft.mark):
            current.add(key)
    return Assignment([task for *_, task in sorted(due, key=lambda entry: entry[:3])], current)


def _certainty(task: ItemTask) -> tuple[int, float]:
    """Rank a task: those with more flags come first, and then those whose clip was heard worst."""
    flags = len(task.item.flags)
    if task.source:
        flags += len(task.source.flags)
    return -flags, -_error_rate(task.item)


def _error_rate(item: Item) -> float:
    """Return the character error rate of an item's clip, or 0 if no recognizer checked it."""
    if item.check is None or item.check.error_rate is None:
        return 0
    return item.check.error_rate


def _why(task: ItemTask, group: str) -> str:
    """Tell the reviewer why this item is in front of them, one reason a line."""
    item, words = task.item, Phrasebook.of(task.item.language)
    reasons = []
    if item.review is not None:
        earlier = ": ".join(filter(None, (item.review.status, item.review.reason)))
        again = "Rebuilt since its last review" if item.review.stale else "Reviewed before"
        reasons.append(f"{again} ({earlier}).")
    for name, text in earlier_edit_of(item).items():
        reasons.append(f"Earlier edit, set aside: {name} → {' / '.join(text.splitlines())}")
    reasons += [words.flag(flag) for flag in item.flags]
    if task.source:
        reasons += [f"Source item: {words.flag(flag)}" for flag in task.source.flags]
    if item.meaning_changed:
        reasons.append("Adapted: it asks something else than its source.")
    elif group == "low confidence":
        reasons.append("Its audio passed the check, but among the worst.")
    return "\n".join(dict.fromkeys(reasons)) or "Spot check."
