import random

import pytest
from scipy.stats import spearmanr

from kobench.analysis.calibration import LabelAndVerdict, check_judge, measure_agreement
from kobench.backends.base import ModelSettings
from kobench.backends.specs import open_model
from kobench.core.cache import Cache
from kobench.core.concurrency import run_sync
from kobench.core.errors import InputError
from kobench.core.scheduler import Scheduler
from kobench.evaluation.metrics.base import MetricSettings
from kobench.evaluation.metrics.judges import load_rubric
from tests.fakes.openai_server import FakeOpenAI, http_error
from tests.support import kobench, kobench_json, write_jsonl

ROW = {"id": "1", "language": "ko", "question": "수도는?", "prediction": "서울", "label": 4}


def pairs(*values):
    return [LabelAndVerdict(str(index), *pair) for index, pair in enumerate(values)]


def calibrated(path, server):
    async def work():
        model = open_model("openai:grader", ModelSettings(base_urls=(server.url,)))
        try:
            with Cache() as cache:
                return await check_judge(path, model, MetricSettings(), Scheduler(cache))
        finally:
            await model.close()

    return run_sync(work())


def test_cohens_kappa():
    # 70% observed against 50% by chance.
    table = pairs(*[(1, 1)] * 20, *[(1, 0)] * 5, *[(0, 1)] * 10, *[(0, 0)] * 15)
    figures = measure_agreement(table, load_rubric("reference"))
    assert [figures[name] for name in ("agreement", "kappa", "bias")] == pytest.approx([70, 0.4, 10])
    assert figures["kappa_ci95"] == pytest.approx([0.15, 0.65], abs=0.04)
    assert figures["spearman"] is None


def test_ratings_get_weighted_kappa_and_spearman():
    draw = random.Random(0)
    labels = [draw.randint(1, 5) for _ in range(80)]
    verdicts = [min(5, label + draw.randint(0, 2)) for label in labels]
    figures = measure_agreement(pairs(*zip(labels, verdicts, strict=True)), load_rubric("open"))
    observed = sum((a - b) ** 2 for a, b in zip(labels, verdicts, strict=True)) / 80
    chance = sum((a - b) ** 2 for a in labels for b in verdicts) / 80**2
    assert figures["kappa"] == pytest.approx(1 - observed / chance)
    assert figures["spearman"] == pytest.approx(spearmanr(labels, verdicts).statistic)


def test_labels_that_never_vary_have_no_kappa():
    figures = measure_agreement(pairs(*[(5, 5)] * 3), load_rubric("open"))
    assert (figures["kappa"], figures["spearman"], figures["bias_ci95"]) == (None, None, None)
    assert figures["agreement"] == 100 and figures["agreement_ci95"][0] < 50


def test_repeated_labels_of_one_reply_do_not_narrow_the_interval():
    table = pairs(*[(1, 1), (0, 0), (1, 0), (0, 0)] * 10)
    once, thrice = (measure_agreement(table * times, load_rubric("reference")) for times in (1, 3))
    assert thrice["kappa_ci95"] == pytest.approx(once["kappa_ci95"])


def test_a_judge_that_is_lenient_in_korean_is_found_out(tmp_path):
    rows = [
        ROW
        | {
            "id": index,
            "language": language,
            "prediction": f"{index % 4 + 1} {index}",
            "label": index % 4 + 1,
        }
        for language in ("en", "Korean")
        for index in range(12)
    ]
    path = write_jsonl(tmp_path / "labels.jsonl", [*rows, ROW | {"prediction": "?"}, ROW | {"label": None}])

    def grade(call):
        level = call.payload["reply"][0]
        return (
            "Hmm."
            if level == "?"
            else {"score": int(level) + (call.payload["expected_language"] == "Korean")}
        )

    with FakeOpenAI(chat=grade) as server:
        command = ("calibrate", path, "--judge", "openai:grader", "--base-url", server.url)
        env = {"KOBENCH_CACHE": str(tmp_path / "cache")}
        report = kobench_json(*command, env=env)
        paid = len(server.calls)
        assert "+20.0" in kobench(*command, env=env).stdout
        assert len(server.calls) == paid
    english, korean = report["languages"]
    assert (english["agreement"], english["kappa"], english["bias"]) == (100, 1, 0)
    assert (korean["n"], korean["unscored"], korean["agreement"], report["unlabelled"]) == (12, 1, 0, 1)
    assert (korean["bias"], korean["spearman"]) == pytest.approx((20, 1))


@pytest.mark.parametrize(
    ("changes", "rubric"),
    [
        ({"label": "correct", "reference": "서울"}, "reference"),
        ({"label": True}, "correct"),
        ({"label": 0}, "correct"),
        ({"reference": "서울"}, "open"),
    ],
)
def test_the_rubric_fits_the_labels(tmp_path, changes, rubric):
    with FakeOpenAI(chat=lambda call: "1") as server:
        report = calibrated(write_jsonl(tmp_path / "labels.jsonl", [ROW | changes]), server)
    assert f"rubric:{rubric}@" in report["signature"] and report["languages"][0]["n"] == 1


def test_a_failed_call_is_counted_apart(tmp_path):
    with FakeOpenAI(chat=lambda call: http_error(400) if call.payload["reply"] == "x" else "4") as server:
        report = calibrated(write_jsonl(tmp_path / "labels.jsonl", [ROW, ROW | {"prediction": "x"}]), server)
    assert [report["languages"][0][name] for name in ("n", "unscored", "errors")] == [1, 0, 1]


@pytest.mark.parametrize(
    "changes",
    [
        {"label": 9},
        {"label": "good"},
        {"label": "yes"},
        {"language": ""},
        {"language": "kr"},
        {"question": ""},
    ],
)
def test_a_bad_row_stops_before_any_call(tmp_path, changes):
    path = write_jsonl(tmp_path / "labels.jsonl", [ROW, ROW | changes])
    with (
        FakeOpenAI(chat=lambda call: "4") as server,
        pytest.raises(InputError, match=r"labels\.jsonl, \w+ 2"),
    ):
        calibrated(path, server)
    assert server.calls == []
