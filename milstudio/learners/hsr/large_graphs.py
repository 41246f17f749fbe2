"""HSR-MIL's Algorithm 1 for a bag with so many instances that their pairs cannot all be held in memory."""

from collections.abc import Iterator

import numpy as np

from milstudio.arrays import Floats, Ints
from milstudio.kernels.feature_sign import sparse_codes
from milstudio.work import tracked

_TILE = 1 << 22  # pairs of instances that are held at a time
_ENTRANTS = 96  # candidates that are added at a time
_ROUND_OFF = 1e-6


def graph_rows(unit: Floats, epsilon: float, sparsity: float) -> Iterator[tuple[Ints, Floats]]:
    """Yield each row of `sparse_graph` without its diagonal, as its columns and their values.

    `unit` holds the instances (n, d) at unit length. Eq. 3 is solved over a few candidates, to which any
    neighbour is added that could improve the code.
    """
    squares, height = np.einsum("ij,ij->i", unit, unit), max(_TILE // len(unit), 1)
    for first in tracked(range(0, len(unit), height)):
        rows = np.arange(first, min(first + height, len(unit)))
        slopes = unit[rows] @ unit.T
        apart = np.sqrt(np.maximum(squares[rows, None] + squares - 2 * slopes, 1e-6))
        barriers = np.where(apart <= epsilon, sparsity / 2 * apart + _ROUND_OFF, np.inf)
        barriers[rows - first, rows] = np.inf
        chosen = [(np.empty(0, int), np.empty(0)) for _ in rows]
        residuals, unsettled = unit[rows], list(range(len(rows)))
        while unsettled:
            improved = []
            for place, slope in zip(unsettled, slopes, strict=True):
                if len(entrants := _steepest(np.abs(slope) - barriers[place])):
                    barriers[place, entrants] = np.inf
                    columns = np.concatenate([chosen[place][0], entrants])
                    atoms, target = unit[columns], unit[rows[place]]
                    start = np.concatenate([chosen[place][1], np.zeros(len(entrants))])
                    penalties = sparsity * apart[place, columns]
                    (code,) = sparse_codes(
                        atoms @ atoms.T, (atoms @ target)[None], penalties, start=start[None]
                    )
                    idle = columns[code == 0]  # they may return, if by more than round-off
                    barriers[place, idle] = sparsity / 2 * apart[place, idle] + 10 * _ROUND_OFF
                    if code[-len(entrants) :].any():
                        improved.append(place)
                    chosen[place], residuals[place] = (
                        (columns[code != 0], code[code != 0]),
                        target - code @ atoms,
                    )
            unsettled, slopes = improved, residuals[improved] @ unit.T
        for columns, code in chosen:
            yield columns, np.abs(code) / (np.abs(code).sum() + 1e-300)


def _steepest(excess: Floats) -> Ints:
    """Return the indices of the largest positive values, at most `_ENTRANTS` of them."""
    found = np.flatnonzero(excess > 0)
    return (
        found if len(found) <= _ENTRANTS else found[np.argpartition(excess[found], -_ENTRANTS)[-_ENTRANTS:]]
    )
