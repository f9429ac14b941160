"""Scoring against plain jiwer, start-up against importing typer's help, and every command's time."""

import random
import sys
from collections import defaultdict
from pathlib import Path

from benchmarks.build_speed import curate, speech
from benchmarks.harness import KOBENCH, interleaved, timed, write_source
from benchmarks.speech_data import recordings
from tests.fakes.openai_server import FakeOpenAI
from tests.support import write_jsonl

JIWER = """
import json, sys, jiwer
rows = [json.loads(line) for line in open(sys.argv[1], encoding="utf-8")]
print(getattr(jiwer, sys.argv[2])([row["reference"] for row in rows], [row["prediction"] for row in rows]))
"""


def scoring(folder: Path) -> dict:
    """100,000 sentences drawn from the real transcripts' words, with a tenth of the words changed."""
    draw, figures = random.Random(0), {}
    for language, metric, length in (("en", "wer", 18), ("ko", "cer", 8)):
        words = [word for row in recordings() if row.language == language for word in row.text.split()]
        rows = []
        for number in range(100_000):
            said = draw.choices(words, k=draw.randint(length // 2, length * 3 // 2))
            heard = [draw.choice(words) if draw.random() < 0.1 else word for word in said]
            rows.append({"id": number, "reference": " ".join(said), "prediction": " ".join(heard)})
        path = write_jsonl(folder / f"{language}.jsonl", rows)
        command = [*KOBENCH, "score", path, "--metric", metric, "--language", language, "--json"]
        ours, peer = interleaved(3, command, [sys.executable, "-c", JIWER, path, metric])
        figures |= {
            f"{metric}, seconds": ours,
            f"{metric}, jiwer's seconds": peer,
            f"{metric}, ratio": ours / peer,
        }
    return figures


def startup(_: Path) -> dict:
    ours, peer = interleaved(15, [*KOBENCH, "--help"], [sys.executable, "-c", "import typer.rich_utils"])
    return {"seconds": ours, "the import's seconds": peer, "ratio": ours / peer}


def commands(folder: Path) -> dict:
    """Seconds for each command and Python call on a build of 50 rows and of 5,000, and on its run."""
    (model := folder / "model.py").write_text("def reply(request):\n    return 'water'\n")
    seconds = defaultdict(list)
    for rows in (50, 5_000):
        here = folder / str(rows)
        source = write_source(here / "source.jsonl", rows, translated=True)
        with FakeOpenAI(speech=speech, keep_calls=False) as server:
            seconds["curate"].append(curate(source, here / "build", server).seconds)
        asked = f"--model python:{model}:reply --benchmark build --conditions speech,text,silence"
        lines = {
            "status": "status build",
            "show": "show build q7",
            "check": "check build",
            "review export": "review export build --sample 50 --out sheet.xlsx",
            "review status": "review status build",
            "release": "release build --out release",
            "diff": "diff release build",
            "export prompts": "export prompts --benchmark build --out prompts",
            "eval": f"eval {asked} --out run",
            "eval, repeated": f"eval {asked} --out run",
            "score": "score run",
            "gap": "gap run",
            "compare": "compare run run",
            "faithfulness": "faithfulness run",
            "leaderboard": "leaderboard run",
            "report": "report run",
        }
        for name, line in lines.items():
            seconds[name].append(timed(*KOBENCH, *line.split(), cwd=here).seconds)
        calls = {
            "load_benchmark": "kobench.load_benchmark('build')",
            "evaluate": "kobench.evaluate(lambda request: 'water', 'build', out='run2').to_pandas()",
            "gap": "kobench.gap('run').to_pandas()",
        }
        for name, call in calls.items():
            timing = timed(sys.executable, "-c", f"import kobench; {call}", cwd=here)
            seconds[f"kobench.{name}"].append(timing.seconds)
    return {name: f"{small:.1f} and {large:.1f}" for name, (small, large) in seconds.items()}
