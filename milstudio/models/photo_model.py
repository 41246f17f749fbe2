"""The one way from labelled photos to predictions, reasons and maps."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from milstudio.arrays import Bools, Floats
from milstudio.features import Analysis, Regions
from milstudio.models.classifier import Classifier
from milstudio.models.dataset import Dataset
from milstudio.models.maps import Maps
from milstudio.models.part_classifier import PartClassifier
from milstudio.models.predictions import FEWEST_CLASSES, Batch, Predictions
from milstudio.models.reasons import Reasons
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
        self._classifier = self._classifier or self._fit_classifier(None, quickly=False)
        return self._classifier

    @property
    def saliency(self) -> SaliencyModel:
        self._saliency = self._saliency or self._fit_saliency(None)
        return self._saliency

    def learn_sorting(self, before: PhotoModel | None = None, *, quickly: bool = False) -> Self:
        """`quickly` may keep what one label barely moves. A model that updates such a one settles it."""
        self._classifier = self._classifier or self._fit_classifier(before, quickly=quickly)
        return self

    def learn_maps(self, before: PhotoModel | None = None) -> Self:
        self._saliency = self._saliency or self._fit_saliency(before)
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
        scores[taught] = self.classifier.held_out_scores(ids[taught].tolist())
        judged[taught] = self.classifier.can_hold_out(ids[taught].tolist())
        scores[~taught] = self._scores([self.dataset.regions[photo] for photo in ids[~taught].tolist()])
        return self.classifier.probabilities(scores), judged

    def explain(self, photo: int, regions: Regions) -> Reasons:
        return self.classifier.explain(photo, regions)

    def maps(self, analysis: Analysis, photo: int | None = None) -> Maps:
        """Of each class but the background. Name a `photo` of the dataset, so that its marks count."""
        return self.saliency.maps(analysis, self.dataset.marks.get(photo or 0, ()))

    def batch(self, photos: Sequence[int], scores: Floats) -> Batch:
        """Predictions from the classifier's scores."""
        classifier = self.classifier
        return Batch(
            photos,
            self.class_ids,
            classifier.probabilities(scores),
            classifier.calibration.strangeness(scores),
        )

    def _fit_classifier(self, before: PhotoModel | None, *, quickly: bool) -> Classifier:
        kind = PartClassifier if self.dataset.settings.features.feature_set.has_cells else Classifier
        return kind.fit(self.dataset, before._classifier if before else None, quickly=quickly)

    def _fit_saliency(self, before: PhotoModel | None) -> SaliencyModel:
        found = self._classifier.view.detectors if isinstance(self._classifier, PartClassifier) else None
        return SaliencyModel.fit(self.dataset, before._saliency if before else None, found)

    def _scores(self, regions: Sequence[Regions]) -> Floats:
        runs = [regions[start : start + BLOCK] for start in range(0, len(regions), BLOCK)]
        return np.concatenate(
            [np.empty((0, len(self.class_ids))), *parallel_map(self.classifier.scores, runs)]
        )
