"""The seeded sample that a limit takes.

All questions are put in one order, and a limit takes the start of it, so a sample is contained in every
larger one. The order depends on the questions' ids and not on their rows' positions, so two languages of
one set get the same questions.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self

from kobench.core.items import Item

# Multiples of this number, less their whole parts, spread over 0 to 1 as evenly as any sequence can.
_GOLDEN_RATIO = (5**0.5 - 1) / 2
# A sample that draws on N blocks takes up to N times this many questions from each: 48 from four blocks.
_QUESTIONS_PER_BLOCK = 3


@dataclass(frozen=True)
class Sample:
    """How many questions to take, and how to choose them. Without a limit, all are taken."""

    limit: int | None = None
    seed: int = 0
    # Questions to take before any other, as their texts by source id. A text may be empty.
    kept: Mapping[str, str] = field(default_factory=dict)
    # Take as many questions from each subset, instead of a share that matches the subset's size.
    equal_subsets: bool = False


@dataclass(frozen=True, slots=True)
class SampleUnit:
    """What the sampler needs to know of one question in one language."""

    source_id: str
    subset: str = ""
    speaker: str = ""
    # For a streamed set, the rows that are downloaded together with this one: a series, and a number in it.
    block: tuple[str, int] | None = None
    # Taken only once all other questions are, such as a second reading of a sentence.
    is_reserve: bool = False
    language: str = ""

    @classmethod
    def of(cls, item: Item, subset: str = "") -> Self:
        """Describe an item. One that names no speaker is grouped by the recording that it was cut from."""
        facts = item.facts
        speaker = facts.speaker or next(iter(facts.recordings), "")
        return cls(item.source_id, subset or item.subset, speaker, language=item.language)


def sample_order(units: Iterable[SampleUnit], seed: int = 0, *, equal_subsets: bool = False) -> list[str]:
    """Put source ids in the order in which a sample takes them.

    Every start of the list holds each subset, and each speaker within a subset, in proportion to its size.
    Within a subset, questions that some language lacks come last, so that all languages get the same ones.
    Where several units have one source id, the first describes the question.
    """
    questions: dict[str, SampleUnit] = {}
    translations = set()
    for unit in units:
        if questions.setdefault(unit.source_id, unit).language != unit.language:
            translations.add((unit.source_id, unit.language))
    translation_counts = Counter(source_id for source_id, _ in translations)
    regular = [unit for unit in questions.values() if not unit.is_reserve]
    regular.sort(key=lambda unit: _draw(seed, unit.source_id))
    subsets = []
    for subset in _grouped(regular, lambda unit: unit.subset):
        tiers = _grouped(subset, lambda unit: translation_counts[unit.source_id])
        tiers.sort(key=lambda tier: -translation_counts[tier[0].source_id])
        subsets.append([unit for tier in tiers for unit in _by_block_and_speaker(tier, seed)])
    reserves = [unit for unit in questions.values() if unit.is_reserve]
    ordered = _interleaved(subsets, seed, "subsets", equal_shares=equal_subsets) + reserves
    return [unit.source_id for unit in ordered]


def _by_block_and_speaker(units: list[SampleUnit], seed: int) -> list[SampleUnit]:
    """Spread units over their speakers, so that the blocks to download grow as the limit's square root."""

    def spread(block: list[SampleUnit]) -> float:
        series, number = block[0].block or ("", 0)
        return (_draw(seed, f"series {series}") + number * _GOLDEN_RATIO) % 1

    turns = []
    for block_rank, block in enumerate(sorted(_grouped(units, lambda unit: unit.block), key=spread)):
        speakers = _grouped(block, lambda unit: unit.speaker)
        for rank, unit in enumerate(_interleaved(speakers, seed, "speakers")):
            blocks_in_use = max(block_rank, rank // _QUESTIONS_PER_BLOCK)
            turns.append(((blocks_in_use, rank, block_rank), unit))
    return [unit for _, unit in sorted(turns, key=lambda turn: turn[0])]


def _interleaved(
    groups: list[list[SampleUnit]], seed: int, kind: str, *, equal_shares: bool = False
) -> list[SampleUnit]:
    """Merge groups so that each one's members are evenly spaced, and stay in their order."""
    turns = []
    for group in groups:
        # Drawn from a member and not from the group's name, which another language may translate.
        start = _draw(seed, f"{kind} {group[0].source_id}")
        spacing = 1 if equal_shares else 1 / len(group)
        turns += [((start + rank) * spacing, unit) for rank, unit in enumerate(group)]
    return [unit for _, unit in sorted(turns, key=lambda turn: turn[0])]


def _grouped(units: list[SampleUnit], key: Callable[[SampleUnit], Hashable]) -> list[list[SampleUnit]]:
    groups: dict[Hashable, list[SampleUnit]] = defaultdict(list)
    for unit in units:
        groups[key(unit)].append(unit)
    return list(groups.values())


def _draw(seed: int, name: str) -> float:
    """Draw a number from 0 to 1 that is the same for this seed and name on every machine."""
    digest = hashlib.blake2b(f"{seed}/{name}".encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest) / 2**64
