"""The main window: it opens and closes folders, and assembles the rest."""

import functools
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Protocol, runtime_checkable

from PySide6.QtCore import QByteArray, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from milstudio.demo import SAMPLES, Demo
from milstudio.files import printable
from milstudio.gui.app import menus
from milstudio.gui.app.bridge import Bridge
from milstudio.gui.app.faults import Faults
from milstudio.gui.app.garbage import collect_all
from milstudio.gui.app.welcome import Welcome
from milstudio.gui.app.workspace import Workspace
from milstudio.gui.common.dialogs import ask, dropped_paths, pick_folder
from milstudio.gui.common.preferences import preferences, remember_folder, weights_folder
from milstudio.live import Job, Opened, Opener, Scheduler, Task

_SIZE = QSize(1440, 860)
_SAVE_PATIENCE = 1.5  # seconds that closing waits for unsaved changes


@runtime_checkable
class HoldsWork(Protocol):
    """A view that can hold work which is not saved in the project, and which closing would lose."""

    def asks_before_closing(self, close: Callable[[], object]) -> bool:
        """Ask the user if closing would lose work, and return whether they were asked.

        If they were, call `close` once the work is saved or given up.
        """


class MainWindow(QMainWindow):
    """The application's window, which shows the welcome page or the `Workspace` of one open folder."""

    def __init__(self, weights: Path | None = None) -> None:
        super().__init__()
        self.workspace: Workspace | None = None
        self.faults = Faults(self)
        self._weights = weights
        self._opening: Path | None = None
        self._scratch: Path | None = None  # the temporary folder of a demo's project
        self._demo, self._touring = SAMPLES, False
        self._bridge = Bridge(self)
        self._opener = Opener(self._bridge.post)
        self._opener.opened.connect(self._on_opened)
        self._opener.damaged.connect(self._offer_recovery)
        self._opener.failed.connect(self._on_failure)
        self._pages, self._welcome = QStackedWidget(), Welcome()
        self._pages.addWidget(self._welcome)
        self._welcome.browse.connect(self.browse)
        self._welcome.demo.connect(self.open_demo)
        self._welcome.chosen.connect(self.open_folder)
        self.setCentralWidget(self._pages)
        self.setAcceptDrops(True)
        self.resize(self.screen().availableSize().boundedTo(_SIZE))
        if isinstance(geometry := preferences().value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
            self.resize(self.size().boundedTo(self.screen().availableSize()))  # it may be a projector now
        elif self.size() != _SIZE:
            self.setWindowState(Qt.WindowState.WindowMaximized)
        self._show_workspace(None)

    def browse(self) -> None:
        """Ask the user for a folder of photos, and open it."""
        if folder := pick_folder(self, "Open a folder of photos"):
            self.open_folder(folder)

    def open_demo(self, demo: Demo = SAMPLES, *, tour: bool = False) -> None:
        """Open a demo's photos in a temporary project, which starts afresh each time."""
        if self._ready_to_open(lambda: self.open_demo(demo, tour=tour)):
            self._demo, self._touring = demo, tour
            self._scratch = Path(tempfile.mkdtemp(prefix="milstudio-demo-"))
            (empty := self._scratch / "photos").mkdir()
            self._open(demo.folder if demo.source else empty, self._scratch / "project")

    def open_folder(self, folder: Path, project_folder: Path | None = None) -> None:
        """Close the open folder, if there is one, and start to open another in the background."""
        if self._ready_to_open(lambda: self.open_folder(folder, project_folder)):
            self._scratch = None
            self._open(folder, project_folder)

    def _ready_to_open(self, retry: Callable[[], object]) -> bool:
        """Close the open folder, and return whether another can be opened now.

        If the user has to be asked first, `retry` is called once they agree.
        """
        return not self._opening and self.close_folder(retry)

    def _open(self, folder: Path, project_folder: Path | None) -> None:
        self._set_opening(folder)
        self._opener.open(folder, self._weights or weights_folder(), project_folder)

    def close_folder(self, afterwards: Callable[[], object] = lambda: None) -> bool:
        """Close the open folder, if there is one, and return True.

        If work would be lost, ask the user and return False. Should they then agree, the folder is closed and
        `afterwards` is called.
        """
        if self.workspace and (task := self.workspace.session.task) and task.writes:
            self._ask_about(task, self.workspace.session.scheduler, afterwards)
            return False

        def go_on() -> None:
            if self._close_project(afterwards):
                afterwards()

        views = self.workspace.views.values() if self.workspace else ()
        if any(view.asks_before_closing(go_on) for view in views if isinstance(view, HoldsWork)):
            return False
        return self._close_project(afterwards)

    def _close_project(self, afterwards: Callable[[], object]) -> bool:
        """Do the last step of `close_folder`: wait briefly for the changes to be saved, or else ask."""
        if self.workspace and not self.workspace.session.document.flush(_SAVE_PATIENCE):

            def anyway() -> None:
                self._show_workspace(None)
                afterwards()

            answers = {
                "Export the labels…": self.workspace.exporting.export_table,
                "Close and lose them": anyway,
            }
            ask(self, "The latest changes are not saved: the project's drive is full, gone or slow.", answers)
            return False
        self._show_workspace(None)
        return True

    def _ask_about(self, task: Task, scheduler: Scheduler, afterwards: Callable[[], object]) -> None:
        def stop() -> None:
            scheduler.cancel(Job.TASK)
            if self.close_folder(afterwards):
                afterwards()

        ask(
            self,
            f"“{task.title}” is still running. Stopping it leaves its work unfinished.",
            {"Stop it and close": stop},
            "Let it finish",
        )

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.close_folder(self.close):
            event.ignore()
            return
        preferences().setValue("geometry", self.saveGeometry())
        self._opener.close()
        self._bridge.close()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(path.is_dir() for path in dropped_paths(event)))

    def dropEvent(self, event: QDropEvent) -> None:
        if folder := next((path for path in dropped_paths(event) if path.is_dir()), None):
            self.open_folder(folder)

    def _set_opening(self, folder: Path | None) -> None:
        self._opening = folder
        self._welcome.refresh(folder)

    def _on_opened(self, opened: Opened) -> None:
        self._set_opening(None)
        workspace = Workspace(opened, self._demo if self._scratch else None)
        workspace.session.failed.connect(self.faults.report)
        if self._scratch:
            workspace.session.document.record(self._demo.labels(workspace.session.state))
        else:
            remember_folder(opened.store.root)
        self._show_workspace(workspace)
        workspace.start()
        if self._scratch and self._touring:
            workspace.sort.tour.start()

    def _on_failure(self, error: Exception) -> None:
        self._set_opening(None)
        self.faults.report(error)

    def _offer_recovery(self, folder: Path, error: Exception, backup: Path | None) -> None:
        """Offer to replace a damaged project by its backup, if it has one, or by a new project."""

        def go_on(chosen: Path | None) -> None:
            self._opener.recover(folder, chosen, lambda: self.open_folder(folder))

        self._set_opening(None)
        answers = {"Start a new project": functools.partial(go_on, None)}
        if backup:
            made = time.strftime("%d %B %Y, %H:%M", time.localtime(backup.stat().st_mtime))
            answers = {f"Restore the backup of {made}": functools.partial(go_on, backup), **answers}
        ask(self, f"{error}\n\nEither way, the old files are kept beside the project.", answers)

    def _show_workspace(self, workspace: Workspace | None) -> None:
        """Shut down the present workspace, and show the given one, or the welcome page for None."""
        if self.workspace:
            self.workspace.shut_down()
            self._pages.removeWidget(self.workspace)
            self.workspace.deleteLater()
            QTimer.singleShot(100, collect_all)
            if self._scratch:
                shutil.rmtree(self._scratch, ignore_errors=True)
        self.workspace = workspace
        if workspace:
            root = workspace.session.store.root
            self._pages.setCurrentIndex(self._pages.addWidget(workspace))
            self.setWindowTitle(f"{self._demo.title if self._scratch else printable(root.name)} – MIL Studio")
        else:
            self._welcome.refresh()
            self.setWindowTitle("MIL Studio")
        menus.fill(
            self,
            workspace,
            menus.Commands(
                self.browse,
                self.open_demo,
                lambda: self.open_demo(tour=True),
                self.open_folder,
                self.close_folder,
            ),
        )
