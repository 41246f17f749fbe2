"""Weigh several named scorers by held-out labels, and calibrate their sum."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from milstudio.arrays import Bools, Floats
from milstudio.learners.calibration import Calibration, Prior, calibrate

_SPREAD = 0.8  # how far the labels may move the logarithm of a scorer's slope
_DOUBTED_BAGS = 0.25  # sets a floor under each likelihood, so that one wild miss cannot flatten a slope
_PRIOR = Prior(slope=1.0, threshold=0.0, offset_spread=0.0)


@dataclass(frozen=True, eq=False)
class Stack:
    """A weighted sum of several scorers' scores, with the calibration that turns it into probabilities.

    A scorer is one way to judge a bag. Each gives a table (bags, classes), in which 0 means that a class is
    as likely present as not.
    """

    slopes: Mapping[str, float]  # by scorer: the factor that turns its scores into logits
    shares: Mapping[str, float]  # by scorer: its share of the differences between classes, in held-out bags
    calibration: Calibration

    @classmethod
    def fit(
        cls, held_out: Mapping[str, Floats], members: Bools, expected: Mapping[str, float], *, exclusive: bool
    ) -> "Stack":
        """Fit the slopes and the calibration to each scorer's `held_out` scores (bags, classes).

        `members` marks the true classes. Few labels leave the slopes near those that are `expected`.
        """
        scores, slopes = (
            np.stack([held_out[name] for name in expected], axis=-1),
            np.array([*expected.values()]),
        )
        if len(expected) > 1:
            slopes = _likeliest_slopes(scores, members, slopes)
        spreads = slopes * (scores.std(axis=1).mean(axis=0) + 1e-9 if len(scores) else 1)
        calibration = calibrate(scores @ slopes, members, _prior(exclusive), exclusive=exclusive)
        named = (dict(zip(expected, row.tolist(), strict=True)) for row in (slopes, spreads / spreads.sum()))
        return cls(next(named), next(named), calibration)

    def only(self, held_out: Mapping[str, Floats], members: Bools) -> "Stack":
        """Return a stack of the scorers in `held_out` alone, with the same slopes and a new calibration."""
        part = replace(self, slopes={name: self.slopes[name] for name in held_out})
        exclusive, prior = self.calibration.exclusive, replace(_PRIOR, slope_spread=_SPREAD)
        return replace(part, calibration=calibrate(part._sum(held_out), members, prior, exclusive=exclusive))

    def doubting(self, share: float) -> "Stack":
        """Return a copy whose softmax spreads at least this share of the probability over all classes."""
        return replace(self, calibration=replace(self.calibration, doubt=max(self.calibration.doubt, share)))

    def probabilities(self, scores: Mapping[str, Floats]) -> Floats:
        """Combine each scorer's scores (bags, classes) into probabilities of the same shape."""
        return self.calibration.probabilities(self._sum(scores))

    def strangeness(self, scores: Mapping[str, Floats]) -> Floats:
        """Measure how unlike every class each bag is: `Calibration.strangeness` of the summed scores."""
        return self.calibration.strangeness(self._sum(scores))

    def _sum(self, scores: Mapping[str, Floats]) -> Floats:
        return np.sum([slope * scores[name] for name, slope in self.slopes.items()], axis=0)


def _prior(exclusive: bool) -> Prior:
    return _PRIOR.expecting(1.0) if exclusive else _PRIOR


def _likeliest_slopes(scores: Floats, members: Bools, expected: Floats) -> Floats:
    """Find the scorers' slopes under which each bag's true classes most likely beat its absent ones.

    `scores` is (bags, classes, scorers). A prior holds the slopes near those that are `expected`.
    """
    bags, classes = np.nonzero(members)
    cases = np.arange(len(bags))
    leads = scores[bags] - scores[bags, classes][:, None]
    barred = np.where(members[bags], -np.inf, 0.0)
    barred[cases, classes] = 0
    doubt = _DOUBTED_BAGS / (len(bags) + 2) / members.shape[1]

    def cost(x: Floats) -> tuple[float, Floats]:
        slopes = expected * np.exp(_SPREAD * x)
        chances = softmax(leads @ slopes + barred, axis=1)
        right = chances[cases, classes]
        pull = np.tensordot(chances * (right / (right + doubt))[:, None], leads, 2)
        return float(0.5 * x @ x - np.log(right + doubt).sum()), x + _SPREAD * slopes * pull

    found = minimize(
        cost, np.zeros(len(expected)), jac=True, method="L-BFGS-B", bounds=[(-6, 6)] * len(expected)
    )
    return expected * np.exp(_SPREAD * found.x)
