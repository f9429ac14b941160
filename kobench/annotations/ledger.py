"""The lasting record of a review: every task that went out, and every decision that came back."""

import uuid
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Generic, Literal, TypeVar

from kobench.core import storage
from kobench.core.builds import REVIEW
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
        leads = {}
        for key, answers in self.answers_to(control).items():
            leads[key] = answers.count(yes) - answers.count(no)
        return {key: lead > 0 for key, lead in leads.items() if lead}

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
