"""The part of a model that draws maps: a ConMIL, whichever learner sorts."""

from __future__ import annotations

from dataclasses import dataclass

from milstudio import learners
from milstudio.arrays import Floats
from milstudio.features import Analysis, Regions
from milstudio.learners import Mark
from milstudio.models.dataset import Dataset
from milstudio.models.fitting import Fitted, fit
from milstudio.models.photo_bags import part_instances, saliency_bag, saliency_learner
from milstudio.project import Settings


@dataclass(frozen=True)
class PlacedMark:
    """A mark, with the region that its point lies in."""

    photo: int
    region: int
    class_id: int
    present: bool


@dataclass(frozen=True, eq=False)
class SaliencyModel:
    """Never changed."""

    settings: Settings
    fitted: Fitted[learners.ConMIL]
    marks: tuple[PlacedMark, ...]

    @classmethod
    def fit(cls, dataset: Dataset, before: SaliencyModel | None = None) -> SaliencyModel:
        settings, marks = dataset.settings, _placed_marks(dataset)
        earlier = before.fitted if before and _bearing(before.settings) == _bearing(settings) else None
        if before and earlier and earlier.knows(dataset) and before.marks == marks:
            return before
        learner = (earlier.learner if earlier else saliency_learner(settings)).with_marks(
            Mark(dataset.regions[mark.photo].features[mark.region], mark.class_id, mark.present)
            for mark in marks
        )
        fitted = fit(learner, lambda key: saliency_bag(dataset.regions[key], settings), dataset, earlier)
        return cls(settings, fitted, marks)

    def part_probabilities(self, analysis: Analysis, photo: int | None) -> dict[int, Floats]:
        """For each class, the probability of each part. On its own `photo`, a mark has the last word."""
        learner, within = self.fitted.learner, saliency_bag(analysis.regions, self.settings)
        (values,) = learner.predict_instances([part_instances(analysis, self.settings)], within=[within])
        maps = dict(zip(learner.classes_.tolist(), values.T, strict=True))
        for mark in self.marks:
            if mark.photo == photo and mark.class_id in maps:
                maps[mark.class_id][analysis.parts.region_of == mark.region] = mark.present
        return maps

    def similar_regions(self, regions: Regions, region: int, count: int) -> list[learners.Find]:
        """The regions of the examples that are most like one region. A find's bag indexes `fitted.photos`."""
        return learners.nearest_instances(
            self.fitted.learner, saliency_bag(regions, self.settings), region, count
        )

    def strongest_regions(self, class_id: int, count: int) -> list[learners.Find]:
        return learners.strongest_instances(self.fitted.learner, self._column(class_id), count)

    def concurrent_regions(self, class_id: int, count: int) -> list[learners.Find]:
        return learners.concurrent_pairs(self.fitted.learner, self._column(class_id), count)

    def _column(self, class_id: int) -> int:
        return int(self.fitted.learner.classes_.tolist().index(class_id))


def _placed_marks(dataset: Dataset) -> tuple[PlacedMark, ...]:
    return tuple(
        PlacedMark(photo, region, mark.class_id, mark.present)
        for photo, marks in dataset.marks.items()
        for parts in [dataset.analysis(photo).parts]
        for mark in marks
        if (region := parts.region_at(mark.x, mark.y)) is not None
    )


def _bearing(settings: Settings) -> tuple[object, ...]:
    """The settings that bear on maps."""
    return settings.features, settings.focus, settings.order, settings.multi_label
