"""The one indexing loop, for the window, the commands and the library."""

import itertools
import threading
from collections import deque
from collections.abc import Iterable, Iterator

from milstudio.features import FeatureSettings
from milstudio.parallel import parallel_map
from milstudio.project import Photo
from milstudio.store.cluster import index_on_cluster
from milstudio.store.photos import Outcome, PhotoStore
from milstudio.work import checkpoint


class PhotoQueue:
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

    def remove(self, key: int) -> None:
        with self._lock:
            del self._photos[key]


def index_photos(
    store: PhotoStore,
    queue: PhotoQueue,
    settings: FeatureSettings,
    jobs: int | None = None,
    cluster: str | None = None,
) -> Iterator[tuple[Photo, Outcome]]:
    """Empty the queue: first from the cache, then on `jobs` threads or on the Dask `cluster`."""

    def index(photo: Photo) -> tuple[Photo, Outcome]:
        return photo, store.try_index(photo, settings)

    def analysed() -> Iterator[tuple[Photo, Outcome]]:
        if cluster:
            yield from index_on_cluster(cluster, store, queue.waiting(), settings)
        else:
            yield from parallel_map(index, iter(queue.take, None), jobs)

    total = len(queue.waiting())
    for done, outcome in enumerate(itertools.chain(recall(store, queue, settings), analysed()), 1):
        yield outcome
        checkpoint(done / total)


def recall(
    store: PhotoStore, queue: PhotoQueue, settings: FeatureSettings
) -> Iterator[tuple[Photo, Outcome]]:
    """Take from the queue what the cache has. This is all Python, so two threads would only collide."""
    for photo in queue.waiting():
        if found := store.recalled(photo, settings):
            queue.remove(photo.id)
            yield photo, found
