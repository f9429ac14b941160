"""Turns the ledger into the build's verdicts. The same ledger always gives the same verdicts."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Literal

from kobench.annotations import edits
from kobench.annotations.ledger import Ledger
from kobench.annotations.rounds import ItemTask, Round, deciding_rounds, lineage
from kobench.core.builds import Build, Doubt, Verdict, needs_review
from kobench.core.concurrency import for_each, run_sync
from kobench.core.errors import CallFailed, KobenchError, redact
from kobench.core.items import Flag, Item, Review

Revoice = Callable[[Item], Awaitable[Item]]
# Opened only when an edit needs new audio, since it loads models.
Revoicing = Callable[[], AbstractAsyncContextManager[Revoice]]

_UNVOICED = Flag(
    stage="review",
    code="unvoiced",
    message="The edited text has no audio yet. Run `kobench review pull` again.",
)


def is_unvoiced(item: Item) -> bool:
    return _UNVOICED in item.flags


def settle(build: Build, ledger: Ledger[ItemTask], revoicing: Revoicing) -> dict[str, str]:
    """Apply the ledger to the build. Returns why each edit that is left without audio is so, by item id."""
    bases = {draft.record.id: draft.basis for draft in build.drafts()}
    by_item: dict[str, list[Round]] = defaultdict(list)
    for each in deciding_rounds(ledger.tasks, ledger.votes()):
        by_item[each.task.item.id].append(each)
    previous = build.verdicts()
    ours = {*by_item, *(task.source.id for task in ledger.tasks.values() if task.source)}
    verdicts = {id: verdict for id, verdict in previous.items() if id not in ours}
    doubts = []
    for id, rounds in by_item.items():
        basis = bases.get(id, "")
        winner = _winner(rounds, basis)
        if winner is not None:
            verdicts[id] = _verdict(winner, previous.get(id))
            verdicts.update(_source_verdict(rounds, winner, verdicts[id].review, bases))
        if doubt := _doubt(rounds, winner, basis):
            doubts.append(Doubt(id=id, basis=basis, flag=doubt))
    waiting = [verdict for verdict in verdicts.values() if verdict.item and is_unvoiced(verdict.item)]
    failures = run_sync(_voice(waiting, verdicts, revoicing)) if waiting else {}
    build.save_verdicts(verdicts, doubts)
    return failures


def _winner(rounds: Sequence[Round], basis: str) -> Round | None:
    """A review of an edit follows that edit. Otherwise the current draft's review wins, then the latest."""
    settled = [each for each in rounds if each.state == "settled"]
    followed = {edit for each in settled for edit in lineage(each.task.item)}
    last = [each for each in settled if each.edit_id not in followed]
    return max(last, key=lambda each: (each.task.basis == basis, each.stances[-1].decision.at), default=None)


def _lineage_after(winner: Round | None) -> tuple[str, ...]:
    if winner is None:
        return ()
    return lineage(winner.task.item) + ((winner.edit_id,) if winner.edit_id else ())


def _doubt(rounds: Sequence[Round], winner: Round | None, basis: str) -> Flag | None:
    """A dispute over the version that the build now holds."""
    for each in reversed(rounds):
        current = each.task.basis == basis and lineage(each.task.item) == _lineage_after(winner)
        if current and each.state == "disputed":
            if problem := next((stance.problem for stance in each.stances if stance.problem), ""):
                return Flag(
                    stage="review", code="unusable", message=f"A review cannot be applied: {problem}."
                )
            return Flag(stage="review", code="disputed", message="Its reviewers disagree.")
    return None


def _verdict(winner: Round, previous: Verdict | None) -> Verdict:
    task, stance = winner.task, winner.stances[0]
    item = _as_edited(task.item) if lineage(task.item) else None
    if stance.changes:
        item = _edited(winner)
        # Audio that an earlier pull made for this very edit is not made again.
        if is_unvoiced(item) and previous and previous.item and _is_fresh_voicing(previous.item, item):
            item = previous.item
    status: Literal["accepted", "edited", "rejected"] = "edited" if item else "accepted"
    review = Review(
        status="rejected" if stance.choice == "reject" else status,
        reviewers=tuple(each.decision.reviewer for each in winner.stances),
        at=winner.stances[-1].decision.at.isoformat(timespec="seconds"),
        reason="; ".join(dict.fromkeys(each.reason for each in winner.stances if each.reason)),
    )
    return Verdict(id=task.item.id, basis=task.basis, review=review, item=item)


def _is_fresh_voicing(voiced: Item, edited: Item) -> bool:
    # A later review clears the flags that the voicing raised, and that review may since be withdrawn.
    reviewed_since = voiced.history[-1].stage == "review"
    return lineage(voiced) == lineage(edited) and not is_unvoiced(voiced) and not reviewed_since


def _as_edited(item: Item) -> Item:
    """An edited item that a later review has seen, flags and all."""
    return item.replace(flags=(), review=None)


def _edited(winner: Round) -> Item:
    task, changes = winner.task, winner.stances[0].changes
    shown = edits.editable(task.item, task.translated)
    detail = {"edit": winner.edit_id, "before": {name: shown[name] for name in changes}, "after": changes}
    item = edits.apply_edit(task.item, changes, task.source, task.translated).evolve("edit", detail)
    silent = item.audio is None and edits.is_synthesized(task.item, task.translated)
    return item.replace(flags=(*item.flags, _UNVOICED)) if silent else item


def _source_verdict(
    rounds: Sequence[Round], winner: Round, review: Review, bases: Mapping[str, str]
) -> dict[str, Verdict]:
    """The form shows the English item with its flags and its clip, so keeping the pair settles those too."""
    source = winner.task.source
    if source is None or not winner.task.translated or review.status == "rejected":
        return {}
    seen = [each.task.source for each in rounds if each.state == "settled" and each.task.source]
    if source.content_hash() != bases.get(source.id) or not any(map(needs_review, seen)):
        return {}
    accepted = review.replace(status="accepted", reason="")
    return {source.id: Verdict(id=source.id, basis=source.content_hash(), review=accepted)}


async def _voice(
    waiting: list[Verdict], verdicts: dict[str, Verdict], revoicing: Revoicing
) -> dict[str, str]:
    failures: dict[str, str] = {}
    try:
        async with revoicing() as revoice:

            async def voice(verdict: Verdict) -> None:
                assert verdict.item is not None
                flags = tuple(flag for flag in verdict.item.flags if flag != _UNVOICED)
                try:
                    item = await revoice(verdict.item.replace(flags=flags))
                except CallFailed as error:
                    failures[verdict.id] = redact(str(error))
                    return
                if item.audio is None:
                    failures[verdict.id] = item.flags[-1].message if item.flags else "No audio came back."
                else:
                    verdicts[verdict.id] = verdict.replace(item=item)

            await for_each(waiting, voice, lambda _: None)
    except KobenchError as error:
        # A dead speech server must not hold back the other decisions.
        left = (verdict.id for verdict in waiting if verdicts[verdict.id] is verdict)
        failures.update(dict.fromkeys(left, redact(str(error))))
    return failures
