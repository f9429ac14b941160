from dataclasses import replace

import numpy as np
import pytest

from kobench.stats import corrected_difference
from tests.analysis.calibration.simulation import SCENARIOS, Scenario, draw, simulate


@pytest.mark.parametrize(
    "name", ["misses 20% in Korean", "20 labelled of 100", "unpaired", "rare errors, often none sampled"]
)
def test_the_corrected_interval_covers_the_true_gap_and_beats_the_labels_alone(name):
    found = simulate(SCENARIOS[name], trials=1000)
    assert 93 <= found["coverage"] <= 97
    assert abs(found["bias"]) < 1
    assert found["width"] < 0.8 * found["labels_alone"]


def test_a_sample_without_errors_keeps_the_gap_but_claims_no_certainty():
    first, second = draw(Scenario(questions=5000, labelled=50, misses=(0, 0)), np.random.default_rng(0))
    found = corrected_difference(first, second)
    assert found.value == pytest.approx(np.mean(first[:, 0] - second[:, 0]))
    # With no error in 50, the rule of three still allows 6%.
    assert np.ptp(found.ci95) / 2 == pytest.approx(6, abs=0.5)


def test_with_every_question_labelled_the_gap_is_the_labels_own():
    first, second = draw(SCENARIOS["all labelled"], np.random.default_rng(0))
    assert corrected_difference(first, second).value == pytest.approx(np.mean(first[:, 1] - second[:, 1]))


@pytest.mark.parametrize("scores", [(100, 100), (100, 0), (0, 100)])
@pytest.mark.parametrize("labels", [(100, 100), (100, 0), (0, 100)])
def test_questions_that_are_all_alike(scores, labels):
    first, second = (np.array([side] * 20, dtype=float) for side in zip(scores, labels, strict=True))
    found = corrected_difference(first, second)
    assert -100 <= found.ci95[0] <= found.value == labels[0] - labels[1] <= found.ci95[1] <= 100
    assert found.significant == bool(found.value) and np.ptp(found.ci95) > 10


@pytest.mark.model
@pytest.mark.parametrize("seed", range(5))
def test_it_agrees_with_the_authors_package(seed):
    ppi = pytest.importorskip("ppi_py", reason="needs ppi-python")
    size = 600
    scenario = replace(SCENARIOS["errs both ways"], questions=4000, labelled=size)
    first, second = draw(scenario, np.random.default_rng(seed))
    scores, labels = (first - second).T
    given = labels[:size], scores[:size], scores[size:]
    found = corrected_difference(first, second)
    # With the same weight on the scores, the estimates are one formula.
    weight = np.polyfit(given[1], given[0], 1)[0] * len(given[2]) / len(scores)
    assert found.value == pytest.approx(ppi.ppi_mean_pointestimate(*given, lam=weight)[0])
    assert found.ci95 == pytest.approx(np.ravel(ppi.ppi_mean_ci(*given, alpha=0.05, lam=weight)), abs=0.15)
    assert found.ci95 == pytest.approx(np.ravel(ppi.ppi_mean_ci(*given, alpha=0.05)), abs=0.5)
