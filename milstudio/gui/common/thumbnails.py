"""Thumbnails for any panel, loaded off the main thread, the latest request first."""

import contextlib
from collections import OrderedDict, deque
from collections.abc import Callable, Iterable

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from milstudio.errors import PhotoError
from milstudio.gui.common.debounce import debounced
from milstudio.gui.common.painting import to_image
from milstudio.live import Job, Session
from milstudio.project import Photo
from milstudio.review import brightened
from milstudio.work import checkpoint

_KEPT = 500  # thumbnails, which take about 90 MB
_QUEUED = 300  # requests. Older ones are dropped, since their photos have scrolled away.
_JOBS = (Job.THUMBNAILS, Job.MORE_THUMBNAILS)
_Key = tuple[int, str, int, bool]  # the photo's id, path and modification time, and whether it is brightened


class Thumbnails(QObject):
    """A bounded store of thumbnails, which loads the missing ones in the background.

    A panel calls `get` as it paints, and paints again on the signal `arrived`.
    """

    arrived = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._store = session.store
        self._scheduler = session.scheduler
        self._scheduler.changed.connect(self._on_progress)
        self._afterwards: Callable[[], object] | None = None
        self._images: OrderedDict[_Key, QImage | None] = OrderedDict()
        self._asked: set[_Key] = set()
        self._fresh: list[tuple[Photo, _Key]] = []
        self._queue: deque[tuple[Photo, _Key]] = deque()
        self._bright = False
        self._start_soon = debounced(self, self._start)
        self._announce = debounced(self, self.arrived.emit, 25)

    def get(self, photo: Photo) -> QImage | None:
        """Return a photo's thumbnail if it is loaded. Otherwise request it, and emit `arrived` later.

        Until then the result is None, or the thumbnail from before a call to `brighten`. It stays None for a
        photo that cannot be read.
        """
        key = photo.id, photo.path, photo.modified, self._bright
        if key in self._images:
            self._images.move_to_end(key)
            return self._images[key]
        if key not in self._asked:
            self._asked.add(key)
            self._fresh.append((photo, key))
            self._start_soon()
        return self._images.get((*key[:-1], not self._bright))

    def brighten(self, bright: bool) -> None:
        """Switch the brightening of dark photos. Loaded thumbnails are shown until the new ones arrive."""
        self._bright = bright

    def load(self, photos: Iterable[Photo], then: Callable[[], object]) -> None:
        """Request the photos' thumbnails, and call `then` once they have been read."""
        for photo in photos:
            self.get(photo)
        self._afterwards = then
        self._start()

    def _start(self) -> None:
        self._queue.extendleft(reversed(self._fresh))  # one screenful, from its top
        self._fresh.clear()
        with contextlib.suppress(IndexError):
            while len(self._queue) > _QUEUED:
                self._asked.discard(self._queue.pop()[1])
        for job in _JOBS:
            self._scheduler.submit(job, self._load)

    def _on_progress(self, job: Job) -> None:
        if job in _JOBS and self._afterwards and not self._scheduler.busy(*_JOBS):
            afterwards, self._afterwards = self._afterwards, None
            afterwards()

    def _load(self) -> None:
        """Read queued thumbnails until none is left. It runs in a worker, and two may share the queue."""
        while True:
            checkpoint()
            try:
                photo, key = self._queue.popleft()
            except IndexError:
                return
            try:
                pixels = self._store.thumbnail(photo)
                image = to_image(brightened(pixels) if key[-1] else pixels)
            except PhotoError:
                image = None
            self._scheduler.deliver(self._keep, (key, image))

    def _keep(self, loaded: tuple[_Key, QImage | None]) -> None:
        self._asked.discard(loaded[0])
        self._images[loaded[0]] = loaded[1]
        if len(self._images) > _KEPT:
            self._images.popitem(last=False)
        self._announce()
