"""`kobench eval` with Whisper on short real clips, against faster-whisper with the same weights.

python -m benchmarks.whisper_speed [--size base] [--every 1] [--precision int8]
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import jiwer

from benchmarks.harness import KOBENCH, timed
from benchmarks.speech_data import Recording, recordings
from kobench.backends.whisper.checkpoint import Checkpoint
from kobench.core.concurrency import usable_cores
from kobench.languages.transcripts import normalize_transcript
from tests.support import read_jsonl, write_jsonl

PEER = """
import json, sys
from faster_whisper import WhisperModel

clips, folder, precision, threads = sys.argv[1:]
model = WhisperModel(folder, "cpu", compute_type=precision, cpu_threads=int(threads))
texts = []
for row in map(json.loads, open(clips, encoding="utf-8")):
    segments, _ = model.transcribe(row["audio"], row["language"], beam_size=1)
    texts.append("".join(segment.text for segment in segments))
print(json.dumps(texts))
"""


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


def run(folder: Path, size: str = "base", every: int = 1, precision: str = "float32") -> dict:
    """Time both whole commands with one beam on every core, after the weights have been converted."""
    rows = recordings()[::every]
    clips = write_jsonl(
        folder / "clips.jsonl",
        [
            {
                "id": number,
                "audio": str(row.audio),
                "answer": row.text,
                "language": row.language,
                "task": "asr",
            }
            for number, row in enumerate(rows)
        ],
    )
    checkpoint = Checkpoint.named(size)
    checkpoint.prepared(precision, "cpu")
    # The layout for a GPU is CTranslate2's own, which faster-whisper reads.
    weights = checkpoint.prepared(precision, "cuda")
    model = (
        "--model",
        f"whisper:{size}",
        "--model-arg",
        f"compute_type={precision}",
        "--model-arg",
        "device=cpu",
    )
    ours = timed(*KOBENCH, "eval", *model, "--benchmark", clips, "--out", folder / "run")
    peer = timed(sys.executable, "-c", PEER, clips, weights, precision, usable_cores())
    replies = {int(row["id"]): row["text"] for row in read_jsonl(folder / "run" / "predictions.jsonl")}
    return {
        "case": f"whisper-{size}, {len(rows)} clips, {precision}",
        "kobench, seconds": ours.seconds,
        "faster-whisper, seconds": peer.seconds,
        "ratio": peer.seconds / ours.seconds,
        "kobench, MB": ours.peak_megabytes,
        "faster-whisper, MB": peer.peak_megabytes,
        "kobench, errors": error_rates(rows, [replies[number] for number in range(len(rows))]),
        "faster-whisper, errors": error_rates(rows, json.loads(peer.stdout)),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", default="base")
    parser.add_argument("--every", type=int, default=1, help="use every Nth clip")
    parser.add_argument("--precision", choices=("float32", "int8"), default="float32")
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(run(Path(folder), **vars(parser.parse_args())), indent=2))
