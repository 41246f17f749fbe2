"""The status bar: counts, whether all is saved, and the work that is going on."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QPlainTextEdit, QProgressBar, QWidget

from milstudio.collection import LeftOut
from milstudio.files import counted, printable
from milstudio.gui.common.debounce import debounced
from milstudio.gui.common.dialogs import dialog
from milstudio.gui.common.one_line import OneLine
from milstudio.gui.common.text import duration
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.common.widgets import button, column, label, panel, row
from milstudio.live import Job, compiling, is_prepared
from milstudio.models import sampling_note
from milstudio.project import OtherProjectError
from milstudio.review import Show

_LEARNING = {
    Job.LEARN: "Learning",
    Job.SETTLE: "Learning",
    Job.PREDICT: "Predicting",
    Job.LEARN_MAPS: "Learning saliency",
}


@dataclass(frozen=True)
class _Work:
    """The background work that the status bar shows, whether it is running or waits to be resumed."""

    text: str
    fraction: float | None  # that is done, or None if that is unknown
    stop: Callable[[], object] | None  # what the button calls, which for stopped work starts it again
    verb: str = "Cancel"  # the button's text


class StatusBar(QWidget):
    """The line under the views, with the counts or a passing remark, and the progress of background work."""

    def __init__(self, shared: ViewState) -> None:
        super().__init__()
        self._shared, self._session = shared, shared.session
        self._work: _Work | None = None
        self.counts = ""
        self.summary, self.activity = OneLine("muted"), label(role="muted")
        self.skipped = button("", lambda: self._session.find_left_out(self._list_skipped), flat=True)
        self.stop = button("", self._stop, flat=True)
        self._bar = QProgressBar(textVisible=False)
        self._bar.setFixedWidth(110)
        self._loss = label(role="heading")
        self._notice = panel(row(self._loss, button("Undo", self._session.document.undo, primary=True)))
        self._notice.hide()
        layout = row(self._notice, self.summary, self.skipped, self.activity, self._bar, self.stop, spacing=8)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.setMinimumHeight(self.stop.sizeHint().height())  # else the view jumps as Cancel comes and goes
        self._remark = QTimer(self, singleShot=True, interval=6000)
        self._remark.timeout.connect(self._show)
        recount, show = debounced(self, self._count, 100), debounced(self, self._show, 100)
        for event in (
            self._session.document.changed,
            self._session.indexer.indexed,
            self._session.browsing.changed,
            self._session.counter.changed,
        ):
            event.connect(recount)
        for other in (self._session.scheduler.changed, self._session.document.saved):
            other.connect(show)
        self._show_soon = show
        shared.said.connect(self._say)
        shared.replaced.connect(self._offer_undo)
        self._session.document.changed.connect(lambda change: self._notice.hide() if change.title else None)
        self._count()

    def _say(self, text: str) -> None:
        self._remark.start()
        self.summary.setText(text)

    def _offer_undo(self, text: str) -> None:
        """Show a notice with an Undo button. It stays until the next step in the undo history."""
        self._loss.setText(text)
        self._notice.show()

    def _count(self) -> None:
        state, session = self._shared.state, self._session
        counts = session.counts()
        note = sampling_note(counts.labelled + len(state.thumbnails.keys() & state.labels.keys()))
        browsing, photos = session.browsing, counted(counts.photos, "photo")
        if len(browsing.listed.photos) != counts.photos and browsing.filter.show is not Show.BORROWED:
            photos = f"{len(browsing.listed.photos):,} of {photos} shown"
        photos += f" in {counted(len(browsing.photos), 'burst')}" if browsing.stacks else ""
        self.counts = f"{photos}, {counts.labelled:,} labelled"
        self.counts += f" ({note})" if note else ""
        self.counts += f", {counts.accepted:,} accepted" if counts.accepted else ""
        self.counts += f", {counts.missing:,} labelled but missing" if counts.missing else ""
        skipped = (
            len(session.faults.keys() | session.counter.faults.keys())
            + len(session.listing.unreadable)
            + len(session.listing.not_photos)
        )
        self.skipped.setText(f"{skipped:,} skipped")
        self.skipped.setVisible(skipped > 0)
        self._show()

    def _show(self) -> None:
        document = self._session.document
        if not self._remark.isActive():
            saved = "saved" if document.all_saved else "saving…"
            if document.fault:
                other = isinstance(document.fault, OtherProjectError)
                saved = "NOT SAVED" + (": put back the card that you opened" if other else "")
            self.summary.setText(f"{self.counts}  ·  {saved}")
        self.summary.about = printable(str(document.fault or ""))
        self._work = work = self._current_work()
        self.activity.setText(work.text if work else "")
        self._bar.setVisible(work is not None and work.verb == "Cancel")
        self.stop.setVisible(work is not None and work.stop is not None)
        if work:
            self._bar.setRange(0, 0 if work.fraction is None else 1000)
            self._bar.setValue(round(1000 * (work.fraction or 0)))
            self.stop.setText(work.verb)
            if not is_prepared():
                self._show_soon()

    def _current_work(self) -> _Work | None:
        """Return the one piece of work that matters most. Running work goes before work that has stopped."""
        session = self._session
        scheduler, indexer, trainer = session.scheduler, session.indexer, session.trainer
        done, total = indexer.progress
        if compiling.is_set():
            return _Work("First launch: compiling, once. You can label meanwhile.", None, None)
        if session.task:
            return _Work(session.task.title, scheduler.progress(Job.TASK), lambda: scheduler.cancel(Job.TASK))
        if scheduler.busy(Job.INDEX) and not indexer.weights_fault:
            text = f"Indexing {done:,}/{total:,}{_time_left(indexer.seconds_left)}"
            return _Work(text, done / total, lambda: scheduler.cancel(Job.INDEX))
        compared, frames = session.surveyor.progress
        if scheduler.busy(Job.SIGHT):
            return _Work(
                f"Looking for what moved {compared:,}/{frames:,}",
                compared / max(frames, 1),
                session.surveyor.stop,
            )
        for job, text in _LEARNING.items():
            if scheduler.busy(job):
                return _Work(text, scheduler.progress(job) or 0.0, trainer.cancel)
        if work := self._counting_work():
            return work
        if done < total and not indexer.weights_fault:
            return _Work(f"Indexing stopped at {done:,}/{total:,}", None, session.start, "Resume")
        if compared < frames and not indexer.weights_fault:
            return _Work(
                f"Looking stopped at {compared:,}/{frames:,}", None, session.surveyor.compare, "Resume"
            )
        if trainer.stale and trainer.known:
            return _Work("The predictions are out of date", None, trainer.train, "Train now")
        return None

    def _counting_work(self) -> _Work | None:
        counter, scheduler = self._session.counter, self._session.scheduler
        if scheduler.busy(Job.LEARN_OBJECTS):
            return _Work("Learning the objects", scheduler.progress(Job.LEARN_OBJECTS) or 0.0, counter.stop)
        if scheduler.busy(Job.FIND_OBJECTS):
            text = "Finding objects" + " {:,}/{:,}".format(*counter.progress) * (
                counter.progress[0] < counter.progress[1]
            )
            return _Work(
                text + _time_left(counter.seconds_left or None),
                scheduler.progress(Job.FIND_OBJECTS) or 0.0,
                counter.stop,
            )
        if scheduler.busy(Job.FIND_HERE):
            return _Work(
                "Searching this photo",
                scheduler.progress(Job.FIND_HERE) or 0.0,
                lambda: scheduler.cancel(Job.FIND_HERE),
            )
        return (
            _Work("The counts are out of date", None, counter.resume, "Resume") if counter.stopped else None
        )

    def _stop(self) -> None:
        if self._work and self._work.stop:
            self._work.stop()

    def _list_skipped(self, found: LeftOut) -> None:
        reasons = found.in_part | found.unreadable | found.not_photos
        lines = [f"{printable(path)}: {reason}" for path, reason in sorted(reasons.items())]
        text = QPlainTextEdit("\n".join(lines), readOnly=True)
        text.setMinimumSize(600, 240)
        dialog(
            self,
            "Skipped files",
            column(label("These are left out, wholly or in part. F5 tries them again."), text),
            None,
        ).open()


def _time_left(seconds: float | None) -> str:
    return "" if seconds is None else f", {duration(seconds)} left"
