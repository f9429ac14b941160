import asyncio

import pytest

from kobench.audio.sound import Sound
from kobench.backends.base import Message, ModelSettings, Request
from kobench.backends.specs import open_model
from kobench.core.errors import CallFailed, InputError, RateLimited, TryAgain
from tests.fakes.realtime_server import FakeRealtime
from tests.support import write_tone

MODEL = "openai:gpt-realtime-2.1"


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-realtime")


def ask(server, *messages, **arguments):
    async def once():
        model = open_model(
            "openai-realtime:m", ModelSettings((server.url,), max_tokens=9, arguments=arguments)
        )
        try:
            return await model.respond(Request(messages or (Message("user", "Yes?"),)))
        finally:
            await model.close()

    return asyncio.run(once())


def test_it_is_evaluated_under_speech_and_text(quiz):
    with FakeRealtime(lambda _: "yes") as server:
        said = quiz(server.url, "--conditions", "speech,text", model=MODEL).stderr
    assert quiz.scores == [100, 100] and said.count("takes no temperature") == 1
    assert (
        sorted(type(turn).__name__ for each in server.sessions for _, turn in each.turns)
        == ["bytes"] * 3 + ["str"] * 3
    )
    assert {(each["served_model"], each["input_tokens"]) for each in quiz.predictions} == {
        ("gpt-realtime-2.1-2026", 7)
    }


def test_a_dialogue_arrives_in_order_at_24_khz_and_the_reply_is_spoken(tmp_path):
    clip = Sound(write_tone(tmp_path / "clip.wav", seconds=30))
    dialogue = [("system", "Be brief."), ("user", "안녕"), ("assistant", "네"), ("user", "Answer it.", clip)]
    with FakeRealtime(lambda _: "서울") as server:
        reply = ask(server, *(Message(*turn) for turn in dialogue), voice="marin")
    (session,) = server.sessions
    turns = [(role, len(turn) / 48_000 if isinstance(turn, bytes) else turn) for role, turn in session.turns]
    assert turns == [("user", "안녕"), ("assistant", "네"), ("user", 30), ("user", "Answer it.")]
    assert (session.settings["instructions"], session.settings["max_output_tokens"]) == ("Be brief.", 9)
    assert (reply.text, Sound(reply.audio).load().seconds) == ("서울", 1) and reply.first_audio_latency > 0


def test_a_reply_cut_off_is_a_reply():
    with FakeRealtime(
        lambda _: {"status": "incomplete", "status_details": {"reason": "max_output_tokens"}}
    ) as server:
        reply = ask(server)
    assert (reply.text, reply.truncated) == ("", True)


@pytest.mark.parametrize(
    ("ending", "error"),
    [
        (None, TryAgain),
        ({"status": "cancelled"}, TryAgain),
        ({"status": "failed", "status_details": {"error": {"type": "server_error"}}}, TryAgain),
        ({"status": "failed", "status_details": {"error": {"code": "rate_limit_exceeded"}}}, RateLimited),
        ({"status": "incomplete", "status_details": {"reason": "content_filter"}}, CallFailed),
    ],
)
def test_an_unfinished_response_is_never_an_answer(ending, error):
    with FakeRealtime(lambda _: ending) as server, pytest.raises(CallFailed) as raised:
        ask(server)
    assert raised.type is error


def test_a_wrong_key_or_setting_stops_the_run(quiz):
    with FakeRealtime(lambda _: "yes") as server:
        assert (
            "key was refused"
            in quiz(server.url, model=MODEL, env={"OPENAI_API_KEY": "sk-wrong"}, code=1).stderr
        )
        assert "no temperature" in quiz(server.url, "--temperature", 0, model=MODEL, code=2).stderr
        assert (
            "You set top_k"
            in quiz(server.url, "--model-arg", 'extra_body={"top_k": 1}', model=MODEL, code=1).stderr
        )


def test_a_preamble_is_not_part_of_the_reply():
    items = [
        {
            "type": "message",
            "role": "assistant",
            "phase": phase,
            "content": [{"type": "output_text", "text": text}],
        }
        for phase, text in [("commentary", "Is it A? Let me think."), ("final_answer", "B")]
    ]
    with FakeRealtime(lambda _: {"output": items}) as server:
        assert ask(server).text == "B"


def test_a_cap_that_the_api_does_not_take_is_refused_at_once():
    with pytest.raises(InputError, match="at most 4096"):
        open_model(MODEL, ModelSettings(max_tokens=5000))
