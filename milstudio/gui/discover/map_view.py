"""The Map view: the whole collection on a plane, with like photos side by side."""

import numpy as np
import skimage
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy, QWidget

from milstudio import review
from milstudio.arrays import Floats
from milstudio.gui.common.debounce import debounced
from milstudio.gui.common.text import colour_key
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.common.widgets import button, column, combo, label, panel, row, toggle
from milstudio.gui.discover.map_area import MapArea, Points
from milstudio.live import Job
from milstudio.models import Atlas, Layout, Predictions, lay_out
from milstudio.project import State

_GREY = "#9aa1ad"
_DOUBTS = {
    "No prediction": _GREY,
    "Your label": "#3c4350",
    "Sure": "#4c9be8",
    "Below 90%": "#f2c14e",
    "Unsure": "#ee7b30",
    "Unlike any class": "#c2185b",
}
_MOST_IN_KEY = 30


class MapView(QWidget):
    """The view with the map, its controls and its colour key. It computes only while it is on show."""

    def __init__(self, shared: ViewState) -> None:
        super().__init__()
        self._shared, self._session = shared, shared.session
        self._layout: Layout | None = None
        self._basis: object = None  # what the layout was made from
        self.area = MapArea(shared)
        self.area.circled.connect(self._select)
        self.area.clicked.connect(lambda photo: shared.show_photos.emit("From the map", [photo]))
        self.colouring = combo(
            (("Colour by class", False), ("Colour by doubt", True)), self._refresh, "What the colours mean"
        )
        self._pictures = toggle("Thumbnails", self._switch_thumbnails, on=True)
        self.key = label(role="muted", wrap=True)
        self.key.setTextFormat(Qt.TextFormat.RichText)
        hint = label(
            "Draw around photos to see them in the grid. The wheel zooms, and the right button pans.",
            "muted",
            wrap=True,
        )
        hint.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        layout = column(
            row(self.colouring, self._pictures, button("Show all", self.area.show_all), hint),
            panel(column(self.area, margin=4), "card"),
            self.key,
        )
        layout.setStretch(1, 1)
        self.setLayout(layout)
        soon = debounced(self, self._refresh, 1000)
        self._session.document.changed.connect(soon)
        self._session.scheduler.changed.connect(
            lambda job: soon() if job in (Job.INDEX, Job.SIGHT, Job.PREDICT) else None
        )

    def showEvent(self, event: object) -> None:
        self._refresh()

    def hideEvent(self, event: object) -> None:
        self._session.scheduler.cancel(Job.MAP)

    def _refresh(self) -> None:
        session = self._session
        if not self.isVisible() or (
            self._layout and session.scheduler.busy(Job.PREDICT) and not session.scheduler.busy(Job.INDEX)
        ):
            return
        dataset, predictions, by_doubt = (
            session.dataset(),
            session.trainer.predictions.copy(),
            self.colouring.currentData(),
        )
        before, basis = self._layout, (dataset.revision, len(dataset.frames), session.trainer.revision)
        is_current = basis == self._basis
        self.area.empty_text = "Laying the photos out…" if dataset.frames else "No photo is indexed yet."
        self.area.viewport().update()

        def work() -> tuple[Layout, Points, dict[str, str]]:
            layout = before if before and is_current else lay_out(Atlas.of(dataset), predictions, before)
            return layout, *(_by_doubt if by_doubt else _by_class)(layout, dataset.state, predictions)

        def show(found: tuple[Layout, Points, dict[str, str]]) -> None:
            (self._layout, points, key), self._basis = found, basis
            self.area.show_points(points)
            self.key.setText(colour_key(("●", key[name], name) for name in list(key)[:_MOST_IN_KEY]))

        session.scheduler.compute(Job.MAP, work, show, interrupt=False)

    def _switch_thumbnails(self) -> None:
        self.area.with_thumbnails = self._pictures.isChecked()
        self.area.redraw()

    def _select(self, lasso: Floats) -> None:
        points = self.area.points

        def show(photos: list[int]) -> None:
            if photos:
                self._shared.show_photos.emit("From the map", photos)

        self._session.scheduler.compute(
            Job.LASSO,
            lambda: points.photos[skimage.measure.points_in_poly(points.places, lasso)].tolist(),
            show,
        )


def _by_class(layout: Layout, state: State, predictions: Predictions) -> tuple[Points, dict[str, str]]:
    """Return the points coloured by their classes, unsure ones in grey, and the key to the colours."""
    classes = state.ordered_classes()
    places = {photo_class.id: place for place, photo_class in enumerate(classes, 1)}
    shades = np.array(
        [places.get(key or 0, 0) for key in review.pile_classes(state, predictions, layout.photos.tolist())],
        int,
    )
    shades[predictions.standing(state, layout.photos.tolist()).unsure] = 0
    key = {photo_class.name: photo_class.colour for photo_class in classes}
    return Points(layout.photos, layout.places, shades, (_GREY, *key.values())), {
        "Unsure or no class": _GREY
    } | key


def _by_doubt(layout: Layout, state: State, predictions: Predictions) -> tuple[Points, dict[str, str]]:
    """Return the points coloured by how sure their predictions are, and the key to the colours."""
    photos = layout.photos.tolist()
    _, least, unsure = predictions.standing(state, photos)
    given = np.array([key in state.labels and not state.is_accepted(key) for key in photos], bool)
    shades = np.select(
        [given, np.isnan(least), predictions.decide(photos).unlike, unsure, least < 0.9], [1, 0, 5, 4, 3], 2
    )
    return Points(layout.photos, layout.places, shades, tuple(_DOUBTS.values())), _DOUBTS
