"""The one dialog of all exports: what to write, of which photos and labels, and how many those are."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QFormLayout, QMenu, QSpinBox, QWidget

from milstudio.collection import LeftOut
from milstudio.export import (
    BURSTS,
    CAMTRAP_DP,
    COUNTS,
    FORMATS,
    SIDECARS,
    USUAL_SPLIT,
    VISITS,
    YOLO,
    Format,
    Only,
    Options,
    Results,
    Row,
    burst_rows,
    find_visits,
)
from milstudio.files import counted
from milstudio.gui.common.dialogs import dialog
from milstudio.gui.common.text import duration, file_size, literal, sentence
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.common.widgets import action, button, column, combo, configured, label, panel
from milstudio.gui.sort.browser import FEWEST_IN_BURSTS
from milstudio.live import Job
from milstudio.project import PREDICTED, Origin, survey_edits

_MOST_CLASSES = 8
_NOTES = {
    "csv": "One row for each photo, with its class, confidence and scores.",
    "report": "One page with the counts, the accuracy and small copies of some photos.",
    "piles": "One row for each photo, with the pile of like photos that it is in. It needs no labels.",
    "bursts": "One row for each burst: its folder, start, end, frames and class.",
    "visits": "One row for each visit: a class's bursts at one site, with its time and count.",
    "camtrap_dp": "The standard package for camera-trap data, which R and GBIF read. It holds no photos.",
    "counts": "One row for each photo, with each class's count and area.",
    "folders": "Copies of the photos, in a folder for each class. Unsure ones go to “_unsure”.",
    "xmp": "Classes that are not unsure become keywords beside each photo. Sidecars keep all they hold.",
    "masks": "Each photo's saliency for its class, as a grey picture of its full size.",
    "megadetector": "Importing this into Timelapse replaces the detections that it has for these photos.",
}
_BOXES = "What you have not drawn or confirmed is a model's find. Review it before you rely on it."


@dataclass(frozen=True)
class Choice:
    """What the user has chosen to export: the format, the photos, the labels and the options."""

    kind: Format
    photos: frozenset[int] | None = None  # None means all
    only: Only = Only.ALL
    options: Options = Options()  # noqa: RUF009 - it is frozen
    left_out: frozenset[int] = frozenset()  # the classes whose bursts are left out


class ExportDialog(QObject):
    """The export dialog, with a preview of how many rows of each class the choices come to.

    It opens when it is made, and passes the `Choice` to `then` if it is accepted.
    """

    def __init__(
        self, shared: ViewState, selected: Sequence[int], parent: QWidget, then: Callable[[Choice], object]
    ) -> None:
        browsing, self._session = shared.session.browsing, shared.session
        shown, chosen = (frozenset(browsing.frames(tiles)) for tiles in (browsing.photos, selected))
        self._scopes = [None, shown, chosen]
        self._results: Results | None = None
        self._kinds = [kind for kind in FORMATS if _suits(kind, shared)]
        self.kind = combo(((kind.title, kind.name) for kind in self._kinds), self._refresh, "What to write")
        scopes = (
            f"All {shared.session.counts().photos:,}",
            f"The {len(shown):,} shown",
            f"The {len(chosen):,} selected",
        )
        self.photos = combo(((text, None) for text in scopes), self._refresh, "Which photos")
        labels = {
            "All, also unsure predictions": Only.ALL,
            "A person's, and predictions that are not unsure": Only.SURE,
            "Only a person's": Only.LABELLED,
        }
        self.only = combo(
            ((text, only.value) for text, only in labels.items()), self._refresh, "Which labels"
        )
        self.program = combo(
            [("digiKam or darktable", False), ("Lightroom", True)], tip="How sidecars are named"
        )
        self.validation = QSpinBox(minimum=0, maximum=90, value=USUAL_SPLIT[1], suffix="% of the photos")
        self.gap = QSpinBox(
            minimum=0, maximum=10_000, value=round(shared.state.survey.gap), suffix=" minutes"
        )
        self.gap.setToolTip("The longest pause within a visit")
        self.gap.valueChanged.connect(self._refresh)
        self.leave_out, self._classes = (
            button("No class", tip="Leave out the bursts that show a class, such as people"),
            {},
        )
        self.leave_out.setMenu(menu := QMenu(self.leave_out))
        for known in shared.state.ordered_classes():
            self._classes[known] = item = action(menu, literal(known.name), self._refresh)
            item.setCheckable(True)
            menu.addAction(item)
        self.note, self.preview = label(role="muted", wrap=True), label("Counting…", wrap=True)
        line = parent.fontMetrics().lineSpacing()
        for text, lines in ((self.note, 3), (self.preview, 6)):
            text.setAlignment(Qt.AlignmentFlag.AlignTop)
            text.setMinimumSize(420, lines * line)
        self._form = QFormLayout(horizontalSpacing=16)
        rows = {
            "Write": self.kind,
            "Photos": self.photos,
            "Labels": self.only,
            "Leave out": self.leave_out,
            "Gap": self.gap,
            "For": self.program,
            "Validation": self.validation,
        }
        for title, field in rows.items():
            self._form.addRow(title, field)
        self.left_out = configured(label(role="danger", wrap=True), visible=False)
        body = column(
            self._form, self.note, panel(column(self.preview, self.left_out, margin=10), "card"), spacing=10
        )
        self.dialog = dialog(parent, "Export", body, "Export…")
        super().__init__(self.dialog)
        self._then = then
        self.dialog.finished.connect(self._finish)
        self._refresh()
        self._session.preview_export(self._take)
        self._session.find_left_out(self._tell_left_out)
        self.dialog.open()

    def choice(self) -> Choice:
        """Return what the dialog's controls are set to now."""
        share = self.validation.value()
        options = Options(short_names=self.program.currentData(), split=(100 - share, share))
        kind, photos = self._kinds[self.kind.currentIndex()], self._scopes[self.photos.currentIndex()]
        return Choice(
            kind,
            photos,
            Only(self.only.currentData()),
            options,
            frozenset(c.id for c, item in self._classes.items() if item.isChecked()),
        )

    def _finish(self, accepted: int) -> None:
        self._session.scheduler.cancel(Job.PREVIEW)
        if accepted:
            state = self._session.state
            if not self.gap.isHidden() and self.gap.value() != round(state.survey.gap):
                self._session.do(
                    survey_edits.change_survey(
                        state, replace(state.survey, gap=self.gap.value()), "change the gap"
                    )
                )
            self._then(self.choice())

    def _take(self, results: Results) -> None:
        self._results = results
        self._refresh()

    def _tell_left_out(self, found: LeftOut) -> None:
        if str(found):
            self.left_out.setText(sentence(str(found)))
            self.left_out.show()

    def _refresh(self) -> None:
        choice, bursts = self.choice(), self._session.finder.bursts
        note = f"{_BOXES * choice.kind.boxes} {_NOTES.get(choice.kind.name, '')}".strip()
        if choice.kind.boxes and (cost := self._session.counter.cost):
            note += f" The search takes about {duration(max(cost.seconds, 1))} and {file_size(cost.disk)}."
        self.note.setText(note)
        self._form.setRowVisible(self.program, choice.kind is SIDECARS)
        self._form.setRowVisible(self.validation, choice.kind is YOLO)
        self._form.setRowVisible(self.gap, choice.kind in (VISITS, CAMTRAP_DP))
        self._form.setRowVisible(self.leave_out, bool(self._classes))
        self.leave_out.setText(
            literal(", ".join(c.name for c in self._classes if c.id in choice.left_out)[:50]) or "No class"
        )
        if every := self._results:
            gap = self.gap.value()

            def count() -> str:
                results = every.leaving_out(choice.left_out).choose(choice.only, choice.photos)
                if choice.kind is VISITS:
                    state = replace(results.state, survey=replace(results.state.survey, gap=gap))
                    visits = find_visits(replace(results, state=state), bursts)
                    return _summary([replace(one.verdict, classes=(one.of,)) for one in visits], "visit")
                if choice.kind is BURSTS:
                    return _summary([verdict for verdict, _ in burst_rows(results, bursts)], "burst")
                return _summary(results.rows, "photo")

            self._session.scheduler.compute(Job.PREVIEW, count, self.preview.setText)


def _suits(kind: Format, shared: ViewState) -> bool:
    """Return whether to offer a format. Those of bursts, sites and counts need a folder that has them."""
    session = shared.session
    surveyed = bool(session.surveyor.sites) or len(session.finder.bursts) >= FEWEST_IN_BURSTS
    needs = {
        BURSTS: bool(session.finder.bursts),
        VISITS: surveyed,
        CAMTRAP_DP: surveyed,
        COUNTS: shared.state.settings.counting,
    }
    return needs.get(kind, True)


def _summary(rows: Sequence[Row], noun: str) -> str:
    """Describe the rows of an export for the preview: their number, by source and by class."""
    sources = {"": "without a class", PREDICTED: "predicted", Origin.ACCEPTED.value: "accepted"}
    kinds = Counter("unsure" if row.unsure else sources.get(row.source, "labelled") for row in rows)
    classes = Counter(known.name for row in rows for known in row.classes)
    names = [f"{name[:30]} {count:,}" for name, count in classes.most_common(_MOST_CLASSES)]
    more = [f"{len(classes) - _MOST_CLASSES:,} more classes"] if len(classes) > _MOST_CLASSES else []
    parts = ", ".join(f"{count:,} {kind}" for kind, count in kinds.most_common())
    return (
        f"{counted(len(rows), noun)}: {parts}\n\n{'  ·  '.join(names + more)}"
        if rows
        else f"No {noun} is left to export."
    )
