"""Keep many bags scored while a learner learns and forgets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from milstudio.arrays import Floats, Ints
from milstudio.kernels.feature_sign import class_residuals, sparse_codes, unsettled_rows
from milstudio.kernels.gaussian import bag_kernel
from milstudio.kernels.packed import Packed
from milstudio.learners.bags import Bag
from milstudio.learners.base import Learner
from milstudio.learners.hsr.hsrmil import HSRMIL

BLOCK = 256


@dataclass(frozen=True, eq=False)
class _Solved:
    """Kernels and codes over the training bags with these serials."""

    serials: Ints
    cross: Floats
    codes: Floats


class Block:
    """Up to `BLOCK` bags, for learners that share one scaling, gamma and sparsity.

    For HSR-MIL it extends Algorithm 2 to prediction: only the kernel columns of new training bags
    are computed, and only the codes that a change disturbs are solved again, from where they were.
    """

    def __init__(self, bags: Sequence[Bag], learner: Learner) -> None:
        self._bags: Packed = learner.embed(bags)
        self._solved: _Solved | None = None

    def scores(self, learner: Learner, rows: Ints | None = None) -> Floats:
        """`learner.class_scores` of all the bags, or quickly of a few `rows`."""
        bags, solved = self._bags, self._solved
        if rows is not None:
            bags = bags.take(rows)
            solved = solved and replace(solved, cross=solved.cross[rows], codes=solved.codes[rows])
        if not isinstance(learner, HSRMIL):
            return learner.embedded_scores(bags)
        solved = _solve(learner, bags, solved)
        if rows is None:
            self._solved = solved
        return -class_residuals(learner.gram_, solved.cross, solved.codes, learner.training_.members)


def _solve(learner: HSRMIL, bags: Packed, before: _Solved | None) -> _Solved:
    serials, dtype = np.array(learner.training_.serials), learner.gram_.dtype
    if before is None:
        cross = bag_kernel(bags, learner.graphs_, learner.gamma_)
        return _Solved(serials, cross, sparse_codes(learner.gram_, cross, learner.sparsity).astype(dtype))
    if np.array_equal(serials, before.serials):
        return before
    # Serials rise along both lists, so the bags that stay keep their order and the new come last.
    stays = np.isin(before.serials, serials)
    kept = int(stays.sum())
    cross, codes = np.empty((len(bags), len(serials)), dtype), np.zeros((len(bags), len(serials)), dtype)
    for old, new in ((before.cross, cross), (before.codes, codes)):
        new[:, :kept] = old if stays.all() else old.compress(stays, axis=1)
    if kept < len(serials):
        cross[:, kept:] = bag_kernel(
            bags, learner.graphs_.take(np.arange(kept, len(serials))), learner.gamma_
        )
    disturbed = before.codes[:, ~stays].any(axis=1) | unsettled_rows(
        learner.gram_, cross, codes, learner.sparsity, kept
    )
    codes[disturbed] = sparse_codes(learner.gram_, cross[disturbed], learner.sparsity, start=codes[disturbed])
    return _Solved(serials, cross, codes)
