"""See the cache, limit it and clear it."""

import functools
from collections.abc import Callable

from PySide6.QtWidgets import QFormLayout, QSpinBox, QWidget

from milstudio.files import printable
from milstudio.gui.common.dialogs import dialog
from milstudio.gui.common.widgets import STRETCH, button, column, label, row
from milstudio.live import Job, Session
from milstudio.memory import gigabytes

_ABOUT = (
    "Thumbnails and features are kept here, so that a folder is indexed only once. Past the limit, "
    "what was used longest ago goes. Labels are kept elsewhere, and clearing loses none."
)


class CacheDialog:
    """A dialog that shows the cache's size, sets its limit and clears it. It opens when it is made.

    The cache may be busy, so it is read and changed only in background jobs.
    """

    def __init__(self, session: Session, parent: QWidget) -> None:
        self._session, self._cache = session, session.store.cache
        self.size, self.limit = label("…"), QSpinBox(minimum=1, maximum=100_000, suffix=" GB")
        self.clear = button("Clear", lambda: self._ask(self._cache.clear))
        form = QFormLayout(horizontalSpacing=16, verticalSpacing=10)
        form.addRow("Folder", label(printable(str(self._cache.folder)), wrap=True))
        form.addRow("In use", row(self.size, STRETCH, self.clear))
        form.addRow("Limit", self.limit)
        self.dialog = dialog(
            parent, "Cache", column(label(_ABOUT, "muted", wrap=True), form, spacing=12), "OK"
        )
        self.dialog.setMinimumWidth(460)
        self.dialog.finished.connect(lambda accepted: self._finish(accepted))
        self.limit.setEnabled(False)
        self._open, self._shown = True, 0
        self._ask(lambda: None)
        self.dialog.open()

    def _ask(self, first: Callable[[], object]) -> None:
        """In a job, call `first` and measure the cache. Then show the result."""

        def work() -> tuple[int, int]:
            first()
            return self._cache.usage()

        self.size.setText("…")
        self._session.scheduler.compute(Job.CACHE, work, lambda usage: self._show(*usage), interrupt=False)

    def _show(self, used: int, limit: int) -> None:
        if self._open:
            self.size.setText(gigabytes(used))
            if not self.limit.isEnabled():
                self.limit.setValue(limit >> 30)
                self.limit.setEnabled(True)
                self._shown = self.limit.value()

    def _finish(self, accepted: int) -> None:
        self._open = False
        if accepted and self.limit.isEnabled() and self.limit.value() != self._shown:
            change = functools.partial(self._cache.set_limit, self.limit.value() << 30)
            self._session.scheduler.compute(
                Job.CACHE, change, lambda _: self._session.start(), interrupt=False
            )
