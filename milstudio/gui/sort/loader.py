"""Fetch what the inspector shows of the open photo, off the main thread."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage, QPainterPath

from milstudio.errors import PhotoError, WeightsError
from milstudio.gui.desk import Desk
from milstudio.gui.painting import to_image
from milstudio.gui.sort.layers import outline_paths
from milstudio.gui.text import sentence
from milstudio.studio.findings import Detail
from milstudio.vision.colours import saliency_colours

_PICTURE_SIDE = 1600


class Loader(QObject):
    """An old map stays on show until the new one is there, but never over another photo."""

    loaded = Signal()

    def __init__(self, desk: Desk, parent: QObject) -> None:
        super().__init__(parent)
        self.picture: QImage | None = None
        self.fault = ""
        self.detail: Detail | None = None
        self.paths: list[QPainterPath] = []
        self._desk, self._session = desk, desk.session
        self._pictures, self._details = desk.session.lane("picture", heavy=False), desk.session.lane("detail")
        self._map: tuple[Detail, int, QImage] | None = None
        self._wanted = False  # the photo has yet to be indexed
        desk.opened.connect(self._open)
        desk.session.trainer.learned.connect(self._load_detail)
        desk.session.indexer.indexed.connect(lambda: self._load_detail() if self._wanted else None)

    @property
    def busy(self) -> bool:
        return self._pictures.busy or self._details.busy

    def saliency(self, class_id: int | None) -> QImage | None:
        if self.detail is None or class_id is None or class_id not in self.detail.maps:
            return None
        if self._map is None or self._map[:2] != (self.detail, class_id):
            from milstudio.vision.saliency import saliency_map

            height, width = self.detail.parts.map.shape
            values = saliency_map(self.detail.parts, self.detail.maps[class_id], (3 * width, 3 * height))
            self._map = (self.detail, class_id, to_image(saliency_colours().take(values, axis=0)))
        return self._map[2]

    def _open(self) -> None:
        self.picture, self.detail, self.fault = None, None, ""
        self._pictures.cancel()
        self._details.cancel()
        if photo := self._desk.state.photos.get(self._desk.photo or 0):
            self.picture = self._desk.thumbnails.get(photo)

            def read() -> QImage | PhotoError:
                try:
                    return to_image(self._session.source.picture(photo, _PICTURE_SIDE))
                except PhotoError as error:
                    return error

            self._pictures.compute(read, self._set_picture)
        self._load_detail()
        self.loaded.emit()

    def _load_detail(self) -> None:
        photo, trainer = self._desk.state.photos.get(self._desk.photo or 0), self._session.trainer
        self._wanted = photo is not None and photo.id not in self._session.indexer.regions
        if photo is None or self._wanted:
            self._details.cancel()
            self._set_detail((None, []))
            return
        features, saliency, sorting = self._desk.state.settings.features, trainer.saliency, trainer.sorting

        def work() -> tuple[Detail | None, list[QPainterPath]]:
            from milstudio.studio.explain import detail

            try:
                found = detail(self._session.source, photo, features, saliency, sorting)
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
