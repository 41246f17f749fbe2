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
        """`own`, counted from the tile's edge."""
        return slice(self.own.start - self.read.start, self.own.stop - self.read.start)


class Tile(NamedTuple):
    tiling: "Tiling"
    rows: Span
    columns: Span

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows.read), len(self.columns.read)

    @property
    def window(self) -> Spot:
        """What it reads."""
        return self.tiling.place(self.rows.read, self.columns.read)

    @property
    def own(self) -> Spot:
        return self.tiling.place(self.rows.own, self.columns.own)


@dataclass(frozen=True)
class Tiling:
    size: tuple[int, int]  # the upright original's width and height
    level: int  # each one enlarges by √2

    @property
    def zoom(self) -> float:
        return float(2 ** (self.level / 2))

    @property
    def grid(self) -> tuple[int, int]:
        """The rows and columns of patches."""
        columns, rows = (max(1, round(side * self.zoom / PATCH)) for side in self.size)
        return rows, columns

    def __len__(self) -> int:
        return math.prod(map(_count, self.grid))

    def tiles(self) -> list[Tile]:
        return [Tile(self, *spans) for spans in itertools.product(*map(_spans, self.grid))]

    def place(self, rows: range, columns: range) -> Spot:
        down, across = self.grid
        return Spot.between(
            columns.start / across, rows.start / down, columns.stop / across, rows.stop / down
        )


def _count(patches: int) -> int:
    return max(1, math.ceil((patches - 2 * _OVERLAP) / (_TILE - 2 * _OVERLAP)))


def _spans(patches: int) -> list[Span]:
    """Of equal length, and no longer than they need to be."""
    count = _count(patches)
    length = math.ceil((patches - 2 * _OVERLAP) / count) + 2 * _OVERLAP
    starts = [round(place * (patches - length) / max(count - 1, 1)) for place in range(count)]
    seams = [0, *((left + length + right) // 2 for left, right in itertools.pairwise(starts)), patches]
    return [
        Span(range(start, start + length), range(*own))
        for start, own in zip(starts, itertools.pairwise(seams), strict=True)
    ]
