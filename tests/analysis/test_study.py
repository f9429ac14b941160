"""The same replies give the same study, and failing never helps."""

import itertools

import pytest

from kobench.analysis.gaps import find_gaps
from kobench.analysis.leaderboard import find_leaderboard
from tests.reports.planted import Planted, right

CELLS = list(itertools.product(("a", "b"), ("en", "ko"), ("speech", "text"), (0, 20)))


def written(folder, cells, split):
    runs = {}
    for cell in cells:
        model, language, mode, start = cell
        outcomes = right(5 + CELLS.index(cell) * 7 % 13, 19)
        run = runs.setdefault((model, split(*cell[1:])), Planted(model=model))
        run.add(language, [*outcomes, "error"], mode, start=start, item=lambda n: {"subset": "yx"[n % 2]})
    return [run.write(folder / str(number)) for number, run in enumerate(runs.values())]


@pytest.mark.parametrize(
    "split", [lambda *_: 0, lambda language, *_: language, lambda _, mode, __: mode, lambda *cell: cell]
)
def test_however_the_replies_are_split_and_ordered(tmp_path, split):
    whole, parts = written(tmp_path / "1", CELLS, lambda *_: 0), written(tmp_path / "2", CELLS[::-1], split)
    for find in (find_gaps, find_leaderboard):
        assert find(parts).to_json() == find(whole).to_json()


def test_failing_the_hard_questions_gains_no_place(tmp_path):
    outcomes = {"fails": [1] * 10 + ["error"] * 10, "tries": right(15, 20)}
    runs = [
        Planted(model=name).add("en", [1] * 20).add("ko", own).write(tmp_path / name)
        for name, own in outcomes.items()
    ]
    board = find_leaderboard(runs)
    leader, second = (entry for entry in board.entries if entry.result.language == "ko")
    assert (leader.model, second.rank, second.result.bounds, second.behind.value) == (
        "tries",
        2,
        (50, 100),
        25,
    )
    assert any("10 requests to fails" in warning for warning in board.warnings)
    [ranking] = find_gaps(runs).rankings
    assert [(place.model, place.target_score) for place in ranking.places] == [("tries", 75), ("fails", 50)]


@pytest.mark.parametrize(("noisy", "score"), [([1] * 10 + ["error"] * 10, 50), (["error"] * 20, 0)])
def test_failing_in_noise_is_not_robust(tmp_path, noisy, score):
    run = Planted().add("ko", [1] * 20).add("ko", [1] * 20, degradation="white:20")
    gaps = find_gaps([run.add("ko", noisy, degradation="white:0").write(tmp_path)])
    harshest = gaps.curves[0].points[-1]
    assert (harshest.level, harshest.score.value, harshest.loss.value) == ("0", score, 100 - score)
    assert (gaps.robustness[0].score, gaps.robustness[0].failed) == (score, noisy.count("error"))
