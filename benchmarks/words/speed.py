"""The time that words add to indexing, and how soon a name or a search shows among 20,000 photos."""

import contextlib
import json
import os
import subprocess
import tempfile
import time
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.common import heading, line
from benchmarks.speed.collection import COPIES, build_collection
from benchmarks.speed.timing import shown
from benchmarks.speed.window import drive, make_project, tabulate
from benchmarks.words.sets import named_set
from milstudio.arrays import unit_length
from milstudio.features import NO_MARGIN, WORDS, FeatureSettings
from milstudio.project import Photo
from milstudio.store import Cache, PhotoStore
from milstudio.store.words import embedding_entries

_PHOTOS = 12
_SETTINGS = FeatureSettings(words=True)
_UNCUT = replace(_SETTINGS, margin=NO_MARGIN)  # the peer sees printed strips too
_STAND_IN_NOISE = 0.35


def report_indexing(options: Namespace) -> None:
    """In processor time. Ours includes reading the file; the peer's is its forward pass alone."""
    heading("Indexing one photo", "Photos", "Added by words", "PyTorch's forward pass", "Least cosine")
    WORDS.load()
    for name in ("flowers", "ranch/images"):
        files, times, found = sorted((options.data / name).glob("*/*"))[::15][:_PHOTOS], [], []
        with tempfile.TemporaryDirectory() as folder, contextlib.closing(Cache(Path(folder))) as cache:
            store = PhotoStore(options.data, cache)
            for file in files:
                photo = store.index(Photo(0, str(file.resolve()), 0, 0), _UNCUT.without_words).photo
                started = time.process_time()
                found.append(store.index(photo, _UNCUT).regions.embedding)
                times.append(time.process_time() - started)
        peer = ["", ""]
        if options.torch:
            command = [options.torch, str(Path(__file__).with_name("peer.py")), *map(str, files)]
            theirs = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
            cosines = (unit_length(np.array(theirs["embeddings"])) * found).sum(axis=1)
            peer = [shown(float(np.median(theirs["seconds"]))), f"{cosines.min():.3f}"]
        line(name.partition("/")[0], shown(float(np.median(times))), *peer)


def report_window(options: Namespace) -> None:
    work, columns = options.work.resolve(), {}
    collection = build_collection(options.data, work, real=False)
    os.environ["MILSTUDIO_DATA_DIR"] = str(work / "data")
    _add_embeddings(options.data, collection)
    for labels in (0, 50, 1000):
        project = make_project(collection / "all", work, labels, "deep")
        columns[f"{labels:,} labels"] = drive(collection / "all", project, collection / "cache", "words")
    tabulate("The window on 20,000 photos, with words", columns)


def _add_embeddings(data: Path, collection: Path) -> None:
    """As with the other features, each crop gets its original's embedding plus noise."""
    if (done := collection / WORDS.name).exists():
        return
    whole, rng = named_set(data, "corel1k").photos.whole, np.random.default_rng(0)
    with contextlib.closing(Cache(collection / "cache")) as cache:
        store = PhotoStore(collection, cache)
        for key, regions in whole.frames.items():
            for copy in range(COPIES):
                path = collection / "all" / f"{copy:02}" / whole.state.photos[key].path
                noisy = regions.embedding + _STAND_IN_NOISE * unit_length(rng.normal(size=WORDS.width))
                digest = str(store.identify(Photo(0, str(path), 0, 0)).digest)
                cache.put(embedding_entries(digest, _SETTINGS, unit_length(noisy)))
    done.touch()
