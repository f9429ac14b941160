import itertools
import json
import shutil
from pathlib import Path

import pytest

from kobench.core.builds import Build, needs_review
from kobench.core.errors import CallFailed, InputError, Stopped
from kobench.core.items import UNTRANSLATED, Drop, Item
from tests.annotations.support import (
    CHOICE,
    FLAG,
    Voice,
    counts,
    english,
    files_of,
    items_of,
    korean,
    make_build,
    pull,
    push,
    tone,
)
from tests.fakes.label_studio import FakeStudio

NEW = "수도는 어디입니까?"
NEWER = "한국의 수도는 어디입니까?"


@pytest.fixture
def sent(build, studio):
    push(build, studio)
    return build


def test_accept_edit_reject_and_skip(sent, studio):
    before = items_of(sent)
    accepted = studio.annotate("q0-ko", "accept", question=before["q0-ko"].question + "\r\n", answer="서울")
    studio.annotate("q1-ko", "edit", question=NEW, spoken=before["q1-ko"].spoken)
    studio.annotate("q2-ko", "reject", by="two", reason="bad_audio", comment="잘림")
    studio.annotate("q3-ko", "accept", skipped=True)
    studio.task("q3-ko")["drafts"] = studio.task("q3-ko")["predictions"] = [accepted]

    assert counts(pull(sent, studio)) == (1, 1, 1, 1)
    items = items_of(sent)
    review = items["q0-ko"].review
    assert (review.status, review.reviewers, review.at) == (
        "accepted",
        ("one@example.org",),
        accepted["updated_at"],
    )
    edited = items["q1-ko"]
    assert (edited.question, edited.spoken, edited.review.status) == (NEW, f"읽기: {NEW}", "edited")
    assert sent.path_of(edited.audio).read_bytes() == tone(edited.spoken)
    assert items["q3-ko"] == before["q3-ko"]
    assert {(drop.id, drop.reason) for drop in sent.dropped()} == {
        ("q2-ko", "bad_audio; 잘림"),
        ("q2-en", "Its translation was rejected."),
    }


def test_pulling_again_changes_nothing_and_voices_nothing(sent, studio):
    annotation = studio.annotate("q1-ko", "edit", question=NEW)
    pull(sent, studio)
    before, voice = files_of(sent), Voice(sent)
    studio.revise(annotation, "edit", question=NEW)
    pull(sent, studio, voice)
    pull(sent, voice=voice, file=studio.export(sent.folder.parent / "export.json"))
    assert files_of(sent) == before
    assert voice.opened == 0


def test_corrected_text_counts_even_under_accept_and_a_new_answer_needs_no_voice(sent, studio):
    audio, voice = items_of(sent)["q1-ko"].audio, Voice(sent)
    studio.annotate("q1-ko", "accept", answer="서울\n서울특별시")
    assert counts(pull(sent, studio, voice)) == (0, 1, 0, 3)
    item = items_of(sent)["q1-ko"]
    assert (item.answers, item.audio, voice.said) == (("서울", "서울특별시"), audio, [])


def test_a_changed_annotation_replaces_the_old_one_which_stays_on_record(sent, studio, tmp_path):
    annotation = studio.annotate("q1-ko", "edit", question=NEW)
    old_export = studio.export(tmp_path / "old.json")
    pull(sent, studio)
    studio.revise(annotation, "edit", question=NEWER)
    pull(sent, studio)
    assert "older" in pull(sent, file=old_export).notes[0]
    assert items_of(sent)["q1-ko"].spoken == f"읽기: {NEWER}"
    assert NEW in (sent.folder / "review-decisions.jsonl").read_text(encoding="utf-8").splitlines()[0]


def test_deleting_an_annotation_takes_it_back_but_deleting_its_task_does_not(sent, studio, tmp_path):
    studio.annotate("q1-ko", "reject")
    studio.annotate("q2-ko", "edit", question=NEW)
    old_export = studio.export(tmp_path / "old.json")
    pull(sent, studio)
    studio.task("q1-ko")["annotations"].clear()
    studio.tasks.remove(studio.task("q2-ko"))
    assert counts(pull(sent, studio)) == (0, 1, 0, 3)
    assert counts(pull(sent, file=old_export)) == (0, 1, 0, 3)
    assert {"q1-ko", "q1-en"} <= items_of(sent).keys()


def test_decisions_from_two_servers_add_up(build, studio):
    with FakeStudio() as other:
        push(build, studio, overlap=2)
        push(build, other)
        studio.annotate("q0-ko", "accept")
        other.annotate("q0-ko", "accept", by="two")
        studio.annotate("q1-ko", "accept")
        other.annotate("q1-ko", "accept")
        assert counts(pull(build, studio)) == (0, 0, 0, 4)
        assert counts(pull(build, other)) == (1, 0, 0, 3)
        assert counts(pull(build, studio)) == (1, 0, 0, 3)


@pytest.mark.parametrize("second", [{"decision": "reject"}, {"decision": "edit", "question": NEWER}])
def test_disagreement_is_flagged_until_adjudicated(build, studio, second):
    push(build, studio, overlap=2)
    studio.annotate("q1-ko", "edit", question=NEW)
    studio.annotate("q1-ko", by="two", **second)
    assert pull(build, studio).status.disputed == 1
    item = items_of(build)["q1-ko"]
    assert needs_review(item) and item.review is None

    assert [each.added for each in push(build, studio)] == [0, 1]
    assert [each.added for each in push(build, studio)] == [0, 0]
    assert studio.projects[1]["maximum_annotations"] == 1
    assert f"question → {NEW}" in studio.task("q1-ko")["data"]["why"]
    studio.annotate("q1-ko", "edit", by="three", question=NEW)
    assert counts(pull(build, studio)) == (0, 1, 0, 3)
    item = items_of(build)["q1-ko"]
    assert (item.question, item.review.reviewers, needs_review(item)) == (NEW, ("three@example.org",), False)


@pytest.mark.parametrize(
    ("values", "problem"),
    [
        ({"answer": "D"}, "not one of the options"),
        ({"options": "A. 서울\nB. 서울"}, "the same"),
        ({"options": "B. 부산\nC. 대구"}, "in order"),
        ({"question": " ? "}, "no words"),
        ({"comment": "고쳐 주세요"}, "nothing was changed"),
    ],
)
def test_an_edit_that_breaks_the_item_is_kept_and_shown_to_an_adjudicator(sent, studio, values, problem):
    before = items_of(sent)["q3-ko"]
    studio.annotate("q3-ko", "edit", **values)
    assert counts(pull(sent, studio)) == (0, 0, 0, 4)
    item = items_of(sent)["q3-ko"]
    assert item.content_hash() == before.content_hash()
    assert problem in item.flags[0].message
    push(sent, studio)
    assert next(iter(values.values())).strip().replace("\n", " / ") in studio.task("q3-ko")["data"]["why"]


@pytest.mark.parametrize("error", [CallFailed("no voice"), Stopped("no voice")])
def test_an_edit_that_cannot_be_voiced_has_no_audio_until_the_next_pull(sent, studio, error):
    studio.annotate("q1-ko", "edit", question=NEW)
    studio.annotate("q2-ko", "reject")
    pulled = pull(sent, studio, Voice(sent, error=error))
    assert (counts(pulled), pulled.unvoiced) == ((0, 1, 1, 2), {"q1-ko": "no voice"})
    item = items_of(sent)["q1-ko"]
    assert (item.question, item.audio, item.spoken, needs_review(item)) == (NEW, None, None, True)
    assert push(sent, studio)[0].added == 0

    assert pull(sent, studio).unvoiced == {}
    item = items_of(sent)["q1-ko"]
    assert item.audio and not needs_review(item)


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        ({"decision": "accept"}, (NEW, ("서울",))),
        ({"decision": "edit", "answer": "서울\n한양"}, (NEW, ("서울", "한양"))),
        ({"decision": "edit", "question": NEWER}, (NEWER, ("서울",))),
        ({"decision": "reject"}, None),
    ],
)
def test_an_edit_whose_new_audio_is_flagged_gets_a_second_round(sent, studio, second, expected):
    first_task = studio.task("q1-ko")
    studio.annotate(first_task, "edit", question=NEW)
    pull(sent, studio, Voice(sent, flags=(FLAG,)))
    assert push(sent, studio)[0].added == 1
    assert studio.task("q1-ko")["data"]["question"] == NEW
    studio.annotate("q1-ko", **second)
    # A late vote for the first edit must not undo what came of it.
    studio.annotate(first_task, "edit", by="two", question=NEW)
    assert pull(sent, studio).status.edited == bool(expected)
    item = items_of(sent).get("q1-ko")
    assert (item and (item.question, item.answers)) == expected
    assert item is None or (item.spoken == f"읽기: {item.question}" and not needs_review(item))
    assert push(sent, studio)[0].added == 0


def test_withdrawing_a_second_round_brings_its_flag_back(sent, studio):
    voice = Voice(sent, flags=(FLAG,))
    studio.annotate("q1-ko", "edit", question=NEW)
    pull(sent, studio, voice)
    push(sent, studio)
    studio.annotate("q1-ko", "accept")
    pull(sent, studio, voice)
    studio.task("q1-ko")["annotations"].clear()
    pull(sent, studio, voice)
    assert items_of(sent)["q1-ko"].flags == (FLAG,)


@pytest.mark.parametrize("pulled_before_the_rebuild", [True, False])
def test_the_authors_new_text_is_built_and_sent_again_with_the_old_edit_beside_it(
    sent, studio, pulled_before_the_rebuild
):
    studio.annotate("q0-ko", "accept")
    studio.annotate("q1-ko", "edit", question=NEW)
    studio.annotate("q2-ko", "reject")
    studio.annotate("q3-ko", "edit", question=NEWER)
    if pulled_before_the_rebuild:
        pull(sent, studio)
    make_build(sent.folder, [*(korean(n, question=f"새 질문 {n}") for n in range(3)), korean(3, **CHOICE)])
    if not pulled_before_the_rebuild:
        pull(sent, studio)
    reviewed = [item for item in sent.items() if item.language == "ko"]
    assert [(item.question, item.review.stale) for item in reviewed] == [
        ("새 질문 0", True),
        ("새 질문 1", True),
        ("새 질문 2", True),
        (NEWER, False),
    ]
    pulled = pull(sent, studio)
    assert (counts(pulled), pulled.status.stale) == ((0, 1, 0, 3), 3)

    assert not any(item.meaning_changed for item in reviewed)
    assert push(sent, studio)[0].added == 3
    assert f"set aside: question → {NEW}" in studio.task("q1-ko")["data"]["why"]
    for number in range(3):
        studio.annotate(f"q{number}-ko", "accept")
    assert counts(pull(sent, studio)) == (3, 1, 0, 0)
    assert items_of(sent)["q1-ko"].question == "새 질문 1"
    assert sent.manifest().counts.flagged == 0


def test_an_edit_outlives_a_rebuild_that_drops_or_omits_its_item(sent, studio):
    studio.annotate("q1-ko", "edit", question=NEW)
    pull(sent, studio)
    make_build(sent.folder, [korean(0)])
    assert counts(pull(sent, studio)) == (0, 0, 0, 1)
    make_build(sent.folder, [korean(0), Drop.of(korean(1), "translate", "deleted", "A rule deleted it.")])
    assert "q1-ko" not in items_of(sent)
    make_build(sent.folder, [korean(0), korean(1)])
    item = items_of(sent)["q1-ko"]
    assert (item.question, needs_review(item)) == (NEW, False)


def test_keeping_a_pair_settles_the_english_items_flag_too(tmp_path, studio):
    build = make_build(tmp_path / "b", [korean(1)], sources=[english(korean(1), flags=(FLAG,))])
    push(build, studio, sample=0)
    studio.annotate("q1-ko", "edit", question=NEW)
    pull(build, studio, Voice(build, flags=(FLAG,)))
    push(build, studio)
    studio.annotate("q1-ko", "accept")
    assert counts(pull(build, studio)) == (0, 1, 0, 0)
    assert not any(map(needs_review, build.items()))
    assert push(build, studio)[0].added == 0


def test_only_a_translation_clears_an_untranslated_item(tmp_path, studio):
    item = korean(1, question="Which city?", spoken=None).flagged("translate", UNTRANSLATED, "Still English.")
    build = make_build(tmp_path / "b", [item])
    push(build, studio)
    annotation = studio.annotate("q1-ko", "accept")
    assert counts(pull(build, studio)) == (0, 0, 0, 1)
    studio.revise(annotation, "edit", answer="한양")
    assert counts(pull(build, studio)) == (0, 0, 0, 1)
    studio.revise(annotation, "edit", question=NEW)
    pull(build, studio)
    item = items_of(build)["q1-ko"]
    assert item.audio and not item.flags


def test_a_question_about_a_recording(tmp_path, studio):
    fields = {
        "question": "받아쓴 내용",
        "instruction": "성별은?",
        "options": ("여성", "남성"),
        "answers": ("A",),
    }
    fields |= {"language": "ko", "metadata": {"gender": "female"}, "origins": {"gender": "model-labelled"}}
    build = make_build(tmp_path / "b", [Item(id=id, source_id=id, **fields) for id in "ab"], kind="native")
    push(build, studio)
    studio.annotate(
        "a", "edit", question="화자의 성별은?", answer="남성", metadata="gender: male", key_right="no"
    )
    studio.annotate("b", "accept", answerable="no")
    voice = Voice(build)
    assert counts(pull(build, studio, voice)) == (0, 1, 0, 1)
    a, b = build.items()
    assert (a.instruction, a.question, a.answers, a.audio) == (
        "화자의 성별은?",
        "받아쓴 내용",
        ("B",),
        b.audio,
    )
    assert (a.metadata, a.origins, voice.said) == ({"gender": "male"}, {"gender": "reviewed"}, [])
    assert needs_review(b)


def test_an_export_needs_no_server_and_fits_a_copy_that_never_pushed(build, studio, tmp_path):
    copy = Build(Path(shutil.copytree(build.folder, tmp_path / "copy")))
    push(build, studio)
    studio.annotate("q1-ko", "edit", question=NEW)
    export = studio.export(tmp_path / "export.json")
    assert counts(pull(copy, file=export))[:3] == (0, 1, 0)
    assert counts(pull(build, file=export)) == (0, 1, 0, 3)
    assert pull(build, studio).status.reviewers == {"one@example.org": 1}
    with pytest.raises(InputError, match="another folder"):
        pull(make_build(tmp_path / "other", [korean(9)]), file=export)


@pytest.mark.parametrize(
    "content",
    [
        '[{"data": {}',
        json.dumps([{"question": "x", "decision": "accept"}]),
        '[{"data": {}, "annotations": 3}]',
    ],
)
def test_a_bad_export_is_named(sent, tmp_path, content):
    (tmp_path / "bad.json").write_text(content)
    with pytest.raises(InputError, match=r"bad\.json.*JSON-MIN"):
        pull(sent, file=tmp_path / "bad.json")


def test_a_damaged_ledger_stops_a_pull_before_any_verdict_is_lost(sent, studio):
    studio.annotate("q1-ko", "reject")
    pull(sent, studio)
    (sent.folder / "review-decisions.jsonl").unlink()
    with pytest.raises(InputError, match="is missing"):
        pull(sent, studio)
    assert [verdict.review.status for verdict in sent.verdicts()] == ["rejected"]


def test_a_pull_cut_off_before_any_write_ends_like_an_unbroken_one(sent, studio, tmp_path, monkeypatch):
    studio.annotate("q1-ko", "edit", question=NEW)
    studio.annotate("q2-ko", "reject")
    export, rename = studio.export(tmp_path / "export.json"), Path.replace
    whole = Build(Path(shutil.copytree(sent.folder, tmp_path / "whole")))
    pull(whole, file=export)
    for cut in itertools.count():
        broken = Build(Path(shutil.copytree(sent.folder, tmp_path / f"cut{cut}")))
        writes = iter(range(cut))

        def dying(path, target, writes=writes):
            if next(writes, None) is None:
                raise SystemExit
            return rename(path, target)

        try:
            with monkeypatch.context() as patch:
                patch.setattr(Path, "replace", dying)
                pull(broken, file=export)
            break
        except SystemExit:
            pull(broken, file=export)
            assert files_of(broken) == files_of(whole)
    assert cut >= 8
