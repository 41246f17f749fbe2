"""Events, by which a session (an open folder) tells its owner what happened without knowing the owner."""

from collections.abc import Callable
from typing import Generic, ParamSpec

Arguments = ParamSpec("Arguments")

#: A function that queues a call to run soon on the main thread. Any thread may use it.
Post = Callable[[Callable[[], None]], None]


class Event(Generic[Arguments]):
    """A signal that needs no Qt: `emit` calls the connected listeners in turn. It is for the main thread."""

    def __init__(self) -> None:
        self._listeners: list[Callable[Arguments, object]] = []

    def connect(self, listener: Callable[Arguments, object]) -> None:
        self._listeners.append(listener)

    def disconnect(self, listener: Callable[Arguments, object]) -> None:
        self._listeners.remove(listener)

    def emit(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
        for listener in list(self._listeners):
            listener(*args, **kwargs)
