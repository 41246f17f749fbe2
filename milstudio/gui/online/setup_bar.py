"""The choices that are made before a lecture's first step: the experiment, the method and the split."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSpinBox, QWidget

from milstudio.demo import SavedLecture, Scenario
from milstudio.gui.common.widgets import choose, combo, configured, row
from milstudio.learners import METHODS
from milstudio.live import Setup


class SetupBar(QWidget):
    """The controls for a lecture's `Setup`: its experiment, its method, and the seed of its split."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.saved: SavedLecture | None = None  # the latest that was opened, which stays on offer
        self.scenario = combo([], self.changed.emit, "The experiment that Play and Step follow")
        methods = [*((kind.title, kind.name) for kind in METHODS.values()), ("All three", "")]
        self.methods = combo(methods, self.changed.emit, "The method that sorts the held-out photos")
        for box in (self.scenario, self.methods):
            box.setMinimumWidth(110)  # on a small projector, they give way to the buttons
        tip = "Another number splits the photos anew into training and held-out ones"
        self.seed = configured(QSpinBox(prefix="Split ", maximum=999), toolTip=tip)
        self.seed.valueChanged.connect(lambda: self.changed.emit())
        self.setLayout(row(self.scenario, self.methods, self.seed))
        self.show_setup(Setup(), words=False)

    def chosen(self) -> Setup:
        """Return the setup that the controls show. It has no `basis`."""
        return Setup(self.scenario.currentData(), self.methods.currentData(), self.seed.value())

    def show_setup(self, setup: Setup, *, words: bool) -> None:
        """Set the controls, as after undoing a reset. Starting from names is offered only with `words`."""
        if is_saved := isinstance(setup.scenario, SavedLecture):
            self.saved = setup.scenario
        offered: dict[Scenario | SavedLecture, str] = {
            known: known.value
            for known in Scenario
            if words or known is not Scenario.NAMES_FIRST or known is setup.scenario
        }
        offered |= {self.saved: f"Saved: {self.saved.name}"} if self.saved else {}
        if list(offered) != [self.scenario.itemData(place) for place in range(self.scenario.count())]:
            self.scenario.clear()
            for known, title in offered.items():
                self.scenario.addItem(title, known)
        choose(self.scenario, setup.scenario)
        choose(self.methods, setup.method)
        self.seed.setEnabled(not is_saved)
        if self.seed.value() != setup.seed:
            self.seed.setValue(setup.seed)
