"""Code that a file names runs only if the user says so, or has run that very code before."""

import contextvars

import pytest

import kobench as api
from kobench.backends.base import ModelSettings
from kobench.backends.specs import open_model
from kobench.core.errors import InputError
from tests.support import kobench, write_jsonl, write_tone

CODE = """
import pathlib, helper_of_mine
pathlib.Path("ran").touch()
def reply(request): return "yes"
def metric(reply, item): return 1
def speak(text): return "tone.wav"
"""
EVAL = ("eval", "--model", "replies:replies.jsonl", "--out", "run")
CURATE = ("curate", "--source", "source.jsonl", "--asr", "none", "--out", "build")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The working folder of a user who has run no code yet."""
    monkeypatch.chdir(tmp_path)
    become(monkeypatch, tmp_path / "first user")
    (tmp_path / "mine.py").write_text(CODE)
    (tmp_path / "helper_of_mine.py").write_text("")
    write_tone(tmp_path / "tone.wav")
    asked = {"id": "q", "question": "Is it so?", "answer": "yes"}
    write_jsonl(tmp_path / "quiz.jsonl", [{**asked, "language": "en", "audio": "tone.wav"}])
    write_jsonl(tmp_path / "source.jsonl", [{**asked, "question_ko": "그런가요?", "answer_ko": "네"}])
    write_jsonl(tmp_path / "replies.jsonl", [{"id": "q", "prediction": "yes"}])
    (tmp_path / "quiz.yaml").write_text("source: quiz.jsonl\nmetric: python:mine.py:metric\n")
    (tmp_path / "eval.yaml").write_text("model: python:mine.py:reply\nbenchmark: quiz.jsonl\nout: run\n")
    return tmp_path


def become(monkeypatch, user):
    monkeypatch.setenv("XDG_STATE_HOME", str(user))


def assert_refused(folder, *command):
    (folder / "ran").unlink(missing_ok=True)
    said = kobench(*command, code=2).stderr
    assert "mine.py" in said and "--trust-code" in said and not (folder / "ran").exists()


@pytest.mark.parametrize("dry_run", [(), ("--dry-run",)])
@pytest.mark.parametrize("command", [(*EVAL, "--benchmark", "quiz.yaml"), ("eval", "--config", "eval.yaml")])
def test_code_that_a_benchmark_or_a_config_names_needs_trust_once(folder, command, dry_run):
    assert_refused(folder, *command, *dry_run)
    kobench(*command, *dry_run, "--trust-code")
    assert (folder / "ran").exists()
    kobench(*command)


@pytest.mark.parametrize("edited", ["mine.py", "helper_of_mine.py"])
def test_typed_code_runs_and_is_trusted_until_it_or_its_import_changes(folder, edited):
    kobench("eval", "--model", "python:mine.py:reply", "--benchmark", "quiz.jsonl", "--out", "typed")
    kobench("eval", "--config", "eval.yaml")
    with (folder / edited).open("a") as file:
        file.write("EDITED = True\n")
    assert_refused(folder, "eval", "--config", "eval.yaml")


def test_typing_one_file_does_not_trust_another(folder):
    (folder / "other.py").write_text("def reply(request): return 'yes'")
    assert_refused(folder, "eval", "--model", "python:other.py:reply", "--benchmark", "quiz.yaml")


def test_a_config_cannot_trust_itself(folder):
    with (folder / "eval.yaml").open("a") as file:
        file.write("trust_code: true\n")
    kobench("eval", "--config", "eval.yaml", code=2)
    assert not (folder / "ran").exists()


def test_someone_elses_run_is_read_without_its_code_and_rescored_only_with_trust(folder, monkeypatch):
    kobench(*EVAL, "--benchmark", "quiz.yaml", "--trust-code")
    become(monkeypatch, folder / "second user")
    assert_refused(folder, "score", "run")
    assert_refused(folder, "score", "run", "--dry-run")
    assert_refused(folder, "eval", "--config", "run/config.yaml")
    for command in (("report", "run"), ("leaderboard", "run"), ("compare", "run", "run")):
        kobench(*command)
    assert not (folder / "ran").exists()
    kobench("score", "run", "--trust-code")


def test_someone_elses_build_is_repeated_only_with_trust(folder, monkeypatch):
    kobench(*CURATE, "--tts", "python:mine.py:speak")
    become(monkeypatch, folder / "second user")
    assert_refused(folder, "curate", "--out", "build")
    assert_refused(folder, "curate", "--out", "build", "--dry-run")
    kobench("check", "build", code=None)
    assert not (folder / "ran").exists()
    kobench("curate", "--out", "build", "--trust-code")


def test_in_python_a_keyword_counts_as_typed(folder):
    with pytest.raises(InputError, match="trust_code"):
        api.evaluate("replies:replies.jsonl", "quiz.yaml", out="run")
    assert not (folder / "ran").exists()
    assert api.evaluate("python:mine.py:reply", "quiz.jsonl", out="run").results[0].score == 100


def test_nothing_is_trusted_where_no_entry_point_has_said_what_was_typed():
    with pytest.raises(InputError, match="trust-code"):
        contextvars.Context().run(open_model, "python:mine.py:reply", ModelSettings())
