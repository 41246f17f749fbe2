"""Let held-out labels say how much each of several views of a bag is trusted."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from milstudio.arrays import Bools, Floats

_SPREAD = 0.8  # how far the labels may move the logarithm of a view's slope
_DOUBTED_BAGS = 0.25  # one wild miss must not flatten a slope


def view_slopes(scores: Floats, members: Bools, expected: Sequence[float]) -> Floats:
    """The most probable slope of each view, if every true class must beat the classes that are absent.

    `scores` is (bags, classes, views), and `members` marks the true classes.
    """
    bags, classes = np.nonzero(members)
    cases = np.arange(len(bags))
    leads = scores[bags] - scores[bags, classes][:, None]
    barred = np.where(members[bags], -np.inf, 0.0)
    barred[cases, classes] = 0
    doubt = _DOUBTED_BAGS / (len(bags) + 2) / members.shape[1]

    def slopes(x: Floats) -> Floats:
        return np.multiply(expected, np.exp(_SPREAD * x))

    def cost(x: Floats) -> float:
        chances = softmax(leads @ slopes(x) + barred, axis=1)[cases, classes]
        return float(0.5 * x @ x - np.log(chances + doubt).sum())

    return slopes(
        minimize(cost, np.zeros(len(expected)), method="L-BFGS-B", bounds=[(-6, 6)] * len(expected)).x
    )
