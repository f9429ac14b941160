"""A question about recordings, and the bookkeeping that keeps a set of them fair."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, TypeVar

from kobench.core.hashing import fingerprint
from kobench.core.items import Flag, Origin
from kobench.curation.native.recipe import QuestionWording, Recipe
from kobench.curation.native.recordings import Recording

T = TypeVar("T")

MOST_OPTIONS = 4
# The candidates of a class among which the one of the nearest length is looked for.
_MOST_COMPARED = 200


class Unsupported(Exception):
    """The corpus cannot support a capability. The message says why."""


@dataclass(frozen=True)
class Question:
    """A multiple-choice question, before its clips are joined and its options are put in order."""

    capability: str
    # Played one after another.
    parts: tuple[Recording, ...]
    text: str
    answer: str
    distractors: tuple[str, ...]
    origin: Origin = "corpus"
    # What the key rests on, for the item's history.
    evidence: dict[str, Any] = field(default_factory=dict)
    flags: tuple[Flag, ...] = ()


@dataclass(frozen=True)
class ClassCandidate:
    """Clips that could be asked about, and the class that would be the answer."""

    parts: tuple[Recording, ...]
    label: str
    word: str = ""

    @property
    def seconds(self) -> float:
        """The length of the clips together."""
        return sum(part.seconds for part in self.parts)


@dataclass(frozen=True)
class Material:
    """The recordings and settings from which one capability's questions are written, within one split."""

    recordings: Sequence[Recording]
    recipe: Recipe
    language: str
    most: int
    random: random.Random
    # The build was made by version 0.1, and keeps that version's questions and so their reviews.
    as_in_0_1: bool = False

    @property
    def wording(self) -> QuestionWording:
        """The recipe's questions and labels in the build's language."""
        return self.recipe.languages[self.language]

    def length_rank(self, parts: Sequence[Recording]) -> int:
        """A sort key that puts passages of the recipe's preferred length first."""
        return -len(parts) if self.recipe.long_clips else len(parts)

    def has_room(self, rounds: list[list[ClassCandidate]]) -> bool:
        """Whether one more round fits. The first always does, since part of a round is not balanced."""
        return not rounds or (len(rounds) + 1) * len(rounds[0]) <= self.most

    def wordings(self, name: str) -> Iterator[str]:
        """Deal out the recipe's wordings of one kind of question, without end."""
        texts = self.wording.questions.get(name)
        if not texts and name in self.recipe.label_columns:
            shown = self.wording.label(name).replace("_", " ")
            texts = tuple(
                text.replace("{name}", shown) for text in self.wording.questions.get("any_label", ())
            )
        if not texts:
            raise Unsupported(f"the recipe has no `{name}` wording in {self.language}")
        return dealt(texts, self.random)

    def shuffled(self, values: Iterable[T]) -> list[T]:
        """List the values in a seeded random order."""
        listed = list(values)
        self.random.shuffle(listed)
        return listed


@dataclass
class Quota:
    """Sees that within a capability a recording is heard once, and a speaker only so often."""

    per_speaker: int
    # For questions about words, one script read by two people is one recording.
    by_text: bool = False
    heard: set[str] = field(default_factory=set)
    speakers: Counter[str] = field(default_factory=Counter)

    def allows(self, parts: Sequence[Recording]) -> bool:
        """Whether a question about these recordings stays within the quota."""
        return self.heard.isdisjoint(self._names(parts)) and self.load(parts) < self.per_speaker

    def _names(self, parts: Sequence[Recording]) -> list[str]:
        return [part.text if self.by_text else part.digest for part in parts]

    def load(self, parts: Sequence[Recording]) -> int:
        """How many questions the most used of these speakers has had."""
        return max((self.speakers[part.speaker] for part in parts if part.speaker), default=0)

    def give_back(self, parts: Sequence[Recording]) -> None:
        """Let the speakers of a question that was dropped have another. Its recordings stay used."""
        self.speakers.subtract({part.speaker for part in parts if part.speaker})

    def take(self, parts: Sequence[Recording]) -> None:
        """Count a question about these recordings."""
        self.heard.update(self._names(parts))
        self.speakers.update({part.speaker for part in parts if part.speaker})


def item_id(capability: str, parts: Sequence[Recording]) -> str:
    """Make an item's id from its clips, so that it lasts as long as they do and hides the answer."""
    return f"{capability}-{fingerprint([part.digest for part in parts])[:10]}"


def dealt(values: Sequence[T], generator: random.Random) -> Iterator[T]:
    """Give each value once in random order, again and again, for even counts with no pattern."""
    while True:
        yield from generator.sample(values, len(values))


def balanced_rounds(candidates: Iterable[ClassCandidate], material: Material) -> list[list[ClassCandidate]]:
    """Choose rounds of one candidate from each class, of like duration, so that neither is a clue."""
    pools: dict[str, list[ClassCandidate]] = defaultdict(list)
    for candidate in material.shuffled(candidates):
        pools[candidate.label].append(candidate)
    commonest = sorted(pools, key=lambda label: (-len(pools[label]), label))
    # A rare class would starve the others, so try without it. More options make up for fewer questions.
    attempts = [
        _rounds([pools[label] for label in reversed(commonest[:count])], material)
        for count in range(2, min(len(commonest), 2 * MOST_OPTIONS) + 1)
    ]
    return max(attempts, key=lambda rounds: sum(len(row) ** 2 for row in rounds), default=[])


def _rounds(pools: list[list[ClassCandidate]], material: Material) -> list[list[ClassCandidate]]:
    quota = Quota(material.recipe.per_speaker, by_text=bool(pools[0][0].word))
    rounds: list[list[ClassCandidate]] = []
    while material.has_room(rounds):
        row: list[ClassCandidate] = []
        for pool in pools:
            free = list(islice((one for one in pool if quota.allows(one.parts)), _MOST_COMPARED))
            if not free:
                return rounds
            if row:
                chosen = min(free, key=lambda candidate: abs(candidate.seconds - row[0].seconds))
            else:
                chosen = min(
                    free,
                    key=lambda candidate: (
                        material.length_rank(candidate.parts),
                        quota.load(candidate.parts),
                    ),
                )
            quota.take(chosen.parts)
            row.append(chosen)
        rounds.append(row)
    return rounds


def class_questions(
    capability: str, rounds: list[list[ClassCandidate]], material: Material, name: Callable[[str], str]
) -> list[Question]:
    """Turn rounds into questions whose options are the round's classes. A round shares one wording."""
    wordings = material.wordings(capability)
    questions = []
    for row in rounds:
        text = next(wordings)
        for candidate in material.shuffled(row):
            others = material.shuffled(other.label for other in row if other is not candidate)
            evidence = {"class": candidate.label}
            if candidate.word:
                evidence["word"] = candidate.word
            questions.append(
                Question(
                    capability,
                    candidate.parts,
                    text.replace("{word}", candidate.word),
                    name(candidate.label),
                    tuple(map(name, others[: MOST_OPTIONS - 1])),
                    evidence=evidence,
                )
            )
    return questions


def key_positions(questions: Sequence[Question], generator: random.Random) -> list[int]:
    """Choose each key's place among its options, evenly over all questions and over those with one answer."""
    by_answer: dict[tuple[int, str], list[int]] = defaultdict(list)
    for index, question in enumerate(questions):
        by_answer[len(question.distractors) + 1, question.answer].append(index)
    positions = [0] * len(questions)
    decks: dict[int, Iterator[int]] = {}
    for (size, _), indexes in by_answer.items():
        deck = decks.setdefault(size, dealt(range(size), generator))
        for index in indexes:
            positions[index] = next(deck)
    return positions
