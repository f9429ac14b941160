"""How often the 95% intervals hold the true gap. Run this module for the table."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy.stats import norm

from kobench.analysis.decomposition import decompose
from kobench.analysis.pairing import LanguagePair
from kobench.analysis.sheets import ItemSummary, Outcome, ReplySummary, Sheet
from kobench.core.conditions import Condition
from kobench.core.items import Item
from kobench.core.runs import BenchmarkInfo
from kobench.evaluation.metrics.registry import get_aggregate

PAIRS = 200


@dataclass(frozen=True)
class Scenario:
    # The true English and Korean score under each mode.
    scores: dict
    voices: int = 1
    metric: str = "contains"
    paired: bool = True


SCENARIOS = {
    "one voice": Scenario({"speech": (75, 60)}),
    "three voices": Scenario({"speech": (75, 60)}, voices=3),
    "no gap": Scenario({"speech": (70, 70)}),
    "near the ceiling": Scenario({"speech": (97, 93)}),
    "speech and text": Scenario({"speech": (75, 55), "text": (80, 72)}),
    "unpaired": Scenario({"speech": (75, 60)}, paired=False),
    "error rate": Scenario({"speech": (6, 14)}, metric="cer"),
}


def coverage(scenario, trials, seed=0):
    random, held = np.random.default_rng(seed), Counter()
    sign = 1 if get_aggregate(scenario.metric).higher_is_better else -1
    truth = {mode: sign * (english - korean) for mode, (english, korean) in scenario.scores.items()}
    items = [
        [ItemSummary.of(Item(id=f"{n}-{voice}", source_id=str(n), language="")) for n in range(PAIRS)]
        for voice in range(scenario.voices)
    ]
    for trial in range(trials):
        shared = random.normal(size=PAIRS)
        sheets = [
            _sheet(scenario, side, items, shared if scenario.paired else random.normal(size=PAIRS), random)
            for side in (0, 1)
        ]
        gap = decompose(LanguagePair(*sheets, scenario.paired), [], include_changed=False, seed=trial)
        found = {"gap": (gap.speech.gap, truth["speech"])}
        if gap.text:
            found["language_gap"] = gap.text.gap, truth["text"]
            found["speech_gap"] = gap.speech_part, truth["speech"] - truth["text"]
        for name, (difference, true) in found.items():
            held[name] += difference.ci95[0] <= true <= difference.ci95[1]
    return {name: 100 * count / trials for name, count in held.items()}


def _sheet(scenario, side, items, shared, random):
    """A question is hard in itself, in its language, and for each voice, so its voices are correlated."""
    info = BenchmarkInfo(name="simulated", family="simulated")
    sheet = Sheet("model", info, ("en", "ko")[side], get_aggregate(scenario.metric))
    in_language, reply = random.normal(size=PAIRS), ReplySummary()
    for mode, scores in scenario.scores.items():
        condition = Condition(mode=mode)
        for voice in items:
            hardness = np.sqrt([0.4, 0.4, 0.2]) @ [shared, in_language, random.normal(size=PAIRS)]
            if scenario.metric == "cer":
                length = random.integers(10, 80, PAIRS)
                rate = scores[side] / 100 * np.exp(0.7 * hardness - 0.7**2 / 2)
                rows = zip(random.poisson(rate * length).tolist(), length.tolist(), strict=True)
            else:
                rows = ((int(right), 1) for right in hardness < norm.ppf(scores[side] / 100))
            sheet.outcomes += [
                Outcome(item, condition, "scored", row, None, False, reply)
                for item, row in zip(voice, rows, strict=True)
            ]
    return sheet


if __name__ == "__main__":
    for name, scenario in SCENARIOS.items():
        print(name, coverage(scenario, trials=1000), flush=True)
