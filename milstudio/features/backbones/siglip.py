"""SigLIP (Zhai et al. 2023) on onnxruntime: two towers that put photos and texts into one space."""

from pathlib import Path

import numpy as np
from PIL import Image
from safetensors import safe_open

from milstudio.arrays import Array, Floats, Pixels, unit_length
from milstudio.features.backbones.transformer import Transformer, layer, packed_layer

_HEAD_WIDTH = 64
_QUERY_GAIN = _HEAD_WIDTH**-0.5
_END = "</s>"  # the token that ends a text, and pads it
_NORMS = {"norm1": "layer_norm1", "norm2": "layer_norm2"}
_LINEAR = {
    "query": "self_attn.q_proj",
    "key": "self_attn.k_proj",
    "value": "self_attn.v_proj",
    "mix": "self_attn.out_proj",
    "fc1": "mlp.fc1",
    "fc2": "mlp.fc2",
}
_OF_IMAGES = {
    "patches": "embeddings.patch_embedding",
    "norm": "post_layernorm",
    "head.mix": "head.attention.out_proj",
    "head.norm2": "head.layernorm",
    "head.fc1": "head.mlp.fc1",
    "head.fc2": "head.mlp.fc2",
}
_OF_TEXTS = {"norm": "final_layer_norm", "head": "head"}


class ImageTower:
    """The half of SigLIP that embeds photos. Any thread may call it."""

    def __init__(self, weights_file: Path) -> None:
        published = _Published(weights_file, "vision_model")
        self._offsets, self._probe = published.positions(), published["head.probe"][0]
        self._patch = published["embeddings.patch_embedding.weight"].shape[-1]
        joint = (np.split(published[f"head.attention.in_proj_{part}"], 3) for part in ("weight", "bias"))
        head: dict[str, Array] = {}
        for name, weight, bias in zip(("query", "key", "value"), *joint, strict=True):
            head |= packed_layer(f"head.{name}", weight, bias, _gain(name))
        self._transformer = published.start("image_tower", _OF_IMAGES, head)

    def __call__(self, pixels: Pixels) -> Floats:
        """Return a photo's embedding at unit length. The photo is squeezed into a square, as in training."""
        count, patch = round(len(self._offsets) ** 0.5), self._patch
        square = Image.fromarray(pixels).resize((count * patch,) * 2, Image.Resampling.BICUBIC)
        image = np.asarray(square, np.float32) / 127.5 - 1
        patches = image.reshape(count, patch, count, patch, 3).transpose(0, 2, 4, 1, 3).reshape(count**2, -1)
        (embedding,) = self._transformer(patches=patches, offsets=self._offsets, probe=self._probe)
        return unit_length(embedding[0])


class TextTower:
    """The half of SigLIP that embeds texts. Any thread may call it."""

    def __init__(self, weights_file: Path, tokenizer_file: Path) -> None:
        from tokenizers import Tokenizer  # which a process without new words never needs

        published = _Published(weights_file, "text_model")
        self._offsets = published.positions()
        self._words = published["embeddings.token_embedding.weight"].astype(np.float16)
        self._tokenizer = Tokenizer.from_file(str(tokenizer_file))
        self._tokenizer.enable_truncation(len(self._offsets))
        self._tokenizer.enable_padding(length=len(self._offsets), pad_id=self._tokenizer.token_to_id(_END))
        self._transformer = published.start("text_tower", _OF_TEXTS, {})

    def __call__(self, text: str) -> Floats:
        """Return the embedding of a text's first 63 tokens, at unit length."""
        (embedding,) = self._transformer(words=self._words[self.tokens(text)] + self._offsets)
        return unit_length(embedding[0])

    def tokens(self, text: str) -> list[int]:
        """Return a text's token ids, cut or padded to the length that the network takes."""
        return list(self._tokenizer.encode(text).ids)


class _Published:
    """A reader of one tower's arrays in the published weights file.

    It opens the file anew for each array, since an open file keeps all that was read of it in memory.
    """

    def __init__(self, path: Path, tower: str) -> None:
        self._path, self._tower = path, tower

    def __getitem__(self, name: str) -> Floats:
        with safe_open(self._path, "numpy") as file:
            return np.asarray(file.get_tensor(f"{self._tower}.{name}"))

    def positions(self) -> Floats:
        return self["embeddings.position_embedding.weight"]

    def start(self, kind: str, further: dict[str, str], ready: dict[str, Array]) -> Transformer:
        """Build the tower's transformer from its blocks, some `further` layers and some `ready` parameters.

        `further` maps each layer's name in the graph to its published name.
        """
        parameters = dict(ready)
        with safe_open(self._path, "numpy") as file:
            names = [name for name in file.keys() if name.startswith(self._tower)]  # noqa: SIM118
        for depth in range(sum(name.endswith("layer_norm1.weight") for name in names)):
            block = f"encoder.layers.{depth}"
            for name, published in _NORMS.items():
                parameters |= layer(f"{depth}.{name}", *self._pair(f"{block}.{published}"))
            for name, published in _LINEAR.items():
                parameters |= packed_layer(
                    f"{depth}.{name}", *self._pair(f"{block}.{published}"), _gain(name)
                )
        for name, published in further.items():
            parameters |= layer(name, *self._pair(published))
        return Transformer(kind, parameters, len(parameters["norm.weight"]) // _HEAD_WIDTH, gelu="tanh")

    def _pair(self, name: str) -> tuple[Floats, Floats]:
        return self[f"{name}.weight"], self[f"{name}.bias"]


def _gain(name: str) -> float:
    return _QUERY_GAIN if name == "query" else 1.0
