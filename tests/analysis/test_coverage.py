import pytest

from tests.analysis.simulation import SCENARIOS, coverage


@pytest.mark.parametrize("scenario", ["one voice", "three voices"])
def test_intervals_cover_the_true_gap_at_200_pairs(scenario):
    assert 93 <= coverage(SCENARIOS[scenario], trials=500)["gap"] <= 97


def test_intervals_cover_both_parts_of_the_gap():
    covered = coverage(SCENARIOS["speech and text"], trials=500)
    assert 93 <= covered["language_gap"] <= 97
    assert 93 <= covered["speech_gap"] <= 97
