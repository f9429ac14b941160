"""A real Ollama with SmolLM2-135M, which answers English badly and writes no Korean: a weak agent."""

import csv
import os
import shutil
import signal
import subprocess
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

import pytest

from kobench.core.builds import Build
from tests.support import kobench, kobench_json, read_jsonl, shared, unused_port, write_jsonl, write_tone

pytestmark = [
    pytest.mark.server,
    pytest.mark.model,
    pytest.mark.timeout(1800),
    pytest.mark.skipif(not shutil.which("ollama"), reason="needs `ollama` on PATH: conda-forge has it"),
]
# With more threads, Ollama slows tenfold when other tests share the processors.
MODELFILE = '''FROM ./weights
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER num_thread 1
'''

# Requests queue at the server.
PATIENT = ("--timeout", 1200)


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    from huggingface_hub import snapshot_download

    folder, host = tmp_path_factory.mktemp("ollama"), f"127.0.0.1:{unused_port()}"
    files = [
        "config.json",
        "generation_config.json",
        "model.safetensors",
        "special_tokens_map.json",
        "tokenizer*",
    ]
    weights = snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=files)
    shutil.copytree(weights, folder / "weights")
    (folder / "Modelfile").write_text(MODELFILE)
    own = {"HOME": str(folder), "OLLAMA_MODELS": str(folder / "models"), "OLLAMA_NO_CLOUD": "1"}
    env = {**os.environ, **own, "OLLAMA_HOST": host}
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(["ollama", "serve"], env=env, stdout=log, stderr=log, process_group=0) as server,
    ):
        try:
            while server.poll() is None:
                with suppress(OSError), urllib.request.urlopen(f"http://{host}/api/version"):
                    break
                time.sleep(0.2)
            subprocess.run(["ollama", "create", "smol"], env=env, cwd=folder, check=True, capture_output=True)
            yield f"http://{host}/v1"
        finally:
            # The model runs in a process of its own.
            os.killpg(server.pid, signal.SIGKILL)
    shutil.rmtree(folder)


def test_a_cascade_answers_spoken_questions(ollama, tmp_path):
    data = shared("llama-questions")
    clips = {path.stem: str(path) for path in (data / "audio").iterdir()}
    with (data / "llama_questions.tsv").open(encoding="utf-8") as table:
        answers = {
            Path(row["Wav Filename"]).stem: row["Answer"] for row in csv.DictReader(table, delimiter="\t")
        }
    rows = [{"audio": clips[name], "answer": answer} for name, answer in answers.items() if name in clips]
    quiz = write_jsonl(tmp_path / "quiz.jsonl", rows)
    command = ["eval", "--model", "cascade:whisper:tiny+openai:smol", "--benchmark", quiz, "--language", "en"]
    (result,) = kobench_json(
        *command, "--base-url", ollama, "--max-tokens", 24, *PATIENT, "--out", tmp_path / "run"
    )["results"]
    # A model that did not get the questions would score about 0.
    assert (result["n"], result["errors"]) == (40, 0) and result["score"] >= 20
    first = read_jsonl(tmp_path / "run" / "predictions.jsonl")[0]
    assert "France" in first["transcript"] and "Paris" in first["text"]
    assert first["served_model"] == "smol" and 0 < first["output_tokens"] <= 24


@pytest.mark.parametrize(("model", "cause"), [("smol", "takes no audio"), ("absent", "'absent' not found")])
def test_a_wrong_model_stops_the_run(ollama, tmp_path, model, cause):
    quiz = write_jsonl(
        tmp_path / "quiz.jsonl", [{"audio": write_tone(tmp_path / "a.wav").name, "answer": "a"}]
    )
    command = ["eval", "--model", f"openai:{model}@{ollama}", "--benchmark", quiz, "--language", "en"]
    assert cause in kobench(*command, "--max-tokens", 4, *PATIENT, "--out", tmp_path / "run", code=1).stderr


def test_a_model_that_is_made_again_under_its_name_is_asked_afresh(ollama, tmp_path):
    rows = [{"question": "What is the capital of France?", "answer": "Paris", "language": "en"}]
    command = [
        "eval",
        "--model",
        f"openai:tuned@{ollama}",
        "--conditions",
        "text",
        "--max-tokens",
        4,
        *PATIENT,
    ]
    command += ["--benchmark", write_jsonl(tmp_path / "quiz.jsonl", rows), "--out", tmp_path / "run"]
    env, prompt_tokens = {**os.environ, "OLLAMA_HOST": ollama.removesuffix("/v1")}, []
    for system in ("Be brief.", "Answer every question at very great length.", "Be brief."):
        (tmp_path / "Modelfile").write_text(f'FROM smol\nSYSTEM "{system}"\n')
        subprocess.run(["ollama", "create", "tuned"], env=env, cwd=tmp_path, check=True, capture_output=True)
        # The first model's reply is still in the cache when that model returns.
        kobench(*command, *(["--max-calls", 0] if len(prompt_tokens) == 2 else []))
        prompt_tokens.append(read_jsonl(tmp_path / "run" / "predictions.jsonl")[0]["input_tokens"])
    assert prompt_tokens[0] == prompt_tokens[2] < prompt_tokens[1]


def test_a_weak_agent_ends_with_every_row_built_or_dropped(ollama, tmp_path):
    rows = [
        {"id": "france", "question": "What is the capital of France?", "answer": "Paris"},
        {"id": "river", "question": "Which river is the longest in South America?", "answer": "Amazon"},
        {"id": "planet", "question": "What is the largest planet in our solar system?", "answer": "Jupiter"},
    ]
    command = [
        "curate",
        "--source",
        write_jsonl(tmp_path / "rows.jsonl", rows),
        *PATIENT,
        "--out",
        tmp_path / "build",
    ]
    done = kobench(*command, "--llm", f"openai:smol@{ollama}", "--tts", "espeak", "--asr", "none", code=None)
    assert done.returncode in (0, 1) and "keeps failing" not in done.stderr
    build = Build.open(tmp_path / "build")
    causes = {drop.source_id: drop.reason for drop in build.dropped()}
    causes |= {
        item.source_id: item.flags and item.flags[0].message
        for item in build.items()
        if item.language == "ko"
    }
    # It writes no Korean, so no row may pass as good.
    assert causes.keys() == {"france", "river", "planet"} and all(causes.values())
