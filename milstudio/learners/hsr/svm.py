"""The HSR-MIL paper's comparison methods: support vector machines on the same bag kernel."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import sklearn
from sklearn.svm import SVC

from milstudio.arrays import Array, Bools, Floats
from milstudio.kernels.packed import Packed
from milstudio.learners.base import Grid
from milstudio.learners.calibration import Calibration, Prior, calibrate
from milstudio.learners.checks import RandomState, check_choice, check_number, check_random_state, seed_from
from milstudio.learners.hsr.graph_kernel import GraphKernelLearner
from milstudio.learners.hsr.graphs import clique_weights
from milstudio.learners.hsr.mixture import Kernels
from milstudio.learners.selection.folds import held_out_folds, strata

METHODS = ("sg-svm", "migraph", "mi-kernel")
_PRIOR = Prior(slope=1.5, threshold=0.0, offset_spread=0.0)


class GraphSVM(GraphKernelLearner):
    """scikit-learn's SVC on the graph kernel. The kernel updates online; the SVC is refitted.

    Args:
        method: "sg-svm" weights instances by the sparse epsilon-graph, "migraph" by a plain
            epsilon-graph (Zhou, Sun and Li 2009), and "mi-kernel" equally (Gärtner et al. 2002).
        C: The SVC's cost of a margin violation.
        random_state: Seeds the folds that calibrate `predict_proba`.

    The other arguments are those of `HSRMIL`.
    """

    solver_settings = frozenset({"C"})
    solver_grid: ClassVar[Grid] = {"C": (10.0, 1.0, 100.0)}

    seed_: int
    machines_: list[SVC | None]

    def __init__(
        self,
        method: str = "sg-svm",
        *,
        C: float = 10.0,
        gamma: float | None = None,
        scale: str | None = "auto",
        sharpness: float = 2.0,
        weighting: str = "degree",
        epsilon: float = 1.0,
        graph_sparsity: float = 0.1,
        random_state: RandomState = 0,
        kernels: Kernels | None = None,
    ) -> None:
        self.method = method
        self.C = C
        self.random_state = random_state
        self.kernels = kernels
        self.gamma, self.scale, self.sharpness = gamma, scale, sharpness
        self.weighting, self.epsilon, self.graph_sparsity = weighting, epsilon, graph_sparsity

    @property
    def has_reach(self) -> bool:
        return self.method == "sg-svm"

    def omega(self, instances: Floats, epsilon: float) -> Floats:
        if self.method == "sg-svm":
            return super().omega(instances, epsilon)
        return clique_weights(instances) if self.method == "migraph" else np.ones(len(instances))

    def embedded_scores(self, bags: Packed) -> Floats:
        return _margins(self.machines_, self.kernel(bags, self.graphs_), len(self.classes_))

    def classify(
        self, gram: Floats, members: Bools, cross: Floats, multi_label: bool, weights: Floats
    ) -> Floats:
        return _margins(self._fit_machines(gram, members, multi_label, weights), cross, members.shape[1])

    def _begin(self) -> None:
        super()._begin()
        self.seed_ = seed_from(self.random_state)

    def _conclude(self) -> None:
        training = self.training_
        if len(training.classes):
            self.machines_ = self._fit_machines(
                self.gram_, training.members, training.multi_label, training.sample_weight
            )
            self._calibrated = [self._calibrate()]

    def _fit_machines(
        self, gram: Floats, members: Bools, multi_label: bool, weights: Floats
    ) -> list[SVC | None]:
        """Fit one SVC for all classes or, with `multi_label`, one for each.

        A class that every bag has needs no machine, and gets None.
        """

        def fit(y: Array) -> SVC:
            with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
                return SVC(C=self.C, kernel="precomputed").fit(gram, y, weights)

        if multi_label or members.shape[1] == 1:
            return [None if column.all() else fit(column) for column in members.T]
        return [fit(members.argmax(axis=1))]

    def _calibrate(self) -> Calibration:
        training = self.training_
        scores = np.full(training.members.shape, -np.inf)
        if training.supported.any() and training.groups.any():
            for fold in held_out_folds(strata(training.members), training.groups, 5, self.seed_):
                scores[fold] = self.fold_scores(fold)
        usable = np.isfinite(scores).all(axis=1)
        return calibrate(
            scores[usable],
            training.members[usable],
            _PRIOR,
            exclusive=not training.multi_label,
            weights=training.sample_weight[usable],
        )

    def check_settings(self) -> None:
        super().check_settings()
        check_choice("method", self.method, METHODS)
        check_number("C", self.C)
        check_random_state(self.random_state)


def _margins(machines: Sequence[SVC | None], cross: Floats, classes: int) -> Floats:
    columns = [np.ones(len(cross)) if svc is None else svc.decision_function(cross) for svc in machines]
    margins = np.column_stack(columns)
    return margins if margins.shape[1] == classes else np.hstack([-margins, margins])  # one for two classes
