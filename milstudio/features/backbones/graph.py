"""Write a transformer as an ONNX graph whose weights are supplied when it is loaded.

DINOv2 and SigLIP's two towers stack the same blocks, and differ in what goes in and what comes out.

Run as a script, it reads the weights' shapes as JSON and writes the graph to standard output.
It has a process of its own because importing `onnx` holds the GIL for over a second.
"""

import json
import sys
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

_CONTRIB = "com.microsoft"
#: The share of DINOv2's depth at which a token still tells apart textures that the last block takes for one.
_MIDDLE = 2 / 3


class _Graph:
    """A builder of one ONNX graph. Its methods add nodes, and return the names of their outputs."""

    def __init__(self, heads: int, gelu: str, weights: dict[str, tuple[str, list[int]]]) -> None:
        """Start an empty graph. `weights` has the type and shape of each weight, by name."""
        self._heads, self._gelu = heads, gelu
        self._shapes = {name: shape for name, (_, shape) in weights.items()}
        (self._width,) = self._shapes["norm.weight"]
        self._nodes: list[Any] = []
        self._inputs: list[str] = []
        self._rotated: dict[str, str] = {}
        self._uneven = False  # tokens differ too much in size to be rounded with one step
        self._constants = [_supplied(name, *facts) for name, facts in weights.items()]

    def dinov2(self) -> dict[str, str]:
        """Build DINOv2, whose outputs are the last tokens, a middle block's tokens and the attention.

        The attention is that of the CLS token, in each head of the last block.
        """
        blocks, query, key = self._stack(self._node("Concat", self._input("first"), self._patches(), axis=0))
        asking = self._heads_first(self._node("Gather", query, self._integers(0), axis=0), (1, 0, 2))
        scores = self._node("MatMul", asking, self._heads_first(key, (1, 2, 0)))
        return {
            "tokens": self._norm(blocks[-1], "norm"),
            "middle": blocks[round(_MIDDLE * len(blocks)) - 1],
            "attention": self._node("Softmax", scores, axis=-1),
        }

    def image_tower(self) -> dict[str, str]:
        """Build SigLIP's image tower, whose embedding comes from a learned probe attending to the patches."""
        tokens = self._norm(self._stack(self._patches())[0][-1], "norm")
        pooled, *_ = self._attend(self._input("probe"), tokens, "head")
        return {"embedding": self._perceptron(pooled, "head")}

    def text_tower(self) -> dict[str, str]:
        """Build SigLIP's text tower, in which the last token gives the embedding of the text."""
        self._uneven = True
        tokens = self._norm(self._stack(self._input("words"))[0][-1], "norm")
        return {"embedding": self._linear(self._node("Gather", tokens, self._integers(-1), axis=0), "head")}

    def serialise(self, outputs: dict[str, str]) -> bytes:
        """Return the ONNX model as bytes. `outputs` maps the name of each output to its node."""
        self._nodes += [helper.make_node("Identity", [node], [name]) for name, node in outputs.items()]
        graph = helper.make_graph(
            self._nodes,
            "transformer",
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, None]) for name in self._inputs],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            self._constants,
        )
        sets = [helper.make_opsetid("", 20), helper.make_opsetid(_CONTRIB, 1)]
        return bytes(helper.make_model(graph, opset_imports=sets, ir_version=9).SerializeToString())

    def _patches(self) -> str:
        return self._node("Add", self._linear(self._input("patches"), "patches"), self._input("offsets"))

    def _stack(self, x: str) -> tuple[list[str], str, str]:
        """Add all blocks, and return the tokens after each, and the queries and keys of the last."""
        blocks = []
        for layer in range(sum(name.endswith(".norm1.weight") for name in self._shapes)):
            normed = self._norm(x, f"{layer}.norm1")
            mixed, query, key = self._attend(normed, normed, str(layer))
            blocks.append(x := self._perceptron(self._node("Add", x, mixed), str(layer)))
        return blocks, query, key

    def _attend(self, asking: str, x: str, block: str) -> tuple[str, str, str]:
        """Add the attention of `asking` to `x`, and return its output, its queries and its keys.

        It is one fused node, which works in tiles and never holds all pairs of tokens.
        """
        query = self._linear(asking, f"{block}.query")
        key, value = self._linear(x, f"{block}.key"), self._linear(x, f"{block}.value")
        batches = (self._reshape(part, 1, -1, self._width) for part in (query, key, value))
        mixed = self._node("MultiHeadAttention", *batches, domain=_CONTRIB, num_heads=self._heads, scale=1.0)
        return self._linear(self._reshape(mixed, -1, self._width), f"{block}.mix"), query, key

    def _perceptron(self, x: str, block: str) -> str:
        wide = self._linear(self._norm(x, f"{block}.norm2"), f"{block}.fc1")
        hidden = self._node("Gelu", wide, approximate=self._gelu)
        return self._node("Add", x, self._linear(hidden, f"{block}.fc2"))

    def _heads_first(self, x: str, axes: tuple[int, ...]) -> str:
        heads = self._reshape(x, -1, self._heads, self._width // self._heads)
        return self._node("Transpose", heads, perm=axes)

    def _linear(self, x: str, name: str) -> str:
        """Add a linear layer. Weights that come with steps are the integer codes of `packed_layer`."""
        weight, steps, bias = f"{name}.weight", f"{name}.steps", f"{name}.bias"
        if steps not in self._shapes:
            return self._node("Gemm", x, weight, bias)
        if x not in self._rotated:
            runs = self._node("MatMul", self._reshape(x, -1, self._shapes["rotation"][0]), "rotation")
            self._rotated[x] = self._reshape(runs, -1, self._shapes[weight][0])
        x = self._rotated[x]
        if not self._uneven:
            return self._node("DynamicQuantizeMatMul", x, weight, steps, "", bias, domain=_CONTRIB)
        sizes = self._node("ReduceL2", x, self._integers(1))
        even = self._node(
            "DynamicQuantizeMatMul", self._node("Div", x, sizes), weight, steps, domain=_CONTRIB
        )
        return self._node("Add", self._node("Mul", even, sizes), bias)

    def _norm(self, x: str, name: str) -> str:
        return self._node("LayerNormalization", x, f"{name}.weight", f"{name}.bias", epsilon=1e-6)

    def _reshape(self, x: str, *shape: int) -> str:
        return self._node("Reshape", x, self._integers(*shape))

    def _input(self, name: str) -> str:
        self._inputs.append(name)
        return name

    def _integers(self, *values: int) -> str:
        name = f"integers{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.array(values, np.int64), name))
        return name

    def _node(self, kind: str, *inputs: str, **attributes: Any) -> str:
        output = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output


def _supplied(name: str, dtype: str, shape: list[int]) -> Any:
    """Declare a weight whose values are not in the graph, but are supplied when it is loaded."""
    tensor = TensorProto(name=name, data_type=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), dims=shape)
    tensor.data_location = TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value="memory")
    return tensor


if __name__ == "__main__":
    request = json.load(sys.stdin)
    graph = _Graph(request["heads"], request["gelu"], request["weights"])
    sys.stdout.buffer.write(graph.serialise(getattr(graph, request["kind"])()))
