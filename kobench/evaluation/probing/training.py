"""Training a connector in resumable steps, and measuring it on clips."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from kobench.audio.clip import Samples
from kobench.core.errors import InputError
from kobench.core.hashing import seeded
from kobench.core.items import Item, Record
from kobench.evaluation.encoders import Encodings

if TYPE_CHECKING:
    from kobench.evaluation.probing.connector import Probe

_SECONDS_BETWEEN_SAVES = 60
_WARM_UP = 0.1
# A transcript may run this much denser than any that was trained on before it is cut off.
_DENSER = 1.25


class Schedule(Record):
    steps: int = 1000
    batch_size: int = 8
    learning_rate: float = 0.001
    # The share of the clips that is held out.
    held_out: float = 0.2
    seed: int = 0

    def rate_at(self, step: int) -> float:
        """Up over the first tenth of the steps, then down towards zero."""
        return self.learning_rate * min((step + 1) / max(1, _WARM_UP * self.steps), 1 - step / self.steps)


@dataclass(frozen=True)
class Trainer:
    probe: "Probe"
    encodings: Encodings

    def frames(self, item: Item) -> Samples:
        return self.encodings.of(Path(item.audio or ""))

    def check_lengths(self, items: Sequence[Item]) -> None:
        for item in items:
            if len(self.probe.tokens(item.answers[0])) > self.probe.room_after(self.frames(item)):
                raise InputError(f"The clip of {item.id} is longer than the LLM can read. Cut it into parts.")

    def tokens_a_frame(self, items: Sequence[Item]) -> float:
        return _DENSER * max(
            len(self.probe.tokens(item.answers[0])) / len(self.frames(item)) for item in items
        )

    def train(
        self,
        items: Sequence[Item],
        schedule: Schedule,
        save: Callable[[], None],
        on_progress: Callable[[int, int | None], None],
    ) -> None:
        saved_at, epoch, order = time.monotonic(), -1, list(items)
        for step in range(len(self.probe.losses), schedule.steps):
            batch = []
            # A batch depends on its step alone, so a resumed training equals an unbroken one.
            for place in range(step * schedule.batch_size, (step + 1) * schedule.batch_size):
                if epoch != place // len(items):
                    epoch = place // len(items)
                    order = seeded("epoch", schedule.seed, epoch).sample(items, len(items))
                batch.append(order[place % len(items)])
            self.probe.step([(self.frames(item), item.answers[0]) for item in batch], schedule.rate_at(step))
            if step + 1 == schedule.steps or time.monotonic() - saved_at > _SECONDS_BETWEEN_SAVES:
                save()
                saved_at = time.monotonic()
            on_progress(step + 1, schedule.steps)

    def loss(self, items: Sequence[Item], heard: Sequence[Item] | None = None) -> float:
        """The cross-entropy a token of the items' transcripts, given their own clips or those of `heard`."""
        texts = [item.answers[0] for item in items]
        losses = [
            self.probe.loss((self.frames(clip), text))
            for clip, text in zip(heard or items, texts, strict=True)
        ]
        return float(np.average(losses, weights=[len(self.probe.tokens(text)) for text in texts]))
