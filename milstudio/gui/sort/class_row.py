"""One class in the list: its cover picture with its key, its name and its counts."""

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QHelpEvent, QImage, QMouseEvent, QPainter
from PySide6.QtWidgets import QAbstractButton, QSizePolicy, QToolTip

from milstudio.files import counted
from milstudio.gui.common.painting import CENTRE, SMOOTH, draw_box, draw_chip, draw_photo, draw_text
from milstudio.gui.common.text import literal, tooltip
from milstudio.gui.common.theme import colours
from milstudio.project import PhotoClass

_MENU_WIDTH = 22
_KEY_WIDTH = 44


class ClassRow(QAbstractButton):
    """A button that shows one class in the class panel.

    A click on it filters the grid by the class, and one on its key labels the selection. The dots at its
    right open the class's menu.
    """

    key_clicked = Signal()

    def __init__(self, photo_class: PhotoClass) -> None:
        super().__init__()
        self.count = self.accepted = self.predicted = 0
        self.objects: int | None = None  # the number of its objects, or None if they are not counted
        self.cover: QImage | None = None
        self.shown = False  # the grid is filtered by it
        self.name_only, self.note = False, ""  # with words on: it has no label, and a line for the tooltip
        self.show_class(photo_class)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def show_class(self, photo_class: PhotoClass) -> None:
        self.of = photo_class
        self.setText(literal(photo_class.name))

    @property
    def counts(self) -> str:
        """The line of counts under the name. Where words would not fit, ✓ is accepted and ? is predicted."""
        labels = "name only" if self.name_only else counted(self.count, "label")
        if self.of.off:
            return "switched off"
        if self.objects is not None:
            return f"{counted(self.objects, 'object')}, {labels}"
        if self.accepted and self.predicted:
            return f"{labels}, {self.accepted:,} ✓, {self.predicted:,} ?"
        more = f", {self.accepted:,} accepted" if self.accepted else f", {self.predicted:,} predicted"
        return labels + (more if self.accepted or self.predicted else "")

    def sizeHint(self) -> QSize:
        return QSize(150, 2 * self.fontMetrics().height() + 12)

    def event(self, event: QEvent) -> bool:
        if not (isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip):
            return super().event(event)
        counts = f"{self.count:,} labelled, {self.accepted:,} accepted in bulk, {self.predicted:,} predicted"
        tip = f"{self.of.name}: {counts}.{self.note}\nClick to show {'all' if self.shown else 'its'} photos."
        on_key = event.pos().x() < _KEY_WIDTH
        QToolTip.showText(
            event.globalPos(), tooltip(f"Label the selection as “{self.of.name}”" if on_key else tip)
        )
        return True

    def mousePressEvent(self, event: QMouseEvent) -> None:
        left, x = event.button() == Qt.MouseButton.LeftButton, event.position().x()
        if left and x > self.width() - _MENU_WIDTH:
            self.customContextMenuRequested.emit(event.position().toPoint())
        elif left and x < _KEY_WIDTH:
            self.key_clicked.emit()
        else:
            super().mousePressEvent(event)

    def paintEvent(self, event: object) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(SMOOTH)
            box, side, line = QRectF(self.rect()), _KEY_WIDTH - 8, self.fontMetrics().height()
            if self.shown:
                draw_box(painter, box.adjusted(0.5, 0.5, -0.5, -0.5), colours().wash, colours().accent, 1.0)
            elif self.underMouse() or self.hasFocus():
                draw_box(painter, box, colours().raised)
            key = QRectF(4, (box.height() - side) / 2, side, side)
            if self.cover is not None:
                draw_photo(painter, key, self.cover, crop=10)
                draw_box(painter, key, None, self.of.colour, 2)
                key.setTopLeft(key.bottomRight() - QPointF(line - 1, line - 1))
            draw_chip(painter, key, self.of.key, self.of.colour)
            text, dots = (
                QRectF(_KEY_WIDTH + 2, 6, box.width() - _KEY_WIDTH - 4, line),
                box.width() - _MENU_WIDTH,
            )
            name = colours().muted if self.of.background or self.of.off else colours().text
            draw_text(painter, text.adjusted(0, 0, -_MENU_WIDTH, 0), self.of.name, name)
            draw_text(painter, QRectF(dots, 6, _MENU_WIDTH, line), "⋯", colours().muted, CENTRE)
            font = painter.font()
            font.setPointSizeF(font.pointSizeF() * 0.88)
            painter.setFont(font)
            draw_text(painter, text.translated(0, line), self.counts, colours().muted)
