"""Take results and models out of the project."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QMenu, QWidget

from milstudio.export import (
    Results,
    Tally,
    check_target,
    export_folders,
    export_masks,
    export_sidecars,
    export_table,
)
from milstudio.files import counted, is_samples
from milstudio.gui.common.dialogs import ask, message_box, pick_folder, pick_target
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.common.widgets import action
from milstudio.live import Task
from milstudio.models import save_model


class Exporting(QObject):
    def __init__(self, shared: ViewState, parent: QWidget) -> None:
        super().__init__(parent)
        self._shared, self._parent, self._session = shared, parent, shared.session

    def menu(self) -> QMenu:
        menu = QMenu("&Export", self._parent)
        for text, run in (
            ("&Table (CSV)…", self.export_table),
            ("&Copies in class folders…", self.export_folders),
            ("&Keywords in XMP sidecars…", self.export_sidecars),
            ("Saliency &masks…", self.export_masks),
        ):
            menu.addAction(action(menu, text, run))
        return menu

    def export_table(self) -> None:
        if path := pick_target(self._parent, "Export a table", "labels.csv"):
            self._export(path, lambda results: export_table(results, path, overwrite=True))

    def export_folders(self) -> None:
        self._export_into("Copy the photos into class folders under", export_folders)

    def export_masks(self) -> None:
        self._export_into("Write the masks under", export_masks)

    def export_sidecars(self) -> None:
        if is_samples(self._session.store.root):
            text = "Sidecars go beside the photos, and the samples are part of the installed app. Try a copy."
            message_box(self._parent, text).open()
            return

        def write(short: bool) -> None:
            self._export(self._session.store.root, lambda results: export_sidecars(results, short=short))

        text = (
            "Labels and sure predictions become keywords in a sidecar beside each photo. "
            "Sidecars that exist keep all they hold."
        )
        ask(
            self._parent,
            text,
            {"For digiKam or darktable": lambda: write(False), "For Lightroom": lambda: write(True)},
        )

    def save_model(self) -> None:
        if path := pick_target(self._parent, "Save the model", "model.mil"):
            dataset = self._session.folder.dataset()

            def save() -> str:
                check_target(path, overwrite=True)
                save_model(path, dataset, self._session.store)
                return f"Saved the model with {counted(len(dataset.examples), 'example')} to {path}"

            self._session.run(Task("Saving the model", writes=True), save, self._shared.said.emit)

    def _export_into(self, title: str, export: Callable[..., Tally]) -> None:
        if not (target := pick_folder(self._parent, title)):
            return

        def write(overwrite: bool) -> None:
            self._export(target, lambda results: export(results, target, overwrite=overwrite))

        if target.is_dir() and any(target.iterdir()):
            question = f"{target} is not empty. What should happen to files of the same name?"
            ask(
                self._parent,
                question,
                {"Keep them": lambda: write(False), "Replace them": lambda: write(True)},
            )
        else:
            write(False)

    def _export(self, target: Path, write: Callable[[Results], Tally]) -> None:
        done, total = self._session.indexer.progress
        note = (
            f" {counted(total - done, 'photo')} had not been indexed and got no prediction."
            if done < total
            else ""
        )

        def report(tally: Tally) -> None:
            self._shared.tell(
                self._parent, f"Exported {tally} to {target}.{note}", tally.problems, "not written"
            )

        self._session.export(write, report)
