"""Which photos the grid shows, and in what order."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from milstudio import review
from milstudio.collection import Folder
from milstudio.events import Event
from milstudio.export import Results, Visit, find_visits
from milstudio.features import Spot
from milstudio.files import printable
from milstudio.live.burst_finder import BurstFinder
from milstudio.live.counter import ObjectCounter
from milstudio.live.indexer import Indexer
from milstudio.live.scheduler import Job, Scheduler
from milstudio.live.trainer import Trainer
from milstudio.models import Bursts, Dataset, PhotoModel, Predictions
from milstudio.review import Filter, Order, Show, SpotCheck


@dataclass(frozen=True)
class Pile:
    """A run of the grid's photos under one heading."""

    count: int
    class_id: int | None  # None for photos that have no class yet, or for a set of copies
    about: str = ""  # a visit's site and time


@dataclass(frozen=True)
class Listed:
    """What was asked for, before its bursts are stacked."""

    photos: list[int]
    title: str = ""  # of a list that stands in for the filter's for a while
    classes: Mapping[int, int | None] | None = None  # the pile of each photo, if they are piled by class
    copies: Mapping[int, int] | None = None  # the set of each photo, if these are duplicates
    offers: Mapping[int, int] | None = None  # a likelier class than its label, for each photo
    visits: Mapping[int, Pile] | None = None  # the heading of each photo's visit, if they are piled by those
    spot_check: SpotCheck | None = field(default=None, compare=False)

    @property
    def is_closed(self) -> bool:
        """Each photo is here for a reason of its own, so no new one joins and no other frame stands in."""
        return bool(self.title) or any(held is not None for held in (self.copies, self.offers, self.visits))


class Browsing:
    """The list changes only when the user asks, or as files and bursts come and go. For the main thread."""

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
        self.stacks = Bursts()  # that the tiles stand for
        self.subfolders: list[str] = []
        self.partly_indexed = False  # when the photos were last arranged
        self.changed: Event[[bool]] = Event()  # whether the photos that stay have kept their places
        self._folder, self._indexer, self._trainer, self._scheduler = folder, indexer, trainer, scheduler
        self._finder, self._counter = finder, counter
        self._behind = False  # files came or went while a list was being made
        finder.changed.connect(self._restack)

    @property
    def title(self) -> str:
        return self.listed.title

    def frames(self, tiles: Sequence[int]) -> list[int]:
        """All the photos that some tiles stand for."""
        photos = self._folder.state.photos
        return [key for key in (self.stacks.frames(tiles) if self.stacks else tiles) if key in photos]

    def arrange(self, wanted: Filter | None = None, order: Order | None = None) -> None:
        """List the photos anew, with what has been learned."""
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
                return _by_visit(find_visits(results, bursts))
            if order is Order.SUSPECT:
                offers = review.suspect(dataset, select(), model, shared)
                return Listed(list(offers), offers=offers)
            photos = review.arrange(state, predictions, select(), order)
            if order is Order.CLASS:
                classes = review.pile_classes(state, predictions, photos)
                return Listed(photos, classes=dict(zip(photos, classes, strict=True)))
            return Listed(photos)

        self._make_list(Job.RANK if order.is_slow or copies else Job.ORDER, dataset, work)

    def show(self, photos: list[int], title: str) -> None:
        """Stand in for the filter's list, until the next `arrange`."""
        self._scheduler.cancel(Job.ORDER, Job.RANK, Job.FOLLOW)
        self._set(Listed(photos, title), stay=False)

    def start_spot_check(self, photos: Sequence[int]) -> bool:
        """Show a random sample of those of the photos that are accepted, if any are."""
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
        if check := self.listed.spot_check:
            check.draw_more()
            self._set(replace(self.listed, photos=check.sample), stay=True)

    def find_similar(self, photo: int, spot: Spot | None) -> None:
        """Show the photos most like an indexed photo, or like a spot in it."""
        name = printable(self._folder.state.photos[photo].path)
        title = f"Most like {name}" if spot is None else f"Most like a part of {name}"
        self.rank(title, lambda dataset, photos: review.similar(dataset, photos, photo, spot))

    def rank(self, title: str, order: Callable[[Dataset, list[int]], list[int]]) -> None:
        """Stand in for the filter's list with what a job makes of the photos that pass it."""
        dataset, _, select = self._snapshot()
        self._make_list(Job.RANK, dataset, lambda: Listed(order(dataset, select()), title))

    def find_burst(self, seeds: Sequence[int], then: Callable[[list[int]], object]) -> None:
        dataset = self._folder.dataset()
        self._scheduler.compute(Job.BURST, lambda: review.burst_of(dataset, seeds), then)

    def follow_photos(self) -> None:
        """Photos that have gone leave, and new ones join at the end. A list that is on its way goes first."""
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
        self.listed, self.stacks = listed, self._finder.stacks if listed.copies is None else Bursts()
        self.photos = self._tiles() if self.stacks else listed.photos
        self.piles = []
        if (keys := listed.copies or listed.classes) is not None:
            for key, run in itertools.groupby(self.photos, keys.get):
                self.piles.append(Pile(len(list(run)), key if listed.classes else None))
        elif listed.visits:  # each has an object of its own, so that equal headings stay apart
            for _, run in itertools.groupby(
                self.photos, lambda photo: id(listed.visits and listed.visits[photo])
            ):
                tiles = list(run)
                self.piles.append(replace(listed.visits[tiles[0]], count=len(tiles)))
        self.changed.emit(stay)

    def _tiles(self) -> list[int]:
        """A stack takes the place of its first frame, but in a pile that of the frame on show."""
        photos, state = self.listed.photos, self._folder.state
        if self.listed.is_closed and self.listed.visits is None:
            covers = review.first_frames(self.stacks, photos)
        else:
            covers = review.deciding_frames(
                state, self._trainer.predictions, self.stacks, photos, self._folder.frames
            )
        if self.listed.classes:
            return [photo for photo in photos if covers[photo] == photo]
        return list(dict.fromkeys(covers.values()))

    def _snapshot(self) -> tuple[Dataset, Predictions, Callable[[], list[int]]]:
        """With a function that gives the photos that pass the filter."""
        dataset, predictions = self._folder.dataset(), self._trainer.predictions.copy()
        hidden, wanted = set(self._folder.faults), self.filter
        censuses = self._counter.censuses(dataset.state)
        return (
            dataset,
            predictions,
            lambda: review.select(dataset.state, predictions, wanted, hidden, censuses(), dataset.frames),
        )


def _by_visit(visits: Sequence[Visit]) -> Listed:
    """A burst with several classes is shown in the first of its visits."""
    headings: dict[int, Pile] = {}
    for visit in visits:
        heading = Pile(
            0, visit.of.id, f"{visit.site}  ·  {visit.start:%Y-%m-%d %H:%M}" if visit.start else visit.site
        )
        for photo in visit.photos:
            headings.setdefault(photo.id, heading)
    return Listed(list(headings), visits=headings)
