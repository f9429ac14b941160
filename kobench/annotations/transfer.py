"""The steps of a push and a pull that builds and runs share."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from typing import Any

from kobench.annotations.connection import Connection
from kobench.annotations.forms import Card, Form
from kobench.annotations.ledger import DECISIONS, Decision, Ledger
from kobench.annotations.results import Collected, Delivery, Progress
from kobench.annotations.studio import Project, Studio, opened
from kobench.core.errors import InputError


@dataclass(frozen=True)
class Invitation:
    sign_up: str
    # Each project's title, and the address of a person's next task in it.
    projects: list[dict[str, str]]


def send(
    connection: Connection,
    ledgers: Sequence[Ledger[Any]],
    projects: Sequence[tuple[Form, Sequence[Card]]],
    progress: Progress,
    outdated: Set[str] = frozenset(),
) -> list[Delivery]:
    """Make the server's queues hold these cards, and no other task of the ledgers that waits for an answer.

    Pass only cards that are still open. `outdated` holds the keys of tasks whose content has since changed.
    """
    owners = sorted(ledger.settings.id for ledger in ledgers)
    closed = {key for ledger in ledgers for key in ledger.tasks}
    closed -= {card.key for _, cards in projects for card in cards}
    saved = {
        decision.id: decision.values
        for ledger in ledgers
        for decision in ledger.decisions
        if decision.state == "current"
    }
    with opened(connection) as studio:
        # A wrong address or token fails here, before anything is counted as sent.
        earlier = [project for project in studio.projects(owners[0]) if project.owners == set(owners)]
        # Every task is on record before a reviewer can see it.
        for ledger in ledgers:
            ledger.settings = ledger.settings.replace(url="" if connection.own else connection.url)
            ledger.save()
        withdrawals = {}
        for project in earlier:
            if closed and (withdrawal := studio.withdraw(project, closed, outdated, saved)).withdrawn:
                withdrawals[withdrawal.url] = withdrawal
        deliveries = []
        for form, cards in projects:
            delivery = studio.deliver(form, owners, cards, saved, progress)
            deliveries.append(replace(delivery, withdrawn=withdrawals.pop(delivery.url, delivery).withdrawn))
        return [*deliveries, *withdrawals.values()]


def fetch(connection: Connection, ledgers: Sequence[Ledger[Any]]) -> Collected:
    with opened(connection) as studio:
        return studio.collect(_projects(studio, ledgers))


def invite(connection: Connection, ledgers: Sequence[Ledger[Any]]) -> Invitation:
    with opened(connection) as studio:
        starts = [(each.title, studio.start_of(each)) for each in _projects(studio, ledgers)]
        return Invitation(studio.invitation(), [{"title": title, "url": url} for title, url in starts])


def _projects(studio: Studio, ledgers: Sequence[Ledger[Any]]) -> list[Project]:
    projects = {each.id: each for ledger in ledgers for each in studio.projects(ledger.settings.id)}
    if not projects:
        raise InputError(
            f"{studio.url} has no project for {ledgers[0].folder}. "
            "Run `kobench review push` first, or name the right server with --url."
        )
    return list(projects.values())


def record(collected: Collected, ledgers: Sequence[Ledger[Any]], *, shared: bool = False) -> list[str]:
    """Add what came back to the ledgers, without saving them. Returns notes for the user.

    `shared` projects also hold other folders' tasks, which are then passed over without a note.
    """
    notes = list(collected.notes)
    strays = [
        each for each in collected.decisions if not any(each.task in ledger.tasks for ledger in ledgers)
    ]
    if strays and len(strays) == len(collected.decisions) and not collected.complete:
        raise InputError(
            f"{strays[0].origin} has no decision on a task of {ledgers[0].folder}. Is it for another folder?"
        )
    if strays and not shared:
        notes.append(f"Left out {len(strays)} decision(s) on tasks that {ledgers[0].folder} did not send.")
    notes += [note for ledger in ledgers for note in _check_unsigned(collected.decisions, ledger)]
    outdated = 0
    for ledger in ledgers:
        outdated += ledger.record(each for each in collected.decisions if each.task in ledger.tasks)
        ledger.withdraw_deleted(collected.complete, {each.id for each in collected.decisions})
    if outdated:
        notes.append(f"{outdated} decision(s) are older than the same person's on record, and do not count.")
    return notes


def _check_unsigned(decisions: Sequence[Decision], ledger: Ledger[Any]) -> Iterator[str]:
    """A sheet that names no reviewer goes by its file's name, which another person's copy has too."""
    standing = {each.id: each for each in ledger.decisions if each.state == "current"}
    unsigned = (each for each in decisions if each.reviewer == each.origin and each.id in standing)
    changed = [each for each in unsigned if each.values != standing[each.id].values]
    if not changed:
        return
    name = changed[0].origin
    if any(each.place != standing[each.id].place for each in changed):
        raise InputError(
            f"Another file named {name} was imported before, and this one decides {len(changed)} of its "
            "task(s) otherwise. Nothing was changed. Write who filled it in under `reviewer`, or give "
            f"`review import` --reviewer NAME. For the same person's newer copy, the name is {name}."
        )
    yield (
        f"{name} changes {len(changed)} decision(s) that it brought before. If someone else filled it in, "
        f"import each person's copy with --reviewer NAME. The earlier decisions stay in {DECISIONS}."
    )
