"""What each service is documented to do beyond refusing: run on, bill audio, throttle, end a reply early."""

import asyncio
import json

import pytest

from kobench.audio.sound import Sound
from kobench.backends.base import Message, ModelSettings, Request
from kobench.backends.openai_api.providers import provider_at
from kobench.backends.specs import open_model
from kobench.core.errors import InputError, RateLimited, Stopped, TryAgain
from tests.fakes import providers
from tests.fakes.openai_server import Completion, FakeOpenAI, Raw
from tests.support import ROOT, write_tone

QUESTION = Request((Message("user", "Why?"),))
WORDS = (ROOT / "LICENSE").read_text().split()
TOKENS_A_WORD = 9


def ask(handler, request=QUESTION, spec="openai:m", times=1, **arguments):
    """The last reply, and the server's calls."""

    async def run(url):
        model = open_model(spec, ModelSettings((url,)).for_role("model", arguments))
        try:
            return [await model.respond(request) for _ in range(times)][-1]
        finally:
            await model.close()

    with FakeOpenAI(handler, transcription=handler) as server:
        return asyncio.run(run(server.url)), server.calls


def speaking(words, runs_on=False):
    """An audio model that says these words. If it `runs_on`, noise then fills whatever cap it has."""

    def handle(call):
        if "audio" not in call.body:
            return providers.openai_audio(None)(call)
        cap = call.body.get("max_tokens", 16_384)
        is_cut = runs_on or len(words) * TOKENS_A_WORD > cap
        said = " ".join(words[: cap // TOKENS_A_WORD])
        body = Completion(said, "length" if is_cut else "stop", audio=providers.SPEECH).body()
        tokens = cap if is_cut else len(words) * TOKENS_A_WORD
        body["usage"] = {"prompt_tokens": 5, "completion_tokens": tokens}
        body["usage"]["completion_tokens_details"] = {"audio_tokens": tokens - 2}
        return Raw(json.dumps(body))

    return handle


def test_speech_that_runs_on_is_cut_and_its_words_are_a_whole_answer():
    reply, _ = ask(speaking(["Paris"], runs_on=True))
    assert (reply.text, reply.truncated, reply.output_tokens) == ("Paris", False, 2048)


@pytest.mark.parametrize(
    ("count", "caps"), [(200, [2048]), (700, [2048, 8192]), (1200, [2048, 8192, 16_384])]
)
def test_a_long_spoken_answer_is_never_cut_and_all_its_tokens_are_counted(count, caps):
    reply, calls = ask(speaking(WORDS[:count]))
    assert reply.text.split() == WORDS[:count] and not reply.truncated
    assert [call.body["max_tokens"] for call in calls[1:]] == caps
    assert reply.output_tokens == sum(caps[:-1]) + count * TOKENS_A_WORD
    assert reply.output_audio_tokens == reply.output_tokens - 2 * len(caps)


def test_words_that_loop_get_no_more_room_and_the_users_own_cap_holds():
    reply, calls = ask(speaking(["and", "so", "on"] * 2000))
    assert reply.truncated and len(calls) == 2
    reply, calls = ask(speaking(WORDS), max_tokens="90")
    assert reply.truncated and calls[-1].body["max_tokens"] == 90


def test_a_benchmarks_cap_leaves_room_for_the_same_words_when_they_are_spoken():
    request = Request(QUESTION.messages, benchmark_max_tokens=256)
    assert ask(lambda _: "yes", request)[1][0].body["max_tokens"] == 256
    assert not ask(speaking(WORDS[:190]), request)[0].truncated


@pytest.mark.parametrize(
    ("spec", "speaks_first"), [("openai:Qwen/Qwen3-Omni-30B", False), ("openai:m", True)]
)
def test_vllm_omni_is_told_not_to_speak(tmp_path, spec, speaks_first):
    handler = providers.vllm_omni(lambda _: "yes", write_tone(tmp_path / "a.wav").read_bytes())
    reply, calls = ask(handler, spec=spec, times=2)
    assert [call.body.get("modalities") for call in calls] == [None if speaks_first else ["text"], ["text"]]
    assert (reply.text, reply.audio) == ("yes", None)


def test_dashscope_is_known_at_its_new_addresses_and_is_asked_for_wav():
    assert provider_at("ws-1.ap-southeast-1.maas.aliyuncs.com").name == "DashScope"
    _, calls = ask(providers.dashscope(lambda _: "yes"), voice="Cherry")
    assert calls[-1].body["audio"] == {"voice": "Cherry", "format": "wav"}


def test_geminis_pause_is_read_from_the_body_and_a_days_quota_stops():
    with pytest.raises(RateLimited) as raised:
        ask(lambda _: providers.gemini_quota("GenerateRequestsPerMinutePerProjectPerModel", 41.5))
    assert raised.value.retry_after == 41.5
    with pytest.raises(Stopped, match="day's quota"):
        ask(lambda _: providers.gemini_quota("GenerateRequestsPerDayPerProjectPerModel-FreeTier", 41.5))


def test_geminis_pause_is_waited_out(quiz):
    refusals = iter([providers.gemini_quota("GenerateRequestsPerMinutePerProjectPerModel", 0.5)])
    with FakeOpenAI(lambda _: next(refusals, "yes")) as server:
        quiz(server.url, items=1)
    assert server.calls[1].at - server.calls[0].at >= 0.5


@pytest.mark.parametrize("reason", ["length", "model_length", "max_tokens", "MAX_TOKENS"])
def test_other_words_for_a_cut_off_reply(reason):
    assert ask(lambda _: Completion("The answer is", reason))[0].truncated


@pytest.mark.parametrize("reason", ["abort", "aborted", "cancelled", "error", "insufficient_system_resource"])
def test_an_aborted_reply_is_never_an_answer(reason):
    with pytest.raises(TryAgain, match=reason):
        ask(lambda _: Completion("The answer is", reason))


def test_gpt_transcribe_names_the_language_without_verbose_json_and_does_not_translate(tmp_path):
    heard = (Message("user", audio=Sound(write_tone(tmp_path / "a.wav"))),)
    body = {"text": "안녕", "languages": [{"code": "ko"}]}
    body["usage"] = {"input_tokens": 14, "output_tokens": 3, "input_token_details": {"audio_tokens": 10}}
    reply, calls = ask(lambda _: body, Request(heard, task="identify_language"), "openai:gpt-transcribe")
    assert (reply.text, reply.input_audio_tokens, calls[0].body["response_format"]) == ("ko", 10, "json")
    with pytest.raises(InputError, match="cascade:"):
        ask(lambda _: body, Request(heard, "ko", "translate"), "openai:gpt-transcribe")
