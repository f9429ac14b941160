"""The seeded sample that a limit takes from a benchmark or a source.

All questions are put in one order, and a limit takes the start of it, so a sample is contained in every
larger one. The order depends on the questions' ids and not on their rows' positions, so two languages of
one set get the same questions.
"""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field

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
class Candidate:
    """What the sampler needs to know of one question."""

    source_id: str
    subset: str = ""
    speaker: str = ""
    # For a streamed set, the rows that are downloaded together with this one: a series, and a number in it.
    block: tuple[str, int] | None = None
    # Taken only once all other questions are, such as a second reading of a sentence.
    is_reserve: bool = False


def sample_order(candidates: Iterable[Candidate], seed: int = 0, *, equal_subsets: bool = False) -> list[str]:
    """Put source ids in the order in which a sample takes them.

    Every start of the list holds each subset, and each speaker within a subset, in proportion to its size.
    Where several candidates have one source id, the first describes the question.
    """
    questions: dict[str, Candidate] = {}
    for candidate in candidates:
        questions.setdefault(candidate.source_id, candidate)
    regular = [candidate for candidate in questions.values() if not candidate.is_reserve]
    regular.sort(key=lambda candidate: _draw(seed, candidate.source_id))
    subsets = [_subset_order(subset, seed) for subset in _grouped(regular, lambda member: member.subset)]
    reserves = [candidate for candidate in questions.values() if candidate.is_reserve]
    ordered = _interleaved(subsets, seed, "subsets", equal_shares=equal_subsets) + reserves
    return [candidate.source_id for candidate in ordered]


def _subset_order(candidates: list[Candidate], seed: int) -> list[Candidate]:
    """Order one subset so that the blocks to download grow only with the square root of the limit."""

    def spread(block: list[Candidate]) -> float:
        series, number = block[0].block or ("", 0)
        return (_draw(seed, f"series {series}") + number * _GOLDEN_RATIO) % 1

    blocks = sorted(_grouped(candidates, lambda member: member.block), key=spread)
    turns = []
    for block_rank, block in enumerate(blocks):
        speakers = _grouped(block, lambda member: member.speaker)
        for rank, candidate in enumerate(_interleaved(speakers, seed, "speakers")):
            blocks_in_use = max(block_rank, rank // _QUESTIONS_PER_BLOCK)
            turns.append(((blocks_in_use, rank, block_rank), candidate))
    return [candidate for _, candidate in sorted(turns, key=lambda turn: turn[0])]


def _interleaved(
    groups: list[list[Candidate]], seed: int, kind: str, *, equal_shares: bool = False
) -> list[Candidate]:
    """Merge groups so that each one's members are evenly spaced, and stay in their order."""
    turns = []
    for group in groups:
        # Drawn from a member and not from the group's name, which another language may translate.
        start = _draw(seed, f"{kind} {group[0].source_id}")
        spacing = 1 if equal_shares else 1 / len(group)
        turns += [((start + rank) * spacing, candidate) for rank, candidate in enumerate(group)]
    return [candidate for _, candidate in sorted(turns, key=lambda turn: turn[0])]


def _grouped(candidates: list[Candidate], key: Callable[[Candidate], Hashable]) -> list[list[Candidate]]:
    groups: dict[Hashable, list[Candidate]] = defaultdict(list)
    for candidate in candidates:
        groups[key(candidate)].append(candidate)
    return list(groups.values())


def _draw(seed: int, name: str) -> float:
    """Draw a number from 0 to 1 that is the same for this seed and name on every machine."""
    digest = hashlib.blake2b(f"{seed}/{name}".encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest) / 2**64
