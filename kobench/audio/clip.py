"""Sound in memory."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import soxr
from numpy.typing import NDArray

Samples = NDArray[np.float32]

MODEL_RATE = 16_000


@dataclass(frozen=True, eq=False)
class Clip:
    """Mono samples, nominally between -1 and 1."""

    samples: Samples
    rate: int

    @classmethod
    def silence(cls, seconds: float, rate: int = MODEL_RATE) -> Self:
        """Make a clip of digital silence."""
        return cls(np.zeros(round(seconds * rate), dtype=np.float32), rate)

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    def resampled(self, rate: int) -> "Clip":
        """Give the same sound at another sample rate."""
        return self if rate == self.rate else Clip(soxr.resample(self.samples, self.rate, rate), rate)
