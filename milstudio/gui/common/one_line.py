"""A line of text that takes the room that it is given, and never widens its panel."""

from PySide6.QtCore import QEvent, QRectF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QLabel, QSizePolicy

from milstudio.gui.common.painting import draw_text
from milstudio.gui.common.text import tooltip


class OneLine(QLabel):
    """A one-line label for text of any length, such as text with the user's class names in it.

    Text that does not fit ends in an ellipsis, and is then shown in full as the tooltip.
    """

    def __init__(self, role: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.about = ""  # if set, this is the tooltip, whether or not the text fits

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip:
            self.setToolTip(tooltip(self.about or self.text() * (self.sizeHint().width() > self.width())))
        return super().event(event)

    def paintEvent(self, event: object) -> None:
        with QPainter(self) as painter:
            draw_text(painter, QRectF(self.contentsRect()), self.text(), self.palette().windowText().color())
