"""What the panels of one open folder share, so that none needs to know another."""

import enum
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QComboBox, QWidget

from milstudio.errors import MilStudioError
from milstudio.files import counted
from milstudio.gui.common.dialogs import message_box
from milstudio.gui.common.painting import swatch
from milstudio.gui.common.thumbnails import Thumbnails
from milstudio.gui.common.widgets import choose
from milstudio.live import Session
from milstudio.models import UNUSUAL
from milstudio.project import Change, State


class View(enum.IntEnum):
    """The views of an open folder, numbered as their tabs are."""

    SORT = 0
    EVALUATE = 1
    LECTURE = 2  # the tab "Online learning"
    MAP = 3


@dataclass(frozen=True)
class Display:
    """The switches for how photos are shown. None of them changes a prediction or an export."""

    bright: bool = False  # dark photos are brightened
    close_ups: bool = False  # tiles show the object that decided
    difference: bool = False  # the open photo shows where it differs from the rest of its burst
    outline: bool = False  # saliency is drawn as the outlines of objects
    bare: bool = False  # nothing is drawn over the open photo


class ViewState(QObject):
    """The state that all panels of an open folder share, and the signals by which they reach each other.

    It holds the session, the thumbnails, the display switches and the id of the open photo, which is the one
    shown large beside the grid. Panels usually call it `shared`.
    """

    opened = Signal()  # `photo` has changed
    said = Signal(str)  # a passing remark for the status bar
    replaced = Signal(str)  # a notice of lost labels, which the status bar shows with an Undo button
    go_to = Signal(int)  # a photo to bring into view
    show_photos = Signal(str, object)  # a title, and the photos for the grid to show
    label_with = Signal(int)  # a class to label the selection with
    show_class = Signal(object)  # a class to filter the grid by, or None for all
    display_changed = Signal()
    show_view = Signal(int)  # the `View` to switch to
    export = Signal()  # the export dialog is wanted
    full_screen = Signal(bool)
    history_changed = Signal()  # the undo steps of a view that keeps its own have changed
    spot_check = Signal(object)  # the photos from which to draw a sample to check
    find_similar = Signal(int, object)  # a photo, and a `Spot` in it or None

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.session = session
        self.thumbnails = Thumbnails(session, self)
        self.photo: int | None = None
        self.display = Display()

    @property
    def state(self) -> State:
        return self.session.state

    def open(self, photo: int | None) -> None:
        """Make a photo the open one, or none, and emit `opened` if that is a change."""
        if photo != self.photo:
            self.photo = photo
            self.opened.emit()

    def set_display(self, **changes: bool) -> None:
        """Set fields of `display` by name, and emit `display_changed` if any has changed."""
        if (display := replace(self.display, **changes)) != self.display:
            self.display = display
            self.thumbnails.brighten(display.bright)
            self.display_changed.emit()

    def object_class(self, photo: int) -> int | None:
        """Return the class whose saliency map suits a photo: its label, or else its likeliest class.

        The background class is passed over, since it has a map only if it is the only class known.
        """
        scores = prediction.scores if (prediction := self.session.trainer.predictions.of(photo)) else {}
        candidates = itertools.chain(
            (label.class_id for label in self.state.labels.get(photo, ())),
            sorted(scores, key=lambda key: -scores[key]),
            sorted(self.session.trainer.known),
        )
        background = self.state.background()
        alone = background if self.session.trainer.only_background else None
        return next((key for key in candidates if key != background), alone)

    def map_name(self, class_id: int) -> str:
        """Return the name of a class's saliency map. The background's map shows what is unusual."""
        return UNUSUAL if class_id == self.state.background() else self.names([class_id])

    def offer(self, photo: int) -> int | None:
        """Return a likelier class that a photo has not been given yet, while suspect labels are listed."""
        offered = (self.session.browsing.listed.offers or {}).get(photo)
        given = any(label.class_id == offered for label in self.state.labels.get(photo, ()))
        return offered if offered in self.state.classes and not given else None

    def edit(self, make: Callable[..., Change], *arguments: object) -> bool:
        """Apply the change that `make(state, *arguments)` returns, and return whether that worked.

        `make` is a function such as those of `project.edits`. If it refuses, the user is told why.
        """
        try:
            self.session.do(make(self.state, *arguments))
        except MilStudioError as error:
            self.session.failed.emit(error)
            return False
        return True

    def accept(self, photos: Sequence[int]) -> None:
        """Accept the photos' predictions in bulk, as labels that are not learned from, and say so."""
        try:
            labels = self.session.accept(photos).labels.values()
        except MilStudioError as error:
            self.session.failed.emit(error)
            return
        unsure = sum(given[0].unsure for given in labels)
        doubt = f", and {unsure:,} stay unsure" if unsure else ""
        self.said.emit(
            f"Accepted {counted(len(labels), 'prediction')} in bulk{doubt}. They are not learned from."
        )

    def tell(self, parent: QWidget, text: str, problems: Sequence[str], fate: str) -> None:
        """Report a task's outcome in the status bar, and also in a dialog if there were `problems`.

        `fate` says what became of the items that had a problem, such as "left out".
        """
        self.said.emit(text)
        if problems:
            summary = f"{text}\n{len(problems):,} {fate}, such as:\n{problems[0]}"
            message_box(parent, summary, "\n".join(problems[:2000])).open()

    def list_classes(self, box: QComboBox, first: str, without: int | None = None) -> bool:
        """Fill a combo box with the item `first` and then the classes, except the class `without`.

        Return whether the item that was chosen before is still there. If so, it stays chosen.
        """
        chosen = box.currentData()
        box.clear()
        box.addItem(first, None)
        for photo_class in self.state.ordered_classes():
            if photo_class.id != without:
                box.addItem(swatch(photo_class.colour), photo_class.name, photo_class.id)
        choose(box, chosen)
        return bool(box.currentData() == chosen)

    def names(self, class_ids: Sequence[int]) -> str:
        """Return the names of the classes, joined by commas. Classes that no longer exist are skipped."""
        return ", ".join(self.state.classes[key].name for key in class_ids if key in self.state.classes)
