"""Every call to Label Studio, through its SDK, with failures as one line."""

import itertools
import json
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import httpx
from label_studio_sdk import LabelStudio
from label_studio_sdk.core.api_error import ApiError
from pydantic import ValidationError

from kobench.annotations.connection import TOKEN_VARIABLE, Connection
from kobench.annotations.forms import Card, Form
from kobench.annotations.results import KEY, Delivery, Haul, Progress, StudioTask, account_of, decisions_in
from kobench.core.errors import InputError, KobenchError

PAGE = 250
BATCH = 100
# A proxy that allows less answers 413, and the batch is then halved.
_BATCH_BYTES = 8_000_000
_TIMEOUT_SECONDS = 120
_TITLE_LENGTH = 50
_AGAIN = "Nothing is lost: run the same command again."
_MARK = re.compile(r"\[kobench ([\w-]+) ([\w ]+)\]")
# The list also selects the fields of each annotation. It leaves out `data`, which holds the audio.
_FIELDS = "id,meta,created_at,annotations,result,was_cancelled,completed_by,updated_at"
_BY_ID = json.dumps({"ordering": ["tasks:id"]})


@dataclass(frozen=True)
class Project:
    id: int
    form: str
    # The ids of the ledgers whose tasks it holds.
    owners: frozenset[str]
    overlap: int


@contextmanager
def opened(connection: Connection) -> Iterator["Studio"]:
    url = connection.url
    try:
        with httpx.Client(timeout=_TIMEOUT_SECONDS, follow_redirects=True) as transport:
            # The SDK joins a personal token's refresh path to this, and would drop a last path segment.
            client = LabelStudio(
                base_url=f"{url}/", api_key=connection.token, httpx_client=transport, timeout=_TIMEOUT_SECONDS
            )
            yield Studio(client, url)
    except ApiError as error:
        raise _explain(error, url) from None
    except httpx.HTTPError as error:
        start = "Start it with `kobench review serve`." if connection.own else "Check that it is running."
        cause = str(error) or type(error).__name__
        raise KobenchError(f"Label Studio at {url} does not answer ({cause}). {start} {_AGAIN}") from None
    except (json.JSONDecodeError, ValidationError):
        raise _not_studio(url) from None


def _explain(error: Any, url: str) -> KobenchError:
    if error.status_code in (401, 403):
        detail = error.body.get("detail", "") if isinstance(error.body, dict) else ""
        return InputError(
            f"Label Studio at {url} refused the token ({_one_line(detail) or error.status_code}). "
            f"Set {TOKEN_VARIABLE} to one from its Account & Settings page."
        )
    if error.status_code == 200 or (error.status_code == 404 and not isinstance(error.body, dict)):
        return _not_studio(url)
    return KobenchError(
        f"Label Studio at {url} answered {error.status_code}: {_one_line(error.body)} {_AGAIN}"
    )


def _not_studio(url: str) -> KobenchError:
    return KobenchError(f"{url} did not answer as Label Studio does. Check --url: it is the bare address.")


def _one_line(body: object) -> str:
    return " ".join(str(body).split())[:200]


@dataclass(frozen=True)
class Studio:
    client: Any
    url: str

    def projects(self, owner: str) -> list[Project]:
        """Found by a mark in the description, so that a lost reply or a new title makes no second one."""
        found = []
        for project in self.client.projects.list(include="id,description,maximum_annotations", page_size=100):
            mark = _MARK.search(project.description or "")
            if mark and owner in (owners := frozenset(mark[2].split())):
                found.append(Project(project.id, mark[1], owners, project.maximum_annotations))
        return sorted(found, key=lambda project: project.id)

    def deliver(
        self, form: Form, owners: Sequence[str], cards: Sequence[Card], progress: Progress
    ) -> Delivery:
        """Make the project if it is missing, and add the cards that it lacks, in order."""
        project = self._project(form, owners)
        present = {task.key for task in self._tasks(project, "id,meta")}
        missing = [card for card in cards if card.key not in present]
        done = 0
        for batch in _batches(missing):
            self._import(project, batch)
            done += len(batch)
            progress(done, len(missing))
        return Delivery(f"{self.url}/projects/{project}", len(present) + done, done)

    def collect(self, projects: Iterable[Project]) -> Haul:
        haul, now = Haul(), datetime.now(UTC)
        users = [(user.id, user.email) for user in self.client.users.list()]
        for project in projects:
            names = {account_of(project.id, user): email for user, email in users}
            for task in self._tasks(project.id, _FIELDS):
                haul.decisions += decisions_in(task, names, f"{self.url}/projects/{project.id}", now)
                haul.complete.add(task.place)
        return haul

    def _project(self, form: Form, owners: Sequence[str]) -> int:
        for project in self.projects(owners[0]):
            if project.form == form.name and project.owners == set(owners):
                if project.overlap != form.overlap:
                    self.client.projects.update(project.id, maximum_annotations=form.overlap)
                return project.id
        created = self.client.projects.create(
            title=form.title[-_TITLE_LENGTH:],
            description=f"Made by kobench. Keep this mark: [kobench {form.name} {' '.join(owners)}]",
            label_config=form.config(),
            expert_instruction=form.guidelines(),
            maximum_annotations=form.overlap,
            sampling="Sequential sampling",
            show_skip_button=True,
            skip_queue="REQUEUE_FOR_OTHERS",
            enable_empty_annotation=False,
            request_options={"max_retries": 0},
        )
        return int(created.id)

    def _tasks(self, project: int, fields: str) -> Iterator[StudioTask]:
        # The SDK's own paging takes any 404 for the end, so a project deleted midway would look short.
        for page in itertools.count(1):
            listed = self.client.tasks.list(
                project=project, include=fields, query=_BY_ID, page=page, page_size=PAGE, resolve_uri=False
            )
            for task in listed.items or ():
                values = {name: getattr(task, name, None) for name in ("id", "meta", "created_at")}
                annotations = getattr(task, "annotations", None)
                yield StudioTask.model_validate({**values, "project": project, "annotations": annotations})
            if page == 1:
                # A server may cap the size of a page.
                size, total = len(listed.items or ()), listed.response.total
            elif listed.response.total < total:
                raise KobenchError(f"Tasks were deleted from project {project} while it was read. {_AGAIN}")
            if not size or page * size >= total:
                return

    def _import(self, project: int, tasks: list[dict[str, Any]]) -> None:
        try:
            # A retry after a lost reply would add the tasks twice. The next push sees what arrived.
            reply = self.client.projects.import_tasks(
                project, request=tasks, request_options={"max_retries": 0}
            )
        except ApiError as error:
            if error.status_code != 413 or len(tasks) == 1:
                raise
            self._import(project, tasks[: len(tasks) // 2])
            self._import(project, tasks[len(tasks) // 2 :])
            return
        if reply.import_ is not None:
            self._await_import(project, reply.import_)

    def _await_import(self, project: int, job: int) -> None:
        """The paid editions import in the background."""
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        while (state := self.client.tasks.create_many_status(project, job)).status != "completed":
            if state.status == "failed" or time.monotonic() > deadline:
                raise KobenchError(
                    f"Label Studio did not import the tasks ({_one_line(state.error)}). {_AGAIN}"
                )
            time.sleep(0.5)


def _batches(cards: Sequence[Card]) -> Iterator[list[dict[str, Any]]]:
    batch: list[dict[str, Any]] = []
    size = 0
    for card, data in _rendered(cards):
        batch.append({"data": {**data, KEY: card.key}, "meta": {KEY: card.key}})
        size += sum(map(len, data.values()))
        if len(batch) == BATCH or size > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _rendered(cards: Sequence[Card]) -> Iterator[tuple[Card, dict[str, str]]]:
    """Encode the next cards' audio while the server stores these."""
    pool = ThreadPoolExecutor(4)
    try:
        ahead = [pool.submit(card.data) for card in cards[:BATCH]]
        for index, card in enumerate(cards):
            ahead += [pool.submit(later.data) for later in cards[index + BATCH : index + BATCH + 1]]
            yield card, ahead.pop(0).result()
    finally:
        pool.shutdown(cancel_futures=True)
