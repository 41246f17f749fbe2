"""Collect cyclic garbage on the main thread only.

Python collects on whichever thread happens to allocate, and a widget freed by a worker crashes Qt.
"""

import gc

from PySide6.QtCore import QObject, QTimer


def collect_all() -> None:
    """Collect all garbage, also among the frozen objects, and freeze what is left.

    Start-up freezes the libraries' objects, and with them whatever else exists, such as the open folder.
    """
    gc.unfreeze()
    gc.collect()
    gc.freeze()


class GarbageCollector(QTimer):
    """A timer that replaces Python's automatic garbage collection by one on the main thread.

    It collects only the young generations, which is quick. Closing a folder collects the rest.
    """

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent, interval=50)
        gc.disable()
        self.timeout.connect(self._collect)
        self.start()

    def _collect(self) -> None:
        if gc.get_count()[0] > gc.get_threshold()[0]:
            gc.collect(1)
