"""Maps that peak on a small object: a detector's response on the cells, blended with the regions' map."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from milstudio import features, learners
from milstudio.arrays import Floats, unit_length
from milstudio.features import Analysis, Cells
from milstudio.models.dataset import Dataset
from milstudio.models.maps.maps import Painting
from milstudio.models.sorting.part import hints
from milstudio.models.sorting.space import cell_bags
from milstudio.store import Frames

_MOST_PHOTOS = 256  # for the cells' covariance and the peaks that chance gives
_SHRINKAGE = 0.1  # of that covariance, in mean variances
_RARITY_WEIGHT = 1.25  # a small object is unlike what most photos hold
_ODDNESS_WEIGHT = 0.75  # and unlike the mean of its own photo
_NOVELTY_WEIGHT = 2.0  # and unlike all that the background's photos hold

# Where a fixed camera has seen something move.
_STILL = 0.35  # of the way from the frame's median novelty to its peak: all below stays dark
_LEAST_LIGHT = 0.4  # of a class's map there, since the scenery of a new site weakens every response
_LEAST_RESPONSE = 0.1

# Whether the class is there at all.
_ABSENT_QUANTILE = 0.9  # of the peaks in photos without the class: a map with this peak is half bright
_PRIOR_WEIGHT = 0.3  # a peak on a common or unattended cell says less
_LEAST_THRESHOLD = 0.12  # the peak that chance gives, for when few photos lack the class
_STEEPNESS = 4  # as in ConMIL's own maps

# How far the regions' map is trusted.
_MOST_ATTENTION = 2.0  # times the mean: the network parks much attention on a few empty patches
_USUAL_MERIT = 0.85  # a held-out AUC of the regions that speaks neither for them nor against
_LEAST_MERIT = 0.7  # look-alike classes go lower, though their regions outline them well
_MERIT_WEIGHT = 1.5
_TRUST = (1.15, 1.35)  # small objects mostly lie below this range, and large ones above
_MOST_OTHERS = 16  # photos without the class
_LIT = 0.3  # of the peak
_NOVEL = (0.55, 0.65)  # the lit part's novelty over the greatest: of a mere host, and of the object itself
_MOST_REGION_SHARE = 0.95  # the rest gives a flat region its peak


class _Template(NamedTuple):
    """All that painting needs to know of a class."""

    direction: Floats  # (axes,), at unit length
    threshold: float  # the peak response at which the class is as likely there as not
    rejected: Floats  # (cells, axes): those that are marked as not the class
    others: Floats  # (cells, width): the plain cells of photos without it


class WitnessMaps:
    """Paints maps from WitnessMIL's detectors, each of which is found when its map is first asked for."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset, self._space, self._templates = dataset, dataset.space, dict[int, _Template]()
        bags = learners.at_unit_length(self._space.cells(dataset.frames.only(dataset.examples)))
        self._search = learners.Search(
            bags, dataset.training.labels, dataset.training.groups, list(hints(dataset))
        )
        self._rows = np.array(self._search.order[:_MOST_PHOTOS])
        self._bags = bags.take(self._rows)
        cells = self._bags.instances
        self._covariance = cells.T @ cells * (cells.shape[1] / len(cells)) + _SHRINKAGE * np.eye(
            cells.shape[1]
        )

    def paint(
        self, class_id: int, analysis: Analysis, frames: Frames, coarse: Floats, merit: float | None
    ) -> Painting:
        """Paint a class's map of a photo, and blend it with the `coarse` map from ConMIL's regions.

        `merit` is the `region_merit`. If that is None, the coarse map gets no share. Both maps span the photo
        without its margin.
        """
        template, bag = self._template(class_id), learners.at_unit_length(self._space.cells(frames))
        cells, superpixels = analysis.regions.cells, analysis.parts.superpixels
        assert cells and superpixels
        responses = bag.instances @ template.direction - learners.penalty(bag.instances, template.rejected)
        oddness = -cells.features @ unit_length(cells.sizes @ cells.features)
        rarity = learners.priors(replace(bag, weights=bag.weights / (cells.attention + 1e-6)))
        strengths = responses + _RARITY_WEIGHT * rarity + _ODDNESS_WEIGHT * oddness
        novelty = 1 - (cells.features @ template.others.T).max(axis=1) if len(template.others) else None
        if novelty is not None and self._dataset.background is not None:
            strengths = strengths + _NOVELTY_WEIGHT * novelty
        strengths = strengths[cells.grid]
        moved = _moved(analysis, cells)
        peaks = np.maximum(responses + _PRIOR_WEIGHT * learners.priors(bag), 1e-6)
        chances = 1 / (1 + (template.threshold / peaks) ** _STEEPNESS)
        light, heights = float(chances.max()), strengths - np.median(strengths)
        if moved is not None:
            light, heights = max(light, _LEAST_LIGHT), np.maximum(heights, _LEAST_RESPONSE) * moved
        fine = light * features.paint_patches(heights, superpixels)
        share = 0.0 if merit is None else _region_share(coarse, merit, features.to_peak(responses), cells)
        share *= 1 if novelty is None else _own_share(coarse, novelty[cells.grid], cells)
        if moved is not None:
            coarse = coarse * features.spread(moved, coarse)
        patch = (coarse.size / cells.grid.size) ** 0.5
        return Painting(
            share * coarse + (1 - share) * fine, share, features.spread(chances[cells.grid], coarse), patch
        )

    def _template(self, class_id: int) -> _Template:
        """Return what painting needs to know of a class, working it out on first use.

        Dividing the detector by the cells' covariance turns it away from what all photos hold.
        """
        if class_id not in self._templates:
            detector, dataset = self._search.detector(class_id), self._dataset
            direction = unit_length(np.linalg.solve(self._covariance, detector.vector)).astype(np.float32)
            peaks = _peaks(self._bags, self._bags.instances @ direction)
            absent = peaks[~dataset.training.members[self._rows, dataset.class_ids.index(class_id)]]
            threshold = max(
                float(np.quantile(absent, _ABSENT_QUANTILE)) if len(absent) else 0, _LEAST_THRESHOLD
            )
            self._templates[class_id] = _Template(
                direction, threshold, detector.rejected, self._others(class_id)
            )
        return self._templates[class_id]

    def _others(self, class_id: int) -> Floats:
        """Return the cells (cells, width) of photos without a class: the background's, if there is one."""
        dataset, examples = self._dataset, list(self._dataset.examples.items())
        lacking = [examples[row] for row in self._rows.tolist() if class_id not in examples[row][1]]
        photos = [photo for photo, ids in lacking if dataset.background in ids] or [
            photo for photo, _ in lacking
        ]
        return cell_bags(dataset.frames.only(photos[:_MOST_OTHERS])).instances if photos else np.empty((0, 0))


def _moved(analysis: Analysis, cells: Cells) -> Floats | None:
    """Return how far each patch belongs to what has moved, from 0 to 1, with shape (rows, columns).

    It is None for a photo without a sighting, or in which nothing has moved.
    """
    sighting = analysis.regions.sighting
    if sighting is None or sighting.presence[0] < 0:
        return None
    novelty = features.spread(sighting.novelty, np.empty(cells.grid.shape))
    return np.interp(
        novelty, (np.median(novelty) + _STILL * (novelty.max() - np.median(novelty)), novelty.max()), (0, 1)
    )


def _peaks(bags: learners.Packed, responses: Floats) -> Floats:
    return np.maximum.reduceat(responses + _PRIOR_WEIGHT * learners.priors(bags), bags.starts[:-1])


def _region_share(coarse: Floats, merit: float, responses: Floats, cells: Cells) -> float:
    """Return the coarse map's share of the blend, by its merit and by the support for what it lights.

    Regions that dissolve a small object light its ground, which draws no attention and no response.
    """
    drawn = (np.minimum(cells.attention, _MOST_ATTENTION) + responses)[cells.grid]
    support = np.average(drawn, weights=features.patch_means(coarse, cells) + 1e-30)
    trust = support + _MERIT_WEIGHT * (max(merit, _LEAST_MERIT) - _USUAL_MERIT)
    return float(np.interp(trust, _TRUST, (0, _MOST_REGION_SHARE)))


def _own_share(coarse: Floats, novelty: Floats, cells: Cells) -> float:
    """Return a factor from 0 to 1 on the coarse map's share, by how novel the area that it lights is.

    Regions that light the whole bottle for its crack light mostly what the other photos hold too.
    """
    lit = features.patch_means((coarse >= _LIT * coarse.max()).astype(np.float32), cells)
    return float(
        np.interp(np.average(novelty, weights=lit + 1e-30) / max(novelty.max(), 1e-6), _NOVEL, (0, 1))
    )


def region_merit(learner: learners.ConMIL, dataset: Dataset, photos: Sequence[int]) -> float:
    """Return how well regions alone tell a learner's one class in its held-out `photos`, as an AUC.

    A mark for a class is never held out, so a photo with one does not count as a test of the class.
    """
    members, scores = learner.training_.members[:, 0], learner.held_out_scores(np.arange(len(photos)))[:, 0]
    pointed = [any(mark.present for mark in dataset.marks.get(photo, ())) for photo in photos]
    wins = scores[members & learner.training_.supported & ~np.array(pointed), None] > scores[~members]
    return float(wins.mean()) if wins.size else _USUAL_MERIT
