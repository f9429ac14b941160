"""The building commands as a user runs them, with real clients, espeak and Whisper."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from kobench.audio.clip import Clip
from kobench.audio.files import wav_bytes
from kobench.backends.espeak import synthesize
from kobench.core.builds import Build
from tests.fakes.agents import agents, translation
from tests.fakes.edge_server import FakeEdge, espeak_speech
from tests.fakes.openai_server import FakeOpenAI, http_error
from tests.support import kobench, kobench_json, write_jsonl

ASK = "What is the answer to the above multiple choice question? Select one of the following: A, B, C, or D."
KEY = "sk-test-0123456789abcdef"


def write_voicebench(folder, prompts):
    rows = [
        {
            "audio": {"bytes": wav_bytes(synthesize(prompt, "en-us", 1.0)), "path": None},
            "prompt": prompt,
            "reference": key,
        }
        for prompt, key in prompts
    ]
    (folder / "openbookqa").mkdir(parents=True)
    pq.write_table(pa.Table.from_pylist(rows), folder / "openbookqa" / "test-00000-of-00001.parquet")
    return folder


@pytest.mark.model
def test_voicebench_to_a_gap_table(tmp_path):
    prompts = [
        ("Which animal can fly?\nA. a dog\nB. a bird\nC. a fish\nD. a horse\n\n" + ASK, "B"),
        ("Which thing is hot?\nA. fire\nB. snow\nC. rain\nD. stone", "A"),
    ]
    copy, out = write_voicebench(tmp_path / "copy", prompts), tmp_path / "build"
    with FakeOpenAI(agents()) as llm, FakeEdge() as edge:
        env = {**edge.env, "OPENAI_BASE_URL": llm.url, "OPENAI_API_KEY": KEY}
        command = ["curate", "--source", "voicebench", "--data", copy, "--subset", "openbookqa", "--out", out]
        command += ["--llm", "openai:m", "--asr", "whisper:tiny", "--takes", 1]
        estimate = kobench_json(*command, "--dry-run", env=env)
        assert (llm.calls, edge.calls, out.exists()) == ([], [], False)
        result = kobench_json(*command, env=env)
        assert (
            (estimate["llm_calls"], estimate["tts_calls"]) == (len(llm.calls) - 1, len(edge.calls)) == (6, 4)
        )
        assert {call.language for call in edge.calls} == {"ko", "en"}

        items = list(Build.open(out).items())
        assert (result["items"], result["dropped"]) == (2, 0)
        assert [(len(item.options), item.answers) for item in items] == [(4, ("B",))] * 2 + [(4, ("A",))] * 2
        assert all(item.check.asr == "whisper:tiny" for item in items)
        # What `tiny` makes of a robot's option letters depends on the processor's rounding.
        assert "can fly" in items[0].check.transcript and "horse" in items[0].check.transcript
        assert items[0].voice and items[0].question == "Which animal can fly?"

        llm.chat = lambda call: "B" if call.text.isascii() else "모르겠어요"
        # The fake's Korean is nonsense, so its clips fail the check.
        command = ["eval", "--model", "openai:m", "--benchmark", out, "--include-flagged"]
        printed = kobench(*command, "--out", tmp_path / "run", env=env).stdout
    assert "Korean" in printed and "+50.0" in printed
    (gap,) = kobench_json("gap", tmp_path / "run")["gaps"]
    assert (gap["pairs"], gap["source_score"], gap["target_score"], gap["gap"]) == (2, 50, 0, 50)
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]


@pytest.mark.model
def test_planted_faults_are_flagged_and_shown(tmp_path):
    spanish = {
        "What is the capital of France?": "¿Cuál es la capital de Francia?",
        "Which animal gives us milk?": "¿Qué animal nos da leche?",
        "What is 12 plus 30?": "¿Cuánto es 12 más 31?",
        "Where do the penguins live?": "Where do the penguins live?",
        "Which of these is a color?": "¿Cuál de estos es un color?",
        "Tell me a story about a small house.": "Cuéntame una historia sobre una casa pequeña.",
        "What do you think about the weather today?": "¿Qué piensas del tiempo que hace hoy?",
    } | {"Paris": "París", "cow": "vaca", "red": "rojo", "table": "mesa"}
    questions = dict(
        zip(["clean", "key", "number", "english", "swap", "cut", "wrong"], spanish, strict=False)
    )
    rows = {name: {"id": name, "question": question, "task": "open"} for name, question in questions.items()}
    rows["clean"] |= {"task": "qa", "answer": "Paris"}
    rows["key"] |= {"task": "qa", "answer": "spider"}
    rows["swap"] |= {"task": "choice", "options": ["red", "table"], "answer": "A"}

    def translate(payload):
        reply = translation(payload["item"], spanish)
        return reply | {"options": reply["options"][::-1]}

    def speech(call):
        clip = espeak_speech(
            call, "Mi perro se llama Carlos y come mucho." if "tiempo" in call.text else None
        )
        return Clip(clip.samples[: len(clip.samples) // 3], clip.rate) if "historia" in call.text else clip

    llm = agents(
        Translation=translate,
        AnswerReview=lambda p: (
            {"verdict": "wrong", "correction": "cow"} if p["answers"] == ["spider"] else None
        ),
        MetaReview=lambda p: {"right": "first" if p["first"] == "cow" else "second"},
    )
    out = tmp_path / "build"
    with FakeOpenAI(llm) as server, FakeEdge(speech) as edge:
        source = write_jsonl(tmp_path / "source.jsonl", rows.values())
        command = [
            "curate",
            "--source",
            source,
            "--language",
            "es",
            "--out",
            out,
            "--llm",
            "openai:m",
            "--takes",
            1,
        ]
        kobench(
            *command, "--base-url", server.url, "--asr", "whisper:base", "--max-error-rate", 40, env=edge.env
        )
    items = {item.source_id: item for item in Build.open(out).items() if item.language == "es"}
    codes = {name: {flag.code for flag in item.flags} for name, item in items.items()}
    planted = {
        "key": "key_corrected",
        "number": "numbers",
        "english": "leftover_english",
        "swap": "answer_key",
    }
    assert codes["clean"] == set() and all(code in codes[name] for name, code in planted.items())
    assert "misheard" in items["cut"].check.problems and "misheard" in items["wrong"].check.problems

    steps = {step["stage"]: step["flagged"] for step in kobench_json("status", out)["steps"]}
    assert steps["audit"] == {"key_corrected": 1} and steps["check"]["numbers"] == 1
    assert "lost the number 30" in kobench("show", out, "number").stdout


def test_a_bad_key_is_one_line_that_does_not_repeat_it(tmp_path):
    source = write_jsonl(tmp_path / "source.jsonl", [{"id": "q", "question": "Why?", "answer": "x"}])
    with FakeOpenAI(lambda _: http_error(401, f"Incorrect API key provided: {KEY}")) as server:
        command = [
            "curate",
            "--source",
            source,
            "--out",
            tmp_path / "b",
            "--llm",
            "openai:m",
            "--tts",
            "espeak",
        ]
        done = kobench(*command, "--base-url", server.url, env={"OPENAI_API_KEY": KEY}, code=1)
    assert done.stderr.count("\n") == 1 and "OPENAI_API_KEY" in done.stderr and KEY not in done.stderr
    assert (
        "not finished"
        in kobench("eval", "--model", "whisper:tiny", "--benchmark", tmp_path / "b", code=2).stderr
    )


def test_measure_scores_the_agents_against_peoples_translations(tmp_path):
    words = {"Who wrote Hamlet?": "햄릿은 누가 썼나요?", "What do bees make?": "벌은 무엇을 만드나요?"}
    answers = {"Shakespeare": "셰익스피어", "honey": "꿀"}
    rows = [
        {
            "id": english,
            "question": question,
            "answer": english,
            "question_ko": words[question],
            "answer_ko": answers[english],
        }
        for question, english in zip(words, answers, strict=True)
    ]
    right = {row["question"]: [row["answer"]] for row in rows}
    knowing = agents(
        words | answers,
        AnswerReview=lambda p: None if p["answers"] == right[p["question"]] else {"verdict": "doubtful"},
    )
    with FakeOpenAI(knowing) as server:
        source = write_jsonl(tmp_path / "source.jsonl", rows)
        found = kobench_json(
            "measure", "--source", source, "--llm", "openai:m", "--base-url", server.url, cwd=tmp_path
        )
    caught = {row["kind"]: row["with_agents"] for row in found["faults"]}
    assert (found["chrf"], found["translated"]) == (100, 2)
    assert (
        caught["wrong source answer"],
        caught["nothing planted: source answer"],
        caught["wrong short answer"],
    ) == (2, 0, 0)
