"""The tokens that calls used, and what they cost."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from kobench.core.errors import InputError
from kobench.core.items import Record

# The counts that a `Reply`, a stored prediction and a `Usage` all have. Audio tokens are part of the totals.
TOKEN_COUNTS = ("input_tokens", "output_tokens", "input_audio_tokens", "output_audio_tokens")
PRICE_HELP = (
    "The prices of a million tokens: IN,OUT for text, then AUDIO_IN,AUDIO_OUT for an audio model, such as "
    "2.5,10,32,64. A build may add the price of a million synthesized characters last."
)
AUDIO_NOT_PRICED = (
    "Audio tokens have prices of their own. For the cost, pass --price IN,OUT,AUDIO_IN,AUDIO_OUT."
)
_MILLION = 1e6


@dataclass
class Usage:
    """The tokens that a server reported with its replies, and the models that it said gave them."""

    served_models: list[str] = field(default_factory=list)
    input_tokens: int = 0
    output_tokens: int = 0
    input_audio_tokens: int = 0
    output_audio_tokens: int = 0

    @classmethod
    def total(cls, counted: Iterable[Any]) -> Self:
        """Add up replies, predictions or other usages."""
        usage = cls()
        for counts in counted:
            usage.add(counts)
        return usage

    def add(self, counts: Any) -> None:
        """Add the tokens of a reply, a prediction or another usage."""
        for name in TOKEN_COUNTS:
            setattr(self, name, getattr(self, name) + (getattr(counts, name) or 0))


class Prices(Record):
    """The prices of a million tokens or synthesized characters, in any one currency."""

    input: float
    output: float
    audio_input: float | None = None
    audio_output: float | None = None
    characters: float = 0.0

    @classmethod
    def parse(cls, given: Sequence[str | float]) -> Self | None:
        """Read the numbers of `--price`, as `PRICE_HELP` describes them. None where there are none."""
        if not given:
            return None
        try:
            numbers = [float(number) for number in given]
        except ValueError:
            numbers = []
        if not 2 <= len(numbers) <= 5 or not all(0 <= number < 1e12 for number in numbers):
            raise InputError(f"--price cannot be read. {PRICE_HELP}")
        characters = numbers.pop() if len(numbers) % 2 else 0.0
        names = ("input", "output", "audio_input", "audio_output")
        return cls(**dict(zip(names, numbers, strict=False)), characters=characters)

    def cost(self, usage: Usage, characters: int = 0) -> float | None:
        """Work out the cost. It is None where audio tokens were used and have no price."""
        audio_in, audio_out = usage.input_audio_tokens, usage.output_audio_tokens
        cost = self.input * (usage.input_tokens - audio_in) + self.output * (usage.output_tokens - audio_out)
        if audio_in or audio_out:
            if self.audio_input is None or self.audio_output is None:
                return None
            cost += self.audio_input * audio_in + self.audio_output * audio_out
        return (cost + self.characters * characters) / _MILLION
