"""The demo and the main job on a plain install outside the checkout: the newest versions, unlocked."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.fakes.agents import agents
from tests.fakes.openai_server import FakeOpenAI
from tests.support import ROOT, write_jsonl

pytestmark = [
    pytest.mark.server,
    pytest.mark.skipif(not shutil.which("uv"), reason="needs `uv` on PATH, to install quickly"),
]


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_main_job_runs_where_kobench_was_installed(tmp_path, origin):
    if origin == "git" and not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def run(*command):
        done = subprocess.run(list(map(str, command)), cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    if origin == "wheel":
        run("uv", "build", "--wheel", "--out-dir", "dist", ROOT)
    package = next(tmp_path.glob("dist/*.whl"), f"git+{ROOT.as_uri()}")
    run("uv", "venv", "--python", sys.executable, "venv")
    run("uv", "pip", "install", "--python", "venv", package)
    kobench = tmp_path / "venv/bin/kobench"
    write_jsonl(
        tmp_path / "source.jsonl", [{"question": "What is the capital of France?", "answer": "Paris"}]
    )
    assert "12 items" in run(kobench, "demo")
    assert (tmp_path / "kobench-demo/report/index.html").is_file()
    assert json.loads(run(kobench, "doctor", "--json"))["whisper_tried"]
    with FakeOpenAI(agents({})) as llm, FakeOpenAI(lambda call: "Paris" if call.audio else "Rome") as model:
        voices = ("--tts", "espeak", "--asr", "whisper:tiny", "--takes", 1)
        run(
            kobench,
            "curate",
            "--source",
            "source.jsonl",
            "--llm",
            f"openai:m@{llm.url}",
            *voices,
            "--out",
            "build",
        )
        asked = (
            "--benchmark",
            "build",
            "--include-flagged",
            "--conditions",
            "speech,text",
            "--out",
            "run",
            "--json",
        )
        results = json.loads(run(kobench, "eval", "--model", f"openai:m@{model.url}", *asked))["results"]
    assert [(each["language"], each["score"]) for each in results] == [
        ("en", 100),
        ("en", 0),
        ("ko", 100),
        ("ko", 0),
    ]
    run(kobench, "report", "run")
    assert "What is the capital of France?" in (tmp_path / "report/index.html").read_text(encoding="utf-8")
    shutil.rmtree(tmp_path / "venv")
