"""Measure how much of one picture's texture is in the same place in another.

Texture is brightness that changes in two directions at once: the smaller eigenvalue of the structure
tensor. A plain ground has none, and an outline, which different specimens may share, has little.
"""

import contextlib
import functools
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from milstudio.arrays import Floats, Pixels
from milstudio.errors import PhotoError
from milstudio.models.bursts.copies import turned
from milstudio.project import Photo
from milstudio.work import checkpoint

_SIZE = (128, 80)  # of the grey pictures that are compared
_TILES = (32, 20)
_STRIP = 10  # more rows, left out at the top and the bottom, since what a camera prints there always stays
_FAINTEST = 0.2  # grey levels a pixel; a fainter texture is noise
_STRONGEST = 4.0  # a stronger one weighs no more, so that an animal does not outweigh a dim scene
_LEAST_CORRELATION = 0.6  # of a tile that stays
_LEAST_SHARE = 0.4
_LEAST_AREA = 1 / 3  # the glints of specimens from one mould cover less
_NEARLY_ALL = 0.8
_MOST_REMEMBERED = 250_000  # pairs


class Staying(NamedTuple):
    """How much texture is in the same place in two pictures."""

    share: float  # the share of all their texture, weighted by its strength
    area: float  # the share of the picture that it covers

    @property
    def is_scene(self) -> bool:
        """Whether the pictures show one scene, though something may have moved through it."""
        return self.share > _LEAST_SHARE and self.area > _LEAST_AREA

    @property
    def is_picture(self) -> bool:
        """Whether the pictures show one scene, or agree in the one thing that there is to see."""
        return self.is_scene or self.share > _NEARLY_ALL


_remembered: dict[tuple[str, str, int], Staying] = {}  # by the photos' digests, as every fit asks again


class Textures:
    """Compares photos by their thumbnails."""

    def __init__(self, thumbnail: Callable[[int], Pixels] | None) -> None:
        self._thumbnail = thumbnail
        self._grey = functools.lru_cache(32)(self._read)

    def staying(self, first: Photo, second: Photo, turn: int = 0) -> Staying:
        """Measure the texture that the first photo shares with the second, `turned` and if need be aligned.

        Nothing is shared if either cannot be read.
        """
        key = first.digest or "", second.digest or "", turn
        if (found := _remembered.get(key)) is None:
            checkpoint()
            ours, theirs = self._grey(first.id, 0), self._grey(second.id, turn)
            if ours is None or theirs is None:
                return Staying(0, 0)
            if not (found := _staying(ours, theirs)).is_scene:
                found = max(found, _staying(ours, _aligned(theirs, ours)))
            if len(_remembered) >= _MOST_REMEMBERED:
                _remembered.clear()
            if first.digest and second.digest:
                _remembered[key] = found
        return found

    def is_unmoved(self, first: Photo, second: Photo) -> bool:
        """Return whether two different pictures show one scene unaligned, as a fixed camera's do."""
        checkpoint()
        ours, theirs = self._grey(first.id, 0), self._grey(second.id, 0)
        if ours is None or theirs is None or np.array_equal(ours, theirs):
            return False
        return _staying(ours, theirs).is_scene

    def _read(self, photo: int, turn: int) -> Floats | None:
        with contextlib.suppress(PhotoError):
            return _grey(turned(self._thumbnail(photo), turn)) if self._thumbnail else None
        return None


def _grey(picture: Pixels) -> Floats:
    grey = cv2.cvtColor(np.ascontiguousarray(picture), cv2.COLOR_RGB2GRAY).astype(np.float32)
    size = _SIZE[0], _SIZE[1] + 2 * _STRIP
    method = cv2.INTER_AREA if len(grey) >= size[1] else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(grey, size, interpolation=method)[_STRIP:-_STRIP], np.float32)


def _staying(first: Floats, second: Floats) -> Staying:
    ours, theirs = _gradients(first), _gradients(second)
    strengths = np.sqrt(np.abs([_texture(*ours, *ours), _texture(*theirs, *theirs)]))
    weights = np.clip(strengths.max(axis=0) - _FAINTEST, 0, _STRONGEST)
    stays = (_texture(*ours, *theirs) > _LEAST_CORRELATION * strengths.prod(axis=0)) & (weights > 0)
    return Staying(float(weights[stays].sum() / weights.sum()) if weights.any() else 1, float(stays.mean()))


def _gradients(grey: Floats) -> Floats:
    """Return the gradients across and down, in grey levels a pixel, with shape (2, rows, columns)."""
    return np.array([cv2.Sobel(grey, -1, 1, 0), cv2.Sobel(grey, -1, 0, 1)], np.float32) / 8


def _texture(ax: Floats, ay: Floats, bx: Floats, by: Floats) -> Floats:
    """Return, for each tile, the smaller eigenvalue of the tensor of two pictures' joint gradients."""
    xx, xy, yy = (
        cv2.resize(product, _TILES, interpolation=cv2.INTER_AREA)
        for product in (ax * bx, (ax * by + ay * bx) / 2, ay * by)
    )
    return (xx + yy) / 2 - np.hypot((xx - yy) / 2, xy)


def _aligned(moved: Floats, fixed: Floats) -> Floats:
    """Undo the shift and the slight turn of a camera that is held in the hand."""
    window = cv2.createHanningWindow(_SIZE, cv2.CV_32F)
    (x, y), _ = cv2.phaseCorrelate(fixed * window, moved * window)
    motion = np.array([[1, 0, x], [0, 1, y]], np.float32)
    with contextlib.suppress(cv2.error):  # raised for pictures that have nothing in common
        steps = cv2.TERM_CRITERIA_COUNT, 5, 0
        motion[:] = cv2.findTransformECC(fixed, moved, motion.copy(), cv2.MOTION_EUCLIDEAN, steps)[1]
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(moved, motion, _SIZE, flags=flags, borderMode=cv2.BORDER_REPLICATE))
