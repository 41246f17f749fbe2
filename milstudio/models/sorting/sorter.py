"""Sort photos by the small part that decides and by the whole, in the shares that the labels ask for."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from milstudio import learners
from milstudio.arrays import Floats, Ints
from milstudio.features import Regions
from milstudio.models.dataset import Dataset
from milstudio.models.maps.detection import preferred_order
from milstudio.models.sorting.bags import sorting_bag
from milstudio.models.sorting.part import PartScores, PartView
from milstudio.models.sorting.whole import Classifier, PhotoBlock, sparse_code

_ABSENT = -1.0  # HSR-MIL's score of a class that explains nothing; all scores are put on its scale
_CONMIL_SCALE = 1 / 3  # the ratio of the two learners' usual slopes
_SLOPES = (16.0, 4.0)  # of the whole and the parts, until the labels say more
_MOST_MIXED = 256  # examples that are held out to weigh the two
_FEW = 40  # examples, which settle as quickly as a screen of photos is scored


@dataclass(frozen=True, eq=False)
class PartClassifier(Classifier):
    """Detectors depend on all the labels. A quick fit keeps the last ones, so that Algorithm 2 applies."""

    background: int | None
    view: PartView
    usual: Mapping[int, float]  # by class: its detector's mean peak in the photos of other classes
    shares: Floats  # of the whole and the parts
    revision: int  # of its dataset

    @classmethod
    def fit(cls, dataset: Dataset, before: Classifier | None = None, *, quickly: bool = False) -> Classifier:
        settings, revision, background = dataset.settings, dataset.revision, dataset.background
        earlier = before if isinstance(before, cls) and before.suits(settings) else None
        whole = cls.fit_whole(dataset, earlier)
        if (
            earlier
            and (earlier.whole, earlier.revision) == (whole, revision)
            and (quickly or earlier.settled)
        ):
            return earlier
        if earlier and quickly and len(whole.photos) > _FEW:
            view = PartView.fit(dataset, whole.groups, earlier.view, keep_detectors=True)
            quick = replace(
                earlier, whole=whole, settled=False, background=background, view=view, revision=revision
            )
            same = (earlier.class_ids, earlier.background) == (dataset.class_ids, background)
            return quick if same else quick._mixed(dataset)
        view = PartView.fit(dataset, whole.groups, earlier.view if earlier else None)
        unmixed = learners.Calibration(1.0, np.zeros(0), exclusive=True)
        return cls(settings, whole, unmixed, True, background, view, {}, np.ones(2), revision)._mixed(dataset)

    def probabilities(self, scores: Floats) -> Floats:
        """With several labels, the background's is the chance that no other class is there."""
        table = self.calibration.probabilities(scores)
        if self.background is not None and self.settings.multi_label:
            column = self.class_ids.index(self.background)
            table[:, column] = np.delete(1 - table, column, axis=1).prod(axis=1)
        return table

    def scores(self, regions: Sequence[Regions]) -> Floats:
        return self._mix(super().scores(regions), self.view.scores(regions))

    def block_scores(self, block: PhotoBlock, rows: Ints | None = None) -> Floats:
        return self._mix(super().block_scores(block, rows), self.view.block_scores(block, rows))

    def held_out_scores(self, photos: Sequence[int]) -> Floats:
        return self._held_out_views(photos) @ self.shares

    def _coefficients(self, held_out: int | None, regions: Regions) -> Counter[int]:
        whole, part = self.shares.tolist()
        code = sparse_code(self.whole, sorting_bag(regions, self.settings), held_out, whole)
        code.update(self.view.coefficients(held_out, regions, part))
        return code

    def _held_out_views(self, photos: Sequence[int]) -> Floats:
        part = self.view.held_out_scores(photos)
        heights = self._heights(part.peaks)
        # A class with one burst has no detector without it, so it must not find itself there.
        training = self.whole.learner.training_
        lone = [len(np.unique(training.groups[column])) == 1 for column in training.members.T]
        heights[training.members[self.whole.rows(photos)] & lone] = 0
        return self._stacked(super().held_out_scores(photos), heights, part.scores)

    def _mix(self, whole: Floats, part: PartScores) -> Floats:
        return self._stacked(whole, self._heights(part.peaks), part.scores) @ self.shares

    def _heights(self, peaks: Floats) -> Floats:
        """By how much each class's peak passes its usual one. A class that has no detector yet gets 0.

        The background's height is the lack of anything that looks like an object.
        """
        heights = np.zeros((len(peaks), len(self.class_ids)))
        for column, key in enumerate(self.class_ids):
            if key in self.usual:
                heights[:, column] = self._peaks_of(key, peaks) - self.usual[key]
        return heights

    def _peaks_of(self, class_id: int, peaks: Floats) -> Floats:
        return (
            -peaks[:, -1] if class_id == self.background else peaks[:, self.view.detectors.classes[class_id]]
        )

    def _stacked(self, whole: Floats, heights: Floats, parts: Floats | None) -> Floats:
        """Shape (photos, classes, 2): the scores of the whole and of the parts."""
        if parts is not None:
            return np.stack([whole, (_ABSENT + heights + parts) / 2], axis=-1)
        whole = (
            _CONMIL_SCALE * (whole - self.whole.learner.calibration_.offsets)
            + learners.RESIDUAL_PRIOR.threshold
        )
        return np.stack([whole, _ABSENT + heights], axis=-1)

    def _mixed(self, dataset: Dataset) -> PartClassifier:
        training, peaks = self.whole.learner.training_, self.view.held_out_peaks(self.whole.photos)
        others, detected = (
            ~training.members | training.members.all(axis=0),
            {*self.view.detectors.classes, self.background},
        )
        usual = {
            key: float(self._peaks_of(key, peaks)[others[:, column]].mean())
            for column, key in enumerate(self.class_ids)
            if key in detected
        }
        order = preferred_order(dataset, self.whole.groups)
        photos = list(itertools.compress(order, self.can_hold_out(order)))[
            : _MOST_MIXED if self.settled else _FEW
        ]
        views = replace(self, usual=usual)._held_out_views(photos)
        members, multi_label = training.members[self.whole.rows(photos)], self.settings.multi_label
        slopes = learners.view_slopes(views, members, _SLOPES)
        shares, prior = slopes / slopes.sum(), learners.RESIDUAL_PRIOR
        prior = prior if multi_label else prior.expecting(float(slopes.sum()))
        calibration = learners.calibrate(views @ shares, members, prior, exclusive=not multi_label)
        return replace(self, usual=usual, shares=shares, calibration=calibration)
