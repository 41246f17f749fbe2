"""Start the application."""

import signal
from pathlib import Path
from typing import TYPE_CHECKING

from milstudio.demo import DEMOS
from milstudio.gui.app.system import check_display

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication


def launch(folder: Path | None, *, demo: str | None, weights: Path | None) -> int:
    """Open the window, on a demo or a folder if one is given, and return the exit status when it closes."""
    check_display()
    from milstudio.gui.app.faults import catch_unexpected
    from milstudio.gui.app.window import MainWindow

    app = application()
    window = MainWindow(weights)
    catch_unexpected(window.faults)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # every label is on disk already
    window.show()
    if demo:
        window.open_demo(DEMOS[demo])
    elif folder:
        window.open_folder(folder)
    return int(app.exec())


def application() -> "QApplication":
    """Return the Qt application, made if need be, with its icon, theme and garbage collector set up."""
    from PySide6.QtGui import QIcon
    from PySide6.QtWidgets import QApplication

    from milstudio.files import shipped
    from milstudio.gui.app.garbage import GarbageCollector
    from milstudio.gui.common.theme import follow_system
    from milstudio.live import tune_process

    tune_process()
    existing = QApplication.instance()
    app = existing if isinstance(existing, QApplication) else QApplication(["milstudio"])
    app.setApplicationName("MIL Studio")
    app.setWindowIcon(QIcon(str(shipped("resources") / "milstudio.svg")))
    follow_system(app)
    if not app.findChild(GarbageCollector):
        GarbageCollector(app)
    return app
