"""Keep an open project's model and predictions up to date in the background."""

import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from milstudio.collection import Folder
from milstudio.errors import WeightsError
from milstudio.events import Event
from milstudio.live.scheduler import Job, Scheduler
from milstudio.models import Batch, Dataset, PhotoModel, Predictions, known_classes
from milstudio.parallel import parallel_map
from milstudio.project import Change, State
from milstudio.store import Frames

_JOBS = (Job.LEARN, Job.SETTLE, Job.LEARN_MAPS, Job.PREDICT)


class Trainer:
    """Learns models from the labels in the background, and predicts the photos on screen first.

    A class that has no label or name left is dropped at once from the predictions, and so is any model that
    knows it. Use it on the main thread only.
    """

    def __init__(self, folder: Folder, scheduler: Scheduler, waits: Callable[[], bool]) -> None:
        """Nothing is learned unasked while `waits` returns True.

        The session waits while it reads the cache, which would otherwise starve for the GIL.
        """
        self.live = True  # whether to learn after every change, without being asked
        self.stale = False  # there are changes that no job has been asked to learn
        self.visible: Sequence[int] = ()  # replaced and never changed, so that a job can read the latest
        self.taught = folder.state.taught_classes(folder.absent())
        self.known = known_classes(folder.state, folder.absent())  # `taught`, and name-only classes
        self.weights_fault: WeightsError | None = None  # why a new name cannot be read
        self.predictions = Predictions(folder.state)
        self.revision: int | None = None  # of the dataset that all the predictions come from, if they do
        self.model: PhotoModel | None = None  # the latest that has learned to sort
        self.map_model: PhotoModel | None = None  # the latest that has learned its maps
        self.predicted: Event[[]] = Event()
        self.learned: Event[[]] = Event()  # `model` or `map_model` is new
        self._folder, self._scheduler, self._waits = folder, scheduler, waits
        self._roles = _roles(folder.state)
        self._next_block = 0
        self._newest: Dataset | None = None  # the latest dataset that a job was asked to learn
        # What the next job updates. Each is written by one job alone.
        self._last_sorted: PhotoModel | None = None
        self._last_settled: PhotoModel | None = None
        self._last_mapped: PhotoModel | None = None

    @property
    def name_only(self) -> set[int]:
        """The ids of the classes that are known by their names alone, and have no label."""
        return self.known - self.taught

    @property
    def only_background(self) -> bool:
        """Whether the background is the only known class, so that photos are judged as unusual or not."""
        return self.known == {self._folder.state.background()}

    def current_model(self) -> tuple[PhotoModel, Predictions | None]:
        """Return an unlearned model of the present labels, and the predictions if all are current."""
        settled = (
            not self.stale
            and self.revision is not None
            and not self._scheduler.busy(Job.LEARN, Job.SETTLE, Job.PREDICT)
        )
        # A photo that awaits new features may still show what the old ones predicted.
        settled = settled and self.predictions.photos <= self._folder.digests.keys()
        return PhotoModel(self._folder.dataset()), self.predictions.copy() if settled else None

    def on_change(self, change: Change) -> None:
        """Learn again if a change of the project bears on the model."""
        if change.settings or change.classes:
            self.predictions.follow(self._folder.state)
        if change.settings:
            self.weights_fault = None
            self.cancel()
        roles, self._roles = self._roles, _roles(self._folder.state)
        named = change.classes and self._folder.state.settings.uses_names
        if (
            change.labels
            or change.objects
            or change.settings
            or change.bursts
            or named
            or change.survey
            or roles != self._roles
        ):
            self.refresh()
            self.predicted.emit()

    def refresh(self) -> None:
        """Note that labels, settings or indexed photos have changed, and learn again if `live` is set."""
        self.stale = True
        self._drop_outlived()
        if self.live and not self._waits():
            self.train()

    def train(self) -> None:
        """Start learning to sort and to draw maps from the project as it is now, whether `live` or not."""
        self.stale, self.weights_fault = False, None
        if self.known and self._folder.frames:
            self._newest = self._folder.dataset()
            model = PhotoModel(self._newest)
            self._start_learning(model)
            self._scheduler.submit(Job.LEARN_MAPS, lambda: self._reading(lambda: self._learn_maps(model)))

    def look_at(self, photos: Sequence[int]) -> None:
        """Predict these photos first, even if the others are already being predicted."""
        self.visible = photos
        if self._newest and self._scheduler.busy(Job.PREDICT):
            self._start_learning(PhotoModel(self._newest))

    def cancel(self) -> None:
        """Stop learning and predicting. If that leaves work undone, the trainer is `stale`."""
        self.stale = self.stale or self._scheduler.busy(*_JOBS)
        self._scheduler.cancel(*_JOBS)

    def _drop_outlived(self) -> None:
        """Drop the predictions and models of classes that are no longer known, and models of old features."""
        state, absent = self._folder.state, self._folder.absent()
        self.taught = state.taught_classes(absent)
        known = known_classes(state, absent) if state.settings.uses_names else self.taught
        if not known.issuperset({*self.known, *self.predictions.class_ids}):
            self.predictions.restrict(known)
            self.revision = None
            self.predicted.emit()
        self.known, before = known, (self.model, self.map_model)
        self.model, self.map_model = (model if self._holds(model) else None for model in before)
        if (self.model, self.map_model) != before:
            self.learned.emit()

    def _holds(self, model: PhotoModel | None) -> bool:
        """Return whether a model may be shown: its classes are still known, and its features still in use."""
        return (
            model is not None
            and self.known.issuperset(model.class_ids)
            and model.dataset.settings.features == self._folder.state.settings.features
        )

    def _start_learning(self, model: PhotoModel) -> None:
        settings, before = model.dataset.settings, self.model
        # An update takes a moment, and is quickest with the GIL to itself.
        quick = (
            settings.method.learner.sparse
            and before is not None
            and before.dataset.settings.sorts_like(settings)
        )
        self._scheduler.submit(Job.LEARN, lambda: self._reading(lambda: self._learn(model)), alone=quick)

    def _reading(self, work: Callable[[], None]) -> None:
        """Do work in a job that may have to embed a new class name, and report it if the weights are missing.

        The window then asks for them.
        """
        try:
            work()
        except WeightsError as error:
            self._scheduler.deliver(self.lack_weights, error.with_traceback(None))

    def lack_weights(self, error: WeightsError) -> None:
        """Note that the weights for words are missing, and announce it so that the window asks for them."""
        self.weights_fault, self.stale = error, True
        self.learned.emit()

    def _learn(self, model: PhotoModel) -> None:
        """Learn to sort quickly, predict the photos on screen, and deliver both. It runs in a job."""
        self._scheduler.await_libraries(to_sort=model.dataset.settings.method.learner.sparse)
        if model.can_sort:
            if not any(self._outdated(model, block) for block in model.dataset.frames.blocks()):
                self._scheduler.deliver(self._on_predicted_all, model)  # as when a project is reopened
            settled = self._last_settled
            before = settled if settled and settled.revision == model.revision else self._last_sorted
            self._last_sorted = model.learn_sorting(before, quickly=True)
            due = self._outdated(model, self.visible)
            first = _stamped(model, model.dataset.frames.only(due)) if due else None
            self._scheduler.deliver(functools.partial(self._on_learned, model), first)

    def _settle(self, quick: PhotoModel) -> None:
        """Finish what a quick fit left out, so that the model equals a fresh fit. It runs in a job."""
        self._last_settled = PhotoModel(quick.dataset).learn_sorting(quick)

    def _learn_maps(self, model: PhotoModel) -> None:
        if model.class_ids and model.learn_maps(self._last_mapped).can_map:
            self._last_mapped = model
            self._scheduler.deliver(self._on_mapped, model)

    def _on_learned(self, model: PhotoModel, first: Batch | None) -> None:
        """Put a model on show. Then predict the other photos if it is settled, and else settle it."""
        if not self._holds(model):
            return
        new = self.model is None or model.sorter is not self.model.sorter
        self.model = model
        if model.revision != self.revision:
            self.revision = None
        if new:
            self._scheduler.cancel(Job.SETTLE, Job.PREDICT)
        if model.sorter.settled:
            self._scheduler.submit(Job.PREDICT, lambda: self._predict_rest(model))
        elif not self._scheduler.busy(Job.SETTLE):
            self._scheduler.compute(Job.SETTLE, lambda: self._settle(model), self._on_settled)
        if first:
            self._apply(first)
        if new:
            self.learned.emit()

    def _on_settled(self, _: None) -> None:
        """Learn the newest dataset again, which puts the settled model on show, or a still newer one."""
        if self._newest and self.model:
            self._start_learning(PhotoModel(self._newest))

    def _predict_rest(self, model: PhotoModel) -> None:
        """Predict all photos whose predictions are out of date, block by block. It runs in a job.

        If the last such job was stopped early, this one begins with the blocks that have waited longest.
        """
        blocks = list(enumerate(model.dataset.frames.blocks()))
        turn = self._next_block % max(len(blocks), 1)
        due = [block for block in blocks[turn:] + blocks[:turn] if self._outdated(model, block[1])]
        batches = parallel_map(lambda block: _stamped(model, block[1], block[0]), due)
        for (number, _), batch in zip(due, batches, strict=True):
            self._scheduler.deliver(self._apply, batch)
            self._next_block = number + 1
        self._scheduler.deliver(self._on_predicted_all, model)

    def _outdated(self, model: PhotoModel, photos: Iterable[int]) -> list[int]:
        """Return those of the photos that are indexed, and whose predictions on show are not this model's."""
        dataset, stamps = model.dataset, self.predictions.stamps
        return [p for p in photos if p in dataset.frames and stamps.get(p) != dataset.stamp(p)]

    def _on_mapped(self, model: PhotoModel) -> None:
        if self._holds(model) and (self.map_model is None or model.saliency is not self.map_model.saliency):
            self.map_model = model
            self.learned.emit()

    def _apply(self, batch: Batch) -> None:
        if self.known.issuperset(batch.class_ids):
            self.predictions.update(batch)
            self.predicted.emit()

    def _on_predicted_all(self, model: PhotoModel) -> None:
        current = model.dataset is self._newest or (self.model and model.revision == self.model.revision)
        if current and model.revision != self.revision:
            self.revision = model.revision
            self.predicted.emit()


def _roles(state: State) -> tuple[object, ...]:
    """Return what bears on learning among the classes' fields: which are background, blank or off."""
    return state.background(), state.blank(), state.switched_off()


def _stamped(model: PhotoModel, frames: Frames, block: int | None = None) -> Batch:
    """Predict photos. A settled model's predictions get stamps, by which they later count as up to date."""
    batch = model.sorter.predict(frames, block)
    return replace(batch, stamps=list(map(model.dataset.stamp, frames))) if model.sorter.settled else batch
