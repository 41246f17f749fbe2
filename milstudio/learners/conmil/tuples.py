"""Score a bag by ConMIL's Eq. 3 itself: by how fully it holds the tuples of instances that mark a class."""

from dataclasses import dataclass, replace

import numpy as np

from milstudio.arrays import Bools, Floats, Ints
from milstudio.kernels.gaussian import instance_kernel
from milstudio.kernels.packed import Packed
from milstudio.learners.training import Training
from milstudio.memory import require_memory
from milstudio.work import tracked

_BEAM = 4  # tuples that the beam search keeps at each step
_FAINT = 0.02  # added to both sides of a merit, so that a tuple that no bag holds has none
_TILE = 1536
_LEAST_VARIANCE = 0.01
_DOUBTED_BAGS = 10  # with fewer, the classes' gains stay near 1
_MIDDLE = -1.0  # the score halfway between a class's bags and the others


@dataclass(frozen=True, eq=False)
class Tuples:
    """The model behind `scoring="tuples"`: the best tuple of each training bag, for each of its classes."""

    instances: Packed  # those that occur in any tuple, each as a bag of its own
    members: Ints  # (tuples, order): indices into `instances`; a shorter tuple repeats a member
    votes: Floats  # (tuples, classes): the weight of a tuple's bag, under the class that it stands for
    groups: Ints  # (tuples,): the group of the bag that each came from
    gamma: float
    gains: Floats  # (classes,): the factor on each class's score
    middles: Floats  # (classes,): the raw score halfway between a class's bags and the others

    @classmethod
    def learn(cls, bags: Packed, training: Training, order: int, gamma: float) -> "Tuples":
        """Find in each training bag the tuple that the class's other bags hold and that the rest lack."""
        weights, groups = training.sample_weight, training.groups
        sources, columns = np.nonzero(training.members)
        found, largest = [], int(bags.sizes.max())
        require_memory(
            8 * (3 * largest * max(largest, _BEAM * len(bags)) + 4 * order * len(sources) * len(bags)),
            f"scoring by tuples, with {len(bags):,} bags of up to {largest:,} instances,",
            'give it fewer or smaller bags, or use scoring="instances"',
        )
        for bag, column in tracked(list(zip(sources, columns, strict=True))):
            positive = training.members[:, column]
            others = positive & (groups != groups[bag])
            table = presence(bags.take(np.array([bag])), bags, gamma)
            vouching = _shares(weights * (others if others.any() else positive))
            best = np.array(best_tuple(table, vouching, _shares(weights * ~positive), order))
            found.append(bags.starts[bag] + np.resize(best, order))
        rows, members = np.unique(found, return_inverse=True)
        votes = np.eye(len(training.classes))[columns] * weights[sources, None]
        gains = np.ones(len(training.classes))
        plain = cls(
            bags.pick(rows), members.reshape(-1, order), votes, groups[sources], gamma, gains, _MIDDLE * gains
        )
        usable = training.supported
        return plain._weighed(plain.scores(bags, groups)[usable], training.members[usable], weights[usable])

    def scores(self, bags: Packed, groups: Ints | None = None) -> Floats:
        """Score bags by the root mean square concurrence of each class's tuples. Returns (bags, classes).

        With `groups`, one for each bag, a bag is scored without the tuples that came from its own group.
        """
        squares = self.concurrence(bags).astype(np.float64) ** 2
        allowed = np.ones_like(squares) if groups is None else groups[:, None] != self.groups
        means = (squares * allowed) @ self.votes / np.maximum(allowed @ self.votes, 1e-300)
        return _MIDDLE + self.gains * (np.log(means + 1e-12) / 2 - self.middles)

    def concurrence(self, bags: Packed) -> Floats:
        """Compute Eq. 3, the presence of each tuple's least present member. Returns (bags, tuples)."""
        return presence(self.instances, bags, self.gamma)[self.members].min(axis=1).T

    def deciding(self, bag: Packed) -> list[tuple[int, ...]]:
        """Find, for each class, the instances of one bag that match the tuple that adds most to its score."""
        best = (self.concurrence(bag).T * self.votes - (self.votes == 0)).argmax(axis=0)
        nearest = _matches(self.instances, bag, self.gamma).argmax(axis=1)
        return [tuple(np.unique(nearest[members]).tolist()) for members in self.members[best]]

    def _weighed(self, held_out: Floats, members: Bools, weights: Floats) -> "Tuples":
        """Scale each class's score as a linear discriminant would.

        A class that is only the lack of another has tuples that tell nothing, and they would add noise.
        """
        if not (members.any(axis=0) & ~members.all(axis=0)).all():
            return self
        sides = [weights[:, None] * side for side in (members, ~members)]
        own, other = (np.average(held_out, axis=0, weights=side) for side in sides)
        squares = (held_out - np.where(members, own, other)) ** 2
        variance = np.mean([np.average(squares, axis=0, weights=side) for side in sides], axis=0)
        gains = np.maximum(own - other, 1e-6) / (variance + _LEAST_VARIANCE)
        gains = (len(members) * gains / gains.mean() + _DOUBTED_BAGS) / (len(members) + _DOUBTED_BAGS)
        return replace(self, gains=gains, middles=(own + other) / 2)


def presence(instances: Packed, bags: Packed, gamma: float) -> Floats:
    """Measure how present each instance is in each bag. Returns (instances, bags).

    This is Eq. 4 with the best match in place of the noisy-or, which would count copies.
    """
    tiles = (tile for _, _, tile in bags.tiles(_TILE))
    return np.hstack(
        [np.maximum.reduceat(_matches(instances, t, gamma), t.starts[:-1], axis=1) for t in tiles]
    )


def best_tuple(table: Floats, positive: Floats, negative: Floats, order: int) -> tuple[int, ...]:
    """Find by beam search the tuple of up to `order` rows of a `presence` table that has the most merit.

    A tuple's merit is its mean concurrence in the positive bags over that in the negative ones.
    `positive` and `negative` hold each bag's share in those means.
    """
    beam: dict[frozenset[int], Floats] = {frozenset(): np.ones(table.shape[1], table.dtype)}
    for _ in range(order):
        stems, grown = list(beam), np.concatenate([np.minimum(least, table) for least in beam.values()])
        merits, beam = (grown @ positive + _FAINT) / (grown @ negative + _FAINT), {}
        for place in np.argsort(-merits, kind="stable").tolist():
            beam.setdefault(stems[place // len(table)] | {place % len(table)}, grown[place])
            if len(beam) == _BEAM:
                break
    return tuple(sorted(next(iter(beam))))


def _matches(instances: Packed, bags: Packed, gamma: float) -> Floats:
    """Compute the kernel of each instance with each instance of the bags, scaled by the latter's weight.

    The weight is taken relative to the heaviest of its bag, so a lighter instance matches that much less.
    """
    heaviest = np.maximum.reduceat(bags.weights, bags.starts[:-1])
    return instance_kernel(instances, bags, gamma) * (bags.weights / heaviest[bags.owners])


def _shares(weights: Floats) -> Floats:
    return weights / (weights.sum() or 1)
