import base64
import json
import socket
from collections import Counter

import pytest

from kobench.annotations import assignments, builds, server
from kobench.annotations import studio as sdk_calls
from kobench.annotations.ledger import SampleRequest
from kobench.annotations.server import Connection, connect
from kobench.audio.files import read_audio
from kobench.core import storage
from kobench.core.errors import InputError, KobenchError
from kobench.core.items import AudioCheck, Turn
from tests.annotations.support import FLAG, counts, english, korean, make_build, pull, push
from tests.support import write_tone


def heard(error_rate):
    return AudioCheck(asr="whisper:tiny", transcript="들은 내용", error_rate=error_rate)


def seconds(data_uri):
    return read_audio(base64.b64decode(data_uri.removeprefix("data:audio/mpeg;base64,"))).seconds


def test_a_task_shows_both_languages_and_carries_its_audio(tmp_path, studio):
    write_tone(tmp_path / "b" / "long.wav", seconds=2, rate=44_100)
    turns = (Turn(question="안녕", reply="네", audio="long.wav"),)
    item = korean(
        1, audio="long.wav", turns=turns, flags=(FLAG,), check=heard(42), answers=("서울", "서울시")
    )
    push(make_build(tmp_path / "b", [item]), studio)
    data = studio.task("q1-ko")["data"]
    assert (data["question"], data["answer"]) == (item.question, "서울\n서울시")
    assert data["why"] == f"음성 인식 결과가 글과 많이 다릅니다 · {FLAG.message}"
    assert data["source_text"] == "Which city is q1?\n정답 · Answer: Seoul"
    assert data["transcript"] == "들은 내용 (CER 42)"
    assert seconds(data["audio"]) == pytest.approx(2 + 0.7 + 2, abs=0.15)
    guidelines = studio.projects[0]["expert_instruction"]
    assert guidelines.index("<h2>번역과 음성 검수") < guidelines.index("<h2>Checking a translation")


def test_a_file_that_is_not_audio_never_leaves_the_machine(tmp_path, studio):
    build = make_build(tmp_path / "b", [korean(1, audio="notes.txt")])
    (build.folder / "notes.txt").write_bytes(b"private " * 60)
    push(build, studio)
    data = studio.task("q1-ko")["data"]
    assert b"private" not in base64.b64decode(data["audio"].partition(",")[2])
    assert "The audio cannot be read." in data["why"]


def test_flagged_items_come_first_then_doubtful_ones_then_the_spot_check(tmp_path, studio):
    items = [korean(number, check=heard(number / 2)) for number in range(40)]
    items[7] = korean(7, flags=(FLAG,))
    build = make_build(tmp_path / "b", items, sources=[english(items[3], flags=(FLAG,))])
    push(build, studio, sample=0)
    sent = studio.item_ids()
    assert (set(sent[:2]), set(sent[2:])) == ({"q7-ko", "q3-ko"}, {"q38-ko", "q39-ko"})
    push(build, studio, sample=10)
    assert set(studio.item_ids()) == {
        *sent,
        *assignments.Population.of(build, build.questions(), 0).order[:10],
    }


def test_the_sample_is_proportional_and_gives_every_item_the_same_chance():
    items = [(f"a{n}", "a") for n in range(60)] + [(f"b{n}", "b") for n in range(37)] + [("c0", "c")]
    drawn = Counter()
    for seed in range(400):
        sample = assignments.random_order(items, seed)[:20]
        assert Counter(id[0] for id in sample)["a"] == pytest.approx(20 * 60 / 98, abs=1.5)
        drawn.update(id[0] for id in sample)
    for subset, size in (("a", 60), ("b", 37), ("c", 1)):
        assert drawn[subset] / 400 / size == pytest.approx(20 / 98, abs=0.05)
    assert assignments.random_order(items, 1) == assignments.random_order(reversed(items), 1)


def test_pushing_again_adds_only_what_is_missing_even_after_a_rename(build, studio):
    assert push(build, studio, sample=2)[0].added == 2
    studio.projects[0]["title"] = "Renamed"
    assert push(build, studio, sample=None)[0].added == 0
    assert push(build, studio, overlap=2)[0].added == 2
    assert sorted(studio.item_ids()) == ["q0-ko", "q1-ko", "q2-ko", "q3-ko"]
    assert [project["maximum_annotations"] for project in studio.projects] == [2]


def test_two_builds_of_one_name_get_two_projects(tmp_path, build, studio):
    other = make_build(tmp_path / "other", [korean(0)])
    push(build, studio)
    push(other, studio)
    studio.annotate("q0-ko", "reject")
    assert counts(pull(build, studio)) == (0, 0, 0, 4)
    assert counts(pull(other, studio)) == (0, 0, 1, 0)


@pytest.mark.parametrize("cut", [1, 2, 3])
@pytest.mark.parametrize("failure", ["reset", (502, "<html>Bad\nGateway</html>")])
def test_a_push_whose_reply_is_lost_finishes_without_duplicates(build, studio, monkeypatch, cut, failure):
    monkeypatch.setattr(sdk_calls, "BATCH", 2)
    posts = []

    def fault(method, path):
        posts.extend([path] if method == "POST" else [])
        return failure if method == "POST" and len(posts) == cut else None

    studio.fault = fault
    with pytest.raises(KobenchError, match=r"^[^\n]*run the same command again\.$"):
        push(build, studio)
    push(build, studio)
    assert len(studio.projects) == 1
    assert sorted(studio.item_ids()) == ["q0-ko", "q1-ko", "q2-ko", "q3-ko"]


def test_small_request_limits_and_background_imports(build, studio):
    studio.largest_import, studio.background_imports = 1, True
    push(build, studio)
    assert len(studio.tasks) == 4


@pytest.mark.parametrize("page_cap", [1, 2, 3, 4])
def test_every_page_is_read(build, studio, page_cap):
    studio.page_cap = page_cap
    push(build, studio)
    for task in studio.tasks:
        studio.annotate(task, "accept")
    assert push(build, studio)[0].added == 0
    assert counts(pull(build, studio)) == (4, 0, 0, 0)


def test_a_wrong_token_sends_and_records_nothing(build, studio, monkeypatch):
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", "not-the-token")
    with pytest.raises(InputError, match="refused the token"):
        push(build, studio)
    assert not list(build.folder.glob("review*"))


def test_a_server_that_is_not_label_studio(build, studio):
    studio.fault = lambda *_: (200, "<html>Welcome</html>")
    with pytest.raises(KobenchError, match="did not answer as Label Studio"):
        push(build, studio)


def test_a_stopped_server(build, studio, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: None)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(KobenchError, match="does not answer"):
            builds.push(build, f"http://127.0.0.1:{closed.getsockname()[1]}", SampleRequest(), print)


def test_the_token_is_never_stored_and_a_loopback_address_is_remembered(build, studio):
    push(build, studio)
    assert json.loads((build.folder / "review.json").read_text())["url"] == studio.url
    assert not any(b"fake-studio-token" in path.read_bytes() for path in build.folder.glob("*.json*"))
    assert counts(pull(build)) == (0, 0, 0, 4)


def test_which_server_gets_which_token(monkeypatch):
    with pytest.raises(InputError, match="kobench review serve"):
        connect(None)
    account = server.Account(password="p", token="own", url="http://127.0.0.1:8080")
    storage.write_json(server.data_folder() / "account.json", account.model_dump())
    assert connect("http://localhost:8080/").token == "own"
    with pytest.raises(InputError, match="Set LABEL_STUDIO_API_KEY"):
        connect("https://labels.example.org")
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", "team")
    assert connect(None) == Connection(account.url, "own", is_local=True)
    assert connect("https://labels.example.org/") == Connection("https://labels.example.org", "team")
    with pytest.raises(InputError, match="Name that server with --url"):
        connect(None, last_used="https://labels.example.org")
    for url in ("labels.example.org", "http://me:secret@labels.example.org", "http://localhost:port"):
        with pytest.raises(InputError, match="bare address"):
            connect(url)


def test_serve_refuses_a_busy_port_before_installing():
    with socket.create_server(("127.0.0.1", 0)) as busy, pytest.raises(InputError, match="not free"):
        server.serving(busy.getsockname()[1], print).__enter__()
