"""Models and voices that users write in Python: `python:FILE.py:FUNCTION`, or a callable in the API."""

import asyncio
import importlib
import importlib.util
import inspect
import json
import sys
import uuid
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path, PurePath
from types import CodeType
from typing import Any, Literal

import numpy as np

from kobench.audio.clip import Clip
from kobench.audio.files import RATES, read_audio
from kobench.backends.base import CappedRequest, ModelSettings, Reply, Request, Voice
from kobench.backends.local import BATCH_SIZE, Batches
from kobench.core import trust
from kobench.core.errors import CallFailed, InputError, KobenchError
from kobench.core.hashing import file_digest, fingerprint
from kobench.core.scheduler import Lane
from kobench.core.secrets import redact

ENTRY_POINTS = "kobench.models"

_object_names: dict[int, str] = {}
# The version that a callable had, by the state in which its own calls left it.
_versions: dict[str, str] = {}
# The digest of each of the user's files when this process last loaded it.
_loaded: dict[Path, str] = {}
# The folders that were added to `sys.path`, the latest first.
_folders: list[Path] = []


class _Function:
    """A user's function, plain or async. Beside its first argument, it is given what it names."""

    def __init__(self, function: Any, name: str, version: str, settings: ModelSettings, *offers: str) -> None:
        self._function, self._settings = function, settings
        self._is_async = any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))
        try:
            signature = inspect.signature(function)
            self._first, *others = signature.parameters
            self._wants = [parameter for parameter in others if parameter in ("settings", *offers)]
            signature.bind(None, **dict.fromkeys(self._wants))
        except (TypeError, ValueError):
            raise InputError(
                f"python:{name} must be a function of one argument. "
                f"It may also name {', '.join((*offers, 'settings'))}."
            ) from None
        self.identity: dict[str, Any] = {"backend": "python", "model": name, "version": version}
        if "settings" in self._wants:
            self.identity |= {"temperature": settings.temperature, "max_tokens": settings.max_tokens}
        # A plain function is probably a local model, and may not be thread-safe.
        self.lane = Lane(f"python:{name}", local_slots=None if self._is_async else 1)

    async def _call(self, first: Any, **offered: Any) -> Any:
        offered["settings"] = self._settings
        call = partial(self._function, first, **{name: offered[name] for name in self._wants})
        with user_errors(self.lane.name):
            return await (call() if self._is_async else asyncio.to_thread(call))

    async def close(self) -> None:
        pass


class FunctionModel(_Function):
    """A user's function as a model.

    `function(request)` returns text or a `Reply`, and `function(requests)` a list of them. An agent's reply
    may also be a dict.
    """

    kind: Literal["chat"] = "chat"

    def __init__(
        self, function: Any, name: str, version: str, settings: ModelSettings, imports: Sequence[str] = ()
    ) -> None:
        """Wrap a function. `imports` are the digests of the user's files that its file imports."""
        super().__init__(function, name, fingerprint(version, settings.arguments), settings)
        self._imports = list(imports)
        self.address = {**self.identity, "imports": self._imports}
        if self._first == "requests":
            size = settings.number("batch_size", int, 1) or BATCH_SIZE
            self._batches = Batches(self._call_batch, size)
            self.lane = Lane(self.lane.name, local_slots=size)

    async def respond(self, request: Request) -> Reply:
        has_schema = isinstance(request, CappedRequest) and request.schema is not None
        if isinstance(request, CappedRequest) and has_schema:
            request = request.with_schema_in_prompt()
        if self._first == "requests":
            reply = await self._batches.submit(request)
        else:
            reply = await self._call(request)
        if has_schema and isinstance(reply, dict):
            reply = json.dumps(reply, ensure_ascii=False, default=str)
        if not isinstance(reply, str | Reply):
            raise CallFailed(f"{self.lane.name} returned {type(reply).__name__}, not text.")
        return Reply(reply) if isinstance(reply, str) else reply

    async def served_version(self) -> list[str]:
        """List the digests of the user's files that the function imports, which change what it replies."""
        return self._imports

    async def _call_batch(self, requests: list[Request]) -> list[Any]:
        replies = await self._call(requests)
        if not isinstance(replies, list | tuple) or len(replies) != len(requests):
            raise InputError(
                f"{self.lane.name} takes `requests`, so it must return a list of as many replies."
            )
        return list(replies)


class FunctionVoice(_Function):
    """A user's function as a voice. `function(text)` returns `(samples, rate)`, or a file's bytes or path."""

    def __init__(self, name: str, settings: ModelSettings) -> None:
        function, source, imports = _load(name)
        version = fingerprint(source, settings.arguments, *imports)
        super().__init__(function, name, version, settings, "language", "voice", "speed")

    def voices(self, language: str) -> tuple[Voice, ...]:
        return (Voice("default"),)

    async def speak(self, text: str, language: str, voice: str, speed: float = 1.0) -> Clip:
        made = await self._call(text, language=language, voice=voice, speed=speed)
        if isinstance(made, bytes | str | Path):
            return read_audio(made if isinstance(made, bytes) else Path(made))
        with suppress(TypeError, ValueError):
            given, rate = (made.samples, made.rate) if isinstance(made, Clip) else made
            samples = np.asarray(given).squeeze()
            if samples.ndim == 1 and int(rate) in RATES and np.isfinite(samples).all():
                full_scale = 32768 if samples.dtype == np.int16 else max(1, np.abs(samples).max(initial=0))
                return Clip((samples / full_scale).astype(np.float32), int(rate))
        raise CallFailed(
            f"{self.lane.name} must return (mono samples, rate), or an audio file's bytes or path."
        )


class _CallableModel(FunctionModel):
    def __init__(self, function: Any, name: str, settings: ModelSettings) -> None:
        state = fingerprint(_state(function, {}))
        self._version = _versions.get(state, state)
        super().__init__(function, name, self._version, settings)

    async def close(self) -> None:
        # A function that counts or logs its calls is still the same model afterwards.
        _versions[fingerprint(_state(self._function, {}))] = self._version


def function_model(name: str, settings: ModelSettings) -> FunctionModel:
    """Open `FILE.py:FUNCTION` or `MODULE:FUNCTION` as a model.

    A change to that file, to a file that it imports or to any argument makes it another model.
    """
    function, source, imports = _load(name)
    return FunctionModel(function, name, source, settings, imports)


def callable_model(function: Callable[..., Any], settings: ModelSettings) -> FunctionModel:
    """Open a function in memory as a model.

    It is known by its code and all that the code refers to, so that two closures never share replies.
    """
    if not callable(function) or inspect.isbuiltin(function) or inspect.isclass(function):
        raise InputError(
            "A model is a function of yours that takes a request, or a name as for `--model`, "
            "such as python:FILE.py:FUNCTION."
        )
    return _CallableModel(function, getattr(function, "__name__", type(function).__name__), settings)


def _state(value: Any, seen: dict[int, Any]) -> Any:
    """Describe a value: data by its content, the user's functions by their code, and objects by identity."""
    if value is None or isinstance(value, str | bytes | int | float | PurePath):
        return repr(value)
    if id(value) in seen:
        return seen[id(value)][0]
    seen[id(value)] = len(seen), value
    parts: Any
    if inspect.ismodule(value) or inspect.isbuiltin(value):
        parts = [value.__name__, getattr(value, "__self__", None)]
    elif isinstance(value, CodeType):
        parts = [value.co_code, value.co_consts, value.co_names]
    elif inspect.isfunction(value):
        names = () if _is_installed(value) else _names(value.__code__)
        used = [value.__globals__.get(name) for name in names]
        enclosed = inspect.getclosurevars(value).nonlocals
        parts = [value.__code__, value.__defaults__, value.__kwdefaults__, enclosed, used]
    elif isinstance(value, partial):
        parts = [value.func, value.args, value.keywords]
    elif isinstance(value, Mapping | list | tuple):
        parts = value.items() if isinstance(value, Mapping) else value
    elif isinstance(value, set | frozenset):
        parts = sorted(value, key=repr)
    elif inspect.ismethod(value):
        parts = [value.__func__, value.__self__]
    else:
        is_users = not inspect.isclass(value) and not _is_installed(type(value))
        parts = [_object_name(value), getattr(value, "__dict__", None) if is_users else None]
    return [_state(part, seen) for part in parts]


def _is_installed(definition: Any) -> bool:
    """Say whether a function or class comes from a library, and not from the user's own code."""
    module = definition.__module__ or ""
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    return module.partition(".")[0] in sys.stdlib_module_names or "site-packages" in file


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)


def _object_name(value: Any) -> str:
    """Name an object for as long as it lives. Its address alone could pass to its successor."""
    if id(value) not in _object_names:
        try:
            weakref.finalize(value, _object_names.pop, id(value))
        except TypeError:
            return repr(value)
        _object_names[id(value)] = uuid.uuid4().hex
    return _object_names[id(value)]


@contextmanager
def user_errors(name: str) -> Iterator[None]:
    """Turn whatever a user's code raises inside the block into a failure of that item alone."""
    try:
        yield
    except KobenchError:
        raise
    except Exception as error:
        raise CallFailed(redact(f"{name} raised {type(error).__name__}: {error}")) from None


def load_function(name: str, is_installed: bool = False) -> tuple[Any, str]:
    """Load `FILE.py:FUNCTION` or `MODULE:FUNCTION`. Returns it, and a text that changes when its code does.

    `is_installed` is for an entry point, which the user trusted by installing it.
    """
    function, source, imports = _load(name, is_installed)
    return function, source + "".join(imports)


def _load(name: str, is_installed: bool = False) -> tuple[Any, str, list[str]]:
    """Import a function if it is trusted. Returns it, its file's content and its imports' digests."""
    where, _, attribute = name.rpartition(":")
    if not where:
        raise InputError(f"python:{name} names no function. Write python:FILE.py:FUNCTION.")
    if not is_installed and (not where.endswith(".py") or Path(where).exists()):
        trust.allow_code(where, attribute)
    _forget_changed(trust.code_files(where))
    try:
        module = _load_file(Path(where)) if where.endswith(".py") else importlib.import_module(where)
        function = getattr(module, attribute)
    except Exception as error:
        raise InputError(f"python:{name} cannot be loaded: {type(error).__name__}: {error}") from None
    if not getattr(module, "__file__", None):
        return function, "", []
    main = Path(str(module.__file__)).resolve()
    # Listed again, since the file may have added to `sys.path`.
    digests = {path: file_digest(path) for path in trust.code_files(where)}
    _loaded.update(digests)
    return function, main.read_bytes().hex(), [digest for path, digest in digests.items() if path != main]


def _forget_changed(files: list[Path]) -> None:
    """Have Python import these files afresh if one was edited, so that the old code does not run."""
    if all(_loaded.get(path) in (None, file_digest(path)) for path in files):
        return
    packages = set()
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if file and name != "__main__" and Path(file).resolve() in files:
            packages.add(name.partition(".")[0])
            # Its compiled copy would pass for current after an edit within the same second.
            with suppress(OSError):
                Path(importlib.util.cache_from_source(file)).unlink()
    _forget(packages)


def _forget(packages: set[str]) -> None:
    for name in [name for name in sys.modules if name.partition(".")[0] in packages]:
        del sys.modules[name]


def _load_file(path: Path) -> Any:
    spec = importlib.util.spec_from_file_location(f"kobench_plugin_{path.stem}", path)
    assert spec is not None and spec.loader is not None
    _import_from(path.resolve().parent)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _import_from(folder: Path) -> None:
    """Let a file import the files beside it, as a script may, and never another model's of the same name."""
    others = [other for other in _folders if other != folder]
    beside = {path.name.removesuffix(".py") for path in folder.iterdir()}
    _forget({name for name in beside & sys.modules.keys() if _folder_of(sys.modules[name]) in others})
    if str(folder) in sys.path and folder not in _folders:
        return
    # After the installed packages, which a file such as `datasets.py` must not hide.
    _folders[:] = [folder, *others]
    added = [str(place) for place in _folders]
    sys.path[:] = [*(entry for entry in sys.path if entry not in added), *added]


def _folder_of(module: Any) -> Path:
    """Find the folder from which a top-level module or package was imported."""
    places = [*getattr(module, "__path__", ()), getattr(module, "__file__", None) or ""]
    return Path(places[0]).parent
