"""Reviewers' corrections on a real build with espeak, and whose they are."""

import ast
import csv
import re
import shutil

import pytest

from kobench.annotations.forms import Phrasebook
from kobench.core.builds import Build, needs_review
from kobench.core.items import AudioCheck
from tests.annotations.support import FLAG, counts, files_of, items_of, korean, make_build, pull, push
from tests.annotations.test_sheets import export, read_csv
from tests.support import ROOT, kobench, kobench_json, write_jsonl, write_tone

ROWS = [
    {"id": "a", "question": "What colour are 3 apples?", "question_ko": "사과 3개는 무슨 색입니까?"},
    {"id": "b", "question": "Who wrote Toji volume 3?", "question_ko": "토지 3권을 누가 썼습니까?"},
    {"id": "c", "question": "Who read Toji volume 3?", "question_ko": "토지 3권은 누가 읽었습니까?"},
]


@pytest.fixture(scope="module")
def curated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("curated")
    source = write_jsonl(
        folder / "s.jsonl", [{**row, "answer": "Park", "answer_ko": "박경리"} for row in ROWS]
    )
    kobench("curate", "--source", source, "--out", folder / "build", "--tts", "espeak", "--asr", "none")
    return folder / "build"


@pytest.fixture
def real(curated, tmp_path):
    return Build.open(shutil.copytree(curated, tmp_path / "real"))


def filled(build, path, **cells_by_id):
    path.parent.mkdir(exist_ok=True)
    rows = [row | cells_by_id.get(row["id"].removesuffix("-ko"), {}) for row in read_csv(export(build, path))]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path


def test_an_edit_that_changes_a_number_is_flagged_and_sent_out_again(real, tmp_path):
    sheet = filled(real, tmp_path / "r.csv", a={"decision": "수정", "question": "사과 7개는 무슨 색입니까?"})
    assert "flagged after its edit" in kobench("review", "import", real.folder, sheet).stderr
    item = items_of(real)["a-ko"]
    assert [flag.code for flag in item.flags] == ["numbers"] and needs_review(item)
    why = {row["id"]: row["why"] for row in read_csv(export(real, tmp_path / "next.csv"))}
    assert "숫자가 원문과 다릅니다" in why["a-ko"]


def test_a_spoken_form_that_says_another_number_is_flagged_and_not_offered(real, tmp_path):
    edit = {"decision": "수정", "spoken": "사과 일곱 개는 무슨 색입니까?"}
    kobench("review", "import", real.folder, filled(real, tmp_path / "r.csv", a=edit))
    assert [flag.code for flag in items_of(real)["a-ko"].flags] == ["reading_differs", "new_clip"]
    kobench("review", "import", real.folder, filled(real, tmp_path / "s.csv", a={"decision": "승인"}))
    assert not (real.folder / "lexicon-offered.csv").exists()


def test_a_review_holds_when_the_lexicon_takes_up_its_reading(real, tmp_path):
    edit = {"decision": "수정", "spoken": "토지 삼 권을 누가 썼습니까?"}
    kobench("review", "import", real.folder, filled(real, tmp_path / "r.csv", b=edit))
    assert [flag.code for flag in items_of(real)["b-ko"].flags] == ["new_clip"]
    kobench("review", "import", real.folder, filled(real, tmp_path / "s.csv", b={"decision": "승인"}))
    kobench("curate", "--out", real.folder, "--lexicon", real.folder / "lexicon-offered.csv")
    item = items_of(real)["b-ko"]
    assert item.spoken == edit["spoken"] and not needs_review(item) and not item.meaning_changed


def test_a_copy_of_a_rejected_row_waits_for_a_review(real, tmp_path):
    kobench("review", "import", real.folder, filled(real, tmp_path / "r.csv", a={"decision": "반려"}))
    rows = [{**row, "answer": "Park", "answer_ko": "박경리"} for row in (*ROWS, ROWS[0] | {"id": "d"})]
    source = write_jsonl(tmp_path / "s.jsonl", rows)
    kobench("curate", "--source", source, "--out", real.folder, "--tts", "espeak", "--asr", "none")
    assert [flag.code for flag in items_of(real)["d-ko"].flags] == ["rejected_copy"]
    kobench("review", "import", real.folder, filled(real, tmp_path / "s.csv", d={"decision": "승인"}))
    assert not needs_review(items_of(real)["d-ko"])


def test_another_voice_is_heard_once_more_and_then_settles(real, tmp_path):
    before = items_of(real)["a-ko"]
    kobench("review", "import", real.folder, filled(real, tmp_path / "r.csv", a={"decision": "다른 목소리"}))
    again = items_of(real)["a-ko"]
    assert again.voice != before.voice and again.audio != before.audio and needs_review(again)
    kobench("review", "import", real.folder, filled(real, tmp_path / "s.csv", a={"decision": "accept"}))
    settled = items_of(real)["a-ko"]
    assert settled.audio == again.audio and not needs_review(settled)


def test_a_recording_takes_the_clips_place_even_in_a_dispute(real, tmp_path):
    before = items_of(real)
    clip = real.path_of(before["a-en"].audio)
    shutil.copy(clip, tmp_path / "mine.flac")
    cells = {"a": {"decision": "edit", "recording": "mine.flac"}, "b": {"decision": "edit"}}
    kobench("review", "import", real.folder, filled(real, tmp_path / "r.csv", **cells))
    assert [doubt.id for doubt in real.doubts()] == ["b-ko"]
    kobench("review", "record", real.folder, "b-ko", clip, "--reviewer", "one")
    items = items_of(real)
    for id in ("a-ko", "b-ko"):
        assert items[id].voice is None and items[id].check and items[id].audio != before[id].audio
    assert items["b-ko"].review.reviewers == ("one",) and not real.doubts()


def test_a_sheet_cannot_name_a_recording_outside_its_folder(real, tmp_path):
    write_tone(tmp_path / "private.wav")
    sheet = filled(real, tmp_path / "in" / "r.csv", a={"decision": "edit", "recording": "../private.wav"})
    assert "녹음 파일을 쓸 수 없습니다" in kobench("review", "import", real.folder, sheet, code=2).stderr


def test_a_corrected_reading_is_offered_to_the_lexicon_and_fixes_the_other_items(real, tmp_path):
    cells = {"decision": "edit", "spoken": "토지 삼 권을 누가 썼습니까?"}
    said = kobench("review", "import", real.folder, filled(real, tmp_path / "r.csv", b=cells)).stderr
    offered = real.folder / "lexicon-offered.csv"
    assert str(offered) in said and read_csv(offered) == [{"written": "3권", "spoken": "삼 권"}]
    kobench("curate", "--out", real.folder, "--lexicon", offered)
    assert items_of(real)["c-ko"].spoken == "토지 삼 권은 누가 읽었습니까?"


def test_a_second_sheet_of_one_name_never_replaces_the_first_in_silence(build, tmp_path):
    first = filled(build, tmp_path / "one" / "review.csv", q0={"decision": "reject"})
    second = filled(build, tmp_path / "two" / "review.csv", q0={"decision": "accept"})
    kobench("review", "import", build.folder, first)
    before = files_of(build)
    assert "--reviewer" in kobench("review", "import", build.folder, second, code=2).stderr
    assert files_of(build) == before
    shutil.copy(second, first)
    assert "changes 1 decision(s)" in kobench("review", "import", build.folder, first).stderr


def test_a_change_is_credited_to_whoever_pressed_update(build, studio):
    push(build, studio)
    studio.revise(studio.annotate("q0-ko", "accept", by="one"), "edit", by="two", answer="서울\n한양")
    pull(build, studio)
    assert items_of(build)["q0-ko"].review.reviewers == ("two@example.org",)


@pytest.mark.parametrize(
    ("cells", "other_voice"),
    [
        ({"decision": "다른 목소리", "spoken": "토지 삼 권을 누가 썼습니까?"}, True),
        ({"decision": "다른 목소리", "question": "토지 3권은 누가 썼습니까?"}, True),
        # The second mark changes the text, and not what espeak makes of it.
        ({"decision": "다시 녹음", "spoken": "토지 세 권을 누가 썼습니까??"}, False),
    ],
)
def test_a_retake_beside_a_correction_brings_a_clip_that_is_really_new(real, tmp_path, cells, other_voice):
    before = items_of(real)["b-ko"]
    kobench("review", "import", real.folder, filled(real, tmp_path / "r.csv", b=cells))
    after = items_of(real)["b-ko"]
    assert after.audio != before.audio and (after.voice != before.voice) == other_voice
    assert "new_clip" in [flag.code for flag in after.flags]
    edit = {"decision": "수정", "question": "토지 3권의 저자는 누구입니까?"}
    kobench("review", "import", real.folder, filled(real, tmp_path / "s.csv", b=edit))
    assert items_of(real)["b-ko"].voice == after.voice


@pytest.mark.parametrize(
    ("written", "old", "new", "offered"),
    [
        ("119에 거세요", "백십구에 거세요", "일일구에 거세요", {"119": "일일구"}),
        ("SQL을 배웁니다", "에스큐엘을 배웁니다", "시퀄을 배웁니다", {"SQL": "시퀄"}),
        ("토지 3권을 썼다", "토지 세 권을 썼다", "토지 삼 편을 썼다", {}),
        ("토지 3권을 썼다", "토지 세 권을 썼다", "토지 아주 좋은 삼 권을 썼다", {}),
        ("3권을 누가 썼나", "세 권을 누가 썼나", "삼 권을 언제 썼나", {}),
        ("사과를 먹었다", "사과를 먹었다", "배를 먹었다", {}),
    ],
)
def test_the_lexicon_is_offered_readings_and_never_other_words(tmp_path, studio, written, old, new, offered):
    build = make_build(tmp_path / "b", [korean(0, question=written, spoken=old, voice="v")])
    push(build, studio)
    studio.annotate("q0-ko", "edit", spoken=new)
    pull(build, studio)
    path = build.folder / "lexicon-offered.csv"
    assert {row["written"]: row["spoken"] for row in (read_csv(path) if path.exists() else ())} == offered


@pytest.mark.parametrize(
    ("typed", "applied"),
    [
        ({"question": "어느 도시입니까?2"}, False),
        ({"question": "어느 도시인지 말하세요.2"}, False),
        ({"answer": "겨울왕국2"}, True),
        ({"answer": "서울1"}, True),
        ({"answer": "서울\n2"}, True),
        ({"answer": "시즌 2"}, True),
        ({"answer": "3.1"}, True),
        ({"answer": "CO2"}, True),
    ],
)
def test_a_hotkey_typed_in_a_box_does_not_reach_the_item(build, studio, typed, applied):
    push(build, studio)
    studio.annotate("q0-ko", "accept", **typed)
    assert counts(pull(build, studio))[1] == applied


def test_the_least_certain_items_come_first(tmp_path, studio):
    def heard(rate):
        return AudioCheck(asr="a", transcript="", error_rate=rate)

    doubts = [
        {},
        {"flags": (FLAG,), "check": heard(30)},
        {"flags": (FLAG,), "check": heard(60)},
        {"flags": (FLAG, FLAG)},
    ]
    push(make_build(tmp_path / "b", [korean(number, **each) for number, each in enumerate(doubts)]), studio)
    assert studio.item_ids() == ["q3-ko", "q2-ko", "q1-ko", "q0-ko"]


def test_titles_tell_builds_and_rounds_apart_and_the_invitation_lists_them(tmp_path, studio):
    one, two = (make_build(tmp_path / parent / "build", [korean(0)]) for parent in "ab")
    push(two, studio)
    for _ in range(3):
        push(one, studio)
        studio.annotate("q0-ko", "edit")
        pull(one, studio)
    titles = [project["title"] for project in studio.projects]
    assert len(set(titles)) == 4 and max(map(len, titles)) <= 50
    invitation = kobench_json("review", "invite", one.folder, "--url", studio.url)
    assert invitation["sign_up"] == f"{studio.url}/user/signup/?token=abc"
    assert [each["title"] for each in invitation["projects"]] == titles[1:]
    assert "계정을 만드세요" in kobench("review", "invite", one.folder, "--url", studio.url).stdout


def test_a_project_of_the_first_release_gets_tasks_that_fit_its_form(build, studio):
    push(build, studio, sample=1)
    studio.projects[0]["label_config"] = '<TextArea name="options" value="$options"/>'
    push(build, studio)
    assert ["predictions" in task for task in studio.tasks] == [True, False, False, False]


def test_every_refusal_has_its_korean():
    messages = []
    for path in (ROOT / "kobench" / "annotations").glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            name = isinstance(node, ast.Call) and ast.unparse(node.func).removeprefix("edits.")
            if name in ("UnusableEdit", "_BadRow"):
                messages += re.findall(r"^f?['\"](.+)", ast.unparse(node.args[-1]))
    assert len(messages) > 20
    assert [each for each in messages if Phrasebook.of("ko")(each) == each] == []


def test_a_voice_that_is_code_from_elsewhere_runs_once_it_is_trusted(tmp_path):
    script, folder = tmp_path / "voice.py", tmp_path / "build"
    script.write_text(f"def speak(text, language):\n    return {str(write_tone(tmp_path / 'a.wav'))!r}\n")
    source = write_jsonl(tmp_path / "s.jsonl", [ROWS[0] | {"answer": "red", "answer_ko": "빨강"}])
    kobench("curate", "--source", source, "--out", folder, "--tts", f"python:{script}:speak", "--asr", "none")
    script.write_text(f"{script.read_text()}# Someone else's change.\n")
    edit = {"decision": "edit", "question": "사과 3개는 어떤 색입니까?"}
    sheet = filled(Build.open(folder), tmp_path / "r.csv", a=edit)
    assert "--trust-code" in kobench("review", "import", folder, sheet, code=1).stderr
    assert kobench_json("review", "import", folder, sheet, "--trust-code")["edited"] == 1
