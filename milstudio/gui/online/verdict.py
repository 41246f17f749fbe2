"""The dialog that classifies a dropped photo."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QLabel, QWidget

from milstudio.arrays import Pixels
from milstudio.demo import Role, Verdict
from milstudio.gui.common.dialogs import dialog
from milstudio.gui.common.painting import to_image
from milstudio.gui.common.text import confidence_text
from milstudio.gui.common.widgets import STRETCH, column, label, row


def show_verdict(parent: QWidget, roles: Sequence[Role], verdict: Verdict) -> None:
    prediction = verdict.prediction
    name = next(role.of.name for role in roles if role.of.id == prediction.best)
    if prediction.unsure:
        text = f"Unsure; the nearest class is {name}"
    else:
        text = f"{name}, {confidence_text(prediction.confidence)} sure"
    pictures = row(_picture(verdict.picture), _picture(verdict.saliency), STRETCH)
    dialog(parent, verdict.name, column(label(text, scale=1.6), pictures), None).open()


def _picture(pixels: Pixels) -> QLabel:
    shown = QLabel()
    fit = Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
    shown.setPixmap(QPixmap(to_image(pixels)).scaled(460, 420, *fit))
    return shown
