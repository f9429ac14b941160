import pytest

from kobench.backends import lookup, piper
from kobench.backends.base import Message, Request
from tests.support import kobench, kobench_json


def test_the_stand_in_answers_only_a_question_that_it_can_make_out():
    def answer(text, language):
        return lookup.answer(Request((Message("user", text),), language))

    assert answer("what is the capitol of france\nAnswer briefly.", "en") == "Paris"
    assert answer("거미의 다리는 몇 개인가요", "ko") == "8개"
    assert {answer(text, "ko") for text in ("", "요", "그럼 이리 가, 이리 놔요.")} == {"?"}


@pytest.mark.model
def test_the_demo_hears_each_clip_once_a_recognizer_and_blames_a_poor_voice(tmp_path, monkeypatch):
    from kobench.backends.whisper.engine import Engine

    heard, write_down = [], Engine.write_down
    monkeypatch.setattr(Engine, "write_down", lambda *given: heard.append(1) or write_down(*given))
    monkeypatch.setattr(piper, "find_spec", lambda name: None)
    done = kobench("demo", cwd=tmp_path)
    # Twelve clips in two languages, by the model and by the recognizer that checks them.
    assert len(heard) == 48 and "spoken by espeak" in done.stderr
    expected = ("12 items", "Korean", "robotic", "model-written", "kobench curate", "audio is to blame")
    assert all(words in done.stdout for words in expected)
    page = tmp_path / "kobench-demo" / "report" / "index.html"
    assert "audio is to blame" in page.read_text(encoding="utf-8")
    (gap,) = kobench_json("gap", tmp_path / "kobench-demo" / "run")["gaps"]
    assert gap["pairs"] == 12 and gap["audio_gap"] > 40 and gap["language_gap"] == 0


@pytest.mark.model
def test_the_demo_does_not_blame_the_audio_on_the_word_of_the_models_own_recognizer(tmp_path, monkeypatch):
    monkeypatch.setattr(piper, "find_spec", lambda name: None)
    done = kobench("demo", "--asr", "whisper:tiny", "--limit", 8, cwd=tmp_path)
    assert "audio is to blame" not in done.stdout and "Name a better one" in done.stdout
    (gap,) = kobench_json("gap", tmp_path / "kobench-demo" / "run")["gaps"]
    assert gap["audio_gap"] is None and gap["speech_gap"] > 40
