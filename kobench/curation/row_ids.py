"""Ids for rows that have none. An id stays with its row's content, so a verdict never moves to another."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence

from kobench.core import storage
from kobench.core.builds import ROW_IDS, Build
from kobench.core.items import Record

# Hashes of a row, from all of its content down to the least that still makes it the same row.
Marks = tuple[str | None, ...]


class RowIds(Record):
    format: str = "kobench-row-ids"
    version: int = 1
    # Every id that the build ever gave. None is given twice, and a row that comes back finds its own.
    rows: dict[str, Marks] = {}

    @classmethod
    def of(cls, build: Build, from_drafts: Callable[[Build], dict[str, Marks]]) -> "RowIds":
        """A build that has no list yet has its rows' marks taken from its drafts."""
        if (build.folder / ROW_IDS).is_file() and build.has_drafts():
            return storage.read_manifest(build.folder / ROW_IDS, cls)
        if not build.has_drafts():
            return cls()
        reviewed = {re.sub(r"(-q\d)?-[a-z]+$", "", verdict.id): () for verdict in build.verdicts()}
        return cls(rows=reviewed | from_drafts(build))

    def assign(self, rows: Sequence[tuple[str, Marks]]) -> list[str]:
        """An id for each row, from its position's id and its marks. New rows join the list."""
        found: dict[int, str] = {}
        for level in range(max((len(marks) for _, marks in rows), default=0)):
            taken, free = set(found.values()), defaultdict(list)
            for name, marks in reversed(self.rows.items()):
                if name not in taken and marks[level:] and marks[level]:
                    free[marks[level]].append(name)
            for index, (_, marks) in enumerate(rows):
                if index not in found and marks[level:] and free[marks[level]]:
                    found[index] = free[marks[level]].pop()
        number = max((int(_split(name)[1] or 0) for name in (*self.rows, *dict(rows))), default=0)
        for index, (name, marks) in enumerate(rows):
            if index not in found:
                found[index] = f"{_split(name)[0]}{(number := number + 1)}" if name in self.rows else name
            self.rows[found[index]] = marks
        return [found[index] for index in range(len(rows))]

    def save(self, build: Build) -> None:
        storage.write_json(build.folder / ROW_IDS, self.model_dump())


def _split(name: str) -> tuple[str, str]:
    prefix = name.rstrip("0123456789")
    return prefix, name[len(prefix) :]
