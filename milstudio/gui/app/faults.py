"""The one place where the window turns an error into a message."""

import logging
import logging.handlers
import sys
import threading
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMessageBox, QWidget

from milstudio.errors import MilStudioError
from milstudio.files import data_folder
from milstudio.gui.common.dialogs import message_box
from milstudio.gui.common.text import sentence


class Faults(QObject):
    """The reporter of errors. It shows one dialog at a time, so a repeated error cannot bury the window."""

    raised = Signal(object)  # from any thread

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._box: QMessageBox | None = None
        self.raised.connect(self.report)

    def report(self, error: BaseException) -> None:
        """Show an error, unless one is on show already. An unexpected error is logged in either case."""
        if isinstance(error, MilStudioError):
            text = sentence(str(error))
        else:
            text = (
                f"Something unexpected went wrong, and you can carry on.\n\n{error!r:.300}\n\n{_log(error)}"
            )
        if self._box is None:
            self._box = message_box(self._window, text)
            self._box.finished.connect(self._dismissed)
            self._box.open()

    def _dismissed(self) -> None:
        self._box = None


def catch_unexpected(faults: Faults) -> None:
    """Send the uncaught exceptions of all threads to `faults`."""
    sys.excepthook = lambda _kind, error, _trace: faults.raised.emit(error)
    threading.excepthook = lambda caught: faults.raised.emit(caught.exc_value)


def log_file() -> Path:
    return data_folder() / "milstudio.log"


def _log(error: BaseException) -> str:
    """Write an error's traceback to the log file, and return a sentence that tells the user where it is."""
    try:
        log_file().parent.mkdir(parents=True, exist_ok=True)
        handler = logging.handlers.RotatingFileHandler(
            log_file(), "a", 1 << 20, 1, "utf-8", errors="backslashreplace"
        )
    except OSError:
        return f"The details could not be written to {log_file()}."
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    handler.handle(
        logging.makeLogRecord(
            {"msg": "unexpected error", "exc_info": (type(error), error, error.__traceback__)}
        )
    )
    handler.close()
    return f"The details are in {log_file()}"
