"""Asking a model through the scheduler. The keys and values here are a stored format."""

import base64
import inspect
import math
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
from kobench.core.errors import Refused, Stopped
from kobench.core.hashing import fingerprint
from kobench.core.scheduler import Lane, Scheduler
from kobench.core.usage import TOKEN_COUNTS

_MOST_BYTES_A_SECOND = 2 * 48_000


async def ask(
    model: Model,
    request: Request,
    scheduler: Scheduler,
    salt: str = "",
    check: Callable[[Reply], object] | None = None,
) -> Reply:
    """Equal requests share one call unless their `salt` differs. `check` may raise `BadReply` to retry."""

    async def attempt() -> Reply:
        started = time.perf_counter()
        reply = await model.respond(request)
        reply = replace(reply, latency=time.perf_counter() - started)
        if check:
            check(reply)
        return reply

    messages = [(each.role, each.text, each.audio.key() if each.audio else None) for each in request.messages]
    asked = (messages, request.language, request.task, request.score_labels, salt)
    # These joined the key later, so they are in it only where they are set.
    later: list[object] = []
    if request.seed is not None:
        later.append(request.seed)
    if request.benchmark_max_tokens is not None:
        later.append({"max_tokens": request.benchmark_max_tokens})
    key = fingerprint("reply", model.identity, *asked, *later)
    sounds = [each.audio for each in request.messages if each.audio]
    size = (lambda: sum(map(wav_size, sounds))) if sounds else None
    return await cached_reply(model.lane, key, attempt, scheduler, partial(honours_settings, model), size)


def honours_settings(model: Model, cached: dict[str, Any]) -> bool:
    """Not if the reply was made without a setting that the user has set since."""
    return not set(cached.get("dropped") or ()) & getattr(model, "required", set())


def wav_size(sound: Sound) -> int:
    """About the bytes that the sound takes as a WAV file, without decoding it."""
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
        if probe := getattr(backend, "probe", None):
            with_audio = hears and "hears" in inspect.signature(probe).parameters
            scheduler.probes.setdefault(backend.lane, partial(probe, hears=True) if with_audio else probe)


async def probe_chat(model: Model, hears: bool) -> None:
    try:
        await model.respond(CappedRequest((Message("user", "Say OK.", probe_tone() if hears else None),)))
    except Refused as error:
        # A reasoning model may refuse so low a cap. Any other refusal of so plain a request would recur.
        if "token" not in str(error):
            raise Stopped(str(error)) from None


def probe_tone() -> Sound:
    return Sound(wav_bytes(Clip((0.1 * np.sin(np.arange(16_000) / 8)).astype(np.float32), 16_000)))


async def cached_reply(
    lane: Lane,
    key: str,
    attempt: Callable[[], Awaitable[Reply]],
    scheduler: Scheduler,
    usable: Callable[[Any], bool] = lambda _: True,
    audio: Callable[[], int] | None = None,
) -> Reply:
    async def stored() -> dict[str, Any]:
        reply = await attempt()
        fields = {name: value for name, value in vars(reply).items() if value is not None}
        return fields | ({"audio": base64.b64encode(reply.audio).decode()} if reply.audio is not None else {})

    fields = await scheduler.call(lane, key, stored, usable, audio)
    reply = Reply(**(fields | ({"audio": base64.b64decode(fields["audio"])} if "audio" in fields else {})))
    scheduler.count(lane, reply.served_model, *(getattr(reply, name) for name in TOKEN_COUNTS))
    return reply
