"""HSR-MIL's bag kernel as a picture, with what it means."""

from typing import cast

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from milstudio.demo import Frame
from milstudio.features import saliency_colours
from milstudio.gui.common.painting import CENTRE, LEFT, RIGHT, draw_box, draw_text, to_image
from milstudio.gui.common.theme import colours
from milstudio.gui.common.widgets import STRETCH, column, label, row
from milstudio.models import WholeScorer
from milstudio.project import PhotoClass

_MEANING = """This is HSR-MIL as published. Each row and each column is one taught photo, grouped by class.

A cell is bright where two photos have similar regions, so a class that holds together is a bright square.

Teaching adds rows and columns, and forgetting takes them out. No other cell is computed again, which \
makes an update quick."""


class KernelPage(QFrame):
    """The page that shows the kernel matrix of the taught photos, beside a text that explains it."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("card")
        self.title, self.picture = label(scale=1.35, wrap=True), KernelPicture()
        layout = row(
            self.picture, column(self.title, label(_MEANING, wrap=True), STRETCH), spacing=12, margin=8
        )
        layout.setStretch(0, 5)
        layout.setStretch(1, 2)
        self.setLayout(layout)

    def show_frame(self, frame: Frame | None) -> None:
        self.picture.show_frame(frame)
        size = self.picture.examples
        self.title.setText("HSR-MIL's bag kernel" + f", {size} × {size}" * bool(size))


class KernelPicture(QWidget):
    """The kernel matrix as a heat map, with a coloured band along the rows and columns of each class."""

    def __init__(self) -> None:
        super().__init__()
        self.examples, self._most = 0, 1
        self._image: QImage | None = None
        self._bands: list[tuple[PhotoClass, int, int]] = []  # each class's first row and number of rows
        self._ramp = to_image(saliency_colours()[None])
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)

    def show_frame(self, frame: Frame | None) -> None:
        self.examples, self._image = 0, None
        if frame and frame.sparse and any(frame.step.taught.values()):
            kernel, classes = cast(WholeScorer, frame.sparse.sorter.scorers["whole"]).kernel()
            low, high = np.percentile(
                kernel[~np.eye(len(kernel), dtype=bool)] if len(kernel) > 1 else kernel, (2, 98)
            )
            levels = np.clip((kernel - low) / (high - low + 1e-9), 0, 1)
            self.examples, self._image = len(kernel), to_image(saliency_colours()[(255 * levels).astype(int)])
            self._most = max(sum(len(role.training) for role in frame.cast.roles), 1)
            found = zip(
                *(part.tolist() for part in np.unique(classes, return_index=True, return_counts=True)),
                strict=True,
            )
            self._bands = [(frame.cast.state.classes[key], first, count) for key, first, count in found]
        self.update()

    def paintEvent(self, event: object) -> None:
        with QPainter(self) as painter:
            if self._image is None:
                draw_text(painter, QRectF(self.rect()), "Teach a class to see it.", colours().muted, CENTRE)
                return
            metrics = self.fontMetrics()
            line = metrics.height()
            left = (
                min(max(metrics.horizontalAdvance(known.name) for known, _, _ in self._bands), 7 * line)
                + 2 * line
                + 12
            )
            room = min(self.width() - left, self.height() - 3 * line - 18)
            # It follows the matrix only halfway, so that the matrix is seen to grow and shrink.
            cell = 2 * room / (self.examples + self._most)
            box = QRectF(left, line + 12, cell * self.examples, cell * self.examples)
            painter.drawImage(box, self._image)
            for known, first, count in self._bands:
                start, length = cell * first, cell * count
                draw_box(painter, QRectF(left - 9, box.y() + start, 6, length), known.colour, radius=0)
                draw_box(painter, QRectF(left + start, box.y() - 9, length, 6), known.colour, radius=0)
                name = QRectF(line + 4, box.y() + start + (length - line) / 2, left - line - 18, line)
                draw_text(painter, name, known.name, colours().text, RIGHT)
            self._paint_keys(painter, box, room, line)

    def _paint_keys(self, painter: QPainter, box: QRectF, room: float, line: int) -> None:
        muted, key = colours().muted, QRectF(box.x(), box.y() + room + 6, room, line)
        painter.drawImage(key.adjusted(0, 3, 0, -3), self._ramp)
        for text, side in (("unlike", LEFT), ("alike", RIGHT)):
            draw_text(painter, key.translated(0, line), text, muted, side)
        draw_text(painter, QRectF(box.x(), 0, room, line), "Taught photos", muted)
        painter.translate(QPointF(0, box.y() + room))
        painter.rotate(-90)
        draw_text(painter, QRectF(0, 0, room, line), "Taught photos", muted, RIGHT)
