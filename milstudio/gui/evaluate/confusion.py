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

_NAMES, _HEAD, _FIGURE, _LEAST_CELL = 104, 66, 60, 18
_CELLS = (
    _NAMES + 2 * _FIGURE + 8
)  # where they start. The figures stand before them, and so are never cut off.
_SPARE = 30  # for the last heading


class Confusion(QWidget):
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
        self.setMinimumSize(_CELLS + _SPARE + _LEAST_CELL * len(classes), _HEAD + _LEAST_CELL * len(classes))
        self.update()

    def cell_box(self, true: int, predicted: int) -> QRectF:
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
        painter.rotate(-48)
        draw_text(painter, QRectF(0, -10, 84, 20), photo_class.name, colours().text, LEFT)
        painter.restore()

    def _draw_row(self, painter: QPainter, true: int, columns: Sequence[int]) -> None:
        photo_class, total = self._classes[true], max(sum(self._counts[true]), 1)
        counts, last = self._counts[true], self.cell_box(true, len(self._classes) - 1)
        draw_text(
            painter, QRectF(0, last.y(), _NAMES, last.height()), photo_class.name, colours().text, RIGHT
        )
        for predicted in columns:
            box, count = self.cell_box(true, predicted), counts[predicted]
            fill = QColor(colours().accent if predicted == true else colours().danger)
            fill.setAlphaF(0.16 + 0.42 * count / total)
            draw_box(painter, box, fill if count else colours().window, radius=4)
            draw_text(painter, box, f"{count or ''}", colours().text, CENTRE)
        for step, (name, values) in enumerate(self._figures.items()):
            box = QRectF(_NAMES + step * _FIGURE, last.y(), _FIGURE, last.height())
            if not self._untested[true]:
                figure = "–" if math.isnan(values[true]) else f"{values[true]:.0%}"
                draw_text(painter, box, figure, colours().text, RIGHT)
            elif step:
                draw_text(painter, box.adjusted(-_FIGURE, 0, 0, 0), "too few to test", colours().muted, RIGHT)
            if true == 0:
                draw_text(painter, QRectF(box.x(), _HEAD - 22, _FIGURE, 20), name, colours().muted, RIGHT)
