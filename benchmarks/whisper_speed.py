"""Whisper on short real clips, against the transformers pipeline with the same checkpoint and threads.

python -m benchmarks.whisper_speed [--size base] [--every 1] [--threads N] [--cpu-time] [--window full]
"""

import argparse
import asyncio
import json
import time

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
    """`ours` and `peer` are seconds a clip. Use `cpu_time` with one thread where the machine is busy."""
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

    def peer(rows: list[Recording]) -> list[str]:
        # Greedy, as ours is: the pipeline's quickest setting.
        return [
            recognizer(
                read_audio(row.audio).resampled(16_000).samples,
                generate_kwargs={"language": row.language, "task": "transcribe", "num_beams": 1},
            )["text"]
            for row in rows
        ]

    rows = recordings()[::every]
    clock = time.process_time if cpu_time else time.perf_counter
    seconds, texts = {ours: 0.0, peer: 0.0}, {ours: [], peer: []}
    for side in (ours, peer):
        side(rows[:1])
    for start in range(0, len(rows), ROUND):
        for side in (ours, peer):
            began = clock()
            texts[side] += side(rows[start : start + ROUND])
            seconds[side] += clock() - began
    return {
        "case": f"whisper-{size}, {len(rows)} clips, {threads} threads, {model.identity['decode']}",
        "ours": round(seconds[ours] / len(rows), 3),
        "peer": round(seconds[peer] / len(rows), 3),
        "ratio": round(seconds[peer] / seconds[ours], 2),
        "ours_errors": error_rates(rows, texts[ours]),
        "peer_errors": error_rates(rows, texts[peer]),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", default="base")
    parser.add_argument("--every", type=int, default=1, help="use every Nth clip")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--cpu-time", action="store_true")
    parser.add_argument("--window", choices=("short", "full"), default="short")
    print(json.dumps(run(**vars(parser.parse_args())), indent=2))
