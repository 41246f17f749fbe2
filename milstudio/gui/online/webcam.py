"""The camera's live picture, classified with its saliency, and a button that records a class from it."""

from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QFrame, QLineEdit, QSpinBox

from milstudio.arrays import Pixels
from milstudio.demo import MOST_GUESTS, guest_of
from milstudio.errors import WeightsError, returning
from milstudio.gui.common.dialogs import pick_file
from milstudio.gui.common.painting import to_image
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.common.widgets import STRETCH, button, column, configured, row
from milstudio.gui.online.verdict import Verdict, VerdictView, judge
from milstudio.live import Job, Lecture, watch

_RECORD_EVERY = 250  # milliseconds
_BUSY = (Job.WATCH, Job.ADD, Job.TASK, Job.EXPERIMENT)  # no frame is classified meanwhile
_FIRST_STEPS = "Start the camera, name a class, and hold the button while you show it."
_OFF = "The camera is off.\nIts frames stay in memory, unless you save them from the Lecture menu."


class CameraPage(QFrame):
    """The page that classifies the camera's live picture, and records its frames as examples of a class.

    The camera runs only from a click on Start until it is stopped or this page is left.
    """

    recorded = Signal(str, object)  # a class's name, and its frames
    lacks_weights = Signal(object)

    def __init__(self, shared: ViewState, lecture: Lecture) -> None:
        super().__init__()
        self.setObjectName("card")
        self._shared, self._lecture, self._scheduler = shared, lecture, shared.session.scheduler
        self._latest: Pixels | None = None
        self._frames: list[Pixels] = []
        self.view = VerdictView(shared.thumbnails)
        self._start = button("", self._toggle, "Nothing is recorded until you hold the other button")
        self._number = configured(QSpinBox(prefix="No. ", minimum=1, maximum=9), toolTip="Which camera")
        video = button("Video…", self._pick_video, "Play a video file in the camera's place")
        self.name = configured(
            QLineEdit(placeholderText="Name of the class"), toolTip="A new class, or one to add to"
        )
        self.record = button("Hold to record", tip="Turn the object while you hold", primary=True)
        self._timer = QTimer(self, interval=_RECORD_EVERY)
        self._timer.timeout.connect(self._keep_frame)
        self.record.pressed.connect(self._begin)
        self.record.released.connect(self.end_recording)
        layout = column(
            row(self._start, self._number, video, STRETCH, self.name, self.record), self.view, margin=8
        )
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self._scheduler.changed.connect(lambda job: self._follow() if job is Job.CAMERA else None)
        self._follow()

    @property
    def running(self) -> bool:
        return self._scheduler.busy(Job.CAMERA)

    def hideEvent(self, event: object) -> None:
        self._scheduler.cancel(Job.CAMERA)

    def _toggle(self) -> None:
        self._scheduler.cancel(Job.CAMERA) if self.running else self._play(self._number.value() - 1)

    def _pick_video(self) -> None:
        if path := pick_file(self, "Play a video", "Videos (*.mp4 *.mov *.avi *.mkv *.webm)"):
            self._play(path)

    def _play(self, source: int | Path) -> None:
        watch(source, self._scheduler, self._show)

    def _follow(self) -> None:
        """Bring the page up to date with whether the camera runs. No step is timed while it does."""
        self._start.setText("Stop" if self.running else "Start the camera")
        self.record.setEnabled(self.running)
        if (pages := self.parentWidget()) and pages.isVisible():  # a hidden view is never timed
            self._lecture.allow_timing(not self.running)
        if not self.running:
            self._scheduler.cancel(Job.WATCH)
            self._latest, self.view.canvas.text = None, _OFF
            self.view.show_picture(None)
            self.view.show_verdict(None, _FIRST_STEPS)

    def _show(self, pixels: Pixels) -> None:
        """Show a frame of the camera, and classify it unless a recording or other work is under way."""
        self._latest, frame, store = pixels, self._lecture.frame, self._shared.session.store
        self.view.show_picture(to_image(pixels))
        if not (frame and frame.outcomes):
            self.view.show_verdict(None, "Name a class, and hold the button while you show it.")
        elif not (self._scheduler.busy(*_BUSY) or self._timer.isActive()):
            model = next(iter(frame.outcomes.values())).model

            def work() -> Verdict:
                return judge(model, 0, guest_of(pixels, store, model.dataset.settings.features).analysis)

            self._scheduler.compute(Job.WATCH, returning(WeightsError, work), self._on_verdict)

    def _on_verdict(self, verdict: Verdict | WeightsError) -> None:
        if isinstance(verdict, WeightsError):
            self._scheduler.cancel(Job.CAMERA)
            self.lacks_weights.emit(verdict)
        else:
            self.view.show_verdict(verdict)

    def _begin(self) -> None:
        self._frames = []
        self._timer.start()
        self._keep_frame()

    def _keep_frame(self) -> None:
        if self._latest is not None and len(self._frames) < MOST_GUESTS:
            self._frames.append(self._latest)
        self.view.show_verdict(None, f"Recording: {len(self._frames)} of at most {MOST_GUESTS}")

    def end_recording(self) -> None:
        """Stop recording, and emit `recorded` if any frames were kept."""
        self._timer.stop()
        if self._frames:
            self.recorded.emit(self.name.text(), self._frames)
        self._frames = []
