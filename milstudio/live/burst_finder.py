"""Keep an open folder's bursts up with its indexed photos."""

from milstudio.collection import Folder
from milstudio.events import Event
from milstudio.live.indexer import Indexer
from milstudio.live.scheduler import Job, Scheduler
from milstudio.live.trainer import Trainer
from milstudio.models import clock_note
from milstudio.models.bursts.likeness import Bursts
from milstudio.project import BurstMode, Change

_GROWTH = 1.25  # of the indexed photos between two searches, while indexing goes on


class BurstFinder:
    """For the main thread."""

    def __init__(self, folder: Folder, indexer: Indexer, trainer: Trainer, scheduler: Scheduler) -> None:
        self.bursts = Bursts()
        self.clock_note = ""  # names a stuck clock
        self.changed: Event[[]] = Event()  # the bursts, or how they are shown
        self._folder, self._indexer, self._trainer, self._scheduler = folder, indexer, trainer, scheduler
        self._searched, self._mode = 0, folder.state.settings.bursts

    @property
    def stacks(self) -> Bursts:
        """The bursts that are shown and labelled as one."""
        return Bursts() if self._mode is BurstMode.APART else self.bursts

    @property
    def shared(self) -> Bursts:
        """The bursts that have one prediction."""
        return self.bursts if self._mode is BurstMode.SHARED else Bursts()

    def search(self) -> None:
        """Photos have been indexed, or have gone."""
        (done, total), count = self._indexer.progress, len(self._folder.regions)
        if done == total or not self._searched <= count <= _GROWTH * self._searched:
            self._searched, dataset = count, self._folder.dataset()
            self._scheduler.compute(
                Job.FIND_BURSTS,
                lambda: (Bursts.find(dataset), clock_note(dataset.state)),
                self._take,
                interrupt=False,
            )

    def on_change(self, change: Change) -> None:
        if change.settings and change.settings.bursts is not self._mode:
            self._mode = change.settings.bursts
            self._announce()

    def _take(self, found: tuple[Bursts, str]) -> None:
        if found != (self.bursts, self.clock_note):
            self.bursts, self.clock_note = found
            self._announce()

    def _announce(self) -> None:
        self._trainer.predictions.share(self.shared)
        self.changed.emit()
        self._trainer.predicted.emit()
