"""Carry calls from worker threads to the main thread."""

import contextlib
from collections import deque
from collections.abc import Callable

from PySide6.QtCore import QObject, Qt, Signal


class Bridge(QObject):
    """A queue of calls that any thread can add to, and that Qt's event loop runs on the main thread.

    A session is given its `post` method, to deliver results with. After `close`, calls are dropped.
    """

    _woken = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._calls: deque[Callable[[], None]] = deque()
        self._open = True
        self._woken.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def post(self, call: Callable[[], None]) -> None:
        if self._open:
            self._calls.append(call)
            with contextlib.suppress(RuntimeError):  # Qt has deleted this object meanwhile
                self._woken.emit()

    def close(self) -> None:
        self._open = False
        self._calls.clear()

    def _call(self) -> None:
        if self._open and self._calls:
            self._calls.popleft()()
