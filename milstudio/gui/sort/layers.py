"""What is drawn over the open photo."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QPainterPath, QPen, QTransform

from milstudio.arrays import Floats
from milstudio.features import Parts, Spot
from milstudio.gui.common.painting import centred, draw_chip
from milstudio.gui.objects.overlay import Overlay, rings_path
from milstudio.project import Object
from milstudio.review import Explanation

_SHARP_FROM = 6  # the magnification past which a picture is no longer smoothed


@dataclass
class Layers:
    """A picture and everything that is to be drawn over it."""

    picture: QImage | None = None
    saliency: QImage | None = None
    opacity: float = 0.6
    objects: Sequence[Floats] = ()  # the outlines of the objects in the saliency map
    explanation: Explanation | None = None
    outlines: bool = False  # the regions are outlined
    graph: Floats | None = None  # the weights of the links between regions, (n, n)
    together: Sequence[int] = ()  # the regions whose concurrence decides
    numbers: Floats | None = None  # a probability for each region
    marks: tuple[Object, ...] = ()
    selection: Spot | None = None
    selection_outline: Sequence[Floats] = ()  # the outline of what a click has selected
    credit: str = ""  # names the methods that drew the map
    overlay: Overlay | None = None  # draws the counted objects

    def draw(self, painter: QPainter, box: QRectF) -> None:
        """Draw the picture so that it fills `box`, and the layers over it."""
        if self.picture is None:
            return
        _draw_picture(painter, box, self.picture)
        if self.saliency is not None:
            painter.setOpacity(self.opacity)
            _draw_picture(painter, box, self.saliency, own_pixels=False)
            painter.setOpacity(1.0)
        if self.credit:
            _draw_credit(painter, box, self.credit)
        place = QTransform(box.width(), 0, 0, box.height(), box.x(), box.y())
        if self.overlay:
            self.overlay.draw(painter, place)
        if self.selection:
            path = rings_path(self.selection_outline) if self.selection_outline else _box_path(self.selection)
            for colour, width in ((QColor(0, 0, 0, 150), 4.0), (QColor("#4fe3ff"), 2.2)):
                _stroke(painter, [place.map(path)], colour, width)
        if self.explanation is None:
            return
        if self.explanation.analysis.parts.is_cut:
            _hatch_margin(painter, place, self.explanation.analysis.parts)
        if self.objects:
            for colour, width in ((QColor(0, 0, 0, 150), 3.5), (QColor("#ffd23f"), 1.6)):
                _stroke(painter, [place.map(rings_path(self.objects))], colour, width)
        if self.outlines or self.graph is not None:
            _stroke(
                painter,
                [place.map(path) for path in region_paths(self.explanation)],
                QColor(255, 255, 255, 215),
                1.0,
            )
        centres = [place.map(QPointF(x, y)) for x, y in self.explanation.centres.tolist()]
        if self.graph is not None:
            draw_graph(painter, self.graph, centres)
        if self.together:
            paths = [place.map(region_paths(self.explanation)[region]) for region in self.together]
            for colour, width in ((QColor(0, 0, 0, 150), 4.0), (QColor("white"), 2.0)):
                _stroke(painter, paths, colour, width)
            draw_graph(painter, np.eye(len(paths), k=1) / 2, [centres[region] for region in self.together])
        height = painter.fontMetrics().height() + 2
        for centre, value in zip(
            centres, [] if self.numbers is None else self.numbers.tolist(), strict=False
        ):
            draw_chip(painter, centred(QSizeF(2.3 * height, height), centre), f"{value:.0%}", "#15161a")
        for mark in self.marks:
            sign, shade = ("✓", "#1a9e5c") if mark.present else ("✕", "#c62f2f")
            _stroke(painter, [place.map(_box_path(mark.spot))], QColor(shade), 2.0)
            # Beside the place, since the sign would hide a small object.
            corner = place.map(QPointF(mark.x + mark.width / 2, mark.y - mark.height / 2))
            if not mark.width:
                ring = QPainterPath()
                ring.addEllipse(corner, 5, 5)
                _stroke(painter, [ring], QColor(shade), 2.0)
            beside = corner + QPointF(height / 2 + 3, -height / 2 - 3)
            draw_chip(painter, centred(QSizeF(height, height), beside), sign, shade)


def _draw_picture(painter: QPainter, box: QRectF, image: QImage, *, own_pixels: bool = True) -> None:
    """Draw an image in a box, but only the part on screen, since Qt cannot scale past 32,767 pixels.

    With `own_pixels`, an image that is much enlarged shows its pixels as sharp blocks.
    """
    shown, across, down = (
        box.intersected(QRectF(painter.window())),
        image.width() / box.width(),
        image.height() / box.height(),
    )
    part = QTransform.fromScale(across, down).mapRect(shown.translated(-box.topLeft()))
    blocks = own_pixels and across < 1 / _SHARP_FROM
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, not blocks)
    painter.drawImage(shown, image, part)


def _draw_credit(painter: QPainter, box: QRectF, text: str) -> None:
    """Write which method drew the map, in the lower left corner of the picture's part on screen."""
    shown, metrics = box.intersected(QRectF(painter.window())), painter.fontMetrics()
    size = QSizeF(min(metrics.horizontalAdvance(text) + 16, shown.width()), metrics.height() + 2)
    painter.setOpacity(0.8)
    draw_chip(painter, QRectF(shown.bottomLeft() + QPointF(3, -3 - size.height()), size), text, "#15161a")
    painter.setOpacity(1.0)


def _hatch_margin(painter: QPainter, place: QTransform, parts: Parts) -> None:
    """Hatch the margin that the features leave out, so lightly that what is printed there can be read."""
    (rows, columns), (height, width) = parts.window, parts.map.shape
    corners = (
        QPointF(x / width, y / height) for x, y in ((columns.start, rows.start), (columns.stop, rows.stop))
    )
    margin = QPainterPath()
    margin.addRect(0, 0, 1, 1)
    margin.addRect(QRectF(*corners))
    painter.fillPath(place.map(margin), QColor(128, 128, 128, 70))
    painter.fillPath(place.map(margin), QBrush(QColor(150, 150, 150), Qt.BrushStyle.BDiagPattern))


@functools.lru_cache(maxsize=3)  # the open photo, and the two bags that Online learning shows
def region_paths(explanation: Explanation) -> list[QPainterPath]:
    """Return the outline of each of a photo's regions, as a path in the unit square."""
    return [rings_path(contours) for contours in explanation.outlines]


def _box_path(spot: Spot) -> QPainterPath:
    path = QPainterPath()
    path.addRect(centred(QSizeF(spot.width, spot.height), QPointF(spot.x, spot.y)))
    return path


def _stroke(painter: QPainter, paths: list[QPainterPath], colour: QColor, width: float) -> None:
    for path in paths:
        painter.strokePath(path, QPen(colour, width))


def draw_graph(painter: QPainter, graph: Floats, centres: list[QPointF]) -> None:
    """Draw a dot at each centre, and lines between them as thick as their weights in `graph`, (n, n)."""
    strengths = np.triu(np.maximum(graph, graph.T), 1)
    for colour, extra in ((QColor(0, 0, 0, 170), 2.0), (QColor("#4fe3ff"), 0.0)):
        for a, b in np.argwhere(strengths > 0.02).tolist():
            painter.setPen(
                QPen(
                    colour, 0.8 + 4 * strengths[a, b] + extra, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap
                )
            )
            painter.drawLine(centres[a], centres[b])
    painter.setPen(QPen(QColor("black"), 1.2))
    painter.setBrush(QColor("white"))
    for centre in centres:
        painter.drawEllipse(centre, 4.5, 4.5)
