"""Tiles that scroll and are selected by keys and mouse. Qt's list view can have no headings between them."""

from collections.abc import Iterable, Sequence

from PySide6.QtCore import QPoint, QRect, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QAbstractScrollArea

from milstudio.gui.sort.grid_layout import GridLayout

_Key, _Modifier = Qt.Key, Qt.KeyboardModifier


class TileView(QAbstractScrollArea):
    """A scrolling area of photo tiles, with selection by keys and mouse. A subclass paints the tiles.

    Photos are known by their ids. A photo's place is its index in `photos`.
    """

    moved = Signal()  # `current` has changed
    selection_changed = Signal()
    activated = Signal()  # the current tile was double-clicked

    def __init__(self) -> None:
        super().__init__()
        self.photos: list[int] = []
        self.current: int | None = None
        self.tiles = GridLayout([], 1, (1, 1), 0)
        self.places: dict[int, int] = {}
        self._selection: set[int] = set()
        self._anchor = 0  # the place from which Shift selects
        self._dragging = False
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def __contains__(self, photo: int | None) -> bool:
        return photo in self.places

    def selected(self) -> list[int]:
        """Return the selected photos, in the order in which they are shown."""
        return sorted(self._selection, key=self.places.__getitem__)

    def is_selected(self, photo: int) -> bool:
        return photo in self._selection

    def select(self, photos: Iterable[int], current: int | None) -> None:
        """Replace the selection, and make `current` the photo from which the keys move and Shift selects."""
        self._anchor = self.places.get(current or 0, 0)
        self._set(photos, current)

    def select_all(self) -> None:
        self._set(self.photos, self.current)

    def advance(self) -> None:
        """Select the first photo from the current one on that is not selected, if there is one."""
        place = self.places.get(self.current or 0, len(self.photos))
        while place < len(self.photos) and self.photos[place] in self._selection:
            place += 1
        if place < len(self.photos):
            self.scroll_to(self.photos[min(place + self.tiles.across, len(self.photos) - 1)])  # a line ahead
            self._go(place)

    def step(self, places: int) -> None:
        """Select the photo that is some places after the current one, or before it if they are negative."""
        if self.current is not None:
            self._go(self.places[self.current] + places)

    def neighbours(self) -> list[int]:
        """Return the photos next to the current one: first the one after it, then the one before."""
        place = self.places.get(self.current or 0, 0)
        return self.photos[place + 1 : place + 2] + self.photos[max(place - 1, 0) : place]

    def visible(self) -> list[int]:
        """Return the photos whose tiles are on screen, wholly or in part."""
        top = self.verticalScrollBar().value()
        return self.photos[self.tiles.between(top, top + self.viewport().height())]

    def pile_of(self, photo: int) -> list[int]:
        """Return all the photos that are under the same heading as this one."""
        return self._pile(self.tiles.pile_at(self.tiles.corner(self.places[photo])[1]))

    def scroll_to_heading(self) -> None:
        """Scroll until the heading of the current photo's pile is at the top."""
        y = self.tiles.corner(self.places.get(self.current or 0, 0))[1]
        self.verticalScrollBar().setValue(self.tiles.tops[self.tiles.pile_at(y)])

    def box_of(self, photo: int) -> QRect:
        """Return the rectangle of a photo's tile, in the viewport's pixels."""
        x, y = self.tiles.corner(self.places[photo])
        return QRect(x, y - self.verticalScrollBar().value(), *self.tiles.tile)

    def scroll_to(self, photo: int) -> None:
        bar, y = self.verticalScrollBar(), self.tiles.corner(self.places[photo])[1]
        lowest = y + self.tiles.tile[1] - self.viewport().height()
        bar.setValue(min(max(bar.value(), lowest), y - self.tiles.heading))

    def set_photos(self, photos: list[int]) -> None:
        """Replace the list of photos, and deselect those that have left it. Call `lay_out` afterwards."""
        self.photos, self.places = photos, {photo: place for place, photo in enumerate(photos)}
        self._selection &= self.places.keys()

    def lay_out(self, tiles: GridLayout) -> None:
        """Take a new layout of the tiles, and fit the scroll bar to it."""
        self.tiles, bar, height = tiles, self.verticalScrollBar(), self.viewport().height()
        bar.setRange(0, max(0, tiles.height - height))
        bar.setPageStep(height)
        bar.setSingleStep(tiles.tile[1] // 3)
        self.viewport().update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Handle the keys that move and select, and leave all others to the parent widget."""
        if self.current is None or (place := self._place_after(_Key(event.key()))) is None:
            event.ignore()
        else:
            self._go(place, extend=bool(event.modifiers() & _Modifier.ShiftModifier))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point, left = event.position().toPoint(), event.button() == Qt.MouseButton.LeftButton
        self._dragging = False
        if not self.photos:
            return
        photo = self.photos[place := self._nearest(point)]
        if not self.box_of(photo).contains(point):
            if left and (pile := self._pile_headed_at(point)):
                self.select(pile, pile[0])
        elif event.modifiers() & _Modifier.ControlModifier:
            self.select(self._selection ^ {photo}, photo)
        elif left or photo not in self._selection:
            self._go(place, extend=bool(event.modifiers() & _Modifier.ShiftModifier), scroll=False)
            self._dragging = left

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._dragging and self.photos:
            place = self._nearest(event.position().toPoint())
            if self.photos[place] != self.current:
                self._go(place, extend=True)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)
        plain = event.button() == Qt.MouseButton.LeftButton and not event.modifiers()
        if plain and self.current and self.box_of(self.current).contains(event.position().toPoint()):
            self._dragging = False
            self.activated.emit()

    def _nearest(self, point: QPoint) -> int:
        return self.tiles.nearest(point.x(), point.y() + self.verticalScrollBar().value())

    def _pile_headed_at(self, point: QPoint) -> Sequence[int]:
        y = point.y() + self.verticalScrollBar().value()
        number = self.tiles.pile_at(y)
        return self._pile(number) if y < self.tiles.tops[number] + self.tiles.heading else ()

    def _pile(self, number: int) -> list[int]:
        top, bottom = self.tiles.tops[number : number + 2]
        return self.photos[self.tiles.between(top, bottom - 1)]

    def _place_after(self, key: Qt.Key) -> int | None:
        """Return the place that a key moves to, or None if it is not a key that moves."""
        place, height = self.places[self.current or 0], self.tiles.tile[1]
        page, (x, y) = max(self.viewport().height(), height), self.tiles.corner(place)
        down = {_Key.Key_Up: -height, _Key.Key_Down: height, _Key.Key_PageUp: -page, _Key.Key_PageDown: page}
        if key in down:
            return self.tiles.nearest(x, y + height // 2 + down[key])
        ends = {_Key.Key_Home: 0, _Key.Key_End: len(self.photos)}
        return (ends | {_Key.Key_Left: place - 1, _Key.Key_Right: place + 1}).get(key)

    def _go(self, place: int, *, extend: bool = False, scroll: bool = True) -> None:
        place = max(0, min(place, len(self.photos) - 1))
        self._anchor = self._anchor if extend else place
        first, last = sorted((self._anchor, place))
        self._set(self.photos[first : last + 1], self.photos[place], scroll=scroll)

    def _set(self, photos: Iterable[int], current: int | None, *, scroll: bool = True) -> None:
        self._selection, before, self.current = self.places.keys() & photos, self.current, current
        self.viewport().update()
        self.selection_changed.emit()
        if current != before:
            if current is not None and scroll:
                self.scroll_to(current)
            self.moved.emit()
