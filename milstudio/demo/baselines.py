"""Logistic regression on whole photos, the plain learner that a lecture compares the methods with."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import scipy

from milstudio.arrays import Floats, unit_length
from milstudio.demo.cast import Cast
from milstudio.demo.scenarios import Taught

_STEPS, _RATE = 300, 8.0  # of gradient descent


@dataclass(frozen=True, eq=False)
class Softmax:
    """Logistic regression by gradient descent. For each class it has weights, of which the last is a bias."""

    weights: Mapping[int, Floats] = field(default_factory=dict)

    def trained(self, cast: Cast, examples: Taught, classes: Taught) -> "Softmax":
        """Return a copy that is trained further on the `examples` alone, and keeps only the `classes`."""
        keys = [key for key in classes if classes[key]]
        if not (photos := [photo for key in keys for photo in examples.get(key, ())]):
            return Softmax({key: self.weights[key] for key in keys if key in self.weights})
        rows = _wholes(cast, photos)
        truth = np.repeat(np.eye(len(keys)), [len(examples.get(key, ())) for key in keys], axis=0)
        weights = np.stack([self.weights.get(key, np.zeros(rows.shape[1])) for key in keys], axis=1)
        for _ in range(_STEPS):
            weights -= _RATE * rows.T @ (scipy.special.softmax(rows @ weights, axis=1) - truth) / len(rows)
        return Softmax(dict(zip(keys, weights.T, strict=True)))

    def accuracy(self, cast: Cast, taught: Taught) -> float:
        """Return the share of the taught classes' held-out photos that it gets right, or NaN without any."""
        if not (self.weights and (tests := cast.tests(taught))):
            return np.nan
        best = (_wholes(cast, list(tests)) @ np.transpose(list(self.weights.values()))).argmax(axis=1)
        return float(np.mean(np.take(list(self.weights), best) == list(tests.values())))


def _wholes(cast: Cast, photos: list[int]) -> Floats:
    """Return a row of length 1 for each photo: its whole-photo features, then a constant for the bias."""
    rows = unit_length(cast.frames.only(photos).column("whole").astype(float))
    return np.column_stack([rows, np.ones(len(rows))]) / 2**0.5
