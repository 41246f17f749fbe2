"""The commands that label the grid's selection."""

import functools
from collections.abc import Callable

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QSlider

from milstudio.files import counted
from milstudio.gui.common.dialogs import dialog
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.common.widgets import column, configured, label
from milstudio.gui.sort.filmstrip import Filmstrip
from milstudio.gui.sort.grid import Grid
from milstudio.project import Change, edits


class Labelling(QObject):
    """The commands that give, accept and clear the labels of the selected photos."""

    def __init__(self, shared: ViewState, grid: Grid, filmstrip: Filmstrip) -> None:
        super().__init__(grid)
        self._shared, self._grid, self._single = shared, grid, filmstrip.single

    def label(self, class_id: int) -> None:
        """Label the selection with a class, and move on unless there may be more labels to give."""
        if photos := self._selection():
            self._edit(edits.label, photos, class_id)
            self._move_on()

    def press_free_key(self, key: str) -> None:
        """Handle a class key that no class has: 0 labels as "None of these", and any other gives a hint."""
        if key == "0":
            self.label_by_name(edits.NONE_NAME)
        else:
            self._shared.said.emit(f"No class has the key {key}. Press / and type a name to add one.")

    def label_by_name(self, name: str) -> None:
        """Label the selection with a class that is added if it is new, as one undo step."""
        if photo_class := edits.find_class(self._shared.state, name):
            self.label(photo_class.id)
        elif self._edit(edits.label_with_new_class, self._selection(), name):
            self._move_on()

    def clear(self) -> None:
        self._edit(edits.clear_labels, self._selection())

    def accept(self) -> None:
        """Accept the classes that the selected tiles show, and move on.

        A single tile, or tiles of one class's pile that have all been on screen, get a person's label. Any
        other selection is accepted in bulk, and so is not learned from.
        """
        shared, photos, tiles = self._shared, self._selection(), self._grid.selected()
        shown = shared.photo if self._single.isChecked() else next(iter(tiles), None)
        if len(tiles) > 1 and (pile := self._pile_looked_through(tiles)):
            self._confirm(photos, pile)
        elif len(tiles) > 1:
            shared.accept(photos)
        elif shown and (offer := shared.offer(shown)):
            self._edit(edits.label, photos, offer)
        elif shown and (classes := self._classes_of(shown)):
            shared.edit(functools.partial(edits.accept, bulk=False), dict.fromkeys(photos, classes))
        else:
            shared.said.emit("This photo has no prediction to accept yet.")
            return
        if not self._single.isChecked():
            self._grid.advance()

    def ask_accept_above(self) -> None:
        """Ask for a confidence, and accept in bulk the predictions of the listed photos that reach it."""
        state = self._shared.state
        photos = [
            key for key in self._shared.session.browsing.frames(self._grid.photos) if key not in state.labels
        ]
        predictions = self._shared.session.trainer.predictions.copy()
        slider = configured(QSlider(Qt.Orientation.Horizontal), minimum=30, maximum=99, minimumWidth=380)
        text = label()

        def chosen() -> list[int]:
            return predictions.sure_above(photos, slider.value() / 100)

        def describe(percent: int) -> None:
            shown = counted(len(photos), "unlabelled photo")
            text.setText(f"At least {percent}% sure: {len(chosen()):,} of the {shown} shown.")

        slider.valueChanged.connect(describe)
        slider.setValue(90)
        note = label("They are marked as accepted in bulk, and are not learned from.", "muted")
        asking = dialog(self._grid, "Accept predictions", column(text, slider, note), "Accept")
        asking.accepted.connect(lambda: self._shared.accept(chosen()))
        asking.open()

    def _pile_looked_through(self, tiles: list[int]) -> int | None:
        """Return the class of tiles that the user has looked through as one pile, or else None.

        They must be piled or filtered by that class, show it alone, and all have been on screen.
        """
        browsing, seen = self._shared.session.browsing, self._grid.seen
        pile = (browsing.listed.classes or {}).get(tiles[0], browsing.filter.class_id)
        whole = seen.issuperset(tiles) and all(self._classes_of(tile) == (pile,) for tile in tiles)
        return pile if whole else None

    def _confirm(self, photos: list[int], class_id: int) -> None:
        """Give a person's label to those of the photos that have no label, or only one accepted in bulk."""
        state, name = self._shared.state, self._shared.names([class_id])
        open_ = [key for key in photos if key not in state.labels or state.is_accepted(key)]
        if self._shared.edit(edits.label, open_, class_id):
            self._shared.said.emit(
                f"Confirmed {counted(len(open_), 'photo')} as “{name}”, as your own labels."
            )

    def _edit(self, make: Callable[..., Change], photos: list[int], *arguments: object) -> bool:
        """Make an edit to photos, and return whether it worked.

        Where several photos are changed at once, say how many lose a label that a person gave.
        """
        state = self._shared.state
        before = {key: state.labels[key] for key in photos if key in state.labels}
        if not self._shared.edit(make, photos, *arguments):
            return False
        if len(photos) > 1 and (lost := edits.count_overruled(before, state)):
            verb = "Cleared" if make is edits.clear_labels else "Replaced"
            self._shared.replaced.emit(f"{verb} {counted(lost, 'label')} that you had given or imported.")
        return True

    def _move_on(self) -> None:
        # With several labels for a photo, or one frame at a time, there may be more labels to give.
        if not (self._shared.state.settings.multi_label or self._single.isChecked()):
            self._grid.advance()

    def _classes_of(self, photo: int) -> tuple[int, ...]:
        """Return the classes that a photo's tile shows: its labels, or else its prediction."""
        given = tuple(known.class_id for known in self._shared.state.labels.get(photo, ()))
        prediction = self._shared.session.trainer.predictions.of(photo)
        return given or (prediction.classes if prediction else ())

    def _selection(self) -> list[int]:
        """Return all the frames of the selected tiles, or with "Only this" ticked just the open frame."""
        photos = self._shared.session.browsing.frames(tiles := self._grid.selected())
        single = self._single.isChecked() and len(tiles) == 1
        return [photo for photo in photos if photo == self._shared.photo] if single else photos
