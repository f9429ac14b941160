import pytest

from tests.analysis.simulation import SCENARIOS, coverage, gate_failures


@pytest.mark.parametrize("scenario", ["one voice", "three voices"])
def test_intervals_cover_the_true_gap_at_200_pairs(scenario):
    assert 93 <= coverage(SCENARIOS[scenario], trials=500)["gap"] <= 97


def test_intervals_cover_both_parts_of_the_gap():
    covered = coverage(SCENARIOS["speech and text"], trials=500)
    assert 93 <= covered["language_gap"] <= 97
    assert 93 <= covered["speech_gap"] <= 97


def test_intervals_cover_the_truth_when_ten_speakers_differ():
    scenario = SCENARIOS["ten speakers who differ"]
    assert coverage(scenario, trials=100, name_speakers=False)["gap"] < 80
    covered = coverage(scenario, trials=300)
    assert covered["gap"] >= 92 and covered["score"] >= 92


def test_speakers_who_are_alike_hardly_widen_an_interval():
    scenario = SCENARIOS["ten speakers who are alike"]
    named, unnamed = (coverage(scenario, trials=100, name_speakers=named)["width"] for named in (True, False))
    assert unnamed <= named < 1.08 * unnamed


def test_noise_seldom_fails_a_gate_of_fifteen_subsets_and_a_collapse_of_one_does():
    assert gate_failures(30) <= 7
    assert gate_failures(10, fall=1) == 100
