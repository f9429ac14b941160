import random

import pytest

from kobench.annotations.assignments import Population
from kobench.annotations.status import agreement, defect_rate, review_status
from tests.annotations.support import FLAG, korean, make_build, pull, push


def test_an_unreviewed_build_claims_nothing(build):
    status = review_status(build)
    assert (status.items, status.pending, status.agreement, status.defects.rate) == (4, 0, None, None)


def test_the_defect_rate_counts_flagged_items_only_where_the_sample_drew_them(tmp_path, studio):
    bad = {f"q{number}-ko" for number in range(10)}
    build = make_build(tmp_path / "b", [korean(n, flags=(FLAG,) * (n < 10)) for n in range(40)])
    push(build, studio, sample=16)
    drawn = len(bad.intersection(Population.of(build, build.questions(), 0).order[:16]))
    assert 0 < drawn < 10
    for id in bad:
        studio.annotate(id, "reject")
    assert pull(build, studio).status.defects.rate is None

    first, *rest = (id for id in studio.item_ids() if id not in bad)
    studio.annotate(first, "accept")
    defects = pull(build, studio).status.defects
    assert defects.rate == pytest.approx(100 * drawn / 16)
    assert "provisional" in str(defects)

    for id in rest:
        studio.annotate(id, "accept")
    defects = pull(build, studio).status.defects
    assert (defects.rate, defects.reviewed, defects.sampled) == (pytest.approx(100 * drawn / 16), 16, 16)


def test_the_interval_is_clopper_pearson_and_closes_when_every_item_is_reviewed():
    sample = [("other", number < 5) for number in range(100)]
    assert defect_rate(sample, 5000).ci95 == pytest.approx((1.643, 11.283), abs=0.001)
    assert defect_rate(sample[5:], 5000).ci95 == pytest.approx((0, 100 * (1 - 0.025 ** (1 / 95))))
    assert defect_rate(sample, 100).ci95 == (5, 5)


@pytest.mark.parametrize("done", [1, 0.4])
def test_the_interval_covers_the_true_rate_also_while_flagged_items_are_ahead(done):
    draws, covered = random.Random(0), 0
    for _ in range(1000):
        groups = [draws.random() < 0.15 for _ in range(100)]
        sample = [
            (
                flagged,
                draws.random() < (0.5 if flagged else 0.05) if flagged or draws.random() < done else None,
            )
            for flagged in groups
        ]
        low, high = defect_rate(sample, 10_000).ci95
        covered += low <= 100 * (0.15 * 0.5 + 0.85 * 0.05) <= high
    assert covered >= 950


def test_agreement(build, studio):
    push(build, studio, overlap=2)
    for number, pair in enumerate(["accept accept", "accept accept", "reject reject", "accept reject"]):
        for person, decision in zip(("one", "two"), pair.split(), strict=True):
            studio.annotate(f"q{number}-ko", decision, by=person)
    # Of 8 values, 5 accept and 3 reject, with one mismatched pair: 1 - 7 * 1 / (5 * 3).
    assert pull(build, studio).status.agreement == pytest.approx(8 / 15)
    assert agreement([[0, 0], [0, 0], [1]], "nominal") is None
