"""Which checkpoint a name means, and what kind of model it is, without importing transformers."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from kobench.backends.model_files import folder_digest, hub_errors, local_folder
from kobench.core.errors import InputError

Kind = Literal["chat", "text", "recognizer"]

_AUDIO_TOWER_KEYS = ("audio_config", "audio_token_id", "audio_token_index", "thinker_config")
_ENCODER_KEYS = ("num_mel_bins", "conv_dim", "input_feat_per_channel", "feature_projection_input_dim")
_RECOGNIZER_TYPES = ("moonshine", "speech-encoder-decoder")


@dataclass(frozen=True)
class Source:
    name: str
    # The Hub commit, or None for a folder.
    revision: str | None
    version: str
    config: dict[str, Any]

    @classmethod
    def find(cls, name: str) -> "Source":
        if folder := local_folder(name):
            return cls(str(folder), None, folder_digest(folder), _read_config(folder / "config.json", name))
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        repository, _, revision = name.partition("@")
        with hub_errors(name):
            # The cached commit comes first, so that a run resumes offline and on the same weights.
            path = try_to_load_from_cache(repository, "config.json", revision=revision or None)
            if not isinstance(path, str):
                path = str(hf_hub_download(repository, "config.json", revision=revision or None))
        commit = Path(path).parent.name
        return cls(repository, commit, commit, _read_config(Path(path), name))

    @property
    def is_ctc(self) -> bool:
        return any(name.endswith("ForCTC") for name in self.config.get("architectures") or ())

    @property
    def kind(self) -> Kind:
        if any(self.config.get(key) is not None for key in _AUDIO_TOWER_KEYS):
            return "chat"
        listens = any(key in self.config for key in _ENCODER_KEYS)
        return (
            "recognizer"
            if listens or self.is_ctc or self.config["model_type"] in _RECOGNIZER_TYPES
            else "text"
        )


def _read_config(path: Path, name: str) -> dict[str, Any]:
    try:
        config = json.loads(path.read_bytes())
    except (OSError, ValueError):
        config = None
    if not isinstance(config, dict) or "model_type" not in config:
        raise InputError(f"{name} has no config.json with a model_type, so it is not a transformers model.")
    return config
