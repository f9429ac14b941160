"""Where a build's items went: how many reached each stage, and why some left or were flagged."""

from collections import Counter
from dataclasses import dataclass, field

from kobench.core.builds import Build, needs_review

_ORDER = ("source", "audit", "rules", "translate", "check", "critic", "verbalize", "synthesize", "verify")


@dataclass
class StageCounts:
    """How many items reached one stage, and how many it dropped or flagged."""

    stage: str
    entered: int = 0
    # Items, by reason.
    dropped: Counter[str] = field(default_factory=Counter)
    flagged: Counter[str] = field(default_factory=Counter)


@dataclass
class Funnel:
    """A build's stages in order, with counts of its reviews, fired rules and voices."""

    steps: list[StageCounts] = field(default_factory=list)
    reviews: Counter[str] = field(default_factory=Counter)
    rules: Counter[str] = field(default_factory=Counter)
    voices: Counter[str] = field(default_factory=Counter)
    meaning_changed: int = 0
    # Flagged English items, by reason. Review is of the translations, so these are counted apart.
    source_flags: Counter[str] = field(default_factory=Counter)


def funnel(build: Build) -> Funnel:
    """Count where a build's items in the target language went."""
    language = build.manifest().language
    result, remaining = Funnel(), 0
    steps: dict[str, StageCounts] = {}

    def step(stage: str) -> StageCounts:
        return steps.setdefault(stage, StageCounts(stage))

    for drop in build.dropped():
        if drop.language == language:
            remaining += 1
            step(drop.stage).dropped[drop.code] += 1
    for item in build.items():
        if item.language != language:
            result.source_flags.update({flag.code for flag in item.flags})
            continue
        remaining += 1
        for event in item.history:
            if event.stage in _ORDER:
                step(event.stage)
        if needs_review(item):
            for stage, code in {(flag.stage, flag.code) for flag in item.flags}:
                step(stage).flagged[code] += 1
        if item.review:
            result.reviews["stale" if item.review.stale else item.review.status] += 1
        if item.voice:
            result.voices[item.voice] += 1
        result.rules.update(item.facts.rules)
        result.meaning_changed += item.meaning_changed
    result.steps = sorted(steps.values(), key=lambda counts: _rank(counts.stage))
    for counts in result.steps:
        counts.entered = remaining
        remaining -= counts.dropped.total()
    return result


def _rank(stage: str) -> tuple[bool, int]:
    """Order the stages: the known ones, then any others, then review."""
    return stage == "review", _ORDER.index(stage) if stage in _ORDER else len(_ORDER)
