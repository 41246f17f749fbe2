"""Index an open project in the background, the photos that matter now first."""

import threading
import time
from collections import deque
from collections.abc import Iterable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

from milstudio.errors import PhotoError, WeightsError
from milstudio.events import Event, Post
from milstudio.features.regions import FeatureSettings, Regions
from milstudio.index.store import Indexed, PhotoStore
from milstudio.live import process as runtime
from milstudio.live.scheduler import Lane
from milstudio.project import identity
from milstudio.project.document import Document
from milstudio.project.records import Photo
from milstudio.work import checkpoint

_BATCH_SECONDS = 0.25
_LARGEST_BATCH = 1000
Outcome = tuple[Photo, Indexed | PhotoError | WeightsError]


class _Queue:
    """Photos waiting to be indexed, for any thread."""

    def __init__(self, photos: Iterable[Photo]) -> None:
        self._photos = {photo.id: photo for photo in photos}
        self._order = deque(self._photos)
        self._lock = threading.Lock()

    def hurry(self, ids: Iterable[int]) -> None:
        with self._lock:
            self._order.extendleft(reversed([key for key in ids if key in self._photos]))

    def take(self) -> Photo | None:
        with self._lock:
            while self._order:
                if photo := self._photos.pop(self._order.popleft(), None):
                    return photo
        return None

    def waiting(self) -> list[Photo]:
        with self._lock:
            return [self._photos[key] for key in dict.fromkeys(self._order) if key in self._photos]

    def remove(self, ids: Iterable[int]) -> None:
        with self._lock:
            for key in ids:
                del self._photos[key]

    def clear(self) -> None:
        with self._lock:
            self._order.clear()


class Indexer:
    """Keeps `regions` for the project's photos under its feature settings. For the main thread."""

    def __init__(self, document: Document, store: PhotoStore, post: Post) -> None:
        self.regions: dict[int, Regions] = {}
        self.skipped: dict[int, str] = {}  # with the reason
        self.lacks_weights = False
        self.indexed: Event[[]] = Event()
        self.lane = Lane("indexer", post, heavy=False)
        self._document, self._store = document, store
        self._settings = document.state.settings.features
        self._queue = _Queue([])
        self._pace: deque[tuple[float, int]] = deque(maxlen=60)
        self._waiting: set[int] = set()
        self._total = 0
        self._awaits_returns = False

    @property
    def progress(self) -> tuple[int, int]:
        return self._total - len(self._waiting), self._total

    @property
    def seconds_left(self) -> float | None:
        if len(self._pace) < 4:
            return None
        (began, before), (now, left) = self._pace[0], self._pace[-1]
        return left * (now - began) / (before - left) if before > left else None

    def start(self, visible: Iterable[int] = ()) -> None:
        """Index whatever is not indexed yet. Call it again when photos or settings have changed."""
        state = self._document.state
        if state.settings.features != self._settings:
            self._settings, self.regions = state.settings.features, {}
        here = [p for p in state.photos.values() if p.missing_from is None]
        ids = {photo.id for photo in here}
        self._awaits_returns = len(here) < len(state.photos)
        self.regions = {key: regions for key, regions in self.regions.items() if key in ids}
        self.skipped = {key: reason for key, reason in self.skipped.items() if key in ids}
        self.lacks_weights = False
        waiting = [p for p in here if p.id not in self.regions and p.id not in self.skipped]
        self._waiting, self._total = {photo.id for photo in waiting}, len(here)
        self._queue = queue = _Queue(waiting)
        self._pace.clear()
        for urgent in (state.labels, state.marks, [p.id for p in identity.suspects(state)], visible):
            queue.hurry(urgent)
        settings = self._settings
        if waiting:
            self.lane.submit(lambda: self._run(queue, settings), interrupt=True)
        else:
            self.lane.cancel()

    def follows(self, settings: FeatureSettings) -> bool:
        return settings == self._settings

    def hurry(self, photos: Iterable[int]) -> None:
        self._queue.hurry(photos)

    def _run(self, queue: _Queue, settings: FeatureSettings) -> None:
        outcomes: deque[Outcome] = deque()

        def work() -> None:
            runtime.give_way(2)
            while photo := queue.take():
                try:
                    outcomes.append((photo, self._store.try_index(photo, settings)))
                except WeightsError as error:
                    outcomes.append((photo, error.with_traceback(None)))

        runtime.await_first_screen()
        if self._store.can_analyse(settings):  # else asking for the weights need not wait for compiling
            runtime.prepare()
        self._recall(queue, settings)
        with ThreadPoolExecutor(runtime.cores(), "milstudio index") as pool:
            workers = [pool.submit(work) for _ in range(runtime.cores())]
            try:
                while outcomes or not all(worker.done() for worker in workers):
                    done, _ = wait(workers, _BATCH_SECONDS, FIRST_EXCEPTION)
                    checkpoint()
                    if batch := [outcomes.popleft() for _ in range(min(len(outcomes), _LARGEST_BATCH))]:
                        self.lane.deliver(self._absorb, batch)
                    for worker in done:
                        worker.result()
            finally:
                queue.clear()

    def _recall(self, queue: _Queue, settings: FeatureSettings) -> None:
        """Load what the cache has, on one thread: this is all Python, and two would only collide."""
        known = [photo for photo in queue.waiting() if photo.digest]
        for start in range(0, len(known), _LARGEST_BATCH):
            checkpoint()
            found: list[Outcome] = [
                (photo, Indexed(photo, regions))
                for photo in known[start : start + _LARGEST_BATCH]
                if (regions := self._store.cached_regions(photo, settings))
            ]
            queue.remove(photo.id for photo, _ in found)
            self.lane.deliver(self._absorb, found)

    def _absorb(self, outcomes: list[Outcome]) -> None:
        document, read = self._document, []
        for photo, outcome in outcomes:
            if isinstance(outcome, WeightsError):
                self.lacks_weights = True
                continue
            self._waiting.discard(photo.id)
            if isinstance(outcome, PhotoError):
                self.skipped[photo.id] = outcome.reason
            else:
                read.append(outcome.photo)
                self.regions[photo.id] = outcome.regions
        self._pace.append((time.monotonic(), len(self._waiting)))
        document.record(identity.record_identities(document.state, read))
        if self._awaits_returns:
            self._reunite()
        self.indexed.emit()

    def _reunite(self) -> None:
        document = self._document
        reunion = identity.reunite(document.state, document.touched, self.skipped)
        by_path = {
            document.state.photos[key].path: key for key, gone in reunion.photos.items() if gone is None
        }
        for back in filter(None, reunion.photos.values()):
            if by_path[back.path] in self.regions:
                self.regions[back.id] = self.regions.pop(by_path[back.path])
        document.record(reunion)
