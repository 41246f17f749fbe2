"""Choose among the labelled classes by their names, and by their centres in the collection."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy

from milstudio.arrays import Bools, Floats
from milstudio.models.words.regression import NameRegression

_NAME_WEIGHT = 1.7  # of the names alone, beside what is learned
_CENTRE_WEIGHT, _ROUNDS = 20.0, 3
_FEW_MEMBERS = 15  # with so many photos a class, its centre counts half


@dataclass(frozen=True, eq=False)
class ClassCentres:
    """A judge of the labelled classes by a photo's embedding.

    It adds up the `NameRegression`, the nearness to each class's centre, and the names alone.
    """

    regression: NameRegression
    weights: Floats  # (width, labelled classes): with `offsets`, the centres as a linear scorer
    offsets: Floats
    agreement: float  # the least trust in a name, since names cannot choose if one class has none

    @classmethod
    def fit(cls, regression: NameRegression, embeddings: Floats, members: Bools) -> ClassCentres:
        """Find each class's centre: the mean of its examples and of the photos that the regression gives it.

        That reaches the corners of a class that neither its name nor a few labels cover. `embeddings`
        (examples, width) and `members` (examples, known classes) describe the examples.
        """
        sample, labelled = regression.names.sample, regression.labelled
        scores, mean = regression.scores(sample), sample.mean(axis=0)
        points = np.vstack([sample, embeddings]) - mean
        weight = _CENTRE_WEIGHT / (1 + (_FEW_MEMBERS * len(labelled) / len(sample)) ** 2)
        by_centre = np.zeros_like(scores)
        for _ in range(_ROUNDS):
            shares = np.vstack(
                [scipy.special.softmax(scores + by_centre, axis=1), 2 * members], dtype=np.float32
            )
            centres = shares.T @ points / (shares.sum(axis=0)[:, None] + 1e-6)
            scatter = points - shares / shares.sum(axis=1, keepdims=True) @ centres
            gain = weight / (float(np.square(scatter).sum(axis=1).mean()) + 1e-3)
            weights, offsets = gain * centres.T, -gain * (centres @ mean + np.square(centres).sum(axis=1) / 2)
            by_centre = sample @ weights + offsets
        agreement = 0.0 if regression.multi_label else float(regression.trust[labelled].min())
        return cls(regression, weights[:, labelled], offsets[labelled], agreement)

    def learned_logits(self, embeddings: Floats, scores: Floats) -> Floats:
        """Return logits (photos, labelled classes) from the regression's `scores` and the centres.

        `scores` has a column for each known class.
        """
        own = self.regression.logits(scores)[:, self.regression.labelled]
        if self.regression.multi_label:  # centres choose between classes, and cannot say whether one is there
            return 2 * own
        return own + embeddings @ self.weights + self.offsets

    def logits(self, embeddings: Floats, scores: Floats) -> Floats:
        """Return `learned_logits` plus the names' own scores, as far as the labels bear all names out."""
        regression, names = self.regression, self.regression.names
        by_name = regression.trust * ((embeddings - names.sample.mean(axis=0)) @ names.texts)
        plain = _NAME_WEIGHT * self.agreement * by_name[:, regression.labelled]
        return self.learned_logits(embeddings, scores) + plain
