"""List the copies of each picture: identical, saved again, resized, mirrored and turned."""

import contextlib
import functools
import itertools
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import scipy
from PIL import Image

from milstudio.arrays import Floats, Pixels, unit_length
from milstudio.errors import PhotoError
from milstudio.media import is_saved_again, storage
from milstudio.models import Dataset, Likeness
from milstudio.models.bursts.copies import TURNS, Copies, find_copies, turned
from milstudio.project import Photo, by_name
from milstudio.store import PhotoStore
from milstudio.work import stage, tracked

_FINE_SKETCH = 16  # pixels a side: enough noise is left to tell which still frame was copied
_COARSE, _FINE = 8, 4  # times smaller than the smaller thumbnail, when two are compared
_MOST_DIFFERENCE = 12  # of any coarse pixel, from 0 to 255
_SPECK = (8, 5)  # a fine pixel stands out if it differs by this much, plus this many times the usual
_MOST_STRETCH = 1.04
Pair = tuple[int, int, int]  # two rows, and the turn of the second


def duplicates(dataset: Dataset, store: PhotoStore, among: Sequence[int]) -> list[list[int]]:
    """Each set of copies that holds one of the photos `among`, the largest file first."""
    photos = [photo for photo in by_name(dataset.state.own_photos()) if photo.id in dataset.frames]
    if not photos:
        return []
    likeness = Likeness(dataset, [photo.id for photo in photos])
    identical = likeness.identical()
    firsts = np.unique(identical, return_index=True)[1][identical].tolist()
    judge, joined = _Judge(photos, store), scipy.cluster.hierarchy.DisjointSet(firsts)
    with stage(0, 0.7):
        pairs = judge.matches(likeness.copies(), firsts)
    with stage(0.7, 1):
        for a, b, turn in tracked(pairs):
            with contextlib.suppress(PhotoError):  # its file has gone
                if not joined.connected(a, b) and judge.may_join(
                    a, b, turn, joined.subset(a), joined.subset(b)
                ):
                    joined.merge(a, b)
    sets, wanted = defaultdict(list), set(among)
    for photo, first in zip(photos, firsts, strict=True):
        sets[joined[first]].append(photo)
    ordered = ([p.id for p in sorted(copies, key=lambda photo: -photo.size)] for copies in sets.values())
    return [copies for copies in ordered if len(copies) > 1 and not wanted.isdisjoint(copies)]


class _Judge:
    """Tells copies from look-alikes by their pixels. Names count for nothing."""

    def __init__(self, photos: Sequence[Photo], store: PhotoStore) -> None:
        self._photos, self._root = photos, store.root
        self._thumbnail = functools.lru_cache(256)(lambda row: store.thumbnail(photos[row]))
        self._storage = functools.cache(lambda row: storage(store.root / photos[row].path))
        self._saved_again = functools.cache(self._is_saved_again)

    def matches(self, found: Copies, firsts: Sequence[int]) -> list[Pair]:
        """The pairs whose thumbnails agree, the closest first, so that a still frame's copy joins that frame.

        `firsts` has for each row the one that stands for all that are identical to it.
        """
        pairs = {(firsts[a], firsts[b], turn) for a, b, turn in np.stack(found[:3], axis=1).tolist()}
        pairs |= self._closest(sorted({row for a, b, _ in pairs for row in (a, b)}))
        differences = {}
        for a, b, turn in tracked(sorted(pairs)):
            with contextlib.suppress(PhotoError):
                if a != b and (difference := self._difference(a, b, turn)) is not None:
                    differences[a, b, turn] = difference
        return sorted(differences, key=differences.__getitem__)

    def may_join(self, a: int, b: int, turn: int, ours: set[int], theirs: set[int]) -> bool:
        """Whether a matching pair's sets of copies are one set.

        None holds two frames of a camera, nor two pictures that only a small copy makes alike.
        """
        pairs = list(itertools.product(ours, theirs))
        if not all(itertools.starmap(self._agree, pairs)):
            return False
        if not turn and self._storage(a) == self._storage(b):
            return not self._are_frames(a, b)
        return not any(itertools.starmap(self._are_frames, pairs))

    def _closest(self, rows: Sequence[int]) -> set[Pair]:
        """A fixed camera's frames all have the same sketch, so search among them with finer ones."""
        sketches = {}
        for row in tracked(rows):
            with contextlib.suppress(PhotoError):
                sketch = _shrunk(self._thumbnail(row), (_FINE_SKETCH, _FINE_SKETCH))[0]
                sketches[row] = (sketch - sketch.mean()).ravel()
        if not sketches:
            return set()
        found, read = find_copies(unit_length(np.array([*sketches.values()])), _FINE_SKETCH), [*sketches]
        return {(read[a], read[b], turn) for a, b, turn in np.stack(found[:3], axis=1).tolist()}

    def _difference(self, a: int, b: int, turn: int) -> float | None:
        """The thumbnails' usual difference, or None if one shows something that the other does not."""
        ours, theirs = self._thumbnail(a), turned(self._thumbnail(b), turn)
        stretch = ours.shape[0] * theirs.shape[1] / (ours.shape[1] * theirs.shape[0])
        if max(stretch, 1 / stretch) >= _MOST_STRETCH:
            return None
        height, width = map(min, ours.shape[:2], theirs.shape[:2])
        sizes = ((max(1, width // times), max(1, height // times)) for times in (_COARSE, _FINE))
        coarse, fine = (np.abs(_shrunk(ours, size) - _shrunk(theirs, size)) for size in sizes)
        usual = float(np.sqrt(np.square(fine[0]).mean()))
        agree = coarse.max() < _MOST_DIFFERENCE and fine[0].max() < _SPECK[0] + _SPECK[1] * usual
        return usual if agree else None

    def _agree(self, a: int, b: int) -> bool:
        return any(self._difference(a, b, turn) is not None for turn in range(TURNS))

    def _are_frames(self, a: int, b: int) -> bool:
        """Frames were taken at different times, or are stored alike and each have a noise of their own."""
        first, second = self._photos[a].captured, self._photos[b].captured
        if first and second and first != second:
            return True
        if self._storage(a) != self._storage(b) or self._difference(a, b, 0) is None:
            return False
        return not self._saved_again(*sorted((a, b)))

    def _is_saved_again(self, a: int, b: int) -> bool:
        paths = (self._root / self._photos[row].path for row in (a, b))
        return self._storage(a).kind == "JPEG" and is_saved_again(*paths)


def _shrunk(picture: Pixels, size: tuple[int, int]) -> Floats:
    """Shape (3, height, width): the brightness, then the colour."""
    bands = Image.fromarray(np.ascontiguousarray(picture)).convert("YCbCr").split()
    return np.array([band.convert("F").resize(size, Image.Resampling.BILINEAR) for band in bands])
