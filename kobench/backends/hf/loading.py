"""Loads the parts of a transformers checkpoint onto the right device."""

from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import torch
import transformers
from transformers.utils import find_adapter_config_file

from kobench.backends.hf.source import Source
from kobench.backends.local import no_gpu
from kobench.core.errors import InputError, MissingExtra
from kobench.core.secrets import redact

# Used only in training, and left out of many checkpoints.
_UNUSED_WEIGHTS = ("masked_spec_embed",)

# Its bars would write over kobench's own.
transformers.logging.disable_progress_bar()


@dataclass(frozen=True)
class Loader:
    """Loads a checkpoint's model and processors, and never runs code from the checkpoint."""

    source: Source
    device: str
    dtype: str

    def part(self, auto_class: str, **options: Any) -> Any:
        """Load one part, such as `AutoTokenizer`."""
        try:
            return getattr(transformers, auto_class).from_pretrained(
                self.source.name, revision=self.source.revision, trust_remote_code=False, **options
            )
        except Exception as error:  # Each file format's reader has errors of its own.
            reason = redact(str(error).strip().partition("\n")[0])
            if isinstance(error, ImportError):
                raise MissingExtra(f"{reason} hf:{self.source.name}", "local") from None
            raise InputError(f"hf:{self.source.name} cannot be loaded: {reason}") from None

    def model(self, auto_class: str) -> Any:
        """Load the weights, and refuse a checkpoint that lacks some."""
        on_gpu = self._gpu_works()
        self._has_adapter("")
        dtype = "float32" if self.dtype == "auto" and not on_gpu else self.dtype
        # Weights go straight to the GPUs, and are spread over all of them.
        placement = {"device_map": "auto"} if on_gpu else {}
        model, report = self.part(auto_class, dtype=dtype, output_loading_info=True, **placement)
        # transformers fills these with random numbers, and the model would then be scored on noise.
        missing = sorted(name for name in report["missing_keys"] if not name.endswith(_UNUSED_WEIGHTS))
        if missing:
            raise InputError(
                f"hf:{self.source.name} has no weights for {missing[0]}. Name a model trained for this task."
            )
        return model.eval()

    def add_adapter(self, model: Any, folder: str) -> bool:
        """Load the LoRA adapter in that folder of the checkpoint, if there is one."""
        has_adapter = self._has_adapter(folder)
        if has_adapter:
            where = {"subfolder": folder, "revision": self.source.revision}
            model.load_adapter(self.source.name, adapter_name="added", adapter_kwargs=where)
            model.set_adapter("added")
            model.eval()
        return has_adapter

    def _has_adapter(self, folder: str) -> bool:
        config_file = find_adapter_config_file(
            self.source.name, subfolder=folder, revision=self.source.revision
        )
        # transformers would go on without the adapter, and the model would be scored without its hearing.
        if config_file and not find_spec("peft"):
            raise MissingExtra(f"The adapter of hf:{self.source.name}", "local")
        return bool(config_file)

    def _gpu_works(self) -> bool:
        if self.device == "cpu" or (self.device == "auto" and not torch.cuda.is_available()):
            return False
        try:
            # cuBLAS and cuDNN are looked for only on first use.
            ones = torch.ones(1, 2, 2, device="cuda")
            torch.nn.functional.conv1d(ones @ ones, ones).item()
        except (RuntimeError, AssertionError, OSError) as error:
            no_gpu(f"hf:{self.source.name}", error, asked_for=self.device == "cuda")
            return False
        return True


def on_device(inputs: Any, model: Any) -> dict[str, Any]:
    """Move a processor's tensors to the model's first device, with real numbers in the model's precision."""
    moved = dict(inputs)
    for name, value in moved.items():
        if torch.is_tensor(value):
            moved[name] = value.to(model.device, model.dtype if value.is_floating_point() else value.dtype)
    return moved
