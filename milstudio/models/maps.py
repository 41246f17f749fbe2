"""One photo's saliency for each class."""

from dataclasses import dataclass

import numpy as np

from milstudio import features
from milstudio.arrays import Floats, Pixels
from milstudio.features import OUTSIDE, Parts


@dataclass(frozen=True, eq=False)
class Maps:
    parts: Parts
    probabilities: dict[int, Floats]  # by class, for each part

    def __contains__(self, class_id: int | None) -> bool:
        return class_id in self.probabilities

    def draw(self, class_id: int, size: tuple[int, int] | None = None) -> Pixels:
        """An 8-bit map, 255 for probability 1, at `size` (width, height) or at most 256 pixels a side."""
        return features.saliency_map(self.parts, self.probabilities[class_id], size)

    def at(self, class_id: int, x: float, y: float) -> float | None:
        """The probability at a point given as fractions of the width and height."""
        part = self.parts.part_at(x, y)
        return None if part is None else float(self.probabilities[class_id][part])

    def brightest(self, count: int) -> list[int]:
        """The classes that show most."""
        return sorted(self.probabilities, key=lambda key: -self.probabilities[key].max())[:count]

    def by_region(self, class_id: int) -> Floats:
        """The mean of a class's map over each region."""
        region_of = self.parts.region_of
        areas = np.bincount(self.parts.map.ravel(), minlength=OUTSIDE + 1)[: len(region_of)]
        return np.bincount(region_of, areas * self.probabilities[class_id]) / np.bincount(region_of, areas)
