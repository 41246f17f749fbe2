"""The found objects of all photos, the least sure first, to confirm or reject many at a time."""

import contextlib
import heapq
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QImage, QKeyEvent, QPainter, QTransform
from PySide6.QtWidgets import QAbstractItemView, QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from milstudio import features
from milstudio.errors import PhotoError
from milstudio.features import Spot
from milstudio.files import counted, printable
from milstudio.gui.common.debounce import debounced
from milstudio.gui.common.painting import RIGHT, SMOOTH, draw_box, draw_photo, draw_text, to_image
from milstudio.gui.common.text import tooltip
from milstudio.gui.common.theme import colours
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.objects.overlay import Overlay
from milstudio.gui.sort.keys import key_name
from milstudio.live import Job
from milstudio.models.objects import Census
from milstudio.project import Change, Object, Photo, object_edits
from milstudio.store import PhotoStore
from milstudio.work import checkpoint

Entry = tuple[int, Object]  # a photo's id, and an object that was found in it
Index = QModelIndex | QPersistentModelIndex
_MOST = 1000  # objects listed at a time
_SIDE = 112
_CONTEXT = 1.8  # a crop's side over its object's longer side


class Gallery(QListView):
    """A grid of crops of the found objects, the least sure first.

    Its order stays until it is filled anew, though every answer teaches the detector.
    """

    changed = Signal()
    opened = Signal(int)  # a photo

    def __init__(self, shared: ViewState) -> None:
        super().__init__(uniformItemSizes=True)
        self.entries = _Entries(shared)
        self.crops: dict[Entry, QImage] = {}
        self._shared, self._all, self._asked = shared, list[Entry](), set[Entry]()
        self.setObjectName("grid")
        self.setAccessibleName("Found objects")
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setMovement(QListView.Movement.Static)
        self.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.setModel(self.entries)
        self.setItemDelegate(_Crop(shared, self))
        self.fetch_soon = debounced(self, self._fetch, 30)
        self.doubleClicked.connect(lambda index: self.opened.emit(self.entries.rows[index.row()][0]))
        shared.session.document.changed.connect(lambda _: self._list() if self.isVisible() else None)

    def fill(self, class_id: int | None = None) -> None:
        """List the least sure finds of one class, or of all classes, in a job."""
        censuses = self._shared.session.counter.censuses(self._shared.state.copy())

        def least_sure() -> list[Entry]:
            found = ((photo, one) for photo, census in censuses().items() for one in census.found)
            wanted = (entry for entry in found if class_id in (None, entry[1].class_id))
            return heapq.nsmallest(_MOST, wanted, key=lambda entry: entry[1].confidence or 0)

        def take(entries: list[Entry]) -> None:
            self._all, self.crops, self._asked = entries, {}, set()
            self._list()
            self.scrollToTop()
            self.setCurrentIndex(self.entries.index(0))

        self._shared.session.scheduler.compute(Job.GALLERY, least_sure, take)

    def on_screen(self) -> list[Entry]:
        """Return the entries that are wholly in view and whose crops have been loaded."""
        return [entry for entry in self._rows(self.viewport().rect().contains) if entry in self.crops]

    def confirm_on_screen(self) -> None:
        self._answer(object_edits.confirm, self.on_screen(), "Confirmed")

    def confirm(self) -> None:
        """Confirm the selected objects."""
        self._answer(object_edits.confirm, self._selected(), "Confirmed")

    def reject(self) -> None:
        """Reject the selected objects."""
        self._answer(object_edits.reject, self._selected(), "Rejected")

    def rename(self, class_id: int) -> None:
        """Give the selected objects this class, if it is one that has objects."""
        if self._shared.state.classes[class_id].has_objects:
            self._answer(object_edits.rename, self._selected(), "Renamed", class_id)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Handle only the keys that move and select, and leave the others to the Sort view."""
        plain = not event.modifiers() & Qt.KeyboardModifier.ControlModifier
        if plain and key_name(event) not in ("", "Left", "Right", "Up", "Down"):
            event.ignore()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: Any) -> None:
        super().paintEvent(event)
        if not self.entries.rows:
            with QPainter(self.viewport()) as painter:
                painter.setPen(colours().muted)
                text = "No found object is left to review here. N looks for more."
                painter.drawText(self.viewport().rect(), Qt.AlignmentFlag.AlignCenter, text)

    def _rows(self, test: Callable[[Any], bool]) -> list[Entry]:
        return [
            entry
            for row, entry in enumerate(self.entries.rows)
            if test(self.visualRect(self.entries.index(row)))
        ]

    def _selected(self) -> list[Entry]:
        return [self.entries.rows[index.row()] for index in self.selectedIndexes()]

    def _answer(
        self, make: Callable[..., Change], entries: Sequence[Entry], verb: str, *more: object
    ) -> None:
        if entries and self._shared.edit(make, entries, *more):
            self._shared.said.emit(f"{verb} {counted(len(entries), 'object')}.")

    def _list(self) -> None:
        """List the entries still open. One leaves once a person answers for it, and returns on Undo."""
        state, old = self._shared.state, self.entries.rows
        settled = {
            (photo, o.x, o.y) for photo in {p for p, _ in self._all} for o in state.objects.get(photo, ())
        }
        rows = [
            (photo, one)
            for photo, one in self._all
            if photo in state.photos
            and one.class_id in state.classes
            and (photo, one.x, one.y) not in settled
            and not state.is_checked(photo, Spot(one.x, one.y))
        ]
        if rows != old:
            same = sum(
                1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], zip(old, rows, strict=False))
            )
            scroll = self.verticalScrollBar().value()
            self.entries.set_rows(rows)
            self.doItemsLayout()
            self.verticalScrollBar().setValue(scroll)
            self.setCurrentIndex(self.entries.index(min(same, len(rows) - 1)))
        self.changed.emit()

    def _fetch(self) -> None:
        """Cut the missing crops of this screenful and the next, in a job."""
        session, room = self._shared.session, self.viewport().rect()
        lacking = [
            entry
            for entry in self._rows(room.adjusted(0, 0, 0, room.height()).intersects)
            if entry not in self.crops
        ]
        if self._asked.issuperset(lacking):
            return
        self._asked, by_photo = set(lacking), dict[Photo, list[Entry]]()
        for entry in lacking:
            by_photo.setdefault(session.state.photos[entry[0]], []).append(entry)

        def work() -> None:
            for photo, entries in by_photo.items():
                checkpoint()
                with contextlib.suppress(PhotoError):
                    session.scheduler.deliver(self._keep, _cut(session.store, photo, entries))

        session.scheduler.submit(Job.CROPS, work, interrupt=True)

    def _keep(self, crops: dict[Entry, QImage]) -> None:
        self.crops |= crops
        self.viewport().update()


class _Entries(QAbstractListModel):
    """The gallery's item model, with a row for each found object."""

    def __init__(self, shared: ViewState) -> None:
        super().__init__(shared)
        self.rows: list[Entry] = []
        self._shared = shared

    def set_rows(self, rows: list[Entry]) -> None:
        self.beginResetModel()
        self.rows = rows
        self.endResetModel()

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008 - Qt's signature
        return 0 if parent.isValid() else len(self.rows)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        photo, one = self.rows[index.row()]
        if role == Qt.ItemDataRole.ToolTipRole and photo in self._shared.state.photos:
            return tooltip(printable(self._shared.state.photos[photo].path))
        return self._shared.names([one.class_id]) if role == Qt.ItemDataRole.DisplayRole else None


class _Crop(QStyledItemDelegate):
    """The delegate that paints an entry: its crop and outline, its class and its confidence."""

    def __init__(self, shared: ViewState, gallery: Gallery) -> None:
        super().__init__(gallery)
        self._shared, self._gallery = shared, gallery

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(_SIDE + 10, _SIDE + 12 + self._gallery.fontMetrics().height())

    def paint(self, painter: QPainter, option: Any, index: Index) -> None:
        entry = self._gallery.entries.rows[index.row()]
        crop, whole, one = self._gallery.crops.get(entry), QRectF(option.rect), entry[1]
        picture = QRectF(whole.x() + 5, whole.y() + 5, _SIDE, _SIDE)
        painter.save()
        painter.setRenderHints(SMOOTH)
        if option.state & QStyle.StateFlag.State_Selected:
            draw_box(painter, whole.adjusted(1.5, 1.5, -1.5, -1.5), colours().wash, colours().accent, 2.0, 8)
        draw_photo(painter, picture, crop)
        caption = QRectF(
            picture.x() + 2, picture.bottom() + 2, _SIDE - 4, whole.bottom() - picture.bottom() - 5
        )
        draw_text(painter, caption, f"{one.confidence:.2f}", colours().muted, RIGHT)
        draw_text(painter, caption.adjusted(0, 0, -32, 0), self._shared.names([one.class_id]), colours().text)
        if crop is None:
            self._gallery.fetch_soon()
        elif one.class_id in self._shared.state.classes:
            across, down = (_SIDE / float(crop.text(name)) for name in ("width", "height"))
            place = QTransform(
                across, 0, 0, down, picture.center().x() - across * one.x, picture.center().y() - down * one.y
            )
            painter.setClipRect(picture)
            Overlay(Census((1, 1), found=[one]), self._shared.state.classes).draw(painter, place)
        painter.restore()


def _cut(store: PhotoStore, photo: Photo, entries: Sequence[Entry]) -> dict[Entry, QImage]:
    """Cut a square crop around each of a photo's entries.

    Each image's texts "width" and "height" say what share of the photo's width and height it spans.
    """
    size = np.array(store.size(photo))
    sides = [max(_CONTEXT * float((size * one.spot[2:]).max()), 24) for _, one in entries]
    pixels, crops = store.picture(photo, int(size.max() * min(1.0, 2 * _SIDE / min(sides))) + 1), {}
    for entry, side in zip(entries, sides, strict=True):
        window = Spot(entry[1].x, entry[1].y, *(side / size).tolist())
        crops[entry] = image = to_image(features.cut_out(pixels, window, (2 * _SIDE, 2 * _SIDE)))
        for name in ("width", "height"):
            image.setText(name, str(getattr(window, name)))
    return crops
