"""Read the open photo's pixels in the background, and those of its neighbours ahead of time."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtGui import QImage

from milstudio.errors import PhotoError
from milstudio.gui.common.painting import to_image
from milstudio.gui.common.view_state import ViewState
from milstudio.live import Job
from milstudio.project import Photo
from milstudio.review import brightened, difference
from milstudio.store import PhotoStore
from milstudio.work import checkpoint

SIDES = (1600, 3200, 12_000)  # the long sides, in pixels, to read at; the last takes up to 430 MB
_KEPT_BYTES = 40 * 2**20  # but the `_LATEST` pictures are kept whatever their size
_LATEST = 3
_COMPARED_FRAMES = 6


class Request(NamedTuple):
    """A photo and the way in which to show it. It is also the key under which the picture is kept."""

    file: tuple[int, str, int]  # the photo's id, path and modification time
    side: int
    bright: bool
    others: tuple[int, ...]  # the frames of its burst to show its difference from, if any


class Picture(NamedTuple):
    """A photo as it was read for display, with the full size of its file."""

    image: QImage
    size: tuple[int, int]  # the file's width and height, turned upright


class Pictures:
    """A reader of large pictures, which keeps the latest ones in memory."""

    def __init__(self, shared: ViewState) -> None:
        self._shared, self._session = shared, shared.session
        self._kept: OrderedDict[Request, Picture] = OrderedDict()

    def request(self, photo: Photo, side: int) -> Request:
        """Make the request for a photo with a long side of up to `side`, by the present display switches.

        A photo that is shown as its difference from its burst is always read at the smallest of `SIDES`.
        """
        display, frames, others = self._shared.display, self._session.finder.bursts.of(photo.id), list[int]()
        if display.difference:
            place = frames.index(photo.id)
            nearest = sorted(range(len(frames)), key=lambda other: abs(other - place))[
                1 : _COMPARED_FRAMES + 1
            ]
            others = [frames[other] for other in nearest if frames[other] in self._shared.state.photos]
        return Request(
            (photo.id, photo.path, photo.modified),
            SIDES[0] if others else side,
            display.bright,
            tuple(others),
        )

    def fetch(self, request: Request, then: Callable[[Picture | PhotoError], object]) -> None:
        """Pass a picture, or the error in reading it, to `then`: at once if it is kept, or after a job."""
        if request in self._kept:
            self._session.scheduler.cancel(Job.PICTURE)
            self._kept.move_to_end(request)
            then(self._kept[request])
        else:
            self._load(Job.PICTURE, [request], then)

    def fetch_ahead(self, requests: Sequence[Request]) -> None:
        """Read pictures in the background and keep them, so that a later `fetch` finds them."""
        self._load(Job.AHEAD, [request for request in requests if request not in self._kept], lambda _: None)

    def _load(
        self, job: Job, requests: Sequence[Request], then: Callable[[Picture | PhotoError], object]
    ) -> None:
        photos, store, scheduler = self._shared.state.photos, self._session.store, self._session.scheduler
        frames = {
            request: [photos[key] for key in (request.file[0], *request.others)] for request in requests
        }

        def take(found: tuple[Request, Picture | PhotoError]) -> None:
            if isinstance(found[1], Picture):
                self._keep(found[0], found[1])
            then(found[1])

        def work() -> None:
            for request, records in frames.items():
                checkpoint()
                scheduler.deliver(take, (request, _read(store, request, records)))

        if requests:
            scheduler.submit(job, work, interrupt=True)

    def _keep(self, request: Request, picture: Picture) -> None:
        self._kept[request] = picture
        while (
            len(self._kept) > _LATEST
            and sum(kept.image.sizeInBytes() for kept in self._kept.values()) > _KEPT_BYTES
        ):
            self._kept.popitem(last=False)


def _read(store: PhotoStore, request: Request, frames: Sequence[Photo]) -> Picture | PhotoError:
    try:
        pixels, *others = (store.picture(frame, request.side) for frame in frames)
        height, width = pixels.shape[:2]
        size = (width, height) if max(width, height) < request.side else store.size(frames[0])
    except PhotoError as error:
        return error
    if others:
        return Picture(to_image(difference(pixels, others)), size)
    return Picture(to_image(brightened(pixels) if request.bright else pixels), size)
