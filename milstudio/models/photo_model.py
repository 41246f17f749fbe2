"""The one way from labelled photos to predictions, reasons and maps."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from milstudio.arrays import Bools, Floats
from milstudio.features import Analysis, Regions
from milstudio.models.dataset import Dataset
from milstudio.models.maps.maps import Maps
from milstudio.models.maps.saliency import SaliencyModel
from milstudio.models.predictions.table import FEWEST_CLASSES, Batch, Predictions
from milstudio.models.sorting.names import WordClassifier
from milstudio.models.sorting.reasons import Reasons
from milstudio.models.sorting.sorter import PartClassifier
from milstudio.models.sorting.whole import Classifier
from milstudio.models.words.guesses import with_guesses
from milstudio.parallel import parallel_map

BLOCK = 256  # photos that are scored at a time
AnyClassifier = Classifier | WordClassifier


class PhotoModel:
    """What one dataset teaches. For any thread.

    Sorting and maps are each learned when first needed. To update an earlier model instead, which
    is quicker and gives the same, call `learn_sorting` or `learn_maps` with it first.
    """

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        # No lock: two threads that learn at once get equal results, and neither waits for the other.
        self._classifier: AnyClassifier | None = None
        self._saliency: SaliencyModel | None = None
        self._mapped = False

    @property
    def revision(self) -> int:
        return self.dataset.revision

    @property
    def class_ids(self) -> tuple[int, ...]:
        """Those with examples and, with words, those that are known by name only."""
        return self.dataset.known_ids

    @property
    def can_sort(self) -> bool:
        return len(self.class_ids) >= FEWEST_CLASSES

    @property
    def classifier(self) -> AnyClassifier:
        self._classifier = self._classifier or self._fit_classifier(None, quickly=False)
        return self._classifier

    @property
    def can_map(self) -> bool:
        """It cannot if there are only names, and no photo surely shows one. Asking learns the maps."""
        return self.learn_maps()._saliency is not None

    @property
    def saliency(self) -> SaliencyModel:
        saliency = self.learn_maps()._saliency
        assert saliency is not None
        return saliency

    @property
    def name_trust(self) -> dict[int, float]:
        """How far the labels bear out each class's name, from 0 to 1. Empty without words."""
        return self.classifier.trust if isinstance(self.classifier, WordClassifier) else {}

    def learn_sorting(self, before: PhotoModel | None = None, *, quickly: bool = False) -> Self:
        """`quickly` may keep what one label barely moves. A model that updates such a one settles it."""
        self._classifier = self._classifier or self._fit_classifier(before, quickly=quickly)
        return self

    def learn_maps(self, before: PhotoModel | None = None) -> Self:
        if not self._mapped:
            self._saliency, self._mapped = self._fit_saliency(before), True
        return self

    def predict(self, regions: Mapping[int, Regions] | None = None) -> Predictions:
        """Of the dataset's photos or of others, on all cores. Empty while there are too few classes."""
        regions = self.dataset.regions if regions is None else regions
        predictions = Predictions(self.dataset.state)
        if self.can_sort and regions:
            predictions.update(self.batch(list(regions), self._scores(list(regions.values()))))
        return predictions

    def held_out(self, photos: Sequence[int]) -> tuple[Floats, Bools]:
        """The probabilities of labelled photos by the other labels, and whether those can say anything."""
        taught = np.array([photo in self.dataset.examples for photo in photos], bool)
        ids = np.array(photos, int)
        held_out, judged = self.classifier.held_out_scores(ids[taught].tolist()), np.ones(len(ids), bool)
        scores = np.empty((len(ids), held_out.shape[1]))
        scores[taught], judged[taught] = held_out, self.classifier.can_hold_out(ids[taught].tolist())
        if not taught.all():
            scores[~taught] = self._scores([self.dataset.regions[photo] for photo in ids[~taught].tolist()])
        return self.classifier.probabilities(scores), judged

    def explain(self, photo: int, regions: Regions) -> Reasons:
        return self.classifier.explain(photo, regions)

    def maps(self, analysis: Analysis, photo: int | None = None) -> Maps:
        """Of each class but the background. Name a `photo` of the dataset, so that its marks count."""
        if not self.can_map:
            return Maps.dark(analysis.parts)
        return self.saliency.maps(analysis, self.dataset.marks.get(photo or 0, ()))

    def batch(self, photos: Sequence[int], scores: Floats) -> Batch:
        """Predictions from the classifier's scores."""
        classifier = self.classifier
        return Batch(
            photos,
            self.class_ids,
            classifier.probabilities(scores),
            classifier.strangeness(scores),
        )

    @property
    def _taught(self) -> Classifier | None:
        """What it has learned to sort by labels alone."""
        return self._classifier.taught if isinstance(self._classifier, WordClassifier) else self._classifier

    def _fit_classifier(self, before: PhotoModel | None, *, quickly: bool) -> AnyClassifier:
        dataset, features = self.dataset, self.dataset.settings.features
        kind = PartClassifier if features.feature_set.cells else Classifier
        fit = functools.partial(
            kind.fit, dataset.without_words, before._taught if before else None, quickly=quickly
        )
        if not features.words:
            return fit()
        earlier = before._classifier if before and isinstance(before._classifier, WordClassifier) else None
        return WordClassifier.fit(dataset, fit() if dataset.examples else None, earlier, quickly=quickly)

    def _fit_saliency(self, before: PhotoModel | None) -> SaliencyModel | None:
        found = self._taught.view.detectors if isinstance(self._taught, PartClassifier) else None
        dataset = with_guesses(self.dataset)
        return (
            SaliencyModel.fit(dataset, before._saliency if before else None, found)
            if dataset.examples
            else None
        )

    def _scores(self, regions: Sequence[Regions]) -> Floats:
        runs = [regions[start : start + BLOCK] for start in range(0, len(regions), BLOCK)]
        return np.concatenate(list(parallel_map(self.classifier.scores, runs)))
