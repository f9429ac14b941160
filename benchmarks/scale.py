"""What ten times the input costs in time and memory."""

import random
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from benchmarks.build_speed import curate, speech
from benchmarks.harness import KOBENCH, Timing, timed, voice_like, write_source
from kobench.core.builds import Build
from kobench.core.runs import Run
from tests.annotations.support import korean, make_build
from tests.fakes.openai_server import FakeOpenAI
from tests.reports.planted import Planted

# The small size runs before and after the large one, as a shared machine's speed drifts meanwhile.
SIZES = (7_000, 70_000, 7_000)
READ_SIZES = (7_000, 70_000)


def run(folder: Path) -> dict:
    """`curate`, and then `eval` on those builds. A row makes two items."""
    timings = {"curate": [], "eval": []}
    with FakeOpenAI(lambda _: "water", speech, keep_calls=False) as server:
        for turn, size in enumerate(SIZES):
            source, build = (
                write_source(folder / f"{size}.jsonl", size // 2, translated=True),
                folder / f"build{turn}",
            )
            timings["curate"].append(curate(source, build, server))
            # Without --json, so that the gap is worked out too.
            command = ["eval", "--model", "openai:m", "--benchmark", build, "--out", folder / f"run{turn}"]
            timings["eval"].append(timed(*KOBENCH, *command, "--base-url", server.url))
            assert sum(result.n for result in Run.open(folder / f"run{turn}").manifest().results) == size
    return _ratios(
        {
            name: [replace(before, seconds=(before.seconds + after.seconds) / 2), large]
            for name, (before, large, after) in timings.items()
        }
    )


def reading(folder: Path) -> dict:
    """Ten times the items for the commands that read runs. Half of the items are Korean."""
    (judge := folder / "judge.py").write_text("def judge(request):\n    return '{\"score\": 1}'\n")
    timings = defaultdict(list)
    for size in READ_SIZES:
        old, new = (_planted(folder / f"{name}{size}", name, size // 2) for name in ("old", "new"))
        commands = {
            "gap": ["gap", new],
            "compare": ["compare", old, new],
            "leaderboard": ["leaderboard", old, new],
            "calibrate": ["calibrate", new, "--judge", f"python:{judge}:judge", "--sample", 100],
            "report": ["report", new, "--out", folder / f"report{size}"],
        }
        for name, command in commands.items():
            timings[name].append(timed(*KOBENCH, *command))
    return _ratios(timings)


def exporting(folder: Path) -> dict:
    """`review export` of ten times the tasks, and of clips ten times as long."""

    def export(tasks: int, seconds: float) -> Timing:
        build = folder / f"{tasks}-{seconds}"
        clip = Build(build).store_audio(voice_like(seconds, 0), ".wav")
        make_build(build, [korean(number, audio=clip) for number in range(tasks)])
        return timed(*KOBENCH, "review", "export", build, "--sample", "all", "--out", f"{build}.xlsx")

    small = export(100, 5)
    return _ratios({"tasks": [small, export(1000, 5)], "clip length": [small, export(100, 50)]})


def _planted(folder: Path, model: str, questions: int) -> Path:
    draw, run = random.Random(model), Planted(model)
    about = {"question": "Which city is the capital of Korea?", "answers": ("Seoul",)}
    for language, share in (("en", 0.8), ("ko", 0.7)):
        run.add(language, [draw.random() < share for _ in range(questions)], item=about)
    return run.write(folder).folder


def _ratios(timings: dict[str, list[Timing]]) -> dict:
    return {
        name: f"time {large.seconds / small.seconds:.1f}x ({small.seconds:.1f} to {large.seconds:.1f} s), "
        f"memory {large.peak_megabytes / small.peak_megabytes:.2f}x "
        f"({small.peak_megabytes:.0f} to {large.peak_megabytes:.0f} MB)"
        for name, (small, large) in timings.items()
    }
