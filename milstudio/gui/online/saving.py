"""Save and open a lecture, save its recorded and pasted pictures, and ask before those are lost."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from milstudio.demo import Addition, SavedLecture, open_lecture, save_lecture, save_pictures
from milstudio.errors import WeightsError, returning
from milstudio.files import counted, printable
from milstudio.gui.common.dialogs import ask, message_box, pick_file, pick_folder, pick_target
from milstudio.gui.common.view_state import ViewState
from milstudio.live import Additions, Job, Task


class Saving(QObject):
    """The file commands of the Online learning view. It knows which added pictures are on disk."""

    opened = Signal(object)  # a `SavedLecture`
    lacks_weights = Signal(object)  # a `WeightsError`

    def __init__(self, shared: ViewState, additions: Additions, parent: QWidget) -> None:
        super().__init__(parent)
        self._shared, self._additions, self._parent = shared, additions, parent
        self._saved: set[Addition] = set()
        self._afterwards: Callable[[], object] | None = None
        shared.session.scheduler.changed.connect(self._on_progress)

    def save_lecture(self) -> None:
        """Ask for a file, and save the steps so far and those of an opened lecture still to come."""
        lecture = self._additions.lecture
        cast, reached, method = lecture.cast, len(lecture.steps), lecture.setup.method
        steps = lecture.steps + lecture.upcoming * isinstance(lecture.setup.scenario, SavedLecture)
        if not (cast and cast.roles):
            self._shared.said.emit("The lecture has no class yet.")
        elif path := pick_target(self._parent, "Save the lecture", "lecture.millecture"):

            def finish(_: None) -> None:
                self._saved.update(cast.additions)
                self._shared.said.emit(f"Saved {printable(str(path))}")

            task = Task("Saving the lecture", writes=True)
            self._shared.session.run(task, lambda: save_lecture(path, cast, steps, reached, method), finish)

    def open_lecture(self) -> None:
        """Ask for a lecture file, which takes the place of the present lecture and its added pictures."""

        def pick() -> None:
            if path := pick_file(self._parent, "Open a lecture", "Lectures (*.millecture)"):
                self._open(path)

        if not self.asks_before("open", pick):
            pick()

    def save_pictures(self, afterwards: Callable[[], object] | None = None) -> None:
        """Ask for a folder, and write the recorded and pasted pictures into it as JPEGs.

        `afterwards` is called only if no picture is left unsaved by then.
        """
        additions = [addition for addition in self._additions.all if addition.in_memory]

        def finish(count: int) -> None:
            self._saved.update(additions)
            self._afterwards = None if self._unsaved() else afterwards
            self._shared.said.emit(f"Saved {counted(count, 'picture')} under {printable(str(folder))}")

        if not additions:
            self._shared.said.emit("No picture has been recorded or pasted.")
        elif folder := pick_folder(self._parent, "Save the pictures, in a folder for each class, under"):
            task = Task("Saving the pictures", writes=True)
            self._shared.session.run(task, lambda: save_pictures(additions, folder), finish)

    def asks_before(self, verb: str, go_on: Callable[[], object]) -> bool:
        """If unsaved pictures would be lost, ask whether to save them before `go_on`, and return True.

        Otherwise return False without calling `go_on`. The `verb`, such as "close", is for the buttons.
        """
        if count := self._unsaved():
            text = f"Online learning holds {counted(count, 'recorded or pasted picture')} in memory alone."
            answers = {f"Save and {verb}…": lambda: self.save_pictures(go_on), f"Discard and {verb}": go_on}
            ask(self._parent, f"{text} What is not saved will be lost.", answers)
        return count > 0

    def _open(self, path: Path) -> None:
        dataset, store = self._shared.session.dataset(), self._shared.session.store
        replaced = list(self._additions.all)  # what is recorded while the file is read must stay

        work = returning(WeightsError, lambda: open_lecture(path, dataset, store))

        def finish(found: SavedLecture | WeightsError) -> None:
            if isinstance(found, WeightsError):
                self.lacks_weights.emit(found)
                return
            self._saved.update(found.additions)
            self._additions.all = [*found.additions, *(a for a in self._additions.all if a not in replaced)]
            self.opened.emit(found)
            if found.lack:
                message_box(self._parent, f"{found.lack} It goes on without those.").open()

        self._shared.session.run(Task("Opening the lecture"), work, finish)

    def _unsaved(self) -> int:
        """Return the number of recorded and pasted pictures that have not been saved."""
        return sum(addition.in_memory for addition in self._additions.all if addition not in self._saved)

    def _on_progress(self, job: Job) -> None:
        """Go on with what waited for the pictures to be saved, once that task has ended."""
        if job is Job.TASK and self._afterwards and not self._shared.session.task:
            afterwards, self._afterwards = self._afterwards, None
            QTimer.singleShot(0, self, afterwards)  # closing ends the scheduler that is calling
