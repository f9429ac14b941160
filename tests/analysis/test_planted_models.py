"""Loopback models with a known behaviour, through the real `kobench eval`, must get the right diagnosis."""

import re

import numpy as np
import pytest
import soundfile

from kobench.core.runs import Run
from tests.fakes.openai_server import Completion, FakeOpenAI, http_error
from tests.support import kobench, kobench_json, write_jsonl

QUESTIONS, RATE = 40, 8000
# A clip says which question it is by its pitch.
LOWEST = {"en": 400, "ko": 1400}
WORDS = {"en": "What is the code of box {}?", "ko": "{}번 상자의 암호는 무엇입니까?"}


def tone(language, number):
    return 0.3 * np.sin(2 * np.pi * (LOWEST[language] + 20 * number) * np.arange(RATE // 4) / RATE)


def code(number):
    return str(7000 + number)


def understand(call, share=1.0):
    """The language and number of the question, from its text or the first `share` of its audio."""
    if call.audio is None:
        number = re.search(r"\d+", call.text)
        return "ko" if "상자" in call.text else "en", number and int(number[0])
    samples, rate = call.samples
    samples = samples[: round(share * len(samples))]
    if np.abs(samples).max() < 0.05:
        return None, None
    pitch = np.argmax(np.abs(np.fft.rfft(samples))) * rate / len(samples)
    language = "ko" if pitch > 1300 else "en"
    return language, round((pitch - LOWEST[language]) / 20)


def model(call):
    name = call.body["model"]
    if name == "deaf":
        # It knows the first twelve by heart, from the hint that every condition shows.
        number = int(re.search(r"hint (\d+)", call.text)[1])
        return code(number) if number < 12 else "no idea"
    language, number = understand(call, 0.5 if name == "first-half" else 1)
    if language == "ko" and number is not None and number < 20:
        if name == "long-winded":
            return Completion("Let me think about", finish_reason="length")
        if name == "failing":
            return http_error(400)
    weak = name == "weak-korean" or (name == "hard-of-hearing" and call.audio)
    return "no idea" if number is None or (weak and language == "ko" and number < 12) else code(number)


def recognizer(call):
    language, number = understand(call)
    return "음" if number is None else WORDS[language].format(number)


def garbled(language, number):
    return tone(language, number) * (0.1 if language == "ko" and number < 12 else 1)


def benchmark(folder, languages, clip=tone, more=lambda number: {}):
    rows = []
    for language in languages:
        for number in range(QUESTIONS):
            name = f"{language}{number}"
            soundfile.write(folder / f"{name}.wav", clip(language, number), RATE)
            question = {"question": WORDS[language].format(number), "answer": code(number), **more(number)}
            rows.append(
                {"id": name, "source_id": number, "language": language, "audio": f"{name}.wav", **question}
            )
    return write_jsonl(folder / "boxes.jsonl", rows)


def evaluate(name, file, conditions, *more):
    out = file.parent / name
    with FakeOpenAI(chat=model, keep_calls=False) as server:
        asked = ("--benchmark", file, "--conditions", conditions, "--base-url", server.url)
        return out, kobench("eval", "--model", f"openai:{name}", *asked, *more, "--out", out).stdout


def test_a_language_loss_is_told_from_a_speech_loss(tmp_path):
    file = benchmark(tmp_path, ("en", "ko"))
    weak, printed = evaluate("weak-korean", file, "speech,text")
    hard, _ = evaluate("hard-of-hearing", file, "speech,text,mismatched")
    assert re.search(r"100\.0 +70\.0 +\+30\.0\* \[", printed)

    result = kobench_json("gap", weak, hard)
    found = [[gap[key] for key in ("pairs", "gap", "language_gap", "speech_gap")] for gap in result["gaps"]]
    assert found == [[40, 30, 30, 0], [40, 30, 0, 30]]
    significant = [
        [gap[key] < 0.05 for key in ("language_p_holm", "speech_p_holm")] for gap in result["gaps"]
    ]
    assert significant == [[True, False], [False, True]]
    assert result["warnings"] == []
    for row in kobench_json("faithfulness", hard)["faithfulness"]:
        assert (row["findings"][0]["code"], row["controls"][0]["needs_audio"]) == ("listens", 100)


@pytest.mark.parametrize(
    ("name", "clip", "parts", "cause"),
    [
        ("weak-korean", tone, [30, 0, 0], "language"),
        ("sound", garbled, [0, 30, 0], "audio"),
        ("hard-of-hearing", tone, [0, 0, 30], "hearing"),
        ("long-winded", tone, [50, 0, 0], "cut_off"),
        ("failing", tone, [0, 0, 0], "failures"),
    ],
)
def test_each_planted_fault_is_named(tmp_path, name, clip, parts, cause):
    file, out = benchmark(tmp_path, ("en", "ko"), clip), tmp_path / "run"
    with FakeOpenAI(chat=model, transcription=recognizer, keep_calls=False) as server:
        asked = (
            "--benchmark",
            file,
            "--conditions",
            "speech,text,transcript",
            "--asr",
            "openai:gpt-transcribe",
        )
        served = ("--model", f"openai:{name}", "--base-url", server.url)
        printed = kobench("eval", *served, *asked, "--out", out, code=int(cause == "failures")).stdout
    [gap] = kobench_json("gap", out)["gaps"]
    assert [gap[f"{part}_gap"] for part in ("language", "audio", "hearing")] == parts
    assert (gap["diagnosis"]["code"], gap["recognizer"]) == (cause, "openai:gpt-transcribe")
    assert gap["bounds"] == ([0, 50] if cause == "failures" else [sum(parts)] * 2)
    assert gap["diagnosis"]["message"] in " ".join(printed.split())


def test_a_users_own_metric_gets_a_gap(tmp_path):
    file, plugin = benchmark(tmp_path, ("en", "ko")), tmp_path / "mine.py"
    plugin.write_text("def digits(reply, item):\n    return 0.5 * reply.isdigit()\n")
    run, _ = evaluate("weak-korean", file, "text", "--metric", f"python:{plugin}:digits")
    plugin.unlink()
    [gap] = kobench_json("gap", run)["gaps"]
    assert 0 < gap["language_ci95"][0] < gap["language_gap"] == 15 < gap["language_ci95"][1]


def test_a_model_that_ignores_audio(tmp_path):
    file = benchmark(tmp_path, ("ko",), more=lambda number: {"instruction": f"hint {number}"})
    [row] = kobench_json("faithfulness", evaluate("deaf", file, "speech,silence,mismatched")[0])[
        "faithfulness"
    ]
    assert [finding["code"] for finding in row["findings"]] == ["ignores_audio"]
    assert [control["needs_audio"] for control in row["controls"]] == [0, 0]
    assert [item["id"] for item in row["answerable_without_audio"]] == [f"ko{number}" for number in range(12)]


def test_a_model_that_hears_only_the_first_half(tmp_path):
    def long_clip(language, number):
        return np.concatenate([tone(language, number) * (quarter == number % 4) for quarter in range(4)])

    file = benchmark(tmp_path, ("ko",), long_clip, lambda number: {"evidence_quartile": number % 4 + 1})
    [row] = kobench_json("faithfulness", evaluate("first-half", file, "speech")[0])["faithfulness"]
    assert [each["score"]["value"] for each in row["evidence"]["quartiles"]] == pytest.approx(
        [100, 100, 0, 0]
    )
    assert [finding["code"] for finding in row["findings"]] == ["misses_late_evidence"]


def test_a_cascade_is_not_cleared_by_its_own_recognizer(tmp_path):
    def weak_in_korean(call):
        language, number = understand(call)
        return "음" if language == "ko" and number < 20 else recognizer(call)

    file, ears = benchmark(tmp_path, ("en", "ko")), "openai:gpt-transcribe"
    with FakeOpenAI(chat=model, transcription=weak_in_korean, keep_calls=False) as server:
        asked = ("--benchmark", file, "--conditions", "speech,text,transcript", "--base-url", server.url)
        kobench(
            "eval", "--model", f"cascade:{ears}+openai:llm", *asked, "--asr", ears, "--out", tmp_path / "run"
        )
    [gap] = kobench_json("gap", tmp_path / "run")["gaps"]
    assert [gap[f"{part}_gap"] for part in ("language", "speech", "audio", "hearing")] == [0, 50, None, None]
    assert gap["diagnosis"]["code"] == "speech" and "own recognizer" in gap["diagnosis"]["message"]


@pytest.mark.parametrize("reply", ["", "<think>음</think>"])
def test_blank_replies_are_counted_and_are_not_put_down_to_language(tmp_path, reply):
    def silent_in_korean(call):
        language, number = understand(call)
        return reply if language == "ko" and number < 20 else code(number)

    file, out = benchmark(tmp_path, ("en", "ko")), tmp_path / "run"
    with FakeOpenAI(chat=silent_in_korean, keep_calls=False) as server:
        asked = ("--benchmark", file, "--conditions", "speech,text", "--base-url", server.url)
        results = kobench_json("eval", "--model", "openai:m", *asked, "--out", out)["results"]
    assert [(row["blank"], row["bounds"]) for row in results if row["language"] == "ko"] == [
        (20, [50, 100])
    ] * 2
    [gap] = kobench_json("gap", out)["gaps"]
    assert (gap["diagnosis"]["code"], gap["bounds"]) == ("blank", [0, 50])


def test_replies_that_the_judge_will_not_grade_bound_the_score_and_the_gap(tmp_path):
    def answers_or_judges(call):
        if call.body["model"] != "judge":
            return model(call)
        if "no idea" in str(call.messages):
            return "I cannot grade that."
        return '{"reason": "It is right.", "score": 1}'

    file, out = benchmark(tmp_path, ("en", "ko")), tmp_path / "run"
    with FakeOpenAI(chat=answers_or_judges, keep_calls=False) as server:
        asked = (
            "--benchmark",
            file,
            "--metric",
            "judge",
            "--judge",
            "openai:judge",
            "--base-url",
            server.url,
        )
        _, korean = kobench_json("eval", "--model", "openai:weak-korean", *asked, "--out", out)["results"]
    assert (korean["unscored"], korean["bounds"]) == (12, [70, 100])
    [gap] = kobench_json("gap", out)["gaps"]
    assert (gap["diagnosis"]["code"], gap["bounds"]) == ("ungraded", [0, 30])


def test_a_speaker_column_clusters_the_intervals_of_eval_and_of_the_gap(tmp_path):
    def intervals(folder, more):
        folder.mkdir()
        file = benchmark(folder, ("en", "ko"), more=more)
        run, _ = evaluate("weak-korean", file, "speech")
        return Run.open(run).manifest().results[1].ci95, kobench_json("gap", run)["gaps"][0]["ci95"]

    apart = intervals(tmp_path / "apart", lambda number: {})
    clustered = intervals(tmp_path / "clustered", lambda number: {"speaker_id": number // 4})
    for narrow, wide in zip(apart, clustered, strict=True):
        assert np.ptp(wide) > 1.7 * np.ptp(narrow)
