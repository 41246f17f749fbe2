"""The one rule from probabilities to a prediction: its classes, its confidence, and whether it is unsure."""

import itertools
from dataclasses import dataclass, replace

import numpy as np
import scipy

from milstudio.arrays import Bools, Floats, Ints
from milstudio.learners import confidences, likely_classes
from milstudio.project import UNSURE_BELOW
from milstudio.work import cached_property

UNLIKE_ABOVE = 1.5  # the strangeness from which a photo is unlike any class
_MOST_HEDGE, _HEDGE_SLOPE = 0.3, 1.5
_UNUSUAL_SCALE = 2.0  # deviations of strangeness that take a photo from 0.5 to 0.75


@dataclass(frozen=True)
class Prediction:
    """The prediction for one photo."""

    best: int
    classes: tuple[int, ...]  # the best or, with several labels, all that are likely
    confidence: float
    unlike: bool  # unlike any class
    unsure: bool
    scores: dict[int, float]
    unusual: float  # from 0 to 1; above 0.5 it is `unlike`


@dataclass(frozen=True, eq=False)
class Decisions:
    """The predictions of many photos, a row for each."""

    class_ids: tuple[int, ...]
    known: Bools  # the rows that have a prediction; the others choose nothing and are not unsure
    probabilities: Floats  # (photos, classes)
    strangeness: Floats  # (photos,): how unlike every class each is, in deviations
    multi_label: bool
    solitary: frozenset[int]  # the classes that go with no other

    @cached_property
    def chosen(self) -> Bools:
        """Which classes are predicted for each photo, with shape (photos, classes)."""
        solitary = np.isin(self.class_ids or [0], list(self.solitary)) if self.multi_label else None
        return likely_classes(self.probabilities, self.multi_label, solitary) & self.known[:, None]

    @cached_property
    def confidence(self) -> Floats:
        return confidences(self.probabilities, self.chosen, self.multi_label)

    @cached_property
    def unlike(self) -> Bools:
        """Whether each photo is unlike any class."""
        return self.strangeness > UNLIKE_ABOVE

    @cached_property
    def unusual(self) -> Floats:
        """Each photo's strangeness on a scale from 0 to 1. Above 0.5, it is unlike any class.

        The scale nears its ends so slowly that four digits keep the photos' order.
        """
        excess = self.strangeness - UNLIKE_ABOVE
        return 0.5 + 0.5 * excess / (_UNUSUAL_SCALE + np.abs(excess))

    @cached_property
    def unsure(self) -> Bools:
        """Whether each prediction has a low confidence, chooses no class, or is of an `unlike` photo."""
        return self.known & (~self._acceptable | (self.confidence < UNSURE_BELOW))

    def sure_above(self, confidence: float | Floats) -> Bools:
        """Return whether each prediction can be accepted at this confidence."""
        return self._acceptable & (self.confidence >= confidence)

    def best_only(self) -> "Decisions":
        """Return decisions that choose only each photo's best class, also where several are likely."""
        return replace(self, multi_label=False)

    def classes(self) -> list[tuple[int, ...]]:
        """Return each photo's chosen class ids. Equal rows share a tuple, which keeps bulk edits quick."""
        packed = list(map(bytes, np.packbits(self.chosen, axis=1)))
        rows = {key: row for row, key in enumerate(packed)}
        kinds = {
            key: tuple(itertools.compress(self.class_ids, self.chosen[row])) for key, row in rows.items()
        }
        return [kinds[key] for key in packed]

    def prediction(self, row: int) -> Prediction | None:
        if not self.known[row]:
            return None
        return Prediction(
            best=self.class_ids[int(self.probabilities[row].argmax())],
            classes=tuple(itertools.compress(self.class_ids, self.chosen[row].tolist())),
            confidence=float(self.confidence[row]),
            unlike=bool(self.unlike[row]),
            unsure=bool(self.unsure[row]),
            scores=dict(zip(self.class_ids, self.probabilities[row].tolist(), strict=True)),
            unusual=float(self.unusual[row]),
        )

    @property
    def _acceptable(self) -> Bools:
        return self.chosen.any(axis=1) & ~self.unlike


def hedged(probabilities: Floats, strangeness: Floats, *, multi_label: bool) -> Floats:
    """Make the probabilities (photos, classes) of strange photos less sure: they may be of no known class.

    The stranger a photo, the more of its probability is spread evenly. With several labels, the probabilities
    above 0.5 are drawn towards 0.5 instead.
    """
    hedge = _MOST_HEDGE * scipy.special.expit(_HEDGE_SLOPE * (strangeness - UNLIKE_ABOVE))[:, None]
    if multi_label:
        return probabilities - hedge * np.maximum(probabilities - 0.5, 0)
    return (1 - hedge) * probabilities + hedge / probabilities.shape[1]


def pooled(probabilities: Floats, starts: Ints, background: int | None, *, multi_label: bool) -> Floats:
    """Pool probabilities (frames, classes) into (bursts, classes). Each burst's rows begin at `starts`.

    One frame with the animal decides: a burst is as empty as its least empty frame, and the frames that show
    most plainly which animal it is have most say in that. `background` is a column's index.
    """
    if probabilities.shape[1] == 1:
        return np.minimum.reduceat(probabilities, starts)
    if multi_label:
        table = np.maximum.reduceat(probabilities, starts)
    else:
        others = probabilities * (np.arange(probabilities.shape[1]) != background) + 1e-30
        table = np.add.reduceat(others * others.max(axis=1, keepdims=True) ** 2, starts)
        table /= table.sum(axis=1, keepdims=True)
    if background is not None:
        empty = np.minimum.reduceat(probabilities[:, background], starts)
        if not multi_label:
            table *= 1 - empty[:, None]
        table[:, background] = empty
    return table
