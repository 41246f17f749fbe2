"""Save what a panel shows, as a picture or a table."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QBuffer
from PySide6.QtGui import QImage, QImageWriter
from PySide6.QtWidgets import QWidget

from milstudio.errors import InputError
from milstudio.gui.desk import Desk
from milstudio.gui.dialogs import pick_target
from milstudio.storage.atomic import write_atomically
from milstudio.studio.exports import write_table
from milstudio.studio.targets import check_target


def save_image(desk: Desk, parent: QWidget, image: QImage, name: str) -> None:
    root = desk.session.source.root

    def write(path: Path) -> None:
        if path.exists() and path.resolve().is_relative_to(root):
            raise InputError(f"{path} is among the photos, and photos are never overwritten")
        buffer = QBuffer()
        QImageWriter(buffer, b"png").write(image)
        write_atomically(path, bytes(buffer.data().data()))

    _save(desk, parent, "picture", name, write)


def save_table(desk: Desk, parent: QWidget, text: str, name: str) -> None:
    def write(path: Path) -> None:
        check_target(path, overwrite=True)
        write_table(path, text)

    _save(desk, parent, "table", name, write)


def _save(desk: Desk, parent: QWidget, kind: str, name: str, write: Callable[[Path], None]) -> None:
    if path := pick_target(parent, f"Save a {kind}", name):
        desk.run(f"Saving the {kind}", lambda: write(path), lambda _: desk.said.emit(f"Saved {path}"))
