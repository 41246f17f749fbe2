"""The open photo, with its regions, saliency, scores and reasons."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QComboBox, QSlider, QSplitter

from milstudio.gui.actions.snapshots import save_image
from milstudio.gui.common.debounce import debounced
from milstudio.gui.common.one_line import OneLine
from milstudio.gui.common.painting import SMOOTH
from milstudio.gui.common.preferences import remember_sizes
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.common.widgets import STRETCH, choose, column, combo, configured, panel, row, toggle
from milstudio.gui.objects.editor import Editor
from milstudio.gui.sort.canvas import Canvas
from milstudio.gui.sort.filmstrip import Filmstrip
from milstudio.gui.sort.gauges import Legend, Scores
from milstudio.gui.sort.layers import Layers
from milstudio.gui.sort.loader import Loader, Saliency
from milstudio.gui.sort.marker import Marker
from milstudio.gui.sort.photo_facts import PhotoFacts
from milstudio.gui.sort.reasons import ReasonTabs, Why
from milstudio.gui.sort.tile import look_of
from milstudio.gui.survey.player import Player
from milstudio.gui.survey.visit_line import VisitLine
from milstudio.models import Painter, Prediction, Reasons
from milstudio.project import Change

_GUESS_OPACITY = 0.4


class Inspector(QSplitter):
    """The panel beside the grid, with the open photo and its controls above the reasons for its class.

    `neighbours` returns the photos that are likely to be opened next, so that they can be read ahead.
    """

    def __init__(self, shared: ViewState, neighbours: Callable[[], Sequence[int]]) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False)
        self._shared, self.loader = shared, Loader(shared, neighbours, self)
        self.filmstrip, self.facts = Filmstrip(shared), PhotoFacts(shared)
        self.canvas, self.scores, self.reasons, self._legend = (
            Canvas(),
            Scores(),
            ReasonTabs(shared),
            Legend(),
        )
        self._prediction: Prediction | None = None
        self.large = False
        self.setMinimumWidth(352)
        self.marker = Marker(shared, self.canvas, self._refresh)
        self.editor = Editor(shared, self.canvas)
        self.player, self.visit = Player(shared, self.canvas), VisitLine(shared)
        self.player.changed.connect(self._on_played)
        self.caption = OneLine("muted")
        self.regions = toggle("Regions", self._refresh, "Outline the regions that the photo is cut into (R)")
        self.saliency = toggle(
            "Saliency", self._refresh, "Show the places that speak for the class (S)", on=True
        )
        self.heat = toggle("Heat", self._refresh, "Show the saliency as a heat map, with its scale")
        self.class_box = combo(
            [], self._refresh, "The class whose saliency is shown. “Auto” takes the photo's own."
        )
        self.class_box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.class_box.setMinimumContentsLength(9)
        self._opacity = configured(
            QSlider(Qt.Orientation.Horizontal),
            minimum=10,
            maximum=100,
            value=58,
            toolTip="How strongly the heat map covers the photo",
            accessibleName="Opacity",
            maximumWidth=160,
            minimumWidth=40,
            focusPolicy=Qt.FocusPolicy.TabFocus,
        )
        refresh_soon = debounced(self, self._refresh, 10)
        self._opacity.valueChanged.connect(refresh_soon)
        self.controls = row(self.saliency, self.class_box, self.heat, self._opacity, STRETCH)
        self.class_box.setMaximumWidth(220)
        self.controls.setStretch(1, 3)
        self.controls.setStretch(3, 2)
        under = row(self.caption, self._legend)
        self.body = column(
            self.controls,
            self.canvas,
            self.player,
            self.filmstrip,
            self.facts,
            self.visit,
            under,
            self.scores,
            spacing=4,
        )
        self.addWidget(panel(self.body))
        self.painter_box = combo(
            [(painter.value, painter) for painter in Painter if painter is not Painter.DISTANCE],
            self._refresh,
            "The method that draws the map",
        )
        self.why = Why(self.reasons, self.painter_box, self.regions)
        self.addWidget(self.why)
        self.setStretchFactor(0, 3)
        self.setStretchFactor(1, 1)
        self.setSizes([460, 130])
        remember_sizes(self, "inspector")
        self.canvas.hovered.connect(self._describe)
        self.loader.loaded.connect(refresh_soon)
        self.editor.changed.connect(refresh_soon)
        shared.session.counter.changed.connect(debounced(self, self._on_counted, 10))
        self.canvas.rescaled.connect(debounced(self, self._on_rescaled, 80))
        shared.display_changed.connect(self._refresh)
        self.reasons.overlays_changed.connect(self._refresh)
        self.why.details.toggled.connect(refresh_soon)
        for signal in (self.scores.chosen, self.reasons.class_chosen):
            signal.connect(self._pin)
        shared.opened.connect(self._on_opened)
        shared.session.trainer.predicted.connect(debounced(self, self._on_predicted, 60))
        self._refresh_soon = refresh_soon
        shared.session.document.changed.connect(self._on_change)
        self._list_classes()

    @property
    def shown_class(self) -> int | None:
        """The class whose saliency is shown: the one that the user has chosen, or else the photo's own."""
        pinned = self.class_box.currentData()
        return self._shared.object_class(self._shared.photo or 0) if pinned is None else int(pinned)

    def set_large(self, large: bool) -> None:
        """Adapt to the large view, in which the reasons are hidden, or go back from it."""
        self.large = large
        self.why.setVisible(not large)
        self._refresh_soon()

    def save_picture(self) -> None:
        """Save what the canvas shows of the whole photo, at the photo's own proportions."""
        if (picture := self.canvas.layers.picture) is None:
            return
        size = picture.size().expandedTo(
            picture.size().scaled(QSize(900, 900), Qt.AspectRatioMode.KeepAspectRatio)
        )
        image = QImage(size, QImage.Format.Format_RGB32)
        with QPainter(image) as painter:
            painter.setRenderHints(SMOOTH)
            self.canvas.layers.draw(painter, QRectF(image.rect()))
        save_image(self._shared, self, image, "saliency.png")

    def _on_change(self, change: Change) -> None:
        if change.classes:
            self._list_classes()
        elif change.labels or change.objects or change.checked or change.settings:
            self._refresh_soon()

    def _on_predicted(self) -> None:
        if self._shared.session.trainer.predictions.of(self._shared.photo or 0) != self._prediction:
            self._refresh()

    def _on_counted(self) -> None:
        if self.editor.overlay() is not self.canvas.layers.overlay or self.editor.census is None:
            self._refresh()

    def _on_played(self) -> None:
        self.player.follow(shown := self.shown_class)
        self.canvas.layers = self._layers(shown)
        self.canvas.update()

    def _on_opened(self) -> None:
        self.marker.select(None)

    def _on_rescaled(self) -> None:
        self.loader.show_at(self.canvas.shown_side())

    def _pin(self, class_id: int) -> None:
        """Show the saliency of this class, in place of each photo's own."""
        choose(self.class_box, class_id)
        self.saliency.setChecked(True)
        self._refresh()

    def _list_classes(self) -> None:
        self._shared.list_classes(self.class_box, "Auto", without=self._shared.state.background())
        self._refresh()

    def _refresh(self) -> None:
        shared, shown = self._shared, self.shown_class
        explanation, choice = self.loader.explanation, shared.state.settings.finds_parts
        self.painter_box.setEnabled(choice and not self.reasons.numbers.isChecked())
        chosen = self.painter_box.currentData() if self.why.details.isChecked() else Painter.BOTH
        self.loader.painter = chosen if self.painter_box.isEnabled() else Painter.CONMIL
        self.marker.follow(
            explanation.analysis if explanation else None,
            None if shown == shared.state.background() else shown,
        )
        self.player.follow(shown)
        self.canvas.layers = self._layers(shown)
        self.canvas.file_side = max(self.loader.size or [self.canvas.file_side])
        self.facts.show_facts(self.loader.size)
        self.canvas.text = self.loader.fault or ("" if shared.photo else "Select a photo to see it here.")
        self.canvas.update()
        self._legend.setVisible(self.canvas.layers.saliency is not None and self.heat.isChecked())
        self._opacity.setVisible(self.heat.isChecked())
        automatic = shown and self.class_box.currentIndex() == 0
        self.class_box.setItemText(0, f"Auto: {shared.map_name(shown or 0)}" if automatic else "Auto")
        self._prediction = shared.session.trainer.predictions.of(shared.photo or 0)
        # The bars go with the reasons below them. The grid's prediction stands in until there are some.
        scored = self._reasons() or self._prediction
        self.scores.setVisible(not self.editor.active)
        self.scores.show_scores(scored.scores if scored else {}, shared.state.classes)
        self.reasons.explain(self.loader.explanation, shown, self.marker.region)
        self._describe(*self.canvas.pointer if shared.state.settings.counting else (-1, -1))

    def _layers(self, shown: int | None) -> Layers:
        """Gather what the canvas is to draw, by the switches and for the class that is `shown`."""
        loader, explanation = self.loader, self.loader.explanation
        if self.player.picture is not None:
            drawn = (
                self.player.saliency()
                if self.saliency.isChecked() and not self._shared.display.bare
                else None
            )
            return Layers(self.player.picture, *self._cover(drawn, 1), credit=drawn.credit if drawn else "")
        marks, overlay = self._shared.state.objects.get(self._shared.photo or 0, ()), self.editor.overlay()
        display, saliency = (
            self._shared.display,
            loader.saliency(shown) if self.saliency.isChecked() else None,
        )
        if display.bare:
            return Layers(loader.picture)
        outlined = display.outline or display.difference  # colours would hide the difference
        layers = Layers(
            loader.picture,
            *self._cover(None if outlined else saliency, _GUESS_OPACITY if self._only_a_guess() else 1),
            saliency.outlines if saliency and outlined else (),
            explanation,
            outlines=self.regions.isChecked(),
            marks=tuple(mark for mark in marks if mark.class_id == shown and not overlay),
            overlay=overlay,
            selection=self.marker.spot,
            selection_outline=self.marker.outline,
            credit=saliency.credit if saliency else "",
        )
        if explanation and explanation.reasons and self.reasons.graph.isChecked():
            layers.graph = explanation.reasons.graph
        if explanation and explanation.reasons and shown and self.saliency.isChecked():
            layers.together = explanation.reasons.together.get(shown, ())
        if self.reasons.numbers.isChecked() and (drawn := loader.saliency(shown)):
            layers.numbers = drawn.maps.by_region(drawn.class_id)
        return layers

    def _cover(self, drawn: Saliency | None, strength: float) -> tuple[QImage | None, float]:
        """Return the image to lay over the photo, the heat map or the spotlight, and its opacity."""
        if self.heat.isChecked():
            return drawn.colours if drawn else None, strength * self._opacity.value() / 100
        return drawn.spotlight if drawn else None, (1 + strength) / 2

    def _reasons(self) -> Reasons | None:
        return self.loader.explanation.reasons if self.loader.explanation else None

    def _only_a_guess(self) -> bool:
        """Return whether the map is for a class that is neither the photo's label nor a sure prediction.

        Such a map is drawn fainter, since it is dark just when the photo has to be seen. The map of the
        background, or of a class that the user has chosen, never counts as a guess.
        """
        photo = self._shared.photo or 0
        prediction = self._shared.session.trainer.predictions.of(photo)
        if self.class_box.currentData() is not None or self.shown_class == self._shared.state.background():
            return False
        if labels := self._shared.state.labels.get(photo):
            return labels[0].class_id != self.shown_class
        return prediction is None or prediction.unsure or prediction.best != self.shown_class

    def _describe(self, x: float, y: float) -> None:
        """Write the caption for the pointer at (x, y), in fractions of the photo. Off it, they are -1."""
        shared, shown = self._shared, self.shown_class
        drawn = self.loader.saliency(shown) if x >= 0 else None
        value = drawn.maps.at(drawn.class_id, x, y) if drawn else None
        if shared.state.settings.counting and shared.photo:
            self.caption.setText(self.editor.describe())
        elif shown and value is not None:
            self.caption.setText(
                f"{shared.map_name(shown)} here: {value:.0%}."
                + " Click or drag to correct it." * (shown != shared.state.background())
            )
        else:
            self.caption.setText(
                (self._is_ignored(x, y) and self._margin_note()) or self._standing() + self._note()
            )

    def _is_ignored(self, x: float, y: float) -> bool:
        """Return whether a point of the photo lies in the margin that the features leave out."""
        shown = self.loader.explanation
        return bool(shown and 0 <= x <= 1 and 0 <= y <= 1 and shown.analysis.parts.part_at(x, y) is None)

    def _note(self) -> str:
        shared, reasons = self._shared, self._reasons()
        if shared.display.difference:
            alone = len(shared.session.finder.bursts.of(shared.photo or 0)) == 1
            return "It has no burst to differ from." if alone else "Lit where it differs from its burst."
        if reasons and (reasons.held_out or reasons.alone):
            return "Scored by the other labels." if reasons.held_out else "Its class's only example."
        if reasons and len(shared.session.finder.shared.of(shared.photo or 0)) > 1:
            return "The scores are this frame's own."
        return "Unlike any class." if self._prediction and self._prediction.unlike else self._margin_note()

    def _standing(self) -> str:
        """Return the photo's label or prediction in words, for the large view, where no tile shows it."""
        shared = self._shared
        if not (self.large and (photo := shared.state.photos.get(shared.photo or 0))):
            return ""
        return f"{look_of(shared, photo, None).standing} Click or drag to mark what decides. "

    def _margin_note(self) -> str:
        shown = self.canvas.layers.explanation
        if not (shown and shown.analysis.parts.is_cut):
            return ""
        return (
            f"The hatched {'margin' if self._shared.state.settings.features.margin else 'strip'} is ignored."
        )
