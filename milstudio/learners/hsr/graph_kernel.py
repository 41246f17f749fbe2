"""The base of the learners that classify from HSR-MIL's graph kernel."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from milstudio.arrays import Bools, Floats, Ints
from milstudio.kernels.gaussian import bag_kernel
from milstudio.kernels.packed import Packed
from milstudio.learners.bags import Bag
from milstudio.learners.base import Grid, Learner
from milstudio.learners.checks import check_choice, check_number
from milstudio.learners.hsr.graphs import EPSILONS, WEIGHTINGS, normalised_weights, sparse_weights
from milstudio.learners.hsr.mixture import Kernels, Mixture, completed, scales
from milstudio.learners.space import Space
from milstudio.learners.training import Training
from milstudio.memory import require_memory

_GRAM_COPIES = 2.5  # of the kernel matrix in memory while it is made symmetric, grown or cut into folds


class GraphKernelLearner(Learner):
    """A learner that keeps its training bags as weighted graphs, and their kernel matrix `gram_`."""

    #: The candidates for the settings that leave the kernel alone.
    solver_grid: ClassVar[Grid]

    kernels: Kernels | None
    epsilon: float
    graph_sparsity: float
    weighting: str

    mixture_: Mixture | None
    graphs_: Packed
    gram_: Floats

    def space_of(self, bags: Sequence[Bag]) -> Space:
        if self.kernels is None:
            return super().space_of(bags)
        views = tuple(Space.of(bags, scale) for scale in scales(completed(self.kernels, self.get_params())))
        return replace(Space.of(bags, None), views=views)

    def embed_packed(self, bags: Packed) -> Packed:
        """Weight each bag's instances by its graph, so that `kernel` gives the normalised Eq. 7."""
        if self.mixture_:
            return self.mixture_.embed(bags, self.omega)
        omega: Floats = np.ones(len(bags.instances))
        if len(omega) > len(bags):  # else no bag has a graph
            omega = np.concatenate([self.omega(rows, self.epsilon) for rows in bags.split(bags.instances)])
        return replace(bags, weights=normalised_weights(bags, omega[:, None], [self.gamma_]).ravel())

    def kernel(self, a: Packed, b: Packed) -> Floats:
        """Compute Eq. 7 between embedded bags, or the weighted mean of the `kernels`, as (len(a), len(b))."""
        return self.mixture_.kernel(a, b) if self.mixture_ else bag_kernel(a, b, self.gamma_)

    def embedded_scores(self, bags: Packed) -> Floats:
        training, cross = self.training_, self.kernel(bags, self.graphs_)
        return self.classify(
            self.gram_, training.members, cross, training.multi_label, training.sample_weight
        )

    def fold_scores(self, held_out: Ints) -> Floats:
        rest = np.setdiff1d(np.arange(len(self.gram_)), held_out)
        members = self.training_.members[rest]
        known = members.any(axis=0)
        scores = np.full((len(held_out), len(known)), -np.inf)
        if known.any():
            gram, cross = self.gram_[np.ix_(rest, rest)], self.gram_[np.ix_(held_out, rest)]
            scores[:, known] = self.classify(
                gram, members[:, known], cross, self.training_.multi_label, self.training_.sample_weight[rest]
            )
        return scores

    @property
    def grids(self) -> list[Grid]:
        if self.kernels is not None:
            return [self.solver_grid]
        return [*super().grids, *([{"epsilon": EPSILONS}] if self.has_reach else []), self.solver_grid]

    def combining_grid(self, count: int) -> Grid:
        """Return the candidate settings that `combine_kernels` weighs and chooses from, for `count` bags."""
        widths = {"sharpness": (1.0, 2.0, 4.0, 8.0)} if self.gamma is None else {}
        reaches = {"epsilon": (1.0, 0.5)} if self.has_reach else {}
        return {"scale": ("standard", "unit", "range", "minmax"), **widths, **reaches, **self.solver_grid}

    @property
    def has_reach(self) -> bool:
        """Whether `epsilon`, the reach of the graph's edges, bears on the instance weights omega."""
        return True

    def _begin(self) -> None:
        kernels = self.kernels and completed(self.kernels, self.get_params())
        self.mixture_ = Mixture.of(kernels, self.space_) if kernels else None

    def _learn(self, kept: Ints, added: Sequence[Bag], training: Training) -> None:
        """Update `gram_` by Algorithm 2: delete forgotten rows and columns, and compute only new ones."""
        require_memory(
            _GRAM_COPIES * (4 if self.space_.single else 8) * len(training) ** 2,
            f"the kernel matrix of {len(training):,} bags",
            f"give it fewer bags{'' if self.space_.single else ', or float32 ones'}, or use ConMIL",
        )
        if not np.array_equal(kept, np.arange(len(self.training_))):
            self.graphs_, self.gram_ = self.graphs_.take(kept), self.gram_[np.ix_(kept, kept)]
        if not added:
            return
        new = self.embed(added)
        corner = self.kernel(new, new)
        corner = (corner + corner.T) / 2
        np.fill_diagonal(corner, 1)
        if len(kept):
            rows = self.kernel(new, self.graphs_)
            self.graphs_ = self.graphs_.join(new)
            self.gram_ = np.block([[self.gram_, rows.T], [rows, corner]])
        else:
            self.graphs_, self.gram_ = new, corner

    def omega(self, instances: Floats, epsilon: float) -> Floats:
        """Compute Eq. 7's weights omega (n,) for one bag's scaled instances (n, d)."""
        return sparse_weights(instances, self.weighting, epsilon, self.graph_sparsity)

    def check_settings(self) -> None:
        super().check_settings()
        check_choice("weighting", self.weighting, WEIGHTINGS)
        check_number("epsilon", self.epsilon, zero=True)
        check_number("graph_sparsity", self.graph_sparsity)
        if self.kernels is not None:
            completed(self.kernels, self.get_params())

    def classify(
        self, gram: Floats, members: Bools, cross: Floats, multi_label: bool, weights: Floats
    ) -> Floats:
        """Score bags from `cross` (bags, training bags), their kernels with the training bags.

        `gram`, `members` and `weights` are those training bags' kernel matrix, classes and sample weights.
        Returns (bags, classes).
        """
        raise NotImplementedError
