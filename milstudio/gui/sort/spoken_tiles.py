"""Make the grid's tiles known to screen readers, which cannot see what is only painted."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QAbstractButton

from milstudio.gui.sort.tile_view import TileView


class SpokenTiles:
    """Invisible buttons over the tiles on screen, which give a screen reader each tile's text.

    They are real widgets because Qt then owns their accessible interfaces. With interfaces of our own, both
    Qt's cache and Python would free them.
    """

    def __init__(self, view: TileView) -> None:
        self._view = view
        self._buttons: list[_Tile] = []

    def show(self, texts: Mapping[int, str]) -> None:
        """Lay a button over each tile in `texts`, and hide the spare buttons.

        `texts` maps the id of each photo on screen to what a screen reader is to say for it.
        """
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
        """Make `text`, which describes the current tile, the grid's accessible description.

        If it is new and the grid has the focus, a screen reader is also asked to speak it.
        """
        if text != self._view.accessibleDescription():
            self._view.setAccessibleDescription(text)
            if self._view.hasFocus() and QAccessible.isActive():
                QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self._view, text))


class _Tile(QAbstractButton):
    """The invisible button over one tile. Pressing it selects the photo and gives the grid the focus.

    Only assistive tools can press it, since the mouse and the Tab key pass it by.
    """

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
