"""Labels and models in, results and models out."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QMenu, QWidget

from milstudio.export import folders as exports
from milstudio.export.paths import check_target
from milstudio.export.rows import Result, results
from milstudio.files.places import is_samples
from milstudio.gui.common.dialogs import ask, message_box, pick_file, pick_folder, pick_target
from milstudio.gui.common.text import counted
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.common.widgets import action
from milstudio.models import examples as models
from milstudio.models.dataset import Dataset
from milstudio.project import edits
from milstudio.project.label_import import import_table
from milstudio.project.state import Change

Export = Callable[[list[Result], Dataset], exports.Tally]


class Transfers(QObject):
    def __init__(self, shared: ViewState, parent: QWidget) -> None:
        super().__init__(parent)
        self._shared, self._parent, self._store = shared, parent, shared.session.store

    def export_menu(self) -> QMenu:
        menu = QMenu("&Export", self._parent)
        for text, run in (
            ("&Table (CSV)…", self.export_table),
            ("&Copies in class folders…", self.export_folders),
            ("&Keywords in XMP sidecars…", self.export_sidecars),
            ("Saliency &masks…", self.export_masks),
        ):
            menu.addAction(action(menu, text, run))
        return menu

    def take_subfolders(self) -> None:
        if edits.subfolder_names(self._shared.state):
            self._shared.edit(edits.label_from_subfolders)
        else:
            self._shared.said.emit("No unlabelled photo is in a subfolder.")

    def import_labels(self) -> None:
        if not (table := pick_file(self._parent, "Import labels", "Tables (*.csv *.tsv *.txt)")):
            return
        state = self._shared.state.copy()

        def apply(found: tuple[Change, tuple[str, ...]]) -> None:
            change, problems = found
            now = self._shared.state
            if (now.classes, now.settings, now.photos.keys()) != (
                state.classes,
                state.settings,
                state.photos.keys(),
            ):
                message_box(
                    self._parent, "The project changed while the table was read. Please import it again."
                ).open()
                return
            self._shared.session.do(change)
            self._tell(f"Labelled {counted(len(change.labels), 'photo')}.", problems, "left out")

        self._shared.run("Importing labels", lambda: import_table(state, table), apply)

    def export_table(self) -> None:
        if path := pick_target(self._parent, "Export a table", "labels.csv"):
            self._export(
                path, lambda rows, dataset: exports.export_table(path, rows, dataset.state, overwrite=True)
            )

    def export_folders(self) -> None:
        def copy(target: Path, overwrite: bool) -> Export:
            return lambda rows, dataset: exports.export_folders(
                target, self._store.root, rows, dataset.state, overwrite=overwrite
            )

        self._export_into("Copy the photos into class folders under", copy)

    def export_masks(self) -> None:
        def draw(target: Path, overwrite: bool) -> Export:
            def run(rows: list[Result], dataset: Dataset) -> exports.Tally:
                from milstudio.export.maps import export_masks

                return export_masks(target, self._store, rows, dataset, overwrite=overwrite)

            return run

        self._export_into("Write the masks under", draw)

    def export_sidecars(self) -> None:
        if is_samples(self._store.root):
            text = "Sidecars go beside the photos, and the samples are part of the installed app. Try a copy."
            message_box(self._parent, text).open()
            return

        def write(short: bool) -> None:
            root = self._store.root
            self._export(root, lambda rows, _: exports.export_sidecars(root, rows, short=short))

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
            dataset = self._shared.session.trainer.dataset()

            def save() -> None:
                check_target(path, overwrite=True)
                models.save_model(path, dataset, self._store)

            saved = f"Saved the model with {counted(len(dataset.examples), 'example')} to {path}"
            self._shared.run("Saving the model", save, lambda _: self._shared.said.emit(saved))

    def open_model(self) -> None:
        if not (path := pick_file(self._parent, "Sort this folder with a model", "Models (*.mil)")):
            return

        def load() -> models.LoadedModel:
            model = models.load_model(path, self._store)
            models.cache_examples(model, self._store)
            return model

        def borrow(model: models.LoadedModel) -> None:
            if self._shared.edit(models.borrow, model):
                self._shared.said.emit(
                    f"Learning from the model's {counted(len(model.analyses), 'example')} "
                    "and from your labels."
                )

        self._shared.run("Opening the model", load, borrow)

    def _export_into(self, title: str, make: Callable[[Path, bool], Export]) -> None:
        if not (target := pick_folder(self._parent, title)):
            return
        if target.is_dir() and any(target.iterdir()):
            answers = {
                "Keep them": lambda: self._export(target, make(target, False)),
                "Replace them": lambda: self._export(target, make(target, True)),
            }
            ask(
                self._parent, f"{target} is not empty. What should happen to files of the same name?", answers
            )
        else:
            self._export(target, make(target, False))

    def _export(self, target: Path, export: Export) -> None:
        session = self._shared.session
        dataset, skipped = session.trainer.dataset(), set(session.indexer.skipped)
        # Predictions on show may lag behind the labels; an export must not.
        current = (
            None
            if session.trainer.stale or session.trainer.sorting_lane.busy
            else session.trainer.predictions.copy()
        )
        done, total = session.indexer.progress
        note = (
            f" {counted(total - done, 'photo')} had not been indexed and got no prediction."
            if done < total
            else ""
        )

        def job() -> exports.Tally:
            from milstudio.models.prediction_cache import predict_dataset

            return export(
                results(dataset.state, predict_dataset(dataset) if current is None else current, skipped),
                dataset,
            )

        self._shared.run(
            "Exporting",
            job,
            lambda tally: self._tell(f"Exported {tally} to {target}.{note}", tally.problems, "not written"),
        )

    def _tell(self, text: str, problems: Sequence[str], fate: str) -> None:
        self._shared.said.emit(text)
        if problems:
            message_box(
                self._parent,
                f"{text}\n{len(problems):,} {fate}, such as:\n{problems[0]}",
                "\n".join(problems[:2000]),
            ).open()
