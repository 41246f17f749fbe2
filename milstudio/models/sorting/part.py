"""Score a photo with WitnessMIL, by the small part of it that decides."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from milstudio import features, learners
from milstudio.arrays import Floats
from milstudio.models.dataset import Dataset
from milstudio.models.sorting.bags import unpacked
from milstudio.models.sorting.fitting import Fitted, fit
from milstudio.models.sorting.reasons import Reasons
from milstudio.models.sorting.scorer import Scorer
from milstudio.store import Frames

_SLOPE = 5.0  # less than WitnessMIL would get alone, since the whole photo often shows the same


@dataclass(frozen=True, eq=False)
class PartScorer(Scorer):
    """A scorer that runs WitnessMIL on a photo's cells, in the collection's whitened space."""

    can_wait: ClassVar[bool] = True

    dataset: Dataset
    fitted: Fitted[learners.WitnessMIL]

    @classmethod
    def fit(cls, dataset: Dataset, before: PartScorer | None) -> PartScorer | None:
        if not (dataset.examples and dataset.settings.finds_parts):
            return None
        learner, known = learners.WitnessMIL(scale=None, axes=None, background=dataset.background), None
        if before and _basis(before.dataset) == _basis(dataset):
            learner, known = before.fitted.learner, before.fitted.frames
        return cls(dataset, fit(learner.with_hints(hints(dataset)), dataset.space.cells, dataset, known))

    @property
    def title(self) -> str:
        return "Deciding part (WitnessMIL)"

    @property
    def slope(self) -> float:
        return _SLOPE

    def scores(self, frames: Frames, block: int | None = None) -> Floats:
        learner = self.fitted.learner
        bags = learner.embed_packed(self.dataset.space.cells(frames))
        return learner.embedded_scores(bags) - learners.WITNESS_PRIOR.threshold

    def held_out(self, photos: Sequence[int]) -> Floats:
        return (
            self.fitted.learner.held_out_scores(self.fitted.rows(photos)) - learners.WITNESS_PRIOR.threshold
        )

    def explain(self, reasons: Reasons, frames: Frames, share: float) -> Reasons:
        (photo,), learner = frames, self.fitted.learner
        if reasons.held_out and photo in self.fitted.frames:
            weights = learner.influence(self.fitted.photos.index(photo))
        else:
            weights = learner.influence(*unpacked(self.dataset.space.cells(frames), [None]))
        return reasons.with_evidence(dict(zip(self.fitted.photos, weights.tolist(), strict=True)), share)


def hints(dataset: Dataset) -> Iterator[learners.Hint]:
    """Yield a hint for WitnessMIL from each of the dataset's marks.

    A mark for a class guides the search to the cells around it. One against a class rejects just the cells
    that it covers.
    """
    for photo, marks in dataset.marks.items():
        analysis, bag = dataset.analysis(photo), dataset.space.cells(dataset.frames.only([photo]))
        bag, cells = learners.at_unit_length(bag), dataset.frames[photo].cells
        for mark in marks:
            if (
                cells
                and mark.class_id in dataset.class_ids
                and (spot := analysis.parts.within_window(mark.spot))
            ):
                selected = (features.cells_near if mark.present else features.cells_under)(spot, cells)
                yield learners.Hint(bag, mark.class_id, mark.present, selected.astype(np.float32))


def _basis(dataset: Dataset) -> tuple[object, ...]:
    """Return what must stay equal for the learner to be updated rather than fitted afresh."""
    return dataset.space.key, dataset.background, dataset.settings.multi_label
