"""The field in the filter bar that searches by words."""

from collections.abc import Callable

from PySide6.QtWidgets import QLineEdit

from milstudio.gui.common.debounce import debounced
from milstudio.gui.common.view_state import ViewState
from milstudio.live import search
from milstudio.project import Change

_LONGEST = 200  # characters, which is about what the network's text encoder reads


class SearchField(QLineEdit):
    """A field that ranks the photos by how well they match a text. It is shown only while words are on."""

    def __init__(self, shared: ViewState, refresh: Callable[[], object]) -> None:
        super().__init__(placeholderText="Search by words", clearButtonEnabled=True)
        self._shared, self._refresh = shared, refresh
        self.setToolTip("Such as “snow” or “two animals”. English works best.")
        self.setMaxLength(_LONGEST)
        self.setMinimumWidth(110)
        self.setMaximumWidth(190)
        self.textEdited.connect(debounced(self, refresh, 300))
        shared.session.document.changed.connect(self._follow)
        if not shared.state.settings.features.words:
            self.hide()

    @property
    def wanted(self) -> str:
        """The text to search for, without surplus white space."""
        return " ".join(self.text().split())

    def search(self) -> None:
        """Have the session list the photos by their match with the text, if there is a text."""
        if self.wanted:
            search(self._shared.session, self.wanted)

    def _follow(self, change: Change) -> None:
        if change.settings:
            self.setVisible(change.settings.features.words)
            if self.wanted and not change.settings.features.words:
                self.clear()
                self._refresh()
