"""The large view, in which the open photo takes the grid's place, and on request the whole screen."""

import functools

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QAction

from milstudio.gui.common.view_state import ViewState
from milstudio.gui.common.widgets import button, panel, row
from milstudio.gui.sort.grid import Grid
from milstudio.gui.sort.inspector import Inspector

#: Each of `Display`'s switches with its key, its button in the large view, and its line in the menu.
SWITCHES = {
    "outline": ("O", "Outline", "Saliency as an outline"),
    "bright": ("L", "Brighten", "Brighten dark photos"),
    "difference": ("D", "Difference", "Difference from the burst"),
    "close_ups": ("X", "", "Thumbnails of the object that decided"),
}


class Viewer(QObject):
    """The controller of the large view and of the display switches.

    It rearranges the Sort view's own panels, so that labels, marks and maps work as they do there.
    """

    changed = Signal()

    def __init__(self, shared: ViewState, grid: Grid, inspector: Inspector) -> None:
        super().__init__(inspector)
        self.large = self.full_screen = False
        self._shared, self._grid = shared, grid
        self._inspector, self._was_large = inspector, False
        self.switches = {
            name: QAction(f"{text}\t{key}", self, checkable=True) for name, (key, _, text) in SWITCHES.items()
        }
        self._tools = panel(tools := row())
        for name, switch in self.switches.items():
            switch.toggled.connect(functools.partial(self._switch, name))
            key, title, text = SWITCHES[name]
            if title:
                tools.addWidget(tool := button(title, switch.toggle, f"{text} ({key})"))
                tool.setCheckable(True)
                switch.toggled.connect(tool.setChecked)
        tools.addWidget(button("Zoom", inspector.canvas.toggle_zoom, "The file's own pixels, and back (Z)"))
        self._button = button("", self.toggle, "Open the photo large, and back (Space)")
        inspector.controls.addWidget(self._tools)
        inspector.controls.addWidget(self._button)
        inspector.canvas.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        grid.activated.connect(self.toggle)
        inspector.canvas.activated.connect(self.toggle)
        self._name_controls()

    def toggle(self) -> None:
        """Open the large view, or go back from it to the grid."""
        self._arrange(large=not self.large and self._shared.photo is not None, full_screen=False)

    def toggle_full_screen(self) -> None:
        if self.full_screen:
            self._arrange(large=self._was_large, full_screen=False)
        elif self._shared.photo is not None:
            self._was_large = self.large
            self._arrange(large=True, full_screen=True)

    def close(self) -> None:
        self._arrange(large=False, full_screen=False)

    def neighbours(self) -> list[int]:
        """Return the photos to read ahead. Outside the large view there are none: thumbnails matter more."""
        frame = self._inspector.filmstrip.neighbour(1)
        tiles = self._grid.neighbours()
        return list(dict.fromkeys([*tiles[:1], *([frame] if frame else tiles[1:])])) if self.large else []

    def _switch(self, name: str, on: bool) -> None:
        self._shared.set_display(**{name: on})
        if on and name == "outline":
            self._inspector.saliency.setChecked(True)
        blind = self._shared.session.trainer.map_model is None and not self._shared.state.survey.fixed
        if on and name == "close_ups" and blind:
            self._shared.said.emit("The thumbnails show their objects once a class has a label.")

    def _arrange(self, *, large: bool, full_screen: bool) -> None:
        if (large, full_screen) == (self.large, self.full_screen):
            return
        resized, self.large, self.full_screen = large != self.large, large, full_screen
        if resized:
            canvas = self._inspector.canvas
            canvas.setFocusPolicy(Qt.FocusPolicy.ClickFocus if large else Qt.FocusPolicy.NoFocus)
            self._grid.setVisible(True)
            (canvas if large else self._grid).setFocus()
            self._grid.setVisible(not large)
            self._inspector.set_large(large)
            canvas.fit()
            self._name_controls()
            self._inspector.loader.read_ahead()
        self._shared.full_screen.emit(full_screen)
        self.changed.emit()

    def _name_controls(self) -> None:
        self._tools.setVisible(self.large)
        self._button.setText("Back to the grid" if self.large else "Large")
