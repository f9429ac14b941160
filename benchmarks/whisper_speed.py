"""Whisper on short real clips, against the transformers pipeline with the same checkpoint and threads.

python -m benchmarks.whisper_speed [--size base] [--every 1] [--threads N] [--cpu-time] [--window full]
"""

import argparse
import asyncio
import json
import time
from functools import partial

import jiwer

from benchmarks.speech_data import Recording, recordings
from kobench.audio.files import read_audio
from kobench.audio.sound import Sound
from kobench.backends.base import Message, ModelSettings, Request
from kobench.backends.whisper import Whisper
from kobench.backends.whisper.options import WhisperOptions
from kobench.core.concurrency import for_each
from kobench.languages.normalize import normalize_transcript

# Clips that one side does before the other takes its turn.
ROUND = 12


def error_rates(rows: list[Recording], texts: list[str]) -> dict[str, float]:
    def pairs(language: str, space: str) -> list[list[str]]:
        chosen = [(row.text, text) for row, text in zip(rows, texts, strict=True) if row.language == language]
        return [
            [normalize_transcript(text, language).replace(" ", space) for text in side]
            for side in zip(*chosen, strict=True)
        ]

    return {
        "ko_cer": round(100 * jiwer.cer(*pairs("ko", "")), 2),
        "en_wer": round(100 * jiwer.wer(*pairs("en", " ")), 2),
    }


def run(
    size: str = "base",
    every: int = 1,
    threads: int | None = None,
    cpu_time: bool = False,
    window: str = "short",
) -> dict:
    """Seconds a clip for kobench, the pipeline as it comes (five beams), and the pipeline with one beam.

    Where the machine is busy, use `cpu_time` with one thread.
    """
    import torch
    from transformers import pipeline

    threads = threads or WhisperOptions().threads
    torch.set_num_threads(threads)
    recognizer = pipeline("automatic-speech-recognition", f"openai/whisper-{size}", device="cpu")
    model = Whisper(
        size, ModelSettings(arguments={"threads": str(threads), "device": "cpu", "window": window})
    )

    def ours(rows: list[Recording]) -> list[str]:
        texts: list[str] = []
        requests = [Request((Message("user", audio=Sound(row.audio)),), row.language) for row in rows]
        asyncio.run(for_each(requests, model.respond, lambda reply: texts.append(reply.text)))
        return texts

    def peer(rows: list[Recording], **decoding: int) -> list[str]:
        return [
            recognizer(
                read_audio(row.audio).resampled(16_000).samples,
                generate_kwargs={"language": row.language, "task": "transcribe", **decoding},
            )["text"]
            for row in rows
        ]

    sides = {"ours": ours, "peer": peer, "greedy_peer": partial(peer, num_beams=1)}
    rows = recordings()[::every]
    clock = time.process_time if cpu_time else time.perf_counter
    seconds = dict.fromkeys(sides, 0.0)
    texts: dict[str, list[str]] = {name: [] for name in sides}
    ours(rows[:1])
    peer(rows[:1], num_beams=1)
    for start in range(0, len(rows), ROUND):
        for name, side in sides.items():
            began = clock()
            texts[name] += side(rows[start : start + ROUND])
            seconds[name] += clock() - began
    return {
        "case": f"whisper-{size}, {len(rows)} clips, {threads} threads, {model.identity['decode']}",
        **{name: round(seconds[name] / len(rows), 3) for name in sides},
        "ratio": round(seconds["peer"] / seconds["ours"], 2),
        "greedy_ratio": round(seconds["greedy_peer"] / seconds["ours"], 2),
        "error_rates": {name: error_rates(rows, texts[name]) for name in sides},
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", default="base")
    parser.add_argument("--every", type=int, default=1, help="use every Nth clip")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--cpu-time", action="store_true")
    parser.add_argument("--window", choices=("short", "full"), default="short")
    print(json.dumps(run(**vars(parser.parse_args())), indent=2))
