"""With nothing but photos of the background, judge a photo by the part that is least like any of theirs.

This is the nearest-neighbour search of AnomalyDINO (Damm et al. 2024), on cells in place of patches.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy

from milstudio import features, learners
from milstudio.arrays import Floats, unit_length
from milstudio.features import Analysis
from milstudio.models.dataset import Dataset
from milstudio.models.maps.maps import Painting
from milstudio.models.predictions.decision import UNLIKE_ABOVE
from milstudio.models.predictions.table import Batch
from milstudio.models.sorting.bags import region_bags
from milstudio.models.sorting.space import cell_bags
from milstudio.store import Frames

_MOST_PHOTOS = 64  # examples whose instances are searched
_WORST = 0.02  # of a photo's area, over which the distance is averaged
_DEVIATIONS = 2.5  # above the examples' own distances, from which a photo is unusual
_USUAL, _USUAL_SPREAD = 0.3, 0.04  # the examples' usual distance and its spread; all there is with one
_STEEPNESS, _SUREST = 1.5, 0.99


@dataclass(frozen=True, eq=False)
class Ordinary:
    """An anomaly detector that holds the instances of the background's examples."""

    dataset: Dataset
    instances: Floats
    held: dict[int, float]  # each example's distance from the others, outside its group
    threshold: float
    deviation: float

    @classmethod
    def fit(cls, dataset: Dataset) -> Ordinary:
        examples = list(dataset.examples)
        frames = dataset.frames.only(examples[row] for row in dataset.fair_rows[:_MOST_PHOTOS])
        bags, groups = _bags(frames), np.array([dataset.burst_groups[photo] for photo in frames])
        owners, held = groups[bags.owners], {}
        for row, photo in enumerate(frames if len(set(groups)) > 1 else ()):
            own = bags.take(np.array([row]))
            held[photo] = float(
                _worst(own, _distances(own.instances, bags.instances[owners != groups[row]]))[0]
            )
        mean = float(np.mean([*held.values()] or [_USUAL]))
        spread = (sum((value - mean) ** 2 for value in held.values()) + 3 * _USUAL_SPREAD**2) / (
            len(held) + 3
        )
        deviation = max(spread**0.5, _USUAL_SPREAD / 2)
        return cls(dataset, bags.instances, held, mean + _DEVIATIONS * deviation, deviation)

    def predict(self, frames: Frames, *, held_out: bool = False) -> Batch:
        """Predict one probability for each photo: the chance that it is as ordinary as the examples."""
        bags = _bags(frames)
        distances = _worst(bags, _distances(bags.instances, self.instances))
        if held_out:
            distances = np.array(
                [self.held.get(photo, own) for photo, own in zip(frames, distances, strict=True)]
            )
        excess = (distances - self.threshold) / self.deviation
        chances = 1 - _SUREST + (2 * _SUREST - 1) * scipy.special.expit(-_STEEPNESS * excess)
        return Batch(list(frames), self.dataset.class_ids, chances[:, None], UNLIKE_ABOVE + excess)

    def paint(self, analysis: Analysis) -> Painting:
        """Paint where a photo is unlike the examples. At the threshold of unusual, it is half bright."""
        parts, cells = analysis.parts, analysis.regions.cells
        bag = _bags(Frames.of({0: analysis.regions}))
        distances = _distances(bag.instances, self.instances)
        light = float(scipy.special.expit((_worst(bag, distances)[0] - self.threshold) / self.deviation / 2))
        if not (cells and parts.superpixels):
            return Painting(
                parts.paint(light * features.to_peak(distances - np.median(distances))[parts.region_of]), 0.0
            )
        values, heights = np.zeros(parts.map.shape, np.float32), distances[cells.grid]
        values[parts.window] = light * features.paint_patches(heights - np.median(heights), parts.superpixels)
        return Painting(values, 0.0)


def _bags(frames: Frames) -> learners.Packed:
    """Return a bag of each photo's cells, or else its regions, weighted by their shares of the photo.

    Regions all get the same share.
    """
    if not frames.column("counts")[:, 1].any():
        bags = region_bags(frames)
        return learners.Packed.from_rows(
            unit_length(bags.instances), bags.sizes, (1 / bags.sizes)[bags.owners]
        )
    bags, counts = cell_bags(frames), frames.column("counts").astype(int)
    grids = (
        grid[: rows * columns]
        for grid, (*_, rows, columns) in zip(frames.column("grid"), counts, strict=True)
    )
    shares = np.concatenate([np.bincount(grid) / len(grid) for grid in grids])
    return learners.Packed.from_rows(bags.instances, bags.sizes, shares)


def _distances(instances: Floats, known: Floats) -> Floats:
    """Return each instance's cosine distance from the nearest `known` one."""
    return np.concatenate(
        [1 - (tile @ known.T).max(axis=1) for tile in np.split(instances, range(512, len(instances), 512))]
    )


def _worst(bags: learners.Packed, distances: Floats) -> Floats:
    """Return each bag's mean distance over the `_WORST` share of its weight that is most distant."""

    def mean(own: Floats, weights: Floats) -> float:
        order = np.argsort(-own)
        return float(
            np.diff(np.minimum(np.cumsum(weights[order] / weights.sum()), _WORST), prepend=0)
            @ own[order]
            / _WORST
        )

    return np.array([*map(mean, bags.split(distances), bags.split(bags.weights))])
