"""Loads the parts of a transformers checkpoint onto the right device."""

from dataclasses import dataclass
from typing import Any

import torch
import transformers

from kobench.backends.hf.source import Source
from kobench.core.errors import InputError, redact

# Used only in training, and left out of many checkpoints.
_UNUSED_WEIGHTS = ("masked_spec_embed",)

# Its bars would write over kobench's own.
transformers.logging.disable_progress_bar()


@dataclass(frozen=True)
class Loader:
    source: Source
    device: str
    dtype: str

    def part(self, auto_class: str, **options: Any) -> Any:
        try:
            return getattr(transformers, auto_class).from_pretrained(
                self.source.name, revision=self.source.revision, trust_remote_code=False, **options
            )
        except Exception as error:  # Each file format's reader has errors of its own.
            reason = redact(str(error).strip().partition("\n")[0])
            raise InputError(f"hf:{self.source.name} cannot be loaded: {reason}") from None

    def model(self, auto_class: str) -> Any:
        on_gpu = self.device != "cpu" and torch.cuda.is_available()
        if self.device == "cuda" and not on_gpu:
            raise InputError("torch finds no CUDA device. Leave out --model-arg device=cuda.")
        dtype = "float32" if self.dtype == "auto" and not on_gpu else self.dtype
        model, report = self.part(auto_class, dtype=dtype, output_loading_info=True)
        # transformers fills these with random numbers, and the model would then be scored on noise.
        if missing := sorted(name for name in report["missing_keys"] if not name.endswith(_UNUSED_WEIGHTS)):
            raise InputError(
                f"hf:{self.source.name} has no weights for {missing[0]}. Name a model trained for this task."
            )
        return model.to("cuda" if on_gpu else "cpu").eval()


def on_device(inputs: Any, model: Any) -> dict[str, Any]:
    return {
        name: value.to(model.device, model.dtype if value.is_floating_point() else value.dtype)
        if torch.is_tensor(value)
        else value
        for name, value in inputs.items()
    }
