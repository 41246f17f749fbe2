"""The held-out photos, in one row for each predicted class. They glide when a prediction changes."""

from collections.abc import Sequence

from PySide6.QtCore import QEasingCurve, QRectF, QVariantAnimation
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QFrame, QWidget

from milstudio.demo import Frame, Role
from milstudio.gui.common.painting import LEFT, SMOOTH, draw_box, draw_chip, draw_photo
from milstudio.gui.common.theme import colours
from milstudio.gui.common.thumbnails import Thumbnails
from milstudio.gui.common.widgets import STRETCH, column, label, row
from milstudio.learners import PHOTO_LEARNERS
from milstudio.project import NONE_COLOUR, Photo

_NAMES, _GAP, _LARGEST = 104, 3, 84


class Board(QFrame):
    def __init__(self, learner: str, thumbnails: Thumbnails) -> None:
        super().__init__()
        kind = PHOTO_LEARNERS[learner]
        how = (
            "updates: only new kernel rows are computed"
            if kind.incremental
            else "refits every class at each step"
        )
        self.setObjectName("card")
        self._learner = learner
        self.rows, self.accuracy = Rows(thumbnails), label(scale=1.6)
        names = column(label(kind.title, scale=1.35), label(how, "muted", scale=0.92), spacing=0)
        layout = column(row(names, STRETCH, self.accuracy), self.rows, margin=8)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def show_frame(self, roles: Sequence[Role], frame: Frame | None) -> None:
        outcome = frame.outcomes.get(self._learner) if frame else None
        taught = [role for role in roles if frame and outcome and role.of.id in frame.taught]
        places = (
            {
                key: None if prediction.unsure else prediction.best
                for key, prediction in outcome.predictions.items()
            }
            if outcome
            else {}
        )
        self.accuracy.setText(f"{outcome.accuracy:.0%} right" if outcome and outcome.accuracy >= 0 else "")
        self.rows.arrange(roles, taught, places)


class Rows(QWidget):
    def __init__(self, thumbnails: Thumbnails) -> None:
        super().__init__()
        #: The photos of each row, by class id; None is "unsure".
        self.lines: dict[int | None, list[Photo]] = {}
        self.mistakes: set[int] = set()
        self._thumbnails = thumbnails
        self._truth: dict[int, Role] = {}
        self._heads: dict[int | None, tuple[str, str]] = {}
        self._from: dict[int, QRectF] = {}
        self._to: dict[int, QRectF] = {}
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
        self.setMinimumSize(260, 160)

    def arrange(self, roles: Sequence[Role], taught: Sequence[Role], places: dict[int, int | None]) -> None:
        self._from = {key: self._place(key) for key in self._to}
        self._truth = {photo.id: role for role in roles for photo in role.held_out}
        self._heads = {role.of.id: (role.of.name, role.of.colour) for role in taught}
        self._heads[None] = ("unsure", NONE_COLOUR)
        self.lines = {key: [] for key in self._heads}
        for role in roles:
            for photo in role.held_out:
                self.lines[places.get(photo.id)].append(photo)
        self.mistakes = {key for key, place in places.items() if place not in (None, self._truth[key].of.id)}
        for line in self.lines.values():
            line.sort(key=lambda photo: photo.id in self.mistakes)
        self._lay_out()
        self._glide.stop()
        self._glide.start()

    def resizeEvent(self, event: object) -> None:
        self._lay_out()

    def paintEvent(self, event: object) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(SMOOTH)
            for key, band in self._bands.items():
                draw_box(painter, band, colours().window)
                draw_chip(painter, QRectF(0, band.y(), _NAMES - 6, band.height()), *self._heads[key], LEFT)
            for photo in (photo for line in self.lines.values() for photo in line):
                box = self._place(photo.id)
                draw_photo(painter, box, self._thumbnails.get(photo), crop=10)
                if photo.id in self.mistakes:
                    draw_box(painter, box.adjusted(1, 1, -1, -1), None, "#ff2d2d", 3)
                    draw_chip(painter, QRectF(box.right() - 16, box.y(), 16, 16), "✕", "#d81e1e")

    def _redraw(self) -> None:
        self.update()

    def _place(self, photo: int) -> QRectF:
        end = self._to[photo]
        if self._glide.state() != QVariantAnimation.State.Running or photo not in self._from:
            return end
        start, done = self._from[photo], float(self._glide.currentValue())
        return QRectF(
            start.topLeft() * (1 - done) + end.topLeft() * done, start.size() * (1 - done) + end.size() * done
        )

    def _lay_out(self) -> None:
        """Use the largest tiles at which all rows fit."""
        for side in range(_LARGEST, 9, -1):
            across = max(1, (self.width() - _NAMES) // (side + _GAP))
            heights = [
                max(-(-len(line) // across) * (side + _GAP) + _GAP, 24) for line in self.lines.values()
            ]
            if sum(heights) + 4 * (len(heights) - 1) <= self.height():
                break
        self._to, self._bands, top = {}, {}, 0
        for (key, line), height in zip(self.lines.items(), heights, strict=True):
            self._bands[key] = QRectF(0, top, self.width(), height)
            for place, photo in enumerate(line):
                self._to[photo.id] = QRectF(
                    _NAMES + place % across * (side + _GAP),
                    top + _GAP + place // across * (side + _GAP),
                    side,
                    side,
                )
            top += height + 4
