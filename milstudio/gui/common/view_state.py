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
    LECTURE = 2
    MAP = 3


@dataclass(frozen=True)
class Display:
    """How photos are shown. None of it changes a prediction or an export."""

    bright: bool = False  # dark photos are brightened
    close_ups: bool = False  # tiles show the object that decided
    difference: bool = False  # the open photo is set against its burst
    outline: bool = False  # saliency is drawn as the outlines of objects
    bare: bool = False  # nothing is drawn over the open photo


class ViewState(QObject):
    opened = Signal()  # another photo is the open one
    said = Signal(str)  # a passing remark for the status bar
    replaced = Signal(str)  # likewise, about a change that the user may want to undo
    go_to = Signal(int)  # a photo to bring into view
    show_photos = Signal(str, object)  # a title, and the photos for the grid to show
    label_with = Signal(int)  # a class for the selection
    show_class = Signal(object)  # a class, or None for all
    display_changed = Signal()
    show_view = Signal(int)  # a `View`
    export = Signal()  # the export dialog is wanted
    full_screen = Signal(bool)
    history_changed = Signal()  # of a view that has steps of its own
    spot_check = Signal(object)  # the photos to draw from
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
        if photo != self.photo:
            self.photo = photo
            self.opened.emit()

    def set_display(self, **changes: bool) -> None:
        if (display := replace(self.display, **changes)) != self.display:
            self.display = display
            self.thumbnails.brighten(display.bright)
            self.display_changed.emit()

    def object_class(self, photo: int) -> int | None:
        """The photo's own class, else its likeliest. The background has a map only if it is alone."""
        scores = prediction.scores if (prediction := self.session.trainer.predictions.of(photo)) else {}
        candidates = itertools.chain(
            (label.class_id for label in self.state.labels.get(photo, ())),
            sorted(scores, key=lambda key: -scores[key]),
            sorted(self.session.trainer.known),
        )
        background = self.state.background()
        alone = background if self.session.trainer.known == {background} else None
        return next((key for key in candidates if key != background), alone)

    def map_name(self, class_id: int) -> str:
        return UNUSUAL if class_id == self.state.background() else self.names([class_id])

    def offer(self, photo: int) -> int | None:
        """While labels are checked: a likelier class that the photo has not been given yet."""
        offered = (self.session.browsing.listed.offers or {}).get(photo)
        given = any(label.class_id == offered for label in self.state.labels.get(photo, ()))
        return offered if offered in self.state.classes and not given else None

    def edit(self, make: Callable[..., Change], *arguments: object) -> bool:
        """Make one of `project.edits`, or say why it cannot be made."""
        try:
            self.session.do(make(self.state, *arguments))
        except MilStudioError as error:
            self.session.failed.emit(error)
            return False
        return True

    def accept(self, photos: Sequence[int]) -> None:
        """Turn the photos' predictions into labels, in bulk."""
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
        """Say how a task went. Its `problems` get a dialog."""
        self.said.emit(text)
        if problems:
            summary = f"{text}\n{len(problems):,} {fate}, such as:\n{problems[0]}"
            message_box(parent, summary, "\n".join(problems[:2000])).open()

    def list_classes(self, box: QComboBox, first: str, without: int | None = None) -> bool:
        """Fill a box with `first` and the classes. Say whether its choice is still among them."""
        chosen = box.currentData()
        box.clear()
        box.addItem(first, None)
        for photo_class in self.state.ordered_classes():
            if photo_class.id != without:
                box.addItem(swatch(photo_class.colour), photo_class.name, photo_class.id)
        choose(box, chosen)
        return bool(box.currentData() == chosen)

    def names(self, class_ids: Sequence[int]) -> str:
        return ", ".join(self.state.classes[key].name for key in class_ids if key in self.state.classes)
