"""What a large picture takes, beside the network alone on the same tiles, and how soon a correction shows."""

import os
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
from PIL import Image

from benchmarks.common import heading, line
from benchmarks.objects.sets import boxed_set
from milstudio import features, read_photo
from milstudio.models import PhotoModel
from milstudio.models.objects import Finder
from milstudio.parallel import parallel_map
from milstudio.project import object_edits
from milstudio.store import Cache, PhotoStore, TileStore

_MOSAIC = 4  # scenes a side, which makes 105 megapixels


def report_speed(options: Namespace) -> None:
    heading("Speed and memory of counting", "Work", "MIL Studio", "Beside it")
    boxed = boxed_set(options.data, "airports")
    given, others = boxed.split(0)
    dataset, network = boxed.dataset(given, "boxes"), features.FINE_PATCHES.load()
    finder, ours, bare = Finder.of(PhotoModel(dataset)), [], []
    with tempfile.TemporaryDirectory() as scratch:
        store = PhotoStore(dataset.tiles.store.root, Cache(Path(scratch)))
        fresh = replace(dataset, tiles=TileStore(store))
        for photo in others:
            dataset.analysis(photo), store.identify(replace(dataset.state.photos[photo], digest=None))
            original, start = finder.original(fresh, photo), time.perf_counter()
            dict(finder.find_all(fresh, [photo], lambda _: ()))
            ours.append(time.perf_counter() - start)
            tiles = original.tiling(finder.detector.levels(finder.dense)[0]).tiles()
            pixels = [features.tile_pixels(original.pixels, tile.window, tile.shape) for tile in tiles]
            start = time.perf_counter()
            list(parallel_map(network.embed, pixels))
            bare.append(time.perf_counter() - start)
        store.cache.close()
    ratio = np.median(np.divide(ours, bare))
    line(
        "An airport of 2,560 pixels, with outlines",
        f"{np.median(ours):.2f} s",
        f"{np.median(bare):.2f} s for the network on its {len(tiles)} tiles, a ratio of {ratio:.2f}",
    )
    waits = []
    for photo in others:
        original, state = finder.original(dataset, photo), dataset.state.copy()
        finder.find(dataset, original, (), dataset.tiles.jobs)
        state.apply(object_edits.put(state, photo, boxed.truth[photo][0], "add"))
        start, detector = time.perf_counter(), finder.detector.following(state, original, dataset.tiles)
        Finder(state, detector, None).find(replace(dataset, state=state), original, (), dataset.tiles.jobs)
        waits.append(time.perf_counter() - start)
    line("The same, after a correction", f"{np.median(waits):.2f} s", "")
    line(
        f"A picture of {_MOSAIC**2 * 2560**2 / 1e6:.0f} megapixels, by `export --counts`",
        *_mosaic(options.data),
    )


def _mosaic(data: Path) -> tuple[str, str]:
    scenes = sorted((data / "airports" / "images").iterdir())
    with tempfile.TemporaryDirectory() as scratch:
        (root := Path(scratch) / "photos").mkdir()
        for scene in scenes[:2]:
            (root / scene.name).write_bytes(scene.read_bytes())
        picks = np.resize(scenes[2:], (_MOSAIC, _MOSAIC))
        Image.fromarray(np.vstack([np.hstack([read_photo(p, None) for p in row]) for row in picks])).save(
            root / "large.jpg", quality=92
        )
        export = [
            "-m",
            "milstudio",
            "export",
            root,
            "--objects",
            data / "airports" / "boxes.csv",
            "--counts",
            Path(scratch) / "counts.csv",
        ]
        seconds, peak = _run(export, scratch)
        _, decoding = _run(
            [
                "-c",
                "import sys, numpy, PIL.Image as I; numpy.array(I.open(sys.argv[1]))",
                root / "large.jpg",
            ],
            scratch,
        )
    return f"{seconds:.0f} s, {peak / 1e9:.2f} GB", f"{decoding / 1e9:.2f} GB for Pillow to decode it"


def _run(arguments: list[object], cache: str) -> tuple[float, int]:
    """The seconds and the peak memory of a Python process."""
    start, peak, environment = time.perf_counter(), 0, os.environ | {"MILSTUDIO_CACHE_DIR": f"{cache}/cache"}
    process = psutil.Popen([sys.executable, *map(str, arguments)], env=environment, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.01)
    if process.returncode:
        raise RuntimeError(f"{arguments} failed")
    return time.perf_counter() - start, peak
