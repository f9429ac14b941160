"""Where a build's items went: how many reached each stage, and why some left or were flagged."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from kobench.core.builds import Build, needs_review
from kobench.core.items import Item

_ORDER = ("source", "audit", "rules", "translate", "check", "critic", "verbalize", "synthesize", "verify")


@dataclass
class StageCounts:
    """How many items reached one stage, and how many it dropped or flagged."""

    stage: str
    entered: int = 0
    # Items, by reason.
    dropped: Counter[str] = field(default_factory=Counter)
    flagged: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class Funnel:
    """A build's stages in order, with counts of its reviews, fired rules and voices."""

    steps: list[StageCounts]
    reviews: Counter[str]
    rules: Counter[str]
    voices: Counter[str]
    meaning_changed: int
    # Flagged English items, by reason. Review is of the translations, so these are counted apart.
    source_flags: Counter[str]


def funnel(build: Build) -> Funnel:
    """Count where a build's items in the target language went."""
    language = build.manifest().language
    steps: dict[str, StageCounts] = {}
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    remaining = 0

    def step(stage: str) -> StageCounts:
        return steps.setdefault(stage, StageCounts(stage))

    def count(item: Item) -> None:
        for event in item.history:
            if event.stage in _ORDER:
                step(event.stage)
        if needs_review(item):
            for stage, code in {(flag.stage, flag.code) for flag in item.flags}:
                step(stage).flagged[code] += 1
        if item.review:
            tallies["reviews"]["stale" if item.review.stale else item.review.status] += 1
        tallies["rules"].update(item.facts.rules)
        tallies["voices"].update(filter(None, [item.voice]))
        tallies["meaning"]["changed"] += item.meaning_changed

    for drop in build.dropped():
        if drop.language == language:
            remaining += 1
            step(drop.stage).dropped[drop.code] += 1
    for item in build.items():
        if item.language == language:
            remaining += 1
            count(item)
        else:
            tallies["source"].update({flag.code for flag in item.flags})
    ordered = sorted(steps.values(), key=lambda counts: _rank(counts.stage))
    for counts in ordered:
        counts.entered = remaining
        remaining -= counts.dropped.total()
    return Funnel(
        ordered,
        tallies["reviews"],
        tallies["rules"],
        tallies["voices"],
        tallies["meaning"]["changed"],
        tallies["source"],
    )


def _rank(stage: str) -> tuple[bool, int]:
    return stage == "review", _ORDER.index(stage) if stage in _ORDER else len(_ORDER)
