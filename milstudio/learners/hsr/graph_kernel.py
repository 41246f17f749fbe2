"""The base of the learners that classify from HSR-MIL's graph kernel."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from milstudio.arrays import Bools, Floats, Ints
from milstudio.kernels.gaussian import bag_kernel, self_kernels
from milstudio.kernels.packed import Packed
from milstudio.learners.bags import Bag
from milstudio.learners.base import Learner
from milstudio.learners.calibration import Calibration
from milstudio.learners.checks import check_choice, check_number
from milstudio.learners.hsr.graphs import WEIGHTINGS, sparse_weights
from milstudio.learners.training import Training


class GraphKernelLearner(Learner):
    """Keeps the training graphs and their kernel matrix `gram_`."""

    epsilon: float
    graph_sparsity: float
    weighting: str

    graphs_: Packed
    gram_: Floats
    _calibrated: list[Calibration]  # filled on first use: `predict` has no need of it

    def embed(self, bags: Sequence[Bag]) -> Packed:
        """Scale checked bags and weight their instances so that `bag_kernel` gives Eq. 7.

        The weights also make K(G, G) = 1, which Eq. 6, Eq. 8 and Algorithm 2 assume.
        """
        packed = self.space_.pack(bags)
        omega = np.concatenate([self.omega(rows) for rows in packed.split(packed.instances)])
        weights = omega * packed.weights
        weights /= np.add.reduceat(weights, packed.starts[:-1])[packed.owners]
        dtype = packed.instances.dtype
        self_kernel = self_kernels(replace(packed, weights=weights.astype(dtype)), self.gamma_)
        # Round-off can lose a far-out instance's match with itself, which is at least this.
        lengths = np.sqrt(np.maximum(self_kernel, np.add.reduceat(weights**2, packed.starts[:-1])))
        return replace(packed, weights=(weights / lengths[packed.owners]).astype(dtype))

    def embedded_scores(self, bags: Packed) -> Floats:
        cross = bag_kernel(bags, self.graphs_, self.gamma_)
        return self.classify(self.gram_, self.training_.members, cross, self.training_.multi_label)

    def fold_scores(self, held_out: Ints) -> Floats:
        rest = np.setdiff1d(np.arange(len(self.gram_)), held_out)
        members = self.training_.members[rest]
        known = members.any(axis=0)
        scores = np.full((len(held_out), len(known)), -np.inf)
        if known.any():
            gram, cross = self.gram_[np.ix_(rest, rest)], self.gram_[np.ix_(held_out, rest)]
            scores[:, known] = self.classify(gram, members[:, known], cross, self.training_.multi_label)
        return scores

    @property
    def calibration_(self) -> Calibration:
        self._fitted()
        if not self._calibrated:
            self._calibrated.append(self._calibrate())
        return self._calibrated[0]

    def _learn(self, kept: Ints, added: Sequence[Bag], training: Training) -> None:
        """Algorithm 2: delete the forgotten rows and columns, and compute only the new ones."""
        self._calibrated = []
        if not np.array_equal(kept, np.arange(len(self.training_))):
            self.graphs_, self.gram_ = self.graphs_.take(kept), self.gram_[np.ix_(kept, kept)]
        if not added:
            return
        new = self.embed(added)
        corner = bag_kernel(new, new, self.gamma_)
        corner = (corner + corner.T) / 2
        np.fill_diagonal(corner, 1)
        if len(kept):
            rows = bag_kernel(new, self.graphs_, self.gamma_)
            self.graphs_ = self.graphs_.join(new)
            self.gram_ = np.block([[self.gram_, rows.T], [rows, corner]])
        else:
            self.graphs_, self.gram_ = new, corner

    def omega(self, instances: Floats) -> Floats:
        """Eq. 7's weights for one bag's scaled instances."""
        return sparse_weights(instances, self.weighting, self.epsilon, self.graph_sparsity)

    def check_settings(self) -> None:
        super().check_settings()
        check_choice("weighting", self.weighting, WEIGHTINGS)
        check_number("epsilon", self.epsilon, zero=True)
        check_number("graph_sparsity", self.graph_sparsity)

    def classify(self, gram: Floats, members: Bools, cross: Floats, multi_label: bool = False) -> Floats:
        """Score the bags whose kernels with the training bags are the rows of `cross`."""
        raise NotImplementedError

    def _calibrate(self) -> Calibration:
        raise NotImplementedError
