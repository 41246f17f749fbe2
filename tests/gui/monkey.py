"""Random keys and clicks. `python -m tests.gui.monkey FOLDER MINUTES` runs it for long, on a scratch copy."""

import gc
import random
import shutil
import sys
import tempfile
import threading
import time
from pathlib import Path
from unittest import mock

import psutil
from PySide6.QtCore import QEvent, QEventLoop, QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QMenu,
    QPushButton,
)

from milstudio.errors import MilStudioError
from milstudio.gui.app.launch import application
from milstudio.gui.app.window import MainWindow

NAMED = "Return Delete Left Right Up Down PageDown End Home Escape Space Tab F11".split()
KEYS = [*"1112223334450srbmn//abldxohzq.,", *(getattr(Qt.Key, f"Key_{name}") for name in NAMED)]
LEAVES_THE_TEST = ("Show in folder", "Open", "Close", "Quit", "Take the tour", "Download", "/")


def rampage(window, seed, steps):
    """Return the unexpected errors."""
    rng, errors = random.Random(seed), []
    window.workspace.session.failed.connect(errors.append)
    nothing = {
        "exec": lambda _: 0,
        "getOpenFileName": lambda *_: ("", ""),
        "getOpenFileNames": lambda *_: ([], ""),
    }
    with (
        mock.patch.multiple(QFileDialog, **nothing),
        mock.patch("sys.excepthook", lambda _, error, __: errors.append(error)),
    ):
        for _ in range(steps):
            act(window, rng)
            pause(rng.choice([0, 0, 5, 40]))
    for dialog in window.findChildren(QDialog):
        dialog.reject()
    while popup := QApplication.activePopupWidget():
        popup.close()
    return [error for error in errors if not isinstance(error, MilStudioError)]


def pause(milliseconds):
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def act(window, rng):
    top, dice = QApplication.activeModalWidget() or window, rng.random()
    if popup := QApplication.activePopupWidget():
        popup.close()
        if isinstance(popup, QMenu):
            trigger(popup, rng)
    elif top is not window and dice < 0.3:
        rng.choice([top.accept, top.reject])()
    elif dice < 0.55:
        QTest.keyClick(
            top.focusWidget() or top,
            rng.choice(KEYS),
            rng.choice([Qt.KeyboardModifier.NoModifier] * 9 + [Qt.KeyboardModifier.ShiftModifier]),
        )
    elif dice < 0.62 and top is window:
        trigger(rng.choice(window.menuBar().findChildren(QMenu)), rng)
    elif dice < 0.67 and top is window:
        window.workspace.tabs.setCurrentIndex(rng.choice([0, 0, 0, 1, 2]))
    elif dice < 0.72 and (
        boxes := [one for one in top.findChildren(QComboBox) if one.isVisible() and one.count()]
    ):
        box = rng.choice(boxes)
        box.setCurrentIndex(rng.choice([0, rng.randrange(box.count())]))
        box.activated.emit(box.currentIndex())
    else:
        buttons = [one for one in top.findChildren(QAbstractButton) if one.isVisible()]
        point = QPoint(rng.randrange(top.width()), rng.randrange(30, max(top.height(), 31)))
        if buttons and dice < 0.8:
            chosen = rng.choice(buttons)
            point = (
                chosen.mapTo(top, QPoint(rng.randrange(chosen.width() + 1), chosen.height() // 2))
                if top.isAncestorOf(chosen)
                else point
            )
        widget = top.childAt(point)
        # A button with a menu would wait for it in an event loop of its own.
        if widget and not (
            isinstance(widget, QAbstractButton)
            and (
                widget.text().startswith((*LEAVES_THE_TEST, "Export", "Pick"))
                or (isinstance(widget, QPushButton) and widget.menu())
            )
        ):
            QTest.mouseClick(widget, Qt.MouseButton.LeftButton, pos=widget.mapFrom(top, point))


def trigger(menu, rng):
    actions = [
        one
        for one in menu.actions()
        if one.isEnabled() and not one.text().replace("&", "").startswith(LEAVES_THE_TEST)
    ]
    if actions and "recent" not in menu.title():
        rng.choice(actions).trigger()


def main(folder, minutes):
    application()
    with tempfile.TemporaryDirectory() as scratch:
        window = MainWindow()
        window.show()
        window.open_folder(shutil.copytree(folder, Path(scratch) / "photos", copy_function=shutil.copyfile))
        while window.workspace is None:
            pause(10)
        started, errors, seed = time.monotonic(), [], 0
        while time.monotonic() - started < 60 * minutes:
            errors += rampage(window, seed := seed + 1, 500)
            gc.collect()
            memory, state = psutil.Process().memory_info().rss >> 20, window.workspace.session.state
            print(
                (
                    f"{time.monotonic() - started:.0f} s: {500 * seed} actions, {memory} MB, "
                    f"{len(QApplication.allWidgets())} widgets, "
                    f"{len(state.labels)} labels, {len(errors)} errors"
                ),
                flush=True,
            )
        window.close()
    time.sleep(2)
    print("threads left:", [thread.name for thread in threading.enumerate()[1:]])
    if errors:
        raise ExceptionGroup("unexpected errors", errors[:10])


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]))
