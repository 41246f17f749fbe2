"""Ask the user something, or take the files that they name."""

from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QDropEvent, QIcon
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QLayout,
    QMessageBox,
    QWidget,
)

from milstudio.gui.common.widgets import column


def dialog(parent: QWidget, title: str, body: QLayout, accept: str | None) -> QDialog:
    """Make a dialog around `body`, for the caller to `open`. It deletes itself when it is closed.

    `accept` is the text of its OK button. With None, the dialog only informs, and has a Close button.
    """
    made = QDialog(parent)
    made.setWindowTitle(title)
    made.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    kinds = QDialogButtonBox.StandardButton
    buttons = QDialogButtonBox(kinds.Ok | kinds.Cancel if accept else kinds.Close)
    if accept:
        buttons.button(kinds.Ok).setText(accept)
        buttons.button(kinds.Ok).setProperty("primary", True)
    for answer in buttons.buttons():
        answer.setIcon(QIcon())
    buttons.accepted.connect(made.accept)
    buttons.rejected.connect(made.reject)
    made.setLayout(column(body, buttons, spacing=14, margin=16))
    return made


def message_box(parent: QWidget, text: str, details: str = "") -> QMessageBox:
    """Make a plain-text message box, for the caller to `open`. It deletes itself when it is closed."""
    box = QMessageBox(QMessageBox.Icon.NoIcon, "MIL Studio", "", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text.encode("utf-8", "backslashreplace").decode())
    box.setDetailedText(details)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return box


def ask(
    parent: QWidget, text: str, answers: Mapping[str, Callable[[], object]], refusal: str = "Cancel"
) -> None:
    """Open a question with a button for each answer, and return without waiting.

    `answers` maps each button's text to what it calls. One more button, `refusal`, does nothing.
    """
    box = message_box(parent, text)
    for answer, then in answers.items():
        box.addButton(answer, QMessageBox.ButtonRole.AcceptRole).clicked.connect(
            lambda _=False, then=then: then()
        )
    box.addButton(QMessageBox.StandardButton.Cancel).setText(refusal)
    box.open()


def pick_folder(parent: QWidget, title: str) -> Path | None:
    """Ask the user for a folder, and return None if they cancel.

    It avoids Qt's `getExistingDirectory`, which can return the parent of a path that was typed quickly.
    """
    asking = QFileDialog(parent, title)
    asking.setFileMode(QFileDialog.FileMode.Directory)
    asking.setOption(QFileDialog.Option.ShowDirsOnly)
    return _chosen_in(asking)


def pick_file(parent: QWidget, title: str, kinds: str) -> Path | None:
    """Ask the user for a file to open, and return None if they cancel. `kinds` is a Qt name filter."""
    name = QFileDialog.getOpenFileName(parent, title, "", f"{kinds};;All files (*)")[0]
    return Path(name) if name else None


def pick_target(parent: QWidget, title: str, name: str) -> Path | None:
    """Ask the user where to save a file, with `name` as the suggestion, and return None if they cancel.

    The dialog itself adds a missing extension, and asks before a file is replaced.
    """
    asking = QFileDialog(parent, title, name, f"*{Path(name).suffix}")
    asking.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    asking.setDefaultSuffix(Path(name).suffix)
    return _chosen_in(asking)


def _chosen_in(asking: QFileDialog) -> Path | None:
    chosen = asking.selectedFiles() if asking.exec() else []
    asking.deleteLater()
    return Path(chosen[-1]) if chosen else None


def dropped_paths(event: QDropEvent) -> list[Path]:
    return [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
