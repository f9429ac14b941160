"""Prompts out, replies in, and replies out again."""

import json

import pytest

from kobench.core.runs import Run
from tests.evaluation.quizzes import knowing, replies, scores, write_quiz
from tests.fakes.openai_server import FakeOpenAI, audio_of, text_of
from tests.support import kobench, kobench_json, read_jsonl, write_jsonl

EVAL = ["eval", "--model", "replies:r.jsonl", "--benchmark", "quiz.jsonl", "--out", "run"]


@pytest.fixture(autouse=True)
def quiz(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_quiz(tmp_path)


def test_replies_become_a_run_with_a_gap_and_an_edit_to_them_counts(tmp_path):
    write_jsonl(tmp_path / "r.jsonl", replies(wrong={"q1-ko"}) + replies(condition="text"))
    assert scores(kobench_json(*EVAL)) == {
        ("en", "speech"): 100,
        ("en", "text"): 100,
        ("ko", "speech"): 75,
        ("ko", "text"): 100,
    }
    (gap,) = kobench_json("gap", "run")["gaps"]
    assert (gap["gap"], gap["language_gap"]) == (25, 0)
    write_jsonl(tmp_path / "r.jsonl", replies())
    assert scores(kobench_json(*EVAL)) == {("en", "speech"): 100, ("ko", "speech"): 100}


def test_transcripts_made_elsewhere_are_not_credited_to_the_default_recognizer(tmp_path):
    write_jsonl(tmp_path / "r.jsonl", replies(condition="transcript"))
    assert kobench_json(*EVAL)["results"][0]["signature"].endswith("|transcriber:an unnamed recognizer")


def test_missing_extra_and_copied_ids_are_named(tmp_path):
    rows = replies()
    write_jsonl(tmp_path / "r.jsonl", [*rows[:-1], rows[0], {"id": "stray", "prediction": "1"}])
    done = kobench(*EVAL, "--json", code=1)
    lines = {
        kind: line
        for line in done.stderr.splitlines()
        for kind in ("missing", "extra", "repeated")
        if f"ids {kind}" in line
    }
    assert "'q4-ko'" in lines["missing"] and "'stray'" in lines["extra"] and "'q1-en'" in lines["repeated"]
    printed = json.loads(done.stdout)
    assert scores(printed, "n") == {("en", "speech"): 4, ("ko", "speech"): 3}
    assert scores(printed, "bounds") == {("en", "speech"): None, ("ko", "speech"): [75, 100]}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([*replies(), {"id": "q2-ko", "prediction": "7"}], "different replies: 'q2-ko'"),
        ([{"id": "7", "prediction": "7"}], "It has '7' (speech), and the benchmark has 'q1-en'"),
        (replies(condition="sung"), "'sung' is not a condition"),
        (replies(sample="first"), "'sample' should be a number"),
        ([row | {"sample": number} for number, row in enumerate(replies())], "more values than any item"),
        ([{"prediction": "7"}], "'id'"),
        ([{"id": "q1-en", "said": "7"}], "--model-arg prediction=NAME"),
        ([], "r.jsonl"),
    ],
)
def test_replies_that_cannot_be_placed_are_refused(tmp_path, rows, message):
    write_jsonl(tmp_path / "r.jsonl", rows)
    assert message in kobench(*EVAL, code=2).stderr
    assert not (tmp_path / "run").exists()


def test_an_id_of_two_languages_needs_its_language(tmp_path, quiz):
    write_jsonl(quiz, [row | {"id": row["source_id"]} for row in read_jsonl(quiz)[:2]])
    write_jsonl(tmp_path / "r.jsonl", [{"id": "q1", "prediction": "100"}])
    assert "Add a 'language' column" in kobench(*EVAL, code=2).stderr
    rows = [
        {"id": "q1", "prediction": said, "language": name} for name, said in (("English", "100"), ("ko", "7"))
    ]
    write_jsonl(tmp_path / "r.jsonl", rows)
    assert list(scores(kobench_json(*EVAL)).values()) == [100, 0]


def test_a_file_may_bring_samples_tokens_and_its_own_column_names(tmp_path):
    rows = replies(sample=1, output_tokens=5, finish_reason="length")
    rows += replies(sample=2, output_tokens=5, wrong={"q1-en", "q2-en"})
    write_jsonl(tmp_path / "r.jsonl", [{"said": row.pop("prediction"), **row} for row in rows])
    english = kobench_json(*EVAL, "--model-arg", "prediction=said", "--name", "step-100")["results"][0]
    assert [english[key] for key in ("score", "n", "truncated", "output_tokens")] == [75, 4, 4, 40]
    assert Run.open(tmp_path / "run").manifest().model == "step-100"


def test_the_exported_prompts_are_what_a_server_gets_and_their_answers_come_back(tmp_path):
    write_quiz(tmp_path, 2, options=["100", "200"])
    asking = ["--benchmark", "quiz.jsonl", "--conditions", "speech,text,transcript,mismatched", "--rotate"]
    asking += ["--degrade", "white:10", "--shots", 1, "--system-prompt", "Be brief.", "--asr", "openai:ears"]
    with FakeOpenAI(lambda _: "A", transcription=lambda call: f"heard {knowing(call)}") as server:
        asking += ["--base-url", server.url]
        live = kobench_json("eval", "--model", "openai:m", *asking, "--out", "live")
        printed = kobench_json("export", "prompts", *asking, "--out", "prompts")
    rows = read_jsonl(tmp_path / printed["prompts"])
    sent = [
        [(text_of(each), audio_of(each)) for each in call.messages] for call in server.calls if call.messages
    ]
    exported = [
        [
            (each["text"], each["audio"] and (tmp_path / "prompts" / each["audio"]).read_bytes())
            for each in row["messages"]
        ]
        for row in rows
    ]
    assert len(rows) == 44 and set(map(tuple, exported)) == set(map(tuple, sent))
    write_jsonl(tmp_path / "r.jsonl", [row | {"prediction": "A"} for row in rows])
    brought = kobench_json("eval", "--config", "prompts/config.yaml", "--model", "replies:r.jsonl")
    for key in ("score", "signature", "condition", "rotation", "degradation"):
        assert [each[key] for each in brought["results"]] == [each[key] for each in live["results"]]


def test_replies_are_written_as_kvoicebenchs_scorer_reads_them(tmp_path):
    rows = [
        {"id": f"bbh_navigate_{n}", "transcription": f"{n}번 맞나요?", "answer": "예"} for n in (147, 3, 9)
    ]
    write_jsonl(tmp_path / "bbh.jsonl", rows)
    said = [{"id": row["id"], "prediction": "<think>음</think> 예"} for row in rows[:2]]
    write_jsonl(tmp_path / "r.jsonl", said)
    benchmark = ["--benchmark", "kvoicebench/bbh", "--data", "bbh.jsonl"]
    kobench("eval", "--model", "replies:r.jsonl", *benchmark, "--out", "run", "--json", code=1)
    printed = kobench_json("export", "replies", "run", "--out", ".")
    assert printed == {"files": {"kvoicebench.ko.bbh-test.jsonl": 2}, "errors": 1}
    assert read_jsonl(tmp_path / "kvoicebench.ko.bbh-test.jsonl") == said


def test_a_blank_beside_an_error_is_a_failed_request_and_bounds_its_subset(tmp_path, quiz):
    write_jsonl(quiz, [row | {"subset": "late" if row["id"] > "q3" else "early"} for row in read_jsonl(quiz)])
    rows = {row["id"]: row for row in replies()}
    rows["q1-ko"] |= {"prediction": "", "error": "CUDA out of memory"}
    rows["q2-ko"] |= {"prediction": "", "finish_reason": "abort"}
    rows["q3-ko"] |= {"prediction": "", "error": False}
    write_jsonl(tmp_path / "r.jsonl", rows.values())
    korean = kobench_json(*EVAL, code=1)["results"][1]
    assert (korean["score"], korean["errors"], korean["bounds"]) == (50, 2, [25, 100])
    assert {name: each["bounds"] for name, each in korean["subsets"].items()} == {
        "early": [0, 100],
        "late": [50, 100],
    }
    assert ", bounds" in kobench("leaderboard", "run").stdout


@pytest.mark.parametrize(
    "definition",
    [
        "(prediction, reference): return prediction == reference",
        "(reference, hypothesis): return hypothesis == reference",
        "(reply, answers): return reply in answers",
        "(answer, item): return answer in item.answers",
    ],
)
def test_a_users_metric_is_given_what_it_names(tmp_path, quiz, definition):
    write_jsonl(quiz, [row | {"answer": ["other", row["answer"]]} for row in read_jsonl(quiz)])
    write_jsonl(tmp_path / "r.jsonl", replies(wrong={"q1-ko"}))
    (tmp_path / "mine.py").write_text(f"def same{definition}")
    assert list(scores(kobench_json(*EVAL, "--metric", "python:mine.py:same")).values()) == [100, 75]
