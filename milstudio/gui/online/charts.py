"""The three live plots: accuracy, time, and the kernel matrix."""

import itertools
from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QWidget

from milstudio.demo import Frame, Role
from milstudio.features import saliency_colours
from milstudio.gui.common.plots import Plot
from milstudio.gui.common.widgets import column
from milstudio.learners import PHOTO_LEARNERS

_COLOURS = dict(zip(PHOTO_LEARNERS, itertools.cycle(("#3d7bf0", "#e07b1a"))))


class Charts(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.accuracy = Plot("Held-out accuracy, %")
        self.time = Plot("Time of a step, ms")
        self.kernel = Plot("HSR-MIL's bag kernel")
        for side in ("left", "bottom"):
            self.kernel.item.hideAxis(side)
        self.kernel.item.setAspectLocked(True)
        self.kernel.item.invertY(True)
        for plot in (self.accuracy, self.time):
            plot.item.getAxis("left").setWidth(34)
        layout = column(self.accuracy, self.time, self.kernel)
        for place, stretch in enumerate((6, 6, 5)):
            layout.setStretch(place, stretch)
        self.setLayout(layout)

    def show_frames(self, roles: Sequence[Role], frames: Sequence[Frame], learners: Sequence[str]) -> None:
        for plot in (self.accuracy, self.time, self.kernel):
            plot.clear()
        steps, lowest, longest = range(1, len(frames) + 1), 80.0, 10.0
        for learner in learners:
            outcomes = [frame.outcomes.get(learner) for frame in frames]
            figures = [
                (o.accuracy, o.accuracy_unforgetting, o.update_seconds, o.scratch_seconds)
                if o
                else (np.nan,) * 4
                for o in outcomes
            ]
            table = np.reshape(figures, (-1, 4)) * (100, 100, 1000, 1000)
            kind = PHOTO_LEARNERS[learner]
            colour, name = _COLOURS[learner], kind.title
            self.accuracy.line(steps, table[:, 0], colour, name, dots=True)
            self.accuracy.line(steps, table[:, 1], colour, "no forgetting", dashed=True, dots=True)
            self.time.line(steps, table[:, 2], colour, "update" if kind.incremental else "refit", dots=True)
            self.time.line(steps, table[:, 3], colour, "from scratch", dashed=True, dots=True)
            lowest = np.nanmin(table[:, :2], initial=lowest)
            longest = np.nanmax(table[:, 2:], initial=longest)
        last = max(len(frames), 5)
        for plot, span in ((self.accuracy, (lowest, 100)), (self.time, (0, longest))):
            plot.item.setRange(xRange=(1, last), yRange=span, padding=0.09)
            plot.item.getAxis("bottom").setTicks(
                [[(step, str(step)) for step in range(1, last + 1, 1 + last // 12)]]
            )
        self._show_kernel(roles, frames[-1] if frames else None)

    def _show_kernel(self, roles: Sequence[Role], frame: Frame | None) -> None:
        """The view follows the matrix only halfway, so that it is seen to grow and shrink."""
        size = len(frame.kernel) if frame else 0
        most = float(max(sum(len(role.training) for role in roles), 1))
        most = (size + most) / 2
        self.kernel.title.setText(f"HSR-MIL's bag kernel, {size} × {size}")
        if frame and size:
            low, high = np.percentile(frame.kernel, (2, 97))
            self.kernel.item.addItem(
                pg.ImageItem(
                    frame.kernel, axisOrder="row-major", levels=(low, high + 1e-6), lut=saliency_colours()
                )
            )
            for role in roles:
                if len(rows := np.flatnonzero(frame.kernel_classes == role.of.id)):
                    ends, beside = [rows[0], rows[-1] + 1], [-0.04 * most] * 2
                    pen = pg.mkPen(role.of.colour, width=4)
                    self.kernel.item.plot(ends, beside, pen=pen)
                    self.kernel.item.plot(beside, ends, pen=pen)
        self.kernel.item.setRange(xRange=(-0.07 * most, most), yRange=(-0.07 * most, most), padding=0)
