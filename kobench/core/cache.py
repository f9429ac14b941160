"""Finished calls, kept so that none is paid for twice."""

import json
import sqlite3
from pathlib import Path
from typing import Any, Self

from kobench.core.errors import InputError

VERSION = 1
FILE_NAME = "cache.sqlite"


class Cache:
    """JSON values by key. Each `put` is committed at once, so a kill loses nothing that finished."""

    def __init__(self, path: Path | None = None) -> None:
        """Without a path, the cache lives in memory."""
        if path is not None:
            path.parent.mkdir(parents=True, exist_ok=True)
        self._database = sqlite3.connect(path or ":memory:", isolation_level=None, timeout=30)
        try:
            self._prepare(path)
        except BaseException:
            self._database.close()
            raise

    def _prepare(self, path: Path | None) -> None:
        try:
            (version,) = self._database.execute("PRAGMA user_version").fetchone()
        except sqlite3.OperationalError:
            raise
        except sqlite3.DatabaseError:
            raise InputError(f"{path} is damaged. Move it away; its calls will be made again.") from None
        if version > VERSION:
            raise InputError(f"{path} was written by a newer kobench. Upgrade kobench.")
        self._database.execute("PRAGMA journal_mode=WAL")
        self._database.execute("PRAGMA synchronous=NORMAL")
        self._database.execute("CREATE TABLE IF NOT EXISTS calls (key TEXT PRIMARY KEY, value TEXT NOT NULL)")
        self._database.execute(f"PRAGMA user_version={VERSION}")

    def get(self, key: str) -> Any | None:
        row = self._database.execute("SELECT value FROM calls WHERE key = ?", (key,)).fetchone()
        return json.loads(row[0]) if row else None

    def put(self, key: str, value: Any) -> None:
        self._database.execute("INSERT OR REPLACE INTO calls VALUES (?, ?)", (key, json.dumps(value)))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()
