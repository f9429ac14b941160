"""Asking a model through the scheduler, and checking what is behind its name before a reply is reused.

A backend that can tell what it serves has a method `served_version`, which costs nothing. The keys and values
here are a stored format: the first version that a cache meets keeps the plain keys, and any other has keys of
its own, so no reply is ever lost.
"""

import asyncio
import base64
import inspect
import math
import re
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from kobench.audio.clip import Clip
from kobench.audio.files import audio_seconds, wav_bytes
from kobench.audio.sound import Sound
from kobench.backends.base import CappedRequest, Message, Model, Reply, Request
from kobench.core.errors import Refused, Stopped, TryAgain
from kobench.core.hashing import fingerprint
from kobench.core.scheduler import Lane, Scheduler
from kobench.core.usage import TOKEN_COUNTS

_MOST_BYTES_A_SECOND = 2 * 48_000
_LOOKUP_SECONDS = 10
_LOOKUP_ATTEMPTS = 3
# Their identity already holds a digest or revision of the weights or the code.
_SELF_DESCRIBING = ("hf", "whisper", "python")
_USE_UNCHECKED = "pass --max-calls 0 to use them unchecked."


async def ask(
    model: Model,
    request: Request,
    scheduler: Scheduler,
    salt: str = "",
    check: Callable[[Reply], object] | None = None,
) -> Reply:
    """Get a model's reply, from the cache if the model that is served now has already given it.

    Equal requests share one call unless their `salt` differs. `check` may raise `BadReply` to ask again.
    """

    async def attempt() -> Reply:
        started = time.perf_counter()
        reply = await model.respond(request)
        reply = replace(reply, latency=time.perf_counter() - started)
        if check:
            check(reply)
        return reply

    messages = [(turn.role, turn.text, turn.audio.key() if turn.audio else None) for turn in request.messages]
    asked = (messages, request.language, request.task, request.score_labels, salt)
    # These joined the key later, so they are in it only where they are set.
    later: list[object] = []
    if request.seed is not None:
        later.append(request.seed)
    if request.benchmark_max_tokens is not None:
        later.append({"max_tokens": request.benchmark_max_tokens})
    key = fingerprint("reply", model.identity, *asked, *later)
    key = await _key_for_version(key, model, scheduler)
    key = await _key_for_alias(key, model, request, scheduler)
    # A careful transcript that is already stored serves a quick request too, but never the reverse.
    if request.expected_text and scheduler.cache.get(key) is None:
        key = fingerprint(key, "quick", request.expected_text)
    sounds = [turn.audio for turn in request.messages if turn.audio]
    size = (lambda: sum(map(wav_size, sounds))) if sounds else None
    return await cached_reply(model.lane, key, attempt, scheduler, partial(honours_settings, model), size)


def honours_settings(model: Model, cached: dict[str, Any]) -> bool:
    """Say whether a cached reply still serves: it does not if it went without a setting that is now set."""
    return not set(cached.get("dropped") or ()) & getattr(model, "required", set())


def wav_size(sound: Sound) -> int:
    """Estimate the bytes that the sound takes as a WAV file, without decoding it."""
    if isinstance(sound.source, bytes):
        return len(sound.source)
    if sound.source.suffix.lower() == ".wav":
        return sound.source.stat().st_size
    return round(min(audio_seconds(sound.source), sound.cut_at or math.inf) * _MOST_BYTES_A_SECOND)


def preflight(scheduler: Scheduler, *backends: Any, hears: bool = False) -> None:
    """Have each backend that has a `probe` tried once, ahead of the first call that is not cached.

    `hears` is for chat models that will be sent audio.
    """
    for backend in backends:
        if hasattr(backend, "probe"):
            probe = backend.probe
            if hears and "hears" in inspect.signature(probe).parameters:
                probe = partial(probe, hears=True)
            scheduler.probes.setdefault(backend.lane, probe)


async def probe_chat(model: Model, hears: bool) -> Reply | None:
    """Send a chat model one tiny request, with a clip if it `hears`, and stop if that is refused."""
    try:
        return await model.respond(_tiny_request(hears))
    except Refused as error:
        # A reasoning model may refuse so low a cap. Any other refusal of so plain a request would recur.
        if "token" not in str(error):
            raise Stopped(str(error)) from None
        return None


def _tiny_request(hears: bool) -> Request:
    return CappedRequest((Message("user", "Say OK.", probe_tone() if hears else None),))


def probe_tone() -> Sound:
    """Make the second of sound that a probe sends."""
    return Sound(wav_bytes(Clip((0.1 * np.sin(np.arange(16_000) / 8)).astype(np.float32), 16_000)))


async def cached_reply(
    lane: Lane,
    key: str,
    attempt: Callable[[], Awaitable[Reply]],
    scheduler: Scheduler,
    usable: Callable[[Any], bool] = lambda _: True,
    audio: Callable[[], int] | None = None,
) -> Reply:
    """Make a call through the scheduler whose result is a `Reply`, and count its tokens."""

    async def stored() -> dict[str, Any]:
        fields = {name: value for name, value in vars(await attempt()).items() if value is not None}
        if "audio" in fields:
            fields["audio"] = base64.b64encode(fields["audio"]).decode()
        return fields

    fields = dict(await scheduler.call(lane, key, stored, usable, audio))
    if "audio" in fields:
        fields["audio"] = base64.b64decode(fields["audio"])
    reply = Reply(**fields)
    scheduler.count(lane, reply.served_model, *(getattr(reply, name) for name in TOKEN_COUNTS))
    return reply


# What is behind a name


async def served_version(model: Any, scheduler: Scheduler) -> str | None:
    """Get a digest of what is behind a model's name now, or None where its server does not tell."""
    if hasattr(model, "parts"):
        versions = [await served_version(part, scheduler) for part in (model.recognizer, model.writer)]
        return None if None in versions else fingerprint(versions)
    version, _ = await _checked(model, scheduler)
    if model.identity.get("backend") in _SELF_DESCRIBING or _is_pinned(model):
        return fingerprint(model.identity, version)
    return version


async def _key_for_version(key: str, model: Any, scheduler: Scheduler) -> str:
    """Turn a request's cache key into the one for the version that is served now."""
    version, is_first = await _checked(model, scheduler)
    return key if is_first else fingerprint(key, version)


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
    last_known = (record["last"], record["last"] == record["first"]) if record else (None, True)
    if scheduler.cache_only and model.identity.get("backend") not in _SELF_DESCRIBING:
        return last_known
    try:
        version = await _look_up(model, scheduler, attempts=_LOOKUP_ATTEMPTS if record else 1)
    except (TryAgain, Stopped) as error:
        if record and scheduler.limits.max_calls != 0:
            raise Stopped(
                f"{error} So kobench cannot check that {name} is still the model that gave the stored "
                f"replies. Start the server, or {_USE_UNCHECKED}"
            ) from None
        return last_known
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


async def _key_for_alias(key: str, model: Any, request: Request, scheduler: Scheduler) -> str:
    """Give a request another key if its cached reply is from a model that the name no longer points to.

    A hosted name points to a dated snapshot, and a proxy's to a checkpoint. Only a reply tells which, so this
    costs one request in a run that reuses any such reply.
    """
    version, _ = await _checked(model, scheduler)
    if version or model.lane.local_slots or not hasattr(model, "address") or _is_pinned(model):
        return key
    earlier = (scheduler.cache.get(key) or {}).get("served_model")
    if not earlier or not _names_a_version(earlier, model.address["model"]):
        return key
    now = await scheduler.once(("alias", id(model)), partial(_resolve_alias, model, request, scheduler))
    if now in (None, earlier):
        return key
    scheduler.note(
        f"{model.lane.label} now means {now}, so the replies of {earlier} are not reused. "
        "They stay in the cache."
    )
    return fingerprint(key, now)


def _names_a_version(served: str, asked: str) -> bool:
    """Say whether a reply's model has a number, such as a date or a step, that the name asked for lacks."""
    return bool(set(re.findall(r"\d+", served)) - set(re.findall(r"\d+", asked)))


async def _resolve_alias(model: Any, request: Request, scheduler: Scheduler) -> str | None:
    """Find out which model answers to the name now. Where no request may be sent, give the last one known."""
    record_key = f"alias:{fingerprint(model.identity)}"
    # A recognizer takes no text, and a reasoning model may refuse the tiny request's cap.
    requests = [request] if model.kind == "recognizer" else [_tiny_request(hears=False), request]
    for probe in requests:
        reply: Reply | None = await scheduler.probe(model.lane, partial(model.respond, probe))
        if reply and reply.served_model:
            scheduler.cache.put(record_key, reply.served_model)
            return reply.served_model
    if scheduler.may_request:
        raise Stopped(
            f"{model.lane.label} does not say which model it is now, so kobench cannot check that it gave "
            f"the stored replies. Try again, or {_USE_UNCHECKED}"
        )
    last_known: str | None = scheduler.cache.get(record_key)
    return last_known
