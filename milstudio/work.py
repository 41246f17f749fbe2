"""Progress and cancellation for long computations, without an argument on every function.

A caller wraps work in `watched`; the work calls `checkpoint` between kernel calls.
"""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sized
from contextvars import ContextVar
from typing import Any, Generic, TypeVar

Item = TypeVar("Item")
Watcher = Callable[[float | None], None]

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextlib.contextmanager
def watched(watcher: Watcher | None) -> Iterator[None]:
    """Call `watcher` with the fraction done, or None, at each checkpoint on this thread.

    The watcher stops the work by raising `Cancelled`.
    """
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def checkpoint(fraction: float | None = None) -> None:
    """Report progress and give the watcher a chance to cancel."""
    if (watcher := _watcher.get()) is not None:
        watcher(fraction)


@contextlib.contextmanager
def stage(start: float, end: float) -> Iterator[None]:
    """Let the enclosed work's progress fill the span from `start` to `end` of the whole."""
    outer = _watcher.get()
    if outer is None:
        yield
        return
    outer(start)
    with watched(lambda done: outer(None if done is None else start + done * (end - start))):
        yield


class cached_property(Generic[Item]):  # noqa: N801 - it stands in for that of `functools`
    """A property that is computed once, like that of `functools`, but without a lock.

    Python 3.11 shares that lock among all instances. A job that paused at a checkpoint while holding it would
    block the very job that it waits for. The price is that two threads may each compute the value.
    """

    def __init__(self, compute: Callable[[Any], Item]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> Item:
        if instance is None:
            return self  # type: ignore[return-value]
        return vars(instance).setdefault(self._compute.__name__, self._compute(instance))


def tracked(items: Iterable[Item]) -> Iterator[Item]:
    """Iterate with a checkpoint before each item."""
    items = items if isinstance(items, Sized) else list(items)
    assert isinstance(items, Sized)
    for done, item in enumerate(items):
        checkpoint(done / len(items))
        yield item
