"""Commands on how a project learns: its settings, tuning, and finer features."""

import hashlib
import os
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QMenu, QWidget

from milstudio.files import is_samples
from milstudio.gui.actions.networks import Networks
from milstudio.gui.actions.settings_dialog import edit_settings
from milstudio.gui.common.preferences import preferences
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.common.widgets import action
from milstudio.live import Task
from milstudio.models import tuned_settings
from milstudio.project import Settings, edits


class Learning(QObject):
    """The commands that change how the open project learns. Its `networks` gets the weights for that."""

    def __init__(self, shared: ViewState, parent: QWidget) -> None:
        super().__init__(parent)
        self._shared, self._parent, self._session = shared, parent, shared.session
        self.networks = Networks(shared, parent)
        root = self._session.store.root
        self._declined = f"declined/{hashlib.sha256(os.fsencode(root)).hexdigest()[:16]}"
        self._session.adviser.automatic = not (is_samples(root) or preferences().contains(self._declined))

    def fill_menu(self, menu: QMenu) -> None:
        menu.addAction(action(self._parent, "Train &now", self._session.trainer.train, "Ctrl+T"))
        menu.addAction(action(self._parent, "&Tune", self.tune))
        menu.addAction(action(self._parent, "S&ettings…", self.open_settings, "Ctrl+,"))
        menu.addSeparator()

    def change(self, **settings: Any) -> None:
        """Change some of the project's settings, which are given by their field names."""
        self._shared.edit(edits.change_settings, replace(self._shared.state.settings, **settings))

    def set_live(self, live: bool) -> None:
        """Switch learning after every label on or off. Switching it on also learns at once."""
        self._session.trainer.live = live
        if live:
            self._session.trainer.train()

    def open_settings(self) -> None:
        edit_settings(
            self._parent,
            self._shared.state.settings,
            lambda new: self._shared.edit(edits.change_settings, new),
            self.tune,
        )

    def tune(self) -> None:
        """Search in the background for the kernel and sparsity that suit the labels best, and apply them."""
        dataset = self._session.dataset()

        def apply(best: Settings) -> None:
            self.change(sharpness=best.sharpness, sparsity=best.sparsity, blend=best.blend)
            same = "The settings were already the best: " if best == dataset.settings else "Tuned: "
            blend = " + ".join(f"{share:.0%} of {factor:g}×" for factor, share in best.blend)
            sharpness = blend or f"{best.sharpness:g}×"
            self._shared.said.emit(f"{same}sharpness {sharpness}, sparsity {best.sparsity:g}×.")

        self._session.run(Task("Tuning"), lambda: tuned_settings(dataset), apply)

    def decline_finer(self) -> None:
        """Stop offering finer features for this folder, for good. They can still be chosen in Settings."""
        preferences().setValue(self._declined, True)
        self._session.adviser.automatic = False
        self._session.adviser.dismiss()

    def use_features(self, kind: str) -> None:
        """Switch the project to the feature set of this name."""
        self._shared.edit(edits.change_settings, self._shared.state.settings.with_features(kind))
