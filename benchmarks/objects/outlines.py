"""How well outlines match true masks, from photo labels, with marks, and from boxed photos."""

import itertools
import tempfile
from argparse import Namespace
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from scipy import ndimage

from benchmarks.common import heading, line, photo_set
from benchmarks.objects.leaves import compose
from benchmarks.objects.sets import with_objects
from benchmarks.small_objects.sets import HALVES, HardSet, with_groups
from milstudio import read_photo
from milstudio.arrays import Bools, Floats
from milstudio.features import Spot
from milstudio.models import PhotoModel
from milstudio.models.objects import Finder
from milstudio.project import Object, edits

BACKGROUNDS = {"tiles": "free", "bottles": "good", "leaves": "healthy", "msrc": ""}
WAYS = ("labels", "labels and a click", "labels and a box", "boxes")
_MOST_TESTED = 60  # photos of each split
_LEAST_PIECE = 0.05  # of a mask's largest piece, for a person to box another


def boxes_of(mask: Bools, class_id: int) -> list[Object]:
    """The largest piece first."""
    pieces, _ = ndimage.label(mask, np.ones((3, 3)))
    sizes, places, (height, width) = np.bincount(pieces.ravel())[1:], ndimage.find_objects(pieces), mask.shape
    kept = [places[number] for number in np.argsort(-sizes) if sizes[number] >= _LEAST_PIECE * sizes.max()]
    spots = [
        Spot.between(x.start / width, y.start / height, x.stop / width, y.stop / height) for y, x in kept
    ]
    return [Object(class_id, 0, 0).at(spot) for spot in spots]


def click_on(mask: Bools, class_id: int) -> Object:
    y, x = np.unravel_index(ndimage.distance_transform_edt(np.pad(mask, 1))[1:-1, 1:-1].argmax(), mask.shape)
    return Object(class_id, (x + 0.5) / mask.shape[1], (y + 0.5) / mask.shape[0])


def filled(objects: Sequence[Object], shape: tuple[int, ...]) -> Bools:
    """The pixels whose middles an outline holds."""
    mask = np.zeros(shape, bool)
    for one in objects:
        fine = [np.rint(ring * shape[::-1] * 4 - 0.5).astype(np.int32) for ring in one.rings]
        mask |= cv2.fillPoly(np.zeros(np.multiply(shape, 4), np.uint8), fine, (1,))[2::4, 2::4] > 0
    return mask


def measure(hard: HardSet, masks: Mapping[int, Bools], way: str, splits: int, half: str) -> Floats:
    """For each tested photo: the IoU of its true class's outlines, and their area over the true one."""
    classes, measured = dict(zip(hard.photos.ids.tolist(), hard.photos.classes.tolist(), strict=True)), []
    for seed, (train, test) in enumerate(hard.splits(5, splits, half)):
        dataset, given = hard.dataset(train), [key for key in hard.photos.ids[train].tolist() if key in masks]
        state, background = dataset.state.copy(), edits.find_class(dataset.state, BACKGROUNDS[hard.name])
        state.apply(edits.set_background(state, background and background.id))
        if way == "labels and a click":
            state.objects = {key: (click_on(masks[key], classes[key]),) for key in given}
        elif way == "labels and a box":
            state.objects = {key: tuple(boxes_of(masks[key], classes[key])[:1]) for key in given}
        dataset = replace(dataset, state=state)
        if way == "boxes":
            boxed = {
                key: boxes_of(masks[key], classes[key]) if key in masks else () for key in dataset.examples
            }
            dataset = with_objects(dataset, boxed)
        order = np.random.default_rng(seed).permutation(hard.photos.ids[test]).tolist()
        tested = [key for key in order if key in masks][:_MOST_TESTED]
        for key, census in Finder.of(PhotoModel(dataset)).find_all(dataset, tested, lambda k: [classes[k]]):
            true, own = masks[key], [one for one in census.found if one.class_id == classes[key]]
            drawn = filled(own, true.shape)
            measured.append(
                ((drawn & true).sum() / (drawn | true).sum(), sum(o.area for o in own) / true.mean())
            )
    return np.array(measured)


def report_outlines(options: Namespace) -> None:
    heading(
        "Outlines, five photos a class", "Set", "Given", "Median IoU", "Mean IoU", "Median area over true"
    )
    half = {None: HALVES[0], "development": HALVES[1], "unseen": HALVES[2]}[options.half]
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.masked:
            root = Path(scratch) if name == "leaves" else options.data / name
            if name == "leaves":
                compose(root)
            with photo_set(root / "images", options.features) as photos:
                hard, masks = with_groups(name, root, photos, photos.groups), {}
                for photo in photos.whole.state.own_photos():
                    path = root / "masks" / Path(photo.path).with_suffix(".png")
                    if path.exists() and (mask := read_photo(path, None)[..., 0] > 127).any():
                        masks[photo.id] = mask
                for way in itertools.compress(WAYS, [way.split()[-1] in options.given for way in WAYS]):
                    iou, area = measure(hard, masks, way, options.splits, half).T
                    line(name, way, *(f"{v:.2f}" for v in (np.median(iou), iou.mean(), np.median(area))))
