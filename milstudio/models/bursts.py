"""Find bursts and duplicates: photos that are nearly the same picture."""

from collections.abc import Sequence
from datetime import datetime

import numpy as np
import scipy

from milstudio.arrays import Bools, Floats, Ints, squared_distances
from milstudio.models.dataset import Dataset
from milstudio.work import checkpoint

BURST_SECONDS = 10
_TILE = 512


class Likeness:
    """Tells which of some photos belong together."""

    def __init__(self, dataset: Dataset, photos: Sequence[int]) -> None:
        regions = [dataset.regions[photo] for photo in photos]
        self._sketches = np.array([photo_regions.sketch for photo_regions in regions]).astype(np.float32)
        self._wholes = np.array([photo_regions.whole for photo_regions in regions])
        self._times = np.array([_seconds(dataset.state.photos[photo].captured) for photo in photos])
        self._near = dataset.settings.features.feature_set.presets.near_copy

    def groups(self) -> Ints:
        """A number for each photo, equal within a burst or a set of copies."""
        count = len(self._times)
        firsts, seconds = [np.empty(0, int)], [np.empty(0, int)]
        for start in range(0, count, _TILE):
            checkpoint()
            first, second = self._links(np.arange(start, min(start + _TILE, count)), start)
            firsts.append(first)
            seconds.append(second)
        links = np.concatenate(firsts), np.concatenate(seconds)
        graph = scipy.sparse.coo_array((np.ones(len(links[0]), bool), links), (count, count))
        return scipy.sparse.csgraph.connected_components(graph, directed=False)[1]

    def companions(self, seeds: Ints) -> Ints:
        """The photos in a group with any of `seeds`, without finding all the other groups."""
        found: Ints = np.unique(seeds)
        frontier = found
        while len(frontier):
            checkpoint()
            reached = [
                self._links(frontier[start : start + _TILE], 0)[1] for start in range(0, len(frontier), _TILE)
            ]
            frontier = np.setdiff1d(np.concatenate(reached), found)
            found = np.union1d(found, frontier)
        return found

    def _links(self, rows: Ints, first: int) -> tuple[Ints, Ints]:
        """The pairs that belong together, between `rows` and the photos from `first` on."""
        alike = self._sketches[rows] @ self._sketches[first:].T
        gaps = np.abs(self._times[rows, None] - self._times[first:])
        # A fixed camera makes all its photos alike, so capture times overrule likeness.
        i, j = np.nonzero((gaps <= BURST_SECONDS) | (alike > np.where(np.isnan(gaps), 0.75, 0.99995)))
        alike, timed, a, b = alike[i, j], gaps[i, j] <= BURST_SECONDS, rows[i], j + first
        apart = self._distances(a, b) / self._near
        linked: Bools = (apart < 1) | ((alike > 0.95) & (apart < 3)) | (timed & ((alike > 0.6) | (apart < 4)))
        return a[linked], b[linked]

    def _distances(self, a: Ints, b: Ints) -> Floats:
        (left, rows), (right, columns) = (np.unique(side, return_inverse=True) for side in (a, b))
        x, y = self._wholes[left].astype(np.float32), self._wholes[right].astype(np.float32)
        return squared_distances(x, y)[rows, columns]


def _seconds(captured: str | None) -> float:
    try:
        return (datetime.fromisoformat(captured or "") - datetime(2000, 1, 1)).total_seconds()
    except (ValueError, TypeError):
        return np.nan
