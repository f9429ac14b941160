"""Turns Label Studio's tasks, from its API or from an export file, into decisions."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field, ValidationError

from kobench.annotations.edits import OPTION_LIST
from kobench.annotations.ledger import Decision, unnamed
from kobench.core import storage
from kobench.core.errors import InputError
from kobench.core.hashing import fingerprint

# Where a task's `meta` and `data` hold its key.
KEY = "kobench_task"
_EXPORT = "In Label Studio, choose Export, then JSON (not JSON-MIN)."

Progress = Callable[[int, int | None], None]
Time = Annotated[datetime, AfterValidator(lambda at: at.replace(tzinfo=at.tzinfo or UTC).astimezone(UTC))]


class _Value(BaseModel):
    choices: list[str] = []
    text: list[str] | str = []
    rating: int | None = None


class _Result(BaseModel):
    from_name: str = ""
    value: _Value = _Value()


class _User(BaseModel):
    id: int | None = None
    email: str = ""


class Annotation(BaseModel):
    """One person's answer to a task, as Label Studio gives it."""

    id: int | None = None
    result: list[_Result] | None = None
    was_cancelled: bool = False
    # An id that was saved as text is still an id, not an email address.
    completed_by: Annotated[_User | int | str | None, Field(union_mode="left_to_right")] = None
    # Anyone in the team can press Update on another's annotation, which makes it theirs.
    updated_by: Annotated[_User | int | str | None, Field(union_mode="left_to_right")] = None
    created_at: Time | None = None
    updated_at: Time | None = None


class StudioTask(BaseModel):
    """A task as Label Studio gives it. Drafts and predictions are in other fields, and are never read."""

    id: int | None = None
    project: int | None = None
    created_at: Time | None = None
    meta: dict[str, Any] | None = None
    data: dict[str, Any] = {}
    annotations: list[Annotation] | None = None

    @property
    def key(self) -> str:
        return str((self.meta or {}).get(KEY) or self.data.get(KEY) or "")

    @property
    def answers(self) -> int:
        """Count the task's annotations, without the skips."""
        return sum(not annotation.was_cancelled for annotation in self.annotations or ())

    @property
    def place(self) -> str:
        # Not the server's address, which changes and which an export file lacks.
        return fingerprint(self.key, self.id, str(self.created_at))


@dataclass(frozen=True)
class Delivery:
    """A project's address, how many tasks it holds, and how many this push added and withdrew."""

    url: str
    tasks: int
    added: int
    withdrawn: int = 0


@dataclass
class Collected:
    """What one server or file brought back."""

    decisions: list[Decision] = field(default_factory=list)
    # The copies of tasks for which `decisions` is everything there is.
    complete: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)


def decisions_in(
    task: StudioTask, names: Mapping[str, str], origin: str, fallback_time: datetime
) -> list[Decision]:
    """Turn a task's annotations into decisions. `names` gives the reviewer behind each account."""
    decisions = []
    for position, annotation in enumerate(task.annotations or ()):
        user = annotation.updated_by or annotation.completed_by
        account = account_of(task.project, user.id if isinstance(user, _User) else user)
        email = user.email if isinstance(user, _User) else user if isinstance(user, str) else ""
        number = position if annotation.id is None else annotation.id
        decisions.append(
            Decision(
                id=fingerprint(task.place, number, str(annotation.created_at)),
                task=task.key,
                reviewer=email or names.get(account) or unnamed(account),
                at=annotation.updated_at or annotation.created_at or fallback_time,
                values=_values(annotation),
                state="withdrawn" if annotation.was_cancelled else "current",
                skipped=annotation.was_cancelled,
                origin=origin,
                place=task.place,
                account=account,
            )
        )
    return decisions


def account_of(project: int | None, user: int | str | None) -> str:
    """Name a user's account by its number and its project."""
    return f"{user or 0} of project {project or 0}"


def _values(annotation: Annotation) -> dict[str, str]:
    values = {}
    for result in annotation.result or ():
        value = result.value
        texts = [value.text] if isinstance(value.text, str) else value.text
        if value.choices:
            values[result.from_name] = ", ".join(value.choices)
        elif result.from_name.endswith(OPTION_LIST):
            values[result.from_name] = "\n".join(" ".join(text.split()) for text in texts)
        elif texts and texts[-1].strip():
            values[result.from_name] = texts[-1]
        elif value.rating:
            values[result.from_name] = str(value.rating)
    return values


def modified(path: Path) -> datetime:
    """Return when a file was last saved."""
    return datetime.fromtimestamp(path.stat().st_mtime, UTC)


def read_export(path: Path, names: Mapping[str, str]) -> Collected:
    """Read the decisions in a Label Studio JSON export. What it lacks is not taken as deleted."""
    try:
        tasks = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON ({error}). {_EXPORT}") from None
    collected, saved = Collected(), modified(path)
    for number, raw in enumerate(tasks if isinstance(tasks, list) else [tasks], start=1):
        if not isinstance(raw, dict) or "data" not in raw:
            raise InputError(f"{path}, entry {number} is not a Label Studio task. {_EXPORT}")
        try:
            task = StudioTask.model_validate(raw)
        except ValidationError as error:
            raise InputError(f"{path}, task {number}: {storage.describe(error)}. {_EXPORT}") from None
        collected.decisions += decisions_in(task, names, path.name, saved)
    return collected
