"""The filter by capture time."""

from collections.abc import Callable
from datetime import date, time

from PySide6.QtCore import QDate, Qt, QTime
from PySide6.QtWidgets import QDateEdit, QFormLayout, QPushButton, QTimeEdit

from milstudio.gui.common.dialogs import dialog
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.common.widgets import button, column, configured, label, row
from milstudio.review import Period

_ANY = "Any time"


class PeriodButton(QPushButton):
    """A button that shows the period by which the photos are filtered, and opens a dialog to change it."""

    def __init__(self, shared: ViewState, chosen: Callable[[], object]) -> None:
        super().__init__(_ANY)
        self.period: Period | None = None
        self._shared, self._chosen = shared, chosen
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setToolTip("Only photos of some days, or of some hours of the day")
        self.clicked.connect(self._ask)

    def choose(self, period: Period | None) -> None:
        """Set the period, or None for any time, and call `chosen`."""
        self.period, text = period, _ANY
        if period:
            all_day = (period.after, period.before) == (time.min, time.max)
            text = (
                f"{period.first:%d %b} – {period.last:%d %b}"
                if all_day
                else f"{period.after:%H:%M} – {period.before:%H:%M}"
            )
        self.setText(text)
        self._chosen()

    def _ask(self) -> None:
        state = self._shared.state
        days = [when.date() for when in map(state.survey.time_of, state.own_photos()) if when] or [
            date.today()
        ]
        now = self.period or Period(min(days), max(days))
        dates = [configured(QDateEdit(QDate(d.year, d.month, d.day)), calendarPopup=True) for d in now[:2]]
        hours = [QTimeEdit(QTime(t.hour, t.minute)) for t in now[2:]]
        form = QFormLayout(horizontalSpacing=16)
        for title, fields, shape in (("Days", dates, "yyyy-MM-dd"), ("Hours", hours, "HH:mm")):
            for field in fields:
                field.setDisplayFormat(shape)
            form.addRow(title, row(fields[0], label("to"), fields[1]))

        def take() -> None:
            first, last = sorted(date.fromisoformat(field.text()) for field in dates)
            after, before = (time.fromisoformat(field.text()) for field in hours)
            self.choose(Period(first, last, after, before.replace(second=59, microsecond=999_999)))

        def clear() -> None:
            asking.reject()
            self.choose(None)

        hint = label("The hours may run past midnight.", "muted")
        asking = dialog(self, "Capture time", column(form, row(hint, button(_ANY, clear))), "Show")
        asking.accepted.connect(take)
        asking.open()
