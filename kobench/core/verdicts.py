"""What review settled, and how each verdict finds its question again after a rebuild.

An id says nothing about content, because authors insert rows and renumber them. So whatever review stores
carries a `QuestionMark`, which is made of hashes of the question that was reviewed, and `QuestionIndex`
looks that up among a build's drafts.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

from kobench.core.hashing import fingerprint
from kobench.core.items import Drop, Flag, Item, Record, Review, letter

# How alike two texts must be, on 0-100, for one to be a rewording of the other. A shared answer is
# evidence too, unless it is one that many questions have.
_ALIKE_WITH_AN_ANSWER, _ALIKE_WITHOUT = 60, 85
_COMMON_ANSWERS = ("", "yes", "no")


class QuestionMark(Record):
    """Hashes that identify a drafted item, and its source item if it is a translation.

    None covers the id or a synthesized clip. Stored reviews depend on these hashes never changing.
    """

    # What the item asks, whatever its answer is; and all of its text, answers included.
    asked: str
    wording: str
    source_asked: str = ""
    source_wording: str = ""
    # Whether an agent translated the item, so that its wording is not the author's.
    by_agent: bool = False
    # Whether another row of the build asked the same.
    has_copies: bool = False

    @property
    def identity(self) -> str:
        """Name the question. The name stays the same when only an answer is corrected."""
        return self.asked + self.source_asked

    def has_the_text_of(self, other: "QuestionMark") -> bool:
        return (self.wording, self.source_wording) == (other.wording, other.source_wording)

    def shares_a_side(self, other: "QuestionMark") -> bool:
        return self.asked == other.asked or bool(
            self.source_asked and self.source_asked == other.source_asked
        )


def wording_hash(item: Item) -> str:
    """Hash all of an item's text. Equal for copies of a row, whichever voices read them."""
    return fingerprint(
        [item.language, item.question, item.instruction, item.options, item.answers, item.all_of],
        [(constraint.type, constraint.arguments) for constraint in item.constraints],
        [(turn.question, turn.reply, turn.answers) for turn in item.turns],
        _recording(item),
    )[:16]


def _asked_hash(item: Item) -> str:
    texts = [item.question, item.instruction, sorted(item.options), [turn.question for turn in item.turns]]
    return fingerprint(item.language, item.subset, texts, _recording(item))[:16]


def _recording(item: Item) -> str | None:
    """Return the item's clip if the question is about it, and None if it only reads the text."""
    is_subject = item.voice is None and item.spoken is None and (item.instruction or not item.question)
    return item.audio if is_subject else None


class Rewordings(Record):
    """What rebuilds have done to the questions of a build that is under review."""

    format: str = "kobench-rewordings"
    version: int = 1
    # The identity that each reworded question took on, by its identity before.
    became: dict[str, str] = {}
    # The id that each renumbered question had when the review began, by its identity.
    first_ids: dict[str, str] = {}

    def after_rebuild(self, before: Sequence["DraftedQuestion"], after: Sequence["DraftedQuestion"]) -> Self:
        """Add the questions that a rebuild reworded or renumbered."""
        became, first_ids = self.became | find_rewordings(before, after), dict(self.first_ids)
        index = QuestionIndex(after, became)
        new_ids = index.locate((question.id, question.basis, question.mark) for question in before)
        for question, new_id in zip(before, new_ids, strict=True):
            if new_id is None:
                continue
            first_id = self.first_id_of(question)
            if self.first_id_of(index.by_id[new_id]) != first_id:
                first_ids[index.by_id[new_id].mark.identity] = first_id
        return self.replace(became=became, first_ids=first_ids)

    def first_id_of(self, question: "DraftedQuestion") -> str:
        return self.first_ids.get(question.mark.identity, question.id)


@dataclass(frozen=True, slots=True)
class DraftedQuestion:
    """What matching needs to know of one drafted item or translated pair."""

    id: str
    source_id: str
    # The item's content hash, which covers its clip.
    basis: str
    mark: QuestionMark
    # These three are of the source item, where there is one.
    text: str
    answer: str
    recording: str | None

    @classmethod
    def of(cls, item: Item) -> Self:
        """Reduce a drafted item to its hashes and the text by which a rewording is known."""
        by_agent = any(event.stage == "translate" and "from" not in event.detail for event in item.history)
        return cls(
            id=item.id,
            source_id=item.source_id,
            basis=item.content_hash(),
            mark=QuestionMark(asked=_asked_hash(item), wording=wording_hash(item), by_agent=by_agent),
            text=f"{item.question} {item.instruction}".strip().casefold(),
            answer=_main_answer(item).casefold(),
            recording=_recording(item),
        )

    def paired_with(self, source: "DraftedQuestion | None") -> Self:
        """Return this translation's record as that of the whole pair."""
        if source is None:
            return self
        mark = self.mark.replace(source_asked=source.mark.asked, source_wording=source.mark.wording)
        return replace(self, mark=mark, text=source.text, answer=source.answer, recording=source.recording)


def _main_answer(item: Item) -> str:
    options = {letter(index): option for index, option in enumerate(item.options)}
    return options.get(item.answers[0], item.answers[0]) if item.answers else ""


class QuestionIndex:
    """A build's drafted questions, and the way from a reviewed question to the id that it has now."""

    def __init__(self, questions: Sequence[DraftedQuestion], rewordings: Mapping[str, str]) -> None:
        self.by_id: dict[str, DraftedQuestion] = {}
        self._rewordings = rewordings
        self._by_identity: dict[str, list[DraftedQuestion]] = defaultdict(list)
        copies = Counter(question.mark.identity for question in questions)
        for question in questions:
            if copies[question.mark.identity] > 1:
                question = replace(question, mark=question.mark.replace(has_copies=True))
            self.by_id[question.id] = question
            self._by_identity[question.mark.identity].append(question)

    def locate(self, reviewed: Iterable[tuple[str, str, QuestionMark]]) -> list[str | None]:
        """Give the present id of each reviewed question, or None for one that is gone.

        Each is named by the id and the basis that it had when it was reviewed, and by its mark.
        Copies of one row are told apart by their ids and then by their clips.
        """
        wanted = list(reviewed)
        copies = {entry: self._copies_of(entry[0], entry[2]) for entry in wanted}
        places = {entry: entry[0] for entry in copies if any(copy.id == entry[0] for copy in copies[entry])}
        taken = set(places.values())
        for entry, candidates in copies.items():
            if candidates and entry not in places:
                basis = entry[1]
                places[entry] = min(candidates, key=lambda copy: (copy.basis != basis, copy.id in taken)).id
                taken.add(places[entry])
        return [places.get(entry) for entry in wanted]

    def _copies_of(self, id: str, mark: QuestionMark) -> list[DraftedQuestion]:
        identity, seen = mark.identity, set()
        while identity not in self._by_identity and identity in self._rewordings and identity not in seen:
            seen.add(identity)
            identity = self._rewordings[identity]
        if identity in self._by_identity:
            return self._by_identity[identity]
        # No rewording is on record for a row that kobench 0.1 rebuilt, or that changed while left out.
        same_id = self.by_id.get(id)
        return [same_id] if same_id and same_id.mark.shares_a_side(mark) else []


def find_rewordings(before: Iterable[DraftedQuestion], after: Iterable[DraftedQuestion]) -> dict[str, str]:
    """Match the questions that a rebuild removed with those that it added, where one rewords the other.

    A question that was there before is never matched, so a verdict cannot move to its neighbour.
    """
    old = {question.mark.identity: question for question in before}
    new = {question.mark.identity: question for question in after}
    removed = [question for identity, question in old.items() if identity not in new]
    added = [question for identity, question in new.items() if identity not in old]
    became: dict[str, str] = {}
    matched = set()
    for _, earlier, later in sorted(_possible_rewordings(removed, added), key=lambda match: -match[0]):
        if earlier not in became and later not in matched:
            became[earlier] = later
            matched.add(later)
    return became


def _possible_rewordings(
    removed: list[DraftedQuestion], added: list[DraftedQuestion]
) -> Iterator[tuple[float, str, str]]:
    """Yield how sure each match is, and its two identities. An unchanged side outranks any likeness."""
    from rapidfuzz import fuzz, process

    by_side: dict[str, list[DraftedQuestion]] = defaultdict(list)
    by_answer: dict[tuple[str, str | None], dict[int, str]] = defaultdict(dict)
    by_id = {later.id: later for later in added}
    for index, later in enumerate(added):
        for side in filter(None, (later.mark.asked, later.mark.source_asked)):
            by_side[side].append(later)
        by_answer[later.answer, later.recording][index] = later.text
    for earlier in removed:
        matches = [
            (200.0, later) for later in by_side[earlier.mark.asked] + by_side[earlier.mark.source_asked]
        ]
        least = _ALIKE_WITHOUT if earlier.answer in _COMMON_ANSWERS else _ALIKE_WITH_AN_ANSWER
        texts = by_answer[earlier.answer, earlier.recording]
        alike = process.extract(earlier.text, texts, scorer=fuzz.ratio, score_cutoff=least)
        matches += [
            (likeness, added[index])
            for text, likeness, index in alike
            if not _replaces_a_number(earlier.text, text)
        ]
        same_id = by_id.get(earlier.id)
        if same_id and _has_same_answer(earlier, same_id):
            matches.append((0.0, same_id))
        for score, later in matches:
            yield score + (later.id == earlier.id), earlier.mark.identity, later.mark.identity


def _has_same_answer(earlier: DraftedQuestion, later: DraftedQuestion) -> bool:
    """Whether two questions share an answer that is rare enough to tell one question by."""
    if earlier.answer in _COMMON_ANSWERS or _replaces_a_number(earlier.text, later.text):
        return False
    return (earlier.answer, earlier.recording) == (later.answer, later.recording)


def _replaces_a_number(before: str, after: str) -> bool:
    """Whether two texts differ as "What is 2 + 2?" and "What is 3 + 1?" do, which are two questions."""
    old, new = set(re.findall(r"\d+", before)), set(re.findall(r"\d+", after))
    return bool(old - new and new - old)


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
    def relevance(self) -> tuple[bool, ...]:
        """Rank the verdicts on one question. Those on an earlier text, or on a deleted copy, rank lower."""
        on_this_text = self.holds or self.draft.mark.has_the_text_of(self.reviewed)
        was_the_only_copy = not self.reviewed.has_copies
        on_this_clip = was_the_only_copy or self.holds
        on_this_row = was_the_only_copy or self.verdict.id == self.draft.id
        return on_this_text, self.keeps_edit, on_this_clip, on_this_row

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
