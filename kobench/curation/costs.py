"""What a build costs: the estimate before it, the question before a large one, and what it spent."""

import json
import sys
from dataclasses import dataclass, replace
from typing import Any, Self

from kobench.core.errors import InputError, warn
from kobench.core.usage import AUDIO_NOT_PRICED, Prices, Usage
from kobench.curation.agents import AgentTask
from kobench.curation.settings import BuildSettings

# A rule of thumb that holds for English.
_BYTES_A_TOKEN = 4
# A build of this many calls prints its estimate first, and asks if that many are paid for.
LARGE_BUILD = 500


@dataclass
class BuildEstimate:
    """The calls that a build needs if every item passes the first time, and at most."""

    rows: int = 0
    finished: int = 0
    dropped: int = 0
    llm_calls: int = 0
    most_llm_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    tts_calls: int = 0
    most_tts_calls: int = 0
    tts_characters: int = 0
    asr_calls: int = 0
    # None where no prices are known.
    cost: float | None = None

    def __str__(self) -> str:
        cost = "give --price to see it" if self.cost is None else f"about {self.cost:,.2f}, before repairs"
        retakes = ", and one for each retake" if self.asr_calls else ""
        return (
            f"{self.rows:,} rows: {self.finished:,} finished, {self.dropped:,} dropped before any call.\n"
            f"LLM: {self.llm_calls:,} calls (up to {self.most_llm_calls:,} with every repair), "
            f"about {self.input_tokens:,} tokens in and {self.output_tokens:,} out.\n"
            f"TTS: {self.tts_calls:,} clips (up to {self.most_tts_calls:,} with every retake), "
            f"about {self.tts_characters:,} characters.\n"
            f"ASR: {self.asr_calls:,} clips{retakes}.\n"
            f"Cost: {cost}.\n"
            "Tokens are a rule of thumb, and leave out retries and hidden reasoning."
        )

    def add_call(self, task: AgentTask[Any], reply_tokens: int, most: int) -> None:
        """Count one call to an agent, which repairs may turn into `most` calls."""
        self.llm_calls += 1
        self.most_llm_calls += most
        self.input_tokens += tokens_in([task.instructions, task.json_schema, task.payload])
        self.output_tokens += reply_tokens

    def priced(self, prices: Prices | None) -> Self:
        """Work out the cost at these prices."""
        if prices is None:
            return self
        usage = Usage(input_tokens=self.input_tokens, output_tokens=self.output_tokens)
        return replace(self, cost=prices.cost(usage, self.tts_characters))


def confirm(estimate: BuildEstimate, paid_calls: int, settings: BuildSettings) -> None:
    """Show a large build's estimate. If it is paid for, go on only with the user's consent."""
    if max(paid_calls, estimate.llm_calls + estimate.tts_calls) < LARGE_BUILD:
        return
    warn(str(estimate))
    if paid_calls < LARGE_BUILD or settings.yes or settings.max_calls is not None:
        warn("Stop with Ctrl-C at any time. Finished calls are kept.")
        return
    if sys.stdin is not None and sys.stdin.isatty():
        sys.stderr.write(f"Make these {paid_calls:,} paid calls? [y/N] ")
        sys.stderr.flush()
        if sys.stdin.readline().strip().lower() in ("y", "yes"):
            return
    raise InputError(
        f"Nothing was called: this build needs about {paid_calls:,} paid calls. "
        "Start it with --yes, cap it with --max-calls N, or try a sample with --limit N."
    )


@dataclass(frozen=True)
class Spent:
    """What one run of a build asked of its models. Replies that came from the build's cache are free."""

    input_tokens: int = 0
    output_tokens: int = 0
    tts_characters: int = 0
    # None where the prices are not known.
    cost: float | None = None
    # Audio tokens were used, and the prices are for text alone.
    lacks_audio_prices: bool = False

    @classmethod
    def of(cls, usage: Usage, tts_characters: int, prices: Prices | None) -> Self:
        """Price a run's tokens and spoken characters."""
        cost = prices.cost(usage, tts_characters) if prices else None
        lacks_audio_prices = prices is not None and cost is None
        return cls(usage.input_tokens, usage.output_tokens, tts_characters, cost, lacks_audio_prices)

    @property
    def is_anything(self) -> bool:
        """Whether there is a cost to tell of. A free voice alone is none."""
        return bool(self.input_tokens or self.output_tokens or self.cost)

    def __str__(self) -> str:
        used = (
            f"This run used {self.input_tokens:,} tokens in and {self.output_tokens:,} out, "
            f"and {self.tts_characters:,} characters of speech."
        )
        if self.cost is not None:
            return f"{used} Cost: {self.cost:,.{2 if self.cost >= 1 else 4}f}."
        if self.lacks_audio_prices:
            return f"{used} {AUDIO_NOT_PRICED}"
        return f"{used} For the cost, give --price."


def tokens_in(value: object) -> int:
    """Guess the tokens of a value as JSON."""
    return len(json.dumps(value, ensure_ascii=False).encode()) // _BYTES_A_TOKEN
