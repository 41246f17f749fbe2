"""One photo's saliency for each class."""

import functools
from collections.abc import Callable, Collection, Mapping

import numpy as np

from milstudio import features
from milstudio.arrays import Floats, Pixels
from milstudio.features import Parts, Spot


class Maps:
    """A map is painted when it is first asked for. For any thread."""

    def __init__(
        self,
        parts: Parts,
        class_ids: Collection[int],
        paint: Callable[[int], Floats],
        strengths: Callable[[], Mapping[int, float]],
    ) -> None:
        """`paint` gives a class's map for each pixel, and `strengths` roughly how bright each is."""
        self.parts, self._class_ids, self._strengths = parts, class_ids, strengths
        self._paint = functools.lru_cache(maxsize=8)(paint)

    @classmethod
    def dark(cls, parts: Parts) -> "Maps":
        """Of no class."""
        return cls(parts, (), dict[int, Floats]().__getitem__, dict)

    def __contains__(self, class_id: int | None) -> bool:
        return class_id in self._class_ids

    def values(self, class_id: int) -> Floats:
        """From 0 to 1, at most 256 pixels a side. A class without a map is dark everywhere."""
        return self._paint(class_id) if class_id in self else np.zeros(self.parts.map.shape, np.float32)

    def draw(self, class_id: int, size: tuple[int, int] | None = None) -> Pixels:
        """An 8-bit map, 255 for probability 1, enlarged to `size` (width, height)."""
        return features.saliency_map(self.values(class_id), size)

    def at(self, class_id: int, x: float, y: float) -> float | None:
        """The probability at a point given as fractions of the width and height."""
        if self.parts.part_at(x, y) is None:
            return None
        return float(self.values(class_id)[Spot(x, y).middle(self.parts.map.shape)])

    def brightest(self, count: int) -> list[int]:
        """The classes that show most."""
        strengths = self._strengths()
        return sorted(strengths, key=lambda key: -strengths[key])[:count]

    def by_region(self, class_id: int) -> Floats:
        """The mean of a class's map over each region."""
        return self.parts.region_means(self.values(class_id))
