"""Get the process ready for heavy work while its window stays responsive: kernels, imports and threads."""

import contextlib
import gc
import hashlib
import importlib
import importlib.metadata
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import milstudio.kernels
from milstudio import features, learners
from milstudio.files import cache_folder
from milstudio.live import warm_up
from milstudio.models import objects
from milstudio.parallel import limit_threads
from milstudio.work import checkpoint

compiling = threading.Event()  # set while the first launch fills numba's cache
_prepared, _preparing = threading.Event(), threading.Lock()


def is_prepared() -> bool:
    """Return whether `prepare` has finished in this process."""
    return _prepared.is_set()


def prepare(can_sort: Callable[[], object] = lambda: None) -> None:
    """Import the slow libraries and, on the first launch, compile the kernels. Only one thread does so.

    It fills numba's cache in other processes, because compiling holds the GIL and cannot be interrupted. So
    it can be cancelled meanwhile. It calls `can_sort` if HSR-MIL can work before the other kernels are there.
    """
    with _preparing:
        if _prepared.is_set():
            return
        if (marker := _marker()).exists() or "milstudio.kernels.jit" in sys.modules:
            _import_libraries()
        else:
            first = _compile(warm_up.ROUNDS[0], meanwhile=_import_libraries)
            second = _compile(warm_up.ROUNDS[1], meanwhile=can_sort)
            if first and second:
                with contextlib.suppress(OSError):
                    marker.parent.mkdir(parents=True, exist_ok=True)
                    marker.touch()
        _prepared.set()


def _import_libraries() -> None:
    collecting = gc.isenabled()
    gc.disable()  # a collection over these modules would hold the GIL for a long time
    try:
        for package in (features, learners, objects):
            for name in package.__all__:
                getattr(package, name)
        limit_threads()
    finally:
        gc.freeze()
        if collecting:
            gc.enable()


def _marker() -> Path:
    """Return the path of a file that exists once this very version of the kernels has been compiled."""
    files = sorted(Path(milstudio.kernels.__file__).parent.glob("*.py"))
    facts = (
        sys.version,
        importlib.metadata.version("numba"),
        [(str(f), f.stat().st_mtime_ns) for f in files],
    )
    return cache_folder() / f"compiled-{hashlib.sha256(repr(facts).encode()).hexdigest()[:16]}"


def _compile(parts: Sequence[str], meanwhile: Callable[[], object]) -> bool:
    """Run parts of `warm_up` in a process each, call `meanwhile`, and return whether all succeeded."""
    with contextlib.ExitStack() as running:
        compiling.set()
        running.callback(compiling.clear)
        processes = []
        with contextlib.suppress(OSError):
            processes = [running.enter_context(_warm_up(part)) for part in parts]
        meanwhile()
        return bool(processes) and all(_wait(process) == 0 for process in processes)


@contextlib.contextmanager
def _warm_up(part: str) -> Iterator[subprocess.Popen[bytes]]:
    # -P keeps the current folder, which may be anyone's photos, off the import path.
    command = [sys.executable, "-P", "-m", warm_up.__name__, part]
    quiet = subprocess.DEVNULL
    flags = getattr(subprocess, "CREATE_NO_WINDOW", 0)
    with subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, creationflags=flags) as process:
        try:
            yield process
        finally:
            process.kill()


def _wait(process: subprocess.Popen[bytes]) -> int:
    while True:
        checkpoint()
        with contextlib.suppress(subprocess.TimeoutExpired):
            return process.wait(0.05)
