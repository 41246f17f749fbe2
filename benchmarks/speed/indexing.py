"""Indexing, everything included, against the one step that it cannot do without."""

import contextlib
import functools
import importlib.util
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from skimage.segmentation import slic

from benchmarks.common import heading, line
from benchmarks.speed.timing import seconds, shown
from milstudio.arrays import Pixels
from milstudio.features.backbones.dinov2 import PATCH, WIDTH, patch_grid
from milstudio.features.backbones.weights import DINOV2
from milstudio.features.sets import FEATURE_SETS, FeatureSettings
from milstudio.media.reader import read_photo
from milstudio.parallel import parallel_map
from milstudio.project.listing import scan
from milstudio.project.records import Photo
from milstudio.store.cache import Cache
from milstudio.store.photos import PhotoStore


def rows(data: Path) -> Iterator[tuple[str, str, str, str]]:
    root = data / "corel1k"
    photos = [Photo(key, file.path, 0, 0) for key, file in enumerate(scan(root).files[::10])]
    thumbnails = [read_photo(root / photo.path) for photo in photos]
    one, two = (_index(root, photos, "classic", jobs) for jobs in (1, 2))
    peer = seconds(lambda: [slic(pixels) for pixels in thumbnails], 2) / len(photos)
    yield (
        "Classic indexing, a photo, one thread",
        shown(one),
        f"`slic` alone {shown(peer)}",
        f"{one / peer:.2f} times its time",
    )
    yield (
        "Classic indexing, two workers",
        shown(two),
        f"one worker {shown(one)}",
        f"{one / two:.2f} times faster",
    )
    for kind, patches in (("deep", 256), ("detail", 1024)):
        yield from _network(kind, patches, thumbnails[: 2560 // patches * 2])


def report_costs(data: Path) -> None:
    root = data / "corel1k"
    photos = [Photo(key, file.path, 0, 0) for key, file in enumerate(scan(root).files[::25])]
    heading("What a photo costs", "Features", "Indexing on all cores", "In the cache")
    for settings in (*map(FeatureSettings, FEATURE_SETS), FeatureSettings(words=True)):
        with tempfile.TemporaryDirectory() as folder, contextlib.closing(Cache(Path(folder))) as cache:
            store = PhotoStore(root, cache)
            store.index(photos[0], settings)  # loads the networks
            before, started = cache.usage()[0], time.perf_counter()
            found = list(parallel_map(functools.partial(store.index, settings=settings), photos[1:]))
            taken = time.perf_counter() - started
            store.table(settings).add({one.digest: one.regions for one in found})
            disk = f"{(cache.usage()[0] - before) / len(found) / 1000:.0f} kB"
        line(settings.kind + " with words" * settings.words, shown(taken / len(found)), disk)


def _network(kind: str, patches: int, pictures: Sequence[Pixels]) -> Iterator[tuple[str, str, str, str]]:
    """On one thread. The operations are those of the blocks' matrix products."""
    network, work = FeatureSettings(kind).feature_set.network(), f"The network at {patches:,} patches"
    ours = seconds(lambda: [network(pixels, patches) for pixels in pictures], 2) / len(pictures)
    tokens = np.mean([1 + np.prod(patch_grid(*pixels.shape[:2], patches)) for pixels in pictures])
    operations, square = (
        12 * (24 * WIDTH**2 * tokens + 4 * WIDTH * tokens**2),
        np.ones((2048, 2048), np.float32),
    )
    rate = 2 * len(square) ** 3 / seconds(lambda: square @ square)
    yield (
        f"{work}: operations a second",
        f"{operations / ours / 1e9:.0f} G",
        f"a float32 product {rate / 1e9:.0f} G",
        f"{operations / ours / rate:.0%} of its rate",
    )
    if importlib.util.find_spec("transformers"):
        peer = _forward(pictures, patches)
        yield work, shown(ours), f"PyTorch's forward pass {shown(peer)}", f"{ours / peer:.2f} times its time"
    else:
        yield work, shown(ours), "needs `pip install torch transformers`", ""


def _index(root: Path, photos: Sequence[Photo], kind: str, jobs: int) -> float:
    def run() -> None:
        with tempfile.TemporaryDirectory() as folder, contextlib.closing(Cache(Path(folder))) as cache:
            store = PhotoStore(root, cache)
            list(parallel_map(lambda photo: store.index(photo, FeatureSettings(kind)), photos, jobs))

    return seconds(run, 2) / len(photos)


def _forward(pictures: Sequence[Pixels], patches: int) -> float:
    import torch
    from transformers import Dinov2Model

    torch.set_num_threads(1)
    model = Dinov2Model.from_pretrained(DINOV2.repository, revision=DINOV2.revision).eval()
    grids = (patch_grid(*pixels.shape[:2], patches) for pixels in pictures)
    inputs = [torch.randn(1, 3, PATCH * rows, PATCH * columns) for rows, columns in grids]
    with torch.inference_mode():
        return seconds(lambda: [model(image) for image in inputs], 2) / len(inputs)
