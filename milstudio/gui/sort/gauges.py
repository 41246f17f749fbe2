"""The saliency legend and the class scores of the open photo."""

from collections.abc import Mapping

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter
from PySide6.QtWidgets import QSizePolicy, QWidget

from milstudio.features import saliency_colours
from milstudio.files import confidence_text
from milstudio.gui.common.painting import LEFT, RIGHT, SMOOTH, draw_box, draw_text, to_image
from milstudio.gui.common.theme import colours
from milstudio.project import PhotoClass

_SHOWN_SCORES = 3


class Legend(QWidget):
    """The colour scale of the saliency heat map, from 0 to 1."""

    def __init__(self) -> None:
        super().__init__()
        self.setToolTip("How strongly a place speaks for the class")
        self._ramp = to_image(saliency_colours()[None])
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(7 * self.fontMetrics().height(), self.fontMetrics().height())

    def paintEvent(self, event: object) -> None:
        with QPainter(self) as painter:
            box = QRectF(self.rect())
            painter.drawImage(box.adjusted(0.8 * box.height(), 3, -0.8 * box.height(), -3), self._ramp)
            draw_text(painter, box, "0", colours().muted, LEFT)
            draw_text(painter, box, "1", colours().muted, RIGHT)


class Scores(QWidget):
    """Bars for the likeliest classes. A click shows that class's saliency."""

    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setToolTip("How likely each class is. Click one to see its saliency.")
        self.rows: list[tuple[PhotoClass, float]] = []
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.setMaximumWidth(640)

    @property
    def _step(self) -> int:
        return self.fontMetrics().height() + 3

    def sizeHint(self) -> QSize:
        return QSize(200, _SHOWN_SCORES * self._step)

    def show_scores(self, scores: Mapping[int, float], classes: Mapping[int, PhotoClass]) -> None:
        best = sorted(scores.keys() & classes.keys(), key=lambda key: -scores[key])
        self.rows = [(classes[key], scores[key]) for key in best[:_SHOWN_SCORES]]
        self.update()

    def paintEvent(self, event: object) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(SMOOTH)
            if not self.rows:
                draw_text(
                    painter, QRectF(0, 0, self.width(), self._step), "No prediction yet.", colours().muted
                )
            step = self._step
            for place, (photo_class, score) in enumerate(self.rows):
                line = QRectF(0, place * step, self.width(), step)
                track = QRectF(5.5 * step, line.center().y() - 4, line.width() - 8 * step, 8)
                draw_text(painter, QRectF(0, line.y(), 5.2 * step, step), photo_class.name, colours().text)
                draw_box(painter, track, colours().raised, radius=4)
                track.setWidth(track.width() * score)
                draw_box(painter, track, photo_class.colour, radius=4)
                draw_text(painter, line, confidence_text(score), colours().text, RIGHT)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if 0 <= (place := int(event.position().y() // self._step)) < len(self.rows):
            self.chosen.emit(self.rows[place][0].id)
