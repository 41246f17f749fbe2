"""Choose what the banner says."""

from collections.abc import Callable

from PySide6.QtCore import QObject

from milstudio.demo import Demo
from milstudio.files import printable
from milstudio.gui.actions.cache_dialog import CacheDialog
from milstudio.gui.actions.import_preview import FolderPreview
from milstudio.gui.actions.learning import Learning
from milstudio.gui.common.debounce import debounced
from milstudio.gui.common.text import sentence
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.discover.piling import Piling
from milstudio.gui.discover.watcher import Watcher
from milstudio.gui.objects.counting import Counting
from milstudio.gui.sort.banner import (
    Advice,
    Banner,
    bursts_found,
    likely_background,
    next_step,
    offer,
    spot_check,
    stuck_clock,
    trouble,
)
from milstudio.gui.sort.browser import Browser
from milstudio.gui.sort.tour import Tour
from milstudio.gui.survey.sites_dialog import SitesDialog
from milstudio.live import Job
from milstudio.project import edits
from milstudio.review import Order


class Guide(QObject):
    """The chooser of the banner's advice, which it renews as the project and the session change.

    A fault goes first, then what the user is in the middle of, then offers, and last the next step.
    """

    def __init__(
        self,
        shared: ViewState,
        learning: Learning,
        banner: Banner,
        browser: Browser,
        tour: Tour,
        add_class: Callable[[], object],
        demo: Demo | None,
        counting: Counting,
        piling: Piling,
        watcher: Watcher,
    ) -> None:
        super().__init__(banner)
        self._shared, self._learning, self._banner, self._browser = shared, learning, banner, browser
        self._tour, self._add_class, self._demo = tour, add_class, demo
        self._counting, self._piling, self._watcher = counting, piling, watcher
        self._declined: set[str] = set()
        session, soon = shared.session, debounced(self, self.advise, 50)
        for event in (
            session.document.changed,
            session.document.saved,
            session.indexer.indexed,
            session.indexer.estimated,
            session.adviser.changed,
            session.finder.changed,
            session.surveyor.changed,
            session.trainer.learned,
        ):
            event.connect(soon)
        session.scheduler.changed.connect(lambda job: soon() if job is Job.TASK else None)
        browser.changed.connect(self.advise)
        counting.changed.connect(soon)
        watcher.changed.connect(self.advise)
        tour.changed.connect(self.advise)

    def advise(self) -> None:
        """Show the advice that matters most now in the banner."""
        shared, browser, title = self._shared, self._browser, self._shared.session.browsing.title
        in_piles = self._piling.advice(browser.show_all)
        self._banner.advise(
            trouble(shared, self._learning)
            or self._lack_of_room()
            or self._tour.advice()
            or self._counting.advice()
            or spot_check(shared, browser.show_all)
            or (in_piles or Advice(title, {"Back to all": browser.show_all}) if title else None)
            or self._offer()
            or (None if shared.session.trainer.taught == {shared.state.background()} else in_piles)
            or (None if self._invitation() else self._watcher.advice())
            or (Advice(browser.note) if browser.note else None)
            or self._counting.next_step(lambda: browser.sort_by(Order.SUGGESTED))
            or self._invitation()
            or next_step(shared, browser.sort_by, self._add_class)
        )

    def _lack_of_room(self) -> Advice | None:
        """Return a warning if the cache lacks room or has a fault, unless the user has dismissed it."""
        session = self._shared.session
        lack = session.indexer.shortage or session.store.cache.fault
        if lack is None or "room" in self._declined:
            return None
        answers = {
            "Cache…": lambda: CacheDialog(session, self._banner),
            "Go on": lambda: self._decline("room"),
        }
        return Advice(sentence(printable(lack)), answers, urgent=True)

    def _offer(self) -> Advice | None:
        """Return the first offer that applies and has not been declined, such as to stack the bursts."""
        shared = self._shared
        if (
            "subfolders" not in self._declined
            and not shared.state.classes
            and len(shared.session.browsing.subfolders) > 1
            and shared.session.surveyor.searched
            and shared.state.survey.level is None
        ):
            answers = {
                "Use them as labels": lambda: FolderPreview(shared, self._banner).show(),
                "No": lambda: self._decline("subfolders"),
            }
            return Advice("These photos are in subfolders. Are the folder names their classes?", answers)
        if "sites" not in self._declined and (sites := self._sites_found()):
            return sites
        clock = stuck_clock(shared, lambda: self._decline("clock"))
        if clock and "clock" not in self._declined:
            return clock
        stacks = bursts_found(shared, self._browser.toggle_stacks, lambda: self._decline("stacks"))
        if stacks and "stacks" not in self._declined:
            return stacks
        empty = likely_background(shared, lambda: self._decline("background"))
        return empty if empty and "background" not in self._declined else offer(shared, self._learning)

    def _sites_found(self) -> Advice | None:
        shared, count = self._shared, len(self._shared.session.surveyor.sites)
        if count < 2 or shared.state.classes or shared.state.survey.by_person:
            return None
        answers = {
            "Yes": lambda: self._decline("sites"),
            "Sites…": lambda: SitesDialog(shared, self._banner),
            "They are classes": lambda: FolderPreview(shared, self._banner).show(),
        }
        return Advice(
            f"These folders look like the sites of {count:,} fixed cameras. Is that right?", answers
        )

    def _invitation(self) -> Advice | None:
        """Return a demo's invitation to add the class that it leaves out, until that class exists."""
        demo, state = self._demo, self._shared.state
        if (
            demo is None
            or not demo.left_to_add
            or edits.find_class(state, demo.left_to_add)
            or len(self._shared.session.trainer.known) < 2
        ):
            return None
        if state.settings.uses_names:
            text = f"It has never seen a {demo.left_to_add}. Add that name, and it finds them unaided."
            return Advice(text, {"Add class": self._add_class})
        return Advice(
            f"{demo.about} It has never seen a {demo.left_to_add}.", {"Take the tour": self._tour.start}
        )

    def _decline(self, what: str) -> None:
        self._declined.add(what)
        self.advise()
