"""Where the grid's tiles and headings lie."""

import bisect
import itertools
from collections.abc import Sequence


class GridLayout:
    """The positions of equal tiles, in lines. Each pile of tiles starts a new line, under a heading.

    A tile is known by its place, which is its index in the list of all tiles. Positions are in pixels from
    the top left of the whole grid, whatever is scrolled into view.
    """

    def __init__(self, counts: Sequence[int], across: int, tile: tuple[int, int], heading: int) -> None:
        """Lay out piles of `counts` tiles each, with `across` tiles in a line.

        `tile` is a tile's width and height, and `heading` is a heading's height.
        """
        self.across, self.tile, self.heading = across, tile, heading
        self._starts = [0, *itertools.accumulate(counts)]
        self.tops = [0, *itertools.accumulate(heading + tile[1] * -(-count // across) for count in counts)]

    @property
    def height(self) -> int:
        return self.tops[-1]

    def corner(self, place: int) -> tuple[int, int]:
        """Return the top left corner of the tile at a place."""
        pile = bisect.bisect(self._starts, place) - 1
        line, column = divmod(place - self._starts[pile], self.across)
        return column * self.tile[0], self.tops[pile] + self.heading + line * self.tile[1]

    def pile_at(self, y: int) -> int:
        """Return the index of the pile at a height. Above or below all piles, it is the nearest one."""
        return max(0, min(bisect.bisect(self.tops, y), len(self.tops) - 1) - 1)

    def nearest(self, x: int, y: int) -> int:
        """Return the place of the tile nearest to a point. There must be at least one tile."""
        pile = self.pile_at(y)
        start, count = self._starts[pile], self._starts[pile + 1] - self._starts[pile]
        line = max(0, min((y - self.tops[pile] - self.heading) // self.tile[1], (count - 1) // self.across))
        column = max(0, min(x // self.tile[0], self.across - 1))
        return start + min(line * self.across + column, count - 1)

    def between(self, top: int, bottom: int) -> slice:
        """Return the places of the tiles in the lines from the height `top` to the height `bottom`."""
        if not self._starts[-1]:
            return slice(0)
        return slice(self.nearest(0, top), self.nearest(self.across * self.tile[0], bottom) + 1)
