"""How often the corrected interval holds the true gap, and how wide it is. Run this module for the table."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from kobench.stats import corrected_difference


@dataclass(frozen=True)
class Scenario:
    questions: int = 1000
    labelled: int = 150
    # In English and in Korean: true accuracy, right replies missed, and wrong replies passed.
    scores: tuple = (0.75, 0.65)
    misses: tuple = (0, 0.2)
    passes: tuple = (0, 0)
    paired: bool = True


SCENARIOS = {
    "misses 20% in Korean": Scenario(),
    "50 labelled": Scenario(labelled=50),
    "30 labelled of 300": Scenario(questions=300, labelled=30),
    "20 labelled of 100": Scenario(questions=100, labelled=20),
    "10 labelled of 40": Scenario(questions=40, labelled=10),
    "all labelled": Scenario(questions=200, labelled=200),
    "errs both ways": Scenario(misses=(0.05, 0.2), passes=(0.05, 0.1)),
    "unpaired": Scenario(paired=False),
    "rare errors, often none sampled": Scenario(questions=5000, labelled=50, misses=(0, 0.08)),
    "no errors": Scenario(labelled=50, misses=(0, 0)),
    "a scorer that guesses": Scenario(misses=(0.5, 0.5), passes=(0.5, 0.5)),
}


def draw(scenario, random):
    """Each language's scores and labels, with the labels outside the sample hidden."""
    size, sides = scenario.questions, []
    shared = random.normal(size=size)
    for score, missed, passed in zip(scenario.scores, scenario.misses, scenario.passes, strict=True):
        shared = shared if scenario.paired else random.normal(size=size)
        right = (shared + random.normal(size=size)) / np.sqrt(2) < ndtri(score)
        scored = random.random(size) < np.where(right, 1 - missed, passed)
        side = 100.0 * np.column_stack([scored, right])
        side[scenario.labelled :, 1] = np.nan
        sides.append(side)
    return sides


def simulate(scenario, trials, seed=0):
    """Coverage, mean error and mean width; and the width of the labelled sample's own normal interval."""
    random, truth, rows = np.random.default_rng(seed), 100 * (scenario.scores[0] - scenario.scores[1]), []
    for _ in range(trials):
        first, second = draw(scenario, random)
        found = corrected_difference(first, second, paired=scenario.paired)
        low, high = found.ci95
        alone = 2 * 1.96 * np.nanstd(first[:, 1] - second[:, 1], ddof=1) / np.sqrt(scenario.labelled)
        rows.append((100 * (low <= truth <= high), found.value - truth, high - low, alone))
    return dict(
        zip(("coverage", "bias", "width", "labels_alone"), np.mean(rows, axis=0).tolist(), strict=True)
    )


if __name__ == "__main__":
    for name, scenario in SCENARIOS.items():
        print(name, {key: round(value, 1) for key, value in simulate(scenario, 4000).items()}, flush=True)
