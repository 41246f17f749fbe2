"""Add a class to a lecture from files, the clipboard or the camera, or classify one outside picture."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from PySide6.QtCore import QMimeData, QObject, Signal
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QFileDialog, QLineEdit, QWidget

from milstudio.arrays import Pixels
from milstudio.demo import Guest, read_guests
from milstudio.errors import WeightsError, returning
from milstudio.files import counted, printable
from milstudio.gui.actions.networks import Networks
from milstudio.gui.common.dialogs import ask, dialog
from milstudio.gui.common.view_state import ViewState
from milstudio.gui.common.widgets import button, column, label, row
from milstudio.live import Additions, Task

Sources = Sequence[Path | Pixels]


class Adding(QObject):
    """The commands that bring outside pictures into a lecture: the dialog "Add a class", paste and drop."""

    wants_camera = Signal(str)  # to record the class of this name
    wants_verdict = Signal(object)  # a `Guest` that has been analysed, and is to be classified

    def __init__(self, shared: ViewState, additions: Additions, networks: Networks, parent: QWidget) -> None:
        super().__init__(parent)
        self._shared, self._additions, self._networks, self._parent = shared, additions, networks, parent
        additions.lacks_weights.connect(self.ask_for_weights)

    def ask(self, sources: Sources = ()) -> None:
        """Open the dialog that asks for a class's name and pictures, with `sources` already chosen."""
        chosen, name, count = (
            list(sources),
            QLineEdit(placeholderText="Name: a new class, or one to add to"),
            label(),
        )

        def add(more: Sources) -> None:
            chosen.extend(more)
            count.setText(f"{counted(len(chosen), 'picture')} so far." if chosen else "No pictures yet.")

        def leave(then: Callable[[], object]) -> None:
            asking.reject()
            then()

        ways = [
            button(
                "Choose photos…",
                lambda: add([Path(n) for n in QFileDialog.getOpenFileNames(asking, "Photos")[0]]),
            ),
            button("Paste", lambda: add(pasted(QGuiApplication.clipboard().mimeData()))),
            button("Use the camera", lambda: leave(lambda: self.wants_camera.emit(name.text()))),
        ]
        if len(sources) == 1:
            ways.append(button("Only classify it", lambda: leave(lambda: self.classify(sources[0]))))
        for way in ways:
            way.setAutoDefault(False)
        asking = dialog(self._parent, "Add a class", column(name, row(*ways), count), "Teach")
        asking.accepted.connect(lambda: self._additions.add(name.text(), chosen))
        add(())
        asking.open()

    def paste(self) -> None:
        """Open the dialog "Add a class" with what the clipboard holds."""
        if sources := pasted(QGuiApplication.clipboard().mimeData()):
            self.ask(sources)
        else:
            self._shared.said.emit("The clipboard holds no picture and no file.")

    def drop(self, sources: Sources) -> None:
        """Classify one dropped picture. A folder or several files make a class, named after their folder."""
        first = next(iter(sources), None)
        if isinstance(first, Path) and (first.is_dir() or len(sources) > 1):
            self._additions.add(printable((first if first.is_dir() else first.parent).name), sources)
        elif first is not None:
            self.classify(first)

    def classify(self, source: Path | Pixels) -> None:
        """Analyse one picture as a task, without adding it to a class, and then emit `wants_verdict`."""
        state = cast.state if (cast := self._additions.lecture.cast) else self._shared.state
        store, settings = self._shared.session.store, state.settings.features

        work = returning(WeightsError, lambda: read_guests([source], store, settings)[0])

        def finish(found: Guest | WeightsError) -> None:
            self.ask_for_weights(found) if isinstance(found, WeightsError) else self.wants_verdict.emit(found)

        self._shared.session.run(Task("Reading the picture"), work, finish)

    def ask_for_weights(self, fault: WeightsError) -> None:
        """Say that new pictures need the network's weights, and offer ways to get them."""
        text, answers = self._networks.trouble(fault)
        ask(self._parent, f"New pictures have to be analysed. {text}", answers)


def pasted(data: QMimeData | None) -> Sources:
    """Return the local files in clipboard or drag data, else its picture. A link is never fetched."""
    if data is None:
        return []
    if files := [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]:
        return files
    if not data.hasImage() or (image := QImage(data.imageData())).isNull():
        return []
    image = image.convertToFormat(QImage.Format.Format_RGBX8888)
    return [
        np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), image.width(), 4)[..., :3].copy()
    ]
