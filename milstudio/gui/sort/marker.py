"""The bar that appears for a click or a box on the photo, to correct it or to look for more like it."""

import functools
from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from milstudio import features
from milstudio.arrays import Bools, Floats
from milstudio.features import Analysis, Spot
from milstudio.gui.common.text import literal
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.common.widgets import STRETCH, button, column, row
from milstudio.gui.sort.canvas import Canvas
from milstudio.project import Object, object_edits


class Marker(QFrame):
    """The selection on the open photo, and the bar of buttons that floats over the canvas for it.

    The buttons mark the place as showing the class or not, or look for photos with a part like it. `changed`
    is called when the user changes the selection.
    """

    def __init__(self, shared: ViewState, canvas: Canvas, changed: Callable[[], object]) -> None:
        super().__init__()
        self.setObjectName("card")
        self.spot: Spot | None = None
        self.outline: Sequence[Floats] = ()  # of what a click has selected
        self._shared, self._changed = shared, changed
        self._pixels: Bools | None = None
        self._analysis: Analysis | None = None
        self._class: int | None = None
        self.yes, self.no = (
            button("", functools.partial(self._mark, present), "Press again to take the mark off")
            for present in (True, False)
        )
        for answer in (self.yes, self.no):
            answer.setCheckable(True)
        self.more = button("More like it", self._find, "Photos with a part like this one")
        self.setLayout(row(self.yes, self.no, self.more, spacing=4, margin=4))
        self._places = column(STRETCH, row(STRETCH, self, STRETCH), STRETCH, margin=4)
        canvas.setLayout(self._places)
        self._canvas = canvas
        canvas.selected.connect(self._on_selected)
        self.hide()

    @property
    def region(self) -> int | None:
        """The index of the photo's region at the middle of the selection, or None."""
        return (
            self._analysis.parts.region_at(self.spot.x, self.spot.y) if self._analysis and self.spot else None
        )

    def select(self, spot: Spot | None) -> None:
        """Select a point or a box of the photo. None, or a place that has no pixels to select, deselects."""
        self.spot, self._pixels, self.outline = None, None, ()
        if spot and self._analysis and (pixels := features.selected_pixels(spot, self._analysis)).any():
            self.spot, self._pixels = spot, pixels
            self.outline = () if spot.width else features.outline(pixels)
            box = self._canvas.photo_box()
            low = (
                box.y() + (spot.y + spot.height / 2) * box.height()
                > self._canvas.height() - 2 * self.sizeHint().height()
            )
            self._places.setStretch(0, int(not low))  # the bar keeps clear of what it is about
            self._places.setStretch(2, int(low))

    def follow(self, analysis: Analysis | None, class_id: int | None) -> None:
        """Bring the bar up to date with the open photo's analysis and the class that marks are for."""
        self._analysis, self._class = analysis, class_id
        if analysis is None or self._shared.state.settings.counting:
            self.select(None)
        self.setVisible(self.spot is not None)
        name = self.fontMetrics().elidedText(
            self._shared.names([class_id or 0]), Qt.TextElideMode.ElideRight, 80
        )
        for answer, text, present in (
            (self.yes, f"This is {literal(name)}", True),
            (self.no, "This is not", False),
        ):
            answer.setText(text)
            answer.setVisible(class_id is not None)
            answer.setChecked(any(mark.present == present for mark in self._marks_here()))

    def _holds(self, spot: Spot) -> bool:
        """Return whether a place is the selected one, or has its middle in the selection."""
        return spot == self.spot or (
            self._pixels is not None and bool(self._pixels[spot.middle(self._pixels.shape)])
        )

    def _marks(self) -> list[Object]:
        return [
            m
            for m in self._shared.state.objects.get(self._shared.photo or 0, ())
            if m.class_id == self._class
        ]

    def _marks_here(self) -> list[Object]:
        return [mark for mark in self._marks() if self._holds(mark.spot)]

    def _on_selected(self, spot: Spot | None) -> None:
        """Take a click or a drag. A click on the selection drops it, and one in a marked box selects that."""
        if self._shared.state.settings.counting:  # the editor of objects has the clicks
            spot = None
        if spot and not spot.width:
            point, boxes = spot, (mark.spot for mark in self._marks())
            inside = (
                box
                for box in boxes
                if abs(box.x - point.x) < box.width / 2 and abs(box.y - point.y) < box.height / 2
            )
            spot = None if self._holds(point) else next(inside, point)
        self.select(spot)
        self._changed()

    def _mark(self, present: bool) -> None:
        """Mark the selection as showing the class or not, or take that mark off if it is there already."""
        photo, here, state = self._shared.photo, self._marks_here(), self._shared.state
        if photo in state.photos and (spot := self.spot) and self._class in state.classes:
            marks = [mark for mark in state.objects.get(photo, ()) if mark not in here]
            if not any(mark.present == present for mark in here):
                marks.append(Object(self._class, spot.x, spot.y, present, spot.width, spot.height))
            self._shared.edit(object_edits.set_objects, photo, marks, "mark")

    def _find(self) -> None:
        if self._shared.photo:
            self._shared.find_similar.emit(self._shared.photo, self.spot)
