"""Start a transformer on onnxruntime, from weights under the names that `graph.py` knows."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from scipy.linalg import hadamard

from milstudio.arrays import Array, Floats
from milstudio.errors import WeightsError
from milstudio.features.backbones.offline_runtime import onnxruntime

_ROTATION = (hadamard(32) / 32**0.5).astype(np.float32)
_LARGEST_CODE = 63  # with more, the 16-bit sums of processors without VNNI would overflow


def layer(name: str, weight: Floats, bias: Floats, gain: Floats | float = 1.0) -> dict[str, Array]:
    """Convert a norm or a linear layer from PyTorch's layout to the graph's, with `gain` folded in.

    `gain` scales the layer's output. The arrays are returned under their names in the graph.
    """
    weight = weight if weight.ndim == 1 else weight.reshape(len(bias), -1).T
    return {f"{name}.weight": np.ascontiguousarray(weight * gain, np.float32), f"{name}.bias": bias * gain}


def packed_layer(name: str, weight: Floats, bias: Floats, gain: Floats | float = 1.0) -> dict[str, Array]:
    """Convert a linear layer to integers, for a quarter of the memory and a half to a third of the time.

    Its input is rounded to eight bits with one step for all channels, of which a few are huge. So input and
    weights are first turned by the same rotation, which spreads those over their neighbours.
    """
    rotated = (weight.reshape(-1, len(_ROTATION)) @ _ROTATION).reshape(weight.shape).T
    steps = np.abs(rotated).max(axis=0) / _LARGEST_CODE + np.finfo(np.float32).tiny
    return {
        "rotation": _ROTATION,
        f"{name}.weight": np.round(rotated / steps).astype(np.int8, order="C"),
        f"{name}.steps": steps * gain,
        f"{name}.bias": bias * gain,
    }


class Transformer:
    """An onnxruntime session for one of the graphs that `graph.py` writes.

    It runs on the calling thread, and several threads may share one instance.
    """

    def __init__(self, kind: str, parameters: dict[str, Array], heads: int, gelu: str = "none") -> None:
        """Build the graph of this `kind`, which names a method of `graph._Graph`, and start a session on it.

        Arrays are handed over by reference, since serialising them would hold the GIL for long.
        """
        weights = {name: (array.dtype.name, array.shape) for name, array in parameters.items()}
        graph = _graph({"kind": kind, "heads": heads, "gelu": gelu, "weights": weights})
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # photos run side by side instead
        options.log_severity_level = 3
        self._values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in parameters.values()]
        options.add_external_initializers(list(parameters), self._values)  # the session may refer to them
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

    def __call__(self, **inputs: Floats) -> list[Floats]:
        return list(self._session.run(None, inputs))


def _graph(request: dict[str, object]) -> bytes:
    """Run `graph.py` in a process of its own, and return the serialised ONNX graph."""
    graph = subprocess.run(
        [sys.executable, "-P", str(Path(__file__).with_name("graph.py"))],
        input=json.dumps(request).encode(),
        capture_output=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    if graph.returncode:
        raise WeightsError(
            f"the network cannot be built: {graph.stderr.decode(errors='replace').strip()[-200:]}"
        )
    return graph.stdout
