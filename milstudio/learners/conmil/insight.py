"""Look inside a fitted ConMIL: which training instances make up a class."""

from dataclasses import dataclass

import numpy as np

from milstudio.arrays import Floats, Ints
from milstudio.kernels.gaussian import instance_kernel
from milstudio.learners.bags import Bag
from milstudio.learners.conmil.concurrence import absence_tiles, log_entries
from milstudio.learners.conmil.conmil import ConMIL

_MOST_BAGS = 60  # of a class that are searched for pairs


@dataclass(frozen=True)
class Exhibit:
    """One or two instances of a training bag, shown as evidence, with the value by which they are ranked."""

    bag: int
    instances: tuple[int, ...]
    value: float


def nearest_instances(model: ConMIL, bag: Bag, instance: int, count: int) -> list[Exhibit]:
    """Find the `count` training instances that best match one instance of `bag`, at most one a bag."""
    matches = instance_kernel(model.embed([bag]).pick(np.array([instance])), model.bags_, model.gamma_)[0]
    return _best_of_each(np.arange(len(model.bags_)), model.bags_.split(matches), count)


def strongest_instances(model: ConMIL, column: int, count: int) -> list[Exhibit]:
    """Find the `count` instances that most likely show the class in `column`, at most one a bag.

    Only the class's own training bags are searched.
    """
    rows = np.flatnonzero(model.training_.members[:, column])
    probabilities = model.predict_instances([model.training_.bags[i] for i in rows])
    return _best_of_each(rows, [values[:, column] for values in probabilities], count)


def concurrent_pairs(model: ConMIL, column: int, count: int) -> list[Exhibit]:
    """Find the `count` pairs of instances that most clearly occur together in the class in `column`.

    Each of the class's first bags offers one pair: of its less alike pairs, the one with the largest entry in
    the tensor of order 2.
    """
    positive = model.training_.members[:, column]
    exhibits = []
    for bag in np.flatnonzero(positive)[:_MOST_BAGS]:
        single = model.bags_.take(np.array([bag]))
        pairs = np.ascontiguousarray(np.transpose(np.triu_indices(len(single.instances), 1)), np.int32)
        if len(pairs):
            likeness = instance_kernel(single, single, model.gamma_)[pairs[:, 0], pairs[:, 1]]
            logs = log_entries(
                absence_tiles(single, model.bags_, model.gamma_), positive, pairs, model.negatives
            )
            best = int(np.where(likeness <= np.median(likeness), logs, -np.inf).argmax())
            exhibits.append(Exhibit(int(bag), tuple(pairs[best].tolist()), float(np.exp(logs[best]))))
    return sorted(exhibits, key=lambda one: -one.value)[:count]


def _best_of_each(bags: Ints, values: list[Floats], count: int) -> list[Exhibit]:
    exhibits = [
        Exhibit(int(bag), (int(matches.argmax()),), float(matches.max()))
        for bag, matches in zip(bags, values, strict=True)
    ]
    return sorted(exhibits, key=lambda one: -one.value)[:count]
