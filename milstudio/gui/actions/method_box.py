"""The one control that chooses how a project's photos are sorted."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox

from milstudio.gui.common.text import tooltip
from milstudio.gui.common.view_state import ViewState
from milstudio.learners import ALL_METHODS, METHODS
from milstudio.project import Change, edits


class MethodBox(QComboBox):
    """A combo box that shows and sets the project's sorting method."""

    def __init__(self, shared: ViewState) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleName("Method")
        self._shared = shared
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.activated.connect(self._choose)
        shared.session.document.changed.connect(self._follow)
        self._follow(Change(settings=shared.state.settings))

    def _choose(self) -> None:
        method = ALL_METHODS[self.currentData()]
        self._shared.edit(edits.change_settings, self._shared.state.settings.with_method(method))
        self._shared.said.emit(method.about)

    def _follow(self, change: Change) -> None:
        """List the methods anew when the settings change.

        A method that only the command line can choose is listed for as long as the project uses it.
        """
        if change.settings:
            chosen = change.settings.method
            self.clear()
            for place, method in enumerate((METHODS | {chosen.name: chosen}).values()):
                self.addItem(method.title, method.name)
                self.setItemData(place, tooltip(method.about), Qt.ItemDataRole.ToolTipRole)
            self.setCurrentIndex(self.findData(chosen.name))
            self.setToolTip(tooltip(f"The method that sorts. {chosen.about}"))
