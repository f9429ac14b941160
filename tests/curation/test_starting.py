"""`kobench curate --source X` as typed: its folder, its model, the question before a large bill, its cost."""

import io
import json

import pytest
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult

import kobench as api
from kobench.core.builds import Build
from kobench.core.errors import InputError
from kobench.curation.costs import BuildEstimate, confirm
from kobench.curation.settings import BuildSettings
from tests.fakes.agents import agents, translation
from tests.fakes.openai_server import FakeOpenAI
from tests.support import kobench, kobench_json, write_jsonl

OFFLINE = ("--tts", "espeak", "--asr", "none")
ROW = {"id": "q", "question": "Which animal can fly?", "answer": "bird"}


def many_rows(tmp_path, count=200):
    rows = [{"question": f"What follows {number}?", "answer": "more"} for number in range(count)]
    return write_jsonl(tmp_path / "many.jsonl", rows)


def test_the_folder_and_the_model_have_defaults_and_the_cost_is_printed(tmp_path):
    command = ["curate", "--source", write_jsonl(tmp_path / "birds.jsonl", [ROW]), *OFFLINE, "--json"]
    assert "OPENAI_API_KEY" in kobench(*command, cwd=tmp_path, code=2).stderr
    with FakeOpenAI(agents()) as server:
        env = {"OPENAI_API_KEY": "sk-test-0123456789", "OPENAI_BASE_URL": server.url}
        first = kobench(*command, cwd=tmp_path, env=env)
        again = kobench_json(*command[:-1], cwd=tmp_path, env=env)
    report = json.loads(first.stdout)
    spent = report["spent"]
    assert report["build"] == "builds/birds-ko" and "openai:gpt-5.4-mini" in first.stderr
    assert {call.body["model"] for call in server.calls} == {"gpt-5.4-mini"}
    assert spent["cost"] == pytest.approx((0.75 * spent["input_tokens"] + 4.5 * spent["output_tokens"]) / 1e6)
    assert spent["cost"] > 0 and f"Cost: {spent['cost']:.4f}" in first.stderr
    assert "spent" not in again


def test_the_defaults_never_replace_another_build(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test-0123456789")
    ours, theirs = (write_jsonl(tmp_path / name / "set.jsonl", [ROW]) for name in "ab")
    with FakeOpenAI(agents()) as server:
        api.curate(source=ours, llm="openai:m", base_url=server.url, tts="espeak", asr="none")
        with pytest.raises(InputError, match="holds a build of"):
            api.curate(source=theirs, base_url=server.url)
        with pytest.raises(InputError, match="was translated by openai:m"):
            api.curate(source=ours, base_url=server.url)


def test_a_large_paid_build_stops_at_its_estimate_unless_it_is_allowed(tmp_path):
    command = ["curate", "--source", many_rows(tmp_path), "--out", tmp_path / "b", *OFFLINE]
    with FakeOpenAI(agents()) as server:
        env = {"OPENAI_API_KEY": "sk-test-0123456789", "OPENAI_BASE_URL": server.url}
        total = kobench_json(*command, "--dry-run", env=env)
        said = kobench(*command, env=env, code=2).stderr
        assert "600 calls" in said and f"about {total['cost']:.2f}" in said and "--yes" in said
        assert server.calls == [] and not (tmp_path / "b").exists()
        kobench(*command, "--max-calls", 2, env=env, code=1)
    assert len(server.calls) == 2


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("stdin", "paid", "flags", "starts"),
    [
        (Terminal("y\n"), 600, {}, True),
        (Terminal("\n"), 600, {}, False),
        (io.StringIO("y\n"), 600, {}, False),
        (io.StringIO(), 600, {"yes": True}, True),
        (io.StringIO(), 0, {}, True),
    ],
)
def test_only_a_person_or_a_flag_allows_a_large_bill(monkeypatch, stdin, paid, flags, starts):
    monkeypatch.setattr("sys.stdin", stdin)
    arguments = BuildEstimate(llm_calls=600), paid, BuildSettings.of(flags)
    if starts:
        assert confirm(*arguments) is None
    else:
        with pytest.raises(InputError, match="--yes"):
            confirm(*arguments)


def answer(text):
    payload = json.loads(text)
    if "item" in payload:
        return json.dumps(translation(payload["item"], {"bird": "새"}))
    return json.dumps({"verdict": "faithful" if "translation" in payload else "correct"})


class Scripted(BaseChatModel):
    _llm_type = "scripted"

    def _generate(self, messages, stop=None, run_manager=None, **_):
        text = answer(messages[1].content) if len(messages) > 1 else "OK"
        return ChatResult(generations=[ChatGeneration(message=AIMessage(text))])


@pytest.mark.parametrize("llm", [Scripted(), lambda request: answer(request.messages[1].text)])
def test_the_agents_may_be_a_langchain_object_or_a_function(tmp_path, llm):
    source, out = write_jsonl(tmp_path / "s.jsonl", [ROW]), tmp_path / "b"
    assert api.curate(out, source=source, llm=llm, tts="espeak", asr="none").flagged == 0
    assert list(Build(out).items())[1].answers == ("새", "bird")
    with pytest.raises(InputError, match="Python object"):
        api.curate(out)


def test_no_secret_is_stored(tmp_path):
    secrets = ["subscription_key=hunter2one", "apikey=hunter2two", 'extra_body={"auth": "hunter2three"}']
    stored = BuildSettings.of(
        {"source": "s", "tts_arg": secrets, "base_url": "http://u:hunter2@h/v1"}
    ).stored()
    assert "hunter2" not in json.dumps(stored) and set(stored["tts_arg"]) >= {"apikey", "subscription_key"}


def test_a_typed_argument_joins_those_that_the_build_stored(tmp_path):
    source, out = write_jsonl(tmp_path / "s.jsonl", [ROW]), tmp_path / "b"
    with FakeOpenAI(agents()) as server:
        api.curate(
            out, source=source, llm="openai:m", llm_arg={"base_url": server.url}, tts="espeak", asr="none"
        )
    settings = BuildSettings.given({"out": out, "llm_arg": ["api_key_env=MY_KEY"]})
    assert settings.llm_arg == {"base_url": server.url, "api_key_env": "MY_KEY"}
