"""How much of a photo the part that decides its class covers."""

from collections import defaultdict

import numpy as np

from milstudio.models.dataset import scrambled
from milstudio.models.photo_model import PhotoModel
from milstudio.work import tracked

#: Parts that cover less of their photos are seen better by finer features.
SMALL_PART = 0.12
_CLASSES, _PHOTOS_EACH = 8, 4


def deciding_share(model: PhotoModel) -> float | None:
    """Return the median share of a photo that its own class's map lights up, over some examples.

    It is None if no class has anything to show.
    """
    dataset, by_class = model.dataset, defaultdict(list)
    for photo in sorted(dataset.examples, key=scrambled):
        for key in dataset.examples[photo]:
            if dataset.state.classes[key].has_objects:
                by_class[key].append(photo)
    chosen = [(photo, key) for key in list(by_class)[:_CLASSES] for photo in by_class[key][:_PHOTOS_EACH]]
    maps = (model.maps(dataset.analysis(photo), photo).draw(key) for photo, key in tracked(chosen))
    shares = [np.mean(values > values.max() / 2) for values in maps if values.any()]
    return float(np.median(shares)) if shares else None
