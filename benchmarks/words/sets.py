"""The photo sets with words on, under any names."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.common import photo_set
from benchmarks.small_objects.sets import HALVES, HardSet, with_groups
from milstudio.arrays import Floats, Ints
from milstudio.files import shipped
from milstudio.models import Dataset
from milstudio.project import edits

FOLDERS = {
    "samples": "",
    "flowers": "flowers",
    "msrc": "msrc/images",
    "ranch": "ranch/images",
    "traps": "traps/images",
    "tiles": "tiles/images",
    "aerial": "aerial/images",
    "birds": "birds/images",
    "corel1k": "corel1k",
    "caltech4": "caltech4",
}
FAR = ("piano", "submarine")
#: Names that no class has, but that someone might expect in such a collection.
NEAR = {
    "samples": ("insect", "car"),
    "flowers": ("orchid", "lily"),
    "msrc": ("horse", "boat"),
    "ranch": ("bear", "raccoon"),
    "traps": ("bear", "raccoon"),
    "tiles": ("rust", "stain"),
    "aerial": ("stadium", "train"),
    "birds": ("penguin", "owl"),
    "corel1k": ("cat", "train"),
    "caltech4": ("bicycle", "boat"),
}


@functools.cache
def named_set(data: Path, name: str) -> HardSet:
    root = data / FOLDERS[name] if FOLDERS[name] else shipped("sample_images")
    with photo_set(root, "deep", words=True) as photos:
        return with_groups(name, data / name, photos, photos.groups)


def rows_of(photos: HardSet, half: str) -> Ints:
    everything = np.ones(len(photos.groups), bool)
    return np.flatnonzero((everything, photos.development, ~photos.development)[HALVES.index(half)])


def true_names(photos: HardSet) -> list[str]:
    """The names of the folders, by rising class id."""
    return [photo_class.name for _, photo_class in sorted(photos.photos.whole.state.classes.items())]


def renamed(dataset: Dataset, names: Sequence[str]) -> Dataset:
    """Names past the set's own classes make new ones."""
    state = dataset.state.copy()
    count = len(state.classes)
    for key, name in zip(sorted(state.classes), names, strict=False):
        state.classes[key] = replace(state.classes[key], name=name)
    for name in names[count:]:
        state.apply(edits.add_class(state, name))
    return replace(dataset, state=state)


def embeddings(photos: HardSet) -> Floats:
    return photos.photos.column("embedding")
