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
    """For the main thread. Nothing that it holds knows a class that has no label or name left."""

    def __init__(self, folder: Folder, scheduler: Scheduler, waits: Callable[[], bool]) -> None:
        """While it `waits`, nothing is learned: beside that, reading the cache would starve for the GIL."""
        self.live = True
        self.stale = False  # there are changes that no job has been asked to learn
        self.visible: Sequence[int] = ()  # replaced and never changed, so that a job can read the latest
        self.taught = folder.state.taught_classes(folder.absent())
        self.known = known_classes(folder.state, folder.absent())  # also those with nothing but a name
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
        self._newest: Dataset | None = None  # that has been asked to be learned
        # What the next job updates. Each is written by one job alone.
        self._last_sorted: PhotoModel | None = None
        self._last_settled: PhotoModel | None = None
        self._last_mapped: PhotoModel | None = None

    @property
    def name_only(self) -> set[int]:
        return self.known - self.taught

    def current_model(self) -> tuple[PhotoModel, Predictions | None]:
        """The model of the labels as they are now, with its predictions if those are all there."""
        settled = (
            not self.stale
            and self.revision is not None
            and not self._scheduler.busy(Job.LEARN, Job.SETTLE, Job.PREDICT)
        )
        # A photo that awaits new features may still show what the old ones predicted.
        settled = settled and self.predictions.photos <= self._folder.digests.keys()
        return PhotoModel(self._folder.dataset()), self.predictions.copy() if settled else None

    def on_change(self, change: Change) -> None:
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
        """Labels, settings or indexed photos have changed."""
        self.stale = True
        self._drop_outlived()
        if self.live and not self._waits():
            self.train()

    def train(self) -> None:
        self.stale, self.weights_fault = False, None
        if self.known and self._folder.frames:
            self._newest = self._folder.dataset()
            model = PhotoModel(self._newest)
            self._start_learning(model)
            self._scheduler.submit(Job.LEARN_MAPS, lambda: self._reading(lambda: self._learn_maps(model)))

    def look_at(self, photos: Sequence[int]) -> None:
        """Predict these first, also if the others are under way."""
        self.visible = photos
        if self._newest and self._scheduler.busy(Job.PREDICT):
            self._start_learning(PhotoModel(self._newest))

    def cancel(self) -> None:
        self.stale = self.stale or self._scheduler.busy(*_JOBS)
        self._scheduler.cancel(*_JOBS)

    def _drop_outlived(self) -> None:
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
        """Whether a model may be shown: its classes are still known, and its features still in use."""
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
        """Do work that may have to read a new name. The window asks for the weights if they are gone."""
        try:
            work()
        except WeightsError as error:
            self._scheduler.deliver(self.lack_weights, error.with_traceback(None))

    def lack_weights(self, error: WeightsError) -> None:
        self.weights_fault, self.stale = error, True
        self.learned.emit()

    def _learn(self, model: PhotoModel) -> None:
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
        self._last_settled = PhotoModel(quick.dataset).learn_sorting(quick)

    def _learn_maps(self, model: PhotoModel) -> None:
        if model.class_ids and model.learn_maps(self._last_mapped).can_map:
            self._last_mapped = model
            self._scheduler.deliver(self._on_mapped, model)

    def _on_learned(self, model: PhotoModel, first: Batch | None) -> None:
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
        """Learning the newest request again puts the settled model on show, or a still newer one."""
        if self._newest and self.model:
            self._start_learning(PhotoModel(self._newest))

    def _predict_rest(self, model: PhotoModel) -> None:
        """If it was stopped early, it goes on with the blocks that have waited longest."""
        blocks = list(enumerate(model.dataset.frames.blocks()))
        turn = self._next_block % max(len(blocks), 1)
        due = [block for block in blocks[turn:] + blocks[:turn] if self._outdated(model, block[1])]
        batches = parallel_map(lambda block: _stamped(model, block[1], block[0]), due)
        for (number, _), batch in zip(due, batches, strict=True):
            self._scheduler.deliver(self._apply, batch)
            self._next_block = number + 1
        self._scheduler.deliver(self._on_predicted_all, model)

    def _outdated(self, model: PhotoModel, photos: Iterable[int]) -> list[int]:
        """Those of the photos that are indexed, and whose predictions on show are not this model's."""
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
    """What bears on learning, of the classes' own fields."""
    return state.background(), state.blank(), state.switched_off()


def _stamped(model: PhotoModel, frames: Frames, block: int | None = None) -> Batch:
    batch = model.sorter.predict(frames, block)
    return replace(batch, stamps=list(map(model.dataset.stamp, frames))) if model.sorter.settled else batch
