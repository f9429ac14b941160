"""The gate, the ranks and the headlines say no more than the figures support."""

import pytest

from kobench.analysis.changes import compare_checkpoints, compare_runs, order_by_step
from kobench.analysis.faithfulness import find_faithfulness
from kobench.analysis.gaps import find_gaps
from kobench.analysis.leaderboard import find_leaderboard
from kobench.analysis.study import Study
from kobench.core.errors import InputError
from kobench.reports.gap_tables import losses_table
from kobench.reports.headline import change_headline
from tests.reports.planted import Planted, right


def in_subsets(outcomes, size, **about):
    return Planted(**about).add("ko", outcomes, item=lambda n: {"subset": f"s{n // size}"})


@pytest.fixture
def write(tmp_path):
    return lambda *planted: [run.write(tmp_path / "abcdefgh"[n]) for n, run in enumerate(planted)]


@pytest.fixture
def gate(write):
    return lambda *planted, points=2: compare_runs(write(*planted), fail_if_worse=points).gate


# The gate


@pytest.mark.parametrize("size", [4, 6, 20])
def test_a_subset_that_collapses_fails_the_gate_though_the_whole_holds(gate, size):
    before, after = [1] * size + [0] * size + [1] * 200, [0] * size + [1] * size + [1] * 200
    [reason] = gate(in_subsets(before, size), in_subsets(after, size)).reasons
    assert "subset s0 changed by -100.0" in reason


def test_the_unluckiest_of_many_noisy_subsets_does_not_fail_the_gate(write):
    before = [1] * 7 + [1] * 13 + ([1] * 3 + [0] * 4 + [1] * 13) * 14
    after = [0] * 7 + [1] * 13 + ([0] * 3 + [1] * 4 + [1] * 13) * 14
    comparison = compare_runs(write(in_subsets(before, 20), in_subsets(after, 20)), fail_if_worse=2)
    assert comparison.changes[0].subsets[0].change.ci95[1] < 0
    assert comparison.gate.passed


@pytest.mark.parametrize("lost", ["error", "unscored"])
@pytest.mark.parametrize("in_baseline", [False, True])
def test_a_sixth_of_the_replies_missing_fails_the_gate(gate, lost, in_baseline):
    whole, holed = Planted().add("ko", right(20, 24)[::-1]), Planted().add("ko", [lost] * 4 + [1] * 20)
    runs = (holed, whole) if in_baseline else (Planted().add("ko", [1] * 24), holed)
    assert "could hide a change of -16.7" in gate(*runs).reasons[0]


def test_missing_replies_that_could_hide_a_subsets_fall_fail_the_gate(gate):
    after = ["error"] * 10 + [0] * 10 + [1] * 980
    before = [1] * 10 + [0] * 20 + [1] * 970
    assert "in the subset s0" in gate(in_subsets(before, 10), in_subsets(after, 10)).reasons[0]


@pytest.mark.parametrize("after", [["error"] * 5 + [1] * 395, [1] * 395], ids=["failed", "not asked"])
def test_a_small_subset_with_no_reply_at_all_fails_the_gate(gate, after):
    def run(outcomes):
        subset = lambda n: {"subset": "rest" if n >= 5 else "tiny"}  # noqa: E731
        return Planted().add("ko", outcomes, start=400 - len(outcomes), item=subset)

    [reason] = gate(run([1] * 400), run(after)).reasons
    assert "could hide a change of -100.0 points in the subset tiny" in reason


def by_speakers(outcomes, speakers, **about):
    return Planted(**about).add("ko", outcomes, item=lambda n: {"metadata": {"speaker": n * speakers // 200}})


@pytest.mark.parametrize(("speakers", "lost"), [(2, 100), (4, 50), (10, 60)])
def test_a_fall_on_some_speakers_fails_the_gate_though_their_interval_holds_zero(write, speakers, lost):
    before = by_speakers([1] * 200, speakers, model="a")
    after = by_speakers([0] * lost + [1] * (200 - lost), speakers, model="b")
    comparison = compare_runs(write(before, after), fail_if_worse=2)
    assert not comparison.changes[0].change.significant
    assert f"with {lost} questions worse and 0 better" in comparison.gate.reasons[0]
    assert "far more of its answers got worse" in change_headline(comparison).finding


def test_speakers_who_move_both_ways_do_not_fail_the_gate(gate):
    before, after = [1] * 60 + [0] * 40 + [1] * 100, [0] * 60 + [1] * 140
    assert gate(by_speakers(before, 10), by_speakers(after, 10)).passed


def test_one_missing_reply_does_not_turn_noise_into_a_failure(gate):
    assert gate(Planted().add("ko", right(90, 100)), Planted().add("ko", [*right(87, 99), "error"])).passed


@pytest.mark.parametrize(
    ("before", "after"), [([1] * 5, [0] * 5), ([1] * 5, [1] * 5), (right(4, 9), [0] * 9)]
)
def test_a_set_too_small_to_show_a_collapse_is_refused(gate, before, after):
    with pytest.raises(InputError, match="cannot be a gate"):
        gate(Planted().add("ko", before), Planted().add("ko", after))


def test_a_weak_baseline_that_is_clearly_beaten_passes(gate):
    assert gate(Planted().add("ko", right(4, 100)), Planted().add("ko", right(60, 100))).passed


@pytest.mark.parametrize("outcomes", [[1, 0], [1] * 20 + ["error"] * 10])
def test_a_run_compared_with_itself_passes(write, outcomes):
    [run] = write(Planted().add("ko", outcomes))
    assert compare_runs([run, run], fail_if_worse=0).gate.passed


# Checkpoints


def checkpoints(scores):
    return [Planted(model=f"step-{step}").add("ko", right(count, 100)) for step, count in scores.items()]


def test_a_drop_in_the_middle_is_the_headline(write):
    headline = change_headline(compare_runs(write(*checkpoints({1: 90, 2: 50, 3: 89}))))
    assert "at step-2, it is 40.0 points lower" in headline.finding
    assert "no clear change" not in headline.finding


def test_a_subsets_collapse_is_the_headline(write):
    runs = write(in_subsets(right(20, 40), 20, model="a"), in_subsets(right(20, 40)[::-1], 20, model="b"))
    assert "in the subset s0 it is 100.0 points lower" in change_headline(compare_runs(runs)).finding


def test_the_collapse_of_a_subset_too_small_for_a_star_is_the_headline(write):
    runs = write(in_subsets([1] * 200, 4, model="a"), in_subsets([0] * 4 + [1] * 196, 4, model="b"))
    assert "4 of 4 answers got worse in the subset s0" in change_headline(compare_runs(runs)).finding


def test_a_rise_in_the_middle_is_the_headline_before_a_larger_unclear_change(write):
    runs = checkpoints({1: 50, 2: 90, 3: 50})
    for run, count in zip(runs, (80, 80, 83), strict=True):
        run.add("en", right(count, 100))
    assert "at step-2, it is 40.0 points higher" in change_headline(compare_runs(write(*runs))).finding


@pytest.mark.parametrize(
    ("after", "more", "ending"),
    [
        ([1] * 100, {"score": {"signature": "metric:contains|shots:3"}}, "were not measured alike."),
        ([1] * 60 + ["error"] * 40, {}, "missing replies leave that open."),
        ([1] * 99 + ["error"], {}, "in Korean on quiz."),
    ],
)
def test_a_gain_that_may_not_be_the_models_says_so(write, after, more, ending):
    runs = write(Planted().add("ko", [0] * 20 + [1] * 80), Planted().add("ko", after, **more))
    finding = change_headline(compare_runs(runs)).finding
    assert "points higher" in finding and finding.endswith(ending)


def test_a_change_with_no_star_is_not_called_clear(write):
    before, after = checkpoints({1: 90, 2: 83})
    for language in ("en", "ja", "es", "zh"):
        before.add(language, [1] * 100)
        after.add(language, [1] * 100)
    comparison = compare_runs(write(before, after))
    [korean] = (row.change for row in comparison.changes if row.language == "ko")
    assert korean.ci95[1] < 0 and not korean.significant
    headline = change_headline(comparison)
    assert "no clear change" in headline.finding and "0 got clearly worse" in headline.scope


def test_checkpoints_in_a_shells_order_are_put_in_theirs(write):
    runs = write(*checkpoints({1000: 60, 10000: 90, 2000: 70, 500: 50}))
    for comparison in (compare_runs(runs), compare_checkpoints(Study.of(runs), runs, declared=True)):
        assert comparison.checkpoints == ("step-500", "step-1000", "step-2000", "step-10000")
        assert comparison.changes[0].change.value == 40
        assert "order of their numbers" in comparison.warnings[0]


def test_the_folders_order_checkpoints_whose_names_have_no_step(tmp_path):
    names = {"1000": "b", "2000": "c", "500": "a"}
    runs = [Planted(model=name).add("ko", [1] * 9).write(tmp_path / step) for step, name in names.items()]
    assert compare_runs(runs).checkpoints == ("a", "b", "c")


@pytest.mark.parametrize(
    ("given", "ordered"),
    [
        ("base s1000 s2000 s500", "base s500 s1000 s2000"),
        ("qwen2.5-10k qwen2.5-1k qwen2.5-500", "qwen2.5-500 qwen2.5-1k qwen2.5-10k"),
        ("s1000 s200 s30", "s30 s200 s1000"),
        ("s3000 s2000 s500", "s3000 s2000 s500"),
        ("s1000 s500", "s1000 s500"),
        ("lr0.25 lr0.5 lr0.75", "lr0.25 lr0.5 lr0.75"),
    ],
)
def test_only_a_series_in_no_deliberate_order_is_sorted(given, ordered):
    names = given.split()
    assert [names[position] for position in order_by_step(names)] == ordered.split()


@pytest.mark.parametrize(("names", "related"), [("gpt qwen", False), ("s20 s3", True), ("mine mine", True)])
def test_a_report_shows_changes_only_between_related_models(write, names, related):
    runs = write(*(Planted(model=name).add("ko", right(n, 9)) for n, name in enumerate(names.split())))
    assert (compare_checkpoints(Study.of(runs), runs, declared=False) is not None) == related


# Ranks


def ranks(runs):
    return {entry.model: (entry.group, entry.rank) for entry in find_leaderboard(runs).entries}


def test_runs_on_different_questions_are_not_ranked_against_each_other(write):
    hard = [Planted(model=name).add("ko", right(count, 20)) for name, count in (("a", 5), ("b", 9))]
    easy = Planted(model="c").add("ko", [1] * 20, start=20)
    assert ranks(write(*hard, easy)) == {"b": (1, 1), "a": (1, 2), "c": (2, None)}


@pytest.mark.parametrize(("part", "rank"), [("judge:lenient", None), ("shots:3", None), ("decode:beam", 1)])
def test_runs_with_unlike_scorers_or_prompts_are_not_ranked_against_each_other(write, part, rank):
    other = Planted(model="b").add("ko", [1] * 20, score={"signature": f"metric:contains|lang:ko|{part}"})
    assert ranks(write(Planted(model="a").add("ko", right(9, 20)), other))["b"][1] == rank


def test_replies_with_no_verdict_gain_no_place(write):
    runs = (
        Planted(model="a").add("ko", [1] * 5 + ["unscored"] * 15),
        Planted(model="b").add("ko", right(9, 20)),
    )
    assert ranks(write(*runs)) == {"b": (None, 1), "a": (None, 2)}


@pytest.mark.parametrize(("rest", "starred"), [([1] * 30, False), ([0] * 30, True)])
def test_a_lead_has_a_star_only_if_missing_replies_could_not_undo_it(write, rest, starred):
    runs = write(Planted(model="a").add("ko", [1] * 50), Planted(model="b").add("ko", ["error"] * 20 + rest))
    assert find_leaderboard(runs).entries[1].behind.significant == starred


def test_a_model_on_other_questions_leaves_the_rest_their_ranks_by_language(write):
    def run(model, count, start):
        return Planted(model=model).add("en", [1] * 20, start=start).add("ko", right(count, 20), start=start)

    [ranking] = find_gaps(write(run("a", 5, 0), run("b", 9, 0), run("c", 20, 20))).rankings
    assert [place.model for place in ranking.places] == ["b", "a"]


def test_missing_replies_make_no_change_of_places_significant(write):
    fails_in_korean = Planted(model="a").add("en", [1] * 40).add("ko", [1] * 10 + ["error"] * 30)
    steady = Planted(model="b").add("en", right(25, 40)).add("ko", right(25, 40))
    [ranking] = find_gaps(write(fails_in_korean, steady)).rankings
    assert [reversal.significant for reversal in ranking.reversals] == [False]


def test_results_become_data_frames(write):
    runs = write(*checkpoints({1: 90, 2: 50}))
    assert compare_runs(runs).to_pandas()["change"].tolist() == [-40]
    assert find_leaderboard(runs).to_pandas()[["model", "rank"]].to_numpy().tolist() == [
        ["step-1", 1],
        ["step-2", 2],
    ]


def test_the_table_of_losses_sets_subsets_against_models(write):
    def run(model, korean):
        return in_subsets(korean, 10, model=model).add("en", [1] * 20).add("ja", [1] * 20)

    table = losses_table(find_gaps(write(run("a", right(5, 20)), run("b", right(18, 20)))).rows).condensed()
    assert table.title.startswith("Points lost in Korean") and table.columns == ("Subset", "b", "a")
    cells = [(subset, b.value, a.value) for subset, b, a in table.rows]
    assert cells == [("all", 10, 75), ("s0", 0, 50), ("s1", 20, 100)]


@pytest.mark.parametrize(
    "run",
    [
        Planted().add("ko", [1] * 20, degradation="white:0").add("ko", [1] * 20, "silence"),
        Planted().add("ko", [1] * 20, item={"metadata": {"evidence_quartile": 1}}),
    ],
    ids=["no clean speech", "no late evidence"],
)
def test_nothing_reassures_where_listening_was_not_tested(write, run):
    [row] = find_faithfulness(write(run)).rows
    assert [finding.code for finding in row.findings] == ["untested"]
