"""Thumbnails of what moved or of the object that decided, in place of the whole frame."""

import contextlib
from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from milstudio import features
from milstudio.errors import PhotoError, WeightsError
from milstudio.gui.common.debounce import debounced
from milstudio.gui.common.painting import to_image
from milstudio.gui.common.view_state import ViewState
from milstudio.live import Job
from milstudio.models import PhotoModel, objects
from milstudio.review import brightened, close_up
from milstudio.work import checkpoint

_SIDE = 1280  # the long side, in pixels, of the picture that a close-up is cut from
_KEPT = 500  # close-ups, which is more than fit on a screen


class _CloseUp(NamedTuple):
    """A photo's close-up, with what it was made from. Without anything to show, it has no box or image."""

    # A hash of the maps and the sighting, the class, and whether it is brightened.
    basis: tuple[int, int, bool]
    box: tuple[float, float, float, float] | None  # left, top, width and height, as fractions of the photo
    image: QImage | None


class CloseUps(QObject):
    """A bounded store of close-ups, which it makes in the background.

    An old close-up stays on show until the new one is there.
    """

    arrived = Signal()

    def __init__(self, shared: ViewState, parent: QObject) -> None:
        super().__init__(parent)
        self._shared, self._session = shared, shared.session
        self._made: dict[int, _CloseUp] = {}
        self._asked: dict[int, tuple[int, int, bool]] = {}
        self._announce = debounced(self, self.arrived.emit, 25)
        self._session.trainer.learned.connect(self._announce)
        self._session.surveyor.sighted.connect(self._announce)

    def of(self, photos: Sequence[int]) -> dict[int, QImage]:
        """Return the close-ups that the photos have so far, by photo.

        Those that are missing or out of date are made in a job, and `arrived` is emitted as they come.
        """
        model, frames = self._session.trainer.map_model, self._session.frames
        bases = {
            photo: (
                hash((model and model.revision, frames.key(photo))),
                self._shared.object_class(photo) or 0,
                self._shared.display.bright,
            )
            for photo in photos
            if photo in frames
        }
        made = self._made
        lacking = {key: basis for key, basis in bases.items() if key not in made or made[key].basis != basis}
        if not lacking.items() <= self._asked.items():
            self._ask(model, lacking)
        return {key: image for key in bases if key in made and (image := made[key].image)}

    def _ask(self, model: PhotoModel | None, lacking: dict[int, tuple[int, int, bool]]) -> None:
        self._asked, session, made = lacking, self._session, dict(self._made)
        records, frames = {key: session.state.photos[key] for key in lacking}, session.frames.only(lacking)
        settings = session.indexed_as

        def work() -> None:
            for key, basis in lacking.items():
                checkpoint()
                box, image, old = None, None, made.get(key)
                with contextlib.suppress(PhotoError, WeightsError):
                    analysis = session.store.analysis(records[key], settings).with_sighting(
                        frames.sighting(key)
                    )
                    spot = features.sighted_spot(analysis)
                    if model and not spot:
                        painting = model.maps(analysis, key).painting(basis[1])
                        shown = objects.objects_in_map(
                            basis[1], painting, session.store.thumbnail(records[key])
                        )
                        spot = shown[0].spot if shown else None
                    box = (*spot.edges[:2], spot.width, spot.height) if spot else None
                    if old and (old.box, old.basis[2]) == (box, basis[2]):
                        image = old.image
                    elif box:
                        pixels = close_up(session.store.picture(records[key], _SIDE), box)
                        image = to_image(brightened(pixels) if basis[2] else pixels)
                session.scheduler.deliver(self._keep, (key, _CloseUp(basis, box, image)))

        session.scheduler.submit(Job.CLOSE_UPS, work, interrupt=True)

    def _keep(self, made: tuple[int, _CloseUp]) -> None:
        self._asked = {key: basis for key, basis in self._asked.items() if key != made[0]}
        self._made.pop(made[0], None)
        self._made[made[0]] = made[1]
        if len(self._made) > _KEPT:
            del self._made[next(iter(self._made))]
        self._announce()
