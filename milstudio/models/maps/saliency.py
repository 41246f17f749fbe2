"""The part of a model that draws maps: a ConMIL, whichever learner sorts."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from milstudio import features, learners
from milstudio.arrays import Bools, Floats
from milstudio.features import Analysis, Parts, Regions
from milstudio.learners import Mark
from milstudio.models.dataset import Dataset
from milstudio.models.maps.detection import detector_search
from milstudio.models.maps.maps import Maps
from milstudio.models.maps.witness_maps import FineMap, learn_fine_maps, region_merit
from milstudio.models.sorting.bags import part_instances, saliency_bag, saliency_learner
from milstudio.models.sorting.fitting import Fitted, fit
from milstudio.project import RegionMark, Settings

_MOST_KEPT = 32  # classes that were learned on demand


class _Learned(NamedTuple):
    """What draws one class."""

    learner: learners.ConMIL
    column: int
    fine: FineMap | None


@dataclass(frozen=True, eq=False)
class SaliencyModel:
    """A ConMIL on the regions outlines large objects. With cells, its detectors find small ones.

    Of many classes, each is learned when its map is first asked for.
    """

    dataset: Dataset
    fitted: Fitted[learners.ConMIL]
    search: learners.Search | None
    detectors: learners.Detectors | None
    learned: dict[int, _Learned]

    @classmethod
    def fit(
        cls,
        dataset: Dataset,
        before: SaliencyModel | None = None,
        detectors: learners.Detectors | None = None,
    ) -> SaliencyModel:
        """Both `before` and the classifier's `detectors` only save work."""
        settings, feature_set = dataset.settings, dataset.settings.features.feature_set
        learner, earlier = saliency_learner(settings, len(dataset.class_ids)), None
        if before and (type(before.fitted.learner), _bearing(before.settings)) == (
            type(learner),
            _bearing(settings),
        ):
            learner, earlier, last = before.fitted.learner, before.fitted, before.dataset
            if (last.marks, last.background) == (dataset.marks, dataset.background) and earlier.knows(
                dataset
            ):
                return before
        learner = learner.with_marks(_region_marks(dataset), feature_set.presets.mark_trust)
        fitted = fit(learner, lambda key: saliency_bag(dataset.regions[key], settings), dataset, earlier)
        lazy, known = (
            isinstance(learner, learners.OnDemandConMIL),
            [detectors, before.detectors if before else None],
        )
        search = detector_search(dataset, fitted.groups) if feature_set.cells else None
        detectors = learners.Detectors.fit(search.only() if lazy else search, known) if search else None
        if lazy:
            return cls(dataset, fitted, search, detectors, {})
        fine = learn_fine_maps(dataset, detectors, fitted) if detectors else {}
        learned = {key: _Learned(fitted.learner, q, fine.get(key)) for q, key in enumerate(dataset.class_ids)}
        return cls(dataset, fitted, search, detectors, learned)

    @property
    def settings(self) -> Settings:
        return self.dataset.settings

    def maps(self, analysis: Analysis, marks: Sequence[RegionMark] = ()) -> Maps:
        """The photo's own `marks` have the last word."""
        parts, cells, shared = analysis.parts, analysis.regions.cells, self.fitted.learner
        within, every = saliency_bag(analysis.regions, self.settings), self.dataset.class_ids
        class_ids = dict.fromkeys(key for key in every if key != self.dataset.background)
        instances = self.detectors.space.instances(cells) if self.detectors and cells else None

        @functools.lru_cache(maxsize=1)
        def coarse(learner: learners.ConMIL) -> Floats:
            (table,) = learner.predict_instances([part_instances(analysis, self.settings)], within=[within])
            return table.astype(np.float32)

        def paint(class_id: int) -> Floats:
            corrections = [mark for mark in marks if mark.class_id == class_id]
            learner, column, fine = self._of(class_id)
            by_part = coarse(learner)[:, column].copy()
            for mark in corrections:
                by_part[np.isin(parts.region_of, _marked_regions(mark, parts))] = mark.present
            values, window = parts.paint(by_part), parts.window
            if fine and instances and cells and parts.superpixels and self.settings.shows_object:
                merit = region_merit(learner, column, self._fair)
                values[window] = fine.paint(values[window], merit, instances, cells, parts.superpixels)
            for mark in corrections:
                values[features.selected_pixels(mark.spot, analysis)] = mark.present
            return values

        def strength(class_id: int) -> float:
            learner, column, fine = self._of(class_id)
            presence = fine.presence(fine.responses(instances)) if fine and instances else 0
            return float(coarse(learner)[:, column].max()) + presence

        def strengths() -> dict[int, float]:
            if not isinstance(shared, learners.OnDemandConMIL):
                return {key: strength(key) for key in class_ids}
            rough = zip(every, shared.resemblance(within).tolist(), strict=True)
            return {key: value for key, value in rough if key in class_ids}

        return Maps(parts, class_ids, paint, strengths)

    def similar_regions(self, regions: Regions, region: int, count: int) -> list[learners.Find]:
        """The regions of the examples that are most like one region. A find's bag indexes `fitted.photos`."""
        return learners.nearest_instances(
            self.fitted.learner, saliency_bag(regions, self.settings), region, count
        )

    def strongest_regions(self, class_id: int, count: int) -> list[learners.Find]:
        return learners.strongest_instances(*self._of(class_id)[:2], count)

    def concurrent_regions(self, class_id: int, count: int) -> list[learners.Find]:
        return learners.concurrent_pairs(*self._of(class_id)[:2], count)

    def _of(self, class_id: int) -> _Learned:
        if found := self.learned.get(class_id):
            return found
        shared, fine = self.fitted.learner, None
        assert isinstance(shared, learners.OnDemandConMIL)
        if self.search:
            detectors = learners.Detectors.fit(self.search.only(class_id), [self.detectors])
            fine = learn_fine_maps(self.dataset, detectors, self.fitted)[class_id]
        if len(self.learned) >= _MOST_KEPT:
            self.learned.clear()
        return self.learned.setdefault(class_id, _Learned(shared.for_class(class_id), 0, fine))

    @functools.cached_property
    def _fair(self) -> Bools:
        """The examples that can be held out. A mark for a class never is, and so neither is its photo."""
        pointed = [
            any(mark.present for mark in self.dataset.marks.get(photo, ())) for photo in self.fitted.photos
        ]
        return self.fitted.learner.training_.supported & ~np.array(pointed)


def _region_marks(dataset: Dataset) -> Iterator[Mark]:
    for photo, marks in dataset.marks.items():
        parts, regions = dataset.analysis(photo).parts, dataset.regions[photo]
        for mark in marks:
            for region in _marked_regions(mark, parts):
                yield Mark(regions.features[region], mark.class_id, mark.present)


def _marked_regions(mark: RegionMark, parts: Parts) -> list[int]:
    """The region under a point, or those that lie mostly in a box."""
    if not (mark.width or mark.height):
        return [] if (region := parts.region_at(mark.x, mark.y)) is None else [region]
    return np.flatnonzero(parts.region_means(mark.spot.covers(parts.map.shape)) > 0.5).tolist()


def _bearing(settings: Settings) -> tuple[object, ...]:
    """The settings that bear on maps."""
    return settings.features, settings.focus, settings.order, settings.multi_label
