"""The Gaussian instance kernel, and the two ways in which the learners pool it over a bag.

BLAS multiplies and numpy exponentiates, both faster than numba; numba does the passes between.
Work goes in tiles, so memory does not grow with the square of the number of instances.
"""

from collections.abc import Callable, Sequence

import numpy as np

from milstudio.arrays import Floats, Ints, squared_distances
from milstudio.kernels.jit import kernel
from milstudio.kernels.packed import Packed
from milstudio.work import checkpoint

_TILE = 1536  # instances of each side that are compared at a time
_SMALL_TILE = 384  # read once for each of many kernels, so it must stay in the cache
_LEAST_MISS = 1e-6
_LOWEST_EXPONENT = -40.0  # products of smaller values turn denormal, and those are very slow


def instance_kernel(a: Packed, b: Packed, gamma: float) -> Floats:
    """Compute `exp(-gamma |x - y|^2)`, with a row for each instance x of `a` and a column for y of `b`."""
    values = _instance_exponents(a, b, gamma)
    return np.exp(values, out=values)


def bag_kernel(a: Packed, b: Packed, gamma: float) -> Floats:
    """Compute HSR-MIL Eq. 7's double sum of weighted instance kernels. Returns (len(a), len(b))."""
    if _has_outsize(a, b):
        return _by_pieces(a, b, lambda left, right: bag_kernel(left, right, gamma))
    result = np.empty((len(a), len(b)), a.instances.dtype)
    for rows, _, left in a.tiles(_TILE):
        for columns, _, right in b.tiles(_TILE):
            if a is b and columns.start < rows.start:
                result[rows, columns] = result[columns, rows].T
            else:
                values = instance_kernel(left, right, gamma)
                result[rows, columns] = _sum_blocks(
                    values, left.starts, left.weights, right.starts, right.weights
                )
    return result


def bag_kernels(a: Packed, b: Packed, gammas: Sequence[float], summed: bool = False) -> Floats:
    """Compute `bag_kernel` for each gamma with its own column of weights, all from one set of distances.

    Returns (gammas, len(a), len(b)) or, if `summed`, their sum as (1, len(a), len(b)).
    """
    if _has_outsize(a, b):
        return _by_pieces(a, b, lambda left, right: bag_kernels(left, right, gammas, summed))
    result = np.zeros((1 if summed else len(gammas), len(a), len(b)), a.instances.dtype)
    least = min(gammas)
    tiles = [(columns, right, right.weights.T.copy()) for columns, _, right in b.tiles(_SMALL_TILE)]
    for rows, _, left in a.tiles(_SMALL_TILE):
        left_weights = left.weights.T.copy()
        for columns, right, right_weights in tiles:
            if a is b and columns.start < rows.start:
                result[:, rows, columns] = result[:, columns, rows].transpose(0, 2, 1)
                continue
            exponents = _instance_exponents(left, right, least)
            values = np.empty_like(exponents)
            for gamma in dict.fromkeys(gammas):
                np.multiply(exponents, min(gamma / least, 1e30), out=values)
                np.exp(values.clip(_LOWEST_EXPONENT, 0, out=values), out=values)
                for k in (k for k, other in enumerate(gammas) if other == gamma):
                    result[0 if summed else k, rows, columns] += _sum_blocks(
                        values, left.starts, left_weights[k], right.starts, right_weights[k]
                    )
    return result


def self_kernels(bags: Packed, gammas: Sequence[float]) -> Floats:
    """Compute each bag's kernel with itself, the diagonals of `bag_kernels`. Returns (len(bags), gammas)."""
    return np.concatenate([np.diagonal(bag_kernels(t, t, gammas), 0, 1, 2).T for _, _, t in bags.tiles(64)])


def log_absence(instances: Packed, bags: Packed, gamma: float) -> Floats:
    """Compute ConMIL Eq. 5 in logs: the chance that no instance of a bag matches an instance.

    Returns (instances, bags). Eq. 4's noisy-or is one minus its exponential.
    """
    (pieces, firsts), instances = bags.cut(_TILE), instances.cut(_TILE)[0]
    result = np.empty((len(instances.instances), len(pieces)), np.float32)
    for columns, _, left in pieces.tiles(_TILE):
        for _, rows, right in instances.tiles(_TILE):
            result[rows, columns] = _multiply_misses(instance_kernel(left, right, gamma), left.starts).T
    if pieces is not bags:
        result = np.maximum(np.multiply.reduceat(result, firsts, axis=1), _LEAST_MISS)
    return np.log(result, out=result)


def _has_outsize(*sides: Packed) -> bool:
    return any(len(bags.instances) > _TILE and bags.sizes.max() > _TILE for bags in sides)


def _by_pieces(a: Packed, b: Packed, kernels: Callable[[Packed, Packed], Floats]) -> Floats:
    """Compute bag kernels with the outsize bags cut into pieces, and add up the pieces' kernels.

    This is exact, since a double sum over instances is also one over pieces of the bags.
    """
    left, rows = a.cut(_TILE)
    right, columns = (left, rows) if a is b else b.cut(_TILE)
    return np.add.reduceat(np.add.reduceat(kernels(left, right), rows, axis=-2), columns, axis=-1)


def _instance_exponents(a: Packed, b: Packed, gamma: float) -> Floats:
    checkpoint()
    values = a.instances @ b.instances.T
    limits = np.array([gamma, _LOWEST_EXPONENT, 0.0], values.dtype)
    apart = squared_distances(a.shared, b.shared)
    _exponents(values, a.norms, b.norms, a.starts, b.owners, apart, limits)
    return values


@kernel
def _exponents(
    dots: Floats, left: Floats, right: Floats, starts: Ints, owners: Ints, apart: Floats, limits: Floats
) -> None:
    """Turn dot products into clipped `-gamma * squared distance`, in place and in their own precision.

    `apart` holds the squared distances between the bags' shared features.
    """
    gamma, lowest, highest = limits[0], limits[1], limits[2]
    line = np.empty_like(right)
    for bag in range(len(apart)):
        for j in range(len(line)):
            line[j] = right[j] + apart[bag, owners[j]]
        for i in range(starts[bag], starts[bag + 1]):
            row, norm = dots[i], left[i]
            for j in range(len(line)):
                row[j] = max(min(gamma * (row[j] + row[j] - norm - line[j]), highest), lowest)


@kernel
def _sum_blocks(
    values: Floats, row_starts: Ints, row_weights: Floats, column_starts: Ints, column_weights: Floats
) -> Floats:
    """Sum the weighted instance kernels `values` over each pair of a row bag and a column bag."""
    result = np.empty((len(row_starts) - 1, len(column_starts) - 1))
    line = np.empty(values.shape[1])
    for a in range(result.shape[0]):
        line[:] = 0.0
        for i in range(row_starts[a], row_starts[a + 1]):
            weight = row_weights[i]
            for j in range(len(line)):
                line[j] += weight * values[i, j]
        for b in range(result.shape[1]):
            total = 0.0
            for j in range(column_starts[b], column_starts[b + 1]):
                total += column_weights[j] * line[j]
            result[a, b] = total
    return result


@kernel
def _multiply_misses(values: Floats, starts: Ints) -> Floats:
    """Multiply `1 - value` over each bag's rows, with a floor so that one duplicate is not a veto."""
    result = np.ones((len(starts) - 1, values.shape[1]))
    for b in range(len(result)):
        for i in range(starts[b], starts[b + 1]):
            for j in range(values.shape[1]):
                result[b, j] = max(result[b, j] * (1.0 - values[i, j]), _LEAST_MISS)
    return result
