"""Keep a learner in step with a changing dataset, by its online updates."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import numpy as np

from milstudio import learners
from milstudio.arrays import Ints
from milstudio.models.dataset import Dataset
from milstudio.models.sorting.bags import unpacked
from milstudio.store import Frames
from milstudio.work import cached_property

Kind = TypeVar("Kind", bound="learners.Learner")


@dataclass(frozen=True, eq=False)
class Fitted(Generic[Kind]):
    """A fitted learner, with the photo behind each of its bags. It never changes."""

    learner: Kind
    frames: Frames  # in the order of the learner's bags

    @cached_property
    def photos(self) -> list[int]:
        return list(self.frames)

    def rows(self, photos: Sequence[int]) -> Ints:
        """Return the index of each of these photos among the learner's bags."""
        place = {photo: row for row, photo in enumerate(self.photos)}
        return np.array([place[photo] for photo in photos], int)


def fit(
    learner: Kind,
    bags_of: Callable[[Frames], learners.Packed],
    dataset: Dataset,
    before: Frames | None,
    labels: Mapping[int, tuple[int, ...]] | None = None,
) -> Fitted[Kind]:
    """Fit `learner` to the dataset's examples or, if it has learned the frames `before`, update a copy.

    `bags_of` makes the bags of some frames. `labels`, if given, replace the examples' own, and may hold any
    number of classes for each.
    """
    examples, multi_label = labels or dataset.examples, dataset.settings.multi_label or labels is not None
    known = enumerate(before) if before else ()
    places = {
        p: place for place, p in known if before and p in examples and dataset.frames.has_same(before, p)
    }
    photos = list(examples if learner.order_matters else {**places, **examples})
    new, groups = [photo for photo in photos if photo not in places], dataset.groups
    made = unpacked(bags_of(dataset.frames.only(new)), map(groups.__getitem__, new)) if new else []
    bags = dict(zip(new, made, strict=True))
    bags |= {p: replace(learner.training_.bags[place], group=groups[p]) for p, place in places.items()}
    taught = [bags[photo] for photo in photos], [examples[photo] for photo in photos], multi_label
    if before:
        learner = copy.copy(learner).revise([places.get(photo) for photo in photos], *taught)
    else:
        learner = learner.fit_sets(*taught)
    return Fitted(learner, dataset.frames.only(photos))
