"""DINOv2-small (Oquab et al. 2023) on onnxruntime, from its published weights."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from safetensors import safe_open

from milstudio.arrays import Array, Floats, Pixels
from milstudio.features.backbones.table import PATCH
from milstudio.features.backbones.transformer import Transformer, layer, packed_layer

WIDTH = 384
_HEADS = 6
_LAYERS = 12
_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_STD = np.array([0.229, 0.224, 0.225], np.float32)


@dataclass(frozen=True)
class Tokens:
    """The network's output for one picture: a vector, or token, for the whole and one for each patch."""

    whole: Floats  # (WIDTH,), the CLS token
    patches: Floats  # (rows, columns, WIDTH)
    attention: Floats  # (rows, columns): where the CLS token looks in the last layer
    textures: Floats | None = None  # like `patches`, from a middle block


class Dinov2:
    """The network behind deep features, which turns a picture into `Tokens`.

    It runs on the calling thread, and several threads may share one instance.
    """

    _linear = staticmethod(layer)

    def __init__(self, weights_file: Path) -> None:
        with safe_open(weights_file, "numpy") as file:  # one by one, since reading holds the GIL
            weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        self._positions = weights["embeddings.position_embeddings"][0]
        self._cls = weights["embeddings.cls_token"][0]
        self._transformer = Transformer("dinov2", _parameters(weights, self._linear), _HEADS)
        self._offsets = functools.lru_cache(maxsize=32)(self._position_offsets)

    def __call__(self, pixels: Pixels, patch_count: int) -> Tokens:
        """Embed a photo in about `patch_count` patches, at its own aspect ratio and without cropping."""
        rows, columns = patch_grid(pixels.shape[0], pixels.shape[1], patch_count)
        size = (columns * PATCH, rows * PATCH)
        shrinks = size[0] < pixels.shape[1]
        resized = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC)
        return self.embed(resized.astype(np.uint8, copy=False))

    def embed(self, pixels: Pixels) -> Tokens:
        """Embed a picture whose sides are whole numbers of patches."""
        rows, columns = pixels.shape[0] // PATCH, pixels.shape[1] // PATCH
        image = (pixels.astype(np.float32) / 255 - _MEAN) / _STD
        patches = image.reshape(rows, PATCH, columns, PATCH, 3).transpose(0, 2, 4, 1, 3)
        tokens, middle, attention = self._transformer(
            patches=patches.reshape(rows * columns, -1),
            offsets=self._offsets(rows, columns),
            first=self._cls + self._positions[:1],
        )
        return Tokens(
            whole=tokens[0],
            patches=tokens[1:].reshape(rows, columns, WIDTH),
            attention=attention[:, 0, 1:].mean(axis=0).reshape(rows, columns),
            textures=(middle - middle.mean(axis=1, keepdims=True))[1:].reshape(rows, columns, WIDTH),
        )

    def _position_offsets(self, rows: int, columns: int) -> Floats:
        """Resample the trained 37 x 37 position embeddings. OpenCV's bicubic equals PyTorch's."""
        side = round((len(self._positions) - 1) ** 0.5)
        planes = self._positions[1:].T.reshape(WIDTH, side, side)
        resized = [cv2.resize(p, (columns, rows), interpolation=cv2.INTER_CUBIC) for p in planes]
        return np.stack(resized, axis=-1).reshape(-1, WIDTH).astype(np.float32)


class PackedDinov2(Dinov2):
    """A faster DINOv2 whose blocks compute in integers, which moves a token's cosine by about 0.005."""

    _linear = staticmethod(packed_layer)


def patch_grid(height: int, width: int, patch_count: int) -> tuple[int, int]:
    """Choose the rows and columns of patches for a photo, about `patch_count` at every aspect ratio.

    A ratio beyond 4 to 1 counts as 4 to 1.
    """
    aspect = min(max(width / height, 0.25), 4.0)
    short = round((patch_count / max(aspect, 1 / aspect)) ** 0.5)
    long = patch_count // short
    return (short, long) if aspect >= 1 else (long, short)


def _parameters(weights: dict[str, Floats], linear: Callable[..., dict[str, Array]]) -> dict[str, Array]:
    """Rename the weights as the graph knows them, with each scale folded into the layer before it."""
    layers: dict[str, tuple[str, Floats | float]] = {
        "patches": ("embeddings.patch_embeddings.projection", 1.0),
        "norm": ("layernorm", 1.0),
    }
    for depth in range(_LAYERS):
        block = f"encoder.layer.{depth}"
        layers |= {
            f"{depth}.norm1": (f"{block}.norm1", 1.0),
            f"{depth}.query": (f"{block}.attention.attention.query", (WIDTH // _HEADS) ** -0.5),
            f"{depth}.key": (f"{block}.attention.attention.key", 1.0),
            f"{depth}.value": (f"{block}.attention.attention.value", 1.0),
            f"{depth}.mix": (f"{block}.attention.output.dense", weights[f"{block}.layer_scale1.lambda1"]),
            f"{depth}.norm2": (f"{block}.norm2", 1.0),
            f"{depth}.fc1": (f"{block}.mlp.fc1", 1.0),
            f"{depth}.fc2": (f"{block}.mlp.fc2", weights[f"{block}.layer_scale2.lambda1"]),
        }
    parameters: dict[str, Array] = {}
    for name, (published, gain) in layers.items():
        weight, bias = weights[f"{published}.weight"], weights[f"{published}.bias"]
        parameters |= (linear if weight.ndim == 2 else layer)(name, weight, bias, gain)
    return parameters
