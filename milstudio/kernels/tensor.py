"""ConMIL's concurrent tensor, entry by entry. The whole tensor is never stored."""

import numpy as np

from milstudio.arrays import Floats, Ints
from milstudio.kernels.jit import kernel


@kernel
def weighted_minima(table: Floats, tuples: Ints) -> Floats:
    """Sum over the columns the least value among each tuple's rows of `table` (Eq. 3 and 6).

    `table` is (instances, bags), with any weights already applied, and `tuples` is (count, order). Returns
    (count,).
    """
    count, order = tuples.shape
    sums = np.empty(count)
    least = np.empty(table.shape[1], np.float32)
    for t in range(count):
        first, last = table[tuples[t, 0]], table[tuples[t, order - 1]]
        for k in range(1, order - 1):
            row = table[tuples[t, k]]
            for b in range(len(least)):
                least[b] = min(first[b], row[b])
            first = least
        total = np.float32(0)
        for b in range(len(least)):
            total += min(first[b], last[b])
        sums[t] = total
    return sums


@kernel
def contract(entries: Floats, tuples: Ints, vector: Floats) -> Floats:
    """Multiply the tensor by `vector` along all modes but the first, over the given tuples."""
    result = np.zeros(len(vector))
    for t in range(len(entries)):
        product = entries[t]
        for k in range(1, tuples.shape[1]):
            product *= vector[tuples[t, k]]
        result[tuples[t, 0]] += product
    return result


@kernel
def squared_error(entries: Floats, tuples: Ints, p: Floats, gradient: Floats) -> float:
    """Return half the mean of `(entry - product of p)^2` over the tuples.

    Its gradient with respect to p is written into `gradient`.
    """
    count, order = tuples.shape
    before = np.empty(order)
    gradient[:] = 0.0
    total = 0.0
    for t in range(count):
        product = 1.0
        for k in range(order):
            before[k] = product
            product *= p[tuples[t, k]]
        error = product - entries[t]
        total += error * error
        after = error / count
        for k in range(order - 1, -1, -1):
            gradient[tuples[t, k]] += before[k] * after
            after *= p[tuples[t, k]]
    return total / (2 * count)
