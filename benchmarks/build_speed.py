"""Building: how well the stages overlap, and what a rebuild costs."""

import asyncio
import json
import zlib
from pathlib import Path

from benchmarks.harness import KOBENCH, timed, voice_like, write_source
from tests.fakes.agents import agents
from tests.fakes.openai_server import FakeOpenAI


def speech(call):
    return voice_like(1, zlib.crc32(call.text.encode()))


def curate(source: Path, out: Path, server: FakeOpenAI, *more):
    command = ["curate", "--source", source, "--out", out, "--tts", "openai:t", "--asr", "none", "--json"]
    return timed(*KOBENCH, *command, "--base-url", server.url, *more)


def overlap(folder: Path) -> dict:
    """Four LLM calls of 0.5 s and two clips of 1 s a row, so that each stage alone would take as long."""
    rows, concurrency, delays = 240, 8, {"chat/completions": 0.5, "audio/speech": 1.0}

    def slowly(handler):
        async def slow(call):
            await asyncio.sleep(delays[call.route])
            return handler(call)

        return slow

    with FakeOpenAI(slowly(agents()), slowly(speech)) as server:
        source = write_source(folder / "source.jsonl", rows, translated=False)
        timing = curate(source, folder / "build", server, "--llm", "openai:m", "--concurrency", concurrency)
    alone = [
        sum(call.route == route for call in server.calls) * delay / concurrency
        for route, delay in delays.items()
    ]
    return {
        "seconds": timing.seconds,
        "LLM alone": alone[0],
        "TTS alone": alone[1],
        "ratio": timing.seconds / max(alone),
    }


def rebuild(folder: Path) -> dict:
    source = write_source(folder / "source.jsonl", 10_000, translated=True)
    with FakeOpenAI(speech=speech) as server:
        first = curate(source, folder / "build", server)
        server.calls.clear()
        again = curate(source, folder / "build", server)
    assert json.loads(again.stdout)["items"] == 10_000
    return {
        "first build, seconds": first.seconds,
        "rebuild, seconds": again.seconds,
        "calls": len(server.calls),
    }
