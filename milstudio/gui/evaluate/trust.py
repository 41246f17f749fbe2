"""Which predictions to trust: what a confidence is worth, and accepting all above it."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QSlider

from milstudio.files import counted
from milstudio.gui.common.debounce import debounced
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.common.widgets import button, column, configured, label, row
from milstudio.learners import Report

_FEW_TESTS = 100


class Trust(QFrame):
    """Always of the learner that sorts, since it is its predictions that would be accepted."""

    def __init__(self, shared: ViewState) -> None:
        super().__init__()
        self.setObjectName("card")
        self._shared = shared
        self._report: Report | None = None
        self._revision: int | None = None  # of the dataset that was tested
        self.threshold = configured(QSlider(Qt.Orientation.Horizontal), minimum=0, maximum=99, value=90)
        self.promise, self._evidence = label(wrap=True, scale=1.15), label(role="muted", wrap=True)
        self._button = button("Accept these", self._accept, "Mark them as accepted in bulk, as one undo step")
        self._train = button("Train now", shared.session.trainer.train, primary=True)
        heading = label("Which predictions to trust", "heading")
        controls = row(self.threshold, self._train, self._button)
        self.setLayout(column(heading, self.promise, controls, self._evidence, margin=8))
        self.threshold.valueChanged.connect(self._refresh)
        shared.session.trainer.predicted.connect(debounced(self, self._refresh, 300))

    def show_report(self, report: Report | None, revision: int | None) -> None:
        self._report, self._revision = report, revision
        self._refresh()

    def showEvent(self, event: object) -> None:
        self._refresh()

    def _is_current(self) -> bool:
        """The promise holds only for predictions that were learned from the labels that were tested."""
        return self._revision is not None and self._revision == self._shared.session.trainer.revision

    def _sure_photos(self) -> list[int]:
        state = self._shared.state
        indexed = self._shared.session.folder.regions  # the others may show what earlier features predicted
        open_ = [
            photo.id for photo in state.own_photos() if photo.id in indexed and photo.id not in state.labels
        ]
        return self._shared.session.trainer.predictions.sure_above(open_, self.threshold.value() / 100)

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        trainer = self._shared.session.trainer
        self._train.setVisible(trainer.stale and not self._is_current())
        if self._report is None or not self._is_current():
            self.promise.setText(
                "The predictions come from other labels than were tested." if trainer.stale else "Predicting…"
            )
            self._evidence.setText("")
            self._button.setEnabled(False)
            return
        count, percent = len(self._sure_photos()), self.threshold.value()
        right, tested = self._report.right_above(percent / 100)
        # Laplace's rule, so that a few photos that were all right do not promise 100%.
        rate = min((right + 1) / (tested + 2), 0.99)
        worth = f"at about {rate:.0%} right" if tested else "but no tested label was that sure"
        photos = f"{counted(count, 'unlabelled photo')} {'is' if count == 1 else 'are'}"
        sorted_ = f"{photos} sorted {worth}" if count else "there is no unlabelled photo"
        self.promise.setText(f"Above {percent}% confidence, {sorted_}.")
        learner, labels = self._shared.state.settings.learner_kind.title, counted(tested, "tested label")
        caution = " The estimate allows for so few tests." if count and 0 < tested < _FEW_TESTS else ""
        self._evidence.setText(f"{learner} was that sure of {labels}, and right on {right:,}.{caution}")
        self._button.setEnabled(count > 0)

    def _accept(self) -> None:
        if self._is_current():
            self._shared.accept(self._sure_photos(), bulk=True)
        self._refresh()
