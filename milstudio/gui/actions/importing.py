"""Bring labels and models into the project."""

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from milstudio.errors import NotDownloadedError
from milstudio.files import counted
from milstudio.gui.actions.import_preview import FolderPreview, TablePreview
from milstudio.gui.common.dialogs import ask, pick_file
from milstudio.gui.common.view_state import ViewState
from milstudio.live import Task
from milstudio.models import Dataset, borrow, cache_examples, read_model, restore_examples
from milstudio.project import ObjectFile, import_objects, read_objects


class Importing(QObject):
    """The commands that import labels, objects and model files into the open project."""

    def __init__(self, shared: ViewState, parent: QWidget) -> None:
        super().__init__(parent)
        self._shared, self._parent, self._session = shared, parent, shared.session

    def take_subfolders(self) -> None:
        """Offer to label the unlabelled photos by the names of their subfolders, with a preview."""
        state = self._shared.state
        if any("/" in photo.path and photo.id not in state.labels for photo in state.own_photos()):
            FolderPreview(self._shared, self._parent).show()
        else:
            self._shared.said.emit("No unlabelled photo is in a subfolder.")

    def import_labels(self) -> None:
        """Ask for a file of labels, and open the preview from which they are imported."""
        if table := pick_file(
            self._parent,
            "Import labels",
            "Labels (*.csv *.tsv *.txt *.xlsx *.xlsm *.json *.xml *.yaml *.xmp)",
        ):
            TablePreview(self._shared, self._parent, table).show()

    def import_objects(self) -> None:
        """Ask for a file of objects and import it, asking again before any photo's objects are replaced.

        Any file of a VOC or YOLO folder stands for the whole folder.
        """
        kinds = "Objects (*.csv *.tsv *.xlsx *.json *.xml *.txt *.yaml)"
        if not (path := pick_file(self._parent, "Import objects", kinds)):
            return
        state, store = self._shared.state.copy(), self._session.store

        def take(file: ObjectFile) -> None:
            if self._shared.edit(import_objects, file):
                self._shared.tell(self._parent, f"Imported {file.summary()}.", file.problems, "left out")

        def confirm(file: ObjectFile) -> None:
            if own := len((file.objects.keys() - file.unchecked.keys()) & self._shared.state.objects.keys()):
                text = f"{counted(own, 'photo')} of this file's have objects already. Replace those?"
                ask(self._parent, text, {"Replace them": lambda: take(file)})
            else:
                take(file)

        self._session.run(
            Task("Reading the objects"), lambda: read_objects(path, state, store.root, store.size), confirm
        )

    def open_model(self) -> None:
        """Ask for a model file, and add its classes and examples to the project."""
        if not (path := pick_file(self._parent, "Sort this folder with a model", "Models (*.mil)")):
            return
        store = self._session.store

        def load() -> Dataset:
            saved = read_model(path)
            try:
                model = restore_examples(saved, store)
            except NotDownloadedError:  # the project takes them, and asks for the weights as it indexes
                return restore_examples(saved, store, offline=True)
            cache_examples(model, store)
            return model

        def add(model: Dataset) -> None:
            if self._shared.edit(borrow, model):
                examples = counted(len(model.examples), "example")
                self._shared.said.emit(f"Learning from the model's {examples} and from your labels.")

        self._session.run(Task("Opening the model"), load, add)
