"""HSR-MIL: Li, Xiong and Hu, "Context-Aware Multi-Instance Learning based on Hierarchical Sparse
Representation", ICDM 2011."""

import numpy as np

from milstudio.arrays import Array, Bools, Floats, Ints
from milstudio.kernels.feature_sign import class_residuals, sparse_codes
from milstudio.kernels.gaussian import bag_kernel
from milstudio.learners.bags import Bag, BagsLike
from milstudio.learners.base import BagSource, Grid
from milstudio.learners.calibration import Calibration, Prior, calibrate
from milstudio.learners.checks import check_number, check_optional_number
from milstudio.learners.hsr.block import SparseBlock
from milstudio.learners.hsr.graph_kernel import GraphKernelLearner
from milstudio.learners.hsr.graphs import EPSILONS, bag_graph

RESIDUAL_PRIOR = Prior(slope=10.0, threshold=-0.75, offset_spread=0.0)  # no offsets: Eq. 9 decides
_CALIBRATION_BAGS = 256


class HSRMIL(GraphKernelLearner):
    """Rebuilds a bag from a few training bags, and picks the class that rebuilds it best.

    Args:
        gamma: The instance kernel is `exp(-gamma |x - y|^2)`. None takes it from `sharpness`.
        scale: "standard" standardises each feature, and "unit" then scales instances to length 1.
            "range" is "unit" with each feature's range for its deviation, which suits features
            that are mostly 0. "auto" is "range" from 32 features up, and else "standard".
            None takes the instances as given.
        sharpness: Gamma times the median squared distance between training instances.
        sparsity: Lambda of Eq. 5. More gives fewer training bags a say.
        weighting: How the graph weights instances: "degree", "row" (as printed) or "equal".
        epsilon: The graph's reach between unit-length instances, from 0 to 2.
        graph_sparsity: Lambda of Eq. 3.
        expected_slope: What `calibration_.slope` tends to be on such data. It steadies
            `predict_proba` while there are few bags, each with one label.
    """

    solver_settings = frozenset({"sparsity", "expected_slope"})

    def __init__(
        self,
        *,
        gamma: float | None = None,
        scale: str | None = "auto",
        sharpness: float = 2.0,
        sparsity: float = 0.01,
        weighting: str = "degree",
        epsilon: float = 1.0,
        graph_sparsity: float = 0.1,
        expected_slope: float | None = None,
    ) -> None:
        self.gamma = gamma
        self.scale = scale
        self.sharpness = sharpness
        self.sparsity = sparsity
        self.weighting = weighting
        self.epsilon = epsilon
        self.graph_sparsity = graph_sparsity
        self.expected_slope = expected_slope

    def residuals(self, bags: BagsLike) -> Floats:
        """Eq. 8's residual of each bag in each class, (bags, classes). The least one wins (Eq. 9)."""
        return -self.class_scores(bags)

    def explain(self, bag: Bag | Array, allowed: Bools | None = None) -> tuple[Floats, Floats]:
        """One bag's coefficient for each training bag (Eq. 5), and its residuals (Eq. 8).

        With `allowed`, only the training bags that it marks may be used.
        """
        cross = bag_kernel(self.embed(self._check_new([bag])), self.graphs_, self.gamma_)
        codes = sparse_codes(
            self.gram_, cross, self.sparsity, barred=None if allowed is None else ~allowed[None]
        )
        return codes[0], class_residuals(self.gram_, cross, codes, self.training_.members)[0]

    def graphs(self, bags: BagsLike) -> list[Floats]:
        """Algorithm 1's sparse epsilon-graph of each bag, (n_i, n_i)."""
        scaled = (self.space_.pack([bag]).instances for bag in self._check_new(bags))
        return [bag_graph(instances, self.epsilon, self.graph_sparsity) for instances in scaled]

    def held_out_scores(self, rows: Ints) -> Floats:
        groups, cross = self.training_.groups, self.gram_[rows]
        codes = sparse_codes(self.gram_, cross, self.sparsity, barred=groups[rows, None] == groups)
        return -class_residuals(self.gram_, cross, codes, self.training_.members)

    def block(self, bags: BagSource) -> SparseBlock:
        return SparseBlock(self, bags)

    @property
    def grids(self) -> list[Grid]:
        return [*super().grids, {"epsilon": EPSILONS}, {"sparsity": (0.01, 0.002, 0.05)}]

    def classify(self, gram: Floats, members: Bools, cross: Floats, multi_label: bool = False) -> Floats:
        """Eq. 5 and 6 give the codes, and Eq. 8 the scores."""
        codes = sparse_codes(gram, cross, self.sparsity)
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
            self.held_out_scores(rows), training.members[rows], prior, exclusive=not training.multi_label
        )

    def check_settings(self) -> None:
        super().check_settings()
        check_number("sparsity", self.sparsity)
        check_optional_number("expected_slope", self.expected_slope)
