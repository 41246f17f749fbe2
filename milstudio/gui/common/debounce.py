"""Merge many requests in quick succession into one call."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer


def debounced(owner: QObject, call: Callable[[], object], milliseconds: int = 0) -> Callable[..., None]:
    """Return a function that requests `call`, which then runs once, `milliseconds` later.

    Further requests during the wait join that call and do not put it off, so a steady stream of them still
    gets regular calls. The function ignores its arguments, so any signal can be connected to it.
    """
    timer = QTimer(owner, singleShot=True, interval=milliseconds)
    timer.timeout.connect(call)
    return lambda *_: None if timer.isActive() else timer.start()
