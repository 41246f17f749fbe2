"""The one way from labelled photos to predictions, reasons and maps."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from milstudio import learners
from milstudio.arrays import Bools, Floats
from milstudio.features import Analysis, Regions
from milstudio.models.classifier import Classifier, Reasons
from milstudio.models.dataset import Dataset
from milstudio.models.maps import Maps
from milstudio.models.predictions import FEWEST_CLASSES, Batch, Predictions
from milstudio.models.saliency import SaliencyModel
from milstudio.parallel import parallel_map

BLOCK = 256  # photos that are scored at a time


class PhotoModel:
    """What one dataset teaches. For any thread.

    Sorting and maps are each learned when first needed. To update an earlier model instead, which
    is quicker and gives the same, call `learn_sorting` or `learn_maps` with it first.
    """

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        # No lock: two threads that learn at once get equal results, and neither waits for the other.
        self._classifier: Classifier | None = None
        self._saliency: SaliencyModel | None = None

    @property
    def revision(self) -> int:
        return self.dataset.revision

    @property
    def class_ids(self) -> tuple[int, ...]:
        return self.dataset.class_ids

    @property
    def can_sort(self) -> bool:
        return len(self.class_ids) >= FEWEST_CLASSES

    @property
    def classifier(self) -> Classifier:
        self._classifier = self._classifier or Classifier.fit(self.dataset)
        return self._classifier

    @property
    def saliency(self) -> SaliencyModel:
        self._saliency = self._saliency or SaliencyModel.fit(self.dataset)
        return self._saliency

    def learn_sorting(self, before: PhotoModel | None = None) -> Self:
        self._classifier = self._classifier or Classifier.fit(
            self.dataset, before._classifier if before else None
        )
        return self

    def learn_maps(self, before: PhotoModel | None = None) -> Self:
        self._saliency = self._saliency or SaliencyModel.fit(
            self.dataset, before._saliency if before else None
        )
        return self

    def predict(self, regions: Mapping[int, Regions] | None = None) -> Predictions:
        """Of the dataset's photos or of others, on all cores. Empty while there are too few classes."""
        regions = self.dataset.regions if regions is None else regions
        predictions = Predictions(self.dataset.state)
        if self.can_sort:
            predictions.update(self.batch(list(regions), self._scores(list(regions.values()))))
        return predictions

    def held_out(self, photos: Sequence[int]) -> tuple[Floats, Bools]:
        """The probabilities of labelled photos by the other labels, and whether those can say anything."""
        taught = np.array([photo in self.dataset.examples for photo in photos], bool)
        ids = np.array(photos, int)
        scores, judged = np.empty((len(ids), len(self.class_ids))), np.ones(len(ids), bool)
        scores[taught], judged[taught] = self.classifier.held_out_scores(ids[taught].tolist())
        scores[~taught] = self._scores([self.dataset.regions[photo] for photo in ids[~taught].tolist()])
        return self.classifier.calibration.probabilities(scores), judged

    def explain(self, photo: int, regions: Regions) -> Reasons:
        return self.classifier.explain(photo, regions)

    def maps(self, analysis: Analysis, photo: int | None = None) -> Maps:
        """Where each class is. Name the `photo` if it is the dataset's, so that its marks count."""
        return Maps(analysis.parts, self.saliency.part_probabilities(analysis, photo))

    def batch(
        self, photos: Sequence[int], scores: Floats, calibration: learners.Calibration | None = None
    ) -> Batch:
        """Predictions from the classifier's scores."""
        calibration = calibration or self.classifier.calibration
        return Batch(
            photos, self.class_ids, calibration.probabilities(scores), calibration.strangeness(scores)
        )

    def _scores(self, regions: Sequence[Regions]) -> Floats:
        runs = [regions[start : start + BLOCK] for start in range(0, len(regions), BLOCK)]
        return np.concatenate(
            [np.empty((0, len(self.class_ids))), *parallel_map(self.classifier.scores, runs)]
        )
