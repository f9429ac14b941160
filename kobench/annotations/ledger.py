"""The lasting record of a review's tasks and decisions, and reading decisions from Label Studio's results."""

import json
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, Field, ValidationError

from kobench.annotations.edits import OPTION_LIST
from kobench.core import storage
from kobench.core.builds import REVIEW
from kobench.core.errors import InputError
from kobench.core.hashing import fingerprint
from kobench.core.items import Record

TASKS = "review-tasks.jsonl"
DECISIONS = "review-decisions.jsonl"
DEFAULT_SAMPLE = 100
_RESTORE = "Restore it from a backup: it holds reviewers' work."

SampleSize = int | Literal["all"]


class ReviewSettings(Record):
    """The contents of review.json: the review's id, its sample and its server."""

    format: str = "kobench-review"
    version: int = 1
    # Names this folder's projects on any server, wherever the folder moves.
    id: str
    seed: int = 0
    sample: SampleSize = 0
    overlap: int = 1
    # The team server that was last pushed to. Never a key.
    url: str = ""


@dataclass(frozen=True)
class SampleRequest:
    """What a push or an export asks for. None keeps what an earlier one chose."""

    sample: SampleSize | None = None
    seed: int | None = None
    overlap: int | None = None


class ReviewTask(Record):
    """Something that went out for a decision, known by its key."""

    key: str


class Decision(Record):
    """One version of one person's answer to one task. None is ever removed."""

    # The same for every version of an annotation, whether a server or an export file brought it.
    id: str
    task: str
    reviewer: str
    at: datetime
    # What each control of the form held, by its name.
    values: dict[str, str] = {}
    # A skipped task, or a deleted annotation, is `withdrawn`. An older version is `replaced`.
    state: Literal["current", "replaced", "withdrawn"] = "current"
    skipped: bool = False
    origin: str = ""
    # Which server's copy of the task this answers, and which of that server's accounts did.
    place: str = ""
    account: str = ""

    @property
    def user(self) -> str:
        """The number of the server account, which is the same in each of that server's projects."""
        number = self.account.partition(" ")[0]
        return "" if number == "0" else number


Sent = TypeVar("Sent", bound=ReviewTask)


@dataclass
class Ledger(Generic[Sent]):
    """A folder's record of tasks and decisions. Hold the folder's lock from `open` to `save`."""

    folder: Path
    settings: ReviewSettings
    tasks: dict[str, Sent] = field(default_factory=dict)
    decisions: list[Decision] = field(default_factory=list)

    @classmethod
    def open(cls, folder: Path, kind: type[Sent]) -> "Ledger[Sent]":
        """Read a folder's ledger, or start an empty one. `kind` is the class of its tasks."""
        started = (folder / REVIEW).exists()
        settings = (
            storage.read_manifest(folder / REVIEW, ReviewSettings)
            if started
            else ReviewSettings(id=uuid.uuid4().hex)
        )
        ledger = cls(folder, settings)
        if started or (folder / TASKS).exists():
            ledger.tasks = {task.key: task for task in storage.read_records(folder / TASKS, kind, _RESTORE)}
        if started or (folder / DECISIONS).exists():
            ledger.decisions = list(storage.read_records(folder / DECISIONS, Decision, _RESTORE))
        return ledger

    def save(self) -> None:
        """Write the tasks, the decisions and the settings to the folder."""
        # In this order, a kill never leaves a decision without its task.
        storage.write_records(self.folder / TASKS, self.tasks.values())
        storage.write_records(self.folder / DECISIONS, self.decisions)
        storage.write_json(self.folder / REVIEW, self.settings.model_dump())

    def select(self, selection: SampleRequest) -> None:
        """Take a push's sample, seed and overlap into the settings. A sample that went out never shrinks."""
        old = self.settings
        seed = old.seed if selection.seed is None else selection.seed
        sample = selection.sample
        if sample is None:
            sample = old.sample if self.tasks else DEFAULT_SAMPLE
        elif seed == old.seed and sample != "all":
            # With one seed a smaller sample lies inside a larger one, which has already gone out.
            sample = "all" if old.sample == "all" else max(sample, old.sample)
        self.settings = old.replace(seed=seed, sample=sample, overlap=selection.overlap or old.overlap)

    def record(self, decisions: Iterable[Decision]) -> int:
        """Add the decisions that are new. Returns how many were older than a version that is already here."""
        versions: dict[str, list[int]] = defaultdict(list)
        for index, known in enumerate(self.decisions):
            versions[known.id].append(index)
        outdated = 0
        for decision in decisions:
            indexes = versions[decision.id]
            standing = next((index for index in indexes if self.decisions[index].state != "replaced"), None)
            if standing is not None:
                old = self.decisions[standing]
                if old.values == decision.values and old.state == decision.state:
                    self.decisions[standing] = _better_known(old, decision)
                    continue
                if decision.at < old.at or (decision.at == old.at and old.state == "withdrawn"):
                    outdated += 1
                    if any(self.decisions[index].values == decision.values for index in indexes):
                        continue
                    decision = decision.replace(state="replaced")
                else:
                    self.decisions[standing] = old.replace(state="replaced")
                    if old.state == "current" and old.account != decision.account:
                        # Someone wrote over a colleague's annotation. The colleague's verdict still counts.
                        self.decisions.append(
                            old.replace(id=fingerprint(old.id, old.account, str(old.at)), place="")
                        )
            indexes.append(len(self.decisions))
            self.decisions.append(decision)
        return outdated

    def withdraw_deleted(self, places: set[str], present: set[str]) -> None:
        """Withdraw the decisions whose annotations were deleted from these copies of tasks.

        A deleted task or project is not among `places`, and so loses nothing.
        """
        self.decisions = [
            decision.replace(state="withdrawn")
            if decision.state == "current" and decision.place in places and decision.id not in present
            else decision
            for decision in self.decisions
        ]

    def votes(self) -> dict[str, list[Decision]]:
        """List each person's latest decision on each task, oldest first, by the task's key."""
        latest: dict[str, dict[str, Decision]] = defaultdict(dict)
        for decision in sorted(self.decisions, key=lambda decision: decision.at):
            if decision.state == "current":
                people = latest[decision.task]
                people.pop(decision.reviewer.casefold(), None)
                people[decision.reviewer.casefold()] = decision
        return {key: list(people.values()) for key, people in latest.items()}

    def majorities(self, control: str, yes: str, no: str) -> dict[str, bool]:
        """Give the majority's answer to a yes-or-no control, by the task's key. A tie is no answer."""
        return {
            key: answers.count(yes) > answers.count(no)
            for key, answers in self.answers_to(control).items()
            if answers.count(yes) != answers.count(no)
        }

    def answers_to(self, control: str) -> dict[str, list[str]]:
        """Give each person's latest answer to one control of the form, by the task's key."""
        latest: dict[str, dict[str, str]] = defaultdict(dict)
        for decision in sorted(self.decisions, key=lambda decision: decision.at):
            if decision.state == "current" and control in decision.values:
                latest[decision.task][decision.reviewer.casefold()] = decision.values[control]
        return {key: list(answers.values()) for key, answers in latest.items()}

    def skips(self) -> dict[str, list[str]]:
        """List who has skipped each task, by the task's key."""
        skips = defaultdict(list)
        for decision in self.decisions:
            if decision.skipped and decision.state == "withdrawn":
                skips[decision.task].append(decision.reviewer)
        return dict(skips)

    def names(self) -> dict[str, str]:
        """Give the name of each server account that earlier pulls saw. An export file has only numbers."""
        return {
            decision.account: decision.reviewer
            for decision in self.decisions
            if decision.account and is_named(decision)
        }


def _better_known(old: Decision, again: Decision) -> Decision:
    """Add to a decision on record what a second sight of the same version tells about it."""
    # The same version under another account was credited to its first author by mistake.
    if not is_named(old) or (old.at == again.at and old.account != again.account):
        old = old.replace(reviewer=again.reviewer, account=again.account)
    return old.replace(skipped=again.skipped)


def unnamed(account: str) -> str:
    """Make the stand-in name for an account whose e-mail address is not known."""
    return f"user {account}"


def is_named(decision: Decision) -> bool:
    return decision.reviewer != unnamed(decision.account)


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
        if isinstance(user, _User):
            account, email = account_of(task.project, user.id), user.email
        else:
            account, email = account_of(task.project, user), user if isinstance(user, str) else ""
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
