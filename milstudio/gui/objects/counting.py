"""Fit counting into the Sort view: its switch, its keys, and what the banner says about it."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from milstudio.files import counted
from milstudio.gui.common.debounce import debounced
from milstudio.gui.common.text import duration, file_size
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.common.widgets import action
from milstudio.gui.objects.bar import Commands, CountingBar
from milstudio.gui.objects.editor import SAMPLE_TITLE
from milstudio.gui.objects.gallery import Gallery
from milstudio.gui.objects.totals import Totals
from milstudio.gui.sort.banner import Advice
from milstudio.gui.sort.grid import Grid
from milstudio.gui.sort.inspector import Inspector
from milstudio.gui.sort.viewer import Viewer
from milstudio.models import objects
from milstudio.project import WHOLE_PHOTO, edits, object_edits


class Counting(QObject):
    """The part of the Sort view that counts objects. It ties the editor, gallery, totals and bar together."""

    changed = Signal()  # its `advice` may have changed, or whether the gallery is on show

    def __init__(
        self,
        shared: ViewState,
        grid: Grid,
        inspector: Inspector,
        viewer: Viewer,
        over: QWidget,
        ask_class: Callable[[], object],
    ) -> None:
        super().__init__(over)
        self._shared, self._grid, self._inspector, self._viewer = shared, grid, inspector, viewer
        self._counter, self._on, self._put_off = shared.session.counter, False, -1
        self.editor, self.gallery = inspector.editor, Gallery(shared)
        self.totals = Totals(shared, over, self.correct)
        commands = Commands(self.correct, self.toggle_gallery, self.totals.open)
        self.bar = CountingBar(shared, self.editor, self.gallery, inspector.canvas, commands)
        self.switch = action(over, "Count objects", self.toggle, "Ctrl+K")
        self.switch.setCheckable(True)
        self.gallery.hide()
        self.bar.hide()
        soon = debounced(self, self._refresh, 20)
        for event in (
            shared.session.document.changed,
            self._counter.changed,
            shared.session.browsing.changed,
        ):
            event.connect(soon)
        for signal in (self.editor.changed, self.gallery.changed, inspector.canvas.rescaled):
            signal.connect(soon)
        viewer.changed.connect(self._on_viewer)
        inspector.canvas.selected.connect(lambda spot: self.correct() if spot and self._on else None)
        self.editor.needs_class.connect(ask_class)
        self.editor.finished.connect(self._move_on)
        self.gallery.opened.connect(self._open)
        soon()

    @property
    def reviewing(self) -> bool:
        """Whether the gallery of found objects is on show."""
        return not self.gallery.isHidden()

    @property
    def takes_classes(self) -> bool:
        """Whether a class's key is meant for an object, and not for the photo."""
        return self.reviewing or self.editor.active

    def toggle(self) -> None:
        """Switch counting on or off for the project."""
        self._shared.edit(object_edits.set_counting, not self._shared.state.settings.counting)
        self._refresh()

    def correct(self) -> None:
        """Show the open photo large, so that its objects can be corrected."""
        if self.reviewing:
            self.toggle_gallery()
        if not self._viewer.large:
            self._viewer.toggle()
        self.editor.arrange()

    def toggle_gallery(self) -> None:
        self._viewer.close()
        self.gallery.setVisible(not self.reviewing)
        self.changed.emit()
        if self.reviewing:
            self._fill_gallery()
        (self.gallery if self.reviewing else self._grid).setFocus()
        self._refresh()

    def use_class(self, class_id: int) -> None:
        """Apply a class to the gallery's selection, or else choose it in the editor."""
        (self.gallery.rename if self.reviewing else self.editor.choose)(class_id)

    def use_name(self, name: str) -> None:
        """Apply a class by its name to the gallery's selection or in the editor, adding it if it is new."""
        if not self.reviewing:
            self.editor.use_name(name)
        elif edits.find_class(self._shared.state, name) or self._shared.edit(edits.add_class, name):
            self.gallery.rename(next(filter(None, [edits.find_class(self._shared.state, name)])).id)

    def command(self, key: str, *, shifted: bool) -> Callable[[], object] | None:
        """Return what a key does while objects are corrected or reviewed, or None for its usual meaning."""
        gallery, editor, keys = self.gallery, self.editor, dict[str, Callable[[], object]]()
        if self.reviewing:
            keys = dict.fromkeys(("Space", "B", "M", "F11", "0"), lambda: None)
            keys |= {
                "Enter": gallery.confirm_on_screen if shifted else gallery.confirm,
                "Delete": gallery.reject,
            }
            keys |= {"Esc": self.toggle_gallery, "N": self._fill_gallery}
        elif editor.active:
            area = self._inspector.canvas.visible_area()
            part = area if shifted and area != WHOLE_PHOTO else None
            keys = {
                "Enter": lambda: editor.confirm(part),
                "Delete": editor.remove,
                "B": self.bar.brush.toggle,
            }
            keys["0"] = lambda: self._shared.said.emit("Enter says that a photo holds no further object.")
        return keys.get(key)

    def advice(self) -> Advice | None:
        """Return the banner for the present mode of counting, or the offer to search all photos."""
        state, session, cost = self._shared.state, self._shared.session, self._counter.cost
        if not state.settings.counting:
            return None
        if self.reviewing:
            return Advice(
                f"{counted(len(self.gallery.entries.rows), 'found object')}, the least sure first. "
                "Enter confirms, Delete rejects, and a class's key renames."
            )
        if session.browsing.title == SAMPLE_TITLE and (left := len(objects.open_plots(state))):
            text = (
                f"Sample for a total: {left:,} to go. "
                "Correct every object whose middle is in the bright part, and press Enter."
            )
            return Advice(text, {"Later": session.browsing.arrange})
        if cost and len(state.checked) > self._put_off:
            lack = f" It has room for {file_size(cost.room)}, so each correction would take that long again."
            text = (
                f"Finding objects in all {counted(session.counts().photos, 'photo')} takes about "
                f"{duration(max(cost.seconds, 1))}, and {file_size(cost.disk)} in the cache."
            )
            answers = {"Start": lambda: session.do(self._counter.agreement()), "Later": self._later}
            return Advice(text + lack * (cost.disk > cost.room), answers)
        if self.editor.active and self.editor.brushes:
            return Advice(
                "Paint to add to an outline, and with Shift to take from it. B puts the brush away."
            )
        if self.editor.active:
            return Advice(
                "A click adds or removes an object, and a drag boxes it. "
                "A class's key renames the one under the pointer. Enter: these are all."
            )
        return None

    def next_step(self, suggest: Callable[[], object]) -> Advice | None:
        """Return the banner's general hint on what to do next, while the project counts."""
        state = self._shared.state
        if not state.settings.counting:
            return None
        if not state.checked:
            text = "Correct the objects of a few photos, and the app finds those of the others."
            return Advice(text, {"Correct this one": self.correct})
        text = "Each tile shows its count and its area. A tick marks the photos that you have checked."
        return Advice(text, {"What to correct next": suggest})

    def _later(self) -> None:
        """Put off the question whether to search all photos, until another photo has been checked."""
        self._put_off = len(self._shared.state.checked)
        self.changed.emit()

    def _fill_gallery(self) -> None:
        self.gallery.fill(self._shared.session.browsing.filter.class_id)

    def _open(self, photo: int) -> None:
        self._shared.go_to.emit(photo)
        self.correct()

    def _move_on(self) -> None:
        """Go to the next frame or photo. In a sample, go to the next plot, and finally to the totals."""
        if self._shared.session.browsing.title != SAMPLE_TITLE:
            frame = self._inspector.filmstrip.neighbour(1)
            self._shared.go_to.emit(frame) if frame else self._grid.step(1)
        elif left := objects.open_plots(self._shared.state):
            self._shared.go_to.emit(left[0].photo)
        else:
            self._viewer.close()
            self.totals.go_on()

    def _on_viewer(self) -> None:
        self.editor.large = self._viewer.large
        self.editor.arrange()

    def _refresh(self) -> None:
        counting = self._shared.state.settings.counting
        self.switch.setChecked(counting)
        if counting != self._on:
            self._on = counting
            self._inspector.saliency.setChecked(not counting)  # its colours would hide the objects
            self.editor.arrange()
            if self.reviewing:
                self.toggle_gallery()
        self.bar.refresh()
        self.changed.emit()
