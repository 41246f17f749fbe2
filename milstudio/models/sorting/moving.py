"""Score a fixed camera's frame by what has moved in it, whatever the scenery."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from milstudio import learners
from milstudio.arrays import Floats
from milstudio.models.dataset import Dataset
from milstudio.models.sorting.reasons import Reasons
from milstudio.models.sorting.scorer import Scorer
from milstudio.store import Frames

_RIDGE = 0.5
_KIND_SLOPE, _EVEN = 10.0, 0.3  # from the regression's score for a class to a logit
_LOOK_WORTH = 1.0  # in logits of presence, for a crop that looks just like those of the labelled animals
_NOVELTY_WORTH = 0.6  # of the presence that the novelty gives, since the labels steepen the sum
_SURELY_BLANK = 3.0  # the score of a frame in which nothing has moved
_PRESENCE_SHARE = 0.4  # beside a look, where no class is known to be the blank one
_OVERLAP = 0.8  # see `Scorer.overlap`


@dataclass(frozen=True, eq=False)
class MovingScorer(Scorer):
    """A scorer that asks of a frame whether anything is there, and of its whole burst what that is.

    Both answers are ridge regressions on the second look, which is the network's view of a crop around what
    moved. The first only corrects the presence that the sighting itself gives.
    """

    dataset: Dataset
    kinds: learners.Regression  # says what is there; fitted to the examples that show something
    presence: learners.Regression | None  # says whether anything is there; None without a blank class
    held: Floats  # the examples' held-out scores

    @classmethod
    def fit(cls, dataset: Dataset, before: MovingScorer | None) -> MovingScorer | None:
        if not dataset.learns_sightings:
            return None
        frames, members, groups = (
            dataset.frames.only(dataset.examples),
            dataset.training.members,
            dataset.training.groups,
        )
        is_blank = np.equal(dataset.class_ids, dataset.blank or 0)
        shown, rows = ~members[:, is_blank].any(axis=1), _kind_rows(dataset, frames)
        if not shown.any():
            return None
        taught = members[shown][:, ~is_blank]
        kinds = learners.Regression.fit(rows[shown], taught, np.ones(len(taught)), _RIDGE)
        kind_scores = kinds.predict(rows)
        kind_scores[shown] = kinds.held_out(taught, groups[shown])
        presence, leaning = None, np.zeros(len(frames))
        if is_blank.any():
            sides = np.stack([shown, ~shown], axis=1)
            presence = learners.Regression.fit(frames.looks("look"), sides, np.ones(len(frames)), _RIDGE)
            leaning = presence.held_out(sides, groups) @ [1, -1]
        return cls(dataset, kinds, presence, _scores(dataset, frames, kind_scores, leaning))

    @property
    def title(self) -> str:
        return "What moved (second look)"

    @property
    def slope(self) -> float:
        return 1.0

    @property
    def overlap(self) -> float:
        return _OVERLAP

    def scores(self, frames: Frames, block: int | None = None) -> Floats:
        leaning = (
            self.presence.predict(frames.looks("look")) @ [1, -1] if self.presence else np.zeros(len(frames))
        )
        return _scores(self.dataset, frames, self.kinds.predict(_kind_rows(self.dataset, frames)), leaning)

    def held_out(self, photos: Sequence[int]) -> Floats:
        place = {photo: row for row, photo in enumerate(self.dataset.examples)}
        return self.held[[place[photo] for photo in photos]]

    def explain(self, reasons: Reasons, frames: Frames, share: float) -> Reasons:
        dataset, (photo,) = self.dataset, frames
        if max(reasons.scores, key=reasons.scores.__getitem__) == dataset.blank:
            return reasons
        shown = [key for key, ids in dataset.examples.items() if dataset.blank not in ids]
        left_out = np.array(
            [reasons.held_out and dataset.groups[key] == dataset.groups[photo] for key in shown]
        )
        weights = self.kinds.influence(_kind_rows(dataset, frames)[0], left_out)
        return reasons.with_evidence(dict(zip(shown, weights.tolist(), strict=True)), share)


def _scores(dataset: Dataset, frames: Frames, kinds: Floats, leaning: Floats) -> Floats:
    """Return logits whose softmax gives the blank class the chance that nothing is there.

    That holds whatever the crop looks like. `kinds` (photos, classes but the blank one) says what is there,
    and `leaning` (photos,) corrects whether anything is.
    """
    kinds, is_blank = _KIND_SLOPE * (kinds - _EVEN), np.equal(dataset.class_ids, dataset.blank or 0)
    if not is_blank.any():
        return kinds
    present = (_NOVELTY_WORTH * frames.sightings("presence")[:, 0] + _LOOK_WORTH * leaning)[:, None]
    whole, scores = (
        scipy.special.logsumexp(kinds, axis=1, keepdims=True),
        np.empty((len(frames), len(is_blank))),
    )
    scores[:, ~is_blank] = kinds + scipy.special.log_expit(present)
    if dataset.settings.multi_label:
        scores[:, is_blank] = -present
        return scores
    scores[:, is_blank] = whole + scipy.special.log_expit(-present)
    return scores + scipy.special.expit(-present) * (
        _SURELY_BLANK - whole
    )  # or it would seem unlike any class


def _kind_rows(dataset: Dataset, frames: Frames) -> Floats:
    presence = np.tanh(frames.sightings("presence")[:, 1:] / 2) * _PRESENCE_SHARE * (dataset.blank is None)
    return np.hstack([frames.looks("pooled"), presence])
