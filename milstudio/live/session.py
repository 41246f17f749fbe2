"""One open folder, with undo and with the background work that keeps it indexed and sorted."""

import contextlib
import functools
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from milstudio.collection import Collection, Folder, LeftOut, Quiet
from milstudio.errors import MilStudioError, PhotoError, WeightsError
from milstudio.events import Event, Post
from milstudio.export import Count, Results, Tally, Visit, check_target, count_visits, find_visits
from milstudio.live.adviser import Adviser
from milstudio.live.browsing.browsing import Browsing
from milstudio.live.burst_finder import BurstFinder
from milstudio.live.counter import ObjectCounter
from milstudio.live.indexer import Indexer
from milstudio.live.opening import Opened, keep_predictions
from milstudio.live.scheduler import Job, Scheduler
from milstudio.live.surveyor import Surveyor
from milstudio.live.trainer import Trainer
from milstudio.models import PhotoModel, SavedModel, lost_classes, refuse_lost, save_model
from milstudio.project import Change, Document, Listing, Origin, edits, identity
from milstudio.review import Explanation, explain, prediction_counts

Result = TypeVar("Result")
_CLOSING_SECONDS = 1.2
_MOST_HURRIED = 1000  # of the photos labelled in one change, how many are indexed ahead of the rest


@dataclass(frozen=True)
class Task:
    """A long job that the user has asked for."""

    title: str
    writes: bool = False  # whether it writes a file, which the user would lack if it were stopped


@dataclass(frozen=True)
class Counts:
    """The numbers of an open folder's photos. No photo is in more than one of the last three fields."""

    photos: int
    labelled: int
    accepted: int
    missing: int  # photos that have a label of any kind, and whose files have gone


class Session(Collection):
    """A collection whose changes are saved and can be undone, and whose work runs in the background.

    It is for the main thread, which alone changes the project. Jobs get snapshots.
    """

    def __init__(self, opened: Opened, post: Post) -> None:
        Folder.__init__(self, opened.state, opened.store, Quiet())
        self.listing = opened.listing
        self.photos_changed: Event[[]] = Event()  # photos came, went or moved
        self.closing: Event[[]] = Event()
        self.scheduler = Scheduler(post)
        self.failed = self.scheduler.failed
        self.document = Document(opened.project, opened.state, post)
        self.record(opened.unsaved or Change())
        self.indexer = Indexer(self, self.document, self.scheduler)
        self.surveyor = Surveyor(self, self.indexer, self.scheduler, lambda: set(self.trainer.visible))
        self.trainer: Trainer = Trainer(
            self, self.scheduler, lambda: self.indexer.is_recalling() or self.surveyor.is_recalling()
        )
        self.adviser = Adviser(self, self.trainer, self.scheduler)
        self.finder = BurstFinder(self, self.indexer, self.trainer, self.scheduler)
        self.counter = ObjectCounter(self, self.trainer, self.scheduler)
        self.browsing = Browsing(self, self.indexer, self.trainer, self.finder, self.counter, self.scheduler)
        self._project, self._task, self._closed = opened.project, Task(""), False
        self._paths = {photo.id: photo.path for photo in self.present()}
        self.document.changed.connect(self._on_change)
        self.indexer.indexed.connect(self.surveyor.compare)
        self.indexer.indexed.connect(self._on_indexed)
        self.surveyor.sighted.connect(self._on_sighted)
        self.indexer.indexed.connect(self.finder.search)
        self.indexer.indexed.connect(self.counter.refresh)
        self.photos_changed.connect(self.finder.search)
        self.photos_changed.connect(self.browsing.follow_photos)
        if opened.last_predictions:
            self.trainer.predictions.load(opened.last_predictions)
            self.trainer.predictions.restrict(self.trainer.known)

    @property
    def busy(self) -> bool:
        """Whether any job is under way, or a change has yet to be saved."""
        return self.scheduler.busy() or not self.document.all_saved

    @property
    def task(self) -> Task | None:
        """The long job that the user has asked for, while it runs."""
        return self._task if self.scheduler.busy(Job.TASK) else None

    def counts(self) -> Counts:
        state, borrowed = self.state, self.state.thumbnails.keys()
        missing = state.labels.keys() - self._paths.keys()
        present = state.label_sets(without=missing | borrowed)
        accepted = sum(
            n for labels, n in present.items() if all(Origin.ACCEPTED in label for label in labels)
        )
        return Counts(len(self._paths) - len(borrowed), present.total() - accepted, accepted, len(missing))

    def start(self) -> None:
        """Start or resume the heavy work: loading the libraries, indexing, and looking for sites."""
        self.scheduler.start_up()
        self.surveyor.reset()
        self.indexer.start(self.trainer.visible)
        self.surveyor.search()

    def record(self, change: Change) -> None:
        """Apply and save a change that notes a fact about the files, and so is no undo step."""
        self.document.record(change)

    def do(self, change: Change) -> None:
        """Apply and save a user's change, as one undo step."""
        self.document.do(change)

    def accept(self, photos: Sequence[int]) -> Change:
        """Accept the photos' predictions in bulk, and return the change.

        Each label keeps its prediction's confidence, and whether that was unsure.
        """
        refuse_lost(lost_classes(self.state, self.frames, self.faults))
        photos = [key for key in photos if key in self.state.photos]
        decisions = self.trainer.predictions.decide(photos)
        predicted = dict(zip(photos, decisions.classes(), strict=True))
        doubts = zip(decisions.confidence.tolist(), decisions.unsure.tolist(), strict=True)
        change = edits.accept(self.state, predicted, bulk=True, doubts=dict(zip(photos, doubts, strict=True)))
        self.do(change)
        return change

    def run(self, task: Task, work: Callable[[], Result], then: Callable[[Result], object]) -> None:
        """Run `work` as the user's task, with its progress in the status bar, and pass its result to `then`.

        Only one task runs at a time. A second is refused through `failed`.
        """
        if self.task:
            self.failed.emit(
                MilStudioError(f"“{self.task.title}” is still running. Wait for it or cancel it.")
            )
        else:
            self._task = task
            self.scheduler.compute(Job.TASK, work, then)

    def start_export(
        self, write: Callable[[Results], Tally], then: Callable[[Tally], object], *, reads_photos: bool = True
    ) -> None:
        """Run an export as a task: `write` gets the results in the job, and `then` gets its tally.

        What is on show may lag behind the labels and the files, so the export first brings both up to date.
        Without `reads_photos` it also works while the photos' card or drive is away, which rescues the
        labels.
        """
        (model, predictions), folder = self.trainer.current_model(), self.snapshot()
        detector, agreed = self.counter.detector, self.state.settings.counting and not self.counter.cost

        def work() -> Tally:
            try:
                changed = self._bring_up_to_date(folder)
            except MilStudioError:
                if reads_photos:
                    raise
                changed = False
            if changed:
                self.scheduler.deliver(lambda _: self.rescan(), None)
            current = PhotoModel(folder.dataset()) if changed else model
            current = current.knowing(detector)
            if agreed and reads_photos:
                current = current.with_evidence(list(current.dataset.frames))
            return write(
                Results.of(current, self.store, folder.faults, predictions if current is model else None)
            )

        self.run(Task("Exporting", writes=True), work, then)

    def save_model(self, path: Path, then: Callable[[SavedModel], object]) -> None:
        """Save a model file of the present labels as a task, after looking at the files once more."""
        folder = self.snapshot()

        def work() -> SavedModel:
            check_target(path, overwrite=True)
            self._bring_up_to_date(folder)
            refuse_lost(lost_classes(folder.state, folder.frames, folder.faults))
            return save_model(path, replace(folder.dataset(), evidence=None), self.store)

        self.run(Task("Saving the model", writes=True), work, then)

    def preview_export(self, then: Callable[[Results], object]) -> None:
        """Pass `then` the results that an export would write, even if those on show lag behind."""
        (model, predictions), skipped = self.trainer.current_model(), set(self.faults)
        self.scheduler.compute(Job.PREVIEW, lambda: Results.of(model, self.store, skipped, predictions), then)

    def find_left_out(self, then: Callable[[LeftOut], object]) -> None:
        """Work out in a job which files are not used, or are used only in part, and pass that to `then`."""
        folder, listing = self.snapshot(), self.listing
        folder.faults |= self.counter.faults
        self.scheduler.compute(Job.LEFT_OUT, lambda: LeftOut.of(folder, listing), then, interrupt=False)

    def count_predictions(self, then: Callable[[dict[int, int]], object]) -> None:
        """Count each class's predictions in a job, and pass the counts by class id to `then`."""
        state, predictions = self.state.copy(), self.trainer.predictions.copy()
        self.scheduler.compute(
            Job.COUNT, lambda: prediction_counts(state, predictions), then, interrupt=False
        )

    def explain(self, photo: int, then: Callable[[Explanation | None], object]) -> None:
        """Explain a photo by the latest models in a job, and pass the explanation to `then`.

        It gets None for a photo that is not indexed or can no longer be read.
        """
        if photo not in self.frames or photo not in self.state.photos:
            self.scheduler.cancel(Job.EXPLAIN)
            then(None)
            return
        record, features = self.state.photos[photo], self.indexed_as
        model, map_model, frames = self.trainer.model, self.trainer.map_model, self.frames.only([photo])

        def work() -> Explanation | None:
            try:
                analysis = self.store.analysis(record, features).with_sighting(frames.sighting(photo))
                return explain(photo, analysis, model, map_model)
            except (PhotoError, WeightsError):
                return None

        self.scheduler.compute(Job.EXPLAIN, work, then, interrupt=False)

    def find_visit(self, photo: int, then: Callable[[tuple[Visit, Count | None] | None], object]) -> None:
        """Pass `then` the visit that holds a photo, by the predictions on show, and its count.

        It gets None if the photo is in no visit. The count is None if it needs weights that are missing.
        """
        state, predictions, bursts = self.state.copy(), self.trainer.predictions.copy(), self.finder.bursts
        dataset, drawn, detector = self.dataset(), self.trainer.map_model, self.counter.detector

        def work() -> tuple[Visit, Count | None] | None:
            site = state.survey.site_of(state.photos[photo])
            near = {other.id for other in state.own_photos() if state.survey.site_of(other) == site}
            model = PhotoModel(dataset).knowing(detector)
            results = Results.of(model, self.store, (), predictions, near)
            for visit in find_visits(results, bursts):
                if state.photos[photo] in visit.photos:
                    with contextlib.suppress(WeightsError):
                        model.learn_maps(drawn)
                        return visit, count_visits(results, [visit])[0]
                    return visit, None
            return None

        self.scheduler.compute(Job.VISIT, work, then, interrupt=False)

    def cancel_visit(self) -> None:
        self.scheduler.cancel(Job.VISIT)

    def look_at(self, photos: Sequence[int]) -> None:
        """Note that these photos are on screen, so that they are indexed and predicted first."""
        photos = self.finder.shared.frames(photos)
        self.trainer.look_at(photos)
        self.indexer.hurry(photos)

    def rescan(self, then: Callable[[], object] = lambda: None) -> None:
        """Look for new, changed and missing files, and try the skipped ones again."""

        def apply(listing: Listing) -> None:
            self.listing, retry = listing, bool(self.faults)
            self.faults.clear()
            self.record(identity.reconcile(self.state, listing.files, self.document.touched))
            self.indexer.reunite()
            if retry:
                self.start()
            then()

        self.scheduler.compute(Job.SCAN, functools.partial(self._project.scan, self.state.copy()), apply)

    def close(self) -> None:
        """Stop the jobs, close the project, and cache the predictions for the next opening."""
        if self._closed:
            return
        self._closed, deadline = True, time.monotonic() + _CLOSING_SECONDS
        self.scheduler.stop()
        self.closing.emit()
        self.document.close()
        keep_predictions(self._project, self.store.cache, self.trainer.predictions.to_bytes())
        self.scheduler.join(deadline)
        self.store.cache.close()

    def _bring_up_to_date(self, folder: Folder) -> bool:
        """Update a job's snapshot from the files, and return whether its photos or sightings have changed.

        Of the new files, only those that take a known photo's place are indexed. Missing sightings are
        computed.
        """
        state, known = folder.state, {photo.path for photo in folder.state.own_photos()}
        changed = folder.catch_up(self._project.scan(state))
        wanted = {
            p.id for p in state.own_photos() if p.id in changed and (p.path in known or p.id in state.labels)
        }
        if wanted:
            with contextlib.suppress(WeightsError):
                folder.index_now(folder.indexed_as, wanted)
        before = folder.state.survey, folder.compared.copy()
        folder.find_sites()
        with contextlib.suppress(WeightsError):
            folder.compare_now()
        return bool(changed) or before != (folder.state.survey, folder.compared)

    def _on_change(self, change: Change) -> None:
        """Pass a change of the project on to the background workers."""
        moved = False
        for key, photo in change.photos.items():
            path = photo.path if photo and photo.missing_from is None else None
            if self._paths.get(key) != path:
                moved = True
                self._paths.pop(key, None)
                if path is not None:
                    self._paths[key] = path
        if change.thumbnails:
            self.store.add_thumbnails(self.state)
        if moved or self.indexed_as != self.state.settings.features:
            self.start()
        self.indexer.hurry([*change.labels][:_MOST_HURRIED])
        self.trainer.on_change(change)
        self.finder.on_change(change)
        self.surveyor.on_change(change)
        self.counter.on_change(change)
        if moved:
            self.photos_changed.emit()
            self.trainer.refresh()
            self.counter.refresh()

    def _on_sighted(self) -> None:
        self.trainer.refresh()
        self.counter.refresh()

    def _on_indexed(self) -> None:
        """Train as photos are indexed, unless cached predictions are on show and labelled photos are due.

        A first model from only a part of the labels would replace those predictions with worse ones.
        """
        unindexed = self.state.labels.keys() - self.digests.keys() - self.faults.keys()
        waiting = not self._paths.keys().isdisjoint(unindexed)
        if not (waiting and len(self.trainer.predictions) and self.trainer.model is None):
            self.trainer.refresh()
