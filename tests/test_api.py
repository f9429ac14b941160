"""The Python API must say what the commands say, and refuse what they refuse."""

import inspect
import json

import pandas
import pytest
import typer

import kobench
from kobench.cli.app import app
from tests.evaluation.quizzes import replies, write_quiz
from tests.fakes.openai_server import FakeOpenAI, text_of
from tests.reports.planted import Planted
from tests.support import kobench_json, write_jsonl

ROW = {"prediction": "서울", "reference": "서울"}


@pytest.fixture
def quiz(tmp_path):
    return write_jsonl(tmp_path / "quiz.jsonl", [{"question": "수도는?", "answer": "서울", "language": "ko"}])


def test_replies_that_are_not_in_a_score_are_announced():
    frame = pandas.DataFrame([ROW, {"reference": "부산"}])
    with pytest.warns(UserWarning, match="1 of 2 replies are null or failed"):
        assert kobench.score(frame, "exact", "ko").score == 100


def test_a_column_of_whole_numbers_that_pandas_made_floats_still_matches():
    frame = pandas.DataFrame({"prediction": ["5", "7"], "reference": [5.0, 7.0]})
    assert kobench.score(frame, "exact", "ko").score == 100


def test_a_hub_dataset_is_rows_and_bare_texts_are_refused():
    import datasets

    assert kobench.score(datasets.Dataset.from_list([ROW]), "exact", "ko").score == 100
    for wrong in (["서울"], {"prediction": ["서울"]}):
        with pytest.raises(kobench.KobenchError, match="list of rows"):
            kobench.score(wrong, "exact", "ko")


def test_an_official_profile_names_its_benchmark_as_on_the_command_line():
    rows = [{"prediction": "B", "reference": "B", "options": ["a dog", "a cat"]}]
    assert kobench.score(rows, "choice", "en").score == 100
    with pytest.warns(UserWarning, match="count as wrong"):
        assert kobench.score(rows, "choice", "en", profile="official:mmau").score == 0


@pytest.mark.parametrize("name", ["concurrency", "limit", "max_tokens"])
def test_a_count_of_zero_is_refused(quiz, tmp_path, name):
    with pytest.raises(kobench.KobenchError, match=f"{name} must be 1 or more"):
        kobench.evaluate("openai:m", quiz, out=tmp_path / "run", conditions="text", **{name: 0})


def test_a_function_is_not_a_models_name(quiz, tmp_path):
    with pytest.raises(kobench.KobenchError, match="python:FILE"):
        kobench.evaluate(len, quiz, out=tmp_path / "run")


def test_model_arguments_may_be_python_values(quiz, tmp_path):
    arguments = {"extra_body": {"top_k": 3}, "stream": False}
    with FakeOpenAI(chat=lambda call: "서울") as server:
        kobench.evaluate(
            "openai:m",
            quiz,
            out=tmp_path / "run",
            conditions="text",
            base_url=server.url,
            model_args=arguments,
        )
    assert server.calls[0].body["top_k"] == 3


def test_an_empty_gap_says_why(tmp_path):
    run = Planted().add("ko", [1, 0]).write(tmp_path / "run")
    with pytest.warns(UserWarning, match="no gap to report"):
        assert kobench.gap(run.folder).to_pandas().empty


def test_every_flag_of_a_command_is_a_keyword_of_its_function():
    commands = typer.main.get_command(app).commands
    for name, function in {
        "eval": kobench.evaluate,
        "score": kobench.score,
        "curate": kobench.curate,
    }.items():
        flags = {flag.name for flag in commands[name].params if flag.param_type_name == "option"} - {"json"}
        assert flags <= inspect.signature(function).parameters.keys()


def test_keywords_reach_the_model_and_a_misspelt_one_is_a_type_error(tmp_path):
    quiz = write_quiz(tmp_path, 1, options=["100", "200"], subset="sums")
    with FakeOpenAI(lambda _: "A") as server:
        keywords = {"system_prompt": "Be brief.", "rotate": True, "subset": "sums", "language": "en"}
        run = kobench.evaluate("openai:m", quiz, out=tmp_path / "run", base_url=server.url, **keywords)
    assert [result.score for result in run.results] == [100, 0]
    assert text_of(server.calls[0].messages[0]) == "Be brief."
    replies = run.to_pandas(items=True)
    assert list(replies.question) == ["What is number 1?"] * 2 and list(replies.reference) == ["A", "B"]
    with pytest.raises(TypeError, match="Did you mean system_prompt"):
        kobench.evaluate("openai:m", quiz, system_promt="Be brief.")


def test_errors_name_keywords_and_not_flags(quiz, tmp_path):
    with pytest.raises(
        kobench.KobenchError, match="Pass conditions='text', or voice it first with `kobench curate`"
    ):
        kobench.evaluate("openai:m", quiz, out=tmp_path / "run")
    with pytest.raises(kobench.KobenchError, match="Add judge=SPEC"):
        kobench.score([ROW], "judge", "ko")


def test_score_takes_several_metrics_and_a_run(quiz, tmp_path):
    rows = [{"prediction": "서울입니다", "reference": "서울"}]
    scored = kobench.score(rows, ["cer", "contains"], "ko")
    assert (scored["cer"].score, list(scored.to_pandas().score)) == (150, [150, 100])
    for result in (scored, scored["cer"]):
        first = result.to_pandas(items=True).iloc[0]
        assert (first.reference, first.prediction, first.score) == ("서울", "서울입니다", 150)
    printed = kobench_json(
        "score", write_jsonl(tmp_path / "p.jsonl", rows), "--metric", "cer,contains", "--language", "ko"
    )
    assert [result["score"] for result in printed["results"]] == [150, 100]
    run = kobench.evaluate(lambda _: "서울입니다", quiz, out=tmp_path / "run", conditions="text")
    assert [result.score for result in kobench.score(run, "cer").results] == [150]


def test_compare_and_leaderboard_give_what_their_commands_print(tmp_path):
    quiz = write_quiz(tmp_path, 12)
    runs = []
    for name, wrong in (("before", ()), ("after", {f"q{number}-ko" for number in range(1, 13)})):
        file = write_jsonl(tmp_path / f"{name}.jsonl", replies(12, wrong))
        runs.append(kobench.evaluate(f"replies:{file}", quiz, name=name, out=tmp_path / name))
    folders = [run.run for run in runs]
    comparison = kobench.compare(*runs, fail_if_worse=2)
    assert list(comparison.to_pandas().change) == [0, -100] and not comparison.gate.passed
    assert (
        json.loads(json.dumps(comparison.to_json()["changes"]))
        == kobench_json("compare", *folders)["changes"]
    )
    board = kobench.leaderboard(*runs)
    assert json.loads(json.dumps(board.to_json())) == kobench_json("leaderboard", *folders)
    assert set(board.to_pandas().model) == {"before", "after"}


def test_a_langchain_object_may_be_the_model(quiz, tmp_path):
    from langchain_core.language_models import FakeListChatModel

    model = FakeListChatModel(responses=["서울"])
    assert kobench.evaluate(model, quiz, out=tmp_path / "run", conditions="text").results[0].score == 100
