"""The reasons for the open photo's prediction: the examples, regions and maps behind it."""

import functools

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QTabWidget, QWidget

from milstudio.arrays import Pixels
from milstudio.errors import PhotoError
from milstudio.gui.common.one_line import OneLine
from milstudio.gui.common.painting import to_image
from milstudio.gui.common.preferences import preferences
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.common.widgets import column, configured, panel, row, toggle
from milstudio.gui.sort.strip import Card, Strip, evidence_cards
from milstudio.live import Job
from milstudio.review import ConceptReasons, Crop, Explanation, concept_reasons, likeliest_maps

_EXAMPLES, _REGIONS, _MAPS = 0, 1, 4  # the indices of these tabs
_MOST_RESIDUALS = 20
_NEEDS_CLASSES = "They appear here once two classes have a label."
_BY_NAME = "This photo is sorted by the words of its class, and not by labelled photos."
_NONE_ALIKE = "No other labelled photo of its class speaks for it."
_NEEDS_LABELS = "This appears once the labelled photos have been learned."

_PLAIN_HEADINGS = ("Labelled photos that decided", "Behind ConMIL's map")
_HEADINGS = ("Reasons", *["ConMIL"] * 3, "Maps")  # they share their line with more controls
_TIPS = (
    "The labelled photos of the likeliest class that weigh most in the scores",
    "The regions of labelled photos that ConMIL finds most like this one's",
    "The regions of labelled photos that ConMIL rates highest for the class",
    "The pairs of regions that ConMIL finds together most in the class",
    "The maps of the likeliest classes",
)


class ReasonTabs(QTabWidget):
    """Tabs of small pictures that explain a prediction: labelled photos, ConMIL's regions, and maps."""

    overlays_changed = Signal()
    class_chosen = Signal(int)

    def __init__(self, shared: ViewState) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._shared, self._scheduler = shared, shared.session.scheduler
        self._explanation: Explanation | None = None
        self._class: int | None = None
        self._region: int | None = None
        self.evidence = Strip(4 / 3, whole=True)
        self.similar = Strip()
        self.strongest = Strip()
        self.pairs = Strip(2.0)
        self.maps = Strip(1.35)
        self.votes = OneLine("muted")
        self.graph = self._option("Graph", "Draw the sparse epsilon-graph, where HSR-MIL sorts by regions")
        self.numbers = self._option(
            "Probabilities", "Show ConMIL's map, and write each region's probability on it"
        )
        self._captions = [OneLine("muted") for _ in range(3)]
        self._footers: list[QWidget] = []
        pages = {
            "Because of": (self.evidence, self.votes, self.graph),
            "Regions": (self.similar, self._captions[0], self.numbers),
            "Strongest": (self.strongest, self._captions[1]),
            "Pairs": (self.pairs, self._captions[2]),
            "All maps": (self.maps,),
        }
        for title, (strip, *footer) in pages.items():
            line = row(*footer)
            line.setStretch(0, 1)
            self._footers.append(panel(line))
            tab = self.addTab(panel(column(strip, self._footers[-1], spacing=0, margin=3)), title)
            self.setTabToolTip(tab, _TIPS[tab])
        self.tabBar().setDrawBase(False)
        self.tabBar().setObjectName("reasons")
        self.currentChanged.connect(self._refresh)
        shared.thumbnails.arrived.connect(self._show_evidence)

    def explain(self, explanation: Explanation | None, class_id: int | None, region: int | None) -> None:
        """Show a photo's explanation for a class. `region` is the one that the user has selected, if any."""
        sparse = self._shared.state.settings.method.learner.sparse
        if sparse != self.isTabVisible(_EXAMPLES):
            self.setTabVisible(_EXAMPLES, sparse)
            self.setCurrentIndex(_EXAMPLES if sparse else _REGIONS)
        if (explanation, class_id, region) != (
            self._explanation,
            self._class,
            self._region,
        ) or explanation is None:
            self._explanation, self._class, self._region = explanation, class_id, region
            self._refresh()

    def show_details(self, shown: bool) -> None:
        """Show or hide the tab bar and the footers. Without them, only the first tab's pictures are left."""
        for part in (self.tabBar(), *self._footers):
            part.setVisible(shown)
        if not shown:
            self.setCurrentIndex(_EXAMPLES if self.isTabVisible(_EXAMPLES) else _REGIONS)
            self.graph.setChecked(False)
            self.numbers.setChecked(False)

    def _option(self, text: str, tip: str) -> QCheckBox:
        box = configured(QCheckBox(text), toolTip=tip, focusPolicy=Qt.FocusPolicy.TabFocus)
        box.toggled.connect(self.overlays_changed)
        return box

    def _refresh(self) -> None:
        self._scheduler.cancel(Job.REASONS)
        self._show_evidence()
        self._show_votes()
        explanation, class_id, session = self._explanation, self._class, self._shared.session
        model = explanation.map_model if explanation else None
        photo = session.state.photos.get(explanation.photo if explanation else 0)
        if (
            not (explanation and model and photo and class_id and class_id in explanation.maps)
            or model.dataset.only_background
        ):
            for strip in (self.similar, self.strongest, self.pairs, self.maps):
                strip.show_cards([], "" if session.trainer.map_model else _NEEDS_LABELS)
            return
        name, selected = self._shared.names([class_id]), self._region
        texts = (
            f"Training regions like the {'strongest' if self._region is None else 'selected'} one",
            f"The strongest regions of “{name}”",
            f"Regions that occur together in “{name}”",
        )
        for caption, text in zip(self._captions, texts, strict=True):
            caption.setText(text)

        scores = explanation.reasons.scores if explanation.reasons else {class_id: 1.0}

        def maps() -> dict[int, Pixels]:
            try:
                return likeliest_maps(session.store.thumbnail(photo), explanation.maps, scores)
            except PhotoError:  # its file has gone
                return {}

        def concepts() -> ConceptReasons:
            region = int(explanation.maps.by_region(class_id).argmax()) if selected is None else selected
            return concept_reasons(
                model, session.store, photo.id, explanation.analysis.regions, region, class_id
            )

        if self.currentIndex() == _MAPS:
            self._scheduler.compute(Job.REASONS, maps, self._show_maps)
        elif self.currentIndex() != _EXAMPLES:
            self._scheduler.compute(Job.REASONS, concepts, self._show_concepts)

    def _show_evidence(self) -> None:
        shared, state = self._shared, self._shared.state
        reasons = self._explanation.reasons if self._explanation else None
        best = max(reasons.scores, key=reasons.scores.__getitem__) if reasons else None
        cards = evidence_cards(
            reasons, best, state, shared.thumbnails, lambda photo: shared.go_to.emit(photo.id)
        )
        if reasons and len(reasons.scores) == 1:
            self.evidence.show_cards([], "The map shows what is unlike all the photos of the background.")
        elif reasons and reasons.by_name:
            self.evidence.show_cards([], _BY_NAME)
        elif reasons:
            self.evidence.show_cards(cards, _NONE_ALIKE)
        else:
            self.evidence.show_cards([], _NEEDS_CLASSES * (len(shared.session.trainer.known) < 2))

    def _show_votes(self) -> None:
        """Show the class that each scorer would choose, or HSR-MIL's residuals if it is the only one."""
        reasons, names = self._explanation.reasons if self._explanation else None, self._shared.names
        classes, residuals = self._shared.state.classes, reasons.residuals if reasons else {}
        votes = [vote for vote in (reasons.votes if reasons else ()) if vote.best in classes]
        left = [
            f"{names([key])} {residuals[key]:.2f}"
            for key in sorted(residuals.keys() & classes.keys(), key=residuals.__getitem__)
        ]
        if len(votes) > 1:
            text = ", ".join(f"{vote.title.partition(' (')[0]}: {names([vote.best])}" for vote in votes)
        else:
            text = f"Residuals: {', '.join(left[:2])}{', …' * (len(left) > 2)}" if left else ""
        tips = [
            f"{vote.title} has {vote.share:.0%} of the say, and chooses {names([vote.best])}."
            for vote in votes
        ]
        tips += ["What each class leaves unexplained in HSR-MIL:", *left[:_MOST_RESIDUALS]] if left else []
        self.votes.setText(text)
        self.votes.about = "\n".join(tips)
        if reasons:
            self.graph.setEnabled(reasons.graph is not None)

    def _show_concepts(self, found: ConceptReasons) -> None:
        def cards(crops: list[Crop]) -> list[Card]:
            return [
                Card(
                    to_image(c.pixels), f"{c.value:.2f}", functools.partial(self._shared.go_to.emit, c.photo)
                )
                for c in crops
            ]

        for strip, crops in (
            (self.similar, found.similar),
            (self.strongest, found.strongest),
            (self.pairs, found.pairs),
        ):
            strip.show_cards(cards(crops))

    def _show_maps(self, maps: dict[int, Pixels]) -> None:
        cards = [
            Card(to_image(pixels), self._shared.names([key]), functools.partial(self.class_chosen.emit, key))
            for key, pixels in maps.items()
            if key in self._shared.state.classes
        ]
        self.maps.show_cards(cards)


class Why(QWidget):
    """The reasons under a heading, with a Details button that reveals their tabs and further `controls`.

    Without the details, it shows only what a person who sorts photos needs.
    """

    def __init__(self, reasons: ReasonTabs, *controls: QWidget) -> None:
        super().__init__()
        self._reasons, self._controls = reasons, controls
        self._heading = heading = OneLine("heading")
        reasons.currentChanged.connect(self._name)
        tip = "What each method made of the photo, and other maps"
        self.details = toggle(
            "Details", self._follow, tip, on=bool(preferences().value("details", False, bool))
        )
        head = row(heading, *controls, self.details)
        head.setStretch(0, 1)
        self.setLayout(column(head, reasons, spacing=0))
        self._follow()

    def _follow(self) -> None:
        preferences().setValue("details", shown := self.details.isChecked())
        self._reasons.show_details(shown)
        for control in self._controls:
            control.setVisible(shown)
        self._name()

    def _name(self) -> None:
        tab = self._reasons.currentIndex()
        self._heading.setText(
            _HEADINGS[tab] if self.details.isChecked() else _PLAIN_HEADINGS[tab > _EXAMPLES]
        )
