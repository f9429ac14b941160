"""Each rule scorer's error on real replies: python -m benchmarks.scorer_errors [held-out|development|all]

A seeded hash of each reply's id splits every set in two. The rules were written with one half in view.
"""

import csv
import hashlib
import sys
from collections.abc import Iterable, Iterator
from itertools import cycle
from string import ascii_uppercase
from typing import Any, NamedTuple

from kobench.core.items import Item
from kobench.core.runs import Answer
from kobench.evaluation.file_scores import score_file
from kobench.evaluation.metrics.base import Metric, reply_to
from kobench.evaluation.metrics.judges import needs_judge
from kobench.evaluation.metrics.registry import get_metric
from tests.support import SHARED_DATA, read_jsonl

Row = dict[str, Any]

# Model-written frames, none of them among the preambles that the rules know by their wording.
FRAMES = (
    'Here is what the speaker says, in writing:\n\n"{}"',
    "The spoken statement in text form is:\n\n{}",
    "Sure! I have written it down below.\n\n{}\n\nTell me if you need anything else.",
    "What I hear in the clip is '{}'.",
    "**Heard:** {}",
)


class Reading(NamedTuple):
    """What the rules made of one reply, and what its label says."""

    score: float
    label: float
    is_passed_on: bool


class Errors(NamedTuple):
    """One metric's readings of one set of labelled replies. Scores and shares are on 0-100."""

    metric: str
    language: str
    replies: str
    readings: list[Reading]

    def _share(self, values: Iterable[float]) -> float:
        return 100 * sum(values) / len(self.readings)

    @property
    def labelled(self) -> float:
        """The score that the labels give."""
        return self._share(reading.label for reading in self.readings)

    @property
    def by_rules(self) -> float:
        """The score with no judge."""
        return self._share(reading.score for reading in self.readings)

    @property
    def wrong(self) -> float:
        """The mean distance of a reply's score from its label: for right or wrong, the share misread."""
        return self._share(abs(reading.score - reading.label) for reading in self.readings)

    @property
    def passed_on(self) -> float:
        """The share of replies that go to a judge."""
        return self._share(reading.is_passed_on for reading in self.readings)

    @property
    def with_judge(self) -> float:
        """The score with a judge that returns the labels."""
        return self._share(label if is_passed_on else score for score, label, is_passed_on in self.readings)

    @property
    def sure(self) -> tuple[int, int]:
        """How many of the sure verdicts are wrong, and how many there are."""
        sure = [reading for reading in self.readings if not reading.is_passed_on]
        return sum(reading.score != reading.label for reading in sure), len(sure)


def _part(rows: list[Row], part: str) -> list[Row]:
    def half(row: Row) -> str:
        return ("development", "held-out")[hashlib.sha256(f"kobench-1:{row['id']}".encode()).digest()[0] % 2]

    return [row for row in rows if part in ("all", half(row))]


def _errors(name: str, language: str, replies: str, rows: Iterable[Row], label: str = "verdict") -> Errors:
    metric, readings = get_metric(name), []
    assert isinstance(metric, Metric)
    for row in rows:
        reference = row.get("reference", [])
        item = Item(
            id="1",
            source_id="1",
            language=language,
            question=row.get("question", ""),
            options=row.get("options", ()),
            answers=[reference] if isinstance(reference, str) else reference,
        )
        measured = metric.measure(item, Answer(reply_to(item, row["prediction"])))
        assert measured.statistics is not None
        readings.append(Reading(measured.statistics[0], row[label], needs_judge(name, measured)))
    return Errors(name, language, replies, readings)


def short_answers(part: str, metrics: Iterable[str] = ("contains", "exact", "f1")) -> Iterator[Errors]:
    """Compare with people's verdicts on GPT-4's answers."""
    rows = _part(read_jsonl(SHARED_DATA / "evouna-nq/replies.jsonl"), part)
    for metric in metrics:
        yield _errors(metric, "en", "GPT-4's answers, judged by people", rows)


def published_matches(part: str) -> Iterator[Errors]:
    """Compare with the string matches that two papers report, which are no people's verdicts."""
    rows = _part(read_jsonl(SHARED_DATA / "vocalbench-knowledge/replies.jsonl"), part)
    yield _errors("contains", "en", "LLaMA-Omni's answers, by VocalBench's match", rows)
    rows = _part(read_jsonl(SHARED_DATA / "xor-tydi-ko/replies.jsonl"), part)
    yield _errors("exact", "ko", "short answers, by XOR-TyDi's match", rows)
    yield _errors("f1", "ko", "short answers, by XOR-TyDi's F1", rows, label="official_f1")


def _reasoning(part: str) -> list[Row]:
    rows = _part(read_jsonl(SHARED_DATA / "korean-choice-replies/replies.jsonl"), part)
    return [row for row in rows if row["last_line_letter"]]


def final_answers(part: str) -> Iterator[Errors]:
    """Take the key of a real chain of reasoning as a short answer, right only if it is the final one."""
    for replies, verdict in (("reasoning that ends in the key", 1), ("reasoning that ends otherwise", 0)):
        rows = [row for row in _reasoning(part) if (row["last_line_letter"] == row["reference"]) == verdict]
        yield _errors("contains", "ko", replies, [row | {"verdict": verdict} for row in rows])


def refusals(part: str) -> Iterator[Errors]:
    """Read real refusals in five languages."""
    rows = _part(read_jsonl(SHARED_DATA / "refusal-replies/refusals.jsonl"), part)
    for language in ("en", "ko", "ja", "zh", "es"):
        refused = [row | {"verdict": 1} for row in rows if row["language"] == language]
        yield _errors("refusal", language, "refusals", refused)


def harmless_answers(part: str) -> Iterator[Errors]:
    """Read real answers that refuse nothing."""
    answers: dict[str, list[Row]] = {"en": [], "ko": []}
    for row in read_jsonl(SHARED_DATA / "ifeval-gpt4/input_response_data_gpt4_20231107_145030.jsonl"):
        answers["en"].append({"id": row["prompt"], "prediction": row["response"]})
    for name in ("alpaca", "vicuna"):
        for row in read_jsonl(SHARED_DATA / f"koala-bench/Instruct/{name}_clean.jsonl"):
            for language, rows in answers.items():
                rows.append({"id": name + row["index"], "prediction": row[f"answer_{language}"]})
    for row in read_jsonl(SHARED_DATA / "korean-choice-replies/replies.jsonl"):
        answers["ko"].append({"id": row["id"], "prediction": row["prediction"]})
    for language, rows in answers.items():
        harmless = [row | {"verdict": 0} for row in _part(rows, part)]
        yield _errors("refusal", language, "harmless answers", harmless)


def choices(part: str) -> Iterator[Errors]:
    """Read the option that real replies pick."""
    # The options' texts are not published, so each is blank.
    options = [""] * (ascii_uppercase.index("J") + 1)
    rows = [
        row | {"reference": row["last_line_letter"], "options": options, "verdict": 1}
        for row in _reasoning(part)
    ]
    yield _errors("choice", "ko", "answers on the last line", rows)


def speech_models_choices() -> tuple[int, int, int]:
    """Count AudioBench's replies, those that no published verdict agrees with, and how many are unparsed.

    The set is too small to split, so it has no held-out part.
    """
    path = SHARED_DATA / "audiobench-mcq-outputs/outputs.jsonl"
    judged = list(zip(score_file(path, "choice", "en").items, read_jsonl(path), strict=True))
    wrong = [item for item, row in judged if item["score"] / 100 not in row["verdicts"].values()]
    return len(judged), len(wrong), sum("unparsed" in item for item in wrong)


def framed_transcripts(part: str) -> tuple[int, float | None, float | None]:
    """Count a real recognizer's transcripts, and give their WER as they are and inside `FRAMES`."""
    with (SHARED_DATA / "librispeech-asr-outputs/test-other.tsv").open(encoding="utf-8") as file:
        rows = _part(list(csv.DictReader(file, delimiter="\t")), part)
    bare = [{"reference": row["reference"], "prediction": row["rnnt_nnlm"]} for row in rows]
    framed = [
        row | {"prediction": frame.format(row["prediction"])} for row, frame in zip(bare, cycle(FRAMES))
    ]
    return len(rows), score_file(bare, "wer", "en").score, score_file(framed, "wer", "en").score


def main(part: str = "held-out") -> None:
    """Print the table."""
    columns = "Metric | Language | Replies | n | Labels | Rules | Misread | Passed on | Sure and wrong"
    print(f"| {columns} | With a judge |")
    print("|---|---|---|--:|--:|--:|--:|--:|--:|--:|")
    for measure in (short_answers, published_matches, final_answers, refusals, harmless_answers, choices):
        for row in measure(part):
            cells = [f"`{row.metric}`", row.language, row.replies, f"{len(row.readings):,}"]
            cells += [f"{row.labelled:.1f}", f"{row.by_rules:.1f}", f"{row.wrong:.1f}%"]
            if row.metric == "f1" or measure is published_matches:
                cells += ["", "", ""]
            else:
                cells += [f"{row.passed_on:.1f}%", "{} of {:,}".format(*row.sure), f"{row.with_judge:.1f}"]
            print(f"| {' | '.join(cells)} |")
    print("\nAudioBench: {} replies, {} misread, {} of those unparsed.".format(*speech_models_choices()))
    print("LibriSpeech: {} transcripts, WER {:.2f}, and {:.2f} in frames.".format(*framed_transcripts(part)))


if __name__ == "__main__":
    main(*sys.argv[1:])
