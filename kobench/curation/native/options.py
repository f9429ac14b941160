"""What `kobench curate --corpus` was asked to do."""

from dataclasses import dataclass, field
from pathlib import Path

from kobench.backends.base import ModelSettings
from kobench.core.scheduler import Limits


@dataclass(frozen=True)
class CorpusOptions:
    # A folder, a file or a Hub dataset id.
    corpus: str
    out: Path
    language: str = "ko"
    # A shipped recipe's name, or a YAML file.
    recipe: str = "kmmau"
    seed: int = 0
    # The most questions in all.
    limit: int | None = None
    # Writes and verifies the questions that no rule can.
    llm: str | None = None
    # Fills missing transcripts. It is not loaded unless one is missing.
    asr: str | None = None
    # An audio model that estimates age, gender and dialect where the corpus is silent.
    labeller: str | None = None
    model_settings: ModelSettings = field(default_factory=ModelSettings)
    limits: Limits = field(default_factory=Limits)
    columns: dict[str, str] = field(default_factory=dict)
    # These four are for a Hub dataset; `data` is a downloaded copy of it.
    subsets: tuple[str, ...] = ()
    split: str | None = None
    revision: str | None = None
    data: Path | None = None
