"""Timing whole commands, and the generated inputs that several cases share."""

import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np

from kobench.audio.clip import Clip
from kobench.audio.files import wav_bytes
from tests.fakes.agents import pseudo_korean
from tests.support import write_jsonl

KOBENCH = [str(Path(sys.executable).with_name("kobench"))]


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_megabytes: float
    stdout: str


def timed(*command: object, env: dict[str, str] | None = None, cwd: Path | None = None) -> Timing:
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), stdout=out, stderr=errors, env=os.environ | (env or {}), cwd=cwd
        )
        peak, waiting = 0, threading.Thread(target=process.wait)
        waiting.start()
        # The high-water mark of the program itself: `ru_maxrss` would start from this process's own size.
        while waiting.is_alive():
            peak = max(peak, _peak_kilobytes(process.pid))
            waiting.join(0.2)
        seconds = time.perf_counter() - started
        out.seek(0)
        errors.seek(0)
        if process.returncode:
            raise RuntimeError(f"{command[:2]} exited with {process.returncode}:\n{errors.read()[-2000:]}")
        return Timing(seconds, peak / 1024, out.read())


def _peak_kilobytes(pid: int) -> int:
    try:
        return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0])
    except (OSError, IndexError):
        return 0


def interleaved(rounds: int, *commands: list) -> list[float]:
    """Each command's median seconds, taking turns."""

    def once(command: list) -> float:
        started = time.perf_counter()
        subprocess.run(
            list(map(str, command)), check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        return time.perf_counter() - started

    return [
        median(times)
        for times in zip(*([once(each) for each in commands] for _ in range(rounds)), strict=True)
    ]


def voice_like(seconds: float, number: int) -> bytes:
    """A WAV that passes the waveform checks, and is different for each number."""
    time_axis = np.arange(round(seconds * 16_000)) / 16_000
    envelope = np.sin(np.pi * np.minimum(time_axis / (0.9 * seconds), 1)) ** 2
    tone = np.sin(2 * np.pi * (100 + number % 100_000 / 1000) * time_axis)
    return wav_bytes(Clip((0.3 * envelope * tone).astype(np.float32), 16_000))


def write_source(path: Path, count: int, *, translated: bool) -> Path:
    """Short questions that all differ."""

    def row(number: int) -> dict:
        draw = random.Random(number)
        word = "".join(draw.choices("bdgklmnprsaeiou", k=10))
        korean = "".join(draw.choices("가나다라마바사자차카고노도로모보소조초코", k=8))
        ours = {"question_ko": f"{korean}?", "answer_ko": pseudo_korean("water")} if translated else {}
        return {"id": f"q{number}", "question": f"Who is {word}?", "answer": "water", **ours}

    return write_jsonl(path, map(row, range(count)))
