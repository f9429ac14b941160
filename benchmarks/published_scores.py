"""kobench's scores beside the authors' on the same real replies: python -m benchmarks.published_scores

It prints the measured rows of docs/published-scores.md.
"""

import csv
import warnings
from collections.abc import Iterator
from statistics import fmean
from typing import Any, NamedTuple

import jiwer

import kobench
from tests.support import SHARED_DATA, read_jsonl

Rows = list[dict[str, Any]]
# From a packaged copy of the authors' scorer (if-verifiable 0.1.2), which test_ifeval_oracle.py also runs.
IFEVAL_BY_ITS_AUTHORS = 81.69


class Figures(NamedTuple):
    """Three scores of one set of replies, on 0-100."""

    replies: str
    count: int
    authors: float
    # kobench set to score as the authors do. None where it has no such setting.
    reproduced: float | None
    default: float


def measure() -> Iterator[Figures]:
    """Score each set of real replies as its authors do, and by default."""
    prompts = read_jsonl(SHARED_DATA / "ifeval-gpt4" / "input_data.jsonl")
    replies = read_jsonl(SHARED_DATA / "ifeval-gpt4" / "input_response_data_gpt4_20231107_145030.jsonl")
    rows = [prompt | reply for prompt, reply in zip(prompts, replies, strict=True)]
    yield _figures("IFEval, GPT-4", rows, IFEVAL_BY_ITS_AUTHORS, "ifeval", profile="official")

    logs = read_jsonl(SHARED_DATA / "audiobench-mcq-outputs" / "outputs.jsonl")
    matched = [row for row in logs if "string_match" in row["verdicts"]]
    authors = 100 * fmean(row["verdicts"]["string_match"] for row in matched)
    rows = [{name: row[name] for name in ("question", "reference", "model_prediction")} for row in matched]
    yield _figures("MMAU, AudioBench's models", rows, authors, "choice", profile="official:mmau")

    with (SHARED_DATA / "librispeech-asr-outputs" / "test-other.tsv").open(encoding="utf-8") as file:
        table = list(csv.DictReader(file, delimiter="\t"))
    for system in ("rnnt_baseline", "rnnt_nnlm"):
        rows = [{"prediction": row[system], "reference": row["reference"]} for row in table]
        authors = 100 * jiwer.wer([row["reference"] for row in table], [row[system] for row in table])
        yield _figures(f"LibriSpeech, {system}", rows, authors, "wer", normalize=False)

    (path,) = (SHARED_DATA / "vocalbench-knowledge").glob("*.jsonl")
    rows = read_jsonl(path)
    authors = 100 * fmean(row["verdict"] for row in rows)
    yield _figures("VocalBench, LLaMA-Omni", rows, authors, "contains")


def _figures(replies: str, rows: Rows, authors: float, metric: str, **as_authors: Any) -> Figures:
    reproduced = kobench.score(rows, metric, "en", **as_authors).score if as_authors else None
    return Figures(replies, len(rows), authors, reproduced, kobench.score(rows, metric, "en").score)


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    for figures in measure():
        print(figures)
