"""The public recordings that the speech benchmarks use: Pansori TEDxKR and LibriSpeech test-other."""

import csv
import os
from dataclasses import dataclass
from pathlib import Path

DATA = Path(os.environ.get("KOBENCH_DATA") or Path(__file__).resolve().parents[2] / "shared" / "data")
CORPORA = {"ko": "pansori-tedxkr", "en": "librispeech-test-other"}


@dataclass(frozen=True)
class Recording:
    audio: Path
    text: str
    language: str
    gender: str


def recordings() -> list[Recording]:
    found = []
    for language, name in CORPORA.items():
        with (DATA / name / "metadata.tsv").open(encoding="utf-8", newline="") as file:
            rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
            found += [
                Recording(DATA / name / row["audio"], row["text"], language, row["gender"]) for row in rows
            ]
    return found
