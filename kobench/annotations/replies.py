"""People judge a run's replies: blind ratings, and yes-or-no labels for a calibration sample."""

import json
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any, Protocol

from kobench.annotations import sheets, studio
from kobench.annotations.assignments import random_order, sample_of
from kobench.annotations.forms import Form, TaskCard
from kobench.annotations.ledger import (
    DEFAULT_SAMPLE,
    Collected,
    Decision,
    Delivery,
    Ledger,
    Progress,
    ReviewTask,
    SampleRequest,
    read_export,
)
from kobench.annotations.server import connect
from kobench.annotations.status import WorkLeft, agreement, unanswered
from kobench.core import storage
from kobench.core.errors import InputError, warn
from kobench.core.hashing import fingerprint
from kobench.core.items import SOURCE_LANGUAGE, Item, lettered
from kobench.core.runs import Prediction, Run
from kobench.data import ReadOptions
from kobench.data.tables import Row, read_table
from kobench.stats import exact_interval, mean_interval

ASPECTS = ("speed", "accent", "emotion", "empathy", "style")
MARKS = (*ASPECTS, "correct")
# What cannot be rated from a reply's text.
_HEARD_ASPECTS = ("speed", "accent", "emotion")
LABELS = "labels.jsonl"
_CORRECTNESS = {"correct": 100, "incorrect": 0}
_STARS = {str(stars): stars for stars in range(1, 6)}


class ReplyTask(ReviewTask):
    """A model's reply that went out to be rated."""

    benchmark: str
    id: str
    source_id: str
    language: str
    question: str
    reply: str
    reference: tuple[str, ...] = ()
    # Whether a spoken reply has gone out without its audio.
    as_text: bool = False


@dataclass(frozen=True)
class Rating:
    """One model's mean rating on one aspect over `n` questions: 1 to 5 stars, or a percentage correct."""

    model: str
    run: str
    language: str
    aspect: str
    mean: float
    ci95: tuple[float, float] | None
    n: int
    agreement: float | None


@dataclass(frozen=True)
class Ratings:
    """The ratings of some runs, and how many replies are still to be rated."""

    ratings: list[Rating]
    rated: int
    pending: int
    # Ratings of replies that the run no longer holds. They are kept, and not counted.
    stale: int
    left: list[WorkLeft]


@contextmanager
def _ledgers_of(runs: Sequence[Run]) -> Iterator[list[Ledger[ReplyTask]]]:
    with ExitStack() as locks:
        for run in runs:
            locks.enter_context(storage.locked(run.folder))
        yield [Ledger.open(run.folder, ReplyTask) for run in runs]


def _replies(run: Run, ledger: Ledger[ReplyTask]) -> Iterator[tuple[ReplyTask, Item, Prediction]]:
    """Yield each item's first reply to its clean audio, or to its text in a run without audio."""
    model = run.manifest().model
    mode = "speech" if any(reply.condition.mode == "speech" for reply in run.predictions()) else "text"
    for item, reply in run.answered():
        condition = reply.condition
        if (
            reply.status != "ok"
            or condition.mode != mode
            or not condition.is_plain
            or condition.prompt
            or condition.sample
        ):
            continue
        question = as_asked(item)
        shown = [reply.benchmark, reply.language, reply.id, question, reply.text, reply.audio, item.answers]
        task = ReplyTask(
            # The ledger's random id keeps a rater from working out which model a key belongs to.
            key="t" + fingerprint(ledger.settings.id, model, shown)[:20],
            benchmark=reply.benchmark,
            id=reply.id,
            source_id=reply.source_id,
            language=reply.language,
            question=question,
            reply=reply.text or "",
            reference=item.answer_texts,
        )
        yield task, item, reply


def as_asked(item: Item) -> str:
    """Write out an item as the model was asked it: earlier turns, question, instruction and options."""
    turns = [f"{turn.question}\n→ {turn.reply}" for turn in item.turns]
    return "\n".join(filter(None, (*turns, item.question, item.instruction, lettered(item.options))))


def push(
    runs: Sequence[Run], url: str | None, selection: SampleRequest, progress: Progress
) -> list[Delivery]:
    """Send a sample of the runs' replies to one project, in which nothing tells one model from another."""
    with _ledgers_of(runs) as ledgers:
        connection = connect(url, ledgers[0].settings.url)
        ledgers[0].select(selection)
        settings = ledgers[0].settings
        replies = [
            (ledger, *reply)
            for run, ledger in zip(runs, ledgers, strict=True)
            for reply in _replies(run, ledger)
        ]
        if not replies:
            raise InputError(f"{runs[0].folder} has no replies under the speech or the text condition.")
        # Every model, in every language, is rated on the same questions.
        questions = {_question(task): task.benchmark for _, task, _, _ in replies}
        sample = set(sample_of(random_order(questions.items(), settings.seed), settings.sample))
        replies = [
            (ledger, task, item, reply) for ledger, task, item, reply in replies if _question(task) in sample
        ]
        # A missing clip would give a text model away, so a question's replies all have audio or none has.
        silent = {(_question(task), task.language) for _, task, _, reply in replies if not reply.audio}
        raters = {ledger.folder: _raters(ledger, MARKS) for ledger in ledgers}
        listeners = {ledger.folder: _raters(ledger, _HEARD_ASPECTS) for ledger in ledgers}
        cards, languages, muted = [], Counter[str](), 0
        for ledger, task, item, reply in replies:
            if task.language != SOURCE_LANGUAGE:
                languages[task.language] += 1
            is_heard = (_question(task), task.language) not in silent
            is_muted = bool(reply.audio) and not is_heard
            muted += is_muted
            was_muted = is_heard and ledger.tasks.get(task.key, task).as_text
            rated_by = (listeners if was_muted else raters)[ledger.folder].get(task.key, set())
            ledger.tasks[task.key] = task.replace(as_text=was_muted or is_muted)
            if len(rated_by) < settings.overlap:
                cards.append(_card(task, item, reply.audio if is_heard else None, ledger.folder))
        if muted:
            warn(
                f"{muted} replies go out without audio, as other replies to their questions have none. "
                "To have their delivery rated, also push the runs that speak by themselves."
            )
        for ledger in ledgers:
            ledger.settings = settings.replace(id=ledger.settings.id)
        cards.sort(key=lambda card: card.key)
        form = Form(
            "reply",
            "Model replies",
            max(languages, key=languages.__getitem__, default=SOURCE_LANGUAGE),
            settings.overlap,
        )
        return studio.send(connection, ledgers, [(form, cards)], progress)


def _question(task: ReplyTask) -> str:
    return f"{task.benchmark}\n{task.source_id}"


def _raters(ledger: Ledger[ReplyTask], aspects: Sequence[str]) -> dict[str, set[str]]:
    """List who has marked each reply on any of these aspects, by the task's key."""
    raters = defaultdict(set)
    for decision in ledger.decisions:
        if decision.state == "current" and decision.values.keys() & aspects:
            raters[decision.task].add(decision.reviewer.casefold())
    return dict(raters)


def _card(task: ReplyTask, item: Item, audio: str | None, folder: Path) -> TaskCard:
    spoken = (folder / audio).resolve() if audio else None
    if spoken and not spoken.is_relative_to(folder.resolve()):
        raise InputError(f"{folder}: the audio path {audio!r} leads outside the run.")
    asked = [*(turn.audio for turn in item.turns), item.audio]
    texts = {
        "why": "" if spoken else "Every reply to this question is rated by its text alone.",
        "question": task.question,
        "reply": task.reply,
        "reference": " / ".join(task.reference),
    }
    clips = {"audio": tuple(Path(name) for name in asked if name), "reply_audio": (spoken,) if spoken else ()}
    return TaskCard(task.key, texts, clips)


def pull(runs: Sequence[Run], url: str | None, file: Path | None) -> list[str]:
    """Record the ratings and write each run's labels. Returns notes for the user."""
    if file is not None and file.suffix.lower() != ".json":
        raise InputError(f"{file}: ratings of replies come from Label Studio, or from its JSON export.")
    with _ledgers_of(runs) as ledgers:
        if file is None:
            collected = studio.fetch(connect(url, ledgers[0].settings.url), ledgers)
        else:
            collected = read_export(
                file, {account: name for ledger in ledgers for account, name in ledger.names().items()}
            )
        notes = studio.record(collected, ledgers, shared=True)
        for run, ledger in zip(runs, ledgers, strict=True):
            ledger.save()
            if count := _write_labels(run, ledger):
                notes.append(f"Wrote {count} label(s) to {run.folder / LABELS}, for `kobench calibrate`.")
        return notes


def _write_labels(run: Run, ledger: Ledger[ReplyTask]) -> int:
    """Write the majority's label for each reply that has one, and return how many do."""
    labels, lines = ledger.majorities("correct", "correct", "incorrect"), []
    for task, _, _ in _replies(run, ledger):
        if task.key in labels:
            row = {
                "id": f"{task.benchmark}/{task.language}/{task.id}",
                "language": task.language,
                "question": task.question,
                "prediction": task.reply,
                "reference": task.reference,
                "label": "correct" if labels[task.key] else "incorrect",
            }
            lines.append(json.dumps(row, ensure_ascii=False) + "\n")
    storage.write_bytes(run.folder / LABELS, "".join(lines).encode())
    return len(lines)


def ratings_of(runs: Sequence[Run]) -> Ratings:
    """Average the runs' ratings as of the last pull, and count what is left to rate."""
    ratings, left, rated, pending, stale = [], [], 0, 0, 0
    for run in runs:
        ledger = Ledger.open(run.folder, ReplyTask)
        current = [task for task, _, _ in _replies(run, ledger) if task.key in ledger.tasks]
        raters = _raters(ledger, MARKS)
        waiting = {
            task.key: task.id for task in current if len(raters.get(task.key, ())) < ledger.settings.overlap
        }
        rated, pending = rated + len(current) - len(waiting), pending + len(waiting)
        stale += len(ledger.votes().keys() - {task.key for task in current})
        left += unanswered(ledger, waiting, "to rate")
        answers = {aspect: ledger.answers_to(aspect) for aspect in MARKS}
        for language in sorted({task.language for task in current}):
            tasks = [task for task in current if task.language == language]
            for aspect in MARKS:
                if rating := _rating(run, aspect, tasks, answers[aspect]):
                    ratings.append(rating)
    return Ratings(ratings, rated, pending, stale, left)


def _rating(run: Run, aspect: str, tasks: list[ReplyTask], answers: dict[str, list[str]]) -> Rating | None:
    """Average one aspect in one language. A question counts once, however many people and voices it had."""
    scale = _CORRECTNESS if aspect == "correct" else _STARS
    units, by_question = [], defaultdict(list)
    for task in tasks:
        marks = [scale[answer] for answer in answers.get(task.key, ()) if answer in scale]
        if marks:
            units.append(marks)
            by_question[_question(task)].append(fmean(marks))
    if not units:
        return None
    means = [fmean(question_means) for question_means in by_question.values()]
    mean = fmean(means)
    interval = exact_interval(mean, len(means)) if aspect == "correct" else mean_interval(means, (1, 5))
    model, alpha = run.manifest().model, agreement(units, "ordinal")
    return Rating(model, str(run.folder), tasks[0].language, aspect, mean, interval, len(means), alpha)


# In a run's folder, apart from the ratings that `kobench review` keeps there.
_LABELLING_FOLDER = "labelling"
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
        return cls(Ledger.open(run / _LABELLING_FOLDER, ReviewTask))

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
