import asyncio
import shutil
import socket
from contextlib import nullcontext

import espeakng_loader
import numpy as np
import pytest

from kobench.audio.clip import Clip
from kobench.audio.measure import pitch
from kobench.backends.base import Voice
from kobench.backends.edge import EdgeTts
from kobench.backends.espeak import Espeak, synthesize
from kobench.backends.voices import require_readable
from kobench.core.cache import Cache
from kobench.core.errors import CallFailed, InputError, RateLimited, TryAgain, Unreachable
from kobench.core.scheduler import Limits, Scheduler
from tests.fakes.edge_server import EdgeCall, FakeEdge, espeak_speech
from tests.fakes.openai_server import FakeOpenAI
from tests.support import kobench, write_jsonl

VOICE = "ko-KR-SunHiNeural"


def test_espeak_repeats_itself_whatever_ran_before_or_beside():
    async def speak_all(texts):
        return await asyncio.gather(*(Espeak().speak(text, "ko", "ko+f3") for text in texts))

    first = synthesize("안녕하세요", "ko+f3")
    synthesize("Something else entirely", "en-us+m3", 1.4)
    clips = asyncio.run(speak_all(["안녕하세요", "반갑습니다"] * 4))
    assert all(np.array_equal(first.samples, clip.samples) for clip in clips[::2])


@pytest.mark.parametrize("language", ["ko", "en", "ja", "es", "zh", "fr", "pt", "de", "vi"])
def test_espeak_voices_sound_like_their_gender(language):
    for voice in Espeak().voices(language):
        assert (pitch(synthesize("1 2 3", voice.name)) > 150) == (voice.gender == "female")


def test_espeak_speed_changes_the_length():
    slow, usual = (synthesize("오늘은 날씨가 맑습니다", "ko+m3", speed).seconds for speed in (0.8, 1))
    assert slow / usual == pytest.approx(1.25, abs=0.1)


@pytest.mark.parametrize("sign", ["<", "&", "[[", "\0", "\x01", "<break>", "\ud800"])
def test_espeak_reads_on_past_markup(sign):
    plain = synthesize("one elephant seventeen", "en-us+m3").seconds
    assert synthesize(f"one {sign} elephant seventeen", "en-us+m3").seconds > plain - 0.1


def test_espeak_reads_kanji():
    assert np.array_equal(synthesize("学校", "ja+f3").samples, synthesize("ガッコー", "ja+f3").samples)


def test_espeak_works_from_a_deep_folder(tmp_path, monkeypatch):
    expected = synthesize("hello", "en-us")
    deep = tmp_path / ("d" * 200) / ("e" * 100) / "espeak-ng-data"
    shutil.copytree(espeakng_loader.get_data_path(), deep, ignore=shutil.ignore_patterns("[!e]*_dict"))
    monkeypatch.setattr(espeakng_loader, "get_data_path", lambda: str(deep))
    assert np.array_equal(synthesize("hello", "en-us").samples, expected.samples)


def test_espeak_never_falls_back_to_another_voice():
    with pytest.raises(InputError, match="no voice for 'xx'"):
        Espeak().voices("xx")
    with pytest.raises(InputError, match="no voice named"):
        synthesize("hello", "en-us+nobody")
    with pytest.raises(CallFailed, match="no words"):
        synthesize(" ?! ", "ko+f3")


@pytest.fixture
def server(monkeypatch):
    with FakeEdge() as fake:
        monkeypatch.setenv("KOBENCH_EDGE_URL", fake.url)
        yield fake


def speak(text="안녕하세요, 반갑습니다", voice=VOICE, speed=1.0):
    return asyncio.run(EdgeTts().speak(text, "ko", voice, speed))


def test_edge_sends_the_text_as_it_is(server):
    call = EdgeCall("3 < 5 & </prosody> 맞나요?", VOICE, 0.9)
    clip = speak(call.text, speed=0.9)
    assert server.calls == [call]
    assert clip.seconds == pytest.approx(espeak_speech(call).seconds, abs=0.1)


@pytest.mark.parametrize("fault", ["truncate", "drop", "no_audio", "garbage", "bad_frame"])
def test_edge_never_takes_a_broken_stream_for_speech(server, fault):
    server.fault = lambda call: fault
    with pytest.raises(TryAgain):
        speak()


@pytest.mark.parametrize(
    "text", ["긴 문장입니다. " * 500, "가" * 3000, "a&b " * 1200], ids=["sentences", "solid", "escaped"]
)
def test_edge_checks_every_piece_of_a_long_text(server, text):
    server.speech = lambda call: Clip.silence(1)
    assert speak(text).seconds == pytest.approx(3, abs=0.3)
    assert "".join(call.text for call in server.calls).replace(" ", "") == text.replace(" ", "")
    server.calls.clear()
    server.fault = lambda call: "truncate" if len(server.calls) == 1 else None
    with pytest.raises(TryAgain, match="ended before"):
        speak(text)


@pytest.mark.parametrize(
    ("status", "error"), [(429, RateLimited), (500, TryAgain), (503, RateLimited), (403, Unreachable)]
)
def test_edge_refused_handshakes(server, status, error):
    server.refuse = lambda number: status
    with pytest.raises(error, match=f"HTTP {status}") as caught:
        speak()
    assert caught.type is error


def test_edge_stalls_are_ended_and_retried_by_the_scheduler(server, tmp_path):
    server.fault = lambda call: "stall" if len(server.calls) == 1 else None
    edge = EdgeTts()

    async def attempt():
        return (await edge.speak("안녕하세요", "ko", VOICE)).seconds

    with Cache(tmp_path / "cache.sqlite") as cache:
        seconds = asyncio.run(
            Scheduler(cache, Limits(timeout=1.5, first_wait=0)).call(edge.lane, "key", attempt)
        )
    assert len(server.calls) > 1
    assert seconds == pytest.approx(espeak_speech(server.calls[0]).seconds, abs=0.1)


def test_edge_out_of_reach_suggests_espeak(monkeypatch):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        monkeypatch.setenv("KOBENCH_EDGE_URL", f"ws://127.0.0.1:{not_listening.getsockname()[1]}/")
        with pytest.raises(Unreachable, match="--tts espeak"):
            speak()


def test_edge_makes_no_call_for_bad_input(server):
    with pytest.raises(CallFailed, match="no words"):
        speak(" … ")
    with pytest.raises(InputError, match="not an Edge voice"):
        speak(voice="Sunny")
    with pytest.raises(InputError, match="'xx'"):
        EdgeTts().voices("xx")
    assert server.handshakes == 0


def test_another_servers_audio_is_not_cached_as_the_services(server, monkeypatch):
    elsewhere = EdgeTts().identity
    monkeypatch.delenv("KOBENCH_EDGE_URL")
    assert EdgeTts().identity != elsewhere


@pytest.mark.parametrize(
    ("language", "texts", "is_readable"),
    [
        ("ja", [], False),
        ("ja", ["猫の足は何本ありますか？"], False),
        ("ja", ["ねこの あしは なんぼん ですか"], True),
        ("en", ["สวัสดีครับ"], False),
        ("ko", ["대한민국의 수도는 어디이며 漢 자는 무슨 뜻입니까?"], True),
        ("zh", ["学校在哪里"], True),
        ("vi", [], True),
    ],
)
def test_a_voice_that_cannot_read_the_script_is_refused(language, texts, is_readable):
    with nullcontext() if is_readable else pytest.raises(InputError, match="cannot read this script"):
        require_readable(Espeak(), language, texts)


def test_a_voice_that_the_user_names_is_checked_too():
    with pytest.raises(InputError, match=r"its voice ja\+m3 has no sound"):
        require_readable(Espeak(), "ja", voices=[Voice("ja+m3")])
    require_readable(Espeak(), "zh", voices=[Voice("yue+m3")])


@pytest.mark.parametrize("language", ["ar", "de", "el", "hi", "ko", "ru", "sw", "ta", "th", "tr", "zh"])
def test_espeak_is_not_refused_for_a_script_that_it_reads(language):
    require_readable(Espeak(), language)
    assert Espeak().voices(language)


def test_a_build_stops_before_its_first_call_if_the_voice_cannot_read(tmp_path):
    source = write_jsonl(tmp_path / "source.jsonl", [{"question": "Where is the school?", "answer": "Here"}])
    how = (
        "--source",
        source,
        "--language",
        "ja",
        "--tts",
        "espeak",
        "--asr",
        "none",
        "--out",
        tmp_path / "b",
    )
    with FakeOpenAI() as agents:
        done = kobench("curate", *how, "--llm", f"openai:m@{agents.url}", code=2)
    assert "cannot read this script" in done.stderr and agents.calls == []


def test_edge_sending_no_audio_is_a_throttle(server):
    server.fault = lambda call: "no_audio"
    with pytest.raises(RateLimited):
        speak()
