"""Commands on how a project learns: its settings, tuning, and the weights for deep features."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QMenu, QWidget

from milstudio.errors import WeightsError
from milstudio.gui.desk import Desk
from milstudio.gui.dialogs import message_box, pick_folder
from milstudio.gui.preferences import preferences
from milstudio.gui.settings_dialog import edit_settings
from milstudio.gui.text import sentence
from milstudio.gui.widgets import action
from milstudio.storage.records import Settings
from milstudio.studio import edits
from milstudio.vision.weights import check_weights, download_weights, find_weights

DOWNLOADING = "Downloading the network"


class Learning(QObject):
    def __init__(self, desk: Desk, parent: QWidget) -> None:
        super().__init__(parent)
        self._desk, self._parent, self._session = desk, parent, desk.session

    def fill_menu(self, menu: QMenu) -> None:
        menu.addAction(action(self._parent, "Train &now", self._session.trainer.train, "Ctrl+T"))
        menu.addAction(action(self._parent, "&Tune", self.tune))
        menu.addAction(action(self._parent, "S&ettings…", self.open_settings, "Ctrl+,"))
        menu.addSeparator()

    def change(self, **settings: Any) -> None:
        self._desk.edit(edits.change_settings, replace(self._desk.state.settings, **settings))

    def set_live(self, live: bool) -> None:
        self._session.trainer.live = live
        if live:
            self._session.trainer.train()

    def open_settings(self) -> None:
        edit_settings(
            self._parent,
            self._desk.state.settings,
            lambda new: self._desk.edit(edits.change_settings, new),
            self.tune,
        )

    def tune(self) -> None:
        lesson = self._session.trainer.lesson()

        def job() -> Settings:
            from milstudio.studio.assessment import tuned_settings

            return tuned_settings(lesson)

        def apply(best: Settings) -> None:
            self.change(sharpness=best.sharpness, sparsity=best.sparsity)
            same = "The settings were already the best: " if best == lesson.settings else "Tuned: "
            self._desk.said.emit(f"{same}sharpness {best.sharpness:g}×, sparsity {best.sparsity:g}×.")

        self._desk.run("Tuning", job, apply)

    def use_classic(self) -> None:
        self.change(features=replace(self._desk.state.settings.features, kind="classic"))

    def download(self) -> None:
        def job() -> WeightsError | None:
            try:
                download_weights()
            except WeightsError as error:
                return error
            return None

        self._desk.run(DOWNLOADING, job, self._on_downloaded)

    def choose_weights(self) -> None:
        if not (folder := pick_folder(self._parent, "The folder with dinov2-small's model.safetensors")):
            return

        def use(_: None) -> None:
            preferences().setValue("weights", str(folder))
            self._session.source.weights = folder
            self._session.start()

        self._desk.run("Checking the weights", lambda: check_weights(find_weights(folder) or Path()), use)

    def _on_downloaded(self, error: WeightsError | None) -> None:
        if error is None:
            self._session.source.weights = None
            self._session.start()
            return
        self.use_classic()
        advice = (
            "This project now uses classic features, which need more labels. Model > Settings switches back."
        )
        message_box(self._parent, f"{sentence(str(error))}\n\n{advice}").open()
