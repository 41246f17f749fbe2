"""Group a photo's patches into cells that look alike, and find the place that deserves a second look."""

import numpy as np
from scipy import ndimage

from milstudio.arrays import Bools, Floats, Pixels
from milstudio.features.regions import CELL_LEVELS, Cells
from milstudio.features.segmentation import membership

_LOOK_LEVEL = 0.25  # a blob of attention ends this far up from the mean to the peak
_LOOK_MARGIN = 1.25  # a crop's side over its blob's, which leaves some ground around the object
_LEAST_LOOK = 0.25  # the smallest crop, as a share of the long side: a closer look only enlarges pixels


def find_cells(patches: Floats, contents: Floats, attention: Floats, count: int) -> Cells:
    """Group the patches into at most `count` cells, each patch with the seed that it resembles most.

    Seeds are chosen farthest first, starting from the least usual patch, since merging by area would dissolve
    a small object in its ground. `patches` is (rows * columns, d), at unit length, and `attention` is (rows,
    columns). A cell holds the mean of its patches' `contents`.
    """
    nearest, cell_of = np.full(len(patches), -np.inf, np.float32), np.zeros(len(patches), np.int64)
    seed = int((patches @ patches.mean(axis=0)).argmin())
    for cell in range(count):
        likeness = patches @ patches[seed]
        cell_of[likeness > nearest] = cell
        nearest = np.maximum(nearest, likeness)
        seed = int(nearest.argmin())
    cell_of = np.unique(cell_of, return_inverse=True)[1]  # equal patches can leave a cell empty
    members = membership(cell_of).astype(np.float32)
    sizes, sums = members.sum(axis=1), members @ contents
    levels = np.round(CELL_LEVELS * sums / np.abs(sums).max(axis=1, keepdims=True)) + CELL_LEVELS
    high, low = np.hsplit(levels.astype(np.uint8), 2)
    return Cells(
        high << 4 | low,
        sizes.astype(np.uint16),
        (members @ (attention.ravel() / attention.mean()) / sizes).astype(np.float32),
        cell_of.astype(np.uint8).reshape(attention.shape),
    )


def second_look(picture: Pixels, attention: Floats) -> Pixels:
    """Crop the square around the strongest blob of `attention` (rows, columns), for a closer look."""
    smooth = ndimage.gaussian_filter(attention, 1.0)
    level = min(smooth.mean() + _LOOK_LEVEL * (smooth.max() - smooth.mean()), smooth.max())
    blobs, _ = ndimage.label(smooth >= level)
    return square_around(picture, blobs == 1 + np.bincount(blobs.ravel(), smooth.ravel())[1:].argmax())


def square_around(picture: Pixels, blob: Bools) -> Pixels:
    """Crop a square of the picture, with some margin, around `blob`, a mask on a grid that spans it."""
    ((rows, columns),), (height, width) = ndimage.find_objects(blob.astype(np.int8)), picture.shape[:2]
    top, bottom = np.array([rows.start, rows.stop]) * height / blob.shape[0]
    left, right = np.array([columns.start, columns.stop]) * width / blob.shape[1]
    side = max(_LOOK_MARGIN * max(bottom - top, right - left), _LEAST_LOOK * max(height, width))

    def span(middle: float, length: int) -> slice:
        size = max(1, min(round(side), length))
        start = min(max(round(middle - size / 2), 0), length - size)
        return slice(start, start + size)

    return np.ascontiguousarray(picture[span((top + bottom) / 2, height), span((left + right) / 2, width)])
