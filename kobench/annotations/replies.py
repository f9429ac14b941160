"""Blind ratings of a run's replies, and the labels that calibrate a judge."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from kobench.annotations import studio
from kobench.annotations.assignments import random_order, sample_of
from kobench.annotations.forms import Form, TaskCard
from kobench.annotations.ledger import Ledger, ReviewTask, SampleRequest
from kobench.annotations.results import Delivery, Progress, read_export
from kobench.annotations.server import connect
from kobench.annotations.status import WorkLeft, agreement, unanswered
from kobench.core import storage
from kobench.core.errors import InputError, warn
from kobench.core.hashing import fingerprint
from kobench.core.items import SOURCE_LANGUAGE, Item, lettered
from kobench.core.runs import Prediction, Run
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
