"""The tiles' flight from where they were to their new places."""

from PySide6.QtCore import QEasingCurve, QVariantAnimation

from milstudio.gui.sort.tile_view import TileView

_MILLISECONDS = 1100


class Glide(QVariantAnimation):
    """An animation that is made before a view gets a new list, and started after it."""

    def __init__(self, view: TileView) -> None:
        super().__init__(view, startValue=0.0, endValue=1.0, duration=_MILLISECONDS)
        self.setEasingCurve(QEasingCurve.Type.InOutCubic)
        self.leaving = view.visible()  # these are drawn until the end, wherever they go
        self._view, self._tiles, self._places = view, view.tiles, view.places
        self._scroll = view.verticalScrollBar().value()
        self.valueChanged.connect(lambda _: view.viewport().update())

    def corner(self, photo: int, end: tuple[int, int]) -> tuple[int, int]:
        """Return where a tile is now, in the viewport, on its way to `end`."""
        if photo not in self._places:
            return end
        (x, y), done = self._tiles.corner(self._places[photo]), float(self.currentValue())
        start, finish = self._near(y - self._scroll), self._near(end[1])
        return round(x + done * (end[0] - x)), round(start + done * (finish - start))

    def _near(self, y: int) -> int:
        """Bring a far place to just off screen, so that its tile is slow enough to be followed."""
        margin = 2 * self._tiles.tile[1]
        return max(-margin, min(y, self._view.viewport().height() + margin))
