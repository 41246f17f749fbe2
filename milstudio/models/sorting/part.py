"""A photo seen by its deciding part: ConMIL's detectors find it, and HSR-MIL compares what they find."""

from __future__ import annotations

import functools
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from milstudio import learners
from milstudio.arrays import Floats, Ints
from milstudio.features import Cells, Regions
from milstudio.learners import Bag
from milstudio.models.dataset import Dataset
from milstudio.models.maps.detection import detector_search
from milstudio.models.sorting.fitting import Fitted, fit
from milstudio.models.sorting.whole import PhotoBlock, at_rows, sparse_code
from milstudio.work import tracked

_GAMMA = 0.7
_SPARSITY = 0.02


class PartScores(NamedTuple):
    peaks: Floats  # (photos, detectors + 1), as in `Finds`
    scores: Floats | None  # HSR-MIL's, (photos, classes), if a sparse learner sorts


class _Example(NamedTuple):
    cells: Cells
    burst: frozenset[Cells]  # those of its bags that the detectors have stand-ins for
    finds: learners.Finds  # held out


@dataclass(frozen=True, eq=False)
class PartView:
    """Never changed."""

    detectors: learners.Detectors
    examples: Mapping[int, _Example]
    fitted: Fitted[learners.Learner] | None

    @classmethod
    def fit(
        cls,
        dataset: Dataset,
        groups: Mapping[int, int],
        before: PartView | None,
        *,
        keep_detectors: bool = False,
    ) -> PartView:
        """New detectors change every example's bag. Under the old ones, Algorithm 2 updates HSR-MIL."""
        known = before.detectors if before else None
        detectors = (
            known
            if known and keep_detectors
            else learners.Detectors.fit(detector_search(dataset, groups), [known])
        )
        last = before if before and detectors is known else None
        bursts: dict[int, frozenset[Cells]] = defaultdict(frozenset)
        for photo, group in groups.items():
            if dataset.fine_bags[photo] in detectors.stand_ins:
                bursts[group] |= {dataset.fine_bags[photo]}
        examples, fitted = {}, last.fitted if last else None
        for photo, group in groups.items():
            cells, old = dataset.fine_bags[photo], last.examples.get(photo) if last else None
            if old and old.cells is cells and (keep_detectors or old.burst == bursts[group]):
                examples[photo] = old
            elif old:
                fitted = None  # a bag that it has learned is another now
        new = {photo: dataset.fine_bags[photo] for photo in groups if photo not in examples}
        for photo, instances in zip(tracked(new), detectors.space.instances_of([*new.values()]), strict=True):
            cells, burst = new[photo], bursts[groups[photo]]
            examples[photo] = _Example(cells, burst, detectors.held_out_finds(cells, instances, burst))
        if dataset.settings.learner_kind.sparse and not (fitted and fitted.knows(dataset)):
            learner = (
                fitted.learner if fitted else learners.HSRMIL(gamma=_GAMMA, sparsity=_SPARSITY, scale=None)
            )
            fitted = fit(learner, lambda photo: examples[photo].finds.bag, dataset, fitted, groups)
        return cls(detectors, examples, fitted)

    def scores(self, regions: Sequence[Regions]) -> PartScores:
        peaks, bags = self._find(regions)
        return PartScores(peaks, self.fitted.learner.class_scores(bags) if self.fitted else None)

    def block_scores(self, block: PhotoBlock, rows: Ints | None) -> PartScores:
        basis = self.fitted.learner.space_ if self.fitted else self.detectors  # new with the detectors
        if (kept := block.kept_for("parts", basis)) is None:
            if rows is not None:
                return self.scores(at_rows(block.regions, rows))
            peaks, bags = self._find(block.regions)
            source = functools.partial(at_rows, bags)
            embedded = self.fitted.learner.block(source, lean=block.lean) if self.fitted else None
            kept = block.keep("parts", basis, (peaks, embedded))
        peaks, embedded = kept
        scores = embedded.scores(self.fitted.learner, rows) if self.fitted else None
        return PartScores(peaks if rows is None else peaks[rows], scores)

    def held_out_peaks(self, photos: Sequence[int]) -> Floats:
        return self._table([self.examples[photo].finds for photo in photos])

    def held_out_scores(self, photos: Sequence[int]) -> PartScores:
        scores = self.fitted.learner.held_out_scores(self.fitted.rows(photos)) if self.fitted else None
        return PartScores(self.held_out_peaks(photos), scores)

    def coefficients(self, held_out: int | None, regions: Regions, share: float) -> Counter[int]:
        assert self.fitted is not None
        bag = self._find([regions])[1][0] if held_out is None else self.examples[held_out].finds.bag
        return sparse_code(self.fitted, bag, held_out, share)

    def _find(self, regions: Sequence[Regions]) -> tuple[Floats, list[Bag]]:
        cells = [photo.cells for photo in regions if photo.cells]
        finds = [found for _, found in zip(tracked(cells), self.detectors.finds(cells), strict=True)]
        return self._table(finds), [found.bag for found in finds]

    def _table(self, finds: Sequence[learners.Finds]) -> Floats:
        return np.array([found.peaks for found in finds]).reshape(len(finds), len(self.detectors.vectors) + 1)
