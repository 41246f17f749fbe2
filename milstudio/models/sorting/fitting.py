"""Keep a learner in step with a changing dataset, by its online updates."""

from __future__ import annotations

import copy
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from milstudio import learners
from milstudio.arrays import Ints
from milstudio.features import Regions
from milstudio.learners import Bag
from milstudio.models.bursts.likeness import Likeness
from milstudio.models.dataset import Dataset

Kind = TypeVar("Kind", bound="learners.Learner")


@dataclass(frozen=True, eq=False)
class Fitted(Generic[Kind]):
    """A fitted learner, with the photo behind each of its bags. It is never changed."""

    learner: Kind
    photos: tuple[int, ...]
    regions: tuple[Regions, ...]
    labels: tuple[tuple[int, ...], ...]

    @property
    def groups(self) -> dict[int, int]:
        """For each photo a number, equal within a burst."""
        return dict(zip(self.photos, self.learner.training_.groups.tolist(), strict=True))

    def rows(self, photos: Sequence[int]) -> Ints:
        place = {photo: row for row, photo in enumerate(self.photos)}
        return np.array([place[photo] for photo in photos], int)

    def knows(self, dataset: Dataset) -> bool:
        """Whether its examples are exactly the dataset's."""
        return dict(zip(self.photos, self.labels, strict=True)) == dataset.examples and all(
            dataset.regions[photo] is regions
            for photo, regions in zip(self.photos, self.regions, strict=True)
        )


def fit(
    learner: Kind,
    bag_of: Callable[[int], Bag],
    dataset: Dataset,
    before: Fitted[Kind] | None,
    groups: Mapping[int, int] | None = None,
) -> Fitted[Kind]:
    """Fit `learner` to the dataset's examples. With `before`, it is that one's learner, and is updated.

    Give the examples' `groups` if they are known already.
    """
    examples, multi_label = dataset.examples, dataset.settings.multi_label
    known = enumerate(zip(before.photos, before.regions, strict=True)) if before else ()
    places = {
        photo: place
        for place, (photo, regions) in known
        if photo in examples and dataset.regions[photo] is regions
    }
    photos = tuple(examples if learner.order_matters else places | examples)
    bags = [learner.training_.bags[places[photo]] if photo in places else bag_of(photo) for photo in photos]
    bags = with_groups(
        bags, [groups[p] for p in photos] if groups else Likeness(dataset, photos).groups().tolist()
    )
    labels = tuple(examples[photo] for photo in photos)
    if before:
        learner = copy.copy(learner).revise(
            [places.get(photo) for photo in photos], bags, labels, multi_label
        )
    else:
        learner = learner.fit_sets(bags, labels, multi_label)
    return Fitted(learner, photos, tuple(dataset.regions[photo] for photo in photos), labels)


def with_groups(bags: Iterable[Bag], groups: Sequence[Hashable]) -> list[Bag]:
    return [
        Bag(bag.instances, bag.weights, bag.shared, group) for bag, group in zip(bags, groups, strict=True)
    ]
