"""Sending a build's items to people, taking their decisions back, and offering their readings."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from difflib import SequenceMatcher
from pathlib import Path

from kobench.annotations import edits, sheets, studio
from kobench.annotations.assignments import assign, current_tasks
from kobench.annotations.forms import Form, Layout, TaskCard, card_of
from kobench.annotations.ledger import (
    Collected,
    Decision,
    Delivery,
    Ledger,
    Progress,
    SampleRequest,
    read_export,
)
from kobench.annotations.rounds import ItemTask, Round, deciding_round
from kobench.annotations.server import connect
from kobench.annotations.status import ReviewStatus, review_status
from kobench.annotations.verdicts import Rechecking, finish_edits, open_ledger, present_ids, settle
from kobench.core import storage
from kobench.core.builds import Build
from kobench.core.errors import InputError
from kobench.core.hashing import fingerprint
from kobench.core.items import Item
from kobench.core.verdicts import edits_of
from kobench.languages import get_language


@dataclass(frozen=True)
class Pulled:
    """What a pull or an import leaves: the review's state, and what its coordinator should be told."""

    status: ReviewStatus
    notes: list[str]
    # Why an edit has no audio yet, by item id.
    unvoiced: dict[str, str]


def open_build(folder: Path) -> Build:
    """Open a finished build, first applying any saved decisions that its items may not show yet."""
    build = Build.open(folder, unfinished=True)
    if build.has_unapplied_decisions() or _was_last_pulled_by_0_1(build):
        apply_saved(build)
    return Build.open(folder)


def _was_last_pulled_by_0_1(build: Build) -> bool:
    """That version corrected a key on one side only, and left no sign when a pull was cut off."""
    ledger = Ledger.open(build.folder, ItemTask)
    return bool(ledger.decisions) and any(task.mark is None for task in ledger.tasks.values())


def apply_saved(build: Build) -> None:
    """Make the build's items show every decision in its ledger. No model is called."""
    with _ledger_of(build) as ledger:
        _catch_up(build, ledger)
        if ledger.decisions:
            # The tasks of kobench 0.1 have their marks now.
            ledger.save()


def _catch_up(build: Build, ledger: Ledger[ItemTask]) -> None:
    if ledger.decisions or build.has_unapplied_decisions():
        settle(build, ledger)


@contextmanager
def _ledger_of(build: Build) -> Iterator[Ledger[ItemTask]]:
    with storage.locked(build.folder):
        build.require_finished()
        yield open_ledger(build)


def push(build: Build, url: str | None, selection: SampleRequest, progress: Progress) -> list[Delivery]:
    """Send the open tasks to Label Studio, a project for each round, and withdraw those that are not open."""
    manifest = build.manifest()
    layout: Layout = "translation" if manifest.kind == "translated" else "audio-question"
    with _ledger_of(build) as ledger:
        connection = connect(url, ledger.settings.url)
        _catch_up(build, ledger)
        ledger.select(selection)
        assignment, votes = assign(build, ledger), ledger.votes()
        cards: dict[int, list[TaskCard]] = {0: []}
        for task in assignment.open:
            voters = [vote.decision.reviewer for vote in Round.of(task, votes).votes]
            cards.setdefault(task.round, []).append(card_of(task, build, not_for=[*task.parties, *voters]))
        first_round = Form(layout, build.folder.resolve().name, manifest.language, ledger.settings.overlap)
        projects = [(first_round.for_round(number), cards[number]) for number in sorted(cards)]
        return studio.send(connection, [ledger], projects, progress, ledger.tasks.keys() - assignment.current)


def export(build: Build, path: Path, selection: SampleRequest) -> int:
    """Write the open tasks to a spreadsheet, and return how many there are."""
    sheets.check_target(path)
    with _ledger_of(build) as ledger:
        _catch_up(build, ledger)
        ledger.select(selection)
        tasks = assign(build, ledger).open
        ledger.save()
        if tasks:
            sheets.write_sheet(path, (card_of(task, build) for task in tasks), build.manifest().language)
        return len(tasks)


def invite(build: Build, url: str | None) -> studio.Invitation:
    """Fetch the links at which a new reviewer signs up and begins."""
    ledger = Ledger.open(build.folder, ItemTask)
    return studio.invite(connect(url, ledger.settings.url), [ledger])


def pull(
    build: Build,
    rechecking: Rechecking,
    *,
    url: str | None = None,
    file: Path | None = None,
    reviewer: str | None = None,
) -> Pulled:
    """Save the decisions from a server, or from a sheet or an export file, and apply them to the build."""
    with _ledger_of(build) as ledger:
        if file is None:
            collected = studio.fetch(connect(url, ledger.settings.url), [ledger])
        else:
            collected = _read(file, build, ledger, reviewer)
        return _apply(collected, build, ledger, rechecking)


def record(build: Build, rechecking: Rechecking, item_id: str, file: Path, reviewer: str) -> Pulled:
    """Put a person's recording of an item's text in place of its clip."""
    with _ledger_of(build) as ledger:
        tasks = current_tasks(build, ledger, build.questions())
        task = next((task for task in tasks if task.item.id == item_id), None)
        if task is None:
            raise InputError(
                f"{build.folder} has no item {item_id!r} to review. `kobench status` lists its items."
            )
        votes = ledger.votes()
        task = deciding_round(ledger.tasks.setdefault(task.key, task), ledger.tasks, votes).task
        # A round of its own, so that it settles whatever reviewers said of the old clip.
        while task.key in votes or task.overlap > 1 or task.parties:
            task = ledger.tasks.setdefault(task.next_key, task.next_round(task.why, {}))
        decision = Decision(
            id=fingerprint("recording", task.key),
            task=task.key,
            reviewer=reviewer,
            at=datetime.now(UTC),
            values={"decision": "edit", edits.RECORDING: sheets.stored_recording(build, file)},
        )
        return _apply(Collected([decision]), build, ledger, rechecking)


def _apply(collected: Collected, build: Build, ledger: Ledger[ItemTask], rechecking: Rechecking) -> Pulled:
    known = len(ledger.decisions)
    notes = studio.record(collected, [ledger])
    # The decisions are saved and applied before any slow or paid work starts.
    build.expect_verdicts()
    ledger.save()
    settle(build, ledger)
    unvoiced = finish_edits(build, rechecking)
    notes += _outdated_notes(ledger.decisions[known:], build, ledger)
    notes += offer_readings(build)
    return Pulled(review_status(build), notes, unvoiced)


def _outdated_notes(decisions: list[Decision], build: Build, ledger: Ledger[ItemTask]) -> list[str]:
    if not decisions:
        return []
    present = present_ids(ledger, build.questions())
    gone = {decision.task for decision in decisions if decision.state == "current"} - present.keys()
    if not gone:
        return []
    return [
        f"{len(gone)} decided question(s) have left the build. The decisions are kept, in case they return."
    ]


def _read(file: Path, build: Build, ledger: Ledger[ItemTask], reviewer: str | None) -> Collected:
    # A key depends only on what was shown, so a file also fits a copy of the build that never sent it.
    tasks = current_tasks(build, ledger, build.questions())
    unsent = {task.key: task for task in tasks if task.key not in ledger.tasks}
    if file.suffix.lower() == ".json":
        collected = read_export(file, ledger.names())
    else:
        collected = sheets.read_sheet(file, build, unsent | ledger.tasks, reviewer)
    for decision in collected.decisions:
        if task := unsent.get(decision.task):
            ledger.tasks[task.key] = task.replace(overlap=ledger.settings.overlap)
    return collected


OFFERED = "lexicon-offered.csv"
_PUNCTUATION = ".,?!:;\"'“”‘’()"
# How much longer than before a reading may be, in letters: 일일구 for 백십구, or 공공칠 for 칠.
_MOST_LETTERS_GAINED = 2


def offer_readings(build: Build) -> list[str]:
    """Write the corrected readings as a lexicon. Returns a note for the user if there are any."""
    language = build.manifest().language
    offered: dict[str, str] = {}
    for item in build.items():
        if item.language == language and item.review and not item.review.stale:
            offered.update(_corrected_readings(item))
    path = build.folder / OFFERED
    if not offered:
        return []
    text = io.StringIO()
    csv.writer(text).writerows([("written", "spoken"), *offered.items()])
    storage.write_bytes(path, text.getvalue().encode("utf-8-sig"))
    return [
        f"{len(offered)} corrected reading(s) are offered in {path}. Add the rows that hold everywhere "
        f"to your lexicon, then run `kobench curate --out {build.folder} --lexicon FILE`."
    ]


def _corrected_readings(item: Item) -> Iterator[tuple[str, str]]:
    """Yield each written form of an item that a reviewer had read in another way, with that reading."""
    problems = [problem for event in item.history for problem in event.detail.get("problems", ())]
    codes = {flag.code for flag in item.flags} | {
        problem["code"] for problem in problems if isinstance(problem, dict)
    }
    # A reviewer may accept a spoken form with another number in it, but it must not spread to other items.
    if "reading_differs" in codes:
        return
    for edit in edits_of(item):
        if edit["after"].get("spoken"):
            old = dict(_readings(item.transcript, edit["before"]["spoken"], item.language))
            for form, reading in _readings(item.transcript, edit["after"]["spoken"], item.language):
                if reading != old.get(form) and _keeps_the_words(form, reading, old.get(form, form)):
                    yield form, reading


def _keeps_the_words(form: str, reading: str, old_reading: str) -> bool:
    """Say whether a reading only says the form's digits, signs and abbreviations in another way.

    Every ordinary letter must still be there, and the reading must not have grown by a word.
    """
    abbreviation = "[A-Z]{2,}" if re.search("[a-z]", reading) else "[A-Za-z]"
    parts = re.split(rf"(?:[\d_]|[^\w\s]|{abbreviation})+", "".join(form.split()))
    said = "".join(reading.split())
    longest = max(len("".join(old_reading.split())), len(form)) + _MOST_LETTERS_GAINED
    return (
        len(parts) > 1 and len(said) <= longest and bool(re.fullmatch(".+".join(map(re.escape, parts)), said))
    )


def _readings(written: str, spoken: str, language: str) -> Iterator[tuple[str, str]]:
    """Yield each stretch of words that is said otherwise than it is written, without its particles."""
    words, said = ([word.strip(_PUNCTUATION) for word in text.split()] for text in (written, spoken))
    stem_of = get_language(language).without_particles
    for kind, start, end, said_start, said_end in SequenceMatcher(None, words, said, False).get_opcodes():
        form, reading = " ".join(words[start:end]), " ".join(said[said_start:said_end])
        # A spreadsheet would run such a cell as a formula.
        if kind != "replace" or not (form[:1].isalnum() and reading[:1].isalnum()):
            continue
        particle = form.removeprefix(stem_of(form)) if stem_of else ""
        if particle != form and reading.endswith(particle):
            form, reading = form.removesuffix(particle), reading.removesuffix(particle)
        yield form, reading
