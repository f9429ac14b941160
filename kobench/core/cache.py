"""Finished calls, kept so that none is paid for twice."""

import itertools
import json
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Self

from kobench.core.errors import InputError, warn

VERSION = 1
FILE_NAME = "cache.sqlite"
_PUT = "INSERT OR REPLACE INTO calls VALUES (?, ?)"


class Cache:
    """Stores JSON values by key in SQLite. Each is committed at once, so a kill loses none."""

    def __init__(self, path: Path | None = None) -> None:
        """Open or create the cache file. Without a path, the cache lives in memory."""
        self._path = path
        if path is not None:
            path.parent.mkdir(parents=True, exist_ok=True)
        try:
            self._open()
        except sqlite3.DatabaseError as error:
            self._set_aside(error)

    def _open(self) -> None:
        self._database = sqlite3.connect(self._path or ":memory:", isolation_level=None, timeout=30)
        # As bytes, so that one garbled value is a miss and not an error.
        self._database.text_factory = bytes
        if self._database.execute("PRAGMA user_version").fetchone()[0] > VERSION:
            self._database.close()
            raise InputError(f"{self._path} was written by a newer kobench. Upgrade kobench.")
        self._database.execute("PRAGMA journal_mode=WAL")
        self._database.execute("PRAGMA synchronous=NORMAL")
        self._database.execute("CREATE TABLE IF NOT EXISTS calls (key TEXT PRIMARY KEY, value TEXT NOT NULL)")
        self._database.execute(f"PRAGMA user_version={VERSION}")

    def _set_aside(self, error: sqlite3.DatabaseError) -> None:
        """Start a new file with what can still be read of a damaged one. A full or busy disk is raised."""
        if self._path is None or type(error) is not sqlite3.DatabaseError:
            raise error
        self._database.close()
        names = (Path(f"{self._path}.damaged-{number}") for number in itertools.count(1))
        moved = next(name for name in names if not name.exists())
        for suffix in ("", "-wal", "-shm"):
            with suppress(FileNotFoundError):
                Path(f"{self._path}{suffix}").rename(f"{moved}{suffix}")
        self._open()
        with closing(sqlite3.connect(moved)) as damaged:
            # From each end, up to the damage.
            for order in ("ASC", "DESC"):
                with suppress(sqlite3.DatabaseError):
                    rows = damaged.execute(f"SELECT key, value FROM calls ORDER BY rowid {order}")
                    self._database.executemany(_PUT, rows)
        (kept,) = self._database.execute("SELECT count(*) FROM calls").fetchone()
        warn(
            f"{self._path} is damaged, and was set aside as {moved.name}. {kept} entries could be read; "
            "the other calls will be made again."
        )

    def _execute(self, statement: str, *values: str) -> Any:
        try:
            return self._database.execute(statement, values).fetchone()
        except sqlite3.DatabaseError as error:
            self._set_aside(error)
            return self._database.execute(statement, values).fetchone()

    def get(self, key: str) -> Any | None:
        """Read the value of a key. It is None if there is none, or if it is garbled."""
        row = self._execute("SELECT value FROM calls WHERE key = ?", key)
        with suppress(ValueError, TypeError):
            return json.loads(row[0]) if row else None
        return None

    def put(self, key: str, value: Any) -> None:
        """Store a value under a key, in place of any earlier one."""
        self._execute(_PUT, key, json.dumps(value))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()
