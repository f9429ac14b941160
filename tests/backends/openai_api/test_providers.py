"""Each provider's refusals, met with no flags at an address that says nothing of who it is."""

import asyncio
import json
import re
from collections import Counter
from functools import partial

import pytest
from pydantic import BaseModel

from kobench.audio.sound import Sound
from kobench.backends.base import Message, ModelSettings, Request
from kobench.backends.openai_api.providers import PROVIDERS
from kobench.backends.specs import open_model
from kobench.core.cache import Cache
from kobench.core.errors import CallFailed
from kobench.core.scheduler import Limits, Scheduler
from kobench.curation.agents import Agents
from tests.evaluation.quizzes import tone_of
from tests.fakes import providers
from tests.fakes.agents import agents
from tests.fakes.openai_server import Completion, FakeOpenAI, Raw, Stream, http_error
from tests.support import ROOT, kobench, kobench_json, write_jsonl, write_tone

BOTH, TEXT = ("--conditions", "speech,text"), ("--conditions", "text")
JUDGED = ("--metric", "judge", "--judge", "openai:m")
KEYS = {"OPENAI_API_KEY": "model-key-0123", "JUDGE": "judge-key-4567"}


def yes(call):
    return "yes"


def number(call):
    return int(re.search(r"Question (\d+)", call.text)[1])


def test_the_manual_has_every_provider():
    page = (ROOT / "docs" / "servers.md").read_text(encoding="utf-8")
    assert all(f"| {provider.name} |" in page and provider.evidence for provider in PROVIDERS)


@pytest.mark.parametrize(
    "name", ["openai_audio", "vllm", "old_sglang", "ollama", "gemini", "openrouter", "dashscope"]
)
def test_both_conditions_run_with_no_flags_and_then_from_the_cache(quiz, name):
    with FakeOpenAI(getattr(providers, name)(yes)) as server:
        quiz(server.url, *BOTH)
        asked, notes = len(server.calls), quiz.record["notes"]
        quiz(server.url, *BOTH, "--max-calls", 0)
    assert quiz.scores == [100, 100] and (len(server.calls), quiz.record["notes"]) == (asked, notes)
    about = {(each["served_model"], each["output_tokens"], each.get("audio")) for each in quiz.predictions}
    assert about == {("m", 1, None)}


@pytest.mark.parametrize("name", ["openai_text", "vllm", "ollama", "llama_cpp", "gemini", "dashscope"])
def test_the_agents_run_with_no_flags_and_a_token_cap(tmp_path, name):
    source = write_jsonl(
        tmp_path / "rows.jsonl", [{"question": "Where is the old harbour?", "answer": "Busan"}]
    )
    command = ["curate", "--source", source, "--out", tmp_path / "build", "--tts", "espeak", "--asr", "none"]
    with FakeOpenAI(getattr(providers, name)(agents())) as server:
        built = kobench_json(*command, "--llm", f"openai:m@{server.url}")
    assert (built["items"], built["flagged"]) == (1, 0)
    assert all({"max_tokens", "max_completion_tokens"} & call.body.keys() for call in server.calls)
    assert not any("tools" in call.body for call in server.calls)
    record = (tmp_path / "build" / "build.json").read_text(encoding="utf-8")
    assert ("temperature was dropped" in record) == (name == "openai_text") and "output_tokens" in record


def test_a_refused_default_is_dropped_said_once_and_recorded(quiz):
    with FakeOpenAI(providers.openai_text(yes)) as server:
        said = quiz(server.url, *TEXT, "--max-tokens", 9, items=30).stderr
    assert said.count("temperature was dropped") == 1 and quiz.scores == [100]
    assert any("temperature was dropped" in note for note in quiz.record["notes"])
    assert len(server.calls) <= 30 + 2 * 8 and server.calls[-1].body["max_completion_tokens"] == 9


@pytest.mark.parametrize(
    "flags", [("--temperature", 0), ("--temperature", 0.5), ("--model-arg", "temperature=0")]
)
def test_a_refused_setting_of_the_users_is_an_error_even_with_replies_made_without_it(quiz, flags):
    with FakeOpenAI(providers.openai_text(yes)) as server:
        quiz(server.url, *TEXT)
        server.calls.clear()
        said = quiz(server.url, *TEXT, *flags, code=1).stderr
    assert "Only the default (1)" in said and all("temperature" in call.body for call in server.calls)


def test_a_refusal_that_only_quotes_a_setting_changes_no_other_request(quiz):
    def picky(call):
        return http_error(400, "Bad prompt: 'What temperature is it?'") if number(call) == 0 else "yes"

    with FakeOpenAI(picky) as server:
        quiz(server.url, *TEXT, "--concurrency", 1, code=1)
    assert all("temperature" in call.body for call in server.calls if number(call))


def test_refused_requests_count_toward_the_budget(quiz):
    with FakeOpenAI(providers.openai_text(yes)) as server:
        assert "--max-calls" in quiz(server.url, *TEXT, "--max-calls", 11, items=20, code=1).stderr
    assert len(server.calls) == 11


def test_a_seed_is_sent_unless_it_is_refused(quiz):
    sampled = (*TEXT, "--samples", 2, "--temperature", 1)
    with FakeOpenAI(providers.vllm(yes)) as server:
        quiz(server.url, *sampled, items=1)
    assert len({call.body.get("seed") for call in server.calls}) == 2
    with FakeOpenAI(providers.gemini(yes)) as server:
        assert quiz(server.url, *sampled).stderr.count("seed was dropped") == 1


@pytest.mark.parametrize(("stream", "seconds"), [("false", 0.5), ("true", 1)])
def test_vllm_omnis_speech_is_kept_and_is_not_read_as_text(tmp_path, stream, seconds):
    async def ask(url):
        model = open_model("openai:m", ModelSettings((url,), arguments={"voice": "Ethan", "stream": stream}))
        try:
            return await model.respond(Request((Message("user", "Yes?"),)))
        finally:
            await model.close()

    with FakeOpenAI(providers.vllm_omni(yes, write_tone(tmp_path / "a.wav").read_bytes())) as server:
        reply = asyncio.run(ask(server.url))
    assert (reply.text, Sound(reply.audio).load().seconds) == ("yes", seconds)
    assert server.calls[-1].body["voice"] == "Ethan"


@pytest.mark.parametrize(
    ("handler", "words"),
    [
        (providers.openai_text(yes), "either text or image_url"),
        (providers.vllm(yes, hears=False), "not a multimodal model"),
        (providers.llama_cpp(yes), "provide the mmproj"),
        (providers.ollama(yes), "Ollama says"),
        (lambda _: providers.GEMINI_BAD_KEY, "Check OPENAI_API_KEY"),
        (lambda _: providers.OPENAI_NO_CREDIT, "Add credit"),
        (lambda _: http_error(400, "m is not a valid model ID"), "Check the model's name"),
        (lambda _: http_error(403, "Country not supported"), "Country not supported"),
    ],
)
def test_a_wrong_key_name_or_modality_stops_at_the_first_reply(quiz, handler, words):
    with FakeOpenAI(handler) as server:
        server.capabilities = ["completion"]
        assert words in quiz(server.url, "--concurrency", 2, items=9, code=1).stderr
    assert len(server.calls) <= 4 and all(each["status"] == "error" for each in quiz.predictions)


@pytest.mark.parametrize("concurrency", [1, 32, 100])
def test_one_refusal_over_and_over_stops_within_forty_requests(quiz, monkeypatch, concurrency):
    monkeypatch.setattr("kobench.core.outages._FIRST_WAVE_SECONDS", 60)
    with FakeOpenAI(lambda call: http_error(400, "No sounds on Sundays") if call.audio else "yes") as server:
        for _ in range(2):
            server.calls.clear()
            said = quiz(server.url, *BOTH, "--concurrency", concurrency, items=60, code=1).stderr
            assert "No sounds on Sundays" in said.splitlines()[-1]
            assert sum(bool(call.audio) for call in server.calls) <= 40


@pytest.mark.parametrize("concurrency", [1, 8, 100])
def test_audio_and_text_share_the_forty(quiz, monkeypatch, concurrency):
    monkeypatch.setattr("kobench.core.outages._FIRST_WAVE_SECONDS", 60)
    with FakeOpenAI(lambda _: http_error(400, "Closed on Sundays")) as server:
        assert (
            "Closed on Sundays"
            in quiz(server.url, *BOTH, "--concurrency", concurrency, items=60, code=1).stderr
        )
    assert len(server.calls) <= 40


@pytest.mark.parametrize("concurrency", [1, 8, 32])
def test_a_server_that_closes_mid_run_stops_it_within_forty_requests(quiz, concurrency):
    replies = iter(["yes"] * 50)
    with FakeOpenAI(lambda _: next(replies, http_error(400, "Closed on Sundays"))) as server:
        said = quiz(server.url, *BOTH, "--concurrency", concurrency, items=120, code=1).stderr
    assert "Closed on Sundays" in said.splitlines()[-1] and len(server.calls) <= 50 + 40


@pytest.mark.parametrize("concurrency", [1, 8])
def test_a_block_of_refused_items_under_two_conditions_is_no_closed_server(quiz, concurrency):
    def reply(call):
        asked = tone_of(call) - 100 if call.audio else number(call)
        return http_error(413, "Too large") if 20 <= asked < 45 else "yes"

    with FakeOpenAI(reply) as server:
        quiz(server.url, *BOTH, "--concurrency", concurrency, items=60, seconds=1, code=1)
    assert Counter(each["status"] for each in quiz.predictions) == {"ok": 70, "error": 50}
    assert len(server.calls) == 120 + 1


def test_items_that_are_always_refused_do_not_keep_a_rerun_from_the_rest(quiz):
    with FakeOpenAI(lambda call: http_error(413, "Too large") if number(call) < 40 else "yes") as server:
        for _ in range(2):
            quiz(server.url, *TEXT, items=60, code=1)
    assert [each["status"] for each in quiz.predictions] == ["error"] * 40 + ["ok"] * 20


@pytest.mark.parametrize("provider", [providers.openrouter, providers.gemini])
def test_a_moderation_block_fails_its_item_alone(quiz, provider):
    with FakeOpenAI(provider(yes, blocks=lambda call: number(call) < 45)) as server:
        quiz(server.url, *TEXT, items=50, code=1)
    assert [each["status"] for each in quiz.predictions] == ["error"] * 45 + ["ok"] * 5
    assert len(server.calls) == 50 and re.search("moderation|content filter", quiz.predictions[0]["error"])


def test_a_throttle_is_waited_out_and_an_empty_account_is_not(quiz, monkeypatch):
    monkeypatch.setattr("kobench.backends.openai_api.providers._QUOTA_PAUSE", 0.5)
    unexplained = http_error(429, "Over quota", "insufficient_quota")
    for throttle, refusals in [(providers.DASHSCOPE_THROTTLE, 20), (unexplained, 1)]:
        errors = iter([throttle] * refusals)
        with FakeOpenAI(lambda _, errors=errors: next(errors, "yes")) as server:
            quiz(server.url)
        assert quiz.scores == [100]
    with FakeOpenAI(lambda _: unexplained) as server:
        assert "Add credit" in quiz(server.url, items=60, code=1).stderr
    assert len(server.calls) <= 40


@pytest.mark.parametrize(
    "reply", [Completion(None, "length"), Stream([{"reasoning": "Hm"}], "length"), providers.OPENAI_CUT_OFF]
)
def test_a_reply_cut_off_before_any_text_is_scored_and_cached(quiz, reply):
    flags = ("--model-arg", f"stream={isinstance(reply, Stream)}")
    with FakeOpenAI(lambda _: reply) as server:
        for _ in range(2):
            quiz(server.url, *flags)
    assert (len(server.calls), quiz.scores) == (3, [0]) and all(
        each["truncated"] for each in quiz.predictions
    )


def test_a_model_that_changes_behind_its_name_is_announced(quiz):
    def replaced(call):
        return Raw(json.dumps(Completion("yes").body() | {"model": f"m-{2025 + number(call) // 2}"}))

    with FakeOpenAI(replaced) as server:
        said = quiz(server.url, *TEXT).stderr
    assert said.count("changed within this run") == 1 and "m-2025" in said and "m-2026" in said


@pytest.mark.parametrize(
    ("model", "seconds", "warning"),
    [
        ("Qwen2-Audio-7B", 30, None),
        ("Qwen2-Audio-7B", 31, "only the first 30"),
        ("m", 820, "larger than 25 MB"),
    ],
)
def test_a_clip_past_a_known_limit_is_announced(quiz, model, seconds, warning):
    with FakeOpenAI(yes, keep_calls=False) as server:
        said = quiz(server.url, model=f"openai:{model}", items=1, seconds=seconds).stderr
    assert warning in said if warning else "Some clips" not in said


def test_each_role_has_its_own_server_key_and_settings(quiz):
    with FakeOpenAI(yes) as local, FakeOpenAI(lambda _: "Score: 1") as hosted:
        own = (f"base_url={hosted.url}", "api_key_env=JUDGE", "temperature=1", "max_tokens=50")
        flags = [part for each in own for part in ("--judge-arg", each)]
        said = quiz(local.url, *JUDGED, *flags, "--max-tokens", 7, env=KEYS).stderr

    def seen(server):
        return {
            (each.headers["Authorization"], each.body["temperature"], each.body["max_tokens"])
            for each in server.calls
        }

    assert seen(local) == {("Bearer model-key-0123", 0, 7)} and seen(hosted) == {
        ("Bearer judge-key-4567", 1, 50)
    }
    assert not any(b"judge-key" in path.read_bytes() for path in quiz.out.iterdir() if path.is_file())
    assert "changed within" not in said


def test_an_argument_that_is_not_sent_is_named_and_a_key_is_not_one(quiz):
    with FakeOpenAI(yes) as server:
        assert "not sent the argument top_p" in quiz(server.url, "--model-arg", "top_p=0.5").stderr
        assert "api_key_env" in quiz(server.url, "--model-arg", "api_key=secret", code=2).stderr


def test_each_part_of_a_cascade_has_its_own_server_and_key(quiz):
    with FakeOpenAI(transcription=lambda _: "language English<asr_text>Yes?") as ears, FakeOpenAI(yes) as llm:
        flags = ("--model-arg", f"asr.base_url={ears.url}", "--model-arg", "api_key_env=JUDGE")
        quiz(llm.url, *flags, model="cascade:openai:gpt-transcribe+openai:m", env=KEYS)
    assert {call.headers["Authorization"] for call in ears.calls} == {"Bearer none"}
    assert {call.headers["Authorization"] for call in llm.calls} == {"Bearer judge-key-4567"}
    assert (ears.calls[-1].body["languages[]"], llm.calls[-1].text) == ("en", "Yes?")


def test_a_judges_wrong_key_shows_before_the_model_is_asked_and_is_not_printed(quiz):
    refusal = http_error(401, "Incorrect API key provided: judge-key-4567, or jud*******4567.")
    with FakeOpenAI(yes) as local, FakeOpenAI(lambda _: refusal) as hosted:
        flags = ("--judge-arg", f"base_url={hosted.url}", "--judge-arg", "api_key_env=JUDGE")
        said = quiz(local.url, *JUDGED, *flags, env=KEYS, code=1).stderr
    assert (len(local.calls), len(hosted.calls)) == (0, 1) and "Check JUDGE" in said and "4567" not in said


@pytest.mark.parametrize("wrong", ["llm", "critic-llm", "tts", "asr", "labeller"])
def test_any_roles_wrong_name_shows_before_a_build_spends(tmp_path, wrong):
    rows = [{"question": f"What follows {number}?", "answer": "more"} for number in range(20)]
    speech = write_tone(tmp_path / "speech.wav").read_bytes()

    def serving(answer, call):
        return http_error(404, "No such model") if call.body["model"] == wrong else answer(call)

    answers = (lambda call: agents()(call) if call.schema else "OK", lambda _: speech, yes)
    roles = [
        part
        for role in ("llm", "critic-llm", "tts", "asr", "labeller")
        for part in (f"--{role}", f"openai:{role}")
    ]
    command = ["curate", "--source", write_jsonl(tmp_path / "rows.jsonl", rows), "--out", tmp_path / "build"]
    with FakeOpenAI(*(partial(serving, answer) for answer in answers)) as server:
        assert "No such model" in kobench(*command, *roles, "--base-url", server.url, code=1).stderr
    assert sum(call.body["model"] != wrong for call in server.calls) <= 5


class Word(BaseModel):
    word: str


def ask_agent(handler, about="question", **arguments):
    """The word, or the failure, and each request's token cap."""

    async def once(url, scheduler):
        team = Agents("openai:m", ModelSettings((url,)).for_role("llm", arguments), scheduler)
        try:
            return (await team.ask("translate", {about: "sea"}, Word)).word
        except CallFailed as error:
            return str(error)
        finally:
            await team.close()

    with FakeOpenAI(handler) as server, Cache() as cache:
        outcome = asyncio.run(once(server.url, Scheduler(cache, Limits(first_wait=0.001))))
    return outcome, [call.body["max_tokens"] for call in server.calls]


def needing(tokens, cut_off):
    return lambda call: (
        {"word": "바다"} if call.body["max_tokens"] >= tokens else Completion(cut_off, "length")
    )


def test_an_agent_gets_more_room_to_write_or_reason_and_none_to_loop():
    prose = (ROOT / "LICENSE").read_text()[300:1300]
    assert ask_agent(needing(900, prose)) == ("바다", [256, 1024])
    assert ask_agent(needing(900, prose), about="item")[1] == [256]
    assert ask_agent(needing(5000, None)) == ("바다", [256, 8448])
    assert ask_agent(needing(5000, f"<think>{prose}")) == ("바다", [256, 8448])
    assert ask_agent(needing(900, "and the sea " * 90)) == (
        "It ran on until the token limit. The model may be too weak for this.",
        [256],
    )
    assert ask_agent(needing(900, None), max_tokens="50") == (
        "The reply was cut off at the token limit.",
        [50] * 4,
    )
    assert ask_agent(providers.vllm(needing(2000, None), context=4096)) == ("바다", [256, 8448, 2112])


def test_a_schema_that_is_refused_or_ignored_goes_in_the_prompt():
    def ignoring(call):
        return {"word": "바다"} if '"word"' in call.messages[0]["content"] else "바다"

    def refusing(call):
        return http_error(400, "This response_format type is unavailable") if call.schema else ignoring(call)

    assert ask_agent(ignoring) == ask_agent(refusing) == ("바다", [256, 256])


def test_a_refusal_is_met_in_other_words_too(quiz):
    def handler(call):
        sent = json.dumps(call.body)
        if "input_audio" not in sent and "modalities" not in sent:
            return http_error(400, "Either side has to include audio.")
        return (
            http_error(400, "data must be a URL") if "input_audio" in sent and "data:" not in sent else "yes"
        )

    with FakeOpenAI(handler) as server:
        quiz(server.url, "--conditions", "speech,text")
    assert quiz.scores == [100, 100]


def test_a_403_for_the_first_item_is_not_taken_for_a_wrong_key(quiz):
    with FakeOpenAI(lambda call: "yes" if number(call) else http_error(403, "Unsafe input.")) as server:
        quiz(server.url, *TEXT, "--concurrency", 1, code=1)
    assert [each["status"] for each in quiz.predictions] == ["error", "ok", "ok"]
