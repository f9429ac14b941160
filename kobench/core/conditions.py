"""How an item is presented to a model."""

from typing import Literal

from kobench.core.items import Record

Mode = Literal["speech", "text", "transcript", "silence", "mismatched", "original"]


class Condition(Record):
    """One way of presenting an item: as speech or as text, with which noise, rotation, prompt and sample.

    Under `transcript` the model reads what the run's reference recognizer heard in the clip.
    `mismatched` plays another item's audio; `original` plays the clip before a fact in it was altered.
    """

    mode: Mode = "speech"
    # Such as `white:10`. Empty means clean audio.
    degradation: str = ""
    # The options move this many places down the list, wrapping around.
    rotation: int = 0
    # Which of the benchmark's prompts is used.
    prompt: int = 0
    # Which of an item's samples this is. An item's samples, like its prompts, are one observation.
    sample: int = 0

    @property
    def is_plain(self) -> bool:
        """Whether the audio is clean and the options are in their published order."""
        return not self.degradation and not self.rotation

    def __str__(self) -> str:
        rotation = f"rotate:{self.rotation}" if self.rotation else ""
        return "+".join(part for part in (self.mode, self.degradation, rotation) if part)
