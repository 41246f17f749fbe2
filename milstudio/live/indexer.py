"""Index an open project in the background, the photos that matter now first."""

import time
from collections import deque
from collections.abc import Iterable

from milstudio.collection import Folder
from milstudio.errors import PhotoError, WeightsError
from milstudio.events import Event
from milstudio.features import FeatureSettings
from milstudio.live.scheduler import Job, Scheduler
from milstudio.models import collection_sample
from milstudio.project import Document, identity
from milstudio.store import PhotoQueue, Progress, analyse, recall, shortage


class Indexer:
    """Indexes an open folder's photos in the background, again whenever they or the feature settings change.

    It first recalls what the cache holds, and then analyses the rest. Use it on the main thread only.
    """

    def __init__(self, folder: Folder, document: Document, scheduler: Scheduler) -> None:
        self.weights_fault: WeightsError | None = None  # why some photos cannot be analysed
        self.shortage: str | None = None  # why the folder's features will not fit into the cache
        self.indexed: Event[[]] = Event()
        self.estimated: Event[[]] = Event()  # `shortage` or `weights_fault` has been set
        self._folder, self._document, self._scheduler = folder, document, scheduler
        self._queue = PhotoQueue([])
        self._pace: deque[tuple[float, int]] = deque(maxlen=60)
        self._waiting: set[int] = set()
        self._total = 0
        self._awaits_returns = self._recalling = False

    @property
    def progress(self) -> tuple[int, int]:
        """The number of photos that are indexed or have proved unreadable, and the number of all photos."""
        return self._total - len(self._waiting), self._total

    def is_recalling(self) -> bool:
        """Return whether more photos are about to come from the cache."""
        return self._recalling and self._scheduler.busy(Job.INDEX)

    @property
    def seconds_left(self) -> float | None:
        """An estimate of the time that indexing still needs, or None until its pace is known."""
        if len(self._pace) < 4:
            return None
        (began, before), (now, left) = self._pace[0], self._pace[-1]
        return left * (now - began) / (before - left) if before > left else None

    def start(self, visible: Iterable[int] = ()) -> None:
        """Index whatever is not indexed yet. Call it again when photos or settings have changed."""
        state = self._folder.state
        features = state.settings.features
        waiting = self._folder.unindexed(features)
        self._waiting, self._total = {photo.id for photo in waiting}, len(self._folder.present())
        self._awaits_returns, self.weights_fault = self._total < len(state.photos), None
        self._queue = queue = PhotoQueue(waiting)
        self._pace.clear()
        sample = collection_sample(state)  # until it is there, the space and the names are unsteady
        for urgent in (
            sample,
            state.labels,
            state.corrected(),
            [p.id for p in identity.suspects(state)],
            visible,
        ):
            queue.hurry(urgent)
        self._recalling = bool(waiting)
        if waiting:
            self._scheduler.submit(Job.INDEX, lambda: self._run(queue, features), interrupt=True)
        else:
            self._scheduler.cancel(Job.INDEX)
            self._note(None)

    def hurry(self, photos: Iterable[int]) -> None:
        """Move these photos to the front of the queue."""
        self._queue.hurry(photos)

    def lack_weights(self, error: WeightsError) -> None:
        """Note that the network's weights are missing, and announce it so that the window asks for them."""
        self.weights_fault = error
        self.estimated.emit()

    def _run(self, queue: PhotoQueue, features: FeatureSettings) -> None:
        store, scheduler = self._folder.store, self._scheduler
        with scheduler.alone():  # it is over in seconds, but not while predictions compete for the GIL
            for progress in recall(store, queue, features):
                scheduler.deliver(self._absorb, progress)
        scheduler.deliver(self._end_recall, None)
        scheduler.deliver(self._note, shortage(store.cache, features, self._total))
        if queue.waiting() and store.can_analyse(features):  # else asking for the weights need not wait
            scheduler.await_libraries()
        for progress in analyse(store, queue, features):
            scheduler.deliver(self._absorb, progress)

    def _end_recall(self, _: None) -> None:
        self._recalling = False
        self.indexed.emit()

    def _note(self, lack: str | None) -> None:
        self.shortage = lack
        self.estimated.emit()

    def _absorb(self, progress: Progress) -> None:
        unreadable = (photo.id for photo, fault in progress.faults.items() if isinstance(fault, PhotoError))
        self._waiting.difference_update(progress.digests, unreadable)
        self._pace.append((time.monotonic(), len(self._waiting)))
        self.weights_fault = self._folder.absorb(progress) or self.weights_fault
        if self._awaits_returns:
            self.reunite()
        self.indexed.emit()

    def reunite(self) -> None:
        """Let each missing photo take over a file that has its pixels, as after a rename or a move."""
        document, digests = self._document, self._folder.digests
        reunion = identity.reunite(document.state, document.touched, self._folder.faults)
        back = {p.path: p.id for p in reunion.photos.values() if p and p.missing_from is None}
        for key in (reunion.photos.keys() - back.values()) & digests.keys():
            digests[back[document.state.photos[key].path]] = digests.pop(key)
        document.record(reunion)
