"""What a photo is reduced to."""

from dataclasses import dataclass

import numpy as np

from milstudio.arrays import Array, Floats, Ints, Pixels

MAP_SIDE = 256  # the long side of the picture that is segmented
SKETCH_SIDE = 8
OUTSIDE = 255  # in a map of parts or regions: the ignored margin


@dataclass(frozen=True, eq=False)
class Regions:
    """All that the learners need of a photo. Small enough to keep for every photo."""

    features: Floats  # (regions, d), half precision
    whole: Floats  # (d,): the same kind of features for the whole photo
    importance: Floats  # (regions,): how much each says about the photo's class
    objectness: Floats  # (regions,), 0 to 1: how little each looks like background
    sketch: Floats  # a tiny unit-length copy of the picture, for finding near-copies


@dataclass(frozen=True, eq=False)
class Parts:
    """The finer cut that saliency is drawn on. Loaded only for the photos on show."""

    map: Pixels  # (height, width): each pixel's part, or OUTSIDE
    region_of: Ints  # for each part
    codes: Array  # (parts, d) int8: the features, in units of `steps`
    steps: Floats  # (parts,)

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
