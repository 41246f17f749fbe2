"""Names for the array types that signatures use, and two helpers that every layer needs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Pixels = NDArray[np.uint8]


def unit_length(rows: Floats) -> Floats:
    """Scale each row to length 1. A row of zeros stays as it is."""
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-30)


def squared_distances(a: Floats, b: Floats) -> Floats:
    """Return the squared Euclidean distances (n, m) between the rows of `a` (n, d) and of `b` (m, d)."""
    return np.maximum((a * a).sum(axis=1)[:, None] + (b * b).sum(axis=1) - 2 * (a @ b.T), 0)
