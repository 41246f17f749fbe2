"""A guided tour of a demo.

It covers labelling, the saliency map, adding and forgetting a class, the Online learning view and export.
"""

import functools
from collections.abc import Callable, Mapping
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, Qt, QTimer, Signal
from PySide6.QtWidgets import QFrame, QWidget

from milstudio.demo import Demo
from milstudio.gui.common.text import key_names
from milstudio.gui.common.view_state import View, ViewState
from milstudio.gui.sort.banner import Advice
from milstudio.project import Change, edits


class _Stop(NamedTuple):
    """One step of the tour: what it says, what it shows, and the change that completes it."""

    text: str
    place: str  # the key in the tour's `places` of the panel to frame, or empty
    photo: str  # the path of the photo to open, or empty
    is_done: Callable[[Change], object]  # whether a change completes the step; Next goes on in any case
    view: View = View.SORT


class Tour(QObject):
    """A tour that gives one instruction at a time, frames the panel that it concerns, and waits.

    The user does each step with the ordinary controls. `places` has the panels that can be framed, by name,
    and the frame is drawn on `over`, which contains them. Without a demo there are no steps.
    """

    changed = Signal()  # the tour has moved to another step, or has ended

    def __init__(
        self, shared: ViewState, demo: Demo | None, places: Mapping[str, QWidget], over: QWidget
    ) -> None:
        super().__init__(over)
        self._shared, self._places, self._over = shared, places, over
        self._stops = self._plan(demo) if demo else []
        self._at: int | None = None
        self._frame = QFrame(over)
        self._frame.setObjectName("spotlight")
        self._frame.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._frame.hide()
        shared.session.document.changed.connect(self._on_change)

    def start(self) -> None:
        for place in self._places.values():
            place.installEventFilter(self)
        self._go(0)

    def advice(self) -> Advice | None:
        """Return the banner's text and buttons for the current step, or None while no tour is running."""
        if (at := self._at) is None:
            return None
        onward, back = (functools.partial(self._go, at + step) for step in (1, -1))
        end = functools.partial(self._go, len(self._stops))
        answers: dict[str, Callable[[], object]] = {"Next": onward, "Back": back, "End the tour": end}
        if at == 0:
            del answers["Back"]
        elif at + 1 == len(self._stops):
            answers = {"Export…": self._shared.export.emit, "Back": back, "Finish": end}
        return Advice(f"{at + 1} of {len(self._stops)}. {self._stops[at].text}", answers)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.Show, QEvent.Type.Hide):
            self._point()
        return False

    def _plan(self, demo: Demo) -> list[_Stop]:
        new, state = demo.left_to_add, self._shared.state
        return [
            _Stop(
                "A solid name is a label, and an outlined one a prediction. Press Enter to accept this "
                "photo's prediction, or a class's digit to correct it.",
                "grid",
                demo.opens,
                lambda change: change.labels,
            ),
            _Stop(
                "The yellow line shows where the class is, although nobody drew a box. "
                "Hold H to see the photo bare, and open others with the arrows.",
                "photo",
                demo.opens,
                lambda _: False,
            ),
            _Stop(
                f"To add a class for the {new}s, press /, type “{new}” and press Enter.",
                "grid",
                demo.first_of_new,
                lambda _: edits.find_class(state, new),
            ),
            _Stop(
                "One label made a class, and each further one sharpens it. Now click the dots beside "
                f"“{new}” and choose Forget.",
                "classes",
                "",
                lambda change: change.title.startswith("forget") and not edits.find_class(state, new),
            ),
            _Stop(
                key_names("Forgetting a class removes its labels, and Ctrl+Z brings both back."),
                "classes",
                "",
                lambda _: False,
            ),
            _Stop(
                "Online learning shows such steps to an audience, on a copy. Press Step a few times: each "
                f"photo moves to the row of its predicted class, and no {new} is right until it is taught.",
                "",
                "",
                lambda _: False,
                View.LECTURE,
            ),
            _Stop(
                key_names(
                    "Export writes a report to read, a table, or copies in class folders. "
                    "Then Ctrl+O opens photos of your own."
                ),
                "",
                "",
                lambda _: False,
            ),
        ]

    def _on_change(self, change: Change) -> None:
        """Go on to the next step if a change to the project completes the current one."""
        if self._at is not None and self._stops[self._at].is_done(change):
            # Deferred, since labelling moves the selection on after its change, and must do so first.
            QTimer.singleShot(0, self, functools.partial(self._go, self._at + 1))

    def _go(self, stop: int) -> None:
        """Go to a step, and show its view and its photo. A number past the last step ends the tour."""
        self._at = stop if stop < len(self._stops) else None
        if self._at is not None:
            self._shared.show_view.emit(self._stops[stop].view)
            for photo in self._shared.state.own_photos():
                if photo.path == self._stops[stop].photo:
                    self._shared.go_to.emit(photo.id)
        self._point()
        self.changed.emit()

    def _point(self) -> None:
        """Put the frame around the current step's panel, or hide it if no such panel is visible."""
        place = None if self._at is None else self._places.get(self._stops[self._at].place)
        self._frame.setVisible(place is not None and place.isVisibleTo(self._over))
        if place:
            self._frame.setGeometry(
                QRect(place.mapTo(self._over, QPoint()), place.size()).adjusted(-4, -4, 4, 4)
                & self._over.rect()
            )
            self._frame.raise_()
