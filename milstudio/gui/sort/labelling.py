"""The commands that label the grid's selection."""

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QSlider

from milstudio.files import counted
from milstudio.gui.common.dialogs import dialog
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.common.widgets import column, configured, label
from milstudio.gui.sort.grid import Grid
from milstudio.project import edits


class Labelling(QObject):
    def __init__(self, shared: ViewState, grid: Grid) -> None:
        super().__init__(grid)
        self._shared, self._grid = shared, grid
        shared.label_with.connect(self.label)

    def label(self, class_id: int) -> None:
        if photos := self._selection():
            self._shared.edit(edits.label, photos, class_id)
            self._move_on()

    def press_digit(self, digit: str) -> None:
        if photo_class := next(
            (photo_class for photo_class in self._shared.state.classes.values() if photo_class.key == digit),
            None,
        ):
            self.label(photo_class.id)
        elif digit == "0":
            self.label_by_name(edits.NONE_NAME)
        else:
            self._shared.said.emit(f"No class has the key {digit}. Press / and type a name to add one.")

    def label_by_name(self, name: str) -> None:
        """Label with a class that may be new, as one undo step."""
        if photo_class := edits.find_class(self._shared.state, name):
            self.label(photo_class.id)
        elif self._shared.edit(edits.label_with_new_class, self._selection(), name):
            self._move_on()

    def clear(self) -> None:
        self._shared.edit(edits.clear_labels, self._selection())

    def accept(self) -> None:
        """One photo has been looked at, so its label is a person's. Several at once are bulk."""
        photos = self._selection()
        self._shared.accept(photos, bulk=len(photos) > 1)
        if len(photos) == 1 and photos[0] not in self._shared.state.labels:
            self._shared.said.emit("This photo has no prediction to accept yet.")
        else:
            self._grid.advance()

    def ask_accept_above(self) -> None:
        state = self._shared.state
        photos = [key for key in self._grid.photos if key in state.photos and key not in state.labels]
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
        asking.accepted.connect(lambda: self._shared.accept(chosen(), bulk=True))
        asking.open()

    def _move_on(self) -> None:
        if not self._shared.state.settings.multi_label:  # else there may be more to give this photo
            self._grid.advance()

    def _selection(self) -> list[int]:
        return [photo for photo in self._grid.selected() if photo in self._shared.state.photos]
