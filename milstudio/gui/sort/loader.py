"""Fetch what the inspector shows of the open photo, off the main thread."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage, QPainterPath

from milstudio.errors import PhotoError, WeightsError
from milstudio.features.colours import saliency_colours
from milstudio.gui.common.painting import to_image
from milstudio.gui.common.text import sentence
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.sort.layers import outline_paths
from milstudio.review.findings import Detail

_PICTURE_SIDE = 1600


class Loader(QObject):
    """An old map stays on show until the new one is there, but never over another photo."""

    loaded = Signal()

    def __init__(self, shared: ViewState, parent: QObject) -> None:
        super().__init__(parent)
        self.picture: QImage | None = None
        self.fault = ""
        self.detail: Detail | None = None
        self.paths: list[QPainterPath] = []
        self._shared, self._session = shared, shared.session
        self._pictures, self._details = (
            shared.session.lane("picture", heavy=False),
            shared.session.lane("detail"),
        )
        self._maps = shared.session.lane("map")
        self._asked: tuple[Detail, int] | None = None
        self._map: tuple[int, QImage] | None = None  # with its class
        self._wanted = False  # the photo has yet to be indexed
        shared.opened.connect(self._open)
        shared.session.trainer.learned.connect(self._load_detail)
        shared.session.indexer.indexed.connect(lambda: self._load_detail() if self._wanted else None)

    @property
    def busy(self) -> bool:
        return self._pictures.busy or self._details.busy or self._maps.busy

    def saliency(self, class_id: int | None) -> QImage | None:
        """The class's map, or None until it has been `loaded`."""
        if self.detail is None or class_id is None or class_id not in self.detail.maps:
            return None
        detail = self.detail
        if self._asked != (detail, class_id):
            self._asked = detail, class_id
            self._maps.compute(lambda: (class_id, _draw_map(detail, class_id)), self._set_map)
        return self._map[1] if self._map and self._map[0] == class_id else None

    def _set_map(self, drawn: tuple[int, QImage]) -> None:
        self._map = drawn
        self.loaded.emit()

    def _open(self) -> None:
        self.picture, self.detail, self.fault = None, None, ""
        self._asked = self._map = None
        for lane in (self._pictures, self._details, self._maps):
            lane.cancel()
        if photo := self._shared.state.photos.get(self._shared.photo or 0):
            self.picture = self._shared.thumbnails.get(photo)

            def read() -> QImage | PhotoError:
                try:
                    return to_image(self._session.store.picture(photo, _PICTURE_SIDE))
                except PhotoError as error:
                    return error

            self._pictures.compute(read, self._set_picture)
        self._load_detail()
        self.loaded.emit()

    def _load_detail(self) -> None:
        photo, trainer = self._shared.state.photos.get(self._shared.photo or 0), self._session.trainer
        self._wanted = photo is not None and photo.id not in self._session.indexer.regions
        if photo is None or self._wanted:
            self._details.cancel()
            self._set_detail((None, []))
            return
        features, saliency, sorting = self._shared.state.settings.features, trainer.saliency, trainer.sorting

        def work() -> tuple[Detail | None, list[QPainterPath]]:
            from milstudio.review.explanations import detail

            try:
                found = detail(self._session.store, photo, features, saliency, sorting)
            except (PhotoError, WeightsError):
                return None, []
            return found, outline_paths(found)

        self._details.compute(work, self._set_detail, interrupt=False)

    def _set_picture(self, picture: QImage | PhotoError) -> None:
        if isinstance(picture, PhotoError):
            self.fault = sentence(f"This photo cannot be read: {picture.reason}")
        else:
            self.picture = picture
        self.loaded.emit()

    def _set_detail(self, found: tuple[Detail | None, list[QPainterPath]]) -> None:
        self.detail, self.paths = found
        self.loaded.emit()


def _draw_map(detail: Detail, class_id: int) -> QImage:
    from milstudio.features.saliency import saliency_map

    height, width = detail.parts.map.shape
    values = saliency_map(detail.parts, detail.maps[class_id], (3 * width, 3 * height))
    return to_image(saliency_colours().take(values, axis=0))
