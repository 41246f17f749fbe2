"""The status bar: counts, whether all is saved, and the work that is going on."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QPlainTextEdit, QProgressBar, QSizePolicy, QWidget

from milstudio.gui.common.debounce import debounced
from milstudio.gui.common.dialogs import dialog
from milstudio.gui.common.text import counted
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.common.widgets import button, column, label, row
from milstudio.live import compiler
from milstudio.live import process as runtime
from milstudio.project.scan import printable


@dataclass(frozen=True)
class _Work:
    text: str
    fraction: float | None
    stop: Callable[[], object] | None
    verb: str = "Cancel"


class StatusBar(QWidget):
    def __init__(self, shared: ViewState) -> None:
        super().__init__()
        self._shared, self._session = shared, shared.session
        self._work: _Work | None = None
        self._counts = ""
        self.summary, self.activity = label(role="muted"), label(role="muted")
        self.summary.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.skipped, self.stop = button("", self._list_skipped, flat=True), button("", self._stop, flat=True)
        self._bar = QProgressBar(textVisible=False)
        self._bar.setFixedWidth(110)
        layout = row(self.summary, self.skipped, self.activity, self._bar, self.stop, spacing=8)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self._remark = QTimer(self, singleShot=True, interval=6000)
        self._remark.timeout.connect(self._show)
        recount, show = debounced(self, self._count, 100), debounced(self, self._show, 100)
        for event in (self._session.document.changed, self._session.indexer.indexed):
            event.connect(recount)
        for other in (self._session.activity, self._session.document.saved):
            other.connect(show)
        self._show_soon = show
        shared.said.connect(self._say)
        self._count()

    def _say(self, text: str) -> None:
        self._remark.start()
        self.summary.setText(text)

    def _count(self) -> None:
        state, session = self._shared.state, self._session
        borrowed, missing = state.thumbnails.keys(), len(state.labels.keys() - session.present)
        accepted = state.accepted_count()
        labelled = max(len(state.labels) - accepted - missing - len(borrowed & state.labels.keys()), 0)
        self._counts = f"{counted(len(session.present) - len(borrowed), 'photo')}, {labelled:,} labelled"
        self._counts += f", {accepted:,} accepted" if accepted else ""
        self._counts += f", {missing:,} labelled but missing" if missing else ""
        skipped = len(session.indexer.skipped) + len(session.listing.unreadable)
        self.skipped.setText(f"{skipped:,} skipped")
        self.skipped.setVisible(skipped > 0)
        self._show()

    def _show(self) -> None:
        document = self._session.document
        if not self._remark.isActive():
            saved = "NOT SAVED" if document.fault else "saved" if document.all_saved else "saving…"
            self.summary.setText(f"{self._counts}  ·  {saved}")
        self._work = work = self._current_work()
        self.activity.setText(work.text if work else "")
        self._bar.setVisible(work is not None and work.verb == "Cancel")
        self.stop.setVisible(work is not None and work.stop is not None)
        if work:
            self._bar.setRange(0, 0 if work.fraction is None else 1000)
            self._bar.setValue(round(1000 * (work.fraction or 0)))
            self.stop.setText(work.verb)
            if not runtime.is_prepared():
                self._show_soon()

    def _current_work(self) -> _Work | None:
        shared, indexer, trainer = self._shared, self._session.indexer, self._session.trainer
        done, total = indexer.progress
        if compiler.compiling.is_set():
            return _Work("First launch: compiling, once. You can label meanwhile.", None, None)
        if shared.task.busy:
            return _Work(shared.task_title, shared.task.progress, shared.task.cancel)
        if indexer.lane.busy and not indexer.lacks_weights:
            return _Work(
                f"Indexing {done:,}/{total:,}{_time_left(indexer.seconds_left)}",
                done / total,
                indexer.lane.cancel,
            )
        for lane, text in ((trainer.sorting_lane, "Learning"), (trainer.saliency_lane, "Learning saliency")):
            if lane.busy:
                return _Work(text, lane.progress or 0.0, trainer.cancel)
        if done < total and not indexer.lacks_weights:
            return _Work(f"Indexing stopped at {done:,}/{total:,}", None, self._session.start, "Resume")
        if trainer.stale and shared.state.labels:
            return _Work("The predictions are out of date", None, trainer.train, "Train now")
        return None

    def _stop(self) -> None:
        if self._work and self._work.stop:
            self._work.stop()

    def _list_skipped(self) -> None:
        photos = self._shared.state.photos
        reasons = {
            photos[key].path: reason for key, reason in self._session.indexer.skipped.items() if key in photos
        }
        lines = [
            f"{printable(path)}: {reason}"
            for path, reason in sorted((reasons | self._session.listing.unreadable).items())
        ]
        text = QPlainTextEdit("\n".join(lines), readOnly=True)
        text.setMinimumSize(600, 240)
        dialog(
            self, "Skipped files", column(label("These could not be read. F5 tries them again."), text), None
        ).open()


def _time_left(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f", {seconds:.0f} s left" if seconds < 90 else f", {seconds / 60:.0f} min left"
