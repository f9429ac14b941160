"""New weights behind an old name never get the old replies, and no reply is lost."""

import json
import time

import pytest

from tests.fakes.openai_server import Completion, FakeOpenAI, Raw, http_error

TEXT = ("--conditions", "text")


def listing(**entry):
    return {"object": "list", "data": [{"id": "m", "object": "model", **entry}]}


def ollama(weights):
    tags = {"models": [{"name": "other:latest", "digest": "0"}, {"name": "m:latest", "digest": weights}]}
    return {"/v1/models": listing(id="m:latest", owned_by="library", created=1), "/api/tags": tags}


def vllm(weights):
    return {"/v1/models": lambda: listing(owned_by="vllm", root=f"org/{weights}", created=time.time())}


def llama_cpp(weights):
    models = listing(id="any.gguf", owned_by="llamacpp", meta={"n_params": 135})
    return {"/v1/models": models, "/props": {"model_path": f"models/{weights}.gguf"}}


def dated(weights):
    return {"/v1/models": listing(created=1_700_000_000 + len(weights))}


def one_model_by_any_name(weights):
    return {"/v1/models": lambda: listing(id=weights, created=time.time())}


@pytest.mark.parametrize("describe", [ollama, vllm, llama_cpp, dated, one_model_by_any_name])
def test_new_weights_are_asked_afresh_and_the_old_ones_replies_come_back(quiz, describe):
    with FakeOpenAI() as server:
        for weights, reply, score, asked in [
            ("good", "yes", 100, 3),
            ("good", "yes", 100, 0),
            ("broken", "no", 0, 3),
            ("good", "yes", 100, 0),
            ("broken", "no", 0, 0),
        ]:
            server.descriptions, server.chat, server.calls = describe(weights), lambda _, r=reply: r, []
            quiz(server.url, *TEXT)
            assert (quiz.scores, len(server.calls)) == ([score], asked)


def test_weights_overwritten_in_a_served_folder_on_this_machine_are_noticed(quiz, tmp_path):
    weights = tmp_path / "checkpoint" / "model.safetensors"
    weights.parent.mkdir()
    with FakeOpenAI(lambda _: weights.read_text()) as server:
        server.descriptions = {"/v1/models": listing(owned_by="vllm", root=str(weights.parent))}
        for reply, score in [("yes", 100), ("no", 0)]:
            weights.write_text(reply)
            quiz(server.url, *TEXT)
            assert quiz.scores == [score]


def test_a_list_that_gives_the_time_of_the_request_is_no_change(quiz):
    with FakeOpenAI(lambda _: "yes") as server:
        server.descriptions = {"/v1/models": lambda: listing(created=time.time())}
        for _ in range(2):
            quiz(server.url, *TEXT)
    assert len(server.calls) == 3


def reply_from(model, text):
    return Raw(json.dumps(Completion(text).body() | {"model": model}))


@pytest.mark.parametrize(("old", "new"), [("m-2026-01-01", "m-2026-06-01"), ("step-500", "step-1000")])
def test_a_name_that_moves_to_another_snapshot_is_noticed_with_one_request(quiz, old, new):
    with FakeOpenAI() as server:
        for snapshot, reply, score, asked in [
            (old, "yes", 100, 3),
            (old, "yes", 100, 1),
            (new, "no", 0, 1 + 3),
            (old, "yes", 100, 1),
            (new, "no", 0, 1),
        ]:
            body = reply_from(snapshot, reply)
            server.chat, server.calls = lambda _, body=body: body, []
            quiz(server.url, *TEXT)
            assert (quiz.scores, len(server.calls)) == ([score], asked)
    quiz(server.url, *TEXT, "--max-calls", 0)
    assert quiz.scores == [0]


def test_a_snapshot_that_refuses_the_tiny_request_is_still_checked(quiz):
    with FakeOpenAI(lambda _: reply_from("m-2025", "yes")) as server:
        quiz(server.url, *TEXT)
        refusal = http_error(400, "Too few tokens.")
        server.chat = lambda call: refusal if call.text == "Say OK." else reply_from("m-2026", "no")
        quiz(server.url, *TEXT)
        assert quiz.scores == [0]
        server.chat = lambda _: refusal
        assert "--max-calls 0" in quiz(server.url, *TEXT, code=1).stderr


def test_a_new_judge_behind_an_old_address_grades_afresh(quiz):
    with FakeOpenAI(lambda _: "yes") as model, FakeOpenAI() as judge:
        scores = []
        for weights, verdict in [("kind", "Score: 1"), ("harsh", "Score: 0")]:
            judge.descriptions, judge.chat = ollama(weights), lambda _, verdict=verdict: verdict
            quiz(model.url, *TEXT, "--metric", "judge", "--judge", f"openai:m@{judge.url}")
            scores += quiz.scores
    assert scores == [100, 0] and len(model.calls) == 3


def test_a_server_that_told_its_weights_and_is_now_down_does_not_pass_for_unchanged(quiz):
    with FakeOpenAI(lambda _: "yes") as server:
        server.descriptions = ollama("good")
        quiz(server.url, *TEXT)
    assert "--max-calls 0" in quiz(server.url, *TEXT, code=1).stderr
    quiz(server.url, *TEXT, "--max-calls", 0)
    assert quiz.scores == [100]


def test_the_user_can_name_a_version_that_the_server_does_not_tell(quiz):
    with FakeOpenAI() as server:
        for version, reply, score in [("1", "yes", 100), ("2", "no", 0), ("1", "no", 100)]:
            server.chat = lambda _, reply=reply: reply
            quiz(server.url, *TEXT, "--model-arg", f"version={version}")
            assert quiz.scores == [score]


@pytest.mark.parametrize(
    "code",
    [
        "import weights_a\ndef reply(request): return weights_a.ANSWER",
        "def reply(request):\n    from net_b import layers\n    return layers.ANSWER",
    ],
)
def test_a_python_model_whose_imported_file_changed_is_another_model(quiz, tmp_path, code):
    (tmp_path / "net_b").mkdir()
    (tmp_path / "net_b" / "layers.py").write_text("from .deep import ANSWER")
    (tmp_path / "mine.py").write_text(code)
    for reply, score in [("yes", 100), ("noo", 0)]:
        for name in ("weights_a.py", "net_b/deep.py"):
            (tmp_path / name).write_text(f"ANSWER = {reply!r}")
        quiz(None, *TEXT, model=f"python:{tmp_path / 'mine.py'}:reply")
        assert quiz.scores == [score]
