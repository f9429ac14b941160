"""Ten times the items, in `curate` and then in `eval` on those builds. A row makes two items."""

from dataclasses import replace
from pathlib import Path

from benchmarks.build_speed import curate, speech
from benchmarks.harness import KOBENCH, timed, write_source
from kobench.core.runs import Run
from tests.fakes.openai_server import FakeOpenAI

# The small size runs before and after the large one, as a shared machine's speed drifts meanwhile.
SIZES = (7_000, 70_000, 7_000)


def run(folder: Path) -> dict:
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
            assert sum(each.n for each in Run.open(folder / f"run{turn}").manifest().results) == size
    figures = {}
    for name, (before, large, after) in timings.items():
        small = replace(before, seconds=(before.seconds + after.seconds) / 2)
        figures[f"{name}, seconds"] = f"{before.seconds:.0f} and {after.seconds:.0f} to {large.seconds:.0f}"
        figures[f"{name}, time ratio"] = large.seconds / small.seconds
        figures[f"{name}, peak MB"] = f"{small.peak_megabytes:.0f} to {large.peak_megabytes:.0f}"
        figures[f"{name}, memory ratio"] = large.peak_megabytes / small.peak_megabytes
    return figures
