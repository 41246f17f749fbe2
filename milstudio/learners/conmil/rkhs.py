"""ConMIL's Eq. 19: a kernel expansion p(x) whose outer power fits the concurrent tensor."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

from milstudio.arrays import Floats
from milstudio.kernels.feature_sign import sparse_codes
from milstudio.kernels.tensor import squared_error
from milstudio.learners.conmil.concurrence import Tensor
from milstudio.work import checkpoint


@dataclass(frozen=True, eq=False)
class Problem:
    """The minimisation problem of Eq. 19 for one class, divided by the number of positive tuples.

    Without that division, lambda would mean something else at every order.
    """

    tensor: Tensor
    positive: Floats  # kernels (positive instances, centres)
    negative: Floats  # K'K over the negative instances, divided by the number of positive ones
    centres: Floats  # kernels (centres, centres)
    regularization: float
    marked: Floats  # kernels (marks, centres), times the root of a mark's weight
    wanted: Floats  # the p that each mark asks for, times the same root

    def objective(self, alpha: Floats) -> tuple[float, Floats]:
        """Return the value of Eq. 19 and its gradient, Eq. 20, at the coefficients `alpha` (centres,)."""
        order, p = self.tensor.order, self.positive @ alpha
        slope = np.empty_like(p)
        value = squared_error(self.tensor.entries, self.tensor.tuples, p, slope)

        # Entries with a negative instance are 0, and their errors sum to |P|^2n - |P+|^2n.
        leak, smooth, miss = self.negative @ alpha, self.centres @ alpha, self.marked @ alpha - self.wanted
        inside = p @ p / len(p)
        whole = inside + alpha @ leak
        rest = whole**order - inside**order + self.regularization * alpha @ smooth + miss @ miss
        slope += order * (whole ** (order - 1) - inside ** (order - 1)) * p / len(p)
        gradient = slope @ self.positive + order * whole ** (order - 1) * leak
        return float(value + rest / 2), gradient + self.regularization * smooth + miss @ self.marked


def solve(problem: Problem, factor: Floats, iterations: int) -> tuple[Floats, int]:
    """Minimise Eq. 19 over alpha >= 0 by L-BFGS-B. Returns alpha and the iterations taken.

    From order 2 up, alpha = 0 is stationary, and a cold start ends there. So the search starts
    from a fit to the rank-1 `factor`, and lambda is capped where it would make 0 the better one.
    """
    alpha = _fit_factor(problem, factor)
    free = replace(problem, regularization=0.0)
    alpha = min((alpha * s for s in np.geomspace(0.5, 4, 10)), key=lambda a: free.objective(a)[0])
    gain = free.objective(0 * alpha)[0] - free.objective(alpha)[0]
    if iterations == 0 or gain <= 0:
        return alpha, 0
    cap = 0.5 * gain / (alpha @ problem.centres @ alpha)
    problem = replace(problem, regularization=min(problem.regularization, cap))

    def relative(alpha: Floats) -> tuple[float, Floats]:
        checkpoint()
        value, gradient = problem.objective(alpha)
        return value / gain, gradient / gain

    options = {"maxiter": iterations, "ftol": 1e-6}
    bounds = [(0, None)] * len(alpha)
    found = minimize(relative, alpha, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    return found.x, found.nit


def _fit_factor(problem: Problem, factor: Floats) -> Floats:
    """Find alpha by non-negative least squares, so that p is the factor on positive instances and else 0."""
    positive, marked = problem.positive, problem.marked
    gram = positive.T @ positive / len(factor) + problem.negative + marked.T @ marked
    gram += problem.regularization * problem.centres
    target = factor @ positive / len(factor) + problem.wanted @ marked
    unit = np.diag(gram).mean()
    return sparse_codes(gram / unit, target[None] / unit, 0.0, positive=True)[0]
