"""Maps that peak on a small object: a detector's response on the cells, blended with the regions' map."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from milstudio import features, learners
from milstudio.arrays import Bools, Floats, unit_length
from milstudio.features import Cells, Superpixels
from milstudio.models.dataset import Dataset
from milstudio.models.maps.detection import preferred_order
from milstudio.models.sorting.fitting import Fitted

_MOST_PHOTOS = 256  # for the cells' covariance and the peaks that chance gives
_SHRINKAGE = 1.0  # of that covariance, in mean variances
_PRIOR_WEIGHT = 0.5  # of rarity and attention, which would light any odd thing if they led
_ODDNESS_WEIGHT = 0.5  # a small object is unlike the mean of its own photo

# Whether the class is there at all.
_ABSENT_QUANTILE = 0.9  # of the peaks in photos without the class: a map with this peak is half bright
_LEAST_THRESHOLD = 0.15  # the peak that chance gives, for when few photos lack the class
_STEEPNESS = 4  # as in ConMIL's own maps

# How far the regions' map is trusted.
_MOST_ATTENTION = 2.0  # times the mean: the network parks much attention on a few empty patches
_USUAL_MERIT = 0.85  # a held-out AUC of the regions that speaks neither for them nor against
_LEAST_MERIT = 0.7  # look-alike classes go lower, though their regions outline them well
_MERIT_WEIGHT = 1.5
_TRUST = (1.15, 1.35)  # small objects mostly lie below this range, and large ones above
_MOST_REGION_SHARE = 0.95  # the rest gives a flat region its peak


@dataclass(frozen=True, eq=False)
class FineMap:
    """All that painting needs to know of a class."""

    direction: Floats  # (axes,), at unit length
    threshold: float  # the peak response at which the class is as likely there as not
    rejected: Floats  # (cells, axes): those that are marked as not the class

    def responses(self, instances: learners.Instances) -> Floats:
        return instances.vectors @ self.direction - learners.penalty(instances.vectors, self.rejected)

    def presence(self, responses: Floats) -> float:
        return 1 / (1 + (self.threshold / max(float(responses.max()), 1e-6)) ** _STEEPNESS)

    def paint(
        self,
        coarse: Floats,
        merit: float,
        instances: learners.Instances,
        cells: Cells,
        superpixels: Superpixels,
    ) -> Floats:
        """`coarse` is the regions' map, of that `merit`. Both maps span the photo without its margin."""
        responses, tokens = self.responses(instances), cells.features
        oddness = -tokens @ unit_length(cells.sizes @ tokens)
        strengths = (responses + _PRIOR_WEIGHT * instances.prior + _ODDNESS_WEIGHT * oddness)[cells.grid]
        fine = self.presence(responses) * features.paint_patches(
            strengths - np.median(strengths), superpixels
        )
        share = _region_share(coarse, merit, features.to_peak(responses), cells)
        return share * coarse + (1 - share) * fine


def _region_share(coarse: Floats, merit: float, responses: Floats, cells: Cells) -> float:
    """Regions that dissolve a small object light its ground, which draws no attention and no response."""
    drawn = (np.minimum(cells.attention, _MOST_ATTENTION) + responses)[cells.grid]
    support = np.average(drawn, weights=features.patch_means(coarse, cells) + 1e-30)
    trust = support + _MERIT_WEIGHT * (max(merit, _LEAST_MERIT) - _USUAL_MERIT)
    return float(np.interp(trust, _TRUST, (0, _MOST_REGION_SHARE)))


def region_merit(learner: learners.ConMIL, column: int, fair: Bools) -> float:
    """How well regions alone tell a class in its `fair` held-out photos, as an AUC."""
    members = learner.training_.members[:, column]
    scores = learner.held_out_scores(np.arange(len(members)))[:, column]
    wins = scores[members & fair, None] > scores[~members]
    return float(wins.mean()) if wins.size else _USUAL_MERIT


def learn_fine_maps(
    dataset: Dataset, detectors: learners.Detectors, regions: Fitted[learners.ConMIL]
) -> dict[int, FineMap]:
    """Dividing a detector by the cells' covariance turns it away from what all photos hold."""
    photos = preferred_order(dataset, regions.groups)[:_MOST_PHOTOS]
    projected = [detectors.space.project(dataset.fine_bags[photo]) for photo in photos]
    cells = np.concatenate(projected)
    covariance = cells.T @ cells * (cells.shape[1] / len(cells)) + _SHRINKAGE * np.eye(cells.shape[1])
    directions = unit_length(np.linalg.solve(covariance, detectors.vectors.T).T).astype(np.float32)
    peaks = np.array([(vectors @ directions.T).max(axis=0) for vectors in projected])
    members, maps = regions.learner.training_.members[regions.rows(photos)], {}
    columns = {class_id: column for column, class_id in enumerate(dataset.class_ids)}
    for class_id, place in detectors.classes.items():
        absent = peaks[~members[:, columns[class_id]], place]
        maps[class_id] = FineMap(
            directions[place],
            threshold=max(
                float(np.quantile(absent, _ABSENT_QUANTILE)) if len(absent) else 0, _LEAST_THRESHOLD
            ),
            rejected=detectors.rejected[class_id],
        )
    return maps
