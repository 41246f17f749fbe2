import shutil
import sys
import threading

import cv2
import numpy as np
import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication, QFileDialog

from milstudio.files.places import shipped
from milstudio.gui.app.launch import application
from tests.gui.user import User


@pytest.fixture
def user(qtbot, qapp):
    interval = sys.getswitchinterval()
    application()
    made = User(qtbot)
    yield made
    assert made.messages() == []
    made.quit()
    sys.setswitchinterval(interval)
    qtbot.waitUntil(
        lambda: not [t for t in threading.enumerate() if t.name.startswith("milstudio")], timeout=20_000
    )
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert [w for w in QApplication.topLevelWidgets() if w.isVisible()] == []


@pytest.fixture
def photos(tmp_path):
    """Eight samples each of three classes. Their deep features ship with the app."""
    for name in ("fish", "tool", "windmill"):
        (tmp_path / "photos" / name).mkdir(parents=True)
        for place, path in enumerate(sorted((shipped("sample_images") / name).iterdir())[:8]):
            shutil.copy(path, tmp_path / "photos" / name / f"{name}{place}.jpg")
    return tmp_path / "photos"


@pytest.fixture
def pick(monkeypatch):
    """Answer the next file dialogs with a path."""

    def answer(path):
        monkeypatch.setattr(QFileDialog, "exec", lambda _: 1)
        monkeypatch.setattr(QFileDialog, "selectedFiles", lambda _: [str(path.parent), str(path)])
        monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
        return path

    return answer


@pytest.fixture
def video(tmp_path):
    """A purple disc drifts over green."""
    writer = cv2.VideoWriter(str(tmp_path / "disc.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 20, (160, 120))
    for frame in range(20):
        ground = np.full((120, 160, 3), (40, 200, 40), np.uint8)
        writer.write(cv2.circle(ground, (50 + 3 * frame, 60), 35, (200, 30, 200), -1))
    writer.release()
    return tmp_path / "disc.avi"
