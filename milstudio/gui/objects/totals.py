"""Draw a sample to correct, and show each class's total once it is corrected."""

from collections.abc import Callable, Mapping

import numpy as np
from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QDialog, QFormLayout, QGridLayout, QLayout, QScrollArea, QSpinBox, QWidget

from milstudio.export import check_target, totals_table, write_table
from milstudio.files import counted
from milstudio.gui.common.dialogs import ask, dialog, message_box, pick_target
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.common.widgets import STRETCH, button, column, label, panel, row
from milstudio.gui.objects.editor import SAMPLE_TITLE
from milstudio.live import Job, Task
from milstudio.models import objects
from milstudio.project import Change, Sample


class Totals(QObject):
    """The dialogs that estimate each class's total in the folder from a corrected random sample."""

    def __init__(self, shared: ViewState, parent: QWidget, correct: Callable[[], object]) -> None:
        """`correct` is called to open the grid's first photo for correcting."""
        super().__init__(parent)
        self._shared, self._session, self._parent, self._correct = shared, shared.session, parent, correct

    def open(self) -> None:
        """Take the next step to a total: draw a sample, offer to go on correcting it, or show the totals."""
        state = self._shared.state.copy()
        if not state.sample.photos:
            self._ask_size()
        elif left := objects.open_plots(state):
            text = f"{len(left):,} of the sample's photos or squares are still to be corrected."
            ask(self._parent, text, {"Go on": self.go_on, "Draw a new sample…": self._ask_size})
        else:
            self._session.scheduler.compute(Job.TOTALS, lambda: objects.totals(state), self._show)

    def go_on(self) -> None:
        """Show the sample's photos that are still to be corrected or, if there are none, the totals."""
        photos = self._shared.state.photos
        wanted = dict.fromkeys(plot.photo for plot in objects.open_plots(self._shared.state))
        if missing := sum(key not in photos or photos[key].missing_from is not None for key in wanted):
            text = f"{counted(missing, 'photo')} of the sample are gone. Put them back, or draw anew."
            message_box(self._parent, text).open()
        elif wanted:
            self._session.browsing.show(list(wanted), SAMPLE_TITLE)
            self._correct()
        else:
            self._session.browsing.arrange()
            self.open()

    def _ask_size(self) -> None:
        counter = self._session.counter
        if not counter.is_complete:
            text = "A total starts from the objects of all photos, and some have not been searched yet."
            message_box(self._parent, f"{text} Correct a few photos, and let the search finish.").open()
            return
        size = QSpinBox(minimum=objects.FEWEST_PLOTS, maximum=1000, value=objects.USUAL_PLOTS)
        form = QFormLayout()
        form.addRow("Photos to correct", size)
        text = (
            "You correct a random sample, and get each class's total in the folder with a 95% interval. "
            "Of a large photo, only a square is drawn. Four times as many halve the interval."
        )
        note = label(text, wrap=True)
        note.setMinimumWidth(400)
        asking = dialog(self._parent, "A total", column(note, form, spacing=12), "Draw the sample")
        asking.accepted.connect(lambda: self._draw(size.value()))
        asking.open()

    def _draw(self, count: int) -> None:
        counter, state = self._session.counter, self._shared.state.copy()
        censuses, sizes = counter.censuses(state), counter.detector.sizes.values() if counter.detector else ()

        def draw() -> Sample:
            own = {key: one for key, one in censuses().items() if state.photos[key].missing_from is None}
            own = {key: one for key, one in own.items() if not state.photos[key].borrowed}
            return objects.draw_sample(state, own, max(sizes, default=0), count, np.random.default_rng())

        def keep(sample: Sample) -> None:
            self._session.do(Change("draw a sample", sample=sample))
            self.go_on()

        self._session.run(Task("Drawing a sample"), draw, keep)

    def _show(self, totals: Mapping[int, "objects.Total"]) -> None:
        state, sample = self._shared.state, self._shared.state.sample
        totals = {key: total for key, total in totals.items() if key in state.classes}
        others = len(state.own_photos()) - sample.photos
        text = (
            f"In {counted(sample.photos, 'photo')}, from a random sample of {len(sample.drawn):,} of the "
            f"{sample.plots:,} photos or squares that were not checked before."
            + f" The folder's {counted(others, 'other photo')} took no part."
            * (others > 0)
        )
        note, shown = label(text, "muted", wrap=True), list[QDialog]()
        note.setMinimumWidth(440)

        def anew() -> None:
            shown[0].close()
            self._ask_size()

        table = QScrollArea(widgetResizable=True)
        table.setWidget(panel(column(self._table(totals), STRETCH, margin=10), "card"))
        table.setMinimumHeight((min(len(totals), 12) + 1) * (self._parent.fontMetrics().height() + 6) + 24)
        answers = row(
            button("Save as a table…", lambda: self._save(totals)),
            button("Draw a new sample…", anew),
            STRETCH,
        )
        shown.append(dialog(self._parent, "Totals", column(table, note, answers, spacing=10), None))
        shown[0].open()

    def _table(self, totals: Mapping[int, "objects.Total"]) -> QLayout:
        grid = QGridLayout()
        grid.setHorizontalSpacing(24)
        rows = [("Class", "Total", "95% interval", "Seen by you")]
        for key, total in totals.items():
            estimate, low, high = total.rounded
            rows.append(
                (self._shared.names([key]), f"{estimate:,}", f"{low:,} to {high:,}", f"{total.checked:,}")
            )
        for line, cells in enumerate(rows):
            for place, cell in enumerate(cells):
                side = Qt.AlignmentFlag.AlignRight if place else Qt.AlignmentFlag.AlignLeft
                grid.addWidget(label(cell, "" if line else "heading"), line, place, side)
        return grid

    def _save(self, totals: Mapping[int, "objects.Total"]) -> None:
        if path := pick_target(self._parent, "Save the totals", "totals.csv"):
            text = totals_table(self._shared.state, totals)

            def write() -> None:
                check_target(path, overwrite=True)
                write_table(path, text)

            self._session.run(
                Task("Saving", writes=True), write, lambda _: self._shared.said.emit(f"Saved {path}.")
            )
