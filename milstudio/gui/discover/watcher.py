"""Offer the groups that fit no class, and the split of a class that has two looks."""

from dataclasses import replace

from PySide6.QtCore import QObject, QTimer, Signal

from milstudio import review
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.sort.banner import Advice
from milstudio.live import Job, Listed, piles
from milstudio.models import Atlas, Dataset, Discoveries, discover, find_piles

_REST = 1500  # milliseconds after the last prediction, so that it keeps out of the way of labelling


class Watcher(QObject):
    """Looks for new classes whenever the predictions have come to rest, and words its offers for the banner.

    It offers groups of photos that fit no class, and classes whose photos fall into two distinct looks.
    """

    changed = Signal()

    def __init__(self, shared: ViewState, parent: QObject) -> None:
        super().__init__(parent)
        self._shared, self._session = shared, shared.session
        self._found: Discoveries | None = None  # None until found for the present labels
        self._owes_word = False  # whether to tell the user when no group is left
        self._declined: set[int] = set()  # the photos of the groups that the user has declined
        self._whole: set[int] = set()  # classes that are not to be split
        self._timer = QTimer(self, singleShot=True, interval=_REST)
        self._timer.timeout.connect(self._look)
        self._session.scheduler.changed.connect(self._on_progress)

    def ask(self) -> None:
        """Look at the user's request: offer again what was declined, or say that there is nothing."""
        self._declined, self._whole, self._owes_word = set(), set(), True
        if len(self._session.trainer.known) < 2:
            self._shared.said.emit(
                "It takes two classes to tell what fits none. The order “Piles” needs no class."
            )
        self._look()

    def advice(self) -> Advice | None:
        """Return the banner's next offer, if there is one. New groups come before classes to split."""
        if self._found is None:
            return None
        if groups := self._groups():
            more = (
                f", and {len(groups) - 1} more groups do"
                if len(groups) > 2
                else ", and another group does" * (len(groups) - 1)
            )
            return Advice(
                f"These {len(groups[0]):,} photos look like something new{more}.",
                {"Show them": self._show_new, "No": self._decline},
            )
        if self._owes_word:
            return Advice("No group of photos is left that looks like something new.", {"OK": self._decline})
        for key in self._found.two_looks:
            if key not in self._whole and key in self._shared.state.classes:
                return self._split_offer(key)
        return None

    def _split_offer(self, key: int) -> Advice:
        def answer(show: bool) -> None:
            self._whole.add(key)
            self.changed.emit()
            if show:
                self._show_looks(key)

        text = f"“{self._shared.names([key])}” seems to have two looks. Are they two classes?"
        return Advice(text, {"Show them": lambda: answer(True), "No": lambda: answer(False)})

    def _groups(self) -> list[tuple[int, ...]]:
        """Return the groups that may be new classes, except those of which half or more was declined."""
        found = self._found.new if self._found else ()
        return [group for group in found if 2 * len(self._declined.intersection(group)) < len(group)]

    def _decline(self) -> None:
        self._declined.update(*self._groups())
        self._owes_word = False
        self.changed.emit()

    def _show_new(self) -> None:
        groups, self._owes_word = self._groups(), True
        self._session.browsing.stand_in(
            lambda dataset: piles.of_groups(dataset, Atlas.of(dataset), groups, "These fit no class.")
        )

    def _show_looks(self, key: int) -> None:
        predictions, title = (
            self._session.trainer.predictions.copy(),
            f"Name the look that is not “{self._shared.names([key])}”.",
        )

        def looks(dataset: Dataset) -> Listed:
            own = review.select(dataset.state, predictions, review.Filter(class_id=key))
            atlas = Atlas.of(dataset)
            return replace(piles.of_groups(dataset, atlas, find_piles(atlas.only(own), 2), title), splits=key)

        self._session.browsing.stand_in(looks)

    def _on_progress(self, job: Job) -> None:
        if job is Job.LEARN:
            self._session.scheduler.cancel(Job.DISCOVER)
            if self._found is not None:
                self._found = None
                self.changed.emit()
        if job in (Job.LEARN, Job.PREDICT, Job.INDEX, Job.SIGHT) and self._found is None:
            self._timer.start()

    def _look(self) -> None:
        session = self._session
        if len(session.trainer.known) > 1 and not session.scheduler.busy(
            Job.LEARN, Job.SETTLE, Job.PREDICT, Job.INDEX, Job.SIGHT
        ):
            dataset, predictions, bursts = (
                session.dataset(),
                session.trainer.predictions.copy(),
                session.finder.bursts,
            )
            session.scheduler.compute(
                Job.DISCOVER, lambda: discover(dataset, predictions, bursts), self._take
            )

    def _take(self, found: Discoveries) -> None:
        self._found = found
        self.changed.emit()
