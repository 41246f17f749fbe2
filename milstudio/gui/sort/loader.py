"""Fetch what the inspector shows of the open photo, off the main thread."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from milstudio.errors import PhotoError
from milstudio.features import saliency_colours
from milstudio.gui.common.painting import to_image
from milstudio.gui.common.text import sentence
from milstudio.gui.common.view_state import ViewState
from milstudio.live import Job
from milstudio.models import Maps
from milstudio.review import Explanation

_PICTURE_SIDE = 1600
_MAP_ZOOM = 3
_JOBS = (Job.PICTURE, Job.EXPLAIN, Job.DRAW)


class Loader(QObject):
    """An old map stays on show until the new one is there, but never over another photo."""

    loaded = Signal()

    def __init__(self, shared: ViewState, parent: QObject) -> None:
        super().__init__(parent)
        self.picture: QImage | None = None
        self.fault = ""
        self.explanation: Explanation | None = None
        self._shared, self._session, self._scheduler = shared, shared.session, shared.session.scheduler
        self._asked: tuple[Explanation, int] | None = None
        self._map: tuple[int, QImage] | None = None  # with its class
        shared.opened.connect(self._open)
        shared.session.trainer.learned.connect(self._explain)
        shared.session.indexer.indexed.connect(self._on_indexed)

    @property
    def busy(self) -> bool:
        return self._scheduler.busy(*_JOBS)

    def saliency(self, class_id: int | None) -> QImage | None:
        """The class's map, or None until it has been `loaded`."""
        explanation = self.explanation
        if explanation is None or class_id is None or class_id not in explanation.maps:
            return None
        if self._asked != (explanation, class_id):
            self._asked = explanation, class_id
            self._scheduler.compute(
                Job.DRAW, lambda: (class_id, _draw(explanation.maps, class_id)), self._set_map
            )
        return self._map[1] if self._map and self._map[0] == class_id else None

    def _open(self) -> None:
        self.picture, self.explanation, self.fault = None, None, ""
        self._asked = self._map = None
        self._scheduler.cancel(*_JOBS)
        if photo := self._shared.state.photos.get(self._shared.photo or 0):
            self.picture = self._shared.thumbnails.get(photo)

            def read() -> QImage | PhotoError:
                try:
                    return to_image(self._session.store.picture(photo, _PICTURE_SIDE))
                except PhotoError as error:
                    return error

            self._scheduler.compute(Job.PICTURE, read, self._set_picture)
        self._explain()
        self.loaded.emit()

    def _on_indexed(self) -> None:
        if self.explanation is None and not self._scheduler.busy(Job.EXPLAIN):
            self._explain()

    def _explain(self) -> None:
        self._session.explain(self._shared.photo or 0, self._set_explanation)

    def _set_map(self, drawn: tuple[int, QImage]) -> None:
        self._map = drawn
        self.loaded.emit()

    def _set_picture(self, picture: QImage | PhotoError) -> None:
        if isinstance(picture, PhotoError):
            self.fault = sentence(f"This photo cannot be read: {picture.reason}")
        else:
            self.picture = picture
        self.loaded.emit()

    def _set_explanation(self, explanation: Explanation | None) -> None:
        if explanation is not self.explanation:
            self.explanation = explanation
            self.loaded.emit()


def _draw(maps: Maps, class_id: int) -> QImage:
    height, width = maps.parts.map.shape
    return to_image(
        saliency_colours().take(maps.draw(class_id, (_MAP_ZOOM * width, _MAP_ZOOM * height)), axis=0)
    )
