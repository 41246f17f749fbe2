"""Offer a finer feature set when the parts that decide the photos' classes are small."""

from milstudio.collection import Folder
from milstudio.events import Event
from milstudio.features import FeatureSet
from milstudio.live.scheduler import Job, Scheduler
from milstudio.live.trainer import Trainer
from milstudio.models import SMALL_PART, deciding_share

_FEWEST_LABELS = 12
_GROWTH = 2  # times as many labels, before parts that were large are measured again


class Adviser:
    """Measures, after predicting, how small the deciding parts are, and offers finer features if they are.

    It only makes the offer: it downloads nothing and changes no setting. Use it on the main thread only.
    """

    def __init__(self, folder: Folder, trainer: Trainer, scheduler: Scheduler) -> None:
        self.automatic = False  # whether to measure and offer at all
        self.small_share: float | None = None  # the deciding part's share of a photo, while there is an offer
        self.changed: Event[[]] = Event()
        self._folder, self._trainer, self._scheduler = folder, trainer, scheduler
        self._enough = _FEWEST_LABELS
        self._features = folder.indexed_as  # the features that the offer is about
        scheduler.changed.connect(self._on_progress)

    @property
    def finer(self) -> FeatureSet | None:
        """The feature set that is finer than the present one, if there is one."""
        return self._folder.indexed_as.feature_set.finer

    def dismiss(self) -> None:
        self._offer(None)

    def _on_progress(self, job: Job) -> None:
        if self._features != self._folder.indexed_as:
            self._features = self._folder.indexed_as
            self._scheduler.cancel(Job.ADVISE)
            self.dismiss()
        wanted = self.automatic and self.finer and self.small_share is None
        busy = self._scheduler.busy(Job.INDEX, Job.LEARN, Job.SETTLE, Job.PREDICT, Job.ADVISE)
        if job is not Job.PREDICT or busy or not wanted or (model := self._trainer.model) is None:
            return
        dataset = model.dataset
        if dataset.learns_sightings:  # the second look has enlarged the animal already
            return
        if len(dataset.examples) >= self._enough and dataset.frames.keys() - dataset.state.labels.keys():
            self._enough = _GROWTH * len(dataset.examples)
            self._scheduler.compute(Job.ADVISE, lambda: deciding_share(model), self._offer)

    def _offer(self, share: float | None) -> None:
        self.small_share = share if share and share < SMALL_PART else None
        self.changed.emit()
