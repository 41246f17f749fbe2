"""Take results and models out of the project."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from milstudio.export import BURSTS, CAMTRAP_DP, TABLE, YOLO, Tally, Target, earlier_files
from milstudio.files import counted, is_samples, printable
from milstudio.gui.actions.export_dialog import Choice, ExportDialog
from milstudio.gui.common.dialogs import ask, message_box, pick_folder, pick_target
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.survey.sites_dialog import SitesDialog
from milstudio.live import Job


class Exporting(QObject):
    """The commands that export results and save the model. `selected` returns the grid's selection."""

    def __init__(self, shared: ViewState, selected: Callable[[], list[int]], parent: QWidget) -> None:
        super().__init__(parent)
        self._shared, self._parent, self._session = shared, parent, shared.session
        self._selected = selected

    def open_dialog(self) -> None:
        ExportDialog(self._shared, self._selected(), self._parent, self._ask_target)

    def export_table(self) -> None:
        """Ask for a file, and export the table of all photos to it without the export dialog."""
        self._ask_target(Choice(TABLE))

    def save_model(self) -> None:
        if path := pick_target(self._parent, "Save the model", "model.mil"):
            self._session.save_model(
                path, lambda saved: self._shared.said.emit(f"Saved {path}: {saved.contents}.")
            )

    def _ask_target(self, choice: Choice) -> None:
        kind, root = choice.kind, self._session.store.root
        if kind.target is Target.FILE:
            if path := pick_target(self._parent, kind.title, kind.file_name):
                self._export(choice, path, overwrite=True)
        elif kind is CAMTRAP_DP and not self._knows_sites():
            SitesDialog(self._shared, self._parent, lambda: self._ask_folder(choice))
        elif kind.target is Target.FOLDER:
            self._ask_folder(choice)
        elif is_samples(root):
            text = "Sidecars go beside the photos, and the samples are part of the installed app. Try a copy."
            message_box(self._parent, text).open()
        else:
            self._export(choice, root, overwrite=False)

    def _knows_sites(self) -> bool:
        """Return whether there are sites, all with the coordinates and time zone that Camtrap DP needs."""
        names, sites = self._session.surveyor.sites, self._session.state.survey.sites
        return bool(names) and all(name in sites and sites[name].is_placed for name in names)

    def _ask_folder(self, choice: Choice) -> None:
        if folder := pick_folder(self._parent, choice.kind.title):
            self._export_into(choice, folder)

    def _export_into(self, choice: Choice, target: Path) -> None:
        """Export into a folder, asking first if it holds an earlier export.

        Only what an earlier export wrote is ever replaced. For a YOLO dataset or a Camtrap DP package,
        `overwrite` allows no more than that.
        """
        state = self._session.state.copy()

        def export() -> None:
            self._export(choice, target, overwrite=choice.kind in (YOLO, CAMTRAP_DP))

        def confirm(count: int) -> None:
            if count:
                text = (
                    f"{printable(str(target))} holds an earlier export of {counted(count, 'file')}. "
                    "Replace it?\n\nIts files that are out of date are removed. "
                    "Files that you added or changed there stay."
                )
                ask(self._parent, text, {"Replace it": export})
            else:
                export()

        self._session.scheduler.compute(
            Job.PREVIEW, lambda: earlier_files(choice.kind, target, state), confirm
        )

    def _export(self, choice: Choice, target: Path, *, overwrite: bool) -> None:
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

        options = replace(choice.options, overwrite=overwrite)
        self._session.start_export(
            lambda results: choice.kind.write(
                results.leaving_out(choice.left_out).choose(choice.only, choice.photos).checked(),
                target,
                options,
            ),
            report,
            reads_photos=choice.kind not in (TABLE, BURSTS),
        )
