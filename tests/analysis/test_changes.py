import pytest

from tests.reports.planted import Planted, right
from tests.support import kobench, kobench_json


@pytest.fixture
def compare(tmp_path):
    def run(*planted, gate=None, code=0, flags=()):
        runs = [each.write(tmp_path / f"step{number}").folder for number, each in enumerate(planted)]
        flags = [*flags, *(() if gate is None else ("--fail-if-worse", gate))]
        if code == 2:
            return kobench("compare", *runs, *flags, code=2).stderr
        return kobench_json("compare", *runs, *flags, code=code)

    return run


def korean(outcomes, **about):
    return Planted(**about).add("ko", outcomes, item=lambda n: {"subset": ("art", "law")[n >= 50]})


def test_the_change_is_found_by_language_subset_and_item(compare):
    before, after = korean([0] + [1] * 99), korean(right(79, 100))
    result = compare(before.add("en", right(90, 100)), after.add("en", right(90, 100)))
    english, row = result["changes"]
    assert (english["change"], english["p_value"], english["worse"]) == (0, 1, [])
    keys = ("benchmark", "language", "condition", "metric", "pairs", "before", "after", "change")
    assert [row[key] for key in keys] == ["quiz", "ko", "speech", "contains", 100, 99, 79, -20]
    assert row["ci95"][0] < -20 < row["ci95"][1] < 0 < row["p_value"] < 0.001
    assert {each["subset"]: each["change"] for each in row["subsets"]} == {"art": 2, "law": -42}
    assert [each["source_id"] for each in row["worse"]] == [f"q{n}" for n in range(79, 100)]
    assert row["better"] == [{"source_id": "q0", "id": "q0-ko", "subset": "art", "before": 0, "after": 100}]
    assert (result["checkpoints"], result["warnings"]) == (["model (step0)", "model (step1)"], [])


@pytest.mark.parametrize(
    ("after", "points", "code"), [(70, 5, 1), (70, 39.9, 1), (70, 40, 0), (87, 1, 0), (100, 0, 0), (90, 0, 0)]
)
def test_the_gate_needs_a_loss_that_is_both_large_and_clear(compare, after, points, code):
    result = compare(korean(right(90, 100)), korean(right(after, 100)), gate=points, code=code)
    assert result["gate"]["passed"] == (code == 0)


@pytest.mark.parametrize(("after", "code"), [(3, 1), (0, 0)])
def test_a_higher_error_rate_is_worse(compare, after, code):
    runs = (korean([(errors, 10)] * 60, metric="cer") for errors in (1, after))
    [row] = compare(*runs, gate=2, code=code)["changes"]
    assert (row["change"], len(row["worse"])) == (pytest.approx(10 * (after - 1)), 60 * code)


@pytest.mark.parametrize("metric", ["contains", "cer"])
@pytest.mark.parametrize(
    "after", [[1] * 50 + ["error"] * 50, [1] * 50 + ["unscored"] * 50, [1] * 50, ["error"] * 100, []]
)
def test_missing_replies_never_pass_the_gate(compare, after, metric):
    runs = (korean(each, metric=metric).add("en", [1] * 10) for each in ([1] * 100, after))
    result = compare(*runs, gate=2, code=1)
    assert "lack a score" in result["gate"]["reasons"][0] and "lack a score" in result["warnings"][0]


def test_failures_in_the_baseline_hide_nothing_either(compare):
    compare(korean([1] * 50 + ["error"] * 50), korean(right(50, 100)), gate=2, code=1)


def test_too_few_missing_replies_to_matter_pass_with_a_warning(compare):
    result = compare(korean([1] * 100), korean([1] * 99 + ["error"]), gate=2)
    assert (result["changes"][0]["worst_change"], len(result["warnings"])) == (-1, 1)


def test_a_failed_item_may_bring_a_class_of_its_own(compare):
    hit, new_class = (1, 1, 1), {"if_wrong": (0, 0, 0, 0, 1, 0), "if_right": (0, 0, 0, 1, 1, 1)}
    failing = Planted(metric="macro_f1").add(
        "ko", [hit] * 9 + ["error"], score=lambda n: new_class if n == 9 else {}
    )
    [row] = compare(Planted(metric="macro_f1").add("ko", [hit] * 10), failing)["changes"]
    assert row["worst_change"] < row["change"] == 0


def test_controls_are_listed_but_not_gated(compare):
    runs = (korean([1] * 50).add("ko", [blind] * 50, "silence") for blind in (1, 0))
    assert [row["change"] for row in compare(*runs, gate=0)["changes"]] == [-100, 0]


def test_unlike_signatures_are_flagged_and_stop_the_gate(compare):
    def runs(*signatures):
        return [Planted().add("ko", [1] * 9, score={"signature": each}) for each in signatures]

    assert "rules (1, 2)" in compare(*runs("rules:1", "rules:2"))["warnings"][0]
    assert "--allow-unlike" in compare(*runs("rules:1", "rules:2"), gate=1, code=2)
    compare(*runs("rules:1", "rules:2"), gate=1, flags=["--allow-unlike"])
    assert compare(*runs("decode:a", "decode:b"), gate=1)["warnings"] == []


def test_more_runs_give_a_curve_in_the_order_named(compare):
    [row] = compare(*(korean(right(count, 100)) for count in (50, 80, 60)))["changes"]
    assert [(step["score"], step["change"]) for step in row["curve"]] == [(50, None), (80, 30), (60, 10)]
    assert row["change"] == 10


def test_a_checkpoint_may_lie_in_several_runs(compare):
    scores = {"new": 9, "old": 5}
    parts = [
        Planted(model=name).add(code, right(n, 10)) for name, n in scores.items() for code in ("ko", "en")
    ]
    whole = [
        Planted(model=name).add("en", right(n, 10)).add("ko", right(n, 10)) for name, n in scores.items()
    ]
    assert compare(*parts) == compare(*whole)


def test_samples_of_an_item_add_no_certainty(compare):
    def sampled(count, samples):
        run = Planted()
        for sample in range(samples):
            run.add("ko", right(count, 40), sample=sample)
        return run

    assert compare(sampled(30, 5), sampled(22, 5)) == compare(sampled(30, 1), sampled(22, 1))


def test_runs_that_cannot_be_compared(compare):
    assert "at least two" in compare(korean([1]), code=2)
    assert "share no score" in compare(korean([1]), korean([1], benchmark="other"), code=2)
    assert "--fail-if-worse" in compare(korean([1]), korean([1]), gate="nan", code=2)
    assert "number of points" in compare(korean([1]), korean([1]), gate="inf", code=2)
