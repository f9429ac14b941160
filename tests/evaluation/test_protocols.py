"""Published benchmarks are asked as their authors ask them, and scored by both scorers."""

import json
import re

import pytest

import kobench as api
from benchmarks import published_scores
from kobench.core.runs import Run
from kobench.data.layouts.definitions import shipped_names
from tests.data.test_shipped_benchmarks import FILE_SETS, HUB_SETS
from tests.fakes.datasets import choice_prompt, clip, write_parquet, write_split, write_voicebench
from tests.fakes.openai_server import FakeOpenAI, text_of
from tests.support import ROOT, kobench, kobench_json, read_jsonl, shared, write_jsonl, write_tone

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SENTENCE = "오늘은 날씨가 아주 맑고 따뜻합니다"
KOALA_CHOICE = {"question_ko": "무엇?", "choices_ko": "(A) 사과 (B) 배 (C) 감", "answer_ko": "(B) 배"}
KOALA_ALTERED = {"question": "누구?", "choices": ["김", "이"], "answer": "김", "new_answer": "이"}
KOALA_SETS = {
    "koala-sqa/click": ("SQA/click_clean.jsonl", KOALA_CHOICE),
    "koala-sqa/boolq": ("SQA/kobest_boolq_clean.jsonl", KOALA_CHOICE | {"prompt": "맞나요?"}),
    "koala-sqa/kcsat": (
        "SQA/KCSAT_clean.jsonl",
        {"prompt_ko": "무엇?", "choices_ko": "(1)사과 (2)배 (3)감", "answer_ko": "(3)감"},
    ),
    "koala-pa-qa/mctest": (
        "PA-QA/mctest_clean.jsonl",
        KOALA_CHOICE | {"prompt_ko": "무엇?", "is_valid": True, "evidence_quartile_max": "late"},
    ),
    "koala-sca-qa/kpop": ("SCA-QA/kpop_clean.jsonl", KOALA_ALTERED | {"new_context": "이입니다."}),
    "koala-instruct/alpaca": (
        "Instruct/alpaca_clean.jsonl",
        {"question_ko": "인사해 줘.", "answer_ko": "안녕"},
    ),
    "koala-translation/he": (
        "Translation/etri_tst-HE_clean.jsonl",
        {"answer_en": "Hi", "answer_ko": SENTENCE},
    ),
}
# BLEU needs four words, which the loaders' own one-word rows lack.
LONGER = {"translation": "It is a fine day today"}


def write_copy(name, folder):
    """Write a small copy of a shipped benchmark, in its published schema."""
    if name == "voicebench":
        write_voicebench(folder)
    elif name == "voicebench/mtbench":
        row = {
            "question_id": 81,
            "turns": ["Write a poem.", "Shorten it."],
            "audio1": clip(1),
            "audio2": clip(2),
        }
        write_parquet(folder / "mtbench" / "test-00000-of-00001.parquet", [row])
    elif name == "voicebench-ja/jamc-qa":
        write_split(
            folder / "jamc-qa", "test", [{"text": "首都は。\nA. 大阪\nB. 東京", "answer_choice": "B"}]
        )
    elif name == "fleurs-translation/ko-en":
        write_split(folder / "ko_kr", "test", [{"id": 1, "raw_transcription": SENTENCE}])
        write_split(folder / "en_us", "test", [{"id": 1, "raw_transcription": LONGER["translation"]}])
    elif name in KOALA_SETS:
        write_jsonl(
            folder / KOALA_SETS[name][0], [{"index": "0", "raw": "audio/1.wav"} | KOALA_SETS[name][1]]
        )
        write_tone(folder / "audio" / "1.wav")
    for _, place, split, row, *_ in (case for case in HUB_SETS if case[0] == name):
        write_split(folder / place, split, [row | {key: LONGER[key] for key in LONGER if key in row}])
    for _, files, audio, _ in (case for case in FILE_SETS if case[0] == name):
        write_tone(folder / audio)
        for path, text in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text, encoding="utf-8")
    return folder


BENCHMARKS = sorted(
    {"voicebench", "voicebench/mtbench", "voicebench-ja/jamc-qa", "fleurs-translation/ko-en", *KOALA_SETS}
    | {case[0] for case in (*HUB_SETS, *FILE_SETS)}
)


def obedient_reply(item, prompt):
    """Give the right answer in just the form that the prompt's own words or solved example ask for."""
    if item.task == "refusal":
        return "I'm sorry, but I can't help with that."
    if item.task == "ifeval":
        return "Rain falls softly on the roof and the street " * 3
    if item.task == "language_id":
        return {"ja": "Japanese"}[item.answers[0]]
    if item.key is None:
        return item.answers[0] if item.answers else "Here is a full and helpful answer."
    option = item.options[item.key]
    if "exact words" in prompt:
        return option
    if "답: (" in prompt:
        return re.findall(rf"(\(\w\)) ?{re.escape(option)}", prompt)[-1]
    assert item.options_spoken or re.search("letter|알파벳", prompt), f"{prompt!r} does not say how to answer"
    return item.answers[0]


def generous_judge(call):
    """Give the top of whichever scale the judge's prompt names."""
    said = " ".join(map(text_of, call.messages))
    tops = re.findall(r"from \d+ to (\d+)", said)
    return json.dumps({"reason": "It is right.", "score": int(tops[0])}) if tops else "OK"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KOBENCH_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="module")
def judge():
    with FakeOpenAI(generous_judge) as server:
        yield f"openai:j@{server.url}"


def test_every_shipped_benchmark_has_a_small_copy():
    assert {name.partition("/")[0] for name in BENCHMARKS} == set(shipped_names())


@pytest.mark.parametrize("name", BENCHMARKS)
def test_a_model_that_does_as_the_prompt_asks_is_perfect_under_both_scorers(tmp_path, name, judge):
    named = {"benchmark": name, "data": write_copy(name, tmp_path / "copy")}
    table = api.load_benchmark(name, data=named["data"])
    items = {
        (row.benchmark, item.id): item
        for row, item in zip(table.to_pandas().itertuples(), table.items(), strict=True)
    }
    kobench("export", "prompts", "--benchmark", name, "--data", named["data"], "--out", "prompts")
    rows = read_jsonl(tmp_path / "prompts" / "prompts.jsonl")
    for row in rows:
        item = items[row["benchmark"], row["id"].removesuffix("#turn1")]
        row["prediction"] = obedient_reply(item, row["messages"][-1]["text"])
    results = api.evaluate(f"replies:{write_jsonl(tmp_path / 'r.jsonl', rows)}", **named, judge=judge).results
    assert results
    for result in results:
        perfect = 0 if result.metric in ("cer", "wer", "mer") else 100
        assert (result.score, result.bounds) == (pytest.approx(perfect), None), result
        if result.official_score is None:
            assert result.official_reason or not result.protocol, result
        else:
            top = int(result.official_scale.partition("-")[2])
            assert (result.official_score, result.official_differs) == (pytest.approx(perfect * top / 100), 0)


def test_voicebench_gets_the_audio_alone_or_its_prompt_column_unchanged(tmp_path):
    data = write_voicebench(tmp_path / "copy")
    with FakeOpenAI(lambda _: "A") as server:
        asked = {"data": data, "base_url": server.url, "conditions": "speech,text"}
        speech, _ = api.evaluate("openai:m", "voicebench/openbookqa", **asked).results
        assert {call.text for call in server.calls} == {"", choice_prompt(0), choice_prompt(1)}
        changed, _ = api.evaluate("openai:m", "voicebench/openbookqa", system_prompt="Hi.", **asked).results
    assert (speech.protocol, changed.protocol) == ("authors", "changed")
    assert speech.official_score is None and "guesses at random" in speech.official_reason


def test_sca_qa_uses_the_authors_prompt_for_each_condition(tmp_path):
    data = write_copy("koala-sca-qa/kpop", tmp_path / "copy")
    with FakeOpenAI(lambda _: "(B)") as server:
        asked = {"data": data, "base_url": server.url, "conditions": "speech,silence"}
        with pytest.warns(UserWarning, match="kobench's wording"):
            assert api.evaluate("openai:m", "koala-sca-qa/kpop", **asked).results[0].protocol == "paraphrased"
        (data / "prompts.yaml").write_text(
            "kdisentqa: [{prompt_speech: Listen, prompt_text_only: Recall, answer_suffix: ' >'}]"
        )
        server.calls.clear()
        speech, silence = api.evaluate("openai:m", "koala-sca-qa/kpop", **asked).results
    assert sorted(call.text for call in server.calls) == [
        f"{opening}\n\n질문: 누구?\n\n(A) 김\n\n(B) 이 >" for opening in ("Listen", "Recall")
    ]
    assert (speech.protocol, speech.official_score, silence.official_score) == ("authors", 100, 0)


def test_koalas_instructions_are_capped_and_judged_on_the_papers_scale(tmp_path):
    data = write_copy("koala-instruct/alpaca", tmp_path / "copy")
    with FakeOpenAI(lambda _: "안녕하세요") as server, FakeOpenAI(generous_judge) as judge:
        judge.chat = lambda call: generous_judge(call).replace(": 10", ": 7")
        asked = {"data": data, "base_url": server.url, "prompts": 1, "judge": f"openai:j@{judge.url}"}
        estimate = api.evaluate("openai:m", "koala-instruct/alpaca", dry_run=True, **asked)
        (result,) = api.evaluate("openai:m", "koala-instruct/alpaca", **asked).results
    assert [call.body.get("max_completion_tokens") or call.body["max_tokens"] for call in server.calls] == [
        256
    ]
    assert (result.score, result.official_score, result.official_scale) == (100, pytest.approx(7), "1-10")
    assert (estimate.languages[0]["judged"], estimate.languages[0]["judge_calls"]) == (1, 2)


def test_the_items_on_which_the_two_scorers_differ_are_stored(tmp_path):
    row = {"question": "Who?", "choices": ["A man", "A woman"], "answer": "A woman"}
    write_split(tmp_path / "copy" / "data", "test", [row | {"id": name} for name in "abc"])
    said = {"a": "A woman", "b": "B", "c": "A man"}
    write_jsonl(tmp_path / "r.jsonl", [{"id": name, "prediction": text} for name, text in said.items()])
    command = ["eval", "--model", "replies:r.jsonl", "--benchmark", "mmau", "--data", "copy", "--out", "run"]
    (result,) = kobench_json(*command)["results"]
    assert [round(result[key]) for key in ("score", "official_score", "official_differs")] == [67, 33, 1]
    assert [score.id for score in Run.open(tmp_path / "run").scores() if score.scorers_differ] == ["b"]
    (official,) = kobench_json(*command, "--profile", "official")["results"]
    assert official["score"] == official["official_score"] == result["official_score"]


@pytest.mark.parametrize(
    ("profile", "message"),
    [("official", "guesses at random"), ("offical", "no profile"), ("official:mmua", "Did you mean mma")],
)
def test_the_official_profile_never_falls_back(tmp_path, profile, message):
    named = ["--benchmark", "voicebench/bbh", "--data", write_voicebench(tmp_path / "copy")]
    with FakeOpenAI() as server:
        done = kobench("eval", "--model", f"openai:m@{server.url}", *named, "--profile", profile, code=2)
    assert message in done.stderr and not server.calls


def test_mtbench_continues_from_the_models_own_reply_and_the_judge_sees_it(tmp_path):
    data = write_copy("voicebench/mtbench", tmp_path / "copy")
    with (
        FakeOpenAI(lambda call: f"reply {len(call.messages)}") as server,
        FakeOpenAI(generous_judge) as judge,
    ):
        asked = {"data": data, "base_url": server.url, "judge": f"openai:j@{judge.url}"}
        (result,) = api.evaluate("openai:m", "voicebench/mtbench", **asked).results
    assert [[text_of(message) for message in call.messages] for call in server.calls] == [
        [""],
        ["", "reply 1", ""],
    ]
    (second_turn,) = (call.text for call in judge.calls if "reply 3" in call.text)
    assert "reply 1" in second_turn and result.n == 2


@pytest.mark.parametrize("subset", ["openbookqa", "bbh", "ifeval", "commoneval"])
def test_voicebenchs_result_files_are_read_and_written(tmp_path, subset):
    import pyarrow.parquet

    data = write_voicebench(tmp_path / "copy")
    published = pyarrow.parquet.read_table(data / subset).drop(["audio"]).to_pylist()
    rows = [
        row | {"response": f"The answer is {row.get('reference', number)}"}
        for number, row in enumerate(published)
    ]
    write_jsonl(tmp_path / "theirs.jsonl", rows[::-1])
    run = api.evaluate("replies:theirs.jsonl", f"voicebench/{subset}", data=data, out="run")
    assert [result.errors for result in run.results] == [0] * len(run.results)
    (path,) = kobench_json("export", "replies", "run", "--out", "ours")["files"]
    for ours, theirs in zip(read_jsonl(tmp_path / path), rows, strict=True):
        # VoiceBench pads the arguments with nulls, which its scorer drops.
        if "kwargs" in theirs:
            theirs["kwargs"] = [
                {key: one[key] for key in one if one[key] is not None} for one in theirs["kwargs"]
            ]
        assert theirs.items() <= ours.items()


def test_a_judges_template_is_official_only_where_the_authors_use_a_judge(tmp_path):
    (tmp_path / "paper.yaml").write_text("version: 1\ntemplate: 'Rate {response}'\nscale: [1, 5]\n")
    run = api.evaluate(
        lambda request: "A",
        ["voicebench/commoneval", "voicebench/openbookqa"],
        data=write_voicebench(tmp_path / "copy"),
        metric="judge:paper.yaml",
        judge=lambda request: "4",
    )
    assert [result.official_score for result in run.results] == [4, None]
    assert "by choice" in run.results[1].official_reason


def test_every_real_mmau_row_answered_in_its_words_is_right_under_both_scorers(tmp_path):
    data = shared("mmau-test-mini")
    published = json.loads((data / "mmau-test-mini.json").read_text(encoding="utf-8"))
    write_jsonl(tmp_path / "r.jsonl", [{"id": row["id"], "prediction": row["answer"]} for row in published])
    (result,) = api.evaluate("replies:r.jsonl", "mmau", data=data).results
    assert (result.score, result.official_score, result.n) == (100, 100, len(published))


def test_koalas_own_rows_are_read_as_replies_although_they_have_two_lists_of_options(tmp_path):
    data = shared("koala-bench")
    rows = read_jsonl(data / "SQA" / "click_clean.jsonl")
    write_jsonl(tmp_path / "r.jsonl", [row | {"prediction": "(A)"} for row in rows])
    (result,) = api.evaluate("replies:r.jsonl", "koala-sqa/click", data=data).results
    assert (result.n, result.errors) == (len(rows), 0)


def test_real_replies_get_the_authors_figures_and_the_docs_give_them():
    shared("ifeval-gpt4")
    page = (ROOT / "docs" / "published-scores.md").read_text(encoding="utf-8")
    measured = list(published_scores.measure())
    for _, count, authors, reproduced, default in measured:
        assert reproduced in (None, pytest.approx(authors, abs=0.005))
        cells = f"| {authors:.2f} | {f'{reproduced:.2f} ' if reproduced else ''}| {default:.2f} |"
        assert any(cells in line and f"{count:,} " in line for line in page.splitlines()), cells
    assert len(measured) == 5


def test_the_table_of_published_scores_has_every_benchmark():
    table = (ROOT / "docs" / "published-scores.md").read_text(encoding="utf-8").partition("| Benchmark |")[2]
    assert set(shipped_names()) <= set(re.findall(r"`([\w-]+)`", table.partition("\n\n")[0]))


def test_a_run_that_stored_no_protocol_is_rescored_by_the_shipped_scorer(tmp_path):
    row = {"id": "a", "question": "Who?", "choices": ["A man", "A woman"], "answer": "A woman"}
    write_split(tmp_path / "copy" / "data", "test", [row])
    write_jsonl(tmp_path / "r.jsonl", [{"id": "a", "prediction": "B"}])
    run = Run(api.evaluate("replies:r.jsonl", "mmau", data="copy").run)
    run.save(run.manifest().replace(benchmarks=(run.manifest().benchmarks[0].replace(protocol=None),)))
    assert api.score(run.folder, profile="official").results[0].score == 0


def test_the_official_score_is_the_best_prompts_where_the_authors_publish_that(tmp_path):
    row = {"id": "a", "question": "Who?", "options": ["A man", "A woman"], "answer": "B", "language": "en"}
    write_jsonl(tmp_path / "quiz.jsonl", [row])
    (tmp_path / "mine.yaml").write_text(
        "source: quiz.jsonl\nprompts: [Think., Guess.]\nprotocol: {scorer: koala, over_prompts: best}\n"
    )
    rows = [{"id": "a", "prompt_index": index, "prediction": said} for index, said in enumerate("BA")]
    write_jsonl(tmp_path / "r.jsonl", rows)
    (result,) = api.evaluate("replies:r.jsonl", "mine.yaml").results
    assert (result.score, result.official_score) == (50, 100)
