"""20,000 distinct crops and flips of corel1k, to measure time and memory on."""

import contextlib
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from benchmarks.common import photo_set
from milstudio.arrays import Floats, unit_length
from milstudio.features.cells import find_cells
from milstudio.features.regions import Analysis
from milstudio.parallel import parallel_map
from milstudio.project.records import Photo
from milstudio.store.cache import Cache
from milstudio.store.photos import PhotoStore, analysis_entries

COPIES = 20
_STAND_IN_NOISE = 0.35  # leaves two crops of one photo at a cosine of about 0.9


def build_collection(data: Path, work: Path, *, real: bool) -> Path:
    """Make `work/all/<copy>/<class>/`, and cache its deep features.

    Unless `real`, each crop's features are its original's plus noise. Their size and spread are
    those of real ones, and the network's original speed is measured apart.
    """
    done = work / ("real" if real else "stand-in")
    if done.exists():
        return work
    with photo_set(data / "corel1k", "deep") as originals, contextlib.closing(Cache(work / "cache")) as cache:
        store, settings = PhotoStore(work, cache), originals.whole.settings.features

        def multiply(key: int) -> None:
            original, rng = originals.whole.state.photos[key], np.random.default_rng(key)
            analysis = originals.store.analysis(original, settings)
            with Image.open(originals.store.root / original.path) as image:
                for copy in range(COPIES):
                    left, top, right, bottom = rng.uniform(0, 0.2, 4) * (image.size * 2)
                    crop = image.crop((left, top, image.width - right, image.height - bottom))
                    path = work / "all" / f"{copy:02}" / original.path
                    path.parent.mkdir(parents=True, exist_ok=True)
                    (ImageOps.mirror(crop) if copy % 2 else crop).save(path, quality=80)
                    photo = store.identify(Photo(0, str(path), 0, 0))
                    if real:
                        store.index(photo, settings)
                    else:
                        cache.put(analysis_entries(str(photo.digest), settings, _disturbed(analysis, rng)))

        list(parallel_map(multiply, originals.ids.tolist()))
    done.touch()
    return work


def _disturbed(analysis: Analysis, rng: np.random.Generator) -> Analysis:
    def noisy(rows: Floats, amount: float) -> Floats:
        return unit_length(rows + amount * unit_length(rng.normal(size=rows.shape))).astype(np.float16)

    original = analysis.regions
    patches = noisy(original.cells.features, _STAND_IN_NOISE).astype(np.float32)[original.cells.grid.ravel()]
    regions = replace(
        original,
        features=noisy(original.features, _STAND_IN_NOISE),
        whole=noisy(original.whole, _STAND_IN_NOISE),
        sketch=noisy(original.sketch, 0.7),
        views=tuple(noisy(view, _STAND_IN_NOISE) for view in original.views),
        cells=find_cells(
            patches, patches, original.cells.attention[original.cells.grid], len(original.cells.sizes)
        ),
    )
    return replace(analysis, regions=regions)
