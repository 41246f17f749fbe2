"""Draw a collection's layout as points and thumbnails, with zoom and a lasso."""

from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF

from milstudio.arrays import Floats, Ints
from milstudio.gui.common.debounce import debounced
from milstudio.gui.common.painting import CENTRE, SMOOTH, draw_box, draw_photo, draw_text
from milstudio.gui.common.theme import colours
from milstudio.gui.common.view_state import ViewState

_MOST_POINTS = 2500  # dots drawn of the photos in view, so zooming in shows more
_THUMBNAIL, _SPACING = (64, 48), 1.15  # its size in pixels; the least distance of two, in thumbnails
_MOST_THUMBNAILS = 200
_CLICK = 6  # pixels


@dataclass(frozen=True, eq=False)
class Points:
    """The photos on the map, each with its place and its colour."""

    photos: Ints  # in a scrambled order, so that the first are a sample
    places: Floats
    shades: Ints  # each photo's place in the palette
    palette: tuple[str, ...]


class MapArea(pg.PlotWidget):
    """The plot of the map, with a dot for each photo and thumbnails for some.

    The wheel zooms. The left button draws a lasso, and any other pans.
    """

    circled = Signal(object)  # the corners of the lasso
    clicked = Signal(int)  # a photo

    def __init__(self, shared: ViewState) -> None:
        super().__init__(enableMenu=False)
        self._shared = shared
        self.points = Points(np.empty(0, int), np.empty((0, 2)), np.empty(0, int), ())
        self.with_thumbnails, self.empty_text = True, ""
        self.pictured: list[int] = []  # the rows that have a thumbnail
        self._lasso: list[QPointF] = []
        self._dragged: QPointF | None = None
        self._dots = pg.ScatterPlotItem(pen=None)
        self.addItem(self._dots)
        self.hideButtons()
        self.hideAxis("left")
        self.hideAxis("bottom")
        self.setAccessibleName("Map of the photos")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.getViewBox().setLimits(minXRange=1e-3, minYRange=1e-3, xMin=-3, xMax=3, yMin=-3, yMax=3)
        soon = debounced(self, self.redraw, 80)
        self.getViewBox().sigTransformChanged.connect(soon)
        shared.thumbnails.arrived.connect(self.viewport().update)

    def show_points(self, points: Points) -> None:
        is_first, self.points = not len(self.points.photos), points
        if is_first:
            self.show_all()
        self.redraw()

    def show_all(self) -> None:
        """Zoom so that all the points are in view."""
        if len(places := self.points.places):
            across, up = zip(places.min(axis=0), places.max(axis=0), strict=True)
            self.setRange(xRange=across, yRange=up, padding=0.07)

    def redraw(self) -> None:
        """Choose anew which points in view get a dot, and which have room for a thumbnail."""
        points, (low, high) = self.points, np.transpose(self.viewRange())
        rows = np.flatnonzero(((low <= points.places) & (points.places <= high)).all(axis=1))[:_MOST_POINTS]
        brushes = [pg.mkBrush(colour) for colour in points.palette]
        self.setBackground(colours().surface)
        self._dots.setData(
            pos=points.places[rows],
            brush=[brushes[shade] for shade in points.shades[rows]],
            size=9 if len(rows) < 1000 else 6,
        )
        self.pictured, spots = [], self._on_screen(points.places[rows]) / _THUMBNAIL
        while self.with_thumbnails and len(rows) and len(self.pictured) < _MOST_THUMBNAILS:
            self.pictured.append(int(rows[0]))
            apart = np.abs(spots - spots[0]).max(axis=1) > _SPACING
            rows, spots = rows[apart], spots[apart]
        self.viewport().update()

    def box_of(self, row: int) -> QRectF:
        """Return the rectangle on screen of the thumbnail for a row of `points`."""
        x, y = self._on_screen(self.points.places[row]) - np.divide(_THUMBNAIL, 2)
        return QRectF(x, y, *_THUMBNAIL)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        points, theme = self.points, colours()
        with QPainter(self.viewport()) as painter:
            painter.setRenderHints(SMOOTH)
            if not len(points.photos):
                draw_text(painter, QRectF(self.viewport().rect()), self.empty_text, theme.muted, CENTRE)
            for row in self.pictured:
                if (photo := self._shared.state.photos.get(points.photos[row])) and (
                    image := self._shared.thumbnails.get(photo)
                ):
                    draw_photo(painter, box := self.box_of(row), image, crop=2)
                    draw_box(painter, box, None, points.palette[points.shades[row]], 2.5)
            painter.setPen(QPen(QColor(theme.accent), 2, Qt.PenStyle.DashLine))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawPolygon(QPolygonF(self._lasso))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and not event.modifiers():
            self._lasso = [event.position()]
        else:
            self._dragged = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._lasso:
            self._lasso.append(event.position())
            self.viewport().update()
        elif self._dragged is not None:
            before, now = self._in_view([self._dragged, event.position()])
            self.getViewBox().translateBy(before - now)
            self._dragged = event.position()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        lasso, self._lasso, self._dragged = self._lasso, [], None
        self.viewport().update()
        if any((corner - lasso[0]).manhattanLength() > _CLICK for corner in lasso):
            self.circled.emit(self._in_view(lasso))
        elif lasso and (row := self._row_at(lasso[0])) is not None:
            self.clicked.emit(int(self.points.photos[row]))

    def _row_at(self, point: QPointF) -> int | None:
        """Return the row of `points` whose thumbnail is at a position, or whose dot is near it."""
        distances = np.abs(self._on_screen(self.points.places) - (point.x(), point.y())).max(axis=1)
        near = int(distances.argmin()) if distances.min(initial=np.inf) <= _CLICK else None
        return next((row for row in self.pictured if self.box_of(row).contains(point)), near)

    def _mapping(self) -> tuple[Floats, Floats]:
        """Return the scale and the shift that turn places on the map into pixels."""
        (left, right), (bottom, top) = self.viewRange()
        room = self.getViewBox().sceneBoundingRect()
        scale = np.array([room.width() / (right - left), room.height() / (bottom - top)])
        return scale, (room.left(), room.top()) - scale * (left, top)

    def _on_screen(self, places: Floats) -> Floats:
        scale, shift = self._mapping()
        return places * scale + shift

    def _in_view(self, points: list[QPointF]) -> Floats:
        scale, shift = self._mapping()
        return (np.array([(point.x(), point.y()) for point in points]) - shift) / scale
