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
_MOST_DIFFERENCE = 12  # between two copies at any coarse pixel, on a scale of 0 to 255
_SPECK = (8, 5)  # a fine pixel stands out if it differs by this much, plus this many times the usual
_MOST_STRETCH = 1.04
Pair = tuple[int, int, int]  # two rows, and the turn of the second


def duplicates(dataset: Dataset, store: PhotoStore, among: Sequence[int]) -> list[list[int]]:
    """Return the sets of copies that hold a photo of `among`, each as ids with the largest file first."""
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
    """A judge that tells copies from look-alikes by their pixels, never by their names.

    Its methods name a photo by its row in `photos`.
    """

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
        """Return whether the matching photos `a` and `b` unite their sets of copies, `ours` and `theirs`.

        No set may hold two frames of a camera, nor two pictures that only a small copy makes alike.
        """
        pairs = list(itertools.product(ours, theirs))
        if not all(itertools.starmap(self._agree, pairs)):
            return False
        if not turn and self._storage(a) == self._storage(b):
            return not self._are_frames(a, b)
        return not any(itertools.starmap(self._are_frames, pairs))

    def _closest(self, rows: Sequence[int]) -> set[Pair]:
        """Find further pairs among `rows` by finer sketches, which are tiny copies of the pictures.

        The usual sketch is the same for all the frames of a fixed camera.
        """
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
        """Return the thumbnails' RMS difference in brightness, or None if their shapes or contents differ."""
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
        """Return whether two photos are separate exposures, and so not copies.

        They are if they were taken at different times, or are stored alike and each has a noise of its own.
        """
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
    """Resize a picture to `size` and return it as YCbCr, (3, height, width), with the brightness first."""
    bands = Image.fromarray(np.ascontiguousarray(picture)).convert("YCbCr").split()
    return np.array([band.convert("F").resize(size, Image.Resampling.BILINEAR) for band in bands])
