"""Sending a build's items to people, and taking their decisions back."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from kobench.annotations import sheets, transfer
from kobench.annotations.assignments import assign, card_of, current_tasks
from kobench.annotations.connection import connect
from kobench.annotations.forms import Form, Layout
from kobench.annotations.ledger import Ledger, Selection
from kobench.annotations.results import Delivery, Haul, Progress, read_export
from kobench.annotations.rounds import ItemTask
from kobench.annotations.status import ReviewStatus, review_status
from kobench.annotations.verdicts import Revoicing, settle
from kobench.core import storage
from kobench.core.builds import Build


@dataclass(frozen=True)
class Pulled:
    status: ReviewStatus
    notes: list[str]
    # Why an edit has no audio yet, by item id.
    unvoiced: dict[str, str]


@contextmanager
def _ledger_of(build: Build) -> Iterator[Ledger[ItemTask]]:
    with storage.locked(build.folder):
        Build.open(build.folder)
        yield Ledger.open(build.folder, ItemTask)


def push(build: Build, url: str | None, selection: Selection, progress: Progress) -> list[Delivery]:
    manifest = build.manifest()
    layout: Layout = "translation" if manifest.kind == "translated" else "audio-question"
    with _ledger_of(build) as ledger:
        connection = connect(url, ledger.settings.url)
        tasks = assign(build, ledger, selection)
        reviews = [card_of(task, build) for task in tasks if task.round == 0]
        disputes = [card_of(task, build) for task in tasks if task.round > 0]
        projects = [(Form(layout, manifest.name, manifest.language, ledger.settings.overlap), reviews)]
        if disputes:
            projects.append((Form(layout, manifest.name, manifest.language, adjudication=True), disputes))
        return transfer.send(connection, [ledger], projects, progress)


def export(build: Build, path: Path, selection: Selection) -> int:
    """Write the open tasks to a spreadsheet, and return how many there are."""
    sheets.check_target(path)
    with _ledger_of(build) as ledger:
        cards = [card_of(task, build) for task in assign(build, ledger, selection)]
        ledger.save()
        if cards:
            sheets.write_sheet(path, cards)
        return len(cards)


def pull(
    build: Build,
    revoicing: Revoicing,
    *,
    url: str | None = None,
    file: Path | None = None,
    reviewer: str | None = None,
) -> Pulled:
    with _ledger_of(build) as ledger:
        if file is None:
            haul = transfer.fetch(connect(url, ledger.settings.url), [ledger])
        else:
            haul = _read(file, build, ledger, reviewer)
        # The decisions are on disk before any slow or paid work starts.
        notes = transfer.record(haul, [ledger])
        unvoiced = settle(build, ledger, revoicing)
        return Pulled(review_status(build), notes, unvoiced)


def _read(file: Path, build: Build, ledger: Ledger[ItemTask], reviewer: str | None) -> Haul:
    # A key depends only on what was shown, so a file also fits a copy of the build that never sent it.
    bases = {draft.record.id: draft.basis for draft in build.drafts()}
    unsent = {task.key: task for task in current_tasks(build, bases) if task.key not in ledger.tasks}
    if file.suffix.lower() == ".json":
        haul = read_export(file, ledger.names())
    else:
        haul = sheets.read_sheet(file, unsent | ledger.tasks, reviewer)
    for decision in haul.decisions:
        if task := unsent.get(decision.task):
            ledger.tasks[task.key] = task.replace(overlap=ledger.settings.overlap)
    return haul
