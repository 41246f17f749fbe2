"""HSR-MIL: Li, Xiong and Hu, "Context-Aware Multi-Instance Learning based on Hierarchical Sparse
Representation", ICDM 2011."""

from typing import ClassVar

import numpy as np

from milstudio.arrays import Array, Bools, Floats, Ints
from milstudio.kernels.feature_sign import class_residuals, sparse_codes
from milstudio.learners.bags import Bag, BagsLike
from milstudio.learners.base import Grid
from milstudio.learners.calibration import Calibration, Prior, calibrate
from milstudio.learners.checks import check_integer, check_number, check_optional_number
from milstudio.learners.hsr.graph_kernel import GraphKernelLearner
from milstudio.learners.hsr.graphs import bag_graph
from milstudio.learners.hsr.mixture import Kernels

RESIDUAL_PRIOR = Prior(slope=10.0, threshold=-0.75, offset_spread=0.0)  # no offsets: Eq. 9 decides
_CALIBRATION_BAGS = 256


class HSRMIL(GraphKernelLearner):
    """A learner that rebuilds a bag from a few training bags, and picks the class that rebuilds it best.

    Args:
        gamma: The instance kernel is `exp(-gamma |x - y|^2)`. None takes it from `sharpness`.
        scale: "standard" standardises each feature, and "unit" then scales instances to length 1.
            "range" is "unit" with each feature's range for its deviation, which suits features
            that are mostly 0. "auto" is "range" from 32 features up, and else "standard".
            "minmax" only divides by the range. None takes the instances as given.
        sharpness: Gamma times the median squared distance between training instances.
        sparsity: Lambda of Eq. 5. More gives fewer training bags a say.
        neighbours: Rebuild a bag from this many of the most similar training bags at most. The work
            for a code then stops growing with the training set. None offers all of them, as the paper does.
        weighting: How the graph weights instances: "degree", "row" (as printed) or "equal".
        epsilon: The graph's reach between unit-length instances, from 0 to 2.
        graph_sparsity: Lambda of Eq. 3.
        expected_slope: What `calibration_.slope` tends to be on such data. It steadies
            `predict_proba` while there are few bags, each with one label.
        kernels: Dicts, each with a "weight" and its own "scale", "sharpness", "gamma" or "epsilon".
            The weighted mean of their kernels stands for Eq. 7. `combine_kernels` finds them.
    """

    solver_settings = frozenset({"sparsity", "neighbours", "expected_slope"})
    solver_grid: ClassVar[Grid] = {"sparsity": (0.01, 0.002, 0.05)}

    def __init__(
        self,
        *,
        gamma: float | None = None,
        scale: str | None = "auto",
        sharpness: float = 2.0,
        sparsity: float = 0.01,
        neighbours: int | None = None,
        weighting: str = "degree",
        epsilon: float = 1.0,
        graph_sparsity: float = 0.1,
        expected_slope: float | None = None,
        kernels: Kernels | None = None,
    ) -> None:
        self.gamma = gamma
        self.scale = scale
        self.sharpness = sharpness
        self.sparsity = sparsity
        self.neighbours = neighbours
        self.weighting = weighting
        self.epsilon = epsilon
        self.graph_sparsity = graph_sparsity
        self.expected_slope = expected_slope
        self.kernels = kernels

    def residuals(self, X: BagsLike) -> Floats:
        """Return Eq. 8's residuals (bags, classes): what a class's training bags leave unexplained of a bag.

        The class with the least residual wins (Eq. 9).
        """
        return -self.class_scores(X)

    def explain(self, bag: Bag | Array, allowed: Bools | None = None) -> tuple[Floats, Floats]:
        """Return one bag's coefficient for each training bag (Eq. 5), and its class residuals (Eq. 8).

        With `allowed`, only the training bags that it marks may be used.
        """
        cross = self.kernel(self.embed(self._check_new([bag])), self.graphs_)
        codes = self.codes(cross, barred=None if allowed is None else ~allowed[None])
        return codes[0], class_residuals(self.gram_, cross, codes, self.training_.members)[0]

    def codes(self, cross: Floats, *, start: Floats | None = None, barred: Bools | None = None) -> Floats:
        """Solve Eq. 5 for the sparse coefficients that rebuild each bag from the training bags.

        `cross` holds the bags' kernels with the training bags. It and the result are (bags, training bags).
        `start` and `barred` are as for `sparse_codes`.
        """
        return sparse_codes(
            self.gram_, cross, self.penalties, start=start, barred=barred, nearest=self.neighbours
        )

    def graphs(self, X: BagsLike) -> list[Floats]:
        """Return each bag's sparse epsilon-graph (n_i, n_i), by Algorithm 1.

        If there are several `kernels`, the scaling and epsilon are those of the heaviest.
        """
        scaled, epsilon = [self.space_.pack([bag]) for bag in self._check_new(X)], self.epsilon
        if self.mixture_:
            term = self.mixture_.heaviest
            scaled, epsilon = [term.space.rescale(bag) for bag in scaled], term.epsilon
        return [bag_graph(bag.instances, epsilon, self.graph_sparsity) for bag in scaled]

    def held_out_scores(self, rows: Ints) -> Floats:
        groups, cross = self.training_.groups, self.gram_[rows]
        codes = self.codes(cross, barred=groups[rows, None] == groups)
        return -class_residuals(self.gram_, cross, codes, self.training_.members)

    def combining_grid(self, count: int) -> Grid:
        """Return the candidates for `combine_kernels`, with `sparsity` set by the `count` of training bags.

        Few bags would choose that lambda badly. They need dense codes, and many bags need sparse ones.
        """
        return {**super().combining_grid(count), "sparsity": (min(max(count, 200), 1000) / 1e5,)}

    @property
    def penalties(self) -> Floats:
        """Eq. 5's lambda for each training bag: a heavier one is cheaper to build from."""
        return self.sparsity / self.training_.sample_weight

    def classify(
        self, gram: Floats, members: Bools, cross: Floats, multi_label: bool, weights: Floats
    ) -> Floats:
        """Code each bag by Eq. 5 and 6, and return minus its residuals of Eq. 8, (bags, classes)."""
        codes = sparse_codes(gram, cross, self.sparsity / weights, nearest=self.neighbours)
        dense = np.ascontiguousarray
        return -class_residuals(dense(gram), dense(cross), codes, dense(members))

    def _calibrate(self) -> Calibration:
        training = self.training_
        rows = np.flatnonzero(training.supported)
        if len(rows) > _CALIBRATION_BAGS:
            # Chosen by content, so that the order in which bags arrived makes no difference.
            keys = np.array([training.bags[i].instances[0].sum(dtype=float) for i in rows])
            spaced = np.linspace(0, len(rows) - 1, _CALIBRATION_BAGS).astype(int)
            rows = rows[np.argsort(keys, kind="stable")[spaced]]
        prior = RESIDUAL_PRIOR if training.multi_label else RESIDUAL_PRIOR.expecting(self.expected_slope)
        return calibrate(
            self.held_out_scores(rows),
            training.members[rows],
            prior,
            exclusive=not training.multi_label,
            weights=training.sample_weight[rows],
        )

    def check_settings(self) -> None:
        super().check_settings()
        check_number("sparsity", self.sparsity)
        if self.neighbours is not None:
            check_integer("neighbours", self.neighbours, 1, 2**31)
        check_optional_number("expected_slope", self.expected_slope)
