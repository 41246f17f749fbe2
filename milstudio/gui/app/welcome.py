"""The page that shows while no folder is open."""

import functools
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QApplication, QLabel, QWidget

from milstudio.demo import DEMOS
from milstudio.files import printable
from milstudio.gui.common.preferences import recent_folders
from milstudio.gui.common.widgets import STRETCH, button, clear, column, label, panel, row


class Welcome(QWidget):
    """The start page, with buttons to open a folder, a demo or a recent folder."""

    browse = Signal()
    demo = Signal(object)
    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        logo = QLabel()
        logo.setPixmap(QApplication.windowIcon().pixmap(72, 72))
        self._recent, self._note = column(spacing=0), label(role="muted", wrap=True)
        card = panel(
            column(
                row(
                    logo,
                    column(
                        label("MIL Studio", scale=2.2),
                        label("Label a few photos. It sorts the rest, and shows why.", "muted"),
                        spacing=0,
                    ),
                    STRETCH,
                    spacing=16,
                ),
                row(button("Open a folder of photos…", self.browse.emit, primary=True), STRETCH),
                self._note,
                row(
                    *(
                        button(
                            f"Try the {demo.title.lower()}",
                            functools.partial(self.demo.emit, demo),
                            demo.about,
                        )
                        for demo in DEMOS.values()
                    ),
                    STRETCH,
                ),
                self._recent,
                spacing=18,
                margin=32,
            ),
            "card",
        )
        card.setFixedWidth(max(640, card.sizeHint().width()))
        self.setLayout(column(STRETCH, row(STRETCH, card, STRETCH), STRETCH, STRETCH))
        self.refresh()

    def refresh(self, opening: Path | None = None) -> None:
        """List the recent folders anew, and name the folder that is `opening`, if there is one."""
        idle = "Or drop a folder here. Your photos are never changed, and stay on this computer."
        self._note.setText(f"Opening {printable(str(opening))}…" if opening else idle)
        clear(self._recent)
        for place, folder in enumerate(recent_folders()):
            if place == 0:
                self._recent.addWidget(label("Recent", "heading"))
            text = self.fontMetrics().elidedText(printable(str(folder)), Qt.TextElideMode.ElideMiddle, 470)
            self._recent.addWidget(button(text, functools.partial(self.chosen.emit, folder), flat=True))
