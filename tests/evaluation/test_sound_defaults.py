"""With default settings a score is that of what it names, and nothing finished is lost."""

import json

import pytest

from kobench.core.runs import Run
from tests.evaluation.quizzes import knowing, replies, scores, tone_of, write_quiz
from tests.fakes.openai_server import Completion, FakeOpenAI, Raw
from tests.support import ROOT, kobench, kobench_json, read_jsonl, write_jsonl, write_tone

REPLIES = ["eval", "--model", "replies:r.jsonl", "--benchmark", "quiz.jsonl", "--out", "run"]


@pytest.fixture(autouse=True)
def quiz(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KOBENCH_CACHE", str(tmp_path / "cache"))
    return write_quiz(tmp_path)


@pytest.fixture
def server():
    with FakeOpenAI(knowing) as running:
        yield running


def ask(server, *more):
    return ["eval", "--model", f"openai:m@{server.url}", "--benchmark", "quiz.jsonl", "--out", "run", *more]


def write_build(folder, flagged=()):
    """Make a build of the quiz, in which the Korean of the `flagged` questions has a doubt."""
    rows = [
        {"id": f"q{n}", "question": f"What is in room {n}?", "question_ko": f"{n}호실에는 무엇이 있나요?"}
        | {"answer": f"{n}00", "answer_ko": "7" if n in flagged else f"{n}00"}
        for n in range(1, 5)
    ]
    source = write_jsonl(folder.parent / f"{folder.name}.jsonl", rows)
    kobench("curate", "--source", source, "--out", folder, "--tts", "espeak", "--asr", "none")


def test_the_model_alone_takes_the_one_build_and_leaves_out_its_flagged_pairs(tmp_path, server):
    alone = ["eval", "--model", f"openai:m@{server.url}", "--conditions", "text"]
    assert "no build under builds/" in kobench(*alone, code=2).stderr
    write_build(tmp_path / "builds" / "mine", flagged=[2, 3])
    done = kobench(*alone)
    assert (
        "2 flagged questions" in done.stderr
        and "--include-flagged" in done.stderr
        and "gap" in done.stdout.lower()
    )
    printed = kobench_json(*alone)
    assert (list(scores(printed).values()), list(scores(printed, "n").values())) == ([100, 100], [2, 2])
    assert list(scores(kobench_json(*alone, "--include-flagged")).values()) == [100, 50]
    (tmp_path / "builds" / "other").mkdir()
    (tmp_path / "builds" / "other" / "build.json").write_bytes(
        (tmp_path / "builds/mine/build.json").read_bytes()
    )
    assert "builds/mine, builds/other" in kobench(*alone, code=2).stderr
    again = kobench_json("eval", "--config", f"{printed['run']}/config.yaml")
    assert list(scores(again, "n").values()) == [4, 4]


def test_a_limit_never_replaces_a_fuller_run_and_has_a_signature_of_its_own(tmp_path, server):
    small = kobench_json(*ask(server, "--limit", 2))
    whole = kobench_json(*ask(server))
    again = kobench_json(*ask(server, "--limit", 2))
    assert (small["run"], whole["run"], again["run"]) == ("run", "run", "run/limit-2")
    assert again["results"] == small["results"] and len(server.calls) == 8
    assert [result.n for result in Run.open(tmp_path / "run").manifest().results] == [4, 4]
    assert (
        "|sample:2@0" in small["results"][0]["signature"] and "sample" not in whole["results"][0]["signature"]
    )
    assert not (tmp_path / "run" / "earlier-runs").exists()


@pytest.mark.parametrize("other", [["--language", "ko"], ["--conditions", "text"], ["--temperature", 1]])
def test_a_run_that_is_replaced_by_another_is_kept(tmp_path, server, other):
    first = kobench_json(*ask(server))
    assert "earlier-runs/1" in kobench(*ask(server, *other, "--json")).stderr
    kept = Run.open(tmp_path / "run/earlier-runs/1")
    assert [result.model_dump(mode="json") for result in kept.manifest().results] == first["results"]
    assert kobench_json("gap", kept.folder)["gaps"][0]["pairs"] == 4


def test_a_new_name_does_not_inherit_old_replies_unasked(tmp_path, server):
    kobench_json(*ask(server, "--name", "step-1"))
    server.chat = lambda _: "no idea"
    assert "made as step-1" in kobench(*ask(server, "--name", "step-2"), code=2).stderr
    assert Run.open(tmp_path / "run").manifest().model == "step-1" and len(server.calls) == 8
    new = kobench_json(*ask(server, "--name", "step-2", "--model-arg", "version=2"))
    assert list(scores(new).values()) == [0, 0]
    assert "made as step-1" in kobench(*ask(server, "--name", "step-3"), code=2).stderr
    renamed = kobench_json(*ask(server, "--name", "base", "--same-model"))
    assert list(scores(renamed).values()) == [100, 100] and len(server.calls) == 16


def test_new_weights_that_the_server_shows_are_asked_again_and_the_old_replies_stay(server):
    def run(root, *more):
        server.descriptions["/v1/models"] = {"data": [{"id": "m", "root": root, "owned_by": "vllm"}]}
        return list(scores(kobench_json(*ask(server, *more))).values())

    assert run("org/step-1") == [100, 100]
    server.chat = lambda _: "no idea"
    assert run("org/step-2", "--name", "step-2") == [0, 0]
    assert run("org/step-1") == [100, 100] and len(server.calls) == 16


def test_blank_and_unparsed_replies_are_counted_and_bounded(tmp_path, quiz):
    write_quiz(tmp_path, options=["100", "200", "300", "400"])
    said = {"q1-ko": "", "q2-ko": "<think>음</think> ", "q3-ko": "글쎄요"}
    rows = [row | {"prediction": said.get(row["id"], row["prediction"])} for row in replies()]
    write_jsonl(tmp_path / "r.jsonl", rows)
    english, korean = kobench_json(*REPLIES)["results"]
    assert [korean[key] for key in ("score", "blank", "bounds")] == [25, 2, [25, 100]]
    assert [english[key] for key in ("score", "blank", "bounds")] == [100, 0, None]
    keyed = [
        row | {"prediction": reply["prediction"]} for row, reply in zip(read_jsonl(quiz), rows, strict=True)
    ]
    scored = kobench_json(
        "score", write_jsonl(tmp_path / "p.jsonl", keyed), "--metric", "choice", "--language", "ko"
    )
    assert [scored[key] for key in ("score", "blank", "bounds")] == [25, 2, [25, 100]]


def test_replies_that_the_judge_will_not_grade_are_bounded(tmp_path):
    write_jsonl(tmp_path / "r.jsonl", replies(wrong={"q1-ko", "q2-ko", "q3-ko"}))
    with FakeOpenAI(lambda call: "I cannot grade that." if "no idea" in str(call.messages) else "1") as judge:
        printed = kobench_json(*REPLIES, "--metric", "judge:correct", "--judge", f"openai:j@{judge.url}")
    korean = printed["results"][1]
    assert [korean[key] for key in ("score", "n", "unscored", "bounds")] == [100, 1, 3, [25, 100]]


def test_a_dry_run_counts_the_replies_that_then_go_to_the_judge(tmp_path, quiz):
    rows = replies(wrong={"q1-ko", "q2-ko"})
    rows[0]["prediction"] = ""
    write_jsonl(tmp_path / "r.jsonl", rows)
    write_jsonl(
        tmp_path / "p.jsonl", [row | reply for row, reply in zip(read_jsonl(quiz), rows, strict=True)]
    )
    with FakeOpenAI(lambda _: "0") as judge:
        judging = ["--judge", f"openai:j@{judge.url}"]
        estimates = [kobench_json(*REPLIES, *judging, "--dry-run")]
        estimates.append(kobench_json("score", "p.jsonl", "--metric", "contains", *judging, "--dry-run"))
        assert not judge.calls and not (tmp_path / "run").exists()
        results = kobench_json(*REPLIES, *judging)["results"]
        estimates.append(kobench_json("score", "run", *judging, "--dry-run"))
    assert sum("no idea" in call.text for call in judge.calls) == 2
    for counted in (results, *(estimate["languages"] for estimate in estimates)):
        assert [row["judged"] for row in counted] == [0, 2]


@pytest.mark.parametrize(
    ("ending", "cut_off", "failed"), [("model_length", 1, 0), ("MAX_TOKENS", 1, 0), ("abort", 0, 1)]
)
def test_other_servers_words_for_an_ending_count(tmp_path, ending, cut_off, failed):
    rows = replies()
    rows[0] |= {"prediction": "It is", "finish_reason": ending}
    write_jsonl(tmp_path / "r.jsonl", rows)
    english = kobench_json(*REPLIES, code=failed)["results"][0]
    assert (english["truncated"], english["errors"]) == (cut_off, failed)


def test_a_degradation_is_always_asked_beside_clean_speech(tmp_path, server):
    asked = kobench_json(*ask(server, "--degrade", "white:10", "--language", "en"))["results"]
    assert [result["degradation"] for result in asked] == ["", "white:10"]
    write_jsonl(tmp_path / "r.jsonl", replies(condition="speech+white:10"))
    brought = kobench_json(*REPLIES, "--degrade", "white:10")["results"]
    assert [(result["degradation"], result["score"]) for result in brought] == [("white:10", 100)] * 2


def test_replies_to_an_older_export_are_not_scored_against_what_has_changed(tmp_path, quiz):
    write_quiz(tmp_path, options=["100", "200", "300", "400"])
    kobench_json("export", "prompts", "--benchmark", "quiz.jsonl", "--language", "en", "--out", "prompts")
    exported = read_jsonl(tmp_path / "prompts" / "prompts.jsonl")
    write_jsonl(
        tmp_path / "r.jsonl", [row | {"prediction": key} for row, key in zip(exported, "ABCD", strict=True)]
    )
    command = ["eval", "--config", "prompts/config.yaml", "--model", "replies:r.jsonl", "--json"]
    assert json.loads(kobench(*command).stdout)["results"][0]["score"] == 100
    rows = read_jsonl(quiz)
    rows[0]["options"].reverse()
    write_jsonl(quiz, rows)
    write_tone(tmp_path / "2en.wav", 999)
    done = kobench(*command, code=1)
    (result,) = json.loads(done.stdout)["results"]
    assert [result[key] for key in ("score", "n", "errors")] == [100, 2, 2]
    assert "'q1-en' (en, speech), 'q2-en' (en, speech)." in done.stderr
    # The texts are checked on a machine that has no clips, too.
    for clip in tmp_path.glob("*.wav"):
        clip.unlink()
    assert json.loads(kobench(*command, code=1).stdout)["results"][0]["errors"] == 1
    write_jsonl(quiz, [row | {"options": ["200", "100", "400", "300"]} for row in rows])
    assert "Export the prompts again" in kobench(*command, code=2).stderr


MOVED = "What is number 1?\n(A) 200\n(B) 100\n(C) 300\n(D) 400"


@pytest.mark.parametrize(
    "carried",
    [
        {"options": ["200", "100", "300", "400"]},
        {"options": ["A. 200", "B. 100", "C. 300", "D. 400"]},
        {"options": ["two", "one"], "options_ko": ["200", "100", "300", "400"]},
        {"question": "Who won?"},
        {"prompt": MOVED},
        {"messages": [{"role": "user", "content": MOVED}]},
        {"messages": [{"role": "user", "content": [{"type": "text", "text": MOVED}]}]},
    ],
)
def test_a_row_that_carries_other_options_or_another_question_is_not_scored(tmp_path, carried):
    rows = read_jsonl(write_quiz(tmp_path, options=["100", "200", "300", "400"]))
    rows = [row | {"prediction": row["answer"]} for row in rows]
    rows[0] |= carried
    write_jsonl(tmp_path / "r.jsonl", rows)
    assert list(scores(kobench_json(*REPLIES, code=1), "errors").values()) == [1, 0]


@pytest.mark.parametrize(
    "carried",
    [
        lambda row: {"prompt": row["messages"][-1]["text"]},
        lambda row: {"prompt": "Listen, and pick a letter."},
        lambda row: {"prompt": f"Clip {row['id']}. Pick one: A) 100 B) 200 C) 300 D) 400"},
        lambda row: {"prompt": f"{row['messages'][-1]['text']} Say A, B, C or D. 100 words at most."},
        lambda row: {"transcription": f"watt is number {row['id']}"},
        lambda row: {"messages": [{"role": "system", "text": "Be brief."}, *row["messages"]]},
    ],
)
def test_a_row_that_carries_what_a_script_added_is_still_scored(tmp_path, carried):
    write_quiz(tmp_path, options=["100", "200", "300", "400"])
    kobench("export", "prompts", "--benchmark", "quiz.jsonl", "--out", "prompts")
    exported = read_jsonl(tmp_path / "prompts" / "prompts.jsonl")
    rows = [
        {"id": row["id"], "prediction": "ABCD"[int(row["id"][1]) - 1], **carried(row)} for row in exported
    ]
    write_jsonl(tmp_path / "r.jsonl", rows)
    assert list(scores(kobench_json(*REPLIES)).values()) == [100, 100]


def test_a_run_that_awaits_its_judge_is_not_replaced_either(tmp_path, server):
    write_quiz(tmp_path, task="open")
    assert [result["unscored"] for result in kobench_json(*ask(server))["results"]] == [4, 4]
    assert kobench_json(*ask(server, "--limit", 1))["run"] == "run/limit-1"
    kobench(*ask(server, "--language", "ko"))
    assert len(list(Run.open(tmp_path / "run" / "earlier-runs" / "1").predictions())) == 8


def test_a_judges_scores_outlive_a_command_that_names_no_judge(tmp_path):
    write_quiz(tmp_path, task="open")
    write_jsonl(tmp_path / "r.jsonl", replies())
    with FakeOpenAI(lambda call: "1") as judge:
        judged = kobench_json(*REPLIES, "--judge", f"openai:j@{judge.url}")["results"]
    assert "--judge SPEC" in kobench("score", "run", code=2).stderr
    assert [result.n for result in Run.open(tmp_path / "run").manifest().results] == [4, 4]
    kobench(*REPLIES)
    kept = Run.open(tmp_path / "run" / "earlier-runs" / "1").manifest().results
    assert [result.score for result in kept] == [result["score"] for result in judged] == [100, 100]


def test_a_dry_run_counts_the_requests_that_are_then_made(tmp_path, server):
    def estimated_and_made():
        before = len(server.calls)
        estimate = kobench_json(*ask(server, "--dry-run"))
        assert len(server.calls) == before
        kobench(*ask(server))
        return sum(row["requests"] for row in estimate["languages"]), len(server.calls) - before

    kobench(*ask(server, "--language", "en"))
    kobench(*ask(server, "--conditions", "text"))
    assert estimated_and_made() == (4, 4)
    write_tone(tmp_path / "2en.wav", 999)
    assert estimated_and_made() == (1, 1)


def test_audio_tokens_are_priced_apart_or_the_cost_is_not_given(server):
    usage = {"prompt_tokens": 1000, "completion_tokens": 100, "prompt_tokens_details": {"audio_tokens": 900}}
    server.chat = lambda call: Raw(json.dumps(Completion(str(tone_of(call))).body() | {"usage": usage}))
    done = kobench(*ask(server, "--price", "2,10", "--json"))
    assert json.loads(done.stdout)["usage"]["all"]["cost"] is None and "AUDIO_IN" in done.stderr
    spent = kobench_json(*ask(server, "--price", "2,10,30,60"))["usage"]["all"]
    assert spent["cost"] == pytest.approx(8 * (100 * 2 + 900 * 30 + 100 * 10) / 1e6)


def test_a_key_inside_extra_body_is_in_no_file_and_its_mask_is_never_sent(tmp_path, server):
    kobench_json(*ask(server, "--model-arg", 'extra_body={"subscription_key": "s3cr3t-value"}'))
    assert not any(b"s3cr3t" in path.read_bytes() for path in (tmp_path / "run").iterdir() if path.is_file())
    assert "Give --model-arg again" in kobench("eval", "--config", "run/config.yaml", code=2).stderr
    assert len(server.calls) == 8


def test_a_config_cannot_send_an_mlflow_token_to_its_own_server(tmp_path, server):
    (tmp_path / "theirs.yaml").write_text(f"mlflow: {server.url}\n")
    done = kobench(
        *ask(server, "--config", "theirs.yaml"), env={"MLFLOW_TRACKING_TOKEN": "t0ken-value"}, code=2
    )
    assert "Pass --mlflow" in done.stderr


def test_an_interval_widens_where_speakers_differ(tmp_path, quiz):
    def width(column):
        rows = [
            {"id": str(n), "question": "?", "answer": "yes", "language": "en", column: f"s{n // 20}"}
            for n in range(200)
        ]
        write_jsonl(quiz, rows)
        write_jsonl(
            tmp_path / "r.jsonl",
            [{"id": str(n), "prediction": "yes" if n < 100 else "no"} for n in range(200)],
        )
        low, high = kobench_json(*REPLIES)["results"][0]["ci95"]
        return high - low

    assert width("topic") < 15 and width("speaker") > 45


def test_a_sample_never_replaces_a_whole_set_that_has_fewer_items(tmp_path, server):
    kobench_json(*ask(server, "--language", "ko"))
    assert kobench_json(*ask(server, "--limit", 3))["run"] == "run/limit-3"


def test_a_python_model_whose_imported_file_changed_is_asked_again(tmp_path):
    (tmp_path / "mine.py").write_text("from weights import REPLY\ndef reply(request):\n    return REPLY\n")
    command = ["eval", "--model", "python:mine.py:reply", "--benchmark", "quiz.jsonl", "--out", "run"]
    for reply, score in (("100", 25), ("no idea", 0)):
        (tmp_path / "weights.py").write_text(f"REPLY = {reply!r}\n")
        assert list(scores(kobench_json(*command, own_process=True)).values()) == [score, score]


@pytest.mark.parametrize("command", [REPLIES, ["score", "p.jsonl"]], ids=["eval", "score"])
def test_a_new_judge_behind_an_old_address_is_asked_again(tmp_path, quiz, command):
    write_jsonl(tmp_path / "r.jsonl", replies())
    write_jsonl(tmp_path / "p.jsonl", [row | {"prediction": "It is."} for row in read_jsonl(quiz)])
    with FakeOpenAI() as judge:
        for root, verdict, score in (("kind", "1", 100), ("strict", "0", 0), ("kind", "0", 100)):
            judge.chat = lambda _, verdict=verdict: verdict
            judge.descriptions["/v1/models"] = {"data": [{"id": "j", "root": root, "owned_by": "vllm"}]}
            printed = kobench_json(*command, "--metric", "judge:correct", "--judge", f"openai:j@{judge.url}")
            assert printed.get("results", [printed])[0]["score"] == score


def test_a_typed_argument_keeps_the_others_of_the_config(tmp_path, server):
    (tmp_path / "mine.yaml").write_text('model_arg: {temperature: 0.5, extra_body: \'{"key": "***"}\'}\n')
    kobench_json(*ask(server, "--config", "mine.yaml", "--model-arg", 'extra_body={"top_k": 3}'))
    assert (server.calls[0].body["temperature"], server.calls[0].body["top_k"]) == (0.5, 3)


def test_a_builds_language_pack_prompts_and_reads_and_is_in_the_signature(tmp_path):
    write_build(tmp_path / "build")
    rows = [row | {"task": "yesno", "answers": ["yes"]} for row in read_jsonl(tmp_path / "build/items.jsonl")]
    write_jsonl(tmp_path / "build/items.jsonl", [row | {"language": "vi"} for row in rows[:1]])
    pack, words = tmp_path / "build/language.yaml", (ROOT / "tests/languages/packs/vi.yaml").read_text()
    with FakeOpenAI(lambda _: "Dạ.") as server:
        command = ["eval", "--model", f"openai:m@{server.url}", "--benchmark", "build", "--out", "run"]
        pack.write_text(words)
        (before,) = kobench_json(*command)["results"]
        pack.write_text(words.replace("yes_words: [", "yes_words: [dạ, "))
        (after,) = kobench_json(*command)["results"]
        pack.write_text(words.replace("vâng, ", ""))
        assert "'Vâng ạ.' is read as none" in kobench(*command, code=2).stderr
    assert [call.text for call in server.calls] == ["Hãy trả lời có hoặc không."]
    assert (before["unparsed"], after["score"]) == (1, 100) and before["signature"] != after["signature"]
    assert kobench_json("score", "run")["results"] == [after]
