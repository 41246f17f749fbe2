"""The one way from labelled photos to predictions, reasons and maps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

from milstudio.features import Analysis, Regions
from milstudio.models import objects
from milstudio.models.dataset import Dataset
from milstudio.models.maps.maps import Maps, Painter
from milstudio.models.maps.saliency import SaliencyModel
from milstudio.models.predictions.table import FEWEST_CLASSES, Predictions
from milstudio.models.sorting.reasons import Reasons
from milstudio.models.sorting.sorter import Sorter
from milstudio.models.words.guesses import with_guesses
from milstudio.parallel import parallel_map
from milstudio.store import Frames

UNUSUAL = "unusual"


class PhotoModel:
    """The model that is learned from one dataset. It sorts photos, explains itself and draws maps.

    Any thread may use it. Sorting and maps are each learned when first needed. To update an earlier model
    instead, which is quicker and gives the same, call `learn_sorting` or `learn_maps` with it first.
    """

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        # No lock: two threads that learn at once get equal results, and neither waits for the other.
        self._sorter: Sorter | None = None
        self._saliency: SaliencyModel | None = None
        self._mapped = False
        self._detector = dataset.evidence.detector if dataset.evidence else None

    @property
    def revision(self) -> int:
        return self.dataset.revision

    @property
    def class_ids(self) -> tuple[int, ...]:
        """The classes that have examples and, with words, those that are known by name only."""
        return self.dataset.known_ids

    @property
    def can_sort(self) -> bool:
        return len(self.class_ids) >= FEWEST_CLASSES or self.dataset.only_background

    @property
    def sorter(self) -> Sorter:
        self._sorter = self._sorter or Sorter.fit(self.dataset)
        return self._sorter

    @property
    def can_map(self) -> bool:
        """Whether the model can draw maps. Reading this learns them.

        It cannot if the classes have only names, and no photo surely shows one.
        """
        return self.learn_maps()._saliency is not None

    @property
    def saliency(self) -> SaliencyModel:
        saliency = self.learn_maps()._saliency
        assert saliency is not None
        return saliency

    @property
    def detector(self) -> objects.Detector | None:
        """The dense detector, or None unless objects are counted and some are stored.

        Reading this learns it.
        """
        self._detector = objects.Detector.fit(self.dataset, self._detector)
        return self._detector

    def knowing(self, detector: objects.Detector | None) -> Self:
        """Take a detector that is already learned, which saves the work if it is this dataset's."""
        self._detector = detector or self._detector
        return self

    def with_evidence(self, photos: Sequence[int]) -> PhotoModel:
        """Return a model whose sorting also weighs what the dense detector sees in these photos.

        If the settings forbid that or there is no detector, the result weighs no such evidence.
        """
        dataset = self.dataset
        if not (dataset.settings.weighs_objects and self.can_sort and (detector := self.detector)):
            return self if dataset.evidence is None else PhotoModel(replace(dataset, evidence=None))
        key = objects.evidence_key(detector, dataset.frames.only(photos))
        if dataset.evidence and dataset.evidence.key == key:
            return self
        seen = objects.Finder(dataset.state, detector, None).weigh(dataset, photos)
        return PhotoModel(replace(dataset, evidence=objects.Evidence(key, seen, detector)))

    @property
    def name_trust(self) -> dict[int, float]:
        """How far the labels bear out each class's name, from 0 to 1. Empty without words."""
        return self.sorter.names.trust if self.sorter.names else {}

    def learn_sorting(self, before: PhotoModel | None = None, *, quickly: bool = False) -> Self:
        """Learn to sort, unless that is done, by updating the model `before` where possible.

        `quickly` may keep the parts that one label barely moves. A later model that updates such a one
        without `quickly` is settled: it equals a fresh fit.
        """
        self._sorter = self._sorter or Sorter.fit(
            self.dataset, before._sorter if before else None, quickly=quickly
        )
        return self

    def learn_maps(self, before: PhotoModel | None = None) -> Self:
        """Learn to draw maps, unless that is done, by updating the model `before` where possible."""
        if not self._mapped:
            dataset, earlier = with_guesses(self.dataset), before._saliency if before else None
            self._saliency, self._mapped = (
                SaliencyModel.fit(dataset, earlier) if dataset.examples else None,
                True,
            )
        return self

    def predict(self, frames: Frames | None = None) -> Predictions:
        """Predict the dataset's photos or other `frames`, on all cores.

        The result is empty while there are too few classes.
        """
        frames = self.dataset.frames if frames is None else frames
        predictions = Predictions(self.dataset.state)
        if self.can_sort and frames:
            for batch in parallel_map(self.sorter.predict, list(frames.blocks())):
                predictions.update(batch)
        return predictions

    def held_out(self, photos: Sequence[int]) -> Predictions:
        """Predict labelled photos, each without the help of its own label or its group's.

        An example is left out if one of its classes has no example outside that group.
        """
        dataset = self.dataset
        predictions = self.predict(dataset.frames.only(p for p in photos if p not in dataset.examples))
        if fair := [p for p in photos if p in dataset.examples and dataset.can_hold_out([p])[0]]:
            predictions.update(self.sorter.held_out(fair))
        return predictions

    def map_name(self, class_id: int) -> str:
        """Return the title of a class's map: its name, or "unusual" if the background is the only class."""
        return UNUSUAL if self.dataset.only_background else self.dataset.state.classes[class_id].name

    def explain(self, photo: int, regions: Regions) -> Reasons:
        """Return a photo's class probabilities, and what they rest on."""
        return self.sorter.explain(Frames.of({photo: regions}))

    def maps(self, analysis: Analysis, photo: int | None = None) -> Maps:
        """Return a photo's saliency maps, one for each class but the background.

        Name a `photo` of the dataset for its marks to count. A background that is the only class has the map
        of what is unusual.
        """
        if self.dataset.only_background and (ordinary := self.sorter.ordinary):
            return Maps(analysis.parts, self.class_ids, lambda *_: ordinary.paint(analysis), Painter.DISTANCE)
        if not self.can_map:
            return Maps.dark(analysis.parts)
        return self.saliency.maps(analysis, self.dataset.marks.get(photo or 0, ()))
