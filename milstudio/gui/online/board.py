"""The held-out photos, in one row for each predicted class. They glide when a prediction changes."""

from collections.abc import Sequence

from PySide6.QtCore import QEasingCurve, QRectF, Qt, QVariantAnimation, Signal
from PySide6.QtGui import QMouseEvent, QPainter
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from milstudio.demo import Frame, Role
from milstudio.gui.common.painting import LEFT, SMOOTH, draw_box, draw_chip, draw_photo
from milstudio.gui.common.text import tooltip
from milstudio.gui.common.theme import colours
from milstudio.gui.common.thumbnails import Thumbnails
from milstudio.gui.common.widgets import column, label, row
from milstudio.learners import METHODS
from milstudio.project import NONE_COLOUR, Photo

_GAP, _LARGEST = 3, 130
_FADED = 0.45


class Board(QFrame):
    def __init__(self, method: str, thumbnails: Thumbnails) -> None:
        super().__init__()
        kind = METHODS[method]
        self.setObjectName("card")
        self._method = method
        self.rows, self.accuracy = Rows(thumbnails), label(scale=1.35)
        self._title = label(kind.title, scale=1.35)
        self._title.setToolTip(tooltip(kind.about))
        self.accuracy.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        head = row(self._title, self.accuracy)
        head.setStretch(0, 1)
        layout = column(head, self.rows, margin=8)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def shorten(self, short: bool) -> None:
        """Beside other boards, there is room for the learner's name only."""
        kind = METHODS[self._method]
        self._title.setText(kind.learner.title if short and kind.published else kind.title)

    def show_frame(self, roles: Sequence[Role], frame: Frame | None) -> None:
        """The score counts just what the rows show."""
        outcome = frame.outcomes.get(self._method) if frame else None
        taught = [role for role in roles if frame and outcome and role.of.id in frame.step.taught]
        predictions = outcome.predictions if outcome else {}
        places = {
            p.id: predictions[p.id].best for role in taught for p in role.held_out if p.id in predictions
        }
        self.rows.arrange(roles, taught, places)
        self.accuracy.setText(
            f"{len(places) - len(self.rows.mistakes)} of {len(places)} right" if places else ""
        )


class Rows(QWidget):
    clicked = Signal(object)  # a photo

    def __init__(self, thumbnails: Thumbnails) -> None:
        super().__init__()
        #: The photos of each row, by class id. Those of classes that are not taught wait under None.
        self.lines: dict[int | None, list[Photo]] = {}
        self.mistakes: set[int] = set()
        self.boxes: dict[int, QRectF] = {}  # where each photo comes to rest
        self._thumbnails = thumbnails
        self._heads: dict[int | None, tuple[str, str]] = {}
        self._from: dict[int, QRectF] = {}
        self._bands: dict[int | None, QRectF] = {}
        self._glide = QVariantAnimation(
            self,
            startValue=0.0,
            endValue=1.0,
            duration=650,
            easingCurve=QEasingCurve(QEasingCurve.Type.InOutCubic),
        )
        self._glide.valueChanged.connect(self._redraw)
        thumbnails.arrived.connect(self._redraw)
        self.setMinimumSize(240, 160)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def arrange(self, roles: Sequence[Role], taught: Sequence[Role], places: dict[int, int]) -> None:
        self._from = {key: self._place(key) for key in self.boxes}
        self._heads = {role.of.id: (role.of.name, role.of.colour) for role in taught}
        self.lines, self.mistakes = {key: [] for key in self._heads}, set()
        for role in roles:
            for photo in role.held_out:
                self.lines.setdefault(place := places.get(photo.id), []).append(photo)
                if place not in (None, role.of.id):
                    self.mistakes.add(photo.id)
        self._heads[None] = ("not taught", NONE_COLOUR)
        for line in self.lines.values():
            line.sort(key=lambda photo: photo.id in self.mistakes)
        self._lay_out()
        self._glide.stop()
        self._glide.start()

    def resizeEvent(self, event: object) -> None:
        self._lay_out()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for photo in (photo for line in self.lines.values() for photo in line):
            if self._place(photo.id).contains(event.position()):
                self.clicked.emit(photo)
                return

    def paintEvent(self, event: object) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(SMOOTH)
            names, sign = self._names_width(), self.fontMetrics().height()
            for key, band in self._bands.items():
                draw_box(painter, band, colours().window)
                draw_chip(painter, QRectF(0, band.y(), names - 6, band.height()), *self._heads[key], LEFT)
            for key, line in self.lines.items():
                painter.setOpacity(_FADED if key is None and len(self.lines) > 1 else 1)
                for photo in line:
                    draw_photo(painter, box := self._place(photo.id), self._thumbnails.get(photo), crop=10)
                    if photo.id in self.mistakes:
                        draw_box(painter, box.adjusted(1, 1, -1, -1), None, "#ff2d2d", 3)
                        draw_chip(painter, QRectF(box.right() - sign, box.y(), sign, sign), "✕", "#d81e1e")

    def _redraw(self) -> None:
        self.update()

    def _names_width(self) -> int:
        widest = max(
            (self.fontMetrics().horizontalAdvance(name) for name, _ in self._heads.values()), default=0
        )
        return min(widest + 20, self.width() // 3)

    def _place(self, photo: int) -> QRectF:
        end = self.boxes[photo]
        if self._glide.state() != QVariantAnimation.State.Running or photo not in self._from:
            return end
        start, done = self._from[photo], float(self._glide.currentValue())
        return QRectF(
            start.topLeft() * (1 - done) + end.topLeft() * done, start.size() * (1 - done) + end.size() * done
        )

    def _lay_out(self) -> None:
        """Use the largest tiles at which all rows fit."""
        names, text = self._names_width(), self.fontMetrics().height() + 4
        for side in range(_LARGEST, 9, -1):
            across = max(1, (self.width() - names) // (side + _GAP))
            heights = [
                max(-(-len(line) // across) * (side + _GAP) + _GAP, text) for line in self.lines.values()
            ]
            if sum(heights) + 4 * (len(heights) - 1) <= self.height():
                break
        self.boxes, self._bands, top = {}, {}, 0
        for (key, line), height in zip(self.lines.items(), heights, strict=True):
            self._bands[key] = QRectF(0, top, self.width(), height)
            for place, photo in enumerate(line):
                x, y = names + place % across * (side + _GAP), top + _GAP + place // across * (side + _GAP)
                self.boxes[photo.id] = QRectF(x, y, side, side)
            top += height + 4
