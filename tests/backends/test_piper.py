import asyncio
import json
from importlib.util import find_spec

import pytest

from kobench.audio.measure import clip_faults
from kobench.backends import piper
from kobench.backends.piper import Piper, PiperModel
from kobench.backends.voices import best_offline_voice, require_readable, voice_licence
from kobench.core.builds import Build
from kobench.core.errors import InputError, MissingExtra
from tests.support import kobench, write_jsonl

ENGLISH = "en_US-ljspeech-medium"
pytestmark = [pytest.mark.model, pytest.mark.skipif(not find_spec("piper"), reason="needs the [piper] extra")]


@pytest.fixture
def own_korean(tmp_path):
    """The English weights, declared as a Korean voice of the user's own."""
    english, path = PiperModel(ENGLISH), tmp_path / "mine.onnx"
    path.symlink_to(english.file(""))
    config = json.loads(english.file(".json").read_bytes()) | {"espeak": {"voice": "ko"}, "language": {}}
    (tmp_path / "mine.onnx.json").write_text(json.dumps(config))
    (tmp_path / "MODEL_CARD").write_text("## Dataset\n\n* URL: none\n* License: CC BY 4.0\n")
    return str(path)


def test_a_build_with_the_english_voice_passes_whispers_check(tmp_path):
    row = {"question": "What is the capital of France?", "question_ko": "프랑스의 수도는?", "answer": "Paris"}
    source = write_jsonl(tmp_path / "source.jsonl", [row | {"answer_ko": "파리"}])
    voices = ["--tts", "espeak", "--english-tts", f"piper:{ENGLISH}", "--asr", "whisper:tiny"]
    kobench("curate", "--source", source, "--out", tmp_path / "build", *voices)
    items = {item.language: item for item in Build.open(tmp_path / "build").items()}
    assert items["en"].check.passed and items["en"].voice == ENGLISH
    assert {"voice_kind": "neural", "voice_licence": "public domain"}.items() <= items["en"].metadata.items()
    assert items["ko"].metadata["voice_kind"] == "formant"


def test_a_voice_of_ones_own_has_its_language_licence_and_speed(own_korean):
    voice, text = Piper(f"{ENGLISH},{own_korean}"), "대한민국의 수도는 어디입니까? [[a]]"
    assert [each.name for each in voice.voices("ko")] == ["mine"]
    assert voice_licence(f"piper:{own_korean}", "mine") == "CC BY 4.0"
    usual, slow = (asyncio.run(voice.speak(text, "ko", "mine", speed)) for speed in (1, 0.3))
    assert not {"silent", "clipped", "cut_off"} & set(clip_faults(usual, text, "ko"))
    assert slow.seconds > 1.3 * usual.seconds


def test_a_voice_is_refused_for_a_script_that_its_espeak_cannot_read(own_korean, tmp_path):
    require_readable(Piper(own_korean), "ko")
    config = tmp_path / "mine.onnx.json"
    config.write_text(config.read_text().replace('"voice": "ko"', '"voice": "ja"'))
    with pytest.raises(InputError, match="cannot read this script"):
        require_readable(Piper(own_korean), "ja")


def test_the_demo_takes_piper_only_where_it_has_both_voices(own_korean, monkeypatch):
    monkeypatch.setattr(piper, "DEFAULT_VOICES", (ENGLISH, own_korean))
    assert best_offline_voice("ko") == ("piper", "")
    monkeypatch.setattr(piper, "DEFAULT_VOICES", (ENGLISH,))
    assert best_offline_voice("ko")[0] == "espeak"


def test_bad_input_is_named(own_korean, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="is not a Piper voice"):
        Piper("ljspeech")
    with pytest.raises(InputError, match="speaks 'ko'"):
        Piper(ENGLISH).voices("ko")
    with pytest.raises(InputError, match="does not speak 'ko'"):
        asyncio.run(Piper(ENGLISH).speak("안녕", "ko", ENGLISH))
    (tmp_path / "mine.onnx").unlink()
    (tmp_path / "mine.onnx").write_text("not a network")
    with pytest.raises(InputError, match=r"mine\.onnx is not a Piper voice"):
        asyncio.run(Piper(own_korean).speak("안녕", "ko", "mine"))
    (tmp_path / "mine.onnx.json").write_text("[]")
    with pytest.raises(InputError, match="not a Piper voice's configuration"):
        Piper(own_korean).voices("ko")
    monkeypatch.setattr(piper, "find_spec", lambda name: None)
    with pytest.raises(MissingExtra, match=r"\[piper\]"):
        Piper(ENGLISH)
