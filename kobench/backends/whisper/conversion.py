"""Converts a transformers checkpoint of Whisper without torch.

CTranslate2 runs the decoder, and on a GPU the encoder too. For a CPU the encoder becomes an ONNX graph,
which ONNX Runtime runs faster.
"""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from ctranslate2.specs import WhisperSpec
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer

from kobench.backends.whisper.network import ENCODER
from kobench.backends.whisper.weights import INDEX_FILE, SINGLE_FILE, Tensor, Weights
from kobench.core.errors import InputError

# The domain of ONNX Runtime's fused operators.
_FUSED = "com.microsoft"
_LARGEST_INT8 = 127


def convert(source: Path, target: Path, name: str, quantized: bool, for_cpu: bool) -> None:
    """Write the converted files of the checkpoint in `source`, which errors call `name`, to `target`."""
    try:
        config = json.loads((source / "config.json").read_bytes())
        _check_files(source, config, name)
        weights = Weights(source)
        if for_cpu:
            _write_encoder(target / ENCODER, config, weights, quantized)
            # CTranslate2 wants an encoder even where it is never run, so it gets the smallest one.
            config["encoder_layers"] = 1
        spec = _build_spec(config, weights)
        _add_vocabulary(spec, source, config)
        spec.validate()
    except (KeyError, ValueError, TypeError, FileNotFoundError) as error:
        raise InputError(f"{name} is damaged or incomplete ({error!r}). Download it again.") from None
    spec.optimize(quantization="int8" if quantized else None)
    spec.save(str(target))
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")


def _check_files(source: Path, config: dict[str, Any], name: str) -> None:
    if config.get("model_type") != "whisper":
        raise InputError(f"{name} is not a Whisper model. For other architectures, use hf:{name}.")
    if not (source / "tokenizer.json").is_file():
        raise InputError(
            f"{name} has no tokenizer.json. Copy it from the openai/whisper-* model that this one was "
            f"trained from, or use hf:{name}."
        )
    if not any((source / file).is_file() for file in (SINGLE_FILE, INDEX_FILE)):
        raise InputError(f"{name} has no {SINGLE_FILE}. Save it in that format, or use hf:{name}.")


def _build_spec(config: dict[str, Any], weights: Weights) -> Any:
    """Fill CTranslate2's description of the model with the checkpoint's weights."""

    def linear(layer: Any, *names: str) -> None:
        # Several names are fused into one layer.
        matrices, biases = zip(*map(weights.linear, names), strict=True)
        layer.weight, layer.bias = np.concatenate(matrices), np.concatenate(biases)

    def norm(layer: Any, name: str) -> None:
        layer.gamma, layer.beta = weights.linear(name)

    def attention(layer: Any, name: str, *groups: tuple[str, ...]) -> None:
        for projection, group in zip(layer.linear, groups, strict=True):
            linear(projection, *(f"{name}.{part}_proj" for part in group))
        norm(layer.layer_norm, f"{name}_layer_norm")

    sides = ("encoder", "decoder")
    spec = WhisperSpec(
        *(config[f"{side}_{size}"] for side in sides for size in ("layers", "attention_heads"))
    )
    for side, stack in zip(sides, (spec.encoder, spec.decoder), strict=True):
        stack.position_encodings.encodings = weights[f"{side}.embed_positions.weight"]
        norm(stack.layer_norm, f"{side}.layer_norm")
        for number, layer in enumerate(stack.layer):
            name = f"{side}.layers.{number}"
            attention(layer.self_attention, f"{name}.self_attn", ("q", "k", "v"), ("out",))
            if side == "decoder":
                attention(layer.attention, f"{name}.encoder_attn", ("q",), ("k", "v"), ("out",))
            linear(layer.ffn.linear_0, f"{name}.fc1")
            linear(layer.ffn.linear_1, f"{name}.fc2")
            norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
    linear(spec.encoder.conv1, "encoder.conv1")
    linear(spec.encoder.conv2, "encoder.conv2")
    # The two are usually tied, and a checkpoint then holds either one.
    tied = [name for name in ("decoder.embed_tokens.weight", "proj_out.weight") if name in weights]
    if not tied:
        raise KeyError("decoder.embed_tokens.weight")
    spec.decoder.embeddings.weight = weights[tied[0]]
    spec.decoder.projection.weight = weights[tied[-1]]
    return spec


def _add_vocabulary(spec: Any, source: Path, config: dict[str, Any]) -> None:
    ids = Tokenizer.from_file(str(source / "tokenizer.json")).get_vocab()
    tokens = sorted(ids, key=ids.__getitem__)
    # Older tokenizers leave out the timestamps.
    tokens += [f"<|{step * 0.02:.2f}|>" for step in range(config["vocab_size"] - len(tokens))]
    spec.register_vocabulary(tokens)
    generation = source / "generation_config.json"
    settings = config | (json.loads(generation.read_bytes()) if generation.is_file() else {})
    spec.config.suppress_ids = settings.get("suppress_tokens") or []
    spec.config.suppress_ids_begin = settings.get("begin_suppress_tokens") or []
    spec.config.lang_ids = list(range(ids["<|startoftranscript|>"] + 1, ids["<|translate|>"]))
    spec.config.alignment_heads = settings.get("alignment_heads") or []


def _write_encoder(path: Path, config: dict[str, Any], weights: Weights, quantized: bool) -> None:
    """Save the graph from log-mel `features` of any length to the encoder's `states`."""
    graph = _Graph(weights, quantized)
    states = graph.embed("features")
    for number in range(config["encoder_layers"]):
        states = graph.layer(states, f"encoder.layers.{number}", config["encoder_attention_heads"])
    states = graph.norm(states, "encoder.layer_norm")
    inputs = [helper.make_tensor_value_info("features", TensorProto.FLOAT, [1, "mels", "frames"])]
    outputs = [helper.make_tensor_value_info(states, TensorProto.FLOAT, [1, "positions", config["d_model"]])]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "encoder", inputs, outputs),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)],
        ir_version=8,
    )
    model.graph.initializer.extend(graph.constants)
    # One ONNX file holds at most 2 GB, and the large models' encoders are bigger.
    onnx.save(model, path, save_as_external_data=True, location=f"{path.name}.data")


class _Graph:
    """Collects nodes. Each method adds one step, and returns the name of its output."""

    def __init__(self, weights: Weights, quantized: bool) -> None:
        self._weights = weights
        self._quantized = quantized
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def embed(self, features: str) -> str:
        """Add the two convolutions, and as many position encodings as they leave frames."""
        states = features
        for name, stride in (("encoder.conv1", 1), ("encoder.conv2", 2)):
            states = self._node("Conv", states, *self._weight_and_bias(name), pads=[1, 1], strides=[stride])
            states = self._node("Gelu", states, domain=_FUSED)
        length = self._node("Shape", states, start=2)
        table = self._constant(self._weights["encoder.embed_positions.weight"])
        positions = self._node("Slice", table, self._constant(np.array([0], np.int64)), length)
        return self._node("Add", self._node("Transpose", states, perm=[0, 2, 1]), positions)

    def layer(self, states: str, name: str, heads: int) -> str:
        """Add one Transformer layer: self-attention, then the feed-forward network."""
        normed = self.norm(states, f"{name}.self_attn_layer_norm")
        projections = [self._linear(normed, f"{name}.self_attn.{part}_proj") for part in "qkv"]
        attended = self._node("MultiHeadAttention", *projections, domain=_FUSED, num_heads=heads)
        states = self._node("Add", states, self._linear(attended, f"{name}.self_attn.out_proj"))
        widened = self._linear(self.norm(states, f"{name}.final_layer_norm"), f"{name}.fc1")
        activated = self._node("Gelu", widened, domain=_FUSED)
        return self._node("Add", states, self._linear_by_frame(activated, f"{name}.fc2"))

    def norm(self, states: str, name: str) -> str:
        return self._node("LayerNormalization", states, *self._weight_and_bias(name))

    def _linear(self, states: str, name: str) -> str:
        weight, bias = self._weights.linear(name)
        return self._node("Add", self._product(states, weight), self._constant(bias))

    def _linear_by_frame(self, states: str, name: str) -> str:
        """Add a linear layer whose input, in int8, is scaled frame by frame.

        ONNX Runtime takes one scale for all frames. After the activation a few frames are far larger than
        the rest, which that would round away.
        """
        if not self._quantized:
            return self._linear(states, name)
        weight, bias = self._weights.linear(name)
        peaks = self._node("ReduceMax", states, axes=[2])
        scales = self._node("Max", peaks, self._constant(np.array(1, np.float32)))
        product = self._product(self._node("Mul", states, self._node("Reciprocal", scales)), weight)
        return self._node("Add", self._node("Mul", product, scales), self._constant(bias))

    def _product(self, states: str, weight: Tensor) -> str:
        if not self._quantized:
            return self._node("MatMul", states, self._constant(weight.T))
        scales = np.maximum(np.abs(weight).max(axis=1), 1e-12) / _LARGEST_INT8
        steps = self._constant(np.round(weight.T / scales).astype(np.int8))
        return self._node("DynamicQuantizeMatMul", states, steps, self._constant(scales), domain=_FUSED)

    def _weight_and_bias(self, name: str) -> list[str]:
        return [self._constant(self._weights[f"{name}.{part}"]) for part in ("weight", "bias")]

    def _constant(self, values: NDArray[Any]) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(values, name))
        return name

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"node{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name
