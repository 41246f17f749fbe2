"""The bar that appears on a clicked region, to correct it or to look for more like it."""

import functools
from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from milstudio.gui.common.text import literal
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.common.widgets import STRETCH, button, column, row
from milstudio.gui.sort.canvas import Canvas
from milstudio.project import RegionMark, edits
from milstudio.review import Explanation


class Marker(QFrame):
    def __init__(self, shared: ViewState, canvas: Canvas, changed: Callable[[], object]) -> None:
        super().__init__()
        self.setObjectName("card")
        self._shared, self._changed = shared, changed
        self._point: tuple[float, float] | None = None
        self._explanation: Explanation | None = None
        self._class: int | None = None
        self.yes, self.no = (
            button("", functools.partial(self._mark, present), "Press again to take the mark off")
            for present in (True, False)
        )
        for answer in (self.yes, self.no):
            answer.setCheckable(True)
        self.more = button("More like it", self._find, "Photos with a region like this one")
        self.setLayout(row(self.yes, self.no, self.more, spacing=4, margin=4))
        canvas.setLayout(column(STRETCH, row(STRETCH, self, STRETCH), margin=4))
        canvas.clicked.connect(self._on_click)
        self.hide()

    def drop(self) -> None:
        self._point = None

    def follow(self, explanation: Explanation | None, class_id: int | None) -> int | None:
        """Bring the bar up to date, and return the selected region."""
        self._explanation, self._class = explanation, class_id
        region = self._region(self._point)
        self.setVisible(region is not None)
        name = literal(
            self.fontMetrics().elidedText(
                self._shared.names([class_id or 0]), Qt.TextElideMode.ElideRight, 80
            )
        )
        for answer, text, present in ((self.yes, f"This is {name}", True), (self.no, "This is not", False)):
            answer.setText(text)
            answer.setVisible(class_id is not None)
            answer.setChecked(any(mark.present == present for mark in self._marks_here()))
        return region

    def _region(self, point: tuple[float, float] | None) -> int | None:
        return self._explanation.parts.region_at(*point) if self._explanation and point else None

    def _marks_here(self) -> list[RegionMark]:
        marks, region = self._shared.state.marks.get(self._shared.photo or 0, ()), self._region(self._point)
        return [
            m
            for m in marks
            if m.class_id == self._class and region is not None and self._region((m.x, m.y)) == region
        ]

    def _on_click(self, x: float, y: float) -> None:
        self._point = None if self._region((x, y)) == self._region(self._point) else (x, y)
        self._changed()

    def _mark(self, present: bool) -> None:
        photo, here = self._shared.photo, self._marks_here()
        if photo in self._shared.state.photos and self._point and self._class in self._shared.state.classes:
            marks = [mark for mark in self._shared.state.marks.get(photo, ()) if mark not in here]
            if not any(mark.present == present for mark in here):
                marks.append(RegionMark(self._class, *self._point, present))
            self._shared.edit(edits.set_marks, photo, marks, "mark a region")

    def _find(self) -> None:
        if self._shared.photo:
            self._shared.find_similar.emit(self._shared.photo, self._region(self._point))
