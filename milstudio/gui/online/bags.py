"""The page "Inside a bag": a photo of a class (a positive bag) beside one of another (a negative bag)."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QEasingCurve, QPointF, QRectF, QSizeF, Qt, QVariantAnimation, Signal
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QPen, QTransform
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from milstudio.arrays import Floats
from milstudio.demo import Cast, Frame, Role
from milstudio.errors import PhotoError
from milstudio.features import saliency_colours
from milstudio.files import confidence_text
from milstudio.gui.common.painting import SMOOTH, centred, draw_chip, swatch, to_image
from milstudio.gui.common.widgets import STRETCH, button, choose, column, combo, label, row, toggle
from milstudio.gui.sort.layers import draw_graph, region_paths
from milstudio.live import Job, Lecture, Scheduler
from milstudio.media import KEPT_SIDE
from milstudio.models import Painter
from milstudio.project import Photo
from milstudio.review import Explanation, explain

_SPREAD = 0.32  # how far the instances move apart, as a share of their distance from the middle
_DECIDES = 0.5  # the probability from which an instance or a bag is positive
_EDGE, _DECIDING_EDGE = QPen(QColor(255, 255, 255, 150), 1), QPen(QColor("#ffc400"), 3)
_KEY = (
    "A photo is a bag, and its regions are the instances. Each shows ConMIL's probability that it is "
    "the class, and the likeliest have a yellow edge. One is enough to make a bag positive."
)
_GRAPH_KEY = " Each line joins an instance to the one that rebuilds it most in HSR-MIL's sparse graph."


class Bag(NamedTuple):
    """What the page shows of one photo: its picture, its regions, and their scores for the chosen class."""

    photo: Photo
    picture: QImage
    explanation: Explanation
    probabilities: Floats | None  # of each instance, if the class is taught
    score: float | None
    method: str  # the title of the method that gave the score
    graph: Floats | None  # HSR-MIL's sparse graph of the instances

    @property
    def deciding(self) -> list[int]:
        """The regions that are likely to be the class. A bag that is called positive has at least one."""
        if self.probabilities is None:
            return []
        least = min(_DECIDES, self.probabilities.max()) if (self.score or 0) >= _DECIDES else _DECIDES
        return np.flatnonzero(self.probabilities >= least).tolist()


class BagsPage(QFrame):
    """The page that shows a positive and a negative bag of a chosen class, and can teach or forget it."""

    class_flipped = Signal(object)

    def __init__(self, lecture: Lecture, scheduler: Scheduler) -> None:
        super().__init__()
        self.setObjectName("card")
        self._lecture, self._scheduler, self._turn = lecture, scheduler, 0
        self.class_box = combo([], self.refresh, "The class that makes a bag positive")
        self._flip = button(
            "", lambda: self.class_flipped.emit(self._role()), "The instances change with it", primary=True
        )
        self.views, self.captions = (BagView(), BagView()), [label(scale=1.15, wrap=True) for _ in range(2)]
        others = button("Other photos", self._next, "Two other held-out photos")
        self.apart = toggle("Take apart", self._set_look, "Move the instances away from each other")
        self.graph = toggle("Graph", self._set_look, "Show HSR-MIL's sparse graph of the instances")
        self._key = label(_KEY, "muted", wrap=True)
        sides = row(
            *(column(caption, view) for caption, view in zip(self.captions, self.views, strict=True)),
            spacing=14,
        )
        for side in range(2):
            sides.setStretch(side, 1)
        layout = column(
            row(label("Class", "muted"), self.class_box, self._flip, others, STRETCH, self.apart, self.graph),
            sides,
            self._key,
            margin=8,
        )
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def showEvent(self, event: object) -> None:
        self.refresh()

    def refresh(self) -> None:
        """List the classes, and compute the two bags in a job. It does nothing while the page is hidden."""
        cast, frame, chosen = self._lecture.cast, self._lecture.frame, self.class_box.currentData()
        if not (cast and self.isVisible()):
            return
        self.class_box.clear()
        for known in (role.of for role in cast.roles if not role.of.background):
            self.class_box.addItem(swatch(known.colour), known.name, known.id)
        choose(self.class_box, chosen)
        role = self._role()
        negatives = [
            photo for other in cast.roles if other != role for photo in (other.held_out or other.training)[:3]
        ]
        self._flip.setEnabled(role is not None)
        if not (role and negatives):
            return
        self._flip.setText("Forget it" if self._lecture.last.taught.get(role.of.id) else "Teach it")
        positives = role.held_out or role.training
        photos = positives[self._turn % len(positives)], negatives[4 * self._turn % len(negatives)]
        self._scheduler.compute(
            Job.BAGS,
            lambda: [_bag(cast, p, role, frame) for p in photos],
            lambda bags: self._show(role, bags),
        )

    def _role(self) -> Role | None:
        roles = self._lecture.cast.roles if self._lecture.cast else ()
        return next((role for role in roles if role.of.id == self.class_box.currentData()), None)

    def _set_look(self) -> None:
        for view in self.views:
            view.set_look(apart=self.apart.isChecked(), graph=self.graph.isChecked())
        self._key.setText(_KEY + _GRAPH_KEY * self.graph.isChecked())

    def _next(self) -> None:
        self._turn += 1
        self.refresh()

    def _show(self, role: Role, bags: list[Bag | None]) -> None:
        for kind, bag, view, caption in zip(
            ("Positive", "Negative"), bags, self.views, self.captions, strict=True
        ):
            view.show_bag(bag)
            said = "is not taught" if bag is None or bag.probabilities is None else "is the only class"
            said = f"{confidence_text(bag.score)}, by {bag.method}" if bag and bag.score is not None else said
            caption.setText(f"{kind} bag: {role.of.name} {said}")


class BagView(QWidget):
    """One photo cut into its regions, each with its probability. The regions can move apart."""

    def __init__(self) -> None:
        super().__init__()
        self.bag: Bag | None = None
        self.spread, self.shows_graph = 0.0, False
        self._parting = QVariantAnimation(
            self, duration=900, easingCurve=QEasingCurve(QEasingCurve.Type.InOutCubic)
        )
        self._parting.valueChanged.connect(self._set_spread)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)

    def show_bag(self, bag: Bag | None) -> None:
        self.bag = bag
        self.update()

    def set_look(self, *, apart: bool, graph: bool) -> None:
        """Move the regions apart or together in an animation, and show or hide the sparse graph."""
        self.shows_graph, start = graph, self.spread
        self._parting.stop()
        self._parting.setKeyValues([(0.0, start), (1.0, _SPREAD * apart)])
        self._parting.start()
        self.update()

    def paintEvent(self, event: object) -> None:
        if (bag := self.bag) is None:
            return
        spread, middle = self.spread, QRectF(self.rect()).center()
        room = QSizeF(self.size()) / (1.01 + 1.1 * spread)
        box = centred(QSizeF(bag.picture.size()).scaled(room, Qt.AspectRatioMode.KeepAspectRatio), middle)
        places = [
            QPointF(box.x() + x * box.width(), box.y() + y * box.height())
            for x, y in bag.explanation.centres.tolist()
        ]
        shifts = [(place - middle) * spread for place in places]
        with QPainter(self) as painter:
            painter.setRenderHints(SMOOTH)
            self._paint_instances(painter, bag, box, shifts)
            self._paint_figures(
                painter, bag, [place + shift for place, shift in zip(places, shifts, strict=True)]
            )

    def _paint_instances(self, painter: QPainter, bag: Bag, box: QRectF, shifts: list[QPointF]) -> None:
        paths, deciding, scale = (
            region_paths(bag.explanation),
            bag.deciding,
            box.width() / bag.picture.width(),
        )
        if not self.spread:
            painter.drawImage(box, bag.picture)
        for region in sorted(range(len(paths)), key=lambda region: region in deciding):
            corner = box.topLeft() + shifts[region]
            path = QTransform(box.width(), 0, 0, box.height(), corner.x(), corner.y()).map(paths[region])
            if self.spread:
                brush = QBrush(bag.picture)
                brush.setTransform(QTransform(scale, 0, 0, scale, corner.x(), corner.y()))
                painter.fillPath(path, brush)
            painter.strokePath(path, _DECIDING_EDGE if region in deciding else _EDGE)

    def _paint_figures(self, painter: QPainter, bag: Bag, places: list[QPointF]) -> None:
        if self.shows_graph and bag.graph is not None:
            links = np.triu(bag.graph, 1) + np.tril(bag.graph, -1)
            draw_graph(painter, links * (links == links.max(axis=1, keepdims=True)) / 2, places)
        height = painter.fontMetrics().height() + 2
        for region, place in enumerate(places):
            value = None if bag.probabilities is None else float(bag.probabilities[region])
            fill = (
                "#5f6775" if value is None else f"#{saliency_colours()[round(255 * value)].tobytes().hex()}"
            )
            size = QSizeF(height if value is None else 2.3 * height, height)
            draw_chip(painter, centred(size, place), "?" if value is None else confidence_text(value), fill)

    def _set_spread(self, spread: float) -> None:
        self.spread = spread
        self.update()


def _bag(cast: Cast, photo: Photo, role: Role, frame: Frame | None) -> Bag | None:
    """Compute what the page shows of a photo for the class `role`, or None if its file cannot be read."""
    model = next(iter(frame.outcomes.values())).model if frame and frame.outcomes else None
    try:
        picture = to_image(cast.store.picture(photo, KEPT_SIDE))
        found = explain(photo.id, cast.analysis(photo.id), model, model)
    except PhotoError:  # its file has gone
        return None
    scores = found.reasons.scores if found.reasons and len(found.reasons.scores) > 1 else {}
    probabilities = found.maps.by(Painter.CONMIL).by_region(role.of.id) if role.of.id in found.maps else None
    graph = frame.sparse.explain(photo.id, found.analysis.regions).graph if frame and frame.sparse else None
    method = model.dataset.settings.method.title if model else ""
    return Bag(photo, picture, found, probabilities, scores.get(role.of.id), method, graph)
