"""Which column is the reply, and what it holds."""

from pathlib import Path

import pytest

from kobench.core.errors import InputError
from kobench.data import ReadOptions
from kobench.data.benchmarks import BenchmarkSpec, load_benchmarks
from kobench.data.corpora import open_corpus
from kobench.data.predictions import read_predictions, read_replies
from kobench.data.tables.rows import ID
from tests.support import kobench, kobench_json, write_jsonl, write_tone

CASES = Path(__file__).parent / "cases"


def replies(*rows, metric="exact", language="ko", **columns):
    return [one.text for one in read_predictions(rows, metric, language, ReadOptions(columns))]


@pytest.mark.parametrize(
    ("name", "metric", "language", "score"),
    [
        ("gbk.csv", "exact", "zh", 66.67),
        ("korean-headers.csv", "exact", "ko", 100),
        ("lmms-eval-samples.jsonl", "cer", "ko", 0),
    ],
)
def test_files_from_other_tools(name, metric, language, score):
    assert (
        round(kobench_json("score", CASES / name, "--metric", metric, "--language", language)["score"], 2)
        == score
    )


def test_a_guessed_encoding_is_named_and_the_flag_overrides_it(tmp_path):
    path = tmp_path / "a.csv"
    path.write_bytes((CASES / "gbk.csv").read_bytes())
    command = ("score", path, "--metric", "exact", "--language", "zh")
    assert "encoding" not in kobench(*command, "--encoding", "gbk").stderr
    assert "was read as gb18030" in kobench(*command).stderr


@pytest.mark.parametrize("other", ["generation", "text", "whisper_out"])
def test_the_key_is_never_taken_for_the_reply(other):
    row = {"id": 1, "reference": "서울", "answer": "서울", other: "부산"}
    with pytest.raises(InputError, match=f"ambiguous. Name it, such as --column prediction={other}"):
        replies(row)
    assert replies(row, prediction=other) == ["부산"]
    assert replies(row, prediction="answer") == ["서울"]


def test_answer_is_the_reply_where_nothing_else_could_be():
    assert replies({"id": 1, "question": "어디?", "subset": "a", "reference": "서울", "answer": "부산"}) == [
        "부산"
    ]
    with pytest.raises(InputError, match=r"no 'prediction' column.*--column prediction=NAME"):
        replies({"id": 1, "answer": "서울"})


def test_a_row_that_lacks_its_reply_does_not_fall_back_on_the_key():
    gold = {"reference": "서울", "answer": "서울"}
    assert replies(gold | {"prediction": "부산"}, gold) == ["부산", None]
    assert replies(gold, gold | {"prediction": "부산"}) == [None, "부산"]


@pytest.mark.parametrize("reply", [["서울"], [["서울"]], "['서울']", '["서울"]', "[['서울']]"])
def test_a_reply_inside_a_list(reply):
    assert replies({"prediction": reply, "reference": "서울"}) == ["서울"]


def test_brackets_that_are_the_reply_stay():
    assert replies({"prediction": "[웃음] 서울", "reference": "서울"}) == ["[웃음] 서울"]
    assert replies({"prediction": '["a"]'}, metric="ifeval") == ['["a"]']
    with pytest.raises(InputError, match="holds 2 replies"):
        replies({"prediction": ["a", "b"], "reference": "a"})


def test_a_language_column():
    rows = [{"id": 1, "language": name, "prediction": name, "reference": "a"} for name in ("English", "ko")]
    kept = read_predictions(rows, "exact", "ko")
    assert [one.text for one in kept] == ["ko"] and "1 rows in en are left out" in kept.notes.pop()
    assert [one.language for one in read_predictions(rows, "exact", None)] == ["en", "ko"]
    with pytest.raises(InputError, match="No row is in ja"):
        replies(*rows, language="ja")
    # Beside a translation, the column is the language that was spoken.
    assert replies(rows[1], metric="bleu", language="en") == ["ko"]


def test_aliases_are_read_as_in_a_benchmark():
    read = read_predictions(
        [{"prediction": "", "reference": "서울 | 한양", "aliases": "Seoul"}], "exact", "ko"
    )
    assert [read.item(one).answers for one in read] == [("서울", "한양", "Seoul")]


def test_a_replies_file(tmp_path):
    rows = [
        {"id": 1, "prediction": ["a"], "language": "Korean", "condition": "Text"},
        {"id": 1, "prediction": None},
    ]
    found = read_replies(write_jsonl(tmp_path / "a.jsonl", rows))
    assert [(one.id, one.language, one.condition, one.text) for one in found] == [
        ("1", "ko", "text", "a"),
        ("1", "", "", None),
    ]
    # A benchmark's own key, given by mistake, would score 100.
    for more in ({}, {"generation": "b"}):
        with pytest.raises(InputError, match="no 'prediction' column"):
            list(read_replies(write_jsonl(tmp_path / "b.jsonl", [{"id": 1, "answer": "a", **more}])))


def test_the_question_decides_what_a_korean_yes_means(tmp_path):
    row = {"question": "그는 안 왔나요?", "reference": "no", "prediction": "네, 안 왔어요."}
    path = write_jsonl(tmp_path / "a.jsonl", [row])
    assert kobench_json("score", path, "--metric", "yesno", "--language", "ko")["score"] == 100


def test_numbered_keys_need_no_options_and_a_second_key_is_named(tmp_path):
    rows = [{"answer": key, "gold": "", "prediction": "C"} for key in ("③", "3번")]
    done = kobench("score", write_jsonl(tmp_path / "a.jsonl", rows), "--metric", "choice", "--language", "ko")
    assert "choice 100.00" in done.stdout and "from 'answer', not 'gold'" in done.stderr


@pytest.mark.parametrize(
    ("name", "metric", "language", "scores"),
    [
        ("lm-eval-invalid.jsonl", "contains", "en", [100, 0]),
        ("lm-eval-worked-target.jsonl", "contains", "en", [100, 0]),
        ("audiobench.json", "choice", "en", [100, 100, 0]),
        ("nemo-output.json", "cer", "ko", [40, 0]),
    ],
)
def test_the_logs_of_other_harnesses(name, metric, language, scores):
    scored = kobench_json("score", CASES / name, "--metric", metric, "--language", language)
    assert [round(item["score"]) for item in scored["items"]] == scores


def test_a_log_with_several_filters_counts_each_sample_once():
    rows = [
        {"doc_id": n, "target": "7", "resps": [["It is 7."]], "filtered_resps": [found], "filter": name}
        for name, found in (("strict-match", "[invalid]"), ("flexible-extract", "7"))
        for n in range(2)
    ]
    assert replies(*rows) == ["It is 7.", "It is 7."]


def test_a_log_of_likelihoods_answers_with_the_likeliest_option(tmp_path):
    requests = {
        f"gen_args_{n}": {"arg_0": "Q:", "arg_1": f" {text}"} for n, text in enumerate(("1", "0", "a"))
    }
    pairs = [["-3.5", "False"], ["-0.2", "True"], ["-9", "False"]]
    rows = [{"doc_id": n, "target": str(n), "arguments": requests, "filtered_resps": pairs} for n in range(3)]
    scored = kobench_json(
        "score", write_jsonl(tmp_path / "a.jsonl", rows), "--metric", "choice", "--language", "en"
    )
    assert [item["score"] for item in scored["items"]] == [0, 100, 0]


@pytest.mark.parametrize("column", ID)
def test_every_reader_knows_the_same_ids(tmp_path, column):
    row = {column: "k7", "question": "왜?", "prediction": "a", "reference": "a", "audio": "1.wav"}
    path = write_jsonl(tmp_path / "a.jsonl", [row])
    write_tone(tmp_path / "1.wav")
    (benchmark,) = load_benchmarks(BenchmarkSpec((str(path),)))
    readers = (
        benchmark.items(),
        read_replies(path),
        read_predictions(path, "exact", "ko"),
        open_corpus(str(path)).utterances(),
    )
    assert [next(iter(reader)).id for reader in readers] == ["k7"] * 4


def test_voicebenchs_results_have_no_ids(tmp_path):
    (reply,) = read_replies(write_jsonl(tmp_path / "a.jsonl", [{"prompt": "Why?", "response": "Because."}]))
    assert (reply.id, reply.text) == ("", "Because.")


def test_hikes_predictions_bring_their_loanwords_and_tags():
    row = {
        "text": "Bug가 있다.",
        "text_normalized": "bug가 있다",
        "text_pier_labeled": "<tag bug> <tag 가> 있다",
    }
    row |= {"loanwords": '[{"Korean": "버그", "English": "bug"}]', "pred_text": "버그가 있다"}
    file = read_predictions([row], "mer", "ko")
    (item,) = map(file.item, file)
    assert item.answers == ("bug가 있다",)
    assert item.metadata == {"loanwords": [["버그", "bug"]], "pier_reference": row["text_pier_labeled"]}


@pytest.mark.parametrize(
    ("options", "reference", "key"),
    [(["a", "an", "the"], "a", "A"), (["an", "the", "a"], "C", "C"), (["Dog", "Cat", "Cat"], "cat", "B")],
)
def test_options_may_repeat_or_be_the_word_a(options, reference, key):
    file = read_predictions([{"options": options, "reference": reference, "prediction": ""}], "choice", "en")
    assert [file.item(row).answers for row in file] == [(key,)]


def test_the_word_a_as_a_key_follows_the_other_rows():
    rows = [{"options": ["the", "a", "an"], "reference": word, "prediction": ""} for word in ("a", "an")]
    file = read_predictions(rows, "choice", "en")
    assert [file.item(row).answers for row in file] == [("B",), ("C",)]


@pytest.mark.parametrize("column", ["doc_id", "utt_id", "utterance_id"])
def test_a_clip_or_document_that_several_questions_share_is_not_their_id(tmp_path, column):
    rows = [{column: n // 2, "question": f"왜 {n}?", "prediction": "a", "reference": "a"} for n in range(4)]
    path = write_jsonl(tmp_path / "a.jsonl", rows)
    (benchmark,) = load_benchmarks(BenchmarkSpec((str(path),)))
    for reader in (benchmark.items(), read_predictions(path, "exact", "ko")):
        assert [row.id for row in reader] == ["1", "2", "3", "4"]
    assert [item.metadata[column] for item in benchmark.items()] == [0, 0, 1, 1]


def test_a_scripts_number_that_every_speaker_repeats_is_not_a_clips_id(tmp_path):
    rows = [{"번호": 1, "audio": write_tone(tmp_path / f"{name}.wav").name} for name in ("kim", "lee")]
    corpus = open_corpus(str(write_jsonl(tmp_path / "a.jsonl", rows)))
    assert [utterance.id for utterance in corpus.utterances()] == ["kim", "lee"]


def test_a_harness_log_that_holds_a_sample_twice_is_refused():
    with pytest.raises(InputError, match="count twice"):
        replies(*[{"doc_id": 0, "target": "a", "filtered_resps": ["a"]}] * 2)


def test_a_harness_task_whose_options_differ_only_in_their_prompts_is_refused():
    requests = [["Ann", " was sad."], ["Bo", " was sad."]]
    row = {"doc_id": 0, "target": "was sad.", "arguments": requests, "filtered_resps": [[-1, 0], [-2, 0]]}
    with pytest.raises(InputError, match="does not say which is right"):
        replies(row, metric="choice")


IFEVAL = {"prompt": "No commas.", "instruction_id_list": ["punctuation:no_comma"], "kwargs": [{"x": None}]}
CHOICES = "Question:\nWho?\n Choices:\n(A) The cat\n(B) The dog"


@pytest.mark.parametrize(
    ("row", "metric", "score"),
    [
        ({"doc_id": 0, "doc": IFEVAL, "target": "0", "filtered_resps": ["Hi there"]}, "ifeval", 100),
        ({"doc_id": 0, "doc": IFEVAL, "target": "0", "filtered_resps": ["Hi, there"]}, "ifeval", 0),
        ({"instruction": CHOICES, "reference": "(B) The dog", "model_prediction": "the dog"}, "choice", 100),
        ({"answer": "na", "text": "hello there", "pred_text": "hello there"}, "wer", 0),
        ({"answer": "good day", "text": "guten Tag", "pred_text": "good day"}, "chrf", 100),
    ],
    ids=["harness ifeval", "harness ifeval failed", "audiobench", "canary", "canary translation"],
)
def test_other_shapes_of_toolkits_logs(tmp_path, row, metric, score):
    path = write_jsonl(tmp_path / "log.jsonl", [row])
    assert kobench_json("score", path, "--metric", metric, "--language", "en")["score"] == score
