"""What a screen reader finds in the grid, whose tiles are only painted."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QAbstractButton

from milstudio.gui.sort.tile_view import TileView


class SpokenTiles:
    """Unpainted buttons that lie over the tiles on screen, each with its tile's text as its name.

    They are real widgets because Qt then owns their accessible interfaces. With interfaces of our own,
    both Qt's cache and Python would free them.
    """

    def __init__(self, view: TileView) -> None:
        self._view = view
        self._buttons: list[_Tile] = []

    def show(self, texts: Mapping[int, str]) -> None:
        """Name the tiles on screen, by photo."""
        view = self._view
        self._buttons += [_Tile(view) for _ in range(len(texts) - len(self._buttons))]
        for button, (photo, text) in zip(self._buttons, texts.items(), strict=False):
            button.photo = photo
            button.setAccessibleName(text)
            button.setChecked(view.is_selected(photo))
            button.setGeometry(view.box_of(photo))
        for place, button in enumerate(self._buttons):
            button.setVisible(place < len(texts))

    def announce(self, text: str) -> None:
        """Say which tile is the current one, as the keys move through the grid."""
        if text != self._view.accessibleDescription():
            self._view.setAccessibleDescription(text)
            if self._view.hasFocus() and QAccessible.isActive():
                QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self._view, text))


class _Tile(QAbstractButton):
    """One tile for a screen reader. Pressing it selects the photo, and gives the keys to the grid."""

    def __init__(self, view: TileView) -> None:
        super().__init__(view.viewport())
        self.photo, self._view = 0, view
        self.setCheckable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.toggled.connect(self._select)

    def paintEvent(self, event: object) -> None:
        pass

    def _select(self, checked: bool) -> None:
        if self.photo in self._view and checked != self._view.is_selected(self.photo):
            self._view.select([self.photo], self.photo)
            self._view.setFocus()
