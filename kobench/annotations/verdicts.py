"""Turns the ledger into the build's verdicts. The same ledger always gives the same verdicts."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Literal, Protocol

from kobench.annotations import edits
from kobench.annotations.edits import SOURCE_FIELDS
from kobench.annotations.ledger import Ledger
from kobench.annotations.rounds import ItemTask, Round, deciding_rounds, lineage
from kobench.core.builds import Build
from kobench.core.concurrency import for_each, run_sync
from kobench.core.errors import CallFailed, InputError, KobenchError
from kobench.core.items import CALL_FAILED, Flag, Item, Review
from kobench.core.secrets import redact
from kobench.core.verdicts import Doubt, DraftedQuestion, QuestionIndex, Standing, Verdict, edits_of


class Recheck(Protocol):
    """Puts an edited item through curation's checks, and gives it checked audio where it needs some."""

    async def __call__(
        self,
        item: Item,
        source: Item | None = None,
        *,
        retake: Literal["take", "voice"] | None = None,
        recording: Path | None = None,
    ) -> Item: ...


# Opened only when there is a new edit.
Rechecking = Callable[[], AbstractAsyncContextManager[Recheck]]
# Edited items that have their audio and their checks, by their language and their lineage.
_Finished = Mapping[tuple[str, tuple[str, ...]], Item]

_UNVOICED = Flag(
    stage="review",
    code="unvoiced",
    message="The edited text has no audio yet. Run `kobench review pull` again.",
)
_UNCHECKED = Flag(
    stage="review", code="unchecked", message="The edit is not checked yet. Run `kobench review pull` again."
)
NEW_CLIP = Flag(stage="review", code="new_clip", message="It has a new clip that nobody has heard.")
_DISPUTED = Flag(stage="review", code="disputed", message="Its reviewers disagree.")
OBJECTED = Flag(
    stage="review",
    code="objected",
    message="A reviewer rejected or corrected it, and another has yet to look.",
)


def is_unfinished(item: Item | None) -> bool:
    """Say whether an edit still lacks its audio or its checks."""
    return item is not None and (_UNVOICED in item.flags or _UNCHECKED in item.flags)


def open_ledger(build: Build) -> Ledger[ItemTask]:
    """Open a build's ledger, and give each task that kobench 0.1 stored the mark of its question."""
    ledger = Ledger.open(build.folder, ItemTask)
    unmarked = [task for task in ledger.tasks.values() if task.mark is None]
    if not unmarked:
        return ledger
    # A task on an edited item does not show its draft. Another task does, or the build still has it.
    marks = {question.basis: question.mark for question in build.questions().by_id.values()}
    marks |= {task.basis: _shown(task).mark for task in unmarked if not lineage(task.item)}
    for task in unmarked:
        mark = marks.get(task.basis) if lineage(task.item) else None
        ledger.tasks[task.key] = task.replace(mark=mark or _shown(task).mark)
    return ledger


def _shown(task: ItemTask) -> DraftedQuestion:
    source = DraftedQuestion.of(task.source) if task.source else None
    return DraftedQuestion.of(task.item).paired_with(source)


def present_ids(ledger: Ledger[ItemTask], index: QuestionIndex) -> dict[str, str]:
    """Give the id that each task's question has now, by the task's key. A question that is gone has none."""
    marked = [(task, task.mark) for task in ledger.tasks.values() if task.mark]
    ids = index.locate((task.item.id, task.basis, mark) for task, mark in marked)
    return {task.key: id for (task, _), id in zip(marked, ids, strict=True) if id}


def settle(build: Build, ledger: Ledger[ItemTask]) -> None:
    """Apply the ledger's decisions to the build. No model is called, so a new edit is left unfinished."""
    rounds = [round for round in deciding_rounds(ledger.tasks, ledger.votes()) if round.votes]
    rounds.sort(key=lambda round: round.votes[-1].decision.at)
    settled = [round for round in rounds if round.state == "settled"]
    stored = build.verdicts()
    finished = _finished_edits(stored)
    # A review of an edit takes that edit's place.
    reviewed_edits = {edit for round in settled for edit in lineage(round.task.item)}
    verdicts = [_verdict(round, finished) for round in settled if round.edit_id not in reviewed_edits]
    # A verdict whose task the ledger lacks, as when the ledger was lost, is all that is left of that work.
    shown = {task.basis for task in ledger.tasks.values()}
    shown |= {task.source.content_hash() for task in ledger.tasks.values() if task.source}
    without_task = [verdict for verdict in stored if verdict.basis not in shown]
    build.save_verdicts([*without_task, *verdicts], _doubts(rounds, build, ledger))


def _finished_edits(verdicts: Sequence[Verdict]) -> _Finished:
    items = [item for verdict in verdicts for item in (verdict.item, verdict.source) if item]
    # A later review clears the flags that the voicing raised, and that review may since be withdrawn.
    return {
        (item.language, lineage(item)): item
        for item in items
        if not is_unfinished(item) and item.history and item.history[-1].stage != "review"
    }


def _doubts(rounds: Sequence[Round], build: Build, ledger: Ledger[ItemTask]) -> list[Doubt]:
    """List the disputes and the lone objections that no later round on the same text has settled."""
    if all(round.state == "settled" for round in rounds):
        return []
    ids = present_ids(ledger, build.questions())
    by_text: dict[tuple[str, ...], list[Round]] = defaultdict(list)
    for round in rounds:
        task = round.task
        assert task.mark
        by_text[ids.get(task.key, task.item.id), task.mark.wording, task.mark.source_wording].append(round)
    return [doubt for same_text in by_text.values() for doubt in _standing_doubts(same_text)]


def _standing_doubts(rounds: Sequence[Round]) -> Iterator[Doubt]:
    depths = [len(lineage(round.task.item)) for round in rounds]
    last_settled = max(
        ((depths[order], order) for order, round in enumerate(rounds) if round.state == "settled"),
        default=(-1, -1),
    )
    for order, round in enumerate(rounds):
        if (depths[order], order) > last_settled and (flag := _doubt_flag(round)):
            yield Doubt(id=round.task.item.id, basis=round.task.basis, mark=round.task.mark, flag=flag)


def _doubt_flag(round: Round) -> Flag | None:
    if round.state == "open":
        return None if round.votes[0].choice == "accept" else OBJECTED
    for vote in round.votes:
        if vote.problem:
            return Flag(
                stage="review", code="unusable", message=f"A review cannot be applied: {vote.problem}."
            )
    return _DISPUTED


def _verdict(round: Round, finished: _Finished) -> Verdict:
    task, vote = round.task, round.votes[0]
    item, source = _earlier_edit(task.item), _earlier_edit(task.source)
    if vote.changes:
        item, edited_source = _edited(round)
        item = _or_finished(item, finished)
        if edited_source:
            source = _or_finished(edited_source, finished)
    status: Literal["accepted", "edited", "rejected"] = "edited" if item else "accepted"
    review = Review(
        status="rejected" if vote.choice == "reject" else status,
        reviewers=tuple(vote.decision.reviewer for vote in round.votes),
        at=round.votes[-1].decision.at.isoformat(timespec="seconds"),
        reason="; ".join(dict.fromkeys(vote.reason for vote in round.votes if vote.reason)),
    )
    return Verdict(
        id=task.item.id,
        basis=task.basis,
        mark=task.mark,
        review=review,
        item=item,
        source=source,
        source_basis=task.source.content_hash() if task.source else "",
    )


def _earlier_edit(shown: Item | None) -> Item | None:
    """Return a shown item if an earlier round edited it, without the flags that this round has seen."""
    if shown is None or not lineage(shown):
        return None
    return shown.replace(flags=(), review=None)


def _edited(round: Round) -> tuple[Item, Item | None]:
    """Apply a round's edit. Returns the item, and its source if that changed too."""
    before, changes = round.task.pair, round.votes[0].changes
    after, shown = before.edited(changes), before.editable()
    detail = {
        "edit": round.edit_id,
        "before": {name: shown.get(name, "") for name in changes},
        "after": changes,
    }
    item = after.item.evolve("edit", detail | {"clip": before.item.audio})
    is_silent = item.audio is None and edits.is_synthesized(before.item, before.translated)
    item = item.replace(flags=(*item.flags, _UNVOICED if is_silent else _UNCHECKED))
    if before.source is None or after.source is None:
        return item, None
    old, new = edits.editable(before.source, translated=True), edits.editable(after.source, translated=True)
    changed = [name for name in SOURCE_FIELDS if old[name] != new[name]]
    if not changed:
        return item, None
    detail |= {
        "before": {name: old[name] for name in changed},
        "after": {name: new[name] for name in changed},
    }
    flags = [flag for flag in after.source.flags if flag not in before.source.flags]
    if after.source.audio is None:
        flags.append(_UNVOICED)
    return item, after.source.evolve("edit", detail, flags=tuple(flags), review=None)


def _or_finished(edited: Item, finished: _Finished) -> Item:
    """Reuse the audio and the checks that an earlier pull made for this very edit."""
    earlier = finished.get((edited.language, lineage(edited)))
    if earlier is None:
        return edited
    # kobench 0.1 called a one-sided change of key a change of meaning, and did not flag the pair.
    flags = dict.fromkeys((*earlier.flags, *_without_unfinished(edited).flags))
    return earlier.replace(meaning_changed=edited.meaning_changed, flags=tuple(flags))


def _without_unfinished(item: Item) -> Item:
    return item.replace(flags=tuple(flag for flag in item.flags if flag not in (_UNVOICED, _UNCHECKED)))


def finish_edits(build: Build, rechecking: Rechecking) -> dict[str, str]:
    """Check and voice the edits that wait for it. Returns the cause of each failure, by item id."""
    verdicts = build.verdicts()
    if not any(is_unfinished(verdict.item) or is_unfinished(verdict.source) for verdict in verdicts):
        return {}
    waiting = [
        standing
        for standing in build.review_outcome().standings.values()
        if standing.keeps_edit
        and (is_unfinished(standing.verdict.item) or is_unfinished(standing.verdict.source))
    ]
    if not waiting:
        return {}
    done, failures = run_sync(_finish_all(build, waiting, rechecking))
    build.save_verdicts(
        [done.get(lineage(verdict.item), verdict) if verdict.item else verdict for verdict in verdicts],
        build.doubts(),
    )
    return failures


async def _finish_all(
    build: Build, waiting: list[Standing], rechecking: Rechecking
) -> tuple[dict[tuple[str, ...], Verdict], dict[str, str]]:
    """Return the finished verdicts by their edits' lineage, and the failures by item id."""
    done: dict[tuple[str, ...], Verdict] = {}
    failures = {standing.draft.id: "" for standing in waiting}
    try:
        async with rechecking() as recheck:

            async def finish(standing: Standing) -> None:
                try:
                    verdict = await _finished_verdict(build, standing, recheck)
                except (CallFailed, InputError) as error:
                    failures[standing.draft.id] = redact(str(error))
                    return
                assert verdict.item
                done[lineage(verdict.item)] = verdict
                del failures[standing.draft.id]

            await for_each(waiting, finish, lambda _: None)
    except KobenchError as error:
        # A dead speech server must not hold back the other decisions.
        failures = {id: cause or redact(str(error)) for id, cause in failures.items()}
    return done, failures


async def _finished_verdict(build: Build, standing: Standing, recheck: Recheck) -> Verdict:
    verdict, draft = standing.verdict, standing.draft
    item, source = verdict.item, verdict.source
    assert item
    # The row's present id decides its voice, and finds its source.
    if source and is_unfinished(source):
        source = await _rechecked(build, source.replace(source_id=draft.source_id), None, recheck)
    if is_unfinished(item):
        item = await _rechecked(build, item.replace(source_id=draft.source_id), source, recheck)
    return verdict.replace(item=item, source=source)


async def _rechecked(build: Build, edited: Item, source: Item | None, recheck: Recheck) -> Item:
    edit = edits_of(edited)[-1]
    retake, recording = edit["after"].get(edits.RETAKE), edit["after"].get(edits.RECORDING)
    item = await recheck(
        _without_unfinished(edited), source, retake=retake, recording=recording and build.path_of(recording)
    )
    is_silent = item.audio is None and _UNVOICED in edited.flags
    if is_silent or any(flag.code == CALL_FAILED for flag in item.flags):
        raise CallFailed(item.flags[-1].message if item.flags else "No audio came back.")
    # Whoever asked for another clip or another reading judged the sound, and nobody has heard the result.
    is_about_sound = bool(retake or edit["after"].get("spoken")) and not recording
    if is_about_sound and item.audio != edit.get("clip"):
        return item.replace(flags=(*item.flags, NEW_CLIP))
    return item
