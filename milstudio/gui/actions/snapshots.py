"""Save what a panel shows, as a picture or a table."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QBuffer
from PySide6.QtGui import QImage, QImageWriter
from PySide6.QtWidgets import QWidget

from milstudio.errors import InputError
from milstudio.export import check_target, write_table
from milstudio.files import write_atomically
from milstudio.gui.common.dialogs import pick_target
from milstudio.gui.common.view_state import ViewState
from milstudio.live import Task


def save_image(shared: ViewState, parent: QWidget, image: QImage, name: str) -> None:
    """Ask where to save an image, and write it as PNG in the background. `name` is the suggested name.

    An existing file in the photos' folder is never replaced.
    """
    root = shared.session.store.root

    def write(path: Path) -> None:
        if path.exists() and path.resolve().is_relative_to(root):
            raise InputError(f"{path} is among the photos, and photos are never overwritten")
        buffer = QBuffer()
        QImageWriter(buffer, b"png").write(image)
        write_atomically(path, bytes(buffer.data().data()))

    _save(shared, parent, "picture", name, write)


def save_table(shared: ViewState, parent: QWidget, text: str, name: str) -> None:
    """Ask where to save a table's text, and write it in the background. `name` is the suggested name."""

    def write(path: Path) -> None:
        check_target(path, overwrite=True)
        write_table(path, text)

    _save(shared, parent, "table", name, write)


def _save(shared: ViewState, parent: QWidget, kind: str, name: str, write: Callable[[Path], None]) -> None:
    if path := pick_target(parent, f"Save a {kind}", name):
        shared.session.run(
            Task(f"Saving the {kind}", writes=True),
            lambda: write(path),
            lambda _: shared.said.emit(f"Saved {path}"),
        )
