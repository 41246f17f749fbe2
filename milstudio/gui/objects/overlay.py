"""Draw a photo's objects. A solid line marks what a person has given, and a dashed one a model's find."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen, QPolygonF, QTransform

from milstudio.arrays import Floats
from milstudio.features import Spot
from milstudio.models.objects import Census
from milstudio.project import WHOLE_PHOTO, Object, PhotoClass, pack_outline

_SHADOW = QColor(0, 0, 0, 160)
_FINE = 10_000  # paths are scaled up by this, since Qt's operations treat close coordinates as equal


class Overlay:
    """A drawing of one photo's objects, which dims the photo outside `area`.

    Its paths are made once, in a unit square that stands for the photo.
    """

    def __init__(
        self, census: Census | None, classes: Mapping[int, PhotoClass], area: Spot = WHOLE_PHOTO
    ) -> None:
        self._area = area
        self._usual = float(np.median([one.width for one in census.objects] or [1])) if census else 1.0
        self._outlines: dict[tuple[str, bool], QPainterPath] = defaultdict(QPainterPath)
        self._boxes: dict[str, QPainterPath] = defaultdict(QPainterPath)
        self._points: dict[str, list[QPointF]] = defaultdict(list)
        for own, shown in pairs(census):
            colour = classes[own.class_id].colour
            self._outlines[colour, own.is_guess].addPath(rings_path(shown.rings))
            if not own.width:
                self._points[colour].append(QPointF(own.x, own.y))
            elif not own.outline:
                self._boxes[colour].addRect(rectangle(own.spot))

    def draw(self, painter: QPainter, place: QTransform) -> None:
        """Paint the objects. `place` maps the unit square to where the photo is on screen."""
        for colour, path in self._boxes.items():
            painter.strokePath(place.map(path), QPen(QColor(colour), 1.0))
        width = float(
            np.clip(self._usual * place.m11() / 18, 1.1, 2.4)
        )  # a thick line would hide a small object
        for (colour, found), path in self._outlines.items():
            pen = QPen(QColor(colour), width, c=Qt.PenCapStyle.FlatCap)
            if found:
                pen.setDashPattern([2.5, 2])
            else:
                tint = QColor(colour)
                tint.setAlpha(70)
                painter.fillPath(place.map(path), tint)
            painter.strokePath(place.map(path), QPen(_SHADOW, 1.8 * width))
            if found:  # white in the gaps, so that it shows on any ground
                painter.strokePath(place.map(path), QPen(QColor("white"), 0.9 * width))
            painter.strokePath(place.map(path), pen)
        painter.setPen(QPen(_SHADOW, 1.5))
        for colour, points in self._points.items():
            painter.setBrush(QColor(colour))
            for point in points:
                painter.drawEllipse(place.map(point), 3.5, 3.5)
        if self._area != WHOLE_PHOTO:
            outside = QPainterPath()
            outside.addRect(rectangle(WHOLE_PHOTO))
            outside.addRect(rectangle(self._area))
            painter.fillPath(place.map(outside), QColor(0, 0, 0, 130))


def pairs(census: Census | None) -> list[tuple[Object, Object]]:
    """Return each object of a census as a pair: as it is stored or was found, and as it is shown."""
    return [*census.stored.items(), *((one, one) for one in census.found)] if census else []


def rectangle(spot: Spot) -> QRectF:
    return QRectF(*spot.edges[:2], spot.width, spot.height)


def rings_path(rings: Sequence[Floats]) -> QPainterPath:
    """Return a path of closed polygons, one for each ring of an outline."""
    path = QPainterPath()
    for ring in rings:
        path.addPolygon(QPolygonF([QPointF(x, y) for x, y in ring.tolist()]))
        path.closeSubpath()
    return path


def brushed(one: Object | None, stroke: QPainterPath, *, erases: bool) -> bytes:
    """Return an object's packed outline with a stroke added or erased. Both are in a unit square."""
    grow = QTransform.fromScale(_FINE, _FINE)
    path, mark = grow.map(rings_path(one.rings if one else ())), grow.map(stroke)
    polygons = (path.subtracted(mark) if erases else path.united(mark)).simplified().toSubpathPolygons()
    solids, holes = list[Floats](), list[Floats]()
    for polygon in polygons:
        corners = np.array([point.toTuple() for point in polygon.toList()], float)
        outer = (
            p for p in polygons if p is not polygon and p.boundingRect().contains(polygon.boundingRect())
        )
        depth = sum(other.containsPoint(polygon.first(), Qt.FillRule.OddEvenFill) for other in outer)
        (holes if depth % 2 else solids).append(corners / _FINE)
    return pack_outline(solids, holes)
