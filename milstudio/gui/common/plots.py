"""Line plots in the theme's colours.

pyqtgraph is slow to import, so only views that are loaded on first use import this module.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QFrame

from milstudio.arrays import Floats
from milstudio.gui.common.text import colour_key
from milstudio.gui.common.theme import colours
from milstudio.gui.common.widgets import column, label

_PADDING = 0.05  # of an axis, at each end
_REACH = 24  # pixels from the pointer, within which a point is read out
_DEEPEST_ZOOM = 100


class Axis(NamedTuple):
    """The title and the range of a plot's axis."""

    title: str
    low: float = 0.0
    high: float = 1.0
    whole: bool = False  # ticks stand only at whole numbers, as suits a count

    def bounds(self) -> tuple[float, float]:
        """Return the range with a little padding at each end."""
        padding = _PADDING * (self.high - self.low)
        return self.low - padding, self.high + padding


class Line(NamedTuple):
    """One line of a plot: its points, its style and its name in the legend."""

    x: Floats | Sequence[float]
    y: Floats | Sequence[float]  # NaN leaves a gap
    colour: str
    name: str
    dashed: bool = False
    dots: bool = False


class Plot(QFrame):
    """A card with a title, a legend (`key`) and a line plot."""

    def __init__(self, title: str, across: Axis, up: Axis) -> None:
        super().__init__()
        self.setObjectName("card")
        self.title, self.key = label(title, "heading"), label(role="muted", wrap=True, scale=0.92)
        self.key.setTextFormat(Qt.TextFormat.RichText)
        self.area = _Area(across, up)
        layout = column(self.title, self.key, self.area, spacing=1, margin=7)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self.key.hide()

    def show_lines(self, lines: Sequence[Line]) -> None:
        self.area.show_lines(lines)
        self.key.setText(
            colour_key(("╍╍" if line.dashed else "━━", line.colour, line.name) for line in lines)
        )
        self.key.setVisible(bool(lines))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.StyleChange, QEvent.Type.FontChange) and self.layout():
            self.area.show_lines(self.area.lines)
        super().changeEvent(event)


class _Ticks(pg.AxisItem):
    """An axis with major ticks only, which can be kept to whole numbers."""

    def __init__(self, side: str, whole: bool) -> None:
        super().__init__(side)
        self._whole = whole
        self.enableAutoSIPrefix(False)
        self.setStyle(maxTickLevel=0, tickLength=0, hideOverlappingLabels=False)

    def tickSpacing(self, low: float, high: float, size: float) -> list[tuple[float, float]]:
        (step, offset), *_ = super().tickSpacing(low, high, size)
        return [(max(np.floor(step), 1) if self._whole else step, offset)]


class _Area(pg.PlotWidget):
    """The plotting area, which shows the values of the point nearest to the pointer.

    The wheel zooms, a drag pans, and a double click shows the whole range again.
    """

    def __init__(self, across: Axis, up: Axis) -> None:
        ticks = {"bottom": _Ticks("bottom", across.whole), "left": _Ticks("left", up.whole)}
        super().__init__(enableMenu=False, axisItems=ticks)
        self.across, self.up = across, up
        self.setMinimumSize(200, 70)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.hideButtons()
        self.getPlotItem().setContentsMargins(0, 6, 6, 0)  # room for the outermost figures
        self.showGrid(y=True, alpha=0.5)
        self.reading = pg.TextItem()
        self.reading.setParentItem(self.getViewBox())
        self._ring = pg.ScatterPlotItem(size=12, brush=None)
        self.show_lines(())

    def show_lines(self, lines: Sequence[Line]) -> None:
        self.lines, theme = lines, colours()
        self.clear()
        self.setBackground(theme.surface)
        for side, axis in (("bottom", self.across), ("left", self.up)):
            ticks = self.getAxis(side)
            ticks.setPen(theme.line)
            ticks.setTextPen(theme.muted)
            ticks.setTickFont(self.font())
            ticks.label.setFont(self.font())
            ticks.setLabel(axis.title, color=theme.muted)
        for line in (line for line in lines if np.isfinite(line.y).any()):
            style = Qt.PenStyle.DashLine if line.dashed else Qt.PenStyle.SolidLine
            self.plot(
                np.asarray(line.x, float),
                np.asarray(line.y, float),
                pen=pg.mkPen(line.colour, width=2, style=style),
                connect="finite",
                antialias=True,
                symbol="o" if line.dots else None,
                symbolSize=7,
                symbolPen=line.colour,
                symbolBrush=theme.surface if line.dashed else line.colour,
            )
        self._ring.setPen(theme.text, width=1.5)
        self.addItem(self._ring)
        self.reading.setFont(self.font())
        self.reading.fill = pg.mkBrush(theme.raised)
        self._read_out(None)
        self._show_all()

    def place(self, x: float, y: float) -> QPointF:
        """Return the position in the widget, in pixels, of a point that is given in the axes' units."""
        return self.getViewBox().mapViewToDevice(QPointF(x, y))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        self._read_out(event.position())

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self._read_out(None)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._show_all()

    def _show_all(self) -> None:
        (left, right), (bottom, top) = across, up = self.across.bounds(), self.up.bounds()
        least = {"minXRange": (right - left) / _DEEPEST_ZOOM, "minYRange": (top - bottom) / _DEEPEST_ZOOM}
        self.setLimits(xMin=left, xMax=right, yMin=bottom, yMax=top, **least)
        self.getViewBox().setRange(xRange=across, yRange=up, padding=0)

    def _nearest(self, pointer: QPointF) -> tuple[Line, float, float] | None:
        """Return the line, x and y of the point nearest to the pointer, or None if none is in reach."""
        box, found, reach = self.getViewBox(), None, float(_REACH)
        at = box.mapSceneToView(self.mapToScene(pointer.toPoint()))
        for line in self.lines:
            points = np.column_stack([line.x, line.y])
            distances = np.hypot(*((points - (at.x(), at.y())) / box.viewPixelSize()).T)
            if (distances < reach).any():
                row = np.nanargmin(distances)
                found, reach = (line, points[row, 0], points[row, 1]), distances[row]
        return found

    def _read_out(self, pointer: QPointF | None) -> None:
        found = self._nearest(pointer) if pointer is not None else None
        for item in (self.reading, self._ring):
            item.setVisible(found is not None)
        if found:
            (line, x, y), box = found, self.getViewBox()
            text = f"{line.name}\n{self.across.title}: {x:.4g}\n{self.up.title}: {y:.4g}"
            self.reading.setText(text, colours().text)
            spot = box.mapFromView(QPointF(x, y))
            self.reading.setAnchor((spot.x() > box.width() / 2, 0))
            lowest = box.height() - self.reading.boundingRect().height()
            self.reading.setPos(spot.x() + (-10 if spot.x() > box.width() / 2 else 10), min(spot.y(), lowest))
            self._ring.setData([x], [y])
