"""Write a file whole or not at all."""

import contextlib
import os
import platform
import secrets
import shutil
import sys
import time
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from milstudio.errors import StorageError, system_reason
from milstudio.files.places import long_path

PARTIAL_PREFIX = ".milstudio-partial-"
_OURS = f"{PARTIAL_PREFIX}{zlib.crc32(ascii(platform.node()).encode()):08x}-"  # then the process id
_ABANDONED_AFTER = 24 * 3600  # seconds, for a writer on another machine
_SWEEP_EVERY = 60  # seconds: listing a folder for each of its files would be quadratic
_RETRY_AFTER = (0.02, 0.05, 0.1, 0.2, 0.4)  # seconds
_swept: dict[Path, float] = {}


class FileInUseError(StorageError, OSError):
    """The error for a file that cannot be replaced, as it is read-only or open in another program.

    It is also an `OSError`, so that an export lists the file as failed and goes on with the next.
    """

    def __init__(self, path: Path) -> None:
        super().__init__(f"cannot write {path}: it is read-only, or open in another program")
        self.strerror = self.args[0]

    def __str__(self) -> str:
        return str(self.strerror)


@contextlib.contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """Yield a hidden file beside `path` that takes its name once it is complete and on disk."""
    shown, path = path, long_path(path)
    partial = _partial_in(path.parent)
    try:
        if path.exists() and not path.is_file():
            raise StorageError(f"cannot write {path}: it is not a plain file")
        path.parent.mkdir(parents=True, exist_ok=True)
        _sweep(path.parent)
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        with contextlib.suppress(OSError):  # a file that is replaced keeps its permissions
            shutil.copymode(path, partial)
        replace_file(partial, path)
    except FileInUseError:
        raise
    except OSError as error:
        raise StorageError(f"cannot write {shown}: {system_reason(error)}") from error
    finally:
        with contextlib.suppress(OSError):
            partial.unlink(missing_ok=True)


@contextlib.contextmanager
def partial_folder(parent: Path) -> Iterator[Path]:
    """Yield a path in `parent` for a hidden folder of unfinished files, and delete that afterwards.

    The caller creates the folder.
    """
    partial = _partial_in(long_path(parent))
    _sweep(partial.parent)
    try:
        yield partial
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def write_atomically(path: Path, data: bytes) -> None:
    with atomic_file(path) as file:
        file.write(data)


def replace_file(new: Path, path: Path) -> None:
    """Rename `new` to `path`. If that is refused, retry briefly and then raise `FileInUseError`.

    Windows refuses while a program has either file open, which a virus scanner does for a moment.
    """
    for pause in _RETRY_AFTER:
        with contextlib.suppress(PermissionError):
            new.replace(path)
            return
        time.sleep(pause)
    raise FileInUseError(path)


def _partial_in(folder: Path) -> Path:
    return folder / f"{_OURS}{os.getpid()}-{secrets.token_hex(4)}"


def _sweep(folder: Path) -> None:
    """Remove the partial files of writers that were killed."""
    if time.monotonic() - _swept.get(folder, -float("inf")) < _SWEEP_EVERY:
        return
    _swept[folder] = time.monotonic()
    for partial in folder.glob(f"{PARTIAL_PREFIX}*"):
        with contextlib.suppress(OSError, ValueError, OverflowError):
            if _is_abandoned(partial):
                (shutil.rmtree if partial.is_dir() else Path.unlink)(partial)


def _is_abandoned(partial: Path) -> bool:
    age = time.time() - partial.lstat().st_mtime
    if age > _ABANDONED_AFTER or not partial.name.startswith(_OURS):
        return age > _ABANDONED_AFTER
    if sys.platform == "win32":  # it refuses to delete a file that is still open
        return age > _SWEEP_EVERY and not partial.is_dir()
    try:
        os.kill(int(partial.name.removeprefix(_OURS).partition("-")[0]), 0)  # only asks
    except ProcessLookupError:
        return True
    return False
