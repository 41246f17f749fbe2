"""How unlike every class a photo is. The scorers only say which class it is most like."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from milstudio.arrays import Floats, Ints, unit_length
from milstudio.models.dataset import Dataset
from milstudio.models.predictions.decision import UNLIKE_ABOVE
from milstudio.store import Frames

_RIDGE = 0.1
_SHORTFALL = 0.9  # deviations below the known photos' mean, from which a photo is unlike any class
_BEYOND_STRANGERS = 3.3  # deviations above the strangers' mean, from which a photo is never unlike
_USUAL = (0.55, 0.17)  # the mean and the deviation of known photos' scores, which a few labels barely move
_USUAL_WORTH = 3  # the number of labels that `_USUAL` counts as
_LEAST_KNOWN, _FEWEST_TESTS = 0.15, 4  # a mean score below which known photos are strangers too
_MOST_EXAMPLES = 1000


@dataclass(frozen=True, eq=False)
class Familiarity:
    """A measure of how much a photo resembles the examples of any class.

    It is a ridge regression without an intercept, so that what resembles no example scores 0 for every class.
    Held-out examples show what photos of known classes score, and held-out classes show what strangers do:
    photos of no known class.
    """

    dataset: Dataset
    centre: Floats | None  # of the looks at what moved, if the examples have any
    coefficients: Floats
    held: dict[int, float]  # the best score of each example, without its group
    threshold: float
    deviation: float

    @classmethod
    def fit(cls, dataset: Dataset) -> Familiarity | None:
        """Fit the regression and its threshold, or return None where that cannot work.

        It needs two classes and a space of the collection, and the whole photos of a class must be alike.
        """
        if not dataset.settings.finds_parts or len(dataset.class_ids) < 2:
            return None
        chosen = np.array(dataset.fair_rows[: max(_MOST_EXAMPLES, 2 * len(dataset.class_ids))])
        frames = dataset.frames.only(np.array(list(dataset.examples))[chosen].tolist())
        members, groups = (
            dataset.training.members[chosen],
            np.array(list(dataset.burst_groups.values()))[chosen],
        )
        centre = frames.looks("pooled").sum(axis=0) / (len(frames) + 1) if dataset.learns_sightings else None
        rows = _rows(dataset, frames, centre).astype(np.float64)
        inverse = np.linalg.inv(rows @ rows.T + _RIDGE * np.eye(len(rows)))
        dual = inverse @ members

        def best_without(groups: Ints) -> Floats:
            scores = members.astype(float)
            for group in np.unique(groups):
                own = np.flatnonzero(groups == group)
                scores[own] -= np.linalg.solve(inverse[np.ix_(own, own)], dual[own])
            return scores.max(axis=1)

        held, strangers = best_without(groups), best_without(members.argmax(axis=1))
        in_groups = np.unique(np.column_stack([groups, members.argmax(axis=1)]), axis=0)[:, 1]
        usable = (np.bincount(in_groups) > 1)[members.argmax(axis=1)]
        weights = (1 / np.bincount(groups)[groups])[usable]
        if weights.sum() >= _FEWEST_TESTS and np.average(held[usable], weights=weights) < _LEAST_KNOWN:
            return None
        total = weights.sum() + _USUAL_WORTH
        mean = (
            weights @ held[usable] + _USUAL_WORTH * _USUAL[0] * _few_labels(len(in_groups) / members.shape[1])
        ) / total
        deviation = float(
            np.sqrt((weights @ (held[usable] - mean) ** 2 + _USUAL_WORTH * _USUAL[1] ** 2) / total)
        )
        spread = np.sqrt(
            (np.square(strangers - strangers.mean()).sum() + _USUAL_WORTH * 0.1**2)
            / (len(rows) + _USUAL_WORTH)
        )
        threshold = min(mean - _SHORTFALL * deviation, strangers.mean() + _BEYOND_STRANGERS * spread)
        coefficients = (rows.T @ dual).astype(np.float32)
        return cls(
            dataset,
            centre,
            coefficients,
            dict(zip(frames, held.tolist(), strict=True)),
            float(threshold),
            deviation,
        )

    def strangeness(self, frames: Frames, *, held_out: bool = False) -> Floats:
        """Return how strange each photo is, in deviations. Above `UNLIKE_ABOVE`, it is unlike any class.

        With `held_out`, an example is judged without its burst.
        """
        best: Sequence[float] = (
            (_rows(self.dataset, frames, self.centre) @ self.coefficients).max(axis=1).tolist()
        )
        if held_out:
            best = [self.held.get(photo, own) for photo, own in zip(frames, best, strict=True)]
        return UNLIKE_ABOVE + (self.threshold - np.array(best)) / self.deviation


def _few_labels(per_class: float) -> float:
    """Return a factor on known photos' usual score, which is lower while classes have few labels."""
    return float(np.interp(per_class, (1, 4), (0.7, 1)))


def _rows(dataset: Dataset, frames: Frames, centre: Floats | None) -> Floats:
    wholes = dataset.space.wholes(frames, dataset.settings.features.feature_set.presets.context)
    return (
        wholes
        if centre is None
        else unit_length(np.hstack([wholes, unit_length(frames.looks("pooled") - centre)]))
    )
