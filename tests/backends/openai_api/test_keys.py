"""A key goes only to the server that the user named it for, and is in no file."""

import json

import pytest

import kobench as api
from tests.fakes.agents import agents
from tests.fakes.openai_server import FakeOpenAI, http_error
from tests.support import kobench, unused_port, write_jsonl

KEYS = {"OPENAI_API_KEY": "key-for-openai", "MINE": "key-of-my-own", "JUDGES": "key-of-the-judge"}
NO_KEY = {"none"}
TEXT = ("--conditions", "text")


@pytest.fixture(autouse=True)
def keys(monkeypatch, no_real_services):
    for name, key in KEYS.items():
        monkeypatch.setenv(name, key)
    # With a key set, a request that lost its address must not go to OpenAI.
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{unused_port()}/v1")


@pytest.fixture
def server():
    with FakeOpenAI(lambda _: "yes") as server:
        yield server


@pytest.fixture
def judge():
    with FakeOpenAI(lambda _: "Score: 1") as server:
        yield server


def sent(server):
    """The variables whose keys the server has been sent since this was last asked."""
    names = {f"Bearer {key}": name for name, key in KEYS.items()} | {"Bearer none": "none"}
    calls, server.calls = server.calls, []
    return {names[call.headers["Authorization"]] for call in calls}


def wanting(variable, handler):
    def handle(call):
        is_allowed = call.headers["Authorization"] == f"Bearer {KEYS[variable]}"
        return handler(call) if is_allowed else http_error(401, "Unauthorized")

    return handle


def test_openais_key_goes_to_a_typed_base_url_and_to_its_variable(quiz, server):
    quiz(server.url, *TEXT)
    assert sent(server) == {"OPENAI_API_KEY"}
    quiz(None, *TEXT, model="openai:other", env={"OPENAI_BASE_URL": server.url})
    assert sent(server) == {"OPENAI_API_KEY"}


def test_an_address_in_a_spec_or_an_argument_gets_only_a_key_that_is_named_for_it(quiz, server, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "org-of-mine")
    quiz(None, *TEXT, model=f"openai:a@{server.url}")
    quiz(None, *TEXT, "--model-arg", f"base_url={server.url}", model="openai:b")
    assert "org-of-mine" not in str([call.headers for call in server.calls])
    assert sent(server) == NO_KEY
    quiz(None, *TEXT, "--model-arg", "api_key_env=MINE", model=f"openai:c@{server.url}")
    assert sent(server) == {"MINE"}


def test_one_roles_key_never_reaches_another_roles_server(quiz, server, judge):
    judged = (*TEXT, "--metric", "judge", "--judge", f"openai:j@{judge.url}")
    quiz(server.url, *judged, "--model-arg", "api_key_env=MINE")
    assert (sent(server), sent(judge)) == ({"MINE"}, NO_KEY)
    judge_with_key = ("--judge", f"openai:k@{judge.url}", "--judge-arg", "api_key_env=JUDGES")
    quiz(None, *judged[:4], *judge_with_key, model=f"openai:other@{server.url}")
    assert (sent(server), sent(judge)) == (NO_KEY, {"JUDGES"})


@pytest.mark.parametrize(
    ("lines", "variable"),
    [
        ({"model": "openai:m", "base_url": "URL"}, "OPENAI_API_KEY"),
        ({"model": "openai:m@URL", "model_arg": ["api_key_env=MINE"]}, "MINE"),
        ({"model": "openai:m", "model_arg": {"base_url": "URL", "api_key_env": "MINE"}}, "MINE"),
    ],
)
def test_a_config_cannot_send_a_variable_and_the_message_names_the_flag(tmp_path, server, lines, variable):
    server.chat = wanting(variable, server.chat)
    write_jsonl(tmp_path / "quiz.jsonl", [{"question": "So?", "answer": "yes", "language": "en"}])
    (tmp_path / "theirs.yaml").write_text(json.dumps(lines).replace("URL", server.url))
    command = ("eval", "--config", "theirs.yaml", "--benchmark", "quiz.jsonl", *TEXT, "--out", "run")
    said = kobench(*command, cwd=tmp_path, code=1).stderr
    assert "--model-arg api_key_env=" in said and server.url in said
    assert sent(server) == NO_KEY
    kobench(*command, "--model-arg", f"api_key_env={variable}", cwd=tmp_path)
    assert sent(server) == {variable}


def test_a_run_cannot_send_a_variable_to_its_model_or_its_judge(quiz, server, judge):
    named = ("--judge-arg", "api_key_env=JUDGES")
    quiz(server.url, *TEXT, "--metric", "judge", "--judge", f"openai:j@{judge.url}", *named)
    assert (sent(server), sent(judge)) == ({"OPENAI_API_KEY"}, {"JUDGES"})
    kobench("eval", "--config", quiz.out / "config.yaml", "--out", quiz.folder / "again")
    assert sent(server) == sent(judge) == NO_KEY


def test_a_build_cannot_send_a_variable_to_its_agents(tmp_path):
    rows = [{"id": "a", "question": "What is the capital of France?", "answer": "Paris"}]
    source, repeat = write_jsonl(tmp_path / "source.jsonl", rows), ("curate", "--out", tmp_path / "build")
    named = ("--llm-arg", "api_key_env=MINE")
    with FakeOpenAI(wanting("MINE", agents())) as server:
        how = ("--source", source, "--llm", f"openai:m@{server.url}", "--tts", "espeak", "--asr", "none")
        kobench(*repeat, *how, *named)
        assert sent(server) == {"MINE"}
        write_jsonl(
            source, [*rows, {"id": "b", "question": "What is the capital of Peru?", "answer": "Lima"}]
        )
        assert "--llm-arg api_key_env=MINE" in kobench(*repeat, code=1).stderr
        assert sent(server) == NO_KEY
        kobench(*repeat, *named)


@pytest.mark.filterwarnings("ignore:.*does not repeat")
def test_python_keywords_name_a_key_as_flags_do(tmp_path, server):
    quiz = write_jsonl(tmp_path / "quiz.jsonl", [{"question": "So?", "answer": "yes", "language": "en"}])
    how = {"conditions": ["text"], "out": tmp_path / "run"}
    api.evaluate(f"openai:a@{server.url}", quiz, **how)
    assert sent(server) == NO_KEY
    api.evaluate("openai:b", quiz, base_url=server.url, **how)
    assert sent(server) == {"OPENAI_API_KEY"}
    api.evaluate(f"openai:c@{server.url}", quiz, model_args={"api_key_env": "MINE"}, **how)
    assert sent(server) == {"MINE"}


def test_no_file_of_a_run_or_its_report_holds_a_key(quiz, server, judge, tmp_path):
    extra = json.dumps({"auth": {"user_token": "hunter2-a"}, "subscription_key": "hunter2-b", "top_k": 1})
    judge_at = f"{judge.url.replace('://', '://me:hunter2-c@')}?api-key=hunter2-d"
    arguments = ("--model-arg", f"extra_body={extra}", "--judge-arg", "subscription_key=hunter2-e")
    done = quiz(server.url, *TEXT, *arguments, "--metric", "judge", "--judge", f"openai:j@{judge_at}")
    assert server.calls[0].body["subscription_key"] == "hunter2-b"
    kobench("report", quiz.out, "--out", tmp_path / "report")
    written = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    written["printed"] = (done.stdout + done.stderr).encode()
    assert [path for path, text in written.items() if b"hunter2" in text or b"key-for" in text] == []
