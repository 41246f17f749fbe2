"""What a photo is reduced to."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from milstudio.arrays import Array, Bools, Floats, Ints, Pixels

SKETCH_SIDE = 8
CELL_LEVELS = 7  # on each side of 0: four bits a value sort as well as eight
NOVELTY_GRID = (14, 20)  # rows and columns, over the photo without its margin
SIGHTING_SIDE = 896  # of the picture from which the second look at what has moved is cut
_ROUNDING = 1e-9
OUTSIDE = 255  # in a map of parts or regions: the ignored margin


class Spot(NamedTuple):
    """A point or a box: its middle and its size, in fractions of the photo's width and height."""

    x: float
    y: float
    width: float = 0.0
    height: float = 0.0

    @classmethod
    def between(cls, left: float, top: float, right: float, bottom: float) -> "Spot":
        """The part of this box that lies in the photo."""
        left, top, right, bottom = (min(max(float(edge), 0.0), 1.0) for edge in (left, top, right, bottom))
        return cls((left + right) / 2, (top + bottom) / 2, right - left, bottom - top)

    @property
    def edges(self) -> tuple[float, float, float, float]:
        """Left, top, right and bottom."""
        across, down = self.width / 2, self.height / 2
        return self.x - across, self.y - down, self.x + across, self.y + down

    def holds(self, other: "Spot") -> bool:
        across, down = abs(other.x - self.x) + other.width / 2, abs(other.y - self.y) + other.height / 2
        return across <= self.width / 2 + _ROUNDING and down <= self.height / 2 + _ROUNDING

    def middle(self, shape: tuple[int, ...]) -> tuple[int, int]:
        """Its row and column in an array that spans the photo."""
        return min(int(self.y * shape[0]), shape[0] - 1), min(int(self.x * shape[1]), shape[1] - 1)

    def covers(self, shape: tuple[int, ...]) -> Bools:
        """The elements of such an array whose middles it holds, and always the one at its own middle."""
        y, x = ((np.arange(side) + 0.5) / side for side in shape)
        inside = np.outer(np.abs(y - self.y) <= self.height / 2, np.abs(x - self.x) <= self.width / 2)
        inside[self.middle(shape)] = True
        return inside


@dataclass(frozen=True, eq=False)
class Cells:
    """A photo's patch tokens, reduced so that a rare thing keeps an instance of its own."""

    codes: Array  # (cells, d / 2) uint8: the direction of the mean token, two values a byte
    sizes: Ints  # (cells,): the patches in each
    attention: Floats  # (cells,): of the CLS token, where 1 is the photo's mean
    grid: Pixels  # (rows, columns): each patch's cell. It spans the photo without its margin.

    @property
    def features(self) -> Floats:
        """Shape (cells, d), at unit length."""
        return cell_vectors(self.codes)


def cell_vectors(codes: Array) -> Floats:
    """The unit vectors that some cells' `codes` stand for."""
    rows = (np.hstack([codes >> 4, codes & 15]).view(np.int8) - np.int8(CELL_LEVELS)).astype(np.float32)
    rows /= np.sqrt(np.maximum(np.einsum("ij,ij->i", rows, rows), 1))[:, None]
    return rows


@dataclass(frozen=True, eq=False)
class Sighting:
    """What a fixed camera's frame shows that its companions do not. Its arrays are at half precision."""

    presence: Floats  # (2,): the logit that something is there, in this frame and in its burst's best
    look: Floats  # (2 d,), at unit length: the network's view of the crop around it
    pooled: Floats  # the same, over the burst
    novelty: Floats  # `NOVELTY_GRID`: above 0 where something is more likely there than not

    @staticmethod
    def shapes(width: int) -> dict[str, tuple[int, ...]]:
        """Of each field, for tokens of this `width`."""
        return {"presence": (2,), "look": (2 * width,), "pooled": (2 * width,), "novelty": NOVELTY_GRID}


@dataclass(frozen=True, eq=False)
class Regions:
    """All that the learners need of a photo: one row of the instance table."""

    features: Floats  # (regions, d), half precision
    whole: Floats  # (d,): the same kind of features for the whole photo
    importance: Floats  # (regions,): how much each says about the photo's class
    objectness: Floats  # (regions,), 0 to 1: how little each looks like background
    sketch: Floats  # a tiny unit-length copy of the picture, for finding near-copies
    views: tuple[
        Floats, ...
    ] = ()  # each (d,): further descriptions of the whole photo, such as a second look
    cells: Cells | None = None
    embedding: Floats | None = None  # with words: the photo among the texts. It is stored apart.
    sighting: Sighting | None = None

    @property
    def arrays(self) -> tuple[Floats, ...]:
        """Those at half precision, in the order in which they are stored."""
        return self.features, self.whole, self.importance, self.objectness, self.sketch, *self.views


@dataclass(frozen=True, eq=False)
class Superpixels:
    """The finest cut, on which the maps of small objects are painted."""

    map: Ints  # (height, width) of the photo without its margin: each pixel's superpixel
    colours: Floats  # (superpixels, 3)

    def means(self, values: Floats) -> Floats:
        """Of (height, width) `values`, over each superpixel."""
        return np.bincount(self.map.ravel(), values.ravel()) / np.bincount(self.map.ravel())


@dataclass(frozen=True, eq=False)
class Parts:
    """The finer cut that saliency is drawn on. Loaded only for the photos on show."""

    map: Pixels  # (height, width): each pixel's part, or OUTSIDE
    region_of: Ints  # for each part
    codes: Array  # (parts, d) int8: the features, in units of `steps`
    steps: Floats  # (parts,)
    superpixels: Superpixels | None = None  # of features that have cells

    @property
    def window(self) -> tuple[slice, slice]:
        """The rows and columns of `map` that the margin leaves."""
        rows, columns = (np.flatnonzero((self.map != OUTSIDE).any(axis=axis)) for axis in (1, 0))
        return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)

    @property
    def is_cut(self) -> bool:
        """Whether a margin or a printed strip is ignored."""
        return OUTSIDE in (self.map[0, 0], self.map[-1, -1])

    def within_window(self, spot: Spot) -> Spot | None:
        """The same place in fractions of `window`, or None if its middle is in the margin."""
        if self.part_at(spot.x, spot.y) is None:
            return None
        (rows, columns), (height, width) = self.window, self.map.shape
        across, down = width / (columns.stop - columns.start), height / (rows.stop - rows.start)
        x, y = (spot.x - columns.start / width) * across, (spot.y - rows.start / height) * down
        return Spot(max(x, 0), max(y, 0), spot.width * across, spot.height * down)

    @property
    def features(self) -> Floats:
        return self.codes * self.steps[:, None]

    @property
    def region_map(self) -> Pixels:
        return self.paint(self.region_of, OUTSIDE).astype(np.uint8)

    def paint(self, values: Array, outside: float = 0) -> Array:
        """Give each pixel its part's value."""
        table = np.full(OUTSIDE + 1, outside, values.dtype)
        table[: len(values)] = values
        return table[self.map]

    def region_means(self, plane: Array) -> Floats:
        """The mean over each region of a plane that has the shape of `map`."""
        window = self.window
        regions = self.region_map[window].ravel()
        return np.bincount(regions, plane[window].ravel()) / np.bincount(regions)

    def part_at(self, x: float, y: float) -> int | None:
        """The part at a point given as fractions of the width and height."""
        height, width = self.map.shape
        if not (0 <= x <= 1 and 0 <= y <= 1):
            return None
        part = int(self.map[min(int(y * height), height - 1), min(int(x * width), width - 1)])
        return None if part == OUTSIDE else part

    def region_at(self, x: float, y: float) -> int | None:
        part = self.part_at(x, y)
        return None if part is None else int(self.region_of[part])


@dataclass(frozen=True, eq=False)
class Analysis:
    regions: Regions
    parts: Parts

    def with_embedding(self, embedding: Floats | None) -> "Analysis":
        return replace(self, regions=replace(self.regions, embedding=embedding))

    def with_sighting(self, sighting: Sighting | None) -> "Analysis":
        return replace(self, regions=replace(self.regions, sighting=sighting))
