"""Save a lecture's recorded and pasted pictures, and ask before they are lost."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QWidget

from milstudio.demo import Addition, save_pictures
from milstudio.files import counted, printable
from milstudio.gui.common.dialogs import ask, pick_folder
from milstudio.gui.common.view_state import ViewState
from milstudio.live import Additions, Job, Task


class Saving(QObject):
    def __init__(self, shared: ViewState, additions: Additions, parent: QWidget) -> None:
        super().__init__(parent)
        self._shared, self._additions, self._parent = shared, additions, parent
        self._saved: set[Addition] = set()
        self._afterwards: Callable[[], object] | None = None
        shared.session.scheduler.changed.connect(self._on_progress)

    def save(self, afterwards: Callable[[], object] | None = None) -> None:
        """Go on `afterwards` only if every picture has been written."""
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

    def asks_before_closing(self, close: Callable[[], object]) -> bool:
        if count := self._unsaved():
            text = f"Online learning holds {counted(count, 'recorded or pasted picture')} in memory alone."
            answers = {"Save and close…": lambda: self.save(close), "Discard and close": close}
            ask(self._parent, f"{text} What is not saved will be lost.", answers)
        return count > 0

    def _unsaved(self) -> int:
        return sum(addition.in_memory for addition in self._additions.all if addition not in self._saved)

    def _on_progress(self, job: Job) -> None:
        if job is Job.TASK and self._afterwards and not self._shared.session.task:
            afterwards, self._afterwards = self._afterwards, None
            QTimer.singleShot(0, self, afterwards)  # closing ends the scheduler that is calling
