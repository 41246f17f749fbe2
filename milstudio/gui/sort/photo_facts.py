"""The open photo's name, time and size, and the ways to its file."""

import sys
from pathlib import Path

from PySide6.QtCore import QProcess, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QGuiApplication
from PySide6.QtWidgets import QMenu, QSizePolicy, QWidget

from milstudio.files import printable
from milstudio.gui.common.text import file_size, tooltip
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.common.widgets import action, button, label, row

_NAME_WIDTH = 110  # pixels that the file's name keeps


class PhotoFacts(QWidget):
    """A line with the open photo's path, time and size, and a menu to reveal its file or copy the path."""

    def __init__(self, shared: ViewState) -> None:
        super().__init__()
        self._shared, self._path, self._facts = shared, "", list[str]()
        self.text, more = label(), button("⋯", tip="Show in folder, or copy the path", flat=True)
        self.text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.commands = [
            action(self, "Show in folder", self._reveal),
            action(self, "Copy path", self._copy, "Ctrl+Shift+C"),
        ]
        more.setMenu(menu := QMenu(self))
        menu.addActions(self.commands)
        layout = row(self.text, more)
        layout.setStretch(0, 1)
        self.setLayout(layout)

    def show_facts(self, size: tuple[int, int] | None) -> None:
        """Show the facts of the open photo. `size` is its width and height in pixels, if they are known."""
        self._path, self._facts = "", []
        if photo := self._shared.state.photos.get(self._shared.photo or 0):
            facts = [
                self._shared.state.survey.time_text(photo)[:19].replace("T", " "),
                f"{size[0]} × {size[1]}" if size else "",
            ]
            facts = [] if photo.borrowed else [*facts, file_size(photo.size)]
            self._path, self._facts = printable(photo.path), [f"  ·  {fact}" for fact in facts if fact]
        self.text.setToolTip(tooltip(self._path + "".join(self._facts)))
        self._fit()

    def resizeEvent(self, event: object) -> None:
        self._fit()

    def _fit(self) -> None:
        """Leave out the last facts, and then the start of the path, until the line fits."""
        metrics, facts = self.fontMetrics(), list(self._facts)
        least = min(metrics.horizontalAdvance(self._path) + 4, _NAME_WIDTH)
        while (room := self.text.width() - metrics.horizontalAdvance("".join(facts))) < least and facts:
            facts.pop()
        self.text.setText(
            metrics.elidedText(self._path, Qt.TextElideMode.ElideLeft, room - 2) + "".join(facts)
        )

    def _file(self) -> Path | None:
        photo = self._shared.state.photos.get(self._shared.photo or 0)
        if photo is None or photo.borrowed:
            self._shared.said.emit("Open a photo of this folder first.")
            return None
        return self._shared.session.store.root / photo.path

    def _copy(self) -> None:
        if path := self._file():
            QGuiApplication.clipboard().setText(str(path))
            self._shared.said.emit(f"Copied {printable(str(path))}")

    def _reveal(self) -> None:
        """Open the photo's folder in the file manager. Windows and macOS also select the file."""
        if path := self._file():
            if command := {"win32": ["explorer", "/select,"], "darwin": ["open", "-R"]}.get(sys.platform):
                QProcess.startDetached(command[0], [*command[1:], str(path)])
            elif not QDesktopServices.openUrl(QUrl.fromLocalFile(path.parent)):
                self._shared.said.emit(f"No file manager could open {printable(str(path.parent))}")
