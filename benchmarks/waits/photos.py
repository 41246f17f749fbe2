"""Generate 100,000 small photos with stand-in features, and projects on parts of them."""

import contextlib
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.common import photo_set
from milstudio.arrays import Floats, unit_length
from milstudio.features import Regions, regions_to_bytes
from milstudio.live.opening import open_folder
from milstudio.project import Origin, Photo, edits
from milstudio.store import Cache, PhotoStore, analysis_entries

#: Each folder holds the next, so that all share one cache. The numbers are thousands of photos.
FOLDERS = {100: "photos", 20: "photos/20", 10: "photos/20/10", 5: "photos/20/10/5"}
_SIDE = 96
_NOISE = 0.35  # leaves two crops of one photo at a cosine of about 0.9
_CHANGED_CODES = 0.1
_MAPPED = 2  # copies that get parts too; only the open photo needs them


def generate(data: Path, work: Path, cache_folder: Path) -> None:
    """Each photo is a crop of one in corel1k, and has that one's features plus noise."""
    noise = np.random.default_rng(0).standard_normal(1 << 20, np.float32)
    with photo_set(data / "corel1k", "deep") as originals, contextlib.closing(Cache(cache_folder)) as cache:
        reader, settings = originals.store, originals.whole.settings.features
        store = PhotoStore(work, cache)
        for number, key in enumerate(originals.ids.tolist()):
            original, rng = originals.whole.state.photos[key], np.random.default_rng(number)
            analysis = reader.analysis(original, settings)
            with Image.open(reader.root / original.path) as image:
                image.thumbnail((_SIDE, _SIDE))
            for copy in range(max(FOLDERS)):
                folder = FOLDERS[min(size for size in FOLDERS if copy < size)]
                path = work / folder / f"{copy:02}" / Path(original.path).parent / f"{number}.jpg"
                left, top, right, bottom = rng.uniform(0, 0.3, 4) * (image.size * 2)
                if not path.exists():
                    path.parent.mkdir(parents=True, exist_ok=True)
                    image.resize(
                        image.size, box=(left, top, image.width - right, image.height - bottom)
                    ).save(path)
                digest = str(store.identify(Photo(0, str(path), 0, 0)).digest)
                disturbed = replace(analysis, regions=_disturbed(analysis.regions, noise, rng))
                if copy < _MAPPED:
                    entries = analysis_entries(digest, settings, disturbed)
                else:
                    entries = {f"{settings.key}/{digest}/regions": regions_to_bytes(disturbed.regions)}
                cache.put(entries)


def label(root: Path, folder: Path, classes: int, labels: int) -> None:
    """A class is the crops of a run of originals. Each gets as many of the labels."""
    shutil.rmtree(folder, ignore_errors=True)
    opened = open_folder(root, project_folder=folder, features="deep")
    with contextlib.closing(opened.project), contextlib.closing(opened.store.cache):
        state, members = opened.state, {}
        for key in np.random.default_rng(0).permutation(sorted(state.photos)).tolist():
            members.setdefault(int(Path(state.photos[key].path).stem) * classes // 1000, []).append(key)
        names = {key: (f"c{c:03}",) for c in sorted(members) for key in members[c][: labels // classes]}
        opened.project.write([edits.label_by_name(state, names, Origin.PERSON, "")])


def _disturbed(regions: Regions, noise: Floats, rng: np.random.Generator) -> Regions:
    def drawn(shape: tuple[int, ...]) -> Floats:
        return noise[rng.integers(len(noise) // 2) :][: np.prod(shape)].reshape(shape)

    def noisy(rows: Floats, amount: float = _NOISE) -> Floats:
        moved = rows + amount / rows.shape[-1] ** 0.5 * drawn(rows.shape)
        return unit_length(moved).astype(np.float16)

    cells = regions.cells
    flips = (np.abs(drawn(cells.codes.shape)) < 1.25 * _CHANGED_CODES) * np.uint8(0x11)
    return replace(
        regions,
        features=noisy(regions.features),
        whole=noisy(regions.whole),
        views=tuple(map(noisy, regions.views)),
        cells=replace(cells, codes=cells.codes ^ flips),
        sketch=noisy(regions.sketch, 0.7),
    )
