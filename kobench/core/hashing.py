"""Stable hashes for cache keys, file names and seeds."""

import hashlib
import json
import random
from functools import lru_cache
from pathlib import Path


def fingerprint(*parts: object) -> str:
    """Hash JSON-serializable values. Stored caches depend on this never changing."""
    encoded = json.dumps(parts, sort_keys=True, separators=(",", ":")).encode()
    return hashlib.sha256(encoded).hexdigest()[:32]


def file_digest(path: Path) -> str:
    """Give a file's SHA-256. The file is read again only after it has changed."""
    status = path.stat()
    return _digest(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=1024)
def _digest(path: Path, *_version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def seeded(*parts: object) -> random.Random:
    """Make a random generator that depends only on `parts`, so one item's draws never shift another's."""
    return random.Random(fingerprint(*parts))
