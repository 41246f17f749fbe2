"""Move a folder that has just been opened into piles: suggested ones, or one for each class."""

import functools
from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QWidget

from milstudio.gui.common.debounce import debounced
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.sort.browser import Browser
from milstudio.gui.sort.grid import Grid
from milstudio.live import Job, Listed, by_class, piles
from milstudio.models import Dataset, Predictions
from milstudio.review import Filter, Order, select

_FEWEST, _ENOUGH = 30, 200  # indexed photos: the fewest to pile at all, and to pile while indexing goes on
_GROWTH = 4  # while indexing goes on, the indexed photos grow by this factor between two pilings
_SHUFFLED_FOR = 1500  # milliseconds for which a demo stays shuffled, at least
_INDEXING = Job.INDEX, Job.PLAN_SIGHTINGS, Job.SIGHT
_LEARNING = Job.LEARN, Job.SETTLE, Job.PREDICT
_TOUCHES = (
    QEvent.Type.KeyPress,
    QEvent.Type.ShortcutOverride,
    QEvent.Type.MouseButtonPress,
    QEvent.Type.Wheel,
)


class HomeView(QObject):
    """Moves a newly opened folder's grid into piles. Nothing else reorders the grid unasked.

    It gives up once the user presses a key, clicks or scrolls on the grid or the `others`, chooses an
    order, labels, or goes to a photo, since photos must never move under their hands.
    """

    def __init__(self, shared: ViewState, grid: Grid, browser: Browser, *others: QWidget) -> None:
        super().__init__(grid)
        self._shared, self._session, self._browser = shared, shared.session, browser
        self._piled, self._touched = 0, False  # `_piled` photos were indexed at the last piling
        self._grid, self._hold = grid, QTimer(self, singleShot=True, interval=_SHUFFLED_FOR)
        self._watched: tuple[QWidget, ...] = grid, grid.viewport(), *others
        for widget in self._watched:
            widget.installEventFilter(self)
        grid.verticalScrollBar().actionTriggered.connect(self.give_up)
        browser.order_box.activated.connect(self.give_up)
        soon = debounced(self, self._pile, 100)
        self._hold.timeout.connect(self._pile)
        shared.session.scheduler.changed.connect(
            lambda job: soon() if job in (*_INDEXING, *_LEARNING, Job.FIND_SITES) else None
        )
        shared.go_to.connect(self.give_up)
        shared.label_with.connect(self.give_up)

    @property
    def holds_back(self) -> bool:
        """Whether piling is put off, so that a demo's shuffled photos are seen for a moment first."""
        return self._hold.isActive() and not self._touched

    def shuffle(self) -> None:
        """Start in a random order, so that the move into piles shows what has been learned."""
        self._browser.sort_by(Order.SHUFFLED)
        self._hold.start()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in _TOUCHES:
            self.give_up()
        return False

    def give_up(self) -> None:
        """Never reorder the grid again, and end at once any move that is under way."""
        self._touched = True
        self._grid.land()
        for widget in self._watched:
            widget.removeEventFilter(self)

    def _is_welcome(self) -> bool:
        """Return whether the grid may be reordered: the user has not touched, filtered or sorted it."""
        browsing = self._session.browsing
        as_opened = browsing.filter == Filter() and not browsing.title
        return as_opened and browsing.order in (Order.NAME, Order.SHUFFLED, Order.PILES) and not self._touched

    def _pile(self) -> None:
        if self._is_welcome() and self._session.surveyor.searched:
            self._pile_by_class() if self._shared.state.classes else self._suggest_piles()

    def _pile_by_class(self) -> None:
        """Make a pile for each class, once all photos are indexed and predicted."""
        session = self._session
        if (
            len(session.trainer.known) > 1
            and session.trainer.revision is not None
            and len(session.frames) >= _FEWEST
            and not (session.state.settings.counting or self.holds_back)
            and not session.scheduler.busy(*_INDEXING, *_LEARNING)
        ):
            self._arrange(Order.CLASS, lambda dataset, made, photos: by_class(dataset.state, made, photos))

    def _suggest_piles(self) -> None:
        """Cluster a folder without classes into piles, and again as many more photos are indexed."""
        session = self._session
        indexed, unfinished = (
            len(session.frames),
            session.scheduler.busy(*_INDEXING),
        )
        if unfinished:  # before their sightings are there, fixed cameras' photos would be piled by scenery
            due = indexed >= max(_ENOUGH, _GROWTH * self._piled) and not self._shared.state.survey.fixed
        else:
            due = indexed >= _FEWEST and indexed > self._piled
        if due:
            self._piled = indexed
            self._arrange(Order.PILES, lambda dataset, _, photos: piles.piled(dataset, photos))

    def _arrange(self, order: Order, make: Callable[[Dataset, Predictions, list[int]], Listed]) -> None:
        session = self._session
        dataset, predictions, hidden = (
            session.dataset(),
            session.trainer.predictions.copy(),
            set(session.faults),
        )
        session.scheduler.compute(
            Job.PILE,
            lambda: make(dataset, predictions, select(dataset.state, predictions, Filter(), hidden)),
            functools.partial(self._show, order),
        )

    def _show(self, order: Order, listed: Listed) -> None:
        """Let the tiles glide into the piles, unless those are no longer wanted by the time they are made."""

        def rearrange() -> None:
            self._browser.show_piles(listed, order)
            if chosen:
                self._browser.go_to(chosen)

        chosen = self._shared.photo if self._session.browsing.order is Order.SHUFFLED else None
        if self._is_welcome() and (order is Order.CLASS) == bool(self._shared.state.classes):
            self._grid.glide_to(rearrange)
