"""Get the process ready for heavy work: imports, compiled kernels, threads and the network."""

import contextlib
import ctypes
import functools
import gc
import importlib
import importlib.metadata
import os
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from milstudio.errors import WeightsError
from milstudio.features.weights import REPOSITORY, check_weights, find_weights
from milstudio.live.compiler import compile_kernels
from milstudio.work import checkpoint

if TYPE_CHECKING:
    from milstudio.features.network import Network

_HEAVY = (
    "milstudio.features.analysis",
    "milstudio.review.ranking",
    "milstudio.review.explanations",
    "milstudio.models.evaluation",
    "milstudio.demo.experiment",
    "milstudio.export.maps",
)
_FIRST_SCREEN = 0.4  # seconds
_M_ARENA_MAX = -8  # from malloc.h
_prepare_lock, _network_lock = threading.Lock(), threading.Lock()
_ready = threading.Event()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def is_prepared() -> bool:
    return _ready.is_set()


def await_first_screen() -> None:
    """Imports would halve the speed at which a new window lists its photos and shows the first."""
    if not _ready.is_set():
        time.sleep(_FIRST_SCREEN)


def prepare() -> None:
    """Do the slow imports, on one thread only, while a window stays responsive. Can be cancelled."""
    if _ready.is_set():
        return
    with _patiently(_prepare_lock):
        if not _ready.is_set():
            compile_kernels()
            collecting = gc.isenabled()
            gc.disable()  # a collection over these modules would hold the GIL for a long time
            try:
                for module in _HEAVY:
                    importlib.import_module(module)
                limit_threads()
            finally:
                gc.freeze()
                if collecting:
                    gc.enable()
            _ready.set()


def limit_threads() -> None:
    """Work is spread over photos and blocks, so the libraries' own pools would only compete."""
    import cv2
    import scipy.linalg  # noqa: F401 - it has a BLAS of its own, which must be loaded to be limited
    from threadpoolctl import threadpool_limits

    cv2.setNumThreads(1)
    threadpool_limits(1)


def give_way(steps: int) -> None:
    """Let the window's thread, and workers of fewer `steps`, go before the calling one.

    Only Linux keeps a priority for each thread. It stays moderate, since a worker that is kept
    waiting may hold the GIL.
    """
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))  # it preempts nobody on waking
            os.setpriority(os.PRIO_PROCESS, 0, os.getpriority(os.PRIO_PROCESS, os.getpid()) + 4 * steps)


def share_memory_pools() -> None:
    """glibc would give each lane a pool of its own, and each pool keeps up to 64 MB that is free."""
    with contextlib.suppress(OSError, AttributeError):
        if sys.platform == "linux":
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 4)


def release_memory() -> None:
    """glibc keeps what a worker frees for that thread alone, so new blocks would come on top."""
    with contextlib.suppress(OSError, AttributeError):
        if sys.platform == "linux":
            ctypes.CDLL(None).malloc_trim(0)


def load_network(folder: Path | None = None) -> "Network":
    """The shared network, from weights that are on disk."""
    with _patiently(_network_lock):
        path = find_weights(folder)
        if path is None:
            raise WeightsError(f"deep features need the weights of {REPOSITORY}, which are not downloaded")
        return _network_at(path)


@functools.lru_cache(maxsize=1)
def _network_at(path: Path) -> "Network":
    from milstudio.features.network import Network

    check_weights(path)
    return Network(path)


@contextlib.contextmanager
def _patiently(lock: threading.Lock) -> Iterator[None]:
    while not lock.acquire(timeout=0.05):
        checkpoint()
    try:
        yield
    finally:
        lock.release()
