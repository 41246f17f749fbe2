"""What a method says of one picture: its class, its map and its reasons."""

from typing import NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QSizePolicy, QWidget

from milstudio.features import Analysis
from milstudio.files import confidence_text
from milstudio.gui.common.thumbnails import Thumbnails
from milstudio.gui.common.widgets import STRETCH, column, label, row
from milstudio.gui.sort.canvas import Canvas
from milstudio.gui.sort.gauges import Legend, Scores
from milstudio.gui.sort.layers import Layers
from milstudio.gui.sort.loader import Saliency, draw_saliency
from milstudio.gui.sort.strip import Strip, evidence_cards
from milstudio.models import PhotoModel, Predictions, Reasons
from milstudio.store import Frames

_MAPS = 3


class Verdict(NamedTuple):
    """A model's judgement of one picture: the scores with their reasons, and the maps of the best classes."""

    model: PhotoModel
    reasons: Reasons
    unsure: bool
    maps: dict[int, Saliency]  # of the likeliest classes


def judge(model: PhotoModel, photo: int, analysis: Analysis) -> Verdict:
    """Classify and explain a picture, and draw its maps. Call it from a job.

    For a picture that is none of the model's photos, give the id 0.
    """
    reasons, maps, predictions = (
        model.explain(photo, analysis.regions),
        model.maps(analysis),
        Predictions(model.dataset.state),
    )
    predictions.update(model.sorter.predict(Frames.of({0: analysis.regions})))
    likeliest = sorted(reasons.scores, key=lambda key: -reasons.scores[key])[:_MAPS]
    drawn = {key: draw_saliency(maps, key) for key in likeliest if key in maps}
    return Verdict(model, reasons, bool(predictions.decide([0]).unsure[0]), drawn)


class VerdictView(QWidget):
    """A picture with its map, beside the predicted class, the scores, and the taught photos that decided."""

    chosen = Signal(object)  # a photo among the reasons

    def __init__(self, thumbnails: Thumbnails) -> None:
        super().__init__()
        self.verdict: Verdict | None = None
        self._thumbnails, self._shown = thumbnails, 0
        self.headline, self.caption = label(scale=1.35, wrap=True), label(role="muted", wrap=True)
        self.canvas, self.scores, self.evidence = Canvas(), Scores(), Strip(4 / 3, whole=True)
        self._because, self._legend = label("Taught photos that decided", "heading", wrap=True), Legend()
        self.scores.chosen.connect(self._choose)
        side = column(
            self.headline, self.scores, row(self._legend, STRETCH), self.caption, self._because, self.evidence
        )
        self.evidence.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        layout = row(self.canvas, side, spacing=10)
        layout.setStretch(0, 3)
        layout.setStretch(1, 2)
        self.setLayout(layout)
        thumbnails.arrived.connect(self._refresh)

    def show_picture(self, picture: QImage | None) -> None:
        self.canvas.layers.picture = picture
        self.canvas.update()

    def show_verdict(self, verdict: Verdict | None, waiting: str = "") -> None:
        """Show a verdict or, if there is none, the text `waiting` in the place of its headline."""
        self.verdict, self._shown = verdict, next(iter(verdict.maps), 0) if verdict else 0
        self.headline.setText(_headline(verdict) if verdict else waiting)
        self._refresh()

    def _choose(self, class_id: int) -> None:
        self._shown = class_id
        self._refresh()

    def _refresh(self) -> None:
        verdict = self.verdict
        saliency = verdict.maps.get(self._shown) if verdict else None
        self.canvas.layers = Layers(self.canvas.layers.picture, saliency.colours if saliency else None, 0.55)
        self.canvas.layers.credit = saliency.credit if saliency else ""
        self.canvas.update()
        cards, caption = [], ""
        if verdict:
            state, reasons = verdict.model.dataset.state, verdict.reasons
            self.scores.show_scores(reasons.scores, state.classes)
            caption = (
                f"The map shows “{state.classes[self._shown].name}”. Click a bar for another."
                if saliency
                else ""
            )
            caption = f"Sorted by {state.settings.method.title}. {caption}"
            caption += " This photo is taught, so it is scored without itself." * reasons.held_out
            cards = evidence_cards(reasons, self._shown, state, self._thumbnails, self.chosen.emit)
        self.caption.setText(caption)
        self.evidence.show_cards(cards)
        for part, shown in ((self.scores, verdict), (self._legend, saliency), (self._because, cards)):
            part.setVisible(bool(shown))


def _headline(verdict: Verdict) -> str:
    scores = verdict.reasons.scores
    best = max(scores, key=scores.__getitem__)
    name = verdict.model.dataset.state.classes[best].name
    if len(scores) == 1:
        return f"Only {name} is taught so far"
    return f"Unsure; nearest is {name}" if verdict.unsure else f"{name}, {confidence_text(scores[best])} sure"
