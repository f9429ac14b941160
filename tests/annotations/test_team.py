"""A team can finish: every open item is offered to someone whose decision counts, as `status` says."""

import json

import pytest

from kobench.annotations import replies
from kobench.annotations.ledger import SampleRequest
from kobench.core import runs, storage
from kobench.core.builds import held_back
from tests.analysis.calibration.test_scorers import planted
from tests.annotations.support import counts, korean, make_build, make_run, pull, push
from tests.annotations.test_sheets import export, fill
from tests.support import kobench, kobench_json, write_tone

ONE, TWO = "one@example.org", "two@example.org"


def left(pulled):
    return {(work.reason, work.who): work.items for work in pulled.status.left}


@pytest.fixture
def disputed(tmp_path, studio):
    build = make_build(tmp_path / "build", [korean(0)])
    push(build, studio, overlap=2)
    studio.annotate("q0-ko", "accept")
    studio.annotate("q0-ko", "reject", by="two")
    pull(build, studio)
    push(build, studio)
    return build


def test_a_party_cannot_settle_a_dispute_alone_and_the_task_is_offered_again(disputed, studio):
    assert studio.task("q0-ko")["data"]["not_for"].split() == [ONE, TWO]
    studio.annotate("q0-ko", "accept")
    pulled = pull(disputed, studio)
    assert (pulled.status.disputed, list(held_back(disputed.items()))) == (1, ["q0"])
    who = f"anyone but {ONE} and {TWO}; or those reviewers, by agreeing"
    assert left(pulled) == {("to adjudicate", who): ["q0-ko"]}
    assert [delivery.added for delivery in push(disputed, studio)] == [0, 1]
    studio.annotate("q0-ko", "reject", by="three")
    pulled = pull(disputed, studio)
    assert (counts(pulled), left(pulled)) == ((0, 0, 1, 0), {})


def test_a_party_is_known_in_an_export_file_which_has_no_names(disputed, studio, tmp_path):
    studio.annotate("q0-ko", "accept")
    assert pull(disputed, file=studio.export(tmp_path / "export.json")).status.disputed == 1


def test_a_team_of_two_settles_a_dispute_by_agreeing(disputed, studio):
    studio.revise(studio.tasks[0]["annotations"][0], "reject")
    assert counts(pull(disputed, studio)) == (0, 0, 1, 0)
    assert [delivery.withdrawn for delivery in push(disputed, studio)] == [0, 1]


def test_both_parties_agree_in_the_adjudication(disputed, studio):
    for person in ("one", "two"):
        studio.annotate("q0-ko", "accept", by=person)
    assert counts(pull(disputed, studio)) == (1, 0, 0, 0)


def test_writing_over_a_colleagues_annotation_does_not_remove_their_verdict(build, studio):
    push(build, studio)
    annotation = studio.annotate("q0-ko", "reject")
    pull(build, studio)
    studio.revise(annotation, "accept", by="two")
    for _ in range(2):
        status = pull(build, studio).status
        assert (status.disputed, status.reviewers) == (1, {ONE: 1, TWO: 1})


def test_a_task_that_the_server_takes_for_done_and_is_not_is_offered_again(build, studio):
    push(build, studio, overlap=2)
    studio.revise(studio.annotate("q0-ko", "accept"), "accept", by="two")
    studio.annotate("q0-ko", "accept", by="two")
    assert push(build, studio)[0].added == 0
    assert left(pull(build, studio))["waiting for another reviewer", f"anyone but {TWO}"] == ["q0-ko"]
    assert [push(build, studio)[0].added for _ in range(2)] == [1, 0]
    studio.annotate("q0-ko", "accept")
    assert counts(pull(build, studio)) == (1, 0, 0, 3)


def test_one_rejection_holds_an_item_while_the_second_reviewer_has_not_looked(build, studio):
    push(build, studio, overlap=2)
    studio.annotate("q0-ko", "reject")
    studio.annotate("q1-ko", "accept")
    assert pull(build, studio).status.disputed == 0
    assert list(held_back(build.items())) == ["q0"]


def test_status_lists_skips_and_new_clips_with_who_can_take_them(build, studio, tmp_path):
    push(build, studio)
    studio.annotate("q0-ko", skipped=True)
    studio.annotate("q1-ko", "accept", spoken="일 번 도시는 어디입니까?")
    pull(build, studio)
    pulled = pull(
        build, file=fill(export(build, tmp_path / "r.csv"), {"q2-ko": {"decision": "보류"}}), reviewer="kim"
    )
    assert left(pulled) == {
        ("skipped", f"anyone but {ONE}"): ["q0-ko"],
        ("with a new clip to hear", "anyone"): ["q1-ko"],
        ("skipped", "anyone but kim"): ["q2-ko"],
        ("to review", "anyone"): ["q3-ko"],
    }
    status = kobench_json("review", "status", build.folder)
    assert (status["skipped"], status["unheard"]) == (2, 1)


def test_raters_and_labellers_are_invited_and_their_work_is_in_status(studio, tmp_path):
    run = planted(tmp_path / "run", modes=("speech",))
    sent = kobench_json("calibrate", run, "--sample", 2, "--push", "--url", studio.url)["tasks"]
    studio.annotate(studio.tasks[0], label="yes")
    studio.annotate(studio.tasks[1], skipped=True)
    kobench("calibrate", run, "--pull", code=None)
    status = kobench_json("review", "status", run)
    assert status["calibration"] == {"labelled": 1, "pending": sent - 1}
    assert ("skipped", f"anyone but {ONE}") in [(work["reason"], work["who"]) for work in status["left"]]
    kobench("review", "push", run, "--sample", 1, "--url", studio.url)
    assert len(kobench_json("review", "invite", run)["projects"]) == 2


def test_nothing_in_a_task_tells_a_text_model_from_one_that_speaks(studio, tmp_path):
    silent, speaking = (make_run(tmp_path / name, f"openai:{name}", {1: name}) for name in ("a", "b"))
    write_tone(speaking.folder / "reply.wav")
    spoken = [reply.replace(audio="reply.wav") for reply in speaking.predictions()]
    storage.write_records(speaking.folder / runs.PREDICTIONS, spoken)

    def send(*chosen):
        return replies.push(chosen, studio.url, SampleRequest("all"), lambda *_: None)[0]

    send(silent, speaking)
    first, second = (task["data"] | {"reply": "", "kobench_task": ""} for task in studio.tasks)
    assert json.dumps(first) == json.dumps(second)
    studio.annotate(next(task for task in studio.tasks if task["data"]["reply"] == "b"), correct="correct")
    replies.pull([silent, speaking], studio.url, None)

    assert send(speaking).added == 1 and studio.tasks[-1]["data"]["reply_audio"] != first["reply_audio"]
    studio.annotate(studio.tasks[-1], speed=4)
    replies.pull([speaking], studio.url, None)
    assert {rating.aspect: rating.mean for rating in replies.ratings_of([speaking]).ratings} == {
        "speed": 4,
        "correct": 100,
    }
