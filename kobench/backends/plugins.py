"""Models written in Python by users: a function, or a class that another package registers."""

import asyncio
import importlib
import importlib.util
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from kobench.backends.base import Reply, Request
from kobench.core.errors import CallFailed, InputError, KobenchError, redact
from kobench.core.hashing import fingerprint
from kobench.core.scheduler import Lane

ENTRY_POINTS = "kobench.models"


class FunctionModel:
    """Wraps `function(request) -> str | Reply`, plain or async."""

    kind: Literal["chat"] = "chat"

    def __init__(self, function: Callable[[Request], Any], name: str, version: str) -> None:
        self._function = function
        self._is_async = inspect.iscoroutinefunction(function)
        self.identity = {"backend": "python", "model": name, "version": version}
        # A plain function is probably a local model, and may not be thread-safe.
        self.lane = Lane(f"python:{name}", local_slots=None if self._is_async else 1)

    async def respond(self, request: Request) -> Reply:
        try:
            call = self._function(request) if self._is_async else asyncio.to_thread(self._function, request)
            reply = await call
        except KobenchError:
            raise
        except Exception as error:
            raise CallFailed(redact(f"{self.lane.name} raised {type(error).__name__}: {error}")) from None
        if not isinstance(reply, str | Reply):
            raise CallFailed(f"{self.lane.name} returned {type(reply).__name__}, not text.")
        return Reply(reply) if isinstance(reply, str) else reply

    async def close(self) -> None:
        pass


def function_model(name: str, arguments: dict[str, str]) -> FunctionModel:
    """`FILE.py:FUNCTION` or `MODULE:FUNCTION`. Editing that file, or any argument, makes it another model."""
    function, source = load_function(name)
    return FunctionModel(function, name, fingerprint(source, arguments))


def load_function(name: str) -> tuple[Any, str]:
    """The function, and its file's content as text to hash."""
    where, _, attribute = name.rpartition(":")
    if not where:
        raise InputError(f"python:{name} names no function. Write python:FILE.py:FUNCTION.")
    try:
        module = _load_file(Path(where)) if where.endswith(".py") else importlib.import_module(where)
        function = getattr(module, attribute)
    except Exception as error:
        raise InputError(f"python:{name} cannot be loaded: {type(error).__name__}: {error}") from None
    return function, Path(module.__file__).read_bytes().hex() if module.__file__ else ""


def _load_file(path: Path) -> Any:
    spec = importlib.util.spec_from_file_location(f"kobench_plugin_{path.stem}", path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
