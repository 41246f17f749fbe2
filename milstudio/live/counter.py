"""Keep an open project's objects up to date in the background, those of the open photo first."""

from __future__ import annotations

import functools
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from milstudio.collection import Folder
from milstudio.errors import PhotoError, WeightsError
from milstudio.events import Event
from milstudio.live.scheduler import Job, Scheduler
from milstudio.live.trainer import Trainer
from milstudio.models import Dataset, Predictions, objects
from milstudio.models.objects import Census, Evidence
from milstudio.project import Change, State
from milstudio.store import Cost, Original

_JOBS = (Job.FIND_HERE, Job.LEARN_OBJECTS, Job.FIND_OBJECTS)


class ObjectCounter:
    """Learns the object detector in the background, and keeps a census (all objects) of each photo.

    It does nothing unless the project is counting. Use it on the main thread only.
    """

    def __init__(self, folder: Folder, trainer: Trainer, scheduler: Scheduler) -> None:
        self.detector: objects.Detector | None = None
        self.cost: Cost | None = None  # of reading the folder in tiles, while the user has not agreed to it
        self.faults: dict[int, str] = {}  # why some photos cannot be searched
        self.weights_fault: WeightsError | None = None
        self.stopped = False  # whether the user has stopped the search
        self.progress = 0, 0  # photos searched, and photos in all
        self.seconds_left: float | None = None
        self.changed: Event[[]] = Event()
        self._folder, self._trainer, self._scheduler = folder, trainer, scheduler
        self._censuses: dict[int, Census] = {}
        self._stamps: dict[int, int] = {}  # a hash of what each census depends on. Jobs read it.
        self._last: objects.Detector | None = None  # the last fit, for reuse. Only its job writes it.
        self._round: object = None  # the search of the folder that was last asked for
        self._open: int | None = None
        self._here: Census | None = None
        self._original: Original | None = None
        self._pinned: objects.Detector | None = None  # kept for the open photo while it is corrected
        self._revision: int | None = None
        trainer.learned.connect(self._search)
        trainer.predicted.connect(self._on_predicted)

    @property
    def is_complete(self) -> bool:
        """Whether every photo that can be read has a count, even if not yet by the latest detector."""
        known = self._censuses.keys() | self.faults.keys() | self._folder.faults.keys()
        return all(photo.id in known for photo in self._folder.state.own_photos())

    def census(self, photo: int) -> Census | None:
        """Return a photo's latest census with the corrections made since, or None if it has none yet."""
        found, state = self._here if photo == self._open else None, self._folder.state
        found = found or self._censuses.get(photo)
        return found and found.corrected(state, photo)

    def censuses(self, state: State) -> Callable[[], dict[int, Census]]:
        """Take a snapshot of all censuses, and return a function that gives them with `state`'s corrections.

        A job may call that function, if `state` is a snapshot too.
        """
        found = dict(self._censuses)
        return lambda: {key: one.corrected(state, key) for key, one in found.items() if key in state.photos}

    def class_counts(self, then: Callable[[Counter[int]], object]) -> None:
        """Count in a job each class's objects known so far in all photos, and pass that to `then`."""
        state = self._folder.state.copy()
        censuses = self.censuses(state)

        def count() -> Counter[int]:
            known, counts = censuses(), Counter[int]()
            for photo in state.own_photos():
                stored = (one.class_id for one in state.objects.get(photo.id, ()) if one.present)
                counts.update(known[photo.id].counts if photo.id in known else stored)
            return counts

        self._scheduler.compute(Job.COUNT_OBJECTS, count, then, interrupt=False)

    def open(self, photo: int | None) -> None:
        """Note which photo is open, and search it before the others."""
        if self._open and self._here and self._here.searched and self._open not in self._censuses:
            self._censuses[self._open] = self._here
        self._open, self._here, self._original, self._pinned = photo, None, None, None
        self._scheduler.cancel(Job.FIND_HERE)
        self._find_here()

    def agreement(self) -> Change:
        """Return the change by which the user agrees to the `cost` of searching all photos."""
        levels = _levels(self._folder.state, self.detector)
        return Change("count in all photos", settings=replace(self._folder.state.settings, levels=levels))

    def on_change(self, change: Change) -> None:
        if self._open in change.objects and self._pinned is None:
            self._pinned = self.detector
        if change.objects or change.checked or change.classes or change.settings or change.labels:
            self._find_here()
            self.refresh()
            self.changed.emit()

    def refresh(self) -> None:
        """Learn and search again, after objects, settings or indexed photos have changed.

        If the project no longer counts, forget all that was found.
        """
        if self._folder.state.settings.counting:
            dataset, self.weights_fault = self._folder.dataset(), None
            self._submit(Job.LEARN_OBJECTS, lambda: self._learn(dataset))
        elif self._censuses or self._here or self.detector or self._scheduler.busy(*_JOBS):
            self._scheduler.cancel(*_JOBS)
            self._censuses, self._stamps, self.faults, self.stopped = {}, {}, {}, False
            self.detector = self._pinned = self._here = self._original = self.cost = self.weights_fault = None
            self._weigh(None)

    def stop(self) -> None:
        """Stop searching the folder until `resume`. The open photo is still searched."""
        self.stopped = True
        self._scheduler.cancel(Job.LEARN_OBJECTS, Job.FIND_OBJECTS)

    def resume(self) -> None:
        self.stopped = False
        self.refresh()

    def _submit(self, job: Job, work: Callable[[], None], *, interrupt: bool = False) -> None:
        """Submit a job, and note a lack of weights in `weights_fault` instead of failing."""

        def guarded() -> None:
            try:
                work()
            except WeightsError as error:
                self._scheduler.deliver(self._lack_weights, error.with_traceback(None))

        self._scheduler.submit(job, guarded, interrupt=interrupt)

    def _lack_weights(self, error: WeightsError) -> None:
        self.weights_fault = error
        self.changed.emit()

    def _learn(self, dataset: Dataset) -> None:
        """Fit the detector in a job, and estimate the cost of a search that is not yet agreed to."""
        self._last = detector = objects.Detector.fit(dataset, self._last)
        cost, agreed, levels = None, dataset.settings.levels or (), _levels(dataset.state, detector)
        if dataset.tiles and not set(agreed).issuperset(levels):
            cost = dataset.tiles.cost(dataset.state.own_photos(), levels)
        self._scheduler.deliver(self._on_learned, (detector, cost))

    def _on_learned(self, learned: tuple[objects.Detector | None, Cost | None]) -> None:
        if learned[0] is not self.detector:
            self._scheduler.cancel(Job.FIND_OBJECTS)
        self.detector, self.cost = learned
        if self.detector is None:
            self._pinned = None
            self._weigh(None)
        self._search()
        self.changed.emit()

    def _on_predicted(self) -> None:
        if self._trainer.revision != self._revision:
            self._revision = self._trainer.revision
            self._search()

    def _search(self) -> None:
        """Start searching the open photo and the folder.

        Until the user agrees to the cost, the search of the folder covers only the checked photos.
        """
        if not self._folder.state.settings.counting or self._is_unlearned:
            return
        self._find_here()
        if self.stopped:
            self._scheduler.cancel(Job.FIND_OBJECTS)
            return
        dataset, predictions, first = (
            self._folder.dataset(),
            self._trainer.predictions.copy(),
            self._trainer.visible,
        )
        if self.cost:  # the checked photos need no tiles
            state = dataset.state
            dataset = replace(
                dataset,
                frames=dataset.frames.only(
                    p for p in state.checked if p in dataset.frames and state.is_checked(p)
                ),
            )
        weighs = dataset.settings.weighs_objects and not self.cost
        finder = self._round = objects.Finder(dataset.state, self.detector, self._trainer.map_model)
        self._submit(
            Job.FIND_OBJECTS, lambda: self._find_rest(finder, dataset, predictions, first, weighs=weighs)
        )

    @property
    def _is_unlearned(self) -> bool:
        """Whether the first detector is on its way, so that finds from the maps would last only a moment."""
        return (
            self.detector is None
            and bool(self._folder.state.checked)
            and self._scheduler.busy(Job.LEARN_OBJECTS)
        )

    def _find_here(self) -> None:
        """Start a job that finds the objects of the open photo."""
        photo, state = self._open, self._folder.state
        if not (state.settings.counting and photo and photo in self._folder.frames and photo in state.photos):
            return
        held = {one.class_id for one in state.objects.get(photo, ())}
        # What the user is correcting should not change under their hands, unless it has much to learn.
        detector = self._pinned if self._pinned and self._pinned.trusted >= held else self.detector
        dataset, kept, model = self._folder.dataset(), self._original, self._trainer.map_model
        classes = _classes(state, self._trainer.predictions, photo)

        def work() -> None:
            finder, tiles = objects.Finder(dataset.state, detector, model), self._folder.tiles
            try:
                original = finder.original(dataset, photo)
                original = kept if kept and kept.serves(original) else original
                if detector and not dataset.state.is_checked(photo):
                    finder = replace(finder, detector=detector.following(dataset.state, original, tiles))
                self._scheduler.deliver(
                    self._take_here, (original, finder.find(dataset, original, classes, tiles.jobs))
                )
            except PhotoError as error:
                self._scheduler.deliver(functools.partial(self._take, photo, None), error)

        self._submit(Job.FIND_HERE, work)

    def _take_here(self, found: tuple[Original, Census]) -> None:
        self._original, self._here = found
        self.changed.emit()

    def _find_rest(
        self,
        finder: objects.Finder,
        dataset: Dataset,
        predictions: Predictions,
        first: Sequence[int],
        *,
        weighs: bool,
    ) -> None:
        """Search the photos whose censuses are out of date, beginning with `first`. It runs in a job.

        It ends as soon as a newer search is asked for, and that one skips what is still right.
        """
        state, frames, deliver = dataset.state, dataset.frames, self._scheduler.deliver
        own = [
            key
            for key in dict.fromkeys([*first, *frames])
            if key in frames and not state.photos[key].borrowed
        ]
        classes = {key: _classes(state, predictions, key) for key in own}
        stamps = {key: finder.stamp(dataset, key, classes[key]) for key in own}
        due = [
            key
            for key in own
            if self._stamps.get(key) != stamps[key] and finder.can_search(state, key, classes[key])
        ]
        seen: dict[int, Census] = {}
        start = time.monotonic()
        for done, (photo, found) in enumerate(finder.find_all(dataset, due, classes.__getitem__), 1):
            left = (time.monotonic() - start) / done * (len(due) - done) if done > 2 else None
            deliver(self._note_progress, ((len(own) - len(due) + done, len(own)), left))
            deliver(functools.partial(self._take, photo, stamps[photo]), found)
            seen |= {photo: found} if isinstance(found, Census) else {}
            if self._round is not finder:
                return
        if finder.detector and weighs and len(dataset.known_ids) > 1:
            self._collect_evidence(finder, dataset, {**self._censuses, **seen})

    def _collect_evidence(
        self, finder: objects.Finder, dataset: Dataset, censuses: Mapping[int, Census]
    ) -> None:
        """Deliver how plainly the detector sees each class in each photo, for the sorting to weigh.

        It does nothing while photos are still being indexed, or if the dataset has this evidence already.
        """
        assert finder.detector is not None
        frames, key = dataset.frames, objects.evidence_key(finder.detector, dataset.frames)
        indexing = len(frames) + len(self._folder.faults) < len(dataset.state.own_photos())
        if not (indexing or (dataset.evidence and dataset.evidence.key == key)):
            known = {p: seen for p in frames if p in censuses and (seen := censuses[p].evidence) is not None}
            photos = dict(zip(objects.content_keys(frames.only(known)), known.values(), strict=True))
            photos |= finder.weigh(dataset, [photo for photo in frames if photo not in known])
            self._scheduler.deliver(self._weigh, Evidence(key, photos, finder.detector))

    def _note_progress(self, pace: tuple[tuple[int, int], float | None]) -> None:
        self.progress, self.seconds_left = pace

    def _take(self, photo: int, stamp: int | None, found: Census | PhotoError) -> None:
        self._stamps |= {} if stamp is None else {photo: stamp}
        if isinstance(found, PhotoError):
            self.faults[photo] = found.reason
            self._censuses.pop(photo, None)
        else:
            self._censuses[photo] = found
            self.faults.pop(photo, None)
        self.changed.emit()

    def _weigh(self, evidence: Evidence | None) -> None:
        """Give the folder new evidence from the detector, or none, and have the sorting learn from it."""
        if evidence is not self._folder.evidence:
            self._folder.evidence = evidence
            self._trainer.refresh()


def _levels(state: State, detector: objects.Detector | None) -> tuple[int, ...]:
    """Return the zoom levels at which every photo would have to be read for this detector."""
    return detector.levels(objects.Finder(state, detector, None).dense) if detector else ()


def _classes(state: State, predictions: Predictions, photo: int) -> tuple[int, ...]:
    """Return the ids of a photo's classes: those of its labels, else those of its prediction."""
    if given := state.labels.get(photo):
        return tuple(label.class_id for label in given)
    return prediction.classes if (prediction := predictions.of(photo)) else ()
