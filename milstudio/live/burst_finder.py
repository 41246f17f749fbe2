"""Keep an open folder's bursts up to date as its photos are indexed."""

import functools
from collections.abc import Sequence

from milstudio.collection import Folder
from milstudio.errors import InputError
from milstudio.events import Event
from milstudio.live.indexer import Indexer
from milstudio.live.scheduler import Job, Scheduler
from milstudio.live.trainer import Trainer
from milstudio.models import Bursts, clock_note, find_bursts
from milstudio.project import BurstMode, Change, State, edits

_GROWTH = 1.25  # while indexing goes on, the indexed photos grow by this factor between two searches


class BurstFinder:
    """Finds an open folder's bursts in the background, and makes the changes that split and join them.

    Use it on the main thread only.
    """

    def __init__(self, folder: Folder, indexer: Indexer, trainer: Trainer, scheduler: Scheduler) -> None:
        self.bursts = Bursts()
        self.clock_note = ""  # a note for the user if a camera's clock was stuck
        self.changed: Event[[]] = Event()  # the bursts, or how they are shown
        self._folder, self._indexer, self._trainer, self._scheduler = folder, indexer, trainer, scheduler
        self._searched, self._mode = 0, folder.state.settings.bursts

    @property
    def stacks(self) -> Bursts:
        """The bursts that are shown and labelled as one. There are none if the frames are kept apart."""
        return Bursts() if self._mode is BurstMode.APART else self.bursts

    @property
    def shared(self) -> Bursts:
        """The bursts whose frames share one prediction. There are none unless the project is set to share."""
        return self.bursts if self._mode is BurstMode.SHARED else Bursts()

    def search(self) -> None:
        """Look for bursts again, after photos have been indexed or have gone.

        While indexing goes on, it does so only now and then. What is found is stored once all are indexed.
        """
        (done, total), count = self._indexer.progress, len(self._folder.frames)
        if self._indexer.is_recalling() and self._searched:
            return
        if done == total or not self._searched <= count <= _GROWTH * self._searched:
            self._searched, dataset = count, self._folder.dataset()

            def work() -> tuple[Change, Bursts, str]:
                found = find_bursts(dataset)
                return found, Bursts.stored(dataset.state, found), clock_note(dataset.state)

            take = functools.partial(self._take, dataset.state if done == total else None)
            self._scheduler.compute(Job.FIND_BURSTS, work, take, interrupt=False)

    def split(self, photo: int) -> Change:
        """Return the change that splits a burst before this frame."""
        frames = self.bursts.of(photo)
        if (place := frames.index(photo)) == 0:
            raise InputError(
                "Open a frame of a burst that is not its first, and the burst is split before it."
            )
        return edits.regroup_bursts(self._folder.state, [frames[:place], frames[place:]], "split burst")

    def join(self, photos: Sequence[int]) -> Change:
        """Return the change that joins the bursts of these photos into one."""
        state = self._folder.state
        if len(self.bursts.among(photos)) < 2 or any(state.photos[photo].borrowed for photo in photos):
            raise InputError("Select photos of this folder from two or more bursts, and they are joined.")
        return edits.regroup_bursts(state, [self.bursts.frames(photos)], "join bursts")

    def on_change(self, change: Change) -> None:
        if change.settings and change.settings.bursts is not self._mode:
            self._mode = change.settings.bursts
            self._announce()
        if change.bursts and change.title:  # a person's, so what was being worked out is of no use
            self._scheduler.cancel(Job.FIND_BURSTS)
            self._searched = 0
            self.search()

    def _take(self, searched: State | None, outcome: tuple[Change, Bursts, str]) -> None:
        """Show the bursts that were found. Store them too, if the state that was `searched` still fits."""
        (found, bursts, note), state = outcome, self._folder.state
        if searched and found.bursts.keys() <= state.photos.keys() and searched.bursts == state.bursts:
            self._folder.record(found)
        if (bursts, note) != (self.bursts, self.clock_note):
            self.bursts, self.clock_note = bursts, note
            self._announce()

    def _announce(self) -> None:
        self._trainer.predictions.share(self.shared)
        self.changed.emit()
        self._trainer.predicted.emit()
