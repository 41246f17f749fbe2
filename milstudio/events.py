"""How a session tells its owner what happened, without knowing who that is."""

from collections.abc import Callable
from typing import Generic, ParamSpec

Arguments = ParamSpec("Arguments")

#: Has a call made on the main thread, soon. Any thread may use it.
Post = Callable[[Callable[[], None]], None]


class Event(Generic[Arguments]):
    """Listeners that are called in turn, on the main thread."""

    def __init__(self) -> None:
        self._listeners: list[Callable[Arguments, object]] = []

    def connect(self, listener: Callable[Arguments, object]) -> None:
        self._listeners.append(listener)

    def disconnect(self, listener: Callable[Arguments, object]) -> None:
        self._listeners.remove(listener)

    def emit(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
        for listener in list(self._listeners):
            listener(*args, **kwargs)
