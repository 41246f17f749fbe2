"""Predict the same photos again and again, doing only the work that a change calls for."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from milstudio.features import MANY_PHOTOS, Regions
from milstudio.memory import release_memory
from milstudio.models.photo_model import BLOCK, AnyClassifier, PhotoModel
from milstudio.models.predictions.table import Batch
from milstudio.models.sorting.whole import PhotoBlock
from milstudio.parallel import parallel_map

_RELEASE_EVERY = 16  # blocks; the kernels that they outgrow are too small to be used again


@dataclass(eq=False)
class _Slot:
    photos: list[int]
    block: PhotoBlock
    sent: tuple[AnyClassifier, int] | None = None  # whose predictions were last yielded, and in which epoch


class PredictionCache:
    """One thread may call `predict_all` while another calls `predict_first`.

    Both leave out the photos that the model's classifier has predicted before. A caller that has
    lost such predictions asks with a new `epoch`.
    """

    def __init__(self) -> None:
        self._slots: tuple[_Slot, ...] = ()  # those that have waited longest first
        self._last: AnyClassifier | None = None

    def predict_first(self, model: PhotoModel, photos: Iterable[int], epoch: int = 0) -> Batch | None:
        """A few photos, quickly."""
        classifier, regions = model.classifier, model.dataset.regions
        wanted, found, tables = {photo for photo in photos if photo in regions}, [], []
        for slot in self._slots:
            if not wanted.isdisjoint(slot.photos) and _is_valid(slot, regions):
                rows = [row for row, photo in enumerate(slot.photos) if photo in wanted]
                wanted.difference_update(slot.photos)
                if slot.sent != (classifier, epoch):
                    found += [slot.photos[row] for row in rows]
                    tables.append(classifier.block_scores(slot.block, np.array(rows)))
        if wanted:
            found += wanted
            tables.append(classifier.scores([regions[photo] for photo in wanted]))
        return model.batch(found, np.concatenate(tables)) if found else None

    def predict_all(
        self, model: PhotoModel, regions: Mapping[int, Regions], epoch: int = 0
    ) -> Iterator[Batch]:
        """If it is stopped early, the next call goes on with the photos that have waited longest."""
        classifier = model.classifier
        if self._last and not self._last.suits(model.dataset.settings):
            self._slots = ()
            release_memory()
        self._enrol(regions)
        self._last = classifier
        stale = [slot for slot in self._slots if slot.sent != (classifier, epoch)]
        tables = parallel_map(lambda slot: classifier.block_scores(slot.block), stale)
        for done, (slot, scores) in enumerate(zip(stale, tables, strict=True), 1):
            yield model.batch(slot.photos, scores)
            slot.sent = classifier, epoch
            self._slots = (*(other for other in self._slots if other is not slot), slot)
            if done % _RELEASE_EVERY == 0:
                release_memory()

    def _enrol(self, regions: Mapping[int, Regions]) -> None:
        """Give each photo a slot. Small slots are dissolved as they add up, to keep blocks full."""
        kept = [slot for slot in self._slots if _is_valid(slot, regions)]
        small = [slot for slot in kept if len(slot.photos) < BLOCK // 2]
        if len(small) > 8:
            kept = [slot for slot in kept if slot not in small]
        placed = {photo for slot in kept for photo in slot.photos}
        new = [photo for photo in regions if photo not in placed]
        size = BLOCK if len(new) > 2 * BLOCK else BLOCK // 2  # two cores share even a small folder
        runs = (new[start : start + size] for start in range(0, len(new), size))
        lean = len(regions) > MANY_PHOTOS
        added = (_Slot(run, PhotoBlock([regions[photo] for photo in run], lean=lean)) for run in runs)
        self._slots = (*kept, *added)


def _is_valid(slot: _Slot, regions: Mapping[int, Regions]) -> bool:
    return all(map(operator.is_, map(regions.get, slot.photos), slot.block.regions))
