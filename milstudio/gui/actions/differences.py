"""The photos on which an imported table and the project differ, each with a choice between the two."""

from collections.abc import Sequence

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF, QSize, QStringListModel, Qt
from PySide6.QtGui import QKeyEvent, QPainter
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from milstudio.files import printable
from milstudio.gui.common.painting import LEFT, SMOOTH, draw_box, draw_chip, draw_photo, draw_text
from milstudio.gui.common.theme import colours
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.common.widgets import STRETCH, button, column, label, row
from milstudio.project import Difference, Merge

_WIDTH, _PHOTO_HEIGHT = 190, 122
_Index = QModelIndex | QPersistentModelIndex


class Differences(QWidget):
    """A panel in which the user chooses, for each photo, the project's label or the imported one.

    The project's label is called "mine", and the imported one "theirs".
    """

    def __init__(self, shared: ViewState) -> None:
        super().__init__()
        self.shared = shared
        self.found: Sequence[Difference] = ()
        self.theirs: set[int] = set()  # the photos that are to take the table's label
        self._paths, self.cards = QStringListModel(self), _Cards()
        self.cards.setModel(self._paths)
        self.cards.setItemDelegate(_Card(self))
        self.cards.clicked.connect(self._switch)
        shared.thumbnails.arrived.connect(self.cards.viewport().update)
        mine = button("Keep mine", lambda: self._take(set()), "For all of these photos")
        self._all = button("Take theirs", self._take_all, "For all, except where theirs is only a guess")
        for choice in (mine, self._all):
            choice.setAutoDefault(False)
        hint = label("A click on a photo changes the choice.", "muted")
        self._heading = label(role="heading")
        self.setLayout(column(self._heading, self.cards, row(hint, STRETCH, mine, self._all), spacing=10))

    def show_merge(self, merge: Merge | None) -> None:
        """Show a merge's differences, or hide the panel if there are none.

        The imported label starts as the choice only where it corrects a prediction accepted in bulk.
        """
        photos, found = self.shared.state.photos, merge.differences if merge else []
        if merge:
            new = f", {merge.new:,} new" if merge.new else ""
            self._heading.setText(f"{merge.agreed:,} agree, {len(found):,} differ{new}")
        self.found = [one for one in found if one.photo in photos]
        self._paths.setStringList([printable(photos[one.photo].path) for one in self.found])
        self._all.setEnabled(not all(one.theirs.accepted for one in found))
        self.setVisible(bool(found))
        self._take({one.photo for one in found if one.corrects_a_guess})

    def _take_all(self) -> None:
        self._take(self.theirs | {one.photo for one in self.found if not one.theirs.accepted})

    def _switch(self, index: _Index) -> None:
        self._take(self.theirs ^ {self.found[index.row()].photo})

    def _take(self, theirs: set[int]) -> None:
        self.theirs = theirs
        self.cards.viewport().update()


class _Cards(QListView):
    """The list of the photos that differ, in which Space acts as a click."""

    def __init__(self) -> None:
        super().__init__(uniformItemSizes=True, isWrapping=True)
        self.setAccessibleName("Photos that differ")
        self.setFlow(QListView.Flow.LeftToRight)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setMinimumSize(3 * _WIDTH + 24, _PHOTO_HEIGHT + 100)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and self.currentIndex().isValid():
            self.clicked.emit(self.currentIndex())
        else:
            super().keyPressEvent(event)


class _Card(QStyledItemDelegate):
    """The delegate that draws one photo with its two labels, and ticks the chosen one."""

    def __init__(self, owner: Differences) -> None:
        super().__init__(owner)
        self._owner, self._line = owner, owner.fontMetrics().height() + 5

    def sizeHint(self, option: QStyleOptionViewItem, index: _Index) -> QSize:
        return QSize(_WIDTH, _PHOTO_HEIGHT + 3 * self._line + 16)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _Index) -> None:
        shared, found = self._owner.shared, self._owner.found[index.row()]
        box, photo = QRectF(option.rect).adjusted(5, 5, -5, -5), shared.state.photos.get(found.photo)
        painter.save()
        painter.setRenderHints(SMOOTH)
        if option.state & QStyle.StateFlag.State_HasFocus:
            draw_box(painter, box.adjusted(-3, -3, 3, 3), None, colours().accent, 1.2, 7)
        picture = QRectF(box.x(), box.y(), box.width(), _PHOTO_HEIGHT)
        draw_photo(painter, picture, shared.thumbnails.get(photo) if photo else None)
        line = QRectF(box.x(), picture.bottom() + 1, box.width(), self._line)
        draw_text(painter, line, index.data().rpartition("/")[2], colours().muted)
        for title, side in (("Mine", found.mine), ("Theirs", found.theirs)):
            line.translate(0, self._line + 2)
            text = f"{title}: {', '.join(side.names)}" + " (a guess)" * side.accepted
            if (side is found.theirs) == (found.photo in self._owner.theirs):
                draw_chip(painter, line, f"✓ {text}", colours().accent, LEFT)
            else:
                draw_box(painter, line, None, colours().line, 1.0)
                draw_text(painter, line.adjusted(6, 0, -4, 0), text, colours().muted)
        painter.restore()
