import json
import shutil
import sys
from importlib import metadata

import pytest

from kobench.backends.whisper.checkpoint import Checkpoint
from kobench.cli.commands import doctor
from tests.support import kobench, kobench_json


@pytest.fixture(autouse=True)
def base_install(monkeypatch):
    """The extras take many seconds to import."""
    monkeypatch.setattr(doctor, "_EXTRAS", {})


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("KOBENCH_CACHE", str(tmp_path))


def test_whisper_is_not_called_ready_before_it_has_run(empty_cache):
    printed = kobench("doctor").stdout
    assert "Whisper, ready" not in printed and "kobench demo" in printed


def test_a_version_that_kobench_cannot_use_is_named(empty_cache, monkeypatch):
    version = metadata.version
    monkeypatch.setattr(metadata, "version", lambda name: "1.0.1" if name == "tokenizers" else version(name))
    printed = kobench("doctor", code=1).stdout
    assert "tokenizers 1.0.1 BROKEN" in printed and "pip install ." in printed


def test_a_package_that_is_installed_and_does_not_load_is_named(empty_cache, monkeypatch):
    monkeypatch.setitem(sys.modules, "kiwipiepy", None)
    assert list(json.loads(kobench("doctor", "--json", code=1).stdout)["problems"]) == ["kiwipiepy"]


@pytest.mark.model
def test_whisper_is_ready_only_if_it_transcribes(tmp_path, monkeypatch):
    converted = Checkpoint.named("tiny").prepared("int8", "cpu")
    copy = shutil.copytree(converted, tmp_path.joinpath(*converted.parts[-3:]))
    monkeypatch.setenv("KOBENCH_CACHE", str(tmp_path))
    assert kobench_json("doctor")["whisper_tried"] == "openai/whisper-tiny"
    (copy / "tokenizer.json").write_text("{}")
    printed = kobench("doctor", code=1).stdout
    assert "Whisper, ready" not in printed and "could not transcribe" in printed
