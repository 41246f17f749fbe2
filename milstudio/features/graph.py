"""Write DINOv2's transformer as an ONNX graph whose weights are supplied when it is loaded.

Run as a script, it reads the weights' shapes as JSON and writes the graph to standard output.
It has a process of its own because importing `onnx` holds the GIL for over a second.
"""

import json
import sys
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper


class _Graph:
    """Each method adds nodes and returns the name of their output."""

    def __init__(self, heads: int, layers: int, shapes: dict[str, list[int]]) -> None:
        self._heads, self._layers = heads, layers
        self._patch, self._width = shapes["patches.weight"]
        self._nodes: list[Any] = []
        self._constants = [_supplied(name, shape) for name, shape in shapes.items()]

    def build(self) -> bytes:
        x = self._node("Add", self._linear("patches", "patches"), "offsets")
        x = self._node("Concat", "first", x, axis=0)
        for layer in range(self._layers):
            x, attention = self._block(x, layer)
        first_row = self._node("Gather", attention, self._integers(0), axis=1)  # where the CLS token looks
        outputs = {"tokens": self._norm(x, "norm"), "attention": first_row}
        self._nodes += [helper.make_node("Identity", [node], [name]) for name, node in outputs.items()]
        inputs: dict[str, list[int | str]] = {
            "patches": ["n", self._patch],
            "offsets": ["n", self._width],
            "first": [1, self._width],
        }
        graph = helper.make_graph(
            self._nodes,
            "dinov2",
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in inputs.items()],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            self._constants,
        )
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)
        return bytes(model.SerializeToString())

    def _block(self, x: str, layer: int) -> tuple[str, str]:
        normed = self._norm(x, f"{layer}.norm1")
        query = self._split(normed, f"{layer}.query", (1, 0, 2))
        key = self._split(normed, f"{layer}.key", (1, 2, 0))
        value = self._split(normed, f"{layer}.value", (1, 0, 2))
        attention = self._node("Softmax", self._node("MatMul", query, key), axis=-1)
        mixed = self._node("Transpose", self._node("MatMul", attention, value), perm=(1, 0, 2))
        x = self._node("Add", x, self._linear(self._reshape(mixed, -1, self._width), f"{layer}.mix"))
        hidden = self._node("Gelu", self._linear(self._norm(x, f"{layer}.norm2"), f"{layer}.fc1"))
        return self._node("Add", x, self._linear(hidden, f"{layer}.fc2")), attention

    def _split(self, x: str, name: str, axes: tuple[int, ...]) -> str:
        heads = self._reshape(self._linear(x, name), -1, self._heads, self._width // self._heads)
        return self._node("Transpose", heads, perm=axes)

    def _linear(self, x: str, name: str) -> str:
        return self._node("Gemm", x, f"{name}.weight", f"{name}.bias")

    def _norm(self, x: str, name: str) -> str:
        return self._node("LayerNormalization", x, f"{name}.weight", f"{name}.bias", epsilon=1e-6)

    def _reshape(self, x: str, *shape: int) -> str:
        return self._node("Reshape", x, self._integers(*shape))

    def _integers(self, *values: int) -> str:
        name = f"integers{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.array(values, np.int64), name))
        return name

    def _node(self, kind: str, *inputs: str, **attributes: Any) -> str:
        output = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output


def _supplied(name: str, shape: list[int]) -> Any:
    tensor = TensorProto(name=name, data_type=TensorProto.FLOAT, dims=shape)
    tensor.data_location = TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value="memory")
    return tensor


if __name__ == "__main__":
    sys.stdout.buffer.write(_Graph(**json.load(sys.stdin)).build())
