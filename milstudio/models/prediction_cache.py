"""Predict every photo of a lesson, again and again, doing only the work that a change calls for."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from milstudio.arrays import Floats
from milstudio.features.regions import Regions
from milstudio.learners.base import Learner
from milstudio.learners.calibration import Calibration
from milstudio.learners.hsr.block import BLOCK, Block
from milstudio.live.process import release_memory
from milstudio.models import bags as recipes
from milstudio.models.dataset import Dataset
from milstudio.models.fitting import Student, teach_sorting
from milstudio.models.predictions import FEWEST_CLASSES, Batch, Predictions
from milstudio.parallel import parallel_map

_FAIR_SHARE = 0.1  # seconds of progress on the rest before a newer request takes over
_RELEASE_EVERY = 16  # blocks; the kernels that they outgrow are too small to be used again


@dataclass(eq=False)
class _Slot:
    photos: list[int]
    regions: list[Regions]
    block: Block | None = None
    scored_by: Learner | None = field(default=None, repr=False)


class Sorter:
    """For one worker thread."""

    def __init__(self) -> None:
        self.student: Student[Learner] | None = None
        self._slots: deque[_Slot] = deque()
        self._calibration: Calibration | None = None

    def learn(self, dataset: Dataset) -> Student[Learner]:
        student = teach_sorting(dataset, self.student)
        if self.student is None or student.learner.space_ is not self.student.learner.space_:
            if self._slots:
                self._slots.clear()
                release_memory()
            self._calibration = None
        self.student = student
        return student

    def predict(
        self, dataset: Dataset, first: Sequence[int] = (), overtaken: Callable[[], bool] = lambda: False
    ) -> Iterator[Batch]:
        """Yield what has changed since `learn`: the photos `first`, and then all the others.

        If `overtaken` stops it early, the next call goes on with the photos that waited longest.
        """
        assert self.student is not None
        student, learner = self.student, self.student.learner
        self._enrol(dataset)
        stale = [slot for slot in self._slots if slot.scored_by is not learner]
        if len(stale) > 2 and (quick := self._quickly(student, stale, set(first))):
            yield quick
        self._calibration = calibration = learner.calibration_
        started = time.monotonic()
        tables = parallel_map(lambda slot: _score(student, slot), stale)
        for done, (slot, scores) in enumerate(zip(stale, tables, strict=True), 1):
            yield _batch(student, slot.photos, scores, calibration)
            slot.scored_by = learner
            self._slots.remove(slot)
            self._slots.append(slot)
            if done % _RELEASE_EVERY == 0:
                release_memory()
            if overtaken() and time.monotonic() - started > _FAIR_SHARE:
                return

    def resend(self) -> None:
        """Results that were on their way have been dropped: yield everything again."""
        for slot in self._slots:
            slot.scored_by = None

    def _enrol(self, dataset: Dataset) -> None:
        """Give each photo a slot. Small slots are dissolved as they add up, to keep blocks full."""
        kept = [
            s
            for s in self._slots
            if all(dataset.regions.get(p) is r for p, r in zip(s.photos, s.regions, strict=True))
        ]
        small = [slot for slot in kept if len(slot.photos) < BLOCK // 2]
        if len(small) > 8:
            kept = [slot for slot in kept if slot not in small]
        placed = {photo for slot in kept for photo in slot.photos}
        new = [photo for photo in dataset.regions if photo not in placed]
        size = BLOCK if len(new) > 2 * BLOCK else BLOCK // 2  # two cores share even a small folder
        runs = (new[start : start + size] for start in range(0, len(new), size))
        self._slots = deque([*kept, *(_Slot(run, [dataset.regions[photo] for photo in run]) for run in runs)])

    def _quickly(self, student: Student[Learner], slots: list[_Slot], wanted: set[int]) -> Batch | None:
        photos: list[int] = []
        tables = []
        for slot in slots:
            if not wanted.isdisjoint(slot.photos):
                rows = [row for row, photo in enumerate(slot.photos) if photo in wanted]
                photos += [slot.photos[row] for row in rows]
                tables.append(_score_rows(student, slot, rows))
        if not tables:
            return None
        # One label barely moves HSR-MIL's calibration, which takes longer than these few photos.
        last = self._calibration
        if not (last and student.settings.learner == "hsr" and len(last.offsets) == len(student.class_ids)):
            last = student.learner.calibration_
        return _batch(student, photos, np.concatenate(tables), last)


def predict_once(student: Student[Learner], photos: Sequence[int], regions: Sequence[Regions]) -> Batch:
    """Predict on all cores, and keep nothing."""
    slots = [
        _Slot(list(photos[i : i + BLOCK]), list(regions[i : i + BLOCK])) for i in range(0, len(photos), BLOCK)
    ]
    scores = parallel_map(lambda slot: _score_rows(student, slot, range(len(slot.photos))), slots)
    table = np.concatenate([np.empty((0, len(student.class_ids))), *scores])
    return _batch(student, photos, table, student.learner.calibration_)


def predict_dataset(dataset: Dataset, regions: Mapping[int, Regions] | None = None) -> Predictions:
    """Fit afresh and predict the lesson's photos, or those of `regions`, if there are classes enough."""
    regions = dataset.regions if regions is None else regions
    predictions = Predictions(dataset.settings.multi_label)
    if len(dataset.class_ids) >= FEWEST_CLASSES:
        predictions.update(predict_once(teach_sorting(dataset), list(regions), list(regions.values())))
    return predictions


def _score(student: Student[Learner], slot: _Slot) -> Floats:
    if slot.block is None:
        slot.block = Block(
            [recipes.sorting_bag(own, student.settings) for own in slot.regions], student.learner
        )
    return slot.block.scores(student.learner)


def _score_rows(student: Student[Learner], slot: _Slot, rows: Sequence[int]) -> Floats:
    if slot.block is None:
        return student.learner.class_scores(
            [recipes.sorting_bag(slot.regions[row], student.settings) for row in rows]
        )
    return slot.block.scores(student.learner, np.array(rows))


def _batch(
    student: Student[Learner], photos: Sequence[int], scores: Floats, calibration: Calibration
) -> Batch:
    return Batch(
        photos, student.class_ids, calibration.probabilities(scores), calibration.strangeness(scores)
    )
