"""Sending tasks to Label Studio and fetching decisions, for builds and runs alike.

Its SDK would add 200 MB for these few routes, so they are called directly.
"""

import itertools
import json
import re
import time
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urljoin

import httpx2
from pydantic import ValidationError

from kobench.annotations.forms import Form, TaskCard
from kobench.annotations.ledger import (
    DECISIONS,
    KEY,
    Collected,
    Decision,
    Delivery,
    Ledger,
    Progress,
    StudioTask,
    account_of,
    decisions_in,
)
from kobench.annotations.server import TOKEN_VARIABLE, Connection
from kobench.core.errors import InputError, KobenchError

PAGE = 250
BATCH = 100
# A proxy that allows less answers 413, and the batch is then halved.
_BATCH_BYTES = 8_000_000
_TIMEOUT_SECONDS = 120
_PREFILL = "kobench"
_AGAIN = "Nothing is lost: run the same command again."
_MARK = re.compile(r"\[kobench ([\w-]+) ([\w ]+)\]")
# The list also selects the fields of each annotation. It leaves out `data`, which holds the audio.
_FIELDS = "id,meta,created_at,annotations,result,was_cancelled,completed_by,updated_by,updated_at"
_BY_ID = json.dumps({"ordering": ["tasks:id"]})
_READ_TRIES = 3

# What each decision that the ledgers hold says, by its id.
Saved = Mapping[str, Mapping[str, str]]


@dataclass(frozen=True)
class Project:
    """A Label Studio project that kobench made."""

    id: int
    title: str
    form: str
    # The ids of the ledgers whose tasks it holds.
    owners: frozenset[str]
    overlap: int
    config: str


class _Token(httpx2.Auth):
    """Signs requests. A legacy token is sent as it is, and a personal one buys a token that lasts minutes."""

    requires_response_body = True

    def __init__(self, connection: Connection) -> None:
        self._connection, self._access, self._until = connection, "", 0.0

    def auth_flow(self, request: httpx2.Request) -> Generator[httpx2.Request, httpx2.Response, None]:
        token = self._connection.token
        is_personal = token.count(".") == 2
        if is_personal and time.monotonic() > self._until:
            url = f"{self._connection.url}/api/token/refresh/"
            reply = yield httpx2.Request("POST", url, json={"refresh": token}, extensions=request.extensions)
            self._access, self._until = reply.raise_for_status().json()["access"], time.monotonic() + 60
        request.headers["Authorization"] = f"Bearer {self._access}" if is_personal else f"Token {token}"
        yield request


@contextmanager
def opened(connection: Connection) -> Iterator["Studio"]:
    """Open a client for a server. Inside the block, a failed request becomes a one-line error."""
    url = connection.url
    try:
        with httpx2.Client(
            auth=_Token(connection), timeout=_TIMEOUT_SECONDS, follow_redirects=True
        ) as client:
            yield Studio(client, url)
        connection.remember()
    except httpx2.HTTPStatusError as error:
        raise _explain(error.response, url) from None
    except httpx2.HTTPError as error:
        start = (
            "Start it with `kobench review serve`." if connection.is_local else "Check that it is running."
        )
        cause = str(error) or type(error).__name__
        raise KobenchError(f"Label Studio at {url} does not answer ({cause}). {start} {_AGAIN}") from None
    except (json.JSONDecodeError, ValidationError):
        raise _not_studio(url) from None


def _explain(reply: httpx2.Response, url: str) -> KobenchError:
    if reply.status_code in (401, 403):
        detail = re.search(r'"detail": ?"([^"]*)', reply.text)
        cause = _one_line(detail[1]) if detail else reply.status_code
        return InputError(
            f"Label Studio at {url} refused the token ({cause}). "
            f"Set {TOKEN_VARIABLE} to one from its Account & Settings page."
        )
    if reply.status_code == 404 and not reply.text.startswith("{"):
        return _not_studio(url)
    return KobenchError(
        f"Label Studio at {url} answered {reply.status_code}: {_one_line(reply.text)} {_AGAIN}"
    )


def _not_studio(url: str) -> KobenchError:
    return KobenchError(f"{url} did not answer as Label Studio does. Check --url: it is the bare address.")


def _one_line(body: object) -> str:
    return " ".join(str(body).split())[:200]


@dataclass(frozen=True)
class Studio:
    """The calls that kobench makes to one Label Studio server."""

    client: httpx2.Client
    url: str

    def projects(self, owner: str) -> list[Project]:
        """List the projects that hold a ledger's tasks, oldest first.

        They are found by a mark in the description, so that a lost reply or a new title makes no second one.
        """
        projects = []
        fields = "id,title,description,maximum_annotations,label_config"
        for listed in self._pages("projects/", "results", "count", include=fields):
            mark = _MARK.search(listed.get("description") or "")
            if mark and owner in (owners := frozenset(mark[2].split())):
                overlap, config = listed["maximum_annotations"], listed["label_config"]
                projects.append(Project(listed["id"], listed["title"], mark[1], owners, overlap, config))
        return sorted(projects, key=lambda project: project.id)

    def invitation(self) -> str:
        """Fetch the link at which anyone who has it can make an account."""
        return urljoin(self.url, self._get("invite")["invite_url"])

    def start_of(self, project: Project) -> str:
        return f"{self.url}/projects/{project.id}/data?labeling=1"

    def deliver(
        self, form: Form, owners: Sequence[str], cards: Sequence[TaskCard], saved: Saved, progress: Progress
    ) -> Delivery:
        """Make the project if it is missing, and add in order the cards that it would offer to nobody."""
        project, config = self._project(form, owners)
        tasks = list(self._tasks(project, _FIELDS))
        # The server stops offering a task that has its annotations, even if they do not settle it.
        offered = {task.key for task in tasks if task.answers < form.overlap or not _is_saved(task, saved)}
        missing = [card for card in cards if card.key not in offered]
        done = 0
        for batch in _batches(missing, config):
            self._import(project, batch)
            done += len(batch)
            progress(done, len(missing))
        return Delivery(f"{self.url}/projects/{project}", len(tasks) + done, done)

    def withdraw(self, project: Project, closed: Set[str], outdated: Set[str], saved: Saved) -> Delivery:
        """Take out of a project's queue the tasks that need no decision any more, by their keys.

        A `closed` task goes if nobody has answered it. One that is `outdated` too, because its row was
        deleted or reworded, also goes with its answers, once those are saved.
        """
        tasks = list(self._tasks(project.id, _FIELDS))
        queued = [task for task in tasks if task.key in closed and task.answers < project.overlap]
        gone = [
            task for task in queued if not task.answers or (task.key in outdated and _is_saved(task, saved))
        ]
        for task in gone:
            self.client.delete(f"{self.url}/api/tasks/{task.id}/").raise_for_status()
        return Delivery(f"{self.url}/projects/{project.id}", len(tasks) - len(gone), 0, len(gone))

    def collect(self, projects: Iterable[Project]) -> Collected:
        """Fetch every annotation in these projects as a decision."""
        collected, now = Collected(), datetime.now(UTC)
        users = [(user["id"], user["email"]) for user in self._get("users/")]
        for project in projects:
            names = {account_of(project.id, user): email for user, email in users}
            for task in self._tasks(project.id, _FIELDS):
                collected.decisions += decisions_in(task, names, f"{self.url}/projects/{project.id}", now)
                collected.complete.add(task.place)
        return collected

    def _get(self, path: str, **query: Any) -> Any:
        for wait in range(1, _READ_TRIES + 1):
            reply = self.client.get(f"{self.url}/api/{path}", params=query)
            if wait == _READ_TRIES or not (reply.is_server_error or reply.status_code == 429):
                break
            time.sleep(wait / 2)
        return reply.raise_for_status().json()

    def _send(self, method: str, path: str, body: object) -> Any:
        """Make a request that changes the server. It is never repeated, as that could add things twice."""
        return self.client.request(method, f"{self.url}/api/{path}", json=body).raise_for_status().json()

    def _pages(self, path: str, entries: str, count: str, **query: Any) -> Iterator[dict[str, Any]]:
        """Yield every entry of a paged list. A 404 is an error, or a deleted project would look short."""
        for page in itertools.count(1):
            listed = self._get(path, page=page, page_size=PAGE, **query)
            if not isinstance(listed, dict) or not {entries, count} <= listed.keys():
                raise _not_studio(self.url)
            yield from listed[entries]
            if page == 1:
                # A server may cap the size of a page.
                size, total = len(listed[entries]), listed[count]
            elif listed[count] < total:
                raise KobenchError(f"Some {path[:-1]} were deleted while Label Studio was read. {_AGAIN}")
            if not size or page * size >= total:
                return

    def _project(self, form: Form, owners: Sequence[str]) -> tuple[int, str]:
        """Find or make a form's project. Returns its number and its config, which may be an old one."""
        for project in self.projects(owners[0]):
            if project.form == form.name and project.owners == set(owners):
                if project.overlap != form.overlap:
                    self._send("PATCH", f"projects/{project.id}/", {"maximum_annotations": form.overlap})
                return project.id, project.config
        settings = {
            "title": form.title(owners[0]),
            "description": f"Made by kobench. Keep this mark: [kobench {form.name} {' '.join(owners)}]",
            "label_config": form.config(),
            "expert_instruction": form.guidelines(),
            "maximum_annotations": form.overlap,
            "sampling": "Sequential sampling",
            "show_skip_button": True,
            "skip_queue": "REQUEUE_FOR_OTHERS",
            "enable_empty_annotation": False,
            "model_version": _PREFILL,
        }
        return int(self._send("POST", "projects/", settings)["id"]), form.config()

    def _tasks(self, project: int, fields: str) -> Iterator[StudioTask]:
        query = {"project": project, "include": fields, "query": _BY_ID, "resolve_uri": False}
        for task in self._pages("tasks/", "tasks", "total", fields="all", **query):
            # Taken for none, missing annotations would withdraw every decision on record.
            if "annotations" in fields and "annotations" not in task:
                raise _not_studio(self.url)
            yield StudioTask.model_validate({**task, "project": project, "data": {}})

    def _import(self, project: int, tasks: list[dict[str, Any]]) -> None:
        try:
            job = self._send("POST", f"projects/{project}/import", tasks).get("import")
        except httpx2.HTTPStatusError as error:
            if error.response.status_code != 413 or len(tasks) == 1:
                raise
            self._import(project, tasks[: len(tasks) // 2])
            self._import(project, tasks[len(tasks) // 2 :])
            return
        # The paid editions import in the background.
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        while job and (state := self._get(f"projects/{project}/imports/{job}/"))["status"] != "completed":
            if state["status"] == "failed" or time.monotonic() > deadline:
                cause = _one_line(state.get("error"))
                raise KobenchError(f"Label Studio did not import the tasks ({cause}). {_AGAIN}")
            time.sleep(0.5)


def _is_saved(task: StudioTask, saved: Saved) -> bool:
    """Say whether every answer to a server's task is in a ledger, in its latest version."""
    decisions = decisions_in(task, {}, "", datetime.now(UTC))
    return all(saved.get(decision.id) == decision.values for decision in decisions if not decision.skipped)


def _batches(cards: Sequence[TaskCard], config: str) -> Iterator[list[dict[str, Any]]]:
    batch: list[dict[str, Any]] = []
    size = 0
    for card, data in _rendered(cards):
        task: dict[str, Any] = {"data": {**data, KEY: card.key}, "meta": {KEY: card.key}}
        # Text that starts as a prediction's is saved with each draft, unlike a text box's default value.
        # A project of an earlier release lacks some of the controls, or takes no prediction at all.
        if 'name="option_list"' in config:
            prefill = [result for result in card.prefill() if f'name="{result["from_name"]}"' in config]
            task["predictions"] = [{"model_version": _PREFILL, "result": prefill}]
        batch.append(task)
        size += sum(map(len, data.values()))
        if len(batch) == BATCH or size > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _rendered(cards: Sequence[TaskCard]) -> Iterator[tuple[TaskCard, dict[str, Any]]]:
    """Encode the next cards' audio while the server stores these."""
    pool = ThreadPoolExecutor(4)
    try:
        ahead = [pool.submit(card.data) for card in cards[:BATCH]]
        for index, card in enumerate(cards):
            if index + BATCH < len(cards):
                ahead.append(pool.submit(cards[index + BATCH].data))
            yield card, ahead.pop(0).result()
    finally:
        pool.shutdown(cancel_futures=True)


@dataclass(frozen=True)
class Invitation:
    """The links that a new annotator needs."""

    sign_up: str
    # Each project's title, and the address of a person's next task in it.
    projects: list[dict[str, str]]


def send(
    connection: Connection,
    ledgers: Sequence[Ledger[Any]],
    projects: Sequence[tuple[Form, Sequence[TaskCard]]],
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
            ledger.settings = ledger.settings.replace(url="" if connection.is_local else connection.url)
            ledger.save()
        withdrawals = {}
        for project in earlier:
            if closed and (report := studio.withdraw(project, closed, outdated, saved)).withdrawn:
                withdrawals[report.url] = report
        deliveries = []
        for form, cards in projects:
            delivery = studio.deliver(form, owners, cards, saved, progress)
            if withdrawal := withdrawals.pop(delivery.url, None):
                delivery = replace(delivery, withdrawn=withdrawal.withdrawn)
            deliveries.append(delivery)
        return [*deliveries, *withdrawals.values()]


def fetch(connection: Connection, ledgers: Sequence[Ledger[Any]]) -> Collected:
    """Collect the decisions in every project of these ledgers."""
    with opened(connection) as studio:
        return studio.collect(_projects(studio, ledgers))


def invite(connection: Connection, ledgers: Sequence[Ledger[Any]]) -> Invitation:
    """Fetch the sign-up link, and the link to each project of these ledgers."""
    with opened(connection) as studio:
        starts = [(project.title, studio.start_of(project)) for project in _projects(studio, ledgers)]
        return Invitation(studio.invitation(), [{"title": title, "url": url} for title, url in starts])


def _projects(studio: Studio, ledgers: Sequence[Ledger[Any]]) -> list[Project]:
    projects = {project.id: project for ledger in ledgers for project in studio.projects(ledger.settings.id)}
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
        decision
        for decision in collected.decisions
        if not any(decision.task in ledger.tasks for ledger in ledgers)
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
        outdated += ledger.record(
            decision for decision in collected.decisions if decision.task in ledger.tasks
        )
        ledger.withdraw_deleted(collected.complete, {decision.id for decision in collected.decisions})
    if outdated:
        notes.append(f"{outdated} decision(s) are older than the same person's on record, and do not count.")
    return notes


def _check_unsigned(decisions: Sequence[Decision], ledger: Ledger[Any]) -> Iterator[str]:
    """Refuse, or yield a note, where a sheet without a reviewer changes earlier decisions.

    Such a sheet goes by its file's name, which another person's copy has too.
    """
    standing = {decision.id: decision for decision in ledger.decisions if decision.state == "current"}
    unsigned = (
        decision for decision in decisions if decision.reviewer == decision.origin and decision.id in standing
    )
    changed = [decision for decision in unsigned if decision.values != standing[decision.id].values]
    if not changed:
        return
    name = changed[0].origin
    if any(decision.place != standing[decision.id].place for decision in changed):
        raise InputError(
            f"Another file named {name} was imported before, and this one decides {len(changed)} of its "
            "task(s) otherwise. Nothing was changed. Write who filled it in under `reviewer`, or give "
            f"`review import` --reviewer NAME. For the same person's newer copy, the name is {name}."
        )
    yield (
        f"{name} changes {len(changed)} decision(s) that it brought before. If someone else filled it in, "
        f"import each person's copy with --reviewer NAME. The earlier decisions stay in {DECISIONS}."
    )
