"""What a photo is reduced to, and the settings that decide it. Quick to import."""

from dataclasses import dataclass

import numpy as np

from milstudio.arrays import Array, Floats, Ints, Pixels
from milstudio.errors import InputError

KINDS = ("deep", "classic")
FEATURE_COUNTS = {"deep": 384, "classic": 191}
#: Raise it when a photo's regions or features change. Caches are then rebuilt.
ALGORITHM_VERSION = 1
MOST_REGIONS = 32
MOST_MARGIN = 45
SKETCH_SIDE = 8
OUTSIDE = 255  # in a map of parts or regions: the ignored margin


@dataclass(frozen=True)
class FeatureSettings:
    kind: str = "deep"
    regions: int = 12
    margin: tuple[int, int, int, int] = (0, 0, 0, 0)  # percent ignored: top, bottom, left, right

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise InputError(f"features must be one of {KINDS}, not {self.kind!r}")
        if not isinstance(self.regions, int) or not 1 <= self.regions <= MOST_REGIONS:
            raise InputError(f"a photo can have 1 to {MOST_REGIONS} regions, not {self.regions!r}")
        if len(self.margin) != 4 or not all(
            isinstance(m, int) and 0 <= m <= MOST_MARGIN for m in self.margin
        ):
            raise InputError(f"a margin is four percentages from 0 to {MOST_MARGIN}")

    @property
    def key(self) -> str:
        return f"{self.kind}{ALGORITHM_VERSION}-{self.regions}-{'.'.join(map(str, self.margin))}"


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
