"""The part of a model that sorts photos, here by their regions alone."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar, cast

import numpy as np

from milstudio import learners
from milstudio.arrays import Bools, Floats, Ints
from milstudio.features import Regions
from milstudio.learners import Bag
from milstudio.models.dataset import Dataset
from milstudio.models.sorting.bags import sorting_bag, sorting_learner
from milstudio.models.sorting.fitting import Fitted, fit
from milstudio.models.sorting.reasons import Evidence, Reasons
from milstudio.project import Settings

Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class Classifier:
    """Never changed. Its scores have a column for each class id, in rising order."""

    settings: Settings
    whole: Fitted[learners.Learner]
    calibration: learners.Calibration
    settled: bool  # it equals a fresh fit

    @staticmethod
    def fit_whole(dataset: Dataset, before: Classifier | None) -> Fitted[learners.Learner]:
        settings = dataset.settings
        fresh = sorting_learner(settings, len(dataset.examples))
        alike = before and before.suits(settings) and before.whole.learner.get_params() == fresh.get_params()
        earlier = before.whole if before and alike else None
        if earlier and earlier.knows(dataset):
            return earlier
        learner = earlier.learner if earlier else fresh
        return fit(learner, lambda key: sorting_bag(dataset.regions[key], settings), dataset, earlier)

    @classmethod
    def fit(cls, dataset: Dataset, before: Classifier | None = None, *, quickly: bool = False) -> Classifier:
        """Update `before` if it suits. `quickly` may leave the result to be `settled` by a further call."""
        whole = cls.fit_whole(dataset, before)
        if before and before.whole is whole and (quickly or before.settled):
            return before
        # One label barely moves the calibration, which takes an incremental learner longer than the update.
        close = before and before.suits(dataset.settings) and before.class_ids == dataset.class_ids
        if before and close and quickly and dataset.settings.learner_kind.incremental:
            return cls(dataset.settings, whole, before.calibration, settled=False)
        return cls(dataset.settings, whole, whole.learner.calibration_, settled=True)

    def suits(self, settings: Settings) -> bool:
        """Whether it can be updated under these settings."""
        return replace(self.settings, focus=settings.focus, bursts=settings.bursts) == settings

    @property
    def class_ids(self) -> tuple[int, ...]:
        return tuple(self.whole.learner.classes_.tolist())

    def probabilities(self, scores: Floats) -> Floats:
        return self.calibration.probabilities(scores)

    def strangeness(self, scores: Floats) -> Floats:
        return self.calibration.strangeness(scores)

    def scores(self, regions: Sequence[Regions]) -> Floats:
        return self.whole.learner.class_scores([sorting_bag(photo, self.settings) for photo in regions])

    def block_scores(self, block: PhotoBlock, rows: Ints | None = None) -> Floats:
        """`scores` of a block's photos. Scoring a few `rows` changes nothing, so any thread may do it."""
        learner = self.whole.learner
        if kept := block.kept_for("whole", learner.space_):
            return kept.scores(learner, rows)
        if rows is not None:
            return Classifier.scores(self, at_rows(block.regions, rows))
        kept = learner.block(functools.partial(_bags_at, block.regions, self.settings), lean=block.lean)
        return block.keep("whole", learner.space_, kept).scores(learner)

    def held_out_scores(self, photos: Sequence[int]) -> Floats:
        """Of examples, each without its burst."""
        return self.whole.learner.held_out_scores(self.whole.rows(photos))

    def can_hold_out(self, photos: Sequence[int]) -> Bools:
        """Whether the classes of each example have others, outside its burst."""
        return self.whole.learner.training_.supported[self.whole.rows(photos)]

    def explain(self, photo: int, regions: Regions) -> Reasons:
        """A learner agrees with any label that it was taught, so an example is held out if it can be."""
        taught = photo in self.whole.photos
        held_out = taught and bool(self.can_hold_out([photo])[0])
        scores = self.held_out_scores([photo]) if held_out else self.scores([regions])
        reasons = Reasons(
            self._by_class(self.probabilities(scores)[0]), held_out, alone=taught and not held_out
        )
        if self.settings.sorts_by_tuples:
            learner = cast("learners.ConMIL", self.whole.learner)
            (found,) = learner.deciding_tuples([sorting_bag(regions, self.settings)])
            return replace(reasons, together=dict(zip(self.class_ids, found, strict=True)))
        if not self.settings.learner_kind.sparse:
            return reasons
        weights = self._coefficients(photo if held_out else None, regions)
        labels = dict(zip(self.whole.photos, self.whole.labels, strict=True))
        return replace(
            reasons,
            evidence=tuple(
                Evidence(key, labels[key][0], value) for key, value in weights.most_common() if value > 0
            ),
            residuals=self._by_class(-scores[0]),
            graph=cast("learners.HSRMIL", self.whole.learner).graphs([sorting_bag(regions, self.settings)])[
                0
            ],
        )

    def kernel(self) -> tuple[Floats, Ints]:
        """A sparse learner's kernel matrix, grouped by class, and the class of each row."""
        classes = np.array([ids[0] for ids in self.whole.labels])
        order = np.argsort(classes, kind="stable")
        return cast("learners.HSRMIL", self.whole.learner).gram_[np.ix_(order, order)], classes[order]

    def _coefficients(self, held_out: int | None, regions: Regions) -> Counter[int]:
        """Of the sparse code behind a photo's scores, by example."""
        return sparse_code(self.whole, sorting_bag(regions, self.settings), held_out)

    def _by_class(self, values: Floats) -> dict[int, float]:
        return dict(zip(self.class_ids, values.tolist(), strict=True))


class PhotoBlock:
    """Some photos with the work that scoring them took, for the classifiers that follow."""

    def __init__(self, regions: Sequence[Regions], *, lean: bool = False) -> None:
        self.regions, self.lean = regions, lean
        self._kept: dict[str, tuple[object, Any]] = {}

    def kept_for(self, view: str, basis: object) -> Any:
        """What was kept under this name, if it was worked out on this very basis."""
        known, work = self._kept.get(view, (None, None))
        return work if known is basis else None

    def keep(self, view: str, basis: object, work: Any) -> Any:
        self._kept[view] = basis, work
        return work


def _bags_at(regions: Sequence[Regions], settings: Settings, rows: Ints | None) -> list[Bag]:
    return [sorting_bag(photo, settings) for photo in at_rows(regions, rows)]


def at_rows(items: Sequence[Item], rows: Ints | None) -> Sequence[Item]:
    return items if rows is None else [items[row] for row in rows]


def sparse_code(fitted: Fitted[Any], bag: Bag, held_out: int | None, share: float = 1.0) -> Counter[int]:
    """HSR-MIL's coefficient of each example for a bag, without the burst of the example `held_out`."""
    groups = fitted.learner.training_.groups
    code, _ = fitted.learner.explain(
        bag, None if held_out is None else groups != groups[fitted.rows([held_out])]
    )
    return Counter({fitted.photos[row]: share * code[row].item() for row in np.flatnonzero(code)})
