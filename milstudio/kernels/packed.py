"""Bags laid end to end in one array, as the kernels read them."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from milstudio.arrays import Floats, Ints


@dataclass(frozen=True)
class Packed:
    """Many bags in one array: bag b holds rows `starts[b]:starts[b + 1]` of `instances`.

    The arrays are never changed in place.
    """

    instances: Floats  # (instances, d)
    starts: Ints  # (bags + 1,)
    weights: Floats  # (instances,) or, for `bag_kernels`, (instances, gammas)
    norms: Floats  # each instance's squared length
    shared: Floats  # one row for each bag: further features that all its instances have

    @classmethod
    def of(
        cls, bags: Sequence[Floats], weights: Sequence[Floats] | None = None, shared: Floats | None = None
    ) -> "Packed":
        """Pack a list of (n_i, d) arrays, with optional (n_i,) weights and (bags, e) shared features."""
        flat = None if weights is None else np.concatenate(weights)
        return cls.from_rows(np.concatenate(bags), np.array([len(bag) for bag in bags]), flat, shared)

    @classmethod
    def from_rows(
        cls, rows: Floats, sizes: Ints, weights: Floats | None = None, shared: Floats | None = None
    ) -> "Packed":
        """Pack instances that lie end to end already, given the number of them in each bag."""
        return cls(
            np.ascontiguousarray(rows),
            _starts(sizes),
            (np.ones(len(rows)) if weights is None else weights).astype(rows.dtype),
            np.einsum("ij,ij->i", rows, rows),
            (np.empty((len(sizes), 0)) if shared is None else shared).astype(rows.dtype),
        )

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def sizes(self) -> Ints:
        """The number of instances in each bag."""
        return np.diff(self.starts)

    @property
    def owners(self) -> Ints:
        """The index of the bag that each instance belongs to."""
        return np.repeat(np.arange(len(self)), self.sizes)

    def split(self, values: Floats) -> list[Floats]:
        """Cut an array with one row for each instance into one array for each bag."""
        return [values[first:end] for first, end in itertools.pairwise(self.starts.tolist())]

    def rows(self, bags: Ints) -> Ints:
        """Return the row numbers that the given bags occupy, in their order."""
        sizes = self.sizes[bags]
        return np.repeat(self.starts[bags] - _starts(sizes)[:-1], sizes) + np.arange(sizes.sum())

    def take(self, bags: Ints) -> "Packed":
        """Return the bags at the given indices, in that order."""
        rows = self.rows(bags)
        starts = _starts(self.sizes[bags])
        return Packed(self.instances[rows], starts, self.weights[rows], self.norms[rows], self.shared[bags])

    def pick(self, rows: Ints) -> "Packed":
        """Return the instances in the given rows, each as a bag of its own."""
        starts = np.arange(len(rows) + 1, dtype=np.int64)
        shared = self.shared[self.owners[rows]]
        return Packed(self.instances[rows], starts, self.weights[rows], self.norms[rows], shared)

    def join(self, other: "Packed") -> "Packed":
        """Return these bags followed by the `other` ones."""
        return Packed(
            np.concatenate([self.instances, other.instances]),
            np.concatenate([self.starts, other.starts[1:] + self.starts[-1]]),
            np.concatenate([self.weights, other.weights]),
            np.concatenate([self.norms, other.norms]),
            np.concatenate([self.shared, other.shared]),
        )

    def cut(self, rows: int) -> tuple["Packed", Ints]:
        """Cut each bag of more than `rows` instances into pieces of at most that many.

        Returns the pieces as bags of their own, and the index of each original bag's first piece.
        """
        if len(self.instances) <= rows or self.sizes.max() <= rows:
            return self, np.arange(len(self))
        counts = -(-self.sizes // rows)
        firsts, sources = _starts(counts)[:-1], np.repeat(np.arange(len(self)), counts)
        starts = self.starts[sources] + rows * (np.arange(len(sources)) - firsts[sources])
        return replace(self, starts=np.append(starts, self.starts[-1]), shared=self.shared[sources]), firsts

    def tiles(self, rows: int) -> Iterator[tuple[slice, slice, "Packed"]]:
        """Yield runs of whole bags with about `rows` instances each, without copying the instances.

        Each item is the run's slice of the bags, its slice of the rows, and its bags as a `Packed`.
        """
        first = 0
        while first < len(self):
            last = int(np.searchsorted(self.starts, self.starts[first] + rows, side="right")) - 1
            last = max(last, first + 1)
            span = slice(int(self.starts[first]), int(self.starts[last]))
            starts = self.starts[first : last + 1] - span.start
            view = Packed(
                self.instances[span], starts, self.weights[span], self.norms[span], self.shared[first:last]
            )
            yield slice(first, last), span, view
            first = last


def _starts(sizes: Ints) -> Ints:
    return np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)
