"""The visit that the open photo belongs to, with its count."""

from PySide6.QtWidgets import QWidget

from milstudio.export import Count, Visit
from milstudio.files import counted
from milstudio.gui.common.debounce import debounced
from milstudio.gui.common.one_line import OneLine
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.common.widgets import button, label, row
from milstudio.project import survey_edits


class VisitLine(QWidget):
    """A line that names the open photo's visit, with its count and buttons to correct that.

    It is shown only while the folder has sites.
    """

    def __init__(self, shared: ViewState) -> None:
        super().__init__()
        self._shared, session = shared, shared.session
        self._found: tuple[Visit, Count | None] | None = None
        self.text = OneLine("muted")
        self.count = label()
        self._buttons = (
            button("−", lambda: self.correct(-1), "One fewer in this visit (minus)", flat=True),  # noqa: RUF001
            button("+", lambda: self.correct(1), "One more in this visit (plus)", flat=True),
        )
        layout = row(self.text, self.count, *self._buttons, spacing=2)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.setMinimumHeight(self._buttons[0].sizeHint().height())
        self._ask_soon = debounced(self, self._ask, 150)
        for event in (session.trainer.predicted, session.surveyor.changed, session.document.changed):
            event.connect(self._ask_soon)
        shared.opened.connect(self._on_opened)
        self._show(None)

    def correct(self, step: int) -> None:
        """Change the visit's count by `step`, to at least 1, and store it as a person's count."""
        if not (self._found and self._shared.photo):
            self._shared.said.emit("This photo is in no visit yet. Its class needs a label or a prediction.")
            return
        visit, count = self._found
        count = Count(max((count.number if count else 1) + step, 1), True, self._shared.photo)
        photos = [photo.id for photo in visit.photos]
        if self._shared.edit(survey_edits.count_visit, photos, count.photo, visit.of.id, count.number):
            self._shared.session.cancel_visit()
            self._show((visit, count))

    def _on_opened(self) -> None:
        if not (self._found and any(photo.id == self._shared.photo for photo in self._found[0].photos)):
            self._shared.session.cancel_visit()
            self._show(None)
            self._ask_soon()

    def _ask(self) -> None:
        session, photo = self._shared.session, self._shared.photo
        self.setVisible(bool(session.surveyor.sites))
        if session.surveyor.sites and photo in self._shared.state.photos:
            session.find_visit(photo or 0, self._show)

    def _show(self, found: tuple[Visit, Count | None] | None) -> None:
        self._found, text, number = found, "", ""
        self.setVisible(bool(self._shared.session.surveyor.sites))
        if found:
            visit, count = found
            times = dict.fromkeys(f"{time:%H:%M}" for time in (visit.start, visit.end) if time)
            when = " to ".join(times) or counted(len(visit.bursts), "burst")
            text = f"Visit of {visit.of.name}, {when}"
            number = f"Count {count.number}{' ✓' if count.by_person else '?'}" if count else "No count"
        self.text.setText(text)
        self.count.setText(number)
        for one in self._buttons:
            one.setVisible(bool(found))
