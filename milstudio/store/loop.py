"""The one indexing loop, for the window, the commands and the library."""

import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from milstudio.errors import PhotoError, WeightsError
from milstudio.features import FeatureSettings, Regions
from milstudio.parallel import parallel_map
from milstudio.project import Photo
from milstudio.store.cluster import index_on_cluster
from milstudio.store.photos import Indexed, Outcome, PhotoStore
from milstudio.store.table import BLOCK, InstanceTable
from milstudio.work import checkpoint

REPORT_EVERY = 0.25  # seconds


@dataclass(frozen=True, eq=False)
class Progress:
    """A report of the photos that indexing has finished or failed on since its last report."""

    table: InstanceTable
    digests: dict[int, str] = field(default_factory=dict)  # by photo: the name of its row in the table
    photos: list[Photo] = field(default_factory=list)  # those that had to be identified, as they were found
    faults: dict[Photo, PhotoError | WeightsError] = field(default_factory=dict)


class PhotoQueue:
    """The photos that wait to be indexed. Any thread may use it."""

    def __init__(self, photos: Iterable[Photo]) -> None:
        self._photos = {photo.id: photo for photo in photos}
        self._order = deque(self._photos)
        self._lock = threading.Lock()

    def hurry(self, ids: Iterable[int]) -> None:
        """Move those of these photos that are still waiting to the front, in the order given."""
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


def recall(store: PhotoStore, queue: PhotoQueue, settings: FeatureSettings) -> Iterator[Progress]:
    """Take the photos whose features the table or the cache has off the queue, and yield the progress.

    This work is all Python, so it uses one thread.
    """
    table = store.table(settings)
    if known := {photo.id: str(photo.digest) for photo in queue.waiting() if photo.digest in table}:
        queue.remove(known)
        yield Progress(table, known)

    def outcomes() -> Iterator[tuple[Photo, Outcome]]:
        waiting = queue.waiting()
        for first in range(0, len(waiting), BLOCK):
            for found in store.recalled(waiting[first : first + BLOCK], settings, table):
                queue.remove([found.photo.id])
                yield found.photo, found

    yield from _enter(table, outcomes())


def analyse(
    store: PhotoStore,
    queue: PhotoQueue,
    settings: FeatureSettings,
    jobs: int | None = None,
    cluster: str | None = None,
) -> Iterator[Progress]:
    """Index every photo in the queue, on `jobs` threads or on the Dask `cluster`, and yield the progress."""

    def index(photo: Photo) -> tuple[Photo, Outcome]:
        return photo, store.try_index(photo, settings)

    if cluster:
        yield from _enter(store.table(settings), index_on_cluster(cluster, store, queue.waiting(), settings))
    else:
        yield from _enter(store.table(settings), parallel_map(index, iter(queue.take, None), jobs))


def _enter(table: InstanceTable, outcomes: Iterable[tuple[Photo, Outcome]]) -> Iterator[Progress]:
    """Add the outcomes to the table, and report a few times a second."""
    progress, new, since = Progress(table), dict[str, Regions](), time.monotonic()
    for photo, outcome in outcomes:
        checkpoint()
        if isinstance(outcome, Indexed):
            progress.photos.append(outcome.photo)
            progress.digests[photo.id] = outcome.digest
            new |= {outcome.digest: outcome.regions} if outcome.regions else {}
        else:
            progress.faults[photo] = outcome
        due = time.monotonic() - since >= REPORT_EVERY
        if due or len(new) >= BLOCK:
            table.add(new)
            new = {}
        if due:
            yield progress
            progress, since = Progress(table), time.monotonic()
    table.add(new)
    if progress.digests or progress.faults:
        yield progress
