import json

import pytest

from kobench.annotations import replies
from kobench.annotations.ledger import SampleRequest
from tests.annotations.support import make_run
from tests.support import kobench_json, read_jsonl


@pytest.fixture
def runs(tmp_path):
    return [
        make_run(tmp_path / "alpha", "openai:alpha", {n: f"서울 {n}" for n in range(12)}),
        make_run(tmp_path / "beta", "openai:beta", {n: f"부산 {n}" if n else None for n in range(12)}),
    ]


def push(runs, studio, sample="all", **selection):
    return replies.push(runs, studio.url, SampleRequest(sample, **selection), lambda *_: None)[0]


def task_for(studio, reply):
    return next(task for task in studio.tasks if task["data"]["reply"] == reply)


def test_replies_go_out_blind_shuffled_and_once(runs, studio):
    assert push(runs, studio).added == 23
    assert push(runs[::-1], studio).added == 0
    sent = json.dumps(
        [studio.projects, [{**t["data"], "audio": "", "reply_audio": ""} for t in studio.tasks]]
    )
    assert "alpha" not in sent and "beta" not in sent
    order = [task["data"]["reply"] for task in studio.tasks]
    assert order != sorted(order, key=lambda reply: reply[0] == "부")
    assert order != sorted(order, key=lambda reply: int(reply[3:]))


def test_every_model_is_rated_on_the_same_questions(runs, studio):
    push(runs, studio, sample=5)
    sent = [task["data"]["reply"].split() for task in studio.tasks]
    alpha, beta = ({number for city, number in sent if city == name} for name in ("서울", "부산"))
    assert len(alpha) == 5 and beta == alpha - {"0"}


def test_means_intervals_and_labels(runs, studio):
    push(runs, studio, overlap=2)
    for number, stars in enumerate([3, 4, 4, 5], start=1):
        studio.annotate(task_for(studio, f"서울 {number}"), empathy=stars, correct="correct")
    studio.annotate(task_for(studio, "서울 1"), by="two", empathy=3, correct="incorrect")
    studio.annotate(task_for(studio, "서울 5"), empathy=1, skipped=True)
    studio.annotate(task_for(studio, "부산 1"), speed=2, correct="incorrect")

    pulled = kobench_json("review", "pull", *(run.folder for run in runs), "--url", studio.url)
    ratings = {(each["model"], each["aspect"]): each for each in pulled["ratings"]}
    assert (len(ratings), pulled["rated"], pulled["pending"]) == (4, 1, 22)
    empathy = ratings["openai:alpha", "empathy"]
    # t(0.975, 3) = 3.182, and the standard error is 0.408. The scale ends at 5.
    assert (empathy["mean"], empathy["n"], empathy["ci95"]) == (4, 4, pytest.approx([2.701, 5], abs=0.001))
    assert ratings["openai:alpha", "correct"]["mean"] == 87.5
    assert (ratings["openai:beta", "speed"]["mean"], ratings["openai:beta", "speed"]["ci95"]) == (2, None)
    assert len(read_jsonl(runs[0].folder / "labels.jsonl")) == 3
    assert read_jsonl(runs[1].folder / "labels.jsonl") == [
        {
            "id": "cities/ko/q1-ko",
            "language": "ko",
            "question": "1번 도시는 어디입니까?",
            "prediction": "부산 1",
            "reference": ["서울"],
            "label": "incorrect",
        }
    ]


def test_a_rating_of_a_reply_that_has_since_changed_does_not_count(runs, studio, tmp_path):
    push(runs, studio)
    studio.annotate(task_for(studio, "서울 1"), style=5)
    studio.annotate(task_for(studio, "서울 2"), style=3)
    make_run(runs[0].folder, "openai:alpha", {1: "다른 답", 2: "서울 2"})
    replies.pull(runs[:1], None, studio.export(tmp_path / "export.json"))
    found = replies.ratings_of(runs[:1])
    assert ([each.mean for each in found.ratings], found.stale) == ([3], 1)
