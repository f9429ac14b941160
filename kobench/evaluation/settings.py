"""What one evaluation does, apart from the model and the benchmarks."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from kobench.core.conditions import Mode
from kobench.core.errors import InputError
from kobench.core.items import Record

# In a list of metrics, this stands for the one that the benchmark or the item's task calls for.
DEFAULT_METRIC = "default"


class Presentation(Record):
    """How items reach the model. A run stores it."""

    conditions: tuple[Mode, ...] = ("speech",)
    # "" is clean audio.
    degradations: tuple[str, ...] = ("",)
    # Where the recordings are, for each kind of degradation that is a folder's noise.
    noise_folders: dict[str, str] = {}
    rotate: bool = False
    # Use only this many of a benchmark's prompts.
    prompts: int | None = None
    system_prompt: str = ""
    history: Literal["reference", "own"] = "reference"
    score_turns: Literal["last", "each"] = "last"
    max_audio_seconds: float | None = None
    long_audio: Literal["error", "cut"] = "error"
    seed: int = 0


@dataclass(frozen=True)
class Scoring:
    """How replies are scored. Changing it never calls the evaluated model again."""

    metrics: tuple[str, ...] = ()
    profile: str = "default"
    # Model specs: the judge, and the recognizer that listens to spoken replies.
    judge: str | None = None
    asr: str | None = None
    base_urls: tuple[str, ...] = ()
    arguments: dict[str, str] = field(default_factory=dict)
    # Specs of audio classifiers, for the metrics `emotion` and `dialect`.
    classifiers: dict[str, str] = field(default_factory=dict)


def parse_conditions(names: tuple[str, ...]) -> tuple[Mode, ...]:
    known: tuple[Mode, ...] = get_args(Mode)
    if not names or any(name not in known for name in names):
        raise InputError(f"{','.join(names)!r} is not a list of conditions. Choose from {', '.join(known)}.")
    return tuple(known[known.index(name)] for name in dict.fromkeys(names))
