"""Keep the scores of many bags up to date while HSR-MIL learns and forgets."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from milstudio.arrays import Floats, Ints
from milstudio.kernels.feature_sign import class_residuals, unsettled_rows
from milstudio.kernels.packed import Packed
from milstudio.learners.hsr.hsrmil import HSRMIL


@dataclass(frozen=True, eq=False)
class CodedBags:
    """The kernels and sparse codes of some bags. This extends Algorithm 2 to prediction.

    After an online update, only the kernel columns of new training bags are computed, and only the codes
    that the change disturbs are solved again, from where they were.
    """

    serials: Ints  # of the training bags, one for each column of `cross` and `codes`
    cross: Floats  # (bags, training bags): the kernels between them
    codes: csr_array  # (bags, training bags): the coefficients of Eq. 5

    @classmethod
    def solve(cls, learner: HSRMIL, embed: Callable[[], Packed], before: "CodedBags | None") -> "CodedBags":
        """Compute the bags' kernels and codes under `learner`, reusing what it can of `before`.

        `before` holds the same bags under an earlier state of the learner. `embed` returns the embedded bags,
        and is called only if a kernel must be computed.
        """
        serials, gram, penalties = np.array(learner.training_.serials), learner.gram_, learner.penalties
        if before is None or not _descends(serials, before.serials):
            cross = learner.kernel(embed(), learner.graphs_)
            return cls(serials, cross, csr_array(learner.codes(cross).astype(gram.dtype)))
        if np.array_equal(serials, before.serials):
            return before
        stays, old_codes = np.isin(before.serials, serials), before.codes.toarray()
        kept, (cross, codes) = int(stays.sum()), np.zeros((2, len(old_codes), len(serials)), gram.dtype)
        for old, new in ((before.cross, cross), (old_codes, codes)):
            new[:, :kept] = old if stays.all() else old.compress(stays, axis=1)
        if kept < len(serials):
            cross[:, kept:] = learner.kernel(embed(), learner.graphs_.take(np.arange(kept, len(serials))))
        disturbed = old_codes[:, ~stays].any(axis=1) | unsettled_rows(gram, cross, codes, penalties, kept)
        disturbed |= learner.neighbours is not None  # any change may bring another bag within reach
        codes[disturbed] = learner.codes(cross[disturbed], start=codes[disturbed])
        return cls(serials, cross.copy(), csr_array(codes))

    def scores(self, learner: HSRMIL) -> Floats:
        """Return what `learner.class_scores` would for these bags, from the stored codes."""
        codes = self.codes.astype(np.float64).toarray()
        return -class_residuals(learner.gram_, self.cross, codes, learner.training_.members)


def _descends(serials: Ints, earlier: Ints) -> bool:
    """Tell whether the training bags follow from the `earlier` ones by an online update.

    Some bags must stay, in their order, and the new ones must come last.
    """
    staying = earlier[np.isin(earlier, serials)]
    return len(staying) > 0 and np.array_equal(serials[: len(staying)], staying)
