"""The settings of `whisper:` models, from `--model-arg NAME=VALUE`."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from kobench.core.concurrency import usable_cores
from kobench.core.errors import InputError
from kobench.core.storage import describe

_MOST_WORKERS = 8


class WhisperOptions(BaseModel):
    # A cascade hands the same arguments to each of its models, so names that are not known here are let be.
    model_config = ConfigDict(frozen=True, extra="ignore")

    compute_type: Literal["int8", "float16", "float32"] = "int8"
    beam_size: int = Field(default=1, ge=1, le=16)
    window: Literal["short", "full"] = "short"
    device: Literal["auto", "cpu", "cuda"] = "auto"
    threads: int = Field(default_factory=usable_cores, ge=1, le=1024)

    @classmethod
    def parse(cls, arguments: dict[str, str]) -> "WhisperOptions":
        try:
            return cls.model_validate(arguments)
        except ValidationError as error:
            raise InputError(f"Whisper's --model-arg {describe(error)}.") from None

    @property
    def signature(self) -> str:
        """The settings that change transcripts."""
        search = "greedy" if self.beam_size == 1 else f"beam{self.beam_size}"
        return f"{self.compute_type},{search},{self.window}-window"

    @property
    def workers(self) -> int:
        """Clips run side by side and never in one batch, where each would change the others' rounding."""
        return min(self.threads, _MOST_WORKERS)
