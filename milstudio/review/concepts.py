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
    photo: int
    pixels: Pixels
    value: float


@dataclass(frozen=True, eq=False)
class ConceptReasons:
    """Why ConMIL lights a region."""

    similar: list[Crop]
    strongest: list[Crop]
    pairs: list[Crop]


def concept_reasons(
    model: PhotoModel, store: PhotoStore, photo: int, regions: Regions, region: int, class_id: int
) -> ConceptReasons:
    saliency, dataset = model.saliency, model.dataset
    examples = saliency.fitted.photos

    def crops(finds: list[learners.Find]) -> list[Crop]:
        made = []
        for find in finds:
            with contextlib.suppress(PhotoError):  # an example has gone since it was learned
                key = examples[find.bag]
                pixels, parts = store.thumbnail(dataset.state.photos[key]), dataset.analysis(key).parts
                squares = [_resized(features.region_crop(pixels, parts, i)) for i in find.instances]
                made.append(Crop(key, np.hstack(squares), find.value))
        return made

    similar = [
        find for find in saliency.similar_regions(regions, region, _SHOWN + 1) if examples[find.bag] != photo
    ]
    return ConceptReasons(
        similar=crops(similar[:_SHOWN]),
        strongest=crops(saliency.strongest_regions(class_id, _SHOWN)),
        pairs=crops(saliency.concurrent_regions(class_id, _SHOWN // 2)),
    )


def _resized(square: Pixels) -> Pixels:
    return np.asarray(Image.fromarray(square).resize((_SIDE, _SIDE), Image.Resampling.BICUBIC))
