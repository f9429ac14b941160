"""What the command line or the Python API says about how to score."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from kobench.core.errors import InputError

if TYPE_CHECKING:
    from kobench.backends.base import Model
    from kobench.backends.classifiers import Classifier

PROFILES = ("default", "official")


@dataclass(frozen=True)
class MetricSettings:
    # `official` follows a benchmark's own scorer, faults included, where that is deterministic.
    profile: str = "default"
    judge: "Model | None" = None
    asr: "Model | None" = None
    # What only some metrics know. `normalize=off` compares transcripts as they are, and `benchmark`
    # names the benchmark whose scorer the official profile follows.
    arguments: dict[str, str] = field(default_factory=dict)
    # By the name of the metric that uses each.
    classifiers: "dict[str, Classifier]" = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.profile not in PROFILES:
            raise InputError(f"There is no profile {self.profile!r}. Use {' or '.join(PROFILES)}.")

    @property
    def official(self) -> bool:
        return self.profile == "official"

    @property
    def normalize(self) -> bool:
        return self.arguments.get("normalize", "on").lower() not in ("off", "false", "no", "none", "0")

    @property
    def benchmark(self) -> str:
        return self.arguments.get("benchmark", "").lower()
