"""Evaluation through the Python API and the real OpenAI client."""

import asyncio
from dataclasses import replace

import pytest

import kobench
from kobench.core.errors import InputError, Stopped
from kobench.core.runs import Run
from kobench.core.scheduler import Limits
from kobench.evaluation.runner import Evaluation, rescore_run, run_evaluation
from kobench.evaluation.settings import EvalSettings, ScoringSettings
from tests.evaluation.quizzes import tone_of
from tests.fakes.openai_server import Completion, FakeOpenAI, Raw, Reset, Stream, http_error
from tests.support import kobench_json, read_jsonl, write_jsonl, write_tone

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def benchmark(tmp_path):
    def write(count=3, **fields):
        rows = []
        for number in range(1, count + 1):
            write_tone(tmp_path / f"{number}.wav", 100 * number)
            row = {"id": f"q{number}", "question": f"Secret question {number}?", "audio": f"{number}.wav"}
            rows.append({**row, "answer": f"{100 * number}", "language": "en", **fields})
        return write_jsonl(tmp_path / "quiz.jsonl", rows)

    return write


@pytest.fixture
def evaluate(tmp_path):
    def run(path, server, model="openai:m", **more):
        named = {"model": model, "benchmark": path, "base_url": server.url, "out": tmp_path / "run"}
        evaluation = Evaluation.open(EvalSettings.given(named | more))
        evaluation = replace(evaluation, limits=Limits(first_wait=0.001))
        return asyncio.run(run_evaluation(evaluation)).run.manifest().results

    return run


def listening(call):
    return str(tone_of(call)) if call.audio else "no idea"


def test_speech_sends_audio_and_not_the_question_and_text_the_reverse(benchmark, evaluate):
    with FakeOpenAI(listening) as server:
        speech, text = evaluate(benchmark(instruction="Be brief."), server, conditions=("speech", "text"))
    assert [(each.condition, each.score, each.n) for each in (speech, text)] == [
        ("speech", 100, 3),
        ("text", 0, 3),
    ]
    assert all(
        ("Secret" in call.text) != bool(call.audio) and "Be brief." in call.text for call in server.calls
    )
    assert all(call.body["temperature"] == 0 for call in server.calls)


def test_silence_and_mismatched_audio_take_the_answer_away(benchmark, evaluate):
    with FakeOpenAI(listening) as server:
        results = evaluate(benchmark(), server, conditions=("silence", "mismatched"))
    assert [result.score for result in results] == [0, 0]
    silent = [call.samples[0] for call in server.calls if not call.samples[0].any()]
    assert [len(samples) for samples in silent] == [8000] * 3


def test_rotated_options_move_the_key_with_them(benchmark, evaluate):
    path = benchmark(1, options=["right", "wrong", "worse"], answer="A")
    with FakeOpenAI(lambda _: "A") as server:
        assert [result.score for result in evaluate(path, server, rotate=True)] == [100, 0, 0]
        server.chat = lambda call: next(line[0] for line in call.text.splitlines() if line.endswith("right"))
        assert [result.score for result in evaluate(path, server, "openai:knowing", rotate=True)] == [100] * 3


@pytest.mark.parametrize(
    "fault",
    [
        http_error(500, "200"),
        http_error(400, "200"),
        Completion(None),
        Raw('{"choi'),
        Raw('{"choices": []}'),
        Reset(),
    ],
)
def test_a_failed_request_is_an_error_not_an_answer_and_only_it_is_retried(
    benchmark, evaluate, fault, tmp_path
):
    path = benchmark()
    with FakeOpenAI(lambda call: fault if tone_of(call) == 200 else listening(call)) as server:
        (result,) = evaluate(path, server)
        assert (result.score, result.n, result.errors) == (100, 2, 1)
        assert [each.text for each in Run.open(tmp_path / "run").predictions()] == ["100", None, "300"]
        server.chat, server.calls = listening, []
        (result,) = evaluate(path, server)
    assert (result.n, result.errors, len(server.calls)) == (3, 0, 1)


def test_a_refusal_and_an_empty_reply_are_answers(benchmark, evaluate):
    with FakeOpenAI(lambda call: Completion(None, refusal="No.") if tone_of(call) == 100 else "") as server:
        (result,) = evaluate(benchmark(), server)
    assert (result.score, result.n, result.errors) == (0, 3, 0)


def test_another_model_server_prompt_clip_or_setting_never_reuses_replies(benchmark, evaluate, tmp_path):
    path = benchmark()
    with FakeOpenAI(listening) as server, FakeOpenAI(listening) as other:

        def calls(*arguments, **more):
            server.calls.clear()
            evaluate(*arguments, **more)
            return len(server.calls)

        assert (calls(path, server), calls(path, server)) == (3, 0)
        assert calls(path, server, "openai:other") == calls(path, server, system_prompt="Be kind.") == 3
        assert calls(path, server, model_arg={"extra_body": '{"seed": 1}'}) == 3
        write_tone(tmp_path / "2.wav", 700)
        assert calls(path, server) == 1
        evaluate(path, other)
        assert len(other.calls) == 3


def test_rescoring_calls_no_model_and_a_judge_only_once(benchmark, evaluate, tmp_path):
    with FakeOpenAI(lambda call: f"It is {tone_of(call)}.") as server, FakeOpenAI(lambda _: "[[5]]") as judge:
        assert evaluate(benchmark(), server)[0].score == 100
        scoring = ScoringSettings(metric=("exact", "judge:open"), judge=f"openai:j@{judge.url}")
        for _ in range(2):
            results = asyncio.run(rescore_run(Run.open(tmp_path / "run"), scoring))
    assert [(each.metric, each.n) for each in results] == [("exact", 3), ("judge:open", 3)]
    assert (results[1].score, len(server.calls), len(judge.calls)) == (100, 3, 3)


def test_long_audio_is_an_error_or_a_recorded_cut(benchmark, evaluate):
    with FakeOpenAI(listening) as server:
        assert evaluate(benchmark(), server, max_audio_seconds=0.25)[0].errors == 3 and not server.calls
        (result,) = evaluate(benchmark(), server, max_audio_seconds=0.25, long_audio="cut")
    assert "cut:0.25s" in result.signature and len(server.calls[0].samples[0]) == 4000


def test_a_file_that_is_not_audio_is_never_sent(benchmark, evaluate, tmp_path):
    path = benchmark()
    (tmp_path / "1.wav").write_text("private notes")
    with FakeOpenAI(listening) as server:
        assert evaluate(path, server)[0].errors == 1
    assert len(server.calls) == 2


def test_a_cascade_passes_on_what_it_heard_and_retries_one_part_alone(benchmark, evaluate, tmp_path):
    failures = iter([http_error(503)] * 2)
    with FakeOpenAI(
        lambda call: next(failures, call.text), transcription=lambda call: str(tone_of(call))
    ) as server:
        (result,) = evaluate(benchmark(), server, "cascade:openai:ears+openai:brain")
    assert result.score == 100 and sum(call.route == "audio/transcriptions" for call in server.calls) == 3
    assert next(Run.open(tmp_path / "run").predictions()).transcript == "100"


def test_audio_url_and_log_probabilities(benchmark, evaluate):
    reply = Completion("Hmm", top_logprobs={"Hmm": -0.5, "A": -1.5, "B": -2.0, " B": -2.0})
    path = benchmark(1, options=["no", "yes"], answer="B")
    with FakeOpenAI(lambda _: reply) as server:
        (result,) = evaluate(path, server, metric="choice_logprob", model_arg={"audio_part": "audio_url"})
    assert result.score == 100 and server.calls[0].messages[0]["content"][0]["type"] == "audio_url"


def test_several_prompts_give_their_mean_best_and_spread(benchmark, evaluate, tmp_path):
    benchmark()
    definition = tmp_path / "mine.yaml"
    definition.write_text(
        "name: mine\ntitle: Mine\nlanguage: en\nsource: quiz.jsonl\nprompts: [Try., Do not try.]\n"
    )
    with FakeOpenAI(lambda call: "pass" if "not" in call.text else listening(call)) as server:
        (result,) = evaluate(definition, server)
    assert (result.score, result.best, result.spread, result.prompt_scores, result.n) == (
        50,
        100,
        100,
        (100, 0),
        3,
    )


def test_several_servers_share_the_load(benchmark, tmp_path):
    with FakeOpenAI(listening) as one, FakeOpenAI(listening) as two:
        result = kobench.evaluate("openai:m", benchmark(6), out=tmp_path / "run", base_url=[one.url, two.url])
    assert (result.results[0].score, len(one.calls), len(two.calls)) == (100, 3, 3)


def test_a_python_function_is_a_model_and_editing_it_is_another(benchmark, tmp_path):
    plugin = tmp_path / "mine.py"
    for answer, score in (("'100'", 100), ("'not that'", 0)):
        plugin.write_text(
            f"def reply(request):\n    request.messages[-1].audio.load()\n    return {answer}\n"
        )
        assert (
            kobench.evaluate(f"python:{plugin}:reply", benchmark(1), out=tmp_path / "run").results[0].score
            == score
        )


@pytest.mark.parametrize(
    ("model", "more", "message"),
    [
        ("gpt-4o", {}, "not a model spec"),
        ("cascade:whisper:tiny", {}, "not a cascade"),
        ("whisper:tiny", {"conditions": "text"}, "takes no text"),
        ("openai:m", {"conditions": "sung"}, "not a list of conditions"),
        ("openai:m", {"metric": "blue"}, "Did you mean bleu"),
        ("openai:m", {"base_url": "localhost:8000"}, "not a server's address"),
    ],
)
def test_bad_usage_is_explained_before_a_folder_is_made(benchmark, tmp_path, model, more, message):
    with pytest.raises(InputError, match=message):
        kobench.evaluate(model, benchmark(), out=tmp_path / "run", **more)
    assert not (tmp_path / "run").exists()


def test_a_missing_key_is_named_and_nothing_is_sent(benchmark, tmp_path):
    with pytest.raises(Stopped, match="OPENAI_API_KEY is not set"):
        kobench.evaluate("openai:m", benchmark(), out=tmp_path / "run")


def test_the_api_in_a_notebook(tmp_path):
    rows = [
        {"id": f"{number}{language}", "source_id": number, "language": language, "answer": "7"}
        | {"question": question, "audio": write_tone(tmp_path / f"{language}.wav", hertz).name}
        for number in range(4)
        for language, question, hertz in (("en", "Which number?", 100), ("ko", "어떤 수인가요?", 200))
    ]
    loaded = kobench.load_benchmark(write_jsonl(tmp_path / "pairs.jsonl", rows))

    async def notebook():
        with FakeOpenAI(lambda call: "8" if call.audio and tone_of(call) == 200 else "7") as server:
            return kobench.evaluate(
                "openai:m", loaded, out=tmp_path / "run", conditions="speech,text", base_url=server.url
            )

    result = asyncio.run(notebook())
    assert (len(loaded.to_pandas()), len(result.to_pandas()), len(result.to_pandas(items=True))) == (8, 4, 16)
    gap = kobench.gap(result).to_pandas().iloc[0]
    assert (gap.gap, gap.language_gap, gap.speech_gap, gap.pairs) == (100, 0, 100, 4)
    replies = result.to_pandas(items=True).assign(reference="7")[["prediction", "reference"]]
    assert kobench.score(replies, "exact", "ko").score == 75


def test_an_earlier_turn_is_scored_by_its_own_task_not_the_benchmarks_metric(benchmark, evaluate, tmp_path):
    benchmark(
        1, options=["100", "200"], answer="A", turns=[{"question": "And?", "audio": "1.wav", "answer": "100"}]
    )
    definition = tmp_path / "mine.yaml"
    definition.write_text("name: mine\nlanguage: en\nsource: quiz.jsonl\nmetric: choice\n")
    with FakeOpenAI(listening) as server:
        results = evaluate(definition, server, score_turns="each")
    assert [(each.metric, each.score) for each in results] == [("contains", 100), ("choice", 100)]


def test_what_a_plugin_prints_stays_out_of_the_json(benchmark, tmp_path):
    (tmp_path / "chatty.py").write_text("def reply(request):\n    print('loading')\n    return '100'\n")
    printed = kobench_json(
        "eval", "--model", "python:chatty.py:reply", "--benchmark", benchmark(1), cwd=tmp_path
    )
    assert printed["results"][0]["score"] == 100


def test_a_label_among_the_runners_up_of_another_word_is_no_choice(benchmark, evaluate):
    reply = Completion("The answer is B", top_logprobs={"The": -0.01, "A": -12.0})
    with FakeOpenAI(lambda _: reply) as server:
        path = benchmark(1, options=["yes", "no"], answer="A")
        (result,) = evaluate(path, server, metric="choice_logprob")
    assert (result.n, result.unscored) == (0, 1)


def test_a_stream_with_null_content_is_asked_again(benchmark, evaluate):
    replies = iter(
        [Stream([{"content": None}]), Stream([{"content": "1"}], None), Stream([{"content": "100"}])]
    )
    with FakeOpenAI(lambda _: next(replies)) as server:
        assert evaluate(benchmark(1), server, model_arg={"stream": "true"})[0].score == 100


def test_mismatched_audio_is_never_another_voice_of_the_same_question(benchmark, evaluate):
    path = benchmark(6)
    write_jsonl(path, [row | {"source_id": "b" if row["id"] == "q6" else "a"} for row in read_jsonl(path)])
    with FakeOpenAI(listening) as server:
        evaluate(path, server, conditions=("mismatched",))
    assert [tone_of(call) for call in server.calls].count(600) == 5
