"""The regions of the examples that make up a class, and those most like a region on show."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass

import numpy as np
from PIL import Image

from milstudio import features, learners
from milstudio.arrays import Pixels
from milstudio.errors import PhotoError
from milstudio.features import Regions
from milstudio.models import PhotoModel
from milstudio.store import PhotoStore

_SHOWN = 6
_SIDE = 128


@dataclass(frozen=True, eq=False)
class Crop:
    """A square picture of one region of an example, or of two side by side, with its score."""

    photo: int
    pixels: Pixels
    value: float


@dataclass(frozen=True, eq=False)
class ConceptReasons:
    """Crops of the examples that show why ConMIL lights a region in a class's saliency map."""

    similar: list[Crop]  # the regions most like this one
    strongest: list[Crop]  # the regions likeliest to show the class
    pairs: list[Crop]  # unlike regions that occur together in the class


def concept_reasons(
    model: PhotoModel, store: PhotoStore, photo: int, regions: Regions, region: int, class_id: int
) -> ConceptReasons:
    """Find and crop the examples' regions that explain a class's map at one `region` of `photo`."""
    saliency, dataset = model.saliency, model.dataset
    examples = saliency.fitted.photos

    def crops(exhibits: list[learners.Exhibit]) -> list[Crop]:
        made = []
        for exhibit in exhibits:
            with contextlib.suppress(PhotoError):  # an example has gone since it was learned
                key = examples[exhibit.bag]
                pixels, parts = store.thumbnail(dataset.state.photos[key]), dataset.analysis(key).parts
                squares = [_resized(features.region_crop(pixels, parts, i)) for i in exhibit.instances]
                made.append(Crop(key, np.hstack(squares), exhibit.value))
        return made

    similar = [
        exhibit
        for exhibit in saliency.similar_regions(regions, region, _SHOWN + 1)
        if examples[exhibit.bag] != photo
    ]
    return ConceptReasons(
        similar=crops(similar[:_SHOWN]),
        strongest=crops(learners.strongest_instances(saliency.learner(class_id), 0, _SHOWN)),
        pairs=crops(learners.concurrent_pairs(saliency.learner(class_id), 0, _SHOWN // 2)),
    )


def _resized(square: Pixels) -> Pixels:
    return np.asarray(Image.fromarray(square).resize((_SIDE, _SIDE), Image.Resampling.BICUBIC))
