"""Refuse work that memory cannot hold, and give memory back to the system."""

import contextlib
import ctypes
import sys

import psutil

from milstudio.errors import TooLargeError

_NEGLIGIBLE = 64 << 20  # not worth asking the system


def free_memory() -> int:
    """What this process can still take, in bytes."""
    free = psutil.virtual_memory().available + psutil.swap_memory().free
    if sys.platform == "linux":
        process = psutil.Process()
        if (cap := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            free = min(free, cap - process.memory_info().vms)
    return max(int(free), 0)


def require_memory(need: float, work: str, way_out: str) -> None:
    if need > _NEGLIGIBLE and need > (free := free_memory()):
        raise TooLargeError(
            f"{work} needs about {gigabytes(need)} of memory, and {gigabytes(free)} is free; {way_out}"
        )


def gigabytes(size: float) -> str:
    return f"{size / 2**30:,.1f} GB" if size >= 2**30 / 10 else f"{size / 2**20:.0f} MB"


def release_memory() -> None:
    """glibc keeps what a worker frees for that thread alone, so new blocks would come on top."""
    with contextlib.suppress(OSError, AttributeError):
        if sys.platform == "linux":
            ctypes.CDLL(None).malloc_trim(0)
