"""The part of a model that sorts photos."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import cast

import numpy as np

from milstudio import learners
from milstudio.arrays import Bools, Floats, Ints
from milstudio.features import Regions
from milstudio.models.dataset import Dataset
from milstudio.models.fitting import Fitted, fit
from milstudio.models.photo_bags import sorting_bag, sorting_learner
from milstudio.project import Settings


@dataclass(frozen=True)
class Evidence:
    photo: int
    class_id: int
    coefficient: float


@dataclass(frozen=True, eq=False)
class Reasons:
    """A photo's class probabilities, and what that very computation rested on."""

    scores: dict[int, float]
    held_out: bool  # it is an example, and was scored without itself and its burst
    alone: bool  # it is an example that cannot be held out, since its class has no other
    evidence: tuple[Evidence, ...] = ()  # of a sparse learner: the examples that rebuild it, largest first
    residuals: dict[int, float] = field(default_factory=dict)  # by class
    graph: Floats | None = None  # (regions, regions)


@dataclass(frozen=True, eq=False)
class Classifier:
    """Never changed. Its scores have a column for each class id, in rising order."""

    settings: Settings
    fitted: Fitted[learners.Learner]

    @classmethod
    def fit(cls, dataset: Dataset, before: Classifier | None = None) -> Classifier:
        settings = dataset.settings
        earlier = before.fitted if before and before.suits(settings) else None
        if before and earlier and earlier.knows(dataset):
            return before
        learner = earlier.learner if earlier else sorting_learner(settings)
        return cls(
            settings, fit(learner, lambda key: sorting_bag(dataset.regions[key], settings), dataset, earlier)
        )

    def suits(self, settings: Settings) -> bool:
        """Whether it can be updated under these settings."""
        return replace(self.settings, focus=settings.focus) == settings

    @property
    def class_ids(self) -> tuple[int, ...]:
        return tuple(self.fitted.learner.classes_.tolist())

    @property
    def calibration(self) -> learners.Calibration:
        return self.fitted.learner.calibration_

    def scores(self, regions: Sequence[Regions]) -> Floats:
        return self.fitted.learner.class_scores([sorting_bag(photo, self.settings) for photo in regions])

    def held_out_scores(self, photos: Sequence[int]) -> tuple[Floats, Bools]:
        """Of examples, each without its burst, and whether its classes have other examples."""
        place = {photo: row for row, photo in enumerate(self.fitted.photos)}
        rows, learner = np.array([place[photo] for photo in photos], int), self.fitted.learner
        return learner.held_out_scores(rows), learner.training_.supported[rows]

    def explain(self, photo: int, regions: Regions) -> Reasons:
        """A learner agrees with any label that it was taught, so an example is held out if it can be."""
        fitted, training = self.fitted, self.fitted.learner.training_
        row = fitted.photos.index(photo) if photo in fitted.photos else None
        held_out = row is not None and bool(training.supported[row])
        alone = row is not None and not held_out
        if not self.settings.learner_kind.sparse:
            scores = self.held_out_scores([photo])[0] if held_out else self.scores([regions])
            return Reasons(self._by_class(self.calibration.probabilities(scores)[0]), held_out, alone)
        learner, bag = cast("learners.HSRMIL", fitted.learner), sorting_bag(regions, self.settings)
        code, residuals = learner.explain(bag, training.groups != training.groups[row] if held_out else None)
        used = [i for i in np.argsort(-code).tolist() if code[i] > 0]
        return Reasons(
            self._by_class(self.calibration.probabilities(-residuals[None])[0]),
            held_out,
            alone,
            evidence=tuple(Evidence(fitted.photos[i], fitted.labels[i][0], float(code[i])) for i in used),
            residuals=self._by_class(residuals),
            graph=learner.graphs([bag])[0],
        )

    def kernel(self) -> tuple[Floats, Ints]:
        """A sparse learner's kernel matrix, grouped by class, and the class of each row."""
        classes = np.array([ids[0] for ids in self.fitted.labels])
        order = np.argsort(classes, kind="stable")
        return cast("learners.HSRMIL", self.fitted.learner).gram_[np.ix_(order, order)], classes[order]

    def _by_class(self, values: Floats) -> dict[int, float]:
        return dict(zip(self.class_ids, values.tolist(), strict=True))


class PhotoBlock:
    """Some photos with the work that scoring them took, for the classifiers that follow."""

    def __init__(self, regions: Sequence[Regions]) -> None:
        self.regions = regions
        self._kept: tuple[object, learners.Block] | None = None  # with the space that it is in

    def scores(self, classifier: Classifier, rows: Ints | None = None) -> Floats:
        """Of all the photos. Scoring a few `rows` changes nothing, so any thread may do that meanwhile."""
        learner, kept = classifier.fitted.learner, self._kept
        if kept and kept[0] is learner.space_:
            return kept[1].scores(learner, rows)
        if rows is not None:
            return classifier.scores([self.regions[row] for row in rows])
        block = learner.block([sorting_bag(photo, classifier.settings) for photo in self.regions])
        self._kept = learner.space_, block
        return block.scores(learner)
