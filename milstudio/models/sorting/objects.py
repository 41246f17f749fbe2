"""Score a photo by the objects that a dense detector sees in it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from milstudio.arrays import Floats
from milstudio.models.dataset import Dataset
from milstudio.models.objects.census import Evidence, content_keys
from milstudio.models.sorting.scorer import Scorer
from milstudio.store import Frames

_SLOPE = 3.0


@dataclass(frozen=True, eq=False)
class ObjectScorer(Scorer):
    """A scorer that reads the dataset's `Evidence`. A photo or a class that has none scores 0.

    The background scores the negative of the strongest evidence for any class.
    """

    dataset: Dataset
    evidence: Evidence
    class_ids: tuple[int, ...]  # that are both labelled and detected

    @classmethod
    def fit(cls, dataset: Dataset, before: ObjectScorer | None) -> ObjectScorer | None:
        evidence = dataset.evidence if dataset.settings.weighs_objects else None
        if evidence and (shared := evidence.class_ids.intersection(dataset.class_ids)):
            return cls(dataset, evidence, tuple(sorted(shared)))
        return None

    @property
    def title(self) -> str:
        return "Objects (dense detector)"

    @property
    def slope(self) -> float:
        return _SLOPE

    def scores(self, frames: Frames, block: int | None = None) -> Floats:
        photos, labelled = (
            (self.evidence.photos.get(key, {}) for key in content_keys(frames)),
            self.dataset.class_ids,
        )
        seen = np.reshape(
            [[own.get(key, 0.0) for key in self.class_ids] for own in photos], (-1, len(self.class_ids))
        )
        scores = seen @ np.equal.outer(self.class_ids, labelled)
        if (background := self.dataset.background) is not None:
            scores[:, labelled.index(background)] = -seen.max(axis=1)
        return scores

    def held_out(self, photos: Sequence[int]) -> Floats:
        return self.scores(self.dataset.frames.only(photos))
