"""Fetch what the inspector shows of the open photo, off the main thread."""

import contextlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from milstudio.arrays import Floats, Pixels
from milstudio.errors import PhotoError
from milstudio.features import saliency_colours
from milstudio.gui.common.painting import to_image
from milstudio.gui.common.text import sentence
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.sort.pictures import SIDES, Picture, Pictures, Request
from milstudio.live import Job
from milstudio.models import Maps, Painter, objects
from milstudio.review import Explanation, spotlight

_MAP_ZOOM = 3
_JOBS = (Job.PICTURE, Job.EXPLAIN, Job.DRAW)


class Saliency(NamedTuple):
    """One class's saliency map of a photo, ready to be drawn."""

    class_id: int
    colours: QImage  # the heat map
    spotlight: QImage  # a line around the salient part, which keeps its colours while the rest is shaded
    outlines: list[Floats]  # of the objects in the map, if they were asked for
    maps: Maps  # the source of the map, which has it cached and so gives its values at once

    @property
    def credit(self) -> str:
        """The text that names the methods which drew the map."""
        return f"Map: {self.maps.credit(self.class_id)}"


class Loader(QObject):
    """The source of the open photo's picture, explanation and saliency map, which it gets in jobs.

    It emits `loaded` as each arrives. An old map stays on show until the new one is there, but never over
    another photo.
    """

    loaded = Signal()

    def __init__(self, shared: ViewState, neighbours: Callable[[], Sequence[int]], parent: QObject) -> None:
        """Follow the open photo. `neighbours` returns the photos that are likely to be opened next."""
        super().__init__(parent)
        self.picture: QImage | None = None
        self.size: tuple[int, int] | None = None  # the file's width and height
        self.fault, self.painter = "", Painter.BOTH
        self.explanation: Explanation | None = None
        self.pictures = Pictures(shared)
        self._shared, self._session, self._scheduler = shared, shared.session, shared.session.scheduler
        self._neighbours, self._side = neighbours, SIDES[0]
        self._request: Request | None = None
        self._asked: tuple[Explanation, int, Painter, bool] | None = None
        self._map: Saliency | None = None
        shared.opened.connect(self._open)
        shared.display_changed.connect(self._fetch)
        shared.session.finder.changed.connect(self._fetch)
        shared.session.trainer.learned.connect(self._explain)
        shared.session.indexer.indexed.connect(self._on_indexed)

    @property
    def busy(self) -> bool:
        return self._scheduler.busy(*_JOBS)

    def show_at(self, pixels: float) -> None:
        """Note how many screen pixels the picture's long side takes, and read it again if it has too few."""
        self._side = next((side for side in SIDES if side >= pixels), SIDES[-1])
        read = self._request.side if self._request else self._side
        if read < self._side and (self.size is None or read < max(self.size)):
            self._fetch()

    def read_ahead(self) -> None:
        """Start to read the pictures of the photos that are likely to be opened next."""
        photos = filter(None, map(self._shared.state.photos.get, self._neighbours()))
        self.pictures.fetch_ahead([self.pictures.request(photo, self._side) for photo in photos])

    def saliency(self, class_id: int | None) -> Saliency | None:
        """Return a class's map of the open photo, and start to draw it if it is missing or out of date.

        Until `loaded` is emitted, the result is the class's earlier map or None.
        """
        explanation = self.explanation
        if explanation is None or class_id is None or class_id not in explanation.maps:
            return None
        outlined = self._shared.display.outline or self._shared.display.difference
        if self._asked != (asked := (explanation, class_id, self.painter, outlined)):
            self._asked, maps = asked, explanation.maps.by(self.painter)
            photo, store = self._shared.state.photos.get(explanation.photo), self._session.store

            def draw() -> Saliency:
                with contextlib.suppress(PhotoError):
                    return draw_saliency(
                        maps, class_id, store.picture(photo, SIDES[0]) if photo and outlined else None
                    )
                return draw_saliency(maps, class_id)

            self._scheduler.compute(Job.DRAW, draw, self._set_map)
        return self._map if self._map and self._map.class_id == class_id else None

    def _open(self) -> None:
        self.picture, self.size, self.explanation, self.fault = None, None, None, ""
        self._request = self._asked = self._map = None
        self._scheduler.cancel(*_JOBS)
        if photo := self._shared.state.photos.get(self._shared.photo or 0):
            self.picture = self._shared.thumbnails.get(photo)
        self._fetch()
        self._explain()
        self.loaded.emit()

    def _fetch(self) -> None:
        photo = self._shared.state.photos.get(self._shared.photo or 0)
        if photo and (request := self.pictures.request(photo, self._side)) != self._request:
            self._request = request
            self.pictures.fetch(request, self._set_picture)

    def _on_indexed(self) -> None:
        if self.explanation is None and not self._scheduler.busy(Job.EXPLAIN):
            self._explain()

    def _explain(self) -> None:
        self._session.explain(self._shared.photo or 0, self._set_explanation)

    def _set_map(self, drawn: Saliency) -> None:
        self._map = drawn
        self.loaded.emit()

    def _set_picture(self, picture: Picture | PhotoError) -> None:
        if isinstance(picture, PhotoError):
            self.fault = sentence(f"This photo cannot be read: {picture.reason}")
        else:
            self.picture, self.size = picture
        self.read_ahead()
        self.loaded.emit()

    def _set_explanation(self, explanation: Explanation | None) -> None:
        if explanation is not self.explanation:
            self.explanation = explanation
            self.loaded.emit()


def draw_saliency(maps: Maps, class_id: int, picture: Pixels | None = None) -> Saliency:
    """Draw a class's map as images to lay over the photo. Given its `picture`, outline the objects too."""
    height, width = maps.parts.map.shape
    values = maps.draw(class_id, (_MAP_ZOOM * width, _MAP_ZOOM * height))
    heat, spot = to_image(saliency_colours().take(values, axis=0)), to_image(spotlight(values))
    shown = [] if picture is None else objects.objects_in_map(class_id, maps.painting(class_id), picture)
    return Saliency(class_id, heat, spot, [ring for one in shown for ring in one.rings], maps)
