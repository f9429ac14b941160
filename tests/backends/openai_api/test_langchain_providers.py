"""The real Anthropic and Gemini packages, against loopback servers that speak those two protocols."""

import asyncio
import json
from contextlib import contextmanager

import pytest
from aiohttp import web
from pydantic import BaseModel

from kobench.backends.base import CappedRequest, Message, ModelSettings
from kobench.backends.specs import open_agent_model
from kobench.core.cache import Cache
from kobench.core.errors import BadReply, CallFailed, InputError, Stopped
from kobench.core.scheduler import Limits, Scheduler
from kobench.curation.agents import Agents
from tests.fakes.agents import agents
from tests.fakes.loopback import Loopback
from tests.fakes.openai_server import Call, FakeOpenAI
from tests.support import kobench_json, unused_port, write_jsonl

# Importing the two SDKs takes longer than all the other tests of this folder.
pytestmark = pytest.mark.server
KEY = "right-key-0123"


class Anthropic:
    spec, package, variables = (
        "anthropic:claude-m",
        "langchain_anthropic",
        ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"),
    )
    bad_key, cut_off = (401, "invalid x-api-key"), "max_tokens"

    def read(self, body):
        schema = body.get("output_config", {}).get("format", {}).get("schema", {}).get("title")
        assert "tool_choice" not in body, "current models refuse a forced tool call"
        return schema, body["messages"][0]["content"], body["max_tokens"], body.get("temperature")

    def reply(self, schema, value, ending):
        block = {"type": "text", "text": json.dumps(value) if schema else value}
        message = {"id": "m", "type": "message", "role": "assistant", "model": "served", "content": [block]}
        return message | {
            "stop_reason": ending or "end_turn",
            "usage": {"input_tokens": 7, "output_tokens": 3},
        }

    def error(self, status, message):
        return {"type": "error", "error": {"type": "error", "message": message}}


class Gemini:
    spec, package, variables = (
        "google_genai:gemini-m",
        "langchain_google_genai",
        ("GOOGLE_API_KEY", "GOOGLE_GEMINI_BASE_URL"),
    )
    bad_key, cut_off = (
        (400, "API key not valid. Please pass a valid API key."),
        "MAX_TOKENS",
    )

    def read(self, body):
        config = body["generationConfig"]
        schema = config.get("responseJsonSchema", {}).get("title")
        return (
            schema,
            body["contents"][0]["parts"][0]["text"],
            config.get("maxOutputTokens"),
            config.get("temperature"),
        )

    def reply(self, schema, value, ending):
        content = {"role": "model", "parts": [{"text": json.dumps(value) if schema else value}]}
        usage = {"promptTokenCount": 7, "candidatesTokenCount": 3, "totalTokenCount": 10}
        candidate = {"content": content, "finishReason": ending or "STOP"}
        return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": "served"}

    def error(self, status, message):
        return {"error": {"code": status, "message": message}}


@pytest.fixture(params=[Anthropic, Gemini])
def provider(request, monkeypatch):
    pytest.importorskip(request.param.package)
    for name in ("ANTHROPIC_AUTH_TOKEN", "GEMINI_API_KEY", *request.param.variables):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv(request.param.variables[0], KEY)
    return request.param()


@contextmanager
def serving(provider, faults=(), ending=None, fixed_temperature=False):
    """Yields the address, and each request's schema, data, token cap and temperature."""
    seen, faults = [], iter(faults)

    async def serve(request):
        schema, data, _, temperature = asked = provider.read(await request.json())
        seen.append(asked)
        fault = provider.bad_key if KEY not in str(request.headers) else next(faults, None)
        if fixed_temperature and temperature is not None:
            fault = 400, "`temperature` is deprecated for this model."
        if fault:
            return web.json_response(provider.error(*fault), status=fault[0])
        body = {
            "messages": [{"role": "user", "content": data}],
            "response_format": {"json_schema": {"name": schema}},
        }
        value = "Score: 1"
        if schema == "BackTranslation":
            value = {"english": "a back-translation"}
        elif schema:
            value = agents()(Call("", body, {}, {}))
        return web.json_response(provider.reply(schema, value, ending))

    app = web.Application()
    app.router.add_post("/{route:.+}", serve)
    server = Loopback(app)
    try:
        yield f"http://127.0.0.1:{server.port}", seen
    finally:
        server.stop()


class BackTranslation(BaseModel):
    english: str


def ask(spec, url, **arguments):
    async def once(scheduler):
        key = {"api_key_env": "GOOGLE_API_KEY" if "gemini" in spec else "ANTHROPIC_API_KEY"}
        team = Agents(spec, ModelSettings().for_role("llm", {"base_url": url, **key, **arguments}), scheduler)
        try:
            return (await team.ask("critic", {"text": "안녕"}, BackTranslation)).english, scheduler
        finally:
            await team.close()

    with Cache() as cache:
        return asyncio.run(once(Scheduler(cache, Limits(first_wait=0.001))))


def test_a_build_runs_on_the_providers_own_variables(provider, tmp_path):
    source = write_jsonl(
        tmp_path / "rows.jsonl", [{"question": "Where is the old harbour?", "answer": "Busan"}]
    )
    command = ["curate", "--source", source, "--out", tmp_path / "build", "--tts", "espeak", "--asr", "none"]
    with serving(provider) as (url, seen):
        built = kobench_json(*command, "--llm", provider.spec, env={provider.variables[1]: url})
    assert (built["items"], built["flagged"]) == (1, 0)
    assert "Translation" in [schema for schema, *_ in seen] and all(cap for _, _, cap, _ in seen)


def test_it_can_judge_and_does_not_go_to_the_shared_server(provider, quiz):
    with FakeOpenAI(lambda _: "yes") as local, serving(provider) as (url, _):
        quiz(local.url, "--metric", "judge", "--judge", provider.spec, env={provider.variables[1]: url})
    assert len(local.calls) == 3 and quiz.record["results"][0]["n"] == 3


def test_faults_are_retried_by_the_scheduler_alone_and_usage_is_counted(provider):
    with serving(provider, [(429, "Slow down"), (503, "Busy")]) as (url, seen):
        english, scheduler = ask(provider.spec, url)
    assert (english, len(seen), scheduler.requests) == ("a back-translation", 3, 3)
    (usage,) = scheduler.usage.values()
    assert (usage.served_models, usage.input_tokens, usage.output_tokens) == (["served"], 7, 3)


def test_a_refused_temperature_is_dropped_unless_the_user_set_it(provider):
    with serving(provider, fixed_temperature=True) as (url, _):
        assert "temperature was dropped" in ask(provider.spec, url)[1].notes[0]
        with pytest.raises(Stopped, match="You set temperature"):
            ask(provider.spec, url, temperature="0")


def test_a_wrong_key_name_or_address_stops(provider, monkeypatch):
    monkeypatch.setenv("OTHER", "wrong-key-4567")
    with serving(provider, [(404, "No such model")]) as (url, seen):
        with pytest.raises(Stopped, match="Check OTHER"):
            ask(provider.spec, url, api_key_env="OTHER")
        with pytest.raises(Stopped, match="No such model"):
            ask(provider.spec, url)
        with pytest.raises(Stopped, match="Nothing answers"):
            ask(provider.spec, f"http://127.0.0.1:{unused_port()}")
        monkeypatch.delenv(provider.variables[0])
        with pytest.raises(Stopped, match=r"(?i)key"):
            ask(provider.spec, url)
    assert len(seen) == 2


def test_a_reply_cut_off_fails_with_its_cause(provider):
    with serving(provider, ending=provider.cut_off) as (url, _), pytest.raises(BadReply, match="token limit"):
        ask(provider.spec, url)


@pytest.mark.parametrize("provider", [Gemini], indirect=True)
def test_a_blocked_reply_is_not_asked_for_again(provider):
    with serving(provider, ending="SAFETY") as (url, seen), pytest.raises(CallFailed, match="content filter"):
        ask(provider.spec, url)
    assert len(seen) == 1


@pytest.mark.parametrize(
    ("spec", "advice"), [("upstage:m", "langchain-upstage"), ("opnai:m", "not a kind of model")]
)
def test_a_provider_that_is_not_there_is_named(spec, advice):
    with pytest.raises(InputError, match=advice):
        open_agent_model(spec, ModelSettings())


@pytest.mark.parametrize("provider", [Anthropic], indirect=True)
def test_a_claude_that_always_thinks_drives_the_agents_without_a_warning(provider, recwarn):
    with serving(provider) as (url, seen):
        english, scheduler = ask("anthropic:claude-opus-5-6", url)
    assert english == "a back-translation" and [temperature for *_, temperature in seen] == [None]
    assert "temperature was dropped" in scheduler.notes[0]
    assert not [warning for warning in recwarn if warning.category is UserWarning]


@pytest.mark.parametrize("provider", [Anthropic], indirect=True)
@pytest.mark.parametrize(
    ("ending", "error"), [("refusal", "content filter"), ("schema_enforcement_failed", "fit its reply")]
)
def test_claudes_other_endings_are_never_answers(provider, ending, error):
    with serving(provider, ending=ending) as (url, _), pytest.raises(CallFailed, match=error):
        ask(provider.spec, url)


@pytest.mark.parametrize("provider", [Gemini], indirect=True)
def test_a_temperature_that_geminis_package_drops_is_said_or_refused(provider):
    with serving(provider) as (url, _):
        assert "temperature was dropped" in ask("google_genai:gemini-3.6-flash", url)[1].notes[0]
        with pytest.raises(Stopped, match="You set temperature"):
            ask("google_genai:gemini-3.6-flash", url, temperature="0.5")


def test_a_providers_own_key_does_not_follow_it_to_another_address(provider, quiz):
    with FakeOpenAI(lambda _: "yes") as local, serving(provider) as (url, _):
        judged = ("--metric", "judge", "--judge", f"{provider.spec}@{url}")
        assert "--judge-arg api_key_env=NAME" in quiz(local.url, *judged, code=1).stderr
        quiz(local.url, *judged, "--judge-arg", f"api_key_env={provider.variables[0]}")


def test_a_chat_model_object_is_asked_with_its_own_settings(provider):
    from langchain.chat_models import init_chat_model

    with serving(provider) as (url, seen):
        chat_model = init_chat_model(provider.spec, base_url=url, temperature=0.5)
        model = open_agent_model(chat_model, ModelSettings())
        other = open_agent_model(init_chat_model(provider.spec, base_url=url, temperature=0), ModelSettings())
        request = CappedRequest(
            (Message("user", '{"text": "a"}'),), schema=BackTranslation.model_json_schema()
        )
        reply = asyncio.run(model.respond(request))
    assert json.loads(reply.text) == {"english": "a back-translation"} and seen[0][3] == 0.5
    assert model.address != other.address and KEY not in str(model.identity)


def test_an_object_with_no_structured_output_is_given_the_schema_in_its_prompt():
    from langchain_core.language_models import ParrotFakeChatModel

    request = CappedRequest((Message("user", "Go."),), schema=BackTranslation.model_json_schema())
    reply = asyncio.run(open_agent_model(ParrotFakeChatModel(), ModelSettings()).respond(request))
    assert reply.text.startswith("Go.") and '"english"' in reply.text
