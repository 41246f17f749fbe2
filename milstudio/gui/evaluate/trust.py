"""Which predictions to trust: a threshold for each class, the accuracy above it, and accepting in bulk."""

import functools
from collections import Counter

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHeaderView, QSlider, QSpinBox, QTableWidget, QTableWidgetItem

from milstudio.files import confidence_text, counted
from milstudio.gui.common.debounce import debounced
from milstudio.gui.common.painting import LEFT, swatch
from milstudio.gui.common.text import tooltip
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.common.widgets import STRETCH, button, column, configured, label, row
from milstudio.live import Job
from milstudio.models import Evaluation
from milstudio.review import THRESHOLDS, USUAL_AIM, Promise, Trust
from milstudio.work import tracked

_COLUMNS = ("Class", "Accept from", "Photos", "Right", "At least", "Tested")
_NEVER = round(100 * THRESHOLDS[0]) - 1  # the value of a threshold that accepts nothing
_Plan = dict[int, tuple[float | None, Promise | None]]  # by class


class TrustPanel(QFrame):
    """A table of each class's confidence threshold and the accuracy to expect, with a button to accept.

    It is always about the method that sorts, since that one's predictions are what would be accepted.
    """

    def __init__(self, shared: ViewState) -> None:
        super().__init__()
        self.setObjectName("card")
        self._shared, self._session = shared, shared.session
        self._evaluation: Evaluation | None = None
        self._revision: int | None = None  # of the dataset that was tested
        self._chosen: dict[int, float | None] = {}  # the thresholds that the user has set
        self._accepted: list[int] = []
        self.thresholds: dict[int, QSpinBox] = {}
        self.aim = configured(
            QSlider(Qt.Orientation.Horizontal), minimum=60, maximum=99, value=round(100 * USUAL_AIM)
        )
        self.headline = label(wrap=True, scale=1.35)  # for the view to place
        self._aim_text, self.promise = label(), label(wrap=True)
        self.table = configured(QTableWidget(0, len(_COLUMNS)), showGrid=False)
        self.table.setObjectName("bare")
        self.table.setHorizontalHeaderLabels(_COLUMNS)
        self.table.model().setHeaderData(
            0, Qt.Orientation.Horizontal, LEFT, Qt.ItemDataRole.TextAlignmentRole
        )
        self.table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.table.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
        self.table.verticalHeader().hide()
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for place, title in enumerate(_COLUMNS[1:-1], 1):  # as narrow as can be, to leave room for the names
            self.table.horizontalHeader().setSectionResizeMode(place, QHeaderView.ResizeMode.Fixed)
            self.table.setColumnWidth(place, self.fontMetrics().horizontalAdvance(title) + 12)
        self._button = button("Accept these", self._accept, "Mark them as accepted in bulk, as one undo step")
        self._check = button("Spot check", self._spot_check, "Check a random sample of the accepted photos")
        self._train = button("Train now", shared.session.trainer.train, primary=True)
        heading, buttons = (
            label("Which predictions to trust", "heading"),
            row(STRETCH, self._train, self._check, self._button),
        )
        self.setLayout(
            column(heading, row(self._aim_text, self.aim), self.table, self.promise, buttons, margin=8)
        )
        self.aim.valueChanged.connect(self._aim_anew)
        shared.session.trainer.predicted.connect(debounced(self, self._refresh, 300))

    def show_evaluation(self, evaluation: Evaluation | None, revision: int | None) -> None:
        """Use a test of the sorting method on the dataset of this `revision`, or None if there is none."""
        self._evaluation, self._revision = evaluation, revision
        self._refresh()

    def showEvent(self, event: object) -> None:
        self._refresh()

    def _is_current(self) -> bool:
        """Return whether the predictions come from the tested labels. Only then do the promises hold."""
        return self._revision is not None and self._revision == self._session.trainer.revision

    def _aim_anew(self) -> None:
        """Follow a new aim, and forget the thresholds that the user has set."""
        self._chosen.clear()
        self._refresh()

    def _choose(self, class_id: int, percent: int) -> None:
        self._chosen[class_id] = None if percent == _NEVER else percent / 100
        self._refresh()

    def _refresh(self) -> None:
        session, evaluation, chosen, aim = (
            self._session,
            self._evaluation,
            dict(self._chosen),
            self.aim.value() / 100,
        )
        self._accepted = []
        session.scheduler.cancel(Job.TRUST)
        if not self.isVisible():
            return
        self._aim_text.setText(f"Aim for {aim:.0%} right")
        self._train.setVisible(session.trainer.stale and not self._is_current())
        self._check.setEnabled(session.counts().accepted > 0)
        self._button.setEnabled(False)
        self.table.setEnabled(evaluation is not None and self._is_current())
        if evaluation is None or not self._is_current():
            self.headline.setText(" ")
            stale = "The predictions come from other labels than were tested."
            self.promise.setText(stale if session.trainer.stale else "Predicting…")
            return
        dataset, predictions, bursts = (
            session.dataset(),
            session.trainer.predictions.copy(),
            session.finder.bursts,
        )

        def work() -> tuple[_Plan, list[int], str, str]:
            trust = Trust(dataset, evaluation, predictions, bursts)
            limits = {
                key: chosen[key] if key in chosen else trust.suggest(key, aim)
                for key in tracked(trust.class_ids)
            }
            plan = {
                key: (limit, trust.promise(key, limit) if limit else None)
                for key, limit in tracked(limits.items())
            }
            return (
                plan,
                trust.accepted(limits),
                _unvouched_note(trust.unvouched),
                str(trust.estimate() or _told_apart(evaluation)),
            )

        session.scheduler.compute(Job.TRUST, work, self._show)

    def _show(self, found: tuple[_Plan, list[int], str, str]) -> None:
        (plan, self._accepted, note, headline), state = found, self._shared.state
        self.headline.setText(headline)
        plan = {key: entry for key, entry in plan.items() if key in state.classes}
        if list(plan) != list(self.thresholds):
            self._make_rows(list(plan))
        for line, (key, (limit, promise)) in enumerate(plan.items()):
            self.thresholds[key].blockSignals(True)
            self.thresholds[key].setValue(round(100 * limit) if limit else _NEVER)
            self.thresholds[key].blockSignals(False)
            self.table.setItem(
                line, 0, name := QTableWidgetItem(swatch(state.classes[key].colour), state.classes[key].name)
            )
            name.setToolTip(tooltip(state.classes[key].name))
            for place, text in enumerate(_cells(promise), 2):
                self.table.setItem(line, place, cell := QTableWidgetItem(text))
                cell.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
        self.promise.setText(self._summary(plan) + note)
        self._button.setEnabled(bool(self._accepted))

    def _summary(self, plan: _Plan) -> str:
        background = self._shared.state.background() or 0
        text = f"{counted(len(self._accepted), 'unlabelled photo')} would be accepted."
        if (empty := plan.get(background, (None, None))[1]) and empty.photos:
            expected, most = empty.wrong
            text += f" “{self._shared.names([background])}” would swallow about {expected:,} photos"
            text += f" of other classes, and at most {most:,}."
        if any(limit is None and key not in self._chosen for key, (limit, _) in plan.items()):
            text += " “Never” means that a class has "
            text += "too few tested labels for the aim, many doubtful photos, or none left."
        return text

    def _make_rows(self, class_ids: list[int]) -> None:
        self.table.setRowCount(0)
        self.table.setRowCount(len(class_ids))
        self.thresholds = {}
        for line, key in enumerate(class_ids):
            box = self.thresholds[key] = QSpinBox(minimum=_NEVER, maximum=99, suffix="%")
            box.setSpecialValueText("Never")
            box.setKeyboardTracking(False)
            box.valueChanged.connect(functools.partial(self._choose, key))
            self.table.setCellWidget(line, 1, box)

    def _accept(self) -> None:
        if self._is_current():
            self._shared.accept(self._accepted)
        self._refresh()

    def _spot_check(self) -> None:
        self._shared.spot_check.emit([photo.id for photo in self._shared.state.own_photos()])


def _told_apart(evaluation: Evaluation) -> str:
    """Word the headline for a folder in which no prediction can be estimated."""
    labels, right = counted(len(evaluation.report.bags), "label"), evaluation.report.accuracy
    return f"Of {labels}, each tested without itself, {right:.0%} come out right."


def _unvouched_note(sites: Counter[str | None]) -> str:
    """Word a note on the photos for which nothing is promised, since their site or folder has no label."""
    if not sites:
        return ""
    where = (
        "this folder, which has"
        if None in sites
        else f"{counted(len(sites), 'site')} that {'has' if len(sites) == 1 else 'have'}"
    )
    return f" Nothing is promised for {counted(sites.total(), 'photo')} of {where} no label."


def _cells(promise: Promise | None) -> tuple[str, ...]:
    if promise is None or not promise.photos:
        return "0", "", "", ""
    tested = f"{promise.tested_right:.0f} of {promise.tested:.0f}"
    return f"{promise.photos:,}", confidence_text(promise.right), confidence_text(promise.least), tested
