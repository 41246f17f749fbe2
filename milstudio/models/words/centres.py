"""Choose among the labelled classes by the learner, the word view and the names, as the labels ask for."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import scipy

from milstudio import learners
from milstudio.arrays import Bools, Floats
from milstudio.models.words.regression import WordView

_SLOPES = (0.45, 0.35, 0.6)  # of the three, until the labels say more
_YIELDED = 0.6  # of the learner's slope, where the labels bear out every name
_SKILL = (0.2, 0.4)  # words are not heeded below the first, and are in full above the second
_CENTRE_WEIGHT, _ROUNDS = 20.0, 3
_FEW_MEMBERS = 15  # with so many photos a class, its centre counts half


@dataclass(frozen=True, eq=False)
class WordEvidence:
    """What words say about the labelled classes: the word view with class centres, and the names alone."""

    view: WordView
    weights: Floats  # (width, labelled classes), of the centres
    offsets: Floats
    agreement: float  # the least trust in a name, since names cannot choose if one class has none

    @classmethod
    def fit(cls, view: WordView, embeddings: Floats, members: Bools) -> WordEvidence:
        """A class's centre is the mean of its examples and of the collection's photos that the view gives it.

        That reaches the corners of a class that neither its name nor a few labels cover.
        """
        sample, labelled = view.names.sample, view.labelled
        scores, mean = view.scores(sample), sample.mean(axis=0)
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
        agreement = 0.0 if view.multi_label else float(view.trust[labelled].min())
        return cls(view, weights[:, labelled], offsets[labelled], agreement)

    def logits(self, embeddings: Floats, scores: Floats) -> Floats:
        """Shape (photos, labelled classes, 2), given the view's `scores`."""
        view, names = self.view, self.view.names
        own = view.logits(scores)[:, view.labelled]
        if view.multi_label:  # centres and names choose between classes, and cannot say whether one is there
            return np.stack([2 * own, 0 * own], axis=-1)
        centred = (embeddings - names.sample.mean(axis=0)) @ names.texts
        by_name = self.agreement * (view.trust * centred)[:, view.labelled]
        return np.stack([own + embeddings @ self.weights + self.offsets, by_name], axis=-1)


@dataclass(frozen=True, eq=False)
class Mixture:
    slopes: Floats
    calibration: learners.Calibration

    @classmethod
    def fit(cls, logits: Floats, members: Bools, evidence: WordEvidence) -> Mixture:
        """To held-out `logits` of shape (examples, labelled classes, 3), the learner's first."""
        expected = np.multiply(_SLOPES, [1 - _YIELDED * evidence.agreement, 1, 1])
        heed = float(np.interp(_skill(logits[..., 1], members), _SKILL, (0, 1)))
        slopes = heed * learners.view_slopes(logits, members, expected.tolist()) + (1 - heed) * np.array(
            [1, 0, 0]
        )
        prior = replace(learners.RESIDUAL_PRIOR, threshold=0.0, offset_spread=0.0).expecting(1.0)
        exclusive = not evidence.view.multi_label
        return cls(slopes, learners.calibrate(logits @ slopes, members, prior, exclusive=exclusive))

    def probabilities(self, logits: Floats) -> Floats:
        return self.calibration.probabilities(logits @ self.slopes)


def _skill(scores: Floats, members: Bools) -> float:
    """The share of the doubt about held-out examples that their scores remove, at their best slope.

    A view that sees nothing would still get some weight by chance, and blur what the learner sees.
    """
    rows, classes = np.nonzero(members)
    rivals = ~members[rows] | (np.arange(members.shape[1]) == classes[:, None])
    counts, gains = rivals.sum(axis=1), []
    for slope in np.geomspace(0.1, 2.5, 8):
        chances = scipy.special.softmax(np.where(rivals, slope * scores[rows], -np.inf), axis=1)
        gains.append(np.log(0.98 * counts * chances[np.arange(len(rows)), classes] + 0.02).sum())
    assumed = 3 * np.log(members.shape[1])  # three examples of middling skill
    return float((max(gains) + assumed / 2) / (np.log(counts).sum() + assumed))
