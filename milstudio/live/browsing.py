"""Which photos the grid shows, and in what order."""

import functools
from collections.abc import Callable, Sequence

from milstudio.collection import Folder
from milstudio.events import Event
from milstudio.features import Spot
from milstudio.files import printable
from milstudio.live.indexer import Indexer
from milstudio.live.scheduler import Job, Scheduler
from milstudio.live.trainer import Trainer
from milstudio.models import Dataset, Predictions
from milstudio.review import Filter, Order, arrange, burst_of, select, similar, subfolders, suggested, suspect


class Browsing:
    """The list changes only when the user asks, or as files come and go. For the main thread."""

    def __init__(self, folder: Folder, indexer: Indexer, trainer: Trainer, scheduler: Scheduler) -> None:
        self.filter, self.order = Filter(), Order.NAME
        self.photos: list[int] = []
        self.title = ""  # of a list that stands in for the filter's for a while
        self.subfolders: list[str] = []
        self.partly_indexed = False  # when the photos were last arranged
        self.changed: Event[[bool]] = Event()  # whether the photos that stay have kept their places
        self._folder, self._indexer, self._trainer, self._scheduler = folder, indexer, trainer, scheduler
        self._behind = False  # files came or went while a list was being made

    def arrange(self, wanted: Filter | None = None, order: Order | None = None) -> None:
        """List the photos anew, with what has been learned."""
        self.filter, self.order = wanted or self.filter, order or self.order
        done, total = self._indexer.progress
        self.partly_indexed = done < total
        dataset, predictions, select = self._snapshot()
        order, model = self.order, self._trainer.model

        def work() -> list[int]:
            if order is Order.SUGGESTED:
                return suggested(dataset, predictions, select())
            if order is Order.SUSPECT:
                return suspect(dataset, select(), model)
            return arrange(dataset.state, predictions, select(), order)

        self._make_list(Job.RANK if order.is_slow else Job.ORDER, dataset, work, "")

    def show(self, photos: list[int], title: str) -> None:
        """Stand in for the filter's list, until the next `arrange`."""
        self._scheduler.cancel(Job.ORDER, Job.RANK, Job.FOLLOW)
        self.photos, self.title = photos, title
        self.changed.emit(False)

    def find_similar(self, photo: int, spot: Spot | None) -> None:
        """Show the photos most like an indexed photo, or like a spot in it."""
        dataset, _, select = self._snapshot()
        name = printable(dataset.state.photos[photo].path)
        title = f"Most like {name}" if spot is None else f"Most like a part of {name}"
        self._make_list(Job.RANK, dataset, lambda: similar(dataset, select(), photo, spot), title)

    def find_burst(self, seeds: Sequence[int], then: Callable[[list[int]], object]) -> None:
        dataset = self._folder.dataset()
        self._scheduler.compute(Job.BURST, lambda: burst_of(dataset, seeds), then)

    def follow_photos(self) -> None:
        """Photos that have gone leave, and new ones join at the end. A list that is on its way goes first."""
        self._behind = True
        if not self._scheduler.busy(Job.ORDER, Job.RANK):
            self._catch_up()

    def _catch_up(self) -> None:
        dataset, _, select = self._snapshot()
        joining, self._behind = not self.title and self.order is not Order.SUSPECT, False

        def merge(found: tuple[list[int], list[str]]) -> None:
            (passing, self.subfolders), photos, listed = found, self._folder.state.photos, set(self.photos)
            kept = [key for key in self.photos if key in photos and photos[key].missing_from is None]
            self.photos = kept + [key for key in passing if joining and key not in listed]
            self.changed.emit(True)

        self._scheduler.compute(Job.FOLLOW, lambda: (select(), subfolders(dataset.state)), merge)

    def _make_list(self, job: Job, dataset: Dataset, work: Callable[[], list[int]], title: str) -> None:
        def apply(found: tuple[list[int], list[str]]) -> None:
            (self.photos, self.subfolders), self.title = found, title
            self.changed.emit(False)
            if self._behind:
                self._catch_up()

        self._scheduler.cancel(Job.ORDER, Job.RANK, Job.FOLLOW)
        self._behind = False
        self._scheduler.compute(job, lambda: (work(), subfolders(dataset.state)), apply)

    def _snapshot(self) -> tuple[Dataset, Predictions, Callable[[], list[int]]]:
        """With a function that gives the photos that pass the filter."""
        dataset, predictions = self._folder.dataset(), self._trainer.predictions.copy()
        return (
            dataset,
            predictions,
            functools.partial(select, dataset.state, predictions, self.filter, set(self._folder.skipped)),
        )
