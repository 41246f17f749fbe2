"""The switch for words: the setting by which class names sort photos and texts search them."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox

from milstudio.gui.actions.networks import Networks
from milstudio.gui.common.view_state import ViewState


class WordsSwitch(QCheckBox):
    """A check box for the project's words setting. A click turns it on only once the weights are at hand."""

    def __init__(self, shared: ViewState, networks: Networks) -> None:
        super().__init__("Words")
        self._shared, self._networks = shared, networks
        self.setToolTip("Sort by class names, without labels, and search by words")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.clicked.connect(self._flip)
        shared.session.document.changed.connect(lambda _: self._follow())
        self._follow()

    def _flip(self, wanted: bool) -> None:
        self._follow()
        self._networks.ask_for_words() if wanted else self._networks.set_words(False)

    def _follow(self) -> None:
        self.setChecked(self._shared.state.settings.features.words)
