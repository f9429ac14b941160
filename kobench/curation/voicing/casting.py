"""Which voice reads each row. The choice is seeded, balanced by gender, and lasts through rebuilds."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

from kobench.backends.base import Voice
from kobench.core.builds import Build
from kobench.core.hashing import fingerprint, seeded
from kobench.core.items import Item
from kobench.core.scheduler import Scheduler

_VOICE = re.compile(r"(?:(?P<language>[a-z]{2,3})=)?(?P<name>.*?)(?::(?P<gender>female|male))?", re.DOTALL)
_POSITIONS_KEY = fingerprint("row positions")


def named_voices(specs: Sequence[str], language: str, *, with_unmarked: bool) -> tuple[Voice, ...]:
    """Read the values of `--voice`, each `[LANGUAGE=]NAME[:female|:male]`, that are for one language."""
    voices = []
    for spec in specs:
        parts = _VOICE.fullmatch(spec)
        if parts and (parts["language"] == language or (with_unmarked and parts["language"] is None)):
            voices.append(Voice(parts["name"], parts["gender"]))  # type: ignore[arg-type]
    return tuple(voices)


def cast(voices: tuple[Voice, ...], seed: int, position: int) -> list[Voice]:
    """Put the voices in the order that a row tries them, with those of its own gender first.

    Each two neighbouring positions get one gender each, so even a small build is balanced, and the two
    languages of a pair get the same gender.
    """
    gender = ("female", "male")[(position + seeded("gender", seed, position // 2).randrange(2)) % 2]
    shuffled = seeded("voice", seed, position).sample(voices, len(voices))
    return sorted(shuffled, key=lambda voice: voice.gender not in (gender, None))


class _Placed(NamedTuple):
    source_id: str
    text: str
    position: int


class Positions:
    """Where each row stood when it was first built, which decides its voice.

    A row keeps its position when it is moved, renumbered or reworded. Otherwise inserting one row would give
    the others new voices, and make their reviews stale.
    """

    def __init__(self, build: Build, scheduler: Scheduler) -> None:
        self._build = build
        self._scheduler = scheduler

    def of(self, source_id: str) -> int:
        """The position of a row that has been assigned one, in this run or an earlier one."""
        position = self._by_id.get(source_id, self._position_in_0_1(source_id))
        return seeded(source_id).randrange(2**31) if position is None else position

    def assign(self, rows: Sequence[tuple[str, str]]) -> None:
        """Give each row, an id and its `text_of`, the position that it had, or else its place in the list."""
        unmatched = self._stored() or self._from_drafts()
        positions: dict[int, int] = {}
        likenesses: tuple[Callable[[str, str], object], ...] = (
            lambda source_id, text: (source_id, text),
            lambda source_id, text: text,
            lambda source_id, text: source_id,
        )
        for likeness in likenesses:
            candidates: dict[object, list[_Placed]] = defaultdict(list)
            for old in reversed(unmatched):
                candidates[likeness(old.source_id, old.text)].append(old)
            for index, row in enumerate(rows):
                if index not in positions and candidates[likeness(*row)]:
                    positions[index] = candidates[likeness(*row)].pop().position
            unmatched = [old for group in candidates.values() for old in reversed(group)]
        placed = [_Placed(*row, positions.get(index, index)) for index, row in enumerate(rows)]
        # A row that is gone may come back, so it stays on the list, behind the present ones.
        self._scheduler.cache.put(_POSITIONS_KEY, [*placed, *unmatched])
        # Rows that share an id are one question in several languages, and get the first one's position.
        self._by_id = {row.source_id: row.position for row in reversed(placed)}

    @staticmethod
    def text_of(item: Item) -> str:
        """A hash of what a row asks."""
        return fingerprint(item.subset, item.question, item.instruction, item.options)[:16]

    @cached_property
    def _by_id(self) -> dict[str, int]:
        return {row.source_id: row.position for row in reversed(self._stored())}

    def _stored(self) -> list[_Placed]:
        return [_Placed(*row) for row in self._scheduler.cache.get(_POSITIONS_KEY) or ()]

    def _position_in_0_1(self, source_id: str) -> int | None:
        position: int | None = self._scheduler.cache.get(fingerprint("position", source_id))
        return position

    def _from_drafts(self) -> list[_Placed]:
        """The positions in a build of version 0.1, which stored them by id alone."""
        if not self._build.has_drafts():
            return []
        placed: dict[str, _Placed] = {}
        for draft in self._build.drafts():
            source_id = draft.record.source_id
            position = self._position_in_0_1(source_id)
            # A row's first draft is in the source's language.
            if draft.item and source_id not in placed and position is not None:
                placed[source_id] = _Placed(source_id, self.text_of(draft.item), position)
        return list(placed.values())
