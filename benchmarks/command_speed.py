"""Scoring against plain jiwer, and start-up against importing typer's help."""

import random
import sys
from pathlib import Path

from benchmarks.harness import KOBENCH, interleaved
from benchmarks.speech_data import recordings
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
