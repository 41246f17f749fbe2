"""One open folder: its views and its status bar."""

import functools
import sys
from collections.abc import Mapping
from typing import Protocol

from PySide6.QtCore import QFileSystemWatcher, Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMainWindow, QMenu, QStackedWidget, QTabBar, QWidget

from milstudio.demo import CAMERA, Demo
from milstudio.gui.actions.cache_dialog import CacheDialog
from milstudio.gui.actions.exporting import Exporting
from milstudio.gui.actions.importing import Importing
from milstudio.gui.actions.learning import Learning
from milstudio.gui.actions.method_box import MethodBox
from milstudio.gui.app.bridge import Bridge
from milstudio.gui.app.plot_import import import_plots, make_qt_types
from milstudio.gui.app.status import StatusBar
from milstudio.gui.common.debounce import debounced
from milstudio.gui.common.text import literal
from milstudio.gui.common.view_state import View, ViewState
from milstudio.gui.common.widgets import STRETCH, action, button, column, configured, label, panel, row
from milstudio.gui.sort.banner import Banner
from milstudio.gui.sort.view import SortView
from milstudio.live import Job, Opened, Session, is_prepared
from milstudio.review import subfolders

_WATCHED_FOLDERS = 200
_SLICE = 0.02  # seconds of start-up work on the main thread at a time
_VIEWS = {
    "Sort": "Label photos, and see the others sorted",
    "Evaluate": "How good the predictions are, and which to accept",
    "Online learning": "Watch classes being learned and forgotten, on a copy of the labels",
    "Map": "The whole collection at a glance, with like photos side by side",
}


class History(Protocol):
    """The steps that Undo and Redo act on. A title is None if there is no step in that direction."""

    @property
    def undo_title(self) -> str | None: ...
    @property
    def redo_title(self) -> str | None: ...
    def undo(self) -> None: ...
    def redo(self) -> None: ...


class Workspace(QWidget):
    """The window's content for one open folder: the views with their tabs, and the status bar.

    It owns the folder's session. The Sort view is made at once, and the others on first use.
    """

    def __init__(self, opened: Opened, demo: Demo | None) -> None:
        super().__init__()
        self._bridge, self._demo = Bridge(self), demo
        self.session = Session(opened, self._bridge.post)
        self.shared = ViewState(self.session, self)
        self.importing = Importing(self.shared, self)
        self.learning = Learning(self.shared, self)
        self.sort = SortView(self.shared, self.learning, demo)
        self.exporting = Exporting(self.shared, self.sort.grid.selected, self)
        self.views: dict[int, QWidget] = {View.SORT: self.sort}
        self.status = StatusBar(self.shared)
        self._pages, self._waiting = QStackedWidget(), label("Loading…", "muted")
        self._waiting.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._pages.addWidget(self.sort)
        self._pages.addWidget(self._waiting)
        self.tabs = configured(
            QTabBar(drawBase=False, expanding=False, usesScrollButtons=False),
            objectName="views",
            focusPolicy=Qt.FocusPolicy.NoFocus,
        )
        for name, tip in _VIEWS.items():
            self.tabs.setTabToolTip(self.tabs.addTab(name), tip)
        self.tabs.currentChanged.connect(self._show_view)
        settings = button("Settings…", self.learning.open_settings, "Features, margins and fine tuning")
        export = button("Export…", self.exporting.open_dialog, "Tables, sorted copies, keywords or boxes")
        self.method = MethodBox(self.shared)
        self._header = panel(row(self.tabs, STRETCH, self.method, settings, export))
        self._tour_line = Banner()  # the Sort view has its own
        self._tour_line.hide()
        self.sort.tour.changed.connect(self._show_tour)
        self.shared.show_view.connect(self.tabs.setCurrentIndex)
        self.shared.export.connect(self.exporting.open_dialog)
        layout = column(self._header, self._tour_line, self._pages, self.status, spacing=5)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self.setContentsMargins(8, 2, 8, 3)
        self._undo = action(self, "&Undo", lambda: self._history().undo(), "Ctrl+Z")
        self._redo = action(self, "&Redo", lambda: self._history().redo(), "Ctrl+Shift+Z", "Ctrl+Y")
        self.shared.history_changed.connect(self._name_history)
        self.session.document.changed.connect(lambda _: self._name_history())
        self.addActions([self._undo, self._redo])  # full screen has no menu bar
        self.shared.full_screen.connect(self._set_full_screen)
        self.shared.show_photos.connect(self._back_to_sort)
        self.shared.spot_check.connect(self._back_to_sort)
        self._name_history()
        self._listed, self._lacks_plots = False, "pyqtgraph" not in sys.modules
        self._import_soon = debounced(self, self._import_when_idle, 100)
        self.session.scheduler.changed.connect(self._import_soon)
        self._watcher = QFileSystemWatcher(self)
        self._watcher.directoryChanged.connect(debounced(self, self._rescan_quietly, 2000))

    def start(self) -> None:
        """List the photos, and watch the folder for changes.

        The session's background work starts only after the first thumbnails are read, because its slow
        imports would halve the speed at which they appear.
        """
        self.session.browsing.changed.connect(self._on_listed)
        self.sort.start()
        self._watch()
        if self._demo is CAMERA:
            self.tabs.setCurrentIndex(View.LECTURE)

    def shut_down(self) -> None:
        """Leave full screen, silence all timers and close the session, before the workspace is deleted."""
        self._set_full_screen(False)
        for timer in self.findChildren(QTimer):
            timer.blockSignals(True)
        self._bridge.close()
        self.session.close()

    def fill_menus(self, menus: Mapping[str, QMenu]) -> None:
        """Add the open folder's commands to the menus, which are given by their titles."""
        file, edit, view = menus["File"], menus["Edit"], menus["View"]
        file.addAction(action(self, "Re&scan folder", self._rescan, "F5"))
        file.addAction(action(self, "Cac&he…", lambda: CacheDialog(self.session, self)))
        file.addSeparator()
        file.addAction(action(self, "&Import labels…", self.importing.import_labels))
        file.addAction(action(self, "Take labels from subfolder names…", self.importing.take_subfolders))
        file.addAction(action(self, "Import ob&jects…", self.importing.import_objects))
        file.addAction(action(self, "&Export…", self.exporting.open_dialog, "Ctrl+E"))
        file.addSeparator()
        edit.addActions([self._undo, self._redo])
        edit.addSeparator()
        for tab in range(self.tabs.count()):
            view.addAction(
                action(
                    self,
                    self.tabs.tabText(tab),
                    functools.partial(self.tabs.setCurrentIndex, tab),
                    f"Ctrl+{tab + 1}",
                )
            )
        view.addSeparator()
        self.sort.fill_menus(edit, view)
        live: QAction = action(
            self, "&Learn after every label", lambda: self.learning.set_live(live.isChecked())
        )
        live.setCheckable(True)
        live.setChecked(True)
        menus["Model"].addAction(live)
        self.learning.fill_menu(menus["Model"])
        menus["Model"].addAction(action(self, "&Save model…", self.exporting.save_model))
        menus["Model"].addAction(action(self, "&Open a model here…", self.importing.open_model))

    def _on_listed(self, _stay: bool = False) -> None:
        """When the photos are first listed, load the thumbnails on screen and then start the session."""
        if not self._listed:
            self._listed = True
            photos = [
                self.session.state.photos[key]
                for key in self.sort.grid.visible()
                if key in self.session.state.photos
            ]
            self.shared.thumbnails.load(photos, then=self.session.start)

    def _import_when_idle(self) -> None:
        """Import pyqtgraph as the last step of starting up. Any earlier, it would delay the predictions."""
        scheduler = self.session.scheduler
        if (
            self._lacks_plots
            and is_prepared()
            and not scheduler.busy(Job.START_UP, Job.LEARN, Job.SETTLE, Job.PREDICT)
        ):
            self._lacks_plots = not make_qt_types(_SLICE)
            if self._lacks_plots:
                self._import_soon()
            else:
                scheduler.submit(Job.START_UP, import_plots)

    def _show_view(self, tab: int) -> None:
        page = self.views.get(tab, self._waiting)
        self._pages.setCurrentWidget(page)
        page.setFocus()
        self.method.setVisible(tab != View.LECTURE)  # that view works on a copy, with its own method
        self._name_history()
        self._show_tour()
        if tab not in self.views:
            make_qt_types()
            self.session.scheduler.compute(Job.LOAD_VIEW, import_plots, lambda _: self._add_view(tab))

    def _show_tour(self) -> None:
        """Show the tour's text above the views other than Sort, which has a banner of its own."""
        if advice := self.sort.tour.advice():
            self._tour_line.advise(advice)
        elsewhere = self.tabs.currentIndex() != View.SORT and not self._header.isHidden()
        self._tour_line.setVisible(advice is not None and elsewhere)

    def _add_view(self, tab: int) -> None:
        if tab not in self.views:
            self.views[tab] = _later_view(tab, self.shared, self.learning, self._demo)
            self._pages.addWidget(self.views[tab])
        if self._pages.currentWidget() is self._waiting:  # else it would take the keys from a field
            self._show_view(self.tabs.currentIndex())

    def _set_full_screen(self, full: bool) -> None:
        window = self.window()
        if full != self._header.isHidden() and isinstance(window, QMainWindow):
            for part in (self._header, self.status, window.menuBar()):
                part.setVisible(not full)
            self._show_tour()
            state, flag = window.windowState(), Qt.WindowState.WindowFullScreen
            window.setWindowState(state | flag if full else state & ~flag)

    def _back_to_sort(self) -> None:
        self.tabs.setCurrentIndex(View.SORT)

    def _history(self) -> History:
        """Return what Undo and Redo act on: the current view's own history, or else the project's.

        A view with steps of its own never undoes a change to the project, which it does not show.
        """
        return getattr(self._pages.currentWidget(), "history", self.session.document)

    def _name_history(self) -> None:
        document = self._history()
        for item, verb, title in (
            (self._undo, "&Undo", document.undo_title),
            (self._redo, "&Redo", document.redo_title),
        ):
            item.setText(f"{verb} {literal(title or '')}".strip())
            item.setEnabled(title is not None)

    def _rescan(self) -> None:
        self.session.rescan(lambda: self.shared.said.emit("The folder was scanned again."))

    def _rescan_quietly(self) -> None:
        self.session.rescan(self._watch)

    def _watch(self) -> None:
        """Watch the folder, and up to `_WATCHED_FOLDERS` of its subfolders, for files that come and go."""
        root = self.session.store.root
        wanted = {str(root / name) for name in ["", *subfolders(self.session.state)[:_WATCHED_FOLDERS]]}
        if new := wanted.difference(self._watcher.directories()):
            self._watcher.addPaths(sorted(new))


def _later_view(tab: int, shared: ViewState, learning: Learning, demo: Demo | None) -> QWidget:
    """Make a view other than Sort. Their modules are imported only here, so they do not slow the launch."""
    from milstudio.gui.discover.map_view import MapView
    from milstudio.gui.evaluate.view import EvaluateView
    from milstudio.gui.online.view import OnlineView

    if tab == View.LECTURE:
        return OnlineView(shared, learning.networks, on_camera=demo is CAMERA)
    return EvaluateView(shared) if tab == View.EVALUATE else MapView(shared)
