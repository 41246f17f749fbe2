"""The table of networks. It imports nothing slow."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Generic, TypeVar

from milstudio import features
from milstudio.features.backbones.loading import load_once
from milstudio.features.backbones.weights import DINOV2, SIGLIP, Weights

Network = TypeVar("Network")

PATCH = 14  # the side in pixels of the square that one of DINOv2's tokens describes


@dataclass(frozen=True)
class Backbone(Generic[Network]):
    """One row of the table of networks: its input and output sizes, its weights, and how to build it."""

    name: str  # part of the cache's keys for its embeddings; a change to those needs a new name
    width: int  # of a token or an embedding
    side: int  # the long side of the picture that it takes
    weights: Weights
    build: Callable[..., Network]  # from the paths of the weights and, if it `reads` texts, of the tokenizer
    reads: bool = False  # whether it takes texts and not pictures

    def load(self, folder: Path | None = None) -> Network:
        """Return the one instance that all threads share, built on first use from weights on disk."""
        return load_once(self.build, folder, *(self.weights.files if self.reads else [self.weights]))


PATCHES = Backbone("dinov2", 384, 448, DINOV2, lambda path: features.Dinov2(path))
FINE_PATCHES = replace(PATCHES, name="dinov2-int8", side=896, build=lambda path: features.PackedDinov2(path))
WORDS = Backbone("words1", 768, 448, SIGLIP, lambda path: features.ImageTower(path))
TEXTS = Backbone(WORDS.name, WORDS.width, 0, SIGLIP, lambda *paths: features.TextTower(*paths), reads=True)
