"""Spread work over the cores, and keep the libraries' own threads from competing with it."""

import contextlib
import itertools
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import joblib

from milstudio.work import checkpoint

Item = TypeVar("Item")
Result = TypeVar("Result")


def cores() -> int:
    """Return the number of cores that the process may use, given its affinity and its container's quota."""
    with contextlib.suppress(Exception):  # no probe may stop the work
        return int(joblib.cpu_count())
    return os.cpu_count() or 1


def parallel_map(
    function: Callable[[Item], Result], items: Iterable[Item], jobs: int | None = None
) -> Iterator[Result]:
    """Apply `function` to the items on `jobs` threads (by default one a core), and yield results in order.

    Few items are taken ahead, so stopping early is quick. Each result is preceded by a `checkpoint`.
    """
    jobs, total = jobs or cores(), len(items) if isinstance(items, Sized) else None
    with ThreadPoolExecutor(jobs, "milstudio worker", give_way, (2,)) as pool:
        upcoming = iter(items)
        running = deque(pool.submit(function, item) for item in itertools.islice(upcoming, 2 * jobs))
        try:
            done = 0
            while running:
                checkpoint(done / total if total else None)
                result = running.popleft().result()
                running.extend(pool.submit(function, item) for item in itertools.islice(upcoming, 1))
                done += 1
                yield result
        finally:
            pool.shutdown(cancel_futures=True)


def limit_threads() -> Callable[[], None]:
    """Give BLAS and OpenCV one thread each, and return a function that undoes this.

    Photos are already processed side by side, so more threads would only compete.
    """
    import cv2
    import scipy.linalg  # noqa: F401 - it has a BLAS of its own, which must be loaded to be limited
    from threadpoolctl import threadpool_limits

    opencv_threads, limits = cv2.getNumThreads(), threadpool_limits(1)
    cv2.setNumThreads(1)

    def restore() -> None:
        cv2.setNumThreads(opencv_threads)
        limits.restore_original_limits()

    return restore


class _LimitedThreads(contextlib.ContextDecorator):
    """A context manager and decorator that applies `limit_threads` for as long as any thread is inside.

    It is for calls from someone else's program, whose own settings come back afterwards.
    """

    def __init__(self) -> None:
        self._lock, self._inside = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._restore = limit_threads()
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._restore()


limited_threads = _LimitedThreads()


def give_way(steps: int) -> None:
    """Lower the calling thread's priority, so that the window and workers of fewer `steps` go first.

    Only Linux keeps a priority for each thread, so nothing happens elsewhere. The drop is moderate, since a
    worker that is kept waiting may hold the GIL.
    """
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))  # it preempts nobody on waking
            os.setpriority(os.PRIO_PROCESS, 0, os.getpriority(os.PRIO_PROCESS, os.getpid()) + 4 * steps)
