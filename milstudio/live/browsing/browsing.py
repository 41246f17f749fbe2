"""Which photos the grid shows, and in what order."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import replace

from milstudio import review
from milstudio.collection import Folder
from milstudio.events import Event
from milstudio.export import Results, find_visits
from milstudio.features import Spot
from milstudio.files import printable
from milstudio.live.browsing.listed import Listed, Pile, by_class, by_visit
from milstudio.live.browsing.piles import piled
from milstudio.live.burst_finder import BurstFinder
from milstudio.live.counter import ObjectCounter
from milstudio.live.indexer import Indexer
from milstudio.live.scheduler import Job, Scheduler
from milstudio.live.trainer import Trainer
from milstudio.models import Bursts, Dataset, PhotoModel, Predictions
from milstudio.review import Filter, Order, Show, SpotCheck


class Browsing:
    """The list of photos that the grid shows, with its filter, order, stacks and piles.

    The list changes only when it is asked to, or as files and bursts come and go. Use it on the main thread
    only.
    """

    def __init__(
        self,
        folder: Folder,
        indexer: Indexer,
        trainer: Trainer,
        finder: BurstFinder,
        counter: ObjectCounter,
        scheduler: Scheduler,
    ) -> None:
        self.filter, self.order = Filter(), Order.NAME
        self.listed = Listed([])
        self.photos: list[int] = []  # one for each tile
        self.piles: list[Pile] = []
        self.stacks = Bursts()  # the bursts that are shown as one tile each
        self.subfolders: list[str] = []
        self.partly_indexed = False  # whether indexing was unfinished when the photos were last arranged
        self.changed: Event[[bool]] = Event()  # whether the photos that stay have kept their places
        self._folder, self._indexer, self._trainer, self._scheduler = folder, indexer, trainer, scheduler
        self._finder, self._counter = finder, counter
        self._behind = False  # files came or went while a list was being made
        finder.changed.connect(self._restack)

    @property
    def title(self) -> str:
        """The title of a temporary list, such as a search's. It is empty while the filter's list is shown."""
        return self.listed.title

    def frames(self, tiles: Sequence[int]) -> list[int]:
        """Return all the photos that some tiles stand for: for a stack, every frame of its burst."""
        photos = self._folder.state.photos
        return [key for key in (self.stacks.frames(tiles) if self.stacks else tiles) if key in photos]

    def arrange(self, wanted: Filter | None = None, order: Order | None = None) -> None:
        """List the photos anew in a job, by the latest predictions and any new filter or order."""
        self.filter, self.order = wanted or self.filter, order or self.order
        done, total = self._indexer.progress
        self.partly_indexed = done < total
        dataset, predictions, select = self._snapshot()
        order, model, shared = self.order, self._trainer.model, self._finder.shared
        state, store, copies = dataset.state, self._folder.store, self.filter.show is Show.DUPLICATES
        censuses, class_id, bursts = self._counter.censuses(state), self.filter.class_id, self._finder.bursts

        def work() -> Listed:
            if copies:
                sets = {p: found[0] for found in review.duplicates(dataset, store, select()) for p in found}
                return Listed(list(sets), copies=sets)
            if order is Order.SUGGESTED:
                counted = censuses() if state.settings.counting else None
                return Listed(review.suggested(dataset, predictions, select(), counted))
            if order.counts:
                return Listed(
                    review.by_amount(state, censuses(), select(), class_id, area=order is Order.LARGEST_AREA)
                )
            if order is Order.VISIT:
                results = Results.of(PhotoModel(dataset), store, (), predictions, set(select()))
                return by_visit(find_visits(results, bursts))
            if order is Order.PILES:
                return piled(dataset, select())
            if order is Order.SUSPECT:
                offers = review.suspect(dataset, select(), model, shared)
                return Listed(list(offers), offers=offers)
            if order is Order.CLASS:
                return by_class(state, predictions, select())
            photos = review.arrange(state, predictions, select(), order)
            return Listed(photos, unranked=order.ranks and not predictions.decide(photos).known.any())

        self._make_list(Job.RANK if order.is_slow or copies else Job.ORDER, dataset, work)

    def show(self, photos: list[int], title: str) -> None:
        """Show these photos in place of the filter's list, until the next `arrange`."""
        self._scheduler.cancel(Job.ORDER, Job.RANK, Job.FOLLOW)
        self._set(Listed(photos, title), stay=False)

    def stand_in(self, make: Callable[[Dataset], Listed]) -> None:
        """Show the list that `make` returns in a job in place of the filter's, until the next `arrange`."""
        dataset = self._folder.dataset()
        self._make_list(Job.RANK, dataset, lambda: make(dataset))

    def open_on(self, piles: Listed, order: Order) -> None:
        """Show ready-made piles of all the photos, as if the user had chosen this order."""
        done, total = self._indexer.progress
        self.order, self.partly_indexed = order, done < total
        self._scheduler.cancel(Job.ORDER, Job.RANK)
        self._set(piles, stay=False)
        self.follow_photos()

    def revise(self, listed: Listed) -> None:
        """Replace the list by an edited version of it, without losing the user's place in the grid."""
        self._scheduler.cancel(Job.RANK)
        self._set(listed, stay=True)
        if self._behind:
            self._catch_up()

    def rework(self, make: Callable[[Listed, Dataset], Listed]) -> None:
        """Revise the list with what `make` returns for it in a job."""
        listed, dataset = self.listed, self._folder.dataset()
        self._scheduler.compute(Job.RANK, lambda: make(listed, dataset), self.revise)

    def start_spot_check(self, photos: Sequence[int]) -> bool:
        """Show a random sample of the accepted ones among the photos, and return whether there are any."""
        state, stacks = self._folder.state, self._finder.stacks
        accepted = [photo for photo in photos if state.is_accepted(photo)]
        covers = review.deciding_frames(
            state, self._trainer.predictions, stacks, accepted, self._folder.frames
        )
        check = SpotCheck(state, set(covers.values()))
        if check.total:
            self._scheduler.cancel(Job.ORDER, Job.RANK, Job.FOLLOW)
            self._set(Listed(check.sample, "Spot check", spot_check=check), stay=False)
        return bool(check.total)

    def extend_spot_check(self) -> None:
        """Add more photos to the sample of the spot check that is on show."""
        if check := self.listed.spot_check:
            check.draw_more()
            self._set(replace(self.listed, photos=check.sample), stay=True)

    def find_similar(self, photo: int, spot: Spot | None) -> None:
        """Show the photos most like an indexed photo, or like a spot in it."""
        name = printable(self._folder.state.photos[photo].path)
        title = f"Most like {name}" if spot is None else f"Most like a part of {name}"
        self.rank(title, lambda dataset, photos: review.similar(dataset, photos, photo, spot))

    def rank(self, title: str, order: Callable[[Dataset, list[int]], list[int]]) -> None:
        """Show the photos that pass the filter as `order` ranks them in a job, until the next `arrange`."""
        dataset, _, select = self._snapshot()
        self._make_list(Job.RANK, dataset, lambda: Listed(order(dataset, select()), title))

    def find_burst(self, seeds: Sequence[int], then: Callable[[list[int]], object]) -> None:
        """Find in a job the bursts and copies of the photos `seeds`, and pass all of them to `then`."""
        dataset = self._folder.dataset()
        self._scheduler.compute(Job.BURST, lambda: review.burst_of(dataset, seeds), then)

    def follow_photos(self) -> None:
        """Take the photos that have gone out of the list, and add new ones at its end.

        If a new list is being made, this waits for it.
        """
        self._behind = True
        if not self._scheduler.busy(Job.ORDER, Job.RANK):
            self._catch_up()

    def _catch_up(self) -> None:
        dataset, _, select = self._snapshot()
        self._behind = False

        def merge(found: tuple[list[int], list[str]]) -> None:
            (passing, self.subfolders), photos, old = found, self._folder.state.photos, self.listed
            kept = [key for key in old.photos if key in photos and photos[key].missing_from is None]
            listed = kept if old.is_closed else list(dict.fromkeys(kept + passing))
            self._set(replace(old, photos=listed), stay=True)

        self._scheduler.compute(Job.FOLLOW, lambda: (select(), review.subfolders(dataset.state)), merge)

    def _make_list(self, job: Job, dataset: Dataset, work: Callable[[], Listed]) -> None:
        def apply(found: tuple[Listed, list[str]]) -> None:
            listed, self.subfolders = found
            self._set(listed, stay=False)
            if self._behind:
                self._catch_up()

        self._scheduler.cancel(Job.ORDER, Job.RANK, Job.FOLLOW)
        self._behind = False
        self._scheduler.compute(job, lambda: (work(), review.subfolders(dataset.state)), apply)

    def _restack(self) -> None:
        if self._finder.stacks != self.stacks:
            self._set(self.listed, stay=True)

    def _set(self, listed: Listed, *, stay: bool) -> None:
        """Put a list on show: stack its bursts, count the tiles under each heading, and announce it."""
        self.listed, self.stacks = listed, self._finder.stacks if listed.copies is None else Bursts()
        self.photos = self._tiles() if self.stacks else listed.photos
        self.piles = []
        if (keys := listed.copies or listed.classes) is not None:
            for key, run in itertools.groupby(self.photos, keys.get):
                self.piles.append(Pile(len(list(run)), key if listed.classes else None))
        elif listed.headings is not None:
            for heading, run in itertools.groupby(self.photos, listed.heading_of):
                self.piles.append(replace(heading, count=len(list(run))))
        self.changed.emit(stay)

    def _tiles(self) -> list[int]:
        """Return the photo of each tile, with one tile for each stack.

        A stack takes the place of its first frame, but in a class's pile that of the frame on show.
        """
        photos, state = self.listed.photos, self._folder.state
        if self.listed.atlas or (self.listed.is_closed and self.listed.headings is None):
            covers = review.first_frames(self.stacks, photos)
        else:
            covers = review.deciding_frames(
                state, self._trainer.predictions, self.stacks, photos, self._folder.frames
            )
        if self.listed.classes:
            return [photo for photo in photos if covers[photo] == photo]
        return list(dict.fromkeys(covers.values()))

    def _snapshot(self) -> tuple[Dataset, Predictions, Callable[[], list[int]]]:
        """Return the dataset, the predictions, and a function that lists the photos that pass the filter.

        All three are snapshots for a job.
        """
        dataset, predictions = self._folder.dataset(), self._trainer.predictions.copy()
        hidden, wanted = set(self._folder.faults), self.filter
        censuses = self._counter.censuses(dataset.state)
        return (
            dataset,
            predictions,
            lambda: review.select(dataset.state, predictions, wanted, hidden, censuses(), dataset.frames),
        )
