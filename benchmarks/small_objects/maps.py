"""Where maps peak, and what one mark on each labelled photo is worth."""

import functools
import itertools
from argparse import Namespace
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from scipy import ndimage

from benchmarks.common import heading, line, percent
from benchmarks.saliency import score
from benchmarks.small_objects.sets import HALVES, HardSet, Split, hard_set
from milstudio.arrays import Bools, Floats, Ints
from milstudio.features.regions import Spot
from milstudio.media.reader import read_photo
from milstudio.models.dataset import Dataset
from milstudio.models.photo_model import PhotoModel
from milstudio.parallel import parallel_map
from milstudio.project.objects.records import Object

MASKED = ("tiles", "aerial")
SIDE = 128  # maps are scored at this size
NEAR = 3  # pixels from the mask within which a peak counts


@dataclass(frozen=True, eq=False)
class Truth:
    mask: Bools
    near: Bools
    spots: dict[str, Spot]  # the innermost point of the mask's largest piece, and that piece's box


@functools.cache
def truths(hard: HardSet) -> dict[int, Truth]:
    """By row, for the photos that have an object."""
    found = {}
    for row, key in enumerate(hard.photos.ids.tolist()):
        path = hard.root / "masks" / Path(hard.photos.whole.state.photos[key].path).with_suffix(".png")
        if path.exists() and (full := read_photo(path, None)[..., 0] > 127).any():
            mask = cv2.resize(full.astype(np.uint8), (SIDE, SIDE), interpolation=cv2.INTER_NEAREST) > 0
            if mask.any() and not mask.all():
                found[row] = Truth(mask, ndimage.distance_transform_edt(~mask) <= NEAR, _spots(full))
    return found


def _spots(mask: Bools) -> dict[str, Spot]:
    pieces, _ = ndimage.label(mask, np.ones((3, 3)))
    largest, size = pieces == 1 + np.bincount(pieces.ravel())[1:].argmax(), np.array(mask.shape[::-1])
    depth = ndimage.distance_transform_edt(np.pad(largest, 1))[1:-1, 1:-1]
    point = (np.array(np.unravel_index(depth.argmax(), depth.shape))[::-1] + 0.5) / size
    corner, extent = np.reshape(cv2.boundingRect(largest.astype(np.uint8)), (2, 2)) / size
    return {"click": Spot(*point.tolist()), "box": Spot(*(corner + extent / 2).tolist(), *extent.tolist())}


def map_scores(hard: HardSet, dataset: Dataset, test: Ints) -> Floats:
    """Of the true class's 8-bit map: whether it peaks on the object, its AUC, and its mean off the object."""
    model, known, scores = PhotoModel(dataset), truths(hard), []
    for row in filter(known.__contains__, test.tolist()):
        maps = model.maps(dataset.analysis(int(hard.photos.ids[row])))
        values, truth = cv2.resize(maps.draw(int(hard.photos.classes[row])), (SIDE, SIDE)), known[row]
        scores.append(
            (truth.near.flat[values.argmax()], score(values, truth.mask)[0], values[~truth.mask].mean() / 255)
        )
    return np.mean(scores, axis=0)


def report_maps(options: Namespace) -> None:
    columns = (f"Peak on the object, %: {half}" for half in HALVES)
    heading(
        "Maps of the true class, five labels a class",
        "Set",
        "Features",
        *columns,
        "Pixel AUC",
        "Mean off the object",
    )
    for name, features in itertools.product(MASKED, ("deep", "detail")):
        hard = hard_set(options.data, name, features)

        def scores(split: Split, hard: HardSet = hard) -> Floats:
            return map_scores(hard, hard.dataset(split[0]), split[1])

        halves = [
            np.transpose(list(parallel_map(scores, hard.splits(5, options.splits, half)))) for half in HALVES
        ]
        line(
            name,
            features,
            *(percent(half[0]) for half in halves),
            *(f"{row.mean():.3f}" for row in halves[0][1:]),
        )


def report_marks(options: Namespace) -> None:
    columns = (f"Mean recall, %: {half}" for half in HALVES)
    heading(
        "One mark on each labelled photo, `deep`", "Set", "Mark", *columns, "Other maps: peak, %", "Pixel AUC"
    )
    for name, kind in itertools.product(MASKED, (None, "click", "box")):
        hard = hard_set(options.data, name, "deep")

        def recall(split: Split, hard: HardSet = hard, kind: str | None = kind) -> float:
            return hard.recall(_marked(hard, split[0], kind), split[1])

        recalls = [list(parallel_map(recall, hard.splits(5, options.splits, half))) for half in HALVES]
        splits = hard.splits(5, options.splits)
        peaks, aucs, _ = np.transpose(
            [map_scores(hard, _marked(hard, train, kind), test) for train, test in splits]
        )
        line(name, kind or "none", *map(percent, recalls), percent(peaks), f"{aucs.mean():.3f}")


def _marked(hard: HardSet, train: Ints, kind: str | None) -> Dataset:
    dataset, known, photos = hard.dataset(train), truths(hard), hard.photos
    spots = {row: known[row].spots[kind] for row in train.tolist() if kind and row in known}
    marks = {
        int(photos.ids[row]): (Object(int(photos.classes[row]), x, y, True, width, height),)
        for row, (x, y, width, height) in spots.items()
    }
    return replace(dataset, state=replace(dataset.state, objects=marks))
