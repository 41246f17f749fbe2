"""Find each bag's witness, the instance that shows its class, and make a class's detector of them."""

import itertools
import zlib
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from milstudio.arrays import Bools, Floats, Ints, unit_length
from milstudio.kernels.packed import Packed
from milstudio.learners.bags import Label, LabelSet
from milstudio.learners.witness.whitening import best_matches, heaviest_rows, priors, stacked, weighted_sums
from milstudio.work import cached_property

_MOST_POSITIVES = 16  # bags of a class that are searched for witnesses
_MOST_RIVALS = 64  # bags of all classes; those without a class count against its witnesses

# Merits are in units of cosine similarity.
_OWN_SHARE = 0.75  # of the class's other bags should hold a match; the rest may hide the object
_RIVAL_SHARE = 0.125  # only the closest rivals count
_TEMPERATURE = 0.04  # an instance that is this much worse counts 1/e as much
_HINT_BONUS = 0.25  # merit for an instance that a hint selects; from 0.4 it would replace the search
_HINT_PENALTY = 0.4  # the merit that an instance loses if it is the very one that a hint rejects
_SAME_THING = 0.75  # the likeness at which that penalty starts; from 0.5 it would reach the object


@dataclass(frozen=True, eq=False)
class Hint:
    """A statement that certain instances of one whitened bag show a class, or that they do not."""

    bag: Packed
    label: Label
    present: bool
    selected: Floats  # (instances,), from 0 to 1: how far the hint means each one

    @cached_property
    def key(self) -> int:
        """The checksum of the hint's bag, by which it is found among the training bags."""
        return checksums(self.bag)[0]


@dataclass(frozen=True, eq=False)
class Detector:
    """The mean of one class's witnesses. An instance with a high cosine to it is likely to show the class."""

    basis: Hashable  # equal for detectors that were found from the same bags and hints
    vector: Floats  # at unit length
    held_out: Mapping[int, Floats]  # by the checksum of a bag: the vector that is found without its group
    rejected: Floats  # the instances that hints say are not the class


class Search:
    """A search for each class's witnesses among whitened training bags.

    It looks at a limited number of bags, since past a few bags a class, one more rarely changes the result.
    Bags are preferred by their checksums, so the order in which they were labelled makes no difference.
    """

    def __init__(self, bags: Packed, labels: Sequence[LabelSet], groups: Ints, hints: Sequence[Hint]) -> None:
        self.bags, self.keys, self._labels, self._groups = bags, checksums(bags), labels, groups
        self.order = fair_order(list(zip(self.keys, labels, strict=True)), labels, groups.tolist())
        self._hints, self._priors = hints, priors(bags)
        self._rivals = np.array(self.order[:_MOST_RIVALS], int)
        self._rival_basis = tuple((self.keys[row], labels[row]) for row in self._rivals)
        self._positives: dict[Label, list[int]] = defaultdict(list)
        pointed = {hint.key for hint in hints if hint.present}  # such a bag always gives a witness
        for row in sorted(self.order, key=lambda row: self.keys[row] not in pointed):
            for label in labels[row]:
                self._positives[label].append(row)

    def detector(self, label: Label, known: Detector | None = None) -> Detector:
        """Find a class's detector, or return `known` if that was found from the very same bags and hints.

        An instance has merit as a witness if the class's other bags match it and the rivals, the bags without
        the class, do not.
        """
        rows, hints = self._positives[label][:_MOST_POSITIVES], [h for h in self._hints if h.label == label]
        apart = self._groups[rows, None] != self._groups[rows]
        said = frozenset((hint.key, hint.present, hint.selected.tobytes()) for hint in hints)
        basis = tuple(self.keys[row] for row in rows), apart.tobytes(), self._rival_basis, said
        if known and known.basis == basis:
            return known
        refused = [hint.bag.instances[hint.selected > 0] for hint in hints if not hint.present]
        rejected = np.concatenate([self.bags.instances[:0], *refused])
        lacking = np.array([label not in classes for _, classes in self._rival_basis])
        positives, sums = stacked(self.bags, np.array(rows)), []
        for row, others in zip(rows, apart, strict=True):
            own = heaviest_rows(self.bags, row)
            vectors, rivals = self.bags.instances[own], self._stacked_rivals
            merits = self._priors[own] + self.bonus(row, label)[own - self.bags.starts[row]]
            merits -= penalty(vectors, rejected)
            against = best_matches(vectors, rivals)
            merits -= _top_means(against, lacking[None], _RIVAL_SHARE)[0]
            # A group matches itself everywhere, so only the others vouch for an instance.
            vouching = np.vstack([others, others & apart])
            merits = merits + _top_means(best_matches(vectors, positives), vouching, _OWN_SHARE)
            shares = np.exp((merits - merits.max(axis=1, keepdims=True)) / _TEMPERATURE)
            sums.append(
                np.append(True, others)[:, None] / shares.sum(axis=1, keepdims=True) * shares @ vectors
            )
        whole, *without = unit_length(np.sum(sums, axis=0)).astype(np.float32)
        held_out = {self.keys[row]: v for row, v in zip(rows, without, strict=True)} if apart.any() else {}
        return Detector(basis, whole, held_out, rejected)

    def bonus(self, row: int, label: Label | None = None) -> Floats:
        """Return the merit that each instance of bag `row` gains from the hints for `label`.

        With None, the hints for every class count.
        """
        hints = (h for h in self._hints if h.present and h.key == self.keys[row] and label in (h.label, None))
        return _HINT_BONUS * np.max([np.zeros(self.bags.sizes[row]), *(h.selected for h in hints)], axis=0)

    @cached_property
    def _stacked_rivals(self) -> Floats:
        return stacked(self.bags, self._rivals)


def checksums(bags: Packed) -> list[int]:
    """Return a number for each bag that depends on its content alone."""
    sums, weights = weighted_sums(bags, bags.weights, bags.instances), bags.split(bags.weights)
    return [zlib.crc32(row.data) << 32 | zlib.crc32(own.data) for row, own in zip(sums, weights, strict=True)]


def fair_order(keys: Sequence[Any], labels: Sequence[Hashable], groups: Sequence[int]) -> list[int]:
    """Sort the row numbers by `keys`, except that classes take turns and a group's second bag comes late."""
    order = sorted(range(len(keys)), key=keys.__getitem__)
    for kinds in (groups, labels):
        counters: dict[Hashable, Iterator[int]] = defaultdict(itertools.count)
        turns = {row: next(counters[kinds[row]]) for row in order}
        order.sort(key=turns.__getitem__)
    return order


def penalty(vectors: Floats, rejected: Floats) -> Floats:
    """Return the merit that each of the `vectors` loses for closely resembling a `rejected` instance."""
    likeness = (vectors @ rejected.T).max(axis=1, initial=_SAME_THING)
    return _HINT_PENALTY * (likeness - _SAME_THING) / (1 - _SAME_THING)


def _top_means(matches: Floats, choices: Bools, share: float) -> Floats:
    """Average the best `share` of the chosen bags' matches, for each choice of bags and each vector.

    `matches` is (bags, vectors), `choices` is a mask (choices, bags), and the result is (choices, vectors).
    """
    ranked = -np.sort(np.where(choices[:, :, None], -matches, np.inf), axis=1)
    counts = np.minimum(np.maximum(np.round(share * choices.sum(axis=1)), 1), choices.sum(axis=1))
    counted = np.arange(len(matches))[:, None] < counts[:, None, None]
    return np.where(counted, ranked, 0).sum(axis=1) / np.maximum(counts, 1)[:, None]
