"""What the decisions on a task amount to: settled, still open, or in need of adjudication."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from kobench.annotations import edits
from kobench.annotations.edits import SAME_ANSWER, ReviewedPair
from kobench.annotations.ledger import Decision, ReviewTask
from kobench.core.hashing import fingerprint
from kobench.core.items import Item
from kobench.core.verdicts import DraftedQuestion, QuestionMark, edits_of
from kobench.languages.matching import contains

CHOICES = ("accept", "edit", "reject")
# Decisions that ask for new audio. Each is an edit.
RETAKES = {"retake": "take", "other_voice": "voice"}
DECISIONS = (*CHOICES, *RETAKES, SAME_ANSWER)
# The yes-or-no questions that projects of the first release have.
_CHECKS = ("answerable", "key_right", "metadata_right")
_UNCONFIRMED = "the key is an estimate, and its reviewer answered otherwise or could not tell"

Decisions = Mapping[str, Sequence[Decision]]


class ItemTask(ReviewTask):
    """One version of an item or pair that went out for review. It keeps all that was shown."""

    item: Item
    source: Item | None = None
    translated: bool
    # The content hash and the mark of the draft behind it. After an edit, `item` is no longer that draft.
    basis: str
    mark: QuestionMark | None = None
    # The ids under which it was shown again, after its row was renumbered.
    later_ids: tuple[str, ...] = ()
    why: str = ""
    overlap: int = 1
    # Above 0, an adjudication of the round before.
    round: int = 0
    # Those whose dispute this round settles: the number of each one's server account, if any, by name.
    parties: dict[str, str] = {}

    @classmethod
    def first(cls, pair: ReviewedPair, draft: DraftedQuestion) -> "ItemTask":
        """Make the first-round task for a pair. Its key depends only on what is shown."""
        task = cls(
            key="",
            item=pair.item,
            source=pair.source,
            translated=pair.translated,
            basis=draft.basis,
            mark=draft.mark,
        )
        return task.replace(key=_key([pair.item.id, *task.content]))

    @property
    def pair(self) -> ReviewedPair:
        return ReviewedPair(self.item, self.source, self.translated)

    @property
    def content(self) -> tuple[object, ...]:
        """Identify what the task shows, apart from the item's id."""
        source_hash = self.source.content_hash() if self.source else None
        return self.basis, self.item.content_hash(), source_hash, lineage(self.item)

    @property
    def ids(self) -> tuple[str, ...]:
        """Every id under which the task was shown, the latest last."""
        return self.item.id, *self.later_ids

    @property
    def next_key(self) -> str:
        return _key([self.key, "adjudication"])

    def next_round(self, why: str, parties: Mapping[str, str]) -> "ItemTask":
        return self.replace(
            key=self.next_key, round=self.round + 1, overlap=1, why=why, parties=dict(parties)
        )

    def party_behind(self, decision: Decision) -> str | None:
        """Return the name of the party to the dispute who made this decision, if one did."""
        for name, user in self.parties.items():
            # An export file has no names, so there only the account's number tells who it was.
            if name.casefold() == decision.reviewer.casefold() or (user and user == decision.user):
                return name
        return None


def _key(parts: object) -> str:
    # The letter keeps spreadsheets from taking it for a number.
    return "t" + fingerprint(parts)[:20]


def lineage(item: Item) -> tuple[str, ...]:
    """List the ids of the edits that made this version of the item."""
    return tuple(edit["edit"] for edit in edits_of(item))


@dataclass(frozen=True)
class Vote:
    """What one decision asks for. With a `problem`, it cannot be carried out."""

    decision: Decision
    choice: str
    changes: dict[str, str]
    problem: str = ""

    @property
    def reason(self) -> str:
        """Join the chosen reasons and the comment into one text."""
        values = self.decision.values
        failed = [f"not {name.replace('_', ' ')}" for name in _CHECKS if values.get(name) == "no"]
        # The form keeps a hidden reason when its reviewer moves on to `accept`.
        reason = "" if self.choice == "accept" else values.get("reason", "")
        return "; ".join(filter(None, (reason, *failed, edits.tidy(values.get("comment", "")))))

    def __str__(self) -> str:
        """Describe the vote in one line, and a problem in a second, so that a dispute fits on the screen."""
        text = self.choice
        if self.reason:
            text += f" ({' '.join(self.reason.splitlines())})"
        if self.changes:
            text += ": " + "; ".join(
                f"{name} → {' / '.join(new.splitlines())}" for name, new in self.changes.items()
            )
        if self.problem:
            text += f"\n  Not applied: {self.problem}."
        return text


def vote_of(decision: Decision, task: ItemTask) -> Vote | None:
    """Read a decision as a vote on its task. Returns None if it decides nothing."""
    choice = decision.values.get("decision", "").strip().lower()
    if choice not in DECISIONS:
        return None
    if choice == "reject":
        return Vote(decision, choice, {})
    changes = task.pair.changes_in(decision.values)
    if choice in RETAKES:
        changes[edits.RETAKE] = RETAKES[choice]
    if choice == SAME_ANSWER:
        changes[SAME_ANSWER] = "yes"
    # Someone who corrects the text and then presses `accept` means the corrected text.
    if changes:
        choice = "edit"
    try:
        _check_vote(choice, changes, decision.values, task)
    except edits.UnusableEdit as problem:
        return Vote(decision, choice, changes, str(problem))
    return Vote(decision, choice, changes)


def _check_vote(choice: str, changes: dict[str, str], values: Mapping[str, str], task: ItemTask) -> None:
    """Raise `UnusableEdit` if an acceptance or an edit cannot be carried out."""
    item = task.item
    if changes:
        if task.round == 0 and edits.has_stray_key(changes, task.pair.editable()):
            raise edits.UnusableEdit("a text ends in a digit that may be a hotkey")
        item = task.pair.edited(changes).item
    elif choice == "edit":
        raise edits.UnusableEdit("it is marked edit, but nothing was changed")
    elif item.is_untranslated:
        raise edits.UnusableEdit("it is marked accept, but is still in English")
    elif item.audio is None and item.flags:
        raise edits.UnusableEdit("it is marked accept, but has no audio")
    elif any(values.get(name) == "no" for name in _CHECKS):
        raise edits.UnusableEdit("it is marked accept, but fails one of the checks")
    elif task.pair.disagreement:
        raise edits.UnusableEdit("it is marked accept, but only one side's answer was corrected")
    if task.item.has_estimated_key and not _answered_as_the_key(values, item):
        raise edits.UnusableEdit(_UNCONFIRMED)


def _answered_as_the_key(values: Mapping[str, str], item: Item) -> bool:
    """Compare the answer that a reviewer gave before seeing the key. A sheet asks for none."""
    if "own" not in values:
        return True
    if values["own"] == "written":
        return any(contains(values.get("own_answer", ""), answer, item.language) for answer in item.answers)
    return values["own"] in item.answers


@dataclass(frozen=True)
class Round:
    """A task and the votes on it that count."""

    task: ItemTask
    votes: tuple[Vote, ...]

    @classmethod
    def of(cls, task: ItemTask, decisions: Decisions) -> "Round":
        """Count the votes on a task. The parties to a dispute count only when all of them now agree."""
        votes = [vote for decision in decisions.get(task.key, ()) if (vote := vote_of(decision, task))]
        impartial = [vote for vote in votes if task.party_behind(vote.decision) is None]
        parties = {task.party_behind(vote.decision) for vote in votes}
        if not impartial and len(parties) == len(task.parties) > 1 and _agree(votes):
            return cls(task, tuple(votes))
        return cls(task, tuple(impartial))

    @cached_property
    def state(self) -> Literal["open", "disputed", "settled"]:
        """Say whether the round still waits for votes, needs an adjudication, or has a result."""
        if not self.votes:
            return "open"
        if not _agree(self.votes):
            return "disputed"
        return "settled" if len(self.votes) >= self.task.overlap else "open"

    @property
    def edit_id(self) -> str | None:
        """The id of the edit that this round settled on, if it settled on one."""
        if self.state != "settled" or not self.votes[0].changes:
            return None
        return fingerprint(self.task.key, self.votes[0].changes)[:16]

    def adjudication(self) -> ItemTask:
        """Make the task that settles this round's dispute. It shows the votes first, without names.

        A lone reviewer may put their own unusable edit right, but may not confirm a key that they have seen.
        """
        parties = dict(self.task.parties)
        if len(self.votes) > 1 or self.task.overlap > 1 or self.votes[0].problem == _UNCONFIRMED:
            parties |= {vote.decision.reviewer: vote.decision.user for vote in self.votes}
        votes = [f"Reviewer {number}: {vote}" for number, vote in enumerate(self.votes, 1)]
        return self.task.next_round("\n".join([*votes, self.task.why]), parties)


def _agree(votes: Sequence[Vote]) -> bool:
    first = votes[0]
    return all(
        not vote.problem and (vote.choice, vote.changes) == (first.choice, first.changes) for vote in votes
    )


def deciding_round(first: ItemTask, tasks: Mapping[str, ItemTask], decisions: Decisions) -> Round:
    """Find a task's last round that has votes, since an adjudicator's word stands above the reviewers'."""
    rounds = [Round.of(first, decisions)]
    while rounds[-1].task.next_key in tasks:
        rounds.append(Round.of(tasks[rounds[-1].task.next_key], decisions))
    return next((round for round in reversed(rounds) if round.votes), rounds[0])


def deciding_rounds(tasks: Mapping[str, ItemTask], decisions: Decisions) -> Iterator[Round]:
    """Yield the deciding round of every item that went out."""
    return (deciding_round(task, tasks, decisions) for task in tasks.values() if task.round == 0)
