"""The animation that moves the grid's tiles from their old places to their new ones."""

from PySide6.QtCore import QEasingCurve, QVariantAnimation

from milstudio.gui.sort.tile_view import TileView

_MILLISECONDS = 1100


class Glide(QVariantAnimation):
    """An animation of a view's tiles from one arrangement to the next.

    Make it before the view gets its new list, since it records the old places, and start it afterwards. It
    only has the view repainted. The view asks `corner` where to draw each tile.
    """

    def __init__(self, view: TileView) -> None:
        super().__init__(view, startValue=0.0, endValue=1.0, duration=_MILLISECONDS)
        self.setEasingCurve(QEasingCurve.Type.InOutCubic)
        self.leaving = view.visible()  # the photos on screen at the start, which are drawn until the end
        self._view, self._tiles, self._places = view, view.tiles, view.places
        self._scroll = view.verticalScrollBar().value()
        self.valueChanged.connect(lambda _: view.viewport().update())

    def corner(self, photo: int, end: tuple[int, int]) -> tuple[int, int]:
        """Return where the top left corner of a photo's tile is now, on its way to `end`.

        Both are in the viewport's pixels. A photo that was not in the old list is at `end` from the start.
        """
        if photo not in self._places:
            return end
        (x, y), done = self._tiles.corner(self._places[photo]), float(self.currentValue())
        start, finish = self._near(y - self._scroll), self._near(end[1])
        return round(x + done * (end[0] - x)), round(start + done * (finish - start))

    def _near(self, y: int) -> int:
        """Clamp `y` to just off screen, so that a tile from or to a far place is slow enough to follow."""
        margin = 2 * self._tiles.tile[1]
        return max(-margin, min(y, self._view.viewport().height() + margin))
