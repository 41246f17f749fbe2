"""Import pyqtgraph in a background job, since the import would stall the main thread."""

import importlib
import math
import time

from PySide6 import QtCore, QtGui, QtWidgets

_unmade = ((module, name) for module in (QtCore, QtGui, QtWidgets) for name in dir(module))


def make_qt_types(seconds: float = math.inf) -> bool:
    """Have PySide create its Qt classes, for up to `seconds`, and return whether all now exist.

    Call it on the main thread before `import_plots`. Each call goes on where the last one stopped. PySide
    creates each class on its first use, and pyqtgraph uses them all. If a job is creating one just when the
    main thread meets it, the process crashes.
    """
    deadline = time.monotonic() + seconds
    for module, name in _unmade:
        getattr(module, name)
        if time.monotonic() > deadline:
            return False
    return True


def import_plots() -> None:
    """Import pyqtgraph. A worker thread may call this once `make_qt_types` has returned True."""
    importlib.import_module("pyqtgraph")
