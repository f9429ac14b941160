"""The connector that `probe` trains, and the frozen LLM that reads it. Only this module needs torch."""

import math
import pickle
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers

from kobench.audio.clip import Samples
from kobench.backends.hf.inference import CheckpointLoader
from kobench.core import storage
from kobench.core.errors import InputError, KobenchError

# Five of Whisper's frames are a tenth of a second, and make one of the LLM's positions.
STACK = 5
_HIDDEN = 512
_CUE = "\nTranscript:\n"
_IGNORED = -100
_LONGEST_GRADIENT = 1.0
_FORMAT = {"format": "kobench-connector", "version": 1}

# An encoder's frames, and their transcript.
Example = tuple[Samples, str]


class Probe:
    """A small trainable network that turns an encoder's frames into a frozen LLM's input."""

    def __init__(self, loader: CheckpointLoader, width: int, learning_rate: float, seed: int) -> None:
        self._name = f"hf:{loader.source.name}"
        self._llm = loader.model("AutoModelForCausalLM").requires_grad_(False)
        # Greedy, whatever sampling or penalties the checkpoint asks for.
        self._llm.generation_config = transformers.GenerationConfig()
        self._tokenizer = loader.part("AutoTokenizer")
        if self._tokenizer.eos_token_id is None:
            raise InputError(f"{self._name} has no token that ends a text. Name another --llm.")
        self._embed = self._llm.get_input_embeddings()
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed % 2**63)
            self._connector = torch.nn.Sequential(
                torch.nn.LayerNorm(STACK * width),
                torch.nn.Linear(STACK * width, _HIDDEN),
                torch.nn.GELU(),
                torch.nn.Linear(_HIDDEN, self._embed.embedding_dim),
            ).to(self._llm.device)
        self._optimizer = torch.optim.AdamW(self._connector.parameters(), lr=learning_rate)
        # The loss of each step so far.
        self.losses: list[float] = []

    @property
    def parameters(self) -> int:
        return sum(weights.numel() for weights in self._connector.parameters())

    def tokens(self, text: str) -> list[int]:
        """Tokenize a text, with the token that ends it."""
        return [*self._tokenizer.encode(text, add_special_tokens=False), self._tokenizer.eos_token_id]

    def room_after(self, frames: Samples) -> int:
        """Count the tokens that the LLM can still take after a clip."""
        positions: int = getattr(self._llm.config, "max_position_embeddings", None) or 2**31
        return positions - math.ceil(len(frames) / STACK) - len(self.tokens(_CUE))

    def step(self, batch: Sequence[Example], learning_rate: float) -> None:
        """Take one step of training on a batch."""
        loss = self._loss(batch)
        if not torch.isfinite(loss):
            raise KobenchError(
                f"The loss overflowed at step {len(self.losses) + 1}. Lower --learning-rate, or pass "
                "--model-arg dtype=float32."
            )
        self._optimizer.param_groups[0]["lr"] = learning_rate
        self._optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self._connector.parameters(), _LONGEST_GRADIENT)
        self._optimizer.step()
        self.losses.append(loss.item())

    def loss(self, example: Example) -> float:
        """Measure one transcript's cross-entropy a token, in nats."""
        with torch.no_grad():
            return float(self._loss([example]))

    def transcribe(self, frames: Samples, most_tokens: int) -> tuple[str, bool]:
        """Decode a clip greedily. Returns the text, and whether it was cut off."""
        end = self._tokenizer.eos_token_id
        with torch.no_grad():
            prefix = self._prefix(frames)[None]
            written = self._llm.generate(
                inputs_embeds=prefix,
                attention_mask=torch.ones(prefix.shape[:2], dtype=torch.long, device=prefix.device),
                max_new_tokens=min(most_tokens, self.room_after(frames)),
                eos_token_id=end,
                pad_token_id=end,
            )[0].tolist()
        return self._tokenizer.decode(written, skip_special_tokens=True).strip(), end not in written

    def save(self, path: Path, key: str) -> None:
        """Write the connector and its optimizer. `key` says which training they belong to."""
        state = {"connector": self._connector.state_dict(), "optimizer": self._optimizer.state_dict()}
        with storage.replacing(path) as file:
            torch.save({**_FORMAT, "key": key, "losses": self.losses, **state}, file)

    def resume(self, path: Path, key: str) -> None:
        """Go on from a saved step, if it is one of the same training."""
        if not path.is_file():
            return
        try:
            saved = torch.load(path, map_location="cpu", weights_only=True)
        except (RuntimeError, EOFError, pickle.UnpicklingError):
            raise InputError(f"{path} is damaged. Delete it, and the connector is trained again.") from None
        if saved.get("key") == key:
            self._connector.load_state_dict(saved["connector"])
            self._optimizer.load_state_dict(saved["optimizer"])
            self.losses = saved["losses"]

    def _loss(self, batch: Sequence[Example]) -> Any:
        inputs, labels = [], []
        for frames, text in batch:
            prefix, tokens = self._prefix(frames), self.tokens(text)
            inputs.append(torch.cat([prefix, self._embedded(tokens)]))
            labels.append(torch.tensor([_IGNORED] * len(prefix) + tokens, device=self._llm.device))
        # Padding comes last, where no token that counts can attend to it.
        padded = torch.nn.utils.rnn.pad_sequence
        return self._llm(
            inputs_embeds=padded(inputs, batch_first=True),
            labels=padded(labels, batch_first=True, padding_value=_IGNORED),
            use_cache=False,
        ).loss

    def _prefix(self, frames: Samples) -> Any:
        heard = torch.tensor(frames, dtype=torch.float32, device=self._llm.device)
        heard = torch.nn.functional.pad(heard, (0, 0, 0, -len(heard) % STACK))
        speech = self._connector(heard.reshape(len(heard) // STACK, -1)).to(self._llm.dtype)
        start = self._tokenizer.bos_token_id
        before = [] if start is None else [self._embedded([start])]
        return torch.cat([*before, speech, self._embedded(self.tokens(_CUE)[:-1])])

    def _embedded(self, tokens: list[int]) -> Any:
        return self._embed(torch.tensor(tokens, device=self._llm.device))
