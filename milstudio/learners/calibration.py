"""Turn a learner's scores into probabilities, from its scores on held-out training bags."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit, softmax

from milstudio.arrays import Bools, Floats

_DOUBTED_BAGS = 0.25  # a softmax's `doubt` is this over the number of held-out bags plus 2
_HESITATION = 2.0  # deviations of strangeness for each unit of confidence that is lacking


@dataclass(frozen=True)
class Prior:
    """What calibration assumes of a learner's scores. It decides while there are few held-out ones."""

    slope: float  # from scores to logits
    threshold: float  # the score at which a class is as likely present as not
    offset_spread: float  # how far, in score units, classes may differ; 0 keeps their order
    slope_spread: float = 0.5  # how far the logarithm of a softmax's slope may stray

    def expecting(self, slope: float | None) -> "Prior":
        """Return a firmer prior around a `slope` that is known from similar data, or this one for None."""
        return self if slope is None else replace(self, slope=slope, slope_spread=0.3)


@dataclass(frozen=True, eq=False)
class Calibration:
    """A fitted mapping from a learner's scores to probabilities.

    It is a softmax of `slope * (scores - offsets)` if the classes are `exclusive`, and else one sigmoid of
    that for each class.
    """

    slope: float
    offsets: Floats  # (classes,)
    exclusive: bool  # each bag has exactly one class
    doubt: float = 0.0  # the share of a softmax that is spread evenly over the classes
    usual: float = 0.0  # the mean held-out score of a bag's own class
    variation: float = np.inf  # the standard deviation of those scores
    usual_confidence: float | None = None  # a softmax's mean highest probability on held-out bags

    def probabilities(self, scores: Floats) -> Floats:
        """Turn scores (bags, classes) into probabilities of the same shape."""
        logits = self.slope * (scores - self.offsets)
        if not self.exclusive:
            return expit(logits)
        return (1 - self.doubt) * softmax(logits, axis=1) + self.doubt / logits.shape[1]

    def strangeness(self, scores: Floats) -> Floats:
        """Measure how unlike every class each bag is, from its `scores` (bags, classes). Returns (bags,).

        The measure is the number of standard deviations by which the best score falls short of the usual
        score of a training bag. A bag of an unknown class also tends to lie between classes, so being less
        sure than usual adds to it.
        """
        shortfall = (self.usual - scores.max(axis=1)) / self.variation
        if self.usual_confidence is None:
            return shortfall
        return shortfall + _HESITATION * (self.usual_confidence - self.probabilities(scores).max(axis=1))


def calibrate(
    scores: Floats,
    members: Bools,
    prior: Prior,
    *,
    exclusive: bool,
    balanced: bool = False,
    weights: Floats | None = None,
) -> Calibration:
    """Fit a calibration to held-out `scores` (bags, classes), of which `members` marks the true classes.

    `exclusive` says that each bag has exactly one class. With `balanced`, presence and absence of a class
    weigh the same in its sigmoid. Only the ratios of the bags' `weights` count.
    """
    shares = np.ones(len(scores)) if weights is None or len(weights) == 0 else weights / weights.mean()
    fitted = (
        _softmax(scores, members, shares, prior)
        if exclusive
        else _sigmoids(scores, members, shares, prior, balanced)
    )
    true_scores = scores[members]
    if len(true_scores) < 4:  # too few to say what is usual
        return fitted
    return replace(
        fitted,
        usual=float(true_scores.mean()),
        variation=max(float(true_scores.std()), 0.25 / prior.slope),
        usual_confidence=float(fitted.probabilities(scores).max(axis=1).mean()) if exclusive else None,
    )


def _softmax(scores: Floats, members: Bools, shares: Floats, prior: Prior) -> Calibration:
    """Fit the slope and offsets of a softmax, with a small share, the doubt, spread evenly over the classes.

    The doubt keeps a few right bags from giving certainty, and one wild miss from flattening the slope.
    Softened targets would do the first too, but they charge every clear win, and so underrate a good learner.
    """
    count, classes = scores.shape
    doubt = _DOUBTED_BAGS / (count + 2)

    def unpack(x: Floats) -> Calibration:
        slope = prior.slope * float(np.exp(prior.slope_spread * x[0]))
        return Calibration(slope, prior.offset_spread * x[1:], exclusive=True, doubt=doubt)

    def cost(x: Floats) -> tuple[float, Floats]:
        trial = unpack(x)
        logits = trial.slope * (scores - trial.offsets)
        plain = softmax(logits, axis=1)
        earned = (1 - doubt) * (plain * members).sum(axis=1)
        likelihoods = earned + doubt / classes
        excess = (plain - members) * (shares * earned / likelihoods)[:, None]
        shifts = -trial.slope * prior.offset_spread * excess.sum(axis=0)
        return -shares @ np.log(likelihoods), np.append(prior.slope_spread * (excess * logits).sum(), shifts)

    return unpack(_most_probable(cost, classes + 1) if count and classes > 1 else np.zeros(classes + 1))


def _sigmoids(scores: Floats, members: Bools, shares: Floats, prior: Prior, balanced: bool) -> Calibration:
    """Fit one sigmoid for each class, with a common slope.

    Targets are softened as in Platt (1999), so that a few right bags do not give certainty.
    """
    count, classes = scores.shape
    targets = np.where(members, 1 - 1 / (count + 2), 1 / (count + 2) / classes)
    weights = shares[:, None]
    if balanced and count:
        present = np.average(members, axis=0, weights=shares)
        weights = weights * 0.5 / classes / np.maximum(np.where(members, present, 1 - present), 1 / count)
    shared_spread, spread = 3 / prior.slope, max(prior.offset_spread, 1 / prior.slope)

    def unpack(x: Floats) -> Calibration:
        offsets = prior.threshold + shared_spread * x[1] + spread * x[2:]
        return Calibration(prior.slope * float(np.exp(x[0])), offsets, exclusive=False)

    def cost(x: Floats) -> tuple[float, Floats]:
        trial = unpack(x)
        logits = trial.slope * (scores - trial.offsets)
        excess = weights * (expit(logits) - targets)
        shifts = -trial.slope * excess.sum(axis=0)
        gradient = np.append([(excess * logits).sum(), shared_spread * shifts.sum()], spread * shifts)
        return -(weights * (log_expit(logits) - (1 - targets) * logits)).sum(), gradient

    telling = classes > 1 or (balanced and not members.all())
    return unpack(_most_probable(cost, classes + 2) if count and telling else np.zeros(classes + 2))


def _most_probable(cost: Callable[[Floats], tuple[float, Floats]], size: int) -> Floats:
    """Minimise a cost, given with its gradient, under a standard normal prior on its `size` parameters.

    The first parameter is an exponent, and so is bounded.
    """

    def penalised(x: Floats) -> tuple[float, Floats]:
        value, gradient = cost(x)
        return value + 0.5 * float(x @ x), gradient + x

    bounds = [(-12.0, 6.0)] + [(None, None)] * (size - 1)
    return minimize(penalised, np.zeros(size), jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-12).x
