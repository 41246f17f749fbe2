"""The latest prediction for each photo. Quick to import."""

import io
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from milstudio.arrays import Bools, Floats
from milstudio.learners.decision import confidences

FEWEST_CLASSES = 2  # with one, every photo would be that class for certain
UNSURE_BELOW = 0.5
UNLIKE_ABOVE = 1.5  # deviations below the usual score of known photos; about 1 in 15 of those is


@dataclass(frozen=True, eq=False)
class Batch:
    """Predictions of one learner for some photos."""

    photos: Sequence[int]
    class_ids: tuple[int, ...]
    probabilities: Floats  # (photos, classes)
    strangeness: Floats


@dataclass(frozen=True)
class Prediction:
    best: int
    classes: tuple[int, ...]  # the best or, with several labels, all that are likely
    confidence: float
    unlike: bool  # unlike any class
    scores: dict[int, float]

    @property
    def unsure(self) -> bool:
        return self.unlike or self.confidence < UNSURE_BELOW or not self.classes


class Predictions:
    """Old rows stay on show until a batch replaces them."""

    def __init__(self, multi_label: bool = False) -> None:
        self.multi_label = multi_label
        self.class_ids: tuple[int, ...] = ()
        self._rows: dict[int, int] = {}
        self._table: Floats = np.zeros((0, 0), np.float32)
        self._strangeness: Floats = np.zeros(0, np.float32)

    def __len__(self) -> int:
        return len(self._rows)

    def of(self, photo: int) -> Prediction | None:
        if photo not in self._rows:
            return None
        row = self._table[self._rows[photo]]
        scores = dict(zip(self.class_ids, row.tolist(), strict=True))
        best = self.class_ids[int(row.argmax())]
        classes = tuple(key for key, p in scores.items() if p >= 0.5) if self.multi_label else (best,)
        unlike = bool(self._strangeness[self._rows[photo]] > UNLIKE_ABOVE)
        return Prediction(best, classes, float(confidences(row, self.multi_label)), unlike, scores)

    def table(self, photos: Sequence[int]) -> tuple[Bools, Floats, Floats]:
        """Which photos have a prediction, their probabilities and their strangeness; 0 for none."""
        rows = np.array([self._rows.get(photo, -1) for photo in photos], int)
        known = rows >= 0
        probabilities, strangeness = np.zeros((len(rows), max(len(self.class_ids), 1))), np.zeros(len(rows))
        if known.any():
            probabilities[known] = self._table[rows[known]]
            strangeness[known] = self._strangeness[rows[known]]
        return known, probabilities, strangeness

    def sure(self, photos: Sequence[int]) -> Floats:
        """Each photo's confidence, or -1 if it has no prediction that could be accepted."""
        known, probabilities, strangeness = self.table(photos)
        usable = (
            known
            & (strangeness <= UNLIKE_ABOVE)
            & (probabilities.max(axis=1) >= (0.5 if self.multi_label else 0))
        )
        return np.where(usable, confidences(probabilities, self.multi_label), -1.0)

    def classes(self, photos: Sequence[int]) -> dict[int, tuple[int, ...]]:
        """The predicted classes of many photos; none for a photo without a prediction."""
        known, probabilities, _ = self.table(photos)
        if self.multi_label:
            likely = (np.flatnonzero(row >= 0.5) for row in probabilities)
            return {p: tuple(self.class_ids[i] for i in own) for p, own in zip(photos, likely, strict=True)}
        kinds = [*((key,) for key in self.class_ids), ()]
        columns = np.where(known, probabilities.argmax(axis=1), -1).tolist()
        return dict(zip(photos, map(kinds.__getitem__, columns), strict=True))

    def update(self, batch: Batch) -> None:
        if batch.class_ids != self.class_ids:
            self._set_columns(batch.class_ids)
        rows = [self._rows.setdefault(photo, len(self._rows)) for photo in batch.photos]
        if (short := len(self._rows) - len(self._table)) > 0:
            more = max(short, len(self._table))
            self._table = np.pad(self._table, ((0, more), (0, 0)))
            self._strangeness = np.pad(self._strangeness, (0, more))
        self._table[rows], self._strangeness[rows] = batch.probabilities, batch.strangeness

    def restrict(self, class_ids: Collection[int]) -> None:
        """Take every other class out of all predictions at once, before any learner has caught up."""
        kept = tuple(key for key in self.class_ids if key in class_ids)
        if len(kept) < FEWEST_CLASSES:
            vars(self).update(vars(Predictions(self.multi_label)))
        elif kept != self.class_ids:
            self._set_columns(kept)

    def copy(self) -> "Predictions":
        twin = Predictions(self.multi_label)
        twin.class_ids, twin._rows = self.class_ids, dict(self._rows)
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
        )
        return buffer.getvalue()

    def load(self, data: bytes) -> None:
        photos, class_ids, table, strangeness = np.load(io.BytesIO(data)).values()
        self.update(Batch(photos.tolist(), tuple(class_ids.tolist()), table, strangeness))

    def _set_columns(self, class_ids: tuple[int, ...]) -> None:
        table = np.zeros((len(self._table), len(class_ids)), np.float32)
        for column, key in enumerate(class_ids):
            if key in self.class_ids:
                table[:, column] = self._table[:, self.class_ids.index(key)] + 1e-30
        if not self.multi_label:
            table /= np.maximum(table.sum(axis=1, keepdims=True), 1e-37)
        self.class_ids, self._table = class_ids, table
