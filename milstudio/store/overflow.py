"""Keep the bulk of very many photos' features on disk, where the system reads them in as needed."""

import copy
import mmap
from pathlib import Path

import numpy as np

from milstudio.arrays import Array
from milstudio.features import Regions
from milstudio.memory import disk_buffer, release_memory

_SEGMENT = 64 << 20


class Overflow:
    """For one thread. A segment goes with the last array in it."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._used, self._full = folder, 0, False
        self._segment: mmap.mmap | None = None

    def moved(self, regions: Regions) -> Regions:
        """Equal regions. If the disk has no room, they stay in memory."""
        if self._full:
            return regions
        try:
            bulk = [regions.features, *([regions.cells.codes] if regions.cells else [])]
            # The small arrays are copied, since they are views that would keep the large ones alive.
            return copy.deepcopy(regions, {id(array): self._stored(array) for array in bulk})
        except OSError:
            self._full = True
            return regions

    def _stored(self, array: Array) -> Array:
        if self._segment is None or self._used + array.nbytes > _SEGMENT:
            release_memory()
            self._segment, self._used = disk_buffer(_SEGMENT, self._folder), 0
        stored: Array = np.ndarray(array.shape, array.dtype, self._segment, self._used)
        stored[...] = array
        self._used += array.nbytes
        return stored
