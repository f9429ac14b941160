"""Which checkpoint a name means, and what kind of model it is, without importing transformers."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from kobench.backends.local import folder_digest, hub_errors, hub_file, local_folder
from kobench.core.errors import InputError, KobenchError

Kind = Literal["chat", "text", "recognizer"]

_CARD = "README.md"
_AUDIO_TOWER_KEYS = ("audio_config", "audio_token_id", "audio_token_index", "thinker_config")
_ENCODER_KEYS = ("num_mel_bins", "conv_dim", "input_feat_per_channel", "feature_projection_input_dim")
_RECOGNIZER_TYPES = ("moonshine", "speech-encoder-decoder")


@dataclass(frozen=True)
class Source:
    """A checkpoint in a folder or on the Hub, with its version and its configuration."""

    name: str
    # The Hub commit, or None for a folder.
    revision: str | None
    version: str
    config: dict[str, Any]

    @classmethod
    def find(cls, name: str) -> "Source":
        """Find a folder, or `ORG/NAME[@REVISION]` on the Hub. Only its configuration is downloaded."""
        folder = local_folder(name)
        if folder:
            return cls(str(folder), None, folder_digest(folder), _read_config(folder / "config.json", name))
        repository, _, revision = name.partition("@")
        with hub_errors(name):
            path = hub_file(repository, "config.json", revision or None)
        return cls(repository, path.parent.name, path.parent.name, _read_config(path, name))

    @property
    def licence(self) -> str:
        """The licence that the model's card states."""
        from huggingface_hub import metadata_load

        with suppress(KobenchError), hub_errors(self.name):
            card = hub_file(self.name, _CARD, self.revision) if self.revision else Path(self.name, _CARD)
            stated = (metadata_load(card) or {}).get("license")
            if stated:
                return str(stated)
        return f"see https://huggingface.co/{self.name}" if self.revision else "not stated"

    @property
    def is_ctc(self) -> bool:
        return any(name.endswith("ForCTC") for name in self.config.get("architectures") or ())

    @property
    def kind(self) -> Kind:
        if any(self.config.get(key) is not None for key in _AUDIO_TOWER_KEYS):
            return "chat"
        listens = any(key in self.config for key in _ENCODER_KEYS)
        if listens or self.is_ctc or self.config["model_type"] in _RECOGNIZER_TYPES:
            return "recognizer"
        return "text"


def _read_config(path: Path, name: str) -> dict[str, Any]:
    try:
        config = json.loads(path.read_bytes())
    except (OSError, ValueError):
        config = None
    if not isinstance(config, dict) or "model_type" not in config:
        raise InputError(f"{name} has no config.json with a model_type, so it is not a transformers model.")
    if config["model_type"] == "phi4mm":
        raise InputError(
            f"{name} is in Phi-4-multimodal's own format, which transformers cannot load. Name the converted "
            "revision: hf:microsoft/Phi-4-multimodal-instruct@refs/pr/70."
        )
    return config
