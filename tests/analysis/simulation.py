"""How often the 95% intervals hold the true gap, and how often a gate fails. Run it for the figures."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy.stats import norm

from kobench.analysis.changes import check_gate, compare_tables
from kobench.analysis.decomposition import decompose
from kobench.analysis.pairing import LanguagePair
from kobench.analysis.trials import ItemSummary, ReplySummary, ScoredTrial, ScoreTable
from kobench.core.items import Condition, Item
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
    # How many speakers share the questions, and the share of a question's hardness that is its speaker's.
    speakers: int = 0
    of_the_speaker: float = 0.0


SCENARIOS = {
    "one voice": Scenario({"speech": (75, 60)}),
    "three voices": Scenario({"speech": (75, 60)}, voices=3),
    "no gap": Scenario({"speech": (70, 70)}),
    "near the ceiling": Scenario({"speech": (97, 93)}),
    "speech and text": Scenario({"speech": (75, 55), "text": (80, 72)}),
    "unpaired": Scenario({"speech": (75, 60)}, paired=False),
    "error rate": Scenario({"speech": (6, 14)}, metric="cer"),
    "ten speakers who differ": Scenario({"speech": (70, 70)}, speakers=10, of_the_speaker=0.3),
    "ten speakers who differ a little": Scenario({"speech": (75, 60)}, speakers=10, of_the_speaker=0.08),
    "ten speakers, unpaired": Scenario({"speech": (70, 70)}, paired=False, speakers=10, of_the_speaker=0.3),
    "ten speakers, error rate": Scenario({"speech": (6, 14)}, metric="cer", speakers=10, of_the_speaker=0.3),
    "four speakers who differ": Scenario({"speech": (70, 70)}, speakers=4, of_the_speaker=0.3),
    "ten speakers who are alike": Scenario({"speech": (70, 70)}, speakers=10),
}


def coverage(scenario, trials, seed=0, *, name_speakers=True):
    """Give the percentage of intervals that hold the truth, and the gap's mean width."""
    random, held = np.random.default_rng(seed), Counter()
    sign = 1 if get_aggregate(scenario.metric).higher_is_better else -1
    truth = {mode: sign * (english - korean) for mode, (english, korean) in scenario.scores.items()}
    speakers = scenario.speakers if name_speakers else 0
    items = [[_item(n, voice, speakers) for n in range(PAIRS)] for voice in range(scenario.voices)]
    widths = []
    for trial in range(trials):
        shared = random.normal(size=PAIRS)
        tables = [
            _table(scenario, side, items, shared if scenario.paired else random.normal(size=PAIRS), random)
            for side in (0, 1)
        ]
        gap = decompose(LanguagePair(*tables, scenario.paired), [], include_changed=False, seed=trial)
        found = {"gap": (gap.speech.gap, truth["speech"])}
        found["score"] = gap.speech.target, scenario.scores["speech"][1]
        widths.append(np.ptp(gap.speech.gap.ci95))
        if gap.text:
            found["language_gap"] = gap.text.gap, truth["text"]
            found["speech_gap"] = gap.speech_part, truth["speech"] - truth["text"]
        for name, (difference, true) in found.items():
            held[name] += difference.ci95[0] <= true <= difference.ci95[1]
    return {name: 100 * count / trials for name, count in held.items()} | {"width": float(np.mean(widths))}


def _item(number, voice, speakers):
    metadata = {"speaker": f"s{number % speakers}"} if speakers else {}
    return ItemSummary.of(Item(id=f"{number}-{voice}", source_id=str(number), language="", metadata=metadata))


def _table(scenario, side, items, shared, random):
    """A question is hard in itself, in its language, and for each voice, so its voices are correlated."""
    info = BenchmarkInfo(name="simulated", family="simulated")
    table = ScoreTable("model", info, ("en", "ko")[side], get_aggregate(scenario.metric))
    in_language, reply = random.normal(size=PAIRS), ReplySummary()
    for mode, scores in scenario.scores.items():
        condition = Condition(mode=mode)
        for voice in items:
            hardness = np.sqrt([0.4, 0.4, 0.2]) @ [shared, in_language, random.normal(size=PAIRS)]
            if scenario.speakers:
                of_speaker = np.resize(random.normal(size=scenario.speakers), PAIRS)
                shares = [1 - scenario.of_the_speaker, scenario.of_the_speaker]
                hardness = np.sqrt(shares) @ [hardness, of_speaker]
            if scenario.metric == "cer":
                length = random.integers(10, 80, PAIRS)
                rate = scores[side] / 100 * np.exp(0.7 * hardness - 0.7**2 / 2)
                rows = zip(random.poisson(rate * length).tolist(), length.tolist(), strict=True)
            else:
                rows = ((int(right), 1) for right in hardness < norm.ppf(scores[side] / 100))
            table.trials += [
                ScoredTrial(item, condition, "scored", row, None, reply)
                for item, row in zip(voice, rows, strict=True)
            ]
    return table


def gate_failures(trials, *, fall=0.0, subsets=15, size=20, seed=0):
    """Give the percentage of gates at 2 points that fail, between two checkpoints of one model.

    One answer in seven changes by chance. `fall` is the share of the first subset that the later one loses.
    """
    random, failed = np.random.default_rng(seed), 0
    info, count = BenchmarkInfo(name="simulated", family="simulated"), subsets * size
    items = [
        ItemSummary.of(Item(id=str(n), source_id=str(n), language="ko", subset=f"s{n // size}"))
        for n in range(count)
    ]
    for trial in range(trials):
        known = random.random(count) < 0.75
        before, after = (known ^ (random.random(count) < 0.075) for _ in range(2))
        after[:size] &= random.random(size) >= fall
        tables = []
        for model, outcomes in (("before", before), ("after", after)):
            scored = [
                ScoredTrial(item, Condition(), "scored", (int(is_right), 1), None, ReplySummary())
                for item, is_right in zip(items, outcomes, strict=True)
            ]
            tables.append([ScoreTable(model, info, "ko", get_aggregate("contains"), scored)])
        changes = compare_tables(["before", "after"], tables, [], trial).changes
        failed += not check_gate(changes, 2, allow_unlike=False, is_one_run=False).passed
    return 100 * failed / trials


if __name__ == "__main__":
    print("gates failed by noise", gate_failures(1000), "and by a collapse", gate_failures(200, fall=1))
    for name, scenario in SCENARIOS.items():
        print(name, coverage(scenario, trials=1000), flush=True)
        if scenario.speakers:
            print("  with no speaker named", coverage(scenario, trials=1000, name_speakers=False), flush=True)
