"""The records that a photo is reduced to: its regions, parts, cells and sighting, and places in it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from milstudio.arrays import Array, Bools, Floats, Ints, Pixels

SKETCH_SIDE = 8  # in pixels, of `Regions.sketch`
CELL_LEVELS = 7  # of a cell's code on each side of 0: four bits a value sort as well as eight
NOVELTY_GRID = (14, 20)  # rows and columns, over the photo without its margin
SIGHTING_SIDE = 896  # the long side of the picture from which the crop around what has moved is cut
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
        """Make a spot from a box's edges, clipped to the photo."""
        left, top, right, bottom = (min(max(float(edge), 0.0), 1.0) for edge in (left, top, right, bottom))
        return cls((left + right) / 2, (top + bottom) / 2, right - left, bottom - top)

    @property
    def edges(self) -> tuple[float, float, float, float]:
        """The left, top, right and bottom edges, in fractions of the photo."""
        across, down = self.width / 2, self.height / 2
        return self.x - across, self.y - down, self.x + across, self.y + down

    def holds(self, other: "Spot") -> bool:
        """Tell whether the `other` spot lies wholly within this one."""
        across, down = abs(other.x - self.x) + other.width / 2, abs(other.y - self.y) + other.height / 2
        return across <= self.width / 2 + _ROUNDING and down <= self.height / 2 + _ROUNDING

    def middle(self, shape: tuple[int, ...]) -> tuple[int, int]:
        """Return the row and column of the spot's middle in an array of this shape that spans the photo."""
        return min(int(self.y * shape[0]), shape[0] - 1), min(int(self.x * shape[1]), shape[1] - 1)

    def covers(self, shape: tuple[int, ...]) -> Bools:
        """Mark the elements whose middles lie in the spot, in an array of this shape that spans the photo.

        The element at the spot's own middle is always marked.
        """
        y, x = ((np.arange(side) + 0.5) / side for side in shape)
        inside = np.outer(np.abs(y - self.y) <= self.height / 2, np.abs(x - self.x) <= self.width / 2)
        inside[self.middle(shape)] = True
        return inside


@dataclass(frozen=True, eq=False)
class Cells:
    """A photo's patches, grouped by likeness into cells so that a rare thing keeps an instance of its own."""

    codes: Array  # (cells, d / 2) uint8: the direction of the mean token, two values a byte
    sizes: Ints  # (cells,): the number of patches in each
    attention: Floats  # (cells,): how much the network's CLS token attends to each; 1 is the photo's mean
    grid: Pixels  # (rows, columns): each patch's cell. It spans the photo without its margin.

    @property
    def features(self) -> Floats:
        """The feature vector of each cell, (cells, d) at unit length."""
        return cell_vectors(self.codes)


def cell_vectors(codes: Array) -> Floats:
    """Decode some cells' four-bit `codes` (cells, d / 2) into unit vectors (cells, d)."""
    rows = (np.hstack([codes >> 4, codes & 15]).view(np.int8) - np.int8(CELL_LEVELS)).astype(np.float32)
    rows /= np.sqrt(np.maximum(np.einsum("ij,ij->i", rows, rows), 1))[:, None]
    return rows


@dataclass(frozen=True, eq=False)
class Sighting:
    """What one frame of a fixed camera shows that its companions, other frames of the same scene, do not.

    Its arrays are at half precision.
    """

    presence: Floats  # (2,): the logit that something is there, in this frame and in its burst's best
    look: Floats  # (2 d,), at unit length: the network's view of the crop around it
    pooled: Floats  # (2 d,): `look`, blended with the looks of the burst's other frames
    novelty: Floats  # `NOVELTY_GRID`: above 0 where something is more likely there than not

    @staticmethod
    def shapes(width: int) -> dict[str, tuple[int, ...]]:
        """Return the shape of each field by name, for a network whose tokens have this `width`."""
        return {"presence": (2,), "look": (2 * width,), "pooled": (2 * width,), "novelty": NOVELTY_GRID}


@dataclass(frozen=True, eq=False)
class Regions:
    """All that the learners need of a photo: one row of the instance table."""

    features: Floats  # (regions, d), half precision
    whole: Floats  # (d,): the same kind of features for the whole photo
    importance: Floats  # (regions,): how much each says about the photo's class
    objectness: Floats  # (regions,), 0 to 1: how little each looks like background
    sketch: Floats  # a tiny unit-length copy of the picture, for finding near-copies
    views: tuple[Floats, ...] = ()  # each (d,): further features of the whole photo, such as a second look
    cells: Cells | None = None
    embedding: Floats | None = None  # compared with texts if words are on. It is stored apart.
    sighting: Sighting | None = None

    @property
    def arrays(self) -> tuple[Floats, ...]:
        """The half-precision arrays, in the order in which they are stored."""
        return self.features, self.whole, self.importance, self.objectness, self.sketch, *self.views


@dataclass(frozen=True, eq=False)
class Superpixels:
    """The finest cut of a photo, on which the maps of small objects are painted."""

    map: Ints  # (height, width) of the photo without its margin: each pixel's superpixel
    colours: Floats  # (superpixels, 3): the mean of each, as from `mean_colours`

    def means(self, values: Floats) -> Floats:
        """Average per-pixel `values` (height, width) over each superpixel."""
        return np.bincount(self.map.ravel(), values.ravel()) / np.bincount(self.map.ravel())


@dataclass(frozen=True, eq=False)
class Parts:
    """The pieces of a photo, finer than its regions, that saliency maps are drawn on.

    They are loaded only for the photos on show.
    """

    map: Pixels  # (height, width): each pixel's part, or OUTSIDE
    region_of: Ints  # (parts,): the region that each lies in
    codes: Array  # (parts, d) int8: the features, in units of `steps`
    steps: Floats  # (parts,): what one unit of each part's codes is worth
    superpixels: Superpixels | None = None  # only with feature sets that have cells

    @property
    def window(self) -> tuple[slice, slice]:
        """The slices of rows and columns of `map` that lie inside the ignored margin."""
        rows, columns = (np.flatnonzero((self.map != OUTSIDE).any(axis=axis)) for axis in (1, 0))
        return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)

    @property
    def is_cut(self) -> bool:
        """Whether a margin or a printed strip of the photo is ignored."""
        return OUTSIDE in (self.map[0, 0], self.map[-1, -1])

    def within_window(self, spot: Spot) -> Spot | None:
        """Convert a spot from fractions of the photo to fractions of `window`.

        Returns None if its middle is in the margin.
        """
        if self.part_at(spot.x, spot.y) is None:
            return None
        (rows, columns), (height, width) = self.window, self.map.shape
        across, down = width / (columns.stop - columns.start), height / (rows.stop - rows.start)
        x, y = (spot.x - columns.start / width) * across, (spot.y - rows.start / height) * down
        return Spot(max(x, 0), max(y, 0), spot.width * across, spot.height * down)

    @property
    def features(self) -> Floats:
        """The feature vector of each part, (parts, d), decoded from `codes`."""
        return self.codes * self.steps[:, None]

    @property
    def region_map(self) -> Pixels:
        """Each pixel's region, (height, width), with `OUTSIDE` in the margin."""
        return self.paint(self.region_of, OUTSIDE).astype(np.uint8)

    def paint(self, values: Array, outside: float = 0) -> Array:
        """Make a (height, width) map in which each pixel has its part's value, and the margin `outside`."""
        table = np.full(OUTSIDE + 1, outside, values.dtype)
        table[: len(values)] = values
        return table[self.map]

    def region_means(self, plane: Array) -> Floats:
        """Average a plane that has the shape of `map` over each region."""
        window = self.window
        regions = self.region_map[window].ravel()
        return np.bincount(regions, plane[window].ravel()) / np.bincount(regions)

    def part_at(self, x: float, y: float) -> int | None:
        """Return the part at a point in fractions of the photo, or None in the margin or beyond the photo."""
        height, width = self.map.shape
        if not (0 <= x <= 1 and 0 <= y <= 1):
            return None
        part = int(self.map[min(int(y * height), height - 1), min(int(x * width), width - 1)])
        return None if part == OUTSIDE else part

    def region_at(self, x: float, y: float) -> int | None:
        """Return the region at a point in fractions of the photo, or None where `part_at` finds no part."""
        part = self.part_at(x, y)
        return None if part is None else int(self.region_of[part])


@dataclass(frozen=True, eq=False)
class Analysis:
    """All that is computed from one photo: its regions for the learners, and its parts for the maps."""

    regions: Regions
    parts: Parts

    def with_embedding(self, embedding: Floats | None) -> "Analysis":
        return replace(self, regions=replace(self.regions, embedding=embedding))

    def with_sighting(self, sighting: Sighting | None) -> "Analysis":
        return replace(self, regions=replace(self.regions, sighting=sighting))
