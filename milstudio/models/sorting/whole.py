"""Score a photo with HSR-MIL or ConMIL: by its regions, or by the network's view of all of it."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from milstudio import learners
from milstudio.arrays import Floats, Ints
from milstudio.models.dataset import Dataset
from milstudio.models.sorting.bags import sorting_bags, sorting_learner, sorts_by_regions, unpacked
from milstudio.models.sorting.fitting import Fitted, fit
from milstudio.models.sorting.reasons import Reasons
from milstudio.models.sorting.scorer import Scorer
from milstudio.store import BLOCK, Frames

_KEPT_KERNELS = 1 << 25  # kernel values of four bytes each; blocks past them are redone after each label


@dataclass(frozen=True, eq=False)
class WholeScorer(Scorer):
    """A scorer that runs HSR-MIL or ConMIL on a photo's regions, or on the photo as a whole.

    An update of HSR-MIL follows the paper's Algorithm 2, both in the training kernel and in the kernels that
    are kept for blocks of scored photos.
    """

    dataset: Dataset
    fitted: Fitted[learners.Learner]
    blocks: dict[int, tuple[list[str], learners.CodedBags]]  # shared with the scorers that update this one

    @classmethod
    def fit(cls, dataset: Dataset, before: WholeScorer | None) -> WholeScorer | None:
        if not dataset.examples:
            return None
        bags_of = functools.partial(sorting_bags, dataset)
        if before and _basis(before.dataset) == _basis(dataset):
            return cls(
                dataset, fit(before.fitted.learner, bags_of, dataset, before.fitted.frames), before.blocks
            )
        return cls(dataset, fit(sorting_learner(dataset.settings), bags_of, dataset, None), {})

    @property
    def title(self) -> str:
        settings = self.dataset.settings
        return (
            f"{'Regions' if sorts_by_regions(settings) else 'Whole photo'} ({settings.method.learner.title})"
        )

    @property
    def slope(self) -> float:
        learner = self.fitted.learner
        usual = learner.get_params()["expected_slope"] or learner.calibration_.slope
        return min(usual, learners.RESIDUAL_PRIOR.slope) if self.dataset.settings.multi_label else usual

    def scores(self, frames: Frames, block: int | None = None) -> Floats:
        learner = self.fitted.learner

        def embed() -> learners.Packed:
            return learner.embed_packed(sorting_bags(self.dataset, frames))

        if block is None or not isinstance(learner, learners.HSRMIL):
            return self._centred(learner.embedded_scores(embed()))
        (known, before), digests = self.blocks.pop(block, ([], None)), list(frames.digests.values())
        coded = learners.CodedBags.solve(learner, embed, before if known == digests else None)
        if block * BLOCK * len(coded.serials) < _KEPT_KERNELS:
            self.blocks[block] = digests, coded
        return self._centred(coded.scores(learner))

    def held_out(self, photos: Sequence[int]) -> Floats:
        return self._centred(self.fitted.learner.held_out_scores(self.fitted.rows(photos)))

    def explain(self, reasons: Reasons, frames: Frames, share: float) -> Reasons:
        learner, settings, class_ids = self.fitted.learner, self.dataset.settings, self.dataset.class_ids
        (bag,) = unpacked(sorting_bags(self.dataset, frames), [None])
        if settings.sorts_by_tuples:
            (found,) = cast("learners.ConMIL", learner).deciding_tuples([bag])
            return replace(reasons, together=dict(zip(class_ids, found, strict=True)))
        if not isinstance(learner, learners.HSRMIL):
            return reasons
        groups = learner.training_.groups
        allowed = groups != groups[self.fitted.rows(list(frames))] if reasons.held_out else None
        code, residuals = learner.explain(bag, allowed)
        return replace(
            reasons.with_evidence(dict(zip(self.fitted.photos, code.tolist(), strict=True)), share),
            residuals=dict(zip(class_ids, residuals.tolist(), strict=True)),
            graph=learner.graphs([bag])[0] if sorts_by_regions(settings) else None,
        )

    def kernel(self) -> tuple[Floats, Ints]:
        """Return HSR-MIL's kernel matrix (examples, examples), grouped by class, and each row's class."""
        classes = np.array([self.dataset.examples[photo][0] for photo in self.fitted.photos])
        order = np.argsort(classes, kind="stable")
        return cast("learners.HSRMIL", self.fitted.learner).gram_[np.ix_(order, order)], classes[order]

    def _centred(self, scores: Floats) -> Floats:
        if self.dataset.settings.method.learner.sparse:
            return scores - learners.RESIDUAL_PRIOR.threshold
        return scores - self.fitted.learner.calibration_.offsets


def _basis(dataset: Dataset) -> tuple[object, ...]:
    """Return what must stay equal for the learner to be updated rather than fitted afresh."""
    settings = dataset.settings
    space = None if sorts_by_regions(settings) else dataset.space.key
    return (
        settings.method,
        settings.multi_label,
        sorting_learner(settings).get_params(),
        space,
        dataset.frames.table,
    )
