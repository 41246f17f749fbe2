"""The Online learning view: teach and forget classes, and watch the held-out photos move."""

import functools
from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QLayout,
    QMenu,
    QPushButton,
    QSizePolicy,
    QStackedWidget,
    QTabBar,
    QWidget,
)

from milstudio.demo import Cast, Guest, Role, SavedLecture, Scenario, flip_class, flip_example, steps_table
from milstudio.files import counted, is_samples
from milstudio.gui.actions.networks import Networks
from milstudio.gui.actions.snapshots import save_image, save_table
from milstudio.gui.common.debounce import debounced
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.common.widgets import (
    STRETCH,
    action,
    button,
    column,
    configured,
    label,
    panel,
    row,
)
from milstudio.gui.online.adding import Adding, pasted
from milstudio.gui.online.bags import BagsPage
from milstudio.gui.online.board import Board
from milstudio.gui.online.charts import Charts
from milstudio.gui.online.kernel import KernelPage
from milstudio.gui.online.photo_dialog import PhotoDialog
from milstudio.gui.online.saving import Saving
from milstudio.gui.online.setup_bar import SetupBar
from milstudio.gui.online.shelf import Shelf
from milstudio.gui.online.webcam import CameraPage
from milstudio.learners import COMBINED, METHODS
from milstudio.live import Additions, Job, Lecture
from milstudio.models import Dataset
from milstudio.project import Photo

_PACE = 1900  # milliseconds from one step to the next
_HELP = "Held-out photos by guessed class: ✕ is wrong, ? looks new. Click one, or drag it to its own row."
_OUTDATED = "The project has changed. These steps keep their copy of it, and Reset takes a new one."
_LINES_ON_SCREEN = 62  # a presentation's type, in points, is the screen's height over this
_Key = Qt.Key


class OnlineView(QWidget):
    """The view in which a lecture is given: its controls, the shelf of classes, and four pages below them.

    The lecture works on a copy of the project, and never changes the project itself.
    """

    def __init__(self, shared: ViewState, networks: Networks, *, on_camera: bool) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._shared, self._scheduler = shared, shared.session.scheduler
        self.history = self.lecture = Lecture(self._scheduler)
        self._additions = Additions(self.lecture, self._scheduler)
        self.adding = Adding(shared, self._additions, networks, self)
        self._saving = Saving(shared, self._additions, self)
        self.presenting = False
        self._basis: object = None  # `_basis_of` the project, when it was last looked at
        self.note = label(_OUTDATED, "muted", wrap=True)
        self._timer = QTimer(self, interval=_PACE)
        self._timer.timeout.connect(self._tick)
        self.shelf, self.charts = Shelf(shared.thumbnails), Charts()
        self.boards = {key: Board(key, shared.thumbnails) for key in METHODS}
        self.bags, self.kernel = BagsPage(self.lecture, self._scheduler), KernelPage()
        self.camera = CameraPage(shared, self.lecture)
        layout = column(self._make_bar(), self.note, self.shelf, *self._make_pages())
        layout.setStretch(4, 1)
        self.setLayout(layout)
        for clicked in (
            self.shelf.clicked,
            self.camera.view.chosen,
            *(b.rows.clicked for b in self.boards.values()),
        ):
            clicked.connect(self._open_photo)
        for flipped in (self.shelf.class_flipped, self.bags.class_flipped):
            flipped.connect(self._flip_class)
        for taught in (
            self.shelf.example_flipped,
            *(board.rows.dragged_home for board in self.boards.values()),
        ):
            taught.connect(self._flip_example)
        self.camera.recorded.connect(self._additions.add)
        self.camera.lacks_weights.connect(self.adding.ask_for_weights)
        self._saving.lacks_weights.connect(self.adding.ask_for_weights)
        self._saving.opened.connect(self._replay)
        self.adding.wants_camera.connect(self._show_camera)
        self.adding.wants_verdict.connect(self._open_guest)
        self.lecture.changed.connect(self._show)
        self._scheduler.changed.connect(lambda job: self._name_step() if job is Job.ADD else None)
        self.lecture.timed.connect(self._plot)
        self.charts.baselines.toggled.connect(self._plot)
        recast = debounced(self, self._follow_project, 1000)
        shared.session.indexer.indexed.connect(recast)
        shared.session.document.changed.connect(lambda change: recast() if change.settings else None)
        self.reset()
        if on_camera:
            self._show_camera("")

    @property
    def roles(self) -> tuple[Role, ...]:
        """The lecture's classes with their photos. There are none while the cast is being made."""
        return self.lecture.cast.roles if self.lecture.cast else ()

    @property
    def _words(self) -> bool:
        return bool(self.lecture.cast and self.lecture.cast.state.settings.features.words)

    def asks_before_closing(self, close: Callable[[], object]) -> bool:
        """End any recording. If pictures would be lost, ask the user before `close`, and return True."""
        self.camera.end_recording()
        return self._saving.asks_before("close", close)

    def toggle_play(self) -> None:
        """Start or pause taking the experiment's steps on a timer. At its end, Play starts it again."""
        if self._timer.isActive():
            self._pause()
        elif len(self.roles) > 1:
            if not self.lecture.can_step:
                self.reset()
            self._timer.start()
            self.play.setText("Pause")
            self.step()

    def step(self) -> None:
        """Take the experiment's next step, and pause if it is the last."""
        self.lecture.step()
        if self.lecture.cast and not self.lecture.can_step:
            self._pause()

    def back(self) -> None:
        """Pause, and undo the last step or reset."""
        self._pause()
        self.lecture.undo(retrace=True)

    def reset(self) -> None:
        """Start the lecture again, from the controls and the project as they are now."""
        self._pause()
        if self.lecture.steps:
            self._shared.said.emit(
                f"Reset. Back or Undo restores {counted(len(self.lecture.steps), 'step')}."
            )
        self._start(self._shared.session.dataset())

    def present(self, presenting: bool) -> None:
        """Start or end a presentation: full screen and large type, without the setup bar and its menu."""
        self.presenting, size = (
            presenting,
            max(self.screen().size().height() / _LINES_ON_SCREEN, self.font().pointSizeF()),
        )
        style = f'* {{ font-size: {size:.0f}pt; }} QLabel[large="true"] {{ font-size: {1.3 * size:.0f}pt; }}'
        self.setStyleSheet(style if presenting else "")
        self._setup.setVisible(not presenting)
        self._show_note()
        self._present.setText("Leave" if presenting else "Present")
        self._shared.full_screen.emit(presenting)
        self.setFocus()

    def showEvent(self, event: object) -> None:
        self.lecture.allow_timing(True)
        self._follow_project()

    def hideEvent(self, event: object) -> None:
        self._pause()
        self.lecture.allow_timing(False)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Handle the lecture's keys. Page Down and Page Up are what a presenter's remote sends."""
        keys: dict[int, Callable[[], object]] = {
            _Key.Key_Space: self.toggle_play,
            **dict.fromkeys((_Key.Key_Right, _Key.Key_PageDown), self.step),
            **dict.fromkeys((_Key.Key_Left, _Key.Key_PageUp), self.back),
            _Key.Key_F11: lambda: self.present(not self.presenting),
            _Key.Key_Escape: lambda: self.present(False),
        }
        if event.matches(QKeySequence.StandardKey.Paste):
            self.adding.paste()
        elif event.key() in keys:
            keys[event.key()]()
        else:
            event.ignore()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(
            event.mimeData().hasImage() or any(url.isLocalFile() for url in event.mimeData().urls())
        )

    def dropEvent(self, event: QDropEvent) -> None:
        self._pause()
        self.adding.drop(pasted(event.mimeData()))

    def _make_bar(self) -> QLayout:
        self.choices = SetupBar()
        self.choices.changed.connect(self._on_chosen)
        self.play = button("Play", self.toggle_play, "Play the experiment (Space)", primary=True)
        self.play.setMinimumWidth(64)
        self._back = button("Back", self.back, "Undo a step or a reset (Left or Page Up)")
        self._step = button("Step", self.step, "The experiment's next step (Right or Page Down)")
        self._present = button(
            "Present", lambda: self.present(not self.presenting), "Full screen, large type (F11)"
        )
        self._setup = panel(row(self.choices, self._file_button()))
        add = button(
            "Add a class…",
            self.adding.ask,
            "From files, the clipboard or the camera. A folder can be dropped too.",
        )
        reset = button("Reset", self.reset, "Start again, from the project as it is now")
        return row(self.play, self._back, self._step, reset, add, STRETCH, self._setup, self._present)

    def _make_pages(self) -> tuple[QLayout, QWidget]:
        boards = column(row(*self.boards.values()), label(_HELP, "muted", wrap=True))
        boards.setStretch(0, 1)
        sorting = row(boards, self.charts)
        sorting.setStretch(0, 5)
        sorting.setStretch(1, 2)
        self.tabs = configured(
            QTabBar(drawBase=False, expanding=False, usesScrollButtons=False),
            focusPolicy=Qt.FocusPolicy.NoFocus,
        )
        stack = configured(
            QStackedWidget(), sizePolicy=QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        )
        pages = {
            "Sorting": panel(sorting),
            "Inside a bag": self.bags,
            "Kernel": self.kernel,
            "Camera": self.camera,
        }
        for name, page in pages.items():
            self.tabs.addTab(name)
            stack.addWidget(page)
        self.tabs.currentChanged.connect(stack.setCurrentIndex)
        self.tabs.currentChanged.connect(lambda: self.setFocus())
        self.title = label(scale=1.35)
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        head = row(self.title, self.tabs)
        head.setStretch(0, 1)
        return head, stack

    def _file_button(self) -> QPushButton:
        made, menu = button("Lecture ▾", tip="Save or open the lecture, or save a part of it"), QMenu(self)
        menu.addAction(action(menu, "Save the lecture…", self._saving.save_lecture))
        menu.addAction(action(menu, "Open a lecture…", self._saving.open_lecture))
        menu.addSeparator()
        menu.addAction(action(menu, "Save the plots as PNG…", self._save_plots))
        menu.addAction(action(menu, "Save the steps as CSV…", self._save_steps))
        menu.addAction(action(menu, "Save the recorded and pasted pictures…", self._saving.save_pictures))
        made.setMenu(menu)
        return made

    def _on_chosen(self) -> None:
        """Reset the lecture if the setup bar no longer shows its setup."""
        if self.choices.chosen() != replace(self.lecture.setup, basis=None):
            self.reset()

    def _start(self, dataset: Dataset) -> None:
        """Reset the lecture to the chosen setup, with a cast from `dataset` or from a saved lecture."""
        self._basis = self._basis_of(dataset)
        setup = replace(self.choices.chosen(), basis=self._basis)
        if isinstance(saved := setup.scenario, SavedLecture):
            self.lecture.reset(replace(setup, basis=saved), lambda: saved.cast)
            return
        if setup.scenario is Scenario.NAMES_FIRST and not dataset.settings.features.words:
            setup = replace(setup, scenario=Scenario.NEW_CLASSES)
        self.lecture.reset(setup, functools.partial(Cast.of, dataset, self._shared.session.store, setup.seed))

    def _replay(self, saved: SavedLecture) -> None:
        """Take the steps of a lecture that has been opened, up to where it was saved."""
        self._pause()
        setup = replace(self.lecture.setup, scenario=saved, method=saved.method, basis=saved)
        self.lecture.reset(setup, lambda: saved.cast)
        for step in saved.steps[: saved.reached]:
            self.lecture.go(step)
        now = saved.cast.state.settings.features.feature_set.name
        other = f" It was made with {saved.features} features, and now has {now} ones." * (
            now != saved.features
        )
        self._shared.said.emit(f"Opened “{saved.name}”. Reset goes to its start, and Step follows it.{other}")

    def _follow_project(self) -> None:
        """Take a new copy of a changed project, unless the lecture has begun. Then only a reset does that."""
        if not self.isVisible():
            return
        self._basis = self._basis_of(dataset := self._shared.session.dataset())
        if self._is_outdated() and not self.lecture.has_begun:
            self._start(dataset)
        self._show_note()

    def _basis_of(self, dataset: Dataset) -> object:
        """Return a value that changes whenever the project changes in a way that calls for a new cast."""
        session = self._shared.session
        labelled = {} if is_samples(session.store.root) else dataset.labelled
        return (
            labelled,
            dataset.settings.with_method(COMBINED),
            dataset.with_method(COMBINED).prompts,
            self._scheduler.busy(Job.INDEX) and not labelled and len(dataset.frames),
            len(dataset.frames) == session.indexer.progress[1],
        )

    def _is_outdated(self) -> bool:
        """Say whether the project differs from the lecture's copy. A saved lecture brings its own labels."""
        setup = self.lecture.setup
        return self._basis != setup.basis and not isinstance(setup.scenario, SavedLecture)

    def _tick(self) -> None:
        """Take the next step while playing, unless the last one is still being computed."""
        if len(self.lecture.frames) == len(self.lecture.steps):
            self.step()

    def _pause(self) -> None:
        self._timer.stop()
        self.play.setText("Play")

    def _flip_class(self, role: Role) -> None:
        self._pause()
        self.lecture.go(flip_class(self.lecture.last, role, words=self._words))

    def _flip_example(self, photo: Photo) -> None:
        if self.lecture.cast and (role := self.lecture.cast.role_of(photo)):
            self._pause()
            self.lecture.go(flip_example(self.lecture.last, role, photo.id))

    def _open_photo(self, photo: Photo, guest: Guest | None = None) -> None:
        self._pause()
        PhotoDialog(self._shared, self.lecture, self._flip_example, self).show_photo(photo, guest)

    def _open_guest(self, guest: Guest) -> None:
        self._open_photo(guest.photo, guest)

    def _show_camera(self, name: str) -> None:
        """Turn to the camera's page, ready to record the class of this name."""
        self.camera.name.setText(name)
        self.tabs.setCurrentIndex(self.tabs.count() - 1)

    def _show(self) -> None:
        lecture, frame = self.lecture, self.lecture.frame
        self._name_step()
        self.choices.show_setup(lecture.setup, words=self._words)
        self._show_note()
        self.play.setEnabled(len(self.roles) > 1)
        self._step.setEnabled(lecture.can_step)
        self._back.setEnabled(lecture.undo_title is not None)
        self.shelf.show_roles(self.roles, lecture.last.taught, words=self._words)
        for key, board in self.boards.items():
            board.setVisible(key in lecture.methods)
            board.shorten(len(lecture.methods) > 1)
            board.show_frame(self.roles, frame)
        self.kernel.show_frame(frame)
        self.bags.refresh()
        self._plot()
        self._shared.history_changed.emit()

    def _plot(self) -> None:
        self.charts.show_frames(self.lecture.frames, self.lecture.methods)

    def _show_note(self) -> None:
        self.note.setVisible(self._is_outdated() and not self.presenting)

    def _name_step(self) -> None:
        if self.lecture.cast is None:
            title = "Preparing…"
        elif self._scheduler.busy(Job.ADD):
            title = "Reading the pictures…"
        elif frame := self.lecture.frame:
            title = f"{len(self.lecture.frames)}. {frame.step.title}"
        elif len(self.roles) > 1:
            title = "Press Play, or click a class"
        else:
            title = "Add a second class" if self.roles else "Add a class from files or the camera"
        self.title.setText(title)

    def _save_plots(self) -> None:
        save_image(self._shared, self, self.charts.grab().toImage(), "plots.png")

    def _save_steps(self) -> None:
        save_table(self._shared, self, steps_table(self.lecture.frames), "steps.csv")
