"""The network's tokens for the tiles of photos, through the cache.

A tile is a piece of a picture that the network reads at once, for the dense detector.
"""

import contextlib
import math
import threading
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from milstudio import features
from milstudio.arrays import Array, Pixels
from milstudio.errors import PhotoError
from milstudio.features import FINE_PATCHES, MOST_TILES, Spot, Tile, Tiling
from milstudio.parallel import cores
from milstudio.project import Photo
from milstudio.store.cluster import tiles_on_cluster
from milstudio.store.photos import PhotoStore

_PATCH_BYTES = 2 * FINE_PATCHES.width
_SAMPLED = 16  # photos from which a folder's cost is estimated
_OTHER_WORK = 0.25  # of the network's time, for decoding, the detector and outlines


@dataclass(frozen=True)
class Cost:
    """An estimate of the time and the cache space that reading some photos' tiles takes."""

    seconds: float
    disk: int  # bytes
    room: int  # bytes that the cache has for them


class Original:
    """One photo's picture, decoded at most once, when it is first needed. Any thread may use it."""

    def __init__(self, store: PhotoStore, photo: Photo, zoom: float = 1.0, least_side: int = 0) -> None:
        """Plan to read the photo at `zoom` times its size, or at `least_side` pixels if that is more.

        It is never enlarged.
        """
        self.photo, self.size, self._store = photo, store.size(photo), store
        self._side = max(math.ceil(zoom * max(self.size)), least_side)
        self._pixels: Pixels | None = None
        self._lock = threading.Lock()

    @property
    def pixels(self) -> Pixels:
        with self._lock:
            if self._pixels is None:
                self._pixels = self._store.known_picture(self.photo, self._side)
            return self._pixels

    def serves(self, other: "Original") -> bool:
        """Return whether this has the same pixels as `other`, and so can be used in its place."""
        return (self.photo, self._side) == (other.photo, other._side)

    def tiling(self, level: int) -> Tiling:
        """Return how the photo is cut into tiles at a zoom level. Too many tiles raise `PhotoError`."""
        if len(tiling := Tiling(self.size, level)) > MOST_TILES:
            reason = f"its objects need {len(tiling):,} tiles, and the limit is {MOST_TILES:,}; cut it up"
            raise PhotoError(self.photo.path, reason)
        return tiling


class TileStore:
    """Gives the tokens of tiles from the cache, or computes them. Any thread may use it.

    Its methods raise `PhotoError`, and `WeightsError` if they need the network and its weights are missing.
    """

    def __init__(self, store: PhotoStore, jobs: int | None = None) -> None:
        self.store, self.jobs = store, jobs or cores()
        self._embed: Callable[[Pixels], Array] = self._embed_here
        self._pace = 3e-4  # seconds for a patch on one core, as last measured

    def codes(self, original: Original, tile: Tile, pose: int = 0) -> Array:
        """Return a tile's tokens in a `pose`, which mirrors or turns it. See `window_codes`."""
        return self.window_codes(original, tile.window, tile.shape, pose)

    def window_codes(self, original: Original, window: Spot, shape: tuple[int, int], pose: int = 0) -> Array:
        """Return the tokens of a window of a photo, resampled to `shape` patches and put in a `pose`.

        The result is that of `features.tile_codes`: int8, with shape (rows, columns, 2, width).
        """
        key, rows = _key(original.photo, window, shape, pose), shape[features.POSES[pose][0] % 2]
        if stored := self.store.cache.get(key):
            return np.frombuffer(stored, np.int8).reshape(rows, -1, 2, FINE_PATCHES.width)
        codes = self._embed(features.tile_pixels(original.pixels, window, shape, pose))
        self.store.cache.put({key: codes.tobytes()})
        return codes

    def cost(self, photos: Sequence[Photo], levels: Iterable[int]) -> Cost:
        """Estimate what reading these photos' tiles at these zoom levels takes, from a few of them."""
        chosen = sorted(photos, key=lambda photo: zlib.crc32(ascii(photo.path).encode()))[:_SAMPLED]
        cache, patches, lacking = self.store.cache, 0, 0
        for level in levels:
            for photo in chosen:
                with contextlib.suppress(PhotoError):
                    for tile in Original(self.store, photo).tiling(level).tiles():
                        patches += (count := math.prod(tile.shape))
                        lacking += count * (_key(photo, tile.window, tile.shape, 0) not in cache)
        scale = len(photos) / max(len(chosen), 1)
        seconds = scale * (lacking + _OTHER_WORK * patches) * self._pace / self.jobs
        return Cost(seconds, round(scale * patches * _PATCH_BYTES), cache.room())

    @contextlib.contextmanager
    def on_cluster(self, address: str | None) -> Iterator[None]:
        """Within this context, run the network on the Dask cluster at `address`, unless that is None."""
        if address is None:
            yield
            return
        local = self._embed, self.jobs
        with tiles_on_cluster(address, self.store.weights) as (self._embed, self.jobs):
            try:
                yield
            finally:
                self._embed, self.jobs = local

    def _embed_here(self, pixels: Pixels) -> Array:
        network, start = FINE_PATCHES.load(self.store.weights), time.thread_time()
        codes = features.tile_codes(network, pixels)
        if (patches := math.prod(codes.shape[:2])) > 256:
            self._pace += 0.5 * ((time.thread_time() - start) / patches - self._pace)
        return codes


def _key(photo: Photo, window: Spot, shape: tuple[int, int], pose: int) -> str:
    return f"tile1-{FINE_PATCHES.name}/{photo.digest}/{'/'.join(f'{v:.6f}' for v in window)}/{shape}/{pose}"
