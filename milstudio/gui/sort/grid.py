"""The grid of thumbnails."""

import itertools
import time
from collections.abc import Iterator, Sequence

from PySide6.QtCore import (
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QRectF,
    QSize,
    QStringListModel,
    Qt,
)
from PySide6.QtGui import QImage, QKeyEvent, QPainter, QPaintEvent, QPixmap, QResizeEvent
from PySide6.QtWidgets import QListView, QStyledItemDelegate, QStyleOptionViewItem

from milstudio.gui.common.debounce import debounced
from milstudio.gui.common.painting import draw_box
from milstudio.gui.common.preferences import preferences
from milstudio.gui.common.theme import colours
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.sort.tile import Look, draw_tile, look_of

_WIDTHS = (104, 128, 160, 200, 260)
_Select = QItemSelectionModel.SelectionFlag
_FRAME_SECONDS = 0.015  # spent on drawing new tiles
Index = QModelIndex | QPersistentModelIndex


class _Sizer(QStyledItemDelegate):
    size = QSize()

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self.size


class Grid(QListView):
    """Its order changes only through `show_photos`, never by itself."""

    def __init__(self, shared: ViewState) -> None:
        super().__init__()
        self.empty_text = ""
        self.photos: list[int] = []
        self._shared, self._sizer = shared, _Sizer(self)
        self._tile_size, self._across = (0, 0), 1
        self._tiles: dict[int, tuple[Look, QPixmap]] = {}
        self._zoom = min(abs(int(str(preferences().value("thumbnails", 1)))), len(_WIDTHS) - 1)
        self._rows: dict[int, int] = {}
        # A model written in Python would be called for every row at each layout. This one only counts.
        self._model = QStringListModel(self)
        self.setObjectName("grid")
        self.setAccessibleName("Photos")
        self.setModel(self._model)
        self.setItemDelegate(self._sizer)
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setUniformItemSizes(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumWidth(280)
        self._looked = debounced(self, lambda: shared.session.look_at(self.visible()), 60)
        self.verticalScrollBar().valueChanged.connect(self._looked)
        session, self._redraw_soon = shared.session, debounced(self, self._redraw, 10)
        session.document.changed.connect(self._redraw_soon)
        for event in (session.document.saved, session.trainer.predicted, session.indexer.indexed):
            event.connect(self._redraw_soon)
        shared.thumbnails.arrived.connect(self._redraw)
        self._fit()

    def __contains__(self, photo: int) -> bool:
        return photo in self._rows

    def show_photos(self, photos: list[int], *, stay: bool) -> None:
        """With `stay`, the selection and the scroll position are kept."""
        selected, current, scroll = self.selected(), self._shared.photo, self.verticalScrollBar().value()
        self.photos, self._rows = photos, {photo: place for place, photo in enumerate(photos)}
        self._model.setStringList([""] * len(photos))
        if stay and current is not None and current in self._rows:
            self.select(selected, current)
            self.doItemsLayout()
            self.verticalScrollBar().setValue(scroll)
        elif photos:
            self.select(photos[:1], photos[0])
            self.scrollToTop()
        else:
            self._shared.open(None)
        self._looked()

    def selected(self) -> list[int]:
        spans = self._selected_spans()
        return list(dict.fromkeys(photo for top, bottom in spans for photo in self.photos[top : bottom + 1]))

    def select(self, photos: Sequence[int], current: int) -> None:
        selection = QItemSelection()
        rows = sorted(self._rows[photo] for photo in photos if photo in self._rows)
        for _, run in itertools.groupby(enumerate(rows), lambda pair: pair[1] - pair[0]):
            span = [place for _, place in run]
            selection.select(self._model.index(span[0]), self._model.index(span[-1]))
        self.selectionModel().setCurrentIndex(self._model.index(self._rows[current]), _Select.NoUpdate)
        self.selectionModel().select(selection, _Select.ClearAndSelect)

    def advance(self) -> None:
        """Move to the photo after the open one and the selection around it."""
        selected, place = set(self.selected()), self.currentIndex().row()
        while 0 <= place < len(self.photos) and self.photos[place] in selected:
            place += 1
        if 0 <= place < len(self.photos):
            self.scrollTo(self._model.index(min(place + self._across, len(self.photos) - 1)))  # a row ahead
            self.select([self.photos[place]], self.photos[place])

    def visible(self) -> list[int]:
        height, top = self._tile_size[1], self.verticalScrollBar().value()
        rows = top // height, (top + self.viewport().height()) // height + 1
        return self.photos[rows[0] * self._across : rows[1] * self._across]

    def zoom(self, steps: int) -> None:
        self._zoom = max(0, min(self._zoom + steps, len(_WIDTHS) - 1))
        preferences().setValue("thumbnails", self._zoom)
        self._fit()

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        if current.isValid():
            self._shared.open(self.photos[current.row()])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Typed keys are for the view around the grid; moving and selecting stay here."""
        typed = (
            event.text() or event.key() == Qt.Key.Key_Delete
        ) and not event.modifiers() & Qt.KeyboardModifier.ControlModifier
        step = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}.get(Qt.Key(event.key()), 0)
        if typed:
            event.ignore()
        elif (
            step
            and event.modifiers() in (Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.KeypadModifier)
            and self.photos
        ):
            photo = self.photos[max(0, min(self.currentIndex().row() + step, len(self.photos) - 1))]
            self.select([photo], photo)  # Qt would stop at the end of a row
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()
        super().resizeEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Each call into Qt gives up the GIL, and may wait to get it back. So there are few of them."""
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if not self.photos:
                painter.setPen(colours().muted)
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.viewport().rect().adjusted(30, 0, -30, 0), flags, self.empty_text)
            self._paint_tiles(painter, event.rect())

    def _paint_tiles(self, painter: QPainter, dirty: QRect) -> None:
        deadline = time.perf_counter() + _FRAME_SECONDS
        (width, height), scroll = self._tile_size, self.verticalScrollBar().value()
        left, top, right, bottom = dirty.left(), dirty.top(), dirty.right(), dirty.bottom()
        spans = self._selected_spans()
        self._tiles = {key: self._tiles[key] for key in self.visible() if key in self._tiles}
        for photo, look, thumbnail in self._looks():
            x, y = self._corner(photo, scroll)
            if not (left - width < x <= right and top - height < y <= bottom):
                continue
            if self._is_stale(photo, look) and time.perf_counter() < deadline:
                size, ratio = QSize(width, height), self.devicePixelRatioF()
                self._tiles[photo] = look, draw_tile(look, thumbnail, size, ratio, self.font())
            if any(first <= self._rows[photo] <= last for first, last in spans):
                frame = QRectF(x + 1.5, y + 1.5, width - 3, height - 3)
                edge = 2.5 if photo == self._shared.photo else 1.2
                draw_box(painter, frame, colours().wash, colours().accent, edge, 8)
            if photo in self._tiles:
                painter.drawPixmap(x, y, self._tiles[photo][1])
        if time.perf_counter() >= deadline:  # the rest follows in the next frame
            self._redraw_soon()

    def _corner(self, photo: int, scroll: int) -> tuple[int, int]:
        """Where Qt has laid the photo's tile in the viewport."""
        line, place = divmod(self._rows[photo], self._across)
        return place * self._tile_size[0], line * self._tile_size[1] - scroll

    def _selected_spans(self) -> list[tuple[int, int]]:
        ranges = self.selectionModel().selection()
        return sorted((ranges.at(i).top(), ranges.at(i).bottom()) for i in range(ranges.count()))

    def _is_stale(self, photo: int, look: Look) -> bool:
        return photo not in self._tiles or self._tiles[photo][0] != look

    def _looks(self) -> Iterator[tuple[int, Look, QImage | None]]:
        for key in self.visible():
            if photo := self._shared.state.photos.get(key):
                thumbnail = self._shared.thumbnails.get(photo)
                yield key, look_of(self._shared, photo, thumbnail), thumbnail

    def _redraw(self) -> None:
        if self.isVisible() and (stale := [p for p, look, _ in self._looks() if self._is_stale(p, look)]):
            (width, height), scroll = self._tile_size, self.verticalScrollBar().value()
            across, down = zip(*(self._corner(photo, scroll) for photo in stale), strict=True)
            left, top = min(across), min(down)
            self.viewport().update(left, top, max(across) - left + width, max(down) - top + height)

    def _fit(self) -> None:
        """Widen the tiles until a row is full."""
        room = max(self.viewport().width() - 9, _WIDTHS[0])
        self._across = max(1, room // _WIDTHS[self._zoom])
        width = room // self._across
        size = width, (width - 11) * 7 // 10 + self.fontMetrics().height() + 19
        if size != self._tile_size:
            self._tile_size, self._tiles = size, {}
            self._sizer.size = QSize(*size)
            self.setGridSize(self._sizer.size)
        self._looked()
