"""One short vector for each photo of a collection, close for photos that show the same.

It takes no labels.
"""

from __future__ import annotations

import weakref
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from milstudio import learners
from milstudio.arrays import Floats, Ints, unit_length
from milstudio.models.dataset import Dataset, scrambled
from milstudio.parallel import parallel_map
from milstudio.store import Frames, InstanceTable
from milstudio.work import cached_property

SAMPLE = 2000  # photos that are clustered and laid out. The others go where their neighbours are.
_AXES = 96
_CODED = 256  # photos whose cells give the codes
_CODES, _CODE_CELLS = 256, 8  # the codes, or kinds of cell, and the cells that each is the mean of
_HEAVIEST = 40  # cells of a photo, which are matched with the codes
_WEIGHT_WORTH, _CHANCE = (
    0.05,
    0.3,
)  # in cosine similarity: for a factor of e in a cell's weight, and of any match
_PARTS_SHARE, _MOVED_SHARE = 0.8, 1.5  # weights in a vector, where the whole photo has 1

_latest: weakref.WeakKeyDictionary[InstanceTable, tuple[int, Atlas]] = weakref.WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Atlas:
    """A short vector for each photo of a collection, for clustering the photos and laying them out.

    A vector joins the whole photo, the rare parts that it holds, and what has moved in it. Whole photos alone
    would group by their scenery.
    """

    photos: Ints  # the folder's indexed ones, in a fixed scrambled order, so that the first are a sample
    vectors: Floats  # (photos, axes), at unit length

    @classmethod
    def of(cls, dataset: Dataset) -> Atlas:
        """Return the atlas of a folder's indexed photos. It is kept until they change."""
        ids = np.array([photo.id for photo in dataset.state.own_photos() if photo.id in dataset.frames], int)
        photos = ids[np.argsort(scrambled(ids))]
        frames = dataset.frames.only(photos.tolist())
        key = hash((photos.tobytes(), *map(frames.key, frames)))
        if (known := _latest.get(frames.table)) is None or known[0] != key:
            _latest[frames.table] = known = key, cls(photos, _vectors(dataset, frames))
        return known[1]

    def only(self, photos: Iterable[int]) -> Atlas:
        """Return the atlas of just these photos, in this atlas's order."""
        kept = np.isin(self.photos, np.fromiter(photos, int))
        return Atlas(self.photos[kept], self.vectors[kept])

    def of_photos(self, photos: Iterable[int]) -> Floats:
        """Return these photos' vectors in the order given, with shape (photos, axes)."""
        return self.vectors[[self._rows[photo] for photo in photos]]

    def __contains__(self, photo: int) -> bool:
        return photo in self._rows

    @cached_property
    def _rows(self) -> dict[int, int]:
        return {photo: row for row, photo in enumerate(self.photos.tolist())}


def nearest(vectors: Floats, among: Floats, count: int = 1) -> Ints:
    """Return the indices of the rows of `among` most like each vector: (vectors, count), in no order."""

    def search(first: int) -> Ints:
        alike = vectors[first : first + 1024] @ among.T
        return (
            alike.argmax(axis=1)[:, None]
            if count == 1
            else np.argpartition(-alike, count - 1)[:, :count].copy()
        )

    return np.concatenate([np.empty((0, count), int), *parallel_map(search, range(0, len(vectors), 1024))])


def _vectors(dataset: Dataset, frames: Frames) -> Floats:
    if not frames:
        return np.empty((0, _AXES), np.float32)
    sample = frames.only(list(frames)[:SAMPLE])
    codes = _codes(dataset, sample) if dataset.settings.features.feature_set.cells else None
    moved = codes is not None and bool(sample.sighted().any())

    def views(block: Frames) -> list[Floats]:
        whole = block.column("whole").astype(np.float32)
        if codes is None:
            weights = block.column("importance").astype(np.float32)
            return [
                whole,
                np.einsum(
                    "nr,nrd->nd", weights / weights.sum(axis=1, keepdims=True), block.column("features")
                ),
            ]
        return [whole, _matches(dataset, block, codes), *([block.looks("pooled")] if moved else [])]

    sampled = [np.concatenate(view) for view in zip(*parallel_map(views, list(sample.blocks())), strict=True)]
    centres = [view.sum(axis=0) / (len(view) + 1) for view in sampled]

    def joined(found: list[Floats]) -> Floats:
        parts = zip(found, centres, (1, _PARTS_SHARE, _MOVED_SHARE), strict=False)
        return np.hstack(
            [share * unit_length(view - centre) for view, centre, share in parts], dtype=np.float32
        )

    rows = joined(sampled)
    if len(rows) < rows.shape[1]:
        axes = np.linalg.svd(rows, full_matrices=False)[2][:_AXES].T
    else:
        axes = np.linalg.eigh(rows.T @ rows)[1][:, -_AXES:]
    rest = list(frames.only(list(frames)[SAMPLE:]).blocks())
    return unit_length(
        np.concatenate([rows @ axes, *parallel_map(lambda block: joined(views(block)) @ axes, rest)])
    )


def _codes(dataset: Dataset, sample: Frames) -> Floats:
    """Return a codebook of kinds of cell that look like objects, with shape (codes, axes).

    Cells are drawn at random by their weight, and each is averaged with those most like it.
    """
    bags = learners.at_unit_length(dataset.space.cells(sample.only(list(sample)[:_CODED])))
    weights = bags.weights / np.maximum.reduceat(bags.weights, bags.starts[:-1])[bags.owners] + 1e-9
    drawn = np.argsort(-np.log(weights) / 2 - np.random.default_rng(0).gumbel(size=len(weights)))[:_CODES]
    alike = bags.instances[drawn] @ bags.instances.T + 0.03 * np.log(weights)
    count = min(_CODE_CELLS, len(weights))
    return unit_length(bags.instances[np.argpartition(-alike, count - 1)[:, :count]].mean(axis=1))


def _matches(dataset: Dataset, frames: Frames, codes: Floats) -> Floats:
    """Return how plainly each photo holds each code, with shape (photos, codes)."""
    cells, weights = dataset.space.heaviest_cells(frames, _HEAVIEST)
    alike = (cells.reshape(-1, cells.shape[2]) @ codes.T).reshape(*weights.shape, -1)
    alike += _WEIGHT_WORTH * np.log(weights / weights.max(axis=1, keepdims=True) + 1e-9)[..., None]
    return np.maximum(alike.max(axis=1) - _CHANCE, 0)
