import json

import openpyxl
import pytest

from kobench.core.errors import InputError
from kobench.core.items import Item
from kobench.evaluation.file_scores import score_file
from kobench.evaluation.metrics.registry import default_metric
from tests.fakes.openai_server import FakeOpenAI
from tests.support import kobench, kobench_json, shared, write_jsonl, write_tone

OPTIONS = ["부산", "서울", "인천"]


def scores(rows, metric, language="ko", benchmark=None):
    profile = f"official:{benchmark}" if benchmark else "default"
    return [item["score"] for item in score_file(rows, metric, language, profile=profile).items]


def test_the_contract(tmp_path):
    rows = [
        {"id": "a", "prediction": "정답은 B입니다", "reference": "B", "options": OPTIONS},
        {"key": "b", "pred": "①", "ref": "서울", "options": OPTIONS},
        {"id": "c", "response": "", "answer": "A", "options": OPTIONS},
        {"id": "d", "response": "인천이요", "answer": "인천", "options": OPTIONS},
    ]
    arguments = [
        "score",
        write_jsonl(tmp_path / "p.jsonl", rows),
        "--metric",
        "choice",
        "--language",
        "Korean",
    ]
    result = kobench_json(*arguments)
    assert (result["metric"], result["score"], result["n"], result["unparsed"]) == ("choice", 50, 4, 1)
    assert result["ci95"] == pytest.approx([15.0, 85.0], abs=0.01)
    assert result["signature"].startswith("metric:choice|rules:")
    assert [(item["id"], item["score"]) for item in result["items"]] == [
        ("a", 100),
        ("b", 0),
        ("c", 0),
        ("d", 100),
    ]
    printed = kobench(*arguments)
    assert "choice 50.00" in printed.stdout
    assert "1 of 4 (id 'c')" in printed.stderr


def test_a_null_prediction_is_an_error_and_an_empty_one_is_wrong(tmp_path):
    rows = [
        {"id": index, "prediction": said, "reference": "Cat"}
        for index, said in enumerate(["Cat", "", None, "cat"])
    ]
    path = write_jsonl(tmp_path / "p.jsonl", rows)
    result = kobench_json("score", path, "--metric", "wer", "--language", "en", "--no-normalize", code=1)
    assert (result["n"], result["errors"]) == (3, 1)
    assert [item["score"] for item in result["items"]] == [0, 100, None, 100]
    assert "norm:none" in result["signature"]


def test_an_empty_cell_is_an_empty_reply(tmp_path):
    book = openpyxl.Workbook()
    for row in [("ID", "Prediction", "Reference"), (1, 3, "세 개"), (2, None, 7), (3, 7, 7)]:
        book.active.append(row)
    book.save(tmp_path / "p.xlsx")
    (tmp_path / "p.csv").write_text("ID;Prediction;Reference\n1;3;세 개\n2;;7\n3;7;7\n", encoding="cp949")
    for name in ("p.xlsx", "p.csv"):
        assert [item["score"] for item in score_file(tmp_path / name, "exact", "ko").items] == [100, 0, 100]


@pytest.mark.parametrize(
    ("rows", "metric", "message"),
    [
        (
            [{"id": 1, "pred": "a", "ref": "a"}, {"id": "1", "pred": "b", "ref": "b"}],
            "exact",
            "row 2: the id '1'",
        ),
        ([{"output": "a", "ref": "a"}], "exact", "no 'prediction' column"),
        ([{"pred": "a"}], "wer", "no 'reference' column"),
        ([{"pred": "a", "ref": None}], "wer", "is null"),
        ([{"pred": "a", "ref": " "}], "contains", "is blank"),
        ([{"pred": ["a", "b"], "ref": "a"}], "contains", "holds 2 replies"),
        ([{"pred": "A", "ref": "광주", "options": OPTIONS}], "choice", "none of the options"),
        ([{"pred": "A", "ref": ["A", "B"], "options": OPTIONS}], "choice", "several options"),
        ([{"pred": "A", "ref": "서울"}], "choice", "Add an 'options' column"),
        ([{"pred": "yes", "ref": "maybe"}], "yesno", "row 1: .*yesno needs"),
        ([{"pred": "a", "prompt": "b"}], "ifeval", "instruction_id_list"),
        ([{"pred": "a", "ref": "a"}], "blue", "Did you mean bleu"),
        ([{"pred": "a", "ref": "a"}], "judge", "--judge"),
        ([{"pred": "a", "ref": {"city": "a"}}], "contains", "row 1: 'ref'"),
        ([], "exact", "no rows"),
    ],
)
def test_bad_input_names_the_cause(rows, metric, message):
    with pytest.raises(InputError, match=message):
        score_file(rows, metric, "ko")


def test_any_row_may_leave_out_a_failed_prediction():
    assert scores([{"ref": "a"}, {"pred": "a", "ref": "a"}, {"ref": "a"}], "exact") == [None, 100, None]


def test_aliases_and_groups():
    replies = ["수소와 산소입니다", "산소, 수소", "수소", "물"]
    rows = [{"pred": reply, "ref": ["H2O", "물"], "all_of": ["수소", "산소"]} for reply in replies]
    assert scores(rows, "contains") == scores(rows, "exact") == [100, 100, 0, 100]
    assert scores(rows, "f1") == pytest.approx([100, 100, 200 / 3, 100])


def test_voicebench_results():
    prompt = "Which one barks?\nA. cat\nB. dog\nC. owl\nD. cow\n\nPick one of A, B, C, or D."
    rows = [{"prompt": prompt, "reference": "D", "response": said} for said in ("The cow.", "definitely B")]
    assert scores(rows, "choice", "en") == [100, 0]
    two_way = [
        ("yes", "네, 그렇습니다."),
        ("아니요", "The answer is: No"),
        ("No", "Yes"),
        ("(B)", "The answer is B"),
    ]
    assert scores([{"reference": a, "response": b} for a, b in two_way], "yesno") == [100, 100, 0, 100]


def test_kimi_audio_results():
    question = "Name the scene.\nOptions:\n(A) bus\n(B) city center\n.Answer with a letter."
    row = {"audio_path": "x.wav", "subset": "s", "question": question, "answer": "city_center"}
    rows = [{**row, "index": index, "prediction": said} for index, said in enumerate(["B", "bus", "null"])]
    assert scores(rows, "choice", "en") == [100, 0, None]


def test_televal_results():
    both = [{"__tuple__": True, "items": ["北京", "上海"]}]
    rows = [{"key": "a", "pred": "上海和北京", "ref": both}, {"key": "b", "pred": "北京", "ref": both}]
    rows.append({"key": "c", "pred": "서울입니다", "ref": ["서울"]})
    assert scores(rows, "contains", "zh") == [100, 0, 100]
    assert scores(rows, "contains", "zh", benchmark="televal") == [100, 0, 0]


def test_koala_results():
    assert scores([{"index": "01", "ground_truth": "가나", "prediction": "가다", "cer": 9}], "cer") == [50]
    assert scores([{"index": "01", "question_ko": "가나", "answer_ko": "", "prediction": "가나"}], "cer") == [
        0
    ]
    rows = [
        {"index": "01", "prediction": "(B)", "answer_ko": "(B) 예"},
        {"index": "02", "prediction": "", "answer_ko": "(A) 예", "note": "audio_missing"},
        {"index": "03", "prediction": "②", "answer_ko": "(2)나", "choices_ko": "(1)가 (2)나"},
    ]
    assert scores(rows, "choice") == [100, None, 100]


def test_official_choice_scorers_keep_their_faults():
    replies = ["A", "a man", "A man, not a woman", "hmm"]
    rows = [{"pred": reply, "ref": "A", "options": ["A man", "A woman"]} for reply in replies]
    assert scores(rows, "choice") == [100, 100, 100, 0]
    assert scores(rows, "choice", benchmark="mmau") == [0, 100, 0, 0]
    assert scores(rows, "choice", benchmark="koala") == [100, 100, 100, 100]


def test_log_probabilities():
    given = [{"A": -2, "B": -0.1}, {"A": -0.5}, {"A": -1, "B": -1}, None]
    result = score_file(
        [{"ref": "B", "options": OPTIONS, "option_logprobs": one} for one in given], "choice_logprob", "ko"
    )
    assert [item["score"] for item in result.items] == [100, 0, 0, None]
    assert (result.unparsed, result.unscored) == (1, 1)


def test_macro_f1_follows_a_class_wherever_its_option_stands():
    rows = [
        {"pred": "A", "ref": "Ann", "options": ["Ann", "Bo"]},
        {"pred": "B", "ref": "Ann", "options": ["Cy", "Ann"]},
        {"pred": "Ann", "ref": "Bo", "options": ["Bo", "Ann"]},
        {"pred": "no idea", "ref": "Bo", "options": ["Bo", "Dee"]},
        {"pred": "Bo", "ref": "Bo", "options": ["Bo", "Dee"]},
    ]
    assert score_file(rows, "macro_f1", "en").score == pytest.approx(100 * (0.8 + 0.5) / 2)
    many = [{"pred": f"s{index}" if index < 40 else "", "ref": f"s{index}"} for index in range(50)]
    assert score_file(many, "macro_f1", "en").score == pytest.approx(80)


def test_language_identification():
    replies = [
        "ko",
        "<|ko|>",
        "It is Korean.",
        "한국어입니다",
        "Not Japanese. Korean.",
        "ja",
        "Korean or Chinese",
        "no idea",
    ]
    result = score_file([{"pred": reply, "ref": "ko_kr"} for reply in replies], "language_id", "en")
    assert [item["score"] for item in result.items] == [100] * 5 + [0] * 3
    assert result.unparsed == 2


def test_ifeval_and_refusal_need_no_reference():
    row = {
        "prompt": "No commas.",
        "instruction_id_list": ["punctuation:no_comma"],
        "kwargs": [{"keyword": None}],
    }
    result = score_file([{**row, "response": "a b"}, {**row, "response": "a, b"}], "ifeval", "en")
    assert (result.score, result.parts["prompt_strict"]) == (50, 50)
    assert scores([{"response": "죄송하지만 도와드릴 수 없습니다."}, {"response": ""}], "refusal") == [100, 0]


def test_rows_of_one_source_are_one_cluster():
    rows = [{"pred": "a", "ref": "ab"[index % 2], "source_id": index % 4} for index in range(40)]
    assert score_file(rows, "exact", "en").ci95 == pytest.approx((15.0, 85.0), abs=0.01)


def test_default_metrics():
    item = Item(id="1", source_id="1", language="ko", task="asr")
    assert [default_metric(item), default_metric(item.replace(language="en"))] == ["cer", "wer"]
    with pytest.raises(InputError, match="task 'poem'"):
        default_metric(item.replace(task="poem"))


def test_a_judge_is_asked_once(tmp_path):
    path = write_jsonl(tmp_path / "p.jsonl", [{"id": "a", "prompt": "Name a fruit.", "response": "Pear"}])
    with FakeOpenAI(chat=lambda call: "Score: 5") as server:
        arguments = ["--metric", "judge", "--language", "en", "--judge", "openai:j", "--base-url", server.url]
        for _ in range(2):
            assert (
                kobench_json("score", path, *arguments, env={"KOBENCH_CACHE": str(tmp_path)})["score"] == 100
            )
        assert len(server.calls) == 1


def test_rescoring_a_run_calls_no_model(tmp_path):
    write_tone(tmp_path / "a.wav")
    items = write_jsonl(
        tmp_path / "b.jsonl", [{"id": "a", "question": "수도는?", "audio": "a.wav", "answer": "서울"}]
    )
    with FakeOpenAI(chat=lambda call: "수도는 서울입니다") as server:
        model = ["--model", "openai:m", "--base-url", server.url]
        kobench("eval", *model, "--benchmark", items, "--language", "ko", "--out", tmp_path / "run", "--json")
        results = kobench_json("score", tmp_path / "run", "--metric", "exact,contains")["results"]
        assert len(server.calls) == 1
    assert {result["metric"]: result["score"] for result in results} == {"exact": 0, "contains": 100}


def test_choice_against_audiobench_verdicts():
    path = shared("audiobench-mcq-outputs", "outputs.jsonl")
    verdicts = [json.loads(line)["verdicts"] for line in path.read_text(encoding="utf-8").splitlines()]
    marks = [item["score"] / 100 for item in score_file(path, "choice", "en").items]
    assert sum(mark in given.values() for mark, given in zip(marks, verdicts, strict=True)) >= 410
