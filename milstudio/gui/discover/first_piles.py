"""Open a new folder on its piles."""

from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QWidget

from milstudio.gui.common.debounce import debounced
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.sort.browser import Browser
from milstudio.gui.sort.grid import Grid
from milstudio.live import Job, Listed, piles
from milstudio.review import Filter, Order, select

_FEWEST, _ENOUGH = 30, 200  # photos: in a folder that gets piles, and indexed for the first of them
_GROWTH = 4  # times as many are indexed before they are piled again
_TOUCHES = (QEvent.Type.KeyPress, QEvent.Type.MouseButtonPress, QEvent.Type.Wheel)


class FirstPiles(QObject):
    """It gives up once the user works in the grid, whose photos must never move under their hands."""

    def __init__(self, shared: ViewState, grid: Grid, browser: Browser) -> None:
        super().__init__(grid)
        self._shared, self._session, self._browser = shared, shared.session, browser
        self._piled, self._touched = 0, False  # the photos that were indexed at the last piling
        self._watched: tuple[QWidget, ...] = grid, grid.viewport()
        for widget in self._watched:
            widget.installEventFilter(self)
        grid.verticalScrollBar().actionTriggered.connect(self._give_up)
        browser.order_box.activated.connect(self._give_up)
        soon = debounced(self, self._pile, 100)
        shared.session.scheduler.changed.connect(
            lambda job: soon() if job in (Job.INDEX, Job.SIGHT, Job.FIND_SITES, Job.PLAN_SIGHTINGS) else None
        )

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in _TOUCHES:
            self._give_up()
        return False

    def _give_up(self) -> None:
        self._touched = True
        for widget in self._watched:
            widget.removeEventFilter(self)

    def _is_welcome(self) -> bool:
        browsing = self._session.browsing
        as_opened = (
            browsing.filter == Filter() and not browsing.title and browsing.order in (Order.NAME, Order.PILES)
        )
        return as_opened and not (self._touched or self._shared.state.classes)

    def _pile(self) -> None:
        session = self._session
        if not (self._is_welcome() and session.surveyor.searched):
            return
        indexed, unfinished = (
            len(session.frames),
            session.scheduler.busy(Job.INDEX, Job.PLAN_SIGHTINGS, Job.SIGHT),
        )
        if unfinished:  # before their sightings are there, fixed cameras' photos would be piled by scenery
            due = indexed >= max(_ENOUGH, _GROWTH * self._piled) and not self._shared.state.survey.fixed
        else:
            due = indexed >= _FEWEST and indexed > self._piled
        if due:
            self._piled, dataset, hidden = indexed, session.dataset(), set(session.faults)
            predictions = session.trainer.predictions.copy()
            session.scheduler.compute(
                Job.PILE,
                lambda: piles.piled(dataset, select(dataset.state, predictions, Filter(), hidden)),
                self._show,
            )

    def _show(self, listed: Listed) -> None:
        if self._is_welcome():
            self._browser.show_piles(listed)
