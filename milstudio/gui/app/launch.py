"""Start the application."""

import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from milstudio.gui.app.system import check_display

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication


def launch(folder: Path | None, *, demo: bool, weights: Path | None) -> int:
    check_display()
    from milstudio.gui.app.faults import catch_unexpected
    from milstudio.gui.app.window import MainWindow

    app = application()
    window = MainWindow(weights)
    catch_unexpected(window.faults)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # every label is on disk already
    window.show()
    if demo:
        window.open_demo()
    elif folder:
        window.open_folder(folder)
    return int(app.exec())


def application() -> "QApplication":
    from PySide6.QtGui import QIcon
    from PySide6.QtWidgets import QApplication

    from milstudio.features import offline_runtime  # noqa: F401 - 60 ms of the GIL, best spent before the window
    from milstudio.files.places import shipped
    from milstudio.gui.app.garbage import GarbageCollector
    from milstudio.gui.common.theme import follow_system
    from milstudio.live.process import share_memory_pools

    # The window waits this long for the GIL each time that it needs it back from a worker. With
    # much less, it would itself be interrupted too often.
    sys.setswitchinterval(0.002)
    share_memory_pools()
    existing = QApplication.instance()
    app = existing if isinstance(existing, QApplication) else QApplication(["milstudio"])
    app.setApplicationName("MIL Studio")
    app.setWindowIcon(QIcon(str(shipped("resources") / "milstudio.svg")))
    follow_system(app)
    if not app.findChild(GarbageCollector):
        GarbageCollector(app)
    return app
