"""The confusion matrix, with each class's recall and precision. A cell opens its photos."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from milstudio.gui.common.painting import CENTRE, LEFT, RIGHT, SMOOTH, draw_box, draw_text
from milstudio.gui.common.theme import colours
from milstudio.learners import Report
from milstudio.project import PhotoClass

_NAMES, _HEAD, _LEAST_CELL = 86, 70, 15
_FIGURES = {"Recall": 44, "Precision": 62}  # their widths
_CELLS = _NAMES + sum(_FIGURES.values()) + 8  # the figures stand before the cells, and so are never cut off
_SPARE = 30  # pixels on the right, into which the last slanted heading reaches
_NARROW = 26  # a cell's width, below which its type is smaller and its heading steeper


class Confusion(QWidget):
    """The painted confusion matrix, with a row for each label and a column for each prediction."""

    cell_clicked = Signal(int, int)

    def __init__(self) -> None:
        super().__init__()
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self._classes: Sequence[PhotoClass] = ()
        self._untested: list[bool] = []
        self._counts: list[list[int]] = []
        self._figures: dict[str, list[float]] = {}

    def show_report(self, report: Report, classes: Sequence[PhotoClass]) -> None:
        self._classes, self._counts = classes, report.confusion.tolist()
        self._untested = report.untested.tolist()
        self._figures = {"Recall": report.recall.tolist(), "Precision": report.precision.tolist()}
        self.setMinimumSize(_CELLS + _SPARE + _LEAST_CELL * len(classes), _HEAD + 18 * len(classes))
        self.update()

    def cell_box(self, true: int, predicted: int) -> QRectF:
        """Return the rectangle of a cell, given the places of its two classes in the report."""
        count = len(self._classes)
        width = min((self.width() - _CELLS - _SPARE) / count, 80)
        height = min((self.height() - _HEAD) / count, 60)
        return QRectF(_CELLS + predicted * width, _HEAD + true * height, width - 2, height - 2)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(SMOOTH)
            area, places = event.rect(), range(len(self._classes))
            columns = [q for q in places if area.left() - 160 < self.cell_box(0, q).x() < area.right()]
            for place in columns:
                self._draw_heading(painter, place, self._classes[place])
            for place in places:
                if area.top() - 60 < self.cell_box(place, 0).y() < area.bottom():
                    self._draw_row(painter, place, columns)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for true, counts in enumerate(self._counts):
            for predicted, count in enumerate(counts):
                if count and self.cell_box(true, predicted).contains(event.position()):
                    self.cell_clicked.emit(true, predicted)
                    return

    def _draw_heading(self, painter: QPainter, place: int, photo_class: PhotoClass) -> None:
        painter.save()
        painter.translate(self.cell_box(0, place).center().x(), _HEAD - 8)
        painter.rotate(-48 if self.cell_box(0, place).width() > _NARROW else -72)
        draw_text(painter, QRectF(0, -10, 76, 20), photo_class.name, colours().text, LEFT)
        painter.restore()

    def _draw_row(self, painter: QPainter, true: int, columns: Sequence[int]) -> None:
        photo_class, total = self._classes[true], max(sum(self._counts[true]), 1)
        counts, last = self._counts[true], self.cell_box(true, len(self._classes) - 1)
        draw_text(
            painter, QRectF(0, last.y(), _NAMES, last.height()), photo_class.name, colours().text, RIGHT
        )
        painter.save()
        if last.width() < _NARROW:
            small = painter.font()
            small.setPointSizeF(0.78 * small.pointSizeF())
            painter.setFont(small)
        for predicted in columns:
            box, count = self.cell_box(true, predicted), counts[predicted]
            fill = QColor(colours().accent if predicted == true else colours().danger)
            fill.setAlphaF(0.16 + 0.42 * count / total)
            draw_box(painter, box, fill if count else colours().window, radius=4)
            draw_text(painter, box.adjusted(-3, 0, 3, 0), f"{count or ''}", colours().text, CENTRE)
        painter.restore()
        box = QRectF(0, last.y(), _NAMES, last.height())
        for step, (name, values) in enumerate(self._figures.items()):
            box = QRectF(box.right(), box.y(), _FIGURES[name], box.height())
            if not self._untested[true]:
                figure = "–" if math.isnan(values[true]) else f"{values[true]:.0%}"
                draw_text(painter, box, figure, colours().text, RIGHT)
            elif step:
                box.setLeft(_NAMES)
                draw_text(painter, box, "too few to test", colours().muted, RIGHT)
            if true == 0:
                draw_text(painter, QRectF(box.x(), _HEAD - 22, box.width(), 20), name, colours().muted, RIGHT)
