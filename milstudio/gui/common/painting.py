"""Drawing that several panels share."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import (
    QBrush,
    QColor,
    QIcon,
    QImage,
    QPainter,
    QPen,
    QPixmap,
    QTransform,
)

from milstudio.arrays import Pixels
from milstudio.gui.common.theme import colours, ink_on

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
CENTRE = Qt.AlignmentFlag.AlignCenter
_Format = QImage.Format
SMOOTH = QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform


def draw_box(
    painter: QPainter,
    box: QRectF,
    fill: str | QColor | None,
    edge: str | None = None,
    width: float = 1.5,
    radius: float = 5,
) -> None:
    """Draw a rounded rectangle. A `fill` or an `edge` colour of None leaves that part out."""
    painter.setBrush(Qt.BrushStyle.NoBrush if fill is None else QColor(fill))
    painter.setPen(Qt.PenStyle.NoPen if edge is None else QPen(QColor(edge), width))
    painter.drawRoundedRect(box, radius, radius)


def draw_text(
    painter: QPainter, box: QRectF, text: str, colour: str | QColor, align: Qt.AlignmentFlag = LEFT
) -> None:
    """Draw one line of text in a box, cut short with an ellipsis if it does not fit."""
    painter.setPen(QColor(colour))
    painter.drawText(
        box, align, painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(box.width()))
    )


def draw_chip(painter: QPainter, box: QRectF, text: str, fill: str, align: Qt.AlignmentFlag = CENTRE) -> None:
    """Draw a chip: a filled, rounded box with a text in black or white, whichever reads better."""
    draw_box(painter, box, fill)
    draw_text(painter, box if align == CENTRE else box.adjusted(6, 0, -4, 0), text, ink_on(fill), align)


def draw_photo(painter: QPainter, box: QRectF, image: QImage | None, *, crop: float = 1.3) -> None:
    """Draw a photo in a box with rounded corners, or a blank box if there is no image.

    The photo fills the box if that takes no more than `crop` times the size at which it fits. Otherwise it is
    shown whole.
    """
    if image is None:
        draw_box(painter, box, colours().raised)
        return
    across, down = box.width() / image.width(), box.height() / image.height()
    scale = max(across, down)
    if scale > crop * min(across, down):
        draw_box(painter, box, colours().raised)
        scale = min(across, down)
    whole = centred(QSizeF(image.size()) * scale, box.center())
    brush = QBrush(image)
    brush.setTransform(QTransform(scale, 0, 0, scale, whole.x(), whole.y()))
    painter.setBrush(brush)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.drawRoundedRect(whole.intersected(box), 5, 5)


def centred(size: QSizeF, centre: QPointF) -> QRectF:
    return QRectF(centre - QPointF(size.width(), size.height()) / 2, size)


def to_image(pixels: Pixels) -> QImage:
    """Copy RGB or RGBA pixels, (height, width, 3 or 4), into an image that Qt draws quickly."""
    pixels = np.ascontiguousarray(pixels)
    height, width, channels = pixels.shape
    given, shown = (
        (_Format.Format_RGB888, _Format.Format_RGB32)
        if channels == 3
        else (_Format.Format_RGBA8888, _Format.Format_ARGB32_Premultiplied)
    )
    return QImage(pixels.data, width, height, channels * width, given).convertToFormat(shown)


def swatch(colour: str) -> QIcon:
    """Make an icon that is a rounded square of one colour."""
    pixmap = QPixmap(28, 28)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colour))
        painter.drawRoundedRect(3, 3, 22, 22, 6, 6)
    return QIcon(pixmap)
