"""Lay overlapping tiles over a picture at some zoom. It imports nothing slow."""

import itertools
import math
from dataclasses import dataclass
from typing import NamedTuple

from milstudio.features.backbones.table import PATCH
from milstudio.features.regions import Spot

MOST_TILES = 2000  # of one picture at one zoom
_TILE = 37  # patches a side, as the network was trained
_OVERLAP = 2  # patches on each inner side, which only give context to the others


class Span(NamedTuple):
    """The rows or columns of patches that a tile reads, and those among them that it answers for."""

    read: range
    own: range

    @property
    def inner(self) -> slice:
        """The patches of `own` as a slice, counted from the tile's edge."""
        return slice(self.own.start - self.read.start, self.own.stop - self.read.start)


class Tile(NamedTuple):
    """A piece of a picture that the network reads at once. It overlaps its neighbours, for context."""

    tiling: "Tiling"
    rows: Span
    columns: Span

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and columns of patches that the tile reads."""
        return len(self.rows.read), len(self.columns.read)

    @property
    def window(self) -> Spot:
        """The box of the picture that the tile reads, with the overlap."""
        return self.tiling.place(self.rows.read, self.columns.read)

    @property
    def own(self) -> Spot:
        """The box of the picture that this tile alone answers for."""
        return self.tiling.place(self.rows.own, self.columns.own)


@dataclass(frozen=True)
class Tiling:
    """The division of a picture, at one zoom, into patches and tiles. `len` gives the number of tiles."""

    size: tuple[int, int]  # the upright original's width and height
    level: int  # of zoom: 0 is the original's size, and each further level enlarges by √2

    @property
    def zoom(self) -> float:
        return float(2 ** (self.level / 2))

    @property
    def grid(self) -> tuple[int, int]:
        """The numbers of rows and columns of patches over the whole zoomed picture."""
        columns, rows = (max(1, round(side * self.zoom / PATCH)) for side in self.size)
        return rows, columns

    def __len__(self) -> int:
        return math.prod(map(_count, self.grid))

    def tiles(self) -> list[Tile]:
        return [Tile(self, *spans) for spans in itertools.product(*map(_spans, self.grid))]

    def place(self, rows: range, columns: range) -> Spot:
        """Return the box of the picture that these rows and columns of patches cover."""
        down, across = self.grid
        return Spot.between(
            columns.start / across, rows.start / down, columns.stop / across, rows.stop / down
        )


def _count(patches: int) -> int:
    """Return how many tiles it takes to cover a side of so many patches."""
    return max(1, math.ceil((patches - 2 * _OVERLAP) / (_TILE - 2 * _OVERLAP)))


def _spans(patches: int) -> list[Span]:
    """Divide a side into overlapping spans of equal length, each no longer than it needs to be."""
    count = _count(patches)
    length = math.ceil((patches - 2 * _OVERLAP) / count) + 2 * _OVERLAP
    starts = [round(place * (patches - length) / max(count - 1, 1)) for place in range(count)]
    seams = [0, *((left + length + right) // 2 for left, right in itertools.pairwise(starts)), patches]
    return [
        Span(range(start, start + length), range(*own))
        for start, own in zip(starts, itertools.pairwise(seams), strict=True)
    ]
