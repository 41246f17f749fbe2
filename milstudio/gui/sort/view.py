"""The Sort view: classes, grid and the open photo, side by side."""

from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QAction, QKeyEvent
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLineEdit, QMenu, QSplitter, QWidget

from milstudio.demo import Demo
from milstudio.gui.actions.learning import Learning
from milstudio.gui.common.preferences import remember_sizes
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.common.widgets import action, column, panel
from milstudio.gui.discover.home_view import HomeView
from milstudio.gui.discover.piling import Piling
from milstudio.gui.discover.watcher import Watcher
from milstudio.gui.objects.counting import Counting
from milstudio.gui.sort.banner import Banner
from milstudio.gui.sort.browser import Browser
from milstudio.gui.sort.class_picker import ClassPicker
from milstudio.gui.sort.classes import ClassPanel
from milstudio.gui.sort.grid import Grid
from milstudio.gui.sort.guide import Guide
from milstudio.gui.sort.inspector import Inspector
from milstudio.gui.sort.keys import key_name
from milstudio.gui.sort.labelling import Labelling
from milstudio.gui.sort.tour import Tour
from milstudio.gui.sort.viewer import SWITCHES, Viewer
from milstudio.gui.survey.sites_dialog import SitesDialog, ask_site
from milstudio.gui.words.switch import WordsSwitch
from milstudio.project import QUICK_KEYS, BurstMode, Change, edits


class SortView(QWidget):
    """The view in which photos are labelled. It assembles the panels, and routes keys and commands."""

    def __init__(self, shared: ViewState, learning: Learning, demo: Demo | None) -> None:
        super().__init__()
        self._shared, self._demo = shared, demo
        self.grid, self.banner = Grid(shared), Banner()
        self.classes = ClassPanel(shared, WordsSwitch(shared, learning.networks))
        self.classes.setContentsMargins(4, 0, 0, 4)  # room for the tour's frame
        self.inspector = Inspector(shared, lambda: self.viewer.neighbours())
        self.browser = Browser(shared, self.grid)
        self.labelling = Labelling(shared, self.grid, self.inspector.filmstrip)
        self.viewer: Viewer = Viewer(shared, self.grid, self.inspector)
        self.viewer.changed.connect(self._on_viewer)
        self.picker = ClassPicker(shared, self)
        self.picker.chosen.connect(self._use_name)
        shared.label_with.connect(self._use_class)
        self.counting = Counting(shared, self.grid, self.inspector, self.viewer, self, self.picker.pop_up)
        self.counting.changed.connect(self._on_counting)
        places = {"grid": self.grid, "photo": self.inspector.canvas, "classes": self.classes}
        self.tour = Tour(shared, demo, places, self)
        self.piling, self.watcher = Piling(shared, self.grid, self.picker), Watcher(shared, self)
        self.home = HomeView(shared, self.grid, self.browser, self.inspector.canvas, self.picker.field)
        self.piling.used.connect(self.home.give_up)
        self._guide = Guide(
            shared,
            learning,
            self.banner,
            self.browser,
            self.tour,
            self.classes.ask_new,
            demo,
            self.counting,
            self.piling,
            self.watcher,
        )
        self._photos = _side_by_side("photos", {self.grid: (3, 640), self.inspector: (2, 430)})
        middle = column(self.banner, self.counting.bar, self._photos, self.counting.gallery)
        for place in (2, 3):
            middle.setStretch(place, 1)
        whole = _side_by_side("classes", {self.classes: (0, 205), panel(middle): (1, 1055)})
        layout = column(self.browser, whole)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.grid)
        self._keys: dict[str, Callable[[], object]] = {
            "H": lambda: shared.set_display(bare=True),
            "Esc": self._back,
            # These come here only from the large view.
            "Left": lambda: self.grid.step(-1),
            "Right": lambda: self.grid.step(1),
            "Up": lambda: self._step_frame(-1),
            "Down": lambda: self._step_frame(1),
        }
        self._edit_actions, self._view_actions = self._make_actions()
        self.grid.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.grid.customContextMenuRequested.connect(self._open_menu)
        shared.session.finder.changed.connect(self._show_sharing)
        self._show_sharing()
        shared.session.surveyor.changed.connect(self._show_survey)
        self._show_survey()

    def start(self) -> None:
        """Show the first list of photos and the first advice, and give the grid the focus."""
        self.home.shuffle() if self._demo and self._demo.seeds else self.browser.refresh()
        self.grid.setFocus()
        self._shared.session.browsing.changed.connect(self._open_demo_photo)
        self._guide.advise()

    def fill_menus(self, edit: QMenu, view: QMenu) -> None:
        edit.addActions(self._edit_actions)
        view.addActions(self._view_actions)
        view.addSeparator()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Handle the keys without Ctrl or Alt that no child widget has used.

        They are not shortcuts, because those would also fire in the other views.
        """
        key, combined = key_name(event), Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier
        focused = self.focusWidget()
        if event.modifiers() & combined:
            event.ignore()
        elif key == "Enter" and event.isAutoRepeat():  # it may have gone down in a field or a dialog
            event.accept()
        elif isinstance(focused, QLineEdit | QComboBox):
            if key in ("Enter", "Esc"):
                self.setFocus()
        elif key == "Enter" and isinstance(focused, QAbstractButton):
            focused.click()
        elif command := self.counting.command(
            key, shifted=bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        ) or self.piling.command(key):
            command()
        elif key == "Space" and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.inspector.player.toggle()
        elif key in self._keys:
            self._keys[key]()
        elif known := next((c for c in self._shared.state.classes.values() if key and c.key == key), None):
            self._use_class(known.id)
        elif key in (*QUICK_KEYS, "0"):
            self.labelling.press_free_key(key)
        else:
            event.ignore()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if key_name(event) == "H" and not event.isAutoRepeat():
            self._shared.set_display(bare=False)

    def showEvent(self, event: object) -> None:
        self._enable(True)

    def hideEvent(self, event: object) -> None:
        self._enable(False)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange:  # a key that is held may be let go elsewhere
            self._shared.set_display(bare=False)

    def _use_class(self, class_id: int) -> None:
        """Apply a chosen class: to objects while they are corrected, else to a pile or to the selection."""
        if self.counting.takes_classes:
            self.counting.use_class(class_id)
        elif self.piling.holds_pile:
            self.piling.name(self._shared.names([class_id]))
        else:
            self.labelling.label(class_id)

    def _use_name(self, name: str) -> None:
        """Apply a class as `_use_class` does, but by a name that may be a new one."""
        if self.counting.takes_classes:
            self.counting.use_name(name)
        else:
            (self.piling.name if self.piling.holds_pile else self.labelling.label_by_name)(name)

    def _on_counting(self) -> None:
        self.classes.show_keys(for_objects=self.counting.takes_classes)
        if self.counting.reviewing != self._photos.isHidden():
            self._photos.setVisible(not self.counting.reviewing)
            self._on_viewer()

    def _back(self) -> None:
        """Handle Esc: leave the large view, or else a temporary list such as a search."""
        if self.viewer.large:
            self.viewer.close()
        elif self._shared.session.browsing.title:
            self.browser.show_all()

    def _step_frame(self, step: int) -> None:
        if self.inspector.player.is_clip:
            self.inspector.player.step(step)
        elif frame := self.inspector.filmstrip.neighbour(step):
            self.browser.go_to(frame)

    def _show_survey(self) -> None:
        for item in self._survey_actions:
            item.setVisible(bool(self._shared.session.surveyor.sites))

    def _on_viewer(self) -> None:
        self.browser.setVisible(not self.viewer.full_screen)
        photos = self.inspector.canvas if self.viewer.large else self.grid
        self.setFocusProxy(self.counting.gallery if self.counting.reviewing else photos)

    def _enable(self, enabled: bool) -> None:
        for item in (*self._edit_actions, *self._view_actions):
            item.setEnabled(enabled)

    def _make_actions(self) -> tuple[list[QAction], list[QAction]]:
        """Return the actions of the Edit menu and of the View menu, and enter their keys in `_keys`."""

        def keyed(text: str, run: Callable[[], object], key: str) -> QAction:
            self._keys[key] = run
            return action(self, f"{text}\t{key}", run)

        def share() -> None:
            on = self._shared_prediction.isChecked()
            self.browser.set_bursts(BurstMode.SHARED if on else BurstMode.STACKED)

        shared, browsing, switches = self._shared, self._shared.session.browsing, self.viewer.switches
        finder = shared.session.finder
        self._keys |= {SWITCHES[name][0]: switch.toggle for name, switch in switches.items()}
        self._shared_prediction = action(self, "One prediction for each burst", share)
        self._shared_prediction.setCheckable(True)
        self._survey_actions = [
            action(
                self,
                "Move to another site…",
                lambda: ask_site(shared, self, browsing.frames(self.grid.selected())),
            ),
            keyed("One more in the visit", lambda: self.inspector.visit.correct(1), "+"),
            keyed("One fewer in the visit", lambda: self.inspector.visit.correct(-1), "-"),
        ]
        edit = [
            keyed("Label as…", self.picker.pop_up, "/"),
            keyed("Label as “None of these”", lambda: self._use_name(edits.NONE_NAME), "0"),
            keyed("Accept prediction", self.labelling.accept, "Enter"),
            action(self, "Accept predictions above a confidence…", self.labelling.ask_accept_above),
            action(
                self,
                "Spot check the accepted photos",
                lambda: self.browser.spot_check(browsing.listed.photos),
            ),
            keyed("Clear label", self.labelling.clear, "Delete"),
            keyed("Select burst", self.browser.select_burst, "B"),
            action(
                self, "Join the selected bursts", lambda: self._regroup(finder.join, self.grid.selected())
            ),
            action(
                self,
                "Split the burst before this frame",
                lambda: self._regroup(finder.split, shared.photo or 0),
            ),
            action(self, "Sites…", lambda: SitesDialog(shared, self)),
            *self._survey_actions,
            keyed(
                "More like this",
                lambda: shared.find_similar.emit(shared.photo, None) if shared.photo else None,
                "M",
            ),
            action(self, "Look for something new", self.watcher.ask),
            action(self, "Select all", self.grid.select_all, "Ctrl+A"),
            *self.inspector.facts.commands,
        ]
        view = [
            self.counting.switch,
            keyed("Open the photo large", self.viewer.toggle, "Space"),
            keyed("Full screen", self.viewer.toggle_full_screen, "F11"),
            keyed("Zoom to the file's pixels", self.inspector.canvas.toggle_zoom, "Z"),
            keyed("Saliency", self.inspector.saliency.toggle, "S"),
            keyed("Regions", self.inspector.regions.toggle, "R"),
            *switches.values(),
            keyed("Next frame of the burst", lambda: self._step_frame(1), "."),
            keyed("Previous frame of the burst", lambda: self._step_frame(-1), ","),
            self._shared_prediction,
            keyed("Sort again", self.browser.refresh, "N"),
            action(self, "Larger thumbnails", lambda: self.grid.zoom(1), "Ctrl++", "Ctrl+="),
            action(self, "Smaller thumbnails", lambda: self.grid.zoom(-1), "Ctrl+-"),
            action(self, "Save the overlay as a picture…", self.inspector.save_picture),
        ]
        return edit, view

    def _regroup(self, make: Callable[[Any], Change], photos: object) -> None:
        if self._shared.edit(lambda _: make(photos)):
            self._shared.said.emit("The bursts are changed. Undo puts them back.")

    def _open_menu(self, point: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addActions(self._edit_actions)
        menu.popup(self.grid.viewport().mapToGlobal(point))

    def _show_sharing(self) -> None:
        self._shared_prediction.setChecked(self._shared.state.settings.bursts is BurstMode.SHARED)

    def _open_demo_photo(self, _stay: bool) -> None:
        """Open the photo that a demo starts on. It acts only once, when the photos are first listed."""
        demo, self._demo = self._demo, None
        for photo in self._shared.state.own_photos() if demo else ():
            if demo and photo.path == demo.opens:
                self.browser.go_to(photo.id)


def _side_by_side(name: str, parts: Mapping[QWidget, tuple[int, int]]) -> QSplitter:
    """Put widgets in a splitter, whose sizes are remembered under `name`.

    `parts` maps each widget to its stretch factor and its initial width.
    """
    splitter = QSplitter(handleWidth=8, childrenCollapsible=False)
    for place, (part, (stretch, _)) in enumerate(parts.items()):
        splitter.addWidget(part)
        splitter.setStretchFactor(place, stretch)
    splitter.setSizes([width for _, width in parts.values()])
    remember_sizes(splitter, name)
    return splitter
