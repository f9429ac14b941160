"""Small model-written replies, each standing for a kind that a scorer once misread, and the real replies."""

import csv
from pathlib import Path

import pytest

from benchmarks import scorer_errors
from kobench.core.items import Item
from kobench.core.runs import Answer
from kobench.evaluation.file_scores import score_file
from kobench.evaluation.graders import Grader
from kobench.evaluation.metrics.settings import MetricSettings
from tests.support import read_jsonl, shared

CASES = Path(__file__).parent / "cases"
ROWS = [
    {"metric": path.stem.partition("-")[0], "language": "ko", "expected": 100} | row
    for path in sorted(CASES.glob("*.jsonl"))
    for row in read_jsonl(path)
]
with (CASES / "kinds.tsv").open(encoding="utf-8") as file:
    KINDS = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE, restval=""))
FRUIT = {"ko": ("사과", "배", "포도", "복숭아")}


@pytest.mark.parametrize("row", ROWS, ids=[f"{row['id']}-{row.get('kind')}" for row in ROWS])
def test_cases(row):
    assert score_file([row], row["metric"], row["language"]).score == row["expected"]


@pytest.mark.parametrize("row", KINDS, ids=[f"{row['metric']}-{line}" for line, row in enumerate(KINDS, 2)])
def test_other_replies_of_those_kinds(row):
    """The outcome is the item's first statistic (1 for right, or a count of edits), or its state."""
    options = FRUIT.get(row["language"], ("apple", "pear", "grape", "peach"))
    item = Item(
        id="1",
        source_id="1",
        language=row["language"],
        question=row["question"],
        options=options if row["metric"] == "choice" else (),
        answers=(row["reference"],) if row["reference"] else (),
    )
    measured = Grader(row["metric"], MetricSettings()).by_rules(item, Answer(row["reply"].replace("⏎", "\n")))
    if measured.statistics is None:
        outcome = "unscored"
    else:
        outcome = "unparsed" if measured.unparsed else f"{measured.statistics[0]:g}"
    assert outcome in (("0", "unparsed") if row["outcome"] == "not 1" else (row["outcome"],))


def test_real_short_answers_get_peoples_score_from_a_judge_that_sees_few():
    shared("evouna-nq")
    (errors,) = scorer_errors.short_answers("held-out", ["contains"])
    wrong, sure = errors.sure
    assert abs(errors.with_judge - errors.labelled) <= 2 and errors.passed_on <= 45 and wrong / sure <= 0.02


def test_real_reasoning_is_scored_by_its_final_answer():
    shared("korean-choice-replies")
    assert all(errors.wrong <= 3 for errors in scorer_errors.final_answers("held-out"))


def test_real_refusals_are_found_evenly_in_english_and_korean():
    shared("refusal-replies")
    errors = {row.language: row for row in scorer_errors.refusals("held-out")}
    assert errors["ko"].wrong <= 15 and abs(errors["ko"].wrong - errors["en"].wrong) <= 5
    assert all(row.with_judge == 100 for row in errors.values())


def test_real_answers_are_not_taken_for_refusals():
    for name in ("ifeval-gpt4", "koala-bench", "korean-choice-replies"):
        shared(name)
    assert all(row.wrong < 0.5 and row.with_judge < 0.2 for row in scorer_errors.harmless_answers("held-out"))


def test_real_last_lines_are_read():
    shared("korean-choice-replies")
    korean = next(scorer_errors.choices("held-out"))
    assert len(korean.readings) > 300 and korean.wrong <= 1


def test_real_transcripts_cost_nothing_more_inside_a_preamble():
    shared("librispeech-asr-outputs")
    _, bare, framed = scorer_errors.framed_transcripts("held-out")
    assert framed == pytest.approx(bare, abs=0.05)
