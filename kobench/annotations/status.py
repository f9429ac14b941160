"""How far a review has come, what is left of it, and its agreement and defect rate."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Literal

import krippendorff
import numpy as np

from kobench.annotations.assignments import Population, assign, sample_of
from kobench.annotations.ledger import Ledger
from kobench.annotations.rounds import CHOICES, ItemTask, Round
from kobench.annotations.verdicts import NEW_CLIP, OBJECTED, is_unfinished, open_ledger, present_ids
from kobench.core.builds import Build, needs_review
from kobench.stats import exact_interval


def agreement(units: Iterable[Sequence[int]], level: Literal["nominal", "ordinal"]) -> float | None:
    """Compute Krippendorff's α over units' values. It is None without overlap, or with one value only."""
    shared = [Counter(unit) for unit in units if len(unit) > 1]
    domain = sorted({value for unit in shared for value in unit})
    if len(domain) < 2:
        return None
    counts = np.array([[unit[value] for value in domain] for unit in shared])
    return float(krippendorff.alpha(value_counts=counts, value_domain=domain, level_of_measurement=level))


@dataclass(frozen=True)
class DefectRate:
    """The share of items that review edits or rejects, on 0-100, from `reviewed` of `sampled` items."""

    rate: float | None
    ci95: tuple[float, float] | None
    reviewed: int
    sampled: int

    def __str__(self) -> str:
        progress = f"{self.reviewed} of {self.sampled} randomly sampled items reviewed"
        if self.rate is None or self.ci95 is None:
            return f"not known yet ({progress})" if self.sampled else "not known (no random sample was drawn)"
        provisional = "; provisional" if self.reviewed < self.sampled else ""
        return (
            f"{self.rate:.1f}% (95% interval {self.ci95[0]:.1f}–{self.ci95[1]:.1f}; {progress}{provisional})"
        )


def defect_rate(sample: Sequence[tuple[Hashable, bool | None]], population: int) -> DefectRate:
    """Estimate the defect rate from each sampled item's group, and whether it was defective.

    None stands for an item that is not reviewed yet. Doubtful items are reviewed first, so a part-done sample
    over-represents them. Weighting each group back to its share of the sample undoes that. For a finished
    sample this is the plain proportion.
    """
    sizes = Counter(group for group, _ in sample)
    known = defaultdict(list)
    for group, defective in sample:
        if defective is not None:
            known[group].append(defective)
    reviewed = sum(map(len, known.values()))
    if not sample or known.keys() != sizes.keys():
        return DefectRate(None, None, reviewed, len(sample))
    defects = sum(sizes[group] * fmean(outcomes) for group, outcomes in known.items())
    rate = 100 * defects / len(sample)
    if reviewed >= population:
        # With every item reviewed, no sampling error is left.
        return DefectRate(rate, (rate, rate), reviewed, len(sample))
    # Kish's effective sample size.
    size = len(sample) ** 2 / sum(sizes[group] ** 2 / len(outcomes) for group, outcomes in known.items())
    return DefectRate(rate, exact_interval(rate, size), reviewed, len(sample))


_COORDINATOR = "you, by running `kobench review pull` or `import` again"
_SEND_FIRST = ", once `kobench review push` or `export` has sent it"


@dataclass(frozen=True)
class WorkLeft:
    """Items that wait for the same thing from the same people."""

    reason: str
    who: str
    items: list[str]


@dataclass(frozen=True)
class ReviewStatus:
    """A review's counts. A translated pair counts once.

    Each item that went out is accepted, edited, rejected or pending. An edit can still be among `left`.
    """

    items: int
    accepted: int
    edited: int
    rejected: int
    pending: int
    # Among the pending: waiting for adjudication, and rebuilt since their review.
    disputed: int
    stale: int
    # Open tasks that someone skipped, and new clips that nobody has heard.
    skipped: int
    unheard: int
    # Still carrying a doubt, whether or not they went out.
    flagged: int
    left: list[WorkLeft]
    # How many tasks each person has decided.
    reviewers: dict[str, int]
    agreement: float | None
    defects: DefectRate


def review_status(build: Build) -> ReviewStatus:
    """Count a build's review as of the last pull. Nothing is written."""
    ledger, manifest, outcome = open_ledger(build), build.manifest(), build.review_outcome()
    index = build.questions()
    population = Population.of(build, index, ledger.settings.seed)
    flagged = unheard = 0
    unfinished = []
    for item in build.items():
        if not manifest.is_source(item):
            flagged += needs_review(item)
            unheard += NEW_CLIP in item.flags
            if is_unfinished(item):
                unfinished.append(item.id)
    disputed = {id for id, doubt in outcome.doubts.items() if doubt.flag != OBJECTED}
    current = {
        id: standing.review.status
        for id, standing in outcome.standings.items()
        if standing.holds and id not in disputed
    }
    sent = {*present_ids(ledger, index).values(), *outcome.standings}
    counts = Counter(current.get(id, "pending") for id in sent)
    votes = ledger.votes()
    rounds = [Round.of(task, votes) for task in ledger.tasks.values()]
    choices = (
        [CHOICES.index(vote.choice) for vote in round.votes] for round in rounds if round.task.round == 0
    )
    sample = [
        (population.groups[id], current[id] != "accepted" if id in current else None)
        for id in sample_of(population.order, ledger.settings.sample)
    ]
    left = _open_work(build, ledger)
    if unfinished:
        left.insert(0, WorkLeft("edited, but not voiced or checked", _COORDINATOR, unfinished))
    return ReviewStatus(
        items=len(population.order),
        accepted=counts["accepted"],
        edited=counts["edited"],
        rejected=counts["rejected"],
        pending=counts["pending"],
        disputed=len(disputed),
        stale=sum(not standing.holds for id, standing in outcome.standings.items() if id not in disputed),
        skipped=sum(len(work.items) for work in left if work.reason == "skipped"),
        unheard=unheard,
        flagged=flagged,
        left=left,
        reviewers=dict(Counter(vote.decision.reviewer for round in rounds for vote in round.votes)),
        agreement=agreement(choices, "nominal"),
        defects=defect_rate(sample, len(population.order)),
    )


def _open_work(build: Build, ledger: Ledger[ItemTask]) -> list[WorkLeft]:
    """Group the tasks that a push would have open by what they wait for and who can answer them."""
    sent, votes, skips = set(ledger.tasks), ledger.votes(), ledger.skips()
    groups: dict[tuple[str, str], list[str]] = defaultdict(list)
    for task in assign(build, ledger).open:
        voters = [vote.decision.reviewer for vote in Round.of(task, votes).votes]
        skippers = [name for name in skips.get(task.key, ()) if name not in (*task.parties, *voters)]
        who = _anyone_but([*task.parties, *voters, *skippers])
        if task.key not in sent:
            who += _SEND_FIRST
        if len(task.parties) > 1:
            who += "; or those reviewers, by agreeing"
        groups["skipped" if skippers else _reason(task, voters), who].append(task.ids[-1])
    return [WorkLeft(reason, who, items) for (reason, who), items in groups.items()]


def _reason(task: ItemTask, voters: list[str]) -> str:
    if task.round:
        return "to adjudicate"
    if voters:
        return "waiting for another reviewer"
    if NEW_CLIP in task.item.flags:
        return "with a new clip to hear"
    if task.pair.disagreement:
        return "corrected on one side only"
    if task.item.review and task.item.review.stale:
        return "changed since their review"
    return "to review"


def unanswered(ledger: Ledger[Any], names: Mapping[str, str], reason: str) -> list[WorkLeft]:
    """Group open tasks on replies by who can still answer them. `names` has what to call each, by key."""
    votes, skips = ledger.votes(), ledger.skips()
    groups: dict[tuple[str, str], list[str]] = defaultdict(list)
    for key, name in names.items():
        who = _anyone_but([*(vote.reviewer for vote in votes.get(key, ())), *skips.get(key, ())])
        groups["skipped" if key in skips else reason, who].append(name)
    return [WorkLeft(waits_for, who, items) for (waits_for, who), items in groups.items()]


def _anyone_but(names: Iterable[str]) -> str:
    """Say who can answer a task, given those who cannot."""
    excluded = sorted(set(names))
    return f"anyone but {' and '.join(excluded)}" if excluded else "anyone"
