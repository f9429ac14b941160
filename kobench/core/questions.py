"""Finding a reviewed question again after a rebuild.

An id says nothing about content, because authors insert rows and renumber them. So whatever review stores
carries a `QuestionMark`, which is made of hashes of the question that was reviewed, and `QuestionIndex`
looks that up among a build's drafts.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Self

from kobench.core.hashing import fingerprint
from kobench.core.items import Item, Record, letter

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
    """The item's clip, if that is what the question is about and not a reading of its text."""
    is_subject = item.voice is None and item.spoken is None and (item.instruction or not item.question)
    return item.audio if is_subject else None


class Rewordings(Record):
    """The identity that each reworded question took on, by its identity before."""

    format: str = "kobench-rewordings"
    version: int = 1
    became: dict[str, str] = {}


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

    def __init__(self, questions: Iterable[DraftedQuestion], rewordings: Mapping[str, str]) -> None:
        self.by_id = {question.id: question for question in questions}
        self._rewordings = rewordings
        self._by_identity: dict[str, list[DraftedQuestion]] = defaultdict(list)
        for question in self.by_id.values():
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
        for text, likeness, index in process.extract(
            earlier.text, texts, scorer=fuzz.ratio, score_cutoff=least
        ):
            if not _replaces_a_number(earlier.text, text):
                matches.append((likeness, added[index]))
        for score, later in matches:
            yield score + (later.id == earlier.id), earlier.mark.identity, later.mark.identity


def _replaces_a_number(before: str, after: str) -> bool:
    """Whether two texts differ as "What is 2 + 2?" and "What is 3 + 1?" do, which are two questions."""
    old, new = set(re.findall(r"\d+", before)), set(re.findall(r"\d+", after))
    return bool(old - new and new - old)
