import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QApplication

from milstudio.gui.common.plots import Axis, Line, Plot

NO_BUTTON, NO_KEY = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier


@pytest.fixture
def area(qtbot):
    plot = Plot("Plot", Axis("step", 1, 3, whole=True), Axis("ms", 0, 10))
    qtbot.addWidget(plot)
    plot.resize(500, 400)
    plot.show_lines([Line([1, 2, 3], [2, np.nan, 8], "red", "<b>a"), Line([1, 2, 3], [3, 4, 5], "blue", "b")])
    with qtbot.waitExposed(plot):
        plot.show()
    yield plot.area


def reading_at(area, x, y):
    at = area.place(x, y)
    event = QMouseEvent(QEvent.Type.MouseMove, at, area.mapToGlobal(at), NO_BUTTON, NO_BUTTON, NO_KEY)
    QApplication.sendEvent(area.viewport(), event)
    return area.reading.toPlainText() if area.reading.isVisible() else None


def test_the_pointer_reads_out_the_nearest_point(area):
    assert reading_at(area, 3, 7.8) == "<b>a\nstep: 3\nms: 8"
    assert reading_at(area, 1, 2.6) == "b\nstep: 1\nms: 3"
    assert reading_at(area, 2, 9) is None


def test_the_wheel_zooms_in_but_not_past_the_axes_and_a_double_click_shows_all(area, qtbot):
    def turn(angle):
        at, phase = area.place(2, 4), Qt.ScrollPhase.NoScrollPhase
        event = QWheelEvent(
            at, area.mapToGlobal(at), QPoint(), QPoint(0, angle), NO_BUTTON, NO_KEY, phase, False
        )
        QApplication.sendEvent(area.viewport(), event)
        return np.ptp(area.viewRange(), axis=1)

    assert turn(-600) == pytest.approx([2.2, 11])
    assert (turn(600) < [1.1, 5.5]).all()
    qtbot.mouseDClick(area.viewport(), Qt.MouseButton.LeftButton)
    assert turn(0) == pytest.approx([2.2, 11])
