"""Ten times the items, in `curate` and then in `eval` on those builds. A row makes two items."""

from pathlib import Path

from benchmarks.build_speed import curate, speech
from benchmarks.harness import KOBENCH, timed, write_source
from kobench.core.runs import Run
from tests.fakes.openai_server import FakeOpenAI

SIZES = (7_000, 70_000)


def run(folder: Path) -> dict:
    timings = {"curate": [], "eval": []}
    with FakeOpenAI(lambda _: "water", speech, keep_calls=False) as server:
        for size in SIZES:
            source, build = (
                write_source(folder / f"{size}.jsonl", size // 2, translated=True),
                folder / f"build{size}",
            )
            timings["curate"].append(curate(source, build, server))
            # Without --json, so that the gap is worked out too.
            command = ["eval", "--model", "openai:m", "--benchmark", build, "--out", folder / f"run{size}"]
            timings["eval"].append(timed(*KOBENCH, *command, "--base-url", server.url))
            assert sum(each.n for each in Run.open(folder / f"run{size}").manifest().results) == size
    figures = {}
    for name, (small, large) in timings.items():
        figures[f"{name}, seconds"] = f"{small.seconds:.0f} to {large.seconds:.0f}"
        figures[f"{name}, time ratio"] = large.seconds / small.seconds
        figures[f"{name}, peak MB"] = f"{small.peak_megabytes:.0f} to {large.peak_megabytes:.0f}"
        figures[f"{name}, memory ratio"] = large.peak_megabytes / small.peak_megabytes
    return figures
