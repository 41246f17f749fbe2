"""The latest prediction for each photo."""

import copy
import io
import itertools
from collections.abc import Collection, KeysView, Sequence
from dataclasses import dataclass

import numpy as np

from milstudio.arrays import Floats
from milstudio.models.decision import Decisions, Prediction
from milstudio.project import State

FEWEST_CLASSES = 2  # with one, every photo would be that class for certain
_REMEMBERED = 1000


@dataclass(frozen=True, eq=False)
class Batch:
    """Predictions of one model for some photos."""

    photos: Sequence[int]
    class_ids: tuple[int, ...]
    probabilities: Floats  # (photos, classes)
    strangeness: Floats


class Predictions:
    """Old rows stay on show until a batch replaces them."""

    def __init__(self, state: State) -> None:
        self.multi_label, self.solitary = state.settings.multi_label, state.solitary_classes()
        self._clear()

    def _clear(self) -> None:
        self.class_ids: tuple[int, ...] = ()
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
        if photo not in self._single:
            if len(self._single) > _REMEMBERED:
                self._single.clear()
            self._single[photo] = self.decide([photo]).prediction(0)
        return self._single[photo]

    def decide(self, photos: Sequence[int]) -> Decisions:
        rows = np.array([self._rows.get(photo, -1) for photo in photos], int)
        known = rows >= 0
        probabilities, strangeness = np.zeros((len(rows), max(len(self.class_ids), 1))), np.zeros(len(rows))
        if known.any():
            probabilities[known] = self._table[rows[known]]
            strangeness[known] = self._strangeness[rows[known]]
        return Decisions(self.class_ids, known, probabilities, strangeness, self.multi_label, self.solitary)

    def sure_above(self, photos: Sequence[int], confidence: float) -> list[int]:
        """Those of the photos whose predictions can be accepted at this confidence."""
        return list(itertools.compress(photos, self.decide(photos).sure_above(confidence).tolist()))

    def follow(self, state: State) -> None:
        """Keep up with the classes that go with no other, and start anew if labels change their kind."""
        if state.settings.multi_label != self.multi_label:
            self._clear()
        self.multi_label, self.solitary, self._single = (
            state.settings.multi_label,
            state.solitary_classes(),
            {},
        )

    def update(self, batch: Batch) -> None:
        if batch.class_ids != self.class_ids:
            self._set_columns(batch.class_ids)
        rows = [self._rows.setdefault(photo, len(self._rows)) for photo in batch.photos]
        if (short := len(self._rows) - len(self._table)) > 0:
            more = max(short, len(self._table))
            self._table = np.pad(self._table, ((0, more), (0, 0)))
            self._strangeness = np.pad(self._strangeness, (0, more))
        self._table[rows], self._strangeness[rows] = batch.probabilities, batch.strangeness
        for photo in self._single.keys() & batch.photos:
            del self._single[photo]

    def restrict(self, class_ids: Collection[int]) -> None:
        """Take every other class out of all predictions at once, before any learner has caught up."""
        kept = tuple(key for key in self.class_ids if key in class_ids)
        if len(kept) < FEWEST_CLASSES:
            self._clear()
        elif kept != self.class_ids:
            self._set_columns(kept)

    def copy(self) -> "Predictions":
        twin = copy.copy(self)
        twin._rows, twin._single = dict(self._rows), {}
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
        self.class_ids, self._table, self._single = class_ids, table, {}
