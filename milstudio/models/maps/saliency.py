"""The part of a model that draws maps, whichever method sorts."""

from __future__ import annotations

import copy
import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from milstudio import features, learners
from milstudio.arrays import Floats, unit_length
from milstudio.features import Analysis, Parts, Regions
from milstudio.learners import Bag, Mark
from milstudio.models.dataset import Dataset
from milstudio.models.maps.maps import Maps, Painter, Painting
from milstudio.models.maps.witness_maps import WitnessMaps, region_merit
from milstudio.models.sorting.bags import region_bags, unpacked
from milstudio.models.sorting.fitting import Fitted, fit
from milstudio.project import Object, Settings
from milstudio.store import Frames

_MOST_OTHERS = 32  # photos without a class, against which a mark for it is checked
_BOXED = 0.9  # of a region, inside the box of its class. The ground in a box reaches beyond it.
_SAME_REGION = 0.8  # the cosine from which a marked region is taken for one that those photos hold


@dataclass(frozen=True, eq=False)
class SaliencyModel:
    """The learners that draw a dataset's saliency maps.

    ConMIL on the regions outlines large objects, and WitnessMIL's detectors find small ones. Each class is
    learned against the rest, when its map is first asked for.
    """

    dataset: Dataset
    fitted: Fitted[learners.ConMIL]  # it holds the examples' bags, and no class
    witnesses: WitnessMaps | None
    _classes: dict[int, learners.ConMIL] = field(default_factory=dict)

    @classmethod
    def fit(cls, dataset: Dataset, before: SaliencyModel | None = None) -> SaliencyModel:
        """Prepare the learners for a dataset's examples. An earlier model, `before`, only saves work."""
        settings, presets, known = dataset.settings, dataset.settings.features.feature_set.presets, None
        learner = learners.ConMIL(settings.order, gamma=presets.saliency_gamma, scale=None)
        if before and _basis(before.dataset) == _basis(dataset):
            if before.dataset.lesson == dataset.lesson:
                return before
            learner, known = before.fitted.learner, before.fitted.frames
        learner = learner.with_marks(_region_marks(dataset), presets.mark_trust)
        bags_of, nothing = functools.partial(_bags, settings), dict.fromkeys(dataset.examples, ())
        witnesses = WitnessMaps(dataset) if settings.finds_parts else None
        return cls(dataset, fit(learner, bags_of, dataset, known, nothing), witnesses)

    def maps(self, analysis: Analysis, marks: Sequence[Object] = ()) -> Maps:
        """Return a photo's maps. Where its own `marks` lie, they overrule the learners."""
        parts, settings, frames = analysis.parts, self.dataset.settings, Frames.of({0: analysis.regions})

        def paint(class_id: int, painter: Painter) -> Painting:
            corrections, learner = (
                [mark for mark in marks if mark.class_id == class_id],
                self.learner(class_id),
            )
            by_part = _part_probabilities(learner, self._bag(frames), analysis, settings)
            for mark in corrections:
                by_part[np.isin(parts.region_of, _marked_regions(mark, parts))] = mark.present
            painting = Painting(values := parts.paint(by_part), 1.0)
            blended = painter is Painter.BOTH and settings.shows_object
            if self.witnesses and (blended or painter is Painter.WITNESS):
                merit = region_merit(learner, self.dataset, self.fitted.photos) if blended else None
                inner = self.witnesses.paint(class_id, analysis, frames, values[parts.window], merit)
                painting = inner._replace(values=values, chances=(chances := np.zeros_like(values)))
                values[parts.window], chances[parts.window] = inner.values, inner.chances
            for mark in corrections:
                values[features.selected_pixels(mark.spot, analysis)] = mark.present
            return painting

        return Maps(parts, {*self.dataset.class_ids} - {self.dataset.background}, paint)

    def learner(self, class_id: int) -> learners.ConMIL:
        """Return a ConMIL of this one class. Its p(x) is the one that a fit to all the classes gives."""
        if class_id not in self._classes:
            empty, examples = self.fitted.learner, self.dataset.examples
            labels = [(class_id,) * (class_id in examples[photo]) for photo in self.fitted.photos]
            learner = copy.copy(empty).revise(range(len(labels)), empty.training_.bags, labels, True)
            self._classes[class_id] = learner
        return self._classes[class_id]

    def similar_regions(self, regions: Regions, region: int, count: int) -> list[learners.Exhibit]:
        """Return the `count` regions of the examples that are most like one region of a photo.

        The bag of each result is an index into `fitted.photos`.
        """
        return learners.nearest_instances(
            self.fitted.learner, self._bag(Frames.of({0: regions})), region, count
        )

    def _bag(self, frames: Frames) -> Bag:
        return unpacked(_bags(self.dataset.settings, frames), [None])[0]


def _bags(settings: Settings, frames: Frames) -> learners.Packed:
    """Return a bag of each photo's regions, without the whole photo, which would blur the map.

    They are weighted by objectness only for maps of the object alone. The paper weights no region.
    """
    return region_bags(frames, "objectness" if settings.shows_object else None)


def _part_probabilities(learner: learners.ConMIL, bag: Bag, analysis: Analysis, settings: Settings) -> Floats:
    """Return the probability of the learner's one class for each part of a photo, with shape (parts,).

    As published, a part has its region's probability. Otherwise it is rated by the mean of its own features
    and its region's.
    """
    region_of = analysis.parts.region_of
    if settings.published:
        return learner.predict_instances([bag])[0][region_of, 0].astype(np.float32)
    mixed: Floats = (analysis.parts.features + bag.instances[region_of]) / 2
    mixed = unit_length(mixed) if settings.features.feature_set.backbone else mixed
    return learner.predict_instances([mixed], within=[bag])[0][:, 0].astype(np.float32)


def _region_marks(dataset: Dataset) -> Iterator[Mark]:
    """Yield a mark for ConMIL on each region that one of the dataset's marks selects.

    A mark on a spot must not claim the whole leaf. So a mark for a class skips a region that photos without
    the class hold too.
    """

    @functools.cache
    def others(class_id: int) -> Floats:
        lacking = [photo for photo, ids in dataset.examples.items() if class_id not in ids]
        lacking.sort(key=lambda photo: dataset.background not in dataset.examples[photo])
        frames = dataset.frames.only(lacking[:_MOST_OTHERS] if dataset.settings.finds_parts else ())
        return (
            region_bags(frames).instances
            if frames
            else np.zeros((1, dataset.settings.features.feature_set.width))
        )

    for photo, marks in dataset.marks.items():
        analysis = dataset.analysis(photo)
        for mark in marks:
            for vector in analysis.regions.features[_marked_regions(mark, analysis.parts)]:
                if (
                    not mark.present
                    or (others(mark.class_id) @ vector.astype(np.float32)).max() < _SAME_REGION
                ):
                    yield Mark(vector, mark.class_id, mark.present)


def _marked_regions(mark: Object, parts: Parts) -> list[int]:
    """Return the region under a point mark, or the regions that lie in a box mark."""
    if not (mark.width or mark.height):
        return [] if (region := parts.region_at(mark.x, mark.y)) is None else [region]
    least = _BOXED if mark.present else 0.5
    return np.flatnonzero(parts.region_means(mark.spot.covers(parts.map.shape)) > least).tolist()


def _basis(dataset: Dataset) -> tuple[object, ...]:
    """Return what must stay equal for ConMIL to be updated rather than fitted afresh."""
    settings = dataset.settings
    return dataset.frames.table, settings.focus, settings.order, settings.published
