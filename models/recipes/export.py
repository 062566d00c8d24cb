"""Write a fine-tuned BERT as a small ONNX graph that reads one post at a time, and read it back.

Matrices take 8 bits a weight and word embeddings 4. The graph is laid out here, not traced,
so that it needs no padding mask and its last layer computes only the token that is classified.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

from monitor.sentiment.referee.wordpieces import MAX_TOKENS

Array = NDArray[Any]

# Seven bits: without VNNI, x86 sums pairs of products in 16 bits, which eight would overflow.
WEIGHT_RANGE = 63
# The 16 values that round a unit normal variable with the least squared error (Lloyd-Max).
_HALF = np.array([0.128, 0.388, 0.657, 0.942, 1.256, 1.618, 2.069, 2.733], np.float32)
LEVELS = np.concatenate([-_HALF[::-1], _HALF])
_FUSED = {"DynamicQuantizeMatMul", "MultiHeadAttention", "FastGelu"}


@dataclass(frozen=True)
class Embeddings:
    """Word embeddings as `LEVELS[codes] * scales + centre`."""

    codes: Array
    scales: Array
    centre: Array

    @classmethod
    def round(cls, table: Array) -> "Embeddings":
        centre = table.mean(axis=0)
        scales = np.sqrt(np.square(table - centre).mean(axis=1, keepdims=True))
        codes = np.digitize((table - centre) / scales, (LEVELS[1:] + LEVELS[:-1]) / 2)
        return cls(codes.astype(np.uint8), scales, centre)

    def table(self) -> Array:
        return np.asarray(LEVELS[self.codes] * self.scales + self.centre)


def to_onnx(weights: Mapping[str, Array], config: Mapping[str, Any]) -> ModelProto:
    """Convert a state dict."""
    graph = _Graph({name.removeprefix("bert."): w for name, w in weights.items()}, config)
    hidden, layers = graph.embed(), config["num_hidden_layers"]
    for number in range(layers):
        hidden = graph.layer(hidden, f"encoder.layer.{number}", last=number == layers - 1)
    pooled = graph.add("Tanh", graph.dense(hidden, "pooler.dense"))
    return graph.finish(graph.dense(pooled, "classifier"))


def read_layers(model: ModelProto) -> tuple[list[Array], list[Array]]:
    """The weight and bias of each dense layer, and of each normalisation, in the graph's order."""
    constants = {each.name: numpy_helper.to_array(each) for each in model.graph.initializer}
    dense, norms = [], []
    for node in model.graph.node:
        values = [constants[name] for name in node.input if name in constants]
        if node.op_type == "DynamicQuantizeMatMul":
            rounded, scales, bias = values
            dense += [(rounded * scales).T, bias]
        elif node.op_type == "LayerNormalization":
            norms += values
    return dense, norms


class _Graph:
    def __init__(self, weights: Mapping[str, Array], config: Mapping[str, Any]) -> None:
        self._weights = weights
        self._config = config
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        """Append a node, whose inputs are earlier outputs or constants; return its output."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"n{len(self._nodes)}"
        domain = "com.microsoft" if operator in _FUSED else ""
        self._nodes.append(helper.make_node(operator, names, [output], domain=domain, **attributes))
        return output

    def _constant(self, value: Array) -> str:
        self._constants.append(numpy_helper.from_array(value, f"c{len(self._constants)}"))
        return self._constants[-1].name

    def embed(self) -> str:
        table, positions, types = (
            self._weights[f"embeddings.{name}_embeddings.weight"]
            for name in ("word", "position", "token_type")
        )
        words = Embeddings.round(table)
        vectors, offsets = self._unpack(words), positions[:MAX_TOKENS] + types[0] + words.centre
        length = self.add("Shape", "input_ids", start=1)
        used = self.add("Slice", offsets[None], np.array([0]), length, np.array([1]))
        return self._normalise(vectors, used, "embeddings")

    def _unpack(self, words: Embeddings) -> str:
        packed = words.codes[:, ::2] * 16 + words.codes[:, 1::2]
        pairs = np.stack([LEVELS.repeat(16), np.tile(LEVELS, 16)], axis=1)
        codes = self.add("Cast", self.add("Gather", packed, "input_ids"), to=TensorProto.INT32)
        levels = self.add("Reshape", self.add("Gather", pairs, codes), np.array([0, 0, -1]))
        return self.add("Mul", levels, self.add("Gather", words.scales, "input_ids"))

    def layer(self, hidden: str, name: str, *, last: bool) -> str:
        asking = self.add("Gather", hidden, np.array([0]), axis=1) if last else hidden
        attended = self.add(
            "MultiHeadAttention",
            self.dense(asking, f"{name}.attention.self.query"),
            self.dense(hidden, f"{name}.attention.self.key"),
            self.dense(hidden, f"{name}.attention.self.value"),
            num_heads=self._config["num_attention_heads"],
        )
        mixed = self.dense(attended, f"{name}.attention.output.dense")
        hidden = self._normalise(mixed, asking, f"{name}.attention.output")
        wide = self.add("FastGelu", self.dense(hidden, f"{name}.intermediate.dense"))
        return self._normalise(self.dense(wide, f"{name}.output.dense"), hidden, f"{name}.output")

    def dense(self, values: str, name: str) -> str:
        matrix = self._weights[f"{name}.weight"].T
        scales = np.abs(matrix).max(axis=0) / WEIGHT_RANGE
        rounded = np.round(matrix / scales).astype(np.int8)
        bias = self._weights[f"{name}.bias"]
        return self.add("DynamicQuantizeMatMul", values, rounded, scales, "", bias)

    def _normalise(self, values: str, skipped: str, name: str) -> str:
        gain, bias = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        # With Add, ONNX Runtime would fuse the two into an operator that is four times slower.
        total = self.add("Sum", values, skipped)
        epsilon = self._config["layer_norm_eps"]
        return self.add("LayerNormalization", total, gain, bias, epsilon=epsilon)

    def finish(self, logits: str) -> ModelProto:
        self._nodes.append(helper.make_node("Flatten", [logits], ["logits"]))
        graph = helper.make_graph(
            self._nodes,
            "referee",
            [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, "tokens"])],
            [helper.make_tensor_value_info("logits", TensorProto.FLOAT, [1, "labels"])],
            self._constants,
        )
        operators = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, ir_version=8, opset_imports=operators)
