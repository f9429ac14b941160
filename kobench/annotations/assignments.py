"""The tasks that a build still needs answered, the least certain first."""

from collections.abc import Iterator
from dataclasses import dataclass

from kobench.annotations import sampling
from kobench.annotations.ledger import Ledger
from kobench.annotations.pairs import Pair
from kobench.annotations.rounds import ItemTask, deciding_round
from kobench.annotations.sampling import GROUPS, Population
from kobench.annotations.verdicts import is_unfinished, present_ids
from kobench.annotations.words import Words
from kobench.core.builds import Build, needs_review
from kobench.core.questions import QuestionIndex
from kobench.core.verdicts import earlier_edit_of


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
            pair = Pair(item, sources.get(item.source_id), manifest.kind == "translated")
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
    population = Population.of(build, settings.seed)
    sample = set(sampling.first(population.order, settings.sample))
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
    flags = len(task.item.flags) + len(task.source.flags if task.source else ())
    return -flags, -((task.item.check and task.item.check.error_rate) or 0)


def _why(task: ItemTask, group: str) -> str:
    """Tell the reviewer why this item is in front of them, one reason a line."""
    item, words = task.item, Words.of(task.item.language)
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
