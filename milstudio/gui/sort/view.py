"""The Sort view: classes, grid and the open photo, side by side."""

from collections.abc import Callable

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction, QKeyEvent
from PySide6.QtWidgets import QCheckBox, QLineEdit, QMenu, QSplitter, QWidget

from milstudio.gui.actions.learning import Learning
from milstudio.gui.common.debounce import debounced
from milstudio.gui.common.preferences import remember_sizes
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.common.widgets import action, button, choose, column, combo, configured, panel, row
from milstudio.gui.sort.banner import Advice, Banner, next_step, offer, trouble
from milstudio.gui.sort.browser import Browser
from milstudio.gui.sort.class_picker import ClassPicker
from milstudio.gui.sort.classes import ClassPanel
from milstudio.gui.sort.grid import Grid
from milstudio.gui.sort.inspector import Inspector
from milstudio.gui.sort.labelling import Labelling
from milstudio.learners import PHOTO_LEARNERS
from milstudio.live import Job
from milstudio.project import edits
from milstudio.review import Order


class SortView(QWidget):
    def __init__(self, shared: ViewState, learning: Learning, exports: QMenu, *, demo: bool) -> None:
        super().__init__()
        self._shared, self._learning, self._demo = shared, learning, demo
        self._offer_subfolders = True
        self._advise_soon = debounced(self, self._advise, 50)
        self.grid = Grid(shared)
        self.banner = Banner()
        self.classes = ClassPanel(shared)
        self.inspector = Inspector(shared)
        self.browser, self.labelling = Browser(shared, self.grid, self._advise), Labelling(shared, self.grid)
        self.picker = ClassPicker(shared, self.grid)
        self.picker.chosen.connect(self.labelling.label_by_name)
        self.learner = combo(
            ((kind.title, kind.name) for kind in PHOTO_LEARNERS.values()),
            lambda: learning.change(learner=self.learner.currentData()),
            "The learner that sorts",
        )
        live = configured(
            QCheckBox("Live"),
            checked=True,
            toolTip="Learn after every label",
            focusPolicy=Qt.FocusPolicy.TabFocus,
        )
        live.toggled.connect(learning.set_live)
        export = button("Export ▾")
        export.setMenu(exports)
        bar = row(self.learner, live, button("Settings…", learning.open_settings), self.browser, export)
        bar.insertSpacing(3, 10)
        bar.insertSpacing(5, 10)
        bar.setStretch(4, 1)

        splitter = QSplitter(handleWidth=8, childrenCollapsible=False)
        for part, stretch in (
            (self.classes, 0),
            (panel(column(self.banner, self.grid)), 3),
            (self.inspector, 2),
        ):
            splitter.addWidget(part)
            splitter.setStretchFactor(splitter.count() - 1, stretch)
        splitter.setSizes([165, 660, 430])
        remember_sizes(splitter, "sort")
        self.setLayout(column(bar, splitter, spacing=8))
        self.setFocusProxy(self.grid)
        self._keys: dict[int, QAction] = {}
        self._edit_actions, self._view_actions = self._make_actions()
        self.grid.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.grid.customContextMenuRequested.connect(self._open_menu)
        session = shared.session
        for event in (
            session.document.changed,
            session.document.saved,
            session.indexer.indexed,
            session.adviser.changed,
        ):
            event.connect(self._advise_soon)
        session.scheduler.changed.connect(lambda job: self._advise_soon() if job is Job.TASK else None)

    def start(self) -> None:
        self.browser.refresh()
        self.grid.setFocus()
        self._advise()

    def fill_menus(self, edit: QMenu, view: QMenu) -> None:
        edit.addActions(self._edit_actions)
        view.addActions(self._view_actions)
        view.addSeparator()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Plain keys that no child has used. As shortcuts they would also fire in the other views."""
        key = {Qt.Key.Key_Enter.value: Qt.Key.Key_Return, Qt.Key.Key_Backspace.value: Qt.Key.Key_Delete}.get(
            event.key(), event.key()
        )
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier or isinstance(
            self.focusWidget(), QLineEdit
        ):
            event.ignore()
        elif Qt.Key.Key_0 <= key <= Qt.Key.Key_9:
            self.labelling.press_digit(chr(key))
        elif key in self._keys:
            self._keys[key].trigger()
        elif key == Qt.Key.Key_Escape and self._shared.session.browsing.title:
            self.browser.refresh()
        else:
            event.ignore()

    def showEvent(self, event: object) -> None:
        self._enable(True)

    def hideEvent(self, event: object) -> None:
        self._enable(False)

    def _enable(self, enabled: bool) -> None:
        for item in (*self._edit_actions, *self._view_actions):
            item.setEnabled(enabled)

    def _make_actions(self) -> tuple[list[QAction], list[QAction]]:
        def keyed(text: str, run: Callable[[], object], key: Qt.Key) -> QAction:
            self._keys[key] = action(self, text, run)
            return self._keys[key]

        key, shared = Qt.Key, self._shared
        edit = [
            keyed("Label as…\t/", self.picker.pop_up, key.Key_Slash),
            action(self, "Label as “None of these”\t0", lambda: self.labelling.press_digit("0")),
            keyed("Accept prediction\tEnter", self.labelling.accept, key.Key_Return),
            action(self, "Accept predictions above a confidence…", self.labelling.ask_accept_above),
            keyed("Clear label\tDelete", self.labelling.clear, key.Key_Delete),
            keyed("Select burst\tB", self.browser.select_burst, key.Key_B),
            keyed(
                "More like this\tM",
                lambda: shared.find_similar.emit(shared.photo, None) if shared.photo else None,
                key.Key_M,
            ),
            action(self, "Select all", self.grid.selectAll, "Ctrl+A"),
        ]
        view = [
            keyed("Saliency\tS", self.inspector.saliency.toggle, key.Key_S),
            keyed("Regions\tR", self.inspector.regions.toggle, key.Key_R),
            keyed("Sort again\tN", self.browser.refresh, key.Key_N),
            action(self, "Larger thumbnails", lambda: self.grid.zoom(1), "Ctrl++", "Ctrl+="),
            action(self, "Smaller thumbnails", lambda: self.grid.zoom(-1), "Ctrl+-"),
            action(self, "Save the overlay as a picture…", self.inspector.save_picture),
        ]
        return edit, view

    def _open_menu(self, point: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addActions(self._edit_actions)
        menu.popup(self.grid.viewport().mapToGlobal(point))

    def _advise(self) -> None:
        shared, browser, browsing = self._shared, self.browser, self._shared.session.browsing
        choose(self.learner, shared.state.settings.learner)
        advice = trouble(shared, self._learning)
        if not advice and browsing.title:
            advice = Advice(browsing.title, {"Back to all": browser.refresh})
        if (
            not advice
            and self._offer_subfolders
            and not shared.state.classes
            and len(browsing.subfolders) > 1
        ):
            answers = {
                "Use them as labels": lambda: shared.edit(edits.label_from_subfolders),
                "No": self._decline,
            }
            advice = Advice("These photos are in subfolders. Are the folder names their classes?", answers)
        advice = advice or offer(shared, self._learning)
        if not advice and browser.note:
            advice = Advice(browser.note)
        self.banner.advise(
            advice or next_step(shared, lambda: browser.sort_by(Order.SUGGESTED), demo=self._demo)
        )

    def _decline(self) -> None:
        self._offer_subfolders = False
        self._advise()
