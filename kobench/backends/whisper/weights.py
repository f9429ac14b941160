"""Reads a checkpoint's safetensors files. That format's own numpy reader cannot read bfloat16."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

SINGLE_FILE = "model.safetensors"
INDEX_FILE = "model.safetensors.index.json"

Tensor = NDArray[np.float32]


def shard_names(index: Path) -> set[str]:
    """List the files that the index of a sharded checkpoint names."""
    return {Path(name).name for name in json.loads(index.read_bytes())["weight_map"].values()}


class Weights:
    """A checkpoint's tensors by name. Each is read when it is asked for, as a new float32 array."""

    def __init__(self, folder: Path) -> None:
        self._tensors: dict[str, tuple[NDArray[np.uint8], dict[str, Any]]] = {}
        names = {SINGLE_FILE} if (folder / SINGLE_FILE).is_file() else shard_names(folder / INDEX_FILE)
        for name in names:
            content = np.memmap(folder / name, mode="r")
            start = 8 + int.from_bytes(content[:8].tobytes(), "little")
            header = json.loads(content[8:start].tobytes())
            header.pop("__metadata__", None)
            for tensor, entry in header.items():
                self._tensors[tensor.removeprefix("model.")] = (content[start:], entry)

    def __contains__(self, name: str) -> bool:
        return name in self._tensors

    def __getitem__(self, name: str) -> Tensor:
        data, entry = self._tensors[name]
        raw = np.asarray(data[slice(*entry["data_offsets"])])
        if entry["dtype"] == "BF16":
            return (raw.view("<u2").astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])
        dtype = {"F32": "<f4", "F16": "<f2"}[entry["dtype"]]
        return raw.view(dtype).astype(np.float32).reshape(entry["shape"])

    def linear(self, name: str) -> tuple[Tensor, Tensor]:
        """Return a layer's weight and bias. The key projection has no bias, and gets zeros."""
        weight = self[f"{name}.weight"]
        if name.endswith("k_proj"):
            return weight, np.zeros(len(weight), np.float32)
        return weight, self[f"{name}.bias"]
