"""Commands on how a project learns: its settings, tuning, and the weights for deep features."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QMenu, QWidget

from milstudio.errors import WeightsError
from milstudio.features.weights import check_weights, download_weights, find_weights
from milstudio.gui.actions.settings_dialog import edit_settings
from milstudio.gui.common.dialogs import message_box, pick_folder
from milstudio.gui.common.preferences import preferences
from milstudio.gui.common.text import sentence
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.common.widgets import action
from milstudio.project import edits
from milstudio.project.records import Settings

DOWNLOADING = "Downloading the network"


class Learning(QObject):
    def __init__(self, shared: ViewState, parent: QWidget) -> None:
        super().__init__(parent)
        self._shared, self._parent, self._session = shared, parent, shared.session

    def fill_menu(self, menu: QMenu) -> None:
        menu.addAction(action(self._parent, "Train &now", self._session.trainer.train, "Ctrl+T"))
        menu.addAction(action(self._parent, "&Tune", self.tune))
        menu.addAction(action(self._parent, "S&ettings…", self.open_settings, "Ctrl+,"))
        menu.addSeparator()

    def change(self, **settings: Any) -> None:
        self._shared.edit(edits.change_settings, replace(self._shared.state.settings, **settings))

    def set_live(self, live: bool) -> None:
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
        dataset = self._session.trainer.dataset()

        def job() -> Settings:
            from milstudio.models.evaluation import tuned_settings

            return tuned_settings(dataset)

        def apply(best: Settings) -> None:
            self.change(sharpness=best.sharpness, sparsity=best.sparsity)
            same = "The settings were already the best: " if best == dataset.settings else "Tuned: "
            self._shared.said.emit(f"{same}sharpness {best.sharpness:g}×, sparsity {best.sparsity:g}×.")

        self._shared.run("Tuning", job, apply)

    def use_classic(self) -> None:
        self.change(features=replace(self._shared.state.settings.features, kind="classic"))

    def download(self) -> None:
        def job() -> WeightsError | None:
            try:
                download_weights()
            except WeightsError as error:
                return error
            return None

        self._shared.run(DOWNLOADING, job, self._on_downloaded)

    def choose_weights(self) -> None:
        if not (folder := pick_folder(self._parent, "The folder with dinov2-small's model.safetensors")):
            return

        def use(_: None) -> None:
            preferences().setValue("weights", str(folder))
            self._session.store.weights = folder
            self._session.start()

        self._shared.run("Checking the weights", lambda: check_weights(find_weights(folder) or Path()), use)

    def _on_downloaded(self, error: WeightsError | None) -> None:
        if error is None:
            self._session.store.weights = None
            self._session.start()
            return
        self.use_classic()
        advice = (
            "This project now uses classic features, which need more labels. Model > Settings switches back."
        )
        message_box(self._parent, f"{sentence(str(error))}\n\n{advice}").open()
