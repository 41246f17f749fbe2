"""The Evaluate view: how good the predictions are, and which to trust."""

import functools
from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QScrollArea, QStackedWidget, QWidget

from milstudio import review
from milstudio.errors import InputError
from milstudio.files import counted
from milstudio.gui.common.debounce import debounced
from milstudio.gui.common.plots import Axis, Line, Plot
from milstudio.gui.common.text import sentence, tooltip
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.common.widgets import STRETCH, button, column, label, panel, row, toggle
from milstudio.gui.evaluate.confusion import Confusion
from milstudio.gui.evaluate.trust import TrustPanel
from milstudio.gui.words.notes import untested_note
from milstudio.learners import ALL_METHODS, METHODS, Protocol, Report
from milstudio.live import Job
from milstudio.models import Dataset, Evaluation, can_evaluate, evaluate_new_sites, evaluate_photos
from milstudio.project import PhotoClass

_MOST_CURVES = 15
_TRUST_WIDTH, _MATRIX_WIDTH = 440, 560  # their shares of the width; the matrix's is an upper limit
_INDEXING = Job.INDEX, Job.SIGHT


class EvaluateView(QWidget):
    """The view that cross-validates the labels, and shows the accuracy, the confusions and what to trust.

    It tests only while it is on show.
    """

    def __init__(self, shared: ViewState) -> None:
        super().__init__()
        self._shared, self._scheduler = shared, shared.session.scheduler
        self.results: dict[str, Evaluation] = {}
        self._classes: dict[int, PhotoClass] = {}
        self._revision: int | None = None
        self._basis: object = None  # what the results were computed from
        self._taught: object = None  # the part of that which indexing further photos leaves as it is
        self._method = shared.state.settings.method.name
        self._pending: list[str] = []
        self._testable = self._interrupted = False
        self.cards = {key: self._card(key) for key in ALL_METHODS}
        self.note, self._empty = label(role="muted", wrap=True), label(role="muted", wrap=True)
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.stop = button("Cancel", self._cancel)
        self.confusion = Confusion()
        self._roc = Plot("ROC curves", Axis("false positive rate"), Axis("true positive rate"))
        self.confusion.cell_clicked.connect(self._open_cell)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setWidget(self.confusion)
        self.confusion.setAutoFillBackground(False)
        scroll.viewport().setAutoFillBackground(False)
        self.trust = TrustPanel(shared)

        hint = label("Rows are labels, columns are predictions. Click a cell to see its photos.", "muted")
        matrix = panel(column(label("Confusion", "heading"), hint, scroll, spacing=1, margin=8), "card")
        right = column(self.trust, self._roc, spacing=8)
        right.setStretch(0, 3)
        right.setStretch(1, 2)
        self._body = body = row(matrix, right, spacing=8)
        body.setStretch(1, _TRUST_WIDTH)
        self._pages = QStackedWidget()
        self._pages.addWidget(self._empty)
        self._pages.addWidget(panel(body))
        self.findings = label(wrap=True)
        self.details = toggle(
            "Details", self._follow_details, "ROC curves, and the published methods beside this one"
        )
        self._roc.hide()
        head = row(*self.cards.values(), STRETCH, self.stop, self.details, spacing=10)
        self.setLayout(column(self.trust.headline, self.findings, head, self.note, self._pages, spacing=8))
        update = debounced(self, self._evaluate, 500)
        shared.session.document.changed.connect(update)
        shared.session.indexer.indexed.connect(update)
        self._scheduler.changed.connect(lambda job: update() if job in _INDEXING else None)
        self._scheduler.changed.connect(lambda job: self._show_progress() if job is Job.EVALUATE else None)

    @property
    def _methods(self) -> list[str]:
        """The names of the methods to test. The one that sorts is first, and the only one without Details."""
        others = METHODS if self.details.isChecked() else ()
        return list(dict.fromkeys([self._shared.state.settings.method.name, *others]))

    def _follow_details(self) -> None:
        self._roc.setVisible(self.details.isChecked())
        self._method = self._methods[0]
        if self._testable:
            self._test(
                self._shared.session.dataset(), [key for key in self._methods if key not in self.results]
            )

    def showEvent(self, event: object) -> None:
        self._evaluate()

    def hideEvent(self, event: object) -> None:
        if self._scheduler.busy(Job.EVALUATE):  # labelling needs the cores more
            self._cancel()
            self._interrupted = True

    def _card(self, method: str) -> QPushButton:
        card = button("", functools.partial(self._choose, method))
        card.setCheckable(True)
        card.setToolTip(tooltip(ALL_METHODS[method].about))
        card.setMinimumSize(210, 52)
        card.hide()
        return card

    def _evaluate(self) -> None:
        """Test anew if the project has changed, or go on with a test that hiding the view interrupted."""
        if not self.isVisible():
            return
        dataset = self._shared.session.dataset()
        basis = (dataset.revision, dataset.state.classes)
        taught = dataset.labelled, dataset.state.classes, dataset.settings
        # While photos are being indexed, starting again for each of them would never give a result.
        if basis == self._basis or (taught == self._taught and self._scheduler.busy(*_INDEXING)):
            if self._interrupted:
                self._test(dataset, [key for key in self._methods if key not in self.results])
            return
        self._basis, self._taught, self._classes, self.results = basis, taught, dataset.state.classes, {}
        self._method, self._revision = dataset.settings.method.name, dataset.revision
        self._testable, self._interrupted = can_evaluate(dataset), False
        if not self._testable:
            self._scheduler.cancel(Job.EVALUATE)
            self._show(
                "Label at least two photos each of two classes, "
                "and this view shows how well they can be told apart."
                + untested_note(self._shared, dataset.name_only)
            )
            return
        self._test(dataset, self._methods)

    def _test(self, dataset: Dataset, methods: list[str]) -> None:
        """Cross-validate the methods one after another in a job, and show each result as it arrives."""

        def job() -> None:
            for method in methods:
                try:
                    found = evaluate_photos(dataset.with_method(ALL_METHODS[method]), Protocol())
                except InputError as error:
                    self._scheduler.deliver(self._show, sentence(str(error)))
                    return
                _ = found.report.aucs  # kept from now on; with many classes, they would stall the window
                if method == dataset.settings.method.name:
                    found = replace(found, new_site=evaluate_new_sites(dataset, Protocol()))
                self._scheduler.deliver(functools.partial(self._arrived, method), found)

        self._interrupted, self._pending = False, list(methods)
        self._scheduler.submit(Job.EVALUATE, job, interrupt=True)
        self._show("Testing each label on a learner that has not seen it…")

    def _cancel(self) -> None:
        self._scheduler.cancel(Job.EVALUATE)
        self._show("Cancelled. Click a method to test it.")

    def _arrived(self, method: str, found: Evaluation) -> None:
        self.results[method] = found
        self._pending.remove(method)
        self._show()

    def _choose(self, method: str) -> None:
        self._method = method
        if method not in self.results and not self._scheduler.busy(Job.EVALUATE):
            self._test(self._shared.session.dataset(), [method])
        self._show()

    @property
    def _shown(self) -> str:
        """The name of the method on show: the chosen one or, until that is tested, one that has been."""
        return self._method if self._method in self.results else next(iter(self.results), self._method)

    def _show(self, waiting: str | None = None) -> None:
        if waiting:
            self._empty.setText(waiting)
        for key, card in self.cards.items():
            text = ALL_METHODS[key].title
            if found := self.results.get(key):
                low, high = found.report.interval
                text += f": {found.report.accuracy:.1%} right\n95% interval {low:.0%} to {high:.0%}"
                text += f", AUC {found.report.auc:.3f}" * self.details.isChecked()
                if found.new_site:
                    low, high = (elsewhere := found.new_site.report).interval
                    text = (
                        f"{ALL_METHODS[key].title}: {found.report.accuracy:.0%} right on labelled sites\n"
                        f"{elsewhere.accuracy:.0%} on a new site (95% interval {low:.0%} to {high:.0%})"
                    )
            card.setText(text)
            card.setVisible(key in self._methods)
            card.setChecked(key == self._shown)
        found = self.results.get(self._shown)
        self._pages.setCurrentIndex(int(found is not None))
        self._show_progress()
        sorting = self.results.get(self._shared.state.settings.method.name)
        self.trust.show_evaluation(sorting, self._revision)
        self.findings.setVisible(sorting is not None)
        if sorting:
            said = (say(sorting.report, self._classes) for say in (review.confusions, review.next_step))
            self.findings.setText(" ".join(said))
        if found:
            self._draw(found.report)

    def _draw(self, report: Report) -> None:
        classes = [self._classes[key] for key in report.classes.tolist()]
        self.confusion.show_report(report, classes)
        self._body.setStretch(0, max(_TRUST_WIDTH, min(self.confusion.minimumWidth() + 30, _MATRIX_WIDTH)))
        areas = report.aucs
        self._roc.show_lines(
            [
                Line(*report.roc(q), classes[q].colour, f"{classes[q].name[:20]} {areas[q]:.2f}")
                for q in np.argsort(areas)[:_MOST_CURVES].tolist()
                if np.isfinite(areas[q])
            ]
        )

    def _show_progress(self) -> None:
        busy = self._scheduler.busy(Job.EVALUATE) and bool(self._pending)
        self.stop.setVisible(busy)
        for key, card in self.cards.items():
            card.setEnabled(key in self.results or (self._testable and not busy))
        if busy:
            title = ALL_METHODS[self._pending[0]].title
            self.stop.setText("Skip the rest" if self.results else "Cancel")
            self.note.setText(f"Testing {title}… {self._scheduler.progress(Job.EVALUATE) or 0:.0%}")
        elif found := self.results.get(self._shown):
            self.note.setText(
                f"Cross-validation of {counted(len(found.report.bags), 'label')}, "
                "with bursts and copies kept together." + untested_note(self._shared, found.name_only)
            )
        else:
            self.note.setText("")

    def _open_cell(self, true: int, predicted: int) -> None:
        found = self.results[self._shown]
        first, second = (self._classes[int(found.report.classes[place])].name for place in (true, predicted))
        self._shared.show_photos.emit(
            f"Labelled “{first}”, predicted “{second}”",
            [found.photos[i] for i in found.report.cell(true, predicted)],
        )
