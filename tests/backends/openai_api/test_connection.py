"""Chat bodies are streamed through the SDK. They must say what its own methods say, and reach as far."""

import asyncio
import base64
import json
import ssl

import openai
import pytest
import trustme

from kobench.audio.sound import Sound
from kobench.backends.base import Message, ModelSettings, Request
from kobench.backends.specs import open_model
from kobench.core.errors import Stopped, TryAgain
from tests.fakes.openai_server import FakeOpenAI, Raw, Stream
from tests.support import write_tone

QUESTION = Request((Message("user", '수도는 "어디"?\n'),))


def ask(url, request=QUESTION, spec="openai:m", **arguments):
    async def once():
        model = open_model(spec, ModelSettings((url,), arguments=arguments))
        try:
            return await model.respond(request)
        finally:
            await model.close()

    return asyncio.run(once())


def events(*lines):
    return Raw("".join(lines), content_type="text/event-stream")


def delta(text, finish_reason=None):
    return json.dumps({"choices": [{"delta": {"content": text}, "finish_reason": finish_reason}]})


@pytest.mark.parametrize("login", ["", "name:p%40ss@"])
def test_a_request_is_the_one_that_the_openai_client_sends(monkeypatch, login):
    for name, value in {"API_KEY": "sk-test", "ORG_ID": "org-1", "PROJECT_ID": "proj-1"}.items():
        monkeypatch.setenv(f"OPENAI_{name}", value)
    with FakeOpenAI(lambda call: "서울") as server:
        url = server.url.replace("//", f"//{login}")
        assert ask(url).text == "서울"
        with openai.OpenAI(base_url=url) as client:
            messages = [{"role": "user", "content": QUESTION.messages[0].text}]
            client.chat.completions.create(model="m", messages=messages, temperature=0)
    ours, theirs = server.calls
    assert (ours.route, ours.body) == (theirs.route, theirs.body)
    sent = [{name.lower(): value for name, value in call.headers.items()} for call in server.calls]
    for name in ("authorization", "openai-organization", "openai-project", "content-type", "accept"):
        assert sent[0][name] == sent[1][name]


def test_a_query_in_the_address_stays_after_the_route():
    with FakeOpenAI(lambda call: call.query["api-version"]) as server:
        assert ask(f"{server.url}?api-version=2026-01").text == "2026-01"


def test_a_long_clip_arrives_whole(tmp_path, recwarn):
    clip = write_tone(tmp_path / "long.wav", seconds=60)
    with FakeOpenAI(lambda call: str(len(call.samples[0]))) as server:
        assert ask(server.url, Request((Message("user", audio=Sound(clip)),))).text == "960000"
    assert not [each for each in recwarn if "large body" in str(each.message)]


def test_a_proxy_is_used_unless_the_server_is_exempt(monkeypatch):
    with FakeOpenAI(lambda call: "direct") as server, FakeOpenAI(lambda call: "proxied") as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        assert ask(server.url).text == "proxied"
        monkeypatch.setenv("no_proxy", "localhost, 127.0.0.1")
        assert ask(server.url).text == "direct"


def test_a_redirect_to_another_server_is_followed_without_the_key(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test")
    with FakeOpenAI(lambda call: "moved") as other:
        redirect = Raw("", 307, {"Location": f"{other.url}/chat/completions"})
        with FakeOpenAI(lambda call: redirect) as server:
            assert ask(server.url).text == "moved"
    assert "Authorization" in server.calls[0].headers and "Authorization" not in other.calls[0].headers


@pytest.mark.parametrize("spec", ["openai:m", "openai-asr:m"])
def test_a_certificate_is_checked_and_an_authority_can_be_named(monkeypatch, tmp_path, spec):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    request = Request((Message("user", audio=Sound(write_tone(tmp_path / "clip.wav"))),))
    with FakeOpenAI(lambda call: "safe", transcription=lambda call: "safe", tls=tls) as server:
        with pytest.raises(Stopped, match=r"not trusted.*SSL_CERT_FILE"):
            ask(server.url, request, spec)
        assert not server.calls
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
        assert ask(server.url, request, spec).text == "safe"


def test_every_legal_way_to_write_events_is_read():
    split = delta("울").replace(", ", ",\ndata: ", 1)
    reply = events(
        ": still there\n\n",
        f"event: message\r\nid: 1\r\ndata:{delta('서')}\r\n\r\n",
        f"data: {split}\n\n",
        f"data: {delta('', 'stop')}\n\ndata: [DONE]\n\n",
    )
    with FakeOpenAI(lambda call: reply) as server:
        assert ask(server.url, stream="true").text == "서울"


def test_one_event_can_hold_a_minute_of_audio():
    audio = {"data": base64.b64encode(b"\x01\x10" * 24_000 * 60).decode(), "transcript": "네"}
    with FakeOpenAI(lambda call: Stream([{"audio": audio}])) as server:
        assert Sound(ask(server.url, stream="true", voice="alloy").audio).load().seconds == 60


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ('data: {"error": {"message": "out of memory"}}\n\n', "reported an error: out of memory"),
        (f"data: {delta('울', 'stop')[:-9]}", "ended before the reply did"),
        ("data: [DONE]\n\n", "ended before the reply did"),
        ("data: <html>\n\n", "not a chat completion"),
    ],
)
def test_half_a_streamed_reply_is_never_an_answer(last, message):
    reply = events(f"data: {delta('서')}\n\n", last)
    with FakeOpenAI(lambda call: reply) as server, pytest.raises(TryAgain, match=message):
        ask(server.url, stream="true")
