"""The two live plots: accuracy and time."""

import itertools
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QWidget

from milstudio.demo import Frame
from milstudio.gui.common.plots import Axis, Line, Plot
from milstudio.gui.common.widgets import column
from milstudio.learners import METHODS

_COLOURS = dict(zip(METHODS, itertools.cycle(("#3d7bf0", "#1a9e5c", "#e07b1a"))))
_BASELINES = {"whole photo": "#8a8f98", "gradient steps": "#d81e1e"}
_STEPS = Axis("step", 1, 5, whole=True)


class Charts(QWidget):
    """The plots of a lecture's accuracy and time at each step, with a switch for the plain learners."""

    def __init__(self) -> None:
        super().__init__()
        self.accuracy = Plot("Held-out photos", _STEPS, Axis("% right", 80, 100))
        self.time = Plot("Time of a step", _STEPS, Axis("median, ms", 0, 10))
        self.baselines = QCheckBox("Compare with plain learners")
        self.baselines.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        layout = column(self.accuracy, self.time, self.baselines)
        for place in range(2):
            layout.setStretch(place, 1)
        self.setLayout(layout)

    def show_frames(self, frames: Sequence[Frame], methods: Sequence[str]) -> None:
        rights, times = [], []
        steps, lowest, longest = range(1, len(frames) + 1), 80.0, 10.0
        for method in methods:
            outcomes = [frame.outcomes.get(method) for frame in frames]
            figures = [
                (o.accuracy, o.accuracy_unforgetting, *o.seconds) if o else (np.nan,) * 4 for o in outcomes
            ]
            table = np.reshape(figures, (-1, 4)) * (100, 100, 1000, 1000)
            kind = METHODS[method]
            colour, name = _COLOURS[method], kind.learner.title if kind.published else kind.title
            rights.append(Line(steps, table[:, 0], colour, name, dots=True))
            if not np.array_equal(table[:, 0], table[:, 1], equal_nan=True):
                rights.append(Line(steps, table[:, 1], colour, "no forgetting", dashed=True, dots=True))
            times.append(
                Line(steps, table[:, 2], colour, "update" if kind.learner.sparse else "refit", dots=True)
            )
            times.append(Line(steps, table[:, 3], colour, "from scratch", dashed=True, dots=True))
            lowest = np.nanmin(table[:, :2], initial=lowest)
            longest = np.nanmax(table[:, 2:], initial=longest)
        if frames and self.baselines.isChecked():
            table = 100 * np.array([(frame.whole_accuracy, frame.stepped_accuracy) for frame in frames])
            rights += [
                Line(steps, own, colour, name, dots=True)
                for own, (name, colour) in zip(table.T, _BASELINES.items(), strict=True)
            ]
            lowest = np.nanmin(table, initial=lowest)
        for plot, lines, low, high in ((self.accuracy, rights, lowest, 100), (self.time, times, 0, longest)):
            plot.area.across = _STEPS._replace(high=max(len(frames), _STEPS.high))
            plot.area.up = plot.area.up._replace(low=low, high=high)
            plot.show_lines(lines)
