"""The tasks that a build still needs answered, and what each shows."""

from collections.abc import Iterator
from pathlib import Path

from kobench.annotations import edits, sampling
from kobench.annotations.forms import Card
from kobench.annotations.ledger import Ledger, Selection
from kobench.annotations.rounds import ItemTask, deciding_round
from kobench.annotations.sampling import GROUPS, Population, has_own_task
from kobench.annotations.verdicts import is_unvoiced
from kobench.core.builds import Build, needs_review
from kobench.core.items import AudioCheck, Item, lettered


def current_tasks(build: Build, bases: dict[str, str]) -> Iterator[ItemTask]:
    """A first-round task for every item, or translated pair, as the build has it now."""
    manifest = build.manifest()
    translated = manifest.kind == "translated"
    sources = {item.source_id: item for item in build.items() if not has_own_task(item, manifest)}
    for item in build.items():
        if has_own_task(item, manifest):
            yield ItemTask.first(item, sources.get(item.source_id), translated, bases[item.id])


def assign(build: Build, ledger: Ledger[ItemTask], selection: Selection) -> list[ItemTask]:
    """Add the tasks that are due to the ledger, and return all that are open, the most urgent first."""
    ledger.select(selection)
    settings, votes = ledger.settings, ledger.votes()
    population = Population.of(build, settings.seed)
    sample = set(sampling.first(population.order, settings.sample))
    sent = {task.item.id for task in ledger.tasks.values()}
    places = {id: place for place, id in enumerate(population.order)}
    due = []
    for task in current_tasks(build, population.bases):
        item = task.item
        doubted = needs_review(item) or (task.source is not None and needs_review(task.source))
        group = "flagged" if doubted else population.groups.get(item.id, "other")
        wanted = item.review is None and (group != "other" or item.id in sample or item.id in sent)
        if not (doubted or wanted) or is_unvoiced(item):
            continue
        task = ledger.tasks.get(task.key) or task.replace(why=_why(task, group), overlap=settings.overlap)
        latest = deciding_round(task, ledger.tasks, votes)
        if latest.state == "settled":
            continue
        if latest.state == "disputed":
            task = latest.task.next_round(f"{latest.task.why}\n{latest.summary()}")
        else:
            task = task.replace(overlap=settings.overlap)
        ledger.tasks[task.key] = task
        due.append((GROUPS.index(group), places.get(item.id, 0), task))
    return [task for *_, task in sorted(due, key=lambda entry: entry[:2])]


def _why(task: ItemTask, group: str) -> str:
    item = task.item
    reasons = [flag.message for flag in item.flags]
    reasons += [f"English item: {flag.message}" for flag in task.source.flags] if task.source else []
    if item.review is not None:
        earlier = f"{item.review.status}{f': {item.review.reason}' if item.review.reason else ''}"
        again = "Rebuilt since its last review" if item.review.stale else "Reviewed before"
        reasons.append(f"{again} ({earlier}).")
    if item.meaning_changed:
        reasons.append("Adapted: it asks something else than its source.")
    elif group == "low confidence":
        reasons.append("Its audio passed the check, but among the worst.")
    return "\n".join(reasons) or "Spot check."


def card_of(task: ItemTask, build: Build) -> Card:
    item, source = task.item, task.source
    texts = {
        "item_id": item.id,
        "subset": item.subset,
        "why": task.why,
        **edits.editable(item, task.translated),
        "transcript": _heard(item.check),
        "context": _context(item, task.translated),
    }
    clips = {"audio": _clips(item, build)}
    if task.translated:
        texts["source_text"] = _whole(source) if source else ""
        clips["source_audio"] = _clips(source, build) if source else ()
    return Card(task.key, texts, clips)


def _heard(check: AudioCheck | None) -> str:
    if check is None or check.error_rate is None:
        return ""
    return f"{check.transcript} (CER {check.error_rate:.0f})"


def _clips(item: Item, build: Build) -> tuple[Path, ...]:
    names = [*(turn.audio for turn in item.turns), item.audio]
    return tuple(build.path_of(name) for name in names if name)


def _context(item: Item, translated: bool) -> str:
    """What matters to the decision but is not edited here."""
    lines = [f"Earlier turn: {turn.question}\n  Reply: {turn.reply}" for turn in item.turns]
    if edits.asked_field(item, translated) == "instruction":
        lines += [f"The recording says: {item.question}"] if item.question else []
    elif item.instruction:
        lines.append(f"Sent as text: {item.instruction}")
    if original := edits.original_answers(item):
        truth = " / ".join(original)
        lines.append(f"A fact is false on purpose. The key follows the recording, not the truth ({truth}).")
    lines += [f"Also right: {' + '.join(group)}" for group in item.all_of]
    lines += [f"Checked: {constraint.type} {constraint.arguments or ''}" for constraint in item.constraints]
    return "\n".join(lines)


def _whole(source: Item) -> str:
    answer = f"Answer: {' / '.join(source.answers)}" if source.answers else ""
    question = edits.editable(source, True)["question"]
    return "\n".join(filter(None, (_context(source, True), question, lettered(source.options), answer)))
