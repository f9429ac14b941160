"""The steps of a push and a pull that builds and runs share."""

from collections.abc import Sequence
from typing import Any

from kobench.annotations.connection import Connection
from kobench.annotations.forms import Card, Form
from kobench.annotations.ledger import Ledger
from kobench.annotations.results import Delivery, Haul, Progress
from kobench.core.errors import InputError


def send(
    connection: Connection,
    ledgers: Sequence[Ledger[Any]],
    projects: Sequence[tuple[Form, Sequence[Card]]],
    progress: Progress,
) -> list[Delivery]:
    # The SDK takes seconds to import, which those who review in files should not wait for.
    from kobench.annotations.studio import opened

    owners = sorted(ledger.settings.id for ledger in ledgers)
    with opened(connection) as studio:
        # A wrong address or token fails here, before anything is counted as sent.
        studio.projects(owners[0])
        # Every task is on record before a reviewer can see it.
        for ledger in ledgers:
            ledger.settings = ledger.settings.replace(url="" if connection.own else connection.url)
            ledger.save()
        return [studio.deliver(form, owners, cards, progress) for form, cards in projects]


def fetch(connection: Connection, ledgers: Sequence[Ledger[Any]]) -> Haul:
    from kobench.annotations.studio import opened

    with opened(connection) as studio:
        projects = {each.id: each for ledger in ledgers for each in studio.projects(ledger.settings.id)}
        if not projects:
            raise InputError(
                f"{connection.url} has no project for {ledgers[0].folder}. "
                "Run `kobench review push` first, or name the right server with --url."
            )
        return studio.collect(projects.values())


def record(haul: Haul, ledgers: Sequence[Ledger[Any]], *, shared: bool = False) -> list[str]:
    """Save the decisions. `shared` projects also hold other folders' tasks. Returns notes for the user."""
    notes = list(haul.notes)
    strays = [each for each in haul.decisions if not any(each.task in ledger.tasks for ledger in ledgers)]
    if strays and len(strays) == len(haul.decisions) and not haul.complete:
        raise InputError(
            f"{strays[0].origin} has no decision on a task of {ledgers[0].folder}. Is it for another folder?"
        )
    if strays and not shared:
        notes.append(f"Left out {len(strays)} decision(s) on tasks that {ledgers[0].folder} did not send.")
    outdated = 0
    for ledger in ledgers:
        outdated += ledger.record(each for each in haul.decisions if each.task in ledger.tasks)
        ledger.withdraw_deleted(haul.complete, {each.id for each in haul.decisions})
        ledger.save()
    if outdated:
        notes.append(f"{outdated} decision(s) are older than the same person's on record, and do not count.")
    return notes
