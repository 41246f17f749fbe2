"""The latest prediction for each photo."""

import copy
import io
import itertools
from collections.abc import Collection, KeysView, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from milstudio.arrays import Bools, Floats
from milstudio.models.bursts.stored import Bursts
from milstudio.models.predictions.decision import Decisions, Prediction, pooled
from milstudio.project import UNSURE_BELOW, State

FEWEST_CLASSES = 2  # with one, every photo would be that class for certain
_REMEMBERED = 1000  # single predictions that are kept ready


@dataclass(frozen=True, eq=False)
class Batch:
    """Predictions of one model for some photos."""

    photos: Sequence[int]
    class_ids: tuple[int, ...]
    probabilities: Floats  # (photos, classes)
    strangeness: Floats  # (photos,): how unlike every class each is, in deviations
    stamps: Sequence[int] = ()  # for each photo its `Dataset.stamp`, if the model was settled


class Standing(NamedTuple):
    """How far the classes of some photos can be trusted, be they predicted or accepted in bulk."""

    confidence: Floats  # of the prediction, now or when it was accepted; NaN without one
    least: Floats  # the lower of that and what the model gives those classes now
    unsure: Bools


class Predictions:
    """A table of each photo's latest class probabilities. An old row stays until a batch replaces it."""

    def __init__(self, state: State) -> None:
        self.multi_label, self.solitary = state.settings.multi_label, state.solitary_classes()
        self._background, self._shared = state.background(), Bursts()
        self._clear()

    def _clear(self) -> None:
        self.class_ids: tuple[int, ...] = ()
        self.stamps: dict[int, int] = {}  # each prediction's `Dataset.stamp`; a background job may read it
        self._rows: dict[int, int] = {}
        self._table: Floats = np.zeros((0, 0), np.float32)
        self._strangeness: Floats = np.zeros(0, np.float32)
        self._single: dict[int, Prediction | None] = {}  # the grid asks for the same few at every repaint

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def photos(self) -> KeysView[int]:
        return self._rows.keys()

    def of(self, photo: int) -> Prediction | None:
        """Return one photo's prediction, or None if it has none."""
        if photo not in self._single:
            if len(self._single) > _REMEMBERED:
                self._single.clear()
            self._single[photo] = self.decide([photo]).prediction(0)
        return self._single[photo]

    def share(self, bursts: Bursts) -> None:
        """Make the frames of each of these bursts share one prediction from now on."""
        self._shared, self._single = bursts, {}

    def decide(self, photos: Sequence[int]) -> Decisions:
        """Return a row of decisions for each photo. A frame of a shared burst gets that burst's."""
        if not (self._shared and len(photos)):
            return self.decide_alone(photos)
        bursts = self._shared.among(photos)
        places = {frames[0]: place for place, frames in enumerate(bursts)}
        rows, whole = [places[self._shared.of(photo)[0]] for photo in photos], self.decide_together(bursts)
        return self._decisions(whole.known[rows], whole.probabilities[rows], whole.strangeness[rows])

    def decide_alone(self, photos: Sequence[int]) -> Decisions:
        """Return a row of decisions for each photo by itself, also where bursts share a prediction."""
        rows = np.array([self._rows.get(photo, -1) for photo in photos], int)
        known = rows >= 0
        probabilities, strangeness = np.zeros((len(rows), max(len(self.class_ids), 1))), np.zeros(len(rows))
        if known.any():
            probabilities[known] = self._table[rows[known]]
            strangeness[known] = self._strangeness[rows[known]]
        return self._decisions(known, probabilities, strangeness)

    def decide_together(self, bursts: Sequence[Sequence[int]]) -> Decisions:
        """Return a row of decisions for each burst, pooled from its frames that have a prediction."""
        alone = self.decide_alone([photo for frames in bursts for photo in frames])
        owners = np.repeat(np.arange(len(bursts)), [len(frames) for frames in bursts])[alone.known]
        rows, starts = np.unique(owners, return_index=True)
        known, strangeness = np.isin(np.arange(len(bursts)), rows), np.zeros(len(bursts))
        probabilities = np.zeros((len(bursts), alone.probabilities.shape[1]))
        if len(rows):
            column = self.class_ids.index(self._background) if self._background in self.class_ids else None
            frames = alone.probabilities[alone.known]
            probabilities[rows] = pooled(frames, starts, column, multi_label=self.multi_label)
            # Its plainest frame says whether an animal is of a known class, but it is empty only if all are.
            strange = alone.strangeness[alone.known]
            empty = probabilities[rows].argmax(axis=1) == column
            strangeness[rows] = np.where(
                empty, np.maximum.reduceat(strange, starts), np.minimum.reduceat(strange, starts)
            )
        return self._decisions(known, probabilities, strangeness)

    def strangeness(self, photos: Sequence[int]) -> Floats:
        """Return how unlike every class each photo is by itself, or 0 if it has no prediction."""
        return np.append(self._strangeness, 0)[[self._rows.get(photo, -1) for photo in photos]]

    def plainness(self, photos: Sequence[int]) -> Floats:
        """Return how plainly each photo shows something other than the background.

        The frame of a burst with the highest value is the one that decides.
        """
        table = self.decide_alone(photos).probabilities
        if len(self.class_ids) == 1:
            return -table[:, 0]
        return (table * (np.array(self.class_ids or [0]) != self._background)).max(axis=1)

    def standing(self, state: State, photos: Sequence[int]) -> Standing:
        """Return how far each photo's predicted or accepted classes can be trusted.

        A person's label has no confidence. A label that was accepted in bulk is unsure if it was unsure then,
        or if the model doubts it now.
        """
        decisions, columns = self.decide(photos), {key: place for place, key in enumerate(self.class_ids)}
        confidence = np.where(decisions.known, decisions.confidence, np.nan)
        least, unsure = confidence.copy(), decisions.unsure.copy()
        for row, photo in enumerate(photos):
            if labels := state.labels.get(photo):
                kept = now = np.nan
                if state.is_accepted(photo):
                    if decisions.known[row] and all(label.class_id in columns for label in labels):
                        now = min(decisions.probabilities[row, columns[label.class_id]] for label in labels)
                    kept = now if labels[0].confidence is None else labels[0].confidence
                confidence[row], least[row] = kept, now if now < kept else kept
                doubted = labels[0].unsure or decisions.unlike[row] or least[row] < UNSURE_BELOW
                unsure[row] = doubted and state.is_accepted(photo)
        return Standing(confidence, least, unsure)

    def sure_above(self, photos: Sequence[int], confidence: float) -> list[int]:
        """Return those of the photos whose predictions can be accepted at this confidence."""
        return list(itertools.compress(photos, self.decide(photos).sure_above(confidence).tolist()))

    def follow(self, state: State) -> None:
        """Take over the project's background, its multi-label setting and its classes that go alone.

        All rows are dropped if that setting has changed, or if the table's only class is no longer the
        background.
        """
        judged_alone = len(self.class_ids) == 1 and self.class_ids != (state.background(),)
        if state.settings.multi_label != self.multi_label or judged_alone:
            self._clear()
        self._background = state.background()
        self.multi_label, self.solitary, self._single = (
            state.settings.multi_label,
            state.solitary_classes(),
            {},
        )

    def update(self, batch: Batch) -> None:
        """Store a batch's rows. If its classes differ, the other rows are brought to those classes."""
        if batch.class_ids != self.class_ids:
            if 1 in (
                len(batch.class_ids),
                len(self.class_ids),
            ):  # a lone background's chances are of another kind
                self._clear()
            self._set_columns(batch.class_ids)
        rows = [self._rows.setdefault(photo, len(self._rows)) for photo in batch.photos]
        if (short := len(self._rows) - len(self._table)) > 0:
            more = max(short, len(self._table))
            self._table = np.pad(self._table, ((0, more), (0, 0)))
            self._strangeness = np.pad(self._strangeness, (0, more))
        self._table[rows], self._strangeness[rows] = batch.probabilities, batch.strangeness
        self.stamps.update(zip(batch.photos, batch.stamps or itertools.repeat(0), strict=False))
        for photo in self._single.keys() & self._shared.frames(batch.photos):
            del self._single[photo]

    def restrict(self, class_ids: Collection[int]) -> None:
        """Remove all but these classes from every prediction at once, before any learner has caught up."""
        kept = tuple(filter(set(class_ids).__contains__, self.class_ids))
        if len(kept) < FEWEST_CLASSES and not kept == self.class_ids == (self._background,):
            self._clear()
        elif kept != self.class_ids:
            self._set_columns(kept)

    def copy(self) -> "Predictions":
        """Return an independent copy, without the `stamps`."""
        twin = copy.copy(self)
        twin._rows, twin.stamps, twin._single = dict(self._rows), {}, {}
        twin._table, twin._strangeness = self._table.copy(), self._strangeness.copy()
        return twin

    def to_bytes(self) -> bytes:
        buffer, count = io.BytesIO(), len(self._rows)
        np.savez(
            buffer,
            np.array(list(self._rows), int),
            np.array(self.class_ids, int),
            self._table[:count],
            self._strangeness[:count],
            np.array([self.stamps.get(photo, 0) for photo in self._rows], np.int64),
        )
        return buffer.getvalue()

    def load(self, data: bytes) -> None:
        """Add the predictions that `to_bytes` saved."""
        photos, class_ids, table, strangeness, stamps = np.load(io.BytesIO(data)).values()
        self.update(Batch(photos.tolist(), tuple(class_ids.tolist()), table, strangeness, stamps.tolist()))

    def _decisions(self, known: Bools, probabilities: Floats, strangeness: Floats) -> Decisions:
        return Decisions(self.class_ids, known, probabilities, strangeness, self.multi_label, self.solitary)

    def _set_columns(self, class_ids: tuple[int, ...]) -> None:
        table = np.zeros((len(self._table), len(class_ids)), np.float32)
        _, new, old = np.intersect1d(class_ids, self.class_ids, return_indices=True)
        table[:, new] = self._table[:, old] + 1e-30
        if not self.multi_label:
            table /= np.maximum(table.sum(axis=1, keepdims=True), 1e-37)
        self.class_ids, self._table, self._single, self.stamps = class_ids, table, {}, {}
