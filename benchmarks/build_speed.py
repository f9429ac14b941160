"""Building: how well the stages overlap, what a rebuild and the audio check cost, and a whole build."""

import asyncio
import json
import resource
import time
import zlib
from itertools import cycle
from pathlib import Path

from benchmarks.harness import KOBENCH, timed, voice_like, write_source
from benchmarks.planted_audio import line_of
from benchmarks.speech_data import CORPORA, DATA, recordings
from kobench.audio.files import flac_bytes, read_audio
from kobench.core.builds import Build
from kobench.core.cache import Cache
from kobench.core.scheduler import Scheduler
from kobench.curation.settings import BuildSettings
from kobench.curation.voicing.voicer import Voicer
from tests.fakes.agents import agents
from tests.fakes.openai_server import FakeOpenAI
from tests.support import read_jsonl, write_jsonl

PIPER_VOICE = "en_US-ljspeech-medium"


def speech(call):
    return voice_like(1, zlib.crc32(call.text.encode()))


def curate(source: Path, out: Path, server: FakeOpenAI, *more):
    command = ["curate", "--source", source, "--out", out, "--tts", "openai:t", "--asr", "none", "--json"]
    return timed(*KOBENCH, *command, "--base-url", server.url, *more)


def overlap(folder: Path) -> dict:
    """Three LLM calls of 0.5 s and two clips of 1 s a row."""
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


def check(folder: Path) -> dict:
    """Processor seconds that the default audio check spends on a clip, once its model is loaded."""

    async def measure(maker) -> dict:
        sets = {name: [] for name in (*CORPORA.values(), "piper")}
        for row in recordings():
            sets[CORPORA[row.language]].append((line_of(row.text, row.language), read_audio(row.audio)))
        for row in read_jsonl(DATA / "vocalbench-knowledge" / "replies.jsonl")[700:1300:6]:
            question = line_of(row["question"], "en")
            sets["piper"].append(
                (question, await maker.synthesizer.speak(question.spoken, "en", PIPER_VOICE))
            )
        await maker.recognizer.probe()
        figures = {}
        for name, clips in sets.items():
            stored = [(text, maker.build.store_audio(flac_bytes(clip), ".flac")) for text, clip in clips]
            started = time.process_time()
            await asyncio.gather(*(maker.listen(text, audio) for text, audio in stored))
            figures[f"{name}, {len(clips)} clips"] = (time.process_time() - started) / len(clips)
        return figures

    with Cache() as cache:
        settings = BuildSettings.of({"tts": f"piper:{PIPER_VOICE}", "language": "en"})
        return asyncio.run(measure(Voicer(Build(folder), Scheduler(cache), settings).clips))


def voiced(folder: Path) -> dict:
    """500 rows of real questions, spoken by Piper in English and espeak in Korean, and checked by Whisper.

    The two sides do not translate each other, since only the time counts. Nearly every clip of espeak's fails
    the check, so each gets one take.
    """
    english = read_jsonl(DATA / "vocalbench-knowledge" / "replies.jsonl")[:500]
    korean = cycle(read_jsonl(DATA / "xor-tydi-ko" / "replies.jsonl"))
    rows = [
        {
            "question": source["question"],
            "answer": source["reference"],
            "question_ko": target["question"],
            "answer_ko": target["reference"],
        }
        for source, target in zip(english, korean, strict=False)
    ]
    command = ["curate", "--source", write_jsonl(folder / "source.jsonl", rows), "--out", folder / "build"]
    voices = ["--tts", "espeak", "--english-tts", f"piper:{PIPER_VOICE}", "--takes", 1]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    timing = timed(*KOBENCH, *command, *voices, "--json")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return {
        "rows built": json.loads(timing.stdout)["items"],
        "seconds": timing.seconds,
        "processor seconds": after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime,
        "MB": timing.peak_megabytes,
    }
