"""The space in which a model compares photos. It comes from a sample of the collection, without labels."""

from __future__ import annotations

import hashlib
import weakref
from dataclasses import dataclass

import numpy as np

from milstudio import features, learners
from milstudio.arrays import Array, Floats, unit_length
from milstudio.store import Frames, InstanceTable
from milstudio.work import cached_property

SPACE_SAMPLE = 128  # photos
_AXES = 128  # more add noise, and fewer lose small defects
_LEVELS = 127  # steps on each side of 0, in which a whitened cell's values are stored

_latest: weakref.WeakKeyDictionary[InstanceTable, tuple[list[str], CollectionSpace]] = (
    weakref.WeakKeyDictionary()
)


@dataclass(frozen=True, eq=False)
class CollectionSpace:
    """The mean of a collection's whole photos, and a whitening of their cells.

    No label changes it, so a photo's whitened cells are worked out once and kept in the instance table.
    """

    centre: Floats  # (1 + views, d): the mean of the whole photos, and of each further view
    whitening: learners.Whitening  # of the cells

    @classmethod
    def of(cls, sample: Frames) -> CollectionSpace:
        """Fit the space to a sample of photos, or return the last one if the sample is the same."""
        digests, space = _latest.get(sample.table, (None, None))
        if space is None or digests != list(sample.digests.values()):
            # One more photo at the origin leaves something of a photo that is the whole sample.
            centre = _wholes(sample).sum(axis=0) / np.float32(len(sample) + 1)
            space = cls(centre, learners.Whitening.of(cell_bags(sample), _AXES))
            _latest[sample.table] = list(sample.digests.values()), space
        return space

    @cached_property
    def key(self) -> str:
        """A hash of the space's arrays, which names its columns in the instance table."""
        arrays = self.centre, self.whitening.mean, self.whitening.projection, self.whitening.references
        return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:32]

    def wholes(self, frames: Frames, shares: tuple[float, ...]) -> Floats:
        """Return how each photo differs from the usual one, at unit length: (photos, (1 + views) d).

        `shares` weight the whole photo and each further view in a squared distance.
        """
        rows = (_wholes(frames) - self.centre) * np.sqrt(shares, dtype=np.float32)[:, None]
        return unit_length(rows.reshape(len(rows), -1))

    def cells(self, frames: Frames) -> learners.Packed:
        """Return a bag of each photo's whitened cells, weighted by how much each looks like an object."""
        (vectors, weights), counts = self._whitened(frames), frames.column("counts")[:, 1]
        used = np.arange(weights.shape[1]) < counts[:, None]
        return learners.Packed.from_rows(vectors[used].astype(np.float32), counts, weights[used])

    def heaviest_cells(self, frames: Frames, count: int) -> tuple[Floats, Floats]:
        """Return the `count` whitened cells of each photo that weigh most, and their weights.

        The cells are at unit length. The shapes are (photos, count, axes) and (photos, count).
        """
        vectors, weights = self._whitened(frames)
        chosen = np.arange(len(weights))[:, None], np.argsort(-weights, axis=1)[:, :count]
        return vectors[chosen] / np.float32(_LEVELS), weights[chosen]

    def _whitened(self, frames: Frames) -> list[Array]:
        room = frames.table.columns.layout["attention"][1]
        layout = {"vectors": ("i1", (*room, self.whitening.projection.shape[1])), "weights": ("<f4", room)}
        return frames.derive(self.key, layout, self._whiten)

    def _whiten(self, frames: Frames) -> dict[str, Array]:
        bags, weights = self.whitening.apply(cell_bags(frames)), np.zeros_like(frames.column("attention"))
        used = np.arange(weights.shape[1]) < bags.sizes[:, None]
        vectors = np.zeros((*weights.shape, bags.instances.shape[1]), np.int8)
        vectors[used], weights[used] = np.round(_LEVELS * bags.instances), bags.weights
        return {"vectors": vectors, "weights": weights}


def _wholes(frames: Frames) -> Floats:
    return np.concatenate([frames.column("whole")[:, None], frames.column("views")], axis=1, dtype=np.float32)


def cell_bags(frames: Frames) -> learners.Packed:
    """Return a bag of each photo's cells as the network gave them, weighted by its attention."""
    counts, attention = frames.column("counts")[:, 1], frames.column("attention")
    used = np.arange(attention.shape[1]) < counts[:, None]
    return learners.Packed.from_rows(
        features.cell_vectors(frames.column("codes")[used]), counts, attention[used] + 1e-6
    )
