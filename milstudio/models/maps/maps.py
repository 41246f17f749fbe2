"""One photo's saliency for each class."""

import enum
import functools
from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from milstudio import features
from milstudio.arrays import Floats, Pixels
from milstudio.features import Parts, Spot


class Painter(enum.Enum):
    """The method that is asked to draw a map."""

    BOTH = "Best map"  # in the shares that suit the photo
    CONMIL = "ConMIL"
    WITNESS = "WitnessMIL"  # if the method has it
    DISTANCE = "Distance from the background"  # if that is the only class


class Painting(NamedTuple):
    """One class's saliency map of one photo, with how it was made."""

    values: Floats  # (height, width), from 0 to 1
    conmil: float  # ConMIL's share of the map; the rest is WitnessMIL's
    chances: Floats | None = None  # for each pixel, WitnessMIL's chance that a peak there is no accident
    patch: float = 0.0  # the side of the patches that WitnessMIL has judged, in pixels


class Maps:
    """One photo's saliency maps, each painted when it is first asked for. Any thread may use them."""

    def __init__(
        self,
        parts: Parts,
        class_ids: Collection[int],
        paint: Callable[[int, Painter], Painting],
        painter: Painter = Painter.BOTH,
    ) -> None:
        self.parts, self.painter, self._class_ids, self._paint = parts, painter, class_ids, paint
        self._painting = functools.lru_cache(maxsize=8)(lambda class_id: paint(class_id, painter))

    @classmethod
    def dark(cls, parts: Parts) -> "Maps":
        """Return maps that hold no class, so that every map asked for is zero everywhere."""
        return cls(parts, (), lambda *_: Painting(np.zeros(parts.map.shape, np.float32), 1.0))

    def by(self, painter: Painter) -> "Maps":
        """Return the same photo's maps as another painter draws them. Maps by distance stay as they are."""
        return (
            self
            if self.painter in (painter, Painter.DISTANCE)
            else Maps(self.parts, self._class_ids, self._paint, painter)
        )

    def credit(self, class_id: int) -> str:
        """Return a text that names the methods which drew a class's map, with their shares if both did."""
        if class_id not in self:
            return "nobody"
        if self.painter is Painter.DISTANCE:
            return self.painter.value.lower()
        share = round(self._painting(class_id).conmil, 2)
        if share in (0, 1):
            return (Painter.CONMIL if share else Painter.WITNESS).value
        shares = sorted([(share, Painter.CONMIL.value), (1 - share, Painter.WITNESS.value)], reverse=True)
        return ", ".join(f"{name} {part:.0%}" for part, name in shares)

    def __contains__(self, class_id: int | None) -> bool:
        return class_id in self._class_ids

    def painting(self, class_id: int) -> Painting:
        """Return a class's map with how it was made. A class without a map is dark everywhere."""
        if class_id in self:
            return self._painting(class_id)
        return Painting(np.zeros(self.parts.map.shape, np.float32), 1.0)

    def values(self, class_id: int) -> Floats:
        """Return a class's map from 0 to 1, with shape (height, width) and at most 256 pixels a side."""
        return self.painting(class_id).values

    def draw(self, class_id: int, size: tuple[int, int] | None = None) -> Pixels:
        """Return a class's map in 8 bits, 255 for probability 1, enlarged to `size` (width, height)."""
        return features.saliency_map(self.values(class_id), size)

    def at(self, class_id: int, x: float, y: float) -> float | None:
        """Return a class's probability at a point given as fractions of the width and height.

        It is None where the photo has no part, as in a margin that is ignored.
        """
        if self.parts.part_at(x, y) is None:
            return None
        return float(self.values(class_id)[Spot(x, y).middle(self.parts.map.shape)])

    def by_region(self, class_id: int) -> Floats:
        """Return the mean of a class's map over each region, with shape (regions,)."""
        return self.parts.region_means(self.values(class_id))
