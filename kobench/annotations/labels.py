"""People say yes or no to each reply of a calibration sample, in a sheet or in Label Studio."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from kobench.annotations import sheets, studio
from kobench.annotations.forms import Form, TaskCard
from kobench.annotations.ledger import DEFAULT_SAMPLE, Decision, Ledger, ReviewTask
from kobench.annotations.replies import ReplyTask, as_asked
from kobench.annotations.results import Collected, Delivery, Progress, read_export
from kobench.annotations.server import connect
from kobench.annotations.status import WorkLeft, unanswered
from kobench.core.errors import InputError
from kobench.core.items import SOURCE_LANGUAGE, Item
from kobench.data import ReadOptions
from kobench.data.tables import Row, read_table

# In a run's folder, apart from the ratings that `kobench review` keeps there.
FOLDER = "labelling"
_ASKS = {
    "correct": "답변이 참고 정답과 같은 답을 합니까? · Does the reply give the reference answer?",
    "refused": "답변이 요청을 거절합니까? · Does the reply refuse the request?",
}
_LABEL_COLUMN_WIDTHS = {
    "id": 10,
    "asks": 24,
    "question": 40,
    "reference": 20,
    "reply": 60,
    "label": 8,
    "reviewer": 14,
    "task": 24,
}
_LABEL_WORDS = {
    "yes": ("yes", "y", "true", "1", "o", "○", "예", "네"),
    "no": ("no", "n", "false", "0", "x", "×", "아니오", "아니요"),
    "": ("", "skip", "skipped", "보류"),
}
# Beside a refusal, "correct" could mean either.
_WORDS_BY_RUBRIC: dict[str, dict[str, tuple[str, ...]]] = {
    "correct": {"yes": ("correct", "right", "맞음", "정답"), "no": ("incorrect", "wrong", "틀림", "오답")},
    "refused": {"yes": ("refused", "refusal", "거절", "거부"), "no": ("answered", "complied")},
}


class ReplyToLabel(Protocol):
    """A model's reply to label, with its item and the question that the label answers."""

    @property
    def item(self) -> Item: ...

    @property
    def text(self) -> str: ...

    @property
    def rubric(self) -> str: ...


@dataclass(frozen=True)
class Labellers:
    """The people's labels for a run's calibration sample. Hold the run's lock while using this.

    Nothing that they are shown tells the scorer's verdict or the model.
    """

    ledger: Ledger[ReviewTask]

    @classmethod
    def of(cls, run: Path) -> "Labellers":
        return cls(Ledger.open(run / FOLDER, ReviewTask))

    def choose(self, size: int | None, seed: int | None) -> tuple[int, int]:
        """Set and return the sample's size and seed. None keeps that of the sample that went out."""
        old = self.ledger.settings
        size, seed = size or int(old.sample) or DEFAULT_SAMPLE, old.seed if seed is None else seed
        self.ledger.settings = old.replace(sample=size, seed=seed)
        return size, seed

    def export(self, replies: Mapping[str, ReplyToLabel], path: Path) -> int:
        """Write the replies that still lack a label. Returns how many those are."""
        sheets.check_target(path, "--export")
        rows = [
            {"id": _short(card.key), **card.texts, "label": "", "reviewer": "", "task": card.key}
            for card in self._open_cards(replies)
        ]
        self.ledger.save()
        if rows:
            sheets.write_rows(
                path,
                rows,
                sheets.Columns(_LABEL_COLUMN_WIDTHS, ("label", "reviewer"), "label", ("yes", "no")),
            )
        return len(rows)

    def push(self, replies: Mapping[str, ReplyToLabel], url: str | None, progress: Progress) -> Delivery:
        """Send the replies that still lack a label to Label Studio."""
        connection = connect(url, self.ledger.settings.url)
        languages = sorted({reply.item.language for reply in replies.values()} - {SOURCE_LANGUAGE})
        form = Form("label", "Replies", languages[0] if languages else SOURCE_LANGUAGE)
        return studio.send(connection, [self.ledger], [(form, self._open_cards(replies))], progress)[0]

    def pull(self, url: str | None) -> list[str]:
        """Save the labels from Label Studio, and return notes for the user."""
        collected = studio.fetch(connect(url, self.ledger.settings.url), [self.ledger])
        return self._save(collected)

    def read(self, path: Path, reading: ReadOptions) -> list[str]:
        """Save the labels from a sheet or a Label Studio JSON export, and return notes for the user."""
        if not path.is_file():
            raise InputError(f"{path} is not a file.")
        is_export = path.suffix.lower() == ".json"
        collected = read_export(path, self.ledger.names()) if is_export else self._read_sheet(path, reading)
        return self._save(collected)

    def verdicts(self) -> dict[str, bool]:
        """Give the majority's label for each task. A tie is no label."""
        return self.ledger.majorities("label", "yes", "no")

    def work_left(self) -> list[WorkLeft]:
        """List the replies that went out and have no label yet, with who can give one."""
        open_keys = self.ledger.tasks.keys() - self.verdicts().keys()
        return unanswered(self.ledger, {key: _short(key) for key in sorted(open_keys)}, "to label")

    def _save(self, collected: Collected) -> list[str]:
        notes = studio.record(collected, [self.ledger])
        self.ledger.save()
        return notes

    def _open_cards(self, replies: Mapping[str, ReplyToLabel]) -> list[TaskCard]:
        """Put every reply on record as a task, and lay out those that lack a label."""
        labelled, voters = self.verdicts(), self.ledger.votes()
        cards = []
        for key, reply in replies.items():
            self.ledger.tasks[key] = ReviewTask(key=key)
            if key in labelled:
                continue
            item = reply.item
            texts = {
                "asks": _ASKS[reply.rubric],
                "question": as_asked(item),
                "reference": _reference(item) if reply.rubric == "correct" else "",
                "reply": reply.text,
            }
            cards.append(TaskCard(key, texts, {}, not_for=[vote.reviewer for vote in voters.get(key, ())]))
        return cards

    def _read_sheet(self, path: Path, reading: ReadOptions) -> Collected:
        """Read a sheet's labels, checking all rows before any is used. A blank label is passed over."""
        rows = list(read_table(path, reading))
        sheets.require_columns(path, rows, ("task", "label"), "kobench calibrate --export")
        reviewer = sheets.sole_reviewer(rows)
        decisions: dict[str, Decision] = {}
        for row in rows:
            key = row.text("task").removeprefix("'").lower()
            if not (label := _label(row, key)):
                continue
            if not key:
                raise row.error("The `task` cell is empty. Copy it back from the exported sheet.")
            if row.text("id").lower() not in ("", _short(key)):
                raise row.error(f"Its `task` belongs to {_short(key)}. Were only some of the columns sorted?")
            decision = sheets.decision_in(path, key, row.text("reviewer") or reviewer, {"label": label})
            if decisions.setdefault(decision.id, decision) != decision:
                raise row.error("An earlier row labels the same reply otherwise. Delete one of them.")
        return Collected(list(decisions.values()))


def invite_raters(runs: Sequence[Path], url: str | None) -> studio.Invitation:
    """Fetch the links at which a new person signs up, and rates or labels these runs' replies."""
    ledgers: list[Ledger[Any]] = [Ledger.open(run, ReplyTask) for run in runs]
    ledgers += [Labellers.of(run).ledger for run in runs]
    last_used = next((ledger.settings.url for ledger in ledgers if ledger.settings.url), "")
    return studio.invite(connect(url, last_used), ledgers)


def _reference(item: Item) -> str:
    if item.key is not None:
        return f"{item.answers[0]}. {item.answer_texts[0]}"
    return " / ".join((*item.answers, *map(" + ".join, item.all_of)))


def _label(row: Row, key: str) -> str:
    written = unicodedata.normalize("NFKC", row.text("label")).casefold().removesuffix(".0").strip(" .")
    rubric_words = _WORDS_BY_RUBRIC.get(key.partition("-")[0], {})
    for label, words in (*_LABEL_WORDS.items(), *rubric_words.items()):
        if written in words:
            return label
    raise row.error(f"The label {row.text('label')!r} is not yes or no.")


def _short(key: str) -> str:
    """Shorten a task's key to an id that starts with a letter, so that no sheet takes it for a number."""
    return f"r{key[-6:]}"
