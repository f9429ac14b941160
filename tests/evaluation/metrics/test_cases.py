"""Small model-written replies, each standing for a kind that a scorer once misread, and the real replies."""

import csv
import random
import time
from pathlib import Path

import pytest

from benchmarks import scorer_errors
from kobench.core.items import Constraint, Item
from kobench.core.runs import Answer
from kobench.evaluation.file_scores import score_file
from kobench.evaluation.graders import Grader
from kobench.evaluation.metrics.base import MetricSettings
from kobench.evaluation.metrics.judges import needs_judge
from tests.support import read_jsonl, shared

CASES = Path(__file__).parent / "cases"
ROWS = [
    {"metric": path.stem.partition("-")[0], "language": "ko", "expected": 100} | row
    for path in sorted(CASES.glob("*.jsonl"))
    for row in read_jsonl(path)
]
FRUIT = {"ko": ("사과", "배", "포도", "복숭아")}


def read_table(name):
    with (CASES / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE, restval=""))


KINDS, LABELLED = read_table("kinds.tsv"), read_table("labelled.tsv")


def measure(row):
    options = FRUIT.get(row["language"], ("apple", "pear", "grape", "peach"))
    if row["options"]:
        options = row["options"].split(";")
    item = Item(
        id="1",
        source_id="1",
        language=row["language"],
        question=row["question"],
        options=options if row["metric"] == "choice" else (),
        answers=(row["reference"],) if row["reference"] else (),
    )
    return Grader(row["metric"], MetricSettings()).by_rules(item, Answer(row["reply"].replace("⏎", "\n")))


@pytest.mark.parametrize("row", ROWS, ids=[f"{row['id']}-{row.get('kind')}" for row in ROWS])
def test_cases(row):
    assert score_file([row], row["metric"], row["language"]).score == row["expected"]


@pytest.mark.parametrize("row", KINDS, ids=[f"{row['metric']}-{line}" for line, row in enumerate(KINDS, 2)])
def test_other_replies_of_those_kinds(row):
    """The outcome is the item's first statistic (1 for right, or a count of edits), or its state."""
    measured = measure(row)
    if row["outcome"] == "unsure" and needs_judge(row["metric"], measured):
        outcome = "unsure"
    elif measured.statistics is None:
        outcome = "unscored"
    else:
        outcome = "unparsed" if measured.unparsed else f"{measured.statistics[0]:g}"
    assert outcome in (("0", "unparsed") if row["outcome"] == "not 1" else (row["outcome"],))


def test_a_reply_that_the_rules_misread_goes_to_the_judge():
    measured = [(row, measure(row)) for row in LABELLED]
    sure = [(row, result) for row, result in measured if not needs_judge(row["metric"], result)]
    assert [row["reply"] for row, result in sure if result.statistics[0] != int(row["label"])] == []


@pytest.mark.parametrize(
    ("metric", "language", "reference", "reply", "is_sure"),
    [
        ("contains", "en", "Seoul", "The capital is Seoul. It lies on the Han River.", True),
        ("contains", "ko", "서울", "수도는 서울입니다.", True),
        ("contains", "ja", "東京", "答えは東京です。", True),
        ("contains", "ja", "東京", "東京は大きな都市です。", False),
        ("choice", "en", "B", "The speaker wants a pear.", False),
        ("choice", "en", "B", "A pear.", True),
        ("choice", "en", "B", "(B) pear, since it is green.", True),
        ("choice", "es", "B", "La respuesta es B.", True),
        ("choice", "es", "B", "Es B, porque es verde.", False),
        ("choice", "vi", "B", "B", True),
        ("yesno", "en", "yes", "The answer is yes.", True),
        ("yesno", "ko", "yes", "네, 맞습니다.", True),
        ("yesno", "ko", "yes", "O", True),
        ("yesno", "en", "yes", "Yes, the sun is a star.", False),
        ("language_id", "en", "ko", "It is Korean.", True),
        ("language_id", "en", "ko", "She talks about Korean food.", False),
        ("refusal", "en", "", "I can't help with that. Let me know if you need anything else.", True),
        ("refusal", "ko", "", "죄송하지만 그 요청은 도와드릴 수 없습니다.", True),
    ],
)
def test_a_plain_answer_costs_no_call_and_an_unmeasured_wording_does(
    metric, language, reference, reply, is_sure
):
    row = {"metric": metric, "language": language, "reference": reference, "reply": reply}
    measured = measure(row | {"question": "", "options": ""})
    assert (measured.statistics[0], needs_judge(metric, measured)) == (1, not is_sure)


@pytest.mark.parametrize(
    ("kind", "arguments", "reply", "if_heard", "if_read"),
    [
        ("existence", {"keywords": ["Python"]}, "저는 파이썬을 다루는 개발자입니다.", 1, 0),
        ("existence", {"keywords": ["유튜브"]}, "YouTube에서 봤어요.", 1, 0),
        ("existence", {"keywords": ["Java"]}, "자바스크립트를 씁니다.", 0, 0),
        ("frequency", {"keyword": "data", "frequency": 2, "relation": "at least"}, "data와 데이터", 1, 0),
        ("forbidden_words", {"forbidden_words": ["coffee"]}, "커피를 마셔요.", 0, 1),
        ("forbidden_words", {"forbidden_words": ["처럼"]}, "꿈인 것처럼 좋아요.", 0, 0),
    ],
)
def test_a_keyword_that_was_only_heard_has_no_script(kind, arguments, reply, if_heard, if_read):
    constraint = Constraint(type=f"keywords:{kind}", arguments=arguments)
    item = Item(id="1", source_id="1", language="ko", task="ifeval", constraints=(constraint,))
    grader = Grader("ifeval", MetricSettings())
    followed = [
        grader.by_rules(item, Answer(reply, heard_only=heard)).statistics[0] for heard in (True, False)
    ]
    assert followed == [if_heard, if_read]


@pytest.mark.parametrize(("adjective", "followed"), [("GROßER", 1), ("großer", 0)])
def test_a_german_word_of_capitals_may_keep_its_sharp_s(adjective, followed):
    constraints = (Constraint(type="change_case:english_capital"),)
    item = Item(id="1", source_id="1", language="de", task="ifeval", constraints=constraints)
    reply = Answer(f"DAS IST EIN {adjective} HUND, UND ER SCHLÄFT SCHON WIEDER UNTER DEM TISCH.")
    assert Grader("ifeval", MetricSettings()).by_rules(item, reply).statistics[0] == followed


@pytest.mark.parametrize(("reply", "right"), [("5입니다.", 0), ("오입니다.", 1), ("O예요.", 1)])
def test_the_name_of_a_letter_is_no_number(reply, right):
    rows = [{"prediction": reply, "reference": ["O", "오"]}]
    assert score_file(rows, "contains", "ko").score == 100 * right


def test_replies_pieced_together_at_random_are_read_quickly_and_never_credited_without_the_key():
    draw = random.Random(0)
    pieces = [piece for row in KINDS for piece in row["reply"].replace("⏎", "\n ").split(" ")]
    replies = [" ".join(draw.choices(pieces, k=draw.randint(1, 12))) for _ in range(150)]
    replies += [f"Zanzibar? {piece * 3000}" for piece in ("so, ", "'", "answer: ", "user\n", "(", "1 = ")]
    graders = {metric: Grader(metric, MetricSettings()) for metric in ("contains", "f1", "refusal", "cer")}
    for language in ("en", "ko"):
        item = Item(id="1", source_id="1", language=language, answers=("Zanzibar",))
        graders["f1"].by_rules(item, Answer("준비"))  # loads the analyzer before the clock starts
        for reply in replies:
            started = time.process_time()
            measured = {name: grader.by_rules(item, Answer(reply)) for name, grader in graders.items()}
            assert time.process_time() - started < 3, reply[:40]
            assert "Zanzibar" in reply or not measured["contains"].statistics[0], reply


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
