"""The held-out photos, in one row for each predicted class. They glide when a prediction changes."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QEasingCurve, QPointF, QRectF, Qt, QVariantAnimation, Signal
from PySide6.QtGui import QMouseEvent, QPainter
from PySide6.QtWidgets import QApplication, QFrame, QSizePolicy, QWidget

from milstudio.demo import Frame, Role, Taught
from milstudio.gui.common.painting import CENTRE, LEFT, SMOOTH, draw_box, draw_chip, draw_photo, draw_text
from milstudio.gui.common.text import tooltip
from milstudio.gui.common.theme import colours
from milstudio.gui.common.thumbnails import Thumbnails
from milstudio.gui.common.widgets import column, label, row
from milstudio.learners import METHODS
from milstudio.models import Prediction
from milstudio.project import NONE_COLOUR, Photo

_NO_TESTS = "There is no photo to test. Recorded pictures are all taught, so try them under Camera."
_GAP, _LARGEST = 3, 130


class Board(QFrame):
    """One method's card: its name, how many held-out photos it gets right, and where it sorts them."""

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
        """Choose a published method's short title, the learner's name, for when boards stand side by side."""
        kind = METHODS[self._method]
        self._title.setText(kind.learner.title if short and kind.published else kind.title)

    def show_frame(self, roles: Sequence[Role], frame: Frame | None) -> None:
        """Put every held-out photo where the method sorts it. Only taught classes count in the score."""
        outcome = frame.outcomes.get(self._method) if frame else None
        taught = frame.step.taught if frame and outcome else {}
        self.rows.arrange(roles, taught, outcome.predictions if outcome else {})
        tests = frame.cast.tests(taught).keys() if frame else set()
        self.accuracy.setText(f"{len(tests - self.rows.mistakes)} of {len(tests)} right" if tests else "")


class Rows(QWidget):
    """A row of thumbnails for each predicted class. A photo can be clicked, or dragged to its true class."""

    clicked = Signal(object)  # a photo
    dragged_home = Signal(object)  # a photo that was dropped on the row of its own class

    def __init__(self, thumbnails: Thumbnails) -> None:
        super().__init__()
        #: The photos of each row, by class id. Before any prediction, they wait under None.
        self.lines: dict[int | None, list[Photo]] = {}
        self.mistakes: set[int] = set()
        self.strangers: set[int] = set()  # unlike any class, in the method's own eyes
        self.taught: set[int] = set()
        self._truth: dict[int, int] = {}
        self._idle: set[int] = set()  # the classes that are not taught
        self._held: tuple[Photo, QPointF, QPointF] | None = None  # a dragged photo, from where, to where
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

    def arrange(self, roles: Sequence[Role], taught: Taught, predictions: Mapping[int, Prediction]) -> None:
        """Let the held-out photos glide into rows by their predictions, with the mistakes last."""
        self._from, self._held = {key: self._place(key) for key in self.boxes}, None
        self._heads = {role.of.id: (role.of.name, role.of.colour) for role in roles}
        self._truth = {photo.id: role.of.id for role in roles for photo in role.held_out}
        self._idle = {role.of.id for role in roles} - taught.keys()
        self.taught = {key for photos in taught.values() for key in photos} & self._truth.keys()
        self.mistakes = {
            key for key, made in predictions.items() if made.best != self._truth.get(key, made.best)
        }
        self.strangers = {key for key, made in predictions.items() if made.unlike}
        self.lines = {key: [] for key in self._heads} if predictions else {}
        for photo in (photo for role in roles for photo in role.held_out):
            self.lines.setdefault(made.best if (made := predictions.get(photo.id)) else None, []).append(
                photo
            )
        self._heads[None] = ("not sorted", NONE_COLOUR)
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
                self._held = photo, event.position(), event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._held:
            self._held = *self._held[:2], event.position()
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._held is None:
            return
        (photo, start, _), self._held = self._held, None
        self.update()
        if (event.position() - start).manhattanLength() < QApplication.startDragDistance():
            self.clicked.emit(photo)
        elif photo.id not in self.taught and self.band_of(self._truth[photo.id]).contains(event.position()):
            self.dragged_home.emit(photo)

    def band_of(self, class_id: int) -> QRectF:
        """Return the rectangle of a class's row, which is empty if the class has none."""
        return self._bands.get(class_id, QRectF())

    def paintEvent(self, event: object) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(SMOOTH)
            names, sign = self._names_width(), self.fontMetrics().height()
            if not self._truth and len(self._heads) > 1:
                painter.setPen(colours().muted)
                painter.drawText(self.rect(), CENTRE | Qt.TextFlag.TextWordWrap, _NO_TESTS)
            for key, band in self._bands.items():
                is_target = self._held is not None and self._truth[self._held[0].id] == key
                draw_box(painter, band, colours().wash if is_target else colours().window)
                (name, colour), head = self._heads[key], QRectF(0, band.y(), names - 6, band.height())
                draw_chip(painter, head, name, colours().raised if key in self._idle else colour, LEFT)
                if key in self._idle:
                    draw_text(painter, band.adjusted(names + 4, 0, 0, 0), "not taught", colours().muted)
            for photo in (photo for line in self.lines.values() for photo in line):
                draw_photo(painter, box := self._place(photo.id), self._thumbnails.get(photo), crop=1)
                if mark := next((mark for photos, mark in self._marks() if photo.id in photos), None):
                    draw_box(painter, box.adjusted(1, 1, -1, -1), None, mark[1], 3)
                    draw_chip(painter, QRectF(box.right() - sign, box.y(), sign, sign), *mark)
            if self._held:
                photo, start, now = self._held
                draw_photo(
                    painter,
                    self._place(photo.id).translated(now - start),
                    self._thumbnails.get(photo),
                    crop=1,
                )

    def _marks(self) -> list[tuple[set[int], tuple[str, str]]]:
        """Return sets of photos, each with its sign and colour. A photo gets the first that holds it."""
        tested = {key for key in self.mistakes if self._truth[key] not in self._idle}  # these lower the score
        return [
            (self.taught, ("✓", "#1a9e5c")),
            (self.strangers - tested, ("?", "#f0a202")),
            (self.mistakes, ("✕", "#d81e1e")),
        ]

    def _redraw(self) -> None:
        self.update()

    def _names_width(self) -> int:
        widest = max(
            (self.fontMetrics().horizontalAdvance(name) for name, _ in self._heads.values()), default=0
        )
        return min(widest + 20, self.width() // 3)

    def _place(self, photo: int) -> QRectF:
        """Return where a photo is drawn now, which during a glide is on its way to its box."""
        end = self.boxes[photo]
        if self._glide.state() != QVariantAnimation.State.Running or photo not in self._from:
            return end
        start, done = self._from[photo], float(self._glide.currentValue())
        return QRectF(
            start.topLeft() * (1 - done) + end.topLeft() * done, start.size() * (1 - done) + end.size() * done
        )

    def _lay_out(self) -> None:
        """Place the rows and the photos, with the largest tiles at which all rows fit."""
        names, text = self._names_width(), self.fontMetrics().height() + 4
        for side in range(_LARGEST, 9, -1):
            across, tall = max(1, (self.width() - names) // (side + _GAP)), side * 3 // 4
            heights = [
                max(-(-len(line) // across) * (tall + _GAP) + _GAP, text) for line in self.lines.values()
            ]
            if sum(heights) + 4 * (len(heights) - 1) <= self.height():
                break
        self.boxes, self._bands, top = {}, {}, 0
        for (key, line), height in zip(self.lines.items(), heights, strict=True):
            self._bands[key] = QRectF(0, top, self.width(), height)
            for place, photo in enumerate(line):
                x, y = names + place % across * (side + _GAP), top + _GAP + place // across * (tall + _GAP)
                self.boxes[photo.id] = QRectF(x, y, side, tall)
            top += height + 4
