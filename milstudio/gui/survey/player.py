"""Play and scrub the open clip, over a strip of when its class is there."""

import bisect
import contextlib
import time

from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from milstudio.arrays import Floats
from milstudio.errors import PhotoError, WeightsError
from milstudio.gui.common.debounce import debounced
from milstudio.gui.common.painting import draw_box, to_image
from milstudio.gui.common.text import clock
from milstudio.gui.common.theme import colours
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.common.widgets import button, label, row
from milstudio.gui.sort.loader import Saliency, draw_saliency
from milstudio.live import Job
from milstudio.media import Decoding
from milstudio.project import Photo
from milstudio.review import Moments, brightened

_SIDE = 1280
_FRAME = 1 / 30  # seconds from one shown frame to the next, at least
_MAP_REACH = 0.25  # seconds from a sampled moment, within which its map still fits the picture


class Timeline(QWidget):
    """A clip's time axis, with a bar for each sampled moment that is as high as the class is likely then."""

    scrubbed = Signal(float)

    def __init__(self) -> None:
        super().__init__()
        self.length, self.second, self.deciding = 1.0, 0.0, 0.0
        self.bars: list[tuple[float, float]] = []  # each one's second and height
        self.colour = colours().muted
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setFixedHeight(34)
        self.setAccessibleName("When the class is in the clip")
        self.setToolTip("When the class is there. Drag to scrub. The dot is the moment that decided.")

    def paintEvent(self, event: object) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw_box(painter, QRectF(self.rect()), colours().raised, radius=4)
            ends = [*(second for second, _ in self.bars[1:]), self.length]
            for (second, chance), end in zip(self.bars, ends, strict=False):
                height = max(chance * (self.height() - 8), 1)
                bar = QRectF(
                    self._x(second),
                    self.height() - height,
                    max(self._x(end) - self._x(second) - 1, 1),
                    height,
                )
                draw_box(painter, bar, self.colour, radius=1)
            painter.setPen(QPen(QColor(colours().text), 2))
            painter.setBrush(QColor(colours().text))
            painter.drawEllipse(QPointF(self._x(self.deciding), 4), 2.5, 2.5)
            painter.drawLine(QPointF(self._x(self.second), 0), QPointF(self._x(self.second), self.height()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.scrubbed.emit(min(max((event.position().x() - 4) / (self.width() - 8), 0), 1) * self.length)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def _x(self, second: float) -> float:
        return 4 + (self.width() - 8) * second / max(self.length, 1e-3)


class Player(QWidget):
    """The controls that play and scrub the open clip. They are hidden for a still photo.

    Marks and objects belong to the moment that decided the clip's class. So a click on any other frame only
    goes back to that moment.
    """

    changed = Signal()

    def __init__(self, shared: ViewState, canvas: QWidget) -> None:
        super().__init__()
        self.picture: QImage | None = None  # None at the deciding moment
        self.moments: Moments | None = None
        self._shared, self._scheduler, self._decoding = shared, shared.session.scheduler, Decoding()
        self._clip: Photo | None = None
        self._class_id: int | None = None
        self._chances: dict[int, Floats] = {}
        self._map: tuple[tuple[int, int, object], Saliency | None] | None = None
        self._began: float | None = None  # while it plays: the clock's time at the clip's start
        self.play = button("Play", self.toggle, "Play or pause the clip (Shift+Space)")
        self.play.setMinimumWidth(self.fontMetrics().horizontalAdvance("Pause") + 30)
        self.timeline, self._time = Timeline(), label(role="muted")
        self.setLayout(row(self.play, self.timeline, self._time))
        self.timeline.scrubbed.connect(self._seek)
        canvas.installEventFilter(self)
        self._analyse_soon = debounced(self, self._analyse, 300)
        shared.opened.connect(self._open)
        shared.session.indexer.indexed.connect(self._open)
        shared.session.trainer.learned.connect(self._analyse_soon)
        shared.session.closing.connect(self._decoding.close)
        self.hide()

    @property
    def is_clip(self) -> bool:
        return self._clip is not None

    def toggle(self) -> None:
        """Play or pause. From the deciding moment or the last second, playing starts at the beginning."""
        if self._began is not None:
            self._seek(self.timeline.second)
        elif self._clip:
            resumes = self.picture is not None and self.timeline.second < self.timeline.length - 1
            self._seek(self.timeline.second * resumes, playing=True)

    def step(self, moments: int) -> None:
        """Go forward or back by a number of sampled moments, wrapping around at the ends."""
        if self.moments:
            self._seek(self.moments.seconds[(self._nearest() + moments) % len(self.moments.seconds)])

    def follow(self, class_id: int | None) -> None:
        """Choose the class that the timeline and the maps are about."""
        self._class_id, known = class_id, self._shared.state.classes.get(class_id or 0)
        chances = self._chances.get(class_id or 0)
        self.timeline.bars = (
            list(zip(self.moments.seconds, chances.tolist(), strict=True))
            if self.moments and chances is not None
            else []
        )
        self.timeline.colour = known.colour if known else colours().muted
        self.timeline.update()

    def saliency(self) -> Saliency | None:
        """Return the map of the sampled moment that is on show, or None if no such moment is near.

        It is also None until a job has drawn it, and `changed` is emitted then.
        """
        model, class_id, moments = self._shared.session.trainer.map_model, self._class_id, self.moments
        if (
            not (model and class_id and moments)
            or abs(moments.seconds[at := self._nearest()] - self.timeline.second) > _MAP_REACH
        ):
            return None
        key = at, class_id, model

        def take(drawn: Saliency) -> None:
            self._map = key, drawn
            self.changed.emit()

        if self._map is None or self._map[0] != key:
            self._map = key, None
            self._scheduler.compute(
                Job.DRAW_MOMENT, lambda: draw_saliency(model.maps(moments.analyses[at]), class_id), take
            )
        return self._map[1]

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        clicked = isinstance(event, QMouseEvent) and event.button() == Qt.MouseButton.LeftButton
        if not (clicked and self.picture is not None):
            return False
        if event.type() == QEvent.Type.MouseButtonRelease:
            self._seek(self.timeline.deciding)
        return True

    def hideEvent(self, event: object) -> None:
        if self._began is not None:
            self.toggle()

    def _open(self) -> None:
        photo = self._shared.state.photos.get(self._shared.photo or 0)
        if (clip := photo if photo and photo.length else None) == self._clip:
            return
        self._scheduler.cancel(Job.PLAY, Job.MOMENTS, Job.DRAW_MOMENT)
        if self._began is not None:  # it has the file open
            self._scheduler.submit(Job.PLAY, self._decoding.close)
        self._clip, self.moments, self._chances, self._map, self._began = clip, None, {}, None, None
        self.setVisible(clip is not None)
        if clip:
            self.timeline.length, self.timeline.deciding = clip.length or 1, clip.moment or 0
            self._analyse_soon()
        self._show(self.timeline.deciding, None)

    def _analyse(self) -> None:
        """Read the clip's sampled moments in a job, and score each with the latest model."""
        session, clip, known = self._shared.session, self._clip, self.moments
        model, features = session.trainer.model, session.indexed_as
        if clip is None or clip.id not in session.frames:
            return

        def work() -> tuple[Moments, dict[int, Floats]] | None:
            with contextlib.suppress(PhotoError, WeightsError):
                moments = (
                    known
                    if known and known.settings == features
                    else Moments.read(session.root / clip.path, features, session.store.weights)
                )
                return moments, moments.chances(model) if model else {}
            return None

        def take(found: tuple[Moments, dict[int, Floats]] | None) -> None:
            self.moments, self._chances = found or (None, {})
            self.changed.emit()

        self._scheduler.compute(Job.MOMENTS, work, take, interrupt=False)

    def _nearest(self) -> int:
        """Return the index of the sampled moment that is nearest to the position on the timeline."""
        seconds = self.moments.seconds if self.moments else [0.0]
        after = min(bisect.bisect(seconds, self.timeline.second), len(seconds) - 1)
        return min(max(after - 1, 0), after, key=lambda at: abs(seconds[at] - self.timeline.second))

    def _seek(self, second: float, *, playing: bool = False) -> None:
        self._began = time.monotonic() - second if playing else None
        self._fetch(second)

    def _fetch(self, second: float) -> None:
        """Decode the frame at this second in a job, and show it. While playing, go on to the next."""
        if (clip := self._clip) is None:
            return
        path, began, bright = self._shared.session.root / clip.path, self._began, self._shared.display.bright

        def work() -> tuple[float, QImage] | None:
            with contextlib.suppress(PhotoError):  # past its last frame
                found = self._decoding.moment(path, second, _SIDE, keep=began is not None)
                image = to_image(brightened(found.pixels) if bright else found.pixels)
                time.sleep(min(max(began + found.second - time.monotonic(), 0), 1) if began else 0)
                return found.second, image
            return None

        def take(found: tuple[float, QImage] | None) -> None:
            if began != self._began:
                return
            if found is None:
                self._began = None
                self._show(self.timeline.length, self.picture)
            elif began is None:
                self._show(found[0], found[1] if abs(found[0] - self.timeline.deciding) > 1e-3 else None)
            else:
                self._show(*found)
                self._fetch(max(found[0] + _FRAME - 0.005, time.monotonic() - began))

        self._scheduler.compute(Job.PLAY, work, take, interrupt=False)

    def _show(self, second: float, picture: QImage | None) -> None:
        self.timeline.second, self.picture = second, picture
        self.play.setText("Play" if self._began is None else "Pause")
        self._time.setText(f"{clock(second)} / {clock(self.timeline.length)}")
        self.timeline.update()
        self.changed.emit()
