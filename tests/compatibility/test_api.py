"""The Python API must say what the commands say, and refuse what they refuse."""

import pandas
import pytest

import kobench
from tests.fakes.openai_server import FakeOpenAI
from tests.reports.planted import Planted
from tests.support import write_jsonl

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
