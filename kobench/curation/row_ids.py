"""What stays with a row through rebuilds: its id, and the position that decides its voice.

Both follow the row's content, so that a verdict never moves to another row and a review never goes stale.
"""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import NamedTuple

from kobench.core import storage
from kobench.core.builds import ROW_IDS, Build
from kobench.core.hashing import fingerprint, seeded
from kobench.core.items import Item, Record
from kobench.core.scheduler import Scheduler

# Hashes of a row, from all of its content down to the least that still makes it the same row.
Marks = tuple[str | None, ...]
_POSITIONS_KEY = fingerprint("row positions")


def _match_rows(old: Sequence[Sequence[Hashable]], new: Sequence[Sequence[Hashable]]) -> dict[int, int]:
    """Pair new rows with old ones, and return the old row's index by the new row's.

    A row is a list of marks, the most telling first. Rows are paired by their first marks, the rest by their
    second ones, and so on. An empty mark matches nothing.
    """
    matches: dict[int, int] = {}
    for level in range(max(map(len, new), default=0)):
        taken = set(matches.values())
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for index, marks in enumerate(old):
            if index not in taken and level < len(marks) and marks[level]:
                waiting[marks[level]].append(index)
        for index, marks in enumerate(new):
            if index not in matches and level < len(marks) and waiting[marks[level]]:
                matches[index] = waiting[marks[level]].popleft()
    return matches


class RowIds(Record):
    """The ids that a build gave to rows that had none, each with the hashes of its row's content."""

    format: str = "kobench-row-ids"
    version: int = 1
    # Every id that the build ever gave. None is given twice, and a row that comes back finds its own.
    rows: dict[str, Marks] = {}

    @classmethod
    def of(cls, build: Build, from_drafts: Callable[[Build], dict[str, Marks]]) -> "RowIds":
        """Read a build's ids. A build from before they were stored has them taken from its drafts."""
        if not build.has_drafts():
            return cls()
        if (build.folder / ROW_IDS).is_file():
            return storage.read_manifest(build.folder / ROW_IDS, cls)
        reviewed = {re.sub(r"(-q\d)?-[a-z]+$", "", verdict.id): () for verdict in build.verdicts()}
        return cls(rows=reviewed | from_drafts(build))

    def assign(self, rows: Sequence[tuple[str, Marks]]) -> list[str]:
        """Give each row the id that its content had before, or else a new one.

        A row is the id that its place in the file suggests, and its marks.
        """
        old_names = list(self.rows)
        matches = _match_rows(list(self.rows.values()), [marks for _, marks in rows])
        highest = max((int(_split(name)[1] or 0) for name in (*self.rows, *dict(rows))), default=0)
        names = []
        for index, (name, marks) in enumerate(rows):
            if index in matches:
                name = old_names[matches[index]]
            elif name in self.rows:
                highest += 1
                name = f"{_split(name)[0]}{highest}"
            self.rows[name] = marks
            names.append(name)
        return names

    def save(self, build: Build) -> None:
        """Write the ids into the build."""
        storage.write_json(build.folder / ROW_IDS, self.model_dump())


def _split(name: str) -> tuple[str, str]:
    prefix = name.rstrip("0123456789")
    return prefix, name[len(prefix) :]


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
        """Look up a row's position. One that never had any gets a seeded one."""
        position = self._by_id.get(source_id, self._position_in_0_1(source_id))
        return seeded(source_id).randrange(2**31) if position is None else position

    def assign(self, rows: Sequence[tuple[str, str]]) -> None:
        """Give each row, an id and its `text_of`, the position that it had, or else its place in the list."""
        old = self._stored() or self._from_drafts()
        matches = _match_rows(
            [((source_id, text), text, source_id) for source_id, text, _ in old],
            [((source_id, text), text, source_id) for source_id, text in rows],
        )
        positions = {index: old[old_index].position for index, old_index in matches.items()}
        placed = [_Placed(*row, positions.get(index, index)) for index, row in enumerate(rows)]
        taken = set(matches.values())
        unmatched = [row for index, row in enumerate(old) if index not in taken]
        # A row that is gone may come back, so it stays on the list, behind the present ones.
        self._scheduler.cache.put(_POSITIONS_KEY, [*placed, *unmatched])
        # Rows that share an id are one question in several languages, and get the first one's position.
        self._by_id = {row.source_id: row.position for row in reversed(placed)}

    @staticmethod
    def text_of(item: Item) -> str:
        """Hash what a row asks."""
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
        placed: dict[str, _Placed] = {}
        for draft in self._build.earlier_drafts():
            source_id = draft.record.source_id
            position = self._position_in_0_1(source_id)
            # A row's first draft is in the source's language.
            if draft.item and source_id not in placed and position is not None:
                placed[source_id] = _Placed(source_id, self.text_of(draft.item), position)
        return list(placed.values())
