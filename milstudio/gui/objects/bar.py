"""The row of controls for counting. It shows only while the project counts."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QSlider, QWidget

from milstudio.gui.common.painting import swatch
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.common.widgets import STRETCH, button, choose, combo, configured, label, row, toggle
from milstudio.gui.objects.editor import Editor
from milstudio.gui.objects.gallery import Gallery
from milstudio.gui.sort.canvas import Canvas
from milstudio.project import WHOLE_PHOTO, object_edits


class Commands(NamedTuple):
    """What the bar's buttons Correct, Gallery and Total call."""

    correct: Callable[[], object]
    toggle_gallery: Callable[[], object]
    total: Callable[[], object]


class CountingBar(QWidget):
    """The bar with the class and cut-off for objects, and the buttons for correcting and reviewing them."""

    def __init__(
        self, shared: ViewState, editor: Editor, gallery: Gallery, canvas: Canvas, commands: Commands
    ) -> None:
        super().__init__()
        self._shared, self._editor, self._gallery, self._canvas = shared, editor, gallery, canvas
        self._listed: list[tuple[int, str, str]] = []
        self.class_box = combo(
            [],
            lambda: editor.use(self.class_box.currentData()),
            "The class of the next object, and of the cut-off",
        )
        self.class_box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.class_box.setMinimumContentsLength(9)
        self.cutoff = configured(
            QSlider(Qt.Orientation.Horizontal),
            minimum=1,
            maximum=19,
            pageStep=2,
            tracking=False,
            minimumWidth=70,
            maximumWidth=130,
            toolTip="Left finds more objects of this class, and right fewer. The middle is what was learned.",
            accessibleName="Cut-off",
            focusPolicy=Qt.FocusPolicy.TabFocus,
        )
        self.cutoff.valueChanged.connect(self._set_cutoff)
        self._cutoff_label = label(role="muted")
        self.brush = toggle("Brush", self._set_brush, "Paint to mend an outline; with Shift, erase (B)")
        self._in_view = button(
            "All in view",
            lambda: editor.confirm(canvas.visible_area()),
            "These are all, in the part on screen (Shift+Enter)",
        )
        self._reopen = button("Reopen", self._uncheck, "Let the model find further objects in this photo")
        self._all = button(
            "These are all", editor.confirm, "Confirm this photo's objects, and move on (Enter)", primary=True
        )
        self._correct = button(
            "Correct", commands.correct, "Open the photo large, to correct its objects (Space)"
        )
        self._reject = button("Reject", gallery.reject, "The selected ones are no objects (Delete)")
        self._confirm = button(
            "Confirm those on screen", gallery.confirm_on_screen, "Shift+Enter", primary=True
        )
        self._show_gallery = button(
            "Gallery", commands.toggle_gallery, "All found objects, the least sure first"
        )
        self._show_gallery.setCheckable(True)
        total = button("Total…", commands.total, "Correct a random sample, and get totals with an interval")
        tools = self.brush, self._in_view, self._reopen, self._all, self._correct, self._reject, self._confirm
        self.setLayout(
            row(
                label("Objects", "heading"),
                self.class_box,
                self._cutoff_label,
                self.cutoff,
                STRETCH,
                *tools,
                self._show_gallery,
                total,
            )
        )

    def refresh(self) -> None:
        """Bring the controls up to date, and show only those that suit the present mode."""
        state, editor, reviewing = self._shared.state, self._editor, not self._gallery.isHidden()
        self.setVisible(state.settings.counting)
        if not state.settings.counting:
            return
        listed = [
            (known.id, known.name, known.colour) for known in state.ordered_classes() if known.has_objects
        ]
        if listed != self._listed:
            self._listed = listed
            self.class_box.clear()
            for key, name, colour in listed:
                self.class_box.addItem(swatch(colour), name, key)
        choose(self.class_box, class_id := editor.class_id)
        if class_id and not self.cutoff.isSliderDown():
            self.cutoff.blockSignals(True)
            self.cutoff.setValue(round(20 * state.classes[class_id].cutoff))
            self.cutoff.blockSignals(False)
            self._cutoff_label.setText(f"Cut-off {state.classes[class_id].cutoff:.2f}")
        editing, open_ = editor.active and not reviewing, not editor.is_checked
        zoomed = self._canvas.visible_area() != WHOLE_PHOTO and editor.area == WHOLE_PHOTO
        shown = {
            (self.class_box, self._cutoff_label, self.cutoff): bool(listed),
            (self.brush, self._all): editing,
            (self._in_view,): editing and open_ and zoomed,
            (self._reopen,): editing and not open_,
            (self._correct,): not (editing or reviewing),
            (self._reject, self._confirm): reviewing,
        }
        for widgets, visible in shown.items():
            for widget in widgets:
                widget.setVisible(visible)
        self._show_gallery.setChecked(reviewing)

    def _set_cutoff(self, steps: int) -> None:
        if class_id := self._editor.class_id:
            self._editor.use(class_id)  # else the slider would pass to the class that is commonest then
            self._shared.edit(object_edits.set_cutoff, class_id, steps / 20)

    def _set_brush(self) -> None:
        self._editor.brushes = self.brush.isChecked()
        self._editor.arrange()

    def _uncheck(self) -> None:
        self._shared.edit(object_edits.uncheck, self._shared.photo)
