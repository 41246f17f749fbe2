"""Draw the maps of small objects for the docs.

The public sets of such photos may not be shipped, so the scenes are composed: a bird, a fish or a
tool is cut out of a sample photo along its own map, shrunk, and set into a monument or a windmill.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from milstudio import Collection, read_photo
from milstudio.features.saliency import overlay
from milstudio.files.places import shipped

CLASSES, GROUNDS = ("bird", "fish", "tool"), ("monument", "windmill")
LABELS, COLUMNS = 5, 5
SCENE, OBJECT, TILE = (640, 448), 100, (300, 210)


def cut_outs(name: str) -> Iterator[Image.Image]:
    samples = shipped("sample_images")
    model = Collection(samples, project=False).fit()
    for path in sorted((samples / name).glob("*.jpg")):
        photo, values = Image.fromarray(read_photo(path)), model.saliency(path, name)
        inside = values > 0.6
        if 0.08 < inside.mean() < 0.45:
            photo.putalpha(Image.fromarray(inside))
            yield ImageOps.contain(photo.crop(photo.getbbox()), (OBJECT, OBJECT))


def compose(folder: Path) -> None:
    rng = np.random.default_rng(0)
    grounds = [path for name in GROUNDS for path in sorted((shipped("sample_images") / name).glob("*.jpg"))]
    for name in CLASSES:
        (folder / name).mkdir()
        for number, thing in zip(range(LABELS + COLUMNS), cut_outs(name), strict=False):
            scene = ImageOps.fit(Image.open(grounds.pop(rng.integers(len(grounds)))).convert("RGB"), SCENE)
            scene.paste(thing, tuple(rng.integers(20, np.subtract(SCENE, OBJECT + 20)).tolist()), thing)
            scene.save(folder / name / f"{number}.jpg", quality=92)


def main(target: str = "docs/images/small-objects.jpg") -> None:
    with tempfile.TemporaryDirectory() as scratch:
        compose(folder := Path(scratch))
        labels = {f"{name}/{number}.jpg": name for name in CLASSES for number in range(LABELS)}
        model, rows = Collection(folder, labels, "detail").fit(), []
        for name in CLASSES:
            tiles = []
            for number in range(LABELS, LABELS + COLUMNS):
                path = folder / name / f"{number}.jpg"
                values = Image.fromarray(np.uint8(255 * model.saliency(path, name))).resize(TILE)
                pixels = overlay(np.asarray(Image.open(path).resize(TILE)), np.asarray(values), 0.5)
                tiles.append(ImageOps.expand(Image.fromarray(pixels), 2))
            rows.append(np.hstack(tiles))
    Image.fromarray(np.vstack(rows)).save(target, quality=86)


if __name__ == "__main__":
    main(*sys.argv[1:])
