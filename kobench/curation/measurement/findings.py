"""Counts of what was caught."""

from collections import defaultdict
from dataclasses import dataclass, field

CLEAN = "nothing planted"


@dataclass
class Count:
    cases: int = 0
    by_checks: int = 0
    # By the checks or an agent. None where no agent was asked.
    with_agents: int | None = None


@dataclass
class Findings:
    # By the kind of fault. For the kinds that start with `CLEAN`, each catch is a false alarm.
    counts: dict[str, Count] = field(default_factory=lambda: defaultdict(Count))
    # The translator's questions against the source's own translations.
    chrf: float | None = None
    translated: int = 0
    lost_calls: int = 0

    def add(self, kind: str, by_checks: bool, by_agent: bool | None = None) -> None:
        count = self.counts[kind]
        count.cases += 1
        count.by_checks += by_checks
        if by_agent is not None:
            count.with_agents = (count.with_agents or 0) + (by_checks or by_agent)
