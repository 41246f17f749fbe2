"""Refuse work that memory cannot hold, and give memory back to the system."""

import contextlib
import ctypes
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import psutil

from milstudio.errors import TooLargeError

_NEGLIGIBLE = 64 << 20  # bytes; a smaller need is not worth asking the system about
_UNKNOWN = 1 << 62
_CGROUP = Path("/sys/fs/cgroup")
#: For cgroup v2 and v1: the file of the limit, the file of statistics, and its key for memory in use.
_CONTROL_GROUPS = (
    ("memory.max", "memory.stat", "anon"),
    ("memory/memory.limit_in_bytes", "memory/memory.stat", "total_rss"),
)


def free_memory() -> int:
    """Return the bytes of memory that this process can still take.

    This is the least of what the machine, the process's cap and its container allow. A bound that the system
    does not report sets no limit.
    """
    bounds = (_asked(probe, _UNKNOWN) for probe in (_in_machine, _under_cap, _in_container))
    return max(min(bounds), 0)


def free_disk(folder: Path) -> int:
    """Return the free bytes on a folder's drive, or a huge number if that is unknown.

    Some network drives report a size of 0, which counts as unknown.
    """
    return _asked(lambda: usage.free if (usage := shutil.disk_usage(folder)).total else _UNKNOWN, _UNKNOWN)


def _asked(probe: Callable[[], int], otherwise: int) -> int:
    """Return the result of `probe`, or `otherwise` if it raises."""
    try:
        return probe()
    except Exception:  # psutil passes on whatever a system raises, and no estimate may stop the work
        return otherwise


def _in_machine() -> int:
    return int(psutil.virtual_memory().available) + _asked(lambda: psutil.swap_memory().free, 0)


def _under_cap() -> int:
    """Return the bytes left under the process's limit on address space. Only Linux is asked."""
    process = psutil.Process()
    cap = process.rlimit(psutil.RLIMIT_AS)[0] if sys.platform == "linux" else -1
    return int(cap - process.memory_info().vms) if cap >= 0 else _UNKNOWN


def _in_container() -> int:
    """Return the bytes left under the control group's limit. Cached files give way, so they count as free."""
    limit, group, used = next(names for names in _CONTROL_GROUPS if (_CGROUP / names[0]).exists())
    counts = dict(map(str.split, (_CGROUP / group).read_text().splitlines()))
    return int((_CGROUP / limit).read_text()) - int(counts[used])


def require_memory(need: float, work: str, way_out: str) -> None:
    """Raise `TooLargeError` if `need` bytes are not free. Its message names the `work` and a `way_out`."""
    if need > _NEGLIGIBLE and need > (free := free_memory()):
        raise TooLargeError(
            f"{work} needs about {gigabytes(need)} of memory, and {gigabytes(free)} is free; {way_out}"
        )


def gigabytes(size: float) -> str:
    """Format a number of bytes as GB, or as MB below a tenth of a GB."""
    return f"{size / 2**30:,.1f} GB" if size >= 2**30 / 10 else f"{size / 2**20:.0f} MB"


def release_memory() -> None:
    """Hand freed memory back to the system, on Linux.

    glibc keeps what a worker thread frees for that thread alone, so new blocks would come on top of it.
    """
    with contextlib.suppress(OSError, AttributeError):
        if sys.platform == "linux":
            ctypes.CDLL(None).malloc_trim(0)
