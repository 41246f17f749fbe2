"""The training bags of a learner and their labels."""

import itertools
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from milstudio.arrays import Array, Bools, Floats, Ints
from milstudio.learners.bags import Bag, LabelSet, as_given, sorted_classes
from milstudio.work import cached_property

_serials = itertools.count()


@dataclass(frozen=True, eq=False)
class Training:
    """The bags that a learner remembers, with their labels and weights. Every change makes a new one."""

    bags: tuple[Bag, ...] = ()
    labels: tuple[LabelSet, ...] = ()
    serials: tuple[int, ...] = ()  # a bag keeps its serial for as long as it is remembered
    multi_label: bool = False  # a bag may carry any number of labels
    weights: tuple[float, ...] = ()  # how much each bag counts

    def __len__(self) -> int:
        return len(self.bags)

    @cached_property
    def classes(self) -> Array:
        return sorted_classes(self.labels)

    @cached_property
    def members(self) -> Bools:
        """A mask (bags, classes) of which bag carries which class."""
        column = {label: place for place, label in enumerate(self.classes.tolist())}
        members = np.zeros((len(self), len(column)), bool)
        for row, labels in enumerate(self.labels):
            members[row, [column[label] for label in labels]] = True
        return members

    @cached_property
    def groups(self) -> Ints:
        """A group number for each bag: the index of its group's first bag, or its own if it has no group."""
        first: dict[Hashable, int] = {}
        numbers = [i if b.group is None else first.setdefault(b.group, i) for i, b in enumerate(self.bags)]
        return np.array(numbers, np.int64)

    @cached_property
    def lone_classes(self) -> Bools:
        """A mask (classes,) of the classes whose bags are all of one group."""
        return np.array([np.ptp(self.groups[column]) == 0 for column in self.members.T], bool)

    @cached_property
    def supported(self) -> Bools:
        """A mask (bags,) of the bags whose classes all remain when their own group is held out."""
        return self.members[:, self.lone_classes].sum(axis=1) == 0

    @property
    def y(self) -> list[Any]:
        """The labels as `fit` takes them."""
        return as_given(self.labels, self.multi_label)

    @cached_property
    def sample_weight(self) -> Floats:
        return np.array(self.weights, np.float64)

    def plus(
        self,
        bags: Sequence[Bag],
        labels: Sequence[LabelSet],
        multi_label: bool,
        weights: Floats | None = None,
    ) -> "Training":
        """Return a training set with these bags appended, each under a new serial number."""
        serials = tuple(next(_serials) for _ in bags)
        return Training(
            (*self.bags, *bags),
            (*self.labels, *labels),
            self.serials + serials,
            self.multi_label or multi_label,
            self.weights + ((1.0,) * len(bags) if weights is None else tuple(weights.tolist())),
        )

    def only(self, kept: Ints) -> "Training":
        """Return a training set of the bags at the indices `kept`, in that order."""
        return replace(
            self,
            bags=tuple(self.bags[i] for i in kept),
            labels=tuple(self.labels[i] for i in kept),
            serials=tuple(self.serials[i] for i in kept),
            weights=tuple(self.weights[i] for i in kept),
        )
