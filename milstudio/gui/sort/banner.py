"""One line above the photos that says what matters most now, and what to do next."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from PySide6.QtWidgets import QFrame

from milstudio.errors import NotDownloadedError
from milstudio.gui.actions.learning import Learning
from milstudio.gui.actions.networks import DOWNLOADING
from milstudio.gui.common.text import sentence, tooltip
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.common.widgets import button, clear, label, row
from milstudio.gui.words.notes import naming_hint
from milstudio.project import BurstMode, edits
from milstudio.review import Order

_BURSTY = 0.4  # the share of the photos that must be in bursts for stacking to be offered
_NOTHING_THERE = {"healthy", "good"}  # names that suggest a background, besides those such as "empty"


@dataclass(frozen=True)
class Advice:
    """A message for the banner, with the buttons that answer it."""

    text: str
    answers: Mapping[str, Callable[[], object]] = field(default_factory=dict)  # by each button's text
    urgent: bool = False  # it is shown as an error


class Banner(QFrame):
    """A bar that shows one piece of `Advice`.

    Above the grid it is always shown and keeps its height, so that the grid never jumps under the cursor.
    """

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.text, self._answers = label(wrap=True), row()
        layout = row(self.text, self._answers)
        layout.setContentsMargins(10, 2, 6, 2)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 10)

    def advise(self, advice: Advice) -> None:
        """Show a piece of advice. If its text is on show already, nothing changes, not even the buttons."""
        if advice.text != self.text.text():
            self.text.setText(advice.text)
            self.text.setToolTip(tooltip(advice.text) if advice.urgent else "")  # a reason may not fit
            self.text.setProperty("role", "danger" if advice.urgent else "")
            self.text.style().polish(self.text)
            clear(self._answers)
            for place, (text, then) in enumerate(advice.answers.items()):
                self._answers.addWidget(button(text, then, primary=place == 0))


def trouble(shared: ViewState, learning: Learning) -> Advice | None:
    """Return the advice on a failure to save, a running download or a lack of weights, if one applies."""
    session = shared.session
    if fault := session.document.fault:
        return Advice(f"Your latest labels are not saved; trying again. {sentence(str(fault))}", urgent=True)
    if session.task == DOWNLOADING:
        return Advice("Downloading the network. You can start labelling.")
    if not (lack := learning.networks.fault):
        return None
    return Advice(*learning.networks.trouble(lack), urgent=not isinstance(lack, NotDownloadedError))


def next_step(
    shared: ViewState, sort_by: Callable[[Order], object], add_class: Callable[[], object]
) -> Advice:
    """Return the advice on what to do next, by how far the classes and their labels have come."""
    state, suggest = shared.state, functools.partial(sort_by, Order.SUGGESTED)
    taught = shared.session.trainer.taught
    if hint := naming_hint(shared):
        known = len(shared.session.trainer.known) > 1
        return Advice(hint, {"What to label next": suggest} if known else {"Add class": add_class})
    if not state.classes:
        return Advice(
            "Select a photo, press / and type what it shows. That makes your first class.",
            {"Show a varied set": suggest, "Show piles": lambda: sort_by(Order.PILES)},
        )
    if idle := [
        photo_class
        for photo_class in state.ordered_classes()
        if photo_class.id not in taught and not photo_class.off
    ]:
        press = f"press {idle[0].key}" if idle[0].key else "click its colour"
        return Advice(f"“{idle[0].name}” has no label yet. Select a photo of it and {press}.")
    if taught == {state.background()}:
        return Advice(
            "Good photos alone are enough. The others are ranked and mapped by how unusual they are.",
            {"Most unusual first": lambda: sort_by(Order.UNLIKE)},
        )
    if len(taught) < 2:
        return Advice("Predictions start with a second class. Press / to add one, or 0 for “None of these”.")
    return Advice(
        "Outlined names are predictions. Enter accepts, a digit corrects."
        + " A click on a heading selects its pile." * bool(shared.session.browsing.piles),
        {"What to label next": suggest},
    )


def offer(shared: ViewState, learning: Learning) -> Advice | None:
    """Return an offer of finer features, if what decides the classes covers little of a photo."""
    share, finer = shared.session.adviser.small_share, shared.session.adviser.finer
    if not (share and finer):
        return None
    answers = {f"Use {finer.name}": lambda: learning.use_features(finer.name), "No": learning.decline_finer}
    return Advice(
        f"What decides covers only about {max(share, 0.01):.0%} of a photo. "
        f"{finer.name.capitalize()} features see small parts better, but index more slowly.",
        answers,
    )


def spot_check(shared: ViewState, done: Callable[[], object]) -> Advice | None:
    """Return the instructions or the result so far of a spot check, if one is on show.

    A spot check estimates the error of the predictions accepted in bulk, from a random sample of them.
    """
    browsing = shared.session.browsing
    if (check := browsing.listed.spot_check) is None:
        return None
    found, sample = check.measure(shared.state), len(check.sample)
    text = f"Spot check of {sample} in {check.total:,}. Confirm each with Enter, or correct it."
    if found.checked:
        low, high = found.interval
        text = (
            f"{found.wrong} wrong in {found.checked} of {sample} checked: an error of "
            f"{found.wrong / found.checked:.0%} (95% interval {low:.0%} to {high:.0%})."
        )
    more = {"Draw more": browsing.extend_spot_check} if found.checked == sample < check.total else {}
    return Advice(text, {"Done": done, **more})


def stuck_clock(shared: ViewState, dismiss: Callable[[], object]) -> Advice | None:
    """Return a note that a camera's clock was stuck, if it was, with what that means for the bursts."""
    note = shared.session.finder.clock_note
    return Advice(sentence(note), {"OK": dismiss}) if note else None


def bursts_found(
    shared: ViewState, stack: Callable[[], object], decline: Callable[[], object]
) -> Advice | None:
    """Return an offer to stack the bursts, but only where they are the rule, as on a camera trap's card."""
    bursts = shared.session.finder.bursts
    if shared.state.settings.bursts is not BurstMode.APART or len(bursts) <= _BURSTY * len(
        shared.state.photos
    ):
        return None
    text = f"{len(bursts):,} of these photos were taken in bursts. Show, label and predict each burst as one?"
    return Advice(text, {"Stack them": stack, "No": decline})


def likely_background(shared: ViewState, decline: Callable[[], object]) -> Advice | None:
    """Return an offer to make a class the background, if its name says that there is nothing to find."""
    state = shared.state
    named = (one for one in state.classes.values() if one.is_blank or one.name.casefold() in _NOTHING_THERE)
    if state.background() is not None or (found := next(named, None)) is None:
        return None
    answers = {"Make it the background": lambda: shared.edit(edits.set_background, found.id), "No": decline}
    return Advice(f"Is there nothing to find in “{found.name}”? Then the app can stop looking.", answers)
