"""Turn a burst of requests into one call."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer


def debounced(owner: QObject, call: Callable[[], object], milliseconds: int = 0) -> Callable[..., None]:
    """Many requests within a moment make one call, and a steady stream of them does not put it off."""
    timer = QTimer(owner, singleShot=True, interval=milliseconds)
    timer.timeout.connect(call)
    return lambda *_: None if timer.isActive() else timer.start()
