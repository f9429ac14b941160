"""Telling what is really behind a model's name, so that new weights never get the old weights' replies.

A backend that can tell has a method `served_version`, which costs nothing. The first version that a cache
meets keeps the plain keys, and any other has keys of its own, so no reply is ever lost.
"""

import asyncio
import re
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from kobench.core.errors import Stopped, TryAgain
from kobench.core.hashing import fingerprint
from kobench.core.scheduler import Scheduler

_LOOKUP_SECONDS = 10
_LOOKUP_ATTEMPTS = 3
# Their identity already holds a digest or revision of the weights or the code.
_SELF_DESCRIBING = ("hf", "whisper", "python")


async def served_version(model: Any, scheduler: Scheduler) -> str | None:
    """Get a digest of what is behind a model's name now, or None where its server does not tell."""
    if hasattr(model, "parts"):
        versions = [await served_version(part, scheduler) for part in (model.recognizer, model.writer)]
        return None if None in versions else fingerprint(versions)
    version, _ = await _checked(model, scheduler)
    if model.identity.get("backend") in _SELF_DESCRIBING or _is_pinned(model):
        return fingerprint(model.identity, version)
    return version


async def key_for_version(key: str, model: Any, scheduler: Scheduler) -> str:
    """Turn a request's cache key into the one for the version that is served now."""
    version, is_first = await _checked(model, scheduler)
    return key if is_first else fingerprint(key, version)


def is_snapshot_of(name: str, served: str | None) -> bool:
    """Say whether a reply came from a dated model that the name only points to, and may stop pointing to."""
    stem = name.removesuffix("-latest")
    return served not in (None, name) and bool(re.fullmatch(rf"{re.escape(stem)}-\d[\d-]*", served or ""))


def files_state(path: str) -> list[tuple[str, int, int]]:
    """List the size and time of a file, or of a folder's weights, where this machine has them."""
    with suppress(OSError, ValueError):
        place = Path(path)
        if place.is_absolute():
            weights = ("*.safetensors", "*.bin", "*.gguf", "*.pt")
            files = (
                [place] if place.is_file() else sorted(file for kind in weights for file in place.glob(kind))
            )
            return [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return []


def _is_pinned(model: Any) -> bool:
    """Say whether the user has named the model's version, with the argument `version`."""
    return "version" in getattr(model, "address", {}) and model.identity.get("backend") != "python"


async def _checked(model: Any, scheduler: Scheduler) -> tuple[str | None, bool]:
    """Get the version served, and whether it is the first that this cache met. The server is asked once."""
    if not hasattr(model, "served_version") or _is_pinned(model):
        return None, True
    return await scheduler.once(("version", id(model)), partial(_check, model, scheduler))


async def _check(model: Any, scheduler: Scheduler) -> tuple[str | None, bool]:
    record_key, name = f"served:{fingerprint(model.identity)}", model.lane.label
    record = scheduler.cache.get(record_key)
    try:
        version = await _look_up(model, scheduler, attempts=_LOOKUP_ATTEMPTS if record else 1)
    except (TryAgain, Stopped) as error:
        if record and scheduler.limits.max_calls != 0:
            raise Stopped(
                f"{error} So kobench cannot check that {name} is still the model that gave the stored "
                "replies. Start the server, or pass --max-calls 0 to use them unchecked."
            ) from None
        return (record["last"], record["last"] == record["first"]) if record else (None, True)
    if record is None:
        if version is not None:
            scheduler.cache.put(record_key, {"first": version, "last": version})
        return version, True
    if version != record["last"]:
        scheduler.note(
            f"The model behind {name} has changed since this folder last used it, so its earlier replies are "
            "not reused. They stay in the cache, and are used again if that model returns."
        )
        scheduler.cache.put(record_key, record | {"last": version})
    return version, version == record["first"]


async def _look_up(model: Any, scheduler: Scheduler, attempts: int) -> str | None:
    try:
        async with asyncio.timeout(min(_LOOKUP_SECONDS, scheduler.limits.timeout)):
            evidence = await model.served_version()
    except (TimeoutError, TryAgain) as error:
        if attempts == 1:
            raise TryAgain(str(error) or f"{model.lane.label} does not answer.") from None
        await asyncio.sleep(scheduler.limits.first_wait)
        return await _look_up(model, scheduler, attempts - 1)
    return None if evidence is None else fingerprint(evidence)
