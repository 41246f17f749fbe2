"""The space in which WitnessMIL compares instances. It takes nothing from labels."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from milstudio.arrays import Floats, Ints
from milstudio.kernels.packed import Packed

#: An instance's weight counts as this many units of cosine similarity for each factor of e.
WEIGHT_WORTH = 0.03
_SCENE_SHARE = 0.35  # of a bag's mean is taken off its instances, so that light and ground match less
_POWER = 0.25  # half of full whitening, which would blow up noise
_VARIANCE_FLOOR = 0.05  # of the mean variance, for axes that few bags do not span
_REFERENCES = 32  # bags, of which half must match an instance for it to be common
_COMMON_COST = 0.45  # what an instance that they match exactly loses, in cosine similarity
_MOST_MATCHED = 256  # instances of a bag that others are matched with
_TILE = 256  # instances, whose matches stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Whitening:
    """A projection onto partly whitened principal axes, with a few bags that show what is common."""

    mean: Floats  # (features,)
    projection: Floats  # (features, axes)
    references: Floats  # (bags, instances, axes), as from `stacked`

    @classmethod
    def of(cls, bags: Packed, axes: int) -> "Whitening":
        """Take the axes from all the `bags`, and the references from the first few."""
        rows = _without_scene(bags, bags.instances)
        mean = rows.mean(axis=0)
        rows -= mean
        variances, vectors = np.linalg.eigh((rows.T @ rows).astype(np.float64) / len(rows))
        variances, vectors = np.maximum(variances[-axes:], 0), vectors[:, -axes:]
        scales = (variances + _VARIANCE_FLOOR * variances.mean() + 1e-9) ** -_POWER
        plain = cls(mean.astype(np.float32), (vectors * scales).astype(np.float32), np.empty(0))
        first = bags.take(np.arange(min(len(bags), _REFERENCES)))
        return replace(plain, references=stacked(plain._projected(first), np.arange(len(first))))

    def checked(self, features: int) -> "Whitening":
        """Return this whitening, or raise ValueError if `of` could not have made it for so many features."""
        arrays, axes = (self.mean, self.projection, self.references), self.projection.shape[-1:]
        shaped = (self.mean.shape, self.projection.shape) == ((features,), (features, *axes))
        sized = (
            self.references.shape[2:] == axes
            and 0 < self.references.size <= _REFERENCES * _MOST_MATCHED * features
        )
        finite = all(array.dtype == np.float32 and (np.abs(array) < 1e16).all() for array in arrays)
        if not (shaped and sized and finite and np.linalg.norm(self.references, axis=2).max() < 1.1):
            raise ValueError("its whitened space is not valid")
        return self

    def apply(self, bags: Packed) -> Packed:
        """Project the bags onto the axes, at unit length, and lower the weight of common instances.

        An instance is common if many of the reference bags match it. Its best match is not counted, since
        that may be in the bag itself or in one of its group.
        """
        bags, commonness = self._projected(bags), []
        for first in range(0, len(bags.instances), _TILE):
            matches = np.sort(best_matches(bags.instances[first : first + _TILE], self.references), axis=0)
            commonness.append(matches[-_REFERENCES // 2 : -1].sum(axis=0) / (_REFERENCES // 2 - 1))
        return replace(
            bags, weights=bags.weights * np.exp(-_COMMON_COST / WEIGHT_WORTH * np.concatenate(commonness))
        )

    def _projected(self, bags: Packed) -> Packed:
        rows = _without_scene(bags, bags.instances @ self.projection)
        rows -= self.mean @ self.projection
        return at_unit_length(Packed.from_rows(rows, bags.sizes, bags.weights))


def at_unit_length(bags: Packed) -> Packed:
    """Return the bags with each instance at length 1, in single precision and without shared features."""
    rows: Floats = bags.instances / np.maximum(np.sqrt(bags.norms), 1e-30)[:, None]
    arrays = rows, bags.weights, bags.norms > 0, bags.shared[:, :0]
    rows, weights, norms, shared = (array.astype(np.float32, copy=False) for array in arrays)
    return Packed(rows, bags.starts, weights, norms, shared)


def priors(bags: Packed) -> Floats:
    """Turn each instance's weight into how much it looks like an object of any class.

    The result (instances,) is in units of cosine similarity, to be added to a detector's response.
    """
    return WEIGHT_WORTH * np.log(bags.weights + np.float32(1e-30))


def heaviest_rows(bags: Packed, bag: int) -> Ints:
    """Return the row numbers of one bag's instances or, of a large bag, those of its heaviest."""
    rows = np.arange(*bags.starts[bag : bag + 2])
    if len(rows) <= _MOST_MATCHED:
        return rows
    return rows[np.argsort(-bags.weights[rows], kind="stable")[:_MOST_MATCHED]]


def stacked(bags: Packed, chosen: Ints) -> Floats:
    """Gather the `heaviest_rows` of the chosen bags into one array (chosen, instances, axes).

    A smaller bag repeats its instances, which changes no best match.
    """
    rows = [heaviest_rows(bags, bag) for bag in chosen]
    most = max(map(len, rows), default=1)
    return bags.instances[np.array([np.resize(own, most) for own in rows], int).reshape(-1, most)]


def best_matches(vectors: Floats, bags: Floats) -> Floats:
    """Return each vector's greatest cosine in each of some `stacked` bags, as (bags, vectors)."""
    return (bags.reshape(-1, bags.shape[2]) @ vectors.T).reshape(*bags.shape[:2], len(vectors)).max(axis=1)


def weighted_sums(bags: Packed, weights: Floats, rows: Floats) -> Floats:
    """Sum `rows` (instances, d) times their `weights` over each bag. Returns (bags, d)."""
    return np.asarray(csr_array((weights.astype(rows.dtype), np.arange(len(rows)), bags.starts)) @ rows)


def _without_scene(bags: Packed, rows: Floats) -> Floats:
    """Subtract a share of each bag's mean from its rows, so that a common light or ground matches less."""
    owners = bags.owners
    return rows - weighted_sums(bags, _SCENE_SHARE / bags.sizes[owners], rows)[owners]
