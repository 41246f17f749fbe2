"""Keep an open project's learners and predictions up to date in the background."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from milstudio.events import Event, Post
from milstudio.index.store import PhotoStore
from milstudio.live.indexer import Indexer
from milstudio.live.scheduler import Lane
from milstudio.models.dataset import Dataset
from milstudio.models.predictions import FEWEST_CLASSES, Batch, Predictions
from milstudio.project.document import Document
from milstudio.project.state import Change
from milstudio.work import stage

if TYPE_CHECKING:
    from milstudio.learners.base import Learner
    from milstudio.learners.conmil.conmil import ConMIL
    from milstudio.models.fitting import Student
    from milstudio.models.prediction_cache import Sorter

_FRAME = 0.02  # seconds for the window to paint the new label, before learning competes for the GIL
_HEAD_START = 0.4  # seconds for HSR-MIL's predictions on screen, before saliency competes for the cores
_MAP_PATIENCE = 1.0  # seconds that ConMIL's other predictions wait for saliency, which is due by then
_DRAWING = 0.15  # and then for the open photo's map


@dataclass(frozen=True)
class _Turns:
    """Lets the two workers put what is on screen before the photos that are not."""

    shown: threading.Event = field(default_factory=threading.Event)  # the first predictions are out
    mapped: threading.Event = field(default_factory=threading.Event)  # saliency is learned


class Trainer:
    """One worker sorts and another learns saliency. What is on screen comes first for both."""

    def __init__(self, document: Document, indexer: Indexer, store: PhotoStore, post: Post) -> None:
        self.live = True
        self.stale = False  # there are changes that no job has been asked to learn
        self.visible: Sequence[int] = ()  # replaced and never changed, so that the worker can read the latest
        self.predictions = Predictions(document.state.settings.multi_label)
        self.sorting: Student[Learner] | None = None
        self.saliency: Student[ConMIL] | None = None
        self.predicted: Event[[]] = Event()
        self.learned: Event[[]] = Event()  # `sorting` or `saliency` is new
        self.sorting_lane, self.saliency_lane = Lane("sorter", post), Lane("saliency", post)
        self._document, self._indexer, self._store = document, indexer, store
        self._settings = document.state.settings
        self._taught = self._document.state.taught_classes()
        self._losses = 0  # times that results were dropped or cut, and so must be sent again
        # Only the workers touch these.
        self._sorter: Sorter | None = None
        self._sorter_losses = 0
        self._mapper: Student[ConMIL] | None = None

    def dataset(self) -> Dataset:
        return Dataset(self._document.state.copy(), dict(self._indexer.regions))

    def on_change(self, change: Change) -> None:
        if not (change.labels or change.marks or change.settings or None in change.classes.values()):
            return
        before, self._settings = self._settings, self._document.state.settings
        if change.settings:
            self.cancel()
            if before.features != self._settings.features:
                self.sorting = self.saliency = None
                self.learned.emit()
            if before.multi_label != self._settings.multi_label:
                self.predictions = Predictions(self._settings.multi_label)
        self._follow_classes()
        self.predicted.emit()
        self.refresh()

    def refresh(self) -> None:
        self.stale = True
        if self.live:
            self.train()

    def train(self) -> None:
        self.stale = False
        self._follow_classes()
        if not self._taught:
            return
        dataset, losses = self.dataset(), self._losses
        turns = _Turns()
        self.sorting_lane.submit(lambda: self._sort(dataset, losses, turns))
        self.saliency_lane.submit(lambda: self._learn_saliency(dataset, turns))

    def cancel(self) -> None:
        self.stale = self.stale or self.sorting_lane.busy or self.saliency_lane.busy
        self._losses += 1
        self.sorting_lane.cancel()
        self.saliency_lane.cancel()

    def _follow_classes(self) -> None:
        taught = self._document.state.taught_classes()
        if taught != self._taught:
            self._taught = taught
            self.predictions.restrict(taught)
            self._losses += 1

    def _sort(self, dataset: Dataset, losses: int, turns: _Turns) -> None:
        from milstudio.models.prediction_cache import Sorter

        if len(dataset.class_ids) < FEWEST_CLASSES:
            return
        time.sleep(_FRAME)
        lane, self._sorter = self.sorting_lane, self._sorter or Sorter()
        if losses != self._sorter_losses:
            self._sorter_losses = losses
            self._sorter.resend()
        with stage(0.0, 0.2):
            student = self._sorter.learn(dataset)
        with stage(0.2, 1.0):
            for batch in self._sorter.predict(dataset, self.visible, lambda: lane.overtaken):
                lane.deliver(self._apply, batch)
                if not turns.shown.is_set():
                    turns.shown.set()
                    if dataset.settings.learner == "conmil" and turns.mapped.wait(_MAP_PATIENCE):
                        time.sleep(_DRAWING)
        turns.shown.set()  # also if nothing was to predict, as after a mark
        lane.deliver(self._set_sorting, student)

    def _learn_saliency(self, dataset: Dataset, turns: _Turns) -> None:
        from milstudio.models.fitting import teach_saliency

        if dataset.examples:
            turns.shown.wait(_HEAD_START if dataset.settings.learner == "hsr" else _FRAME)
            photos, features = dataset.state.photos, dataset.settings.features
            self._mapper = teach_saliency(
                dataset, lambda p: self._store.analysis(photos[p], features), self._mapper
            )
            self.saliency_lane.deliver(self._set_saliency, self._mapper)
        turns.mapped.set()

    def _apply(self, batch: Batch) -> None:
        if len(self._taught.intersection(batch.class_ids)) >= FEWEST_CLASSES:
            self.predictions.update(batch)
            self.predictions.restrict(self._taught)
            self.predicted.emit()

    def _set_sorting(self, student: "Student[Learner]") -> None:
        if student is not self.sorting:
            self.sorting = student
            self.learned.emit()

    def _set_saliency(self, student: "Student[ConMIL]") -> None:
        if student is not self.saliency:
            self.saliency = student
            self.learned.emit()
