import asyncio
import base64
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from kobench.audio.clip import Clip
from kobench.audio.degrade import degrade
from kobench.audio.files import read_audio, wav_bytes
from kobench.audio.measure import dnsmos
from kobench.backends.espeak import Espeak
from kobench.core.errors import InputError
from kobench.core.runs import BenchmarkInfo, Result
from kobench.evaluation.graders import Graders
from kobench.evaluation.results import overall_scores
from kobench.evaluation.runner import Evaluation, run_evaluation
from kobench.evaluation.settings import EvalSettings, ScoringSettings
from kobench.languages.verbalize import count_syllables
from tests.fakes.openai_server import Completion, FakeOpenAI, Stream
from tests.support import kobench_json, read_jsonl, shared, write_jsonl, write_tone


def tone(seconds=1.0, hertz=220):
    """With half a second of silence on each side."""
    wave = 0.3 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * 16_000)) / 16_000)
    return wav_bytes(Clip(np.pad(wave, 8_000).astype(np.float32), 16_000))


def spoken(text, language="ko", speed=1.0):
    voice = Espeak()
    return asyncio.run(voice.speak(text, language, voice.voices(language)[0].name, speed))


@pytest.fixture
def evaluate(tmp_path):
    """Runs rows whose `reply` the server gives, and returns the results and scores by metric."""

    def run(rows, metrics, transcription=None, judge=None, language="ko", **scoring):
        replies = {f"<{number}>": row.pop("reply") for number, row in enumerate(rows)}
        rows = [
            {"id": key, "question": key, "answer": "서울", **row}
            for key, row in zip(replies, rows, strict=True)
        ]
        file = write_jsonl(tmp_path / "b.jsonl", rows)

        def chat(call):
            if call.body["model"] == "judge":
                return judge(call)
            return next(reply for key, reply in replies.items() if key in call.text)

        notes = []
        with FakeOpenAI(chat=chat, transcription=transcription) as server:
            specs = {"judge": judge and "openai:judge", "asr": transcription and "openai:ears"}
            asked = {"model": "openai:m", "benchmark": file, "language": language, "conditions": "text"}
            where = {"base_url": server.url, "out": tmp_path / "run", "model_arg": "voice=alloy"}
            evaluation = Evaluation.open(
                EvalSettings.given(asked | where | specs | scoring | {"metric": metrics})
            )
            done = asyncio.run(run_evaluation(evaluation, on_note=notes.append)).run
        results = {result.metric: result for result in done.manifest().results}
        return SimpleNamespace(results=results, scores=list(done.scores()), notes=" ".join(notes))

    return run


@pytest.mark.parametrize(
    ("language", "text", "heard", "score"),
    [
        ("ko", "사과 3개입니다.", "사과 세 개 입니다", 100),
        ("ko", "<think>음</think>**서울**입니다", "서울입니다.", 100),
        ("ko", "가나다라마바사아자차", "가나다라마", 50),
        ("ko", "네", "시청해 주셔서 감사합니다", 0),
        ("ko", "네", "", 0),
        ("en", "It costs $25 (with tax).", "it costs twenty-five dollars, with tax", 100),
        ("zh", "这里有3个学生", "這裡有三個學生", 100),
    ],
)
def test_consistency_counts_only_what_was_misspoken(evaluate, language, text, heard, score):
    done = evaluate(
        [{"reply": Completion(text, audio=tone())}], ("consistency",), lambda _: heard, language=language
    )
    assert done.results["consistency"].score == pytest.approx(score)


def test_consistency_is_a_corpus_rate_heard_in_the_replys_own_language(evaluate):
    heard = {"ko": "가나다라", "en": "this is the one"}
    rows = [
        {"reply": Completion("가나다라마", audio=tone())},
        {"reply": Completion("This is the one.", audio=tone(2))},
        {"reply": "말이 없습니다"},
    ]
    result = evaluate(rows, ("consistency",), lambda call: heard.get(call.body.get("language"), "")).results[
        "consistency"
    ]
    assert (result.score, result.n, result.unscored) == (pytest.approx(100 - 100 / 17), 2, 1)


def test_the_default_recognizer_is_in_the_signature():
    assert "asr:whisper:small" in Graders(ScoringSettings()).default("consistency").signature("ko")


def test_text_replies_get_no_spoken_metric_unasked_and_no_score_when_asked(evaluate):
    assert list(evaluate([{"reply": "서울"}], ()).results) == ["contains"]
    names = ("consistency", "dnsmos", "speaking_rate", "pace", "emotion", "dialect")
    results = evaluate([{"reply": "서울", "reply_pace": "slow"}], names).results
    assert [(each.score, each.unscored) for each in results.values()] == [(None, 1)] * len(names)


def test_audio_that_cannot_be_decoded_is_an_error_of_the_spoken_metrics_alone(evaluate):
    rows = [{"reply": Completion("서울", audio=b"\x00\x01 not audio")}]
    results = evaluate(rows, ("default", "consistency", "dnsmos", "speaking_rate"), lambda _: "서울").results
    assert [(each.score, each.errors) for each in results.values()] == [(100, 0), *[(None, 1)] * 3]


def test_a_spoken_metric_never_stands_in_for_a_missing_judge():
    info = BenchmarkInfo(name="b", family="b", overall=("mine",))
    trial = {"benchmark": "b", "language": "ko", "condition": "speech", "ci95": None, "n": 1, "errors": 0}
    results = [Result(**trial, metric="judge", score=None), Result(**trial, metric="dnsmos", score=60)]
    assert overall_scores([info], results) == []


@pytest.mark.parametrize(
    ("text", "language", "count"),
    [
        ("사과 3개요!", "ko", 5),
        ("The little cat walked home and wanted 7 cakes.", "en", 12),
        ("你好，世界", "zh", 4),
        ("きょうはコーヒー", "ja", 7),
        ("¿Dónde está la casa?", "es", 7),
        ("สวัสดี", "th", None),
    ],
)
def test_syllables(text, language, count):
    assert count_syllables(text, language) == count


def test_speaking_rate_leaves_out_the_silence_around_the_reply(evaluate):
    rows = [
        {"reply": Completion("가나다라마바", audio=tone(1))},
        {"reply": Completion("사과 3개", audio=tone(1.5))},
    ]
    assert evaluate(rows, ("speaking_rate",)).results["speaking_rate"].score == pytest.approx(10 / 2.5)


def test_pace_is_judged_against_the_models_own_rate(evaluate):
    text = "오늘은 날씨가 맑고 바람이 조금 붑니다."

    def row(pace, speed):
        return {"reply_pace": pace, "reply": Completion(text, audio=wav_bytes(spoken(text, speed=speed)))}

    asked = [row("slow", 0.7), row("slow", 1), row("slow", 1.4), row("faster", 1.4), row("fast", 1.05)]
    done = evaluate([*asked, *(row("normal", 1) for _ in range(3))], ("pace",))
    assert [score.score for score in done.scores] == [100, 0, 0, 100, 0, None, None, None]
    assert evaluate([row("slow", 0.7)], ("pace",)).results["pace"].score is None


@pytest.mark.parametrize(("metric", "column"), [("pace", "reply_pace"), ("honorific", "reply_honorific")])
def test_an_unknown_wish_stops_the_run_before_any_call(evaluate, tmp_path, metric, column):
    with pytest.raises(InputError, match=f"<1> has the {column} 'brisk'"):
        evaluate([{"reply": "네"}, {"reply": "네", column: "brisk"}], (metric,))
    assert not (tmp_path / "run").exists()


def test_honorific(evaluate):
    rows = [
        {"reply": "수도는 서울입니다."},
        {"reply": "수도는 서울이에요."},
        {"reply": "수도는 서울이야."},
        {"reply": "수도는 서울이야.", "reply_honorific": "casual"},
        {"reply": "수도는 서울이에요.", "reply_honorific": "합쇼체"},
        {"reply": "서울"},
        {"reply": "서울입니다.", "language": "en"},
    ]
    scores = evaluate([{"language": "ko", **row} for row in rows], ("honorific",), language=None).scores
    by_id = {score.id: score.score for score in scores}
    assert [by_id[f"<{number}>"] for number in range(7)] == [100, 100, 0, 100, 0, None, None]


CLASSIFIERS = """
def emotion(clip):
    if clip.seconds > 3:
        raise ValueError("too long")
    return {"hap": clip.seconds - 2, "sad": 0.5}

def dialect(clip):
    return "Busan"
"""


def test_a_function_classifies_emotion_and_dialect(evaluate, tmp_path):
    (tmp_path / "ears.py").write_text(CLASSIFIERS)
    rows = [
        {
            "reply": Completion("서울", audio=tone(2)),
            "reply_emotion": ["Happy", "neutral"],
            "dialect": "busan",
        },
        {"reply": Completion("서울", audio=tone(1)), "reply_emotion": "happy", "dialect": "jeju"},
        {"reply": Completion("서울", audio=tone(1)), "reply_emotion": "bored"},
        {"reply": Completion("서울", audio=tone(3)), "reply_emotion": "sad"},
    ]
    classifiers = {name: f"python:{tmp_path / 'ears.py'}:{name}" for name in ("emotion", "dialect")}
    done = evaluate(rows, ("default",), classifier=classifiers)
    counts = {name: (each.score, each.unscored, each.errors) for name, each in done.results.items()}
    assert counts == {"contains": (100, 0, 0), "emotion": (50, 1, 1), "dialect": (50, 2, 0)}


def test_emotion_falls_to_an_audio_judge_and_then_to_unscored(evaluate):
    def rows():
        return [{"reply": Completion("힘드셨겠어요", audio=tone()), "emotion": "sad"}]

    judged = evaluate(rows(), ("emotion",), judge=lambda call: "Score: 4" if call.audio else "Score: 0")
    assert judged.results["emotion"].score == pytest.approx(64)
    assert "televal-emotion-audio" in judged.results["emotion"].signature
    alone = evaluate(rows(), ("emotion",))
    assert (alone.results["emotion"].score, alone.results["emotion"].unscored) == (None, 1)
    assert "--classifier emotion=SPEC" in alone.notes


@pytest.mark.parametrize(
    "classifiers", [{"age": "hf:a/b"}, {"emotion": "whisper:tiny"}, {"emotion": "python:a.py:f"}]
)
def test_bad_classifiers_are_refused(classifiers):
    with pytest.raises(InputError):
        Graders(ScoringSettings(classifier=classifiers))


@pytest.mark.model
def test_a_transformers_checkpoint_classifies(evaluate, tmp_path):
    torch = pytest.importorskip("torch", reason="needs the extra [local]")
    transformers = pytest.importorskip("transformers", reason="needs the extra [local]")
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    config = transformers.Wav2Vec2Config(**sizes, conv_dim=(4,) * 7, id2label={0: "ang", 1: "neu"})
    model = transformers.Wav2Vec2ForSequenceClassification(config)
    model.classifier.bias.data = torch.tensor([0.0, 9.0])
    for part in (model, transformers.Wav2Vec2FeatureExtractor()):
        part.save_pretrained(tmp_path / "model")
    rows = [
        {"reply": Completion("네", audio=tone(31)), "reply_emotion": each} for each in ("neutral", "angry")
    ]
    scores = evaluate(rows, ("emotion",), classifier={"emotion": f"hf:{tmp_path / 'model'}"}).scores
    assert [score.score for score in scores] == [100, 0]
    assert scores[0].detail == {"heard": "neu", "confidence": pytest.approx(1, abs=0.01)}


def nine_seconds(clip):
    """One window of DNSMOS, which is slow."""
    return Clip(np.resize(clip.samples, round(9.5 * clip.rate)), clip.rate)


@pytest.mark.model
def test_dnsmos_falls_as_noise_rises_on_a_real_recording():
    clip = nine_seconds(read_audio(min(shared("librispeech-test-other", "audio").iterdir())))
    clean, mild, harsh = dnsmos(clip), dnsmos(degrade(clip, "white:15")), dnsmos(degrade(clip, "white:-5"))
    assert 5 > clean.overall > mild.overall > harsh.overall >= 1
    assert clean.background > mild.background + 0.5
    assert dnsmos(Clip.silence(0)).overall == 1


@pytest.mark.model
def test_dnsmos_equals_microsofts_script(monkeypatch):
    # The script wants librosa only for another model's input, whose result is not compared.
    feature = SimpleNamespace(melspectrogram=lambda **_: np.zeros((120, 900)))
    librosa = SimpleNamespace(feature=feature, power_to_db=lambda spectrum, ref: spectrum)
    monkeypatch.setitem(sys.modules, "librosa", librosa)
    script = pytest.importorskip("speechmos.dnsmos")
    clip = Clip(np.resize(spoken("안녕하세요, 반갑습니다.").resampled(16_000).samples, 90_000), 16_000)
    theirs, ours = script.run(clip.samples, 16_000), dnsmos(clip, official=True)
    expected = [theirs[name] for name in ("sig_mos", "bak_mos", "ovrl_mos")]
    assert [ours.speech, ours.background, ours.overall] == pytest.approx(expected, abs=1e-4)


def eval_command(tmp_path, server, model, *more):
    write_tone(tmp_path / "q.wav")
    benchmark = write_jsonl(tmp_path / "b.jsonl", [{"id": "1", "audio": "q.wav", "answer": "서울"}])
    command = [
        "eval",
        "--model",
        model,
        "--base-url",
        server.url,
        "--benchmark",
        benchmark,
        "--language",
        "ko",
    ]
    results = kobench_json(*command, "--out", tmp_path / "run", "--asr", "openai:ears", *more)["results"]
    (prediction,) = read_jsonl(tmp_path / "run" / "predictions.jsonl")
    return {result["metric"]: result for result in results}, prediction


@pytest.mark.model
def test_a_streamed_reply_is_saved_timed_and_scored_unasked(tmp_path):
    pcm = wav_bytes(nine_seconds(spoken("서울입니다").resampled(24_000)))[44:]
    deltas = [{"audio": {"transcript": "서울입니다"}}]
    deltas += [{"audio": {"data": base64.b64encode(part).decode()}} for part in (pcm[:1001], pcm[1001:])]
    with FakeOpenAI(
        chat=lambda _: Stream(deltas, pause=0.05), transcription=lambda _: "서울입니까"
    ) as server:
        more = ["--model-arg", "voice=alloy", "--model-arg", "stream=true"]
        results, prediction = eval_command(tmp_path, server, "openai:m", *more)
    assert list(results) == ["contains", "consistency", "dnsmos"]
    assert results["consistency"]["score"] == pytest.approx(80)
    assert results["dnsmos"]["score"] == pytest.approx(25 * (results["dnsmos"]["parts"]["overall_mos"] - 1))
    assert 0.1 <= prediction["first_audio_latency"] < prediction["latency"]
    assert (tmp_path / "run" / prediction["audio"]).read_bytes()[44:] == pcm
    rescored = kobench_json("score", tmp_path / "run", "--metric", "honorific")["results"]
    assert [(each["metric"], each["score"]) for each in rescored] == [("honorific", 100)]


@pytest.mark.model
def test_a_cascade_speaks_through_espeak(tmp_path):
    reply = "<think>음</think># 수도는 **서울**이고, 구는 **25**개입니다."

    def transcribe(call):
        return "수도가 어디예요?" if call.body["model"] == "asr" else "수도는 서울이고 구는 스물다섯 개입니다"

    with FakeOpenAI(chat=lambda _: reply, transcription=transcribe) as server:
        model = "cascade:openai:asr+openai:m+espeak"
        results, prediction = eval_command(tmp_path, server, model, "--metric", "consistency,speaking_rate")
        assert server.calls[-1].audio == (tmp_path / "run" / prediction["audio"]).read_bytes()
    assert list(results) == ["consistency", "speaking_rate"]
    assert results["consistency"]["score"] == 100
    plain = spoken("수도는 서울이고, 구는 스물다섯 개입니다.")
    assert read_audio(tmp_path / "run" / prediction["audio"]).seconds == pytest.approx(plain.seconds, abs=0.2)
    assert 3 < results["speaking_rate"]["score"] < 8
