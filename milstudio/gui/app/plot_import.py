"""Import pyqtgraph in a job, since that would stall the main thread."""

import importlib
import math
import time

from PySide6 import QtCore, QtGui, QtWidgets

_unmade = ((module, name) for module in (QtCore, QtGui, QtWidgets) for name in dir(module))


def make_qt_types(seconds: float = math.inf) -> bool:
    """On the main thread, before `import_plots`. Return whether all were made in the time given.

    PySide makes each class on its first use, and pyqtgraph uses them all. If a job is making one just
    when the main thread meets it, the process crashes.
    """
    deadline = time.monotonic() + seconds
    for module, name in _unmade:
        getattr(module, name)
        if time.monotonic() > deadline:
            return False
    return True


def import_plots() -> None:
    importlib.import_module("pyqtgraph")
