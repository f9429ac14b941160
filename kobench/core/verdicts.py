"""What review settled or doubts, and how that turns a build's drafts into its benchmark."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from kobench.core.items import Drop, Flag, Item, Record, Review
from kobench.core.questions import DraftedQuestion, QuestionIndex, QuestionMark, wording_hash

# The flag of a pair in which a reviewer changed what one side's answer means, and not the other side's.
PAIR_DISAGREES = "pair_disagrees"


class Verdict(Record):
    """What review settled for one item or translated pair. It is stored apart from the drafts."""

    # The item's id and its draft's content hash when it was reviewed.
    id: str
    basis: str
    review: Review
    # The item and its source as people left them, where they edited them.
    item: Item | None = None
    source: Item | None = None
    # The content hash of the source item that reviewers saw. Keeping the pair settles its flags too.
    source_basis: str = ""
    # None in a verdict that kobench 0.1 stored.
    mark: QuestionMark | None = None


class Doubt(Record):
    """What review raised and has not settled, such as a disagreement. The item carries it as a flag."""

    id: str
    basis: str
    flag: Flag
    mark: QuestionMark | None = None


Stored = TypeVar("Stored", Verdict, Doubt)


def with_marks(records: Sequence[Stored], index: QuestionIndex) -> list[Stored]:
    """Give each record of kobench 0.1 the mark of the draft that it was made for.

    That draft is known by its content. If no draft has that content any more, only the id is left to go by,
    until the next pull takes the mark from the task that was reviewed.
    """
    by_basis = {question.basis: question for question in index.by_id.values()}
    marked = []
    for record in records:
        question = index.by_id.get(record.id)
        if question is None or question.basis != record.basis:
            question = by_basis.get(record.basis, question)
        if record.mark is None and question is not None:
            is_reviewed_draft = question.basis == record.basis
            mark = question.mark if is_reviewed_draft else question.mark.replace(wording="", by_agent=False)
            record = record.replace(mark=mark)
        marked.append(record)
    return marked


@dataclass(frozen=True)
class Standing:
    """A verdict beside the draft that it now belongs to."""

    verdict: Verdict
    reviewed: QuestionMark
    draft: DraftedQuestion

    @property
    def holds(self) -> bool:
        """Whether the draft is the one that was reviewed, or has become the edit, as through a lexicon."""
        verdict, draft = self.verdict, self.draft
        if draft.basis == verdict.basis and draft.mark.has_the_text_of(self.reviewed):
            return True
        source_wording = wording_hash(verdict.source) if verdict.source else self.reviewed.source_wording
        return (
            verdict.item is not None
            and draft.basis == verdict.item.content_hash()
            and draft.mark.source_wording == source_wording
        )

    @property
    def keeps_edit(self) -> bool:
        """Whether an edit still stands in for the draft. It gives way to the author's later correction."""
        then, now = self.reviewed, self.draft.mark
        same_source = then.source_wording == now.source_wording
        if then.by_agent and now.by_agent:
            return self.holds or same_source
        return self.holds or (then.wording == now.wording and (same_source or self.verdict.source is None))

    @property
    def relevance(self) -> tuple[bool, bool]:
        """Rank the verdicts on one question: those on its present text come above those on an earlier one."""
        return self.holds or self.draft.mark.has_the_text_of(self.reviewed), self.keeps_edit

    @property
    def review(self) -> Review:
        return self.verdict.review.replace(stale=not self.holds)


class ReviewOutcome:
    """A build's verdicts and doubts, each placed on the draft that holds its question now."""

    def __init__(self, index: QuestionIndex, verdicts: Sequence[Verdict], doubts: Sequence[Doubt]) -> None:
        """Take the verdicts oldest first: of two that are equally relevant, the later one counts."""
        self.index = index
        self.standings: dict[str, Standing] = {}
        for verdict, mark, draft in _placed(verdicts, index):
            standing, other = Standing(verdict, mark, draft), self.standings.get(draft.id)
            if other is None or standing.relevance >= other.relevance:
                self.standings[draft.id] = standing
        self.doubts = {
            draft.id: doubt
            for doubt, mark, draft in _placed(doubts, index)
            if draft.mark.has_the_text_of(mark)
        }
        self._by_source_id = {standing.draft.source_id: standing for standing in self.standings.values()}
        rejected = [standing.draft for standing in self.standings.values() if _is_rejected(standing.review)]
        self._rejected_sources = {draft.source_id for draft in rejected}
        self._rejected_wordings = {draft.mark.wording: draft.id for draft in rejected}
        # kobench 0.1 stored the acceptance of a flagged source item as a verdict of its own.
        self._accepted_sources = {
            verdict.basis: verdict.review for verdict in verdicts if verdict.mark is None
        }

    def applied_to(self, draft: Item) -> Item | Drop:
        """Return a drafted item as review leaves it: edited, flagged, dropped or as it was."""
        item = draft
        if standing := self.standings.get(draft.id):
            item = _reviewed(draft, standing.verdict.item, standing)
            if _is_rejected(standing.review):
                return Drop.of(item, "review", "rejected", standing.review.reason or "Rejected in review.")
        elif self._rejected_wordings and (original := self._rejected_wordings.get(wording_hash(draft))):
            # A copy of a row has its own id and may have another voice, but says what was rejected.
            item = item.flagged("review", "rejected_copy", f"It repeats the rejected {original}.")
        if doubt := self.doubts.get(draft.id):
            item = item.replace(flags=(*item.flags, doubt.flag))
        return item

    def applied_to_source(self, draft: Item) -> Item | Drop:
        """Return the source item of a translated pair as the review of that pair leaves it."""
        if draft.source_id in self._rejected_sources:
            # A source item is in a build only to be compared, so it leaves with its translation.
            return Drop.of(draft, "review", "pair_rejected", "Its translation was rejected.")
        standing = self._by_source_id.get(draft.source_id)
        if standing is None:
            return draft
        verdict = standing.verdict
        if verdict.source and standing.keeps_edit:
            return _reviewed(draft, verdict.source, standing)
        basis = draft.content_hash()
        was_seen = basis == verdict.source_basis or basis in self._accepted_sources
        if draft.flags and was_seen and verdict.review.status != "rejected":
            return _with_review(draft, verdict.review.replace(status="accepted", reason=""))
        return draft


def _placed(
    records: Sequence[Stored], index: QuestionIndex
) -> list[tuple[Stored, QuestionMark, DraftedQuestion]]:
    """List the records whose question is still in the build, each with its mark and its present draft."""
    marked = [(record, record.mark) for record in records if record.mark]
    ids = index.locate((record.id, record.basis, mark) for record, mark in marked)
    return [(record, mark, index.by_id[id]) for (record, mark), id in zip(marked, ids, strict=True) if id]


def _is_rejected(review: Review) -> bool:
    return review.status == "rejected" and not review.stale


def _reviewed(draft: Item, edited: Item | None, standing: Standing) -> Item:
    if edited is None:
        return _with_review(draft, standing.review)
    if standing.keeps_edit:
        return _with_review(edited.replace(id=draft.id, source_id=draft.source_id), standing.review)
    changes = {name: text for edit in edits_of(edited) for name, text in edit["after"].items()}
    return _with_review(draft, standing.review, earlier_edit=changes)


def _with_review(item: Item, review: Review, **detail: Any) -> Item:
    return item.evolve(
        "review", review.model_dump(mode="json", exclude_defaults=True) | detail, review=review
    )


def edits_of(item: Item) -> list[dict[str, Any]]:
    """List the edits that made this version of an item, oldest first, each with its `before` and `after`."""
    return [event.detail for event in item.history if event.stage == "edit"]


def key_was_edited(item: Item) -> bool:
    """Say whether a reviewer replaced the answer of an item or of its source. Adding an alias does not."""
    for edit in edits_of(item):
        for name in edit["after"].keys() & {"answer", "source_answer"}:
            old_answers = edit["before"].get(name, "").splitlines()
            if old_answers and old_answers[0] not in edit["after"][name].splitlines():
                return True
    return False


def earlier_edit_of(item: Item) -> dict[str, str]:
    """Return the texts of an edit that gave way to the author's later correction, by field."""
    if not item.history or item.history[-1].stage != "review":
        return {}
    return dict(item.history[-1].detail.get("earlier_edit", {}))
