"""The large photo: a click or a drag selects, the wheel zooms, and a drag with another button pans."""

import enum
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QCursor,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPainterPathStroker,
    QPen,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QSizePolicy, QWidget

from milstudio.features import Spot
from milstudio.gui.common.painting import SMOOTH, centred, draw_box
from milstudio.gui.common.theme import colours
from milstudio.gui.sort.layers import Layers

_MOST_ZOOM = 16.0  # times the fitted size, or times the file's own if that is larger
_LEAST_DRAG = 6  # pixels; less is a click by an unsteady hand
_BRUSH = 14  # pixels of the screen across, so zooming in makes it finer
_AREA_MARGIN = 1.15


class Tool(enum.Enum):
    """What the left mouse button does on the canvas."""

    SELECT = enum.auto()  # a click selects a point, and a drag a box
    PLACE = enum.auto()  # as SELECT, but a double click is two clicks
    BRUSH = enum.auto()  # a drag paints, or with Shift erases


class Canvas(QWidget):
    """A widget that draws a photo with its `layers`, zooms and pans it, and reports clicks and drags."""

    hovered = Signal(float, float)  # the pointer's x and y as fractions of the photo, or -1 as it leaves
    selected = Signal(object)  # a `Spot`, or None
    stroked = Signal(object, bool)  # what the brush covered, as a path in a unit square, and if it erases
    rescaled = Signal()
    activated = Signal()  # the photo was double-clicked while not zoomed in

    def __init__(self) -> None:
        super().__init__()
        self.layers, self.text = Layers(), ""
        self.file_side = 0  # the long side of the photo's file, if it is known
        self._zoom, self._shift = 1.0, QPointF()
        self._grip: QPointF | None = None
        self._dragged = False
        self._band: Spot | None = None  # the box that is being drawn
        self._tool, self._stroke = Tool.SELECT, QPainterPath()
        self._area: Spot | None = None  # to keep in view until the user zooms
        self.pointer = -1.0, -1.0  # as last `hovered`
        self.hovered.connect(lambda *place: setattr(self, "pointer", place))
        self.setMouseTracking(True)
        self.setMinimumSize(300, 150)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def fit(self) -> None:
        """Zoom out to the whole photo."""
        self._zoom_to(1.0, QPointF())

    def set_tool(self, tool: Tool) -> None:
        self._tool = tool
        self.setCursor(Qt.CursorShape.ArrowCursor if tool is Tool.SELECT else Qt.CursorShape.CrossCursor)
        self.update()

    def show_area(self, area: Spot) -> None:
        """Zoom to an area of the photo, and keep it in view until the user zooms or pans."""
        self._area = area
        self.update()
        self.rescaled.emit()

    def visible_area(self) -> Spot:
        """Return the part of the photo that is on screen."""
        box = self.photo_box()
        if QRectF(self.rect()).adjusted(-1, -1, 1, 1).contains(box):
            return Spot(0.5, 0.5, 1.0, 1.0)
        return Spot.between(
            *self._fractions(QPointF()), *self._fractions(QPointF(self.width(), self.height()))
        )

    def toggle_zoom(self) -> None:
        """Switch between the whole photo and the file's own pixels, around the pointer if it is here.

        A photo whose own pixels are hardly larger than the fitted size is doubled instead.
        """
        pointer = QPointF(self.mapFromGlobal(QCursor.pos()))
        anchor = pointer - QRectF(self.rect()).center() if self.underMouse() else QPointF()
        own = self._own_zoom()
        self._zoom_to(1.0 if self._zoom > 1 else own if own > 1.2 else 2.0, anchor)

    def shown_side(self) -> float:
        """Return the length of the photo's long side as it is shown, in the screen's pixels."""
        box = self.photo_box()
        return max(box.width(), box.height()) * self.devicePixelRatioF()

    def photo_box(self) -> QRectF:
        """Return the rectangle of the whole photo in the widget. Zoomed in, it reaches past the edges."""
        if self.layers.picture is None:
            return QRectF(self.rect())
        size = QSizeF(self.layers.picture.size()).scaled(
            QSizeF(self.size()), Qt.AspectRatioMode.KeepAspectRatio
        )
        if area := self._area:
            fits = min(self.width() / size.width() / area.width, self.height() / size.height() / area.height)
            self._zoom = max(fits / _AREA_MARGIN, 1.0)
            self._shift = QPointF((0.5 - area.x) * size.width(), (0.5 - area.y) * size.height()) * self._zoom
        size *= self._zoom
        across, down = max(size.width() - self.width(), 0) / 2, max(size.height() - self.height(), 0) / 2
        self._shift = QPointF(
            max(-across, min(self._shift.x(), across)), max(-down, min(self._shift.y(), down))
        )
        return centred(size, QRectF(self.rect()).center() + self._shift)

    def paintEvent(self, event: object) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(SMOOTH)
            draw_box(painter, QRectF(self.rect()), colours().raised, radius=6)
            layers = (
                replace(self.layers, selection=self._band, selection_outline=())
                if self._band
                else self.layers
            )
            layers.draw(painter, self.photo_box())
            if self._tool is Tool.BRUSH:
                self._draw_brush(painter)
            if self.layers.picture is None:
                painter.setPen(colours().muted)
                painter.drawText(
                    self.rect(), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.text
                )

    def wheelEvent(self, event: QWheelEvent) -> None:
        zoom = min(self._zoom * 1.0018 ** event.angleDelta().y(), _MOST_ZOOM * max(self._own_zoom(), 1))
        self._zoom_to(max(zoom, 1.0), event.position() - QRectF(self.rect()).center())

    def resizeEvent(self, event: object) -> None:
        self.rescaled.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._grip, self._dragged = event.position(), False
        if self._tool is Tool.BRUSH and event.button() == Qt.MouseButton.LeftButton and self.layers.picture:
            self._stroke = QPainterPath(event.position())
            self._stroke.lineTo(event.position() + QPointF(0.01, 0))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._grip is None:
            self.hovered.emit(*self._fractions(event.position()))
            if self._tool is Tool.BRUSH:
                self.update()
        elif not self._stroke.isEmpty():
            self._stroke.lineTo(event.position())
            self.update()
        elif self._dragged or (event.position() - self._grip).manhattanLength() > _LEAST_DRAG:
            self._dragged = True
            if event.buttons() == Qt.MouseButton.LeftButton and not event.modifiers():
                self._band = self._box(self._grip, event.position())
            else:
                self._shift += event.position() - self._grip
                self._grip, self._band, self._area = event.position(), None, None
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        band, clicked = self._band, self._grip is not None and not self._dragged
        self._grip = self._band = None
        if not self._stroke.isEmpty():
            box, covered, self._stroke = self.photo_box(), self._covered(), QPainterPath()
            place = QTransform(box.width(), 0, 0, box.height(), box.x(), box.y()).inverted()[0]
            self.stroked.emit(place.map(covered), bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))
            self.update()
        elif band:
            self.selected.emit(band if band.width and band.height else None)
        elif clicked and event.button() == Qt.MouseButton.LeftButton:
            inside = self.photo_box().contains(event.position())
            self.selected.emit(Spot(*self._fractions(event.position())) if inside else None)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._tool is not Tool.SELECT:
            self.mousePressEvent(event)
            return
        self.selected.emit(None)
        if self._zoom > 1:
            self.fit()
        else:
            self.activated.emit()

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit(-1.0, -1.0)

    def _covered(self) -> QPainterPath:
        """Return the shape that the brush's present stroke covers, in the widget's pixels."""
        round_ = Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin
        return QPainterPathStroker(QPen(QColor(), _BRUSH, *round_)).createStroke(self._stroke).simplified()

    def _draw_brush(self, painter: QPainter) -> None:
        painter.fillPath(self._covered(), QColor(79, 227, 255, 130))
        if self.underMouse() and self._stroke.isEmpty():
            painter.setPen(QPen(QColor("#4fe3ff"), 1.5))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawEllipse(QPointF(self.mapFromGlobal(QCursor.pos())), _BRUSH / 2, _BRUSH / 2)

    def _own_zoom(self) -> float:
        """Return the zoom at which a pixel of the file takes one pixel of the screen."""
        return self._zoom * self.file_side / self.shown_side()

    def _zoom_to(self, zoom: float, anchor: QPointF) -> None:
        """Set the zoom, keeping still the point `anchor`, which is measured from the widget's centre."""
        self._area = None
        self._zoom, self._shift = zoom, anchor + (self._shift - anchor) * (zoom / self._zoom)
        self.update()
        self.rescaled.emit()

    def _box(self, first: QPointF, second: QPointF) -> Spot:
        corners = np.clip([self._fractions(first), self._fractions(second)], 0, 1)
        return Spot(*corners.mean(axis=0).tolist(), *np.ptp(corners, axis=0).tolist())

    def _fractions(self, point: QPointF) -> tuple[float, float]:
        """Convert a point of the widget to fractions of the photo's width and height."""
        box = self.photo_box()
        return (point.x() - box.x()) / box.width(), (point.y() - box.y()) / box.height()
